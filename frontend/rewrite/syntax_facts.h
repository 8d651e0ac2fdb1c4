#ifndef SPOREPORT_FRONTEND_REWRITE_SYNTAX_FACTS_H_
#define SPOREPORT_FRONTEND_REWRITE_SYNTAX_FACTS_H_

#include <optional>
#include <string_view>

#include "frontend/flow/flow.h"

namespace sporeport::rewrite {

// Answers a question of core/facts.py that depends on how an argument is written, and where.
// Nothing for any other question.
std::optional<bool> AskOfSyntax(const flow::Flow& flow, flow::Site argument, std::string_view fact);

// Whether a size is rounded down, here or where its variable or list is assigned.
bool MayBeZero(const python::File& file, python::NodeId node);

// Whether a tensor is given a first axis of size 1, here or where its variable is assigned.
bool MayLeadWithOne(const python::File& file, python::NodeId node);

// False for an index that is a mask or comes from a sort or the like, here or where its variable is
// assigned.
bool MayBeNegative(const python::File& file, python::NodeId node);

// Whether an index is a comparison or is called a mask, here or where its variable is assigned.
bool SeemsMask(const python::File& file, python::NodeId node);

// Whether arithmetic on numbers surely gives no integer, here or in its variable's one assignment.
bool IsRealNumber(const python::File& file, python::NodeId node);

// Whether a name is a variable that only assignments in its own function bind.
bool IsOwnLocal(const python::File& file, python::NodeId name);

// Whether a class that is a value here only goes where the analysis follows it, and is not compared
// with its own name. `is_direct` says that the node is that name.
bool IsFollowed(const flow::Flow& flow, flow::Site site, bool is_direct);

// Whether a name, or a chain of attributes, starts at an import of something outside the project's
// functions and variables. Only then is it rewritten where it stands.
bool StartsAtImport(const python::Project& project, flow::Site site);

// Whether a call or a subscript is one for a tensor of three axes, as `x.transpose(1, 2)` is.
bool ShowsThreeAxes(const python::Tree& tree, python::NodeId node);

// Whether a node is, or lies in, an annotation.
bool IsInAnnotation(const python::Tree& tree, python::NodeId node);
// Whether a node is, or is one of, the classes that `isinstance` is given or a pattern names.
bool IsTestedType(const python::Tree& tree, python::NodeId node);
bool IsDecorator(const python::Tree& tree, python::NodeId node);

// Whether a statement is a string alone.
bool IsDocstring(const python::Tree& tree, python::NodeId statement);

// Whether a node lies between the braces of an f-string.
bool IsInFormatField(const python::Tree& tree, python::NodeId node);

// Whether a node lies in a method that a compiled model is likely to run.
bool IsInForward(const python::Tree& tree, python::NodeId node);

// For `top.values` and `top.indices`, where `top` is surely a pair of tensors: 0 or 1.
std::optional<int> PlaceInPair(const flow::Flow& flow, flow::Site attribute);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_SYNTAX_FACTS_H_

#ifndef SPOREPORT_FRONTEND_FLOW_SYNTAX_H_
#define SPOREPORT_FRONTEND_FLOW_SYNTAX_H_

#include <span>

#include "frontend/python/ast.h"

// Patterns of syntax on which the analysis and the rewriter must agree.
namespace sporeport::flow {

// Of a function or a lambda; none for a module.
std::span<const python::NodeId> ParametersOf(const python::Tree& tree, python::NodeId function);

// The innermost `def` that a node is or lies in, or kNoNode.
python::NodeId FunctionAround(const python::Tree& tree, python::NodeId node);

bool IsCallee(const python::Tree& tree, python::NodeId node);

// The value of a call's keyword argument, or kNoNode.
python::NodeId KeywordOf(const python::Tree& tree, python::NodeId call, std::string_view name);

// The receiver of a call such as `x.add_(y)`, or kNoNode if the node is no such call.
python::NodeId InPlaceReceiver(const python::Tree& tree, python::NodeId node);

// Whether an in-place call is the receiver of another, as in `x.mul_(a).add_(b)`, and the two can
// be made as one write.
bool IsFoldedWrite(const python::Tree& tree, python::NodeId call);

// `x` for `x.data` and `x.detach()`; else the node itself.
python::NodeId WithoutDetach(const python::Tree& tree, python::NodeId node);

// Whether only the shape, dtype or device of a node's value is used.
bool IsMetadataUse(const python::Tree& tree, python::NodeId node);

// The parts of a subscript's index.
std::span<const python::NodeId> IndexItems(const python::Tree& tree, python::NodeId subscript);

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_SYNTAX_H_

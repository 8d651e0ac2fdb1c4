#ifndef SPOREPORT_FRONTEND_REWRITE_CODE_H_
#define SPOREPORT_FRONTEND_REWRITE_CODE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "frontend/python/ast.h"

// Pieces of Python text, and putting them together without changing their meaning or layout.
namespace sporeport::rewrite {

// How tightly an expression holds together, from loose to tight.
enum class Precedence : uint8_t {
  kBare,  // A tuple, `yield` or `:=` without parentheses.
  kLambda,
  kChoice,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kUnary,
  kPower,
  kAwait,
  kNumber,  // `1.real` is no attribute.
  kAtom,
};

struct Code {
  std::string text;
  Precedence precedence = Precedence::kAtom;

  // The text, in parentheses if it is looser than `needed`.
  std::string At(Precedence needed) const;
  std::string AsArgument() const { return At(Precedence::kLambda); }
  std::string AsReceiver() const { return At(Precedence::kAtom); }
};

Precedence PrecedenceOf(python::Op op);
Precedence PrecedenceOf(const python::Tree& tree, python::NodeId node);
// What the operand on one side of an operator needs.
Precedence OperandPrecedence(python::Op op, bool is_left);
// What an expression needs in order to stand in a node's place.
Precedence PrecedenceAt(const python::Tree& tree, python::NodeId node);

// Whether the text breaks a line outside all of its brackets.
bool HasOpenLineBreak(std::string_view text);

// One argument of a call that is being written, and the original's argument that it comes from.
struct PlacedArgument {
  std::string text;
  python::NodeId origin = python::kNoNode;
};
// "(a, b)", with the line breaks and comments of the original call, if there is one. With
// `takes_receiver`, comments between a method's receiver and its name are moved inside.
std::string ArgumentList(const python::Tree& tree, python::NodeId call,
                         std::span<const PlacedArgument> arguments, bool takes_receiver);
// Where a statement starts, counting its decorators.
uint32_t StatementBegin(const python::Tree& tree, python::NodeId statement);
// The white space and comments between an attribute's receiver and its dot.
std::string TriviaBeforeDot(const python::Tree& tree, python::NodeId attribute);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_CODE_H_

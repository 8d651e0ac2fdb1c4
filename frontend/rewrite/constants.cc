#include "frontend/rewrite/constants.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::Op;

// Integers below this size lose no digits as doubles.
constexpr double kMaxFolded = int64_t{1} << 52;

std::optional<double> NumberOf(const Constant& constant) {
  if (const auto* flag = std::get_if<bool>(&constant)) return *flag ? 1 : 0;
  if (const auto* whole = std::get_if<int64_t>(&constant)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&constant)) return *real;
  return std::nullopt;
}

Constant FoldNumbers(Op op, double x, double y, bool is_whole) {
  double result = 0;
  switch (op) {
    case Op::kLt:
      return x < y;
    case Op::kLtE:
      return x <= y;
    case Op::kGt:
      return x > y;
    case Op::kGtE:
      return x >= y;
    case Op::kAdd:
      result = x + y;
      break;
    case Op::kSub:
      result = x - y;
      break;
    case Op::kMul:
      result = x * y;
      break;
    case Op::kPow:
      if (!is_whole || y < 0) return {};
      result = std::pow(x, y);
      break;
    case Op::kFloorDiv:
    case Op::kMod:
      if (!is_whole || y == 0) return {};
      result = op == Op::kMod ? x - y * std::floor(x / y) : std::floor(x / y);
      break;
    default:
      return {};
  }
  if (!(std::abs(x) < kMaxFolded && std::abs(y) < kMaxFolded && std::abs(result) < kMaxFolded))
    return {};
  return is_whole ? Constant(static_cast<int64_t>(result)) : Constant(result);
}

}  // namespace

Constant ConstantAt(const python::Tree& tree, NodeId node) {
  const auto of = [](const auto& value) { return value ? Constant(*value) : Constant(); };
  switch (tree.kind(node)) {
    case Kind::kNone:
      return nullptr;
    case Kind::kTrue:
    case Kind::kFalse:
      return tree.kind(node) == Kind::kTrue;
    case Kind::kInt:
      return of(python::IntValue(tree, node));
    case Kind::kFloat:
      return of(python::FloatValue(tree, node));
    case Kind::kString: {
      const std::optional<std::string> text = python::StringValue(tree, node);
      return text ? Constant(Name(*text)) : Constant();
    }
    case Kind::kBinOp: {
      // A large integer is written with a power, as in `2**32 - 1`.
      const NodeId left = tree.child(node, 0);
      if (tree[node].op != Op::kPow && tree[left].op != Op::kPow) return {};
      return Fold(tree[node].op, ConstantAt(tree, left), ConstantAt(tree, tree.child(node, 1)));
    }
    case Kind::kUnaryOp: {
      if (tree[node].op != Op::kMinus) return {};
      const Constant size = ConstantAt(tree, tree.child(node, 0));
      if (const auto* whole = std::get_if<int64_t>(&size)) return -*whole;
      if (const auto* real = std::get_if<double>(&size)) return -*real;
      return {};
    }
    default:
      return {};
  }
}

Constant Fold(Op op, const Constant& left, const Constant& right) {
  if (left.index() == 0 || right.index() == 0) return {};
  const std::optional<double> x = NumberOf(left);
  const std::optional<double> y = NumberOf(right);
  if (op == Op::kIs || op == Op::kIsNot) return (left == right) == (op == Op::kIs);
  if (op == Op::kEq || op == Op::kNotEq)
    return (x && y ? *x == *y : left == right) == (op == Op::kEq);
  if (!x || !y) return {};
  return FoldNumbers(
      op, *x, *y, !std::holds_alternative<double>(left) && !std::holds_alternative<double>(right));
}

Constant FoldCall(std::string_view builtin, const Constant& argument) {
  if (builtin == "bool" && argument.index() != 0) return IsTruthy(argument);
  const std::optional<double> number = NumberOf(argument);
  if (!number || !(std::abs(*number) < kMaxFolded)) return {};
  if (builtin == "int") return static_cast<int64_t>(*number);
  if (builtin == "float") return *number;
  if (builtin == "abs") return *number < 0 ? Fold(Op::kSub, int64_t{0}, argument) : argument;
  return {};
}

bool IsTruthy(const Constant& constant) {
  if (const auto* text = std::get_if<Name>(&constant)) return !text->empty();
  return NumberOf(constant).value_or(0) != 0;
}

std::string Repr(const Constant& constant, char quote) {
  if (const auto* flag = std::get_if<bool>(&constant)) return *flag ? "True" : "False";
  if (const auto* whole = std::get_if<int64_t>(&constant)) return absl::StrCat(*whole);
  if (const auto* text = std::get_if<Name>(&constant))
    return absl::StrFormat("%c%s%c", quote, absl::Utf8SafeCEscape(text->text()), quote);
  const auto* real = std::get_if<double>(&constant);
  if (real == nullptr) return "None";
  // Fifteen digits hide the rounding in `1 - 0.9`, and are twice what float32 holds.
  std::string text = absl::StrFormat("%.15g", *real);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

}  // namespace sporeport::rewrite

// The kinds of arithmetic and of comparisons.

#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::Op;

// Whether a number is written with an imaginary literal, as in `2j * pi`.
bool IsImaginary(const python::Tree& tree, NodeId node) {
  if (tree.kind(node) != Kind::kBinOp && tree.kind(node) != Kind::kUnaryOp)
    return tree.kind(node) == Kind::kImaginary;
  return std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return IsImaginary(tree, child); });
}

// The DTypeClass of `left op right`, for one class on each side.
uint8_t Promoted(Op op, uint8_t left, uint8_t right) {
  const uint8_t both = left | right;
  if ((both & kComplexes) != 0) return kComplexes;
  if ((both & kDoubles) != 0) return kDoubles;
  if ((both & kFloats) != 0 || op == Op::kDiv) return kFloats;
  return (both & kSomeDType) != 0 ? kSomeDType : (both & kIntegers) != 0 ? kIntegers : kBools;
}

}  // namespace

Operand Evaluator::EvalOperator(NodeId node) {
  const std::span<const NodeId> children = tree_.children(node);
  const Op op = tree_[node].op;
  const Operand left = Eval(children[0]);
  if (tree_.kind(node) == Kind::kUnaryOp) {
    return {op == Op::kNot ? kinds_.boolean : Arithmetic(op, left.value, kinds_.boolean)};
  }
  if (tree_.kind(node) == Kind::kBinOp) {
    const size_t writes = variables_.write_count();
    const Operand right = Eval(children[1]);
    variables_.ReadAgain(left.alias, writes);
    Operand result{Arithmetic(op, left.value, right.value)};
    if (kinds_.SeemsTensor(result.value) &&
        ((!kinds_.SeemsTensor(left.value) && IsImaginary(tree_, children[0])) ||
         (!kinds_.SeemsTensor(right.value) && IsImaginary(tree_, children[1]))))
      return {kinds_.TensorsOf(kComplexes)};
    if (kinds_.MayBe(result.value, KindsOf(ValueKind::kSequence)))
      (result.alias = left.alias) |= right.alias;
    return result;
  }

  Value result = Value::kNothing;
  for (const NodeId comparison : children.subspan(1)) {
    const Value right = Eval(tree_.child(comparison, 0)).value;
    const bool is_elementwise =
        tree_[comparison].op <= Op::kGtE &&
        !kinds_.IsOnly(right, KindsOf(ValueKind::kString, ValueKind::kNone));
    for (const Value one : kinds_.alternatives(
             is_elementwise ? Arithmetic(Op::kSub, left.value, right) : kinds_.boolean)) {
      const bool is_mask = kinds_.kind(one) == ValueKind::kTensor || one == kinds_.data;
      const bool stays = kinds_.kind(one) == ValueKind::kUnknown || one == kinds_.array;
      result = kinds_.Join(result, is_mask ? kinds_.TensorsOf(kBools)
                                   : stays ? one
                                           : kinds_.boolean);
    }
  }
  return {result};
}

Value Evaluator::Arithmetic(Op op, Value left, Value right) {
  const auto is_union = [&](Value value) { return kinds_.kind(value) == ValueKind::kUnion; };
  // What an object adds to a sequence is read from a field, and may grow.
  const analysis::KindSet both = kinds_.kinds(left) | kinds_.kinds(right);
  const analysis::KindSet unsteady = KindsOf(ValueKind::kObject, ValueKind::kSequence);
  if (!(is_union(left) || is_union(right)) || (op == Op::kAdd && (both & unsteady) == unsteady))
    return ArithmeticOfAll(op, left, right);
  const auto [entry, is_new] = solver_.arithmetic().try_emplace({op, left, right});
  if (is_new) entry->second = ArithmeticOfAll(op, left, right);
  return entry->second;
}

Value Evaluator::ArithmeticOfAll(Op op, Value left, Value right) {
  Value result = Value::kNothing;
  for (const Value x : kinds_.alternatives(left)) {
    for (const Value y : kinds_.alternatives(right))
      result = kinds_.Join(result, ArithmeticOfOne(op, x, y));
  }
  const bool is_pending = left == Value::kNothing || right == Value::kNothing;
  return result == Value::kNothing && !is_pending ? kinds_.outside : result;
}

Value Evaluator::ArithmeticOfOne(Op op, Value left, Value right) {
  const analysis::KindSet both = kinds_.kinds(left) | kinds_.kinds(right);
  if ((both & ~kNumberKinds) == 0) {
    if (op == Op::kDiv || (both & KindsOf(ValueKind::kFloat)) != 0) return kinds_.real;
    const bool is_logical = op == Op::kBitAnd || op == Op::kBitOr || op == Op::kBitXor;
    return is_logical && both == KindsOf(ValueKind::kBool) ? kinds_.boolean : kinds_.integer;
  }
  if (left == kinds_.string || (right == kinds_.string && op != Op::kSub)) return kinds_.string;
  if ((both & KindsOf(ValueKind::kNone)) != 0) return Value::kNothing;
  if ((both & kTensorKinds) != 0) {
    const auto classes = [&](Value one) -> uint8_t {
      if (kinds_.MayBe(one, kTensorKinds)) return kinds_.DTypesOf(one);
      return one == kinds_.real      ? kFloats
             : one == kinds_.integer ? kIntegers
             : one == kinds_.boolean ? kBools
                                     : kSomeDType;
    };
    const uint8_t emptiness = (classes(left) | classes(right)) & kPerhapsEmpty;
    return kinds_.TensorsOf(Promoted(op, classes(left), classes(right)) | emptiness);
  }
  if ((both & KindsOf(ValueKind::kArray)) != 0) {
    if (left == kinds_.data || right == kinds_.data) return kinds_.data;
    return left == kinds_.array || right == kinds_.array ? kinds_.array
           : (both & KindsOf(ValueKind::kUnknown)) != 0
               ? kinds_.Join(kinds_.numpy_scalar, kinds_.outside)
               : kinds_.numpy_scalar;
  }
  if ((both & KindsOf(ValueKind::kSequence)) != 0) {
    const Value known = kinds_.kind(left) == ValueKind::kSequence ? left : right;
    const SequenceType type = kinds_.sequence(known).type;
    if (op == Op::kAdd) return kinds_.Concatenated(type, Contents(left), Contents(right));
    return kinds_.Join(
        known, kinds_.Concatenated(type, known, kinds_.Repeated(type, kinds_.ElementOf(known))));
  }
  if (left == kinds_.data || right == kinds_.data) return kinds_.data;
  const bool is_plain = left != kinds_.lost && right != kinds_.lost &&
                        (both & ~kNumberKinds) == KindsOf(ValueKind::kUnknown);
  if (!is_plain) return left == kinds_.foreign ? left : kinds_.lost;
  return op == Op::kDiv || (both & KindsOf(ValueKind::kFloat)) != 0
             ? kinds_.Join(kinds_.outside, kinds_.real)
             : kinds_.outside;
}

}  // namespace sporeport::flow

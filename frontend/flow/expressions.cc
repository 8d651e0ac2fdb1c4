// The kinds of expressions, other than calls and attributes.

#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::Op;

// Of more alternatives than this, the project's own classes and functions are not followed.
constexpr size_t kMaxFollowed = 20;

// A small constant index, counted from either end.
std::optional<int64_t> ConstantIndex(const python::Tree& tree, NodeId node) {
  if (tree.kind(node) != Kind::kUnaryOp || tree[node].op != Op::kMinus)
    return python::IntValue(tree, node);
  const std::optional<int64_t> size = python::IntValue(tree, tree.child(node, 0));
  return size ? std::optional(-*size) : size;
}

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

Value Evaluator::Record(NodeId node, Value value) {
  facts_.values[node] = kinds_.Join(facts_.values[node], value);
  return value;
}

Alias Evaluator::ViewAt(NodeId node, const Alias& base) {
  const Site site{file_, node};
  mark_(site, kView);
  return variables_.ViewOf(base, {&site, 1});
}

void Evaluator::Merge(Operand& into, const Operand& added) {
  into.value = kinds_.Join(into.value, added.value);
  into.alias |= added.alias;
}

Value Evaluator::Followed(Value value) {
  if (kinds_.alternatives(value).size() <= kMaxFollowed) return value;
  const analysis::KindSet own = KindsOf(ValueKind::kClass, ValueKind::kClosure);
  const Value rest = kinds_.Select(value, [&](Value one) {
    return !kinds_.MayBe(one, own) && !kinds_.IsObject(one, kInstance);
  });
  return rest == value ? value : kinds_.Join(rest, kinds_.lost);
}

Operand Evaluator::Eval(NodeId node) {
  Operand result = Compute(node);
  Record(node, result.value);
  result.value = Followed(result.value);
  if (result.alias.holders() != 0 && !kinds_.MayHoldTensor(result.value)) result.alias = {};
  return result;
}

Operand Evaluator::Compute(NodeId node) {
  const std::span<const NodeId> children = tree_.children(node);
  switch (tree_.kind(node)) {
    case Kind::kName:
      return Load(node);
    case Kind::kAttribute:
      return Attribute(node, Eval(children[0]), tree_[node].name);
    case Kind::kCall:
      return EvalCall(node);
    case Kind::kSubscript:
      return Subscript(node, Eval(children[0]));
    case Kind::kInt:
      return {kinds_.integer};
    case Kind::kFloat:
    case Kind::kImaginary:
      return {kinds_.real};
    case Kind::kTrue:
    case Kind::kFalse:
      return {kinds_.boolean};
    case Kind::kNone:
      return {kinds_.none};
    case Kind::kString:
    case Kind::kBytes:
      return {kinds_.string};
    case Kind::kTuple:
    case Kind::kList:
    case Kind::kSet:
      return EvalDisplay(node);
    case Kind::kDict:
      return EvalDict(node);
    case Kind::kListComp:
    case Kind::kSetComp:
    case Kind::kGenerator:
    case Kind::kDictComp:
      return EvalComprehension(node);
    case Kind::kBoolOp:
    case Kind::kIfExp:
      return EvalChoice(node);
    case Kind::kBinOp:
    case Kind::kUnaryOp:
    case Kind::kCompare:
      return EvalOperator(node);
    case Kind::kNamedExpr: {
      Assign(children[0], Eval(children[1]));
      return Load(children[0]);
    }
    case Kind::kLambda:
      for (const NodeId parameter : tree_.children(children[0])) {
        if (tree_.child(parameter, 1) != kNoNode) Eval(tree_.child(parameter, 1));
      }
      return {solver_.Define(solver_.FunctionAt({file_, node}), context_)};
    case Kind::kYield:
    case Kind::kYieldFrom: {
      const Operand item = children[0] == kNoNode ? Operand{kinds_.none} : Eval(children[0]);
      yielded_ = kinds_.Join(yielded_, tree_.kind(node) == Kind::kYield
                                           ? item.value
                                           : kinds_.ElementOf(Contents(item.value)));
      variables_.Leave(item.alias, summary_.effects);
      return {kinds_.lost};
    }
    case Kind::kAwait:
    case Kind::kStarred:
    case Kind::kKeyword:
      return Eval(children[0]);
    default:
      for (const NodeId child : children) {
        if (child != kNoNode) Eval(child);
      }
      return {tree_.kind(node) == Kind::kFString ? kinds_.string : kinds_.foreign};
  }
}

Operand Evaluator::EvalDisplay(NodeId node) {
  const SequenceType type = tree_.kind(node) == Kind::kTuple  ? SequenceType::kTuple
                            : tree_.kind(node) == Kind::kList ? SequenceType::kList
                                                              : SequenceType::kIterable;
  absl::InlinedVector<Value, 8> items;
  std::optional<Value> before;  // The items up to the last starred one.
  Alias alias;
  const auto so_far = [&] {
    const Value last = kinds_.SequenceOf(type, items);
    return before ? kinds_.Concatenated(type, *before, last) : last;
  };
  for (const NodeId child : tree_.children(node)) {
    const size_t writes = variables_.write_count();
    const Operand item = Eval(child);
    variables_.ReadAgain(alias, writes);
    alias |= item.alias;
    if (tree_.kind(child) != Kind::kStarred) {
      items.push_back(item.value);
      continue;
    }
    before = kinds_.Concatenated(type, so_far(), Contents(item.value));
    items.clear();
  }
  return {so_far(), alias};
}

Operand Evaluator::EvalDict(NodeId node) {
  Operand values;
  const std::span<const NodeId> children = tree_.children(node);
  for (size_t i = 0; i < children.size(); i += 2) {
    if (children[i] != kNoNode) Eval(children[i]);
    Operand item = Eval(children[i + 1]);
    if (children[i] == kNoNode) item.value = DictValues(item.value);
    Merge(values, item);
  }
  return {kinds_.DictOf(values.value), values.alias};
}

Operand Evaluator::EvalComprehension(NodeId node) {
  const bool is_dict = tree_.kind(node) == Kind::kDictComp;
  const std::span<const NodeId> children = tree_.children(node);
  const std::span<const NodeId> clauses = children.subspan(is_dict ? 2 : 1);
  Operand element;
  // A second pass sees what the first one wrote, as in `[branch(x) for branch in branches]`.
  for (int pass = std::min(2, PassesAtDepth(loop_depth_++)); pass > 0; --pass) {
    const size_t writes = variables_.write_count();
    for (const NodeId clause : clauses) {
      Assign(tree_.child(clause, 0), Iterate(tree_.child(clause, 1)));
      for (const NodeId condition : tree_.children(clause).subspan(2)) {
        Eval(condition);
        Narrow(condition, true);
      }
    }
    if (is_dict) Eval(children[0]);
    Merge(element, Eval(children[is_dict ? 1 : 0]));
    if (variables_.write_count() == writes) break;
  }
  --loop_depth_;
  if (is_dict) return {kinds_.DictOf(element.value), element.alias};
  return {tree_.kind(node) == Kind::kListComp ? kinds_.ListOf(element.value)
                                              : kinds_.IterableOf(element.value),
          element.alias};
}

Operand Evaluator::EvalChoice(NodeId node) {
  const std::span<const NodeId> children = tree_.children(node);
  Operand result;
  State done;
  if (tree_.kind(node) == Kind::kIfExp) {
    Eval(children[1]);
    done = variables_.state();
    Narrow(children[1], true);
    result = Eval(children[0]);
    std::swap(done, variables_.state());
    const bool tests_type = tree_.kind(children[1]) == Kind::kCall &&
                            tree_.children(children[1]).size() == 3 &&
                            tree_[tree_.child(children[1], 0)].name == "isinstance";
    const uint32_t slot = tests_type ? SlotOf(tree_.child(children[1], 1)) : Variables::kNoSlot;
    const bool was_known =
        slot != Variables::kNoSlot && kinds_.MayBe(variables_.value(slot), kNumberKinds);
    Narrow(children[1], false);
    if (was_known && variables_.value(slot) == kinds_.outside) {
      // Only a caller outside the tree takes this branch, so its result is no evidence.
      Merge(result, {kinds_.outside, Eval(children.back()).alias});
      variables_.Merge(done);
      return result;
    }
  } else {
    const bool is_and = tree_[node].op == Op::kAnd;
    for (const NodeId child : children.first(children.size() - 1)) {
      Operand operand = Eval(child);
      if (!is_and)
        operand.value = kinds_.Select(operand.value, [&](Value one) { return one != kinds_.none; });
      Merge(result, operand);
      variables_.MergeInto(done, variables_.state());
      Narrow(child, is_and);
    }
  }
  Merge(result, Eval(children.back()));
  variables_.Merge(done);
  return result;
}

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

Value Evaluator::ItemOfSequence(NodeId index, Value sequence) {
  const analysis::Sequence items = kinds_.sequence(sequence);
  if (tree_.kind(index) == Kind::kSlice) {
    const bool is_prefix = tree_.child(index, 0) == kNoNode && tree_.child(index, 2) == kNoNode;
    return is_prefix ? kinds_.Join(sequence, kinds_.SequenceOf(items.type, {}))
                     : kinds_.Repeated(items.type, kinds_.ElementOf(sequence));
  }
  std::optional<int64_t> place = ConstantIndex(tree_, index);
  if (place && *place < 0 && !items.is_open) *place += static_cast<int64_t>(items.items.size());
  const Value item = place && *place >= 0 ? items.At(*place) : Value::kNothing;
  // A list that looks empty is filled where the analysis does not see it.
  return item != Value::kNothing ? item
         : items.items.empty()   ? kinds_.outside
                                 : kinds_.ElementOf(sequence);
}

bool Evaluator::MayIndexTensor(NodeId subscript, Value base) const {
  const Value key = facts_.values[tree_.child(subscript, 1)];
  if (kinds_.Has(key, kinds_.string)) return false;
  if (tree_.kind(tree_.child(subscript, 1)) == Kind::kCompare) return true;
  return kinds_.SeemsTensor(base) || kinds_.SeemsTensor(key) ||
         !kinds_.IsOnly(key, KindsOf(ValueKind::kUnknown));
}

bool Evaluator::IsItemOfTensor(NodeId subscript) const {
  const Value base = facts_.values[tree_.child(subscript, 0)];
  return kinds_.IsOnly(base, kTensorKinds) ||
         (tree_.kind(tree_.child(subscript, 1)) == Kind::kTuple &&
          !kinds_.MayBe(base, kContainerKinds));
}

Operand Evaluator::Subscript(NodeId node, const Operand& base) {
  const NodeId index = tree_.child(node, 1);
  const Value key = Eval(index).value;
  Operand result;
  for (const Value one : kinds_.alternatives(base.value)) {
    const Value contents = Contents(one);
    if (kinds_.kind(one) == ValueKind::kUnknown && !MayIndexTensor(node, one)) {
      Merge(result, {one, base.alias});
    } else if (kinds_.MayBe(one, kTensorKinds | KindsOf(ValueKind::kUnknown))) {
      if (key == kinds_.string && base.value != one) continue;
      const Value items = tree_.kind(index) == Kind::kTuple ? kinds_.ElementOf(key) : key;
      const bool is_advanced =
          kinds_.IsOnly(items, kTensorKinds) ||
          std::ranges::any_of(IndexItems(tree_, node), [&](NodeId item) {
            return tree_.kind(item) == Kind::kList ||
                   (tree_.kind(item) == Kind::kCompare && facts_.values[item] != kinds_.boolean) ||
                   kinds_.IsOnly(facts_.values[item], kTensorKinds) ||
                   facts_.values[item] == kinds_.array;
          });
      // Indices that come from a selection may be none; so may the hits of a mask.
      const bool may_select =
          kinds_.SeemsTensor(items) &&
          (kinds_.DTypesOf(items) & (kBools | kSomeDType | kPerhapsEmpty)) != 0 &&
          (is_advanced || !kinds_.Has(items, kinds_.integer));
      Value value = one;
      if (kinds_.MayBe(one, kTensorKinds) ||
          (one == kinds_.data && (may_select || tree_.kind(index) == Kind::kTuple))) {
        value = kinds_.TensorsOf(kinds_.DTypesOf(one) | (may_select ? kPerhapsEmpty : 0));
      }
      const auto takes_none = [&](NodeId item) {
        return tree_.kind(item) == Kind::kSlice && tree_.text(item) == ":0";
      };
      if (kinds_.SeemsTensor(one) && std::ranges::any_of(IndexItems(tree_, node), takes_none))
        value = kinds_.TensorsOf(kinds_.DTypesOf(one) | kPerhapsEmpty);
      Merge(result,
            {value, is_advanced ? variables_.TiedCopy({file_, node}) : ViewAt(node, base.alias)});
    } else if (kinds_.kind(contents) == ValueKind::kSequence) {
      const Value item = ItemOfSequence(index, contents);
      Merge(result,
            {tree_.kind(index) == Kind::kSlice ? WithContents(one, item) : item, base.alias});
    } else if (kinds_.kind(contents) == ValueKind::kDict) {
      const Value item = kinds_.parts(contents)[0];
      Merge(result, {item == Value::kNothing ? kinds_.outside : item, base.alias});
    } else if (kinds_.kind(one) == ValueKind::kArray) {
      const bool keeps_axis = std::ranges::any_of(IndexItems(tree_, node), [&](NodeId item) {
        return tree_.kind(item) == Kind::kSlice || tree_.kind(item) == Kind::kNone;
      });
      Merge(result, {keeps_axis ? kinds_.array : kinds_.ElementOf(one)});
    } else if (kinds_.IsObject(one, kInstance) &&
               index_.FindInLineage(static_cast<ClassId>(kinds_.payload(one)),
                                    Name("__getitem__")) != kNoClass) {
      Merge(result,
            Call(node, OwnAttribute(one, Name("__getitem__")), Arguments().WithFirst({key})));
    } else if (one == kinds_.string || one == kinds_.any_module) {
      Merge(result, {one});
    } else if (!kinds_.MayBe(one, kNumberKinds | KindsOf(ValueKind::kNone)) || base.value == one) {
      Merge(result, {kinds_.lost, base.alias});
    }
  }
  if (result.value == Value::kNothing && base.value != Value::kNothing &&
      !kinds_.MayBe(base.value, kContainerKinds | KindsOf(ValueKind::kObject))) {
    result.value = kinds_.outside;
  }
  return result;
}

}  // namespace sporeport::flow

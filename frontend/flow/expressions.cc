// The kinds of expressions, other than calls, attributes and operators.

#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::Op;

// Deeper comprehensions get no second pass, since the passes multiply.
constexpr int kMaxRepeatedDepth = 7;

// A small constant index, counted from either end.
std::optional<int64_t> ConstantIndex(const python::Tree& tree, NodeId node) {
  if (tree.kind(node) != Kind::kUnaryOp || tree[node].op != Op::kMinus)
    return python::IntValue(tree, node);
  const std::optional<int64_t> size = python::IntValue(tree, tree.child(node, 0));
  return size ? std::optional(-*size) : size;
}

}  // namespace

Value Evaluator::Record(NodeId node, Value value) {
  Value& known = facts_.values[node];
  known = kinds_.Join(known, value);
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

Operand Evaluator::Eval(NodeId node) {
  Operand result = Compute(node);
  Record(node, result.value);
  if (kinds_.kind(result.value) == ValueKind::kClosure && !IsCallee(tree_, node))
    solver_.HandAround(result.value);
  result.value = kinds_.Followed(result.value);
  if (result.alias.holders() != 0 && !kinds_.MayHoldTensor(result.value)) result.alias = {};
  return result;
}

Operand Evaluator::Compute(NodeId node) {
  const std::span<const NodeId> children = tree_.children(node);
  switch (tree_.kind(node)) {
    case Kind::kName: {
      const Operand loaded = Load(node);
      return kinds_.MayBe(loaded.value, KindsOf(ValueKind::kUnknown)) &&
                     solver_.IsArrayModule(file_, tree_[node].name)
                 ? Operand{kinds_.foreign}
                 : loaded;
    }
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
      variables_.Leave(item.alias);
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
  const bool may_repeat = comprehension_depth_++ < kMaxRepeatedDepth;
  for (int pass = 0; pass < 2; ++pass) {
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
    if (may_repeat) continue;
    mark_({file_, node}, kUnsettled);
    break;
  }
  --comprehension_depth_;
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
      done.Merge(variables_.state(), kinds_);
      Narrow(child, is_and);
    }
  }
  Merge(result, Eval(children.back()));
  variables_.Merge(done);
  return result;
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
               solver_.MemberOf(static_cast<ClassId>(kinds_.payload(one)), Name("__getitem__"))
                       .owner != kNoClass) {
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

// Truth, comparisons, and the formulas that comparisons of symbolic integers give.

#include <algorithm>
#include <compare>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using analysis::Dim;
using analysis::Relation;
using analysis::Value;
using python::Op;

// A formula is a kBool value. Its payload is a Relation of two dimensions, or one of these.
constexpr int64_t kAnd = 8;
constexpr int64_t kOr = 9;
constexpr int kMaxFormulaDepth = 8;

Ref Formula(analysis::ValueTable& values, int64_t connective, Value a, Value b) {
  const Value formula = values.Make(analysis::ValueKind::kBool, 0, connective, {{a, b}});
  if (values.depth(formula) > kMaxFormulaDepth) return Ref::SomeBool();
  return Ref::FromBits(Ref::Tag::kSomeBool, static_cast<int64_t>(formula));
}
Ref AsCondition(Value formula) {
  return Ref::FromBits(Ref::Tag::kSomeBool, static_cast<int64_t>(formula));
}
bool IsFormula(Ref value) { return value.tag() == Ref::Tag::kSomeBool && value.bits() != 0; }

Ref Relate(analysis::ValueTable& values, Dim a, Relation relation, Dim b) {
  if (!a.is_known() || !b.is_known()) return Ref::SomeBool();
  if (const auto answer = analysis::Condition{a, relation, b}.Decide()) return Ref::Bool(*answer);
  return Formula(values, static_cast<int64_t>(relation), a.ToValue(values), b.ToValue(values));
}

Ref CompareDims(analysis::ValueTable& values, Op op, Dim a, Dim b) {
  switch (op) {
    case Op::kEq:
      return Relate(values, a, Relation::kEqual, b);
    case Op::kNotEq:
      return Relate(values, a, Relation::kNotEqual, b);
    case Op::kLt:
      return Relate(values, b, Relation::kAtLeast, a + 1);
    case Op::kLtE:
      return Relate(values, b, Relation::kAtLeast, a);
    case Op::kGt:
      return Relate(values, a, Relation::kAtLeast, b + 1);
    default:
      return Relate(values, a, Relation::kAtLeast, b);
  }
}

Ref Holds(Op op, std::partial_ordering order) {
  switch (op) {
    case Op::kEq:
      return Ref::Bool(order == 0);
    case Op::kNotEq:
      return Ref::Bool(order != 0);
    case Op::kLt:
      return Ref::Bool(order < 0);
    case Op::kLtE:
      return Ref::Bool(order <= 0);
    case Op::kGt:
      return Ref::Bool(order > 0);
    default:
      return Ref::Bool(order >= 0);
  }
}

bool IsEquality(Op op) { return op == Op::kEq || op == Op::kNotEq; }

// As Machine::Equal, but keeps a formula.
Ref ItemsEqual(Machine& machine, Ref a, Ref b) {
  if (a == b && !a.is_vague()) return Ref::Bool(true);
  if (!machine.Spend()) return Ref::SomeBool();
  const Ref result = machine.Compare(Op::kEq, a, b);
  return IsFormula(result) ? result : Ref::Bool(machine.Test(result));
}

Ref CompareSequences(State& state, Op op, const Refs a, const Refs b) {
  Machine& machine = *state.machine;
  if (IsEquality(op)) {
    Ref all = Ref::Bool(a.size() == b.size());
    for (size_t i = 0; i < a.size() && all != Ref::Bool(false); ++i) {
      all = state.Combine(Op::kAnd, all, ItemsEqual(machine, a[i], b[i]));
    }
    return op == Op::kEq ? all : state.Negate(all);
  }
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) {
    const Truth same = machine.Equal(a[i], b[i]);
    if (same == Truth::kMaybe) return Ref::SomeBool();
    if (same == Truth::kFalse) return machine.Compare(op, a[i], b[i]);
  }
  return Holds(op, a.size() <=> b.size());
}

// Whether each entry of `a` is in `b`.
Ref IsSubset(State& state, Object* a, Object* b) {
  Ref all = Ref::Bool(true);
  for (size_t entry = 0; entry < a->entry_count() && all != Ref::Bool(false); ++entry) {
    const Ref own = a->entry_value(entry);
    const Ref other = state.machine->DictGet(b, a->key(entry));
    all = other.is_absent() ? Ref::Bool(false)
                            : state.Combine(Op::kAnd, all, ItemsEqual(*state.machine, own, other));
  }
  return all;
}

Ref CompareTables(State& state, Op op, Object* a, Object* b) {
  if (a->layout == Layout::kDict && !IsEquality(op)) return {};
  const Ref sizes = Holds(op == Op::kNotEq ? Op::kEq : op, a->items.size() <=> b->items.size());
  if (op == Op::kGt || op == Op::kGtE) std::swap(a, b);
  const Ref holds = state.Combine(Op::kAnd, sizes, IsSubset(state, a, b));
  return op == Op::kNotEq ? state.Negate(holds) : holds;
}

Truth IsSame(Machine& machine, Ref a, Ref b) {
  if (b.alternatives() != nullptr) std::swap(a, b);
  if (const Object* choices = a.alternatives()) {
    const auto differs = [&](Ref choice) { return IsSame(machine, choice, b) == Truth::kFalse; };
    return std::ranges::all_of(choices->items, differs) ? Truth::kFalse : Truth::kMaybe;
  }
  if (a.is_unknown() || b.is_unknown()) return Truth::kMaybe;
  if (!a.is_vague() && !b.is_vague()) return TruthOf(a == b);
  return machine.TypeOf(a) == machine.TypeOf(b) ? Truth::kMaybe : Truth::kFalse;
}

Truth Search(Machine& machine, Ref iterator, Ref item) {
  Truth found = Truth::kFalse;
  for (Step step = machine.Next(iterator); !step.is_done(); step = machine.Next(iterator)) {
    const Truth same = step.is_vague() ? Truth::kMaybe : machine.Equal(step.item, item);
    if (same == Truth::kTrue || step.is_vague()) return same;
    if (same == Truth::kMaybe) found = same;
  }
  return found;
}

Truth Contains(State& state, Ref container, Ref item) {
  if (container.is_unknown()) return Truth::kMaybe;
  if (state.IsPlain(container)) return state.PlainContains(container, item);
  const Ref answer = state.CallSpecial(container, PY_NAME("__contains__"), {item});
  if (!answer.is_absent()) return state.machine->Test(answer);
  return Search(*state.machine, state.machine->Iterate(container), item);
}

}  // namespace

Ref State::Negate(Ref condition) {
  if (condition.is_bool()) return Ref::Bool(condition.integer() == 0);
  if (!IsFormula(condition)) return Ref::SomeBool();
  const int64_t connective = values.payload(condition.value());
  const Value a = values.parts(condition.value())[0];
  const Value b = values.parts(condition.value())[1];
  if (connective >= kAnd) {
    return Combine(connective == kAnd ? Op::kOr : Op::kAnd, Negate(AsCondition(a)),
                   Negate(AsCondition(b)));
  }
  const auto relation = static_cast<Relation>(connective);
  const Op opposite = relation == Relation::kEqual      ? Op::kNotEq
                      : relation == Relation::kNotEqual ? Op::kEq
                                                        : Op::kLt;
  return CompareDims(values, opposite, Dim::Of(values, a), Dim::Of(values, b));
}

Ref State::Combine(Op op, Ref a, Ref b) {
  const Ref neutral = Ref::Bool(op == Op::kAnd);
  if (a.is_bool()) return a == neutral ? b : a;
  if (b.is_bool()) return b == neutral ? a : b;
  if (!IsFormula(a) || !IsFormula(b)) return Ref::SomeBool();
  return Formula(values, op == Op::kAnd ? kAnd : kOr, a.value(), b.value());
}

bool Machine::Assume(Ref condition) {
  if (!IsFormula(condition)) return Test(condition) != Truth::kFalse;
  const int64_t connective = values_->payload(condition.value());
  const Value a = values_->parts(condition.value())[0];
  const Value b = values_->parts(condition.value())[1];
  if (connective == kOr) return true;
  if (connective == kAnd) return Assume(AsCondition(a)) && Assume(AsCondition(b));
  return state_->conditions.Require(
      {Dim::Of(*values_, a), static_cast<Relation>(connective), Dim::Of(*values_, b)});
}

Ref State::PlainCompare(Op op, Ref left, Ref right) {
  left = Unbox(left);
  right = Unbox(right);
  if (left.is_int() && right.is_int()) return Holds(op, left.integer() <=> right.integer());
  if (left.is_number() && right.is_number()) return Holds(op, left.number() <=> right.number());
  if (left.is_str() && right.is_str()) {
    return IsEquality(op) ? Ref::Bool((left == right) == (op == Op::kEq))
                          : Holds(op, left.text() <=> right.text());
  }
  // An unknown may be a tensor, whose comparison is no bool.
  if (left.is_unknown() || right.is_unknown()) return Ref::Unknown();
  if ((left.is_any_int() || left.is_any_float()) && (right.is_any_int() || right.is_any_float())) {
    return CompareDims(values, op, machine->ToDim(left), machine->ToDim(right));
  }
  if (left.is_any_str() && right.is_any_str()) return Ref::SomeBool();
  Object* a = left.object();
  Object* b = right.object();
  if (a == nullptr || b == nullptr || a->layout != b->layout) return {};
  switch (a->layout) {
    case Layout::kRange:
      if (!IsEquality(op)) return {};
      return PlainCompare(op, machine->Collect(machine->types().tuple, a),
                          machine->Collect(machine->types().tuple, b));
    case Layout::kTuple:
    case Layout::kList:
    case Layout::kSlice:
    case Layout::kMethod:
      if (a->is_vague || b->is_vague) return Ref::SomeBool();
      return CompareSequences(*this, op, a->items, b->items);
    case Layout::kDict:
    case Layout::kSet:
      return a->is_vague || b->is_vague ? Ref::SomeBool() : CompareTables(*this, op, a, b);
    default:
      return {};
  }
}

Truth State::PlainContains(Ref container, Ref item) {
  container = Unbox(container);
  if (container.is_any_str()) {
    item = Unbox(item);
    if (!container.is_str() || !item.is_str()) return Truth::kMaybe;
    return TruthOf(container.text().find(item.text()) != std::string_view::npos);
  }
  if (As(container, Layout::kDict) != nullptr || As(container, Layout::kSet) != nullptr) {
    return HasKey(container.object(), item);
  }
  const Object* sequence = AsSequence(container);
  if (sequence == nullptr) return Search(*machine, PlainIterate(container), item);
  Truth found = Truth::kFalse;
  steps_left -= static_cast<int64_t>(sequence->items.size() / 4);
  for (size_t i = 0; i < sequence->items.size(); ++i) {
    const Truth same = machine->Equal(sequence->items[i], item);
    if (same == Truth::kTrue) return same;
    if (same == Truth::kMaybe) found = same;
  }
  return found;
}

Truth Machine::Test(Ref value) {
  switch (value.tag()) {
    case Ref::Tag::kAbsent:
    case Ref::Tag::kNone:
      return Truth::kFalse;
    case Ref::Tag::kBool:
    case Ref::Tag::kInt:
    case Ref::Tag::kStr:
      return TruthOf(value.bits() != 0);
    case Ref::Tag::kFloat:
      return TruthOf(value.number() != 0);
    case Ref::Tag::kSomeInt:
      return Test(CompareDims(*values_, Op::kNotEq, ToDim(value), 0));
    case Ref::Tag::kObject:
      break;
    default:
      return Truth::kMaybe;
  }
  const Object* object = value.object();
  if (state_->IsPlain(value) && object->layout >= Layout::kTuple &&
      object->layout <= Layout::kSet) {
    return object->is_vague ? Truth::kMaybe : TruthOf(!object->items.empty());
  }
  Ref answer = state_->CallSpecial(value, PY_NAME("__bool__"));
  if (answer.is_absent() && object->layout == Layout::kBoxed) answer = Unbox(value);
  if (answer.is_absent()) answer = state_->CallSpecial(value, PY_NAME("__len__"));
  if (answer.is_absent()) return Truth::kTrue;
  return answer.is_object() ? Truth::kMaybe : Test(answer);
}

Truth Machine::Equal(Ref a, Ref b) {
  if (a.tag() == b.tag() && (a.is_str() || a.is_int())) return TruthOf(a == b);
  return Test(ItemsEqual(*this, a, b));
}

Ref Machine::Compare(Op op, Ref left, Ref right) {
  if (raising_) return Ref::Unknown();
  if (op >= Op::kIs) {
    const Truth holds =
        op <= Op::kIsNot ? IsSame(*this, left, right) : Contains(*state_, right, left);
    return Ref::Bool(op == Op::kIs || op == Op::kIn ? holds : Not(holds));
  }
  Ref result;
  if (state_->IsPlain(left) && state_->IsPlain(right)) {
    result = state_->PlainCompare(op, left, right);
  } else {
    const auto ask = [&](Ref self, Name name, Ref other) {
      Ref answer;
      // A class that defines only `__eq__` gets `!=` from it.
      const Class* type = TypeOf(self);
      if (op == Op::kNotEq && type != nullptr &&
          (Lookup(type, name).is_absent() ||
           (AsFunction(Lookup(type, PY_NAME("__eq__"))) != nullptr &&
            AsFunction(Lookup(type, name)) == nullptr))) {
        answer = state_->CallSpecial(self, PY_NAME("__eq__"), {other});
        if (!answer.is_absent() && answer != not_implemented()) answer = Unary(Op::kNot, answer);
      } else {
        answer = state_->CallSpecial(self, name, {other});
      }
      return answer == not_implemented() ? Ref() : answer;
    };
    result = ask(left, NamesOf(op).plain, right);
    if (result.is_absent()) result = ask(right, NamesOf(op).reflected, left);
  }
  if (!result.is_absent()) return result;
  if (IsEquality(op)) return Ref::Bool((left == right) == (op == Op::kEq));
  const bool blames_right = right.is_object() && TypeOf(right)->is_partial;
  return state_->Unsupported(blames_right ? right : left,
                             absl::StrCat("'", python::Spelling(op), "' with '",
                                          TypeOf(blames_right ? left : right)->name, "'"));
}

}  // namespace sporeport::interpret

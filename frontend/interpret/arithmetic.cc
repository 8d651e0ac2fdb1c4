// The unary and binary operators.

#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using analysis::Dim;
using python::Op;

Ref DivisionByZero(Machine& machine) {
  return machine.Raise(machine.types().zero_division_error, "division by zero");
}

Ref FloatBinary(Machine& machine, Op op, double a, double b) {
  switch (op) {
    case Op::kAdd:
      return Ref::Float(a + b);
    case Op::kSub:
      return Ref::Float(a - b);
    case Op::kMul:
      return Ref::Float(a * b);
    case Op::kDiv:
      return b == 0 ? DivisionByZero(machine) : Ref::Float(a / b);
    case Op::kFloorDiv:
    case Op::kMod: {
      if (b == 0) return DivisionByZero(machine);
      double remainder = std::fmod(a, b);
      if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b;
      return Ref::Float(op == Op::kMod ? remainder : std::round((a - remainder) / b));
    }
    case Op::kPow:
      if (a == 0 && b < 0) return DivisionByZero(machine);
      // The result would be complex.
      if (a < 0 && b != std::trunc(b)) return Ref::Unknown();
      return Ref::Float(std::pow(a, b));
    default:
      return {};
  }
}

Ref IntPower(int64_t base, int64_t exponent) {
  int64_t result = 1;
  for (; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) != 0 && __builtin_mul_overflow(result, base, &result)) return Ref::SomeInt();
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return Ref::SomeInt();
  }
  return Ref::Int(result);
}

Ref IntBinary(Machine& machine, Op op, Ref left, Ref right) {
  const int64_t a = left.integer();
  const int64_t b = right.integer();
  int64_t result = 0;
  switch (op) {
    case Op::kAdd:
      return __builtin_add_overflow(a, b, &result) ? Ref::SomeInt() : Ref::Int(result);
    case Op::kSub:
      return __builtin_sub_overflow(a, b, &result) ? Ref::SomeInt() : Ref::Int(result);
    case Op::kMul:
      return __builtin_mul_overflow(a, b, &result) ? Ref::SomeInt() : Ref::Int(result);
    case Op::kFloorDiv:
    case Op::kMod: {
      if (b == 0) return DivisionByZero(machine);
      if (a == std::numeric_limits<int64_t>::min()) return Ref::SomeInt();
      const bool rounds = a % b != 0 && (a < 0) != (b < 0);
      return Ref::Int(op == Op::kMod ? a % b + (rounds ? b : 0) : a / b - (rounds ? 1 : 0));
    }
    case Op::kPow:
      if (b >= 0) return IntPower(a, b);
      [[fallthrough]];
    case Op::kDiv:
      return FloatBinary(machine, op, left.number(), right.number());
    case Op::kLShift:
    case Op::kRShift:
      if (b < 0) return machine.Raise(machine.types().value_error, "negative shift count");
      if (op == Op::kRShift) return Ref::Int(a >> std::min<int64_t>(b, 63));
      return machine.Binary(Op::kMul, left, IntPower(2, b));
    case Op::kBitOr:
    case Op::kBitXor:
    case Op::kBitAnd:
      result = op == Op::kBitOr ? a | b : op == Op::kBitXor ? a ^ b : a & b;
      return left.is_bool() && right.is_bool() ? Ref::Bool(result != 0) : Ref::Int(result);
    default:
      return {};
  }
}

// A float that is the quotient of two symbolic integers holds both, for Machine::Round.
Ref Quotient(Machine& machine, Dim dividend, Dim divisor) {
  if (!dividend.is_known() || !divisor.is_known()) return Ref::SomeFloat();
  return Ref::FromBits(Ref::Tag::kSomeFloat,
                       static_cast<int64_t>(dividend.ToValue(machine.values())) << 32 |
                           static_cast<int64_t>(divisor.ToValue(machine.values())));
}

// For numbers of which at least one is not known.
Ref VagueBinary(Machine& machine, Op op, Ref left, Ref right) {
  if (op == Op::kMatMul) return {};
  const Dim a = machine.ToDim(left);
  const Dim b = machine.ToDim(right);
  if (left.is_any_float() || right.is_any_float()) {
    if (op > Op::kPow) return {};
    // Only a factor with few binary digits keeps the product exact.
    constexpr double kScale = 1024;
    const Ref factor = left.is_float() ? left : right;
    const double scaled = factor.is_float() ? factor.number() * kScale : 0.5;
    if (scaled != std::trunc(scaled) || std::abs(scaled) > kScale * kScale) return Ref::SomeFloat();
    const Dim numerator = static_cast<int64_t>(scaled);
    const Dim scale = static_cast<int64_t>(kScale);
    if (op == Op::kMul) return Quotient(machine, (left.is_float() ? b : a) * numerator, scale);
    return op == Op::kDiv ? Quotient(machine, a * scale, numerator) : Ref::SomeFloat();
  }
  switch (op) {
    case Op::kAdd:
      return machine.FromDim(a + b);
    case Op::kSub:
      return machine.FromDim(a - b);
    case Op::kMul:
      return machine.FromDim(a * b);
    case Op::kFloorDiv:
      return machine.FromDim(FloorDiv(a, b));
    case Op::kMod:
      return machine.FromDim(Mod(a, b));
    case Op::kDiv:
      return Quotient(machine, a, b);
    case Op::kPow:
      if (!right.is_int()) return Ref::Unknown();
      if (right.integer() < 0) return Ref::SomeFloat();
      if (right.integer() > 8) return Ref::SomeInt();
      return machine.FromDim(analysis::Product(std::vector<Dim>(right.integer(), a)));
    case Op::kLShift:
    case Op::kRShift:
      if (!right.is_int() || right.integer() < 0) return Ref::SomeInt();
      return machine.Binary(op == Op::kLShift ? Op::kMul : Op::kFloorDiv, left,
                            IntPower(2, right.integer()));
    default:
      return machine.TypeOf(left) == machine.types().boolean &&
                     machine.TypeOf(right) == machine.types().boolean
                 ? Ref::SomeBool()
                 : Ref::SomeInt();
  }
}

// The plain tuple or list class, or null.
Class* SequenceType(Machine& machine, Ref value) {
  if (As(value, Layout::kTuple) != nullptr) return machine.types().tuple;
  return As(value, Layout::kList) != nullptr ? machine.types().list : nullptr;
}

Ref Concatenate(Machine& machine, Ref left, Ref right) {
  if (left.is_any_str() && right.is_any_str()) {
    if (!left.is_str() || !right.is_str()) return Ref::SomeStr();
    return machine.NewStr(absl::StrCat(left.text(), right.text()));
  }
  Class* type = SequenceType(machine, left);
  if (type == nullptr || type != SequenceType(machine, right)) return {};
  const Object* a = AsSequence(left);
  const Object* b = AsSequence(right);
  if (a == nullptr || b == nullptr || a->items.size() + b->items.size() > kMaxLength) {
    return machine.NewVague(type);
  }
  Refs items = a->items;
  items.insert(items.end(), b->items.begin(), b->items.end());
  return machine.New(type, items);
}

Ref Repeated(Machine& machine, Ref sequence, Ref times) {
  Class* type = SequenceType(machine, sequence);
  if (!times.is_any_int() || (type == nullptr && !sequence.is_any_str())) return {};
  const Object* known = AsSequence(sequence);
  const size_t length =
      sequence.is_str() ? sequence.text().size() : (known != nullptr ? known->items.size() : 0);
  const size_t count = times.is_int() && length > 0 ? std::max<int64_t>(times.integer(), 0) : 0;
  if (!times.is_int() || (!sequence.is_str() && known == nullptr) || count > kMaxLength ||
      count * length > kMaxLength) {
    return type == nullptr ? Ref::SomeStr() : machine.NewVague(type);
  }
  if (type == nullptr) {
    std::string text;
    for (size_t i = 0; i < count; ++i) text += sequence.text();
    return machine.NewStr(text);
  }
  Refs items;
  for (size_t i = 0; i < count; ++i) {
    items.insert(items.end(), known->items.begin(), known->items.end());
  }
  return machine.New(type, items);
}

Ref SetBinary(Machine& machine, Op op, Object* a, Object* b) {
  if (op != Op::kSub && op < Op::kBitOr) return {};
  Class* type = a->type == machine.types().frozenset ? a->type : machine.types().set;
  if (a->is_vague || b->is_vague) return machine.NewVague(type);
  Object* result = machine.New(type);
  for (Object* from : {a, b}) {
    for (size_t entry = 0; entry < from->entry_count() && machine.Spend(); ++entry) {
      const bool is_shared = machine.state().FindEntry(from == a ? b : a, from->key(entry)) >= 0;
      const bool is_kept = op == Op::kBitOr || (op == Op::kBitAnd) == is_shared;
      if (is_kept && (from == a || op != Op::kSub)) machine.DictSet(result, from->key(entry));
    }
  }
  return result;
}

// `int | None` is the tuple of the two, which is all that `isinstance` needs.
Ref TypeUnion(Machine& machine, Ref left, Ref right) {
  const auto fits = [](Ref side) {
    return side.is_none() || AsClass(side) != nullptr || As(side, Layout::kTuple) != nullptr;
  };
  const bool has_class = AsClass(left) != nullptr || AsClass(right) != nullptr;
  if (!has_class && !left.is_none() && !right.is_none()) return {};
  return fits(left) && fits(right) ? machine.NewTuple({left, right}) : Ref::Unknown();
}

}  // namespace

Ref State::PlainBinary(Op op, Ref left, Ref right) {
  left = Unbox(left);
  if (op == Op::kMod && left.is_any_str()) {
    return left.is_str() ? PercentFormat(left.text(), right) : Ref::SomeStr();
  }
  right = Unbox(right);
  if (left.is_int() && right.is_int()) return IntBinary(*machine, op, left, right);
  if (left.is_number() && right.is_number()) {
    return FloatBinary(*machine, op, left.number(), right.number());
  }
  if (left.is_unknown() || right.is_unknown()) return MayRaise();
  if ((left.is_any_int() || left.is_any_float()) && (right.is_any_int() || right.is_any_float())) {
    return VagueBinary(*machine, op, left, right);
  }
  if (op == Op::kAdd) return Concatenate(*machine, left, right);
  if (op == Op::kMul) {
    return left.is_any_int() ? Repeated(*machine, right, left) : Repeated(*machine, left, right);
  }
  if (As(left, Layout::kSet) != nullptr && As(right, Layout::kSet) != nullptr) {
    return SetBinary(*machine, op, left.object(), right.object());
  }
  if (op != Op::kBitOr) return {};
  if (As(left, Layout::kDict) == nullptr || As(right, Layout::kDict) == nullptr) {
    return TypeUnion(*machine, left, right);
  }
  Object* merged = machine->Clone(left.object());
  machine->DictUpdate(merged, right);
  return merged;
}

Ref Machine::Binary(Op op, Ref left, Ref right) {
  if (raising_) return Ref::Unknown();
  Ref result;
  if (state_->IsPlain(left) && state_->IsPlain(right)) {
    result = state_->PlainBinary(op, left, right);
  } else {
    const OperatorNames& names = NamesOf(op);
    // A subclass of a scalar type answers before a plain scalar does: `2 * np.float32(1)`.
    if (left.is_object() || left.is_any_str() || As(right, Layout::kBoxed) == nullptr) {
      result = state_->CallSpecial(left, names.plain, {right});
    }
    if (result.is_absent() || result == not_implemented()) {
      result = state_->CallSpecial(right, names.reflected, {left});
    }
  }
  if (!result.is_absent() && result != not_implemented()) return result;
  const bool blames_right = right.is_object() && TypeOf(right)->is_partial;
  return state_->Unsupported(blames_right ? right : left,
                             absl::StrCat("'", python::Spelling(op), "' with '",
                                          TypeOf(blames_right ? left : right)->name, "'"));
}

Ref Machine::InPlace(Op op, Ref left, Ref right) {
  if (raising_) return Ref::Unknown();
  Object* object = left.object();
  if (object == nullptr) {
    Escape(left);
    return Binary(op, left, right);
  }
  const Ref result = state_->CallSpecial(left, NamesOf(op).in_place, {right});
  if (!result.is_absent() && result != not_implemented()) return result;
  if (object->layout == Layout::kList && op == Op::kAdd) {
    // An array or a tensor on the right answers first.
    if (AsTensor(right) != nullptr) return Binary(op, left, right);
    Extend(object, right);
    return left;
  }
  const Ref value = Binary(op, left, right);
  const bool is_mutable = object->layout >= Layout::kList && object->layout <= Layout::kSet &&
                          object->type != types_.frozenset;
  if (!is_mutable || raising_) return value;
  if (const Object* changed = As(value, object->layout)) {
    Write(object);
    object->items = changed->items;
    object->is_vague = changed->is_vague;
    return left;
  }
  if (value.is_unknown()) MakeVague(object);
  return value;
}

Ref Machine::Unary(Op op, Ref operand) {
  if (op == Op::kNot) {
    return operand.tag() == Ref::Tag::kSomeBool ? state_->Negate(operand)
                                                : Ref::Bool(Not(Test(operand)));
  }
  if (operand.is_object() || operand.is_unknown()) {
    const Ref result = state_->CallSpecial(operand, NamesOf(op).plain);
    if (!result.is_absent()) return result;
    operand = Unbox(operand);
  }
  if (operand.is_any_int()) {
    return Binary(op == Op::kPlus ? Op::kAdd : Op::kSub, Ref::Int(op == Op::kInvert ? -1 : 0),
                  operand);
  }
  if (!operand.is_any_float() || op == Op::kInvert) {
    return state_->Unsupported(operand, absl::StrCat("unary '", python::Spelling(op), "'"));
  }
  if (op == Op::kPlus) return operand;
  return operand.is_float() ? Ref::Float(-operand.number()) : Ref::SomeFloat();
}

Ref Machine::Index(Ref value) {
  value = Unbox(value);
  if (value.is_int()) return Ref::Int(value.integer());
  if (value.tag() == Ref::Tag::kSomeInt) return value;
  if (value.is_unknown() || value.tag() == Ref::Tag::kSomeBool) return Ref::SomeInt();
  Ref result = state_->CallSpecial(value, PY_NAME("__index__"));
  if (result.is_absent()) result = state_->Unsupported(value, "use as an integer");
  return result.is_any_int() ? result : Ref::SomeInt();
}

Ref Machine::Round(Ref number, Rounding rounding) {
  number = Unbox(number);
  if (number.is_any_int()) return Index(number);
  if (number.is_float()) {
    const double value = number.number();
    if (!(std::abs(value) < 9e18)) return Ref::SomeInt();
    if (rounding == Rounding::kTowardZero) return Ref::Int(static_cast<int64_t>(value));
    return Ref::Int(
        static_cast<int64_t>(rounding == Rounding::kUp ? std::ceil(value) : std::floor(value)));
  }
  if (number.tag() != Ref::Tag::kSomeFloat || number.bits() == 0) return Ref::SomeInt();
  const Dim dividend = Dim::Of(*values_, static_cast<analysis::Value>(number.bits() >> 32));
  const Dim divisor = Dim::Of(*values_, number.value());
  if (rounding == Rounding::kUp) return FromDim(CeilDiv(dividend, divisor));
  const bool is_positive =
      LessEqual(0, dividend).value_or(false) && Less(0, divisor).value_or(false);
  if (rounding == Rounding::kTowardZero && !is_positive) return Ref::SomeInt();
  return FromDim(FloorDiv(dividend, divisor));
}

}  // namespace sporeport::interpret

// Primitives on functions, states, sequences and scalars.

#include <cmath>
#include <vector>

#include "analysis/evaluate/closures.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/layout.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;
using shapes::ErrorKind;

// A longer range is a sequence of unknown length.
constexpr int64_t kMaxListedRange = 1024;

Value AnyInts(Call& c) {
  return c.values.Repeated(SequenceType::kTuple, c.values.Make(ValueKind::kInt));
}

Value TupleOfSizes(Call& c, Dims sizes) {
  std::vector<Value> items;
  for (const Dim size : sizes) items.push_back(size.ToValue(c.values));
  return c.values.Tuple(items);
}

Value ListOf(Call& c, std::span<const Value> items) {
  return c.values.MakeSequence({.type = SequenceType::kList,
                                .min_length = static_cast<uint32_t>(items.size()),
                                .items = items});
}

Value AnyOf(Call& c, std::span<const Value> items) {
  Value any = Value::kNothing;
  for (const Value item : items) any = Generalize(c.values, any, item);
  return any == Value::kNothing ? c.values.Unknown() : any;
}

Value Pick(Call& c, std::span<const Value> items, int64_t index) {
  if (index >= -std::ssize(items) && index < std::ssize(items)) {
    return items[index < 0 ? index + items.size() : index];
  }
  c.check.Fail(ErrorKind::kIndex, {}, "index ", index, " is out of range for ", items.size(),
               " items");
  return c.values.Unknown();
}

Value GetItem(Call& c) {
  if (c.values.kind(c[0]) != ValueKind::kSequence) return c.GiveUp();
  const Sequence sequence = c.values.sequence(c[0]);
  const std::optional<int64_t> index = c.Size(1).constant();
  return index && !sequence.is_open ? Pick(c, sequence.items, *index) : AnyOf(c, sequence.items);
}

Value Partial(Call& c) {
  if (!IsGraphClosure(c.values, c[0])) return c.GiveUp();
  std::vector<Value> bound(c.values.parts(c[0]).begin(), c.values.parts(c[0]).end());
  bound.insert(bound.end(), c.arguments().begin() + 1, c.arguments().end());
  return c.values.Make(ValueKind::kClosure, 0, c.values.payload(c[0]), bound);
}

Value Choose(Call& c, ClosureKind kind, std::span<const Value> alternatives) {
  for (const Value alternative : alternatives) {
    if (!IsGraphClosure(c.values, alternative)) return AnyOf(c, alternatives);
  }
  return alternatives.empty() ? c.GiveUp() : Choice(c.values, kind, alternatives);
}

Value Switch(Call& c) {
  if (const std::optional<double> condition = c.Real(0)) return c[*condition != 0 ? 1 : 2];
  return Choose(c, ClosureKind::kIf, {{c[1], c[2]}});
}

Value SwitchLayer(Call& c) {
  const std::optional<int64_t> index = c.Size(0).constant();
  return index ? Pick(c, c.Items(1), *index) : Choose(c, ClosureKind::kCase, c.Items(1));
}

Value MakeRange(Call& c) {
  const Dim start = c.Has(1) ? c.Size(0) : 0;
  const Dim step = c.Has(2) ? c.Size(2) : 1;
  if (step == 0) return c.GiveUp();
  const auto length = shapes::RangeLength(start, c.Size(c.Has(1) ? 1 : 0), step).constant();
  if (!length || *length > kMaxListedRange) return AnyInts(c);
  Shape items;
  for (int64_t i = 0; i < *length; ++i) items.push_back(start + step * i);
  return TupleOfSizes(c, items);
}

Value Length(Call& c) {
  const bool is_known =
      c.values.kind(c[0]) == ValueKind::kSequence && !c.values.sequence(c[0]).is_open;
  return is_known ? c.values.Int(std::ssize(c.Items(0))) : c.values.Make(ValueKind::kInt);
}

Value Truth(Call& c, std::optional<bool> truth) {
  return truth ? c.values.Bool(*truth) : c.values.Make(ValueKind::kBool);
}

std::optional<bool> Not(std::optional<bool> truth) {
  return truth ? std::optional(!*truth) : std::nullopt;
}

std::optional<bool> IsTrue(Call& c, int place) {
  const std::optional<double> number = c.Real(place);
  return number ? std::optional(*number != 0) : Not(Equal(c.Size(place), 0));
}

bool HasFloat(Call& c) {
  return c.values.kind(c[0]) == ValueKind::kFloat || c.values.kind(c[1]) == ValueKind::kFloat;
}

// MindSpore computes with float scalars in float32.
Value FloatResult(Call& c, double (*compute)(double, double)) {
  const std::optional<double> a = c.Real(0);
  const std::optional<double> b = c.Has(1) ? c.Real(1) : 0;
  if (!a || !b) return c.values.Make(ValueKind::kFloat);
  return c.values.Float(static_cast<float>(compute(*a, *b)));
}

Value Arithmetic(Call& c, Dim integer, double (*compute)(double, double)) {
  if (!ScalarDType(c.values, c[0]) || (c.Has(1) && !ScalarDType(c.values, c[1]))) return c.GiveUp();
  return HasFloat(c) ? FloatResult(c, compute) : integer.ToValue(c.values);
}

Dim Power(Dim base, Dim exponent) {
  const int64_t count = exponent.constant().value_or(-1);
  return count < 0 || count > 64 ? Dim() : Product(Shape(count, base));
}

std::optional<bool> IsLess(Call& c, int a, int b, bool or_equal) {
  if (!HasFloat(c)) return (or_equal ? LessEqual : Less)(c.Size(a), c.Size(b));
  if (!c.Real(a) || !c.Real(b)) return std::nullopt;
  return *c.Real(a) < *c.Real(b) || (or_equal && *c.Real(a) == *c.Real(b));
}

std::optional<bool> IsEqual(Call& c) {
  if (!HasFloat(c)) return Equal(c.Size(0), c.Size(1));
  return c.Real(0) && c.Real(1) ? std::optional(*c.Real(0) == *c.Real(1)) : std::nullopt;
}

Value AnyScalar(Call& c, std::optional<DType> dtype) {
  if (!dtype) return c.GiveUp();
  return c.values.Make(dtype == DType::kBool ? ValueKind::kBool
                       : IsInteger(*dtype)   ? ValueKind::kInt
                                             : ValueKind::kFloat);
}

Value ToScalar(Call& c, std::optional<DType> dtype) {
  const Value any = AnyScalar(c, dtype);
  if (c.values.kind(any) == ValueKind::kBool) return Truth(c, IsTrue(c, 0));
  const std::optional<double> number = c.Real(0);
  if (c.values.kind(any) == ValueKind::kFloat) return number ? c.values.Float(*number) : any;
  if (c.Size(0).is_known()) return c.Size(0).ToValue(c.values);
  return number && std::abs(*number) < 0x1p53 ? c.values.Int(static_cast<int64_t>(*number)) : any;
}

Value TensorToSequence(Call& c) {
  const TensorType input = c.Tensor(0);
  if (!input.dtype || !IsInteger(*input.dtype)) return c.GiveUp();
  const auto count = input.element_count().constant();
  return count && *count <= kMaxRank ? TupleOfSizes(c, c.Sizes(0)) : AnyInts(c);
}

Value SequenceToTensor(Call& c) {
  if (c.values.kind(c[0]) != ValueKind::kSequence) return c.GiveUp();
  const Sequence items = c.values.sequence(c[0]);
  const auto dtype = c.DTypeOr(1, ScalarDType(c.values, AnyOf(c, items.items)));
  return c.Result({dtype, {items.is_open ? Dim() : std::ssize(items.items)}});
}

Value JoinSequences(Call& c) {
  std::vector<Value> items;
  for (const int place : {0, 1}) {
    for (const Value item : c.Items(place)) items.push_back(item);
  }
  return c.values.Tuple(items);
}

Dim RankOf(const TensorType& type) { return type.ranked ? Dim(type.rank()) : Dim(); }

// For an operation whose result is `decisive` if either operand is.
Value Connective(Call& c, bool decisive) {
  if (c.values.kind(c[0]) != ValueKind::kBool || c.values.kind(c[1]) != ValueKind::kBool) {
    return c.values.kind(c[0]) == ValueKind::kInt ? c.values.Make(ValueKind::kInt) : c.GiveUp();
  }
  if (IsTrue(c, 0) == decisive || IsTrue(c, 1) == decisive) return c.values.Bool(decisive);
  return Truth(c, IsTrue(c, 0) && IsTrue(c, 1) ? std::optional(!decisive) : std::nullopt);
}

constexpr RuleEntry kRules[] = {
    {"Partial", Partial},
    {"Switch", Switch},
    {"switch_layer", SwitchLayer},
    {"Depend UpdateState Return mutable identity", [](Call& c) { return c[0]; }},
    {"Load",
     [](Call& c) {
       return c.values.kind(c[0]) == ValueKind::kReference ? c.values.parts(c[0])[0] : c[0];
     }},
    {"Print", [](Call& c) { return c.Result({DType::kInt32, {1}}); }},

    {"MakeTuple RealMakeTuple", [](Call& c) { return c.values.Tuple(c.arguments()); }},
    {"make_list MakeList", [](Call& c) { return ListOf(c, c.arguments()); }},
    {"TupleGetItem RealTupleGetItem list_getitem ListGetItem", GetItem},
    {"ListToTuple", [](Call& c) { return c.values.Tuple(c.Items(0)); }},
    {"TupleToList", [](Call& c) { return ListOf(c, c.Items(0)); }},
    {"SequenceAdd", JoinSequences},
    {"make_range", MakeRange},
    {"sequence_len", Length},

    {"Shape",
     [](Call& c) { return c.Tensor(0).ranked ? TupleOfSizes(c, c.Tensor(0).shape) : AnyInts(c); }},
    {"TensorShape DynamicShape",
     [](Call& c) { return c.Result({DType::kInt64, {RankOf(c.Tensor(0))}}); }},
    {"Rank", [](Call& c) { return RankOf(c.Tensor(0)).ToValue(c.values); }},
    {"Size", [](Call& c) { return c.Tensor(0).element_count().ToValue(c.values); }},
    {"shape_mul", [](Call& c) { return Product(c.Sizes(0)).ToValue(c.values); }},
    {"ScalarToTensor", [](Call& c) { return c.Result({c.DTypeOr(1, DType::kFloat32), {}}); }},
    {"TupleToTensor ListToTensor", SequenceToTensor},
    {"TensorToScalar", [](Call& c) { return ToScalar(c, c.Tensor(0).dtype); }},
    {"TensorToTuple TensorToList", TensorToSequence},
    {"ScalarCast", [](Call& c) { return ToScalar(c, c.DTypeOr(1, std::nullopt)); }},

    {"ScalarAdd",
     [](Call& c) {
       return Arithmetic(c, c.Size(0) + c.Size(1), [](double a, double b) { return a + b; });
     }},
    {"ScalarSub",
     [](Call& c) {
       return Arithmetic(c, c.Size(0) - c.Size(1), [](double a, double b) { return a - b; });
     }},
    {"ScalarMul",
     [](Call& c) {
       return Arithmetic(c, c.Size(0) * c.Size(1), [](double a, double b) { return a * b; });
     }},
    {"ScalarFloorDiv",
     [](Call& c) {
       return Arithmetic(c, FloorDiv(c.Size(0), c.Size(1)),
                         [](double a, double b) { return std::floor(a / b); });
     }},
    {"ScalarMod",
     [](Call& c) {
       return Arithmetic(c, Mod(c.Size(0), c.Size(1)),
                         [](double a, double b) { return a - std::floor(a / b) * b; });
     }},
    {"ScalarPow",
     [](Call& c) {
       return Arithmetic(c, Power(c.Size(0), c.Size(1)),
                         [](double a, double b) { return std::pow(a, b); });
     }},
    {"ScalarMax",
     [](Call& c) {
       return Arithmetic(c, Max(c.Size(0), c.Size(1)),
                         [](double a, double b) { return std::fmax(a, b); });
     }},
    {"ScalarMin",
     [](Call& c) {
       return Arithmetic(c, Min(c.Size(0), c.Size(1)),
                         [](double a, double b) { return std::fmin(a, b); });
     }},
    {"ScalarUsub",
     [](Call& c) { return Arithmetic(c, -c.Size(0), [](double a, double) { return -a; }); }},
    {"ScalarUadd", [](Call& c) { return c[0]; }},
    {"ScalarDiv", [](Call& c) { return FloatResult(c, [](double a, double b) { return a / b; }); }},
    {"ScalarLog",
     [](Call& c) { return FloatResult(c, [](double a, double) { return std::log(a); }); }},
    {"ScalarLt", [](Call& c) { return Truth(c, IsLess(c, 0, 1, false)); }},
    {"ScalarLe", [](Call& c) { return Truth(c, IsLess(c, 0, 1, true)); }},
    {"ScalarGt", [](Call& c) { return Truth(c, IsLess(c, 1, 0, false)); }},
    {"ScalarGe", [](Call& c) { return Truth(c, IsLess(c, 1, 0, true)); }},
    {"ScalarEq", [](Call& c) { return Truth(c, IsEqual(c)); }},
    {"ScalarBool Cond", [](Call& c) { return Truth(c, IsTrue(c, 0)); }},
    {"bool_and bit_and", [](Call& c) { return Connective(c, false); }},
    {"bool_or bit_or", [](Call& c) { return Connective(c, true); }},
    {"BoolNot bool_not", [](Call& c) { return Truth(c, Not(IsTrue(c, 0))); }},
};

}  // namespace

std::span<const RuleEntry> StructureRules() { return kRules; }

}  // namespace sporeport::analysis

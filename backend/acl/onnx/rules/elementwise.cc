// Arithmetic, comparisons and logic, on tensors and on numbers.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// An operator that ONNX has under another name.
template <size_t N>
struct Text {
  constexpr Text(const char (&text)[N]) { std::copy_n(text, N, letters); }  // NOLINT
  char letters[N] = {};
};
template <Text kType>
Operand Unary(const Call& op) {
  return Map(kType.letters, op.x());
}
// The same, for one that leaves integers as they are.
template <Text kType>
Operand Rounding(const Call& op) {
  return IsFloating(op.dtype) ? Map(kType.letters, op.x()) : op.x();
}

// The operands of a comparison in a dtype that holds both. A number yields to a tensor of its kind.
Wires Comparable(const Call& op) {
  const DType a = op[0].Tensor().dtype();
  const DType b = op[1].Tensor().dtype();
  DType common = std::max(a, b);
  if (op[1].kind() != Operand::kTensor && IsFloating(a)) common = a;
  if (op[0].kind() != Operand::kTensor && IsFloating(b)) common = b;
  if (a != b && IsInteger(common)) common = DType::kInt64;
  if (a != b && common == DType::kBfloat16) common = DType::kFloat32;
  return {op[0].As(common), op[1].As(common)};
}
template <Wire (*kCompare)(Term, Term)>
Operand Comparison(const Call& op) {
  const Wires both = Comparable(op);
  return kCompare(both[0], both[1]);
}
Wire NotEqual(Term a, Term b) { return ~Equal(a, b); }

// The second operand times the third.
Wire Scaled(const Call& op) {
  const bool is_one = !op[2].given() || (op[2].kind() != Operand::kTensor && op[2].Float() == 1);
  return is_one ? op.arg(1) : op.arg(1) * op.arg(2);
}

Wire Truncate(Wire x) {
  return IsFloating(x.dtype()) ? Where(x < 0, Map("Ceil", x), Map("Floor", x)) : x;
}

Operand DivideAndRound(const Call& op) {
  constexpr int64_t kFloor = 2;
  if (!op[2].given()) return op.x() / op.arg(1);
  return op[2].Int() == kFloor ? FloorDivide(op.x(), op.arg(1)) : Truncate(op.x() / op.arg(1));
}

Operand Power(const Call& op) {
  if (!IsFloating(op.dtype)) op.builder.RequireOpset(12);
  return Op("Pow", {op.x(), op.arg(1)});
}

Operand Round(const Call& op) {
  const int64_t decimals = op[1].given() ? op[1].Int() : 0;
  if (decimals == 0) return Rounding<"Round">(op);
  op.builder.Require(IsFloating(op.dtype), "it rounds integers to a number of decimals");
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return decimals > 0 ? Map("Round", op.x() * scale) / scale : Map("Round", op.x() / scale) * scale;
}

// Scaling by x / (rounded - 1) cancels the error of rounding 1 + x.
Operand Log1p(const Call& op) {
  const Wire x = op.x();
  const Wire rounded = x + 1;
  return Where(Equal(rounded, 1) | Equal(x, kInfinity), x,
               Map("Log", rounded) * (x / (rounded - 1)));
}

// The same for the rounding of exp(x), where subtracting 1 would expose it.
Operand Expm1(const Call& op) {
  const Wire x = op.x();
  const Wire power = Map("Exp", x);
  const Wire small = Where(Equal(power, 1), x, (power - 1) * x / Map("Log", power));
  return Where(Map("Abs", x) < 1, small, power - 1);
}

Operand Clamp(const Call& op) {
  const Wire low = op[1].given() ? Max(op.x(), op.arg(1)) : op.x();
  return op[2].given() ? Min(low, op.arg(2)) : low;
}

Wire IsInfinite(Wire x) {
  return Equal(Map("Abs", IsFloating(x.dtype()) ? x : Cast(x, DType::kFloat32)), kInfinity);
}

Operand NanToNum(const Call& op) {
  const Wire x = op.x();
  if (!IsFloating(op.dtype)) return x;
  op.builder.Require(op.dtype != DType::kBfloat16, "its operand is bfloat16");
  const double largest = op.dtype == DType::kFloat16   ? 65504
                         : op.dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                                                       : std::numeric_limits<double>::max();
  const auto setting = [&](int i, double usual) { return op[i].given() ? op[i].Float() : usual; };
  const Wire finite = Where(Equal(x, -kInfinity), setting(3, -largest), x);
  return Where(IsNan(x), setting(1, 0), Where(Equal(x, kInfinity), setting(2, largest), finite));
}

Operand IsClose(const Call& op) {
  const Wires both = Comparable(op);
  const DType dtype = IsFloating(both[0].dtype()) ? both[0].dtype() : DType::kFloat64;
  const Wire a = Cast(both[0], dtype);
  const Wire b = Cast(both[1], dtype);
  const Wire gap = Map("Abs", a - b);
  const Wire near = (gap < kInfinity) & (gap <= Map("Abs", b) * op[2].Float() + op[3].Float());
  return op[4].Bool() ? near | Equal(a, b) | (IsNan(a) & IsNan(b)) : near | Equal(a, b);
}

// 2 to the power of each count, which is taken to be from 0 to 63.
Wire PowersOfTwo(Wire counts) {
  Ints powers;
  for (int i = 0; i < 64; ++i) powers.push_back(static_cast<int64_t>(uint64_t{1} << i));
  return Gather(counts.builder->List(powers), Min(Max(counts, 0), 63), 0);
}

// In two steps, since 2 to the 63 is negative.
Operand ShiftRight(const Call& op) {
  op.builder.Require(op.dtype != DType::kUint64, "its operand is uint64");
  const Wire count = Min(op[1].As(DType::kInt64), 63);
  const Wire half = count / 2;
  return FloorDivide(FloorDivide(op[0].As(DType::kInt64), PowersOfTwo(half)),
                     PowersOfTwo(count - half));
}

// Euclid's steps, as many as two neighbours among Fibonacci's numbers need in that dtype.
Wire CommonDivisor(const Call& op) {
  Wire a = Map("Abs", op.x());
  Wire b = Map("Abs", op.arg(1));
  for (int step = op.dtype <= DType::kInt32 ? 47 : 93; step > 0; --step) {
    const Wire is_done = Equal(b, 0);
    const Wire rest = Remainder(a, Where(is_done, 1, b));
    a = Where(is_done, a, b);
    b = rest;
  }
  return a;
}

template <Text kLogical, Text kBitwise>
Operand Bitwise(const Call& op) {
  if (op.dtype != DType::kBool) op.builder.RequireOpset(18);
  Wires inputs = {op.x()};
  if (op[1].given()) inputs.push_back(op.arg(1));
  return Op(op.dtype == DType::kBool ? kLogical.letters : kBitwise.letters, inputs);
}

constexpr Rule kRules[] = {
    {"Add ScalarAdd", [](const Call& op) -> Operand { return op.x() + op.arg(1); }},
    {"Sub ScalarSub", [](const Call& op) -> Operand { return op.x() - op.arg(1); }},
    {"AddExt AddScalar", [](const Call& op) -> Operand { return op.x() + Scaled(op); }},
    {"SubExt SubScalar", [](const Call& op) -> Operand { return op.x() - Scaled(op); }},
    {"Mul Muls ScalarMul", [](const Call& op) -> Operand { return op.x() * op.arg(1); }},
    {"Div Divs RealDiv ScalarDiv", [](const Call& op) -> Operand { return op.x() / op.arg(1); }},
    {"DivMod DivMods", DivideAndRound},
    {"TruncateDiv", [](const Call& op) -> Operand { return Truncate(op.x() / op.arg(1)); }},
    {"FloorDiv FloorDivScalar ScalarFloorDiv",
     [](const Call& op) -> Operand { return FloorDivide(op.x(), op.arg(1)); }},
    {"FloorMod ScalarMod RemainderTensorTensor RemainderTensorScalar RemainderScalarTensor",
     [](const Call& op) -> Operand { return Remainder(op.x(), op.arg(1)); }},
    {"Mod FmodTensor FmodScalar",
     [](const Call& op) -> Operand {
       return Op("Mod", {op.x(), op.arg(1)}, {Attribute::Int("fmod", 1)});
     }},
    {"Pow PowTensorScalar PowScalarTensor ScalarPow", Power},
    {"Maximum ScalarMax", [](const Call& op) -> Operand { return Max(op.x(), op.arg(1)); }},
    {"Minimum ScalarMin", [](const Call& op) -> Operand { return Min(op.x(), op.arg(1)); }},
    {"ClampScalar ClampTensor Hardtanh", Clamp},
    {"Lerp LerpScalar",
     [](const Call& op) -> Operand { return op.x() + op.arg(2) * (op.arg(1) - op.x()); }},
    {"Addcmul AddcmulExt",
     [](const Call& op) -> Operand { return op.x() + op.arg(3) * op.arg(1) * op.arg(2); }},
    {"Addcdiv AddcdivExt",
     [](const Call& op) -> Operand { return op.x() + op.arg(3) * op.arg(1) / op.arg(2); }},
    {"Xlogy XLogYScalarOther XLogYScalarSelf",
     [](const Call& op) -> Operand {
       return Where(Equal(op.x(), 0) & ~IsNan(op.arg(1)), 0, op.x() * Map("Log", op.arg(1)));
     }},
    {"Atan2 Atan2Ext", [](const Call& op) -> Operand { return Atan2(op.x(), op.arg(1)); }},
    {"SquaredDifference",
     [](const Call& op) -> Operand {
       const Wire gap = op.x() - op.arg(1);
       return gap * gap;
     }},
    {"Hypot", [](const Call& op) -> Operand { return Hypot(op.x(), op.arg(1)); }},
    {"LeftShift",
     [](const Call& op) -> Operand {
       return op[0].As(DType::kInt64) * PowersOfTwo(op[1].As(DType::kInt64));
     }},
    {"RightShift", ShiftRight},
    {"Gcd", [](const Call& op) -> Operand { return CommonDivisor(op); }},
    {"Lcm",
     [](const Call& op) -> Operand {
       return Map("Abs", op.x() / Max(CommonDivisor(op), 1) * op.arg(1));
     }},
    {"AddN",
     [](const Call& op) -> Operand {
       Wire sum;
       for (const Wire term : op[0].Tensors(op.dtype)) sum = sum ? sum + term : term;
       return sum;
     }},

    {"Neg ScalarUsub", Unary<"Neg">},
    {"Abs", Unary<"Abs">},
    {"Sign", Unary<"Sign">},
    {"Sqrt", Unary<"Sqrt">},
    {"Reciprocal Inv", Unary<"Reciprocal">},
    {"Exp", Unary<"Exp">},
    {"Log ScalarLog", Unary<"Log">},
    {"Erf", Unary<"Erf">},
    {"Sin", Unary<"Sin">},
    {"Cos", Unary<"Cos">},
    {"Tan", Unary<"Tan">},
    {"Sinh", Unary<"Sinh">},
    {"Cosh", Unary<"Cosh">},
    {"Tanh", Unary<"Tanh">},
    {"Asin AsinExt", Unary<"Asin">},
    {"ACos AcosExt", Unary<"Acos">},
    {"Atan AtanExt", Unary<"Atan">},
    {"Asinh AsinhExt", Unary<"Asinh">},
    {"Acosh AcoshExt", Unary<"Acosh">},
    {"Atanh", Unary<"Atanh">},
    {"Sigmoid", Unary<"Sigmoid">},
    {"Softsign", Unary<"Softsign">},
    {"Floor", Rounding<"Floor">},
    {"Ceil", Rounding<"Ceil">},
    {"Round Rint", Round},
    {"Trunc", [](const Call& op) -> Operand { return Truncate(op.x()); }},
    {"Frac", [](const Call& op) -> Operand { return op.x() - Truncate(op.x()); }},
    {"Square", [](const Call& op) -> Operand { return op.x() * op.x(); }},
    {"Rsqrt", [](const Call& op) -> Operand { return Map("Reciprocal", Map("Sqrt", op.x())); }},
    {"Erfc", [](const Call& op) -> Operand { return 1 - Map("Erf", op.x()); }},
    {"Exp2",
     [](const Call& op) -> Operand { return Op("Pow", {op.builder.Real(2, op.dtype), op.x()}); }},
    {"Log2", [](const Call& op) -> Operand { return Map("Log", op.x()) / std::numbers::ln2; }},
    {"Log10", [](const Call& op) -> Operand { return Map("Log", op.x()) / std::numbers::ln10; }},
    {"Log1p", Log1p},
    {"Expm1", Expm1},
    {"Sinc",
     [](const Call& op) -> Operand {
       const Wire angle = op.x() * std::numbers::pi;
       return Where(Equal(angle, 0), 1, Map("Sin", angle) / angle);
     }},
    {"NanToNum", NanToNum},

    {"Equal EqScalar ScalarEq", Comparison<Equal>},
    {"NotEqual NeScalar", Comparison<NotEqual>},
    {"Less LessScalar ScalarLt", Comparison<(operator<)>},
    {"LessEqual LessEqualScalar ScalarLe", Comparison<(operator<=)>},
    {"Greater GreaterScalar ScalarGt", Comparison<(operator>)>},
    {"GreaterEqual GreaterEqualScalar ScalarGe", Comparison<(operator>=)>},
    {"IsClose", IsClose},
    {"IsNan", [](const Call& op) -> Operand { return IsNan(op.input()); }},
    {"IsInf", [](const Call& op) -> Operand { return IsInfinite(op.input()); }},
    {"IsFinite",
     [](const Call& op) -> Operand { return ~(IsNan(op.input()) | IsInfinite(op.input())); }},
    {"LogicalAnd BitwiseAnd BitwiseAndTensor BitwiseAndScalar bool_and bit_and",
     Bitwise<"And", "BitwiseAnd">},
    {"LogicalOr BitwiseOr BitwiseOrTensor BitwiseOrScalar bool_or bit_or",
     Bitwise<"Or", "BitwiseOr">},
    {"LogicalXor BitwiseXor BitwiseXorTensor BitwiseXorScalar", Bitwise<"Xor", "BitwiseXor">},
    {"LogicalNot BitwiseNot Invert BoolNot bool_not", Bitwise<"Not", "BitwiseNot">},
    {"Select SelectV2",
     [](const Call& op) -> Operand { return Where(op[0].As(DType::kBool), op.arg(1), op.arg(2)); }},
    {"MaskedFill MaskedFillScalar",
     [](const Call& op) -> Operand { return Where(op[1].As(DType::kBool), op.arg(2), op.x()); }},
};

}  // namespace

std::span<const Rule> ElementwiseRules() { return kRules; }

}  // namespace sporeport::acl::onnx

#include "backend/acl/onnx/rules/complex.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace sporeport::acl::onnx {
namespace {

Operand PartOf(const Call& op, const Operand& operand, bool imaginary) {
  if (!operand.given()) return operand;
  if (operand.kind() != Operand::kItems) {
    const Parts parts = PartsOf(op, operand);
    return imaginary ? parts.imaginary : parts.real;
  }
  std::vector<Operand> items;
  for (const Operand& item : operand.items()) items.push_back(PartOf(op, item, imaginary));
  return op.Tuple(std::move(items));
}

struct Choice {
  size_t place;
  bool imaginary;
};

// The operator's rule for real numbers, with some arguments replaced by one of their parts.
Operand OnParts(const Call& op, std::initializer_list<Choice> choices) {
  Call real = op;
  real.dtype = PartType(op.dtype);
  std::vector<Operand> parts;
  parts.reserve(choices.size());
  for (const auto& [place, imaginary] : choices) {
    if (place >= op.arguments.size()) continue;
    real.arguments[place] = &parts.emplace_back(PartOf(op, op[place], imaginary));
  }
  op.builder.Require(
      std::ranges::none_of(real.arguments, [](const Operand* each) { return each->HasComplex(); }),
      "a setting of it is complex");
  return FindRule(op.name, Numbers::kReal)->lower(real);
}

Operand Joined(const Call& op, const Operand& real, const Operand& imaginary) {
  if (real.kind() != Operand::kItems) return {real.Tensor(), imaginary.Tensor()};
  std::vector<Operand> items;
  for (size_t i = 0; i < real.items().size(); ++i) {
    items.push_back(Joined(op, real.items()[i], imaginary.items()[i]));
  }
  return op.Tuple(std::move(items));
}

// An operator that is linear in these arguments, taken together.
template <size_t... kPlaces>
Operand Linear(const Call& op) {
  const Operand real = OnParts(op, {{kPlaces, false}...});
  if (!IsComplex(op.dtype)) return real;
  const Operand imaginary = OnParts(op, {{kPlaces, true}...});
  return op.builder.refused() ? Operand() : Joined(op, real, imaginary);
}

Operand Product(const Call& op) {
  const auto term = [&](bool a, bool b) { return OnParts(op, {{0, a}, {1, b}}).Tensor(); };
  if (!op[0].HasComplex()) return {term(false, false), term(false, true)};
  if (!op[1].HasComplex()) return {term(false, false), term(true, false)};
  return {term(false, false) - term(true, true), term(false, true) + term(true, false)};
}

// The divisor is scaled first, to keep its square in range.
Operand Quotient(const Call& op) {
  const auto [a, b] = PartsOf(op, op[0]);
  const auto [c, d] = PartsOf(op, op[1]);
  if (!op[1].HasComplex()) return {a / c, b / c};
  const Wire scale = Max(Map("Abs", c), Map("Abs", d));
  const Wire p = c / scale;
  const Wire q = d / scale;
  const Wire size = c * p + d * q;
  return {(a * p + b * q) / size, (b * p - a * q) / size};
}

Operand Exponential(const Call& op) {
  const auto [real, imaginary] = PartsOf(op, op[0]);
  const Wire size = Map("Exp", real);
  return {size * Map("Cos", imaginary), size * Map("Sin", imaginary)};
}

Wire Magnitude(const Call& op) {
  const auto [real, imaginary] = PartsOf(op, op[0]);
  return Hypot(real, imaginary);
}

Operand AsForReals(const Call& op) { return FindRule(op.name, Numbers::kReal)->lower(op); }

Operand Converted(const Call& op) {
  return op.dtype == DType::kBool ? op.Refused("it makes bools of complex numbers") : Linear<0>(op);
}

constexpr Rule kRules[] = {
    {"Complex",
     [](const Call& op) -> Operand {
       const Wire real = PartsOf(op, op[0]).real;
       const Wire imaginary = PartsOf(op, op[1]).real;
       return {ExpandAs(real, imaginary), ExpandAs(imaginary, real)};
     }},
    {"Real", [](const Call& op) -> Operand { return PartsOf(op, op[0]).real; }},
    {"Imag", [](const Call& op) -> Operand { return PartsOf(op, op[0]).imaginary; }},
    {"Conj",
     [](const Call& op) -> Operand {
       const auto [real, imaginary] = PartsOf(op, op[0]);
       return {real, Map("Neg", imaginary)};
     }},
    {"ComplexAbs", [](const Call& op) -> Operand { return Magnitude(op); }},
    {"Abs",
     [](const Call& op) -> Operand {
       const Wire size = Magnitude(op);
       return IsComplex(op.dtype) ? Operand(size, ExpandAs(op.builder.Real(0, size.dtype()), size))
                                  : size;
     }},
    {"Angle",
     [](const Call& op) -> Operand {
       const auto [real, imaginary] = PartsOf(op, op[0]);
       return Atan2(imaginary, real);
     }},
    {"Exp", Exponential},
    {"Mul Muls MatMul BatchMatMul MatMulExt BatchMatMulExt", Product},
    {"Div Divs RealDiv", Quotient},

    {"MakeTuple MakeList make_list RealMakeTuple TupleGetItem RealTupleGetItem ListGetItem "
     "list_getitem ListToTuple TupleToList",
     AsForReals},
    {"Cast", Converted},
    {"Zeros", Linear<>},
    {"Shape Size TensorShape ZerosLike ZerosLikeExt ScalarToTensor Neg AddN ReduceSum SumExt "
     "ReduceMean MeanExt "
     "CumSum Reshape View Flatten FlattenExt ExpandDims ExpandDimsView Squeeze Transpose "
     "TransposeView "
     "TransposeExt TransposeExtView BroadcastTo BroadcastToView Tile Concat Stack Split "
     "SplitTensor "
     "SplitWithSize Chunk Unstack ReverseV2 Roll FFTShift IFFTShift StridedSlice Slice SliceExt "
     "SliceExtView "
     "Narrow NarrowView SelectExt SelectExtView Gather GatherD GatherNd",
     Linear<0>},
    {"FillV2", Linear<1>},
    {"Add Sub AddExt SubExt AddScalar SubScalar TensorCopySlices", Linear<0, 1>},
    {"PadV3 TensorScatterUpdate MaskedFill", Linear<0, 2>},
    {"Select SelectV2", Linear<1, 2>},
};

}  // namespace

Parts PartsOf(const Call& op, const Operand& operand) {
  const DType result = PartType(op.dtype);
  const auto precise = [&](Wire part) { return IsFloating(result) ? Cast(part, result) : part; };
  if (operand.kind() == Operand::kComplex) {
    return {precise(operand.items()[0].Tensor()), precise(operand.items()[1].Tensor())};
  }
  if (!operand.HasComplex()) {
    const Wire real = operand.As(result);
    return {real, ShapedAs(ExpandAs(op.builder.Real(0, result), real), real)};
  }
  // Only weights and constants are in one piece.
  const Wire whole = operand.Tensor();
  const Tensor constant = op.builder.tensor(whole);
  Ints shape = constant.shape.value_or(Ints{});
  shape.push_back(2);
  const Wire pairs =
      op.builder.View(PartType(constant.dtype), shape, constant.bytes.value_or(""), {});
  const auto part = [&](int64_t i) {
    return precise(ShapedAs(Gather(pairs, op.builder.Integer(i), -1), whole));
  };
  return {part(0), part(1)};
}

std::span<const Rule> ComplexRules() { return kRules; }

}  // namespace sporeport::acl::onnx

// Normalization layers, without their updates of running statistics.

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

// The results after the first, which only the backward pass reads.
Operand WithStatistics(const Call& op, Wire result, size_t count) {
  std::vector<Operand> results(count, op.Refused("the statistics of a normalization are used"));
  results[0] = result;
  return op.Tuple(std::move(results));
}

// The square of a float16 overflows early.
DType Precise(const Call& op) { return op.dtype == DType::kFloat64 ? op.dtype : DType::kFloat32; }

Wire Standardize(Wire x, const Ints& axes, double epsilon) {
  const Wire gap = x - Reduce("ReduceMean", x, axes, true);
  return gap / Map("Sqrt", Reduce("ReduceMean", gap * gap, axes, true) + epsilon);
}

Wire Affine(Wire x, Wire scale, Wire shift) {
  if (scale) x = x * scale;
  return shift ? x + shift : x;
}

Operand BatchNorm(const Call& op, double epsilon, size_t results) {
  const DType dtype = Precise(op);
  const Wire x = op[0].As(dtype);
  const auto weight = [&](int i, double usual) {
    return op[i].given() ? op[i].As(dtype) : Expand(op.builder.Real(usual, dtype), {SizeOf(x, 1)});
  };
  if (op[5].Bool()) {
    Ints axes = Sequence(2, x.rank());
    axes.push_back(0);
    const Wire standard = Standardize(x, axes, epsilon);
    return WithStatistics(
        op,
        Affine(standard, PerChannel(weight(1, 1), x.rank()), PerChannel(weight(2, 0), x.rank())),
        results);
  }
  const Wires inputs = {x, weight(1, 1), weight(2, 0), op[3].As(dtype), op[4].As(dtype)};
  return WithStatistics(
      op, Op("BatchNormalization", inputs, {Attribute::Float("epsilon", epsilon)}), results);
}

Operand LayerNorm(const Call& op, int64_t axis, int first_weight, double epsilon) {
  const Wire x = op[0].As(Precise(op));
  const Wire scale = op[first_weight].Optional(x.dtype());
  const Wire shift = op[first_weight + 1].Optional(x.dtype());
  axis = x.Axis(axis);
  if (op.builder.opset() >= 17 && scale && scale.rank() == x.rank() - axis) {
    const Attributes settings = {Attribute::Int("axis", axis),
                                 Attribute::Float("epsilon", epsilon)};
    return WithStatistics(op, Op("LayerNormalization", {x, scale, shift}, settings), 3);
  }
  return WithStatistics(op, Affine(Standardize(x, Sequence(axis, x.rank()), epsilon), scale, shift),
                        3);
}

Operand GroupNorm(const Call& op) {
  const Wire x = op[0].As(Precise(op));
  const Wire groups = Reshape(x, {SizeOf(x, 0), op[1].Int(), -1});
  const auto weight = [&](int i) {
    return op[i].given() ? PerChannel(op[i].As(x.dtype()), x.rank()) : Wire();
  };
  const Wire normal = Reshape(Standardize(groups, {2}, op[4].Float()), SizesOf(x));
  return WithStatistics(op, Affine(normal, weight(2), weight(3)), 3);
}

Operand RmsNorm(const Call& op) {
  const Wire x = op[0].As(Precise(op));
  const Wire scale = op[1].As(x.dtype());
  const Wire mean = Reduce("ReduceMean", x * x, Sequence(x.rank() - scale.rank(), x.rank()), true);
  return WithStatistics(op, x / Map("Sqrt", mean + op[2].Float()) * scale, 2);
}

Operand L2Normalize(const Call& op) {
  const Wire x = op[0].As(Precise(op));
  const Wire sum = Reduce("ReduceSum", x * x, op.attribute("axis").AsInts(), true);
  return x / Map("Sqrt", Max(sum, op.attribute("epsilon").Float()));
}

constexpr Rule kRules[] = {
    {"BatchNorm",
     [](const Call& op) -> Operand {
       op.RequireChannelsFirst(op[8]);
       return BatchNorm(op, op[6].Float(), 5);
     }},
    {"BatchNormExt", [](const Call& op) -> Operand { return BatchNorm(op, op[7].Float(), 3); }},
    {"LayerNorm LayerNormV3",
     [](const Call& op) -> Operand { return LayerNorm(op, op[3].Int(), 1, op[5].Float()); }},
    {"LayerNormExt",
     [](const Call& op) -> Operand {
       return LayerNorm(op, -std::ssize(op[1].AsSizes()), 2, op[4].Float());
     }},
    {"GroupNorm", GroupNorm},
    {"RmsNorm", RmsNorm},
    {"L2Normalize", L2Normalize},
};

}  // namespace

std::span<const Rule> NormalizationRules() { return kRules; }

}  // namespace sporeport::acl::onnx

// Operators that make a tensor from sizes and numbers.

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Operand Filled(const Call& op, const Operand& shape, double value) {
  return Expand(op.builder.Real(value, op.dtype), shape.AsSizes());
}

// ONNX has Range for neither float16 nor small integers.
Operand Arange(const Call& op) {
  DType dtype = IsFloating(op.dtype) ? DType::kFloat32 : DType::kInt64;
  if (op.dtype == DType::kFloat64) dtype = op.dtype;
  Wires bounds;
  for (const int i : {0, 1, 2}) {
    op.builder.Require(IsFloating(dtype) || !IsFloating(op[i].Tensor().dtype()),
                       "it makes integers from bounds that are not");
    bounds.push_back(op[i].As(dtype));
  }
  return Op("Range", bounds);
}

Operand Linspace(const Call& op) {
  const Size count = op[2].AsSize();
  const auto real = [](Wire x) { return Cast(x, DType::kFloat64); };
  const Wire start = op[0].As(DType::kFloat64);
  const Wire gaps = real(AtLeast(count - 1, 1).ToWire(op.builder));
  return start + (op[1].As(DType::kFloat64) - start) * real(Range(op.builder, count)) / gaps;
}

// Those of a Fourier transform. In a whole spectrum, the second half are negative.
Operand Frequencies(const Call& op, bool is_half) {
  const Size count = op[0].AsSize();
  const Wire length = count.ToWire(op.builder);
  Wire cycles = Range(op.builder, is_half ? count / 2 + 1 : count);
  if (!is_half) cycles = Where(cycles * 2 < length, cycles, cycles - length);
  return Cast(cycles, op.dtype) / (Cast(length, op.dtype) * op.arg(1));
}

Wire Draw(const Call& op, std::string_view type, DType dtype) {
  return Op(type, {Expand(op.builder.Real(0, dtype), op[0].AsSizes())});
}

Operand DrawIntegers(const Call& op) {
  const Wire low = op[1].As(DType::kFloat64);
  const Wire count = op[2].As(DType::kFloat64) - low;
  return low + Min(Map("Floor", Draw(op, "RandomUniformLike", DType::kFloat64) * count), count - 1);
}

constexpr Rule kRules[] = {
    {"Zeros", [](const Call& op) -> Operand { return Filled(op, op[0], 0); }},
    {"Ones", [](const Call& op) -> Operand { return Filled(op, op[0], 1); }},
    {"NewZeros", [](const Call& op) -> Operand { return Filled(op, op[1], 0); }},
    {"NewOnes", [](const Call& op) -> Operand { return Filled(op, op[1], 1); }},
    {"NewFull", [](const Call& op) -> Operand { return Expand(op.arg(2), op[1].AsSizes()); }},
    {"FillV2 FillScalar FillTensor",
     [](const Call& op) -> Operand { return Expand(op.arg(1), op[0].AsSizes()); }},
    {"ZerosLike ZerosLikeExt Imag",
     [](const Call& op) -> Operand { return ExpandAs(op.builder.Real(0, op.dtype), op.input()); }},
    {"OnesLike OnesLikeExt",
     [](const Call& op) -> Operand { return ExpandAs(op.builder.Real(1, op.dtype), op.input()); }},
    {"FullLike", [](const Call& op) -> Operand { return ExpandAs(op.arg(1), op.input()); }},
    {"Range Arange", Arange},
    {"LinSpace LinSpaceExt", Linspace},
    {"FFTFreq", [](const Call& op) -> Operand { return Frequencies(op, false); }},
    {"RFFTFreq", [](const Call& op) -> Operand { return Frequencies(op, true); }},
    {"StandardNormal",
     [](const Call& op) -> Operand { return Draw(op, "RandomNormalLike", op.dtype); }},
    {"UniformReal",
     [](const Call& op) -> Operand { return Draw(op, "RandomUniformLike", op.dtype); }},
    {"UniformInt", DrawIntegers},
    {"Eye",
     [](const Call& op) -> Operand {
       const Wire rows = Unsqueeze(Range(op.builder, op[0].AsSize()), {1});
       return Equal(rows, Range(op.builder, op[1].AsSize()));
     }},
};

}  // namespace

std::span<const Rule> CreationRules() { return kRules; }

}  // namespace sporeport::acl::onnx

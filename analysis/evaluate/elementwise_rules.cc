// Primitives that work on each element, and those that make new tensors.

#include <cmath>

#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/layout.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;

// Of the operands from `first` up to `end`. Unlike in PyTorch, a tensor of rank 0 counts like any
// other in the promotion of dtypes.
TensorType Combine(Call& c, int first, int end) {
  TensorType result(std::nullopt, {});
  std::vector<shapes::Element> operands;
  for (int place = first; place < end; ++place) {
    if (!c.Has(place)) continue;
    const TensorType operand = c.Tensor(place);
    if (ScalarDType(c.values, c[place])) {
      operands.push_back(shapes::Element::Number(operand.dtype == DType::kFloat32 ? DType::kFloat64
                                                                                  : operand.dtype));
    } else {
      result = operands.empty() ? operand : shapes::Broadcast(c.check, result, operand);
      operands.emplace_back(TensorType(operand.dtype, {1}));
    }
  }
  if (operands.empty()) c.GiveUp();
  result.dtype = operands.empty() ? std::nullopt : shapes::ResultType(operands);
  return result;
}

Value Floating(Call& c, const TensorType& type) {
  return c.Result(type.WithDType(shapes::AsFloating(type.dtype)));
}

Value Like(Call& c, std::optional<DType> dtype) { return c.Result(c.Tensor(0).WithDType(dtype)); }

Value Create(Call& c, std::optional<DType> dtype) {
  return c.Result(shapes::Create(c.check, dtype, c.Sizes(0)));
}

Value Select(Call& c) {
  const TensorType chosen = Combine(c, 1, 3);
  return c.Result(shapes::Broadcast(c.check, c.Tensor(0), chosen).WithDType(chosen.dtype));
}

Value UpdateElementwise(Call& c) {
  shapes::BroadcastsTo(c.check, {"source", c.Tensor(1)}, {"target", c.Tensor(0)});
  return c[0];
}

Value Range(Call& c, std::optional<DType> dtype) {
  if (c.Real(2) == 0) return c.GiveUp();
  Dim length = shapes::RangeLength(c.Size(0), c.Size(1), c.Size(2));
  if (!length.is_known() && c.Real(0) && c.Real(1) && c.Real(2)) {
    const double steps = std::ceil((*c.Real(1) - *c.Real(0)) / *c.Real(2));
    if (std::abs(steps) < 0x1p53) length = Max(static_cast<int64_t>(steps), 0);
  }
  return c.Result({dtype, {length}});
}

// The code 2 asks for no reduction.
Value Loss(Call& c, Operand reduction) {
  const TensorType each = Combine(c, 0, 2);
  return c.Result(c.IsMode(reduction, "none", 2) ? each : TensorType(each.dtype, {}));
}

constexpr RuleEntry kRules[] = {
    {"Abs Neg Sign Square Floor Ceil Round Rint Trunc Frac Conj Invert BitwiseNot Identity Clone "
     "Copy Detach TensorMove Contiguous StopGradient ZerosLike OnesLike NanToNum ReLU ReLU6 GeLU "
     "GeluExt "
     "FastGeLU SiLU HSwish HSigmoid HShrink SoftShrink Elu EluExt CeLU SeLU SeLUExt Mish MishExt "
     "Softplus SoftplusExt Softsign LeakyReLUExt Hardtanh Threshold Inv Tril TrilExt Triu "
     "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMul TensorScatterDiv "
     "TensorScatterMax TensorScatterMin TensorScatterElements Scatter ScatterValue ScatterAddExt "
     "TensorCopySlices FFTShift IFFTShift IndexFill IndexAddExt MaskedScatter CopyWithSlice",
     [](Call& c) { return c.Result(c.Tensor(0)); }},
    {"Exp Exp2 Expm1 Log Log1p Log2 Log10 Sqrt Rsqrt Reciprocal Sin Cos Tan Sinh Cosh Tanh Asin "
     "AsinExt ACos AcosExt Atan AtanExt Asinh AsinhExt Acosh AcoshExt Atanh Erf Erfc Erfinv Sinc "
     "Sigmoid Logit Lgamma Digamma BesselI0 BesselI0e BesselI1 BesselI1e",
     [](Call& c) { return Floating(c, c.Tensor(0)); }},
    {"LogicalNot IsNan IsInf IsFinite IsNegInf", [](Call& c) { return Like(c, DType::kBool); }},
    {"Real Imag ComplexAbs Angle",
     [](Call& c) { return Like(c, shapes::AsReal(c.Tensor(0).dtype)); }},
    {"Cast ToDtype", [](Call& c) { return Like(c, c.DTypeOr(1, std::nullopt)); }},
    {"TypeAs", [](Call& c) { return Like(c, c.Tensor(1).dtype); }},
    {"ZerosLikeExt OnesLikeExt", [](Call& c) { return Like(c, c.DTypeOr(1, c.Tensor(0).dtype)); }},
    {"FullLike", [](Call& c) { return Like(c, c.DTypeOr(2, c.Tensor(0).dtype)); }},
    {"Dropout LogSigmoid", [](Call& c) { return c.Results({c.Tensor(0), c.Tensor(0)}); }},

    {"Add AddExt AddScalar Sub SubExt SubScalar Mul Muls RealDiv FloorDiv FloorDivScalar FloorMod "
     "Mod TruncateDiv TruncateMod DivNoNan MulNoNan Pow PowTensorScalar PowScalarTensor Maximum "
     "Minimum SquaredDifference RemainderTensorScalar RemainderTensorTensor RemainderScalarTensor "
     "FmodScalar FmodTensor BitwiseAnd BitwiseOr BitwiseXor BitwiseAndTensor BitwiseOrTensor "
     "BitwiseXorTensor BitwiseAndScalar BitwiseOrScalar BitwiseXorScalar LeftShift RightShift Gcd "
     "Lcm",
     [](Call& c) { return c.Result(Combine(c, 0, 2)); }},
    {"Div Divs Atan2 Atan2Ext Xlogy XLogYScalarOther XLogYScalarSelf Xdivy Hypot LogAddExp",
     [](Call& c) { return Floating(c, Combine(c, 0, 2)); }},
    {"DivMod DivMods",
     [](Call& c) { return c.Has(2) ? c.Result(Combine(c, 0, 2)) : Floating(c, Combine(c, 0, 2)); }},
    {"Equal NotEqual Less LessEqual Greater GreaterEqual EqScalar NeScalar LessScalar "
     "LessEqualScalar GreaterScalar GreaterEqualScalar LogicalAnd LogicalOr LogicalXor IsClose",
     [](Call& c) { return c.Result(Combine(c, 0, 2).WithDType(DType::kBool)); }},
    {"ClampScalar ClampTensor Lerp LerpScalar Addcmul Addcdiv AddcmulExt AddcdivExt",
     [](Call& c) { return c.Result(Combine(c, 0, 3)); }},
    {"Complex",
     [](Call& c) {
       const TensorType parts = Combine(c, 0, 2);
       return c.Result(parts.WithDType(AsComplex(parts.dtype)));
     }},
    {"Select SelectV2", Select},
    {"MaskedFill MaskedFillScalar",
     [](Call& c) { return c.Result(Combine(c, 0, 2).WithDType(c.Tensor(0).dtype)); }},
    {"AddN", [](Call& c) { return c.Result(c.Tensors(0).front()); }},
    {"BCEWithLogitsLoss", [](Call& c) { return Loss(c, 4); }},
    {"BinaryCrossEntropy SmoothL1Loss", [](Call& c) { return Loss(c, 3); }},
    {"MSELossExt L1LossExt", [](Call& c) { return Loss(c, 2); }},

    {"Assign AssignAdd AssignSub InplaceAddExt InplaceAddsExt InplaceSubExt InplaceSubScalar "
     "InplaceMul InplaceMuls InplaceDiv InplaceDivs InplaceDivMod InplaceDivMods InplaceCopy "
     "InplaceFloorDivide InplaceFloorDivides InplaceRemainderTensorTensor "
     "InplaceRemainderTensorScalar InplaceMaskedFillScalar InplaceMaskedFillTensor",
     UpdateElementwise},
    {"InplaceReLU InplaceSiLU InplaceSigmoid InplaceTanh InplaceExp InplaceLog InplaceFloor "
     "InplaceZero InplaceFillScalar InplaceFillTensor InplaceClampScalar InplaceClampTensor "
     "InplaceIndexPut ScatterUpdate ScatterNdUpdate",
     [](Call& c) { return c[0]; }},

    {"Zeros Ones", [](Call& c) { return Create(c, c.DTypeOr(1, DType::kFloat32)); }},
    {"NewZeros NewOnes",
     [](Call& c) { return c.Result({c.DTypeOr(2, c.Tensor(0).dtype), c.Sizes(1)}); }},
    {"NewFull", [](Call& c) { return c.Result({c.DTypeOr(3, c.Tensor(0).dtype), c.Sizes(1)}); }},
    {"FillV2", [](Call& c) { return Create(c, c.Tensor(1).dtype); }},
    {"FillScalar FillTensor", [](Call& c) { return Create(c, c.DTypeOr(2, c.Tensor(1).dtype)); }},
    {"StandardNormal UniformReal", [](Call& c) { return Create(c, DType::kFloat32); }},
    {"UniformInt", [](Call& c) { return Create(c, c.Tensor(1).dtype); }},
    {"Eye", [](Call& c) { return c.Result({c.DTypeOr(2, std::nullopt), {c.Size(0), c.Size(1)}}); }},
    {"Range", [](Call& c) { return Range(c, Combine(c, 0, 3).dtype); }},
    {"Arange", [](Call& c) { return Range(c, c.DTypeOr(3, Combine(c, 0, 3).dtype)); }},
    {"LinSpace", [](Call& c) { return c.Result({c.Tensor(0).dtype, {c.Size(2)}}); }},
    {"LinSpaceExt", [](Call& c) { return c.Result({c.DTypeOr(3, DType::kFloat32), {c.Size(2)}}); }},
};

}  // namespace

std::span<const RuleEntry> ElementwiseRules() { return kRules; }

}  // namespace sporeport::analysis

// Operations on each element, and activations.

#include "analysis/shapes/elementwise.h"

#include <algorithm>

#include "analysis/shapes/normalization.h"
#include "analysis/shapes/reductions.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/folding.h"

namespace sporeport::interpret::torch {
namespace {

using Kind = shapes::ElementwiseKind;

shapes::Element ElementOf(Machine& machine, Ref value) {
  value = Unbox(value);
  if (value.is_bool() || value.tag() == Ref::Tag::kSomeBool) {
    return shapes::Element::Number(DType::kBool);
  }
  if (value.is_any_int()) return shapes::Element::Number(DType::kInt64);
  if (value.is_any_float()) return shapes::Element::Number(DType::kFloat64);
  // As after `max(count, 1)`.
  if (value.alternatives() == nullptr) return TypeOf(machine, value);
  std::optional<TensorType> joined;
  for (const Ref choice : value.alternatives()->items) {
    if (choice.is_none()) continue;
    const TensorType type = ReadData(machine, choice).type;
    joined = joined ? analysis::Join(*joined, type) : type;
  }
  return joined.value_or(TensorType());
}

Ref Apply(Call& call, Kind kind) {
  Machine& machine = call.machine;
  absl::InlinedVector<shapes::Element, 3> operands;
  bool is_foldable = !call["alpha"].is_given();
  bool has_array = false;
  for (const std::string_view name : {"input", "other", "third", "fourth"}) {
    const Ref value = call[name];
    if (!value.is_given()) continue;
    operands.push_back(ElementOf(machine, value));
    has_array |= AsTensor(value) != nullptr && AsFrameworkTensor(machine, value) == nullptr;
    is_foldable &=
        operands.back().is_number || (AsTensor(value) && value.object()->items.size() > 1);
  }
  if (operands.empty()) return Ref::Unknown();
  TensorType type = shapes::Elementwise(call.check, kind, operands);
  // NumPy computes an operation that has an array in it.
  if (has_array && kind != Kind::kCompare) {
    type.dtype = library::Promote(operands.front().type.dtype, operands.back().type.dtype);
    if (kind == Kind::kFloating && type.dtype && !IsFloating(*type.dtype)) type.dtype.reset();
  }
  if (!is_foldable || !call.check.ok() || operands.size() > 2) return call.Result(type);
  std::vector<Array> arrays;
  for (const std::string_view name : {"input", "other", "third"}) {
    if (call[name].is_given()) arrays.push_back(ReadData(machine, Unbox(call[name])));
  }
  std::string_view op = call.op();
  if (op.starts_with("clamp"))
    op = op != "clamp_max" && call["other"].is_given() ? "maximum" : "minimum";
  return call.Result(type, FoldElementwise(machine, op, arrays, type));
}

Ref Elementwise(Call& call) { return Apply(call, call.variant<Kind>()); }

Ref Divide(Call& call) {
  if (!call.Has("rounding_mode")) return Apply(call, Kind::kFloating);
  call.set_op(call.Text("rounding_mode") == "floor" ? "floor_divide" : "truncating_divide");
  return Apply(call, Kind::kPromote);
}

Ref Magnitude(Call& call) {
  const TensorType input = call.Type();
  if (!input.dtype || !IsComplex(*input.dtype)) return Apply(call, call.variant<Kind>());
  return call.Result(input.WithDType(shapes::AsReal(input.dtype)));
}

Ref Square(Call& call) {
  if (call.Type().dtype != DType::kBool) return Apply(call, Kind::kPromote);
  return call.Result(call.Type().WithDType(DType::kInt64));
}

Ref ComplexPart(Call& call) {
  return call.Result(call.Type().WithDType(shapes::AsReal(call.Type().dtype)));
}

Ref MakeComplex(Call& call) {
  const TensorType real = call.Type();
  std::optional<DType> dtype;
  if (real.dtype == DType::kFloat32) dtype = DType::kComplex64;
  if (real.dtype == DType::kFloat64) dtype = DType::kComplex128;
  return call.Result(shapes::Broadcast(call.check, real, call.Type("other")).WithDType(dtype));
}

Ref Where(Call& call) {
  if (!call["input"].is_given()) {
    return Run(call.machine, kRule, "nonzero", {call["condition"], Ref::Bool(true)});
  }
  return call.Result(shapes::Where(call.check, call.Data("condition").type,
                                   ElementOf(call.machine, call["input"]),
                                   ElementOf(call.machine, call["other"])));
}

Ref MaskedFill(Call& call) {
  return call.Result(shapes::MaskedFill(call.check, call.Type(), call.Type("mask"), false));
}

Ref Softmax(Call& call) {
  const TensorType input = call.Type().WithDType(call.DTypeOr(call.Type().dtype));
  const std::optional<int64_t> axis = call.Size("dim", 0).constant();
  return call.Result(axis ? shapes::Softmax(call.check, input, *axis) : input);
}

Ref PRelu(Call& call) {
  return call.Result(shapes::PRelu(call.check, call.Type(), call.Type("weight")));
}

Ref Glu(Call& call) { return call.Result(shapes::Halve(call.check, call.Type(), call.Int("dim"))); }

Ref Dropout(Call& call) { return call.View(call.Type()); }

constexpr int kPromote = static_cast<int>(Kind::kPromote);
constexpr int kSubtract = static_cast<int>(Kind::kSubtract);
constexpr int kFloating = static_cast<int>(Kind::kFloating);
constexpr int kCompare = static_cast<int>(Kind::kCompare);
constexpr int kBitwise = static_cast<int>(Kind::kBitwise);
constexpr std::string_view kPair = "input|x other|y|exponent|values";
constexpr std::string_view kScaledPair = "input|x other|y third alpha";

constexpr Binding kBindings[] = {
    {kAll,
     "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan asin acos atan sinh "
     "cosh "
     "tanh asinh acosh atanh sigmoid erf erfc erfinv lgamma digamma sinc i0 deg2rad rad2deg logit",
     "input|x eps", Elementwise, kFloating},
    {kAll, "softsign tanhshrink", "input|x", Elementwise, kFloating},
    {kOps, "bessel_i0e bessel_i1 bessel_i1e", "input", Elementwise, kFloating},
    {kAll, "neg negated:neg negative:neg sign sgn floor ceil trunc frac positive conj", "input|x",
     Elementwise, kPromote},
    {kAll, "round", "input|x alpha|decimals", Elementwise, kPromote},
    {kAll, "abs absolute:abs", "input|x", Magnitude, kPromote},
    {kAll, "angle", "input", Magnitude, kFloating},
    {kAll, "square", "input|x", Square},
    {kAll, "real imag", "input", ComplexPart},
    {kFunctions, "complex_from_parts:complex polar", "input|real|abs other|imag|angle",
     MakeComplex},
    {kAll, "isnan isinf isfinite isposinf isneginf signbit logical_not", "input|x", Elementwise,
     kCompare},
    {kAll, "bitwise_not", "input", Elementwise, kBitwise},

    {kAll, "add", kScaledPair, Elementwise, kPromote},
    {kAll, "sub subtract:sub", kScaledPair, Elementwise, kSubtract},
    {kRule, "rsub:sub", "other input alpha", Elementwise, kSubtract},
    {kAll,
     "mul multiply:mul floor_divide remainder fmod pow maximum minimum fmax fmin heaviside gcd lcm",
     kPair, Elementwise, kPromote},
    {kAll, "div divide:div", "input|x other|y rounding_mode", Divide},
    {kAll, "true_divide atan2 hypot xlogy logaddexp logaddexp2 copysign", kPair, Elementwise,
     kFloating},
    {kOps, "igamma igammac zeta", kPair, Elementwise, kFloating},
    {kAll, "eq ne lt le gt ge logical_and logical_or logical_xor", kPair, Elementwise, kCompare},
    {kMindSpore, "equal:eq not_equal:ne less:lt less_equal:le greater:gt greater_equal:ge", kPair,
     Elementwise, kCompare},
    {kAll, "isclose", "input other rtol atol equal_nan", Elementwise, kCompare},
    {kAll, "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift", kPair,
     Elementwise, kBitwise},
    {kAll, "clamp clip:clamp clip_by_value:clamp",
     "input|x other|min|clip_value_min third|max|clip_value_max", Elementwise, kPromote},
    {kRule, "clamp_min clamp_max", "input other|min|max", Elementwise, kPromote},
    {kAll, "lerp", "input other|end third|weight", Elementwise, kPromote},
    {kAll, "addcmul addcdiv", "input other|tensor1 third|tensor2 fourth alpha|value", Elementwise,
     kPromote},
    {kFunctions, "where", "condition input|x other|y", Where},
    {kOps, "select:where", "condition|cond input|x other|y", Where},
    {kRule, "where_method:where", "input condition other", Where},
    {kMethod, "where", "input condition other|y", Where},
    {kAll, "masked_fill", "input|input_x mask value", MaskedFill},
    {kAll, "nan_to_num", "input nan posinf neginf", SameType},

    {kAll,
     "relu positive_part:relu relu6 hardtanh leaky_relu rrelu threshold elu celu selu gelu silu "
     "mish "
     "softplus logsigmoid hardsigmoid hardswish hardshrink softshrink fast_gelu",
     "input|x|input_x *rest min_val max_val negative_slope lower upper training threshold value "
     "alpha approximate beta lambd",
     SameType},
    {kRule, "softmax log_softmax", "input dim|axis dtype", Softmax},
    {kRule, "functional_softmax:softmax functional_log_softmax:log_softmax softmin",
     "input dim _stacklevel dtype", Softmax},
    {kMindSpore, "softmax log_softmax", "input|logits|x dim|axis=-1 dtype", Softmax},
    {kRule, "gumbel_softmax", "input|logits tau hard eps dim=-1", Softmax},
    {kFunctions, "prelu", "input weight|w", PRelu},
    {kFunctions, "glu", "input|x dim|axis=-1", Glu},
    {kFunctions,
     "dropout torch_dropout:dropout dropout1d dropout2d dropout3d alpha_dropout "
     "feature_alpha_dropout",
     "input p training|train inplace", Dropout},
};

}  // namespace

Bindings ElementwiseBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

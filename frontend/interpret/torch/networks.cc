// Normalization, attention and losses.

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/losses.h"
#include "analysis/shapes/normalization.h"
#include "analysis/shapes/sequences.h"
#include "frontend/interpret/torch/call.h"

namespace sporeport::interpret::torch {
namespace {

Ref ChannelNorm(Call& call) {
  const OptionalType weight = call.Optional("weight");
  const OptionalType bias = call.Optional("bias");
  const OptionalType mean = call.Optional("running_mean");
  const OptionalType variance = call.Optional("running_var");
  if (call["training"].is_vague() ||
      (call.Has("data_format") && call.Text("data_format") != "NCHW")) {
    return SameType(call);
  }
  const auto function = call.op() == "batch_norm" ? shapes::BatchNorm : shapes::InstanceNorm;
  return call.Result(
      function(call.check, call.Type(), {weight, bias, mean, variance}, call.Flag("training")));
}

Ref GroupNorm(Call& call) {
  return call.Result(shapes::GroupNorm(call.check, call.Type(), call.Size("num_groups"),
                                       call.Optional("weight"), call.Optional("bias")));
}

Ref LayerNorm(Call& call) {
  if (call["normalized_shape"].is_unknown()) return SameType(call);
  return call.Result(shapes::LayerNorm(call.check, call.Type(), call.Sizes("normalized_shape"),
                                       call.Optional("weight"), call.Optional("bias")));
}

// MindSpore's layer matches its weights with the axes from one on.
Ref LayerNormFromAxis(Call& call) {
  const TensorType input = call.Type();
  const std::optional<int64_t> axis = call.check.Axis(input, call.Int("begin_params_axis"));
  if (!axis || call.gave_up()) return SameType(call);
  return call.Result(shapes::LayerNorm(call.check, input, std::span(input.shape).subspan(*axis),
                                       call.Optional("gamma"), call.Optional("beta")));
}

Ref LocalResponseNorm(Call& call) {
  const TensorType input = call.Type();
  call.check.Rank({"input", input}, 3, analysis::kMaxRank);
  return call.Result(input.WithDType(shapes::AsFloating(input.dtype)));
}

Ref Attention(Call& call) {
  const TensorType query = call.Type("query");
  const TensorType key = call.Type("key");
  const TensorType type =
      shapes::DotProductAttention(call.check, query, key, call.Type("value"),
                                  call.Optional("attn_mask"), call.Flag("enable_gqa"));
  call.machine.AddMultiplyAdds(
      key.rank() > 1 ? (query.element_count() + type.element_count()) * key[-2] : Dim());
  return call.Result(type);
}

// The two deprecated flags win over `reduction`.
bool Reduces(Call& call) {
  if (call.Has("reduce")) return call.Flag("reduce");
  return call.Has("size_average") || call.Text("reduction") != "none";
}

Ref PointwiseLoss(Call& call) {
  return call.Result(
      shapes::PointwiseLoss(call.check, call.Type(), call.Type("target"), Reduces(call)));
}

Ref BinaryCrossEntropy(Call& call) {
  return call.Result(shapes::BinaryCrossEntropy(call.check, call.Type(), call.Type("target"),
                                                call.Optional("weight"),
                                                call.op().ends_with("logits"), Reduces(call)));
}

Ref ClassLoss(Call& call) {
  const auto function =
      call.op() == "nll_loss" ? shapes::NegativeLogLikelihood : shapes::CrossEntropy;
  TensorType target = call.Type("target");
  if (call.is_mindspore() && target.dtype == DType::kInt32) target.dtype = DType::kInt64;
  return call.Result(
      function(call.check, call.Type(), target, call.Optional("weight"), Reduces(call)));
}

// The table of divergences is filled by decorators, which the rules run without.
Ref Divergence(Call& call) {
  Machine& machine = call.machine;
  const auto batch = [&](std::string_view name) {
    return TypeOf(machine, Run(machine, kOps, "empty",
                               {machine.GetAttr(call[name], PY_NAME("batch_shape"))}));
  };
  // A distribution over classes has no mean, and some others have no entropy.
  Ref real = machine.CallMethod(call["p"], PY_NAME("entropy"));
  if (!machine.Catch(machine.types().not_implemented_error).is_absent() || real.is_unknown())
    real = machine.GetAttr(call["p"], PY_NAME("mean"));
  return call.Result(
      shapes::Broadcast(call.check, batch("p"), batch("q")).WithDType(TypeOf(machine, real).dtype));
}

Ref CtcLoss(Call& call) {
  const TensorType input = call.Type("log_probs");
  if (Reduces(call)) return call.Result({input.dtype, {}});
  if (!call.check.Rank({"input", input}, 2, 3)) return call.Result(TensorType(input.dtype));
  return call.Result({input.dtype, input.rank() == 3 ? Shape{input[1]} : Shape()});
}

constexpr Binding kBindings[] = {
    {kRule, "batch_norm", "input running_mean running_var weight bias training momentum eps",
     ChannelNorm},
    {kOps, "batch_norm",
     "input|input_x running_mean|moving_mean running_var|moving_variance weight|gamma bias|beta "
     "training momentum eps data_format",
     ChannelNorm},
    {kRule, "instance_norm",
     "input running_mean running_var weight bias training|use_input_stats=True momentum eps",
     ChannelNorm},
    {kFunctions, "group_norm", "input num_groups weight|gamma bias|beta eps", GroupNorm},
    {kFunctions, "layer_norm", "input normalized_shape weight|gamma bias|beta eps", LayerNorm},
    {kOps, "layer_norm_from_axis:layer_norm", "input gamma beta begin_params_axis",
     LayerNormFromAxis},
    {kRule, "rms_norm", "input normalized_shape weight eps", LayerNorm},
    {kRule, "local_response_norm", "input size alpha beta k", LocalResponseNorm},
    {kRule, "scaled_dot_product_attention",
     "query key value attn_mask dropout_p is_causal scale enable_gqa", Attention},

    {kRule, "mse_loss l1_loss smooth_l1_loss kl_div soft_margin_loss",
     "input target size_average reduce reduction beta|weight|log_target", PointwiseLoss},
    {kFunctions, "huber_loss", "input target reduction delta weight", PointwiseLoss},
    {kOps, "mse_loss l1_loss", "input target reduction", PointwiseLoss},
    {kOps, "smooth_l1_loss", "input target beta reduction=none", PointwiseLoss},
    {kRule, "binary_cross_entropy binary_cross_entropy_with_logits",
     "input target weight size_average reduce reduction pos_weight", BinaryCrossEntropy},
    {kOps, "binary_cross_entropy", "input|logits target|labels weight reduction",
     BinaryCrossEntropy},
    {kOps, "binary_cross_entropy_with_logits", "input target weight pos_weight reduction",
     BinaryCrossEntropy},
    {kRule, "nll_loss cross_entropy",
     "input target weight size_average ignore_index reduce reduction label_smoothing", ClassLoss},
    {kOps, "nll_loss cross_entropy",
     "input|inputs target weight ignore_index reduction label_smoothing", ClassLoss},
    {kRule, "kl_divergence", "p q", Divergence},
    {kRule, "ctc_loss",
     "log_probs targets input_lengths target_lengths blank reduction zero_infinity", CtcLoss},
};

}  // namespace

Bindings NetworkBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

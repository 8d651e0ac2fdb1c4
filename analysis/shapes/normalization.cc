#include "analysis/shapes/normalization.h"

namespace sporeport::analysis::shapes {
namespace {

void CheckChannels(Check& check, const TensorType& input, const ChannelOperands& operands) {
  for (const auto& [role, operand] :
       {std::pair("running mean", operands.mean), std::pair("running variance", operands.variance),
        std::pair("weight", operands.weight), std::pair("bias", operands.bias)}) {
    if (operand == nullptr) continue;
    check.Channels({"input", input}, input[1], {role, *operand}, operand->element_count(),
                   "channels");
  }
}

// Statistics need more than one value.
void CheckSeveral(Check& check, const TensorType& input, Dim count, std::string_view where) {
  if (check.NotEqual(count, 1)) return;
  check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "there is only one value for each ", where,
             " to take statistics from");
}

Dim SpatialCount(const TensorType& input) { return Product(Dims(input.shape).subspan(2)); }

// An input of half precision may have float32 weights.
void CheckPrecision(Check& check, const TensorType& input, const TensorType* weight) {
  if (input.element_count() == 0 || !check.Floating({"input", input}) || weight == nullptr) return;
  const bool is_half = input.dtype == DType::kFloat16 || input.dtype == DType::kBfloat16;
  if (!is_half || weight->dtype != DType::kFloat32) {
    check.SameDType({"input", input}, {"weight", *weight});
  }
}

}  // namespace

TensorType BatchNorm(Check& check, const TensorType& input, const ChannelOperands& operands,
                     bool training) {
  if (input.element_count() == 0 || !check.Rank({"input", input}, 2, kMaxRank)) return input;
  if (training) CheckSeveral(check, input, input[0] * SpatialCount(input), "channel");
  CheckChannels(check, input, operands);
  CheckPrecision(check, input, operands.weight);
  return input;
}

TensorType InstanceNorm(Check& check, const TensorType& input, const ChannelOperands& operands,
                        bool use_input_statistics) {
  if (input.element_count() == 0 || !check.Rank({"input", input}, 2, kMaxRank)) return input;
  if (use_input_statistics) CheckSeveral(check, input, SpatialCount(input), "channel of a sample");
  CheckChannels(check, input, operands);
  CheckPrecision(check, input, operands.weight);
  return input;
}

TensorType GroupNorm(Check& check, const TensorType& input, Dim groups, const TensorType* weight,
                     const TensorType* bias) {
  if (!check.Rank({"input", input}, 2, kMaxRank) || !check.Setting("number of groups", groups, 1)) {
    return input;
  }
  CheckChannels(check, input, {.weight = weight, .bias = bias});
  if (weight != nullptr) check.Rank({"weight", *weight}, 1);
  if (bias != nullptr) check.Rank({"bias", *bias}, 1);
  if (!check.Divisible(input[1], groups)) {
    check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "the input's ", input[1],
               " channels do not make ", groups, " equal groups");
  }
  CheckSeveral(check, input, input[0] * FloorDiv(input[1], groups) * SpatialCount(input), "group");
  CheckPrecision(check, input, weight);
  return input;
}

TensorType PRelu(Check& check, const TensorType& input, const TensorType& weight) {
  check.SameDType({"input", input}, {"weight", weight});
  if (check.Rank({"weight", weight}, 0, 1) && input.ranked &&
      Equal(weight.element_count(), 1) == false) {
    check.Channels({"input", input}, input.rank() > 1 ? input[1] : 1, {"weight", weight}, weight[0],
                   "channels");
  }
  return input;
}

TensorType LayerNorm(Check& check, const TensorType& input, Dims normalized,
                     const TensorType* weight, const TensorType* bias) {
  if (!check.Setting("number of normalized dimensions", std::ssize(normalized), 1)) return input;
  if (weight != nullptr) check.HasShape({"weight", *weight}, normalized);
  if (bias != nullptr) check.HasShape({"bias", *bias}, normalized);
  if (input.ranked && (input.shape.size() < normalized.size() ||
                       !check.SameShape(Dims(input.shape).last(normalized.size()), normalized))) {
    const TensorType expected(input.dtype, Shape(normalized.begin(), normalized.end()));
    check.Fail(ErrorKind::kChannels, {{"input", input}, {"normalized shape", expected}},
               "the input's shape ", ShapeToString(input.shape), " does not end in ",
               ShapeToString(normalized));
  }
  CheckPrecision(check, input, nullptr);
  return input;
}

TensorType Softmax(Check& check, const TensorType& input, int64_t axis) {
  check.Axis(input, axis);
  CheckPrecision(check, input, nullptr);
  return input;
}

}  // namespace sporeport::analysis::shapes

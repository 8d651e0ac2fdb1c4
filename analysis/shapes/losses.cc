#include "analysis/shapes/losses.h"

#include <utility>

#include "analysis/shapes/elementwise.h"

namespace sporeport::analysis::shapes {
namespace {

TensorType Reduced(TensorType losses, bool reduce) {
  return reduce ? TensorType(losses.dtype, {}) : std::move(losses);
}

int64_t ClassAxis(const TensorType& input) { return input.rank() == 1 ? 0 : 1; }

// The input without its axis of classes, which the weight must match.
TensorType PerSample(Check& check, const TensorType& input, const TensorType* weight) {
  if (!check.Rank({"input", input}, 1, kMaxRank)) return TensorType(input.dtype);
  if (weight != nullptr) {
    check.Channels({"input", input}, input[ClassAxis(input)], {"weight", *weight},
                   weight->element_count(), "classes");
  }
  TensorType losses = input;
  losses.shape.erase(losses.shape.begin() + ClassAxis(input));
  return losses;
}

void CheckTarget(Check& check, const TensorType& input, const TensorType& target, Dims expected) {
  if (!input.ranked || !target.ranked || check.SameShape(target.shape, expected)) return;
  check.Fail(ErrorKind::kSizeMismatch, {{"input", input}, {"target", target}},
             "the target has shape ", ShapeToString(target.shape), ", but must have ",
             ShapeToString(expected));
}

}  // namespace

TensorType PointwiseLoss(Check& check, const TensorType& input, const TensorType& target,
                         bool reduce) {
  TensorType losses = BroadcastLeading(check, {"input", input}, {"target", target}, 0, 0);
  // The operands are stretched first, so that one of rank 0 counts as much as the other.
  const TensorType operands[] = {input, target};
  losses.dtype = PromoteAll(operands);
  return Reduced(std::move(losses), reduce);
}

TensorType BinaryCrossEntropy(Check& check, const TensorType& input, const TensorType& target,
                              const TensorType* weight, bool with_logits, bool reduce) {
  CheckTarget(check, input, target, input.shape);
  if (!with_logits) check.SameDType({"input", input}, {"target", target});
  if (weight != nullptr) BroadcastsTo(check, {"weight", *weight}, {"input", input});
  return Reduced(
      (input.ranked ? input : target).WithDType(with_logits ? target.dtype : input.dtype), reduce);
}

TensorType NegativeLogLikelihood(Check& check, const TensorType& input, const TensorType& target,
                                 const TensorType* weight, bool reduce) {
  TensorType losses = PerSample(check, input, weight);
  // One sample may have its class in a vector.
  const bool is_boxed = input.rank() == 1 && target.rank() == 1 && check.Equal(target[0], 1);
  if (!is_boxed && losses.ranked) CheckTarget(check, input, target, losses.shape);
  check.HasDType(
      {"target", target},
      [](DType dtype) { return dtype == DType::kInt64 || dtype == DType::kUint8; }, "int64");
  return Reduced(std::move(losses), reduce);
}

TensorType CrossEntropy(Check& check, const TensorType& input, const TensorType& target,
                        const TensorType* weight, bool reduce) {
  const bool may_be_probabilities =
      (!target.dtype || IsFloating(*target.dtype)) &&
      (!input.ranked || !target.ranked || input.rank() == target.rank());
  if (!may_be_probabilities) return NegativeLogLikelihood(check, input, target, weight, reduce);
  TensorType losses = PerSample(check, input, weight);
  if (input.rank() > 1 || target.dtype) CheckTarget(check, input, target, input.shape);
  if (weight != nullptr && target.dtype) check.Rank({"weight", *weight}, 1);
  const TensorType operands[] = {input, target, weight != nullptr ? *weight : input};
  losses.dtype = PromoteAll(operands);
  return Reduced(std::move(losses), reduce);
}

}  // namespace sporeport::analysis::shapes

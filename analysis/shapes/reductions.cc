#include "analysis/shapes/reductions.h"

#include <utility>

#include "analysis/shapes/elementwise.h"

namespace sporeport::analysis::shapes {
namespace {

std::optional<DType> ReducedDType(Check& check, ReduceKind kind, const TensorType& input) {
  switch (kind) {
    case ReduceKind::kSum:
      return Accumulated(input.dtype);
    case ReduceKind::kMean:
      check.Floating({"input", input});
      return AsFloating(input.dtype);
    case ReduceKind::kIndex:
      return DType::kInt64;
    case ReduceKind::kLogical:
      return !input.dtype || input.dtype == DType::kUint8 ? input.dtype : DType::kBool;
    case ReduceKind::kExtreme:
    case ReduceKind::kPlain:
      break;
  }
  return input.dtype;
}

}  // namespace

TensorType Reduce(Check& check, ReduceKind kind, const TensorType& input, Axes axes, bool keep) {
  const std::optional<DType> dtype = ReducedDType(check, kind, input);
  const std::optional<uint64_t> set = check.AxisSet(input, axes);
  if (!set) return axes.empty() && !keep ? TensorType(dtype, {}) : TensorType(dtype);
  const bool needs_elements = kind == ReduceKind::kExtreme || kind == ReduceKind::kIndex;
  Shape shape;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const bool is_reduced = axes.empty() || Contains(*set, axis);
    if (is_reduced && needs_elements && !check.AtLeast(input[axis], 1)) {
      check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", axis,
                 " is empty, so there is no element to choose");
    }
    if (!is_reduced || keep) shape.push_back(is_reduced ? 1 : input[axis]);
  }
  return {dtype, std::move(shape)};
}

TensorType AlongAxes(Check& check, const TensorType& input, Axes axes) {
  for (const int64_t axis : axes) check.Axis(input, axis);
  return input;
}

TensorType TopK(Check& check, const TensorType& input, Dim k, int64_t axis) {
  const std::optional<int64_t> place = check.Axis(input, axis);
  if (!place || !check.Setting("number of elements to select", k, 0)) {
    return TensorType(input.dtype);
  }
  if (!check.AtLeast(SizeAlong(input, *place), k)) {
    check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", *place, " has size ",
               SizeAlong(input, *place), ", but ", k, " elements are selected");
  }
  return WithSize(input, *place, k);
}

TensorType Halve(Check& check, const TensorType& input, int64_t axis) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (!place) return TensorType(input.dtype);
  if (check.Divisible(input[*place], 2)) return WithSize(input, *place, FloorDiv(input[*place], 2));
  check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "dimension ", *place, " has size ",
             input[*place], ", which cannot be halved");
  return WithSize(input, *place, Dim());
}

}  // namespace sporeport::analysis::shapes

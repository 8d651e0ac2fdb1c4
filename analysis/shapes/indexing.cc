#include "analysis/shapes/indexing.h"

#include <utility>

#include "analysis/shapes/elementwise.h"

namespace sporeport::analysis::shapes {
namespace {

// For gather and scatter, a tensor of rank 0 counts as one of shape [1].
Shape AtLeastVector(const TensorType& tensor) {
  return tensor.rank() == 0 ? Shape{1} : tensor.shape;
}

// Checks that an index has the rank of another operand, and is no larger in any axis but `free`.
void CheckWithin(Check& check, const TensorType& index, Named operand,
                 std::optional<int64_t> free) {
  if (!index.ranked || !operand.type.ranked) return;
  const Shape inner = AtLeastVector(index);
  const Shape outer = AtLeastVector(operand.type);
  if (inner.size() != outer.size()) {
    check.Fail(ErrorKind::kRank, {operand, {"index", index}}, "the index has ", inner.size(),
               " dimensions, but the ", operand.role, " has ", outer.size());
    return;
  }
  for (int64_t axis = 0; axis < std::ssize(inner); ++axis) {
    if (axis == free || check.AtLeast(outer[axis], inner[axis])) continue;
    check.Fail(ErrorKind::kSizeMismatch, {operand, {"index", index}}, "the index has size ",
               inner[axis], " in dimension ", axis, ", but the ", operand.role, " has only ",
               outer[axis]);
  }
}

// PyTorch does not check an empty index, and one whose size depends on data may be empty.
bool IsChecked(const TensorType& index) {
  return index.element_count().is_known() && index.element_count() != 0;
}

}  // namespace

void CheckIndex(Check& check, const TensorType& input, int64_t axis, Dim index) {
  const Dim size = input[axis];
  if (check.AtLeast(size, index + 1) && check.AtLeast(index, -size)) return;
  check.Fail(ErrorKind::kIndex, {{"input", input}}, "index ", index,
             " is out of range for dimension ", axis, ", which has size ", size);
}

TensorType Select(Check& check, const TensorType& input, int64_t axis, Dim index) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (place) CheckIndex(check, input, *place, index);
  return place ? Take(check, input, *place, {DType::kInt64, {}}) : TensorType(input.dtype);
}

TensorType Narrow(Check& check, const TensorType& input, int64_t axis, Dim start, Dim length) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (!place || !check.Setting("length", length, 0)) return TensorType(input.dtype);
  const Dim size = input[*place];
  const Dim first = Less(start, 0) == true ? start + size : start;
  if (!check.AtLeast(first, 0) || !check.AtLeast(size, first + length)) {
    check.Fail(ErrorKind::kIndex, {{"input", input}}, length, " elements from index ", start,
               " are out of range for dimension ", *place, ", which has size ", size);
  }
  return WithSize(input, *place, length);
}

TensorType IndexSelect(Check& check, const TensorType& input, int64_t axis,
                       const TensorType& index) {
  check.IndexDType({"index", index});
  const Dim count = check.Rank({"index", index}, 0, 1) ? index.element_count() : Dim();
  const std::optional<int64_t> place = check.Axis(input, axis);
  return place ? WithSize(input, *place, count) : TensorType(input.dtype);
}

TensorType Take(Check& check, const TensorType& input, int64_t axis, const TensorType& index) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (!place || !index.ranked) return TensorType(input.dtype);
  TensorType result = input;
  result.shape.insert(result.shape.erase(result.shape.begin() + *place), index.shape.begin(),
                      index.shape.end());
  return result;
}

TensorType Gather(Check& check, const TensorType& input, int64_t axis, const TensorType& index) {
  const std::optional<int64_t> place = check.Axis(input, axis);
  if (place && IsChecked(index)) {
    check.IndexDType({"index", index});
    CheckWithin(check, index, {"input", input}, place);
  }
  return index.WithDType(input.dtype);
}

TensorType Scatter(Check& check, const TensorType& input, int64_t axis, const TensorType& index,
                   const TensorType* source) {
  const std::optional<int64_t> place = check.Axis(input, axis);
  if (source != nullptr) check.SameDType({"input", input}, {"source", *source});
  if (place && IsChecked(index)) {
    check.IndexDType({"index", index});
    CheckWithin(check, index, {"input", input}, place);
    if (source != nullptr) CheckWithin(check, index, {"source", *source}, std::nullopt);
  }
  return input;
}

TensorType IndexUpdate(Check& check, const TensorType& input, int64_t axis, const TensorType& index,
                       const TensorType& source) {
  const TensorType selection = IndexSelect(check, input, axis, index);
  check.SameDType({"input", input}, {"source", source});
  if (selection.rank() > 0 && source.rank() > 0) {
    check.HasShape({"source", source}, selection.shape);
  }
  return input;
}

TensorType MaskedSelect(Check& check, const TensorType& input, const TensorType& mask) {
  const TensorType both = MaskedFill(check, input, mask, /*in_place=*/false);
  return {input.dtype, {both.element_count() == 0 ? 0 : Dim()}};
}

TensorType Embedding(Check& check, const TensorType& indices, const TensorType& weight) {
  check.IndexDType({"input", indices});
  return Take(check, check.WithRank({"weight", weight}, 2), 0, indices);
}

TensorType OneHot(Check& check, const TensorType& indices, Dim classes) {
  check.HasDType({"input", indices}, [](DType dtype) { return dtype == DType::kInt64; }, "int64");
  TensorType result = indices.WithDType(DType::kInt64);
  const bool is_given = classes != -1 && check.Setting("number of classes", classes, 1);
  if (result.ranked) result.shape.push_back(is_given ? classes : Dim());
  return result;
}

}  // namespace sporeport::analysis::shapes

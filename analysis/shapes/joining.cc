#include "analysis/shapes/joining.h"

#include <algorithm>
#include <utility>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/indexing.h"

namespace sporeport::analysis::shapes {
namespace {

// PyTorch leaves a tensor of shape [0] out of a concatenation, whatever the others' shapes.
bool IsSkipped(const TensorType& tensor) { return tensor.rank() == 1 && tensor[0] == 0; }
bool MayBeSkipped(const TensorType& tensor) {
  return !tensor.ranked || (tensor.rank() == 1 && !tensor[0].is_known());
}

// Checks that the tensors agree in every axis but `free`, and gives the sizes that they share.
// Those of unknown rank are passed over, and so are those that `free` lets PyTorch skip.
Shape Agree(Check& check, Tensors tensors, const TensorType& model, std::optional<int64_t> free) {
  Shape shape = model.shape;
  for (const TensorType& tensor : tensors) {
    if (!tensor.ranked || (free && (IsSkipped(tensor) || MayBeSkipped(tensor)))) continue;
    const auto fail = [&](ErrorKind kind, std::string_view what, Dim expected, Dim found) {
      const std::string first = absl::StrCat("tensor ", &model - tensors.data());
      const std::string other = absl::StrCat("tensor ", &tensor - tensors.data());
      check.Fail(kind, {{first, model}, {other, tensor}}, "the tensors differ in ", what, ": ",
                 expected, " and ", found);
    };
    if (tensor.rank() != model.rank()) {
      fail(ErrorKind::kRank, "their number of dimensions", model.rank(), tensor.rank());
      return Shape(shape.size());
    }
    for (int64_t axis = 0; axis < model.rank(); ++axis) {
      if (axis == free) continue;
      const bool agree = check.Equal(shape[axis], tensor[axis]);
      if (!agree) {
        fail(ErrorKind::kSizeMismatch, absl::StrCat("dimension ", axis), shape[axis], tensor[axis]);
      }
      shape[axis] = agree ? Unify(shape[axis], tensor[axis]) : Dim();
    }
  }
  return shape;
}

Pieces Cut(const TensorType& input, int64_t axis, Dim count,
           absl::FunctionRef<Dim(int64_t)> size_of) {
  if (!count.is_constant() || *count.constant() > kMaxResults) return std::nullopt;
  std::vector<TensorType> pieces;
  for (int64_t i = 0; i < *count.constant(); ++i) {
    pieces.push_back(WithSize(input, axis, size_of(i)));
  }
  return pieces;
}

// For cuts whose number does not depend on the input. Of unknown rank, the pieces are too.
struct CutAxis {
  int64_t place = 0;
  Dim size;
};
std::optional<CutAxis> FindCutAxis(Check& check, const TensorType& input, int64_t axis) {
  if (!input.ranked) return CutAxis();
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  return place ? std::optional(CutAxis{*place, input[*place]}) : std::nullopt;
}

Pieces CutBySize(const TensorType& input, const CutAxis& cut, Dim count, Dim size) {
  return Cut(input, cut.place, count,
             [&](int64_t i) { return count == i + 1 ? cut.size - size * i : size; });
}

}  // namespace

TensorType Concat(Check& check, Tensors tensors, int64_t axis) {
  if (!check.Setting("number of tensors", std::ssize(tensors), 1)) return {};
  const TensorType unknown(PromoteAll(tensors));
  const TensorType* model = nullptr;
  for (const TensorType& tensor : tensors) {
    if (tensor.ranked && !check.Rank({"tensor", tensor}, 1, kMaxRank)) return unknown;
    if (model == nullptr && !IsSkipped(tensor) && !MayBeSkipped(tensor)) model = &tensor;
  }
  if (model == nullptr) {
    if (!std::ranges::all_of(tensors, &TensorType::ranked)) return unknown;
    return {unknown.dtype, {std::ranges::all_of(tensors, IsSkipped) ? 0 : Dim()}};
  }
  const std::optional<int64_t> place = check.Axis(*model, axis);
  if (!place) return unknown;
  Shape shape = Agree(check, tensors, *model, place);
  shape[*place] = 0;
  for (const TensorType& tensor : tensors) {
    if (IsSkipped(tensor)) continue;
    shape[*place] = shape[*place] + (tensor.rank() == model->rank() ? tensor[*place] : Dim());
  }
  return {unknown.dtype, std::move(shape)};
}

TensorType Stack(Check& check, Tensors tensors, int64_t axis) {
  if (!check.Setting("number of tensors", std::ssize(tensors), 1)) return {};
  const auto model = std::ranges::find_if(tensors, &TensorType::ranked);
  const auto place = model == tensors.end() ? std::nullopt : check.Axis(*model, axis, 1);
  if (!place) return TensorType(PromoteAll(tensors));
  Shape shape = Agree(check, tensors, *model, std::nullopt);
  shape.insert(shape.begin() + *place, std::ssize(tensors));
  return {PromoteAll(tensors), std::move(shape)};
}

Pieces Split(Check& check, const TensorType& input, Dim size, int64_t axis) {
  const std::optional<CutAxis> cut = FindCutAxis(check, input, axis);
  if (!cut || !check.Setting("size of a piece", size, Less(0, cut->size) == true ? 1 : 0)) {
    return std::nullopt;
  }
  return CutBySize(input, *cut, cut->size == 0 ? 1 : Max(CeilDiv(cut->size, size), 1), size);
}

Pieces SplitSizes(Check& check, const TensorType& input, Dims sizes, int64_t axis) {
  const std::optional<CutAxis> cut = FindCutAxis(check, input, axis);
  if (!cut) return std::nullopt;
  Dim total = 0;
  for (const Dim size : sizes) {
    if (!check.Setting("size of a piece", size, 0)) return std::nullopt;
    total = total + size;
  }
  if (!check.Equal(total, cut->size)) {
    check.Fail(ErrorKind::kSizeMismatch, {{"input", input}}, "the sizes ", ShapeToString(sizes),
               " add up to ", total, ", but dimension ", cut->place, " has size ", cut->size);
  }
  return Cut(input, cut->place, std::ssize(sizes), [&](int64_t i) { return sizes[i]; });
}

Pieces Chunk(Check& check, const TensorType& input, Dim count, int64_t axis) {
  const std::optional<CutAxis> cut = FindCutAxis(check, input, axis);
  if (!cut || !check.Setting("number of pieces", count, 1)) return std::nullopt;
  if (cut->size == 0 || count == 1) return CutBySize(input, *cut, count, 0);
  if (!cut->size.is_known() || !count.is_constant()) return std::nullopt;
  const Dim size = CeilDiv(cut->size, count);
  // Rounding the size up may leave nothing for the last pieces.
  const bool has_all = check.AtLeast(cut->size, size * (count - 1) + 1);
  return CutBySize(input, *cut, has_all ? count : CeilDiv(cut->size, size), size);
}

Pieces SplitEvenly(Check& check, const TensorType& input, Dim count, int64_t axis) {
  const std::optional<CutAxis> cut = FindCutAxis(check, input, axis);
  if (!cut || !check.Setting("number of pieces", count, 1)) return std::nullopt;
  return Cut(input, cut->place, count, [&](int64_t i) { return CeilDiv(cut->size - i, count); });
}

Pieces SplitAt(Check& check, const TensorType& input, Dims positions, int64_t axis) {
  const std::optional<CutAxis> cut = FindCutAxis(check, input, axis);
  if (!cut) return std::nullopt;
  return Cut(input, cut->place, std::ssize(positions) + 1, [&](int64_t i) {
    Slice slice;
    if (i > 0) slice.start = positions[i - 1];
    if (i < std::ssize(positions)) slice.stop = positions[i];
    return SliceLength(cut->size, slice);
  });
}

Pieces Unbind(Check& check, const TensorType& input, int64_t axis) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (!place) return std::nullopt;
  const std::optional<int64_t> count = input[*place].constant();
  if (!count || *count > kMaxResults) return std::nullopt;
  TensorType piece = input;
  piece.shape.erase(piece.shape.begin() + *place);
  return std::vector(*count, piece);
}

}  // namespace sporeport::analysis::shapes

// Subscripts: integers, slices, new axes, and NumPy's rules for tensors as indices.

#include <algorithm>
#include <utility>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/indexing.h"
#include "analysis/shapes/layout.h"

namespace sporeport::analysis::shapes {
namespace {

// Where a slice's bound falls, between `least` and `most`.
Dim Clamp(Dim bound, Dim size, Dim least, Dim most) {
  if (LessEqual(0, bound) == true) return Min(bound, most);
  if (Less(bound, 0) == true) return Max(bound + size, least);
  return {};
}

// How many of the input's axes an item stands for, if that is known.
std::optional<int64_t> AxesTaken(const IndexItem& item) {
  if (std::holds_alternative<NewAxis>(item) || std::holds_alternative<Ellipsis>(item)) return 0;
  const auto* tensor = std::get_if<TensorIndex>(&item);
  if (tensor == nullptr) return 1;
  const TensorType& type = tensor->type;
  if (!type.dtype) return std::nullopt;
  if (!IsMask(*type.dtype)) return 1;
  return type.ranked ? std::optional(type.rank()) : std::nullopt;
}

// Walks along the input's axes. As in PyTorch, integers are applied first, so that they do not keep
// the tensor indices on their two sides apart.
class Selection {
 public:
  Selection(Check& check, const TensorType& input, int64_t skipped, Steps steps)
      : check_(check), input_(input), skipped_(skipped), steps_(steps) {}

  void operator()(Dim index) { CheckIndex(check_, input_, axis_++, index); }
  void operator()(NewAxis) { shape_.push_back(1); }
  void operator()(Ellipsis) {
    for (; skipped_ > 0; --skipped_) shape_.push_back(input_[axis_++]);
  }

  void operator()(const Slice& slice) {
    const bool is_valid = steps_ == Steps::kAny && slice.step != 0
                              ? true
                              : check_.Setting("step of a slice", slice.step, 1);
    shape_.push_back(is_valid ? SliceLength(input_[axis_], slice) : Dim());
    ++axis_;
  }

  void operator()(const TensorIndex& index) {
    const TensorType& type = index.type;
    if (IsMask(*type.dtype)) {
      if (!check_.SameShape(type.shape, Dims(input_.shape).subspan(axis_, type.rank()))) {
        check_.Fail(ErrorKind::kSizeMismatch, {{"input", input_}, {"mask", type}},
                    "the mask's shape ", ShapeToString(type.shape),
                    " is not the input's from dimension ", axis_, " on");
      }
      axis_ += type.rank();
      return AddAdvanced({type.dtype, {type.element_count() == 0 ? 0 : index.selected}});
    }
    if (type.ranked && type.rank() == 0 && IsInteger(*type.dtype)) return (*this)(index.least);
    check_.HasDType({"index", type}, IsInteger, "an integer or a bool");
    bounds_.push_back({axis_, index.least});
    bounds_.push_back({axis_++, index.greatest});
    AddAdvanced(type);
  }

  TensorType Finish() {
    (*this)(Ellipsis());
    if (!advanced_.ranked) return TensorType(input_.dtype);
    shape_.insert(shape_.begin() + place_.value_or(0), advanced_.shape.begin(),
                  advanced_.shape.end());
    // Indices are looked at only as elements are copied.
    if (Equal(Product(shape_), 0) == false) {
      for (const auto& [axis, index] : bounds_) CheckIndex(check_, input_, axis, index);
    }
    return {input_.dtype, std::move(shape_)};
  }

 private:
  void AddAdvanced(const TensorType& index) {
    advanced_ = BroadcastLeading(check_, {"earlier index", advanced_}, {"index", index}, 0, 0);
    // Indices that are not side by side put their axes first.
    place_ = !place_ || *place_ == shape_.size() ? shape_.size() : 0;
  }

  Check& check_;
  const TensorType& input_;
  int64_t skipped_;  // The axes that "..." stands for.
  Steps steps_;
  int64_t axis_ = 0;
  Shape shape_;  // Without the axes of tensor indices, which are `advanced_` and go at `place_`.
  TensorType advanced_ = {std::nullopt, {}};
  std::optional<size_t> place_;
  std::vector<std::pair<int64_t, Dim>> bounds_;
};

}  // namespace

Dim SliceLength(Dim size, const Slice& slice) {
  const bool is_forward = Less(0, slice.step) == true;
  if (!is_forward && Less(slice.step, 0) != true) return {};
  const Dim least = is_forward ? 0 : -1;
  const Dim most = size + least;
  const auto bound = [&](const std::optional<Dim>& given, Dim fallback) {
    return given ? Clamp(*given, size, least, most) : fallback;
  };
  // A start beyond the end gives an empty range as it is, and a shorter expression.
  const bool is_plain = is_forward && slice.start && LessEqual(0, *slice.start) == true;
  return RangeLength(is_plain ? *slice.start : bound(slice.start, is_forward ? least : most),
                     bound(slice.stop, is_forward ? most : least), slice.step);
}

TensorType Subscript(Check& check, const TensorType& input, std::span<const IndexItem> items,
                     Steps steps) {
  if (!input.ranked) return input;
  int64_t taken = 0;
  int ellipses = 0;
  for (const IndexItem& item : items) {
    const std::optional<int64_t> count = AxesTaken(item);
    if (std::holds_alternative<Ellipsis>(item)) ++ellipses;
    if (!count || ellipses > 1) return TensorType(input.dtype);
    taken += *count;
  }
  if (taken > input.rank()) {
    return check.Fail(ErrorKind::kRank, {{"input", input}}, "there are ", taken,
                      " indices for a tensor with ", input.rank(), " dimensions");
  }
  Selection selection(check, input, input.rank() - taken, steps);
  for (const IndexItem& item : items) std::visit(selection, item);
  return selection.Finish();
}

void AssignSubscript(Check& check, const TensorType& input, std::span<const IndexItem> items,
                     const TensorType* value, Steps steps) {
  const TensorType target = Subscript(check, input, items, steps);
  if (value == nullptr || !target.ranked) return;
  // With False as an index, PyTorch does nothing at all.
  if (std::ranges::any_of(items, [](const IndexItem& item) {
        const auto* tensor = std::get_if<TensorIndex>(&item);
        return tensor != nullptr && tensor->type.rank() == 0 && tensor->selected != 1 &&
               tensor->type.dtype && IsMask(*tensor->type.dtype);
      })) {
    return;
  }
  TensorType source = *value;
  while (source.rank() > target.rank() && check.Equal(source[0], 1)) {
    source.shape.erase(source.shape.begin());
  }
  BroadcastsTo(check, {"value", source}, {"selection", target});
}

}  // namespace sporeport::analysis::shapes

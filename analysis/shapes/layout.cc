#include "analysis/shapes/layout.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace sporeport::analysis::shapes {
namespace {

// `sizes` with any -1 worked out, so that they hold `count` of the input's elements.
Shape Distribute(Check& check, const TensorType& input, Dim count, Dims sizes) {
  Shape shape(sizes.begin(), sizes.end());
  Dim* open = nullptr;
  Dim rest = 1;
  for (Dim& size : shape) {
    if (size == -1 && open == nullptr) {
      open = &size;
    } else if (check.AtLeast(size, 0)) {
      rest = rest * size;
    } else {
      check.Fail(ErrorKind::kArgument, {{"input", input}}, "the shape ", ShapeToString(sizes),
                 " may have one -1, and no other negative size");
      return Shape(sizes.size());
    }
  }
  if (open == nullptr) {
    // One unknown size is what the others leave, as if it were -1.
    const auto unknown = std::ranges::find(shape, Dim());
    if (unknown != shape.end() && std::ranges::count(shape, Dim()) == 1 && rest != 0) {
      *unknown = -1;
      return Distribute(check, input, count, shape);
    }
    if (!check.Equal(count, rest)) {
      check.Fail(ErrorKind::kElementCount, {{"input", input}, {"result", {input.dtype, shape}}},
                 count, " elements do not fit the shape ", ShapeToString(sizes), ", which holds ",
                 rest);
    }
    return shape;
  }
  *open = FloorDiv(count, rest);
  if (!check.AtLeast(rest, 1)) {
    check.Fail(ErrorKind::kElementCount, {{"input", input}}, "the shape ", ShapeToString(sizes),
               " has a size of 0, so nothing determines its -1");
  } else if (!check.Divisible(count, rest)) {
    *open = Dim();
    check.Fail(ErrorKind::kElementCount, {{"input", input}, {"result", {input.dtype, shape}}},
               count, " elements do not fit the shape ", ShapeToString(sizes),
               ", which holds a multiple of ", rest);
  }
  return shape;
}

// The input with the axes from `first` to `last` replaced.
TensorType Splice(TensorType input, int64_t first, int64_t last, Dims sizes) {
  const auto start = input.shape.begin();
  input.shape.insert(input.shape.erase(start + first, start + (last + 1)), sizes.begin(),
                     sizes.end());
  return input;
}

bool CoversRank(Check& check, const TensorType& input, Dims sizes) {
  if (std::ssize(sizes) >= input.rank()) return true;
  check.Fail(ErrorKind::kRank, {{"input", input}}, ShapeToString(sizes),
             " has fewer sizes than the input has dimensions");
  return false;
}

// The input's size under place `i` of `count` sizes that are aligned at the end.
std::optional<Dim> AlignedSize(const TensorType& input, int64_t i, int64_t count) {
  if (!input.ranked) return Dim();
  return count - i <= input.rank() ? std::optional(input[i - count]) : std::nullopt;
}

}  // namespace

TensorType Create(Check& check, std::optional<DType> dtype, Dims sizes) {
  TensorType result(dtype, {});
  for (const Dim size : sizes)
    result.shape.push_back(check.Setting("size", size, 0) ? size : Dim());
  return result;
}

Dim RangeLength(Dim start, Dim stop, Dim step) { return Max(CeilDiv(stop - start, step), 0); }

TensorType Reshape(Check& check, const TensorType& input, Dims sizes) {
  return {input.dtype, Distribute(check, input, input.element_count(), sizes)};
}

TensorType Flatten(Check& check, const TensorType& input, int64_t first, int64_t last) {
  if (!input.ranked && first == 0 && last == -1) return {input.dtype, {Dim()}};
  const std::optional<int64_t> from = check.Axis(input, first);
  const std::optional<int64_t> to = check.Axis(input, last);
  if (!from || !to) return TensorType(input.dtype);
  if (*from > *to) {
    return check.Fail(ErrorKind::kAxis, {{"input", input}}, "the first dimension, ", *from,
                      ", comes after the last, ", *to);
  }
  if (input.rank() == 0) return {input.dtype, {1}};
  return Splice(input, *from, *to, {{Product(Dims(input.shape).subspan(*from, *to - *from + 1))}});
}

TensorType Unflatten(Check& check, const TensorType& input, int64_t axis, Dims sizes) {
  const std::optional<int64_t> place = check.AxisWithSize(input, axis);
  if (!place || !check.Setting("number of sizes", std::ssize(sizes), 1)) {
    return TensorType(input.dtype);
  }
  return Splice(input, *place, *place, Distribute(check, input, input[*place], sizes));
}

TensorType Squeeze(Check& check, const TensorType& input, Axes axes) {
  const std::optional<uint64_t> set = check.AxisSet(input, axes);
  if (!set) return TensorType(input.dtype);
  TensorType result(input.dtype, {});
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const bool is_chosen = Contains(*set, axis);
    if (is_chosen && !input[axis].is_known()) return TensorType(input.dtype);
    if (!is_chosen || check.NotEqual(input[axis], 1)) result.shape.push_back(input[axis]);
  }
  return result;
}

TensorType SqueezeAll(Check& check, const TensorType& input) {
  std::vector<int64_t> axes(input.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return Squeeze(check, input, axes);
}

TensorType Unsqueeze(Check& check, const TensorType& input, int64_t axis) {
  const std::optional<int64_t> place = check.Axis(input, axis, 1);
  return place ? Splice(input, *place, *place - 1, {{Dim(1)}}) : TensorType(input.dtype);
}

TensorType Permute(Check& check, const TensorType& input, Axes order) {
  const TensorType source = check.WithRank({"input", input}, std::ssize(order));
  if (!check.AxisSet(source, order)) return TensorType(input.dtype);
  TensorType result(input.dtype, {});
  for (const int64_t axis : order) result.shape.push_back(source[axis]);
  return result;
}

TensorType SwapAxes(Check& check, const TensorType& input, int64_t a, int64_t b) {
  const std::optional<int64_t> first = check.Axis(input, a);
  const std::optional<int64_t> second = check.Axis(input, b);
  if (!first || !second) return TensorType(input.dtype);
  TensorType result = input;
  if (first != second) std::swap(result.shape[*first], result.shape[*second]);
  return result;
}

TensorType MoveAxes(Check& check, const TensorType& input, Axes sources, Axes destinations) {
  if (sources.size() != destinations.size()) {
    return check.Fail(ErrorKind::kArgument, {}, "the two lists of dimensions differ in length");
  }
  const std::optional<uint64_t> moved = check.AxisSet(input, sources);
  const std::optional<uint64_t> taken = check.AxisSet(input, destinations);
  if (!moved || !taken) return TensorType(input.dtype);
  TensorType result = input;
  for (size_t i = 0; i < sources.size() && input.rank() > 0; ++i) {
    result.shape[*check.Axis(input, destinations[i])] = input[sources[i]];
  }
  for (int64_t from = 0, to = 0; from < input.rank(); ++from) {
    if (Contains(*moved, from)) continue;
    while (Contains(*taken, to)) ++to;
    result.shape[to++] = input[from];
  }
  return result;
}

TensorType ReverseAxes(const TensorType& input) {
  TensorType result = input;
  std::ranges::reverse(result.shape);
  return result;
}

TensorType Expand(Check& check, const TensorType& input, Dims sizes) {
  if (!CoversRank(check, input, sizes)) return TensorType(input.dtype);
  TensorType result(input.dtype, {});
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const std::optional<Dim> own = AlignedSize(input, i, std::ssize(sizes));
    Dim size = own && sizes[i] == -1 ? *own : sizes[i];
    if (!check.Setting("size", size, 0)) {
      size = Dim();
    } else if (own && !size.is_known() && Equal(*own, 1) == false) {
      size = *own;
    } else if (own && *own != 1 && !check.Equal(*own, size) && !check.Equal(*own, 1)) {
      check.Fail(ErrorKind::kBroadcast,
                 {{"input", input}, {"result", {input.dtype, Shape(sizes.begin(), sizes.end())}}},
                 "size ", *own, " cannot be expanded to ", size, " in dimension ", i);
    }
    result.shape.push_back(size);
  }
  return result;
}

TensorType Repeat(Check& check, const TensorType& input, Dims counts) {
  if (!CoversRank(check, input, counts)) return TensorType(input.dtype);
  Shape sizes;
  for (int64_t i = 0; i < std::ssize(counts); ++i) {
    sizes.push_back(AlignedSize(input, i, std::ssize(counts)).value_or(1) * counts[i]);
  }
  return Create(check, input.dtype, sizes);
}

TensorType Tile(Check& check, const TensorType& input, Dims counts) {
  if (!input.ranked) return input;
  Shape all(std::max<int64_t>(input.rank() - std::ssize(counts), 0), 1);
  all.insert(all.end(), counts.begin(), counts.end());
  return Repeat(check, input, all);
}

TensorType RepeatInterleave(Check& check, const TensorType& input, Dim count,
                            std::optional<int64_t> axis) {
  if (!check.Setting("number of repeats", count, 0)) return TensorType(input.dtype);
  if (!axis) return {input.dtype, {input.element_count() * count}};
  const std::optional<int64_t> place = check.AxisWithSize(input, *axis);
  return place ? WithSize(input, *place, input[*place] * count) : TensorType(input.dtype);
}

TensorType Diagonal(Check& check, const TensorType& input, Dim offset, int64_t a, int64_t b) {
  const std::optional<uint64_t> set = check.AxisSet(input, {{a, b}});
  if (!set) return TensorType(input.dtype);
  TensorType result(input.dtype, {});
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (!Contains(*set, axis)) result.shape.push_back(input[axis]);
  }
  result.shape.push_back(Max(Min(input[a] + Min(offset, 0), input[b] - Max(offset, 0)), 0));
  return result;
}

TensorType Diag(Check& check, const TensorType& input, Dim offset) {
  if (!check.Rank({"input", input}, 1, 2)) return TensorType(input.dtype);
  if (input.rank() == 2) return Diagonal(check, input, offset, 0, 1);
  const Dim size = input[0] + Max(offset, -offset);
  return {input.dtype, {size, size}};
}

}  // namespace sporeport::analysis::shapes

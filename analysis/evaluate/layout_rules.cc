// Primitives that reshape, join, split, slice and gather.

#include <algorithm>
#include <vector>

#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/indexing.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/layout.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;
using shapes::ErrorKind;

Value Reshape(Call& c) {
  const Value sizes = c[1];
  if (c.values.kind(sizes) == ValueKind::kSequence && c.values.sequence(sizes).is_open) {
    return c.Result(TensorType(c.Tensor(0).dtype));
  }
  return c.Result(shapes::Reshape(c.check, c.Tensor(0), c.Sizes(1)));
}

Value Flatten(Call& c) {
  const TensorType input = c.Tensor(0);
  if (!input.ranked) return c.Result({input.dtype, Shape(2)});
  if (input.rank() == 0) return c.Result({input.dtype, {1, 1}});
  return c.Result({input.dtype, {input[0], Product(Dims(input.shape).subspan(1))}});
}

// An axis goes only if its size is 1, so one of dynamic size leaves the rank unknown.
Value Squeeze(Call& c) {
  const TensorType input = c.Tensor(0);
  const std::vector<int64_t> axes = c.Ints(1);
  const uint64_t asked = axes.empty() ? ~uint64_t{0} : c.check.AxisSet(input, axes).value_or(0);
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (shapes::Contains(asked, axis) && !Equal(input[axis], 1).has_value()) {
      return c.Result(TensorType(input.dtype));
    }
  }
  return c.Result(axes.empty() ? shapes::SqueezeAll(c.check, input)
                               : shapes::Squeeze(c.check, input, axes));
}

// A new leading axis may have the size -1, which then stands for 1.
Value BroadcastTo(Call& c) {
  const TensorType input = c.Tensor(0);
  Shape sizes = c.Sizes(1);
  for (int64_t i = 0; input.ranked && i < std::ssize(sizes) - input.rank(); ++i) {
    if (sizes[i] == -1) sizes[i] = 1;
  }
  return c.Result(shapes::Expand(c.check, input, sizes));
}

Value SplitEqually(Call& c) {
  const TensorType input = c.Tensor(0);
  const int64_t count = c.Int(2);
  if (count < 1 || count > shapes::kMaxResults) return c.GiveUp();
  TensorType piece(input.dtype);
  if (const std::optional<int64_t> axis = c.check.AxisWithSize(input, c.Int(1))) {
    if (!c.check.Divisible(input[*axis], count)) {
      c.check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "dimension ", *axis, " of size ",
                   input[*axis], " does not make ", count, " equal pieces");
    }
    piece = shapes::WithSize(input, *axis, FloorDiv(input[*axis], count));
  }
  return c.Results(std::vector(count, piece));
}

Value StridedSlice(Call& c) {
  const Shape begin = c.Sizes(1);
  const Shape end = c.Sizes(2);
  const Shape strides = c.Sizes(3);
  if (end.size() != begin.size() || strides.size() != begin.size() ||
      std::ssize(begin) >= kMaxRank) {
    return c.GiveUp();
  }
  const int64_t from_start = c.Int(4);
  const int64_t to_end = c.Int(5);
  const int64_t ellipsis = c.Int(6);
  const int64_t new_axis = c.Int(7);
  const int64_t shrink = c.Int(8);
  std::vector<shapes::IndexItem> items;
  for (int64_t i = 0; i < std::ssize(begin); ++i) {
    if (shapes::Contains(ellipsis, i)) {
      items.emplace_back(shapes::Ellipsis{});
    } else if (shapes::Contains(new_axis, i)) {
      items.emplace_back(shapes::NewAxis{});
    } else if (shapes::Contains(shrink, i)) {
      items.emplace_back(begin[i]);
    } else {
      shapes::Slice slice;
      if (!shapes::Contains(from_start, i)) slice.start = begin[i];
      if (!shapes::Contains(to_end, i)) slice.stop = end[i];
      slice.step = strides[i];
      items.emplace_back(slice);
    }
  }
  return c.Result(shapes::Subscript(c.check, c.Tensor(0), items, shapes::Steps::kAny));
}

// A size of -1 reaches to the end.
Value Slice(Call& c) {
  TensorType result = c.Ranked(0);
  const Shape begin = c.Sizes(1);
  const Shape sizes = c.Sizes(2);
  if (begin.size() != result.shape.size() || sizes.size() != begin.size()) return c.GiveUp();
  for (int64_t i = 0; i < result.rank(); ++i) {
    const Dim length = sizes[i] == -1 ? result[i] - begin[i] : sizes[i];
    result = shapes::Narrow(c.check, result, i, begin[i], length);
  }
  return c.Result(result);
}

Value SliceAlong(Call& c) {
  const TensorType input = c.Tensor(0);
  const std::optional<int64_t> axis = c.check.AxisWithSize(input, c.Int(1));
  if (!axis || c.Size(4) == 0) return c.Result(TensorType(input.dtype));
  const Dim length = shapes::SliceLength(input[*axis], {c.Size(2), c.Size(3), c.Size(4)});
  return c.Result(shapes::WithSize(input, *axis, length));
}

// The first axes of the index may be the input's own.
Value Gather(Call& c) {
  TensorType index = c.Tensor(1);
  const int64_t shared = c.IntOr(3, 0);
  if (shared < 0 || shared > index.rank()) return c.GiveUp();
  index.shape.erase(index.shape.begin(), index.shape.begin() + shared);
  return c.Result(shapes::Take(c.check, c.Tensor(0), c.Int(2), index));
}

Value GatherNd(Call& c) {
  const TensorType input = c.Ranked(0);
  Shape shape = c.Ranked(1).shape;
  const int64_t depth = shape.empty() ? -1 : shape.back().constant().value_or(-1);
  if (depth < 0 || depth > input.rank()) return c.GiveUp();
  shape.pop_back();
  shape.insert(shape.end(), input.shape.begin() + depth, input.shape.end());
  return c.Result({input.dtype, shape});
}

Value OneHot(Call& c) {
  const TensorType indices = c.Ranked(0);
  const std::optional<int64_t> axis = c.check.Axis(indices, c.IntOr(4, -1), 1);
  if (!axis) return c.values.Unknown();
  TensorType result(c.Tensor(2).dtype, indices.shape);
  result.shape.insert(result.shape.begin() + *axis, c.Size(1) == -1 ? Dim() : c.Size(1));
  return c.Result(result);
}

Value RepeatAlong(Call& c, Dim count, int axis) {
  return c.Result(shapes::RepeatInterleave(
      c.check, c.Tensor(0), count, c.Has(axis) ? std::optional(c.Int(axis)) : std::nullopt));
}

// The code 1 asks for the order "xy", which swaps the first two axes.
Value Meshgrid(Call& c) {
  const std::vector<TensorType> vectors = c.Tensors(0);
  TensorType grid(vectors.front().dtype, {});
  for (const TensorType& vector : vectors) grid.shape.push_back(vector.element_count());
  if (grid.rank() > 1 && c.IsMode(1, "xy", 1)) std::swap(grid.shape[0], grid.shape[1]);
  return c.Results(std::vector(vectors.size(), grid));
}

Value SumSegments(Call& c) {
  TensorType result = c.Ranked(0);
  const int64_t merged = c.Ranked(1).rank();
  if (merged > result.rank()) return c.GiveUp();
  result.shape.erase(result.shape.begin(), result.shape.begin() + merged);
  result.shape.insert(result.shape.begin(), c.Size(2));
  return c.Result(result);
}

constexpr RuleEntry kRules[] = {
    {"Reshape View", Reshape},
    {"ViewAs",
     [](Call& c) { return c.Result(shapes::Reshape(c.check, c.Tensor(0), c.Ranked(1).shape)); }},
    {"TExt", [](Call& c) { return c.Result(shapes::ReverseAxes(c.Tensor(0))); }},
    {"Meshgrid", Meshgrid},
    {"UnsortedSegmentSum", SumSegments},
    {"Flatten", Flatten},
    {"FlattenExt",
     [](Call& c) { return c.Result(shapes::Flatten(c.check, c.Tensor(0), c.Int(1), c.Int(2))); }},
    {"Squeeze", Squeeze},
    {"ExpandDims ExpandDimsView",
     [](Call& c) { return c.Result(shapes::Unsqueeze(c.check, c.Tensor(0), c.Int(1))); }},
    {"Transpose TransposeView",
     [](Call& c) { return c.Result(shapes::Permute(c.check, c.Tensor(0), c.Ints(1))); }},
    {"TransposeExt TransposeExtView",
     [](Call& c) { return c.Result(shapes::SwapAxes(c.check, c.Tensor(0), c.Int(1), c.Int(2))); }},
    {"BroadcastTo BroadcastToView DynamicBroadcastTo", BroadcastTo},
    {"ExpandAs",
     [](Call& c) { return c.Result(shapes::Expand(c.check, c.Tensor(0), c.Ranked(1).shape)); }},
    {"Tile Repeat",
     [](Call& c) { return c.Result(shapes::Tile(c.check, c.Tensor(0), c.Sizes(1))); }},
    {"RepeatInterleaveInt", [](Call& c) { return RepeatAlong(c, c.Size(1), 2); }},
    {"RepeatInterleaveTensor", [](Call& c) { return RepeatAlong(c, Dim(), 2); }},
    {"Diagonal DiagonalView",
     [](Call& c) {
       return c.Result(shapes::Diagonal(c.check, c.Tensor(0), c.Size(1), c.Int(2), c.Int(3)));
     }},
    {"Trace",
     [](Call& c) {
       c.check.Rank({"input", c.Tensor(0)}, 2);
       return c.Result(TensorType(c.Tensor(0).dtype, {}));
     }},

    {"Concat", [](Call& c) { return c.Result(shapes::Concat(c.check, c.Tensors(0), c.Int(1))); }},
    {"Stack",
     [](Call& c) { return c.Result(shapes::Stack(c.check, c.Tensors(0), c.Int("axis"))); }},
    {"StackExt", [](Call& c) { return c.Result(shapes::Stack(c.check, c.Tensors(0), c.Int(1))); }},
    {"Split", SplitEqually},
    {"SplitTensor SplitTensorView",
     [](Call& c) { return c.Results(shapes::Split(c.check, c.Tensor(0), c.Size(1), c.Int(2))); }},
    {"SplitWithSize SplitWithSizeView",
     [](Call& c) {
       return c.Results(shapes::SplitSizes(c.check, c.Tensor(0), c.Sizes(1), c.Int(2)));
     }},
    {"Chunk ChunkView",
     [](Call& c) { return c.Results(shapes::Chunk(c.check, c.Tensor(0), c.Size(1), c.Int(2))); }},
    {"Unstack",
     [](Call& c) { return c.Results(shapes::Unbind(c.check, c.Tensor(0), c.Int("axis"))); }},
    {"UnstackExt UnstackExtView",
     [](Call& c) { return c.Results(shapes::Unbind(c.check, c.Tensor(0), c.Int(1))); }},

    {"StridedSlice", StridedSlice},
    {"Slice", Slice},
    {"SliceExt SliceExtView", SliceAlong},
    {"SelectExt SelectExtView",
     [](Call& c) { return c.Result(shapes::Select(c.check, c.Tensor(0), c.Int(1), c.Size(2))); }},
    {"Narrow NarrowView",
     [](Call& c) {
       return c.Result(shapes::Narrow(c.check, c.Tensor(0), c.Int(1), c.Size(2), c.Size(3)));
     }},
    {"Gather", Gather},
    {"GatherD", [](Call& c) { return c.Result(c.Tensor(2).WithDType(c.Tensor(0).dtype)); }},
    {"GatherNd", GatherNd},
    {"IndexSelect",
     [](Call& c) {
       return c.Result(shapes::IndexSelect(c.check, c.Tensor(0), c.Int(1), c.Tensor(2)));
     }},
    {"Embedding",
     [](Call& c) { return c.Result(shapes::Embedding(c.check, c.Tensor(0), c.Tensor(1))); }},
    {"ScatterNd",
     [](Call& c) { return c.Result(shapes::Create(c.check, c.Tensor(1).dtype, c.Sizes(2))); }},
    {"OneHot OneHotExt", OneHot},
    {"MaskedSelect", [](Call& c) { return c.Result({c.Tensor(0).dtype, Shape(1)}); }},
    {"NonZero", [](Call& c) { return c.Result({DType::kInt64, {Dim(), c.Ranked(0).rank()}}); }},
};

}  // namespace

std::span<const RuleEntry> LayoutRules() { return kRules; }

}  // namespace sporeport::analysis

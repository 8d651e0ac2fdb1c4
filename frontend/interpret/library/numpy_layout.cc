// NumPy's functions that reshape, reorder, repeat and join arrays.

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/layout.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Home = ArrayFunction::Home;
using shapes::Check;

// The same elements in the same order.
Ref Reshaped(Machine& m, Ref source, const Array& array, const TensorType& type) {
  if (AsArray(m, source) == nullptr || (type.ranked && type.rank() == 0)) {
    return NewArray(m, {type, array.contents});
  }
  return NewView(
      m, source, type,
      type.element_count() == array.type.element_count() ? AllPlaces(type) : std::nullopt);
}

// One sequence, or separate numbers.
Ref Listed(Machine& m, const Args& args, std::string_view name) {
  return args.size() > 2 ? m.NewTuple(args.Drop(1).positional) : args.Get(1, name);
}

Ref Reshape(Machine& m, Check& check, const Array& array, const Args& args) {
  const std::optional<Shape> sizes =
      ReadSizes(m, Listed(m, args, "shape").Or(args.Named("newshape")));
  return Reshaped(
      m, args[0], array,
      sizes ? shapes::Reshape(check, array.type, *sizes) : TensorType(array.type.dtype));
}

TensorType Flat(const TensorType& type) { return {type.dtype, {type.element_count()}}; }

template <bool kCopies>
Ref Flatten(Machine& m, Check&, const Array& array, const Args& args) {
  return args.size() > 1 ? Ref::Unknown()
                         : Reshaped(m, kCopies ? Ref() : args[0], array, Flat(array.type));
}

Ref Squeeze(Machine& m, Check& check, const Array& array, const Args& args) {
  const Ref given = args.Get(1, "axis");
  if (!given.is_given()) return Reshaped(m, args[0], array, shapes::SqueezeAll(check, array.type));
  const auto axes = ReadAxes(m, given);
  return Reshaped(m, args[0], array,
                  axes ? shapes::Squeeze(check, array.type, *axes) : TensorType());
}

Ref ExpandDims(Machine& m, Check& check, const Array& array, const Args& args) {
  const std::optional<int64_t> axis = IntOr(args.Get(1, "axis"), 0);
  return Reshaped(m, args[0], array,
                  axis ? shapes::Unsqueeze(check, array.type, *axis) : TensorType());
}

TensorType WithRank(TensorType type, int64_t least) {
  if (type.ranked && type.rank() < least)
    type.shape.insert(type.shape.begin(), least - type.rank(), 1);
  return type;
}

template <int kRank>
Ref AtLeast(Machine& m, Check&, const Array& array, const Args& args) {
  return args.size() > 1 ? Ref::Unknown()
                         : Reshaped(m, args[0], array, WithRank(array.type, kRank));
}

// Applies a reordering of axes to the sizes and, as if they were sizes, to the strides.
Ref Reordered(Machine& m, Ref source, const Array& array,
              absl::FunctionRef<TensorType(const TensorType&)> reorder) {
  const TensorType type = reorder(array.type);
  const auto before = SmallShape(array.type);
  const auto after = SmallShape(type);
  std::optional<std::vector<int64_t>> places;
  if (before && after && before->size() == after->size()) {
    std::vector<int64_t> strides = StridesOf(*before);
    const Shape moved = reorder({type.dtype, Shape(strides.begin(), strides.end())}).shape;
    std::ranges::transform(moved, strides.begin(),
                           [](Dim stride) { return stride.constant().value_or(0); });
    places = Walk(*after, strides);
  }
  return NewView(m, AsArray(m, source) != nullptr ? source : NewArray(m, array), type, places);
}

Ref Transpose(Machine& m, Check& check, const Array& array, const Args& args) {
  const Ref given = Listed(m, args, "axes");
  const auto order = ReadAxes(m, given);
  return Reordered(m, args[0], array, [&](const TensorType& type) {
    if (!given.is_given()) return shapes::ReverseAxes(type);
    return order ? shapes::Permute(check, type, *order) : TensorType();
  });
}

template <bool kSwaps>
Ref MoveAxes(Machine& m, Check& check, const Array& array, const Args& args) {
  const auto from = ReadAxes(m, args.Get(1, kSwaps ? "axis1" : "source"));
  const auto to = ReadAxes(m, args.Get(2, kSwaps ? "axis2" : "destination"));
  return Reordered(m, args[0], array, [&](const TensorType& type) {
    if (!from || !to || from->empty() || to->empty()) return TensorType();
    return kSwaps ? shapes::SwapAxes(check, type, from->front(), to->front())
                  : shapes::MoveAxes(check, type, *from, *to);
  });
}

Ref BroadcastTo(Machine& m, Check& check, const Array& array, const Args& args) {
  const std::optional<Shape> sizes = ReadSizes(m, args.Get(1, "shape"));
  return sizes ? NewArray(m, {.type = shapes::Expand(check, array.type, *sizes)}) : Ref::Unknown();
}

Ref Tile(Machine& m, Check& check, const Array& array, const Args& args) {
  const std::optional<Shape> counts = ReadSizes(m, args.Get(1, "reps"));
  if (!counts) return Ref::Unknown();
  const TensorType type = shapes::Tile(check, array.type, *counts);
  if (!type.ranked || type.rank() != 1 || counts->empty()) return NewArray(m, {.type = type});
  return NewArray(
      m, {type, Stretch(array, {type.dtype, {counts->front(), array.type.element_count()}})});
}

Ref Repeat(Machine& m, Check& check, const Array& array, const Args& args) {
  const Dim count = m.ToDim(Unbox(args.Get(1, "repeats")).Or(Ref::Unknown()));
  const Ref given = args.Get(2, "axis");
  const std::optional<int64_t> axis = IntOr(given, 0);
  if (!axis) return Ref::Unknown();
  Array result{.type = shapes::RepeatInterleave(check, array.type, count,
                                                given.is_given() ? axis : std::nullopt)};
  if (result.type.ranked && result.type.rank() == 1) {
    const Dim size = array.type.element_count();
    result.contents =
        Stretch({{array.type.dtype, {size, 1}}, array.contents}, {array.type.dtype, {size, count}});
  }
  return NewArray(m, result);
}

Ref Pad(Machine& m, Check&, const Array& array, const Args& args) {
  const std::optional<Array> widths = ReadArray(m, args.Get(1, "pad_width"));
  if (!widths || !array.type.ranked) return Ref::Unknown();
  const auto ends = Stretch(*widths, {DType::kInt64, {array.type.rank(), 2}});
  TensorType type = array.type;
  for (size_t axis = 0; axis < type.shape.size(); ++axis) {
    const Dim added = ends ? m.ToDim((*ends)[2 * axis]) + m.ToDim((*ends)[2 * axis + 1]) : Dim();
    type.shape[axis] = type.shape[axis] + added;
  }
  return NewArray(m, {.type = type});
}

Ref Diagonal(Machine& m, Check& check, const Array& array, const Args& args) {
  const Dim offset = m.ToDim(Unbox(args.Get(1, "k")).Or(Ref::Int(0)));
  return NewArray(m, {.type = shapes::Diag(check, array.type, offset)});
}

// Moves or zeroes elements, and keeps the shape of an array of at least that rank.
template <int kRank>
Ref Rearrange(Machine& m, Check&, const Array& array, const Args& args) {
  if (!array.type.ranked || array.type.rank() < kRank) return Ref::Unknown();
  return NewView(m, kRank == 0 ? args[0] : Ref(), array.type, std::nullopt);
}

// The result's length depends on the elements.
Ref Distinct(Machine& m, Check&, const Array& array, const Args& args) {
  if (args.size() + args.keywords.size() > 1) return Ref::Unknown();
  m.Lose("the length of the result depends on data");
  return NewArray(m, {.type = {array.type.dtype, {Dim()}}});
}

template <bool kIsFlat>
Ref NonZero(Machine& m, Check&, const Array& array, const Args&) {
  Dim count;
  if (array.contents && std::ranges::none_of(*array.contents, &Ref::is_vague)) {
    count = std::ranges::count_if(*array.contents, [](Ref number) { return number.number() != 0; });
  } else {
    m.Lose("the length of the result depends on data");
  }
  const Dim rank = array.type.ranked ? Dim(array.type.rank()) : Dim();
  return NewArray(m, {.type = {DType::kInt64, kIsFlat ? Shape{count} : Shape{count, rank}}});
}

constexpr ArrayFunction kFunctions[] = {
    {"T", Transpose, Home::kMethod},
    {"argwhere", NonZero<false>},
    {"atleast_1d", AtLeast<1>},
    {"atleast_2d", AtLeast<2>},
    {"broadcast_to", BroadcastTo},
    {"diag", Diagonal},
    {"expand_dims", ExpandDims},
    {"flatnonzero", NonZero<true>},
    {"flatten", Flatten<true>, Home::kMethod},
    {"flip", Rearrange<0>},
    {"fliplr", Rearrange<0>},
    {"flipud", Rearrange<0>},
    {"moveaxis", MoveAxes<false>},
    {"pad", Pad},
    {"ravel", Flatten<false>, Home::kBoth},
    {"repeat", Repeat, Home::kBoth},
    {"reshape", Reshape, Home::kBoth},
    {"roll", Rearrange<1>},
    {"squeeze", Squeeze, Home::kBoth},
    {"swapaxes", MoveAxes<true>, Home::kBoth},
    {"tile", Tile},
    {"transpose", Transpose, Home::kBoth},
    {"tril", Rearrange<2>},
    {"triu", Rearrange<2>},
    {"unique", Distinct},
};

std::optional<std::vector<Array>> ReadAll(Machine& m, Ref sequence) {
  const std::optional<Refs> items = m.Items(sequence.Or(Ref::Unknown()));
  if (!items) return std::nullopt;
  std::vector<Array> arrays;
  for (const Ref item : *items) {
    std::optional<Array> array = ReadArray(m, item);
    if (!array || !array->type.ranked) return std::nullopt;
    arrays.push_back(*std::move(array));
  }
  return arrays;
}

Ref Concatenate(Machine& m, Check& check, const std::vector<Array>& arrays, int64_t axis) {
  std::vector<TensorType> types;
  std::optional<DType> dtype = DType::kBool;
  for (const Array& array : arrays) {
    types.push_back(array.type);
    dtype = Promote(dtype, array.type.dtype);
  }
  Array whole{.type = shapes::Concat(check, types, axis).WithDType(dtype)};
  if (!check.ok()) return m.Lose("NumPy may refuse these shapes");
  const auto sizes = SmallShape(whole.type);
  if (sizes &&
      std::ranges::all_of(arrays, [](const Array& array) { return array.contents.has_value(); })) {
    const auto leading = sizes->begin() + (axis < 0 ? axis + whole.type.rank() : axis);
    const int64_t blocks = std::accumulate(sizes->begin(), leading, int64_t{1}, std::multiplies());
    whole.contents.emplace();
    for (int64_t block = 0; block < blocks && whole.type.element_count() != 0; ++block) {
      for (const Array& array : arrays) {
        const int64_t length = std::ssize(*array.contents) / blocks;
        const auto first = array.contents->begin() + block * length;
        whole.contents->insert(whole.contents->end(), first, first + length);
      }
    }
  }
  return NewArray(m, whole);
}

struct Joining {
  std::string_view name;
  // Gives a part the shape with which it is joined, and may change the axis.
  TensorType (*prepare)(Check& check, const TensorType& part, int64_t& axis);
};
constexpr Joining kJoinings[] = {
    {"concatenate", [](Check&, const TensorType& part, int64_t&) { return part; }},
    {"stack", [](Check& check, const TensorType& part,
                 int64_t& axis) { return shapes::Unsqueeze(check, part, axis); }},
    {"vstack", [](Check&, const TensorType& part, int64_t&) { return WithRank(part, 2); }},
    {"hstack",
     [](Check&, const TensorType& part, int64_t& axis) {
       axis = part.rank() > 1 ? 1 : 0;
       return WithRank(part, 1);
     }},
    {"column_stack",
     [](Check&, const TensorType& part, int64_t& axis) {
       axis = 1;
       return part.rank() > 1 ? part : TensorType(part.dtype, {part.element_count(), 1});
     }},
};

Ref JoinArrays(Machine& m, const Args& args) {
  auto arrays = ReadAll(m, args[0]);
  const Ref given = args.Get(1, "axis");
  std::optional<int64_t> axis = IntOr(given, 0);
  if (!arrays || !axis || args.Named("dtype").is_given()) return Ref::Unknown();
  Check check(m.conditions());
  for (Array& array : *arrays) {
    array.type =
        given.is_none() ? Flat(array.type) : RowOf<Joining>(args).prepare(check, array.type, *axis);
  }
  return Concatenate(m, check, *arrays, *axis);
}

Ref Append(Machine& m, const Args& args) {
  const Ref parts =
      m.NewTuple({args[0].Or(Ref::Unknown()), args.Get(1, "values").Or(Ref::Unknown())});
  return m.Call(Member(m, "numpy", PY_NAME("concatenate")),
                {parts, args.Get(2, "axis").Or(Ref::None())});
}

Ref MeshGrid(Machine& m, const Args& args) {
  const auto arrays = ReadAll(m, m.NewTuple(args.positional));
  const Ref indexing = args.Named("indexing").Or(Ref::Str("xy"));
  if (!arrays || !indexing.is_str() || args.Named("sparse").is_given()) return Ref::Unknown();
  const auto axis_of = [&](size_t i) {
    return indexing.text() == "xy" && args.size() > 1 && i < 2 ? 1 - i : i;
  };
  Shape sizes(args.size());
  for (size_t i = 0; i < args.size(); ++i) sizes[axis_of(i)] = (*arrays)[i].type.element_count();
  Refs grids;
  for (size_t i = 0; i < args.size(); ++i) {
    Array line = {{(*arrays)[i].type.dtype, Shape(args.size(), 1)}, (*arrays)[i].contents};
    line.type.shape[axis_of(i)] = sizes[axis_of(i)];
    const TensorType type(line.type.dtype, sizes);
    grids.push_back(NewArray(m, {type, Stretch(line, type)}));
  }
  return m.NewTuple(grids);
}

Ref BroadcastShapes(Machine& m, const Args& args) {
  Check check(m.conditions());
  TensorType type(std::nullopt, {});
  for (const Ref shape : args.positional) {
    const std::optional<Shape> sizes = ReadSizes(m, shape);
    type = shapes::Broadcast(check, type, sizes ? TensorType(std::nullopt, *sizes) : TensorType());
  }
  if (const std::optional<shapes::ShapeError>& error = check.error()) {
    return m.Raise(m.types().value_error, error->message);
  }
  return SizesTuple(m, type);
}

}  // namespace

void DefineArrayLayout(Machine& m, const Numpy& numpy) {
  DefineArrayFunctions(m, numpy, kFunctions);
  DefineRows(m, numpy.module, kJoinings, JoinArrays);
  m.Define(numpy.module,
           {{"append", Append}, {"broadcast_shapes", BroadcastShapes}, {"meshgrid", MeshGrid}});
}

}  // namespace sporeport::interpret::library

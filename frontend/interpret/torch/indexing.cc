// Subscripts, and the operations that read or write by index.

#include "analysis/shapes/indexing.h"

#include <algorithm>
#include <cmath>

#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/folding.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

using Items = std::vector<shapes::IndexItem>;

// PyTorch reads a shorter list as a tuple if it holds anything but numbers.
constexpr size_t kTupleLikeLimit = 32;

Dim CountTrue(const Array& mask) {
  if (mask.type.element_count() == 0) return 0;
  if (!mask.contents || !std::ranges::all_of(*mask.contents, &Ref::is_number)) return {};
  return std::ranges::count_if(*mask.contents, [](Ref x) { return x.number() != 0; });
}

shapes::IndexItem TensorItem(Call& call, Ref value) {
  const Array array = ReadData(call.machine, value);
  shapes::TensorIndex index{.type = array.type};
  if (AsSequence(value) != nullptr && array.type.dtype == DType::kFloat32)
    index.type.dtype = DType::kInt64;
  if (!array.type.dtype || !array.type.ranked) call.GiveUp();
  if (array.type.dtype == DType::kBool || array.type.dtype == DType::kUint8) {
    index.selected = CountTrue(array);
    if (!index.selected.is_known() && call.op() == "getitem") {
      call.machine.Lose("the size of a selection by a mask depends on data");
    }
  } else if (array.type.ranked && array.type.rank() == 0 && array.type.dtype &&
             IsInteger(*array.type.dtype)) {
    return call.machine.ToDim(ScalarOf(call.machine, value));
  } else if (array.contents && !array.contents->empty() &&
             std::ranges::all_of(*array.contents, &Ref::is_int)) {
    const auto [least, greatest] = std::ranges::minmax(*array.contents, {}, &Ref::integer);
    index.least = least.integer();
    index.greatest = greatest.integer();
  }
  return index;
}

shapes::IndexItem ReadItem(Call& call, Ref value) {
  Machine& machine = call.machine;
  value = Unbox(value);
  if (value.is_none()) return shapes::NewAxis{};
  if (value == machine.ellipsis()) return shapes::Ellipsis{};
  if (value.tag() == Ref::Tag::kInt || value.tag() == Ref::Tag::kSomeInt)
    return machine.ToDim(value);
  const Object* slice = As(value, Layout::kSlice);
  if (slice == nullptr) return TensorItem(call, value);
  const auto bound = [&](int place) -> std::optional<Dim> {
    if (slice->items[place].is_none()) return std::nullopt;
    return machine.ToDim(ScalarOf(machine, slice->items[place]));
  };
  return shapes::Slice{bound(0), bound(1), bound(2).value_or(1)};
}

Items ReadItems(Call& call) {
  const Ref index = call["index"];
  const Object* sequence = AsSequence(index);
  const auto is_number = [](Ref item) { return Unbox(item).is_any_int() || item.is_unknown(); };
  const bool is_tuple = sequence != nullptr && (sequence->layout == Layout::kTuple ||
                                                (sequence->items.size() < kTupleLikeLimit &&
                                                 !std::ranges::all_of(sequence->items, is_number)));
  if (!is_tuple) return {ReadItem(call, index)};
  Items items;
  for (const Ref item : sequence->items) items.push_back(ReadItem(call, item));
  return items;
}

shapes::Steps StepsOf(Call& call) {
  return Runtime::Of(call.machine).InMindSpore() ? shapes::Steps::kAny : shapes::Steps::kPositive;
}

// For a vector and a tensor of integers.
Places PlacesInVector(const TensorType& input, const Array& index) {
  if (input.rank() != 1 || !input[0].is_constant() || !index.contents ||
      index.type.dtype != DType::kInt64) {
    return std::nullopt;
  }
  std::vector<int64_t> places;
  for (const Ref element : *index.contents) {
    if (!element.is_int()) return std::nullopt;
    places.push_back(element.integer() + (element.integer() < 0 ? *input[0].constant() : 0));
  }
  return places;
}

Ref GetItem(Call& call) {
  const Array input = call.Data();
  const Items items = ReadItems(call);
  const TensorType type = shapes::Subscript(call.check, input.type, items, StepsOf(call));
  if (!input.contents || !call.check.ok() || call.gave_up()) return call.View(type);
  const Places places = AsTensor(call["index"]) ? PlacesInVector(input.type, call.Data("index"))
                                                : PlacesOf(input.type, items);
  return call.View(type, Pick(input.contents, places));
}

Ref SetItem(Call& call) {
  Machine& machine = call.machine;
  Tensor* target = AsTensor(call["input"]);
  if (target == nullptr) return Ref::None();
  Array input = call.Data();
  const Items items = ReadItems(call);
  const Array value = call.Data("value");
  if (!call.gave_up()) {
    shapes::AssignSubscript(call.check, input.type, items,
                            AsTensor(call["value"]) ? &value.type : nullptr, StepsOf(call));
  }
  const Places places =
      input.contents && call.check.ok() && !call.gave_up() ? PlacesOf(input.type, items) : Places();
  if (places && value.contents &&
      (value.contents->size() == 1 || value.contents->size() == places->size())) {
    for (size_t i = 0; i < places->size(); ++i) {
      (*input.contents)[(*places)[i]] = (*value.contents)[i % value.contents->size()];
    }
  } else {
    input.contents.reset();
  }
  // Whatever the index is, the target keeps its type.
  if (!call.gave_up())
    Run(machine, kRule, "write", {target, call.Result(input.type, input.contents)});
  if (call.gave_up()) Rewrite(machine, target);
  return Ref::None();
}

Ref Select(Call& call) {
  return call.View(shapes::Select(call.check, call.Type(), call.Int("dim"), call.Size("index")));
}

Ref Narrow(Call& call) {
  return call.View(shapes::Narrow(call.check, call.Type(), call.Int("dim"), call.Size("start"),
                                  call.Size("length")));
}

Ref SliceBlock(Call& call) {
  TensorType type = call.Type();
  const Shape begin = call.Sizes("begin");
  const Shape sizes = call.Sizes("size");
  if (!type.ranked || begin.size() != type.shape.size() || sizes.size() != begin.size())
    call.GiveUp();
  std::vector<shapes::IndexItem> items;
  for (size_t i = 0; !call.gave_up() && i < sizes.size(); ++i) {
    type.shape[i] = sizes[i] == -1 ? type.shape[i] - begin[i] : sizes[i];
    items.emplace_back(shapes::Slice{begin[i], begin[i] + type.shape[i]});
  }
  const Array input = call.Data();
  const bool is_known = input.contents && !call.gave_up() && library::SmallShape(type);
  Contents picked = is_known ? Pick(input.contents, PlacesOf(input.type, items)) : Contents();
  // A block that sticks out of the input has fewer elements than its type.
  if (picked && type.element_count() != std::ssize(*picked)) picked.reset();
  return call.View(type, picked);
}

Ref IndexSelect(Call& call) {
  return call.Result(
      shapes::IndexSelect(call.check, call.Type(), call.Int("dim"), call.Type("index")));
}

Ref Take(Call& call) {
  if (call.Int("batch_dims") != 0) call.GiveUp();
  const TensorType index = call.Data("index").type;
  if (!call.Has("dim")) return call.Result(index.WithDType(call.Type().dtype));
  return call.Result(shapes::Take(call.check, call.Type(), call.Int("dim"), index));
}

Ref Gather(Call& call) {
  return call.Result(shapes::Gather(call.check, call.Type(), call.Int("dim"), call.Type("index")));
}

// MindSpore's method takes PyTorch's arguments, or those of its own `ops.gather`.
Ref GatherMethod(Call& call) {
  if (!call["axis"].is_given() && !AsTensor(call["dim"])) return Gather(call);
  return Run(call.machine, kOps, "gather",
             {call["input"], call["dim"], call["axis"].Or(call["index"])});
}

Ref Scatter(Call& call) {
  const TensorType source = call.Type("src");
  const TensorType input = call.Type();
  if (!call.Size("dim", 0).is_constant()) return call.Result(input);
  shapes::Scatter(call.check, input, call.Int("dim"), call.Type("index"),
                  AsTensor(call["src"]) ? &source : nullptr);
  return call.Result(input);
}

Ref IndexUpdate(Call& call) {
  return call.Result(shapes::IndexUpdate(call.check, call.Type(), call.Int("dim"),
                                         call.Type("index"), call.Type("source")));
}

Ref MaskedSelect(Call& call) {
  TensorType type = shapes::MaskedSelect(call.check, call.Type(), call.Type("mask"));
  if (call.Type().ranked && call.Type().shape == call.Type("mask").shape) {
    type = {type.dtype, {CountTrue(call.Data("mask"))}};
  }
  if (!type.is_complete()) call.machine.Lose("the size of masked_select depends on data");
  return call.Result(type);
}

Ref MaskedScatter(Call& call) {
  return call.Result(shapes::MaskedFill(call.check, call.Type(), call.Type("mask"), false));
}

Ref Nonzero(Call& call) {
  const Array input = call.Data();
  const Dim count = CountTrue(input);
  if (!count.is_known()) call.machine.Lose("the size of nonzero depends on data");
  const bool as_tuple = call.Flag("as_tuple");
  if (call.gave_up() || (as_tuple && !input.type.ranked)) return Ref::Unknown();
  if (!as_tuple)
    return call.Result({DType::kInt64, {count, input.type.ranked ? input.type.rank() : Dim()}});
  return call.Results(
      std::vector<TensorType>(std::max<int64_t>(input.type.rank(), 1), {DType::kInt64, {count}}));
}

// The variant is 1 if only neighbours are merged.
Ref FoldUnique(Call& call, std::vector<Ref> elements) {
  if (call.variant() == 0) std::ranges::sort(elements, {}, &Ref::number);
  std::vector<Ref> distinct;
  std::vector<Ref> counts;
  for (const Ref element : elements) {
    if (distinct.empty() || distinct.back().number() != element.number()) {
      distinct.push_back(element);
      counts.push_back(Ref::Int(0));
    }
    counts.back() = Ref::Int(counts.back().integer() + 1);
  }
  const Shape shape = {std::ssize(distinct)};
  const Ref values = call.Result({call.Type().dtype, shape}, distinct);
  if (!call.Flag("return_counts")) return values;
  return call.machine.NewTuple({values, call.Result({DType::kInt64, shape}, counts)});
}

Ref Unique(Call& call) {
  const TensorType input = call.Type();
  const Contents known = call.Data().contents;
  const auto is_ordered = [](Ref x) { return x.is_number() && !std::isnan(x.number()); };
  if (known && !call.Has("dim") && !call.Flag("return_inverse") &&
      std::ranges::all_of(*known, is_ordered)) {
    return FoldUnique(call, *known);
  }
  TensorType values(input.dtype, {Dim()});
  TensorType inverse = input.WithDType(DType::kInt64);
  if (call.Has("dim")) {
    values = TensorType(input.dtype);
    inverse = {DType::kInt64, {Dim()}};
    if (const auto axis = call.check.Axis(input, call.Int("dim")); axis && input.rank() > 0) {
      values = input;
      inverse.shape[0] = std::exchange(values.shape[*axis], Dim());
    }
  }
  std::vector<TensorType> results = {values};
  if (call.Flag("return_inverse")) results.push_back(inverse);
  if (call.Flag("return_counts")) results.push_back({DType::kInt64, {Dim()}});
  call.machine.Lose("the size of unique depends on data");
  if (call.gave_up()) return Ref::Unknown();
  return results.size() == 1 ? call.Result(values) : call.Results(results);
}

Ref Search(Call& call) {
  return call.Result(
      call.Data().type.WithDType(call.Flag("out_int32") ? DType::kInt32 : DType::kInt64));
}

Ref Membership(Call& call) { return call.Result(call.Data().type.WithDType(DType::kBool)); }

Ref CountBins(Call& call) {
  const Contents most = FoldReduction(call.machine, "max", call.Data());
  if (!most) call.machine.Lose("the size of bincount depends on data");
  const Dim size =
      most ? Max(call.machine.ToDim(most->front()) + 1, call.Size("minlength", 0)) : Dim();
  std::optional<DType> dtype = DType::kInt64;
  if (call["weights"].is_given()) dtype = call.Type("weights").dtype;
  if (call["weights"].is_given() && dtype && dtype != DType::kFloat32) dtype = DType::kFloat64;
  return call.Result({dtype, {size}});
}

Ref TriangleIndices(Call& call) {
  const int64_t rows = call.Int("row");
  const int64_t columns = call.Int("col");
  const Dim offset = call.Int("offset");
  Dim count = 0;
  for (int64_t row = 0; row < rows && call.machine.Spend(); ++row) {
    count =
        count +
        Min(Max(call.op() == "tril_indices" ? offset + row + 1 : Dim(columns) - row - offset, 0),
            columns);
  }
  return call.Result({call.DTypeOr(DType::kInt64), {2, count}});
}

Ref Histogram(Call& call) { return call.Result({call.Type().dtype, {call.Size("bins")}}); }

Ref Embedding(Call& call) {
  const TensorType weight = call.Type("weight");
  return call.Result(shapes::Embedding(call.check, call.Type(), weight));
}

Ref OneHot(Call& call) {
  Dim classes = call.Size("num_classes");
  if (const Contents most =
          classes == -1 ? FoldReduction(call.machine, "max", call.Data()) : Contents()) {
    classes = call.machine.ToDim(most->front()) + 1;
  }
  if (classes == -1) call.machine.Lose("the number of classes of one_hot depends on data");
  if (!call.is_mindspore()) return call.Result(shapes::OneHot(call.check, call.Type(), classes));
  if (call.Int("axis") != -1) call.GiveUp();
  return call.Result(shapes::OneHot(call.check, call.Type().WithDType(DType::kInt64), classes)
                         .WithDType(call.Data("on_value").type.dtype));
}

Ref SegmentSum(Call& call) {
  const TensorType input = call.Type();
  const TensorType segments = call.Type("segment_ids");
  if (!input.ranked || !segments.ranked || segments.rank() > input.rank())
    return call.Result(TensorType(input.dtype));
  Shape shape = {call.Size("num_segments")};
  shape.insert(shape.end(), input.shape.begin() + segments.rank(), input.shape.end());
  return call.Result({input.dtype, shape});
}

constexpr Binding kBindings[] = {
    {kRule, "__getitem__:getitem", "input index", GetItem},
    {kRule, "__setitem__:setitem", "input index value", SetItem},
    {kRule, "select", "input dim index", Select},
    {kAll, "narrow", "input dim|axis start length", Narrow},
    {kOps, "slice", "input begin size", SliceBlock},
    {kAll, "index_select", "input dim|axis index", IndexSelect},
    {kOps, "gather", "input|input_params index|input_indices dim|axis batch_dims", Take},
    {kRule | kMethod, "take", "input index|indices dim|axis mode", Take},
    {kRule, "take_positions:take", "input index", Take},
    {kRule, "gather", "input dim|axis index sparse_grad", Gather},
    {kMindSpore, "gather_elements:gather", "input dim index", Gather},
    {kMethod, "gather", "input dim|input_indices index axis", GatherMethod},
    {kRule | kMethod, "scatter scatter_add scatter_reduce",
     "input dim|axis index src|value reduce include_self", Scatter},
    {kOps, "tensor_scatter_elements:scatter", "input index|indices src|updates dim|axis reduction",
     Scatter},
    {kRule, "index_add index_copy index_reduce",
     "input dim index source|tensor reduce alpha include_self", IndexUpdate},
    {kRule, "index_fill", "input dim index value", SameType},
    {kRule, "index_put put put_positions:put", "input indices|index values|source accumulate",
     SameType},
    {kOps, "tensor_scatter_update tensor_scatter_add tensor_scatter_min tensor_scatter_max",
     "input indices updates", SameType},
    {kAll, "masked_select", "input mask", MaskedSelect},
    {kRule, "masked_scatter", "input mask source", MaskedScatter},
    {kAll, "nonzero argwhere:nonzero", "input as_tuple", Nonzero},
    {kRule, "unique", "input sorted return_inverse return_counts dim", Unique},
    {kRule, "unique_consecutive", "input return_inverse return_counts dim", Unique, 1},
    {kFunctions, "searchsorted", "sorted_sequence input|values out_int32 right side sorter",
     Search},
    {kRule, "bucketize", "input boundaries out_int32 right", Search},
    {kRule, "bincount", "input weights minlength", CountBins},
    {kRule, "tril_indices triu_indices", "row col offset dtype", TriangleIndices},
    {kRule, "isin", "input|elements test_elements assume_unique invert", Membership},
    {kRule, "histc", "input bins=100 min max", Histogram},
    {kFunctions, "embedding",
     "input weight|embedding_table padding_idx max_norm norm_type scale_grad_by_freq sparse",
     Embedding},
    {kRule, "one_hot", "input|tensor num_classes=-1", OneHot},
    {kOps, "one_hot", "input|indices num_classes|depth on_value=1 off_value axis=-1", OneHot},
    {kOps, "unsorted_segment_sum", "input segment_ids num_segments", SegmentSum},
};

}  // namespace

Bindings IndexingBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

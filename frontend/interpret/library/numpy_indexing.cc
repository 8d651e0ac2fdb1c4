// Subscripts of NumPy's arrays.

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "analysis/shapes/indexing.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Places = std::optional<std::vector<int64_t>>;

struct Selection {
  TensorType type;
  Places places;
  bool is_copy = false;
};

std::optional<shapes::IndexItem> ReadItem(Machine& m, Ref item) {
  if (item.is_none()) return shapes::NewAxis();
  if (item == m.ellipsis()) return shapes::Ellipsis();
  if (const Object* slice = As(item, Layout::kSlice)) {
    const auto bound = [&](size_t i) {
      return Slot(slice, i).is_none() ? std::nullopt
                                      : std::optional(m.ToDim(Unbox(Slot(slice, i))));
    };
    return shapes::Slice{bound(0), bound(1), bound(2).value_or(1)};
  }
  const std::optional<Array> array = ReadArray(m, item);
  if (!array || !array->type.ranked || !array->type.dtype) return std::nullopt;
  const bool is_mask = array->type.dtype == DType::kBool;
  if (!is_mask && array->type.rank() == 0)
    return array->contents ? m.ToDim(array->contents->front()) : Dim();
  shapes::TensorIndex index{.type = array->type.WithDType(is_mask ? DType::kBool : DType::kInt64)};
  if (is_mask && array->contents && std::ranges::all_of(*array->contents, &Ref::is_bool)) {
    index.selected = std::ranges::count(*array->contents, Ref::Bool(true));
  }
  return index;
}

// The positions that one item picks along an axis of that size.
Places Positions(Machine& m, Ref item, int64_t size) {
  if (As(item, Layout::kSlice) != nullptr) {
    item = m.Collect(m.types().list, m.GetItem(m.Call(m.types().range, {Ref::Int(size)}), item));
  }
  const std::optional<Array> array = ReadArray(m, item);
  if (!array || !array->contents || array->type.rank() > 1) return std::nullopt;
  const bool is_mask = array->type.dtype == DType::kBool;
  if (is_mask && array->type.shape != Shape{size}) return std::nullopt;
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(*array->contents); ++i) {
    const Ref element = (*array->contents)[i];
    const int64_t number = element.integer();
    if (!element.is_int() || (!is_mask && (number < -size || number >= size))) return std::nullopt;
    if (!is_mask || number != 0) positions.push_back(is_mask ? i : (number + size) % size);
  }
  return positions;
}

// For items that each pick along one axis, independently of the others.
Places PlacesOf(Machine& m, const std::vector<int64_t>& sizes, const Refs& items) {
  const std::vector<int64_t> strides = StridesOf(sizes);
  const Ref whole = m.Call(m.types().slice, {Ref::None()});
  Refs per_axis;
  for (const Ref item : items) {
    if (!item.is_none()) per_axis.push_back(item);
  }
  auto gap = std::ranges::find(per_axis, m.ellipsis());
  if (gap != per_axis.end()) gap = per_axis.erase(gap);
  if (per_axis.size() > sizes.size()) return std::nullopt;
  per_axis.insert(gap, sizes.size() - per_axis.size(), whole);
  std::vector<int64_t> places = {0};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const Places positions = Positions(m, per_axis[axis], sizes[axis]);
    if (!positions) return std::nullopt;
    std::vector<int64_t> finer;
    for (const int64_t place : places) {
      for (const int64_t position : *positions) finer.push_back(place + position * strides[axis]);
    }
    places = std::move(finer);
  }
  return places;
}

Selection Select(Machine& m, shapes::Check& check, const Array& array, Ref index) {
  const Object* tuple = As(index, Layout::kTuple);
  if (tuple != nullptr && tuple->is_vague) return {};
  const Refs given = tuple != nullptr ? tuple->items : Refs{index};
  std::vector<shapes::IndexItem> items;
  for (const Ref each : given) {
    const std::optional<shapes::IndexItem> item = ReadItem(m, each);
    if (!item) return {};
    items.push_back(*item);
  }
  const auto is_array = [](const shapes::IndexItem& item) {
    return std::holds_alternative<shapes::TensorIndex>(item);
  };
  Selection selection{.is_copy = std::ranges::any_of(items, is_array)};
  // Beside an array, NumPy takes an integer for an array too. PyTorch does not.
  for (shapes::IndexItem& item : items) {
    if (selection.is_copy && std::holds_alternative<Dim>(item)) {
      item = shapes::TensorIndex{.type = {DType::kInt64, {1}}};
    }
  }
  selection.type = shapes::Subscript(check, array.type, items, shapes::Steps::kAny);
  const auto sizes = SmallShape(array.type);
  if (check.ok() && array.contents && sizes && SmallShape(selection.type) &&
      std::ranges::count_if(items, is_array) <= 1) {
    selection.places = PlacesOf(m, *sizes, given);
  }
  return selection;
}

Ref GetItem(Machine& m, shapes::Check& check, const Array& array, const Args& args) {
  const Selection selection = Select(m, check, array, args[1]);
  if (!selection.type.ranked) {
    // It may be a view, through which the array can change unseen.
    if (Tensor* base = AsArray(m, args[0])) WriteElements(m, base, {}, {});
    return Ref::Unknown();
  }
  const Ref view = NewView(m, args[0], selection.type, selection.places);
  return selection.is_copy ? NewArrayOrScalar(m, ReadArray(m, view).value_or(Array())) : view;
}

Ref SetItem(Machine& m, const Args& args) {
  Tensor* target = AsArray(m, args[0]);
  const std::optional<Array> array = ReadArray(m, args[0]);
  if (target == nullptr || !array) return Ref::None();
  shapes::Check check(m.conditions());
  const Selection selection = array->contents ? Select(m, check, *array, args[1]) : Selection();
  const std::optional<Array> value = selection.places ? ReadArray(m, args[2]) : std::nullopt;
  WriteElements(m, target, selection.places,
                value ? Stretch(*value, selection.type) : std::nullopt);
  return Ref::None();
}

Ref Length(Machine& m, const Args& args) {
  const TensorType type = ReadArray(m, args[0]).value_or(Array()).type;
  return type.ranked && type.rank() > 0 ? m.FromDim(type[0]) : Ref::SomeInt();
}

// State: the array, the place.
Step NextRow(Machine& m, Refs& state) {
  const Ref array = state[0];
  const Ref length = Length(m, {.positional = {&array, 1}});
  if (!length.is_int() || !state[1].is_int()) return Step::Vague();
  const int64_t place = state[1].integer();
  if (place >= length.integer()) return Step::Done();
  state[1] = Ref::Int(place + 1);
  return Step::Item(m.GetItem(array, Ref::Int(place)));
}

// Changes the elements of its first argument, and not the shape.
Ref Overwrite(Machine& m, const Args& args) {
  Tensor* array = AsArray(m, args[0]);
  if (array == nullptr) return m.CallUnknown(args);
  WriteElements(m, array, {}, {});
  return Ref::None();
}

constexpr ArrayFunction kFunctions[] = {{"__getitem__", GetItem, ArrayFunction::Home::kMethod}};

}  // namespace

void DefineArrayIndexing(Machine& m, const Numpy& numpy) {
  DefineArrayFunctions(m, numpy, kFunctions);
  m.Define(numpy.array, {{"__contains__", [](Machine&, const Args&) { return Ref::SomeBool(); }},
                         {"__iter__",
                          [](Machine& m, const Args& args) -> Ref {
                            return m.NewIterator(NextRow, {args[0], Ref::Int(0)});
                          }},
                         {"__len__", Length},
                         {"__setitem__", SetItem}});
  DefineAll(m, numpy.array, {"fill", "partition", "put", "sort"}, Overwrite);
  DefineAll(m, numpy.module, {"copyto", "fill_diagonal", "put"}, Overwrite);
}

}  // namespace sporeport::interpret::library

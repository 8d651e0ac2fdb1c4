#include "frontend/interpret/library/array.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "analysis/shapes/check.h"
#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using analysis::TensorType;

// After the machine's item, an array with known contents has a list of elements, which its views
// share, and a tuple of its own places in that list.
constexpr size_t kStorage = 1;
constexpr size_t kPlaces = 2;

int BitsOf(DType dtype) {
  const int place = static_cast<int>(dtype) - static_cast<int>(DType::kUint8);
  return 8 << (place / 2);
}
bool IsUnsigned(DType dtype) { return IsInteger(dtype) && DTypeName(dtype).starts_with('u'); }

Ref Cast(Machine& m, Ref number, std::optional<DType> dtype) {
  if (!dtype || IsComplex(*dtype)) return Ref::Unknown();
  if (dtype == DType::kBool) return Ref::Bool(m.Test(number));
  if (IsFloating(*dtype)) {
    if (dtype == DType::kFloat64 && number.tag() == Ref::Tag::kSomeInt) {
      return m.Binary(Op::kDiv, number, Ref::Int(1));
    }
    if (dtype == DType::kFloat64 && number.is_any_float()) return number;
    if (!number.is_number() || dtype < DType::kFloat32) return Ref::SomeFloat();
    return Ref::Float(dtype == DType::kFloat32 ? static_cast<float>(number.number())
                                               : number.number());
  }
  if (number.is_float() && !std::isfinite(number.number())) return Ref::SomeInt();
  if (number.is_any_float()) number = m.Round(number, Machine::Rounding::kTowardZero);
  if (number.tag() == Ref::Tag::kSomeInt && dtype >= DType::kInt32) return number;
  if (!number.is_int()) return Ref::SomeInt();
  const int64_t value = number.integer();
  const int spare = BitsOf(*dtype) - (IsUnsigned(*dtype) ? 0 : 1);
  const bool fits = value < 0 ? !IsUnsigned(*dtype) && (~value >> spare) == 0
                              : spare == 64 || (value >> spare) == 0;
  return fits ? Ref::Int(value) : Ref::SomeInt();
}

std::optional<std::vector<int64_t>> PlacesOf(const Tensor* array) {
  const Object* storage = AsSequence(Slot(array, kStorage));
  const Object* tuple = AsSequence(Slot(array, kPlaces));
  if (storage == nullptr || tuple == nullptr) return std::nullopt;
  std::vector<int64_t> places;
  for (const Ref place : tuple->items) {
    if (!place.is_int() || place.integer() >= std::ssize(storage->items)) return std::nullopt;
    places.push_back(place.integer());
  }
  return places;
}

Tensor* Allocate(Machine& m, const TensorType& type, Ref storage, std::span<const int64_t> places) {
  Tensor* array = m.NewTensor(MemberClass(m, "numpy", PY_NAME("ndarray")),
                              type.ToValue(m.values(), analysis::ValueKind::kArray));
  if (storage.is_absent()) return array;
  Refs numbers;
  for (const int64_t place : places) numbers.push_back(Ref::Int(place));
  array->items.insert(array->items.end(), {storage, m.NewTuple(numbers)});
  return array;
}

Array ReadTensor(Machine& m, Tensor* tensor) {
  Array array{.type = TensorType::Of(m.values(), tensor->value())};
  const auto places = AsArray(m, tensor) != nullptr ? PlacesOf(tensor) : std::nullopt;
  if (!places || array.type.element_count() != analysis::Dim(std::ssize(*places))) return array;
  array.contents.emplace();
  for (const int64_t place : *places) {
    array.contents->push_back(tensor->items[kStorage].object()->items[place]);
  }
  return array;
}

std::optional<Array> Read(Machine& m, Ref value, int depth) {
  if (Tensor* tensor = AsTensor(value)) return ReadTensor(m, tensor);
  if (value.is_unknown()) return Array();
  const Ref number = Unbox(value);
  if (number.is_any_int() || number.is_any_float()) {
    const bool is_bool = number.is_bool() || number.tag() == Ref::Tag::kSomeBool;
    const DType plain =
        is_bool ? DType::kBool : (number.is_any_int() ? DType::kInt64 : DType::kFloat64);
    return Array{{ScalarDType(value).value_or(plain), {}}, {{number}}};
  }
  if (!As(value, Layout::kList) && !As(value, Layout::kTuple) && !As(value, Layout::kRange)) {
    return std::nullopt;
  }
  const std::optional<Refs> items = m.Items(value);
  if (!items || depth >= analysis::kMaxRank || !m.Spend(std::ssize(*items))) return Array();
  Array whole{{DType::kFloat64, {}}, std::vector<Ref>()};
  for (size_t i = 0; i < items->size(); ++i) {
    const std::optional<Array> row = Read(m, (*items)[i], depth + 1);
    if (!row) return row;
    const std::optional<DType> dtype =
        i == 0 ? row->type.dtype : Promote(whole.type.dtype, row->type.dtype);
    whole.type = (i == 0 ? row->type : Join(whole.type, row->type)).WithDType(dtype);
    if (!row->contents || (whole.contents && std::ssize(*whole.contents) > kMaxKnownElements)) {
      whole.contents.reset();
    }
    if (whole.contents)
      whole.contents->insert(whole.contents->end(), row->contents->begin(), row->contents->end());
  }
  if (whole.type.ranked) whole.type.shape.insert(whole.type.shape.begin(), std::ssize(*items));
  if (!SmallShape(whole.type)) whole.contents.reset();
  return whole;
}

}  // namespace

Tensor* AsArray(Machine& m, Ref value) {
  Tensor* tensor = AsTensor(value);
  const bool is_array =
      tensor != nullptr && m.values().kind(tensor->value()) == analysis::ValueKind::kArray;
  return is_array ? tensor : nullptr;
}

std::optional<Array> ReadArray(Machine& m, Ref value) { return Read(m, value, 0); }

Ref NewArray(Machine& m, Array array) {
  if (!array.contents || !SmallShape(array.type) ||
      array.type.element_count() != analysis::Dim(std::ssize(*array.contents))) {
    return Allocate(m, array.type, {}, {});
  }
  for (Ref& element : *array.contents) element = Cast(m, element, array.type.dtype);
  std::vector<int64_t> places(array.contents->size());
  std::iota(places.begin(), places.end(), 0);
  return Allocate(m, array.type, m.NewList(*array.contents), places);
}

Ref NewArrayOrScalar(Machine& m, Array array) {
  if (!array.type.ranked) return Ref::Unknown();
  if (array.type.rank() > 0) return NewArray(m, std::move(array));
  const bool is_known = array.contents && array.contents->size() == 1;
  const Ref number = Cast(m, is_known ? array.contents->front() : Ref::Unknown(), array.type.dtype);
  if (!array.type.dtype || array.type.dtype == DType::kBool) return number;
  return Box(m, ScalarClass(m, *array.type.dtype), number);
}

Ref NewView(Machine& m, Ref base, const TensorType& type,
            const std::optional<std::vector<int64_t>>& places) {
  Tensor* array = AsArray(m, base);
  std::optional<std::vector<int64_t>> chosen;
  if (const auto all = array != nullptr ? PlacesOf(array) : std::nullopt; all && places) {
    chosen.emplace();
    for (const int64_t place : *places) chosen->push_back((*all)[place]);
  }
  if (type.ranked && type.rank() == 0) {
    Array scalar{.type = type};
    if (chosen && !chosen->empty())
      scalar.contents = {array->items[kStorage].object()->items[chosen->front()]};
    return NewArrayOrScalar(m, scalar);
  }
  // A view of unknown places has no contents, yet a write to it must reach the storage.
  const bool shares = array != nullptr && AsSequence(Slot(array, kStorage)) != nullptr;
  return Allocate(m, type, shares ? array->items[kStorage] : Ref(),
                  chosen.value_or(std::vector<int64_t>()));
}

void WriteElements(Machine& m, Tensor* array, const std::optional<std::vector<int64_t>>& places,
                   const std::optional<std::vector<Ref>>& elements) {
  Object* storage = AsSequence(Slot(array, kStorage));
  if (storage == nullptr) return;
  const Array before = ReadTensor(m, array);
  const auto all = PlacesOf(array);
  if (!before.contents || !all || !places || !elements) return m.MakeVague(storage);
  m.Write(storage);
  for (size_t i = 0; i < places->size(); ++i) {
    storage->items[(*all)[(*places)[i]]] = Cast(m, (*elements)[i], before.type.dtype);
  }
}

std::optional<DType> ScalarDType(Ref value) {
  const Object* boxed = As(value, Layout::kBoxed);
  if (boxed == nullptr || boxed->type->data <= 0) return std::nullopt;
  return static_cast<DType>(boxed->type->data - 1);
}

Class* ScalarClass(Machine& m, DType dtype) {
  return MemberClass(m, "numpy", Name(DTypeName(dtype)));
}

std::optional<DType> ReadDType(Machine& m, Ref value) {
  if (const Object* dtype = As(value, Layout::kInstance)) value = m.Field(dtype, PY_NAME("type"));
  const Class* type = AsClass(value);
  if (type == nullptr ? !value.is_str() : !type->is_library) return std::nullopt;
  const std::string_view name = type != nullptr ? type->name.text() : value.text();
  if (name == "int") return DType::kInt64;
  if (name == "float" || name == "double" || name == "d") return DType::kFloat64;
  if (name == "f") return DType::kFloat32;
  return ParseDType(name);
}

std::optional<DType> Promote(std::optional<DType> a, std::optional<DType> b) {
  if (!a || !b) return std::nullopt;
  const auto [low, high] = std::minmax(*a, *b);
  if (low == high || low == DType::kBool) return high;
  if (IsComplex(high) || high == DType::kBfloat16) return std::nullopt;
  if (IsFloating(high)) {
    if (IsFloating(low) || BitsOf(low) == 8) return high;
    return BitsOf(low) == 16 ? std::max(high, DType::kFloat32) : DType::kFloat64;
  }
  // Each unsigned type comes just before the signed one of its width.
  if (IsUnsigned(low) == IsUnsigned(high) || (IsUnsigned(low) && BitsOf(low) < BitsOf(high)))
    return high;
  if (BitsOf(high) == 64) return DType::kFloat64;
  return static_cast<DType>(static_cast<int>(high) + (IsUnsigned(high) ? 3 : 2));
}

std::optional<std::vector<int64_t>> SmallShape(const TensorType& type) {
  const std::optional<int64_t> count = type.element_count().constant();
  if (!count || *count > kMaxKnownElements) return std::nullopt;
  std::vector<int64_t> sizes;
  for (const analysis::Dim dim : type.shape) {
    const int64_t size = dim.constant().value_or(-1);
    if (size < 0 || size > kMaxKnownElements) return std::nullopt;
    sizes.push_back(size);
  }
  return sizes;
}

std::vector<int64_t> Walk(std::span<const int64_t> sizes, std::span<const int64_t> strides,
                          int64_t start) {
  if (std::ranges::count(sizes, 0) > 0) return {};
  std::vector<int64_t> places = {start};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    std::vector<int64_t> finer;
    for (const int64_t place : places) {
      for (int64_t i = 0; i < sizes[axis]; ++i) finer.push_back(place + i * strides[axis]);
    }
    places = std::move(finer);
  }
  return places;
}

std::vector<int64_t> StridesOf(std::span<const int64_t> sizes) {
  std::vector<int64_t> strides(sizes.size(), 1);
  for (size_t axis = sizes.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * sizes[axis - 1];
  }
  return strides;
}

std::optional<std::vector<Ref>> Stretch(const Array& array, const TensorType& to) {
  const auto from = SmallShape(array.type);
  const auto sizes = SmallShape(to);
  if (!array.contents || !from || !sizes || from->size() > sizes->size()) return std::nullopt;
  const size_t added = sizes->size() - from->size();
  std::vector<int64_t> strides = StridesOf(*from);
  for (size_t axis = 0; axis < from->size(); ++axis) {
    if ((*from)[axis] == 1) {
      strides[axis] = 0;
    } else if ((*from)[axis] != (*sizes)[axis + added]) {
      return std::nullopt;
    }
  }
  strides.insert(strides.begin(), added, 0);
  std::vector<Ref> elements;
  for (const int64_t place : Walk(*sizes, strides)) elements.push_back((*array.contents)[place]);
  return elements;
}

}  // namespace sporeport::interpret::library

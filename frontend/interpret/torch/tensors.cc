#include "frontend/interpret/torch/tensors.h"

#include <cmath>
#include <limits>

#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

// The items of a tracked tensor. A storage has one, its stamp.
enum Item : uint8_t { kStorage = 1, kStamp, kElements, kItemCount };

constexpr int kMaxNesting = 16;

constexpr std::pair<std::string_view, DType> kTensorClasses[] = {
    {"FloatTensor", DType::kFloat32}, {"DoubleTensor", DType::kFloat64},
    {"HalfTensor", DType::kFloat16},  {"BFloat16Tensor", DType::kBfloat16},
    {"LongTensor", DType::kInt64},    {"IntTensor", DType::kInt32},
    {"ShortTensor", DType::kInt16},   {"CharTensor", DType::kInt8},
    {"ByteTensor", DType::kUint8},    {"BoolTensor", DType::kBool},
    {"Tensor", DType::kFloat32}};

Object* StorageOf(Ref value) {
  const Tensor* tensor = AsTensor(value);
  if (tensor == nullptr || tensor->items.size() != kItemCount) return nullptr;
  Object* storage = As(tensor->items[kStorage], Layout::kInstance);
  return storage != nullptr && storage->items.size() == 1 ? storage : nullptr;
}

Ref CastElement(Ref element, DType dtype) {
  if (dtype == DType::kBool) {
    return element.is_number() ? Ref::Bool(element.number() != 0) : Ref::SomeBool();
  }
  if (dtype == DType::kInt64 && element.tag() == Ref::Tag::kSomeInt) return element;
  if (!element.is_number()) return SomeNumber(dtype);
  const double number = element.number();
  if (dtype == DType::kFloat64) return Ref::Float(number);
  if (dtype == DType::kFloat32) return Ref::Float(static_cast<float>(number));
  if (dtype == DType::kInt64 && element.is_int()) return Ref::Int(element.integer());
  const bool is_wide = dtype == DType::kInt64 || dtype == DType::kInt32;
  const bool fits = is_wide ? std::abs(number) < std::numeric_limits<int32_t>::max()
                            : IsInteger(dtype) && number >= 0 && number < 128;
  return fits ? Ref::Int(static_cast<int64_t>(number)) : SomeNumber(dtype);
}

void Store(Machine& machine, Tensor* tensor, Object* storage, const Contents& contents) {
  const TensorType type = TypeOf(machine, tensor);
  Ref elements = Ref::None();
  if (contents && type.dtype && type.element_count() == static_cast<int64_t>(contents->size())) {
    Object* tuple = machine.NewTuple(*contents);
    for (Ref& element : tuple->items) element = CastElement(element, *type.dtype);
    elements = tuple;
  }
  tensor->items = {tensor->items[0], storage, storage->items[0], elements};
}

// Python's floats count as float32, and NumPy's scalars keep their dtypes.
Array ReadNested(Machine& machine, Ref value, int depth) {
  if (AsFrameworkTensor(machine, value)) return {TypeOf(machine, value), ContentsOf(value)};
  if (value.is_any_float()) return {{DType::kFloat32, {}}, {{value}}};
  const Object* sequence = AsSequence(value);
  if (sequence == nullptr) return library::ReadArray(machine, value).value_or(Array());
  if (sequence->items.empty()) return {{DType::kFloat32, {0}}, std::vector<Ref>()};
  if (depth > kMaxNesting || !machine.Spend(static_cast<int64_t>(sequence->items.size())))
    return {};

  Array whole = ReadNested(machine, sequence->items[0], depth + 1);
  for (size_t i = 0; i < sequence->items.size(); ++i) {
    Array part = i == 0 ? whole : ReadNested(machine, sequence->items[i], depth + 1);
    // In a list, a tensor of one element counts as a number.
    if (AsFrameworkTensor(machine, sequence->items[i]) && part.type.element_count() == 1 &&
        !Runtime::Of(machine).InMindSpore()) {
      part.type.shape.clear();
    }
    if (i == 0) {
      whole = part;
      continue;
    }
    const auto dtype = analysis::shapes::PromoteAll({{whole.type, part.type}});
    whole.type = analysis::Join(whole.type, part.type).WithDType(dtype);
    if (whole.contents && part.contents && whole.contents->size() < library::kMaxKnownElements) {
      whole.contents->insert(whole.contents->end(), part.contents->begin(), part.contents->end());
    } else {
      whole.contents.reset();
    }
  }
  if (whole.type.ranked) {
    whole.type.shape.insert(whole.type.shape.begin(), static_cast<int64_t>(sequence->items.size()));
  }
  return whole;
}

std::optional<DType> DTypeOfTypeName(std::string_view path) {
  for (const auto& [name, dtype] : kTensorClasses) {
    if (path.substr(path.rfind('.') + 1) == name) return dtype;
  }
  return std::nullopt;
}

}  // namespace

Tensor* AsFrameworkTensor(Machine& machine, Ref value) {
  Tensor* tensor = AsTensor(value);
  const bool fits =
      tensor != nullptr && machine.values().kind(tensor->value()) != analysis::ValueKind::kArray;
  return fits ? tensor : nullptr;
}

TensorType TypeOf(Machine& machine, Ref value) {
  const Tensor* tensor = AsTensor(value);
  return tensor == nullptr ? TensorType() : TensorType::Of(machine.values(), tensor->value());
}

Array ReadData(Machine& machine, Ref value) { return ReadNested(machine, value, 0); }

Tensor* NewConstant(Machine& machine, const Array& array) {
  Tensor* tensor =
      machine.NewTensor(ClassesOf(machine).tensor, array.type.ToValue(machine.values()));
  if (array.contents) Track(machine, tensor, array.contents);
  return tensor;
}

Contents ContentsOf(Ref tensor) {
  const Object* storage = StorageOf(tensor);
  if (storage == nullptr || storage->is_vague || tensor.object()->is_vague) return std::nullopt;
  const Refs& items = tensor.object()->items;
  const Object* elements = AsSequence(items[kElements]);
  if (elements == nullptr || !items[kStamp].is_int() || items[kStamp] != storage->items[0]) {
    return std::nullopt;
  }
  return std::vector<Ref>(elements->items.begin(), elements->items.end());
}

void Track(Machine& machine, Tensor* tensor, const Contents& contents) {
  if (!library::SmallShape(TypeOf(machine, tensor))) return;
  Object* storage = machine.New(ClassesOf(machine).storage);
  storage->items = {Ref::Int(0)};
  Store(machine, tensor, storage, contents);
}

void TrackView(Machine& machine, Tensor* view, Ref base, const Contents& contents) {
  if (Object* storage = StorageOf(base)) Store(machine, view, storage, contents);
}

void Rewrite(Machine& machine, Tensor* tensor, const Contents& contents) {
  Object* storage = StorageOf(tensor);
  if (storage == nullptr || machine.raising()) return;
  if (storage->items[0].is_int()) {
    machine.Write(storage);
    storage->items[0] = Ref::Int(storage->items[0].integer() + 1);
  }
  if (!contents) return;
  machine.Write(tensor);
  Store(machine, tensor, storage, contents);
}

void Untrack(Machine& machine, Tensor* tensor) {
  if (tensor->items.size() == 1) return;
  machine.Write(tensor);
  tensor->items.resize(1);
}

Contents Filled(const TensorType& type, Ref element) {
  if (!library::SmallShape(type)) return std::nullopt;
  return std::vector<Ref>(*type.element_count().constant(), element);
}

Ref ScalarOf(Machine& machine, Ref value) {
  if (AsTensor(value) == nullptr) return Unbox(value);
  const Array array = ReadData(machine, value);
  if (array.contents && array.contents->size() == 1) return array.contents->front();
  return SomeNumber(array.type.dtype);
}

Ref SomeNumber(std::optional<DType> dtype) {
  if (!dtype || IsComplex(*dtype)) return Ref::Unknown();
  if (*dtype == DType::kBool) return Ref::SomeBool();
  return IsInteger(*dtype) ? Ref::SomeInt() : Ref::SomeFloat();
}

Ref DTypeValue(Machine& machine, std::optional<DType> dtype) {
  return dtype ? Ref(Runtime::Of(machine).dtype(*dtype)) : Ref::Unknown();
}

std::optional<DType> ReadDType(Machine& machine, Ref value) {
  if (const Object* object = value.object(); object && object->type == ClassesOf(machine).dtype) {
    if (!object->items[0].is_int()) return std::nullopt;
    return static_cast<DType>(object->items[0].integer());
  }
  const Class* type = AsClass(value);
  if (value.is_str() || (type != nullptr && type->is_library)) {
    if (auto dtype = DTypeOfTypeName(type ? type->name.text() : value.text())) return dtype;
  }
  return value.is_given() ? library::ReadDType(machine, value) : std::nullopt;
}

std::string_view TensorClassName(DType dtype) {
  for (const auto& [name, held] : kTensorClasses) {
    if (held == dtype) return name;
  }
  return {};
}

Ref ShapeValue(Machine& machine, const TensorType& type) {
  Runtime& runtime = Runtime::Of(machine);
  Class* kind = runtime.uses_pytorch() ? runtime.classes().size : machine.types().tuple;
  if (!type.ranked) return machine.NewVague(kind);
  Object* shape = machine.New(kind);
  for (const Dim size : type.shape) shape->items.push_back(machine.FromDim(size));
  return shape;
}

}  // namespace sporeport::interpret::torch

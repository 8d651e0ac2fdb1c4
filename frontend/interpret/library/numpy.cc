// The module numpy: its classes, and what reads an array as Python values.

#include "frontend/interpret/library/numpy.h"

#include <limits>
#include <numbers>
#include <optional>
#include <vector>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Home = ArrayFunction::Home;

Ref CallArrayFunction(Machine& m, const Args& args) {
  const std::optional<Array> array = ReadOperand(m, args[0]);
  if (args.Named("out").is_given()) return m.CallUnknown(args);
  if (!array || args.Named("order").is_given() || args.Named("where").is_given())
    return Ref::Unknown();
  shapes::Check check(m.conditions());
  const Ref result = RowOf<ArrayFunction>(args).function(m, check, *array, args);
  return check.ok() ? result : m.Lose("NumPy may refuse these shapes");
}

Ref DTypeValue(Machine& m, std::optional<DType> dtype) {
  if (!dtype) return Ref::Unknown();
  return NewInstance(
      m, MemberClass(m, "numpy", PY_NAME("dtype")),
      {{PY_NAME("type"), ScalarClass(m, *dtype)}, {PY_NAME("name"), Ref::Str(DTypeName(*dtype))}});
}

Ref Element(Machine& m, const Array& array, size_t place) {
  if (array.contents) return (*array.contents)[place];
  return Unbox(NewArrayOrScalar(m, {.type = {array.type.dtype, {}}}));
}

Ref Item(Machine& m, shapes::Check&, const Array& array, const Args& args) {
  return array.type.element_count() == 1 && args.size() == 1 ? Element(m, array, 0)
                                                             : Ref::Unknown();
}

Ref ToList(Machine& m, shapes::Check&, const Array& array, const Args&) {
  const auto sizes = SmallShape(array.type);
  if (!sizes || array.type.element_count() == 0) {
    return array.type.shape == Shape{0} ? m.NewList() : Ref::Unknown();
  }
  std::vector<Ref> level(*array.type.element_count().constant());
  for (size_t i = 0; i < level.size(); ++i) level[i] = Element(m, array, i);
  for (size_t axis = sizes->size(); axis-- > 0;) {
    std::vector<Ref> lists;
    for (size_t i = 0; i < level.size(); i += (*sizes)[axis]) {
      lists.emplace_back(m.NewList(std::span(level).subspan(i, (*sizes)[axis])));
    }
    level = std::move(lists);
  }
  return level[0];
}

template <Class* Types::* kType>
Ref Convert(Machine& m, shapes::Check& check, const Array& array, const Args& args) {
  return m.Call(m.types().*kType, {Item(m, check, array, args)});
}

// Gives a scalar for a scalar.
Ref Converted(Machine& m, Ref original, const Array& array, std::optional<DType> dtype) {
  const auto make = AsArray(m, original) != nullptr ? NewArray : NewArrayOrScalar;
  return make(m, {array.type.WithDType(dtype), array.contents});
}

Ref Copy(Machine& m, shapes::Check&, const Array& array, const Args& args) {
  return Converted(m, args[0], array, array.type.dtype);
}

Ref AsType(Machine& m, shapes::Check&, const Array& array, const Args& args) {
  return Converted(m, args[0], array, ReadDType(m, args.Get(1, "dtype")));
}

Ref ShapeOf(Machine& m, shapes::Check&, const Array& array, const Args&) {
  return SizesTuple(m, array.type);
}

Ref RankOf(Machine&, shapes::Check&, const Array& array, const Args&) {
  return array.type.ranked ? Ref::Int(array.type.rank()) : Ref::SomeInt();
}

Ref SizeOf(Machine& m, shapes::Check&, const Array& array, const Args& args) {
  return args.size() + args.keywords.size() > 1 ? Ref::SomeInt()
                                                : m.FromDim(array.type.element_count());
}

Ref DTypeOf(Machine& m, shapes::Check&, const Array& array, const Args&) {
  return DTypeValue(m, array.type.dtype);
}

constexpr ArrayFunction kFunctions[] = {
    {"__bool__", Convert<&Types::boolean>, Home::kMethod},
    {"__copy__", Copy, Home::kMethod},
    {"__deepcopy__", Copy, Home::kMethod},
    {"__float__", Convert<&Types::floating>, Home::kMethod},
    {"__index__", Item, Home::kMethod},
    {"__int__", Convert<&Types::integer>, Home::kMethod},
    {"astype", AsType, Home::kMethod},
    {"copy", Copy, Home::kBoth},
    {"dtype", DTypeOf, Home::kMethod},
    {"item", Item, Home::kMethod},
    {"ndim", RankOf, Home::kBoth},
    {"shape", ShapeOf, Home::kBoth},
    {"size", SizeOf, Home::kBoth},
    {"tolist", ToList, Home::kMethod},
};

Ref NewScalar(Machine& m, const Args& args) {
  const std::optional<Array> array = ReadArray(m, args[1].Or(Ref::Int(0)));
  if (!array) return Ref::Unknown();
  return NewArrayOrScalar(m, {array->type.WithDType(ReadDType(m, args[0])), array->contents});
}

// Unlike NumPy's, the integers derive from int, so that whatever takes an int takes them.
void DefineScalars(Machine& m, const Numpy& numpy) {
  m.Define(numpy.scalar, {{"__new__", NewScalar}, {"__init__", Ignore}});
  Class* number = DefineClass(m, numpy.module, "number", {numpy.scalar});
  Class* integer = DefineClass(m, numpy.module, "integer", {number});
  Class* floating = DefineClass(m, numpy.module, "floating", {number});
  for (int i = 0; i <= static_cast<int>(DType::kComplex128); ++i) {
    const auto dtype = static_cast<DType>(i);
    const std::string_view name = DTypeName(dtype);
    Class* type = IsInteger(dtype)    ? m.NewClass(name, {integer, m.types().integer})
                  : IsFloating(dtype) ? m.NewClass(name, {floating, m.types().floating})
                                      : m.NewClass(name, {numpy.scalar});
    type->data = i + 1;
    m.Define(numpy.module, name, type);
  }
  const std::pair<std::string_view, DType> aliases[] = {
      {"bool_", DType::kBool}, {"double", DType::kFloat64}, {"half", DType::kFloat16},
      {"int_", DType::kInt64}, {"intc", DType::kInt32},     {"intp", DType::kInt64},
      {"long", DType::kInt64}, {"single", DType::kFloat32}, {"float", DType::kFloat64},
      {"int", DType::kInt64}};
  for (const auto& [alias, dtype] : aliases) {
    m.Define(numpy.module, alias, m.Field(numpy.module, Name(DTypeName(dtype))));
  }
}

Truth SameDType(Machine& m, const Args& args) {
  const std::optional<DType> a = ReadDType(m, args[0]);
  const std::optional<DType> b = ReadDType(m, args[1]);
  return a && b ? TruthOf(a == b) : Truth::kMaybe;
}

template <typename Number>
Ref Limits(Machine& m, DType dtype) {
  using Range = std::numeric_limits<Number>;
  const auto scalar = [&](Number number) {
    if constexpr (Range::is_integer) return Ref::Int(number);
    return Box(m, ScalarClass(m, dtype), Ref::Float(static_cast<double>(number)));
  };
  return NewInstance(m, m.NewClass("finfo"),
                     {{PY_NAME("eps"), scalar(Range::epsilon())},
                      {PY_NAME("bits"), Ref::Int(8 * sizeof(Number))},
                      {PY_NAME("resolution"), Ref::SomeFloat()},
                      {PY_NAME("tiny"), scalar(Range::min())},
                      {PY_NAME("min"), scalar(Range::lowest())},
                      {PY_NAME("max"), scalar(Range::max())}});
}

Ref DescribeType(Machine& m, const Args& args) {
  const std::optional<DType> dtype = ReadDType(m, args.Get(0, "dtype"));
  if (dtype == DType::kFloat32) return Limits<float>(m, *dtype);
  if (dtype == DType::kFloat64) return Limits<double>(m, *dtype);
  if (dtype == DType::kInt32) return Limits<int32_t>(m, *dtype);
  return dtype == DType::kInt64 ? Limits<int64_t>(m, *dtype) : Ref::Unknown();
}

void FillNumpy(Machine& m, Object* module) {
  const Numpy numpy = {module, DefineClass(m, module, "ndarray"),
                       DefineClass(m, module, "generic")};
  m.Define(numpy.array, {{"__new__", [](Machine&, const Args&) { return Ref::Unknown(); }}});
  DefineArrayFunctions(m, numpy, kFunctions);
  for (const auto define : {DefineArrayCreation, DefineArrayIndexing, DefineArrayLayout,
                            DefineArrayMaths, DefineArrayReductions}) {
    define(m, numpy);
  }
  for (Class* type : {numpy.array, numpy.scalar}) {
    for (const std::string_view name : {"T", "dtype", "ndim", "shape", "size"}) {
      m.Define(type, name, m.NewProperty(m.Field(type, Name(name))));
    }
  }
  DefineScalars(m, numpy);
  m.Define(
      DefineClass(m, module, "dtype"),
      {{"__new__",
        [](Machine& m, const Args& args) { return DTypeValue(m, ReadDType(m, args[1])); }},
       {"__init__", Ignore},
       {"__eq__", [](Machine& m, const Args& args) { return Ref::Bool(SameDType(m, args)); }},
       {"__ne__", [](Machine& m, const Args& args) { return Ref::Bool(Not(SameDType(m, args))); }},
       {"__str__",
        [](Machine& m, const Args& args) { return m.GetAttr(args[0], PY_NAME("name")); }}});
  DefineAll(m, module, {"finfo", "iinfo"}, DescribeType);
  DefineAll(m, module, {"save", "set_printoptions", "seterr"}, Ignore);
  Reexport(m, module, "math", {"e", "inf", "nan", "pi"});
  m.Define(module, "euler_gamma", Ref::Float(std::numbers::egamma));
  m.Define(module, "newaxis", Ref::None());
}

}  // namespace

void DefineArrayFunctions(Machine& m, const Numpy& numpy,
                          std::span<const ArrayFunction> functions) {
  for (const ArrayFunction& row : functions) {
    Native* native = m.NewNative(row.name, CallArrayFunction, {}, &row);
    if (row.home != Home::kMethod) m.Define(numpy.module, row.name, native);
    if (row.home == Home::kModule) continue;
    for (Class* type : {numpy.array, numpy.scalar}) m.Define(type, row.name, native);
  }
}

std::optional<Array> ReadOperand(Machine& m, Ref value) {
  if (AsTensor(value) != nullptr && AsArray(m, value) == nullptr) return std::nullopt;
  return ReadArray(m, value);
}

std::optional<Shape> ReadSizes(Machine& m, Ref value) {
  if (Unbox(value).is_any_int()) return Shape{m.ToDim(Unbox(value))};
  if (AsSequence(value) == nullptr && AsArray(m, value) == nullptr && !As(value, Layout::kRange)) {
    return std::nullopt;
  }
  const std::optional<Refs> items = m.Items(value);
  if (!items || std::ssize(*items) > analysis::kMaxRank) return std::nullopt;
  Shape sizes;
  for (const Ref item : *items) sizes.push_back(m.ToDim(Unbox(item)));
  return sizes;
}

std::optional<std::vector<int64_t>> ReadAxes(Machine& m, Ref value) {
  const std::optional<Shape> sizes = ReadSizes(m, value);
  if (!sizes) return std::nullopt;
  std::vector<int64_t> axes;
  for (const Dim size : *sizes) {
    const std::optional<int64_t> axis = size.constant();
    if (!axis) return std::nullopt;
    axes.push_back(*axis);
  }
  return axes;
}

std::optional<DType> DTypeOr(Machine& m, Ref value, std::optional<DType> fallback) {
  return value.is_given() ? ReadDType(m, value) : fallback;
}

Ref SizesTuple(Machine& m, const TensorType& type) {
  if (!type.ranked) return m.NewVague(m.types().tuple);
  Refs sizes;
  for (const Dim size : type.shape) sizes.push_back(m.FromDim(size));
  return m.NewTuple(sizes);
}

std::optional<std::vector<int64_t>> AllPlaces(const TensorType& type) {
  const auto sizes = SmallShape(type);
  return sizes ? std::optional(Walk(*sizes, StridesOf(*sizes))) : std::nullopt;
}

void AddNumpy(Machine& m) { m.AddModule("numpy", FillNumpy); }

}  // namespace sporeport::interpret::library

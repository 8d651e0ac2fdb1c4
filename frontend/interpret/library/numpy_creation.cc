// NumPy's functions that make an array from nothing, or from Python values.

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "analysis/shapes/layout.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

constexpr DType kDefault = DType::kFloat64;

// `element` gives each element of a small array from its place.
Ref Tabulate(Machine& m, const TensorType& type, absl::FunctionRef<Ref(int64_t)> element) {
  Array array{.type = type};
  if (const auto places = AllPlaces(type)) {
    array.contents.emplace();
    for (const int64_t place : *places) array.contents->push_back(element(place));
  }
  return NewArray(m, array);
}

TensorType TypeWith(Machine& m, std::optional<DType> dtype, Ref shape) {
  const std::optional<Shape> sizes = ReadSizes(m, shape);
  shapes::Check check(m.conditions());
  const TensorType type = sizes ? shapes::Create(check, dtype, *sizes) : TensorType(dtype);
  return check.ok() ? type : TensorType(dtype);
}

// `zeros` and its like, each also with `_like`.
struct Filling {
  std::string_view name;
  Ref element;  // Absent if it is an argument.
};
constexpr Filling kFillings[] = {
    {"empty", Ref::Unknown()},      {"full", {}},
    {"ones", Ref::Int(1)},          {"zeros", Ref::Int(0)},
    {"empty_like", Ref::Unknown()}, {"full_like", {}},
    {"ones_like", Ref::Int(1)},     {"zeros_like", Ref::Int(0)},
};

Ref Fill(Machine& m, const Args& args) {
  const auto& [name, element] = RowOf<Filling>(args);
  const Array fill = ReadArray(m, element.Or(args.Get(1, "fill_value"))).value_or(Array());
  const Ref dtype = args.Get(element.is_absent() ? 2 : 1, "dtype");
  TensorType type;
  if (!name.ends_with("_like")) {
    type = TypeWith(m, DTypeOr(m, dtype, element.is_absent() ? fill.type.dtype : kDefault),
                    args.Get(0, "shape"));
  } else if (const std::optional<Array> model = ReadArray(m, args[0]);
             model && !args.Named("shape").is_given()) {
    type = model->type.WithDType(DTypeOr(m, dtype, model->type.dtype));
  }
  return NewArray(m, {type, Stretch(fill, type)});
}

template <bool kCopies>
Ref FromValues(Machine& m, const Args& args) {
  const Ref source = args.Get(0, "object");
  std::optional<Array> array = ReadArray(m, source);
  if (!array || args.Named("ndmin").is_given()) return Ref::Unknown();
  const std::optional<DType> dtype = DTypeOr(m, args.Get(1, "dtype"), array->type.dtype);
  if (!kCopies && dtype && dtype == array->type.dtype && AsArray(m, source) != nullptr)
    return source;
  return NewArray(m, {array->type.WithDType(dtype), array->contents});
}

// The one element of a number or of an array that has one.
Ref NumberOf(Machine& m, Ref value) {
  const std::optional<Array> array = ReadArray(m, value);
  return array && array->contents && array->type.rank() == 0 ? array->contents->front()
                                                             : Ref::Unknown();
}

Ref Range(Machine& m, const Args& args) {
  Ref start = args.Get(0, "start");
  Ref stop = args.Get(1, "stop");
  if (!stop.is_given()) stop = std::exchange(start, Ref());
  start = NumberOf(m, start.Or(Ref::Int(0)));
  stop = NumberOf(m, stop);
  const Ref step = NumberOf(m, args.Get(2, "step").Or(Ref::Int(1)));
  const bool is_whole = start.is_any_int() && stop.is_any_int() && step.is_any_int();
  const bool is_typed = !start.is_unknown() && !stop.is_unknown() && !step.is_unknown();
  const std::optional<DType> natural = is_whole ? DType::kInt64 : kDefault;
  const std::optional<DType> dtype =
      DTypeOr(m, args.Get(3, "dtype"), is_typed ? natural : std::nullopt);
  if (!step.is_number() || step.number() == 0) return NewArray(m, {.type = {dtype, {Dim()}}});
  const Ref span = m.Binary(Op::kDiv, m.Binary(Op::kSub, stop, start), step);
  const Dim length = is_whole ? shapes::RangeLength(m.ToDim(start), m.ToDim(stop), step.integer())
                              : Max(m.ToDim(m.Round(span, Machine::Rounding::kUp)), 0);
  // NumPy takes the step to be the difference of the first two elements, in the result's dtype.
  const Ref stride = m.Binary(Op::kSub, m.Binary(Op::kAdd, start, step), start);
  return Tabulate(m, {dtype, {length}}, [&](int64_t i) {
    if (!is_whole && dtype != kDefault) return Ref::Unknown();
    return m.Binary(Op::kAdd, start, m.Binary(Op::kMul, Ref::Int(i), stride));
  });
}

Ref Spaced(Machine& m, const Args& args) {
  const Ref start = NumberOf(m, args.Get(0, "start"));
  const Ref stop = NumberOf(m, args.Get(1, "stop"));
  const Ref count = Unbox(args.Get(2, "num").Or(Ref::Int(50)));
  const std::optional<bool> has_end = FlagOr(m, args.Get(3, "endpoint"), true);
  if (start.is_unknown() || stop.is_unknown() || !has_end || args.Get(4, "retstep").is_given()) {
    return Ref::Unknown();
  }
  const bool is_single =
      ScalarDType(args[0]) == DType::kFloat32 || ScalarDType(args[1]) == DType::kFloat32;
  const auto dtype =
      DTypeOr(m, args.Get(5, "dtype"), is_single ? std::nullopt : std::optional(kDefault));
  return Tabulate(m, TypeWith(m, dtype, count), [&](int64_t i) {
    const int64_t gaps = count.integer() - (*has_end ? 1 : 0);
    Ref element = i == 0 ? start : stop;
    if (i > 0 && i < gaps) {
      const Ref step = m.Binary(Op::kDiv, m.Binary(Op::kSub, stop, start), Ref::Int(gaps));
      element = m.Binary(Op::kAdd, m.Binary(Op::kMul, Ref::Int(i), step), start);
    }
    return dtype && IsInteger(*dtype) ? m.Round(element, Machine::Rounding::kDown) : element;
  });
}

// `eye`, `identity`, and `tri`, which has ones below the diagonal too.
template <bool kIsSquare, bool kFillsBelow = false>
Ref Eye(Machine& m, const Args& args) {
  const Ref rows = Unbox(args.Get(0, "N")).Or(Ref::Unknown());
  const Ref columns = !kIsSquare && args.Get(1, "M").is_given() ? Unbox(args.Get(1, "M")) : rows;
  const std::optional<int64_t> offset = IntOr(args.Get(2, "k"), 0);
  const std::optional<DType> dtype = DTypeOr(m, args.Get(kIsSquare ? 1 : 3, "dtype"), kDefault);
  return Tabulate(m, TypeWith(m, dtype, m.NewTuple({rows, columns})), [&](int64_t i) {
    if (!offset) return Ref::Unknown();
    const int64_t diagonal = i % columns.integer() - i / columns.integer();
    return Ref::Bool(kFillsBelow ? diagonal <= *offset : diagonal == *offset);
  });
}

template <bool kIsLower>
Ref TriangleIndices(Machine& m, const Args& args) {
  const std::optional<int64_t> rows = IntOr(args.Get(0, "n"), 0);
  const std::optional<int64_t> offset = IntOr(args.Get(1, "k"), 0);
  const std::optional<int64_t> columns = IntOr(args.Get(2, "m"), rows.value_or(0));
  Dim count = rows && offset && columns ? Dim(0) : Dim();
  for (int64_t row = 0; count.is_known() && row < *rows && m.Spend(); ++row) {
    const Dim diagonal = Dim(*offset) + row;
    count = count + Min(Max(kIsLower ? diagonal + 1 : *columns - diagonal, 0), *columns);
  }
  const Array places{.type = {DType::kInt64, {count}}};
  return m.NewTuple({NewArray(m, places), NewArray(m, places)});
}

struct Sampler {
  std::string_view name;
  int size_place;  // -1 if each argument is a size.
  DType dtype = kDefault;
};
constexpr Sampler kSamplers[] = {
    {"integers", 2, DType::kInt64},
    {"beta", 2},
    {"binomial", 2, DType::kInt64},
    {"normal", 2},
    {"rand", -1},
    {"randn", -1},
    {"random", 0},
    {"randint", 2, DType::kInt64},
    {"standard_normal", 0},
    {"uniform", 2},
    {"random_sample", 0},
};

Ref Sample(Machine& m, const Args& args) {
  const auto& sampler = RowOf<Sampler>(args);
  Ref size = sampler.size_place < 0 ? Ref() : args.Get(sampler.size_place, "size");
  if (sampler.size_place < 0 && args.size() > 0) size = m.NewTuple(args.positional);
  if (size.is_given()) {
    return NewArray(m, {.type = TypeWith(m, DTypeOr(m, args.Named("dtype"), sampler.dtype), size)});
  }
  // Without a size, the result has the shape of the parameters.
  const auto is_plain = [](Ref value) {
    return Unbox(value).is_any_int() || Unbox(value).is_any_float();
  };
  if (!std::ranges::all_of(args.positional, is_plain) ||
      !std::ranges::all_of(args.keywords, is_plain, &Keyword::value)) {
    return Ref::Unknown();
  }
  if (sampler.dtype == kDefault) return Ref::SomeFloat();
  m.Lose("the number is random");
  return Ref::SomeInt();
}

// A number stands for a range of that length.
TensorType Population(Machine& m, Ref value) {
  if (Unbox(value).is_any_int()) return {DType::kInt64, {m.ToDim(Unbox(value))}};
  return ReadOperand(m, value).value_or(Array()).type;
}

Ref Choose(Machine& m, const Args& args) {
  const auto [dtype, is_ranked, shape] = Population(m, args.Get(0, "a"));
  if (shape.size() != 1) return Ref::Unknown();
  const Ref size = args.Get(1, "size");
  return NewArrayOrScalar(
      m, {.type = size.is_given() ? TypeWith(m, dtype, size) : TensorType(dtype, {})});
}

void FillRandom(Machine& m, Object* module) {
  DefineRows(m, module, kSamplers, Sample);
  // No state is modelled, so the module itself serves as any generator.
  for (const std::string_view name : {"RandomState", "default_rng"}) {
    m.Define(module, name, m.NewMethod(m.NewNative(name, FirstArgument), module));
  }
  m.Define(
      module,
      {{"choice", Choose},
       {"permutation",
        [](Machine& m, const Args& args) { return NewArray(m, {.type = Population(m, args[0])}); }},
       {"seed", Ignore}});
}

}  // namespace

void DefineArrayCreation(Machine& m, const Numpy& numpy) {
  DefineRows(m, numpy.module, kFillings, Fill);
  DefineAll(m, numpy.module, {"asanyarray", "asarray"}, FromValues<false>);
  m.Define(numpy.module, {{"arange", Range},
                          {"array", FromValues<true>},
                          {"ascontiguousarray", FromValues<true>},
                          {"eye", Eye<false>},
                          {"identity", Eye<true>},
                          {"linspace", Spaced},
                          {"tri", Eye<false, true>},
                          {"tril_indices", TriangleIndices<true>},
                          {"triu_indices", TriangleIndices<false>}});
  Object* random = m.NewModule("numpy.random");
  FillRandom(m, random);
  m.Define(numpy.module, "random", random);
}

}  // namespace sporeport::interpret::library

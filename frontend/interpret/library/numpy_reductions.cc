// NumPy's reductions, scans and products.

#include <numeric>
#include <optional>
#include <vector>

#include "analysis/shapes/products.h"
#include "analysis/shapes/reductions.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Home = ArrayFunction::Home;
using shapes::Check;

enum class Kind : uint8_t { kSum, kProduct, kMean, kMax, kMin, kAll, kAny, kSpread, kPlace };

std::optional<DType> ResultDType(Kind kind, std::optional<DType> dtype) {
  if (kind == Kind::kAll || kind == Kind::kAny) return DType::kBool;
  if (kind == Kind::kPlace) return DType::kInt64;
  if (!dtype || IsComplex(*dtype)) return std::nullopt;
  if (IsFloating(*dtype) || kind == Kind::kMax || kind == Kind::kMin) return dtype;
  if (kind == Kind::kMean || kind == Kind::kSpread) return DType::kFloat64;
  return DTypeName(*dtype).starts_with('u') ? DType::kUint64 : DType::kInt64;
}

Ref Combine(Machine& m, Kind kind, const Refs& elements) {
  const Ref all = m.NewTuple(elements);
  switch (kind) {
    case Kind::kSum:
      return Fold(m, Op::kAdd, Ref::Int(0), all);
    case Kind::kProduct:
      return Fold(m, Op::kMul, Ref::Int(1), all);
    case Kind::kAll:
      return m.Call(m.Builtin("all"), {all});
    case Kind::kAny:
      return m.Call(m.Builtin("any"), {all});
    default:
      break;
  }
  if (elements.empty() || kind >= Kind::kSpread) return Ref::Unknown();
  if (kind != Kind::kMean) return m.Call(m.Builtin(kind == Kind::kMax ? "max" : "min"), {all});
  return m.Binary(Op::kDiv, Fold(m, Op::kAdd, Ref::Int(0), all), Ref::Int(std::ssize(elements)));
}

template <Kind kKind>
Ref Reduce(Machine& m, Check& check, const Array& array, const Args& args) {
  const Ref given = args.Get(1, "axis");
  const auto axes = given.is_given() ? ReadAxes(m, given) : std::vector<int64_t>();
  const std::optional<bool> keeps = FlagOr(m, args.Named("keepdims"), false);
  if (!axes || (given.is_given() && axes->empty()) || !keeps || args.size() > 3 ||
      args.Named("initial").is_given()) {
    return Ref::Unknown();
  }
  const auto reduced = [&](bool keep) {
    return shapes::Reduce(check, shapes::ReduceKind::kPlain, array.type, *axes, keep);
  };
  const auto dtype = DTypeOr(m, args.Get(2, "dtype"), ResultDType(kKind, array.type.dtype));
  Array result{.type = reduced(*keeps).WithDType(dtype)};
  // Stretching the results' places back to the input's shape tells where each element goes.
  if (const auto places = AllPlaces(result.type); places && array.contents && check.ok()) {
    Array numbers = {reduced(true), std::vector<Ref>()};
    for (const int64_t place : *places) numbers.contents->push_back(Ref::Int(place));
    const std::vector<Ref> targets = Stretch(numbers, array.type).value_or(std::vector<Ref>());
    std::vector<Refs> groups(places->size());
    for (size_t i = 0; i < targets.size(); ++i)
      groups[targets[i].integer()].push_back((*array.contents)[i]);
    result.contents.emplace();
    for (const Refs& group : groups) result.contents->push_back(Combine(m, kKind, group));
  }
  return NewArrayOrScalar(m, result);
}

template <Op kOp>
Ref Scan(Machine& m, Check&, const Array& array, const Args& args) {
  const auto dtype = DTypeOr(m, args.Get(2, "dtype"), ResultDType(Kind::kSum, array.type.dtype));
  if (args.Get(1, "axis").is_given() && array.type.shape.size() != 1) {
    return NewArray(m, {.type = array.type.WithDType(dtype)});
  }
  Array result = {{dtype, {array.type.element_count()}}, array.contents};
  if (result.contents) {
    std::partial_sum(result.contents->begin(), result.contents->end(), result.contents->begin(),
                     [&](Ref total, Ref element) { return m.Binary(kOp, total, element); });
  }
  return NewArray(m, result);
}

Ref Differences(Machine& m, Check&, const Array&, const Args& args) {
  if (args.size() + args.keywords.size() > 1) return Ref::Unknown();
  const Ref array = m.Call(Member(m, "numpy", PY_NAME("asarray")), args);
  const auto part = [&](Ref start, Ref stop) {
    return m.GetItem(array, m.NewTuple({m.ellipsis(), m.Call(m.types().slice, {start, stop})}));
  };
  return m.Binary(Op::kSub, part(Ref::Int(1), Ref::None()), part(Ref::None(), Ref::Int(-1)));
}

template <bool kGivesPlaces>
Ref SortArray(Machine& m, Check&, const Array& array, const Args& args) {
  if (args.Get(1, "axis").is_none()) return Ref::Unknown();
  if (kGivesPlaces) return NewArray(m, {.type = array.type.WithDType(DType::kInt64)});
  if (!array.contents || array.type.rank() != 1) return NewArray(m, {.type = array.type});
  Object* list = m.NewList(*array.contents);
  Sort(m, list, {}, {});
  return NewArray(m, {array.type, {{list->items.begin(), list->items.end()}}});
}

// `dot` is a matrix product only up to rank 2.
template <int64_t kMaxRank>
Ref MatMul(Machine& m, Check& check, const Array& array, const Args& args) {
  const std::optional<Array> other = ReadOperand(m, args[1]);
  if (!other || array.type.rank() > kMaxRank || other->type.rank() > kMaxRank)
    return Ref::Unknown();
  const TensorType type =
      shapes::MatMul(check, array.type.WithDType({}), other->type.WithDType({}));
  return NewArrayOrScalar(m,
                          {.type = type.WithDType(Promote(array.type.dtype, other->type.dtype))});
}

Ref Outer(Machine& m, Check&, const Array& array, const Args& args) {
  const std::optional<Array> other = ReadOperand(m, args[1]);
  if (!other) return Ref::Unknown();
  return m.Binary(
      Op::kMul, NewArray(m, {{array.type.dtype, {array.type.element_count(), 1}}, array.contents}),
      NewArray(m, {{other->type.dtype, {other->type.element_count()}}, other->contents}));
}

Ref Invert(Machine& m, Check& check, const Array& array, const Args&) {
  TensorType type = array.type.WithDType(ResultDType(Kind::kMean, array.type.dtype));
  if (!check.Rank({"matrix", type}, 2, analysis::kMaxRank)) return Ref::Unknown();
  std::swap(type.shape[type.rank() - 1], type.shape[type.rank() - 2]);
  return NewArray(m, {.type = type});
}

// Its second argument is the order of the norm.
Ref Norm(Machine& m, Check& check, const Array& array, const Args& args) {
  const Refs moved = {args[0], args.Get(2, "axis").Or(Ref::None())};
  return Reduce<Kind::kSpread>(m, check, array, {moved, args.keywords});
}

constexpr ArrayFunction kFunctions[] = {
    {"__matmul__", MatMul<analysis::kMaxRank>, Home::kMethod},
    {"all", Reduce<Kind::kAll>, Home::kBoth},
    {"amax", Reduce<Kind::kMax>},
    {"amin", Reduce<Kind::kMin>},
    {"any", Reduce<Kind::kAny>, Home::kBoth},
    {"argmax", Reduce<Kind::kPlace>, Home::kBoth},
    {"argmin", Reduce<Kind::kPlace>, Home::kBoth},
    {"argsort", SortArray<true>, Home::kBoth},
    {"cumprod", Scan<Op::kMul>, Home::kBoth},
    {"cumsum", Scan<Op::kAdd>, Home::kBoth},
    {"diff", Differences},
    {"dot", MatMul<2>, Home::kBoth},
    {"matmul", MatMul<analysis::kMaxRank>},
    {"max", Reduce<Kind::kMax>, Home::kBoth},
    {"mean", Reduce<Kind::kMean>, Home::kBoth},
    {"median", Reduce<Kind::kSpread>},
    {"min", Reduce<Kind::kMin>, Home::kBoth},
    {"outer", Outer},
    {"prod", Reduce<Kind::kProduct>, Home::kBoth},
    {"sort", SortArray<false>},
    {"std", Reduce<Kind::kSpread>, Home::kBoth},
    {"sum", Reduce<Kind::kSum>, Home::kBoth},
    {"var", Reduce<Kind::kSpread>, Home::kBoth},
};
constexpr ArrayFunction kLinearAlgebra[] = {{"inv", Invert}, {"norm", Norm}, {"pinv", Invert}};

}  // namespace

void DefineArrayReductions(Machine& m, const Numpy& numpy) {
  DefineArrayFunctions(m, numpy, kFunctions);
  Object* linalg = m.NewModule("numpy.linalg");
  DefineArrayFunctions(m, {linalg, numpy.array, numpy.scalar}, kLinearAlgebra);
  m.Define(numpy.module, "linalg", linalg);
}

}  // namespace sporeport::interpret::library

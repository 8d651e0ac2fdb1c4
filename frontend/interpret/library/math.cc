// The module math.

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Rounding = Machine::Rounding;

// A number as a float, known or not.
Ref Real(Machine& m, Ref value) {
  value = Unbox(value);
  if (value.is_number()) return Ref::Float(value.number());
  if (value.is_any_float()) return value;
  return value.is_object() ? m.Call(m.types().floating, {value}) : Ref::SomeFloat();
}

// Python raises where C gives a NaN or an infinity; here the value is just not known.
Ref Finite(double result) { return std::isfinite(result) ? Ref::Float(result) : Ref::SomeFloat(); }

struct Unary {
  std::string_view name;
  double (*function)(double);
};
constexpr Unary kUnary[] = {
    {"acos", std::acos},
    {"acosh", std::acosh},
    {"asin", std::asin},
    {"asinh", std::asinh},
    {"atan", std::atan},
    {"atanh", std::atanh},
    {"cbrt", std::cbrt},
    {"cos", std::cos},
    {"cosh", std::cosh},
    {"erf", std::erf},
    {"erfc", std::erfc},
    {"exp", std::exp},
    {"exp2", std::exp2},
    {"expm1", std::expm1},
    {"fabs", std::fabs},
    {"log10", std::log10},
    {"log1p", std::log1p},
    {"log2", std::log2},
    {"sin", std::sin},
    {"sinh", std::sinh},
    {"sqrt", std::sqrt},
    {"tan", std::tan},
    {"tanh", std::tanh},
    {"degrees", [](double x) { return x * (180 / std::numbers::pi); }},
    {"radians", [](double x) { return x * (std::numbers::pi / 180); }},
};

struct Binary {
  std::string_view name;
  double (*function)(double, double);
};
constexpr Binary kBinary[] = {
    {"atan2", std::atan2}, {"copysign", std::copysign}, {"fmod", std::fmod},
    {"hypot", std::hypot}, {"pow", std::pow},
};

struct Predicate {
  std::string_view name;
  bool (*function)(double);
};
constexpr Predicate kPredicates[] = {
    {"isfinite", [](double x) { return std::isfinite(x); }},
    {"isinf", [](double x) { return std::isinf(x); }},
    {"isnan", [](double x) { return std::isnan(x); }},
};

Ref Log(Machine& m, const Args& args) {
  const Ref x = Real(m, args[0]);
  const Ref base = args.size() > 1 ? Real(m, args[1]) : Ref::Float(std::numbers::e);
  if (!x.is_float() || !base.is_float()) return Ref::SomeFloat();
  return Finite(std::log(x.number()) / std::log(base.number()));
}

template <Rounding kRounding>
Ref Round(Machine& m, const Args& args) {
  const Ref number = Unbox(args[0]);
  if (number.tag() == Ref::Tag::kSomeInt) return number;
  if (number.is_int()) return Ref::Int(number.integer());
  return m.Round(Real(m, number), kRounding);
}

Ref IsClose(Machine& m, const Args& args) {
  const Refs given = {Real(m, args[0]), Real(m, args[1]),
                      Real(m, args.Named("rel_tol").Or(Ref::Float(1e-9))),
                      Real(m, args.Named("abs_tol").Or(Ref::Float(0)))};
  for (const Ref number : given) {
    if (!number.is_float() || !std::isfinite(number.number())) return Ref::SomeBool();
  }
  const double a = given[0].number();
  const double b = given[1].number();
  const double scale = std::fmax(std::fabs(a), std::fabs(b));
  return Ref::Bool(std::fabs(a - b) <= std::fmax(given[2].number() * scale, given[3].number()));
}

// Small enough for a product of two not to overflow.
std::optional<int64_t> Small(Ref value) {
  value = Unbox(value);
  const bool fits = value.is_int() && value.integer() > INT32_MIN && value.integer() < INT32_MAX;
  return fits ? std::optional(value.integer()) : std::nullopt;
}

template <bool kMultiple>
Ref Common(Machine&, const Args& args) {
  Ref result = Ref::Int(kMultiple ? 1 : 0);
  for (const Ref argument : args.positional) {
    const std::optional<int64_t> a = Small(result);
    const std::optional<int64_t> b = Small(argument);
    if (!a || !b) return Ref::SomeInt();
    result = Ref::Int(kMultiple ? std::lcm(*a, *b) : std::gcd(*a, *b));
  }
  return result;
}

// The ways to take k of n, in order or not.
template <bool kOrdered>
Ref Ways(Machine& m, const Args& args) {
  const std::optional<int64_t> n = Small(args[0]);
  const std::optional<int64_t> k = args[1].is_given() ? Small(args[1]) : n;
  if (!n || !k || *n < 0 || *k < 0) return Ref::SomeInt();
  if (*k > *n) return Ref::Int(0);
  Ref ways = Ref::Int(1);
  for (int64_t i = 0; i < *k && ways.is_int() && m.Spend(); ++i) {
    ways = m.Binary(Op::kMul, ways, Ref::Int(*n - i));
    if (!kOrdered) ways = m.Binary(Op::kFloorDiv, ways, Ref::Int(i + 1));
  }
  return ways;
}

Ref IntegerRoot(Machine&, const Args& args) {
  const std::optional<int64_t> n = Small(args[0]);
  return n && *n >= 0 ? Ref::Int(static_cast<int64_t>(std::sqrt(*n))) : Ref::SomeInt();
}

Ref Product(Machine& m, const Args& args) {
  return Fold(m, Op::kMul, args.Named("start").Or(Ref::Int(1)), args[0].Or(Ref::Unknown()));
}

void FillMath(Machine& m, Object* module) {
  m.Define(module, "e", Ref::Float(std::numbers::e));
  m.Define(module, "pi", Ref::Float(std::numbers::pi));
  m.Define(module, "tau", Ref::Float(2 * std::numbers::pi));
  m.Define(module, "inf", Ref::Float(std::numeric_limits<double>::infinity()));
  m.Define(module, "nan", Ref::Float(std::numeric_limits<double>::quiet_NaN()));
  DefineRows(m, module, kUnary, [](Machine& m, const Args& args) {
    const Ref x = Real(m, args[0]);
    return x.is_float() ? Finite(RowOf<Unary>(args).function(x.number())) : Ref::SomeFloat();
  });
  DefineRows(m, module, kBinary, [](Machine& m, const Args& args) {
    const Ref x = Real(m, args[0]);
    const Ref y = Real(m, args[1]);
    if (!x.is_float() || !y.is_float() || args.size() != 2) return Ref::SomeFloat();
    return Finite(RowOf<Binary>(args).function(x.number(), y.number()));
  });
  DefineRows(m, module, kPredicates, [](Machine& m, const Args& args) {
    const Ref x = Real(m, args[0]);
    return x.is_float() ? Ref::Bool(RowOf<Predicate>(args).function(x.number())) : Ref::SomeBool();
  });
  DefineAll(m, module, {"fsum", "gamma", "ldexp", "lgamma"},
            [](Machine&, const Args&) { return Ref::SomeFloat(); });
  m.Define(module, {{"ceil", Round<Rounding::kUp>},
                    {"comb", Ways<false>},
                    {"factorial", Ways<true>},
                    {"floor", Round<Rounding::kDown>},
                    {"gcd", Common<false>},
                    {"isclose", IsClose},
                    {"isqrt", IntegerRoot},
                    {"lcm", Common<true>},
                    {"log", Log},
                    {"perm", Ways<true>},
                    {"prod", Product},
                    {"trunc", Round<Rounding::kTowardZero>}});
}

}  // namespace

void AddMath(Machine& m) { m.AddModule("math", FillMath); }

}  // namespace sporeport::interpret::library

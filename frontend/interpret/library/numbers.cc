// int, float and bool, and the built-in functions on numbers.

#include "absl/strings/numbers.h"

#include <bit>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "core/source.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Rounding = Machine::Rounding;

// The result of the first of these special methods that the value has, or else `fallback`.
Ref Convert(Machine& m, Ref value, std::initializer_list<Name> methods, Ref fallback) {
  for (const Name method : methods) {
    if (Supports(m, m.TypeOf(value), method) != Truth::kTrue) continue;
    const Ref result = Unbox(m.CallMethod(value, method));
    return result.is_unknown() ? fallback : result;
  }
  return fallback;
}

// Whether a failure to parse the text is sure to be Python's too.
bool IsPlain(std::string_view text) {
  return IsAscii(text) && text.find('_') == std::string_view::npos && text.size() < 19;
}

Ref ToInt(Machine& m, Ref value) {
  if (value.is_int()) return Ref::Int(value.integer());
  if (value.tag() == Ref::Tag::kSomeInt) return value;
  if (value.is_any_float()) return m.Round(value, Rounding::kTowardZero);
  if (value.is_str()) {
    int64_t number = 0;
    if (absl::SimpleAtoi(value.text(), &number)) return Ref::Int(number);
    if (!IsPlain(value.text())) return Ref::SomeInt();
    return m.Raise(m.types().value_error,
                   absl::StrCat("invalid literal for int() with base 10: '", value.text(), "'"));
  }
  if (value.is_none() || AsSequence(value) != nullptr) {
    return m.Raise(m.types().type_error, "int() takes a string or a number");
  }
  if (!value.is_object()) return Ref::SomeInt();
  return Convert(m, value, {PY_NAME("__int__"), PY_NAME("__index__")}, Ref::SomeInt());
}

Ref ToFloat(Machine& m, Ref value) {
  if (value.is_number()) return Ref::Float(value.number());
  if (value.is_any_float()) return value;
  // A quotient keeps its symbols.
  if (value.is_any_int()) return m.Binary(Op::kDiv, value, Ref::Int(1));
  if (value.is_str()) {
    double number = 0;
    if (absl::SimpleAtod(value.text(), &number)) return Ref::Float(number);
    if (!IsPlain(value.text())) return Ref::SomeFloat();
    return m.Raise(m.types().value_error,
                   absl::StrCat("could not convert string to float: '", value.text(), "'"));
  }
  if (value.is_none() || AsSequence(value) != nullptr) {
    return m.Raise(m.types().type_error, "float() takes a string or a number");
  }
  if (!value.is_object()) return Ref::SomeFloat();
  return Convert(m, value, {PY_NAME("__float__")}, Ref::SomeFloat());
}

Ref NewInt(Machine& m, const Args& args) {
  const bool is_decimal = IntOr(args.Get(2, "base"), 10) == 10;
  return Box(m, args[0], is_decimal ? ToInt(m, Unbox(args[1].Or(Ref::Int(0)))) : Ref::SomeInt());
}

Ref Round(Machine& m, const Args& args) {
  const Ref number = Unbox(args.Get(0, "number"));
  const Ref digits = Unbox(args.Get(1, "ndigits"));
  if (!digits.is_given()) {
    if (number.is_any_int()) return ToInt(m, number);
    if (number.is_float()) return ToInt(m, Ref::Float(std::nearbyint(number.number())));
    if (number.is_any_float()) return Ref::SomeInt();
    return number.is_object() ? Convert(m, number, {PY_NAME("__round__")}, Ref::Unknown())
                              : Ref::Unknown();
  }
  const bool is_fractional = digits.is_int() && digits.integer() >= 0 && digits.integer() < 300;
  if (number.is_any_int()) return is_fractional ? ToInt(m, number) : Ref::SomeInt();
  if (!number.is_any_float()) return Ref::Unknown();
  if (!number.is_float() || !is_fractional) return Ref::SomeFloat();
  // Printing rounds the exact binary value, as Python does.
  return ToFloat(
      m, Ref::Str(absl::StrFormat("%.*f", static_cast<int>(digits.integer()), number.number())));
}

Ref Power(Machine& m, const Args& args) {
  if (args.size() < 2) return Ref::Unknown();
  const Ref power = m.Binary(Op::kPow, args[0], args[1]);
  const Ref modulus = args.Get(2, "mod");
  if (!modulus.is_given()) return power;
  return power.is_int() ? m.Binary(Op::kMod, power, modulus) : Ref::SomeInt();
}

Ref DivMod(Machine& m, const Args& args) {
  if (args.size() != 2) return Ref::Unknown();
  return m.NewTuple(
      {m.Binary(Op::kFloorDiv, args[0], args[1]), m.Binary(Op::kMod, args[0], args[1])});
}

Ref BitLength(Machine&, const Args& args) {
  const Ref number = Unbox(args[0]);
  if (!number.is_int()) return Ref::SomeInt();
  const auto bits = static_cast<uint64_t>(number.integer());
  return Ref::Int(std::bit_width(number.integer() < 0 ? -bits : bits));
}

Ref IsInteger(Machine&, const Args& args) {
  const Ref number = Unbox(args[0]);
  if (!number.is_number()) return Ref::SomeBool();
  return Ref::Bool(std::isfinite(number.number()) &&
                   std::trunc(number.number()) == number.number());
}

}  // namespace

Ref Absolute(Machine& m, Ref number) {
  number = Unbox(number);
  if (number.is_float()) return Ref::Float(std::fabs(number.number()));
  if (number.is_any_float()) return Ref::SomeFloat();
  if (number.is_any_int())
    return Extreme(m, Op::kGt, ToInt(m, number), m.Unary(Op::kMinus, number));
  return number.is_object() ? m.CallMethod(number, PY_NAME("__abs__")) : Ref::Unknown();
}

void DefineNumbers(Machine& m) {
  const Types& types = m.types();
  m.Define(m.builtins(),
           {{"abs", [](Machine& m, const Args& args) { return Absolute(m, args[0]); }},
            {"divmod", DivMod},
            {"pow", Power},
            {"round", Round}});
  m.Define(types.integer, {{"__new__", NewInt}, {"bit_length", BitLength}});
  m.Define(types.floating, {{"__new__", [](Machine& m, const Args& args) {
                               return Box(m, args[0], ToFloat(m, Unbox(args[1].Or(Ref::Int(0)))));
                             }}});
  m.Define(types.boolean, {{"__new__", [](Machine& m, const Args& args) {
                              return Ref::Bool(m.Test(args[1].Or(Ref::Bool(false))));
                            }}});
  for (Class* type : {types.integer, types.floating}) {
    m.Define(
        type,
        {{"is_integer", IsInteger},
         {"__int__", [](Machine& m, const Args& args) { return ToInt(m, Unbox(args[0])); }},
         {"__float__", [](Machine& m, const Args& args) { return ToFloat(m, Unbox(args[0])); }}});
    m.DefineProperty(type, "real", [](Machine&, const Args& args) { return Unbox(args[0]); });
  }
}

}  // namespace sporeport::interpret::library

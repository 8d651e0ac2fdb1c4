// Values as text: `str`, `repr`, format specifications and the `%` operator.

#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

constexpr int kMaxWidth = 4096;

std::string FloatText(double value) {
  if (!std::isfinite(value)) return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const bool is_fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  char buffer[48];
  std::string text(
      buffer, std::to_chars(buffer, buffer + sizeof(buffer), value,
                            is_fixed ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string Quoted(std::string_view text) {
  const bool prefers_double =
      text.find('\'') != std::string_view::npos && text.find('"') == std::string_view::npos;
  std::string result(1, prefers_double ? '"' : '\'');
  for (const char c : text) {
    if (c == result[0] || c == '\\') {
      result += {'\\', c};
    } else if (c == '\n' || c == '\t' || c == '\r') {
      result += {'\\', c == '\n' ? 'n' : c == '\t' ? 't' : 'r'};
    } else if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&result, "\\x%02x", c);
    } else {
      result += c;
    }
  }
  return result + result[0];
}

Ref ContainerText(Machine& machine, const Object* container, std::string_view open,
                  std::string_view close) {
  if (container->is_vague || !machine.Spend()) return Ref::SomeStr();
  std::string text(open);
  const Refs items = container->items;
  for (size_t i = 0; i < items.size(); i += container->layout == Layout::kSet ? 2 : 1) {
    // Python marks a container that holds itself, which we would follow for ever.
    const Ref item = items[i].object() == container ? Ref() : machine.Repr(items[i]);
    if (!item.is_str() || text.size() > kMaxLength) return Ref::SomeStr();
    const bool is_value = container->layout == Layout::kDict && i % 2 == 1;
    absl::StrAppend(&text, i == 0 ? "" : is_value ? ": " : ", ", item.text());
  }
  return machine.NewStr(absl::StrCat(text, close));
}

struct Specification {
  char fill = ' ';
  char align = 0;
  char sign = '-';
  char grouping = 0;
  char type = 0;
  int width = 0;
  int precision = -1;
};

// Takes the first character if it is one of `choices`. Else 0.
char Take(std::string_view& text, std::string_view choices) {
  if (text.empty() || choices.find(text[0]) == std::string_view::npos) return 0;
  const char taken = text[0];
  text.remove_prefix(1);
  return taken;
}

int TakeNumber(std::string_view& text) {
  int number = 0;
  while (const char digit = Take(text, "0123456789")) {
    number = std::min(number * 10 + (digit - '0'), kMaxWidth + 1);
  }
  return number;
}

// The digits of a number without its sign. Nothing for a form that is not modelled.
std::optional<std::string> Digits(Ref number, const Specification& spec) {
  const double size = std::abs(number.number());
  const int precision = spec.precision < 0 ? 6 : spec.precision;
  if (number.is_int()) {
    const auto bits = static_cast<uint64_t>(number.integer());
    const uint64_t magnitude = number.integer() < 0 ? -bits : bits;
    const size_t radix = std::string_view("dxob").find(spec.type == 0 ? 'd' : spec.type);
    if (radix != std::string_view::npos) {
      constexpr int kBases[] = {10, 16, 8, 2};
      char buffer[64];
      return std::string(buffer, std::to_chars(buffer, buffer + 64, magnitude, kBases[radix]).ptr);
    }
  }
  switch (spec.type) {
    case 0:
      return spec.precision < 0 ? std::optional(FloatText(size)) : std::nullopt;
    case 'f':
      return absl::StrFormat("%.*f", precision, size);
    case 'e':
      return absl::StrFormat("%.*e", precision, size);
    case 'g':
      return absl::StrFormat("%.*g", precision, size);
    case '%':
      return absl::StrFormat("%.*f%%", precision, size * 100);
    default:
      return std::nullopt;
  }
}

Ref Apply(Machine& machine, Ref value, Specification spec) {
  if (spec.width > kMaxWidth || spec.precision > kMaxWidth) return Ref::SomeStr();
  std::string sign;
  std::string body;
  if (value.is_str()) {
    if (spec.precision >= 0 && !IsAscii(value.text())) return Ref::SomeStr();
    body = value.text().substr(0, spec.precision);
    if (spec.align == 0) spec.align = '<';
  } else {
    const std::optional<std::string> digits =
        value.is_number() ? Digits(value, spec) : std::nullopt;
    if (!digits) return Ref::SomeStr();
    body = *digits;
    if (std::signbit(value.number()) || spec.sign != '-') {
      sign = std::signbit(value.number()) ? '-' : spec.sign;
    }
    const size_t whole = std::min(body.find_first_not_of("0123456789"), body.size());
    for (size_t place = whole; spec.grouping != 0 && place > 3;) {
      body.insert(place -= 3, 1, spec.grouping);
    }
  }
  const size_t length = sign.size() + Characters(body).size();
  const size_t padding = std::max<size_t>(spec.width, length) - length;
  const size_t after = spec.align == '<' ? padding : spec.align == '^' ? (padding + 1) / 2 : 0;
  const std::string before(padding - after, spec.fill);
  return machine.NewStr(absl::StrCat(spec.align == '=' ? sign + before : before + sign, body,
                                     std::string(after, spec.fill)));
}

// One conversion of the `%` operator, from just after its key.
Ref Convert(Machine& machine, std::string_view& format, Ref value) {
  Specification spec{.align = '>'};
  while (const char flag = Take(format, "-+ 0")) {
    if (flag == '-') {
      spec = {.align = '<', .sign = spec.sign};
    } else if (flag != '0') {
      spec.sign = flag;
    } else if (spec.align != '<') {
      spec = {.fill = '0', .align = '=', .sign = spec.sign};
    }
  }
  spec.width = TakeNumber(format);
  if (Take(format, ".") != 0) spec.precision = TakeNumber(format);
  spec.type = Take(format, "srdixofeg");
  if (spec.type == 0) return Ref::SomeStr();
  if (spec.type == 's' || spec.type == 'r') {
    return Apply(machine, spec.type == 's' ? machine.Str(value) : machine.Repr(value), spec);
  }
  value = Unbox(value);
  if (!value.is_number()) return Ref::SomeStr();
  if (spec.type == 'd' || spec.type == 'i') {
    if (spec.precision >= 0) return Ref::SomeStr();
    spec.type = 'd';
    value = machine.Round(value, Machine::Rounding::kTowardZero);
  }
  return Apply(machine, value, spec);
}

}  // namespace

Ref State::PlainRepr(Ref value) {
  value = Unbox(value);
  switch (value.tag()) {
    case Ref::Tag::kNone:
      return Ref::Str("None");
    case Ref::Tag::kBool:
      return Ref::Str(value.integer() != 0 ? "True" : "False");
    case Ref::Tag::kInt:
      return machine->NewStr(absl::StrCat(value.integer()));
    case Ref::Tag::kFloat:
      return machine->NewStr(FloatText(value.number()));
    case Ref::Tag::kStr:
      return machine->NewStr(Quoted(value.text()));
    default:
      break;
  }
  const Object* object = value.object();
  if (object == nullptr) return Ref::SomeStr();
  if (const Class* type = AsClass(value); type != nullptr && type->serial < plain_limit) {
    return machine->NewStr(absl::StrCat("<class '", type->name, "'>"));
  }
  // A subclass in the library may print otherwise than we know.
  if (object->type->is_library && !IsPlain(value)) return Ref::SomeStr();
  if (object->layout == Layout::kTuple) {
    return ContainerText(*machine, object, "(", object->items.size() == 1 ? ",)" : ")");
  }
  if (object->layout == Layout::kList) return ContainerText(*machine, object, "[", "]");
  if (object->layout == Layout::kDict ||
      (object->type == machine->types().set && object->entry_count() == 1)) {
    return ContainerText(*machine, object, "{", "}");
  }
  return Ref::SomeStr();
}

Ref State::PercentFormat(std::string_view format, Ref arguments) {
  const Object* tuple = As(arguments, Layout::kTuple);
  if (arguments.is_unknown() || (tuple != nullptr && tuple->is_vague)) return Ref::SomeStr();
  const Refs given = tuple != nullptr ? tuple->items : Refs{arguments};
  size_t next = 0;
  std::string text;
  for (size_t mark = 0; (mark = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, mark);
    format.remove_prefix(mark + 1);
    if (Take(format, "%") != 0) {
      text += '%';
      continue;
    }
    Ref value;
    if (const size_t end = format.find(')'); Take(format, "(") != 0 && end != format.npos) {
      value = machine->GetItem(arguments, Ref::Str(format.substr(0, end - 1)));
      format.remove_prefix(end);
    } else if (next < given.size()) {
      value = given[next++];
    } else {
      return machine->Raise(machine->types().type_error, "too few arguments for the format");
    }
    const Ref part = Convert(*machine, format, value);
    if (!part.is_str() || text.size() > kMaxLength) return Ref::SomeStr();
    text += part.text();
  }
  return machine->NewStr(absl::StrCat(text, format));
}

Ref Machine::Str(Ref value) {
  if (value.is_any_str()) return value;
  if (state_->IsPlain(value)) return state_->PlainRepr(value);
  const Ref text = Unbox(state_->CallSpecial(value, PY_NAME("__str__")));
  return text.is_str() ? text : Ref::SomeStr();
}

Ref Machine::Repr(Ref value) {
  if (state_->IsPlain(value)) return state_->PlainRepr(value);
  const Ref text = Unbox(state_->CallSpecial(value, PY_NAME("__repr__")));
  return text.is_str() ? text : Ref::SomeStr();
}

Ref Machine::Format(Ref value, std::string_view specification) {
  if (!state_->IsPlain(value)) {
    const Ref text = state_->CallSpecial(value, PY_NAME("__format__"), {Ref::Str(specification)});
    if (!text.is_absent()) return text.is_str() ? text : Ref::SomeStr();
  }
  if (specification.empty()) return Str(value);
  Specification spec;
  if (specification.size() > 1 && std::string_view("<>^=").find(specification[1]) < 4) {
    spec.fill = specification[0];
    specification.remove_prefix(1);
  }
  spec.align = Take(specification, "<>^=");
  if (const char sign = Take(specification, "+- ")) spec.sign = sign;
  if (Take(specification, "0") != 0) {
    if (spec.fill == ' ') spec.fill = '0';
    if (spec.align == 0 && !value.is_str()) spec.align = '=';
  }
  spec.width = TakeNumber(specification);
  spec.grouping = Take(specification, ",_");
  if (Take(specification, ".") != 0) spec.precision = TakeNumber(specification);
  spec.type = Take(specification, "sdxobfeg%");
  return specification.empty() ? Apply(*this, Unbox(value), spec) : Ref::SomeStr();
}

}  // namespace sporeport::interpret

// str.format.

#include <optional>
#include <string>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using Text = std::string_view;
// Nothing if a value is not known, or a form is invalid or not modelled.
using Formatted = std::optional<std::string>;

// Takes the first character if it is one of these. Else 0.
char TakeOne(Text& text, Text choices) {
  if (text.empty() || choices.find(text[0]) == Text::npos) return 0;
  const char taken = text[0];
  text.remove_prefix(1);
  return taken;
}

// Fills the fields of `str.format`.
class Template {
 public:
  Template(Machine& m, const Args& args) : m_(m), args_(args) {}

  Formatted Fill(Text text, bool is_nested = false) {
    std::string result;
    while (true) {
      const size_t brace = text.find_first_of("{}");
      result += text.substr(0, brace);
      if (brace == Text::npos) return result;
      text.remove_prefix(brace);
      if (text.size() > 1 && text[1] == text[0]) {
        result += text[0];
        text.remove_prefix(2);
        continue;
      }
      size_t end = 0;
      for (int depth = 0; end < text.size(); ++end) {
        depth += static_cast<int>(text[end] == '{') - static_cast<int>(text[end] == '}');
        if (depth <= 0) break;
      }
      if (end == 0 || end == text.size()) return std::nullopt;
      const Ref field = Field(text.substr(1, end - 1), is_nested);
      if (!field.is_str() || !m_.Spend(std::ssize(field.text()) / 8)) return std::nullopt;
      result += field.text();
      text.remove_prefix(end + 1);
    }
  }

 private:
  static Text TakeUntil(Text& text, Text stops) {
    const Text taken = text.substr(0, text.find_first_of(stops));
    text.remove_prefix(taken.size());
    return taken;
  }

  Ref Field(Text text, bool is_nested) {
    const Text name = TakeUntil(text, ".[!:");
    size_t place = 0;
    if (name.empty()) place = next_++;
    Ref value = name.empty() || absl::SimpleAtoi(name, &place) ? args_[place] : args_.Named(name);
    if (value.is_absent()) return Ref::SomeStr();
    while (const char opener = TakeOne(text, ".[")) {
      const Text key = TakeUntil(text, opener == '.' ? ".[!:" : "]");
      int64_t index = 0;
      TakeOne(text, "]");
      value = opener == '.' ? m_.GetAttr(value, Name(key))
                            : m_.GetItem(value, absl::SimpleAtoi(key, &index) ? Ref::Int(index)
                                                                              : Ref::Str(key));
    }
    if (absl::ConsumePrefix(&text, "!r")) value = m_.Repr(value);
    if (absl::ConsumePrefix(&text, "!s")) value = m_.Str(value);
    if (text.empty()) return m_.Format(value, "");
    const Formatted form = text[0] != ':' || is_nested ? std::nullopt : Fill(text.substr(1), true);
    return form ? m_.Format(value, *form) : Ref::SomeStr();
  }

  Machine& m_;
  const Args& args_;
  size_t next_ = 0;
};

Ref FormatTemplate(Machine& m, const Args& args) {
  const Ref self = Unbox(args[0]);
  const Args fields = args.Drop(1);
  const Formatted text = self.is_str() ? Template(m, fields).Fill(self.text()) : std::nullopt;
  return text ? m.NewStr(*text) : Ref::SomeStr();
}

}  // namespace

void DefineFormatting(Machine& m) { m.Define(m.types().str, {{"format", FormatTemplate}}); }

}  // namespace sporeport::interpret::library

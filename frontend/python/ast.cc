#include "frontend/python/ast.h"

#include <charconv>
#include <cstdlib>
#include <iterator>

#include "frontend/python/characters.h"

namespace sporeport::python {
namespace {

std::string WithoutUnderscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

// Appends the value of the literal that `text` starts with, from its opening quote, and moves past.
bool AppendLiteral(std::string_view& text, bool is_raw, std::string& value) {
  const bool is_triple = text.size() >= 6 && text[1] == text[0] && text[2] == text[0];
  const std::string_view quote = text.substr(0, is_triple ? 3 : 1);
  text.remove_prefix(quote.size());
  while (!text.starts_with(quote)) {
    if (text[0] == '\\' && !is_raw) {
      const Escape escape = ReadEscape(text, /*in_bytes=*/false);
      if (escape.type == Escape::Type::kNamed) return false;
      if (escape.type == Escape::Type::kCharacter) AppendUtf8(escape.value, value);
      text.remove_prefix(escape.length);
      continue;
    }
    if (text[0] == '\\') {
      value += '\\';
      text.remove_prefix(1);
    }
    value += text[0] == '\r' ? '\n' : text[0];
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
  text.remove_prefix(quote.size());
  return true;
}

}  // namespace

std::string_view Spelling(Op op) {
  static constexpr std::string_view kSpellings[] = {
      "",  "+",  "-",  "*",      "@",  "/",      "//",  "%",  "**", "<<", ">>", "|",
      "^", "&",  "~",  "not",    "+",  "-",      "and", "or", "==", "!=", "<",  "<=",
      ">", ">=", "is", "is not", "in", "not in", "",    "",   "*",  "",   "**"};
  static_assert(std::size(kSpellings) == static_cast<size_t>(Op::kVarKeyword) + 1);
  return kSpellings[static_cast<size_t>(op)];
}

std::optional<int64_t> IntValue(const Tree& tree, NodeId id) {
  if (tree.kind(id) != Kind::kInt) return std::nullopt;
  const std::string digits = WithoutUnderscores(tree.text(id));
  const int base = digits.size() > 2 ? BaseOf(digits[1]) : 10;
  int64_t value = 0;
  const char* first = digits.data() + (base == 10 ? 0 : 2);
  if (std::from_chars(first, digits.data() + digits.size(), value, base).ec != std::errc()) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> FloatValue(const Tree& tree, NodeId id) {
  if (tree.kind(id) != Kind::kFloat) return std::nullopt;
  // Unlike from_chars, strtod goes to infinity or zero when out of range, as Python does.
  return std::strtod(WithoutUnderscores(tree.text(id)).c_str(), nullptr);
}

std::optional<std::string> StringValue(const Tree& tree, NodeId id) {
  if (tree.kind(id) != Kind::kString) return std::nullopt;
  std::string value;
  std::string_view text = tree.text(id);
  bool is_raw = false;
  while (!text.empty()) {
    if (IsQuote(text[0])) {
      if (!AppendLiteral(text, is_raw, value)) return std::nullopt;
      is_raw = false;
    } else {
      is_raw = Lower(text[0]) == 'r';
      text.remove_prefix(text[0] == '#' ? text.find_first_of("\r\n") : 1);
    }
  }
  if (FindInvalidUtf8(value) != std::string_view::npos) return std::nullopt;
  return value;
}

}  // namespace sporeport::python

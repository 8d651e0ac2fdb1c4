#include <algorithm>
#include <string_view>

#include "frontend/python/characters.h"
#include "frontend/python/lexer.h"

namespace sporeport::python {
namespace {

// CPython's limits.
constexpr int kMaxDecimalDigits = 4300;
constexpr int kMaxOpenStrings = 149;
constexpr int kMaxFieldDepth = 3;

// A number may touch only the keywords that can follow an operand: `1if x else 2`.
bool MayFollowNumber(std::string_view rest) {
  if (rest.empty() || !(IsLetter(rest[0]) || IsDigit(rest[0]) || rest[0] == '_')) return true;
  constexpr std::string_view kWords[] = {"and", "else", "for", "if", "in", "is", "not", "or"};
  return std::ranges::any_of(kWords, [&](std::string_view word) { return rest.starts_with(word); });
}

bool HasFields(Tok kind) { return kind == Tok::kFStringStart || kind == Tok::kTemplateStart; }

}  // namespace

// Skips digits with single underscores between them, and tells whether there were any.
bool Lexer::SkipDigits(int base) {
  const char* begin = at_;
  while (DigitValue(*at_) < base) at_ += at_[1] == '_' && DigitValue(at_[2]) < base ? 2 : 1;
  return at_ != begin;
}

void Lexer::ScanNumber() {
  const char* begin = at_;
  Tok kind = Tok::kInt;
  const int base = *at_ == '0' ? BaseOf(at_[1]) : 10;
  if (base != 10) {
    at_ += at_[2] == '_' ? 3 : 2;
    if (!SkipDigits(base)) return Fail(begin, "invalid number");
  } else {
    SkipDigits(10);
    if (*at_ == '.') {
      kind = Tok::kFloat;
      ++at_;
      SkipDigits(10);
    }
    if (Lower(*at_) == 'e') {
      const char* exponent = at_ + (at_[1] == '+' || at_[1] == '-' ? 2 : 1);
      if (IsDigit(*exponent)) {
        kind = Tok::kFloat;
        at_ = exponent;
        SkipDigits(10);
      }
    }
    if (Lower(*at_) == 'j') {
      kind = Tok::kImaginary;
      ++at_;
    }
  }
  if (!MayFollowNumber(text_.substr(Offset(at_)))) return Fail(begin, "invalid number");

  if (kind == Tok::kInt && base == 10) {
    const std::string_view digits(begin, at_);
    if (*begin == '0') {
      if (digits.find_first_not_of("0_") != std::string_view::npos) {
        return Fail(begin, "an integer cannot start with 0; an octal one starts with 0o");
      }
    } else if (std::ranges::count_if(digits, IsDigit) > kMaxDecimalDigits) {
      return Fail(begin, "the integer has too many digits");
    }
  }
  Emit(kind, begin);
}

bool Lexer::ScanString(const char* begin) {
  Quote quote = {.begin = begin, .mark = *at_};
  const std::string_view prefix(begin, at_);
  for (const char c : prefix) {
    const char letter = Lower(c);
    if (letter == 'r' && !quote.is_raw) {
      quote.is_raw = true;
    } else if (quote.kind == Tok::kString && (letter == 'b' || letter == 'f' || letter == 't')) {
      quote.kind = letter == 'b'   ? Tok::kBytes
                   : letter == 'f' ? Tok::kFStringStart
                                   : Tok::kTemplateStart;
    } else if (letter != 'u' || prefix.size() > 1) {
      return false;
    }
  }
  quote.length = at_[1] == quote.mark && at_[2] == quote.mark ? 3 : 1;
  at_ += quote.length;

  if (!HasFields(quote.kind)) {
    ScanStringText(quote, 0);
    Emit(quote.kind, begin);
    return true;
  }
  Emit(quote.kind, begin);
  if (++open_strings_ > kMaxOpenStrings) Fail(begin, "f-strings are nested too deeply");
  ScanStringText(quote, 0);
  --open_strings_;
  Emit(Tok::kStringEnd, at_ - quote.length);
  return true;
}

// Scans past the closing quote or, in a format specification, up to the field's closing brace.
void Lexer::ScanStringText(const Quote& quote, int field_depth) {
  const bool has_fields = HasFields(quote.kind);
  bool braces_can_double = field_depth == 0;
  while (true) {
    const char* end = at_;
    // Most text needs no second look. As `signed char`, a byte that is not ASCII is negative.
    while (static_cast<signed char>(*end) > '\r' && *end != quote.mark && *end != '\\' &&
           *end < '{') {
      ++end;
    }
    at_ = end;

    const char c = *at_;
    if (c == quote.mark && (quote.length == 1 || (at_[1] == c && at_[2] == c))) {
      if (field_depth > 0) return Fail(at_, "expected '}' before the end of the string");
      at_ += quote.length;
      return;
    }
    if (c == '\0' || (IsLineEnd(c) && quote.length == 1)) {
      return Fail(quote.begin, "the string is never closed");
    }
    if (c == '\\') {
      SkipEscape(quote);
    } else if (c == '{' && has_fields) {
      if (at_[1] == c && braces_can_double) {
        at_ += 2;
      } else {
        ScanField(quote, field_depth + 1);
        braces_can_double = true;  // As in CPython, even in a format specification.
      }
    } else if (c == '}' && has_fields) {
      if (field_depth > 0) return;
      if (at_[1] != c) return Fail(at_, "a '}' in an f-string must be written '}}'");
      at_ += 2;
    } else if (!IsAscii(c) && quote.kind == Tok::kBytes) {
      return Fail(at_, "a bytes literal can hold only ASCII characters");
    } else {
      ++at_;
    }
  }
}

void Lexer::SkipEscape(const Quote& quote) {
  if (quote.is_raw) {
    ++at_;
    if (IsLineEnd(*at_)) return SkipLineEnd();
    if (*at_ == '\\' || *at_ == quote.mark) ++at_;
    return;
  }
  const Escape escape = ReadEscape(text_.substr(Offset(at_)), quote.kind == Tok::kBytes);
  if (escape.type == Escape::Type::kInvalid) return Fail(at_, "invalid escape sequence");
  at_ += escape.length;
}

void Lexer::ScanField(const Quote& quote, int field_depth) {
  if (field_depth > kMaxFieldDepth) return Fail(at_, "format fields are nested too deeply");
  OpenBracket(Tok::kLeftBrace);
  ScanTokens(/*in_field=*/true);
  if (*at_ == ':') {
    Take(1, Tok::kSpecColon);
    ScanStringText(quote, field_depth);
  }
  if (*at_ == '}') CloseBracket(Tok::kRightBrace, '{');
}

}  // namespace sporeport::python

#include "frontend/python/lexer.h"

#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/python/characters.h"

namespace sporeport::python {
namespace {

// CPython's limits.
constexpr size_t kMaxIndents = 100;
constexpr size_t kMaxBrackets = 200;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Keyword {
  std::string_view text;
  Tok kind = Tok::kName;
  Op op = Op::kNoOp;
};

// clang-format off
constexpr Keyword kKeywords[] = {
    {"False", Tok::kFalse}, {"None", Tok::kNone}, {"True", Tok::kTrue}, {"as", Tok::kAs},
    {"assert", Tok::kAssert}, {"async", Tok::kAsync}, {"await", Tok::kAwait},
    {"break", Tok::kBreak}, {"class", Tok::kClass}, {"continue", Tok::kContinue},
    {"def", Tok::kDef}, {"del", Tok::kDel}, {"elif", Tok::kElif}, {"else", Tok::kElse},
    {"except", Tok::kExcept}, {"finally", Tok::kFinally}, {"for", Tok::kFor}, {"from", Tok::kFrom},
    {"global", Tok::kGlobal}, {"if", Tok::kIf}, {"import", Tok::kImport}, {"lambda", Tok::kLambda},
    {"nonlocal", Tok::kNonlocal}, {"pass", Tok::kPass}, {"raise", Tok::kRaise},
    {"return", Tok::kReturn}, {"try", Tok::kTry}, {"while", Tok::kWhile}, {"with", Tok::kWith},
    {"yield", Tok::kYield}, {"and", Tok::kAnd, Op::kAnd}, {"or", Tok::kOr, Op::kOr},
    {"in", Tok::kIn, Op::kIn}, {"is", Tok::kIs, Op::kIs}, {"not", Tok::kNot, Op::kNotIn},
};
// clang-format on

constexpr uint8_t KeywordSlot(std::string_view word) {
  return static_cast<uint8_t>(word.front() * 1 + word.back() * 11 + word.size());
}

constexpr auto kKeywordTable = [] {
  std::array<Keyword, 256> table;
  table.fill({"", Tok::kName, Op::kNoOp});
  for (const Keyword& keyword : kKeywords) table[KeywordSlot(keyword.text)] = keyword;
  return table;
}();

constexpr bool KeywordsHaveOwnSlots() {
  for (const Keyword& keyword : kKeywords) {
    if (kKeywordTable[KeywordSlot(keyword.text)].kind != keyword.kind) return false;
  }
  return true;
}
static_assert(KeywordsHaveOwnSlots());

constexpr auto kWordBytes = [] {
  std::array<bool, 256> table = {};
  for (size_t i = 0; i < table.size(); ++i) {
    const auto c = static_cast<char>(i);
    table[i] = IsLetter(c) || IsDigit(c) || c == '_' || !IsAscii(c);
  }
  return table;
}();

bool IsWordByte(char c) { return kWordBytes[static_cast<unsigned char>(c)]; }

std::string InvalidCharacter(char32_t value) {
  return absl::StrCat("invalid character with the code point 0x",
                      absl::Hex(static_cast<uint32_t>(value), absl::kZeroPad4));
}

}  // namespace

Lexer::Lexer(std::string_view text) : text_(text), at_(text.data()) {}

Tokens Lexer::Run(const Source& source) {
  Lexer lexer(source.text());
  lexer.tokens_.list.reserve(source.text().size() / 4 + 8);
  lexer.EmitLayout(Tok::kNewline);
  lexer.ScanFile();
  if (lexer.tokens_.error) {
    lexer.tokens_.list.resize(lexer.tokens_before_error_);
    lexer.EmitLayout(Tok::kError);
  }
  lexer.EmitLayout(Tok::kEnd);
  lexer.EmitLayout(Tok::kEnd);
  return std::move(lexer.tokens_);
}

void Lexer::ScanFile() {
  if (text_.size() >= UINT32_MAX) return Fail(at_, "the file is larger than 4 GB");
  if (const size_t bad = FindInvalidUtf8(text_); bad != std::string_view::npos) {
    return Fail(at_ + bad, "the file is not in UTF-8; save it in that encoding");
  }
  if (const size_t nul = text_.find('\0'); nul != std::string_view::npos) {
    return Fail(at_ + nul, "the file contains a NUL byte");
  }
  if (text_.starts_with(kByteOrderMark)) at_ += kByteOrderMark.size();

  for (ScanIndentation(); *at_ != '\0'; ScanIndentation()) {
    ScanTokens(/*in_field=*/false);
    EmitLayout(Tok::kNewline);
  }
  SetIndentation({});
}

// Moves to the first token of the next logical line, if there is one.
void Lexer::ScanIndentation() {
  Indentation width;
  uint32_t width_at_backslash = 0;
  while (*at_ != '\0') {
    const char* start = at_;
    const char* end = start;
    while (*end == ' ') ++end;
    at_ = end;
    width.wide += end - start;
    width.narrow += end - start;

    if (*at_ == '\t') {
      width = {(width.wide / 8 + 1) * 8, width.narrow + 1};
      ++at_;
    } else if (*at_ == '\f' || IsLineEnd(*at_)) {
      if (*at_++ != '\f') width_at_backslash = 0;
      width = {};
    } else if (*at_ == '#') {
      SkipComment();
    } else if (*at_ == '\\') {
      if (width_at_backslash == 0) width_at_backslash = width.wide;
      SkipContinuation();
    } else if (*at_ != '\0') {
      if (width_at_backslash != 0) width = {width_at_backslash, width_at_backslash};
      return SetIndentation(width);
    }
  }
}

void Lexer::SetIndentation(Indentation width) {
  constexpr std::string_view kMixed = "the indentation mixes tabs and spaces inconsistently";
  if (width.wide > indents_.back().wide) {
    if (width.narrow <= indents_.back().narrow) return Fail(at_, kMixed);
    if (indents_.size() == kMaxIndents) return Fail(at_, "blocks are nested too deeply");
    indents_.push_back(width);
    return EmitLayout(Tok::kIndent);
  }
  for (; width.wide < indents_.back().wide; indents_.pop_back()) EmitLayout(Tok::kDedent);
  if (width.wide != indents_.back().wide) {
    return Fail(at_, "the indentation matches no enclosing block");
  }
  if (width.narrow != indents_.back().narrow) Fail(at_, kMixed);
}

// Scans to the end of a logical line, or to the ':' or '}' that ends the expression of a field.
void Lexer::ScanTokens(bool in_field) {
  const size_t depth = brackets_.size();
  while (true) {
    while (*at_ == ' ') ++at_;
    const char c = *at_;
    if (IsWordByte(c)) {
      IsDigit(c) ? ScanNumber() : ScanWord();
      continue;
    }
    switch (c) {
      case '\0':
        if (brackets_.empty()) return;
        return Fail(brackets_.back(),
                    absl::StrCat("'", std::string_view(brackets_.back(), 1), "' is never closed"));
      case '\n':
      case '\r':
        if (brackets_.empty()) return;
        [[fallthrough]];
      case '\t':
      case '\f':
        ++at_;
        break;
      case '#':
        SkipComment();
        break;
      case '\\':
        SkipContinuation();
        break;
      case '"':
      case '\'':
        ScanString(at_);
        break;
      case ':':
      case '}':
        if (in_field && brackets_.size() == depth) return;
        [[fallthrough]];
      default:
        ScanOperator();
    }
  }
}

void Lexer::ScanWord() {
  const char* begin = at_;
  const char* end = begin;
  char all_bits = 0;
  while (IsWordByte(*end)) all_bits = static_cast<char>(all_bits | *end++);
  at_ = end;
  if (IsQuote(*end) && ScanString(begin)) return;

  const std::string_view word(begin, end);
  const Keyword& keyword = kKeywordTable[KeywordSlot(word)];
  if (keyword.text == word) return Emit(keyword.kind, begin, keyword.op);
  if (!IsAscii(all_bits)) CheckIdentifier(word);
  Emit(Tok::kName, begin);
}

void Lexer::CheckIdentifier(std::string_view word) {
  for (size_t i = 0; i < word.size();) {
    const CodePoint point = DecodeUtf8(word.substr(i));
    if (!(i == 0 ? StartsIdentifier(point.value) : ContinuesIdentifier(point.value))) {
      return Fail(word.data() + i, InvalidCharacter(point.value));
    }
    i += point.length;
  }
}

void Lexer::ScanOperator() {
  const char c = at_[0];
  const char next = at_[1];
  const auto arithmetic = [this](int length, Tok kind, Op op) {
    at_[length] == '=' ? Take(length + 1, Tok::kAugAssign, op) : Take(length, kind, op);
  };
  switch (c) {
    case '(':
      return OpenBracket(Tok::kLeftParen);
    case '[':
      return OpenBracket(Tok::kLeftBracket);
    case '{':
      return OpenBracket(Tok::kLeftBrace);
    case ')':
      return CloseBracket(Tok::kRightParen, '(');
    case ']':
      return CloseBracket(Tok::kRightBracket, '[');
    case '}':
      return CloseBracket(Tok::kRightBrace, '{');
    case ',':
      return Take(1, Tok::kComma);
    case ';':
      return Take(1, Tok::kSemicolon);
    case '~':
      return Take(1, Tok::kTilde);
    case '.':
      if (IsDigit(next)) return ScanNumber();
      return next == '.' && at_[2] == '.' ? Take(3, Tok::kEllipsis) : Take(1, Tok::kDot);
    case ':':
      return next == '=' ? Take(2, Tok::kWalrus) : Take(1, Tok::kColon);
    case '=':
      return next == '=' ? Take(2, Tok::kOperator, Op::kEq) : Take(1, Tok::kEqual);
    case '!':
      return next == '=' ? Take(2, Tok::kOperator, Op::kNotEq) : Take(1, Tok::kExclaim);
    case '<':
      if (next == c) return arithmetic(2, Tok::kOperator, Op::kLShift);
      return next == '=' ? Take(2, Tok::kOperator, Op::kLtE) : Take(1, Tok::kOperator, Op::kLt);
    case '>':
      if (next == c) return arithmetic(2, Tok::kOperator, Op::kRShift);
      return next == '=' ? Take(2, Tok::kOperator, Op::kGtE) : Take(1, Tok::kOperator, Op::kGt);
    case '*':
      if (next == c) return arithmetic(2, Tok::kDoubleStar, Op::kPow);
      return arithmetic(1, Tok::kStar, Op::kMul);
    case '/':
      if (next == c) return arithmetic(2, Tok::kOperator, Op::kFloorDiv);
      return arithmetic(1, Tok::kSlash, Op::kDiv);
    case '-':
      return next == '>' ? Take(2, Tok::kArrow) : arithmetic(1, Tok::kMinus, Op::kSub);
    case '+':
      return arithmetic(1, Tok::kPlus, Op::kAdd);
    case '@':
      return arithmetic(1, Tok::kAt, Op::kMatMul);
    case '%':
      return arithmetic(1, Tok::kOperator, Op::kMod);
    case '|':
      return arithmetic(1, Tok::kPipe, Op::kBitOr);
    case '^':
      return arithmetic(1, Tok::kOperator, Op::kBitXor);
    case '&':
      return arithmetic(1, Tok::kOperator, Op::kBitAnd);
    default:
      if (c <= ' ' || c == '\x7F') return Fail(at_, InvalidCharacter(c));
      return Fail(at_, absl::StrCat("invalid character '", std::string_view(at_, 1), "'"));
  }
}

void Lexer::OpenBracket(Tok kind) {
  if (brackets_.size() == kMaxBrackets) return Fail(at_, "brackets are nested too deeply");
  brackets_.push_back(at_);
  Take(1, kind);
}

void Lexer::CloseBracket(Tok kind, char opener) {
  const std::string_view closer(at_, 1);
  if (brackets_.empty()) return Fail(at_, absl::StrCat("'", closer, "' closes nothing"));
  if (*brackets_.back() != opener) {
    return Fail(at_, absl::StrCat("'", closer, "' does not match the open '",
                                  std::string_view(brackets_.back(), 1), "'"));
  }
  brackets_.pop_back();
  Take(1, kind);
}

void Lexer::SkipComment() { at_ += std::strcspn(at_, "\r\n"); }

void Lexer::SkipContinuation() {
  const char* backslash = at_++;
  if (!IsLineEnd(*at_)) return Fail(backslash, "a backslash must be the last character of a line");
  SkipLineEnd();
  if (*at_ == '\0') Fail(backslash, "the file ends after a line continuation");
}

void Lexer::EmitLayout(Tok kind) {
  const uint32_t end = tokens_.list.empty() ? 0 : tokens_.list.back().end;
  tokens_.list.push_back({kind, Op::kNoOp, Offset(at_), end});
}

void Lexer::Fail(const char* place, std::string_view cause) {
  if (!tokens_.error) {
    tokens_.error = {Offset(place), std::string(cause)};
    tokens_before_error_ = tokens_.list.size();
  }
  at_ = text_.data() + text_.size();
}

}  // namespace sporeport::python

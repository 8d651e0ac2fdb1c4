#ifndef SPOREPORT_FRONTEND_PYTHON_LEXER_H_
#define SPOREPORT_FRONTEND_PYTHON_LEXER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.h"
#include "frontend/python/token.h"

namespace sporeport::python {

struct Tokens {
  // Starts with a kNewline and ends with two kEnd, so that it is always safe to look one token back
  // or ahead. If there is an error, a kError comes before the end.
  std::vector<Token> list;
  std::optional<SyntaxError> error;
};

// Splits a file into tokens. Literals are checked here in full, so the parser never looks inside.
//
// A Source's text is followed by a NUL and may contain none, so no loop needs a bounds check. After
// an error the cursor is put on that NUL, which ends every loop.
class Lexer {
 public:
  static Tokens Run(const Source& source);

 private:
  // The width of an indentation, measured twice: it must compare alike whatever a tab is worth.
  struct Indentation {
    uint32_t wide = 0;
    uint32_t narrow = 0;
  };

  // The opening of a string literal.
  struct Quote {
    const char* begin = nullptr;  // Of the prefix.
    Tok kind = Tok::kString;
    bool is_raw = false;
    char mark = '"';
    uint32_t length = 1;
  };

  explicit Lexer(std::string_view text);

  // lexer.cc
  void ScanFile();
  void ScanIndentation();
  void SetIndentation(Indentation width);
  void ScanTokens(bool in_field);
  void ScanWord();
  void CheckIdentifier(std::string_view word);
  void ScanOperator();
  void OpenBracket(Tok kind);
  void CloseBracket(Tok kind, char opener);
  void SkipComment();
  void SkipLineEnd() { at_ += at_[0] == '\r' && at_[1] == '\n' ? 2 : 1; }
  void SkipContinuation();

  // lexer_literals.cc
  void ScanNumber();
  bool SkipDigits(int base);
  // Scans a string if the text from `begin` to the cursor, which is on a quote, is a prefix.
  bool ScanString(const char* begin);
  void ScanStringText(const Quote& quote, int field_depth);
  void SkipEscape(const Quote& quote);
  void ScanField(const Quote& quote, int field_depth);

  uint32_t Offset(const char* place) const { return static_cast<uint32_t>(place - text_.data()); }
  // Adds the token that ends at the cursor.
  void Emit(Tok kind, const char* begin, Op op = Op::kNoOp) {
    tokens_.list.push_back({kind, op, Offset(begin), Offset(at_)});
  }
  // Adds the token that starts at the cursor, and moves past it.
  void Take(int length, Tok kind, Op op = Op::kNoOp) {
    at_ += length;
    Emit(kind, at_ - length, op);
  }
  void EmitLayout(Tok kind);
  void Fail(const char* place, std::string_view cause);

  std::string_view text_;
  const char* at_;
  Tokens tokens_;
  size_t tokens_before_error_ = 0;
  std::vector<Indentation> indents_ = {{}};
  std::vector<const char*> brackets_;
  int open_strings_ = 0;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_LEXER_H_

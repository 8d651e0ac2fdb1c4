#ifndef SPOREPORT_FRONTEND_PYTHON_CHARACTERS_H_
#define SPOREPORT_FRONTEND_PYTHON_CHARACTERS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sporeport::python {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
constexpr bool IsQuote(char c) { return c == '"' || c == '\''; }
constexpr bool IsAscii(char c) { return static_cast<unsigned char>(c) < 0x80; }
constexpr char Lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
constexpr bool IsLetter(char c) { return Lower(c) >= 'a' && Lower(c) <= 'z'; }

// The value of a digit in any base up to 16, or 16 for another character.
constexpr int DigitValue(char c) {
  if (IsDigit(c)) return c - '0';
  return Lower(c) >= 'a' && Lower(c) <= 'f' ? Lower(c) - 'a' + 10 : 16;
}

// The base that the letter in "0x", "0o" or "0b" selects, or 10 for another character.
constexpr int BaseOf(char letter) {
  switch (Lower(letter)) {
    case 'x':
      return 16;
    case 'o':
      return 8;
    case 'b':
      return 2;
    default:
      return 10;
  }
}

struct CodePoint {
  char32_t value = 0;
  uint32_t length = 0;  // In bytes; 0 if the text is not UTF-8.
};

// The first character of a text that is not empty.
CodePoint DecodeUtf8(std::string_view text);
void AppendUtf8(char32_t value, std::string& text);
// The offset of the first byte that is not UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

bool StartsIdentifier(char32_t value);
bool ContinuesIdentifier(char32_t value);

// A backslash sequence in a literal that is not raw.
struct Escape {
  enum class Type : uint8_t {
    kCharacter,
    kNothing,  // An escaped line end.
    kNamed,    // `\N{...}`. We carry no table of names, so any plausible one passes.
    kInvalid,
  };

  Type type = Type::kInvalid;
  uint32_t length = 0;
  char32_t value = 0;
};

// Reads the sequence that `text` starts with. An unknown one is just its backslash.
Escape ReadEscape(std::string_view text, bool in_bytes);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_CHARACTERS_H_

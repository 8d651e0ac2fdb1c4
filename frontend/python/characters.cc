#include "frontend/python/characters.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace sporeport::python {
namespace {

#include "frontend/python/identifier_ranges.inc"

constexpr char32_t kMaxCodePoint = 0x10FFFF;

bool InRanges(std::span<const char32_t> edges, char32_t value) {
  return (std::upper_bound(edges.begin(), edges.end(), value) - edges.begin()) % 2 == 1;
}

Escape ReadHexEscape(std::string_view text, uint32_t digits) {
  const uint32_t length = 2 + digits;
  if (text.size() < length) return {};
  char32_t value = 0;
  for (const char c : text.substr(2, digits)) {
    if (DigitValue(c) == 16) return {};
    value = value * 16 + DigitValue(c);
  }
  if (value > kMaxCodePoint) return {};
  return {Escape::Type::kCharacter, length, value};
}

Escape ReadOctalEscape(std::string_view text) {
  Escape escape = {Escape::Type::kCharacter, 1, 0};
  for (const char c : text.substr(1, 3)) {
    if (DigitValue(c) >= 8) break;
    escape.value = escape.value * 8 + DigitValue(c);
    ++escape.length;
  }
  return escape;
}

Escape ReadNamedEscape(std::string_view text) {
  if (!text.starts_with("\\N{")) return {};
  for (uint32_t i = 3; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '}' && i > 3) return {Escape::Type::kNamed, i + 1, 0};
    if (!IsLetter(c) && !IsDigit(c) && c != ' ' && c != '-') break;
  }
  return {};
}

}  // namespace

CodePoint DecodeUtf8(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xC0 || lead > 0xF4) return {};
  const uint32_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return {};
  char32_t value = lead & (0x7F >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return {};
    value = value << 6 | (c & 0x3F);
  }
  constexpr char32_t kSmallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = value >= 0xD800 && value <= 0xDFFF;
  if (value < kSmallest[length] || value > kMaxCodePoint || is_surrogate) return {};
  return {value, length};
}

void AppendUtf8(char32_t value, std::string& text) {
  if (value < 0x80) {
    text += static_cast<char>(value);
    return;
  }
  int tail = value < 0x800 ? 1 : value < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> tail | value >> (6 * tail));
  while (tail-- > 0) text += static_cast<char>(0x80 | (value >> (6 * tail) & 0x3F));
}

size_t FindInvalidUtf8(std::string_view text) {
  size_t offset = 0;
  while (offset < text.size()) {
    uint64_t word = 0;
    if (offset + sizeof word <= text.size()) {
      std::memcpy(&word, text.data() + offset, sizeof word);
      if ((word & 0x8080808080808080) == 0) {
        offset += sizeof word;
        continue;
      }
    }
    const uint32_t length = DecodeUtf8(text.substr(offset)).length;
    if (length == 0) return offset;
    offset += length;
  }
  return std::string_view::npos;
}

bool StartsIdentifier(char32_t value) { return InRanges(kStartEdges, value); }

bool ContinuesIdentifier(char32_t value) {
  return StartsIdentifier(value) || InRanges(kContinueOnlyEdges, value);
}

Escape ReadEscape(std::string_view text, bool in_bytes) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char c = text.size() > 1 ? text[1] : '\0';
  if (const size_t index = kLetters.find(c); index != std::string_view::npos) {
    return {Escape::Type::kCharacter, 2, static_cast<char32_t>(kMeanings[index])};
  }
  if (IsLineEnd(c)) return {Escape::Type::kNothing, text.starts_with("\\\r\n") ? 3U : 2U, 0};
  if (DigitValue(c) < 8) return ReadOctalEscape(text);
  if (c == 'x') return ReadHexEscape(text, 2);
  if (!in_bytes) {
    if (c == 'u') return ReadHexEscape(text, 4);
    if (c == 'U') return ReadHexEscape(text, 8);
    if (c == 'N') return ReadNamedEscape(text);
  }
  return {Escape::Type::kCharacter, 1, '\\'};
}

}  // namespace sporeport::python

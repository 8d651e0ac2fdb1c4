#include "core/source.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace sporeport {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr uint32_t kBlockSize = 128;

uint32_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

Source::Source(std::string path, std::string text)
    : path_(std::move(path)), text_(std::move(text)) {
  const std::string_view all = text_;
  line_starts_.push_back(all.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  size_t feed = all.find('\n');
  size_t carriage = all.find('\r');
  while (std::min(feed, carriage) != all.npos) {
    const bool pair = carriage < feed && carriage + 1 == feed;
    const size_t start = (pair ? feed : std::min(feed, carriage)) + 1;
    line_starts_.push_back(start);
    if (feed < start) feed = all.find('\n', start);
    if (carriage < start) carriage = all.find('\r', start);
  }

  if (IsAscii(all)) return;
  uint32_t characters = 0;
  for (size_t start = 0; start <= all.size(); start += kBlockSize) {
    block_characters_.push_back(characters);
    characters += CountCharacters(all.substr(start, kBlockSize));
  }
}

Position Source::PositionOf(uint32_t offset) const {
  const uint32_t line = LineIndex(offset);
  const uint32_t start = line_starts_[line];
  const uint32_t end = std::clamp<uint32_t>(offset, start, text_.size());
  return {.line = line + 1, .column = CharactersBefore(end) - CharactersBefore(start)};
}

uint32_t Source::LineStart(uint32_t offset) const { return line_starts_[LineIndex(offset)]; }

uint32_t Source::NextLineStart(uint32_t offset) const {
  const uint32_t next = LineIndex(offset) + 1;
  return next < line_starts_.size() ? line_starts_[next] : text_.size();
}

std::string_view Source::newline() const {
  if (line_starts_.size() == 1) return "\n";
  const std::string_view first_line = text().substr(0, line_starts_[1]);
  if (first_line.ends_with("\r\n")) return "\r\n";
  return first_line.ends_with('\r') ? "\r" : "\n";
}

uint32_t Source::LineIndex(uint32_t offset) const {
  // The search skips the first start, so that the byte order mark belongs to the first line.
  const auto second = line_starts_.begin() + 1;
  return std::upper_bound(second, line_starts_.end(), offset) - second;
}

uint32_t Source::CharactersBefore(uint32_t offset) const {
  if (block_characters_.empty()) return offset;
  const uint32_t rest = offset % kBlockSize;
  return block_characters_[offset / kBlockSize] +
         CountCharacters(text().substr(offset - rest, rest));
}

bool IsAscii(std::string_view text) {
  uint64_t bits = 0;
  for (; text.size() >= sizeof bits; text.remove_prefix(sizeof bits)) {
    uint64_t word;
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const unsigned char byte : text) bits |= byte;
  return (bits & 0x8080808080808080) == 0;
}

}  // namespace sporeport

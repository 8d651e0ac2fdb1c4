#ifndef SPOREPORT_CORE_SOURCE_H_
#define SPOREPORT_CORE_SOURCE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sporeport {

// Lines count from 1. Columns count characters from 0.
struct Position {
  uint32_t line = 1;
  uint32_t column = 0;
};

// The text of one file, in UTF-8, with its line ends and byte order mark as they were saved.
class Source {
 public:
  Source(std::string path, std::string text);

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }

  Position PositionOf(uint32_t offset) const;
  // The offset at which the line around `offset` starts, past any byte order mark.
  uint32_t LineStart(uint32_t offset) const;
  // The offset just past the line end that follows `offset`, or the end of the text.
  uint32_t NextLineStart(uint32_t offset) const;
  // The file's first line end, or "\n" if it has none.
  std::string_view newline() const;

 private:
  // The index in `line_starts_` of the line around `offset`.
  uint32_t LineIndex(uint32_t offset) const;
  uint32_t CharactersBefore(uint32_t offset) const;

  std::string path_;
  std::string text_;
  std::vector<uint32_t> line_starts_;
  // The characters before each block of the text, so that a column costs no scan of a long line.
  // Empty if the text is ASCII.
  std::vector<uint32_t> block_characters_;
};

bool IsAscii(std::string_view text);

}  // namespace sporeport

#endif  // SPOREPORT_CORE_SOURCE_H_

#include "core/source.h"

#include <cstdint>
#include <string>

#include "gtest/gtest.h"

namespace sporeport {
namespace {

std::string At(const Source& source, uint32_t offset) {
  const Position position = source.PositionOf(offset);
  return std::to_string(position.line) + ":" + std::to_string(position.column);
}

TEST(SourceTest, KnowsEveryLineEnd) {
  const Source source("x.py", "a\r\nbb\rc\n\r\rd");
  EXPECT_EQ(At(source, 2), "1:2");
  EXPECT_EQ(At(source, 4), "2:1");
  EXPECT_EQ(At(source, 6), "3:0");
  EXPECT_EQ(At(source, 11), "6:1");
  EXPECT_EQ(source.LineStart(5), 3u);
  EXPECT_EQ(source.NextLineStart(0), 3u);
  EXPECT_EQ(source.NextLineStart(10), 11u);
}

TEST(SourceTest, NewlineIsTheFirstLineEnd) {
  EXPECT_EQ(Source("", "").newline(), "\n");
  EXPECT_EQ(Source("", "a\r\nb\n").newline(), "\r\n");
  EXPECT_EQ(Source("", "a\r").newline(), "\r");
  EXPECT_EQ(Source("", "\n\r\n").newline(), "\n");
}

TEST(SourceTest, ByteOrderMarkTakesNoColumn) {
  const Source source("x.py", "\xEF\xBB\xBFxy");
  EXPECT_EQ(At(source, 0), "1:0");
  EXPECT_EQ(At(source, 4), "1:1");
  EXPECT_EQ(source.LineStart(0), 3u);
}

TEST(SourceTest, ColumnsCountCharactersOnLongLines) {
  std::string text = "é\n";
  for (int i = 0; i < 1023; ++i) text += "模";
  const Source source("x.py", text);
  for (int i = 0; i <= 1023; ++i) ASSERT_EQ(At(source, 3 + 3 * i), "2:" + std::to_string(i));
}

}  // namespace
}  // namespace sporeport

#include "core/files.h"

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport {
namespace {

using ::testing::HasSubstr;

TEST(FilesTest, FailedWriteLeavesTheOldContents) {
  const std::string path = testing::TempDir() + "/file";
  const std::string temporary = path + ".tmp";
  const std::string text(200000, 'x');
  ASSERT_TRUE(
      WriteAtomically(path, temporary, 0644, [&](ByteSink sink) { return sink(text); }).ok());
  const absl::Status status = WriteAtomically(path, temporary, 0644, [](ByteSink sink) {
    sink("half").IgnoreError();
    return absl::DataLossError("stopped");
  });
  EXPECT_EQ(status.message(), "stopped");
  EXPECT_EQ(*ReadFile(path, text.size()), text);
  EXPECT_FALSE(std::filesystem::exists(temporary));
  EXPECT_TRUE(absl::IsOutOfRange(ReadFile(path, text.size() - 1).status()));
}

TEST(FilesTest, ErrorsNameTheFileAndTheCause) {
  const std::string path = testing::TempDir() + "/missing";
  EXPECT_THAT(ReadFile(path, 1).status().message(), HasSubstr(path + ": No such file"));
}

TEST(FilesTest, Paths) {
  EXPECT_TRUE(IsWithin("/a/b", "/a"));
  EXPECT_TRUE(IsWithin("/a", "/a"));
  EXPECT_TRUE(IsWithin("/a", "/"));
  EXPECT_FALSE(IsWithin("/ab", "/a"));
  for (const char* path : {"x", "a/b/x"}) {
    EXPECT_EQ(BaseNameOf(path), "x");
    EXPECT_EQ(JoinPath(FolderOf(path), "x"), path);
  }
}

}  // namespace
}  // namespace sporeport

#include "frontend/convert/output_tree.h"

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "core/files.h"
#include "frontend/convert/manifest.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class OutputTreeTest : public testing::Test {
 protected:
  std::unique_ptr<OutputTree> Open() { return OutputTree::Open(root_, At("input")).value(); }

  // One whole run. Gives what it kept.
  std::set<std::string> Convert(const std::map<std::string, std::string>& files) {
    const std::unique_ptr<OutputTree> tree = Open();
    for (const auto& [path, text] : files) EXPECT_EQ(tree->Write(path, text), absl::OkStatus());
    EXPECT_EQ(tree->Finish([](std::string_view) { return true; }), absl::OkStatus());
    return tree->kept();
  }

  std::string At(std::string_view path) const { return JoinPath(root_, path); }
  std::string Read(std::string_view path) const { return ReadFile(At(path), 99).value_or("none"); }
  void Append(std::string_view path, std::string_view text) {
    std::ofstream(At(path), std::ios::app) << text;
  }

  const std::string root_ =
      JoinPath(testing::TempDir(), testing::UnitTest::GetInstance()->current_test_info()->name());
};

TEST_F(OutputTreeTest, ReplacesOnlyItsOwnUneditedFiles) {
  Convert({{"ours \"模\n", "1"}, {"edited", "1"}});
  Append("edited", "!");
  Append("made", "mine");
  EXPECT_THAT(Convert({{"ours \"模\n", "2"}, {"edited", "2"}, {"made", "2"}}),
              ElementsAre(At("edited"), At("made")));
  EXPECT_EQ(Read("ours \"模\n"), "2");
  EXPECT_EQ(Read("edited"), "1!");
  EXPECT_EQ(Read("made"), "mine");

  std::ofstream(At("edited")) << "1";
  EXPECT_THAT(Convert({{"edited", "3"}}), IsEmpty());
  EXPECT_EQ(Read("edited"), "3");
}

TEST_F(OutputTreeTest, AFolderWrittenWholeIsOursEvenIfTheRunStops) {
  EXPECT_EQ(Open()->WriteFolder("a", {{"a/b/c/x", "1"}, {"a/y", "1"}}), absl::OkStatus());
  EXPECT_EQ(Read("a/b/c/x") + Read("a/y"), "11");
  Append("a/y", "!");
  const std::unique_ptr<OutputTree> tree = Open();
  EXPECT_EQ(tree->WriteFolder("a", {{"a/b/c/x", "2"}, {"a/y", "2"}}), absl::OkStatus());
  EXPECT_THAT(tree->kept(), ElementsAre(At("a/y")));
  EXPECT_EQ(Read("a/b/c/x") + Read("a/y"), "21!");
}

TEST_F(OutputTreeTest, RemovesOnlyUneditedOldOutput) {
  Convert({{"a/b/old", "1"}, {"edited", "1"}});
  Append("edited", "!");
  Append("same", "1");
  EXPECT_THAT(Convert({{"same", "1"}}), IsEmpty());
  Convert({});
  EXPECT_FALSE(fs::exists(At("a")));
  EXPECT_EQ(Read("edited"), "1!");
  EXPECT_EQ(Read("same"), "1");
}

TEST_F(OutputTreeTest, FilesAndFoldersMayChangePlaces) {
  Convert({{"a", "1"}, {"b/x", "1"}});
  EXPECT_THAT(Convert({{"a/x", "2"}, {"b", "2"}}), IsEmpty());
  EXPECT_EQ(Read("a/x") + Read("b"), "22");
}

TEST_F(OutputTreeTest, RecoversFromAStoppedRun) {
  Convert({{"a", "1"}, {"b", "1"}});
  ASSERT_TRUE(Open()->Write("a", "2").ok());
  Append(".sporeport/manifest", "file:1:");
  Append(".sporeport/staging/0", "half");
  EXPECT_THAT(Convert({{"a", "3"}, {"b", "3"}}), IsEmpty());
  EXPECT_EQ(Read("a") + Read("b"), "33");
  EXPECT_FALSE(fs::exists(At(".sporeport/staging")));
}

TEST_F(OutputTreeTest, FollowsNoLink) {
  Convert({{"folder/a", "1"}, {"folder/old", "1"}});
  const std::string elsewhere = root_ + "_elsewhere";
  fs::rename(At("folder"), elsewhere);
  fs::create_symlink(elsewhere, At("folder"));
  fs::create_symlink(elsewhere + "/new", At("dangling"));
  EXPECT_THAT(Convert({{"folder/a", "2"}, {"dangling", "2"}}),
              ElementsAre(At("dangling"), At("folder")));
  EXPECT_EQ(Read("folder/a") + Read("folder/old") + Read("folder/new"), "11none");
}

TEST_F(OutputTreeTest, LeavesAnInputInsideItAlone) {
  fs::create_directories(At("input"));
  EXPECT_THAT(Convert({{"input/a", "1"}}), ElementsAre(At("input")));
  EXPECT_EQ(Read("input/a"), "none");
}

TEST_F(OutputTreeTest, RefusesASecondRunAtOnce) {
  const std::unique_ptr<OutputTree> first = Open();
  EXPECT_THAT(OutputTree::Open(root_, "/input").status().message(), HasSubstr("another run"));
}

TEST(ManifestTest, RefusesOtherVersionsAndPathsThatLeave) {
  EXPECT_TRUE(ParseManifest("sporeport-manifest 1\nfile:0:0 a/b\n").ok());
  EXPECT_FALSE(ParseManifest("sporeport-manifest 2\n").ok());
  for (const std::string path : {"../a", "/a", "a/../../b", "", "..\\000/a"}) {
    EXPECT_FALSE(ParseManifest("sporeport-manifest 1\nfile:0:0 " + path + "\n").ok()) << path;
  }
}

}  // namespace
}  // namespace sporeport::convert

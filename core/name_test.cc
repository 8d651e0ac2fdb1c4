#include "core/name.h"

#include <cstddef>
#include <string>
#include <vector>

#include "core/parallel.h"
#include "gtest/gtest.h"

namespace sporeport {
namespace {

TEST(NameTest, EmptyTextIsTheDefault) {
  EXPECT_EQ(Name(""), Name());
  EXPECT_EQ(Name().text(), "");
}

TEST(NameTest, OwnsItsText) {
  std::string text = "forward";
  const Name name(text);
  text[0] = 'n';
  EXPECT_EQ(name.text(), "forward");
  EXPECT_EQ(name, Name("forward"));
  EXPECT_NE(name, Name(text));
  EXPECT_EQ(Name::FromId(name.id()), name);
}

TEST(NameTest, ThreadsAgree) {
  constexpr int kNames = 50000;  // More than a chunk of the table, and than a thread's cache.
  std::vector<std::vector<Name>> names(4);
  ParallelFor(names.size(), 4, [&](size_t thread) {
    for (int i = 0; i < kNames; ++i) names[thread].emplace_back(std::to_string(i));
  });
  for (const std::vector<Name>& each : names) EXPECT_TRUE(each == names[0]);
  for (int i = 0; i < kNames; ++i) ASSERT_EQ(names[0][i].text(), std::to_string(i));
}

}  // namespace
}  // namespace sporeport

#include "core/parallel.h"

#include <cstddef>
#include <latch>
#include <vector>

#include "gtest/gtest.h"

namespace sporeport {
namespace {

TEST(ParallelForTest, CallsEachIndexOnce) {
  for (const size_t count : {0, 1, 1000}) {
    for (const int threads : {0, 1, 3}) {
      std::vector<int> calls(count);
      ParallelFor(count, threads, [&](size_t index) { ++calls[index]; });
      EXPECT_EQ(calls, std::vector<int>(count, 1));
    }
  }
}

TEST(ParallelForTest, OneLongCallDoesNotHoldUpTheRest) {
  std::latch rest(9);
  ParallelFor(10, 2, [&](size_t index) { index == 0 ? rest.wait() : rest.count_down(); });
  EXPECT_TRUE(rest.try_wait());
}

int Recurse(int megabytes) {
  volatile char frame[1 << 20];
  frame[0] = 1;
  return megabytes == 0 ? 0 : Recurse(megabytes - 1) + frame[0];
}

TEST(ParallelForTest, StackIsLargeEvenWithOneThread) {
  ParallelFor(1, 1, [](size_t) { EXPECT_EQ(Recurse(200), 200); });
}

}  // namespace
}  // namespace sporeport

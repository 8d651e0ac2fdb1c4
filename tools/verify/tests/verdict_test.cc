#include "tools/verify/verdict.h"

#include <cstdint>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tools/verify/report.h"
#include "tools/verify/trace.h"

namespace sporeport::verify {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Side {
  explicit Side(std::string_view name) {
    trace.file = testing::TempDir() + std::string(name);
    file.open(trace.file, std::ios::binary);
  }

  Leaf Tensor(const std::vector<float>& numbers, std::string name = "", double noise = 0) {
    const auto count = static_cast<int64_t>(numbers.size());
    Leaf leaf = {std::move(name), "float32", {count}, noise, "f4", file.tellp(), count};
    file.write(reinterpret_cast<const char*>(numbers.data()), count * 4).flush();
    return leaf;
  }

  // The model's own call, whose path is empty, must be the last.
  void Returns(const std::string& path, std::vector<Leaf> outputs, std::vector<Leaf> inputs = {}) {
    const int64_t started = path.empty() ? 0 : std::ssize(trace.calls) + 1;
    trace.calls.push_back({path, "Layer", started, std::move(inputs), std::move(outputs)});
  }

  Trace trace;
  std::ofstream file;
};

class VerdictTest : public testing::Test {
 protected:
  std::string Said(const Criteria& criteria = {}) {
    const absl::StatusOr<Verdict> verdict = Judge(original_.trace, port_.trace, criteria);
    return verdict.ok() ? FormatText(*verdict) : std::string(verdict.status().message());
  }

  void BothReturn(const std::string& path, const std::vector<float>& expected,
                  const std::vector<float>& found, double noise = 0) {
    original_.Returns(path, {original_.Tensor(expected, "", noise)});
    port_.Returns(path, {port_.Tensor(found)});
  }

  std::string SaidOfResults(const std::vector<float>& expected, const std::vector<float>& found,
                            double noise = 0) {
    original_.trace.calls.clear();
    port_.trace.calls.clear();
    BothReturn("", expected, found, noise);
    return Said();
  }

  Side original_{"original"};
  Side port_{"port"};
};

TEST_F(VerdictTest, JudgesByTheScaleOfTheValues) {
  EXPECT_THAT(SaidOfResults({1000, 0}, {1000, 0.01F}), HasSubstr("agrees"));
  EXPECT_THAT(SaidOfResults({1e-9F, 0}, {2e-9F, 0}), HasSubstr("differs"));
  EXPECT_THAT(SaidOfResults({-1e9F, 1}, {-1e9F, 1.01F}),
              HasSubstr("off by 0.01 on values up to 1"));
  EXPECT_THAT(SaidOfResults({1}, {1.001F}, /*noise=*/0.001), HasSubstr("agrees"));
  EXPECT_THAT(SaidOfResults({1}, {1, 1}), HasSubstr("float32[1] in the original, float32[2]"));
}

TEST_F(VerdictTest, TakesOnlyEqualInfinities) {
  EXPECT_THAT(SaidOfResults({-kInfinity, 1}, {-kInfinity, 1}), HasSubstr("agrees"));
  EXPECT_THAT(SaidOfResults({-kInfinity, 1}, {kInfinity, 1}), HasSubstr("differs"));
  EXPECT_THAT(SaidOfResults({2, 1}, {kNan, 1}), HasSubstr("NaN or infinite on one side"));
}

TEST_F(VerdictTest, NeverAgreesOnNothing) {
  EXPECT_THAT(SaidOfResults({}, {}), HasSubstr("no tensor"));
  EXPECT_THAT(SaidOfResults({0, kInfinity}, {0, kInfinity}), HasSubstr("all zero or infinite"));
  EXPECT_THAT(SaidOfResults({kNan, 1}, {kNan, 1}), HasSubstr("gives NaN"));
  EXPECT_THAT(SaidOfResults({1}, {1.5F}, /*noise=*/0.5), HasSubstr("does not repeat"));
  EXPECT_THAT(SaidOfResults({1}, {1}), HasSubstr("agrees"));
  EXPECT_THAT(Said({.train = true}), HasSubstr("no gradient"));
}

TEST_F(VerdictTest, BlamesTheCallerForAnInputThatDiffers) {
  BothReturn("first", {1}, {1});
  BothReturn("shared", {1}, {1});
  original_.Returns("shared", {original_.Tensor({2})}, {original_.Tensor({1})});
  port_.Returns("shared", {port_.Tensor({4})}, {port_.Tensor({2})});
  BothReturn("", {1}, {1});
  EXPECT_THAT(Said(), AllOf(HasSubstr("first in shared (Layer), call 2"),
                            HasSubstr("already differed, so look at the code of the model")));
  EXPECT_THAT(Said({.layers = false}), HasSubstr("agrees"));
}

TEST_F(VerdictTest, ListsLayersThatThePortDoesNotCall) {
  original_.Returns("inlined", {original_.Tensor({1})});
  BothReturn("", {1}, {1});
  EXPECT_THAT(Said(), AllOf(HasSubstr("agrees"), HasSubstr("Not compared:\n  inlined (Layer)")));
}

TEST_F(VerdictTest, NamesTheFirstGradientOfTheBackwardPassAndBuffersBeforeIt) {
  for (const char* path : {"early", "middle", "late", ""}) BothReturn(path, {1}, {1});
  for (const std::string name : {"late.w", "early.w", "middle.w"}) {
    original_.trace.gradients.push_back(original_.Tensor({1}, name));
    port_.trace.gradients.push_back(port_.Tensor({name == "late.w" ? 1.0F : 0.0F}, name));
  }
  EXPECT_THAT(Said({.train = true}), HasSubstr("first in middle (Layer).\n  gradient of middle.w"));
  original_.trace.buffers.push_back(original_.Tensor({1}, "early.mean"));
  EXPECT_THAT(Said({.train = true}), HasSubstr("buffer of early.mean: float32[1] in the original"));
}

TEST_F(VerdictTest, ExcusesASmallGradientOnlyIfItIsNoise) {
  BothReturn("", {1}, {1});
  original_.trace.gradients = {original_.Tensor({1}, "w"), original_.Tensor({1e-7F}, "b")};
  port_.trace.gradients = {port_.Tensor({1}, "w"), port_.Tensor({5e-6F}, "b")};
  EXPECT_THAT(Said({.train = true}), HasSubstr("gradient of b"));
  original_.trace.gradients[1].noise = 1e-7;
  EXPECT_THAT(Said({.train = true}), HasSubstr("agrees"));
}

TEST_F(VerdictTest, RefusesDrawsThatWereNotHeldEqual) {
  original_.trace.draws = {"randn[2]"};
  EXPECT_THAT(SaidOfResults({1}, {2}), HasSubstr("draw random numbers in different ways"));
}

}  // namespace
}  // namespace sporeport::verify

// Dimensions, conditions on them, and the notation in which both are written.

#include "analysis/dimension.h"

#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/conditions.h"
#include "analysis/notation.h"
#include "gtest/gtest.h"

namespace sporeport::analysis {
namespace {

class DimTest : public testing::Test {
 protected:
  Dim Parse(std::string_view text) {
    // The offset gets a negative expression past the check on sizes.
    const Value tensor = ParseValue(values_, absl::StrCat("?[", text, " + Z]")).value();
    return Dim::Of(values_, values_.parts(tensor)[0]) - Dim::Symbol(values_, Name("Z"));
  }

  static Dim At(Dim dim, int64_t h, int64_t w) {
    return Substitute(dim, [&](Name name) { return name == "H" ? h : w; });
  }
  static bool Holds(std::span<const Condition> conditions, int64_t h, int64_t w) {
    return std::ranges::all_of(conditions, [&](const Condition& c) {
      return Condition{At(c.left, h, w), c.relation, At(c.right, h, w)}.Decide() == true;
    });
  }

  // An expression, and what the same steps give on the numbers h and w.
  std::pair<Dim, Dim> Random(int depth, int64_t h, int64_t w) {
    const int64_t number = static_cast<int64_t>(random_() % 12) - 3;
    if (depth == 0) {
      const std::pair<Dim, Dim> leaves[] = {{h_, h}, {h_, h}, {w_, w}, {number, number}};
      return leaves[random_() % 4];
    }
    using Binary = Dim (*)(Dim, Dim);
    constexpr Binary kOperations[] = {operator+, operator-, operator*, FloorDiv, FloorDiv,
                                      Mod,       CeilDiv,   Min,       Max};
    const Binary operation = kOperations[random_() % std::size(kOperations)];
    const auto [a, x] = Random(depth - 1, h, w);
    const auto [b, y] =
        random_() % 2 == 0 ? std::pair<Dim, Dim>(number, number) : Random(random_() % depth, h, w);
    if (!x.is_known() || !y.is_known()) return {};
    return {operation(a, b), operation(x, y)};
  }

  std::string Summarize(const std::vector<Condition>& list) {
    Conditions conditions;
    for (const Condition& condition : list) EXPECT_TRUE(conditions.Require(condition));
    const Conditions::Summary summary = conditions.Summarize();
    std::string text;
    for (const Condition& condition : summary.conditions) {
      absl::StrAppend(&text, text.empty() ? "" : ", ", condition.ToString());
    }
    return summary.satisfiable ? text : "never";
  }

  ValueTable values_;
  const Dim h_ = Dim::Symbol(values_, Name("H"));
  const Dim w_ = Dim::Symbol(values_, Name("W"));
  std::mt19937 random_{1};
};

TEST_F(DimTest, EqualExpressionsHaveOneForm) {
  for (const auto& [written, simplest] : std::vector<std::pair<std::string, std::string>>{
           {"(H + 2*1 - 3)//2 + 1", "(H + 1)//2"},
           {"(H + 2 - 3)//1 + 1", "H"},
           {"((H + 1)//2 + 1)//2", "(H + 3)//4"},
           {"H//2//2//8", "H//32"},
           {"(4*H + 6)//8", "(H + 1)//2"},
           {"W*H*3 - H*W", "2*H*W"},
           {"N*64*H*W//(H*W*N)", "64"},
           {"16*N*H//(32*N)", "H//2"},
           {"N*(H - 2)*(W - 2)//(W - 2)", "N*(H - 2)"},
           {"16*(W//4 - 3)*(H//4 - 3)", "16*(H//4 - 3)*(W//4 - 3)"},
           {"H + (7 - H % 7) % 7", "7*((H + 6)//7)"},
           {"H - H//8*8", "H % 8"},
           {"6*H % 3", "0"},
           {"H % 4//4", "0"},
           {"min(H, H//2)", "H//2"},
           {"max(H - 1, 0)", "H - 1"},
           {"min(512, H)", "min(H, 512)"},
           {"3 - H//2", "3 - H//2"},
           {"-(H//2)", "-(H//2)"}}) {
    EXPECT_EQ(Parse(written).ToString(), simplest);
    EXPECT_EQ(Parse(written), Parse(simplest)) << written;
  }
}

TEST_F(DimTest, WhatCannotBeComputedIsUnknown) {
  const Dim huge = int64_t{1} << 62;
  for (const Dim dim : {huge * 2, huge + huge, h_ * huge * 4, FloorDiv(h_, 0), Mod(3, 0),
                        h_ + Dim(), -huge - huge}) {
    EXPECT_FALSE(dim.is_known());
  }
  Dim growing = h_;
  for (int i = 0; i < 100; ++i) growing = Max(growing * growing, w_) + FloorDiv(growing, w_);
  EXPECT_FALSE(growing.is_known());
  EXPECT_EQ(Equal(Dim(), Dim()), std::nullopt);
}

TEST_F(DimTest, ExpressionsAgreeWithNumbers) {
  int decided = 0;
  for (int i = 0; i < 4000; ++i) {
    const int64_t h = 1 + random_() % 20;
    const int64_t w = 1 + random_() % 5;
    const auto [a, x] = Random(1 + random_() % 4, h, w);
    const auto [b, y] = Random(random_() % 3, h, w);
    if (!a.is_known() || !x.is_known() || !y.is_known()) continue;
    SCOPED_TRACE(absl::StrCat(a, " and ", b, " at H = ", h, ", W = ", w));
    ASSERT_EQ(At(a, h, w), x);
    ASSERT_EQ(At(Parse(a.ToString()), h, w), x);
    ASSERT_NE(Equal(a, b), x != y);
    ASSERT_NE(Less(a, b), LessEqual(y, x));
    decided += a.is_symbolic() && Less(a, b).has_value() ? 1 : 0;
  }
  EXPECT_GT(decided, 300);
}

TEST_F(DimTest, ConditionsAreSolved) {
  using enum Relation;
  EXPECT_EQ(Summarize({{3, kEqual, h_}, {h_ * 2, kEqual, 6}, {h_, kAtLeast, 2}}), "H == 3");
  EXPECT_EQ(Summarize({{h_, kAtLeast, 3}, {Parse("H//4"), kAtLeast, 2}}), "H >= 8");
  EXPECT_EQ(Summarize({{Parse("H % 4"), kEqual, 0}, {Parse("H % 6"), kEqual, 0}}), "H % 12 == 0");
  EXPECT_EQ(Summarize({{Parse("min(H, 512)"), kEqual, h_}}), "H <= 512");
  EXPECT_EQ(Summarize({{Parse("H//16"), kEqual, 14}, {Parse("H % 16"), kEqual, 0}}), "H == 224");
  EXPECT_EQ(Summarize({{h_ * w_, kEqual, w_ * 4}}), "H == 4");
  EXPECT_EQ(Summarize({{Parse("H*W % 4"), kEqual, 0}}), "(H*W) % 4 == 0");
  EXPECT_EQ(Summarize({{h_, kEqual, w_}, {w_, kEqual, 5}}), "W == 5, H == 5");
  EXPECT_EQ(Summarize({{h_ * w_, kNotEqual, 1}, {h_, kAtLeast, 2}}), "H >= 2");
  EXPECT_EQ(Summarize({{h_, kEqual, 3}, {h_, kEqual, 4}}), "never");
  EXPECT_FALSE(Conditions().Require({h_ * 2, kEqual, 7}));
  EXPECT_FALSE(Conditions().Require({h_, kAtLeast, h_ + w_}));
}

TEST_F(DimTest, SummariesAreEquivalentToTheirConditions) {
  for (int i = 0; i < 400; ++i) {
    Conditions conditions;
    std::vector<Condition> given;
    bool is_possible = true;
    for (int count = 1 + random_() % 3; count > 0; --count) {
      const auto [dim, number] = Random(1 + random_() % 2, 6, 3);
      const Condition condition = {dim, static_cast<Relation>(random_() % 3), number};
      // A condition says nothing about sizes at which it divides by zero.
      if (!dim.is_known() || !number.is_known() || !At(dim, 1, 1).is_known() ||
          dim.ToString().find_first_of("HW", dim.ToString().find_first_of("/%")) !=
              std::string::npos) {
        continue;
      }
      is_possible &= conditions.Require(given.emplace_back(condition));
    }
    const Conditions::Summary summary = conditions.Summarize();
    for (int64_t h = 1; h < 25; ++h) {
      for (int64_t w = 1; w < 6; ++w) {
        ASSERT_EQ(Holds(given, h, w),
                  is_possible && summary.satisfiable && Holds(summary.conditions, h, w))
            << given[0].ToString() << ", of " << given.size() << ", at " << h << ", " << w;
      }
    }
  }
}

TEST_F(DimTest, NotationReadsWhatItPrints) {
  for (const char* text : {"float32[N,3,H,?]", "float32[...]", "int64[]", "?", "?[2*H]", "-3",
                           "0.5", "None", "'a;b'", "[bool[0], (True, uint8[H//2])]"}) {
    EXPECT_EQ(values_.ToString(ParseValue(values_, text).value()), text);
  }
  const std::vector<Input> inputs = ParseInputs(values_, " int8[ 2, 3 ] ; mask = ? ;").value();
  ASSERT_EQ(inputs.size(), 2);
  EXPECT_EQ(values_.ToString(inputs[0].value), "int8[2,3]");
  EXPECT_EQ(inputs[1].keyword, "mask");
  EXPECT_TRUE(ParseInputs(values_, "").value().empty());
}

TEST_F(DimTest, NotationSaysWhatIsWrong) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"float[2]", "character 1: 'float' is not a dtype"},
           {"float32", "character 8: expected '['"},
           {"float32[2,", "character 11: expected a size"},
           {"float32[2 3]", "expected ',' or ']'"},
           {"float32[-1]", "cannot be negative"},
           {"float32[99999999999999999999]", "too large"},
           {"float32[4294967296,4294967296]", "overflows"},
           {"float32[H//0]", "divides by zero"},
           {"float32[...,3]", "the whole shape"},
           {"float32[2],float32[3]", "expected ';'"},
           {"a=1;2", "follows a named one"},
           {"a=1;a=2", "given twice"},
           {"'abc", "does not end"},
           {"1;;2", "expected a value"},
           {"99999999999999999999", "64 bits"},
           {std::string(1000, '['), "too deeply"},
           {"?[" + std::string(1000, '('), "too deeply"}}) {
    const absl::Status status = ParseInputs(values_, text).status();
    EXPECT_NE(status.message().find(cause), std::string::npos) << status;
  }
}

}  // namespace
}  // namespace sporeport::analysis

#include "analysis/context.h"

#include <vector>

#include "absl/hash/hash.h"
#include "gtest/gtest.h"

namespace sporeport::analysis {
namespace {

class ContextTest : public testing::Test {
 protected:
  AnalysisContext Call(AnalysisContext from, FunctionId function, Value argument) {
    return from.NewContext(function, {&argument, 1}).value();
  }
  Value Weight(std::string_view key, int64_t size) {
    return values_.Reference(values_.Tensor(DType::kFloat32, std::vector{values_.Int(size)}),
                             Name(key));
  }

  ValueTable values_;
  ContextCache cache_{values_};
  FunctionId outer_ = cache_.AddFunction(Name("outer"));
  FunctionId inner_ = cache_.AddFunction(Name("inner"), outer_);
  FunctionId other_ = cache_.AddFunction(Name("other"));
};

TEST_F(ContextTest, ChildrenAreCachedByFunctionAndArguments) {
  const AnalysisContext first = Call(cache_.root(), outer_, values_.Int(1));
  EXPECT_EQ(Call(cache_.root(), outer_, values_.Int(1)), first);
  EXPECT_EQ(absl::HashOf(Call(cache_.root(), outer_, values_.Int(1))), absl::HashOf(first));
  EXPECT_NE(Call(cache_.root(), outer_, values_.Int(2)), first);
  EXPECT_NE(Call(cache_.root(), other_, values_.Int(1)), first);
  EXPECT_EQ(cache_.size(), 4);
}

TEST_F(ContextTest, TheParentIsTheEnclosingFunctionAndNotTheCaller) {
  const AnalysisContext outer = Call(cache_.root(), outer_, values_.Int(1));
  const AnalysisContext inner = Call(outer, inner_, values_.Int(2));
  EXPECT_EQ(Call(inner, inner_, values_.Int(3)).parent(), outer);
  EXPECT_EQ(Call(inner, other_, values_.Int(3)).parent(), cache_.root());
  EXPECT_EQ(cache_.root().NewContext(inner_, {}), std::nullopt);
}

TEST_F(ContextTest, FilterWalksUpToAFunction) {
  const AnalysisContext outer = Call(cache_.root(), outer_, values_.Int(1));
  const AnalysisContext inner = Call(outer, inner_, values_.Int(2));
  EXPECT_EQ(inner.Filter(inner_), inner);
  EXPECT_EQ(inner.Filter(outer_), outer);
  EXPECT_EQ(inner.Filter(FunctionId::kNone), cache_.root());
  EXPECT_EQ(inner.Filter(other_), std::nullopt);
  EXPECT_EQ(cache_.root().parent(), std::nullopt);
}

TEST_F(ContextTest, TheSpecializeKeyForgetsWhichWeightButNotItsShape) {
  const auto key = [&](std::string_view weight, int64_t size) {
    return Call(Call(cache_.root(), outer_, Weight(weight, size)), inner_, values_.Int(0))
        .SpecializeKey();
  };
  EXPECT_EQ(key("a", 4), key("b", 4));
  EXPECT_NE(key("a", 4), key("a", 5));
}

TEST_F(ContextTest, PrintsItsChain) {
  EXPECT_EQ(Call(Call(cache_.root(), outer_, Weight("w", 4)), inner_, values_.Int(2)).ToString(),
            "outer(ref w(float32[4])) > inner(2)");
  EXPECT_EQ(cache_.root().ToString(), "<root>");
}

}  // namespace
}  // namespace sporeport::analysis

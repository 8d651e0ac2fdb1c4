// What errors say, and what follows them. pytorch_check.py tests when they are raised.

#include <set>
#include <string>
#include <vector>

#include "analysis/notation.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/images.h"
#include "analysis/shapes/indexing.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/layout.h"
#include "analysis/shapes/products.h"
#include "analysis/shapes/windows.h"
#include "gtest/gtest.h"

namespace sporeport::analysis::shapes {
namespace {

class ShapesTest : public testing::Test {
 protected:
  TensorType Type(std::string_view text) {
    return TensorType::Of(values_, ParseValue(values_, text).value());
  }
  TensorType Floats(std::string_view sizes) { return Type(absl::StrCat("float32[", sizes, "]")); }

  Check& Fresh() { return check_.emplace(conditions_); }
  // The last operation's error, its operands and its result.
  std::string Outcome(const TensorType& result) {
    std::string text;
    if (const std::optional<ShapeError>& error = check_->error()) {
      codes_.insert(ErrorCode(error->kind));
      absl::StrAppend(&text, ErrorCode(error->kind), ": ", error->message, "; ");
      for (const auto& [role, type] : error->operands)
        absl::StrAppend(&text, role, " ", type, "; ");
    }
    return absl::StrCat(text, result);
  }
  std::string Summary() {
    std::string text;
    for (const Condition& condition : conditions_.Summarize().conditions) {
      absl::StrAppend(&text, text.empty() ? "" : ", ", condition.ToString());
    }
    return text;
  }

  ValueTable values_;
  Conditions conditions_;
  std::optional<Check> check_;
  std::set<std::string_view> codes_;
};

TEST_F(ShapesTest, EachKindOfErrorNamesItsOperandsAndLetsTheAnalysisGoOn) {
  const TensorType x = Floats("2,3");
  const TensorType image = Floats("1,3,4,4");
  EXPECT_EQ(Outcome(Broadcast(Fresh(), x, Floats("4"))),
            "broadcast: sizes 3 and 4 do not broadcast in dimension 1; "
            "first operand float32[2,3]; second operand float32[4]; ?[2,?]");
  EXPECT_EQ(Outcome(MatMul(Fresh(), x, Floats("4,5"))),
            "contraction: the sizes that are summed over differ: 3 and 4; "
            "first operand float32[2,3]; second operand float32[4,5]; float32[2,5]");
  EXPECT_EQ(Outcome(Convolution(Fresh(), image, Floats("8,4,3,3"), nullptr, {}, 1)),
            "channels: the input has 3 channels, but the weight is for 4; "
            "input float32[1,3,4,4]; weight float32[8,4,3,3]; float32[1,8,2,2]");
  EXPECT_EQ(Outcome(Convolution(Fresh(), x, Floats("8,3,3,3"), nullptr, {}, 1)),
            "rank: the input has 2 dimensions, but must have 3 or 4; input float32[2,3]; "
            "float32[...]");
  EXPECT_EQ(Outcome(Convolution(Fresh(), image, Floats("8,3,5,1"), nullptr, {}, 1)),
            "too-small: dimension 2 has size 4, but the window spans 5; input float32[1,3,4,4]; "
            "float32[1,8,?,4]");
  EXPECT_EQ(Outcome(Unsqueeze(Fresh(), x, 3)),
            "axis: dimension 3 is not in the range from -3 to 2; input float32[2,3]; float32[...]");
  EXPECT_EQ(Outcome(Reshape(Fresh(), x, Shape{-1, 4})),
            "element-count: 6 elements do not fit the shape [-1,4], which holds a multiple of 4; "
            "input float32[2,3]; result float32[?,4]; float32[?,4]");
  EXPECT_EQ(Outcome(Concat(Fresh(), std::vector{x, x, Floats("1,5")}, 0)),
            "size-mismatch: the tensors differ in dimension 1: 3 and 5; tensor 0 float32[2,3]; "
            "tensor 2 float32[1,5]; float32[5,?]");
  EXPECT_EQ(Outcome(PixelShuffle(Fresh(), image, 2)),
            "divisibility: dimension 1 has size 3, which is not a multiple of 4; "
            "input float32[1,3,4,4]; float32[1,?,8,8]");
  EXPECT_EQ(Outcome(Select(Fresh(), x, 0, 2)),
            "index: index 2 is out of range for dimension 0, which has size 2; "
            "input float32[2,3]; float32[3]");
  EXPECT_EQ(Outcome(Embedding(Fresh(), x, Floats("9,4"))),
            "dtype: the input is float32, but must be int64 or int32; input float32[2,3]; "
            "float32[2,3,4]");
  EXPECT_EQ(Outcome(Create(Fresh(), DType::kBool, Shape{2, -3})),
            "argument: the size is -3, but must be at least 0; bool[2,?]");
  EXPECT_EQ(codes_.size(), kErrorKindCount);
}

TEST_F(ShapesTest, SkipConnectionsNeedSizesThatHalveEvenly) {
  Window halve;
  halve.kernel = {2};
  std::vector<TensorType> levels = {Floats("N,C,H,W")};
  levels[0] = Convolution(Fresh(), levels[0], Floats("8,3,1,1"), nullptr, {}, 1);
  for (int i = 0; i < 5; ++i) levels.push_back(Pool(Fresh(), PoolKind::kMax, levels[i], halve));
  EXPECT_EQ(Outcome(levels[5]), "float32[N,8,H//32,W//32]");
  TensorType x = levels[5];
  for (int i = 4; i >= 0; --i) {
    x = ResizeBy(Fresh(), x, {{std::optional(2.0)}}, true, ResizeMode::kNearest);
    x = Concat(Fresh(), std::vector{x, levels[i]}, 1);
  }
  EXPECT_EQ(Outcome(x), "float32[N,48,H,W]");
  EXPECT_EQ(Summary(), "C == 3, H % 32 == 0, W % 32 == 0");
}

TEST_F(ShapesTest, AClassifierFixesTheSizeOfItsInput) {
  const TensorType features = Floats("N,16,H//4 - 3,5");
  const TensorType flat = Reshape(Fresh(), features, Shape{features[0], -1});
  EXPECT_EQ(Outcome(Linear(Fresh(), flat, Floats("10,400"), nullptr)), "float32[N,10]");
  EXPECT_EQ(Summary(), "H >= 32, H <= 35");
}

TEST_F(ShapesTest, NegativeStepsFollowPython) {
  EXPECT_EQ(SliceLength(10, {std::nullopt, std::nullopt, -3}), 4);
  EXPECT_EQ(SliceLength(10, {20, -20, -1}), 10);
  EXPECT_EQ(SliceLength(10, {-2, 3, -2}), 3);
  EXPECT_EQ(SliceLength(10, {3, 5, -1}), 0);
}

TEST_F(ShapesTest, SamePaddingDependsOnlyOnTheStride) {
  Window window;
  window.stride = {2};
  window.padding_mode = Padding::kSame;
  const TensorType x = Floats("1,3,H,7");
  EXPECT_EQ(Outcome(Convolution(Fresh(), x, Floats("8,3,9,9"), nullptr, window, 1)),
            "float32[1,8,(H + 1)//2,4]");
  EXPECT_EQ(Outcome(TransposedConvolution(Fresh(), x, Floats("3,8,9,9"), nullptr, window, 1)),
            "float32[1,8,2*H,14]");
}

}  // namespace
}  // namespace sporeport::analysis::shapes

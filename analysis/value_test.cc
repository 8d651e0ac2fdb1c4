#include "analysis/value.h"

#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace sporeport::analysis {
namespace {

Value Matrix(ValueTable& values, int64_t rows, int64_t columns) {
  return values.Tensor(DType::kFloat32, std::vector{values.Int(rows), values.Int(columns)});
}

Value RandomValue(ValueTable& values, std::mt19937& random, int depth) {
  switch (random() % (depth > 0 ? 7 : 5)) {
    case 0:
      return values.Int(random() % 3);
    case 1:
      return values.Make(ValueKind::kNone);
    case 2:
      return Matrix(values, 1 + random() % 2, 3);
    case 3:
      return values.Tensor(DType::kInt64);
    case 4:
      return values.Unknown();
    default:
      std::vector<Value> items(random() % 5);
      for (Value& item : items) item = RandomValue(values, random, depth - 1);
      return values.Tuple(items);
  }
}

TEST(ValueTable, KeepsOneCopyOfEachValue) {
  ValueTable values;
  const Value first = Matrix(values, 2, 3);
  for (int i = 0; i < 5000; ++i) Matrix(values, i, i);
  EXPECT_EQ(Matrix(values, 2, 3), first);
  EXPECT_NE(Matrix(values, 3, 2), first);
  EXPECT_EQ(values.ToString(first), "float32[2,3]");
}

TEST(ValueTable, JoinForgetsOnlyWhatDiffers) {
  ValueTable values;
  EXPECT_EQ(values.ToString(values.Join(Matrix(values, 1, 2), Matrix(values, 3, 2))),
            "float32[?,2]");
  EXPECT_EQ(values.ToString(values.Join(values.Int(1), values.Int(2))), "int");
  const Value mixed = values.Join(values.Unknown(), values.Tensor(DType::kBool));
  EXPECT_EQ(values.kinds(mixed), KindsOf(ValueKind::kUnknown, ValueKind::kTensor));
}

TEST(ValueTable, JoinOfUnequalLengthsKeepsTheFirstItemApart) {
  ValueTable values;
  const std::vector items = {values.Int(1), values.Bool(true), values.Make(ValueKind::kNone)};
  const Sequence joined = values.sequence(values.Join(values.Tuple({}), values.Tuple(items)));
  EXPECT_TRUE(joined.is_open);
  EXPECT_EQ(joined.min_length, 0);
  EXPECT_EQ(joined.At(0), items[0]);
  EXPECT_EQ(joined.At(7), items[2]);
}

TEST(ValueTable, JoinCommutesAndCoversBothSides) {
  ValueTable values;
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i) {
    const Value a = RandomValue(values, random, 2);
    const Value b = RandomValue(values, random, 2);
    const Value joined = values.Join(a, b);
    ASSERT_EQ(joined, values.Join(b, a)) << values.ToString(a) << " and " << values.ToString(b);
    ASSERT_EQ(values.Join(joined, a), joined)
        << values.ToString(a) << " in " << values.ToString(joined);
    ASSERT_EQ(values.Join(joined, b), joined)
        << values.ToString(b) << " in " << values.ToString(joined);
  }
}

}  // namespace
}  // namespace sporeport::analysis

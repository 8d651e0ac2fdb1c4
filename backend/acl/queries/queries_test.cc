#include "backend/acl/queries/queries.h"

#include "analysis/evaluate/test_program.h"
#include "backend/acl/queries/control_flow.h"
#include "gtest/gtest.h"

namespace sporeport::acl {
namespace {

using analysis::Shape;
using ir::NodeId;

class QueriesTest : public testing::Test, public analysis::TestProgram {
 protected:
  InferredProgram Infer(std::string_view inputs) {
    node_values_ = EvaluateFor(inputs).node_values;
    return {program, values, node_values_};
  }

 private:
  std::vector<analysis::Value> node_values_;
};

TEST_F(QueriesTest, GivesTheTypesOfOutputs) {
  const NodeId x = Parameter("x");
  const NodeId pair = Call("ArgMaxWithValue", {x, Int(1)});
  const NodeId sizes = Call("Shape", {x});
  const NodeId mystery = Call("Mystery", {x});
  const NodeId unranked = Call("ReLU", {mystery});
  Return(pair);
  const InferredProgram inferred = Infer("float16[2,3]");
  EXPECT_EQ(OutputDType(inferred, pair, 0).value(), DType::kInt64);
  EXPECT_EQ(OutputShape(inferred, pair, 1).value(), Shape{2});
  EXPECT_EQ(OutputDType(inferred, Call("TupleGetItem", {pair, Int(1)})).value(), DType::kFloat16);
  EXPECT_EQ(OutputValue(inferred, sizes, 1).value(), values.Int(3));
  EXPECT_EQ(OutputShape(inferred, sizes, 1).value(), Shape{});
  EXPECT_EQ(OutputDType(inferred, sizes, 1).value(), DType::kInt64);

  EXPECT_FALSE(OutputValue(inferred, pair, 2).ok());
  EXPECT_FALSE(OutputValue(inferred, x, 1).ok());
  EXPECT_FALSE(OutputValue(inferred, mystery).ok());
  EXPECT_FALSE(OutputShape(inferred, unranked).ok());
  EXPECT_FALSE(OutputDType(inferred, unranked).ok());
  EXPECT_FALSE(OutputValue(inferred, NodeId{1000}).ok());
}

TEST_F(QueriesTest, GivesTheDataOfWeightsAndConstants) {
  const NodeId small = Weight("small", Tensor<int8_t>(DType::kInt8, {-1, 7}));
  const NodeId large = Weight("large", Tensor<int64_t>(DType::kInt64, {int64_t{1} << 40}));
  const NodeId half = Weight("half", Tensor<uint16_t>(DType::kFloat16, {0x3E00, 0x8001}));
  EXPECT_EQ(ConstantValue(program, small).value(), program.node(small).literal);
  EXPECT_EQ(DataAsInt32(program, small).value(), (std::vector{-1, 7}));
  EXPECT_EQ(DataAsInt64(program, large).value(), std::vector{int64_t{1} << 40});
  EXPECT_EQ(DataAsFloat(program, half).value(), (std::vector{1.5F, -0x1p-24F}));
  EXPECT_EQ(DataAsFloat(program, Int(3)).value(), std::vector{3.0F});

  EXPECT_FALSE(DataAsInt32(program, large).ok());
  EXPECT_FALSE(DataAsInt64(program, half).ok());
  EXPECT_FALSE(DataAsFloat(program, State()).ok());
  EXPECT_FALSE(ConstantValue(program, Parameter("x")).ok());
}

TEST_F(QueriesTest, NamesOutputsThroughTuplesAndDepend) {
  const NodeId x = Parameter("x");
  const NodeId pair = Call("ArgMaxWithValue", {x, Int(0)});
  const NodeId inner = Call("Depend", {Call("make_list", {pair, x}), State()});
  Return(Call("Depend", {Call("MakeTuple", {x, inner}), State()}));
  const InferredProgram inferred = Infer("float32[2]");
  EXPECT_EQ(GraphOutputs(inferred, graph).value(),
            (std::vector<GraphOutput>{{x, 0}, {pair, 0}, {pair, 1}, {x, 0}}));
  EXPECT_FALSE(OutputNames(inferred, graph).ok());

  ASSERT_TRUE(SetOutputName(program, inferred, graph, {pair, 1}, Name("top")).ok());
  EXPECT_EQ(OutputName(inferred, graph, {pair, 1}).value(), "top");
  EXPECT_EQ(OutputName(inferred, graph, {pair, 0}).value(), "output_1");
  EXPECT_FALSE(OutputName(inferred, graph, {pair, 2}).ok());

  std::vector<Name> names = {Name("a"), Name("b"), Name("c")};
  EXPECT_FALSE(SetOutputNames(program, inferred, graph, names).ok());
  names.emplace_back();
  for (const char* last : {"", "a", "x", "d"}) {
    names.back() = Name(last);
    EXPECT_EQ(SetOutputNames(program, inferred, graph, names).ok(), names.back() == "d");
  }
  EXPECT_EQ(OutputNames(inferred, graph).value(), names);
}

TEST_F(QueriesTest, NamesTheTargetsOfCalls) {
  const NodeId x = Parameter("x");
  const NodeId arm = Graph("arm", [&](NodeId) { return Parameter("y"); });
  const NodeId choice = Call("switch_layer", {x, Call("MakeTuple", {arm, arm})});
  const NodeId call = Call(choice, {x});
  EXPECT_TRUE(IsCase(program, call).value());
  EXPECT_FALSE(IsCase(program, choice).value());
  EXPECT_FALSE(IsCase(program, x).ok());
  EXPECT_EQ(CallTargetName(program, call).value(), "Case");
  EXPECT_EQ(CallTargetName(program, choice).value(), "switch_layer");
  EXPECT_EQ(CallTargetName(program, Call(Call("Partial", {arm, x}), {})).value(), "arm");
  EXPECT_EQ(CallTargetName(program, Call(Call("Switch", {x, arm, arm}), {x})).value(), "If");
  EXPECT_FALSE(CallTargetName(program, Call(x, {})).ok());
}

TEST_F(QueriesTest, RemovesOnlyUnusedWeights) {
  const NodeId input = Parameter("unused_input");
  const NodeId returned = Weight("returned");
  Weight("unused");
  const NodeId captured = Weight("captured");
  Graph("inner", [&](NodeId) { return Call("ReLU", {captured}); });
  Return(returned);
  EXPECT_EQ(RemoveUnusedParameters(program, graph).value(), 1);
  EXPECT_EQ(program.graph(graph).weights, (Nodes{returned, captured}));
  EXPECT_EQ(program.graph(graph).parameters, Nodes{input});
  EXPECT_FALSE(RemoveUnusedParameters(program, ir::GraphId::kNone).ok());
}

}  // namespace
}  // namespace sporeport::acl

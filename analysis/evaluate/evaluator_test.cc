#include "analysis/evaluate/evaluator.h"

#include "analysis/evaluate/specializer.h"
#include "analysis/evaluate/test_program.h"
#include "gtest/gtest.h"

namespace sporeport::analysis {
namespace {

using ir::NodeId;

class EvaluatorTest : public testing::Test, public TestProgram {
 protected:
  // The cache must not change it.
  std::string ResultFor(std::string_view inputs) {
    const Value result = EvaluateFor(inputs).result;
    EXPECT_EQ(EvaluateFor(inputs, {.use_cache = false}).result, result);
    return values.ToString(result);
  }

  // double(x, n) = n > 0 ? double(concat(x, x), n - 1) : x, whose arms use its parameters freely.
  void AddDoubling() {
    const Nodes inputs = {Parameter("x"), Parameter("n")};
    const NodeId doubling = Graph("double", [&](NodeId self) {
      const NodeId x = Parameter("x");
      const NodeId n = Parameter("n");
      const NodeId again = Graph("again", [&](NodeId) {
        return Call(self, {Call("Concat", {Call("MakeTuple", {x, x}), Int(0)}),
                           Call("ScalarSub", {n, Int(1)})});
      });
      const NodeId done = Graph("done", [&](NodeId) { return x; });
      return Call(Call("Switch", {Call("ScalarGt", {n, Int(0)}), again, done}), {});
    });
    Return(Call(doubling, inputs));
  }
};

TEST_F(EvaluatorTest, ComputesWithSymbolicSizes) {
  const NodeId x = Parameter("x");
  const NodeId rows = Call("TupleGetItem", {Call("Shape", {x}), Int(0)});
  Return(Call("Reshape", {x, Call("MakeTuple", {Call("ScalarMul", {rows, Int(2)}), Int(-1)})}));
  EXPECT_EQ(ResultFor("float32[N,6]"), "float32[2*N,3]");
  EXPECT_EQ(EvaluateFor("float32[2,3]").errors.size(), 1);
  EXPECT_FALSE(Evaluate(program, values, {}).ok());
}

TEST_F(EvaluatorTest, DoesNotGuessWhetherADynamicAxisIsSqueezed) {
  Return(Call("Squeeze", {Parameter("x"), Int(0)}));
  EXPECT_EQ(ResultFor("float32[1,N]"), "float32[N]");
  EXPECT_EQ(ResultFor("float32[N,1]"), "float32[...]");
}

TEST_F(EvaluatorTest, TakesTheTraceOfAMatrix) {
  Return(Call("Trace", {Parameter("x")}));
  EXPECT_EQ(ResultFor("float32[N,3]"), "float32[]");
  EXPECT_EQ(EvaluateFor("float32[3]").errors.size(), 1);
}

TEST_F(EvaluatorTest, ListsAnUnknownPrimitive) {
  const NodeId call = Call("Mystery", {Parameter("x")});
  Return(Call("ReLU", {call}));
  const Evaluation evaluation = EvaluateFor("float32[2]");
  EXPECT_EQ(values.ToString(evaluation.result), "?[...]");
  EXPECT_EQ(evaluation.unknown_calls, Nodes{call});
  EXPECT_TRUE(evaluation.errors.empty());
}

TEST_F(EvaluatorTest, UnrollsWhatIsDecidedAndWidensTheRest) {
  AddDoubling();
  EXPECT_EQ(ResultFor("float32[1,4];3"), "float32[8,4]");
  EXPECT_EQ(ResultFor("float32[1,4];1000000"), "float32[?,4]");
  EXPECT_EQ(ResultFor("float32[1,4];?"), "float32[?,4]");
}

TEST_F(EvaluatorTest, SpecializingKeepsTheResultOfClosures) {
  AddDoubling();
  ASSERT_TRUE(Specialize(program, values, EvaluateFor("float32[1,4];3")).ok());
  EXPECT_TRUE(program.Verify().ok());
  EXPECT_EQ(ResultFor("float32[1,4];3"), "float32[8,4]");
}

TEST_F(EvaluatorTest, EndsOnEndlessRecursion) {
  const NodeId endless = Graph(
      "endless", [&](NodeId self) { return Call(self, {Call("MakeTuple", {Parameter("x")})}); });
  Return(Call(endless, {Parameter("x")}));
  EXPECT_EQ(ResultFor("float32[2]"), "nothing");
}

TEST_F(EvaluatorTest, CallsThatDifferOnlyInWeightsShareAClone) {
  const NodeId scale = Graph("scale", [&](NodeId) {
    const NodeId weight = Call("Load", {Parameter("weight"), State()});
    return Call("Mul", {weight, Parameter("x")});
  });
  const NodeId x = Parameter("x");
  const NodeId y = Parameter("y");
  const NodeId twice = Call(scale, {Weight("b"), Call(Call("Partial", {scale, Weight("a")}), {x})});
  Return(Call("MakeTuple", {twice, Call(scale, {Weight("c"), y})}));
  const Evaluation evaluation = EvaluateFor("float32[2];float32[3,2]");
  EXPECT_EQ(values.ToString(evaluation.result), "(float32[2], float32[3,2])");
  EXPECT_EQ(evaluation.cache.hits, 1);
  const uint32_t before = program.graph_limit();
  ASSERT_TRUE(Specialize(program, values, evaluation).ok());
  EXPECT_EQ(program.graph_limit() - before, 3);
}

TEST_F(EvaluatorTest, JoinsTheArmsOfACase) {
  const NodeId same = Graph("same", [&](NodeId) { return Parameter("x"); });
  const NodeId twice =
      Graph("twice", [&](NodeId) { return Call("Tile", {Parameter("x"), Int(2)}); });
  const NodeId x = Parameter("x");
  Return(Call(Call("switch_layer", {Parameter("i"), Call("MakeTuple", {same, twice})}), {x}));
  EXPECT_EQ(ResultFor("float32[2,3];int32[]"), "float32[2,?]");
  EXPECT_EQ(ResultFor("float32[2,3];-1"), "float32[2,6]");
  EXPECT_EQ(EvaluateFor("float32[2,3];2").errors.size(), 1);
}

}  // namespace
}  // namespace sporeport::analysis

// What MindSpore cannot be made to export. passes_test.py has the rest.

#include <utility>

#include "analysis/evaluate/test_program.h"
#include "backend/acl/passes/passes.h"
#include "backend/acl/queries/queries.h"
#include "gtest/gtest.h"

namespace sporeport::acl {
namespace {

using ir::NodeId;

class NormalFormTest : public testing::Test, public analysis::TestProgram {
 protected:
  absl::StatusOr<NormalForm> NormalizeFor(std::string_view inputs,
                                          std::vector<std::string> names = {}) {
    return Normalize(program, values, {Inputs(inputs), std::move(names)});
  }

  void ExpectRefused(std::string_view inputs, std::string_view words) {
    const absl::Status status = NormalizeFor(inputs).status();
    EXPECT_EQ(status.code(), absl::StatusCode::kUnimplemented);
    EXPECT_NE(status.message().find(words), std::string::npos) << status;
  }
};

TEST_F(NormalFormTest, FoldsShapeArithmeticOnTensors) {
  const NodeId x = Parameter("x");
  const NodeId factors = program.Constant(Tensor<int64_t>(DType::kInt64, {3, 5}));
  Call("Mul", {x, Weight("dead")});
  Return(Call("Mul", {Call("TensorShape", {x}), factors}));
  const NormalForm form = NormalizeFor("float32[4,2]", {"sizes"}).value();
  const ir::FuncGraph& entry = form.program.graph(form.program.entry());
  EXPECT_TRUE(entry.calls.empty());
  EXPECT_TRUE(entry.weights.empty());
  EXPECT_EQ(entry.parameters.size(), 1);
  EXPECT_EQ(entry.output_names, std::vector{Name("sizes")});
  EXPECT_EQ(DataAsInt64(form.program, entry.output).value(), (std::vector<int64_t>{12, 10}));
  EXPECT_EQ(NormalizeFor("float32[4,2]", {"a", "b"}).status().code(),
            absl::StatusCode::kInvalidArgument);
}

TEST_F(NormalFormTest, ReportsAWriteToAnInput) {
  Return(Call("InplaceReLU", {Parameter("x"), State()}));
  const NormalForm form = NormalizeFor("float32[2]").value();
  ASSERT_EQ(form.dropped_effects.size(), 1);
  EXPECT_EQ(form.dropped_effects[0].kind, DroppedEffect::Kind::kInputUpdate);
  EXPECT_EQ(form.dropped_effects[0].target, "x");
}

TEST_F(NormalFormTest, RefusesRecursionThatIsNoLoop) {
  const NodeId nested = Graph("nested", [&](NodeId self) {
    const NodeId x = Parameter("x");
    const NodeId deeper =
        Graph("deeper", [&](NodeId) { return Call("Neg", {Call(self, {Call("Floor", {x})})}); });
    return Call(Call("Switch", {x, deeper, Graph("done", [&](NodeId) { return x; })}), {});
  });
  Return(Call(nested, {Parameter("x")}));
  ExpectRefused("float32[]", "recursion that is no loop");
}

TEST_F(NormalFormTest, RefusesAnUnknownEffect) {
  Return(Call("InplaceMystery", {Parameter("x"), State()}));
  ExpectRefused("float32[2]", "InplaceMystery has an effect");
}

TEST_F(NormalFormTest, RefusesAReadThatRacesWithAWrite) {
  const NodeId y = Call("Neg", {Parameter("x")});
  Return(Call("MakeTuple", {Call("Abs", {y}), Call("InplaceReLU", {y, State()})}));
  ExpectRefused("float32[2]", "InplaceReLU writes to a tensor that is read in no order");
}

TEST_F(NormalFormTest, RefusesToReadWhatMayShareWrittenMemory) {
  const NodeId y = Call("Neg", {Parameter("x")});
  const NodeId write = Call("InplaceReLU", {Call("Flatten", {y}), State()});
  Return(Call("Load", {y, Call("UpdateState", {State(), write})}));
  ExpectRefused("float32[2,3,4]", "may share");
}

TEST_F(NormalFormTest, RefusesAWriteThroughAViewOfDynamicShape) {
  const NodeId y = Call("Neg", {Parameter("x")});
  Return(Call("InplaceReLU", {Call("SelectExtView", {y, Int(0), Int(0), State()}), State()}));
  EXPECT_TRUE(NormalizeFor("float32[2,3]").ok());
  ExpectRefused("float32[N,3]", "dynamic shape");
}

}  // namespace
}  // namespace sporeport::acl

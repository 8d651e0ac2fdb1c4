#include "core/graph.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace sporeport::ir {
namespace {

Origin Called(std::string_view name) { return {Name(name), ScopeId::kRoot, {}}; }

TEST(LiteralTable, InternsByValueAndWidth) {
  LiteralTable literals;
  const std::vector items = {literals.Int(1), literals.Float(0.1F, DType::kFloat32)};
  const LiteralId tuple = literals.Collection(LiteralKind::kTuple, items);
  EXPECT_EQ(literals.Collection(LiteralKind::kTuple, items), tuple);
  EXPECT_NE(literals.Collection(LiteralKind::kList, items), tuple);
  EXPECT_NE(literals.Int(1, DType::kInt32), items[0]);
  EXPECT_NE(literals.Bool(true), items[0]);
  EXPECT_NE(literals.Float(0.0), literals.Float(-0.0));
  EXPECT_EQ(literals.AsInt(items[0]), 1);
  EXPECT_EQ(literals.AsInt(items[1]), std::nullopt);
  EXPECT_EQ(literals.dtype(tuple), std::nullopt);

  const std::vector entries = {literals.String(Name("a")),
                               tuple,
                               literals.Dtype(DType::kInt8),
                               literals.State(Monad::kIo),
                               literals.Float(2),
                               literals.None()};
  EXPECT_EQ(literals.ToString(literals.Collection(LiteralKind::kDict, entries)),
            "{'a': (1, 0.1), int8: IO, 2.0: None}");
}

TEST(Program, KeepsBytesAliveAsItMoves) {
  Program first;
  const LiteralId tensor = first.literals().AddTensor({DType::kUint8, {2}, first.Store("ab"), {}});
  first.SetOpaque(NodeId::kNone, first.Store("header"));
  const Program second = std::move(first);
  EXPECT_EQ(second.literals().AsTensor(tensor)->bytes, "ab");
  EXPECT_EQ(second.literals().ToString(tensor), "uint8[2]");
  EXPECT_EQ(second.opaque(NodeId::kNone), "header");
}

TEST(Program, HoldsClosuresAndIndirectCalls) {
  Program program;
  const GraphId outer = program.AddGraph(Name("outer"));
  const GraphId inner = program.AddGraph(Name("inner"), outer);
  const NodeId x = program.AddParameter(outer, Called("x"));
  const NodeId weight = program.AddWeight(outer, Called("fc.weight"));
  const NodeId one = program.Constant(program.literals().Int(1));
  const NodeId sum = program.AddCall(inner, program.PrimitiveConstant(Name("Add")), {{x, one}});
  program.graph(inner).output = sum;
  const NodeId direct = program.AddCall(outer, program.GraphConstant(inner), {});
  const NodeId indirect = program.AddCall(outer, direct, {{weight, one}});
  EXPECT_EQ(program.Verify().message(), "graph 'outer' has no output");
  program.graph(outer).output = indirect;
  EXPECT_TRUE(program.Verify().ok());

  EXPECT_EQ(program.entry(), outer);
  EXPECT_EQ(program.Constant(program.literals().Int(1)), one);
  EXPECT_EQ(program.CalledPrimitive(sum)->name, "Add");
  EXPECT_EQ(program.CalledGraph(direct), inner);
  EXPECT_EQ(program.CalledGraph(indirect), GraphId::kNone);
  EXPECT_EQ(program.CalledPrimitive(indirect), nullptr);

  program.SetArguments(direct, program.arguments(indirect));
  EXPECT_EQ(program.arguments(direct)[0], weight);
  program.SetArguments(direct, {{indirect}});
  EXPECT_TRUE(program.Verify().message().ends_with("is not defined by then"));
  program.SetArguments(direct, {{sum}});
  EXPECT_TRUE(program.Verify().message().ends_with("belongs to no enclosing graph"));
}

TEST(Program, SharesScopes) {
  Program program;
  const ScopeId layer = program.AddScope(ScopeId::kRoot, Name("layer2"), Name("Sequential"));
  const ScopeId conv = program.AddScope(layer, Name("0"));
  EXPECT_EQ(program.AddScope(layer, Name("0")), conv);
  EXPECT_EQ(program.ScopePath(conv), "layer2.0");
}

}  // namespace
}  // namespace sporeport::ir

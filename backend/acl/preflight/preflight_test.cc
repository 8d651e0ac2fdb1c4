#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/evaluate/evaluator.h"
#include "backend/acl/preflight/checks.h"
#include "backend/acl/preflight/report.h"
#include "core/files.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::acl {
namespace {

using ir::NodeId;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Lines = std::vector<std::string>;

// "code node,node" for each finding.
Lines Summary(const PreflightReport& report) {
  Lines lines;
  for (const Finding& finding : report.findings()) {
    lines.push_back(absl::StrCat(finding.kind->name, " ", absl::StrJoin(finding.nodes, ",")));
  }
  return lines;
}

// A model of one input, x. Its last call is its output.
class Net {
 public:
  explicit Net(const std::vector<int64_t>& shape, DType dtype = DType::kFloat32) : shape_(shape) {
    x = program().AddParameter(graph_, {.name = Name("x")});
    program().node(x).literal = literals().AddTensor({.dtype = dtype, .shape = shape});
    program().graph(graph_).output = x;
  }

  ir::Program& program() { return form.program; }
  ir::LiteralTable& literals() { return program().literals(); }
  NodeId Int(int64_t value) { return program().Constant(literals().Int(value)); }
  NodeId Float(double value) { return program().Constant(literals().Float(value)); }
  NodeId Bool(bool value) { return program().Constant(literals().Bool(value)); }
  NodeId None() { return program().Constant(literals().None()); }
  NodeId Ints(const std::vector<int64_t>& numbers) {
    std::vector<ir::LiteralId> items;
    items.reserve(numbers.size());
    for (const int64_t number : numbers) items.push_back(literals().Int(number));
    return program().Constant(literals().Collection(ir::LiteralKind::kTuple, items));
  }
  NodeId Weight(const std::vector<int64_t>& shape, float value = 0) {
    int64_t count = 1;
    for (const int64_t size : shape) count *= size;
    std::string bytes;
    while (count-- > 0) bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    return program().AddWeight(
        graph_, {.name = Name("w")},
        literals().AddTensor({.shape = shape, .bytes = program().Store(bytes)}));
  }
  NodeId Call(std::string_view op, const std::vector<NodeId>& arguments) {
    const NodeId call = program().AddCall(graph_, program().PrimitiveConstant(Name(op)), arguments,
                                          {.name = Name(op)});
    return program().graph(graph_).output = call;
  }

  Lines CheckExported() {
    PreflightReport report;
    CheckExport(program(), report);
    return Summary(report);
  }
  Lines Check(AtcFlags flags = {}) {
    if (flags.soc_version.empty()) flags.soc_version = "Ascend310P3";
    AtcOptions options = ParseAtcFlags(flags).value();
    EXPECT_TRUE(BindInputs(std::array{ModelInput{"x", shape_}}, options).ok());
    analysis::ValueTable values;
    const auto inputs = analysis::DeclaredInputs(program(), values);
    form.evaluation = analysis::Evaluate(program(), values, inputs).value();
    PreflightReport report;
    CheckOptions(options, report);
    CheckNormalForm(form, values, options, report);
    EXPECT_TRUE(CheckProfiles(form, values, options, report).ok());
    text = report.ToText();
    return Summary(report);
  }

  NormalForm form;
  NodeId x;
  std::string text;

 private:
  std::vector<int64_t> shape_;
  ir::GraphId graph_ = form.program.AddGraph(Name("main"));
};

TEST(Preflight, ACleanModelHasNoKnownBlockers) {
  Net net({2, 3});
  net.Call("ReLU", {net.x});
  EXPECT_THAT(net.Check(), IsEmpty());
  EXPECT_THAT(net.text, testing::StartsWith("Pre-flight: no known blockers, 0 warnings.\n"));
}

TEST(Preflight, TrainingModeAndLstm) {
  Net net({2, 3});
  const NodeId w = net.Weight({3});
  net.Call("BatchNorm", {net.x, w, w, w, w, net.Bool(false)});
  net.Call("BatchNorm", {net.x, w, w, net.Call("Zeros", {}), w, net.Bool(true)});
  net.Call("Dropout", {net.x, net.Float(1)});
  net.Call("FuncDropoutExt", {net.x, net.Float(0.5), net.Bool(false)});
  EXPECT_THAT(net.CheckExported(), IsEmpty());
  net.Call("BatchNorm", {net.x, w, w, w, w, net.Bool(true)});
  net.Call("Dropout", {net.x, net.Float(0.5)});
  net.Call("DropoutExt", {net.x, net.Float(0.5)});
  net.Call("LSTM", {net.x});
  EXPECT_THAT(
      net.CheckExported(),
      ElementsAre("training-mode BatchNorm", "training-mode Dropout,DropoutExt", "cpu-lstm LSTM"));
}

TEST(Preflight, RandomNumbers) {
  Net net({2});
  net.Call("StandardNormal", {net.x});
  EXPECT_THAT(net.CheckExported(), ElementsAre("random-numbers StandardNormal"));
}

TEST(Preflight, DroppedEffects) {
  Net net({2});
  net.form.dropped_effects = {{.kind = DroppedEffect::Kind::kWeightUpdate, .path = "a"},
                              {.kind = DroppedEffect::Kind::kWeightUpdate, .path = "a"},
                              {.kind = DroppedEffect::Kind::kInputUpdate, .path = "b"},
                              {.kind = DroppedEffect::Kind::kPrint, .path = "c"}};
  EXPECT_THAT(net.Check(), ElementsAre("weight-update a", "input-update b", "print c"));
}

TEST(Preflight, ChipsAndDynamicInputs) {
  Net net({-1, 3});
  EXPECT_THAT(net.Check({.soc_version = "Ascend910_9391"}), IsEmpty());
  EXPECT_THAT(net.Check({.soc_version = "Ascend301"}), ElementsAre("unknown-chip "));
  EXPECT_THAT(net.Check({.soc_version = "Ascend310"}), ElementsAre("dynamic-shape x"));
  EXPECT_THAT(net.Check({.soc_version = "Ascend310B1"}), ElementsAre("dynamic-shape x"));
  EXPECT_THAT(net.Check({.soc_version = "Ascend310", .dynamic_batch_size = "1,2"}), IsEmpty());
}

TEST(Preflight, AReshapeThatFailsInOneProfile) {
  Net net({-1, 3});
  net.Call("Reshape", {net.x, net.Ints({2, -1})});
  EXPECT_THAT(net.Check({.dynamic_batch_size = "2,4"}), IsEmpty());
  EXPECT_THAT(net.Check({.dynamic_batch_size = "2,5"}), ElementsAre("profile-shape-error Reshape"));
  EXPECT_THAT(net.text, HasSubstr("with --dynamic_batch_size=5"));
}

TEST(Preflight, OnlyTheSourceOfAShapeThatDependsOnDataIsNamed) {
  const auto check = [](int64_t batch, const AtcFlags& flags) {
    Net net({batch, 3});
    const NodeId mask = net.Call("Greater", {net.x, net.Weight({3})});
    net.Call("ReLU", {net.Call("MaskedSelect", {net.x, mask})});
    return net.Check(flags);
  };
  EXPECT_THAT(check(2, {}), IsEmpty());
  EXPECT_THAT(check(2, {.soc_version = "Ascend310"}), ElementsAre("dynamic-shape MaskedSelect"));
  EXPECT_THAT(check(-1, {.dynamic_batch_size = "1,2"}),
              ElementsAre("profile-not-fixed MaskedSelect"));
}

TEST(Preflight, ZeroDimension) {
  Net net({2, 1});
  net.Call("ReLU", {net.Call("Add", {net.x, net.Weight({0})})});
  EXPECT_THAT(net.Check(), ElementsAre("zero-dimension Add"));
}

TEST(Preflight, ConvolutionLimits) {
  const auto check = [](int64_t kernel, int64_t stride, int64_t padding, int64_t dilation) {
    Net net({1, 1, 300, 300});
    net.Call("Conv2DExt", {net.x, net.Weight({1, 1, 1, kernel}), net.None(), net.Ints({stride, 1}),
                           net.Ints({0, padding}), net.Ints({dilation, 1}), net.Int(1)});
    net.Check();
    return net.text;
  };
  EXPECT_THAT(check(255, 63, 255, 255), HasSubstr("0 warnings"));
  EXPECT_THAT(check(256, 1, 0, 1), HasSubstr("[convolution-limit]: a convolution's kernel"));
  EXPECT_THAT(check(1, 64, 0, 1), HasSubstr("stride is over the limit of 63"));
  EXPECT_THAT(check(1, 1, 256, 1), HasSubstr("padding is over"));
  EXPECT_THAT(check(1, 1, 0, 256), HasSubstr("dilation is over"));
}

TEST(Preflight, IntegerOperands) {
  for (const DType dtype : {DType::kInt64, DType::kUint8, DType::kInt32}) {
    Net net({2, 3}, dtype);
    net.Call("Reshape", {net.Call("Mul", {net.x, net.x}), net.Ints({6})});
    EXPECT_EQ(net.Check(), dtype == DType::kInt32 ? Lines() : Lines{"integer-operand Mul"});
  }
}

TEST(Preflight, Float16MattersOnlyWhenAskedFor) {
  Net net({3});
  net.Call("Add", {net.x, net.Weight({3}, 65504)});
  const AtcFlags half = {.precision_mode_v2 = "fp16"};
  EXPECT_THAT(net.Check(half), ElementsAre("reduced-precision "));
  net.Call("Muls", {net.Call("Add", {net.x, net.Weight({3}, -70000)}), net.Float(1e9)});
  EXPECT_THAT(net.Check(), IsEmpty());
  EXPECT_THAT(net.Check(half),
              ElementsAre("reduced-precision ", "float16-overflow w", "float16-overflow Muls"));
  EXPECT_THAT(net.Check({.precision_mode_v2 = "mixed_bfloat16"}),
              ElementsAre("reduced-precision "));
}

TEST(Preflight, WhatAtcReadsOfOnnx) {
  const auto check = [](const OnnxOutline& outline) {
    PreflightReport report;
    CheckOnnx(outline, report);
    return Summary(report);
  };
  EXPECT_THAT(check({{{"", 17}}, {{"a", "LayerNormalization"}, {"b", "If"}}}), IsEmpty());
  EXPECT_THAT(check({{{"", 17}, {"custom", 1}}}), ElementsAre("opset-imports "));
  EXPECT_THAT(check({{{"", 19}}}), ElementsAre("opset-version "));
  EXPECT_THAT(check({{{"", 13}}, {{"a", "Trilu"}, {"b", "Loop"}}}),
              ElementsAre("opset-version a", "no-parser b"));
}

TEST(Report, PutsBlockersFirstAndNamesEveryNodeOfOne) {
  PreflightReport report;
  for (const std::string_view node : {"a", "b", "c", "d", "e", "f\n"}) {
    report.Add(FindingCode::kLiteConfig, node, "mild");
  }
  EXPECT_FALSE(report.has_blockers());
  EXPECT_THAT(report.ToText(), HasSubstr("  node: e\n  and 1 more\n  remedy: Use the atc"));
  for (const std::string_view node : {"a", "b", "c", "d", "e", "f\n"}) {
    report.Add(FindingCode::kUnknownOperator, node, "grave");
  }
  report.Add(FindingCode::kShapeError, "", "\xFF");
  report.Add(FindingCode::kUnknownInput, "", "z");
  EXPECT_TRUE(report.has_blockers());
  EXPECT_THAT(
      report.ToText(),
      testing::AllOf(testing::StartsWith("blocker [unknown-operator]: grave\n"),
                     HasSubstr("node: f?\n"), HasSubstr("blocker [shape-error]"),
                     HasSubstr("blocker [unknown-input]"), HasSubstr("warning [lite-config]"),
                     testing::EndsWith("Pre-flight: 3 blockers, 1 warning.\n")));
  EXPECT_THAT(report.ToJson(), testing::StartsWith(R"({
  "verdict": "3 blockers",
  "findings": [
    {
      "code": "unknown-operator",
      "severity": "blocker",
      "nodes": [
        "a",)"));
}

TEST(Report, TheManualHasEveryCode) {
  const std::string manual = ReadFile("docs/acl_prepare.md", 1 << 20).value();
  for (const FindingKind& kind : FindingKinds()) {
    const bool blocks = kind.severity == Severity::kBlocker;
    EXPECT_THAT(manual,
                HasSubstr(absl::StrCat("| `", kind.name, "` | ", blocks ? "blocker" : "warning")));
  }
}

}  // namespace
}  // namespace sporeport::acl

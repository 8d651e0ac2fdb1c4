// The checks that need only the operators and their settings.

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "backend/acl/preflight/calls.h"
#include "backend/acl/preflight/checks.h"
#include "core/one_of.h"

namespace sporeport::acl {
namespace {

constexpr int64_t kMinAtcOpset = 11;
constexpr int64_t kMaxAtcOpset = 18;

// A layer that keeps no running statistics uses those of the batch in both modes.
bool UsesBatchStatistics(const CallView& call) {
  if (!IsOneOf(call.op(), {"BatchNorm", "BatchNormExt"}) ||
      call.program.literals().AsBool(call.Setting(5)) != true) {
    return false;
  }
  const CallView running_mean = {call.program, call.program.arguments(call.id)[3]};
  return call.Setting(3) == ir::LiteralId::kAbsent && running_mean.op() != "Zeros";
}

bool DropsValues(const CallView& call) {
  const ir::LiteralTable& literals = call.program.literals();
  const std::string_view op = call.op();
  if (op == "Dropout") return literals.AsFloat(call.Setting(1)) != 1.0;
  if (IsOneOf(op, {"Dropout2D", "Dropout3D"})) {
    return literals.AsFloat(call.Attribute("keep_prob")) != 1.0;
  }
  if (op == "DropoutExt") return literals.AsFloat(call.Setting(1)) != 0.0;
  if (IsOneOf(op, {"FuncDropoutExt", "Dropout2dExt"})) {
    return literals.AsFloat(call.Setting(1)) != 0.0 && literals.AsBool(call.Setting(2)) != false;
  }
  return IsOneOf(op, {"DropoutDoMask", "DropoutDoMaskExt"});
}

int64_t FirstOpsetOf(std::string_view op_type) {
  if (op_type == "LayerNormalization") return 17;
  return op_type == "Trilu" ? 14 : 0;
}

}  // namespace

void CheckExport(const ir::Program& program, PreflightReport& report) {
  for (const CallView& call : AllCalls(program)) {
    if (UsesBatchStatistics(call)) {
      report.Add(FindingCode::kTrainingMode, call.path(),
                 "batch normalization uses the statistics of each batch, as in training");
    } else if (DropsValues(call)) {
      report.Add(FindingCode::kTrainingMode, call.path(),
                 "dropout zeroes values at random, as in training");
    } else if (IsOneOf(call.op(), {"StandardNormal", "UniformReal", "UniformInt"})) {
      report.Add(FindingCode::kRandomNumbers, call.path(),
                 "the prepared model draws other random numbers than MindSpore, whatever the seed");
    } else if (call.op() == "LSTM") {
      report.Add(FindingCode::kCpuLstm, call.path(),
                 "converter_lite has no Ascend adapter for the LSTM that is exported on a CPU");
    }
  }
}

void CheckOnnx(const OnnxOutline& outline, PreflightReport& report) {
  std::optional<int64_t> opset;
  for (const OnnxOutline::Import& import : outline.imports) {
    if (IsOneOf(import.domain, {"", "ai.onnx"})) opset = import.version;
  }
  if (outline.imports.size() != 1 || !opset) {
    report.Add(FindingCode::kOpsetImports, "", "ATC needs one operator set, that of ai.onnx");
  }
  if (opset && (*opset < kMinAtcOpset || *opset > kMaxAtcOpset)) {
    report.Add(FindingCode::kOpsetVersion, "", absl::StrCat("ATC does not read opset ", *opset));
  }
  for (const OnnxOutline::Node& node : outline.nodes) {
    if (const int64_t first = FirstOpsetOf(node.op_type); opset && *opset < first) {
      report.Add(FindingCode::kOpsetVersion, node.name,
                 absl::StrCat(node.op_type, " needs opset ", first));
    }
    if (IsOneOf(node.op_type, {"GridSample", "DeformConv", "Loop", "Gelu"})) {
      report.Add(FindingCode::kNoParser, node.name,
                 absl::StrCat("some versions of ATC have no parser for ", node.op_type));
    }
  }
}

}  // namespace sporeport::acl

#include "analysis/evaluate/check_file.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/specializer.h"
#include "analysis/notation.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"

namespace sporeport::analysis {
namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

absl::StatusOr<std::vector<Value>> BindInputs(const ir::Program& program, ValueTable& values,
                                              std::string_view text) {
  ASSIGN_OR_RETURN(const std::vector<Input> given, ParseInputs(values, text));
  const std::vector<ir::NodeId>& parameters = program.graph(program.entry()).parameters;
  if (given.size() > parameters.size()) {
    return absl::InvalidArgumentError(absl::StrCat("the model takes ", parameters.size(),
                                                   " inputs, but ", given.size(), " were given"));
  }
  std::vector<Value> inputs = DeclaredInputs(program, values);
  for (size_t i = 0; i < given.size(); ++i) {
    const auto named = std::ranges::find(parameters, given[i].keyword, [&](ir::NodeId parameter) {
      return program.node(parameter).origin.name;
    });
    if (!given[i].keyword.empty() && named == parameters.end()) {
      return absl::InvalidArgumentError(absl::StrCat("the model has no input ", given[i].keyword));
    }
    inputs[given[i].keyword.empty() ? i : named - parameters.begin()] = given[i].value;
  }
  return inputs;
}

void AppendOutputs(ValueTable& values, Value value, std::vector<Value>& outputs) {
  if (values.kind(value) == ValueKind::kSequence && !values.sequence(value).is_open) {
    for (const Value item : values.parts(value)) AppendOutputs(values, item, outputs);
  } else if (values.MayBe(value, KindsOf(ValueKind::kTensor, ValueKind::kReference))) {
    outputs.push_back(TensorType::Of(values, value).ToValue(values));
  } else if (!ScalarDType(values, value) && values.kind(value) != ValueKind::kNone) {
    outputs.push_back(values.Unknown());
  }
}

Diagnostic Diagnose(const ir::Program& program, const NodeError& found) {
  Diagnostic diagnostic;
  diagnostic.code = shapes::ErrorCode(found.error.kind);
  diagnostic.message = absl::StrCat(DescribeCall(program, found.node), ": ", found.error.message);
  for (const auto& [role, type] : found.error.operands) {
    diagnostic.operands.push_back({role, type.ToString()});
  }
  const ir::ScopeId scope = program.node(found.node).origin.scope;
  diagnostic.layer_path = program.ScopePath(scope);
  if (!diagnostic.layer_path.empty()) diagnostic.layer_class = program.scope(scope).type.text();
  return diagnostic;
}

}  // namespace

absl::StatusOr<Result> CheckMindIr(const std::string& path, std::string_view key,
                                   std::string_view inputs, const EvaluateOptions& options) {
  Result result;
  Clock::time_point start = Clock::now();
  ASSIGN_OR_RETURN(mindir::Model model, mindir::Read(path, key));
  result.program = std::move(model.program);
  result.files = 1;
  result.seconds.load = SecondsSince(start);

  start = Clock::now();
  const ir::Program& program = result.program;
  result.values = std::make_unique<ValueTable>();
  ASSIGN_OR_RETURN(const std::vector<Value> bound, BindInputs(program, *result.values, inputs));
  ASSIGN_OR_RETURN(Evaluation evaluation, Evaluate(program, *result.values, bound, options));
  result.seconds.forward = SecondsSince(start);

  AppendOutputs(*result.values, evaluation.result, result.outputs);
  for (const NodeError& error : evaluation.errors) {
    result.diagnostics.push_back(Diagnose(program, error));
  }
  for (const ir::NodeId call : evaluation.unknown_calls) {
    const bool is_primitive = program.CalledPrimitive(call) != nullptr;
    result.losses.push_back(
        {.reason = absl::StrCat(is_primitive ? "no rule for " : "cannot follow ",
                                DescribeCall(program, call)),
         .span = {},
         .layer_path = program.ScopePath(program.node(call).origin.scope)});
  }
  result.conditions = evaluation.conditions.Summarize();
  result.node_values = std::move(evaluation.node_values);
  result.cache = evaluation.cache;
  result.steps = evaluation.steps;
  return result;
}

}  // namespace sporeport::analysis

#include "frontend/interpret/interpret.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analysis/notation.h"
#include "core/status_macros.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/importer.h"
#include "frontend/interpret/layers.h"
#include "frontend/interpret/library/library.h"
#include "frontend/interpret/recorder.h"
#include "frontend/interpret/torch/torch.h"

namespace sporeport::interpret {
namespace {

class Stopwatch {
 public:
  // The seconds since the last lap.
  double Lap() {
    const auto start = std::exchange(start_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(start_ - start).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

absl::Status BadModel(const Request& request, std::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat("the model '", request.model, "': ", cause));
}

absl::StatusOr<Ref> BuildModel(Machine& machine, Module* module, const Request& request) {
  State& state = machine.state();
  const absl::StatusOr<Unit*> unit =
      state.importer->ParseExpression(module, "--model", request.model);
  if (!unit.ok()) return BadModel(request, unit.status().message());
  const python::Tree& tree = (*unit)->file->tree;
  const Ref model = Evaluator(state, **unit, (*unit)->frame, nullptr)
                        .Eval(tree.child(tree.child(tree.root(), 0), 0));
  // What fails in the expression itself is the request's fault, not the program's.
  if (machine.raising() && state.pending.trace.size() == 1 &&
      state.pending.code == kExceptionCode && !state.pending.is_gap && !state.pending.is_doubtful) {
    const Ref text = machine.Str(state.TakePending().exception);
    return BadModel(request, text.is_str() ? text.text() : "it raises");
  }
  if (machine.raising()) return Ref::Unknown();
  if (const Class* type = AsClass(model); type != nullptr && type->is_layer) {
    return BadModel(request, "it is a class; call it to build a model");
  }
  if (!model.is_unknown() &&
      machine.Lookup(machine.TypeOf(model), PY_NAME("__call__")).is_absent()) {
    return BadModel(request, "it cannot be called");
  }
  state.framework->SetMode(model, request.training);
  return model;
}

std::vector<analysis::Value> CallModel(Machine& machine, Ref model,
                                       std::span<const analysis::Input> inputs) {
  State& state = machine.state();
  Refs positional;
  std::vector<Keyword> keywords;
  Tensors tensors;
  for (const auto& [keyword, value] : inputs) {
    const Ref input = machine.FromValue(value);
    keyword.empty() ? positional.push_back(input) : keywords.push_back({keyword, input});
    CollectTensors(state, input, tensors);
  }
  state.recorder->Open(PY_NAME("main"), tensors);
  if (model == Ref::Unknown() && state.diagnostics.empty()) machine.Lose("the model is not known");
  const Ref result = machine.Call(model, {positional, keywords});
  state.ReportPending();
  std::vector<analysis::Value> outputs;
  tensors.clear();
  CollectTensors(state, result, tensors, &outputs);
  state.recorder->Close(tensors);
  return outputs;
}

}  // namespace

absl::StatusOr<Result> Interpret(const Request& request) {
  Stopwatch stopwatch;
  Result result{.values = std::make_unique<analysis::ValueTable>()};
  ASSIGN_OR_RETURN(const auto inputs, analysis::ParseInputs(*result.values, request.inputs));
  Machine machine(std::make_unique<State>(*result.values, request.max_steps));
  State& state = machine.state();
  library::InstallLibrary(machine);
  state.framework = InstallFramework(machine);
  state.layers->set_keeps_table(request.wants_layers);

  ASSIGN_OR_RETURN(Module * module, state.importer->RunMain(request.path, request.roots));
  result.seconds.load = stopwatch.Lap();
  state.notes_losses = true;
  ASSIGN_OR_RETURN(const Ref model, BuildModel(machine, module, request));
  state.ReportPending();
  result.seconds.build = stopwatch.Lap();
  state.layers->Index(model, request.use_cache);
  result.seconds.index = stopwatch.Lap();
  result.outputs = CallModel(machine, model, inputs);
  result.seconds.forward = stopwatch.Lap();

  result.diagnostics = std::move(state.diagnostics);
  result.losses = std::move(state.losses);
  result.conditions = state.conditions.Summarize();
  result.program = std::move(state.recorder->program());
  result.node_values = std::move(state.recorder->node_values());
  result.node_values.resize(result.program.node_limit());
  result.layers = state.layers->Table();
  result.cache = state.layers->stats();
  result.steps = request.max_steps - std::max<int64_t>(state.steps_left, 0);
  result.files = state.importer->file_count();
  return result;
}

}  // namespace sporeport::interpret

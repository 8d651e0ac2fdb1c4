#include "backend/acl/passes/passes.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/specializer.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/queries.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using analysis::Evaluation;
using analysis::Value;

// How often folding may give the evaluation something new. The result is right after any number.
constexpr int kMaxFoldings = 3;

absl::StatusOr<Evaluation> EvaluateWithoutErrors(const ir::Program& program,
                                                 analysis::ValueTable& values,
                                                 std::span<const Value> inputs) {
  ASSIGN_OR_RETURN(Evaluation evaluation, analysis::Evaluate(program, values, inputs));
  if (evaluation.errors.empty()) return evaluation;
  return absl::FailedPreconditionError(absl::StrJoin(
      evaluation.errors, "\n", [&](std::string* out, const analysis::NodeError& each) {
        absl::StrAppend(out, analysis::DescribeCall(program, each.node), ": ", each.error.message);
      }));
}

absl::Status SpecializeAndInline(ir::Program& program, analysis::ValueTable& values,
                                 std::span<const Value> inputs) {
  ASSIGN_OR_RETURN(const Evaluation evaluation, EvaluateWithoutErrors(program, values, inputs));
  if (evaluation.result == Value::kNothing) {
    return absl::UnimplementedError("the model has a recursion or a loop that never ends");
  }
  RETURN_IF_ERROR(analysis::Specialize(program, values, evaluation));
  return Inline(program);
}

absl::Status NameOutputs(NormalForm& form, analysis::ValueTable& values, std::vector<Name> names) {
  const InferredProgram inferred = {form.program, values, form.evaluation.node_values};
  const ir::GraphId entry = form.program.entry();
  if (names.empty()) {
    ASSIGN_OR_RETURN(const std::vector<GraphOutput> outputs, GraphOutputs(inferred, entry));
    names = DefaultOutputNames(form.program.graph(entry), form.program, outputs.size());
  }
  return SetOutputNames(form.program, inferred, entry, names);
}

void StoreTypes(NormalForm& form, analysis::ValueTable& values) {
  absl::flat_hash_map<Value, ir::LiteralId> types;
  form.types.resize(form.program.node_limit());
  for (uint32_t id = 1; id < form.program.node_limit(); ++id) {
    ir::Node& node = form.program.node(ir::NodeId{id});
    if (node.kind != ir::NodeKind::kCall && node.kind != ir::NodeKind::kParameter) continue;
    const auto [type, is_new] = types.try_emplace(form.evaluation.node_values[id]);
    if (is_new) type->second = TypeOfValue(form.program.literals(), values, type->first);
    form.types[id] = type->second;
    if (node.kind == ir::NodeKind::kParameter) node.literal = type->second;
  }
}

}  // namespace

absl::StatusOr<NormalForm> Normalize(ir::Program program, analysis::ValueTable& values,
                                     const PassOptions& options) {
  const ir::FuncGraph original = program.graph(program.entry());
  const std::vector<Value> inputs =
      options.inputs.empty() ? analysis::DeclaredInputs(program, values) : options.inputs;
  NormalForm form;
  RETURN_IF_ERROR(SpecializeAndInline(program, values, inputs));
  form.dropped_effects = PassChecks(program);
  if (!form.dropped_effects.empty()) RETURN_IF_ERROR(SpecializeAndInline(program, values, inputs));
  ASSIGN_OR_RETURN(Evaluation evaluation, EvaluateWithoutErrors(program, values, inputs));
  ASSIGN_OR_RETURN(const std::vector<DroppedEffect> dropped,
                   RemoveEffects(program, {program, values, evaluation.node_values}));
  form.dropped_effects.insert(form.dropped_effects.end(), dropped.begin(), dropped.end());
  for (int round = 0; round < kMaxFoldings; ++round) {
    RemoveDeadCalls(program);
    ASSIGN_OR_RETURN(evaluation, EvaluateWithoutErrors(program, values, inputs));
    if (!FoldConstants(program, {program, values, evaluation.node_values})) break;
    RETURN_IF_ERROR(SpecializeAndInline(program, values, inputs));
  }
  RemoveDeadCalls(program);

  form.program = Compact(std::move(program));
  ir::FuncGraph& entry = form.program.graph(form.program.entry());
  entry.attributes = original.attributes;
  entry.opaque = original.opaque;
  RETURN_IF_ERROR(RemoveUnusedParameters(form.program, form.program.entry()).status());
  RETURN_IF_ERROR(form.program.Verify());
  ASSIGN_OR_RETURN(form.evaluation, EvaluateWithoutErrors(form.program, values, inputs));
  std::vector<Name> names(options.output_names.begin(), options.output_names.end());
  RETURN_IF_ERROR(NameOutputs(form, values, names.empty() ? original.output_names : names));
  StoreTypes(form, values);
  return form;
}

}  // namespace sporeport::acl

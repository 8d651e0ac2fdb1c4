// For tests: writes the normal form of a MindIR file, and prints its calls and dropped effects.
// Usage: normalize_file IN OUT [INPUTS]

#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "analysis/notation.h"
#include "backend/acl/passes/passes.h"
#include "backend/acl/queries/control_flow.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

absl::Status Run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2) return absl::InvalidArgumentError("usage: IN OUT [INPUTS]");
  ASSIGN_OR_RETURN(mindir::Model model, mindir::Read(arguments[0]));
  analysis::ValueTable values;
  PassOptions options;
  ASSIGN_OR_RETURN(const auto inputs,
                   analysis::ParseInputs(values, arguments.size() > 2 ? arguments[2] : ""));
  for (const analysis::Input& input : inputs) options.inputs.push_back(input.value);
  ASSIGN_OR_RETURN(NormalForm form, Normalize(std::move(model.program), values, options));

  const ir::Program& program = form.program;
  for (uint32_t id = 1; id < program.graph_limit(); ++id) {
    for (const ir::NodeId call : program.graph(ir::GraphId{id}).calls) {
      if (IsControlPlumbing(program, call)) continue;
      ASSIGN_OR_RETURN(const Name target, CallTargetName(program, call));
      std::cout << (AsLoop(program, call) ? "Loop" : target.text()) << '\n';
    }
  }
  for (const ir::NodeId weight : program.graph(program.entry()).weights) {
    std::cout << "weight:" << program.node(weight).origin.name.text() << '\n';
  }
  for (const DroppedEffect& effect : form.dropped_effects) {
    std::cout << "dropped:" << effect.primitive.text() << ':' << effect.target.text() << '\n';
  }
  model.program = std::move(form.program);
  mindir::WriteOptions writing;
  writing.types = form.types;
  return mindir::Write(model, arguments[1], writing);
}

}  // namespace
}  // namespace sporeport::acl

int main(int argc, char** argv) {
  const absl::Status status = sporeport::acl::Run({argv + 1, argv + argc});
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

// A static graph cannot raise, so a branch with an arm that always does takes its other arm.

#include <algorithm>
#include <vector>

#include "backend/acl/passes/rewriter.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/control_flow.h"
#include "core/mindir/scope_path.h"

namespace sporeport::acl {
namespace {

// Gives a `raise` that every run of the graph reaches, or none.
ir::NodeId Decide(ir::Program& program, ir::GraphId graph, std::vector<DroppedEffect>& dropped) {
  for (const ir::NodeId call : Nodes(program.graph(graph).calls)) {
    if (Calls(program, call, "raise")) return call;
    if (const std::optional<Loop> loop = AsLoop(program, call)) {
      Decide(program, loop->header, dropped);
      Decide(program, loop->body, dropped);
    }
    const std::optional<Branch> branch = AsBranch(program, call);
    if (!branch) continue;
    Nodes raises;
    for (const ir::GraphId arm : branch->arms) raises.push_back(Decide(program, arm, dropped));
    const auto returning = std::ranges::count(raises, ir::NodeId::kNone);
    if (returning == 0) return raises.front();
    if (branch->is_case || returning == 2) continue;
    const bool takes_first = raises[0] == ir::NodeId::kNone;
    const ir::Origin origin = program.node(raises[takes_first ? 1 : 0]).origin;
    dropped.push_back(
        {DroppedEffect::Kind::kCheck, Name("raise"), {}, mindir::ScopePathOf(program, origin)});
    const ir::NodeId choice = program.node(call).callee;
    Nodes arguments = ArgumentsOf(program, choice);
    arguments[0] = program.Constant(program.literals().Bool(takes_first));
    program.SetArguments(choice, arguments);
  }
  return ir::NodeId::kNone;
}

}  // namespace

std::vector<DroppedEffect> PassChecks(ir::Program& program) {
  std::vector<DroppedEffect> dropped;
  Decide(program, program.entry(), dropped);
  return dropped;
}

}  // namespace sporeport::acl

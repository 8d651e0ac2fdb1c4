#include "backend/acl/passes/call_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "backend/acl/queries/control_flow.h"

namespace sporeport::acl {
namespace {

using ir::GraphId;
using ir::NodeId;

bool Contains(CallGraph::Graphs graphs, GraphId graph) {
  return std::ranges::find(graphs, graph) != graphs.end();
}

}  // namespace

std::vector<Arm> ArmsOf(const ir::Program& program, NodeId call) {
  if (program.CalledPrimitive(call) != nullptr) return {};
  if (const GraphId graph = program.CalledGraph(call); graph != GraphId::kNone) {
    return {{graph, ArgumentsOf(program, call)}};
  }
  const NodeId choice = program.node(call).callee;
  const std::span<const NodeId> operands = program.arguments(choice);
  std::vector<Arm> arms;
  for (const NodeId partial :
       Calls(program, choice, "Switch") ? operands.subspan(1) : program.arguments(operands[1])) {
    const std::span<const NodeId> bound = program.arguments(partial);
    arms.push_back({*program.literals().AsGraph(program.node(bound[0]).literal),
                    {bound.begin() + 1, bound.end()}});
  }
  return arms;
}

const CallGraph::Choices& CallGraph::ChoicesIn(GraphId graph) {
  const auto [entry, is_new] = choices_.try_emplace(graph);
  if (!is_new) return entry->second;
  for (const NodeId call : program_.graph(graph).calls) {
    std::vector<GraphId> alternatives;
    for (const Arm& arm : ArmsOf(program_, call)) alternatives.push_back(arm.graph);
    if (!alternatives.empty()) entry->second.push_back(std::move(alternatives));
  }
  return entry->second;
}

// Those that one call or more lead to.
std::vector<GraphId> CallGraph::Reachable(GraphId from, Graphs closed) {
  std::vector<GraphId> found = {from};
  absl::flat_hash_set<GraphId> seen;
  for (size_t i = 0; i < found.size(); ++i) {
    if (Contains(closed, found[i])) continue;
    for (const std::vector<GraphId>& alternatives : ChoicesIn(found[i])) {
      for (const GraphId callee : alternatives) {
        if (seen.insert(callee).second) found.push_back(callee);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

bool CallGraph::Reaches(GraphId from, GraphId to, Graphs closed) {
  return from == to || Contains(Reachable(from, closed), to);
}

bool CallGraph::IsRecursive(GraphId graph, Graphs closed) {
  return Contains(Reachable(graph, closed), graph);
}

bool CallGraph::CanAvoid(GraphId from, GraphId to, Graphs closed) {
  std::vector<GraphId> graphs = Reachable(from, closed);
  graphs.push_back(from);
  absl::flat_hash_set<GraphId> avoiding;
  const auto has_a_way = [&](const std::vector<GraphId>& alternatives) {
    return std::ranges::any_of(alternatives, [&](GraphId arm) { return avoiding.contains(arm); });
  };
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const GraphId graph : graphs) {
      if (graph != to &&
          (Contains(closed, graph) || std::ranges::all_of(ChoicesIn(graph), has_a_way))) {
        has_grown |= avoiding.insert(graph).second;
      }
    }
  }
  return avoiding.contains(from);
}

}  // namespace sporeport::acl

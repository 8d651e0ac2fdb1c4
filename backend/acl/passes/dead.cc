// Removes the calls, arguments, loop variables and graphs that the outputs do not need.

#include <algorithm>
#include <memory>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backend/acl/passes/rewriter.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/control_flow.h"

namespace sporeport::acl {
namespace {

using ir::GraphId;
using ir::Index;
using ir::NodeId;

Nodes Only(const Nodes& nodes, const std::vector<bool>& is_kept) {
  Nodes kept;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (is_kept[i]) kept.push_back(nodes[i]);
  }
  return kept;
}

// A loop's result is only ever used through its items, so each variable is live on its own.
class Pruner {
 public:
  explicit Pruner(ir::Program& program) : program_(program), is_live_(program.node_limit()) {}

  void Run() {
    const GraphId entry = program_.entry();
    for (MarkLive(program_.graph(entry).output); has_changed_;) {
      has_changed_ = false;
      Mark(entry);
    }
    const NodeId output = Sweep(entry, {program_.graph(entry).output})[0];
    program_.graph(entry).output = output;
  }

 private:
  bool IsLive(NodeId node) const { return is_live_[Index(node)]; }
  void MarkLive(NodeId node) {
    has_changed_ |= !IsLive(node);
    is_live_[Index(node)] = true;
  }

  // For each place, whether any of the graphs needs its parameter there.
  std::vector<bool> LiveParameters(const std::vector<GraphId>& graphs) const {
    std::vector<bool> live(program_.graph(graphs[0]).parameters.size());
    for (const GraphId graph : graphs) {
      for (size_t i = 0; i < live.size(); ++i) {
        if (IsLive(program_.graph(graph).parameters[i])) live[i] = true;
      }
    }
    return live;
  }

  void Mark(GraphId graph) {
    for (const NodeId call : std::views::reverse(program_.graph(graph).calls)) {
      if (!IsLive(call)) continue;
      if (const std::optional<Branch> branch = AsBranch(program_, call)) {
        MarkLive(branch->selector);
        for (const GraphId arm : branch->arms) {
          MarkLive(program_.graph(arm).output);
          Mark(arm);
        }
        for (const NodeId used : Only(branch->arguments, LiveParameters(branch->arms))) {
          MarkLive(used);
        }
      } else if (const std::optional<Loop> loop = AsLoop(program_, call)) {
        const std::vector<bool> live = LiveParameters({loop->header, loop->body});
        MarkLive(loop->condition);
        for (const NodeId used : Only(loop->initial, live)) MarkLive(used);
        for (const NodeId used : Only(loop->next, live)) MarkLive(used);
        Mark(loop->header);
        Mark(loop->body);
      } else {
        for (const NodeId used : program_.arguments(call)) MarkLive(used);
        const std::optional<int64_t> index = ItemIndex(program_, call);
        if (const auto source =
                index ? AsLoop(program_, program_.arguments(call)[0]) : std::nullopt) {
          MarkLive(program_.graph(source->header).parameters[*index]);
        }
      }
    }
  }

  void KeepParameters(GraphId graph, const std::vector<bool>& live) {
    program_.graph(graph).parameters = Only(program_.graph(graph).parameters, live);
  }

  Nodes Sweep(GraphId graph, const Nodes& results) {
    Rewriter out(program_, graph);
    absl::flat_hash_map<NodeId, std::vector<bool>> variables;
    for (const NodeId call : out.old_calls()) {
      if (!IsLive(call)) continue;
      out.origin = program_.node(call).origin;
      if (std::optional<Branch> branch = AsBranch(program_, call)) {
        const std::vector<bool> live = LiveParameters(branch->arms);
        for (const GraphId arm : branch->arms) {
          const NodeId output = Sweep(arm, {program_.graph(arm).output})[0];
          program_.graph(arm).output = output;
          KeepParameters(arm, live);
        }
        branch->selector = out.Map(branch->selector);
        branch->arguments = out.Map(Only(branch->arguments, live));
        out.Replace(call, AddBranch(program_, graph, *branch, out.origin));
      } else if (std::optional<Loop> loop = AsLoop(program_, call)) {
        const std::vector<bool>& live = variables[call] =
            LiveParameters({loop->header, loop->body});
        loop->condition = Sweep(loop->header, {loop->condition})[0];
        loop->next = Sweep(loop->body, Only(loop->next, live));
        loop->initial = out.Map(Only(loop->initial, live));
        KeepParameters(loop->header, live);
        KeepParameters(loop->body, live);
        out.Replace(call, AddLoop(program_, graph, *loop, out.origin));
      } else {
        Nodes arguments = ArgumentsOf(program_, call);
        const std::optional<int64_t> index = ItemIndex(program_, call);
        if (index && variables.contains(arguments[0])) {
          const std::vector<bool>& live = variables[arguments[0]];
          arguments[1] = out.Int(std::count(live.begin(), live.begin() + *index, true));
        }
        out.Replace(call, out.Call(program_.node(call).callee, out.Map(arguments)));
      }
    }
    return out.Map(results);
  }

  ir::Program& program_;
  std::vector<bool> is_live_;
  bool has_changed_ = false;
};

// Makes each branch whose result is only used through its items return just those. Says whether
// there was one.
bool NarrowBranches(ir::Program& program, GraphId graph) {
  const Nodes calls = program.graph(graph).calls;
  absl::flat_hash_map<NodeId, Nodes> items;
  std::vector<bool> is_used_whole(program.node_limit());
  is_used_whole[Index(program.graph(graph).output)] = true;
  for (const NodeId call : calls) {
    if (ItemIndex(program, call)) {
      items[program.arguments(call)[0]].push_back(call);
    } else {
      for (const NodeId used : program.arguments(call)) is_used_whole[Index(used)] = true;
    }
  }

  bool has_narrowed = false;
  for (const NodeId call : calls) {
    if (const std::optional<Loop> loop = AsLoop(program, call)) {
      has_narrowed |= NarrowBranches(program, loop->header);
      has_narrowed |= NarrowBranches(program, loop->body);
    }
    const std::optional<Branch> branch = AsBranch(program, call);
    if (!branch) continue;
    const Nodes kept = is_used_whole[Index(call)] ? Nodes() : items[call];
    for (const GraphId arm : branch->arms) {
      const Emitter out = {program, arm, program.node(call).origin};
      Nodes results;
      for (const NodeId item : kept) {
        results.push_back(out.Item(program.graph(arm).output, *ItemIndex(program, item)));
      }
      if (!kept.empty()) program.graph(arm).output = out.Call("MakeTuple", results);
      has_narrowed |= NarrowBranches(program, arm) || !kept.empty();
    }
    for (int64_t index = 0; const NodeId item : kept) {
      program.SetArguments(item, {{call, program.Constant(program.literals().Int(index++))}});
    }
  }
  return has_narrowed;
}

}  // namespace

void RemoveDeadCalls(ir::Program& program) {
  Pruner(program).Run();
  if (NarrowBranches(program, program.entry())) Pruner(program).Run();
}

ir::Program Compact(ir::Program program) {
  const auto old = std::make_shared<const ir::Program>(std::move(program));
  ir::Program compact;
  compact.Retain(old);
  compact.literals() = old->literals();
  compact.SetOpaque(NodeId::kNone, old->opaque(NodeId::kNone));
  for (uint32_t id = 1; id < old->scope_limit(); ++id) {
    const ir::Scope& scope = old->scope(ir::ScopeId{id});
    compact.AddScope(scope.parent, scope.name, scope.type);
  }

  std::vector<GraphId> order;
  std::vector<GraphId> graphs(old->graph_limit());
  const auto copy_graph = [&](GraphId graph) {
    if (graphs[Index(graph)] == GraphId::kNone) {
      graphs[Index(graph)] = compact.AddGraph(old->graph(graph).name);
      order.push_back(graph);
    }
    return graphs[Index(graph)];
  };
  Nodes copies(old->node_limit());
  const auto copy_of = [&](NodeId id) {
    const ir::Node& node = old->node(id);
    if (node.kind != ir::NodeKind::kConstant) return copies[Index(id)];
    const std::optional<GraphId> graph = old->literals().AsGraph(node.literal);
    return graph ? compact.GraphConstant(copy_graph(*graph))
                 : compact.Constant(node.literal, node.origin.name);
  };

  copy_graph(old->entry());
  for (size_t i = 0; i < order.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const ir::FuncGraph& source = old->graph(order[i]);
    const GraphId graph = graphs[Index(order[i])];
    for (const NodeId id : source.parameters) {
      copies[Index(id)] = compact.AddParameter(graph, old->node(id).origin);
    }
    for (const NodeId id : source.weights) {
      copies[Index(id)] = compact.AddWeight(graph, old->node(id).origin, old->node(id).literal);
    }
    for (const NodeId id : source.calls) {
      Nodes arguments = ArgumentsOf(*old, id);
      for (NodeId& argument : arguments) argument = copy_of(argument);
      const ir::Node& call = old->node(id);
      copies[Index(id)] = compact.AddCall(graph, copy_of(call.callee), arguments, call.origin);
    }
    const NodeId output = copy_of(source.output);
    compact.graph(graph).output = output;
    compact.graph(graph).attributes = source.attributes;
  }
  return compact;
}

}  // namespace sporeport::acl

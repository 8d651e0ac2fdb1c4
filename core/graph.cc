#include "core/graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status_macros.h"

namespace sporeport::ir {
namespace {

bool Encloses(const Program& program, GraphId outer, GraphId inner) {
  // The count stops a walk around graphs that enclose each other.
  for (uint32_t steps = 0; inner != GraphId::kNone && steps < program.graph_limit(); ++steps) {
    inner = program.graph(inner).enclosing;
    if (inner == outer) return true;
  }
  return false;
}

absl::Status VerifyGraph(const Program& program, GraphId id, std::vector<bool>& defined) {
  const FuncGraph& graph = program.graph(id);
  const auto verify_use = [&](NodeId used) {
    const auto invalid = [&](std::string_view problem) {
      return absl::InvalidArgumentError(
          absl::StrCat("graph '", graph.name, "' uses node ", Index(used), ", which ", problem));
    };
    if (used == NodeId::kNone || Index(used) >= program.node_limit()) {
      return invalid("does not exist");
    }
    const Node& node = program.node(used);
    if (node.kind == NodeKind::kConstant) return absl::OkStatus();
    if (node.graph == id) {
      return defined[Index(used)] ? absl::OkStatus() : invalid("is not defined by then");
    }
    return Encloses(program, node.graph, id) ? absl::OkStatus()
                                             : invalid("belongs to no enclosing graph");
  };

  for (const NodeId parameter : graph.parameters) defined[Index(parameter)] = true;
  for (const NodeId weight : graph.weights) defined[Index(weight)] = true;
  for (const NodeId call : graph.calls) {
    RETURN_IF_ERROR(verify_use(program.node(call).callee));
    for (const NodeId argument : program.arguments(call)) RETURN_IF_ERROR(verify_use(argument));
    defined[Index(call)] = true;
  }
  if (graph.output == NodeId::kNone) {
    return absl::InvalidArgumentError(absl::StrCat("graph '", graph.name, "' has no output"));
  }
  return verify_use(graph.output);
}

}  // namespace

Program::Program() : graphs_(1), nodes_(1), scopes_(1) {}

GraphId Program::AddGraph(Name name, GraphId enclosing) {
  const GraphId id{graph_limit()};
  FuncGraph& added = graphs_.emplace_back();
  added.name = name;
  added.enclosing = enclosing;
  if (entry_ == GraphId::kNone) entry_ = id;
  return id;
}

NodeId Program::AddNode(const Node& node) {
  nodes_.push_back(node);
  return NodeId{node_limit() - 1};
}

NodeId Program::AddParameter(GraphId owner, const Origin& origin) {
  return graph(owner).parameters.emplace_back(
      AddNode({.kind = NodeKind::kParameter, .graph = owner, .origin = origin}));
}

NodeId Program::AddWeight(GraphId owner, const Origin& origin, LiteralId initial) {
  return graph(owner).weights.emplace_back(
      AddNode({.kind = NodeKind::kWeight, .graph = owner, .literal = initial, .origin = origin}));
}

NodeId Program::AddCall(GraphId owner, NodeId callee, std::span<const NodeId> arguments,
                        const Origin& origin) {
  const NodeId id =
      AddNode({.kind = NodeKind::kCall, .graph = owner, .callee = callee, .origin = origin});
  SetArguments(id, arguments);
  return graph(owner).calls.emplace_back(id);
}

void Program::SetArguments(NodeId call, std::span<const NodeId> arguments) {
  // They may be another call's, which growing the vector would move.
  const absl::InlinedVector<NodeId, 12> copy(arguments.begin(), arguments.end());
  Node& changed = node(call);
  if (copy.size() > changed.argument_count) {
    changed.first_argument = arguments_.size();
    arguments_.resize(arguments_.size() + copy.size());
  }
  changed.argument_count = copy.size();
  std::ranges::copy(copy, arguments_.begin() + changed.first_argument);
}

NodeId Program::Constant(LiteralId literal, Name name) {
  if (Index(literal) >= constants_.size()) constants_.resize(literals_.limit());
  NodeId& id = constants_[Index(literal)];
  if (id == NodeId::kNone) id = AddNode({.literal = literal, .origin = {}});
  if (node(id).origin.name.empty()) node(id).origin.name = name;
  return id;
}

NodeId Program::PrimitiveConstant(Name name) {
  NodeId& id = plain_primitives_[name];
  if (id == NodeId::kNone) {
    Primitive primitive;
    primitive.name = name;
    id = Constant(literals_.AddPrimitive(std::move(primitive)));
  }
  return id;
}

NodeId Program::GraphConstant(GraphId graph) { return Constant(literals_.Graph(graph)); }

ScopeId Program::AddScope(ScopeId parent, Name name, Name type) {
  const auto [found, is_new] = scope_ids_.try_emplace({parent, name, type}, ScopeId{scope_limit()});
  if (is_new) scopes_.push_back({parent, name, type});
  return found->second;
}

const Primitive* Program::CalledPrimitive(NodeId call) const {
  return literals_.AsPrimitive(node(node(call).callee).literal);
}

GraphId Program::CalledGraph(NodeId call) const {
  return literals_.AsGraph(node(node(call).callee).literal).value_or(GraphId::kNone);
}

std::string Program::ScopePath(ScopeId id, std::string_view separator) const {
  std::vector<std::string_view> names;
  for (; id != ScopeId::kRoot; id = scope(id).parent) {
    if (!scope(id).name.empty()) names.push_back(scope(id).name.text());
  }
  return absl::StrJoin(names.rbegin(), names.rend(), separator);
}

std::string_view Program::opaque(NodeId node) const {
  const auto found = opaque_.find(node);
  return found == opaque_.end() ? std::string_view() : found->second;
}

std::string_view Program::Store(std::string bytes) {
  const auto stored = std::make_shared<const std::string>(std::move(bytes));
  Retain(stored);
  return *stored;
}

absl::Status Program::Verify() const {
  std::vector<bool> defined(node_limit());
  for (uint32_t id = 1; id < graph_limit(); ++id) {
    RETURN_IF_ERROR(VerifyGraph(*this, GraphId{id}, defined));
  }
  return absl::OkStatus();
}

}  // namespace sporeport::ir

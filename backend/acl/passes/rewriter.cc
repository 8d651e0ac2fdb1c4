#include "backend/acl/passes/rewriter.h"

#include <utility>

#include "backend/acl/queries/control_flow.h"

namespace sporeport::acl {

using ir::NodeId;

Nodes ArgumentsOf(const ir::Program& program, NodeId call) {
  return {program.arguments(call).begin(), program.arguments(call).end()};
}

std::optional<int64_t> ItemIndex(const ir::Program& program, NodeId call) {
  if (!GetsItem(program, call)) return std::nullopt;
  return program.literals().AsInt(program.node(program.arguments(call)[1]).literal);
}

NodeId Emitter::Operator(std::string_view name, const Nodes& arguments) const {
  ir::Primitive primitive;
  primitive.name = Name(name);
  primitive.is_function = true;
  return Call(program.Constant(program.literals().AddPrimitive(std::move(primitive))), arguments);
}

NodeId Emitter::Item(NodeId tuple, int64_t index) const {
  const std::span<const NodeId> items = program.arguments(tuple);
  const int64_t count = std::ssize(items);
  if (MakesSequence(program, tuple) && index >= -count && index < count) {
    return items[index < 0 ? index + count : index];
  }
  if (Calls(program, tuple, "Depend") && count == 2) {
    const NodeId state = items[1];
    return Call("Depend", {Item(items[0], index), state});
  }
  const ir::Node& node = program.node(tuple);
  const auto constants = program.literals().AsItems(node.literal);
  if (node.kind == ir::NodeKind::kConstant && constants && index >= 0 &&
      index < std::ssize(*constants)) {
    return program.Constant((*constants)[index]);
  }
  return Call("TupleGetItem", {tuple, Int(index)});
}

Rewriter::Rewriter(ir::Program& program, ir::GraphId graph)
    : Emitter{program, graph}, old_calls_(std::exchange(program.graph(graph).calls, {})) {
  std::erase_if(old_calls_, [&](NodeId call) { return IsControlPlumbing(program, call); });
}

NodeId Rewriter::Map(NodeId node) const {
  const auto found = replacements_.find(node);
  return found == replacements_.end() ? node : found->second;
}

Nodes Rewriter::Map(Nodes nodes) const {
  for (NodeId& node : nodes) node = Map(node);
  return nodes;
}

}  // namespace sporeport::acl

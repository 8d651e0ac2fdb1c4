// What the checks on a program share.

#ifndef SPOREPORT_BACKEND_ACL_PREFLIGHT_CALLS_H_
#define SPOREPORT_BACKEND_ACL_PREFLIGHT_CALLS_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/graph.h"
#include "core/mindir/scope_path.h"

namespace sporeport::acl {

// A call of any graph of a program.
struct CallView {
  const ir::Program& program;
  ir::NodeId id;

  // Empty unless it calls a primitive.
  std::string_view op() const {
    const ir::Primitive* const primitive = program.CalledPrimitive(id);
    return primitive != nullptr ? primitive->name.text() : "";
  }
  std::string path() const { return mindir::ScopePathOf(program, program.node(id).origin); }
  // kAbsent unless there is such an argument, and it is a constant.
  ir::LiteralId Setting(size_t index) const {
    if (index >= program.arguments(id).size()) return ir::LiteralId::kAbsent;
    const ir::Node& argument = program.node(program.arguments(id)[index]);
    return argument.kind == ir::NodeKind::kConstant ? argument.literal : ir::LiteralId::kAbsent;
  }
  // Only if it calls a primitive.
  ir::LiteralId Attribute(std::string_view name) const {
    return program.CalledPrimitive(id)->Find(Name(name));
  }
};

inline std::vector<CallView> AllCalls(const ir::Program& program) {
  std::vector<CallView> calls;
  for (uint32_t graph = 1; graph < program.graph_limit(); ++graph) {
    for (const ir::NodeId id : program.graph(ir::GraphId{graph}).calls)
      calls.push_back({program, id});
  }
  return calls;
}

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREFLIGHT_CALLS_H_

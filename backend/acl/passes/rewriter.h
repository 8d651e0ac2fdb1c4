// What the passes share: adding calls, and rebuilding a graph call by call.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_REWRITER_H_
#define SPOREPORT_BACKEND_ACL_PASSES_REWRITER_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/graph.h"

namespace sporeport::acl {

using Nodes = std::vector<ir::NodeId>;

// A copy, since adding a call moves the program's own.
Nodes ArgumentsOf(const ir::Program& program, ir::NodeId call);
// The index of a call that gets an item, if it is a constant.
std::optional<int64_t> ItemIndex(const ir::Program& program, ir::NodeId call);

// Adds calls to the end of a graph.
struct Emitter {
  ir::NodeId Call(ir::NodeId callee, const Nodes& arguments) const {
    return program.AddCall(graph, callee, arguments, origin);
  }
  // For primitives on tuples, functions and states.
  ir::NodeId Call(std::string_view primitive, const Nodes& arguments) const {
    return Call(program.PrimitiveConstant(Name(primitive)), arguments);
  }
  // For operators that take their settings as arguments.
  ir::NodeId Operator(std::string_view name, const Nodes& arguments) const;
  // Adds no TupleGetItem if it can see the item.
  ir::NodeId Item(ir::NodeId tuple, int64_t index) const;
  ir::NodeId Int(int64_t number) const { return program.Constant(program.literals().Int(number)); }
  ir::NodeId None() const { return program.Constant(program.literals().None()); }

  ir::Program& program;
  ir::GraphId graph;
  ir::Origin origin = {};
};

// Takes the calls out of a graph in the normal form, for a pass to add what replaces them. The old
// nodes keep their arguments and their inferred values. The pass sets the graph's output.
class Rewriter : public Emitter {
 public:
  Rewriter(ir::Program& program, ir::GraphId graph);

  // Without the plumbing of branches and loops.
  const Nodes& old_calls() const { return old_calls_; }
  void Replace(ir::NodeId old_node, ir::NodeId new_node) { replacements_[old_node] = new_node; }
  // The node itself if it was not replaced.
  ir::NodeId Map(ir::NodeId node) const;
  Nodes Map(Nodes nodes) const;

 private:
  Nodes old_calls_;
  absl::flat_hash_map<ir::NodeId, ir::NodeId> replacements_;
};

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_REWRITER_H_

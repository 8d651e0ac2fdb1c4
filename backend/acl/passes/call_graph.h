// Which of the specializer's clones lead to which.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_CALL_GRAPH_H_
#define SPOREPORT_BACKEND_ACL_PASSES_CALL_GRAPH_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backend/acl/passes/rewriter.h"
#include "core/graph.h"

namespace sporeport::acl {

struct Arm {
  ir::GraphId graph;
  Nodes arguments;
};

// The graph that a call in a clone calls, or those that it chooses from. None for a primitive.
std::vector<Arm> ArmsOf(const ir::Program& program, ir::NodeId call);

// No path goes through a graph that is `closed`, though it may end there.
class CallGraph {
 public:
  using Graphs = std::span<const ir::GraphId>;

  explicit CallGraph(const ir::Program& program) : program_(program) {}

  bool Reaches(ir::GraphId from, ir::GraphId to, Graphs closed);
  bool IsRecursive(ir::GraphId graph, Graphs closed);
  // Whether some choices let `from` return without a call of `to`, which is closed.
  bool CanAvoid(ir::GraphId from, ir::GraphId to, Graphs closed);

 private:
  // For each call of graphs, its alternatives.
  using Choices = std::vector<std::vector<ir::GraphId>>;

  const Choices& ChoicesIn(ir::GraphId graph);
  std::vector<ir::GraphId> Reachable(ir::GraphId from, Graphs closed);

  const ir::Program& program_;
  absl::flat_hash_map<ir::GraphId, Choices> choices_;
};

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_CALL_GRAPH_H_

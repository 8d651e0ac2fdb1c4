// Recognizes branches and loops. passes/passes.h describes their normal form.

#ifndef SPOREPORT_BACKEND_ACL_QUERIES_CONTROL_FLOW_H_
#define SPOREPORT_BACKEND_ACL_QUERIES_CONTROL_FLOW_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/graph.h"

namespace sporeport::acl {

// Whether the node is a call of that primitive.
bool Calls(const ir::Program& program, ir::NodeId node, std::string_view primitive);
// Whether it is a call of MakeTuple or of one of the primitives that make a list.
bool MakesSequence(const ir::Program& program, ir::NodeId node);
// Whether it is a call of TupleGetItem or of one of its like.
bool GetsItem(const ir::Program& program, ir::NodeId node);

// Whether the call's callee is a switch_layer. It is an error if the node is no call.
absl::StatusOr<bool> IsCase(const ir::Program& program, ir::NodeId call);
// The name of the primitive or the graph that is called, also through Partial; "If" for a callee
// that is a Switch, and "Case" for a switch_layer. Any other callee is an error.
absl::StatusOr<Name> CallTargetName(const ir::Program& program, ir::NodeId call);

// Its result is the output of one arm, whose parameters are the arguments.
struct Branch {
  bool is_case = false;
  // Of a Case, an integer that counts from the end if it is negative. Otherwise true, or not zero,
  // picks the first of two arms. Either is a scalar or a tensor of one element.
  ir::NodeId selector = ir::NodeId::kNone;
  std::vector<ir::GraphId> arms;
  std::vector<ir::NodeId> arguments;
};
std::optional<Branch> AsBranch(const ir::Program& program, ir::NodeId call);

// `variables = initial; while (condition) variables = next;`, whose result is the tuple of all the
// variables. They are the parameters of both graphs. One that never changes is its own next value.
struct Loop {
  std::vector<ir::NodeId> initial;
  // Only its calls that are not plumbing matter here, and they compute the condition.
  ir::GraphId header = ir::GraphId::kNone;
  ir::NodeId condition = ir::NodeId::kNone;  // As Branch::selector.
  // Likewise, its calls compute the next values.
  ir::GraphId body = ir::GraphId::kNone;
  std::vector<ir::NodeId> next;
};
std::optional<Loop> AsLoop(const ir::Program& program, ir::NodeId call);

// Whether a call only serves to express a branch or a loop: a Partial, a Switch or switch_layer of
// graphs, a tuple of graphs, or the output of a loop's header or body.
bool IsControlPlumbing(const ir::Program& program, ir::NodeId call);

// These add the call and its plumbing to the end of a graph, and give the call.
ir::NodeId AddBranch(ir::Program& program, ir::GraphId graph, const Branch& branch,
                     const ir::Origin& origin);
// Also sets the outputs of the header and the body.
ir::NodeId AddLoop(ir::Program& program, ir::GraphId graph, const Loop& loop,
                   const ir::Origin& origin);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_QUERIES_CONTROL_FLOW_H_

// The passes, in their order. Each works on the entry and what it reaches, and leaves the graphs
// that it replaces in the program.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_STEPS_H_
#define SPOREPORT_BACKEND_ACL_PASSES_STEPS_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backend/acl/passes/passes.h"
#include "backend/acl/queries/queries.h"
#include "core/graph.h"

namespace sporeport::acl {

// Names the last variable of a loop with a break. The calls after such a loop repeat its last
// round, which therefore must not write to any variable.
inline constexpr std::string_view kBreakFlag = "has_not_broken";

// Takes the clones that analysis::Specialize makes. Leaves no call of a graph but for branches and
// loops, in their normal form.
absl::Status Inline(ir::Program& program);

// Makes constant the selector of each branch with one arm that always raises, for the next
// specialization to remove that arm.
std::vector<DroppedEffect> PassChecks(ir::Program& program);

// `inferred` is of `program`, here and below.
absl::StatusOr<std::vector<DroppedEffect>> RemoveEffects(ir::Program& program,
                                                         const InferredProgram& inferred);

// Says whether a tensor became a constant, or a constant reached an inner graph. Then a new
// evaluation may know more, and may decide a branch.
bool FoldConstants(ir::Program& program, const InferredProgram& inferred);

// Also removes the arguments and results of branches and the variables of loops that are not
// needed.
void RemoveDeadCalls(ir::Program& program);

// A program of only the graphs that the entry reaches, which shares its bytes with the old one.
ir::Program Compact(ir::Program program);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_STEPS_H_

// What each operator with an effect on memory means without it.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_IN_PLACE_H_
#define SPOREPORT_BACKEND_ACL_PASSES_IN_PLACE_H_

#include "absl/functional/function_ref.h"
#include "analysis/tensor_type.h"
#include "backend/acl/passes/rewriter.h"
#include "core/graph.h"

namespace sporeport::acl {

// Whether its result shares memory with its first argument.
bool IsView(Name primitive);
// Whether it does so in some of MindSpore's modes, and not in others.
bool MayBeView(Name primitive);
// Whether it writes to its first argument and gives that, and ValueAfter knows it.
bool IsInPlace(Name primitive);

// Adds the calls that compute what such an operator leaves in its first argument. The arguments
// have no state, and `second_is_scalar` is about the second of them.
ir::NodeId ValueAfter(const Emitter& out, Name primitive, Nodes arguments, DType dtype,
                      bool second_is_scalar);

// Adds the calls that compute a tensor once `value` is written to a view of it. `make_view` adds
// those that take the same view of another tensor. The shape must be static.
ir::NodeId WriteThroughView(const Emitter& out, ir::NodeId base, const analysis::Shape& shape,
                            absl::FunctionRef<ir::NodeId(ir::NodeId)> make_view, ir::NodeId value);

// The primitive of a call, without the attribute that makes it take a state.
ir::NodeId WithoutEffect(ir::Program& program, ir::NodeId call);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_IN_PLACE_H_

// A file does not say which graph encloses which: that follows from the nodes that they use.

#ifndef SPOREPORT_CORE_MINDIR_NESTING_H_
#define SPOREPORT_CORE_MINDIR_NESTING_H_

#include "absl/status/status.h"
#include "core/graph.h"

namespace sporeport::mindir {

// Sets `FuncGraph::enclosing`. Within a graph, node ids must rise in the order of definition. Fails
// if a node depends on itself through a closure.
absl::Status InferNesting(ir::Program& program);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_NESTING_H_

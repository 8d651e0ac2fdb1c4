// Clones each graph for each of its instances, and resolves all calls.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_SPECIALIZER_H_
#define SPOREPORT_ANALYSIS_EVALUATE_SPECIALIZER_H_

#include <string>

#include "absl/status/status.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/value.h"
#include "core/graph.h"

namespace sporeport::analysis {

// Adds one clone for each of the evaluation's instances, and makes the first the entry.
//
// The clones are first-order. None uses a node of another graph, and no node is a function: as the
// evaluation tells which graph a closure calls, a tuple of its captured values stands for it. A
// call is of a primitive, of a clone, or one of these choices between clones:
//   Switch(condition, Partial(g, args...), Partial(h, args...))()
//   switch_layer(index, MakeTuple(Partial(g, args...), ...))()
// A choice that the values decide is made. A scalar or a tuple of them that is known is a constant.
// A call whose callee the evaluation could not follow is kUnimplemented.
absl::Status Specialize(ir::Program& program, ValueTable& values, const Evaluation& evaluation);

// "Conv2D at Default/conv-Conv2d/Conv2D-op0", for messages.
std::string DescribeCall(const ir::Program& program, ir::NodeId call);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_SPECIALIZER_H_

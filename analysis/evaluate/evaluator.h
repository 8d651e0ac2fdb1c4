// Infers the value of every node of a MindIR program from the values of its inputs.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_EVALUATOR_H_
#define SPOREPORT_ANALYSIS_EVALUATE_EVALUATOR_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "analysis/cache_stats.h"
#include "analysis/conditions.h"
#include "analysis/shapes/check.h"
#include "analysis/value.h"
#include "core/graph.h"

namespace sporeport::analysis {

struct EvaluateOptions {
  bool use_cache = true;
  // Calls of graphs that come after so many nodes give unknown.
  int64_t max_steps = 20'000'000;
};

// A graph in one context. Contexts are specialize keys, so calls that differ only in which weights
// they pass share an instance.
struct Instance {
  ir::GraphId graph = ir::GraphId::kNone;
  absl::flat_hash_map<ir::NodeId, Value> values;
  // For each call of graphs, their instances: one for each alternative of a choice that is made at
  // run time. A call whose callee could not be followed has no entry.
  absl::flat_hash_map<ir::NodeId, std::vector<uint32_t>> callees;
};

struct NodeError {
  ir::NodeId node;
  shapes::ShapeError error;
};

struct Evaluation {
  Value result = Value::kNothing;
  // By node: what is true in all instances. kNothing for a node that never runs.
  std::vector<Value> node_values;
  // Those that the entry's can reach, which is the first.
  std::vector<Instance> instances;
  // Definite errors, one at most for each node.
  std::vector<NodeError> errors;
  // The calls that gave unknown because their primitive has no rule, or because their callee could
  // not be followed.
  std::vector<ir::NodeId> unknown_calls;
  Conditions conditions;
  CacheStats cache;
  int64_t steps = 0;

  Value value(ir::NodeId node) const { return node_values[ir::Index(node)]; }
};

// A branch that the values decide is followed alone. A recursion is followed call by call while the
// values decide it, up to a limit; otherwise its arguments are widened to a fixed point. Fails only
// if there is not one input for each parameter of the entry.
absl::StatusOr<Evaluation> Evaluate(const ir::Program& program, ValueTable& values,
                                    std::span<const Value> inputs,
                                    const EvaluateOptions& options = {});

// The types that the entry's parameters are declared with. A dynamic dimension becomes a symbol of
// its own: "x_0" for axis 0 of x.
std::vector<Value> DeclaredInputs(const ir::Program& program, ValueTable& values);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_EVALUATOR_H_

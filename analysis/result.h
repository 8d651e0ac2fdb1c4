#ifndef SPOREPORT_ANALYSIS_RESULT_H_
#define SPOREPORT_ANALYSIS_RESULT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "analysis/cache_stats.h"
#include "analysis/conditions.h"
#include "analysis/dimension.h"
#include "analysis/value.h"
#include "core/diagnostic.h"
#include "core/graph.h"
#include "core/name.h"

namespace sporeport::analysis {

// One call of a layer. The counts include those of the layers inside it.
struct LayerCall {
  std::string path;  // "layer2.0.conv1". Empty for the model.
  Name type;
  uint32_t depth = 0;  // How many layers are running around it.
  std::vector<Value> inputs;
  std::vector<Value> outputs;  // As Result::outputs.
  Dim parameters = 0;          // Elements; a shared weight counts once.
  Dim multiply_adds = 0;

  // The context tree is the calls that are not `is_inside_hit`.
  uint32_t context = 0;        // Equal for equal calls. 0 with the cache off, or without a key.
  bool is_hit = false;         // Answered from the cache.
  bool is_inside_hit = false;  // Never evaluated, since a call around it was a hit.
};

// What running a model on shapes has found.
struct Result {
  // Every Value and Dim here refers to it.
  std::unique_ptr<ValueTable> values;

  // The returned tensors, in order, through tuples, lists, dicts and dataclasses. A part that may
  // be or hold a tensor, and is not known, is one unknown. A run that an error ended has one too.
  std::vector<Value> outputs;
  std::vector<Diagnostic> diagnostics;
  // In order of appearance, each place once. Running out of steps is one.
  std::vector<Loss> losses;
  Conditions::Summary conditions;

  // A call of a layer is a call node of a graph that has the name of its class, and equal calls
  // share that graph. The call's scope, and the names of the graph's weights, are relative paths.
  ir::Program program;
  std::vector<Value> node_values;  // By node. kNothing for a callee.
  // Callers come before their callees. Only if they were asked for.
  std::vector<LayerCall> layers;

  CacheStats cache;
  uint64_t steps = 0;
  uint32_t files = 0;  // How many were read.
  struct Seconds {
    double load = 0;     // Running the file and its imports.
    double build = 0;    // Evaluating the model's expression, and setting its mode.
    double index = 0;    // Naming the layers, and keying them by structure.
    double forward = 0;  // Calling the model.
  } seconds;
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_RESULT_H_

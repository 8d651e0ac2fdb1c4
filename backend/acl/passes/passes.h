// Brings a MindIR program into the normal form, from which it is written or lowered.
//
// The normal form is valid MindIR, and has these properties.
//
// Graphs. No graph uses a node of another. The entry keeps its parameters, used or not, and owns
// the weights that are still needed. Each other graph is used once, by a branch or a loop. Every
// call is needed for its graph's output, and comes after the calls that it uses.
//
// Calls. A call is one of three things. queries/control_flow.h recognizes the last two.
//   A primitive.
//   A branch: `Switch(condition, Partial(g, args...), Partial(h, args...))()` or
//     `switch_layer(index, MakeTuple(Partial(g, args...), ...))()`. All arms take the same
//     arguments. An arm without any is the graph itself, with no Partial.
//   A loop: `header(variables...)`, which gives the tuple of all its variables' last values.
// The calls that only make their callees are plumbing: see IsControlPlumbing. Recursion that is not
// a loop is refused.
//
// Effects. There is no Load, UpdateState, Depend, Print, state or in-place operator. A weight is
// used directly, as a tensor, and reaches an inner graph as an argument. A view (TransposeView...)
// keeps its name, has no trailing state, and may be taken for a copy. So may TensorMove.
//
// Values. A scalar or a tuple that is known is a constant. One that is not is computed at run time
// by Shape, TupleGetItem, ScalarAdd, MakeTuple and the like; a tuple of ints may be of unknown
// length (make_range, sequence_len) or be read at an unknown index. TupleGetItem of MakeTuple at a
// known index is gone. An argument or a result of a branch or a loop may be a tensor, a scalar or a
// nested tuple of these. A dynamic dimension is a symbol, an expression or unknown.
//
// Outputs. The entry's `output_names` has one name for each of its results once tuples and lists
// are flattened. A result may be a parameter, a weight, a constant, a scalar or None, and one node
// may be several results.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_PASSES_H_
#define SPOREPORT_BACKEND_ACL_PASSES_PASSES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/value.h"
#include "core/graph.h"

namespace sporeport::acl {

struct PassOptions {
  // One for each parameter of the entry. With none, analysis::DeclaredInputs.
  std::vector<analysis::Value> inputs;
  // With none, the program's own, or else "output" or "output_0", "output_1"...
  std::vector<std::string> output_names;
};

// An effect of the model that the normal form does not have. One run gives the same results.
struct DroppedEffect {
  enum class Kind : uint8_t {
    kWeightUpdate,  // The next run would have seen another weight
    kInputUpdate,   // The caller would have seen its tensor change
    kPrint,
    kCheck,  // Some inputs would have raised an error
  };

  Kind kind;
  Name primitive;
  Name target;       // The weight or the input.
  std::string path;  // Of the call: "Default/a-Linear/AssignAdd-op0".
};

struct NormalForm {
  // The types of the entry's parameters are those that it was specialized to.
  ir::Program program;
  // Of `program`. It has no errors; its `unknown_calls` are for the caller to judge.
  analysis::Evaluation evaluation;
  // By node, for mindir::WriteOptions.
  std::vector<ir::LiteralId> types;
  std::vector<DroppedEffect> dropped_effects;
};

// Specializes to the inputs, inlines, removes effects, folds constants, removes what is dead, and
// names the outputs. No weight is copied. The status is kInvalidArgument for options that do not
// fit, kFailedPrecondition for shape errors, and kUnimplemented for what has no normal form. The
// last two name the calls.
absl::StatusOr<NormalForm> Normalize(ir::Program program, analysis::ValueTable& values,
                                     const PassOptions& options = {});

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_PASSES_H_

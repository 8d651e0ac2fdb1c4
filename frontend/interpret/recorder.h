#ifndef SPOREPORT_FRONTEND_INTERPRET_RECORDER_H_
#define SPOREPORT_FRONTEND_INTERPRET_RECORDER_H_

#include <span>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/graph.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {

using Tensors = absl::InlinedVector<Tensor*, 4>;

// Appends the tensors in a value, in order. With `outputs`, also their values, and an unknown for
// each part that may hide some.
void CollectTensors(State& state, Ref value, Tensors& tensors,
                    std::vector<analysis::Value>* outputs = nullptr);

// Builds the graph of what runs. Outside all graphs, as in a constructor, it records nothing.
class Recorder {
 public:
  explicit Recorder(State& state) : state_(state) {}

  bool is_recording() const { return !open_.empty(); }
  // Starts a graph whose parameters are the inputs.
  void Open(Name name, std::span<Tensor* const> inputs);
  ir::GraphId Close(std::span<Tensor* const> outputs);
  // The nodes of tensors in the current graph, which must be taken before a call can change them.
  absl::InlinedVector<ir::NodeId, 4> NodesOf(std::span<Tensor* const> tensors);
  // Adds a call of a graph. Each output that is not an unchanged input takes its node from it.
  void CallGraph(ir::GraphId graph, Name name, std::span<const ir::NodeId> inputs,
                 std::span<Tensor* const> outputs);
  // Gives their nodes back to the inputs that a callee wrote to and did not return.
  void Reclaim(std::span<Tensor* const> inputs, std::span<const ir::NodeId> nodes);
  // Adds an operator, and gives its node to the outputs.
  void CallOperator(Name op, std::span<const Ref> inputs, std::span<Tensor* const> outputs);

  ir::Program& program() { return program_; }
  std::vector<analysis::Value>& node_values() { return node_values_; }

 private:
  struct OpenGraph {
    ir::GraphId id;
    // The tensors that were made elsewhere, with the parameter or weight that stands for each.
    absl::InlinedVector<std::pair<const Tensor*, ir::NodeId>, 4> outside;
  };

  bool IsLocal(const Tensor* tensor) const;
  ir::NodeId NodeOf(Ref value, int depth = 0);
  ir::NodeId NodeOfTensor(Tensor* tensor);
  ir::LiteralId LiteralOf(Ref value);
  ir::NodeId AddCall(ir::NodeId callee, std::span<const ir::NodeId> arguments,
                     analysis::Value value, ir::ScopeId scope = ir::ScopeId::kRoot);
  ir::NodeId Typed(ir::NodeId node, analysis::Value value);
  analysis::Value ValueOf(std::span<Tensor* const> tensors);
  void Distribute(ir::NodeId call, std::span<Tensor* const> outputs);

  State& state_;
  ir::Program program_;
  std::vector<analysis::Value> node_values_;
  std::vector<OpenGraph> open_;
  Site located_;  // The latest site, and its location.
  ir::Location location_;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_RECORDER_H_

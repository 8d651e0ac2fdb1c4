// Builds small programs for tests.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_TEST_PROGRAM_H_
#define SPOREPORT_ANALYSIS_EVALUATE_TEST_PROGRAM_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/evaluate/evaluator.h"
#include "analysis/notation.h"
#include "core/graph.h"

namespace sporeport::analysis {

// Nodes go to `graph`, which is at first the entry.
struct TestProgram {
  using Nodes = std::vector<ir::NodeId>;

  ir::NodeId Parameter(std::string_view name) {
    return program.AddParameter(graph, {.name = Name(name), .location = {}});
  }
  template <typename Element>
  ir::LiteralId Tensor(DType dtype, const std::vector<Element>& elements) {
    const std::string bytes(reinterpret_cast<const char*>(elements.data()),
                            elements.size() * sizeof(Element));
    return program.literals().AddTensor({dtype, {std::ssize(elements)}, program.Store(bytes), {}});
  }
  ir::NodeId Weight(std::string_view name, ir::LiteralId value) {
    return program.AddWeight(graph, {.name = Name(name), .location = {}}, value);
  }
  ir::NodeId Weight(std::string_view name) {
    return Weight(name, Tensor<float>(DType::kFloat32, {1, 2}));
  }
  ir::NodeId Int(int64_t number) { return program.Constant(program.literals().Int(number)); }
  ir::NodeId State() { return program.Constant(program.literals().State(ir::Monad::kMemory)); }
  ir::NodeId Call(ir::NodeId callee, const Nodes& arguments) {
    return program.AddCall(graph, callee, arguments);
  }
  ir::NodeId Call(std::string_view primitive, const Nodes& arguments) {
    return Call(program.PrimitiveConstant(Name(primitive)), arguments);
  }
  void Return(ir::NodeId output) { program.graph(graph).output = output; }

  // `body` gets the graph's own constant, and gives its output. Gives that constant.
  template <typename Body>
  ir::NodeId Graph(std::string_view name, Body body) {
    const ir::GraphId outer = std::exchange(graph, program.AddGraph(Name(name), graph));
    const ir::NodeId self = program.GraphConstant(graph);
    Return(body(self));
    graph = outer;
    return self;
  }

  std::vector<Value> Inputs(std::string_view text) {
    const std::vector<Input> parsed = ParseInputs(values, text).value();
    std::vector<Value> inputs;
    for (const Input& input : parsed) inputs.push_back(input.value);
    return inputs;
  }
  Evaluation EvaluateFor(std::string_view inputs, const EvaluateOptions& options = {}) {
    return Evaluate(program, values, Inputs(inputs), options).value();
  }

  ir::Program program;
  ValueTable values;
  ir::GraphId graph = program.AddGraph(Name("main"));
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_TEST_PROGRAM_H_

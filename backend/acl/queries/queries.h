// Questions about a graph's values, constants, outputs and parameters. Each answers or says why
// not.

#ifndef SPOREPORT_BACKEND_ACL_QUERIES_QUERIES_H_
#define SPOREPORT_BACKEND_ACL_QUERIES_QUERIES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "analysis/tensor_type.h"
#include "analysis/value.h"
#include "core/graph.h"

namespace sporeport::acl {

// A program with the values that were inferred for its nodes.
struct InferredProgram {
  const ir::Program& program;
  analysis::ValueTable& values;
  std::span<const analysis::Value> node_values;
};

// A node whose value is a tuple or a list has one output for each item, and any other has one. A
// TupleGetItem without a value of its own has the item that it picks.
absl::StatusOr<analysis::Value> OutputValue(const InferredProgram& inferred, ir::NodeId node,
                                            int64_t index = 0);
// A scalar has no dimensions. An unknown rank is an error, but a dimension may be unknown.
absl::StatusOr<analysis::Shape> OutputShape(const InferredProgram& inferred, ir::NodeId node,
                                            int64_t index = 0);
// Scalars are bool, int64 and float32, unless a constant has another width.
absl::StatusOr<DType> OutputDType(const InferredProgram& inferred, ir::NodeId node,
                                  int64_t index = 0);

// The value of a weight or a constant. An input has none.
absl::StatusOr<ir::LiteralId> ConstantValue(const ir::Program& program, ir::NodeId node);
// The elements of such a tensor, number or sequence of numbers. The first two take integers and
// bools that fit; the last takes any real numbers.
absl::StatusOr<std::vector<int32_t>> DataAsInt32(const ir::Program& program, ir::NodeId node);
absl::StatusOr<std::vector<int64_t>> DataAsInt64(const ir::Program& program, ir::NodeId node);
absl::StatusOr<std::vector<float>> DataAsFloat(const ir::Program& program, ir::NodeId node);

// One result of a graph. A node that gives a tuple is several, each with the place of its item once
// that tuple is flattened.
struct GraphOutput {
  ir::NodeId node = ir::NodeId::kNone;
  int64_t index = 0;

  friend bool operator==(const GraphOutput&, const GraphOutput&) = default;
};
// In order, through Depend and nested tuples and lists.
absl::StatusOr<std::vector<GraphOutput>> GraphOutputs(const InferredProgram& inferred,
                                                      ir::GraphId graph);

// It is an error if the outputs have no names.
absl::StatusOr<std::vector<Name>> OutputNames(const InferredProgram& inferred, ir::GraphId graph);
// The name that a node's output has as a result of the graph: the first, if it is several.
absl::StatusOr<Name> OutputName(const InferredProgram& inferred, ir::GraphId graph,
                                GraphOutput output);
// `program` is the one of `inferred`. There must be one name for each result. No name may be empty,
// repeated, or that of one of the graph's parameters.
absl::Status SetOutputNames(ir::Program& program, const InferredProgram& inferred,
                            ir::GraphId graph, std::span<const Name> names);
// Other results that have no name get the default one.
absl::Status SetOutputName(ir::Program& program, const InferredProgram& inferred, ir::GraphId graph,
                           GraphOutput output, Name name);
// "output", or "output_0", "output_1"..., with underscores added to any that a parameter has.
std::vector<Name> DefaultOutputNames(const ir::FuncGraph& graph, const ir::Program& program,
                                     size_t count);

// Removes the weights that no graph of the program uses, in linear time, and says how many. The
// graph's inputs stay.
absl::StatusOr<size_t> RemoveUnusedParameters(ir::Program& program, ir::GraphId graph);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_QUERIES_QUERIES_H_

#include "backend/acl/queries/queries.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "analysis/evaluate/literals.h"
#include "backend/acl/queries/control_flow.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using analysis::Value;
using analysis::ValueKind;
using ir::GraphId;
using ir::Index;
using ir::LiteralId;
using ir::NodeId;

// Tuples that share their items can have far more results than nodes.
constexpr int64_t kMaxOutputs = 1 << 20;

absl::Status RequireNode(const ir::Program& program, NodeId node) {
  if (node != NodeId::kNone && Index(node) < program.node_limit()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("there is no node ", Index(node)));
}

absl::Status RequireGraph(const ir::Program& program, GraphId graph) {
  if (graph != GraphId::kNone && Index(graph) < program.graph_limit()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("there is no graph ", Index(graph)));
}

absl::Status Lacks(NodeId node, std::string_view what) {
  return absl::FailedPreconditionError(absl::StrCat("node ", Index(node), " has no ", what));
}

absl::StatusOr<Value> NodeValue(const InferredProgram& inferred, NodeId node) {
  const ir::Program& program = inferred.program;
  RETURN_IF_ERROR(RequireNode(program, node));
  if (Index(node) < inferred.node_values.size() &&
      inferred.node_values[Index(node)] != Value::kNothing) {
    return inferred.node_values[Index(node)];
  }
  if (program.node(node).kind == ir::NodeKind::kConstant) {
    return ValueOfLiteral(program.literals(), inferred.values, program.node(node).literal);
  }
  if (!GetsItem(program, node)) return Lacks(node, "inferred value");
  const auto index = program.literals().AsInt(program.node(program.arguments(node)[1]).literal);
  if (!index) return Lacks(node, "constant index");
  return OutputValue(inferred, program.arguments(node)[0], *index);
}

// The numbers in a literal, where `of_tensor` decodes a tensor's.
template <typename Number, typename Decode>
bool AppendNumbers(const ir::LiteralTable& literals, LiteralId literal, Decode of_tensor,
                   std::vector<Number>& numbers) {
  if (const ir::TensorData* tensor = literals.AsTensor(literal)) {
    const auto elements = of_tensor(*tensor);
    if (elements) numbers.insert(numbers.end(), elements->begin(), elements->end());
    return elements.has_value();
  }
  if (literals.kind(literal) == ir::LiteralKind::kDict) return false;
  if (const auto items = literals.AsItems(literal)) {
    return std::ranges::all_of(
        *items, [&](LiteralId item) { return AppendNumbers(literals, item, of_tensor, numbers); });
  }
  std::optional<Number> number = literals.AsInt(literal);
  if (!number) number = literals.AsBool(literal);
  if (!number && std::is_floating_point_v<Number>) number = literals.AsFloat(literal);
  if (number) numbers.push_back(*number);
  return number.has_value();
}

// Stops counting past the limit.
absl::Status CountLeaves(const analysis::ValueTable& values, Value value, NodeId node,
                         int64_t& count) {
  if (values.kind(value) != ValueKind::kSequence) {
    return ++count > kMaxOutputs ? Lacks(node, "sensible number of results") : absl::OkStatus();
  }
  if (values.sequence(value).is_open) return Lacks(node, "fixed number of results");
  for (const Value item : values.parts(value)) {
    RETURN_IF_ERROR(CountLeaves(values, item, node, count));
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> PlaceOf(std::span<const GraphOutput> outputs, GraphOutput output) {
  const auto found = std::ranges::find(outputs, output);
  if (found != outputs.end()) return found - outputs.begin();
  return absl::NotFoundError(absl::StrCat("output ", output.index, " of node ", Index(output.node),
                                          " is no result of the graph"));
}

absl::flat_hash_set<Name> ParameterNames(const ir::FuncGraph& graph, const ir::Program& program) {
  absl::flat_hash_set<Name> names;
  for (const NodeId node : graph.parameters) names.insert(program.node(node).origin.name);
  for (const NodeId node : graph.weights) names.insert(program.node(node).origin.name);
  return names;
}

}  // namespace

absl::StatusOr<Value> OutputValue(const InferredProgram& inferred, NodeId node, int64_t index) {
  ASSIGN_OR_RETURN(const Value value, NodeValue(inferred, node));
  std::span<const Value> outputs(&value, 1);
  if (inferred.values.kind(value) == ValueKind::kSequence) {
    if (inferred.values.sequence(value).is_open) return Lacks(node, "fixed number of outputs");
    outputs = inferred.values.parts(value);
  }
  if (index < 0 || index >= std::ssize(outputs)) {
    return absl::OutOfRangeError(
        absl::StrCat("node ", Index(node), " has ", outputs.size(), " outputs, and no ", index));
  }
  if (inferred.values.kind(outputs[index]) == ValueKind::kUnknown)
    return Lacks(node, "known value");
  return outputs[index];
}

absl::StatusOr<analysis::Shape> OutputShape(const InferredProgram& inferred, NodeId node,
                                            int64_t index) {
  ASSIGN_OR_RETURN(const Value value, OutputValue(inferred, node, index));
  if (ScalarDType(inferred.values, value)) return analysis::Shape();
  analysis::TensorType type = analysis::TensorType::Of(inferred.values, value);
  if (!type.ranked) return Lacks(node, "known rank");
  return std::move(type.shape);
}

absl::StatusOr<DType> OutputDType(const InferredProgram& inferred, NodeId node, int64_t index) {
  ASSIGN_OR_RETURN(const Value value, OutputValue(inferred, node, index));
  if (const std::optional<DType> dtype = ScalarDType(inferred.values, value)) {
    const ir::Node& scalar = inferred.program.node(node);
    if (scalar.kind != ir::NodeKind::kConstant) return *dtype;
    return inferred.program.literals().dtype(scalar.literal).value_or(*dtype);
  }
  const std::optional<DType> dtype = analysis::TensorType::Of(inferred.values, value).dtype;
  if (!dtype) return Lacks(node, "known dtype");
  return *dtype;
}

absl::StatusOr<LiteralId> ConstantValue(const ir::Program& program, NodeId node) {
  RETURN_IF_ERROR(RequireNode(program, node));
  const ir::Node& found = program.node(node);
  if (found.kind == ir::NodeKind::kParameter || found.literal == LiteralId::kAbsent) {
    return Lacks(node, "constant value");
  }
  return found.literal;
}

absl::StatusOr<std::vector<int64_t>> DataAsInt64(const ir::Program& program, NodeId node) {
  ASSIGN_OR_RETURN(const LiteralId literal, ConstantValue(program, node));
  std::vector<int64_t> numbers;
  if (AppendNumbers(program.literals(), literal, analysis::IntegersOf, numbers)) return numbers;
  return Lacks(node, "data that is integers");
}

absl::StatusOr<std::vector<int32_t>> DataAsInt32(const ir::Program& program, NodeId node) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> numbers, DataAsInt64(program, node));
  for (const int64_t number : numbers) {
    if (!std::in_range<int32_t>(number)) {
      return absl::OutOfRangeError(absl::StrCat(number, " does not fit in an int32"));
    }
  }
  return std::vector<int32_t>(numbers.begin(), numbers.end());
}

absl::StatusOr<std::vector<float>> DataAsFloat(const ir::Program& program, NodeId node) {
  ASSIGN_OR_RETURN(const LiteralId literal, ConstantValue(program, node));
  std::vector<float> numbers;
  if (AppendNumbers(program.literals(), literal, analysis::RealsOf, numbers)) return numbers;
  return Lacks(node, "data that is real numbers");
}

absl::StatusOr<std::vector<GraphOutput>> GraphOutputs(const InferredProgram& inferred,
                                                      GraphId graph) {
  const ir::Program& program = inferred.program;
  RETURN_IF_ERROR(RequireGraph(program, graph));
  std::vector<GraphOutput> outputs;
  std::vector<NodeId> pending = {program.graph(graph).output};
  for (int64_t steps = 0; !pending.empty(); ++steps) {
    const NodeId node = pending.back();
    pending.pop_back();
    RETURN_IF_ERROR(RequireNode(program, node));
    if (steps + std::ssize(outputs) > kMaxOutputs) return Lacks(node, "sensible number of results");
    const std::span<const NodeId> arguments = program.arguments(node);
    if (Calls(program, node, "Depend") && !arguments.empty()) {
      pending.push_back(arguments.front());
    } else if (MakesSequence(program, node)) {
      pending.insert(pending.end(), arguments.rbegin(), arguments.rend());
    } else {
      ASSIGN_OR_RETURN(const Value value, NodeValue(inferred, node));
      int64_t count = 0;
      RETURN_IF_ERROR(CountLeaves(inferred.values, value, node, count));
      for (int64_t index = 0; index < count; ++index) outputs.push_back({node, index});
    }
  }
  return outputs;
}

absl::StatusOr<std::vector<Name>> OutputNames(const InferredProgram& inferred, GraphId graph) {
  ASSIGN_OR_RETURN(const std::vector<GraphOutput> outputs, GraphOutputs(inferred, graph));
  const std::vector<Name>& names = inferred.program.graph(graph).output_names;
  if (names.size() == outputs.size()) return names;
  return absl::FailedPreconditionError(
      absl::StrCat("the graph has ", outputs.size(), " outputs, and ", names.size(), " names"));
}

absl::StatusOr<Name> OutputName(const InferredProgram& inferred, GraphId graph,
                                GraphOutput output) {
  ASSIGN_OR_RETURN(const std::vector<GraphOutput> outputs, GraphOutputs(inferred, graph));
  ASSIGN_OR_RETURN(const size_t place, PlaceOf(outputs, output));
  ASSIGN_OR_RETURN(const std::vector<Name> names, OutputNames(inferred, graph));
  return names[place];
}

absl::Status SetOutputNames(ir::Program& program, const InferredProgram& inferred, GraphId graph,
                            std::span<const Name> names) {
  ASSIGN_OR_RETURN(const std::vector<GraphOutput> outputs, GraphOutputs(inferred, graph));
  if (names.size() != outputs.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the model has ", outputs.size(), " outputs, but ", names.size(), " names were given"));
  }
  absl::flat_hash_set<Name> taken = ParameterNames(program.graph(graph), program);
  for (const Name name : names) {
    if (name.empty()) return absl::InvalidArgumentError("an output's name is empty");
    if (!taken.insert(name).second) {
      return absl::InvalidArgumentError(
          absl::StrCat("'", name, "' already names an output, an input or a weight"));
    }
  }
  program.graph(graph).output_names = std::vector(names.begin(), names.end());
  return absl::OkStatus();
}

absl::Status SetOutputName(ir::Program& program, const InferredProgram& inferred, GraphId graph,
                           GraphOutput output, Name name) {
  ASSIGN_OR_RETURN(const std::vector<GraphOutput> outputs, GraphOutputs(inferred, graph));
  ASSIGN_OR_RETURN(const size_t place, PlaceOf(outputs, output));
  std::vector<Name> names =
      OutputNames(inferred, graph)
          .value_or(DefaultOutputNames(program.graph(graph), program, outputs.size()));
  names[place] = name;
  return SetOutputNames(program, inferred, graph, names);
}

std::vector<Name> DefaultOutputNames(const ir::FuncGraph& graph, const ir::Program& program,
                                     size_t count) {
  const absl::flat_hash_set<Name> taken = ParameterNames(graph, program);
  std::vector<Name> names;
  for (size_t i = 0; i < count; ++i) {
    std::string name = count == 1 ? "output" : absl::StrCat("output_", i);
    while (taken.contains(Name(name))) name += '_';
    names.emplace_back(name);
  }
  return names;
}

absl::StatusOr<size_t> RemoveUnusedParameters(ir::Program& program, GraphId graph) {
  RETURN_IF_ERROR(RequireGraph(program, graph));
  std::vector<bool> is_used(program.node_limit());
  for (uint32_t id = 1; id < program.graph_limit(); ++id) {
    const ir::FuncGraph& user = program.graph(GraphId{id});
    is_used[Index(user.output)] = true;
    for (const NodeId call : user.calls) {
      is_used[Index(program.node(call).callee)] = true;
      for (const NodeId argument : program.arguments(call)) is_used[Index(argument)] = true;
    }
  }
  return std::erase_if(program.graph(graph).weights,
                       [&](NodeId weight) { return !is_used[Index(weight)]; });
}

}  // namespace sporeport::acl

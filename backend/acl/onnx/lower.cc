#include "backend/acl/onnx/lower.h"

#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backend/acl/onnx/operands.h"
#include "backend/acl/onnx/rule.h"
#include "backend/acl/queries/control_flow.h"
#include "core/mindir/scope_path.h"

namespace sporeport::acl::onnx {
namespace {

using analysis::Value;
using ir::NodeId;

class Lowering {
 public:
  Lowering(const InferredProgram& inferred, int opset)
      : inferred_(inferred),
        program_(inferred.program),
        values_(inferred.values),
        builder_(opset),
        operands_(program_.node_limit()),
        is_lost_(program_.node_limit()) {}

  Lowered Run() {
    const ir::FuncGraph& entry = program_.graph(program_.entry());
    for (const Name name : entry.output_names) builder_.Reserve(name.text());
    for (const NodeId parameter : entry.parameters) builder_.Reserve(NameOf(parameter));
    for (const NodeId parameter : entry.parameters) AddInput(parameter);
    LowerCalls(program_.entry());
    if (refusals_.empty()) {
      std::span<const Name> names = entry.output_names;
      AddOutputs(OperandOf(entry.output), ValueOf(entry.output), names);
      if (builder_.model().graphs[0].outputs.empty() && refusals_.empty()) {
        refusals_.push_back({"", "the model has no result that is a tensor"});
      }
    }
    if (!refusals_.empty()) return {std::nullopt, std::move(refusals_)};
    RemoveUnused(builder_.model());
    return {std::move(builder_.model()), {}};
  }

 private:
  using Settings = std::vector<std::pair<std::string_view, Operand>>;

  Value ValueOf(NodeId node) const { return inferred_.node_values[ir::Index(node)]; }
  std::string_view NameOf(NodeId node) const { return program_.node(node).origin.name.text(); }

  const Operand& OperandOf(NodeId id) {
    std::optional<Operand>& operand = operands_[ir::Index(id)];
    if (!operand) {
      const ir::Node& node = program_.node(id);
      const std::string_view name = node.kind == ir::NodeKind::kWeight ? NameOf(id) : "";
      operand = FromLiteral(builder_, program_.literals(), node.literal, name);
    }
    return *operand;
  }

  // Turns the builder's refusal, if it has one, into one of the result's.
  void Report(std::string_view place, std::string_view subject) {
    if (!builder_.refused()) return;
    refusals_.push_back({std::string(place),
                         absl::StrCat(subject, " has no exact ONNX form: ", builder_.refusal())});
    builder_.Begin({});
  }

  void NameInput(const Operand& operand, const std::string& name, bool is_reserved) {
    for (size_t i = 0; i < operand.items().size(); ++i) {
      NameInput(operand.items()[i], absl::StrCat(name, "_", i), false);
    }
    if (operand.kind() == Operand::kNone || operand.kind() == Operand::kItems) return;
    const Wire wire = operand.Tensor();
    builder_.Require(is_reserved || builder_.Reserve(name), "its name is taken");
    builder_.Require(wire.shape().has_value(), "its rank is not known: give --input_shape");
    builder_.tensor(wire).name = name;
    builder_.model().graphs[0].inputs.push_back(wire.id);
  }

  void AddInput(NodeId parameter) {
    Wires declared;
    operands_[ir::Index(parameter)] = Placeholder(builder_, values_, ValueOf(parameter), declared);
    NameInput(OperandOf(parameter), std::string(NameOf(parameter)), true);
    Report(NameOf(parameter), "An input");
  }

  // A graph's output must be made by one of its own nodes, and be no other output.
  Wire AddOutput(Wire wire) {
    const Wire output = Map("Identity", wire);
    builder_.model().graphs[builder_.current_graph()].outputs.push_back(output.id);
    return output;
  }

  // Uses up a name for each result.
  void AddOutputs(const Operand& operand, Value value, std::span<const Name>& names) {
    if (operand.kind() == Operand::kItems) {
      const bool has_items = values_.kind(value) == analysis::ValueKind::kSequence;
      for (size_t i = 0; i < operand.items().size(); ++i) {
        AddOutputs(operand.items()[i], has_items ? values_.sequence(value).At(i) : value, names);
      }
      return;
    }
    const std::string_view name = names.empty() ? "" : names.front().text();
    names = names.subspan(names.empty() ? 0 : 1);
    if (!operand.given()) return;
    builder_.Begin({});
    builder_.Require(!name.empty(), "it has no name");
    builder_.Require(!operand.HasComplex(), "it is complex: return its two parts");
    Operand result = operand.Tensor();
    Conform(values_, value, result);
    builder_.Require(result.Tensor().shape().has_value(), "its rank is not known");
    const Wire output = AddOutput(result.Tensor());
    builder_.tensor(output).name = name;
    Report(name, "An output");
  }

  void LowerCalls(ir::GraphId graph) {
    for (const NodeId call : program_.graph(graph).calls) {
      if (!IsControlPlumbing(program_, call)) LowerCall(call);
    }
  }

  void LowerCall(NodeId call) {
    const std::string path = mindir::ScopePathOf(program_, program_.node(call).origin);
    const ir::Primitive* primitive = program_.CalledPrimitive(call);
    const size_t earlier = refusals_.size();
    builder_.Begin(path);
    std::optional<Operand> result;
    if (primitive != nullptr) {
      result = LowerPrimitive(call, *primitive, path);
    } else if (const std::optional<Branch> branch = AsBranch(program_, call)) {
      result = LowerBranch(*branch, ValueOf(call), path);
    } else if (const std::optional<Loop> loop = AsLoop(program_, call)) {
      result = LowerLoop(*loop, path);
    } else {
      builder_.Refuse("it is neither an operator, a branch nor a loop");
    }
    if (result && result->kind() == Operand::kRefused) builder_.Refuse(result->text());
    Report(path, primitive != nullptr ? primitive->name.text() : "A call");
    if (!result || refusals_.size() > earlier) {
      // What follows is still lowered, for the sake of its own refusals.
      Wires declared;
      result = Placeholder(builder_, values_, ValueOf(call), declared);
      is_lost_[ir::Index(call)] = result->kind() == Operand::kRefused;
    }
    Conform(values_, ValueOf(call), *result);
    operands_[ir::Index(call)] = std::move(result);
  }

  std::optional<Operand> LowerPrimitive(NodeId call, const ir::Primitive& primitive,
                                        const std::string& path) {
    const std::string_view name = primitive.name.text();
    if (FindRule(name, Numbers::kReal) == nullptr && FindRule(name, Numbers::kComplex) == nullptr) {
      refusals_.push_back({path, absl::StrCat("The operator ", name, " is not known")});
      return std::nullopt;
    }
    const std::optional<DType> dtype = LeadingDType(values_, ValueOf(call));
    Call op{builder_,
            name,
            {},
            SettingsOf(primitive),
            dtype.value_or(DType::kFloat32),
            Operand(builder_, Operand::kNone)};
    bool is_complex = IsComplex(op.dtype);
    for (const NodeId argument : program_.arguments(call)) {
      if (is_lost_[ir::Index(argument)]) return std::nullopt;
      op.arguments.push_back(&OperandOf(argument));
      is_complex |= op.arguments.back()->HasComplex();
    }
    // A sequence that is empty, or starts with None, has no dtype and needs none.
    builder_.Require(
        dtype || values_.IsOnly(ValueOf(call), analysis::KindsOf(analysis::ValueKind::kSequence,
                                                                 analysis::ValueKind::kNone)),
        "the type of its result is not known");
    const Rule* rule = FindRule(name, is_complex ? Numbers::kComplex : Numbers::kReal);
    builder_.Require(rule != nullptr,
                     is_complex ? "it computes on complex numbers" : "its operand is not complex");
    if (builder_.refused()) return std::nullopt;
    return rule->lower(op);
  }

  const Settings& SettingsOf(const ir::Primitive& primitive) {
    const auto [place, is_new] = settings_.try_emplace(&primitive);
    if (!is_new) return place->second;
    for (const ir::Attribute& each : primitive.attributes) {
      place->second.emplace_back(each.name.text(),
                                 FromLiteral(builder_, program_.literals(), each.value));
    }
    return place->second;
  }

  // A body sees the tensors around it, so arguments need no passing.
  void LowerBody(ir::GraphId graph, const std::vector<Operand>& arguments,
                 const std::string& path) {
    Report(path, "A branch or a loop");
    const std::vector<NodeId>& parameters = program_.graph(graph).parameters;
    for (size_t i = 0; i < parameters.size(); ++i)
      operands_[ir::Index(parameters[i])] = arguments[i];
    LowerCalls(graph);
    builder_.Begin(path);
  }

  std::vector<Operand> OperandsOf(std::span<const NodeId> nodes) {
    std::vector<Operand> operands;
    for (const NodeId node : nodes) operands.push_back(OperandOf(node));
    return operands;
  }

  Wire ScalarOf(NodeId node, DType dtype) {
    const Wire wire = OperandOf(node).As(dtype);
    const Wire scalar = wire.shape() == Ints{} ? wire : Reshape(wire, {});
    builder_.tensor(scalar).shape = Ints{};
    return scalar;
  }

  // A new graph, whose outputs are what `fill` returns. Gives its index.
  int64_t AddGraph(const Wires& inputs, const std::function<Wires()>& fill) {
    const int64_t outer = builder_.current_graph();
    const int64_t index = std::ssize(builder_.model().graphs);
    Graph& graph = builder_.model().graphs.emplace_back();
    for (const Wire input : inputs) graph.inputs.push_back(input.id);
    builder_.set_current_graph(index);
    for (const Wire output : fill()) AddOutput(output);
    builder_.set_current_graph(outer);
    return index;
  }

  // A Case is a chain of Ifs.
  Operand LowerBranch(const Branch& branch, Value value, const std::string& path) {
    const std::vector<Operand> arguments = OperandsOf(branch.arguments);
    const int64_t count = std::ssize(branch.arms);
    Wire selector = ScalarOf(branch.selector, branch.is_case ? DType::kInt64 : DType::kBool);
    // Gather counts a negative index from the end, and fails on one that is out of range.
    if (branch.is_case) selector = Gather(builder_.List(Sequence(0, count)), selector, 0);

    const auto tensors_of = [&](const Operand& operand) {
      Wires tensors;
      Flatten(builder_, values_, value, operand, tensors);
      return tensors;
    };
    const auto arm = [&](int64_t i) -> Operand {
      LowerBody(branch.arms[i], arguments, path);
      return OperandOf(program_.graph(branch.arms[i]).output);
    };
    const std::function<Operand(int64_t)> choose = [&](int64_t i) {
      if (i == count - 1) return arm(i);
      const Wire condition = branch.is_case ? Equal(selector, builder_.Integer(i)) : selector;
      const int64_t first = AddGraph({}, [&] { return tensors_of(arm(i)); });
      const int64_t rest = AddGraph({}, [&] { return tensors_of(choose(i + 1)); });
      Wires results;
      Operand result = Placeholder(builder_, values_, value, results);
      builder_.AddNode(
          "If", {&condition, 1}, results,
          {Attribute::Graph("then_branch", first), Attribute::Graph("else_branch", rest)});
      return result;
    };
    return choose(0);
  }

  // The header is lowered twice: for the first test, and at the end of the body for the others.
  // Variables that never change, weights among them, stay outside.
  Operand LowerLoop(const Loop& loop, const std::string& path) {
    const std::vector<NodeId>& parameters = program_.graph(loop.body).parameters;
    std::vector<Operand> variables = OperandsOf(loop.initial);
    const auto for_each_carried = [&](const std::function<void(size_t, Value)>& visit) {
      for (size_t i = 0; i < parameters.size(); ++i) {
        if (loop.next[i] != parameters[i])
          visit(i, ValueOf(program_.graph(loop.header).parameters[i]));
      }
    };
    // The condition, and then the variables.
    const auto state = [&] {
      LowerBody(loop.header, variables, path);
      Wires tensors = {ScalarOf(loop.condition, DType::kBool)};
      for_each_carried(
          [&](size_t i, Value value) { Flatten(builder_, values_, value, variables[i], tensors); });
      return tensors;
    };
    const auto declare = [&](Wires tensors) {
      for_each_carried([&](size_t i, Value value) {
        variables[i] = Placeholder(builder_, values_, value, tensors);
      });
      return tensors;
    };

    Wires inputs = state();
    inputs.insert(inputs.begin(), Wire());
    const Wires body_inputs =
        declare({builder_.Declare(DType::kInt64, Ints{}), builder_.Declare(DType::kBool, Ints{})});
    const int64_t body = AddGraph(body_inputs, [&] {
      LowerBody(loop.body, variables, path);
      variables = OperandsOf(loop.next);
      return state();
    });
    builder_.AddNode("Loop", inputs, declare({}), {Attribute::Graph("body", body)});
    return {builder_, std::move(variables)};
  }

  const InferredProgram& inferred_;
  const ir::Program& program_;
  analysis::ValueTable& values_;
  Builder builder_;
  std::vector<std::optional<Operand>> operands_;  // By node.
  // By node: it has no type, because it or one of its operands was refused.
  std::vector<bool> is_lost_;
  absl::flat_hash_map<const ir::Primitive*, Settings> settings_;
  std::vector<Refusal> refusals_;
};

}  // namespace

Lowered Lower(const InferredProgram& inferred, int opset) {
  return Lowering(inferred, opset).Run();
}

}  // namespace sporeport::acl::onnx

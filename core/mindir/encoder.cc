#include "core/mindir/encoder.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/mindir/literal_writer.h"
#include "core/mindir/scope_path.h"
#include "core/mindir/spelling.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

using ir::GraphId;
using ir::Index;
using ir::LiteralId;
using ir::NodeId;

class Encoder {
 public:
  Encoder(const ir::Program& program, std::span<const LiteralId> types, schema::Model& file)
      : program_(program),
        literals_(program.literals()),
        types_(types),
        file_(file),
        names_(program.node_limit()),
        literal_names_(literals_.limit()),
        graph_names_(program.graph_limit()) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Restore(program_.opaque(NodeId::kNone), file_));
    file_.set_ir_version("1.1");
    file_.set_mind_ir_version(3);
    file_.set_little_endian(true);
    // MindSpore refuses a file without these two.
    if (!file_.has_producer_name()) file_.set_producer_name("MindSpore");
    if (!file_.has_model_version()) file_.set_model_version("2.10.0");

    FindGraphs();
    RETURN_IF_ERROR(WriteGraph(program_.entry(), *file_.mutable_graph()));
    for (const GraphId graph : std::span(graphs_).subspan(1)) {
      RETURN_IF_ERROR(WriteGraph(graph, *file_.add_functions()));
    }
    return absl::OkStatus();
  }

 private:
  std::string Unique(std::string_view wanted) {
    std::string name(wanted);
    while (!used_names_.insert(name).second) name = absl::StrCat(wanted, "_", ++suffix_);
    return name;
  }

  // Names a graph and its nodes. Inputs come first, since theirs are the names that users see.
  void Reach(GraphId id) {
    std::string& prefix = graph_names_[Index(id)];
    if (!prefix.empty()) return;
    graphs_.push_back(id);
    const ir::FuncGraph& graph = program_.graph(id);
    // The first colon of a name ends the graph's part.
    prefix = graph.name.empty() ? "graph" : graph.name.text();
    std::ranges::replace(prefix, ':', '_');
    prefix = Unique(prefix);
    for (const auto* nodes : {&graph.parameters, &graph.weights}) {
      for (const NodeId node : *nodes) {
        const Name name = program_.node(node).origin.name;
        names_[Index(node)] = Unique(absl::StrCat(prefix, ":", name.empty() ? "x" : name.text()));
      }
    }
    for (const NodeId call : graph.calls) {
      names_[Index(call)] = Unique(absl::StrCat(prefix, ":call:", Index(call)));
    }
  }

  // In breadth-first order, which puts a graph after those that enclose it.
  void FindGraphs() {
    const auto note = [&](NodeId used) {
      if (const auto graph = literals_.AsGraph(program_.node(used).literal)) Reach(*graph);
    };
    Reach(program_.entry());
    for (size_t next = 0; next < graphs_.size();) {
      const ir::FuncGraph& graph = program_.graph(graphs_[next++]);
      for (const NodeId call : graph.calls) {
        note(program_.node(call).callee);
        for (const NodeId argument : program_.arguments(call)) note(argument);
      }
      note(graph.output);
    }
  }

  // Gives its name.
  absl::StatusOr<std::string> WritePrimitive(const ir::Primitive& primitive) {
    schema::Primitive& out = *file_.add_primitives();
    RETURN_IF_ERROR(Restore(primitive.opaque, out));
    out.set_name(Unique(absl::StrCat(primitive.name, ":", file_.primitives_size())));
    out.set_op_type(primitive.name.text());
    out.set_instance_name(primitive.instance_name.text());
    out.set_convention(primitive.is_function ? schema::Primitive::ARGUMENTS
                                             : schema::Primitive::ATTRIBUTES);
    for (const ir::Attribute& attribute : primitive.attributes) {
      RETURN_IF_ERROR(WriteAttribute(literals_, attribute, *out.add_attributes()));
    }
    return out.name();
  }

  // The name of a node. A constant is written where it is first used.
  absl::StatusOr<std::string> Use(NodeId id, schema::Graph& graph) {
    const ir::Node& node = program_.node(id);
    if (node.kind == ir::NodeKind::kConstant) return UseLiteral(node.literal, id, graph);
    if (!names_[Index(id)].empty()) return names_[Index(id)];
    return absl::InvalidArgumentError("a graph uses a node that is not in the model");
  }

  // `constant` is the literal's node, if it has one.
  absl::StatusOr<std::string> UseLiteral(LiteralId literal, NodeId constant, schema::Graph& graph) {
    if (HoldsNone(literal)) return BuildSequence(literal, graph);
    std::string& name = literal_names_[Index(literal)];
    if (!name.empty()) return name;
    if (const auto target = literals_.AsGraph(literal)) {
      name = graph_names_[Index(*target)];
    } else if (const ir::Primitive* const primitive = literals_.AsPrimitive(literal)) {
      ASSIGN_OR_RETURN(name, WritePrimitive(*primitive));
    } else if (literals_.AsOpaque(literal) == "") {
      name = literals_.ToString(literal);
    } else {
      const Name given = program_.node(constant).origin.name;
      name = Unique(given.empty() ? "value" : given.text());
      schema::Node& out = AddNode(name, kConstantOpType, graph);
      if (constant != NodeId::kNone) RETURN_IF_ERROR(Restore(program_.opaque(constant), out));
      RETURN_IF_ERROR(WriteAttribute(
          literals_, {.name = Name("value"), .value = literal},
          out.attributes().empty() ? *out.add_attributes() : *out.mutable_attributes(0)));
    }
    return name;
  }

  bool HoldsNone(LiteralId literal) const {
    const auto items = literals_.AsItems(literal);
    return items && literals_.kind(literal) != ir::LiteralKind::kDict &&
           std::ranges::any_of(*items, [&](LiteralId item) {
             return literals_.kind(item) == ir::LiteralKind::kNone || HoldsNone(item);
           });
  }

  // MindSpore cannot load a constant sequence with None in it, so a call makes it at each use.
  absl::StatusOr<std::string> BuildSequence(LiteralId sequence, schema::Graph& graph) {
    const std::span<const LiteralId> items = *literals_.AsItems(sequence);
    std::vector<std::string> inputs;
    for (const LiteralId item : items) {
      ASSIGN_OR_RETURN(inputs.emplace_back(), UseLiteral(item, NodeId::kNone, graph));
    }
    const bool is_tuple = literals_.kind(sequence) == ir::LiteralKind::kTuple;
    ASSIGN_OR_RETURN(const std::string maker,
                     WritePrimitive({.name = Name(is_tuple ? "MakeTuple" : "make_list")}));
    std::string name = Unique(absl::StrCat(graph.name(), ":sequence"));
    AddNode(name, absl::StrCat(kReferencePrefix, maker), graph)
        .mutable_inputs()
        ->Assign(inputs.begin(), inputs.end());
    return name;
  }

  static schema::Node& AddNode(std::string_view name, std::string_view op_type,
                               schema::Graph& graph) {
    schema::Node& out = *graph.add_nodes();
    out.set_name(name);
    out.add_outputs(name);
    out.set_op_type(op_type);
    return out;
  }

  // The complete type of a call or a parameter, or kAbsent.
  LiteralId TypeOf(NodeId id) const {
    const ir::Node& node = program_.node(id);
    LiteralId type = node.kind == ir::NodeKind::kParameter ? node.literal : LiteralId::kAbsent;
    if (type == LiteralId::kAbsent && Index(id) < types_.size()) type = types_[Index(id)];
    return IsCompleteType(literals_, type) ? type : LiteralId::kAbsent;
  }

  absl::Status WriteCall(NodeId call, schema::Graph& graph) {
    ASSIGN_OR_RETURN(const std::string callee, Use(program_.node(call).callee, graph));
    std::vector<std::string> inputs;
    for (const NodeId argument : program_.arguments(call)) {
      ASSIGN_OR_RETURN(inputs.emplace_back(), Use(argument, graph));
    }
    schema::Node& out = AddNode(names_[Index(call)], absl::StrCat(kReferencePrefix, callee), graph);
    RETURN_IF_ERROR(Restore(program_.opaque(call), out));
    out.mutable_inputs()->Assign(inputs.begin(), inputs.end());
    out.set_scope_path(ScopePathOf(program_, program_.node(call).origin));
    const LiteralId type = TypeOf(call);
    if (type == LiteralId::kAbsent) return absl::OkStatus();
    schema::Attribute& attribute = *out.add_attributes();
    attribute.set_name(kTypeAttribute);
    return WriteType(literals_, type, attribute);
  }

  absl::Status WriteParameter(NodeId parameter, schema::Port& out) {
    RETURN_IF_ERROR(Restore(program_.opaque(parameter), out));
    out.set_name(names_[Index(parameter)]);
    if (const LiteralId type = TypeOf(parameter); type != LiteralId::kAbsent) {
      return WritePortType(literals_, type, out);
    }
    if (program_.node(parameter).graph != program_.entry() || out.tensors_size() > 0 ||
        out.has_other_type()) {
      return absl::OkStatus();
    }
    return absl::InvalidArgumentError(
        absl::StrCat("input '", program_.node(parameter).origin.name, "' has no type"));
  }

  absl::Status WriteWeight(NodeId weight) {
    const std::string_view name = names_[Index(weight)];
    const ir::TensorData* const tensor = literals_.AsTensor(program_.node(weight).literal);
    if (tensor == nullptr) {
      return absl::InvalidArgumentError(absl::StrCat("weight '", name, "' has no value"));
    }
    schema::Tensor& out = *file_.mutable_graph()->add_weights();
    RETURN_IF_ERROR(WriteTensor(*tensor, out));
    out.set_name(name);
    out.set_ref_key(name.substr(name.find(':') + 1));
    return absl::OkStatus();
  }

  absl::Status WriteGraph(GraphId id, schema::Graph& out) {
    const ir::FuncGraph& graph = program_.graph(id);
    RETURN_IF_ERROR(Restore(graph.opaque, out));
    out.set_name(graph_names_[Index(id)]);
    for (const ir::Attribute& attribute : graph.attributes) {
      RETURN_IF_ERROR(WriteAttribute(literals_, attribute, *out.add_attributes()));
    }
    for (size_t i = 0; i < graph.output_names.size(); ++i) {
      schema::Attribute& attribute = *out.add_attributes();
      attribute.set_name(absl::StrCat(kOutputNamePrefix, i));
      attribute.set_kind(schema::Attribute::STRING);
      attribute.set_s(graph.output_names[i].text());
    }
    for (const NodeId parameter : graph.parameters) {
      RETURN_IF_ERROR(WriteParameter(parameter, *out.add_inputs()));
    }
    for (const NodeId weight : graph.weights) RETURN_IF_ERROR(WriteWeight(weight));
    for (const NodeId call : graph.calls) RETURN_IF_ERROR(WriteCall(call, out));
    ASSIGN_OR_RETURN(const std::string result, Use(graph.output, out));
    schema::Port& output = *out.add_outputs();
    output.set_name(result);
    const LiteralId type = TypeOf(graph.output);
    return type == LiteralId::kAbsent ? absl::OkStatus() : WritePortType(literals_, type, output);
  }

  const ir::Program& program_;
  const ir::LiteralTable& literals_;
  std::span<const LiteralId> types_;
  schema::Model& file_;
  std::vector<GraphId> graphs_;
  // By node, by literal and by graph. Empty until there is one.
  std::vector<std::string> names_;
  std::vector<std::string> literal_names_;
  std::vector<std::string> graph_names_;
  absl::flat_hash_set<std::string> used_names_;
  int suffix_ = 0;
};

}  // namespace

absl::Status Encode(const ir::Program& program, std::span<const LiteralId> types,
                    schema::Model& file) {
  if (program.entry() == GraphId::kNone) return absl::InvalidArgumentError("there is no graph");
  RETURN_IF_ERROR(program.Verify());
  return Encoder(program, types, file).Run();
}

}  // namespace sporeport::mindir

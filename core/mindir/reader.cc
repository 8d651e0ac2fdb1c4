#include <climits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/mindir/literal_reader.h"
#include "core/mindir/mindir.h"
#include "core/mindir/nesting.h"
#include "core/mindir/schema.pb.h"
#include "core/mindir/scope_path.h"
#include "core/mindir/spelling.h"
#include "core/mindir/storage.h"
#include "core/mindir/upgrade.h"
#include "core/status_macros.h"
#include "google/protobuf/arena.h"

namespace sporeport::mindir {
namespace {

using ir::GraphId;
using ir::LiteralId;
using ir::NodeId;

std::string Quoted(std::string_view name) {
  return absl::StrCat("'", absl::Utf8SafeCEscape(name), "'");
}

// Says where an error is.
absl::Status In(std::string_view what, std::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(what, " ", Quoted(name), ": ", status.message())};
}

// "x" of "GRAPH:x".
Name LocalName(std::string_view name) { return Name(name.substr(name.find(':') + 1)); }

bool IsType(const schema::Attribute& attribute) {
  return attribute.structure().empty() ? attribute.name() == kTypeAttribute
                                       : attribute.structure().starts_with("shape:");
}

class Reader {
 public:
  Reader(Model& model, Storage& storage)
      : model_(model), program_(model.program), literals_(model.program, storage) {}

  // Names belong to the whole file, so all of them are defined before any is looked up.
  absl::Status Read(const schema::Model& file) {
    if (!file.has_graph()) return absl::DataLossError("the file is truncated, or is not MindIR");
    if (file.has_little_endian() && !file.little_endian()) {
      return absl::UnimplementedError("the file is big-endian");
    }
    schema::Model rest;
    if (file.has_producer_name()) rest.set_producer_name(file.producer_name());
    if (file.has_model_version()) rest.set_model_version(file.model_version());
    KeepRest(NodeId::kNone, file, rest);

    for (const schema::Primitive& primitive : file.primitives()) {
      RETURN_IF_ERROR(In("primitive", primitive.name(), DefinePrimitive(primitive)));
    }
    std::vector<const schema::Graph*> graphs = {&file.graph()};
    for (const schema::Graph& function : file.functions()) graphs.push_back(&function);
    for (const schema::Graph* graph : graphs) {
      RETURN_IF_ERROR(In("graph", graph->name(), DefineGraph(*graph)));
    }
    for (const auto& [call, node] : calls_) {
      RETURN_IF_ERROR(In("node", node->outputs(0), Connect(call, *node)));
    }
    for (uint32_t index = 0; index < graphs.size(); ++index) {
      RETURN_IF_ERROR(
          In("graph", graphs[index]->name(), ConnectOutput(GraphId{index + 1}, *graphs[index])));
    }
    model_.stored_types.resize(program_.node_limit());
    RETURN_IF_ERROR(InferNesting(program_));
    return program_.Verify();
  }

 private:
  // `rest` has the known fields of `message` that are to be written back as they are.
  template <typename Message>
  void KeepRest(NodeId node, const Message& message, Message& rest) {
    *rest.mutable_unknown_fields() = message.unknown_fields();
    const std::string bytes = rest.SerializeAsString();
    if (!bytes.empty()) program_.SetOpaque(node, literals_.Keep(bytes));
  }

  void SetType(NodeId node, LiteralId type) {
    model_.stored_types.resize(program_.node_limit());
    model_.stored_types[ir::Index(node)] = type;
  }

  absl::Status Define(std::string_view name, NodeId node) {
    if (name.empty()) return absl::DataLossError("it has no name");
    if (nodes_.try_emplace(name, node).second) return absl::OkStatus();
    return absl::DataLossError("the name is defined twice");
  }

  absl::StatusOr<NodeId> Find(std::string_view name) {
    if (const auto found = nodes_.find(name); found != nodes_.end()) return found->second;
    // These stand for code inside MindSpore, and are written back as the same name.
    const std::string_view bare = absl::StripPrefix(name, kReferencePrefix);
    if (bare.starts_with("MetaFuncGraph::") || bare.starts_with("ClassType::")) {
      return nodes_[name] = program_.Constant(program_.literals().Opaque(Name(name)));
    }
    return absl::DataLossError(
        absl::StrCat(Quoted(name), " is not defined: the file is truncated or inconsistent"));
  }

  absl::Status DefinePrimitive(const schema::Primitive& source) {
    if (source.op_type().empty()) return absl::DataLossError("it names no operator");
    ir::Primitive primitive{.name = Name(PresentOperatorName(source.op_type())),
                            .instance_name = Name(source.instance_name()),
                            .is_function = source.convention() == schema::Primitive::ARGUMENTS,
                            .opaque = literals_.Keep(source.unknown_fields())};
    for (const schema::Attribute& attribute : source.attributes()) {
      ASSIGN_OR_RETURN(primitive.attributes.emplace_back(), literals_.ReadAttribute(attribute));
    }
    return Define(source.name(),
                  program_.Constant(program_.literals().AddPrimitive(std::move(primitive))));
  }

  absl::Status DefineGraph(const schema::Graph& source) {
    const GraphId id = program_.AddGraph(Name(source.name()));
    RETURN_IF_ERROR(Define(source.name(), program_.GraphConstant(id)));
    ir::FuncGraph& graph = program_.graph(id);
    graph.opaque = literals_.Keep(source.unknown_fields());
    for (const schema::Attribute& stored : source.attributes()) {
      ASSIGN_OR_RETURN(const ir::Attribute attribute, literals_.ReadAttribute(stored));
      const auto text = program_.literals().AsString(attribute.value);
      if (text && attribute.name == absl::StrCat(kOutputNamePrefix, graph.output_names.size())) {
        graph.output_names.push_back(*text);
      } else {
        graph.attributes.push_back(attribute);
      }
    }
    for (const schema::Port& input : source.inputs()) {
      RETURN_IF_ERROR(In("input", input.name(), DefineParameter(id, input)));
    }
    for (const schema::Tensor& weight : source.weights()) {
      RETURN_IF_ERROR(In("weight", weight.name(), DefineWeight(id, weight)));
    }
    for (const schema::Node& node : source.nodes()) {
      RETURN_IF_ERROR(In("node", node.name(), DefineNode(id, node)));
    }
    return absl::OkStatus();
  }

  absl::Status DefineParameter(GraphId graph, const schema::Port& input) {
    LiteralId type = LiteralId::kAbsent;
    if (input.tensors_size() == 1) {
      ASSIGN_OR_RETURN(type, literals_.ReadTensorType(input.tensors(0)));
    } else if (input.has_other_type()) {
      ASSIGN_OR_RETURN(type, literals_.ReadType(input.other_type()));
    }
    const NodeId parameter = program_.AddParameter(graph, {.name = LocalName(input.name())});
    program_.node(parameter).literal = type;
    SetType(parameter, type);
    // The writer falls back on these if the literal cannot express the type.
    schema::Port rest = input;
    rest.clear_name();
    KeepRest(parameter, input, rest);
    return Define(input.name(), parameter);
  }

  absl::Status DefineWeight(GraphId graph, const schema::Tensor& weight) {
    if (graph != program_.entry()) return absl::DataLossError("only the entry may have weights");
    ASSIGN_OR_RETURN(const LiteralId value, literals_.ReadTensor(weight));
    const Name key = weight.ref_key().empty() ? LocalName(weight.name()) : Name(weight.ref_key());
    return Define(weight.name(), program_.AddWeight(graph, {.name = key}, value));
  }

  absl::Status DefineNode(GraphId graph, const schema::Node& node) {
    if (node.outputs_size() != 1) return absl::DataLossError("it must have exactly one output");
    if (node.op_type() != kConstantOpType) {
      const NodeId call =
          program_.AddCall(graph, NodeId::kNone, {}, ParseScopePath(program_, node.scope_path()));
      calls_.emplace_back(call, &node);
      return Define(node.outputs(0), call);
    }
    if (node.attributes_size() != 1) return absl::DataLossError("a constant must have one value");
    ASSIGN_OR_RETURN(const ir::Attribute value, literals_.ReadAttribute(node.attributes(0)));
    const NodeId constant = program_.Constant(value.value, Name(node.outputs(0)));
    schema::Node rest;
    if (!value.opaque.empty()) *rest.add_attributes()->mutable_unknown_fields() = value.opaque;
    KeepRest(constant, node, rest);
    return Define(node.outputs(0), constant);
  }

  absl::StatusOr<NodeId> FindUsedBy(NodeId call, std::string_view name) {
    ASSIGN_OR_RETURN(const NodeId used, Find(name));
    if (used >= call && program_.node(used).graph == program_.node(call).graph) {
      return absl::DataLossError(absl::StrCat(
          "it uses ", Quoted(name), " before its definition: a cycle, or nodes out of order"));
    }
    return used;
  }

  absl::Status Connect(NodeId call, const schema::Node& node) {
    std::string_view callee_name = node.op_type();
    if (callee_name.empty()) return absl::DataLossError("it names no operator");
    const bool is_legacy = !absl::ConsumePrefix(&callee_name, kReferencePrefix);
    std::vector<ir::Attribute> legacy_attributes;
    schema::Node rest;
    for (const schema::Attribute& attribute : node.attributes()) {
      if (IsType(attribute)) {
        ASSIGN_OR_RETURN(const LiteralId type, literals_.ReadType(attribute));
        SetType(call, type);
      } else if (is_legacy) {
        ASSIGN_OR_RETURN(legacy_attributes.emplace_back(), literals_.ReadAttribute(attribute));
      } else {
        *rest.add_attributes() = attribute;
      }
    }
    KeepRest(call, node, rest);

    NodeId callee = NodeId::kNone;
    if (is_legacy) {
      callee = program_.Constant(
          program_.literals().AddPrimitive({.name = Name(PresentOperatorName(callee_name)),
                                            .attributes = std::move(legacy_attributes)}));
    } else {
      ASSIGN_OR_RETURN(callee, FindUsedBy(call, callee_name));
    }
    program_.node(call).callee = callee;
    // MindSpore gives an indirect call a bare number for a path. Its callee's says more.
    if (program_.node(callee).kind == ir::NodeKind::kCall &&
        program_.node(call).origin.scope == ir::ScopeId::kRoot) {
      program_.node(call).origin = program_.node(callee).origin;
    }
    std::vector<NodeId> arguments;
    for (const std::string& input : node.inputs()) {
      ASSIGN_OR_RETURN(arguments.emplace_back(), FindUsedBy(call, input));
    }
    program_.SetArguments(call, arguments);
    return UpgradeCall(program_, call);
  }

  absl::Status ConnectOutput(GraphId graph, const schema::Graph& source) {
    std::vector<NodeId> results;
    for (const schema::Port& output : source.outputs()) {
      ASSIGN_OR_RETURN(results.emplace_back(), Find(output.name()));
    }
    if (results.empty()) return absl::DataLossError("it has no output");
    // Only the earliest versions list several.
    program_.graph(graph).output =
        results.size() == 1
            ? results[0]
            : program_.AddCall(graph, program_.PrimitiveConstant(Name("MakeTuple")), results);
    return absl::OkStatus();
  }

  Model& model_;
  ir::Program& program_;
  LiteralReader literals_;
  absl::flat_hash_map<std::string_view, NodeId> nodes_;
  std::vector<std::pair<NodeId, const schema::Node*>> calls_;
};

absl::Status ReadInto(Model& model, const std::string& path, std::string_view key) {
  Storage storage(model.program, path, key);
  ASSIGN_OR_RETURN(const std::string_view bytes, storage.LoadModel());
  model.cipher = storage.cipher();
  if (bytes.size() > INT_MAX) {
    return absl::DataLossError("MindIR holds under 2 GiB; larger weights must be in data files");
  }
  google::protobuf::Arena arena;
  auto& file = *google::protobuf::Arena::Create<schema::Model>(&arena);
  if (!file.ParseFromString(absl::MakeCordFromExternal(bytes, [] {}))) {
    return absl::DataLossError("the file is truncated, nested too deeply, or not MindIR");
  }
  return Reader(model, storage).Read(file);
}

}  // namespace

absl::StatusOr<Model> Read(const std::string& path, std::string_view key) {
  Model model;
  const absl::Status status = ReadInto(model, path, key);
  if (status.ok()) return model;
  if (absl::StrContains(status.message(), path)) return status;
  return absl::Status(status.code(), absl::StrCat(path, ": ", status.message()));
}

}  // namespace sporeport::mindir

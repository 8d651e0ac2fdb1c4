// Protobuf would copy each weight into a message, and again into its output. So the three fields
// that lead to a weight's bytes are framed here, after the other fields of their messages.

#include "backend/acl/onnx/writer.h"

#include "absl/strings/str_cat.h"
#include "backend/acl/onnx/onnx.pb.h"
#include "google/protobuf/io/coded_stream.h"

namespace sporeport::acl::onnx {
namespace {

constexpr int kGraphField = 7;
constexpr int kInitializerField = 5;
constexpr int kRawDataField = 9;
constexpr int kExternal = 1;
// Shape inference reads sizes and axes, and cannot read them from another file.
constexpr size_t kMaxInlineBytes = 1024;
// Lets a reader map a weight.
constexpr size_t kAlignment = 4096;

// What comes before a field of `size` bytes.
std::string Frame(int field, uint64_t size) {
  uint8_t bytes[11] = {static_cast<uint8_t>(field << 3 | 2)};
  return {bytes, google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(size, bytes + 1)};
}

void Describe(const Tensor& tensor, proto::ValueInfo& info) {
  info.set_name(tensor.name);
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TypeCode(tensor.dtype));
  if (!tensor.shape) return;
  auto& shape = *type.mutable_shape();
  for (const int64_t size : *tensor.shape) {
    auto& dimension = *shape.add_dim();
    if (size >= 0) {
      dimension.set_dim_value(size);
    } else {
      dimension.set_dim_param(absl::StrCat(tensor.name, "_dim", shape.dim_size() - 1));
    }
  }
}

void Fill(const Model& model, int64_t index, proto::Graph& out);

void Fill(const Model& model, const Attribute& attribute, proto::Attribute& out) {
  out.set_name(attribute.name);
  out.set_type(attribute.type);
  switch (attribute.type) {
    case Attribute::kFloat:
      return out.set_f(attribute.real);
    case Attribute::kInt:
      return out.set_i(attribute.integer);
    case Attribute::kString:
      return out.set_s(attribute.text);
    case Attribute::kGraph:
      return Fill(model, attribute.integer, *out.mutable_g());
    case Attribute::kInts:
      return out.mutable_ints()->Assign(attribute.list.begin(), attribute.list.end());
  }
}

void Fill(const Model& model, int64_t index, proto::Graph& out) {
  const Graph& graph = model.graphs[index];
  out.set_name(index == 0 ? "main" : absl::StrCat("body", index));
  for (const TensorId id : graph.inputs) Describe(model.tensors[id], *out.add_input());
  for (const TensorId id : graph.outputs) Describe(model.tensors[id], *out.add_output());
  for (const Node& node : graph.nodes) {
    proto::Node& written = *out.add_node();
    written.set_name(node.name);
    written.set_op_type(node.type);
    for (const TensorId id : node.inputs) written.add_input(model.tensors[id].name);
    for (const TensorId id : node.outputs) written.add_output(model.tensors[id].name);
    for (const Attribute& each : node.attributes) Fill(model, each, *written.add_attribute());
  }
}

std::string Header(const Model& model) {
  proto::Model header;
  header.set_ir_version(model.opset >= 15 ? 8 : model.opset >= 12 ? 7 : 6);
  header.set_producer_name("Sporeport");
  proto::OperatorSet& opset = *header.add_opset_import();
  opset.set_domain("");
  opset.set_version(model.opset);
  return header.SerializeAsString();
}

void AddEntry(proto::Tensor& tensor, std::string_view key, std::string_view value) {
  proto::Tensor::Entry& entry = *tensor.add_external_data();
  entry.set_key(key);
  entry.set_value(value);
}

}  // namespace

Encoding Encode(const Model& model, std::string_view data_file, uint64_t external_above) {
  Encoding encoding;
  const auto keep = [&](std::string bytes) -> std::string_view {
    return encoding.storage.emplace_back(std::move(bytes));
  };
  uint64_t weight_bytes = 0;
  for (const TensorId id : model.initializers) weight_bytes += model.tensors[id].bytes->size();

  google::protobuf::Arena arena;
  proto::Graph& graph = *google::protobuf::Arena::Create<proto::Graph>(&arena);
  Fill(model, 0, graph);
  encoding.model = {{}, keep(graph.SerializeAsString())};

  const std::string_view zeros = keep(std::string(kAlignment, '\0'));
  uint64_t offset = 0;
  for (const TensorId id : model.initializers) {
    const Tensor& tensor = model.tensors[id];
    std::string_view bytes = *tensor.bytes;
    proto::Tensor fields;
    fields.set_name(tensor.name);
    fields.set_data_type(TypeCode(tensor.dtype));
    fields.mutable_dims()->Assign(tensor.shape->begin(), tensor.shape->end());
    std::string head;
    if (weight_bytes > external_above && bytes.size() > kMaxInlineBytes) {
      const std::string_view padding = zeros.substr(0, -offset % kAlignment);
      fields.set_data_location(kExternal);
      AddEntry(fields, "location", data_file);
      AddEntry(fields, "offset", absl::StrCat(offset + padding.size()));
      AddEntry(fields, "length", absl::StrCat(bytes.size()));
      offset += padding.size() + bytes.size();
      encoding.data.insert(encoding.data.end(), {padding, std::exchange(bytes, {})});
      head = fields.SerializeAsString();
    } else {
      head = fields.SerializeAsString() + Frame(kRawDataField, bytes.size());
    }
    encoding.model.push_back(keep(Frame(kInitializerField, head.size() + bytes.size()) + head));
    encoding.model.push_back(bytes);
  }

  uint64_t graph_bytes = 0;
  for (const std::string_view piece : encoding.model) graph_bytes += piece.size();
  encoding.model.front() = keep(Header(model) + Frame(kGraphField, graph_bytes));
  return encoding;
}

}  // namespace sporeport::acl::onnx

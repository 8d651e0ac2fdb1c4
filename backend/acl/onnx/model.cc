#include "backend/acl/onnx/model.h"

#include <algorithm>
#include <ranges>

namespace sporeport::acl::onnx {
namespace {

void KeepNeeded(Model& model, int64_t index, std::vector<bool>& needed) {
  Graph& graph = model.graphs[index];
  for (const TensorId output : graph.outputs) needed[output] = true;
  std::vector<Node> kept;
  for (Node& node : std::views::reverse(graph.nodes)) {
    if (std::ranges::none_of(node.outputs, [&](TensorId id) { return needed[id]; })) continue;
    for (const TensorId input : node.inputs) needed[input] = true;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.type == Attribute::kGraph) KeepNeeded(model, attribute.integer, needed);
    }
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  graph.nodes = std::move(kept);
}

}  // namespace

Attribute Attribute::Float(std::string_view name, double value) {
  return {.name = name, .type = kFloat, .real = static_cast<float>(value)};
}
Attribute Attribute::Int(std::string_view name, int64_t value) {
  return {.name = name, .type = kInt, .integer = value};
}
Attribute Attribute::String(std::string_view name, std::string_view value) {
  return {.name = name, .type = kString, .text = value};
}
Attribute Attribute::Graph(std::string_view name, int64_t index) {
  return {.name = name, .type = kGraph, .integer = index};
}
Attribute Attribute::List(std::string_view name, Ints values) {
  return {.name = name, .type = kInts, .list = std::move(values)};
}

int TypeCode(DType dtype) {
  // In the order of DType.
  static constexpr int kCodes[] = {9, 2, 3, 4, 5, 12, 6, 13, 7, 10, 16, 1, 11, 14, 15};
  return kCodes[static_cast<int>(dtype)];
}

void RemoveUnused(Model& model) {
  std::vector<bool> needed(model.tensors.size());
  KeepNeeded(model, 0, needed);
  model.initializers.clear();
  for (TensorId id = 1; id < needed.size(); ++id) {
    if (needed[id] && model.tensors[id].bytes) model.initializers.push_back(id);
  }
}

}  // namespace sporeport::acl::onnx

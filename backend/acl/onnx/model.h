// An ONNX model in memory. Its weights are views of the program that it was lowered from.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_MODEL_H_
#define SPOREPORT_BACKEND_ACL_ONNX_MODEL_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/dtype.h"

namespace sporeport::acl::onnx {

// The operator sets that ATC reads.
inline constexpr int kMinOpset = 11;
inline constexpr int kMaxOpset = 18;

using Ints = std::vector<int64_t>;
// An index into `Model::tensors`. 0 stands for an input that is left out.
using TensorId = uint32_t;

struct Tensor {
  std::string name;
  DType dtype = DType::kFloat32;
  // Nothing for an unknown rank. An unknown dimension is -1.
  std::optional<Ints> shape;
  // Of a constant.
  std::optional<std::string_view> bytes;
};

struct Attribute {
  // ONNX's own numbers.
  enum Type : uint8_t { kFloat = 1, kInt = 2, kString = 3, kGraph = 5, kInts = 7 };

  static Attribute Float(std::string_view name, double value);
  static Attribute Int(std::string_view name, int64_t value);
  static Attribute String(std::string_view name, std::string_view value);
  static Attribute Graph(std::string_view name, int64_t index);
  static Attribute List(std::string_view name, Ints values);

  // The texts are literals.
  std::string_view name;
  Type type = kInt;
  int64_t integer = 0;
  float real = 0;
  std::string_view text;
  Ints list;
};

struct Node {
  std::string_view type;
  std::string name;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<Attribute> attributes;
};

struct Graph {
  std::vector<TensorId> inputs;
  std::vector<Node> nodes;
  std::vector<TensorId> outputs;
};

struct Model {
  int opset = kMaxOpset;
  std::vector<Tensor> tensors = std::vector<Tensor>(1);
  // The first is the main one. The others are the bodies of If and Loop nodes.
  std::vector<Graph> graphs = std::vector<Graph>(1);
  // The constants in use. All belong to the main graph, whose bodies see them too.
  std::vector<TensorId> initializers;
  // The bytes of the constants that lowering made.
  std::deque<std::string> storage;
};

// ONNX's number for a dtype.
int TypeCode(DType dtype);

// Drops the nodes that no output needs, and lists the constants that are left.
void RemoveUnused(Model& model);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_MODEL_H_

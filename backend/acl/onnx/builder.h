// Adds nodes and constants to an ONNX model.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_BUILDER_H_
#define SPOREPORT_BACKEND_ACL_ONNX_BUILDER_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "backend/acl/onnx/model.h"
#include "core/dtype.h"

namespace sporeport::acl::onnx {

class Builder;

// A tensor of the model that is being built. The default is an input that is left out.
struct Wire {
  explicit operator bool() const { return id != 0; }
  DType dtype() const;
  // The operands of a call have their inferred shapes; what a rule makes of them may have none.
  std::optional<Ints> shape() const;
  // Refuses if it is unknown.
  int64_t rank() const;
  // The same axis, counted from the front. Refuses if there is no such axis.
  int64_t Axis(int64_t axis) const;

  Builder* builder = nullptr;
  TensorId id = 0;
};

using Wires = std::vector<Wire>;
using Attributes = std::initializer_list<Attribute>;

// A rule that meets a form it cannot lower exactly calls `Refuse`, and may then go on with any
// value: a model with a refusal is never written.
class Builder {
 public:
  explicit Builder(int opset) { model_.opset = opset; }
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  int opset() const { return model_.opset; }
  Model& model() { return model_; }
  Tensor& tensor(Wire wire) { return model_.tensors[wire.id]; }

  // Starts the nodes of one call. They are named after `place`.
  void Begin(std::string place);
  // Keeps the first reason since `Begin`.
  void Refuse(std::string_view reason);
  void Require(bool condition, std::string_view reason);
  void RequireOpset(int opset);
  const std::string& refusal() const { return refusal_; }
  bool refused() const { return !refusal_.empty(); }

  // The graph that gets new nodes.
  int64_t current_graph() const { return current_; }
  void set_current_graph(int64_t index) { current_ = index; }

  // Keeps a name from being made up for another tensor. False if it is taken.
  bool Reserve(std::string_view name);
  // A tensor that nothing makes yet.
  Wire Declare(DType dtype, std::optional<Ints> shape = std::nullopt);
  // `bytes` must outlive the model. It is called `name`, if that is free.
  Wire View(DType dtype, Ints shape, std::string_view bytes, std::string_view name);
  Wire Integer(int64_t value, DType dtype = DType::kInt64);
  Wire Real(double value, DType dtype);
  Wire List(std::span<const int64_t> values);

  void AddNode(std::string_view type, std::span<const Wire> inputs, std::span<const Wire> outputs,
               Attributes attributes = {});
  // The one that was added last.
  Node& last_node() { return model_.graphs[current_].nodes.back(); }

 private:
  Wire Intern(DType dtype, Ints shape, std::string_view bytes);

  Model model_;
  int64_t current_ = 0;
  std::string place_;
  std::string refusal_;
  uint32_t node_count_ = 0;
  std::unordered_set<std::string> reserved_;
  std::map<std::tuple<DType, Ints, std::string_view>, Wire> constants_;
};

// A node with one result, which has the dtype of the first input.
Wire Op(std::string_view type, const Wires& inputs, Attributes attributes = {});
Wire Op(DType dtype, std::string_view type, const Wires& inputs, Attributes attributes = {});
// Does nothing if `x` has that dtype.
Wire Cast(Wire x, DType dtype);
// Records that `result` has the shape of `model`.
Wire ShapedAs(Wire result, Wire model);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_BUILDER_H_

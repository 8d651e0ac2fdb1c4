#include "backend/acl/onnx/builder.h"

#include <charconv>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/mindir/codes.h"

namespace sporeport::acl::onnx {
namespace {

template <typename T>
std::string_view BytesOf(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), sizeof(T) * count};
}

}  // namespace

DType Wire::dtype() const { return builder->tensor(*this).dtype; }

std::optional<Ints> Wire::shape() const { return builder->tensor(*this).shape; }

int64_t Wire::rank() const {
  const std::optional<Ints>& known = builder->tensor(*this).shape;
  builder->Require(known.has_value(), "the rank of an operand is not known");
  return known ? std::ssize(*known) : 0;
}

int64_t Wire::Axis(int64_t axis) const {
  const int64_t count = rank();
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  builder->Refuse(absl::StrCat("an operand of rank ", count, " has no axis ", axis));
  return 0;
}

void Builder::Begin(std::string place) {
  place_ = std::move(place);
  refusal_.clear();
}

void Builder::Refuse(std::string_view reason) {
  if (!refused()) refusal_ = reason;
}

void Builder::Require(bool condition, std::string_view reason) {
  if (!condition) Refuse(reason);
}

void Builder::RequireOpset(int opset) {
  if (model_.opset < opset) Refuse(absl::StrCat("it needs --opset=", opset, " or later"));
}

bool Builder::Reserve(std::string_view name) {
  // The names that `Declare` makes up are not in the set: each tells where its tensor is.
  TensorId id = 0;
  if (name.starts_with('t')) std::from_chars(name.data() + 1, name.data() + name.size(), id);
  if (id < model_.tensors.size() && !name.empty() && model_.tensors[id].name == name) return false;
  return reserved_.emplace(name).second;
}

Wire Builder::Declare(DType dtype, std::optional<Ints> shape) {
  const auto id = static_cast<TensorId>(model_.tensors.size());
  std::string name = absl::StrCat("t", id);
  while (reserved_.contains(name)) name += '_';
  model_.tensors.push_back({.name = std::move(name), .dtype = dtype, .shape = std::move(shape)});
  return {this, id};
}

Wire Builder::View(DType dtype, Ints shape, std::string_view bytes, std::string_view name) {
  Require(mindir::ByteSize(dtype, shape) == std::ssize(bytes), "a constant has no data");
  const Wire wire = Declare(dtype, std::move(shape));
  tensor(wire).bytes = bytes;
  if (!name.empty() && Reserve(name)) tensor(wire).name = name;
  return wire;
}

Wire Builder::Intern(DType dtype, Ints shape, std::string_view bytes) {
  if (const auto found = constants_.find({dtype, shape, bytes}); found != constants_.end()) {
    return found->second;
  }
  bytes = model_.storage.emplace_back(bytes);
  const Wire wire = View(dtype, shape, bytes, {});
  constants_[{dtype, std::move(shape), bytes}] = wire;
  return wire;
}

Wire Builder::Integer(int64_t value, DType dtype) {
  if (dtype > DType::kInt64) return Real(static_cast<double>(value), dtype);
  if (dtype == DType::kBool) value = value != 0 ? 1 : 0;
  return Intern(dtype, {}, BytesOf(&value).substr(0, mindir::ElementSize(dtype)));
}

Wire Builder::Real(double value, DType dtype) {
  if (dtype == DType::kBool) return Integer(value != 0 ? 1 : 0, dtype);
  if (IsInteger(dtype)) {
    const bool fits = std::abs(value) < 0x1p63;
    Require(fits, "a number does not fit the integer type of the other operand");
    return Integer(fits ? static_cast<int64_t>(value) : 0, dtype);
  }
  if (dtype == DType::kFloat64) return Intern(dtype, {}, BytesOf(&value));
  const auto narrow = static_cast<float>(value);
  return Cast(Intern(DType::kFloat32, {}, BytesOf(&narrow)), dtype);
}

Wire Builder::List(std::span<const int64_t> values) {
  return Intern(DType::kInt64, {std::ssize(values)}, BytesOf(values.data(), values.size()));
}

void Builder::AddNode(std::string_view type, std::span<const Wire> inputs,
                      std::span<const Wire> outputs, Attributes attributes) {
  Node& node = model_.graphs[current_].nodes.emplace_back();
  node.type = type;
  node.name = absl::StrCat(place_, place_.empty() ? "" : "/", type, "_", node_count_++);
  node.attributes = attributes;
  for (const Wire wire : inputs) node.inputs.push_back(wire.id);
  while (!node.inputs.empty() && node.inputs.back() == 0) node.inputs.pop_back();
  for (const Wire wire : outputs) node.outputs.push_back(wire.id);
}

Wire Op(std::string_view type, const Wires& inputs, Attributes attributes) {
  return Op(inputs.front().dtype(), type, inputs, attributes);
}

Wire Op(DType dtype, std::string_view type, const Wires& inputs, Attributes attributes) {
  Builder& builder = *inputs.front().builder;
  const Wire result = builder.Declare(dtype);
  builder.AddNode(type, inputs, {&result, 1}, attributes);
  return result;
}

Wire Cast(Wire x, DType dtype) {
  if (x.dtype() == dtype) return x;
  return ShapedAs(Op(dtype, "Cast", {x}, {Attribute::Int("to", TypeCode(dtype))}), x);
}

Wire ShapedAs(Wire result, Wire model) {
  result.builder->tensor(result).shape = model.shape();
  return result;
}

}  // namespace sporeport::acl::onnx

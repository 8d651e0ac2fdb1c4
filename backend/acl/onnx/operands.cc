#include "backend/acl/onnx/operands.h"

#include <utility>
#include <vector>

#include "analysis/tensor_type.h"
#include "core/mindir/codes.h"

namespace sporeport::acl::onnx {
namespace {

using analysis::Value;
using analysis::ValueKind;
using analysis::ValueTable;

constexpr std::string_view kNoType = "the type of a value is not known";
constexpr std::string_view kComplexBorder = "a complex tensor enters or leaves a graph";

// The one tensor that stands for a value, if there is one.
std::optional<Tensor> TensorFor(ValueTable& values, Value value) {
  switch (values.kind(value)) {
    case ValueKind::kBool:
      return Tensor{.dtype = DType::kBool, .shape = Ints{}};
    case ValueKind::kInt:
      return Tensor{.dtype = DType::kInt64, .shape = Ints{}};
    case ValueKind::kFloat:
      return Tensor{.dtype = DType::kFloat32, .shape = Ints{}};
    case ValueKind::kSequence: {
      const analysis::Sequence sequence = values.sequence(value);
      if (!sequence.is_open || values.kind(values.JoinAll(sequence.items)) != ValueKind::kInt)
        break;
      return Tensor{.dtype = DType::kInt64, .shape = Ints{-1}};
    }
    case ValueKind::kTensor:
    case ValueKind::kReference: {
      const auto type = analysis::TensorType::Of(values, value);
      if (!type.dtype) break;
      Tensor tensor{.dtype = *type.dtype};
      if (!type.ranked) return tensor;
      tensor.shape.emplace();
      for (const analysis::Dim dim : type.shape)
        tensor.shape->push_back(dim.constant().value_or(-1));
      return tensor;
    }
    default:
      break;
  }
  return std::nullopt;
}

// Of a sequence of known length.
std::optional<std::span<const Value>> ItemsOf(const ValueTable& values, Value value) {
  if (values.kind(value) != ValueKind::kSequence) return std::nullopt;
  const analysis::Sequence sequence = values.sequence(value);
  return sequence.is_open ? std::nullopt : std::optional(sequence.items);
}

}  // namespace

Operand FromLiteral(Builder& builder, const ir::LiteralTable& literals, ir::LiteralId literal,
                    std::string_view name) {
  if (const ir::TensorData* tensor = literals.AsTensor(literal)) {
    if (mindir::ByteSize(tensor->dtype, tensor->shape) != std::ssize(tensor->bytes)) {
      return {builder, Operand::kRefused, "a weight or a constant has no data"};
    }
    return builder.View(tensor->dtype, tensor->shape, tensor->bytes, name);
  }
  switch (literals.kind(literal)) {
    case ir::LiteralKind::kNone:
      return {builder, Operand::kNone};
    case ir::LiteralKind::kBool:
      return {builder, Operand::kBool, *literals.AsBool(literal) ? 1 : 0};
    case ir::LiteralKind::kInt:
      return {builder, Operand::kInt, *literals.AsInt(literal)};
    case ir::LiteralKind::kFloat:
      return {builder, Operand::kFloat, 0, *literals.AsFloat(literal)};
    case ir::LiteralKind::kString:
      return {builder, Operand::kString, literals.AsString(literal)->text()};
    case ir::LiteralKind::kDtype:
      return {builder, Operand::kInt, mindir::OperandCode(*literals.dtype(literal))};
    case ir::LiteralKind::kTuple:
    case ir::LiteralKind::kList: {
      const std::span<const ir::LiteralId> ids = *literals.AsItems(literal);
      std::vector<Operand> items;
      for (const ir::LiteralId id : ids) items.push_back(FromLiteral(builder, literals, id));
      return {builder, std::move(items)};
    }
    default:
      return {builder, Operand::kRefused, "a constant is of a kind that ONNX does not have"};
  }
}

std::optional<DType> LeadingDType(ValueTable& values, Value value) {
  if (const std::optional<Tensor> tensor = TensorFor(values, value)) return tensor->dtype;
  const auto items = ItemsOf(values, value);
  return items && !items->empty() ? LeadingDType(values, items->front()) : std::nullopt;
}

Operand Placeholder(Builder& builder, ValueTable& values, Value value, Wires& declared) {
  if (const std::optional<Tensor> tensor = TensorFor(values, value)) {
    if (IsComplex(tensor->dtype)) return {builder, Operand::kRefused, kComplexBorder};
    return declared.emplace_back(builder.Declare(tensor->dtype, tensor->shape));
  }
  if (values.kind(value) == ValueKind::kNone) return {builder, Operand::kNone};
  const auto parts = ItemsOf(values, value);
  if (!parts) return {builder, Operand::kRefused, kNoType};
  std::vector<Operand> items;
  for (const Value part : *parts) items.push_back(Placeholder(builder, values, part, declared));
  return {builder, std::move(items)};
}

void Flatten(Builder& builder, ValueTable& values, Value value, const Operand& operand,
             Wires& tensors) {
  const auto parts = ItemsOf(values, value);
  if (const std::optional<Tensor> tensor = TensorFor(values, value)) {
    builder.Require(!IsComplex(tensor->dtype), kComplexBorder);
    const bool is_vector = operand.kind() == Operand::kItems;
    tensors.push_back(is_vector ? Pack(builder, operand.AsSizes()) : operand.As(tensor->dtype));
  } else if (parts && operand.kind() == Operand::kItems &&
             parts->size() == operand.items().size()) {
    for (size_t i = 0; i < parts->size(); ++i) {
      Flatten(builder, values, (*parts)[i], operand.items()[i], tensors);
    }
  } else if (values.kind(value) != ValueKind::kNone) {
    builder.Refuse(operand.kind() == Operand::kRefused ? operand.text() : kNoType);
  }
}

void Conform(ValueTable& values, Value value, Operand& result) {
  const auto parts = ItemsOf(values, value);
  if (parts && parts->size() == result.items().size()) {
    for (size_t i = 0; i < parts->size(); ++i) Conform(values, (*parts)[i], result.items()[i]);
  }
  const std::optional<Tensor> inferred = TensorFor(values, value);
  if (!inferred) return;
  const auto fit = [&](Operand& operand, DType dtype) {
    const Wire wire = operand.As(dtype);
    // A tensor that has a shape may be an operand, and in use outside the branch that we are in.
    if (!wire.shape()) wire.builder->tensor(wire).shape = inferred->shape;
    operand = wire;
  };
  if (result.kind() == Operand::kTensor) fit(result, inferred->dtype);
  if (result.kind() != Operand::kComplex) return;
  for (Operand& part : result.items()) fit(part, PartType(inferred->dtype));
}

}  // namespace sporeport::acl::onnx

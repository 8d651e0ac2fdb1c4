#include "analysis/evaluate/literals.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "analysis/tensor_type.h"
#include "core/mindir/codes.h"

namespace sporeport::analysis {
namespace {

using ir::LiteralId;
using ir::LiteralKind;

constexpr int64_t kDynamicSize = -1;
constexpr int64_t kDynamicRank = -2;

Value SequenceOf(ValueTable& values, LiteralKind kind, std::span<const Value> items) {
  return values.MakeSequence(
      {.type = kind == LiteralKind::kList ? SequenceType::kList : SequenceType::kTuple,
       .min_length = static_cast<uint32_t>(items.size()),
       .items = items});
}

// `convert` gives kAbsent for an item that has no literal.
template <typename Convert>
LiteralId CollectionOf(ir::LiteralTable& literals, const Sequence& sequence, Convert convert) {
  if (sequence.is_open) return LiteralId::kAbsent;
  std::vector<LiteralId> items;
  for (const Value item : sequence.items) {
    if (items.emplace_back(convert(item)) == LiteralId::kAbsent) return LiteralId::kAbsent;
  }
  return literals.Collection(
      sequence.type == SequenceType::kList ? LiteralKind::kList : LiteralKind::kTuple, items);
}

Name PartOf(Name stem, size_t index) {
  if (stem.empty()) return stem;
  std::string text = absl::StrCat(stem, "_", index);
  for (char& letter : text) letter = absl::ascii_isalnum(letter) ? letter : '_';
  return Name(text);
}

Value TensorValue(ValueTable& values, const ir::TensorData& tensor, Name stem) {
  if (tensor.shape == std::vector{kDynamicRank} || std::ssize(tensor.shape) > kMaxRank) {
    return values.Tensor(tensor.dtype);
  }
  std::vector<Value> sizes;
  sizes.reserve(tensor.shape.size());
  for (const int64_t size : tensor.shape) {
    const Dim dim = size >= 0      ? Dim(size)
                    : stem.empty() ? Dim()
                                   : Dim::Symbol(values, PartOf(stem, sizes.size()));
    sizes.push_back(dim.ToValue(values));
  }
  return values.Tensor(tensor.dtype, sizes);
}

bool HasData(const ir::TensorData& tensor) {
  return mindir::ByteSize(tensor.dtype, tensor.shape) == std::ssize(tensor.bytes);
}

template <typename Stored, typename Result>
std::vector<Result> Widen(std::string_view bytes) {
  std::vector<Result> elements(bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < elements.size(); ++i) {
    Stored element;
    std::memcpy(&element, bytes.data() + i * sizeof(Stored), sizeof(Stored));
    elements[i] = static_cast<Result>(element);  // NOLINT(bugprone-signed-char-misuse): a number.
  }
  return elements;
}

double FromFloat16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? fraction : fraction + 1024, std::max(exponent, 1) - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  return bits >> 15 != 0 ? -size : size;
}

}  // namespace

Value ValueOfLiteral(const ir::LiteralTable& literals, ValueTable& values, LiteralId literal) {
  switch (const LiteralKind kind = literals.kind(literal)) {
    case LiteralKind::kNone:
      return values.Make(ValueKind::kNone);
    case LiteralKind::kBool:
      return values.Bool(*literals.AsBool(literal));
    case LiteralKind::kInt:
      return values.Int(*literals.AsInt(literal));
    case LiteralKind::kFloat:
      return values.Float(*literals.AsFloat(literal));
    case LiteralKind::kString:
      return values.String(*literals.AsString(literal));
    case LiteralKind::kDtype:
      return values.Int(mindir::OperandCode(*literals.dtype(literal)));
    case LiteralKind::kMonad:
      return values.Symbol(Name(literals.AsMonad(literal) == ir::Monad::kIo ? "IO" : "U"));
    case LiteralKind::kTensor:
      return TensorValue(values, *literals.AsTensor(literal), {});
    case LiteralKind::kTuple:
    case LiteralKind::kList: {
      const std::span<const LiteralId> parts = *literals.AsItems(literal);
      std::vector<Value> items;
      for (const LiteralId item : parts) items.push_back(ValueOfLiteral(literals, values, item));
      return SequenceOf(values, kind, items);
    }
    default:
      return values.Unknown();
  }
}

bool IsState(const ValueTable& values, Value value) {
  return values.kind(value) == ValueKind::kSymbol;
}

std::optional<LiteralId> LiteralOfValue(ir::LiteralTable& literals, const ValueTable& values,
                                        Value value) {
  const ValueKind kind = values.kind(value);
  if (kind == ValueKind::kNone) return literals.None();
  if (kind == ValueKind::kSequence) {
    const LiteralId items = CollectionOf(literals, values.sequence(value), [&](Value item) {
      return LiteralOfValue(literals, values, item).value_or(LiteralId::kAbsent);
    });
    return items == LiteralId::kAbsent ? std::nullopt : std::optional(items);
  }
  if (!ScalarDType(values, value) || values.traits(value) != kConstant) return std::nullopt;
  const int64_t payload = values.payload(value);
  if (kind == ValueKind::kBool) return literals.Bool(payload != 0);
  if (kind == ValueKind::kInt) return literals.Int(payload);
  return literals.Float(static_cast<float>(std::bit_cast<double>(payload)), DType::kFloat32);
}

Value ValueOfType(const ir::LiteralTable& literals, ValueTable& values, LiteralId type, Name stem) {
  switch (const LiteralKind kind = literals.kind(type)) {
    case LiteralKind::kTensor:
      return TensorValue(values, *literals.AsTensor(type), stem);
    case LiteralKind::kDtype: {
      const DType dtype = *literals.dtype(type);
      return values.Make(dtype == DType::kBool ? ValueKind::kBool
                         : IsInteger(dtype)    ? ValueKind::kInt
                                               : ValueKind::kFloat);
    }
    case LiteralKind::kTuple:
    case LiteralKind::kList: {
      const std::span<const LiteralId> parts = *literals.AsItems(type);
      std::vector<Value> items;
      for (const LiteralId item : parts) {
        items.push_back(ValueOfType(literals, values, item, PartOf(stem, items.size())));
      }
      return SequenceOf(values, kind, items);
    }
    default:
      return ValueOfLiteral(literals, values, type);
  }
}

LiteralId TypeOfValue(ir::LiteralTable& literals, ValueTable& values, Value value) {
  if (const std::optional<DType> dtype = ScalarDType(values, value)) return literals.Dtype(*dtype);
  if (values.kind(value) == ValueKind::kNone) return literals.None();
  if (values.kind(value) == ValueKind::kSequence) {
    return CollectionOf(literals, values.sequence(value),
                        [&](Value item) { return TypeOfValue(literals, values, item); });
  }
  const TensorType type = TensorType::Of(values, value);
  if (!type.dtype) return LiteralId::kAbsent;
  ir::TensorData tensor;
  tensor.dtype = *type.dtype;
  if (!type.ranked) tensor.shape = {kDynamicRank};
  for (const Dim size : type.shape) tensor.shape.push_back(size.constant().value_or(kDynamicSize));
  return literals.AddTensor(std::move(tensor));
}

std::optional<DType> ScalarDType(const ValueTable& values, Value value) {
  switch (values.kind(value)) {
    case ValueKind::kBool:
      return DType::kBool;
    case ValueKind::kInt:
      return DType::kInt64;
    case ValueKind::kFloat:
      return DType::kFloat32;
    default:
      return std::nullopt;
  }
}

std::optional<std::vector<int64_t>> IntegersOf(const ir::TensorData& tensor) {
  if (!HasData(tensor)) return std::nullopt;
  switch (tensor.dtype) {
    case DType::kBool:
    case DType::kUint8:
      return Widen<uint8_t, int64_t>(tensor.bytes);
    case DType::kInt8:
      return Widen<int8_t, int64_t>(tensor.bytes);
    case DType::kUint16:
      return Widen<uint16_t, int64_t>(tensor.bytes);
    case DType::kInt16:
      return Widen<int16_t, int64_t>(tensor.bytes);
    case DType::kUint32:
      return Widen<uint32_t, int64_t>(tensor.bytes);
    case DType::kInt32:
      return Widen<int32_t, int64_t>(tensor.bytes);
    case DType::kUint64:
    case DType::kInt64: {
      std::vector<int64_t> elements = Widen<int64_t, int64_t>(tensor.bytes);
      for (const int64_t element : elements) {
        if (element < 0 && tensor.dtype == DType::kUint64) return std::nullopt;
      }
      return elements;
    }
    default:
      return std::nullopt;
  }
}

std::optional<std::vector<double>> RealsOf(const ir::TensorData& tensor) {
  if (!HasData(tensor) || IsComplex(tensor.dtype)) return std::nullopt;
  if (tensor.dtype == DType::kFloat32) return Widen<float, double>(tensor.bytes);
  if (tensor.dtype == DType::kFloat64) return Widen<double, double>(tensor.bytes);
  if (tensor.dtype == DType::kUint64) return Widen<uint64_t, double>(tensor.bytes);
  if (const auto integers = IntegersOf(tensor)) {
    return std::vector<double>(integers->begin(), integers->end());
  }
  std::vector<double> elements;
  for (const uint32_t bits : Widen<uint16_t, uint32_t>(tensor.bytes)) {
    elements.push_back(tensor.dtype == DType::kFloat16 ? FromFloat16(bits)
                                                       : std::bit_cast<float>(bits << 16));
  }
  return elements;
}

}  // namespace sporeport::analysis

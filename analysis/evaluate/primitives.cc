#include "analysis/evaluate/primitives.h"

#include <bit>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "analysis/evaluate/literals.h"
#include "core/mindir/codes.h"

namespace sporeport::analysis {

Value PrimitiveCall::operator[](Operand operand) const {
  if (operand.attribute == nullptr) {
    return operand.place < std::ssize(arguments_) ? arguments_[operand.place]
                                                  : values.Make(ValueKind::kNone);
  }
  for (const ir::Attribute& attribute : program_.CalledPrimitive(node_)->attributes) {
    if (attribute.name == operand.attribute) {
      return ValueOfLiteral(program_.literals(), values, attribute.value);
    }
  }
  return values.Make(ValueKind::kNone);
}

const ir::TensorData* PrimitiveCall::ConstantTensor(Operand operand) const {
  if (operand.attribute != nullptr || operand.place >= std::ssize(arguments_)) return nullptr;
  const ir::Node& node = program_.node(program_.arguments(node_)[operand.place]);
  return node.kind == ir::NodeKind::kConstant ? program_.literals().AsTensor(node.literal)
                                              : nullptr;
}

TensorType PrimitiveCall::Tensor(Operand operand) const {
  const Value value = (*this)[operand];
  if (const std::optional<DType> dtype = ScalarDType(values, value)) return {dtype, {}};
  return TensorType::Of(values, value);
}

Dim PrimitiveCall::Size(Operand operand) const {
  if (const ir::TensorData* tensor = ConstantTensor(operand)) {
    const auto elements = IntegersOf(*tensor);
    return elements && elements->size() == 1 ? Dim(elements->front()) : Dim();
  }
  return Dim::Of(values, (*this)[operand]);
}

std::optional<double> PrimitiveCall::Real(Operand operand) const {
  if (const ir::TensorData* tensor = ConstantTensor(operand)) {
    const auto elements = RealsOf(*tensor);
    return elements && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
  }
  const Value value = (*this)[operand];
  if (values.kind(value) == ValueKind::kFloat && values.traits(value) == kConstant) {
    return std::bit_cast<double>(values.payload(value));
  }
  return Size(operand).constant();
}

TensorType PrimitiveCall::Ranked(Operand operand) {
  TensorType type = Tensor(operand);
  if (!type.ranked) GiveUp();
  return type;
}

std::span<const Value> PrimitiveCall::Items(Operand operand) {
  const Value value = (*this)[operand];
  if (values.kind(value) == ValueKind::kSequence && !values.sequence(value).is_open) {
    return values.parts(value);
  }
  GiveUp();
  return {};
}

std::vector<TensorType> PrimitiveCall::Tensors(Operand operand) {
  std::vector<TensorType> types;
  for (const Value item : Items(operand)) types.push_back(TensorType::Of(values, item));
  if (types.empty()) types.emplace_back();
  return types;
}

void PrimitiveCall::AppendSizes(Value value, Shape& sizes) {
  const ValueKind kind = values.kind(value);
  if (kind == ValueKind::kSequence && !values.sequence(value).is_open) {
    for (const Value item : values.parts(value)) AppendSizes(item, sizes);
  } else if (kind == ValueKind::kInt || kind == ValueKind::kBool) {
    sizes.push_back(Dim::Of(values, value));
  } else {
    const auto count = TensorType::Of(values, value).element_count().constant();
    if (count && *count <= 2 * kMaxRank) {
      sizes.resize(sizes.size() + *count);
    } else {
      GiveUp();
    }
  }
}

Shape PrimitiveCall::Sizes(Operand operand) {
  if (const ir::TensorData* tensor = ConstantTensor(operand)) {
    if (const auto elements = IntegersOf(*tensor)) return {elements->begin(), elements->end()};
  }
  Shape sizes;
  if (Has(operand)) AppendSizes((*this)[operand], sizes);
  return sizes;
}

std::vector<int64_t> PrimitiveCall::Ints(Operand operand) {
  std::vector<int64_t> numbers;
  for (const Dim size : Sizes(operand)) {
    if (!size.is_constant()) GiveUp();
    numbers.push_back(size.constant().value_or(0));
  }
  return numbers;
}

int64_t PrimitiveCall::Int(Operand operand) {
  const std::optional<int64_t> number = Size(operand).constant();
  if (!number) GiveUp();
  return number.value_or(0);
}

bool PrimitiveCall::IsMode(Operand operand, std::string_view name, int64_t code) const {
  const Value mode = (*this)[operand];
  return values.kind(mode) == ValueKind::kString
             ? absl::EqualsIgnoreCase(values.name(mode).text(), name)
             : Size(operand) == code;
}

std::optional<DType> PrimitiveCall::DTypeOr(Operand operand, std::optional<DType> absent) {
  if (!Has(operand)) return absent;
  const std::optional<int64_t> code = Size(operand).constant();
  return code ? mindir::DTypeOfOperandCode(*code) : std::nullopt;
}

Value PrimitiveCall::Results(std::initializer_list<TensorType> types) const {
  std::vector<Value> items;
  for (const TensorType& type : types) items.push_back(Result(type));
  return values.Tuple(items);
}

Value PrimitiveCall::Results(const std::optional<std::vector<TensorType>>& types) {
  if (!types) return values.Unknown();
  std::vector<Value> items;
  for (const TensorType& type : *types) items.push_back(Result(type));
  return values.Tuple(items);
}

Value PrimitiveCall::GiveUp() {
  has_given_up_ = true;
  return values.Unknown();
}

std::optional<DType> AsComplex(std::optional<DType> dtype) {
  if (!dtype || IsComplex(*dtype)) return dtype;
  return dtype == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
}

Rule FindRule(Name primitive) {
  static const auto* const kRules = [] {
    auto* rules = new absl::flat_hash_map<std::string_view, Rule>;
    for (const auto family : {ElementwiseRules, FourierRules, LayerRules, LayoutRules,
                              ReductionRules, StructureRules}) {
      for (const RuleEntry& entry : family()) {
        for (const std::string_view name : absl::StrSplit(entry.names, ' ')) {
          rules->emplace(name, entry.rule);
        }
      }
    }
    return rules;
  }();
  const auto found = kRules->find(primitive.text());
  return found == kRules->end() ? nullptr : found->second;
}

}  // namespace sporeport::analysis

#include "frontend/flow/kinds.h"

#include <algorithm>

namespace sporeport::flow {
namespace {

constexpr int kMaxDepth = 4;
// Containers of layers take two levels each, and tell which layer is the first to get an input.
constexpr int kMaxDepthOfLayers = 10;
constexpr size_t kMaxItems = 8;

uint8_t ClassOf(std::optional<DType> dtype) {
  if (!dtype) return kSomeDType;
  if (dtype == DType::kBool) return kBools;
  if (dtype == DType::kFloat64) return kDoubles;
  return IsInteger(*dtype) ? kIntegers : IsFloating(*dtype) ? kFloats : kComplexes;
}

}  // namespace

Value Kinds::JoinOthers(Value a, Value b) {
  const uint32_t hash =
      static_cast<uint32_t>(a) * 0x9E3779B1 + static_cast<uint32_t>(b) * 0x85EBCA6B;
  std::array<Value, 3>& recent = recent_joins_[(hash >> 16) % recent_joins_.size()];
  if (recent[0] != a || recent[1] != b) recent = {a, b, ValueTable::Join(a, b)};
  return recent[2];
}

bool Kinds::MayHoldTensor(Value value) const {
  if (MayBe(value, kTensorKinds | KindsOf(ValueKind::kUnknown))) return true;
  if (!MayBe(value, kContainerKinds)) return false;
  return std::ranges::any_of(parts(value), [&](Value part) { return MayHoldTensor(part); });
}

bool Kinds::MayHoldNumpyScalar(Value value) const {
  if (Has(value, numpy_scalar)) return true;
  if (!MayBe(value, KindsOf(ValueKind::kSequence))) return false;
  return std::ranges::any_of(parts(value), [&](Value part) { return MayHoldNumpyScalar(part); });
}

const rules::Definition* Kinds::RuleClassOf(Value value) const {
  if (!IsObject(value, kRuleObject)) return nullptr;
  return &rules::Catalog::Get().definition(static_cast<uint32_t>(payload(value)));
}

uint8_t Kinds::DTypesOf(Value value) const {
  uint8_t classes = 0;
  for (const Value one : alternatives(value)) {
    if (MayBe(one, kTensorKinds | KindsOf(ValueKind::kDtype, ValueKind::kUnknown)))
      classes |= ClassOf(dtype(one));
    if (kind(one) == ValueKind::kTensor && (traits(one) & analysis::kMayBeEmpty) != 0)
      classes |= kPerhapsEmpty;
  }
  return classes;
}

Value Kinds::TensorsOf(uint8_t classes) {
  if ((classes & ~kPerhapsEmpty) == 0) classes |= kSomeDType;
  Value& known = tensors_[classes];
  if (known != Value::kNothing) return known;
  constexpr std::array<std::optional<DType>, 6> kExamples = {std::nullopt,    DType::kBool,
                                                             DType::kInt64,   DType::kFloat32,
                                                             DType::kFloat64, DType::kComplex64};
  for (const std::optional<DType> example : kExamples) {
    if ((classes & ClassOf(example)) == 0) continue;
    known =
        Join(known, Tensor(example, (classes & kPerhapsEmpty) != 0 ? analysis::kMayBeEmpty : 0));
  }
  return known;
}

Value Kinds::Remembered(std::vector<Value>& known, Value value, Value (Kinds::*find)(Value)) {
  const auto id = static_cast<size_t>(value);
  if (id >= known.size()) known.resize(2 * size());
  if (known[id] != Value::kNothing) return known[id];
  const Value found = (this->*find)(value);
  return known[id] = found;
}

Value Kinds::Broadened(Value value) { return Remembered(broadened_, value, &Kinds::FindBroadened); }

Value Kinds::FindBroadened(Value value) {
  Value result = Value::kNothing;
  for (const Value one : alternatives(value)) {
    const bool is_usual = one == tensor || one == TensorsOf(kFloats);
    const bool is_data =
        is_usual || MayBe(one, kNumberKinds | kContainerKinds | KindsOf(ValueKind::kUnknown));
    result = Join(result, is_data && Has(value, data) ? data : is_usual ? tensor : one);
  }
  return result;
}

Value Kinds::FindFollowed(Value value) {
  const analysis::KindSet own = KindsOf(ValueKind::kClass, ValueKind::kClosure);
  const Value rest =
      Select(value, [&](Value one) { return !MayBe(one, own) && !IsObject(one, kInstance); });
  return rest == value ? value : Join(rest, lost);
}

Value Kinds::WithoutDTypes(Value value) {
  if (!MayBe(value, KindsOf(ValueKind::kTensor))) return value;
  return Join(tensor, Select(value, [&](Value one) { return kind(one) != ValueKind::kTensor; }));
}

Value Kinds::Shallow(Value value) const {
  if (depth(value) < kMaxDepth) return value;
  const auto has_layers = [&](Value part) { return MayBe(part, KindsOf(ValueKind::kObject)); };
  return depth(value) < kMaxDepthOfLayers &&
                 (has_layers(value) || std::ranges::any_of(parts(value), has_layers))
             ? value
             : lost;
}

Value Kinds::SequenceOf(SequenceType type, std::span<const Value> items) {
  const bool is_long = items.size() > kMaxItems;
  absl::InlinedVector<Value, kMaxItems> kept(is_long ? 3 : items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    Value& place = kept[std::min(i, kept.size() - 1)];
    place = Join(place, Shallow(items[i]));
  }
  return MakeSequence({type, is_long, static_cast<uint32_t>(kept.size()), kept});
}

Value Kinds::DictOf(Value item) {
  item = Shallow(item);
  return Make(ValueKind::kDict, 0, 0, {&item, 1});
}

Value Kinds::Concatenated(SequenceType type, Value first, Value second) {
  first = AsSequence(type, first);
  second = AsSequence(type, second);
  if (first == Value::kNothing || second == Value::kNothing) return Value::kNothing;
  const analysis::Sequence x = sequence(first);
  const analysis::Sequence y = sequence(second);
  if (!x.is_open && !y.is_open) {
    absl::InlinedVector<Value, 2 * kMaxItems> items(x.items.begin(), x.items.end());
    items.insert(items.end(), y.items.begin(), y.items.end());
    return SequenceOf(type, items);
  }
  std::array<Value, 3> items{};
  for (size_t place = 0; place + 1 < items.size(); ++place) {
    items[place] = x.At(place);
    // Wherever the first may end, the second starts.
    for (size_t length = x.min_length; length <= place && (x.is_open || length == x.min_length);
         ++length) {
      items[place] = Join(items[place], y.At(place - length));
    }
  }
  items.back() = Join(JoinAll(x.items), JoinAll(y.items));
  return MakeSequence(
      {type, true, std::min<uint32_t>(x.min_length + y.min_length, items.size()), items});
}

Value Kinds::AsSequence(SequenceType type, Value value) {
  Value result = Value::kNothing;
  for (const Value one : alternatives(value)) {
    const bool has_contents = IsObject(one, kRuleObject) && !parts(one).empty() &&
                              kind(parts(one)[0]) == ValueKind::kSequence;
    const Value inner = has_contents ? parts(one)[0] : one;
    if (kind(inner) == ValueKind::kSequence) {
      analysis::Sequence items = sequence(inner);
      items.type = type;
      result = Join(result, MakeSequence(items));
    } else if (one != none || value == none) {
      result = Join(result, Repeated(type, ElementOf(one)));
    }
  }
  return result;
}

Value Kinds::ElementOf(Value value) { return Remembered(elements_, value, &Kinds::FindElement); }

Value Kinds::FindElement(Value value) {
  Value element = Value::kNothing;
  for (const Value one : alternatives(value)) {
    switch (kind(one)) {
      case ValueKind::kSequence:
        element = Join(element, JoinAll(parts(one)));
        break;
      case ValueKind::kTensor:
      case ValueKind::kString:
      case ValueKind::kUnknown:
        element = Join(element, one);
        break;
      case ValueKind::kReference:
        element = Join(element, tensor);
        break;
      case ValueKind::kArray:
        element = Join(element, Join(array, numpy_scalar));
        break;
      case ValueKind::kDict:
        element = Join(element, outside);
        break;
      case ValueKind::kObject:
        if (traits(one) == kRuleObject && !parts(one).empty()) {
          element = Join(element, ElementOf(parts(one)[0]));
        } else {
          element = Join(element, one == any_module ? any_module : lost);
        }
        break;
      default:
        if (value == one) element = outside;
    }
  }
  return element;
}

}  // namespace sporeport::flow

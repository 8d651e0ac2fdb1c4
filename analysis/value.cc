#include "analysis/value.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace sporeport::analysis {
namespace {

constexpr uint8_t kOpen = 1 << 7;
constexpr size_t kBlockSize = 1024;

uint32_t HashOf(ValueKind kind, uint8_t traits, int64_t payload, std::span<const Value> parts) {
  uint64_t hash = static_cast<uint64_t>(kind) << 8 | traits;
  const auto mix = [&hash](uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  };
  mix(0);
  mix(static_cast<uint64_t>(payload));
  for (const Value part : parts) mix(static_cast<uint32_t>(part));
  return static_cast<uint32_t>(hash >> 16);
}

int64_t DTypePayload(std::optional<DType> dtype) {
  return dtype ? static_cast<int>(*dtype) + 1 : 0;
}

}  // namespace

ValueTable::ValueTable() : slots_(256) {
  entries_.push_back({0, nullptr, 0, 0, 0, ValueKind::kNothing, 0, 0, false});
}

Value* ValueTable::Allocate(size_t count) {
  if (free_.size() < count) {
    const size_t size = std::max(count, kBlockSize);
    free_ = {blocks_.emplace_back(std::make_unique_for_overwrite<Value[]>(size)).get(), size};
  }
  Value* start = free_.data();
  free_ = free_.subspan(count);
  return start;
}

void ValueTable::Grow() {
  slots_.assign(slots_.size() * 4, 0);
  const size_t mask = slots_.size() - 1;
  for (uint32_t id = 1; id < entries_.size(); ++id) {
    size_t slot = entries_[id].hash & mask;
    while (slots_[slot] != 0) slot = (slot + 1) & mask;
    slots_[slot] = id;
  }
}

Value ValueTable::Make(ValueKind kind, uint8_t traits, int64_t payload,
                       std::span<const Value> parts) {
  const uint32_t hash = HashOf(kind, traits, payload, parts);
  const size_t mask = slots_.size() - 1;
  size_t slot = hash & mask;
  for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const Entry& known = entries_[slots_[slot]];
    if (known.hash == hash && known.kind == kind && known.traits == traits &&
        known.payload == payload &&
        std::ranges::equal(std::span(known.parts, known.count), parts)) {
      return Value{slots_[slot]};
    }
  }

  const Value value{static_cast<uint32_t>(entries_.size())};
  Value* stored = Allocate(parts.size() + 1);
  *std::ranges::copy(parts, stored).out = value;
  const bool is_union = kind == ValueKind::kUnion;
  Entry made{payload,
             stored,
             static_cast<uint32_t>(parts.size()),
             hash,
             is_union ? 0 : KindsOf(kind),
             kind,
             traits,
             0,
             kind == ValueKind::kReference && payload != 0};
  for (const Value part : parts) {
    if (is_union) made.kinds |= kinds(part);
    made.depth = std::max<int>(made.depth, std::min(depth(part) + (is_union ? 0 : 1), 255));
    made.has_keys |= entry(part).has_keys;
  }
  slots_[slot] = static_cast<uint32_t>(value);
  entries_.push_back(made);
  if (entries_.size() * 2 > slots_.size()) Grow();
  return value;
}

Value ValueTable::Tensor(std::optional<DType> dtype, uint8_t traits) {
  return Make(ValueKind::kTensor, traits, DTypePayload(dtype));
}

Value ValueTable::Tensor(std::optional<DType> dtype, std::span<const Value> dimensions) {
  return Make(ValueKind::kTensor, kRanked, DTypePayload(dtype), dimensions);
}

Value ValueTable::Reference(Value tensor, Name key) {
  return Make(ValueKind::kReference, 0, key.id(), {&tensor, 1});
}

Value ValueTable::Tuple(std::span<const Value> items) {
  return MakeSequence({SequenceType::kTuple, false, static_cast<uint32_t>(items.size()), items});
}

Value ValueTable::MakeSequence(const Sequence& sequence) {
  const auto traits =
      static_cast<uint8_t>(static_cast<uint8_t>(sequence.type) | (sequence.is_open ? kOpen : 0));
  return Make(ValueKind::kSequence, traits, sequence.min_length, sequence.items);
}

Value ValueTable::Repeated(SequenceType type, Value item) {
  return MakeSequence({type, true, 0, {&item, 1}});
}

std::optional<DType> ValueTable::dtype(Value value) const {
  if (kind(value) == ValueKind::kReference) return dtype(parts(value)[0]);
  if (kind(value) == ValueKind::kDtype && traits(value) == kConstant) {
    return static_cast<DType>(payload(value));
  }
  if (kind(value) != ValueKind::kTensor && kind(value) != ValueKind::kArray) return std::nullopt;
  if (payload(value) == 0) return std::nullopt;
  return static_cast<DType>(payload(value) - 1);
}

Sequence ValueTable::sequence(Value value) const {
  return {static_cast<SequenceType>(traits(value) & ~kOpen), (traits(value) & kOpen) != 0,
          static_cast<uint32_t>(payload(value)), parts(value)};
}

std::span<const Value> ValueTable::alternatives(Value value) const {
  const Entry& found = entry(value);
  if (found.kind == ValueKind::kUnion || found.kind == ValueKind::kNothing) return parts(value);
  return {found.parts + found.count, 1};
}

Value ValueTable::WithoutKeys(Value value) {
  if (!entry(value).has_keys) return value;
  absl::InlinedVector<Value, 8> plain;
  for (const Value part : parts(value)) plain.push_back(WithoutKeys(part));
  if (kind(value) == ValueKind::kUnion) return JoinAll(plain);
  return Make(kind(value), traits(value), kind(value) == ValueKind::kReference ? 0 : payload(value),
              plain);
}

}  // namespace sporeport::analysis

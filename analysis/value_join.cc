// The least upper bound of two values.

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "analysis/value.h"

namespace sporeport::analysis {
namespace {

// A union with more members takes no new ones but "unknown".
constexpr size_t kMaxAlternatives = 48;
// How many leading items a sequence of unknown length tells apart.
constexpr size_t kOpenPrefix = 2;

// Whether values of this kind stay apart in a union if their payloads differ.
bool IsToldByPayload(ValueKind kind) { return kind >= ValueKind::kDict; }

}  // namespace

Value ValueTable::MergeSequences(Value a, Value b) {
  const Sequence x = sequence(a);
  const Sequence y = sequence(b);
  const bool is_open = x.is_open || y.is_open || x.min_length != y.min_length;
  const size_t longest = std::max(x.items.size(), y.items.size());
  absl::InlinedVector<Value, 8> items(is_open ? kOpenPrefix + 1 : longest);
  for (size_t i = 0; i < std::max(longest, items.size()); ++i) {
    Value& item = items[std::min(i, items.size() - 1)];
    item = Join(item, Join(x.At(i), y.At(i)));
  }
  while (is_open && items.size() > 1 && items.back() == items[items.size() - 2]) items.pop_back();
  return MakeSequence({x.type, is_open, std::min(x.min_length, y.min_length), items});
}

std::optional<Value> ValueTable::Merge(Value a, Value b) {
  if (a == b) return a;
  if (kind(a) != kind(b)) return std::nullopt;
  switch (kind(a)) {
    case ValueKind::kBool:
    case ValueKind::kInt:
    case ValueKind::kFloat:
    case ValueKind::kString:
      return Make(kind(a));
    case ValueKind::kSequence:
      if (sequence(a).type != sequence(b).type) return std::nullopt;
      return MergeSequences(a, b);
    case ValueKind::kTensor:
    case ValueKind::kArray:
      if (payload(a) != payload(b)) return std::nullopt;
      if (traits(a) != traits(b) || parts(a).size() != parts(b).size()) {
        return Make(kind(a), (traits(a) | traits(b)) & ~kRanked, payload(a));
      }
      break;
    case ValueKind::kDict:
    case ValueKind::kObject:
    case ValueKind::kClosure:
      if (traits(a) != traits(b) || payload(a) != payload(b) ||
          parts(a).size() != parts(b).size()) {
        return std::nullopt;
      }
      break;
    default:
      return std::nullopt;
  }
  absl::InlinedVector<Value, 8> joined;
  for (size_t i = 0; i < parts(a).size(); ++i) joined.push_back(Join(parts(a)[i], parts(b)[i]));
  return Make(kind(a), traits(a), payload(a), joined);
}

Value ValueTable::Join(Value a, Value b) {
  if (a == b || b == Value::kNothing) return a;
  if (a == Value::kNothing) return b;
  const uint64_t key = static_cast<uint64_t>(a) << 32 | static_cast<uint32_t>(b);
  if (const auto known = joins_.find(key); known != joins_.end()) return known->second;

  absl::InlinedVector<Value, 8> members(alternatives(a).begin(), alternatives(a).end());
  const auto absorb = [&](Value added) {
    // At most one member is like it.
    if (std::ranges::find(members, added) != members.end()) return true;
    for (Value& member : members) {
      if (kind(member) != kind(added) ||
          (IsToldByPayload(kind(added)) && payload(member) != payload(added)))
        continue;
      if (const std::optional<Value> merged = Merge(member, added)) {
        member = *merged;
        return true;
      }
    }
    return false;
  };
  for (const Value added : alternatives(b)) {
    if (absorb(added)) continue;
    if (members.size() < kMaxAlternatives) {
      members.push_back(added);
    } else if (!absorb(Unknown())) {
      members.push_back(Unknown());
    }
  }
  std::ranges::sort(members);
  const Value joined = members.size() == 1 ? members[0] : Make(ValueKind::kUnion, 0, 0, members);
  joins_.emplace(key, joined);
  return joined;
}

Value ValueTable::JoinAll(std::span<const Value> values) {
  Value joined = Value::kNothing;
  for (const Value value : values) joined = Join(joined, value);
  return joined;
}

}  // namespace sporeport::analysis

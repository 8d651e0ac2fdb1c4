#ifndef SPOREPORT_ANALYSIS_VALUE_H_
#define SPOREPORT_ANALYSIS_VALUE_H_

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/dtype.h"
#include "core/name.h"

namespace sporeport::analysis {

// An abstract value: an index into a ValueTable, which keeps one copy of each. Equal ids are equal
// values. The default is "nothing", the value of code that has not produced one.
enum class Value : uint32_t { kNothing = 0 };

// A value is a kind, small traits, a payload and parts. Their meaning for each kind:
enum class ValueKind : uint8_t {
  kNothing,
  kUnknown,  // payload: a tag of the analysis' own choice
  kNone,
  kBool,  // The four scalars and kDtype: traits has kConstant, and then payload is the value
  kInt,
  kFloat,
  kString,
  kDtype,
  kDevice,
  kTensor,     // payload: the dtype plus 1, or 0; traits has kRanked, and then parts are dimensions
  kArray,      // NumPy's; as kTensor
  kReference,  // A weight. payload: its key, or 0 for any; parts: the tensor
  kSequence,   // parts: the items; see Sequence
  kDict,       // parts: one value that stands for all of its values
  kObject,     // traits and payload: its class; parts: what the analysis keeps of its state
  kClass,      // traits and payload: the class
  kClosure,    // payload: the function and the context it was made in; parts: bound arguments
  kSymbol,     // Something known by name alone. payload: the name
  kUnion,      // parts: two or more alternatives, none of them a union
};

using KindSet = uint32_t;
template <typename... Kinds>
constexpr KindSet KindsOf(Kinds... kinds) {
  return ((KindSet{1} << static_cast<int>(kinds)) | ...);
}

inline constexpr uint8_t kConstant = 1;
// An int that is an expression over symbols. Read and make it through Dim.
inline constexpr uint8_t kSymbolic = 1 << 6;
inline constexpr uint8_t kRanked = 1;
// A tensor whose size depends on data, and may be zero.
inline constexpr uint8_t kMayBeEmpty = 2;

enum class SequenceType : uint8_t { kTuple, kList, kIterable };

// A sequence of `min_length` items or, if it is open, perhaps more. The last item of an open one
// stands for all from its place on.
struct Sequence {
  SequenceType type = SequenceType::kTuple;
  bool is_open = false;
  uint32_t min_length = 0;
  std::span<const Value> items;

  // The item at a place, if the sequence is that long.
  Value At(size_t index) const {
    if (index < items.size()) return items[index];
    return is_open ? items.back() : Value::kNothing;
  }
};

// Interns values. Reading is safe from many threads while nobody adds to the table. Spans of parts
// stay valid for the table's life.
class ValueTable {
 public:
  ValueTable();

  Value Make(ValueKind kind, uint8_t traits = 0, int64_t payload = 0,
             std::span<const Value> parts = {});

  Value Unknown(int64_t tag = 0) { return Make(ValueKind::kUnknown, 0, tag); }
  Value Bool(bool value) { return Make(ValueKind::kBool, kConstant, value ? 1 : 0); }
  Value Int(int64_t value) { return Make(ValueKind::kInt, kConstant, value); }
  Value Float(double value) {
    return Make(ValueKind::kFloat, kConstant, std::bit_cast<int64_t>(value));
  }
  Value String(Name text) { return Make(ValueKind::kString, kConstant, text.id()); }
  Value Symbol(Name name, uint8_t traits = 0) {
    return Make(ValueKind::kSymbol, traits, name.id());
  }
  // A tensor of unknown rank, and one with these dimensions.
  Value Tensor(std::optional<DType> dtype, uint8_t traits = 0);
  Value Tensor(std::optional<DType> dtype, std::span<const Value> dimensions);
  Value Reference(Value tensor, Name key = {});
  Value Tuple(std::span<const Value> items);
  Value MakeSequence(const Sequence& sequence);
  // Any number of `item`.
  Value Repeated(SequenceType type, Value item);

  ValueKind kind(Value value) const { return entry(value).kind; }
  uint8_t traits(Value value) const { return entry(value).traits; }
  int64_t payload(Value value) const { return entry(value).payload; }
  std::span<const Value> parts(Value value) const {
    return {entry(value).parts, entry(value).count};
  }
  // The payload of a kSymbol, a kReference or a constant kString.
  Name name(Value value) const { return Name::FromId(static_cast<uint32_t>(payload(value))); }
  // The dtype of a tensor, an array, a reference or a constant kDtype, if it is known.
  std::optional<DType> dtype(Value value) const;
  Sequence sequence(Value value) const;
  // How deeply parts nest. A union adds no level.
  int depth(Value value) const { return entry(value).depth; }

  // The members of a union, no value for nothing, and else the value itself.
  std::span<const Value> alternatives(Value value) const;
  KindSet kinds(Value value) const { return entry(value).kinds; }
  bool MayBe(Value value, KindSet set) const { return (kinds(value) & set) != 0; }
  bool IsOnly(Value value, KindSet set) const {
    return kinds(value) != 0 && (kinds(value) & ~set) == 0;
  }

  // A value that covers both. Unknown absorbs nothing, so a union keeps the evidence of what was
  // seen. Repeated joins reach a fixed point, provided that depth is bounded.
  Value Join(Value a, Value b);
  Value JoinAll(std::span<const Value> values);
  // The value with every reference's key forgotten. Shapes and constants stay.
  Value WithoutKeys(Value value);

  std::string ToString(Value value) const;
  size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    int64_t payload;
    const Value* parts;  // Followed by the value itself, for `alternatives`.
    uint32_t count;
    uint32_t hash;
    KindSet kinds;
    ValueKind kind;
    uint8_t traits;
    uint8_t depth;
    bool has_keys;
  };

  const Entry& entry(Value value) const { return entries_[static_cast<uint32_t>(value)]; }
  Value* Allocate(size_t count);
  void Grow();
  // One value for both, if they are alike enough to need no union.
  std::optional<Value> Merge(Value a, Value b);
  Value MergeSequences(Value a, Value b);

  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  // Open addressing over `entries_`; 0 is free.
  std::vector<std::unique_ptr<Value[]>> blocks_;
  std::span<Value> free_;
  absl::flat_hash_map<uint64_t, Value> joins_;
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_VALUE_H_

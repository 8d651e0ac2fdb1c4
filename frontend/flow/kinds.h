#ifndef SPOREPORT_FRONTEND_FLOW_KINDS_H_
#define SPOREPORT_FRONTEND_FLOW_KINDS_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "analysis/value.h"
#include "frontend/rules/catalog.h"

namespace sporeport::flow {

using analysis::KindsOf;
using analysis::SequenceType;
using analysis::Value;
using analysis::ValueKind;

// Why a value is unknown: the payload of a kUnknown.
enum Origin : uint8_t {
  kLost,     // The analysis lost track of it.
  kOutside,  // It comes from a caller outside the tree.
  kData,     // It is what a model computes on: a tensor, a number, or a container of them.
};

// The traits of a kObject.
enum ObjectType : uint8_t {
  kInstance,    // payload: a class of the project
  kRuleObject,  // payload: a class of ms_compat; parts: a container's contents, or an in-place site
  kAnyModule,   // parts: an in-place site, if there is one
  kPartial,     // parts: the callee, a tuple of arguments, then keywords and their values
  kSuper,       // payload: the class to look past; parts: the instance
  kForeign,     // No tensor and no module.
};

// The traits of a kSymbol. A kLayerSite is the place where a layer that writes to its input is
// made.
enum SymbolType : uint8_t { kExternalName, kProjectModule, kBuiltinName, kLayerSite };

// What is known of a tensor's dtype, as bits. Several bits mean that each was seen.
enum DTypeClass : uint8_t {
  kSomeDType = 1 << 0,
  kBools = 1 << 1,
  kIntegers = 1 << 2,
  kFloats = 1 << 3,
  kDoubles = 1 << 4,
  kComplexes = 1 << 5,
  kPerhapsEmpty = 1 << 6,
};

inline constexpr analysis::KindSet kTensorKinds =
    KindsOf(ValueKind::kTensor, ValueKind::kReference);
inline constexpr analysis::KindSet kNumberKinds =
    KindsOf(ValueKind::kBool, ValueKind::kInt, ValueKind::kFloat);
inline constexpr analysis::KindSet kContainerKinds =
    KindsOf(ValueKind::kSequence, ValueKind::kDict);

// The coarse values of this analysis: kinds without shapes, and no constants but dtypes.
class Kinds : public analysis::ValueTable {
 public:
  Kinds() = default;

  const Value lost = Unknown(kLost);
  const Value outside = Unknown(kOutside);
  const Value data = Unknown(kData);
  const Value none = Make(ValueKind::kNone);
  const Value boolean = Make(ValueKind::kBool);
  const Value integer = Make(ValueKind::kInt);
  const Value real = Make(ValueKind::kFloat);
  const Value string = Make(ValueKind::kString);
  const Value device = Make(ValueKind::kDevice);
  const Value any_dtype = Make(ValueKind::kDtype);
  const Value tensor = Tensor(std::nullopt);
  const Value parameter = Reference(tensor);
  const Value array = Make(ValueKind::kArray);
  const Value numpy_scalar = Make(ValueKind::kArray, analysis::kRanked);
  const Value any_module = Make(ValueKind::kObject, kAnyModule);
  const Value foreign = Make(ValueKind::kObject, kForeign);
  const Value shape = Repeated(SequenceType::kTuple, integer);
  const Value any_list = Repeated(SequenceType::kList, lost);

  // Most joins are trivial, and then cost no call.
  Value Join(Value a, Value b) {
    return a == b || b == Value::kNothing ? a : a == Value::kNothing ? b : JoinOthers(a, b);
  }
  bool Has(Value value, Value alternative) const {
    if (kind(value) != ValueKind::kUnion) return value == alternative && value != Value::kNothing;
    // The members are sorted, and those that are asked for were made first.
    for (const Value one : parts(value)) {
      if (one >= alternative) return one == alternative;
    }
    return false;
  }
  // Whether there is reason to take it for a tensor.
  bool SeemsTensor(Value value) const { return MayBe(value, kTensorKinds) || Has(value, data); }
  // Whether it may be a tensor, or hold one.
  bool MayHoldTensor(Value value) const;
  // Whether it may be a NumPy scalar, or a sequence with one.
  bool MayHoldNumpyScalar(Value value) const;
  bool IsObject(Value value, ObjectType type) const {
    return kind(value) == ValueKind::kObject && traits(value) == type;
  }
  // The class of ms_compat that a single value is an instance of, or null.
  const rules::Definition* RuleClassOf(Value value) const;

  // The DTypeClass bits of a value's tensors and dtypes, and the tensors that have such bits.
  uint8_t DTypesOf(Value value) const;
  Value TensorsOf(uint8_t classes);

  // The value without distinctions that are not worth a context of their own.
  Value Broadened(Value value);
  // The value with plain tensors only, so that one caller's dtypes do not reach all the others.
  Value WithoutDTypes(Value value);

  // Of too many alternatives, the project's own classes and functions are not followed.
  Value Followed(Value value) {
    return kind(value) != ValueKind::kUnion || parts(value).size() <= kMaxFollowed
               ? value
               : Remembered(followed_, value, &Kinds::FindFollowed);
  }

  // The alternatives that `keep` accepts.
  template <typename Predicate>
  Value Select(Value value, Predicate keep) {
    absl::InlinedVector<Value, 16> kept;
    const std::span<const Value> all = alternatives(value);
    for (const Value one : all) {
      if (keep(one)) kept.push_back(one);
    }
    if (kept.size() == all.size()) return value;
    return kept.size() > 1 ? Make(ValueKind::kUnion, 0, 0, kept) : JoinAll(kept);
  }

  // Containers, kept shallow and short so that the analysis ends.
  Value SequenceOf(SequenceType type, std::span<const Value> items);
  Value ListOf(Value item) { return Repeated(SequenceType::kList, Shallow(item)); }
  Value IterableOf(Value item) { return Repeated(SequenceType::kIterable, Shallow(item)); }
  Value PairOf(Value first, Value second) {
    return SequenceOf(SequenceType::kTuple, std::array{first, second});
  }
  Value DictOf(Value item);
  Value Shallow(Value value) const;
  // The items of `first` and then those of `second`, as a sequence of `type`.
  Value Concatenated(SequenceType type, Value first, Value second);
  // What iterating gives, and the same in order as a sequence.
  Value ElementOf(Value value);
  Value AsSequence(SequenceType type, Value value);

 private:
  static constexpr size_t kMaxFollowed = 20;

  Value JoinOthers(Value a, Value b);
  Value FindFollowed(Value value);
  Value FindElement(Value value);
  Value FindBroadened(Value value);
  Value Remembered(std::vector<Value>& known, Value value, Value (Kinds::*find)(Value));

  std::array<std::array<Value, 3>, 2048> recent_joins_{};  // Two values and their join, by hash.
  std::array<Value, 128> tensors_{};
  std::vector<Value> broadened_;  // By value, as are the next.
  std::vector<Value> elements_;
  std::vector<Value> followed_;
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_KINDS_H_

#ifndef SPOREPORT_FRONTEND_INTERPRET_REF_H_
#define SPOREPORT_FRONTEND_INTERPRET_REF_H_

#include <bit>
#include <cstdint>
#include <string_view>

#include "analysis/value.h"
#include "core/name.h"

namespace sporeport::interpret {

struct Object;

// The answer to a question that may not have one.
enum class Truth : uint8_t { kFalse, kTrue, kMaybe };
inline Truth TruthOf(bool value) { return value ? Truth::kTrue : Truth::kFalse; }
inline Truth Not(Truth truth) {
  return truth == Truth::kMaybe ? truth : TruthOf(truth == Truth::kFalse);
}

// A Python value, as far as it is known. Two words: pass it by value.
class Ref {
 public:
  enum class Tag : uint8_t {
    kAbsent,   // No value: an unbound variable, an argument that was not given, a missing key.
    kUnknown,  // Any value. It may list `alternatives`.
    kNone,
    kBool,
    kInt,  // An integer beyond 64 bits is a kSomeInt.
    kFloat,
    kStr,
    // The type is known and the value is not.
    kSomeBool,
    kSomeInt,  // `value()` is an expression over symbols, or kNothing.
    kSomeFloat,
    kSomeStr,
    kObject,
  };

  constexpr Ref() = default;
  // Null is absent.
  Ref(Object* object)  // NOLINT(google-explicit-constructor)
      : Ref(object == nullptr ? Tag::kAbsent : Tag::kObject, std::bit_cast<int64_t>(object)) {}

  // Passes on a lack of knowledge. Where knowledge is first lost, use `Machine::Lose`.
  static constexpr Ref Unknown() { return {Tag::kUnknown, 0}; }
  static constexpr Ref None() { return {Tag::kNone, 0}; }
  static constexpr Ref Bool(bool value) { return {Tag::kBool, value ? 1 : 0}; }
  static constexpr Ref Bool(Truth truth) {
    return truth == Truth::kMaybe ? SomeBool() : Bool(truth == Truth::kTrue);
  }
  static constexpr Ref Int(int64_t value) { return {Tag::kInt, value}; }
  static constexpr Ref Float(double value) { return {Tag::kFloat, std::bit_cast<int64_t>(value)}; }
  static Ref Str(Name text) { return {Tag::kStr, text.id()}; }
  static Ref Str(std::string_view text) { return Str(Name(text)); }
  static constexpr Ref SomeBool() { return {Tag::kSomeBool, 0}; }
  static constexpr Ref SomeInt() { return {Tag::kSomeInt, 0}; }
  static constexpr Ref SomeFloat() { return {Tag::kSomeFloat, 0}; }
  static constexpr Ref SomeStr() { return {Tag::kSomeStr, 0}; }
  // For the machine's own use.
  static constexpr Ref FromBits(Tag tag, int64_t bits) { return {tag, bits}; }

  Tag tag() const { return tag_; }
  int64_t bits() const { return bits_; }

  bool is_absent() const { return tag_ == Tag::kAbsent; }
  bool is_unknown() const { return tag_ == Tag::kUnknown; }
  bool is_none() const { return tag_ == Tag::kNone; }
  // Neither absent nor None: an optional argument that counts.
  bool is_given() const { return !is_absent() && !is_none(); }
  bool is_bool() const { return tag_ == Tag::kBool; }
  // As in Python, a bool is an int.
  bool is_int() const { return tag_ == Tag::kInt || is_bool(); }
  bool is_float() const { return tag_ == Tag::kFloat; }
  bool is_number() const { return is_int() || is_float(); }
  bool is_str() const { return tag_ == Tag::kStr; }
  bool is_object() const { return tag_ == Tag::kObject; }
  // Unknown, or a scalar of which only the type is known.
  bool is_vague() const {
    return is_unknown() || (tag_ >= Tag::kSomeBool && tag_ <= Tag::kSomeStr);
  }
  // Known or not.
  bool is_any_int() const { return is_int() || tag_ == Tag::kSomeInt || tag_ == Tag::kSomeBool; }
  bool is_any_float() const { return is_float() || tag_ == Tag::kSomeFloat; }
  bool is_any_str() const { return is_str() || tag_ == Tag::kSomeStr; }

  int64_t integer() const { return bits_; }
  double number() const {
    return is_float() ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
  }
  Name name() const { return Name::FromId(static_cast<uint32_t>(bits_)); }
  std::string_view text() const { return name().text(); }
  analysis::Value value() const { return static_cast<analysis::Value>(bits_); }
  // Null for what is not on the heap.
  Object* object() const { return is_object() ? std::bit_cast<Object*>(bits_) : nullptr; }
  // For an unknown that is one of a few values, a tuple of them. Else null.
  Object* alternatives() const { return is_unknown() ? std::bit_cast<Object*>(bits_) : nullptr; }
  Ref Or(Ref fallback) const { return is_absent() ? fallback : *this; }

  // The same knowledge, which is not Python's `==`: two unknowns are the same.
  friend bool operator==(Ref a, Ref b) = default;

 private:
  constexpr Ref(Tag tag, int64_t bits) : tag_(tag), bits_(bits) {}

  Tag tag_ = Tag::kAbsent;
  int64_t bits_ = 0;
};

}  // namespace sporeport::interpret

// An interned literal, looked up once.
#define PY_NAME(literal)                           \
  ([] {                                            \
    static const ::sporeport::Name kName(literal); \
    return kName;                                  \
  }())

#endif  // SPOREPORT_FRONTEND_INTERPRET_REF_H_

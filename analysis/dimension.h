// Integers that may be symbolic: the dimensions of tensors, and all that is computed from them.

#ifndef SPOREPORT_ANALYSIS_DIMENSION_H_
#define SPOREPORT_ANALYSIS_DIMENSION_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/value.h"
#include "core/name.h"

namespace sporeport::analysis {

// A constant, an expression over symbols, or unknown. A symbol stands for a size of at least 1.
// Expressions are interned in a canonical form. Arithmetic never fails: what overflows, divides by
// zero or grows too long is unknown. Constants never touch the table.
class Dim {
 public:
  // Unknown.
  constexpr Dim() = default;
  constexpr Dim(int64_t constant) : number_(constant) {}  // NOLINT: a number is a dimension.
  static Dim Symbol(ValueTable& values, Name name);
  // Unknown unless `value` is an int or a constant bool.
  static Dim Of(ValueTable& values, Value value);
  // Always of kind kInt.
  Value ToValue(ValueTable& values) const;

  bool is_known() const { return number_ != kUnknown; }
  bool is_constant() const { return table_ == nullptr && is_known(); }
  bool is_symbolic() const { return table_ != nullptr; }
  std::optional<int64_t> constant() const {
    return is_constant() ? std::optional(number_) : std::nullopt;
  }
  // Null unless it is symbolic.
  ValueTable* table() const { return table_; }

  // "224", "(H + 1)//2" or "?".
  std::string ToString() const;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, Dim dim) {
    sink.Append(dim.ToString());
  }

  // Whether the forms are the same, which two unknowns are. Equal() compares what they stand for.
  friend bool operator==(Dim a, Dim b) = default;

 private:
  static constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();

  ValueTable* table_ = nullptr;
  int64_t number_ = kUnknown;  // With a table, a Value.
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator-(Dim a);
Dim operator*(Dim a, Dim b);
// These two round as Python does.
Dim FloorDiv(Dim a, Dim b);
Dim Mod(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);
Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);
Dim Product(std::span<const Dim> dims);
// What both may be: one of them if they are the same, and else unknown.
inline Dim Join(Dim a, Dim b) { return a == b ? a : Dim(); }

// The answer for all values of the symbols, if there is one and it can be proved.
std::optional<bool> Equal(Dim a, Dim b);
std::optional<bool> Less(Dim a, Dim b);
std::optional<bool> LessEqual(Dim a, Dim b);

// Replaces each symbol by what `replacement` gives for its name.
Dim Substitute(Dim dim, absl::FunctionRef<Dim(Name)> replacement);
// Each symbol once, in order of appearance.
std::vector<Name> SymbolsOf(Dim dim);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_DIMENSION_H_

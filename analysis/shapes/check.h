// What all shape functions share.
//
// A shape function takes a Check and its operands' types, and gives the result's type. It makes the
// checks that PyTorch makes on the CPU. What is not known is never an error: it leaves that part of
// the result unknown. A check that depends on symbols is recorded as a condition. After a definite
// error the result is what the call was evidently meant to give, or else unknown, so that an
// analysis can go on without reporting the same mistake again. Negative axes count from the end.

#ifndef SPOREPORT_ANALYSIS_SHAPES_CHECK_H_
#define SPOREPORT_ANALYSIS_SHAPES_CHECK_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/conditions.h"
#include "analysis/dimension.h"
#include "analysis/tensor_type.h"

namespace sporeport::analysis::shapes {

enum class ErrorKind : uint8_t {
  kBroadcast,     // Shapes that do not broadcast
  kContraction,   // The inner sizes of a product differ
  kChannels,      // A layer gets another number of channels or features than it was built for
  kRank,          // The wrong number of dimensions
  kAxis,          // An axis that is out of range or repeated
  kElementCount,  // A new shape holds another number of elements
  kSizeMismatch,  // Other sizes that must agree and do not
  kTooSmall,      // An input that is smaller than a window or its padding, or empty
  kDivisibility,  // A size that must be a multiple of another
  kIndex,         // An index that is out of range
  kDType,         // A dtype that the operation does not take
  kArgument,      // A setting that is invalid for any input
};
inline constexpr int kErrorKindCount = static_cast<int>(ErrorKind::kArgument) + 1;

// The stable code: "broadcast", "element-count".
std::string_view ErrorCode(ErrorKind kind);

struct ShapeError {
  struct Operand {
    std::string role;  // "input", "weight".
    TensorType type;
  };

  ErrorKind kind = ErrorKind::kArgument;
  // Starts in lower case, has no full stop, and does not name the operation.
  std::string message;
  // Those that clash.
  std::vector<Operand> operands;
};

// An operand, and what a message calls it.
struct Named {
  std::string_view role;
  const TensorType& type;
};
using Blame = std::initializer_list<Named>;
using Axes = std::span<const int64_t>;
using Tensors = std::span<const TensorType>;

// Collects the first error of one operation, and passes its conditions on.
class Check {
 public:
  explicit Check(Conditions& conditions) : conditions_(conditions) {}

  bool ok() const { return !error_; }
  const std::optional<ShapeError>& error() const { return error_; }

  // Each is false only if the relation can never hold, and then the caller calls Fail.
  bool Equal(Dim a, Dim b) { return a == b || conditions_.Require({a, Relation::kEqual, b}); }
  bool NotEqual(Dim a, Dim b) { return conditions_.Require({a, Relation::kNotEqual, b}); }
  bool AtLeast(Dim a, Dim b) { return conditions_.Require({a, Relation::kAtLeast, b}); }
  bool Divisible(Dim a, Dim divisor) { return Equal(Mod(a, divisor), 0); }
  bool SameShape(Dims a, Dims b);

  // Records an error whose message is the pieces in a row. Returns an unknown tensor.
  template <typename... Pieces>
  TensorType Fail(ErrorKind kind, Blame operands, const Pieces&... pieces) {
    Record(kind, operands, {static_cast<const absl::AlphaNum&>(pieces).Piece()...});
    return {};
  }

  // These record their own errors, and give nothing or false if they did or the rank is unknown.

  // The axis, counted from the start. A tensor of rank 0 has the axes 0 and -1. `added` is the
  // number of axes that the operation inserts.
  std::optional<int64_t> Axis(const TensorType& input, int64_t axis, int64_t added = 0);
  // The same, but the axis must have a size, so rank 0 is an error.
  std::optional<int64_t> AxisWithSize(const TensorType& input, int64_t axis) {
    return Rank({"input", input}, 1, kMaxRank) ? Axis(input, axis) : std::nullopt;
  }
  // A bit for each of the axes, which must differ.
  std::optional<uint64_t> AxisSet(const TensorType& input, Axes axes);
  bool Rank(Named operand, int64_t least, int64_t most);
  bool Rank(Named operand, int64_t rank) { return Rank(operand, rank, rank); }

  // The operand if it has that rank, and else a tensor of that rank with unknown sizes.
  TensorType WithRank(Named operand, int64_t rank) {
    return Rank(operand, rank) ? operand.type : TensorType(operand.type.dtype, Shape(rank));
  }

  // These record their own errors too, and give false only if they did.

  bool HasShape(Named operand, Dims shape, ErrorKind kind = ErrorKind::kSizeMismatch);
  // No axis from `first` on has size 0.
  bool NotEmpty(Named operand, int64_t first);
  // The input has as many channels, or other units, as the weight expects.
  bool Channels(Named input, Dim given, Named weight, Dim expected, std::string_view unit);
  // A stride, a count or the like has at least this value.
  bool Setting(std::string_view name, Dim value, int64_t least);
  bool HasDType(Named operand, bool (*accepts)(DType), std::string_view expected);
  bool SameDType(Named a, Named b);
  // Complex numbers pass too.
  bool Floating(Named operand);
  // int64 or int32.
  bool IndexDType(Named operand);

 private:
  void Record(ErrorKind kind, Blame operands, std::initializer_list<std::string_view> pieces);

  Conditions& conditions_;
  std::optional<ShapeError> error_;
};

// The most results that one operation gives. More are unknown.
inline constexpr int64_t kMaxResults = 1 << 16;

// The more telling of two sizes that were required to be equal.
Dim Unify(Dim a, Dim b);

// For a set from Check::AxisSet.
inline bool Contains(uint64_t set, int64_t axis) { return (set >> axis & 1) != 0; }

// These two take an axis from Check::Axis, so a tensor of rank 0 has one element along it.
inline Dim SizeAlong(const TensorType& input, int64_t axis) {
  return input.rank() == 0 ? 1 : input[axis];
}
inline TensorType WithSize(TensorType input, int64_t axis, Dim size) {
  if (input.rank() > 0) input.shape[axis] = size;
  return input;
}

inline bool IsBool(DType dtype) { return dtype == DType::kBool; }
// In some places PyTorch still takes bytes for bools.
inline bool IsMask(DType dtype) { return dtype == DType::kBool || dtype == DType::kUint8; }

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_CHECK_H_

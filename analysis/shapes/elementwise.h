// Broadcasting and the promotion of dtypes.

#ifndef SPOREPORT_ANALYSIS_SHAPES_ELEMENTWISE_H_
#define SPOREPORT_ANALYSIS_SHAPES_ELEMENTWISE_H_

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

DType PromoteTypes(DType a, DType b);
// Of tensors that all count alike, as in a concatenation. Unknown if any is.
std::optional<DType> PromoteAll(Tensors tensors);
// Whether a result of type `from` may be written to a tensor of type `to`.
bool CanCast(DType from, DType to);
// Bools and integers become float32.
std::optional<DType> AsFloating(std::optional<DType> dtype);
// Complex types become the type of their parts.
std::optional<DType> AsReal(std::optional<DType> dtype);
// Bools and integers become int64, as in a sum.
std::optional<DType> Accumulated(std::optional<DType> dtype);

// An operand of an elementwise operation.
struct Element {
  Element(TensorType tensor) : type(std::move(tensor)) {}  // NOLINT: a tensor is an operand.
  // A Python number: kBool, kInt64, kFloat64 or kComplex128, if its kind is known.
  static Element Number(std::optional<DType> dtype);

  TensorType type;
  bool is_number = false;
};

// Tensors with dimensions count first, then those of rank 0, then numbers: a later group matters
// only if it is of a higher category (bool, integer, floating, complex).
std::optional<DType> ResultType(std::span<const Element> operands);

// The common shape, with no dtype. Of two sizes that are not constant, or one such and a constant
// other than 1, neither is taken to be stretched: their equality becomes a condition.
TensorType Broadcast(Check& check, const TensorType& a, const TensorType& b);
// The same for all but the last `a_rest` and `b_rest` axes, which are left out.
TensorType BroadcastLeading(Check& check, Named a, Named b, int64_t a_rest, int64_t b_rest);
// Nothing if the sizes clash. It records no error.
std::optional<Dim> BroadcastSize(Check& check, Dim a, Dim b);
// Checks that `source` can be stretched to `target`'s shape.
bool BroadcastsTo(Check& check, Named source, Named target);

enum class ElementwiseKind : uint8_t {
  kPromote,   // add, mul, maximum
  kSubtract,  // As kPromote, but takes no bools
  kFloating,  // div, exp, atan2: integers give float32
  kCompare,   // eq, logical_and, isnan: gives bool
  kBitwise,   // As kPromote, but takes only integers and bools
};
TensorType Elementwise(Check& check, ElementwiseKind kind, std::span<const Element> operands);
// The same, written to the first operand, whose shape and dtype must be able to take the result.
TensorType ElementwiseInPlace(Check& check, ElementwiseKind kind,
                              std::span<const Element> operands);
TensorType Where(Check& check, const TensorType& condition, const Element& a, const Element& b);
// Out of place, the input is stretched too.
TensorType MaskedFill(Check& check, const TensorType& input, const TensorType& mask, bool in_place);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_ELEMENTWISE_H_

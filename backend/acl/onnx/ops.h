// ONNX's common operators, in the form that the builder's operator set has for them.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_OPS_H_
#define SPOREPORT_BACKEND_ACL_ONNX_OPS_H_

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/acl/onnx/builder.h"

namespace sporeport::acl::onnx {

// A tensor, or a number that takes the dtype of the tensor beside it.
struct Term {
  Term(Wire wire) : wire(wire) {}          // NOLINT: formulas mix the two.
  Term(double number) : number(number) {}  // NOLINT

  Wire wire;
  double number = 0;
};

Wire operator+(Term a, Term b);
Wire operator-(Term a, Term b);
Wire operator*(Term a, Term b);
// Integers round towards zero.
Wire operator/(Term a, Term b);
Wire operator<(Term a, Term b);
Wire operator>(Term a, Term b);
Wire operator<=(Term a, Term b);
Wire operator>=(Term a, Term b);
Wire Equal(Term a, Term b);
Wire operator&(Wire a, Wire b);
Wire operator|(Wire a, Wire b);
Wire operator^(Wire a, Wire b);
Wire operator~(Wire a);
Wire Where(Wire condition, Term a, Term b);
Wire Max(Term a, Term b);
Wire Min(Term a, Term b);
// These two round as Python does.
Wire FloorDivide(Wire a, Wire b);
Wire Remainder(Wire a, Wire b);
Wire IsNan(Wire x);
Wire Atan2(Wire y, Wire x);
Wire Hypot(Wire a, Wire b);
// The dtype of the parts of a complex number. Any other stays.
DType PartType(DType dtype);
// An operator that keeps the dtype and the shape.
Wire Map(std::string_view type, Wire x, Attributes attributes = {});

// An integer that is a constant where it can be, and else an int64 tensor of rank 0.
struct Size {
  Size(int64_t value = 0) : value(value) {}  // NOLINT: a number is a size.
  explicit Size(Wire wire) : wire(wire) {}

  std::optional<int64_t> constant() const { return wire ? std::nullopt : std::optional(value); }
  Wire ToWire(Builder& builder) const { return wire ? wire : builder.Integer(value); }

  int64_t value = 0;
  Wire wire;
};
using Sizes = std::vector<Size>;

// As the end of a slice: past the last element.
inline constexpr int64_t kEnd = std::numeric_limits<int64_t>::max();

Size operator+(Size a, Size b);
Size operator-(Size a, Size b);
Size operator*(Size a, Size b);
// For operands that are not negative.
Size operator/(Size a, Size b);
Size CeilDivide(Size a, Size b);
Size AtLeast(Size a, Size b);
Size AtMost(Size a, Size b);
Size Product(const Sizes& sizes);
Size SizeOf(Wire x, int64_t axis);
Sizes SizesOf(Wire x);
Sizes ToSizes(const Ints& values);
// Nothing unless all are constants.
std::optional<Ints> ToInts(const Sizes& sizes);
// An int64 tensor of rank 1.
Wire Pack(Builder& builder, const Sizes& sizes);
// first, first + 1... up to but without `last`.
Ints Sequence(int64_t first, int64_t last);
// The int64 tensor 0, 1... `count` - 1.
Wire Range(Builder& builder, Size count);

Wire Reshape(Wire x, const Sizes& shape);
Wire Unsqueeze(Wire x, const Ints& axes);
Wire Squeeze(Wire x, const Ints& axes);
Wire Transpose(Wire x, const Ints& order);
Wire SwapAxes(Wire x, int64_t a, int64_t b);
Wire Concat(const Wires& parts, int64_t axis);
Wire Stack(Wires parts, int64_t axis);
Wire Slice(Wire x, int64_t axis, Size start, Size end, int64_t step = 1);
Wire Gather(Wire x, Wire indices, int64_t axis);
Wire Expand(Wire x, const Sizes& shape);
// `x` broadcast with the shape of `model`.
Wire ExpandAs(Wire x, Wire model);
// `pads` has the amount before each axis, and then that after each.
Wire Pad(Wire x, const Sizes& pads, std::string_view mode = "constant", Wire value = {});
// `type` is "ReduceSum" or the like. With no axes, it reduces nothing.
Wire Reduce(std::string_view type, Wire x, const Ints& axes, bool keep);
// A vector with a value for each channel, made to broadcast along axis 1 of `rank` axes.
Wire PerChannel(Wire values, int64_t rank);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_OPS_H_

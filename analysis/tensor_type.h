// A tensor's dtype and shape, unpacked from its interned value for the shape functions.

#ifndef SPOREPORT_ANALYSIS_TENSOR_TYPE_H_
#define SPOREPORT_ANALYSIS_TENSOR_TYPE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "analysis/dimension.h"
#include "analysis/value.h"
#include "core/dtype.h"

namespace sporeport::analysis {

using Shape = std::vector<Dim>;
using Dims = std::span<const Dim>;

// The most dimensions that a tensor may have.
inline constexpr int64_t kMaxRank = 64;

// "[2,3]".
std::string ShapeToString(Dims shape);

// The default is a tensor of which nothing is known.
struct TensorType {
  TensorType() = default;
  // Of unknown rank.
  explicit TensorType(std::optional<DType> dtype) : dtype(dtype) {}
  TensorType(std::optional<DType> dtype, Shape shape)
      : dtype(dtype), ranked(true), shape(std::move(shape)) {}

  // Of a tensor, an array or a reference. Of anything else, nothing is known.
  static TensorType Of(ValueTable& values, Value value);
  Value ToValue(ValueTable& values, ValueKind kind = ValueKind::kTensor) const;

  // Only if it is ranked. A negative axis counts from the end.
  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  Dim operator[](int64_t axis) const { return shape[axis < 0 ? axis + rank() : axis]; }

  Dim element_count() const { return ranked ? Product(shape) : Dim(); }
  // Whether the dtype, the rank and every dimension are known, if only as expressions.
  bool is_complete() const;
  TensorType WithDType(std::optional<DType> other) const;
  // "float32[N,3,?]", "float32[...]", "?[2]".
  std::string ToString() const;
  template <typename Sink>
  friend void AbslStringify(Sink& sink, const TensorType& type) {
    sink.Append(type.ToString());
  }
  friend bool operator==(const TensorType&, const TensorType&) = default;

  std::optional<DType> dtype;
  bool ranked = false;
  Shape shape;
};

// What is true of both.
TensorType Join(const TensorType& a, const TensorType& b);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_TENSOR_TYPE_H_

// NumPy's arrays, scalars and dtypes as values of the machine.

#ifndef SPOREPORT_FRONTEND_INTERPRET_LIBRARY_ARRAY_H_
#define SPOREPORT_FRONTEND_INTERPRET_LIBRARY_ARRAY_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "analysis/tensor_type.h"
#include "core/dtype.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret::library {

// The contents of larger arrays are not kept.
inline constexpr int64_t kMaxKnownElements = 512;

struct Array {
  analysis::TensorType type;
  // In row-major order. Each is a Python number, known or not.
  std::optional<std::vector<Ref>> contents;
};

// Null for anything but a NumPy array.
Tensor* AsArray(Machine& m, Ref value);
// What `numpy.asarray` makes of an array, a tensor, a number or nested sequences of these. Nothing
// for other values, which NumPy would hold as objects.
std::optional<Array> ReadArray(Machine& m, Ref value);
// Casts the contents to the dtype.
Ref NewArray(Machine& m, Array array);
// As NewArray, but rank 0 gives a scalar, as NumPy's operations do.
Ref NewArrayOrScalar(Machine& m, Array array);

// An array that shares the elements of `base` at these places of its contents, so that a write to
// either shows in both. Rank 0 gives a scalar.
Ref NewView(Machine& m, Ref base, const analysis::TensorType& type,
            const std::optional<std::vector<int64_t>>& places);
// Writes to these places of an array's contents; without both, forgets its contents.
void WriteElements(Machine& m, Tensor* array, const std::optional<std::vector<int64_t>>& places,
                   const std::optional<std::vector<Ref>>& elements);

// A scalar is an instance of a subclass of int or float, which `Unbox` opens. Nothing for others.
std::optional<DType> ScalarDType(Ref value);
// `numpy.float32`. Its `data` is the dtype plus 1.
Class* ScalarClass(Machine& m, DType dtype);
// What NumPy reads as a dtype: its own, a scalar class, `int`, `float`, `bool` or a name.
std::optional<DType> ReadDType(Machine& m, Ref value);
// NumPy's promotion, which differs from PyTorch's: int64 and float32 give float64.
std::optional<DType> Promote(std::optional<DType> a, std::optional<DType> b);

// The sizes, if all are constant and the array is small enough for its contents to be kept.
std::optional<std::vector<int64_t>> SmallShape(const analysis::TensorType& type);
// The places of a strided walk in row-major order.
std::vector<int64_t> Walk(std::span<const int64_t> sizes, std::span<const int64_t> strides,
                          int64_t start = 0);
std::vector<int64_t> StridesOf(std::span<const int64_t> sizes);
// The contents, stretched to a shape to which they broadcast.
std::optional<std::vector<Ref>> Stretch(const Array& array, const analysis::TensorType& to);

}  // namespace sporeport::interpret::library

#endif  // SPOREPORT_FRONTEND_INTERPRET_LIBRARY_ARRAY_H_

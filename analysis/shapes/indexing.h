// Subscripts, and the operations that read or write by index.

#ifndef SPOREPORT_ANALYSIS_SHAPES_INDEXING_H_
#define SPOREPORT_ANALYSIS_SHAPES_INDEXING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

// An absent bound is the end of the axis.
struct Slice {
  std::optional<Dim> start;
  std::optional<Dim> stop;
  Dim step = 1;
};
struct NewAxis {};
struct Ellipsis {};
// A tensor of integers or a mask. A list is the tensor that it would make, and True or False is a
// mask of rank 0.
struct TensorIndex {
  TensorType type;
  // Of a mask, how many entries are true.
  Dim selected;
  // Of integers, the least and the greatest.
  Dim least;
  Dim greatest;
};
using IndexItem = std::variant<Dim, Slice, NewAxis, Ellipsis, TensorIndex>;

// By Python's rules, so the step may be negative. It is not 0.
Dim SliceLength(Dim size, const Slice& slice);

// NumPy and MindSpore take negative steps. PyTorch does not.
enum class Steps : bool { kPositive, kAny };
// input[items...]
TensorType Subscript(Check& check, const TensorType& input, std::span<const IndexItem> items,
                     Steps steps = Steps::kPositive);
// Checks input[items...] = value. A null value is a number.
void AssignSubscript(Check& check, const TensorType& input, std::span<const IndexItem> items,
                     const TensorType* value, Steps steps = Steps::kPositive);

// The axis counts from the start.
void CheckIndex(Check& check, const TensorType& input, int64_t axis, Dim index);
TensorType Select(Check& check, const TensorType& input, int64_t axis, Dim index);
TensorType Narrow(Check& check, const TensorType& input, int64_t axis, Dim start, Dim length);
TensorType IndexSelect(Check& check, const TensorType& input, int64_t axis,
                       const TensorType& index);
// Puts all of the index's axes in the place of one: numpy.take, and MindSpore's Gather.
TensorType Take(Check& check, const TensorType& input, int64_t axis, const TensorType& index);
// torch.gather: the result has the index's shape.
TensorType Gather(Check& check, const TensorType& input, int64_t axis, const TensorType& index);
// A null source is a number.
TensorType Scatter(Check& check, const TensorType& input, int64_t axis, const TensorType& index,
                   const TensorType* source);
// index_add and index_copy.
TensorType IndexUpdate(Check& check, const TensorType& input, int64_t axis, const TensorType& index,
                       const TensorType& source);
TensorType MaskedSelect(Check& check, const TensorType& input, const TensorType& mask);
TensorType Embedding(Check& check, const TensorType& indices, const TensorType& weight);
// With -1 classes, their number depends on the data.
TensorType OneHot(Check& check, const TensorType& indices, Dim classes);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_INDEXING_H_

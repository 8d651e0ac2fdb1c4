// Operations that give the same elements another shape, or repeat them.

#ifndef SPOREPORT_ANALYSIS_SHAPES_LAYOUT_H_
#define SPOREPORT_ANALYSIS_SHAPES_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

// A new tensor, whose sizes must not be negative.
TensorType Create(Check& check, std::optional<DType> dtype, Dims sizes);
// The length of Python's range(start, stop, step). The step is not 0.
Dim RangeLength(Dim start, Dim stop, Dim step);

// One size may be -1.
TensorType Reshape(Check& check, const TensorType& input, Dims sizes);
TensorType Flatten(Check& check, const TensorType& input, int64_t first, int64_t last);
TensorType Unflatten(Check& check, const TensorType& input, int64_t axis, Dims sizes);
// Drops those of the axes that have size 1. A symbolic size is kept, on condition that it is not 1.
TensorType Squeeze(Check& check, const TensorType& input, Axes axes);
TensorType SqueezeAll(Check& check, const TensorType& input);
TensorType Unsqueeze(Check& check, const TensorType& input, int64_t axis);

TensorType Permute(Check& check, const TensorType& input, Axes order);
TensorType SwapAxes(Check& check, const TensorType& input, int64_t a, int64_t b);
TensorType MoveAxes(Check& check, const TensorType& input, Axes sources, Axes destinations);
TensorType ReverseAxes(const TensorType& input);

// -1 keeps a size.
TensorType Expand(Check& check, const TensorType& input, Dims sizes);
// Repeat needs a count for every axis. Tile takes missing leading counts to be 1.
TensorType Repeat(Check& check, const TensorType& input, Dims counts);
TensorType Tile(Check& check, const TensorType& input, Dims counts);
// Without an axis, the input is flattened.
TensorType RepeatInterleave(Check& check, const TensorType& input, Dim count,
                            std::optional<int64_t> axis);

TensorType Diagonal(Check& check, const TensorType& input, Dim offset, int64_t a, int64_t b);
// A vector becomes a matrix, and a matrix gives its diagonal.
TensorType Diag(Check& check, const TensorType& input, Dim offset);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_LAYOUT_H_

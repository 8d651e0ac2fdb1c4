// Joining tensors, and cutting them apart.

#ifndef SPOREPORT_ANALYSIS_SHAPES_JOINING_H_
#define SPOREPORT_ANALYSIS_SHAPES_JOINING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

TensorType Concat(Check& check, Tensors tensors, int64_t axis);
TensorType Stack(Check& check, Tensors tensors, int64_t axis);

// Nothing if the number of pieces is unknown, or after an error that leaves it so.
using Pieces = std::optional<std::vector<TensorType>>;

// Pieces of `size`, of which the last may be smaller.
Pieces Split(Check& check, const TensorType& input, Dim size, int64_t axis);
Pieces SplitSizes(Check& check, const TensorType& input, Dims sizes, int64_t axis);
// At most `count` pieces. Of a symbolic size, exactly `count`, on condition that there are so many.
Pieces Chunk(Check& check, const TensorType& input, Dim count, int64_t axis);
// Exactly `count` pieces, whose sizes differ by at most 1.
Pieces SplitEvenly(Check& check, const TensorType& input, Dim count, int64_t axis);
Pieces SplitAt(Check& check, const TensorType& input, Dims positions, int64_t axis);
Pieces Unbind(Check& check, const TensorType& input, int64_t axis);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_JOINING_H_

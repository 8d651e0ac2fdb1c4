// Reductions and selections along axes. Results keep the input's dtype unless they say so.

#ifndef SPOREPORT_ANALYSIS_SHAPES_REDUCTIONS_H_
#define SPOREPORT_ANALYSIS_SHAPES_REDUCTIONS_H_

#include <cstdint>
#include <optional>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

enum class ReduceKind : uint8_t {
  kSum,      // sum, prod: bools and integers give int64
  kMean,     // mean, var, norm: takes only floating types
  kExtreme,  // max, amin, median: takes no empty axis
  kIndex,    // argmax: as kExtreme, and gives int64
  kLogical,  // any, all: gives bool
  kPlain,    // No checks on dtype or size
};
// No axes means all of them.
TensorType Reduce(Check& check, ReduceKind kind, const TensorType& input, Axes axes, bool keep);
// Checks the axes of an operation that keeps the shape: cumsum, sort, flip, roll.
TensorType AlongAxes(Check& check, const TensorType& input, Axes axes);
TensorType TopK(Check& check, const TensorType& input, Dim k, int64_t axis);
// Halves an axis, as a gated linear unit does.
TensorType Halve(Check& check, const TensorType& input, int64_t axis);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_REDUCTIONS_H_

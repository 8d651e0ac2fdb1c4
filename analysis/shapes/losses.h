// Loss functions. `reduce` is false for a loss for each element. A weight may be null.

#ifndef SPOREPORT_ANALYSIS_SHAPES_LOSSES_H_
#define SPOREPORT_ANALYSIS_SHAPES_LOSSES_H_

#include <cstdint>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

// Input and target broadcast: L1, squared error, Huber, Kullback-Leibler.
TensorType PointwiseLoss(Check& check, const TensorType& input, const TensorType& target,
                         bool reduce);
// Input and target have one shape. On probabilities, they also have one dtype.
TensorType BinaryCrossEntropy(Check& check, const TensorType& input, const TensorType& target,
                              const TensorType* weight, bool with_logits, bool reduce);
// The input is [C] or [N, C, ...], and the target holds class indices.
TensorType NegativeLogLikelihood(Check& check, const TensorType& input, const TensorType& target,
                                 const TensorType* weight, bool reduce);
// The same, but a target of the input's shape holds probabilities.
TensorType CrossEntropy(Check& check, const TensorType& input, const TensorType& target,
                        const TensorType* weight, bool reduce);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_LOSSES_H_

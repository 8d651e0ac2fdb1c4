// Layers that keep their input's shape, and check it. A null pointer is an absent operand.

#ifndef SPOREPORT_ANALYSIS_SHAPES_NORMALIZATION_H_
#define SPOREPORT_ANALYSIS_SHAPES_NORMALIZATION_H_

#include <cstdint>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

// The operands of a normalization that have one entry for each channel.
struct ChannelOperands {
  const TensorType* weight = nullptr;
  const TensorType* bias = nullptr;
  const TensorType* mean = nullptr;
  const TensorType* variance = nullptr;
};

// These take [N, C, ...]. The ranks that a layer allows are for its caller to check.
TensorType BatchNorm(Check& check, const TensorType& input, const ChannelOperands& operands,
                     bool training);
TensorType InstanceNorm(Check& check, const TensorType& input, const ChannelOperands& operands,
                        bool use_input_statistics);
TensorType GroupNorm(Check& check, const TensorType& input, Dim groups, const TensorType* weight,
                     const TensorType* bias);
TensorType PRelu(Check& check, const TensorType& input, const TensorType& weight);
// RMS normalization too.
TensorType LayerNorm(Check& check, const TensorType& input, Dims normalized,
                     const TensorType* weight, const TensorType* bias);
// Its logarithm too.
TensorType Softmax(Check& check, const TensorType& input, int64_t axis);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_NORMALIZATION_H_

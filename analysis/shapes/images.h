// Padding, resizing and other rearrangements of images.

#ifndef SPOREPORT_ANALYSIS_SHAPES_IMAGES_H_
#define SPOREPORT_ANALYSIS_SHAPES_IMAGES_H_

#include <cstdint>
#include <optional>
#include <span>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

enum class PadMode : uint8_t { kConstant, kReflect, kReplicate, kCircular };
// `pads` is a pair (before, after) for the last axis, then one for the axis before it, and so on.
TensorType Pad(Check& check, const TensorType& input, Dims pads, PadMode mode);

enum class ResizeMode : uint8_t { kNearest, kArea, kLinear, kBilinear, kBicubic, kTrilinear };
// With `for_all`, the list has one entry, which stands for every spatial axis.
TensorType ResizeTo(Check& check, const TensorType& input, Dims sizes, bool for_all,
                    ResizeMode mode);
// An absent factor is unknown.
TensorType ResizeBy(Check& check, const TensorType& input,
                    std::span<const std::optional<double>> factors, bool for_all, ResizeMode mode);
// floor(size * factor). Of a symbolic size, known only if the factor is a binary fraction.
Dim Scale(Dim size, double factor);

TensorType PixelShuffle(Check& check, const TensorType& input, Dim factor);
TensorType PixelUnshuffle(Check& check, const TensorType& input, Dim factor);
TensorType ChannelShuffle(Check& check, const TensorType& input, Dim groups);
TensorType GridSample(Check& check, const TensorType& input, const TensorType& grid);
TensorType AffineGrid(Check& check, const TensorType& theta, Dims size);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_IMAGES_H_

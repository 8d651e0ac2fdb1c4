// Operations that slide a window over the last axes of [N, C, ...] or [C, ...].

#ifndef SPOREPORT_ANALYSIS_SHAPES_WINDOWS_H_
#define SPOREPORT_ANALYSIS_SHAPES_WINDOWS_H_

#include <cstdint>
#include <optional>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

enum class Padding : uint8_t {
  kExplicit,
  kSame,  // Whatever makes the output ceil(size / stride). PyTorch allows it only for stride 1
};

// Each list has one size for each spatial axis, or one for all, or is empty for its default.
struct Window {
  int64_t spatial_rank = 2;
  Shape kernel;          // A convolution takes it from its weight.
  Shape stride;          // 1, but in pooling the kernel.
  Shape padding;         // 0.
  Shape padding_after;   // As `padding`.
  Shape dilation;        // 1.
  Shape output_padding;  // 0. Only for transposed convolutions.
  Padding padding_mode = Padding::kExplicit;
  bool ceil_mode = false;  // Only for pooling.
  // MindSpore's pooling has no limit on padding. PyTorch's is half of the kernel.
  bool limit_padding = true;
};

// The weight is [out, in / groups, kernel...]. The bias may be null.
TensorType Convolution(Check& check, const TensorType& input, const TensorType& weight,
                       const TensorType* bias, const Window& window, Dim groups);
// The weight is [in, out / groups, kernel...].
TensorType TransposedConvolution(Check& check, const TensorType& input, const TensorType& weight,
                                 const TensorType* bias, const Window& window, Dim groups);

enum class PoolKind : uint8_t { kMax, kAverage };
TensorType Pool(Check& check, PoolKind kind, const TensorType& input, const Window& window);
// `sizes` has one entry for each spatial axis. An absent one keeps the input's size.
TensorType AdaptivePool(Check& check, PoolKind kind, const TensorType& input,
                        std::span<const std::optional<Dim>> sizes);
// `sizes` is empty, or the spatial sizes of the result.
TensorType MaxUnpool(Check& check, const TensorType& input, const TensorType& indices,
                     const Window& window, Dims sizes);

// [N, C, H, W] to [N, C * kernel, blocks], and back.
TensorType Unfold(Check& check, const TensorType& input, const Window& window);
TensorType Fold(Check& check, const TensorType& input, Dims sizes, const Window& window);
// Tensor.unfold: windows along one axis, whose contents become a new last axis.
TensorType SlidingWindows(Check& check, const TensorType& input, int64_t axis, Dim size, Dim step);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_WINDOWS_H_

#include "analysis/shapes/windows.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace sporeport::analysis::shapes {
namespace {

// A Window's settings for one axis.
struct WindowAxis {
  Dim kernel;
  Dim stride;
  Dim before;
  Dim after;
  Dim dilation;
  Dim output_padding;

  // From the first element under the kernel to the last.
  Dim extent() const { return dilation * (kernel - 1) + 1; }
};
using WindowAxes = std::vector<WindowAxis>;

enum class DefaultStride : bool { kOne, kKernel };

// Nothing after an error.
std::optional<WindowAxes> Resolve(Check& check, const Window& window, Dims kernel,
                                  DefaultStride default_stride) {
  WindowAxes axes;
  bool is_valid = true;
  for (int64_t i = 0; i < window.spatial_rank; ++i) {
    const auto read = [&](std::string_view name, Dims sizes, Dim fallback, int64_t least) {
      if (sizes.size() > 1 && std::ssize(sizes) != window.spatial_rank) {
        check.Fail(ErrorKind::kArgument, {}, "the ", name, " has ", sizes.size(), " values for ",
                   window.spatial_rank, " spatial dimensions");
        is_valid = false;
        return Dim();
      }
      const Dim size = sizes.empty() ? fallback : sizes[sizes.size() == 1 ? 0 : i];
      is_valid &= check.Setting(name, size, least);
      return size;
    };
    WindowAxis& axis = axes.emplace_back();
    axis.kernel = read("kernel size", kernel, Dim(), 1);
    axis.stride =
        read("stride", window.stride, default_stride == DefaultStride::kOne ? 1 : axis.kernel, 1);
    axis.before = read("padding", window.padding, 0, 0);
    axis.after = read("padding", window.padding_after, axis.before, 0);
    axis.dilation = read("dilation", window.dilation, 1, 1);
    axis.output_padding = read("output padding", window.output_padding, 0, 0);
  }
  return is_valid ? std::optional(std::move(axes)) : std::nullopt;
}

// How many places the window takes along the input's axis, which counts from the end.
Dim CountPlaces(Check& check, const TensorType& input, int64_t place, const WindowAxis& axis,
                const Window& window) {
  const Dim size = input[place];
  if (window.padding_mode == Padding::kSame) return CeilDiv(size, axis.stride);
  const Dim padded = size + axis.before + axis.after;
  Dim last_start = padded - axis.extent();
  // Rounding up adds a window, unless it would start beyond the input.
  if (window.ceil_mode) last_start = Min(last_start + axis.stride, size + axis.before) - 1;
  if (check.AtLeast(last_start, 0)) return FloorDiv(last_start, axis.stride) + 1;
  check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", input.rank() + place,
             " has size ", padded, padded == size ? "" : " with its padding",
             ", but the window spans ", axis.extent());
  return {};
}

// The input with each spatial size replaced by the number of the window's places.
TensorType Slide(Check& check, const TensorType& input, const WindowAxes& axes,
                 const Window& window) {
  TensorType result = input;
  for (int64_t place = -window.spatial_rank; place < 0; ++place) {
    result.shape.end()[place] = CountPlaces(check, input, place, axes.end()[place], window);
  }
  return result;
}

bool IsImage(Check& check, const TensorType& input, int64_t spatial_rank) {
  return check.Rank({"input", input}, spatial_rank + 1, spatial_rank + 2);
}

// Only the batch may be empty.
bool IsFilledImage(Check& check, const TensorType& input, int64_t spatial_rank) {
  return IsImage(check, input, spatial_rank) &&
         check.NotEmpty({"input", input}, input.rank() - spatial_rank - 1);
}

// The size whose windows have `count` places, with nothing left over.
Dim Spread(Dim count, const WindowAxis& axis) {
  return (count - 1) * axis.stride - axis.before - axis.after + axis.extent();
}

TensorType SlideBack(Check& check, const TensorType& input, const WindowAxes& axes,
                     const Window& window) {
  TensorType result = input;
  for (int64_t place = -window.spatial_rank; place < 0; ++place) {
    const WindowAxis& axis = axes.end()[place];
    if (input.element_count() != 0 &&
        !check.AtLeast(Max(axis.stride, axis.dilation), axis.output_padding + 1)) {
      check.Fail(ErrorKind::kArgument, {}, "the output padding ", axis.output_padding,
                 " must be less than the stride or the dilation");
    }
    Dim size = window.padding_mode == Padding::kSame
                   ? input[place] * axis.stride
                   : Spread(input[place], axis) + axis.output_padding;
    // Whether a size of 0 raises depends on the kernel that is chosen.
    if (!check.AtLeast(size, 0)) {
      check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", input.rank() + place,
                 " of the result would have size ", size);
      size = Dim();
    }
    result.shape.end()[place] = size;
  }
  return result;
}

TensorType Convolve(Check& check, const TensorType& input, const TensorType& given_weight,
                    const TensorType* bias, const Window& window, Dim groups, bool transposed) {
  const int64_t rank = window.spatial_rank;
  const bool is_image = IsImage(check, input, rank);
  const TensorType weight = check.WithRank({"weight", given_weight}, rank + 2);
  const TensorType unknown(!input.dtype                                   ? weight.dtype
                           : !weight.dtype || weight.dtype == input.dtype ? input.dtype
                                                                          : std::nullopt);
  const auto axes = Resolve(check, window, Dims(weight.shape).subspan(2), DefaultStride::kOne);
  if (!axes || !check.Setting("number of groups", groups, 1)) return unknown;
  if (!check.Divisible(weight[0], groups) || !check.AtLeast(weight[0], 1)) {
    check.Fail(ErrorKind::kDivisibility, {{"weight", weight}}, "the weight's ", weight[0],
               " channels do not make ", groups, " equal groups");
  }
  const Dim channels = transposed ? weight[1] * groups : weight[0];
  if (bias != nullptr) check.HasShape({"bias", *bias}, {{channels}}, ErrorKind::kChannels);
  if (!is_image) return unknown;

  check.Channels({"input", input}, input[-rank - 1], {"weight", weight},
                 transposed ? weight[0] : weight[1] * groups, "channels");
  // An empty batch, or one without channels, skips the kernel and its checks.
  if (input[0] != 0 && input[-rank - 1] != 0) {
    check.NotEmpty({"input", input}, input.rank() - rank);
    check.SameDType({"input", input}, {"weight", weight});
  }
  TensorType result = (transposed ? SlideBack : Slide)(check, input, *axes, window);
  result.shape.end()[-rank - 1] = input[-rank - 1] == 0 ? Dim() : channels;
  return result.WithDType(unknown.dtype);
}

Dim KernelElements(const WindowAxes& axes) {
  Dim count = 1;
  for (const WindowAxis& axis : axes) count = count * axis.kernel;
  return count;
}

}  // namespace

TensorType Convolution(Check& check, const TensorType& input, const TensorType& weight,
                       const TensorType* bias, const Window& window, Dim groups) {
  return Convolve(check, input, weight, bias, window, groups, /*transposed=*/false);
}

TensorType TransposedConvolution(Check& check, const TensorType& input, const TensorType& weight,
                                 const TensorType* bias, const Window& window, Dim groups) {
  return Convolve(check, input, weight, bias, window, groups, /*transposed=*/true);
}

TensorType Pool(Check& check, PoolKind kind, const TensorType& input, const Window& window) {
  const auto axes = Resolve(check, window, window.kernel, DefaultStride::kKernel);
  if (!axes || !IsFilledImage(check, input, window.spatial_rank)) return TensorType(input.dtype);
  for (int64_t place = -window.spatial_rank; place < 0; ++place) {
    const WindowAxis& axis = axes->end()[place];
    if (window.limit_padding && !check.AtLeast(axis.kernel, axis.before * 2)) {
      check.Fail(ErrorKind::kArgument, {}, "the padding ", axis.before,
                 " is more than half of the kernel size ", axis.kernel);
    }
    if (window.limit_padding && kind == PoolKind::kAverage && window.spatial_rank == 3 &&
        !check.AtLeast(input[place], axis.kernel)) {
      check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", input.rank() + place,
                 " has size ", input[place], ", but the window spans ", axis.kernel);
    }
  }
  return Slide(check, input, *axes, window);
}

TensorType AdaptivePool(Check& check, PoolKind kind, const TensorType& input,
                        std::span<const std::optional<Dim>> sizes) {
  const int64_t rank = std::ssize(sizes);
  // Averaging down to one element is a mean over the last axes, which may be empty. Over
  // several axes it takes any rank.
  bool may_be_mean = kind == PoolKind::kAverage;
  for (int64_t place = -rank; place < 0; ++place) {
    const Dim own = input.rank() >= rank ? input[place] : Dim();
    may_be_mean &= Equal(sizes.end()[place].value_or(own), 1) != false;
  }
  if (may_be_mean && rank > 1 ? !check.Rank({"input", input}, rank + 1, kMaxRank)
                              : !IsImage(check, input, rank)) {
    return TensorType(input.dtype);
  }
  if (!may_be_mean) check.NotEmpty({"input", input}, input.rank() - rank);
  TensorType result = input;
  for (int64_t place = -rank; place < 0; ++place) {
    const std::optional<Dim> size = sizes.end()[place];
    if (size) result.shape.end()[place] = check.Setting("output size", *size, 0) ? *size : Dim();
  }
  return result;
}

TensorType MaxUnpool(Check& check, const TensorType& input, const TensorType& indices,
                     const Window& window, Dims sizes) {
  const auto axes = Resolve(check, window, window.kernel, DefaultStride::kKernel);
  if (!axes || !IsImage(check, input, window.spatial_rank)) return TensorType(input.dtype);
  check.NotEmpty({"input", input}, 1);
  check.HasShape({"tensor of indices", indices}, input.shape);
  if (!sizes.empty() && std::ssize(sizes) != window.spatial_rank) {
    return check.Fail(ErrorKind::kArgument, {}, "the output size has ", sizes.size(),
                      " values for ", window.spatial_rank, " spatial dimensions");
  }
  TensorType result = input;
  for (int64_t place = -window.spatial_rank; place < 0; ++place) {
    const WindowAxis& axis = axes->end()[place];
    const Dim natural = Spread(input[place], axis);
    const Dim size = sizes.empty() ? natural : sizes.end()[place];
    if (!check.AtLeast(size, natural - axis.stride + 1) ||
        !check.AtLeast(natural + axis.stride - 1, size)) {
      check.Fail(ErrorKind::kSizeMismatch, {{"input", input}}, "the output size ", size,
                 " is a stride or more away from ", natural);
    }
    result.shape.end()[place] = check.Setting("output size", size, 0) ? size : Dim();
  }
  return result;
}

TensorType Unfold(Check& check, const TensorType& input, const Window& window) {
  const auto axes = Resolve(check, window, window.kernel, DefaultStride::kOne);
  if (!axes || !IsFilledImage(check, input, window.spatial_rank)) return TensorType(input.dtype);
  TensorType result = Slide(check, input, *axes, window);
  const Dim blocks = Product(Dims(result.shape).last(window.spatial_rank));
  result.shape.resize(result.rank() - window.spatial_rank);
  result.shape.back() = result.shape.back() * KernelElements(*axes);
  result.shape.push_back(blocks);
  return result;
}

TensorType Fold(Check& check, const TensorType& input, Dims sizes, const Window& window) {
  const auto axes = Resolve(check, window, window.kernel, DefaultStride::kOne);
  if (!axes || !IsFilledImage(check, input, 1)) return TensorType(input.dtype);
  if (sizes.size() != 1 && std::ssize(sizes) != window.spatial_rank) {
    return check.Fail(ErrorKind::kArgument, {}, "the output size has ", sizes.size(),
                      " values for ", window.spatial_rank, " spatial dimensions");
  }
  const Dim elements = KernelElements(*axes);
  TensorType result = input;
  result.shape.pop_back();
  result.shape.back() = FloorDiv(input[-2], elements);
  if (!check.Divisible(input[-2], elements)) {
    check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "the input's ", input[-2],
               " channels are not a multiple of the kernel's ", elements, " elements");
    result.shape.back() = Dim();
  }
  for (int64_t i = 0; i < window.spatial_rank; ++i) result.shape.push_back(sizes[i % sizes.size()]);
  const TensorType places = Slide(check, result, *axes, window);
  const Dim blocks = Product(Dims(places.shape).last(window.spatial_rank));
  if (!check.Equal(input[-1], blocks)) {
    check.Fail(ErrorKind::kSizeMismatch, {{"input", input}, {"result", result}}, "the input has ",
               input[-1], " blocks, but the result has room for ", blocks);
  }
  return result;
}

TensorType SlidingWindows(Check& check, const TensorType& input, int64_t axis, Dim size, Dim step) {
  const std::optional<int64_t> place = check.Axis(input, axis);
  if (!place || !check.Setting("window size", size, 0) || !check.Setting("step", step, 1)) {
    return TensorType(input.dtype);
  }
  const Dim length = SizeAlong(input, *place);
  const bool fits = check.AtLeast(length, size);
  if (!fits) {
    check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", *place, " has size ", length,
               ", but the window spans ", size);
  }
  TensorType result = WithSize(input, *place, fits ? FloorDiv(length - size, step) + 1 : Dim());
  result.shape.push_back(size);
  return result;
}

}  // namespace sporeport::analysis::shapes

// Convolutions, pooling, normalization, padding, resizing and recurrent layers.

#include <algorithm>
#include <bit>
#include <vector>

#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/images.h"
#include "analysis/shapes/normalization.h"
#include "analysis/shapes/reductions.h"
#include "analysis/shapes/windows.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;
using shapes::Window;

// A setting may have entries for the batch and the channels too.
Shape Spatial(Call& c, Operand operand, int64_t rank) {
  Shape sizes = c.Sizes(operand);
  if (std::ssize(sizes) > rank) sizes.erase(sizes.begin(), sizes.end() - rank);
  return sizes;
}

void RequireChannelsFirst(Call& c, Operand format) {
  if (c.IsMode(format, "NHWC", 1)) c.GiveUp();
}

// `pads` has a pair for each spatial axis, and counts only in the mode "pad".
Window ClassicWindow(Call& c, int64_t rank, Operand strides, Operand mode, Operand pads) {
  RequireChannelsFirst(c, "format");
  Window window;
  window.spatial_rank = rank;
  window.limit_padding = false;
  window.stride = Spatial(c, strides, rank);
  if (c.IsMode(mode, "same", 1)) {
    window.padding_mode = shapes::Padding::kSame;
  } else if (c.IsMode(mode, "pad", 0) || c.IsMode(mode, "calculated", 0)) {
    const Shape pairs = c.Sizes(pads);
    if (pairs.size() == 1) window.padding = pairs;
    for (size_t i = 0; i + 1 < pairs.size(); i += 2) {
      window.padding.push_back(pairs[i]);
      window.padding_after.push_back(pairs[i + 1]);
    }
  }
  return window;
}

Window MintWindow(Call& c, int64_t rank, Operand strides, Operand padding) {
  Window window;
  window.spatial_rank = rank;
  window.limit_padding = false;
  window.stride = Spatial(c, strides, rank);
  window.padding = Spatial(c, padding, rank);
  return window;
}

Value Convolve(Call& c, int64_t rank, bool transposed) {
  Window window = ClassicWindow(c, rank, rank == 2 ? "stride" : "strides", "pad_mode", "pad");
  window.dilation = Spatial(c, rank == 2 ? "dilation" : "dilations", rank);
  if (transposed) window.output_padding = Spatial(c, "output_padding", rank);
  const auto convolve = transposed ? shapes::TransposedConvolution : shapes::Convolution;
  return c.Result(
      convolve(c.check, c.Tensor(0), c.Tensor(1), nullptr, window, c.IntOr("group", 1)));
}

Value ConvolveMint(Call& c, int64_t rank, bool transposed) {
  Window window = MintWindow(c, rank, 3, 4);
  window.dilation = Spatial(c, transposed ? 7 : 5, rank);
  if (transposed) window.output_padding = Spatial(c, 5, rank);
  const TensorType bias = c.Tensor(2);
  const auto convolve = transposed ? shapes::TransposedConvolution : shapes::Convolution;
  return c.Result(
      convolve(c.check, c.Tensor(0), c.Tensor(1), c.Has(2) ? &bias : nullptr, window, c.Size(6)));
}

// The result's shape is an operand.
Value ConvolveBack(Call& c) {
  RequireChannelsFirst(c, "format");
  const TensorType input = c.check.WithRank({"input", c.Tensor(0)}, 4);
  const TensorType weight = c.check.WithRank({"weight", c.Tensor(1)}, 4);
  c.check.Channels({"input", input}, input[1], {"weight", weight}, weight[0], "channels");
  return c.Result({input.dtype, c.Sizes(2)});
}

// The dtype is kept out of it, since MindSpore pools more of them than PyTorch does.
TensorType Pool(Call& c, Window window, Operand kernel) {
  window.kernel = Spatial(c, kernel, window.spatial_rank);
  const TensorType input = c.Tensor(0);
  return shapes::Pool(c.check, shapes::PoolKind::kMax, input.WithDType(std::nullopt), window)
      .WithDType(input.dtype);
}

Value ClassicPool(Call& c, int64_t rank) {
  Window window = ClassicWindow(c, rank, "strides", "pad_mode", "pad_list");
  window.ceil_mode = c.Flag("ceil_mode");
  return c.Result(Pool(c, window, "kernel_size"));
}

Value AveragePool(Call& c) {
  RequireChannelsFirst(c, 4);
  return c.Result(Pool(c, ClassicWindow(c, 2, 2, 3, "pad_list"), 1));
}

Value AveragePoolMint(Call& c, int64_t rank) {
  Window window = MintWindow(c, rank, 2, 3);
  window.ceil_mode = c.Flag(4);
  return c.Result(Pool(c, window, 1));
}

Value MaxPoolWithArgmax(Call& c, int64_t rank, Operand kernel) {
  Window window = MintWindow(c, rank, "strides", "pads");
  window.dilation = Spatial(c, "dilation", rank);
  window.ceil_mode = c.Flag("ceil_mode");
  const TensorType result = Pool(c, window, kernel);
  const bool is_narrow = c.IsMode("argmax_type", "int32", 3);
  return c.Results({result, result.WithDType(is_narrow ? DType::kInt32 : DType::kInt64)});
}

TensorType MaxPoolMint(Call& c) {
  Window window = MintWindow(c, 2, 2, 3);
  window.dilation = Spatial(c, 4, 2);
  window.ceil_mode = c.Flag(5);
  return Pool(c, window, 1);
}

// The mask has a row for each element of the kernel, of 32 bytes for each 16 places and one more.
Value MaxPoolWithMask(Call& c) {
  const TensorType result = c.check.WithRank({"input", MaxPoolMint(c)}, 4);
  const Shape kernel = c.Sizes(1);
  if (kernel.empty()) return c.GiveUp();
  const Dim row = (CeilDiv(result[2] * result[3], 16) + 1) * 32;
  return c.Results(
      {result, {DType::kInt8, {result[0], result[1], kernel.front() * kernel.back(), row}}});
}

// The input with its last sizes replaced. -1 keeps one.
TensorType WithLastSizes(Call& c, Dims sizes) {
  TensorType result = c.Tensor(0);
  if (!c.check.Rank({"input", result}, std::ssize(sizes) + 1, kMaxRank)) {
    return TensorType(result.dtype);
  }
  auto size = result.shape.end() - std::ssize(sizes);
  for (const Dim wanted : sizes) {
    if (wanted != -1) *size = wanted;
    ++size;
  }
  return result;
}

Value AdaptiveMaxPool(Call& c, DType indices) {
  const TensorType result = WithLastSizes(c, c.Sizes(1));
  return c.Results({result, result.WithDType(indices)});
}

Value Upsample(Call& c) {
  if (c.Has(1)) return c.Result(WithLastSizes(c, c.Sizes(1)));
  const TensorType input = c.Ranked(0);
  const std::span<const Value> factors = c.Items(2);
  if (std::ssize(factors) + 2 != input.rank()) return c.GiveUp();
  Shape sizes;
  for (const Value factor : factors) {
    const bool is_known =
        c.values.kind(factor) == ValueKind::kFloat && c.values.traits(factor) == kConstant;
    const Dim size = input[std::ssize(sizes) + 2];
    sizes.push_back(is_known ? shapes::Scale(size, std::bit_cast<double>(c.values.payload(factor)))
                             : Dim());
  }
  return c.Result(WithLastSizes(c, sizes));
}

enum class PadOrder : bool { kFirstAxisFirst, kLastAxisFirst };

Value Pad(Call& c, Operand operand, PadOrder order) {
  TensorType result = c.Tensor(0);
  const Shape pads = c.Sizes(operand);
  const int64_t count = std::ssize(pads) / 2;
  if (!c.check.Rank({"input", result}, count, kMaxRank)) return c.Result(TensorType(result.dtype));
  for (int64_t i = 0; i < count; ++i) {
    Dim& size = result.shape[order == PadOrder::kFirstAxisFirst ? i : result.rank() - 1 - i];
    size = size + pads[2 * i] + pads[2 * i + 1];
    if (!c.check.Setting("padded size", size, 0)) size = Dim();
  }
  return c.Result(result);
}

Value PadV3(Call& c) {
  if (c.IntOr("paddings_contiguous", 1) == 0) return c.GiveUp();
  return Pad(c, 1, PadOrder::kLastAxisFirst);
}

Value BiasAdd(Call& c) {
  const TensorType input = c.Tensor(0);
  const TensorType bias = c.check.WithRank({"bias", c.Tensor(1)}, 1);
  if (c.check.Rank({"input", input}, 2, kMaxRank)) {
    c.check.Channels({"input", input}, input[c.IsMode(2, "NHWC", 1) ? -1 : 1], {"bias", bias},
                     bias[0], "channels");
  }
  return c.Result(input);
}

// Gives the type of the statistics.
TensorType CheckBatchNorm(Call& c) {
  const TensorType input = c.Tensor(0);
  const TensorType scale = c.check.WithRank({"scale", c.Tensor(1)}, 1);
  if (c.check.Rank({"input", input}, 2, kMaxRank)) {
    c.check.Channels({"input", input}, input[c.IsMode(8, "NHWC", 1) ? -1 : 1], {"scale", scale},
                     scale[0], "channels");
  }
  return scale;
}

Value BatchNorm(Call& c) {
  const TensorType statistic = CheckBatchNorm(c);
  return c.Results({c.Tensor(0), statistic, statistic, statistic, statistic});
}

Value LayerNorm(Call& c, int64_t first_normalized, const TensorType& scale) {
  const TensorType input = c.Tensor(0);
  if (scale.ranked) {
    shapes::LayerNorm(c.check, input.WithDType(std::nullopt), scale.shape, nullptr, nullptr);
  }
  TensorType statistic(DType::kFloat32);
  if (const std::optional<int64_t> axis = c.check.AxisWithSize(input, first_normalized)) {
    statistic = input.WithDType(input.dtype == DType::kFloat64 ? input.dtype : statistic.dtype);
    std::fill(statistic.shape.begin() + *axis, statistic.shape.end(), 1);
  }
  return c.Results({input, statistic, statistic});
}

Value GroupNorm(Call& c) {
  const TensorType input = c.Tensor(0);
  const TensorType weight = c.Tensor(2).WithDType(std::nullopt);
  shapes::GroupNorm(c.check, input, c.Size(1), c.Has(2) ? &weight : nullptr, nullptr);
  const TensorType statistic(input.dtype, {input.rank() > 0 ? input[0] : Dim(), c.Size(1)});
  return c.Results({input, statistic, statistic});
}

// The last two results are the kernel's workspace.
Value Lstm(Call& c) {
  const TensorType input = c.check.WithRank({"input", c.Tensor(0)}, 3);
  c.check.HasShape({"input", input}, {{input[0], input[1], c.Size("input_size")}},
                   shapes::ErrorKind::kChannels);
  const int64_t projection = c.IntOr("proj_size", 0);
  const Dim features =
      (projection > 0 ? projection : c.Size("hidden_size")) * (c.Flag("bidirectional") ? 2 : 1);
  const TensorType workspace(input.dtype, {1, 1});
  return c.Results({{input.dtype, {input[0], input[1], features}},
                    c.Tensor(1),
                    c.Tensor(2),
                    workspace,
                    workspace});
}

// Unlike PyTorch's, it keeps the channels and the kernel's elements apart.
Value ImageToColumns(Call& c) {
  Window window = MintWindow(c, 2, "strides", "pads");
  window.kernel = c.Sizes("ksizes");
  window.dilation = c.Sizes("dilations");
  if (window.kernel.empty() || c.Sizes("pads").size() > 2) return c.GiveUp();
  const TensorType input = c.check.WithRank({"input", c.Tensor(0)}, 4);
  const TensorType columns = c.check.WithRank({"input", shapes::Unfold(c.check, input, window)}, 3);
  return c.Result({input.dtype,
                   {input[0], input[1], window.kernel.front() * window.kernel.back(), columns[2]}});
}

Value Unfold(Call& c) {
  Window window = MintWindow(c, 2, 4, 3);
  window.kernel = c.Sizes(1);
  window.dilation = c.Sizes(2);
  return c.Result(shapes::Unfold(c.check, c.Tensor(0), window));
}

Value ColumnsToImage(Call& c) {
  const TensorType input = c.check.WithRank({"input", c.Tensor(0)}, 4);
  const Shape sizes = c.Sizes(1);
  if (sizes.size() != 2) return c.GiveUp();
  return c.Result({input.dtype, {input[0], input[1], sizes[0], sizes[1]}});
}

// It has one statistic, where LayerNorm has two.
Value RmsNorm(Call& c) {
  const TensorType scale = c.Ranked(1);
  return c.values.Tuple(c.values.parts(LayerNorm(c, -scale.rank(), scale)).first(2));
}

constexpr RuleEntry kRules[] = {
    {"Conv2D", [](Call& c) { return Convolve(c, 2, false); }},
    {"Conv3D", [](Call& c) { return Convolve(c, 3, false); }},
    {"Conv3DTranspose", [](Call& c) { return Convolve(c, 3, true); }},
    {"Conv2DTranspose Conv2DBackpropInput", ConvolveBack},
    {"Conv1DExt", [](Call& c) { return ConvolveMint(c, 1, false); }},
    {"Conv2DExt", [](Call& c) { return ConvolveMint(c, 2, false); }},
    {"Conv3DExt", [](Call& c) { return ConvolveMint(c, 3, false); }},
    {"ConvTranspose2D", [](Call& c) { return ConvolveMint(c, 2, true); }},
    {"Im2Col", ImageToColumns},
    {"Col2Im", ColumnsToImage},
    {"Im2ColExt", Unfold},

    {"MaxPool", [](Call& c) { return ClassicPool(c, 2); }},
    {"MaxPool3D AvgPool3D", [](Call& c) { return ClassicPool(c, 3); }},
    {"AvgPool", AveragePool},
    {"AvgPool1D", [](Call& c) { return AveragePoolMint(c, 1); }},
    {"AvgPool2D", [](Call& c) { return AveragePoolMint(c, 2); }},
    {"AvgPool3DExt", [](Call& c) { return AveragePoolMint(c, 3); }},
    {"MaxPoolWithArgmaxV2", [](Call& c) { return MaxPoolWithArgmax(c, 2, "kernel_size"); }},
    {"MaxPool3DWithArgmax", [](Call& c) { return MaxPoolWithArgmax(c, 3, "ksize"); }},
    {"MaxPoolWithMask", MaxPoolWithMask},
    {"MaxPoolWithIndices",
     [](Call& c) {
       return c.Results({MaxPoolMint(c), MaxPoolMint(c).WithDType(c.DTypeOr(6, DType::kInt64))});
     }},
    {"AdaptiveAvgPool2D AdaptiveAvgPool3D",
     [](Call& c) { return c.Result(WithLastSizes(c, c.Sizes("output_size"))); }},
    {"AdaptiveMaxPool1D AdaptiveMaxPool2D",
     [](Call& c) { return AdaptiveMaxPool(c, DType::kInt64); }},
    {"AdaptiveMaxPool3D", [](Call& c) { return AdaptiveMaxPool(c, DType::kInt32); }},
    {"AdaptiveAvgPool1D AdaptiveAvgPool2DExt AdaptiveAvgPool3DExt ResizeNearestNeighbor "
     "ResizeNearestNeighborV2 ResizeBilinearV2 ResizeBicubic ResizeLinear1D",
     [](Call& c) { return c.Result(WithLastSizes(c, c.Sizes(1))); }},
    {"UpsampleNearest1D UpsampleNearest2D UpsampleNearest3D UpsampleLinear1D UpsampleBilinear2D "
     "UpsampleBicubic2D UpsampleTrilinear3D",
     Upsample},
    {"GridSampler2D GridSampler3D",
     [](Call& c) { return c.Result(shapes::GridSample(c.check, c.Tensor(0), c.Tensor(1))); }},
    {"AffineGrid",
     [](Call& c) { return c.Result(shapes::AffineGrid(c.check, c.Tensor(0), c.Sizes(1))); }},
    {"PixelShuffle",
     [](Call& c) { return c.Result(shapes::PixelShuffle(c.check, c.Tensor(0), c.Size(1))); }},

    {"Pad", [](Call& c) { return Pad(c, "paddings", PadOrder::kFirstAxisFirst); }},
    {"MirrorPad", [](Call& c) { return Pad(c, 1, PadOrder::kFirstAxisFirst); }},
    {"PadV3", PadV3},
    {"ConstantPadND ReflectionPad1D ReflectionPad2D ReflectionPad3D ReplicationPad1D "
     "ReplicationPad2D ReplicationPad3D",
     [](Call& c) { return Pad(c, 1, PadOrder::kLastAxisFirst); }},

    {"BiasAdd", BiasAdd},
    {"PReLU", [](Call& c) { return c.Result(shapes::PRelu(c.check, c.Tensor(0), c.Tensor(1))); }},
    {"BatchNorm", BatchNorm},
    {"BatchNormExt",
     [](Call& c) { return c.Results({c.Tensor(0), CheckBatchNorm(c), CheckBatchNorm(c)}); }},
    {"LayerNorm LayerNormV3", [](Call& c) { return LayerNorm(c, c.Int(3), c.Tensor(1)); }},
    {"LayerNormExt",
     [](Call& c) { return LayerNorm(c, -std::ssize(c.Sizes(1)), {std::nullopt, c.Sizes(1)}); }},
    {"RmsNorm", RmsNorm},
    {"GroupNorm", GroupNorm},
    {"LRN", [](Call& c) { return c.Result(c.Tensor(0)); }},
    {"LSTM", Lstm},
};

}  // namespace

std::span<const RuleEntry> LayerRules() { return kRules; }

}  // namespace sporeport::analysis

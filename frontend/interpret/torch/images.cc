// Convolutions, pooling, padding and resizing.

#include "analysis/shapes/images.h"

#include "absl/strings/ascii.h"
#include "analysis/shapes/layout.h"
#include "analysis/shapes/windows.h"
#include "frontend/interpret/torch/call.h"

namespace sporeport::interpret::torch {
namespace {

using shapes::PoolKind;

shapes::Window ReadWindow(Call& call, int64_t rank) {
  shapes::Window window{.spatial_rank = rank,
                        .kernel = call.Sizes("kernel_size"),
                        .stride = call.Sizes("stride"),
                        .dilation = call.Sizes("dilation"),
                        .output_padding = call.Sizes("output_padding"),
                        .ceil_mode = call.Flag("ceil_mode"),
                        .limit_padding = !call.is_mindspore()};
  const bool is_named = call["padding"].is_any_str();
  const std::string mode = absl::AsciiStrToLower(call.Text(is_named ? "padding" : "pad_mode"));
  if (mode == "same") window.padding_mode = shapes::Padding::kSame;
  if (!mode.empty() && mode != "pad") return window;
  const Shape padding = call.Sizes("padding");
  if (!call.is_mindspore() || std::ssize(padding) != 2 * rank) {
    window.padding = padding;
    return window;
  }
  for (int64_t axis = 0; axis < rank; ++axis) {
    window.padding.push_back(padding[2 * axis]);
    window.padding_after.push_back(padding[2 * axis + 1]);
  }
  return window;
}

// Other layouts than channels first are not modelled.
void ReadFormat(Call& call) {
  if (call.Has("data_format") && !call.Text("data_format").starts_with("NC")) call.GiveUp();
}

Ref Convolve(Call& call) {
  const int64_t rank = call.SpatialRank();
  const shapes::Window window = ReadWindow(call, rank);
  ReadFormat(call);
  const TensorType input = call.Type();
  TensorType weight = call.Type("weight");
  // MindSpore's layers for one axis have the weight of those for two.
  if (call.is_mindspore() && rank == 1 && weight.rank() == 4)
    weight.shape.erase(weight.shape.begin() + 2);
  const bool is_transposed = call.variant() != 0;
  const auto function = is_transposed ? shapes::TransposedConvolution : shapes::Convolution;
  const TensorType type =
      function(call.check, input, weight, call.Optional("bias"), window, call.Size("groups", 1));
  const Dim each = weight.rank() > 0 ? Product(std::span(weight.shape).subspan(1)) : Dim();
  call.machine.AddMultiplyAdds((is_transposed ? input : type).element_count() * each);
  return call.Result(type);
}

Ref Pooled(Call& call, const TensorType& type) {
  if (call["return_indices"].is_vague()) return call.machine.Lose("return_indices is not known");
  if (!call.Flag("return_indices")) return call.Result(type);
  return call.Results({{type, type.WithDType(DType::kInt64)}});
}

Ref Pool(Call& call) {
  const shapes::Window window = ReadWindow(call, call.SpatialRank());
  ReadFormat(call);
  return Pooled(call, shapes::Pool(call.check, call.variant<PoolKind>(), call.Type(), window));
}

Ref AdaptivePool(Call& call) {
  const size_t rank = call.SpatialRank();
  const Shape given = call.Sizes("output_size");
  const Object* items = AsSequence(call["output_size"]);
  std::vector<std::optional<Dim>> sizes(given.begin(), given.end());
  for (size_t i = 0; items != nullptr && i < sizes.size(); ++i) {
    if (items->items[i].is_none()) sizes[i].reset();
  }
  if (sizes.size() <= 1) sizes.resize(rank, sizes.empty() ? std::nullopt : sizes[0]);
  if (sizes.size() != rank) {
    return call.Result(
        call.check.Fail(ErrorKind::kArgument, {}, "the output size must have ", rank, " entries"));
  }
  return Pooled(call,
                shapes::AdaptivePool(call.check, call.variant<PoolKind>(), call.Type(), sizes));
}

Ref MaxUnpool(Call& call) {
  const int64_t rank = call.SpatialRank();
  Shape sizes = call.Sizes("output_size");
  if (std::ssize(sizes) == rank + 2) sizes.erase(sizes.begin(), sizes.begin() + 2);
  return call.Result(shapes::MaxUnpool(call.check, call.Type(), call.Type("indices"),
                                       ReadWindow(call, rank), sizes));
}

Ref Unfold(Call& call) {
  return call.Result(shapes::Unfold(call.check, call.Type(), ReadWindow(call, 2)));
}

// Its sizes are for [N, H, W, C], and its input is [N, C, H, W].
Ref ExtractPatches(Call& call) {
  const auto spatial = [&](std::string_view name) {
    const Shape sizes = call.Sizes(name);
    if (sizes.size() != 4) call.GiveUp();
    return sizes.size() == 4 ? Shape{sizes[1], sizes[2]} : Shape{1, 1};
  };
  shapes::Window window = ReadWindow(call, 2);
  window.kernel = spatial("ksizes");
  window.stride = spatial("strides");
  window.dilation = spatial("rates");
  TensorType type = shapes::Pool(call.check, PoolKind::kMax, call.Type(), window);
  if (type.rank() == 4) type.shape[1] = type[1] * Product(window.kernel);
  return call.Result(type);
}

Ref Fold(Call& call) {
  Shape sizes = call.Sizes("output_size");
  if (sizes.size() == 1) sizes.push_back(sizes[0]);
  return call.Result(shapes::Fold(call.check, call.Type(), sizes, ReadWindow(call, 2)));
}

Ref Pad(Call& call) {
  const std::string_view name = call["mode"].is_str() ? call["mode"].text() : "";
  const shapes::PadMode mode = name == "reflect"     ? shapes::PadMode::kReflect
                               : name == "replicate" ? shapes::PadMode::kReplicate
                               : name == "circular"  ? shapes::PadMode::kCircular
                                                     : shapes::PadMode::kConstant;
  Shape pads = call.Sizes("pad");
  // The layers take one width for all sides.
  if (pads.size() == 1 && call.op() != "pad") pads.resize(2 * call.SpatialRank(), Dim(pads[0]));
  return call.Result(shapes::Pad(call.check, call.Type(), pads, mode));
}

// MindSpore's older form has a pair for each axis, from the first.
Ref PadAxes(Call& call) {
  Shape pads;
  for (const Ref pair : call.Items("paddings")) {
    const Object* widths = AsSequence(pair);
    if (widths == nullptr || widths->items.size() != 2)
      return call.Result(TensorType(call.Type().dtype));
    pads.insert(pads.begin(),
                {call.machine.ToDim(widths->items[0]), call.machine.ToDim(widths->items[1])});
  }
  return call.Result(shapes::Pad(call.check, call.Type(), pads, shapes::PadMode::kConstant));
}

shapes::ResizeMode ResizeModeOf(Ref name) {
  constexpr std::pair<std::string_view, shapes::ResizeMode> kModes[] = {
      {"area", shapes::ResizeMode::kArea},
      {"linear", shapes::ResizeMode::kLinear},
      {"bilinear", shapes::ResizeMode::kBilinear},
      {"bicubic", shapes::ResizeMode::kBicubic},
      {"trilinear", shapes::ResizeMode::kTrilinear}};
  for (const auto& [text, mode] : kModes) {
    if (name.is_str() && name.text() == text) return mode;
  }
  return shapes::ResizeMode::kNearest;
}

Ref Interpolate(Call& call) {
  Machine& machine = call.machine;
  const shapes::ResizeMode mode = ResizeModeOf(call["mode"]);
  const bool has_size =
      call["size"].is_given() && !(call["size"].is_unknown() && call["scale_factor"].is_given());
  const Ref given = call[has_size ? "size" : "scale_factor"];
  if (!given.is_given()) {
    return call.Result(
        call.check.Fail(ErrorKind::kArgument, {}, "there is neither a size nor a scale factor"));
  }
  const Object* vague =
      given.object() != nullptr && given.object()->is_vague ? given.object() : nullptr;
  if (given.is_unknown() || vague != nullptr || call["size"].is_unknown()) {
    return call.Result(shapes::ResizeTo(call.check, call.Type(), {{Dim()}}, true, mode));
  }
  const TensorType form = ReadData(machine, given).type;
  const bool for_all = form.ranked && form.rank() == 0;
  if (has_size)
    return call.Result(
        shapes::ResizeTo(call.check, call.Type(), call.Sizes("size"), for_all, mode));
  std::vector<std::optional<double>> factors;
  for (const Ref item : for_all ? Refs{given} : call.Items("scale_factor")) {
    const Ref factor = ScalarOf(machine, item);
    factors.push_back(factor.is_number() ? std::optional(factor.number()) : std::nullopt);
  }
  return call.Result(shapes::ResizeBy(call.check, call.Type(), factors, for_all, mode));
}

template <TensorType (*kFunction)(shapes::Check&, const TensorType&, Dim)>
Ref Shuffle(Call& call) {
  return call.Result(kFunction(call.check, call.Type(), call.Size("factor")));
}

Ref GridSample(Call& call) {
  return call.Result(shapes::GridSample(call.check, call.Type(), call.Type("grid")));
}
Ref AffineGrid(Call& call) {
  return call.Result(shapes::AffineGrid(call.check, call.Type("theta"), call.Sizes("size")));
}

constexpr int kMax = static_cast<int>(PoolKind::kMax);
constexpr int kAverage = static_cast<int>(PoolKind::kAverage);
constexpr int kTransposed = 1;

constexpr Binding kBindings[] = {
    {kRule, "conv1d conv2d conv3d", "input weight bias stride padding dilation groups", Convolve},
    {kRule, "convolve:conv", "rank input weight bias stride padding dilation groups", Convolve},
    {kOps, "conv1d conv2d conv3d",
     "input weight bias stride pad_mode=valid padding dilation groups|group data_format", Convolve},
    {kRule, "conv_transpose1d conv_transpose2d conv_transpose3d",
     "input weight bias stride padding output_padding groups dilation", Convolve, kTransposed},
    {kRule, "convolve_transposed:conv_transpose",
     "rank input weight bias stride padding output_padding groups dilation", Convolve, kTransposed},
    {kOps,
     "conv1d_transpose:conv_transpose1d conv2d_transpose:conv_transpose2d "
     "conv3d_transpose:conv_transpose3d",
     "input weight bias stride pad_mode padding output_padding dilation groups|group", Convolve,
     kTransposed},

    {kRule, "max_pool1d max_pool2d max_pool3d",
     "input kernel_size stride padding dilation ceil_mode return_indices", Pool, kMax},
    {kRule, "max_pool", "rank input kernel_size stride padding dilation ceil_mode return_indices",
     Pool, kMax},
    {kOps, "max_pool1d max_pool2d max_pool3d",
     "input|x kernel_size stride padding dilation return_indices ceil_mode pad_mode data_format",
     Pool, kMax},
    {kRule, "avg_pool1d avg_pool2d avg_pool3d",
     "input kernel_size stride padding ceil_mode count_include_pad divisor_override", Pool,
     kAverage},
    {kRule, "avg_pool",
     "rank input kernel_size stride padding ceil_mode count_include_pad divisor_override", Pool,
     kAverage},
    {kOps, "avg_pool1d avg_pool2d avg_pool3d",
     "input|input_x kernel_size=1 stride=1 padding ceil_mode count_include_pad divisor_override "
     "pad_mode data_format",
     Pool, kAverage},
    {kRule, "lp_pool", "rank input norm_type kernel_size stride ceil_mode", Pool, kAverage},
    {kFunctions, "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d", "input output_size",
     AdaptivePool, kAverage},
    {kRule, "adaptive_avg_pool", "rank input output_size", AdaptivePool, kAverage},
    {kFunctions, "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
     "input output_size return_indices", AdaptivePool, kMax},
    {kRule, "adaptive_max_pool", "rank input output_size return_indices", AdaptivePool, kMax},
    {kRule, "max_unpool", "rank input indices kernel_size stride padding output_size", MaxUnpool},
    {kFunctions, "unfold_patches:unfold unfold", "input kernel_size dilation padding stride",
     Unfold},
    {kOps, "extract_patches", "input ksizes strides rates padding", ExtractPatches},
    {kFunctions, "fold", "input output_size kernel_size dilation padding stride", Fold},

    {kFunctions, "pad", "input|input_x pad|padding mode value", Pad},
    {kRule, "constant_pad_nd:pad", "input pad value", Pad},
    {kOps, "pad1d pad2d pad3d", "input pad|padding mode", Pad},
    {kOps, "pad_axes:pad", "input paddings", PadAxes},
    {kFunctions,
     "interpolate upsample:interpolate upsample_nearest:interpolate upsample_bilinear:interpolate",
     "input size scale_factor mode align_corners recompute_scale_factor antialias", Interpolate},
    {kFunctions, "pixel_shuffle", "input factor|upscale_factor", Shuffle<shapes::PixelShuffle>},
    {kFunctions, "pixel_unshuffle", "input factor|downscale_factor",
     Shuffle<shapes::PixelUnshuffle>},
    {kFunctions, "channel_shuffle", "input factor|groups", Shuffle<shapes::ChannelShuffle>},
    {kFunctions, "grid_sample", "input grid mode padding_mode align_corners", GridSample},
    {kFunctions, "affine_grid", "theta size align_corners", AffineGrid},
};

}  // namespace

Bindings ImageBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

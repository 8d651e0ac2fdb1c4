#include "frontend/interpret/torch/vision.h"

#include <algorithm>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/windows.h"
#include "frontend/interpret/torch/call.h"

namespace sporeport::interpret::torch {
namespace {

struct Sides {
  Dim height;
  Dim width;
};

Sides SidesOf(Call& call) {
  const TensorType image = call.Type();
  if (!call.check.Rank({"image", image}, 2, analysis::kMaxRank)) return {};
  return {image[-2], image[-1]};
}

// One number serves for both.
Sides ReadSides(Call& call, std::string_view name) {
  const Shape sizes = call.Sizes(name);
  return sizes.empty() ? Sides() : Sides{sizes.front(), sizes.back()};
}

// What is not known to be a tensor may be an image of Pillow's, and then the result is one too.
Ref WithSides(Call& call, Sides sides) {
  if (AsTensor(call["input"]) == nullptr) return Ref::Unknown();
  TensorType image = call.Type();
  if (image.rank() >= 2) {
    image.shape[image.rank() - 2] = sides.height;
    image.shape[image.rank() - 1] = sides.width;
  }
  return call.Result(image);
}

Ref IsPil(Call& call) { return AsTensor(call["input"]) ? Ref::Bool(false) : Ref::SomeBool(); }
Ref SameImage(Call& call) { return WithSides(call, SidesOf(call)); }
Ref Crop(Call& call) { return WithSides(call, {call.Size("height"), call.Size("width")}); }

Ref Rotate(Call& call) {
  if (!call.Flag("expand")) return SameImage(call);
  call.machine.Lose("the size of an image that a rotation expands is not modelled");
  return WithSides(call, {});
}

// The widths are left, top, right and bottom, and fewer than four are repeated.
Ref Pad(Call& call) {
  const Shape widths = call.Sizes("padding");
  const auto width = [&](size_t i) { return widths.empty() ? Dim() : widths[i % widths.size()]; };
  const Sides old = SidesOf(call);
  return WithSides(call, {old.height + width(1) + width(3), old.width + width(0) + width(2)});
}

// A single size is that of the shorter side.
Ref Resize(Call& call) {
  if (call.Sizes("size").size() != 1) return WithSides(call, ReadSides(call, "size"));
  const Sides old = SidesOf(call);
  Dim shorter = ReadSides(call, "size").height;
  Dim longer = FloorDiv(shorter * Max(old.height, old.width), Min(old.height, old.width));
  if (call.Has("max_size")) {
    const Dim limited = Min(longer, call.Size("max_size"));
    shorter = FloorDiv(limited * shorter, longer);
    longer = limited;
  }
  const std::optional<bool> is_wide = LessEqual(old.height, old.width);
  if (is_wide) return WithSides(call, *is_wide ? Sides{shorter, longer} : Sides{longer, shorter});
  call.machine.Lose("it is not known which side of the image is shorter");
  return WithSides(call, {});
}

Ref Normalize(Call& call) {
  const TensorType image = call.Type();
  call.check.Floating({"image", image});
  const bool has_channels = call.check.Rank({"image", image}, 3, analysis::kMaxRank);
  for (const std::string_view name : {"mean", "std"}) {
    const TensorType statistic = call.Data(name).type;
    if (has_channels && statistic.rank() == 1 && statistic[0].is_constant() && statistic[0] != 1)
      call.check.Channels({"image", image}, image[-3], {name, statistic}, statistic[0], "channels");
  }
  return SameType(call);
}

// An array has its channels last, and a tensor first. The variant is 1 if bytes are scaled.
Ref ToTensor(Call& call) {
  TensorType image = call.Type();
  if (call.variant() == 1 && image.dtype == DType::kUint8) image.dtype = DType::kFloat32;
  if (AsTensor(call["input"]) == nullptr) {
    call.machine.Lose("an image of Pillow's is not modelled");
    return call.Result(call.variant() == 1 ? TensorType(std::nullopt, Shape(3)) : TensorType());
  }
  if (image.rank() == 2) {
    image.shape.insert(image.shape.begin(), 1);
  } else if (!AsFrameworkTensor(call.machine, call["input"]) &&
             call.check.Rank({"image", image}, 3)) {
    image.shape = {image[2], image[0], image[1]};
  }
  return call.Result(image);
}

Ref ConvertDType(Call& call) { return call.Result(call.Type().WithDType(call.DTypeOr({}))); }

Ref Grid(Call& call) {
  TensorType batch = call.Type();
  if (AsSequence(call["input"])) batch = shapes::Stack(call.check, call.Types("input"), 0);
  if (!call.check.Rank({"tensor", batch}, 2, 4)) return call.Result(TensorType(batch.dtype));
  batch.shape.insert(batch.shape.begin(), 4 - batch.rank(), 1);
  if (!batch[0].is_constant() || !batch[1].is_constant()) call.GiveUp();
  const Dim channels = batch[1] == 1 ? 3 : batch[1];
  const Dim padding = batch[0] == 1 ? 0 : call.Size("padding");
  const Dim columns = Min(call.Size("nrow"), batch[0]);
  return call.Result({batch.dtype,
                      {channels, CeilDiv(batch[0], columns) * (batch[2] + padding) + padding,
                       columns * (batch[3] + padding) + padding}});
}

// A format that ends in "r" adds an angle to the four numbers, and the longest has all corners.
Ref ConvertBoxes(Call& call) {
  const std::string_view from = call.Text("in_fmt");
  const std::string_view to = call.Text("out_fmt");
  if (from == to) return SameType(call);
  const auto width = [](std::string_view format) {
    return format == "xyxyxyxy" ? 8 : format.ends_with('r') ? 5 : 4;
  };
  TensorType boxes = call.Type();
  if (call.check.Rank({"boxes", boxes}, 1, analysis::kMaxRank)) {
    Shape expected = boxes.shape;
    expected.back() = width(from);
    call.check.HasShape({"boxes", boxes}, expected);
    boxes.shape.back() = width(to);
  }
  if (from == "cxcywh" || to == "cxcywh") boxes.dtype = shapes::AsFloating(boxes.dtype);
  if (width(from) != 4 && boxes.dtype && !IsFloating(*boxes.dtype)) boxes.dtype.reset();
  return call.Result(boxes);
}

// Regions are one tensor [K, 5], or a tensor [L, 4] for each image.
Dim CountRegions(Call& call) {
  const Ref boxes = call["boxes"];
  const Object* several = AsSequence(boxes);
  Dim count = 0;
  for (const Ref each : several != nullptr ? several->items : Refs{boxes}) {
    const TensorType type = call.check.WithRank({"boxes", TypeOf(call.machine, each)}, 2);
    call.check.HasShape({"boxes", type}, {{type[0], several != nullptr ? 4 : 5}});
    count = count + type[0];
  }
  return count;
}

// The variant is 1 if each bin reads channels of its own.
Ref PoolRegionsOf(Call& call, Ref maps) {
  const TensorType input = call.check.WithRank({"input", TypeOf(call.machine, maps)}, 4);
  const Sides size = ReadSides(call, "output_size");
  const Dim bins = call.variant() == 1 ? size.height * size.width : 1;
  if (!call.check.Divisible(input[1], bins)) {
    call.check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "the ", input[1],
                    " channels do not divide among ", bins, " bins");
  }
  return call.Result(
      {input.dtype, {CountRegions(call), FloorDiv(input[1], bins), size.height, size.width}});
}

Ref PoolRegions(Call& call) { return PoolRegionsOf(call, call["input"]); }

Ref PoolFromPyramid(Call& call) {
  Object* levels = As(call["x"], Layout::kDict);
  for (const Ref name : call.Items("featmap_names")) {
    const Ref maps = levels != nullptr ? call.machine.DictGet(levels, name) : Ref();
    if (!maps.is_absent()) return PoolRegionsOf(call, maps);
  }
  return PoolRegionsOf(call, Ref::Unknown());
}

Ref DeformableConvolution(Call& call) {
  const TensorType input = call.check.WithRank({"input", call.Type()}, 4);
  const TensorType weight = call.check.WithRank({"weight", call.Type("weight")}, 4);
  const TensorType offset = call.check.WithRank({"offset", call.Type("offset")}, 4);
  shapes::Window window;
  window.stride = call.Sizes("stride");
  window.padding = call.Sizes("padding");
  window.dilation = call.Sizes("dilation");
  const TensorType result = shapes::Convolution(call.check, input, weight, call.Optional("bias"),
                                                window, Max(FloorDiv(input[1], weight[1]), 1));
  if (result.rank() != 4) return call.Result(result);
  const Dim taps = weight[2] * weight[3];
  const Dim fields = Max(FloorDiv(offset[1], 2 * taps), 1);
  call.check.HasShape({"offset", offset}, {{result[0], 2 * fields * taps, result[2], result[3]}});
  call.check.HasShape({"mask", call.Type("mask")},
                      {{result[0], fields * taps, result[2], result[3]}});
  call.machine.AddMultiplyAdds(result.element_count() * weight[1] * taps);
  return call.Result(result);
}

constexpr Binding kBindings[] = {
    {kRule, "is_pil", "input", IsPil},
    {kRule,
     "adjust_brightness adjust_contrast adjust_saturation adjust_hue adjust_gamma "
     "adjust_sharpness gaussian_blur invert_image:invert posterize solarize autocontrast equalize",
     "input|img *rest brightness_factor contrast_factor saturation_factor hue_factor gamma gain "
     "sharpness_factor kernel_size sigma bits threshold",
     SameImage},
    {kRule, "affine_image:affine perspective erase",
     "input|img *rest angle translate scale shear interpolation fill center startpoints endpoints "
     "i j h w v",
     SameImage},
    {kRule,
     "ColorJitter.construct:color_jitter RandAugment.construct:augment "
     "TrivialAugmentWide.construct:augment AutoAugment.construct:augment "
     "RandomErasing.construct:erase RandomAffine.construct:affine "
     "RandomPerspective.construct:perspective",
     "input|img", SameImage},
    {kRule, "rotate_image:rotate", "input|img angle interpolation expand center fill", Rotate},
    {kRule, "crop_image:crop", "input|img top left height width", Crop},
    {kRule, "pad_image:pad", "input|img padding fill padding_mode", Pad},
    {kRule, "resize_image:resize", "input|img size interpolation max_size antialias", Resize},
    {kRule, "normalize_image:normalize", "input|tensor mean std inplace", Normalize},
    {kRule, "to_image", "input|inpt", ToTensor},
    {kRule, "to_tensor", "input|pic", ToTensor, 1},
    {kRule, "convert_image_dtype:cast", "input|image dtype=float32", ConvertDType},
    {kRule, "make_grid", "input|tensor nrow=8 padding=2 normalize value_range scale_each pad_value",
     Grid},

    {kRule, "box_convert", "input|boxes in_fmt out_fmt", ConvertBoxes},
    {kRule, "roi_align roi_pool", "input boxes output_size spatial_scale sampling_ratio aligned",
     PoolRegions},
    {kRule, "ps_roi_align ps_roi_pool", "input boxes output_size spatial_scale sampling_ratio",
     PoolRegions, 1},
    {kRule, "MultiScaleRoIAlign.construct:roi_align",
     "x boxes image_shapes featmap_names output_size", PoolFromPyramid},
    {kRule, "deform_conv2d", "input offset weight bias stride padding dilation mask",
     DeformableConvolution},
};

}  // namespace

Bindings VisionBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

// Convolutions, their transposes, and the patches that they read.

#include <algorithm>

#include "backend/acl/onnx/rule.h"
#include "backend/acl/onnx/rules/window.h"

namespace sporeport::acl::onnx {
namespace {

Ints KernelOf(const Call& op) {
  const Wire weight = op.arg(1);
  const std::optional<Ints> kernel = ToInts(LastSizes(weight, weight.rank() - 2));
  op.builder.Require(kernel && !kernel->empty(), "the size of its kernel is not fixed");
  return kernel.value_or(Ints{});
}

Wire Convolve(std::string_view type, const Wires& inputs, const Window& window, const Ints& pads,
              int64_t groups) {
  return Op(
      type, inputs,
      {Attribute::List("kernel_shape", window.kernel), Attribute::List("strides", window.strides),
       Attribute::List("dilations", window.dilations), Attribute::List("pads", pads),
       Attribute::Int("group", groups)});
}

// A convolution's own padding must be constant.
Wire Forward(Wire x, Wire weight, Wire bias, const Window& window, int64_t groups) {
  const std::optional<Ints> pads = ToInts(window.Pads());
  return Convolve("Conv", {pads ? x : Pad(x, window.Pads(2)), weight, bias}, window,
                  pads.value_or(Ints(2 * window.rank())), groups);
}

// Padding cuts the result. A negative amount adds zeros to it.
Wire Backward(Wire x, Wire weight, Window window, int64_t groups) {
  const std::optional<Ints> pads = ToInts(window.Pads());
  if (pads && std::ranges::all_of(*pads, [](int64_t amount) { return amount >= 0; })) {
    return Convolve("ConvTranspose", {x, weight}, window, *pads, groups);
  }
  Sizes cuts = window.Pads(2);
  for (Size& amount : cuts) amount = 0 - amount;
  return Pad(Convolve("ConvTranspose", {x, weight}, window, Ints(2 * window.rank()), groups), cuts);
}

// The settings of a classic operator, which are attributes.
Window ClassicWindow(const Call& op) {
  op.RequireChannelsFirst(op.attribute("format"));
  const Ints kernel = KernelOf(op);
  const int64_t rank = std::ssize(kernel);
  return {kernel, op.attribute(rank == 3 ? "strides" : "stride").Spatial(rank),
          op.attribute(rank == 3 ? "dilations" : "dilation").Spatial(rank)};
}

void PadClassic(const Call& op, const Sizes& sizes, Window& window) {
  window.PadByMode(op, op.attribute("pad_mode"), op.attribute("pad"), sizes);
}

Operand Classic(const Call& op) {
  Window window = ClassicWindow(op);
  PadClassic(op, LastSizes(op.x(), window.rank()), window);
  return Forward(op.x(), op.arg(1), op[2].Optional(op.dtype), window, op.attribute("group").Int());
}

// The third argument is the shape of the result.
Operand Transposed2d(const Call& op) {
  Window window = ClassicWindow(op);
  Sizes sizes = op[2].AsSizes();
  op.builder.Require(sizes.size() == 4 && window.rank() == 2, "its result does not have 4 axes");
  if (op.builder.refused()) return {};
  sizes.erase(sizes.begin(), sizes.begin() + 2);
  PadClassic(op, sizes, window);
  for (const int i : {0, 1}) {
    const Size full = (SizeOf(op.x(), 2 + i) - 1) * window.strides[i] + window.Reach(i);
    window.after[i] = full - window.before[i] - sizes[i];
  }
  return Backward(op.x(), op.arg(1), window, op.attribute("group").Int());
}

void AddOutputPadding(const Operand& amounts, Window& window) {
  const Ints extra = amounts.Spatial(window.rank());
  for (int64_t i = 0; i < window.rank(); ++i) window.after[i] = window.after[i] - extra[i];
}

Operand Transposed3d(const Call& op) {
  Window window = ClassicWindow(op);
  window.PadByMode(op, Operand(op.builder, Operand::kString, "pad"), op.attribute("pad_list"), {});
  AddOutputPadding(op.attribute("output_padding"), window);
  return Backward(op.x(), op.arg(1), window, op.attribute("group").Int());
}

// The arguments start with a tensor, a weight, a bias, the strides and the padding.
Operand Mint(const Call& op, const Operand& dilations, const Operand& groups,
             const Operand* output_padding = nullptr) {
  const Ints kernel = KernelOf(op);
  const int64_t rank = std::ssize(kernel);
  Window window = {kernel, op[3].Spatial(rank), dilations.Spatial(rank)};
  window.PadEvenly(op[4].Spatial(rank));
  const Ints batch = Sequence(0, rank + 2 - op.x().rank());
  const Wire x = Unsqueeze(op.x(), batch);
  const Wire bias = op[2].Optional(op.dtype);
  if (output_padding == nullptr)
    return Squeeze(Forward(x, op.arg(1), bias, window, groups.Int()), batch);
  AddOutputPadding(*output_padding, window);
  const Wire result = Backward(x, op.arg(1), window, groups.Int());
  return Squeeze(bias ? result + PerChannel(bias, rank + 2) : result, batch);
}

// The result has the axes batch, channel, place in the kernel and place in the image.
Wire Patches(Wire image, const Operand& kernel, const Operand& strides, const Operand& dilations,
             const Operand& padding) {
  Builder& builder = *image.builder;
  builder.Require(image.rank() == 4, "its operand does not have 4 axes");
  Window window = {kernel.Spatial(2), strides.Spatial(2), dilations.Spatial(2)};
  builder.Require(padding.AsInts().size() <= 2, "its padding differs between the sides");
  window.PadEvenly(padding.Spatial(2));
  Wire x = Pad(image, window.Pads(2));
  for (const int i : {1, 0}) {
    const Size room = SizeOf(image, 2 + i) + window.before[i] * 2 - window.Reach(i);
    const Wire starts =
        Range(builder, room / window.strides[i] + 1) * builder.Integer(window.strides[i]);
    const Wire offsets = Range(builder, window.kernel[i]) * builder.Integer(window.dilations[i]);
    x = Gather(x, Unsqueeze(offsets, {1}) + starts, 2 + i);
  }
  return Reshape(Transpose(x, {0, 1, 2, 4, 3, 5}), {SizeOf(image, 0), SizeOf(image, 1),
                                                    Size(window.kernel[0]) * window.kernel[1], -1});
}

// The reverse of `Patches`: a transposed convolution whose kernels each have a single 1.
Operand AddPatches(const Call& op) {
  Window window = {op.attribute("kernel_size").Spatial(2), op.attribute("stride").Spatial(2),
                   op.attribute("dilation").Spatial(2)};
  window.PadEvenly(op.attribute("padding").Spatial(2));
  const Sizes sizes = op[1].AsSizes();
  op.builder.Require(sizes.size() == 2 && IsFloating(op.dtype),
                     "its result is not an image of floats");
  if (op.builder.refused()) return {};
  const Size area = Size(window.kernel[0]) * window.kernel[1];
  Sizes shape = {-1, area};
  for (const int i : {0, 1}) {
    const Size steps = (sizes[i] + window.before[i] * 2 - window.Reach(i)) / window.strides[i];
    shape.push_back(steps + 1);
    window.after[i] = steps * window.strides[i] + window.Reach(i) - window.before[i] - sizes[i];
  }
  const Wire taps = Range(op.builder, area);
  const Wire kernels = Reshape(Cast(Equal(Unsqueeze(taps, {1}), taps), op.dtype),
                               {area, 1, window.kernel[0], window.kernel[1]});
  return Reshape(Backward(Reshape(op.x(), shape), kernels, window, 1),
                 {SizeOf(op.x(), 0), SizeOf(op.x(), 1), sizes[0], sizes[1]});
}

constexpr Rule kRules[] = {
    {"Conv2D Conv3D", Classic},
    {"Conv2DTranspose Conv2DBackpropInput", Transposed2d},
    {"Conv3DTranspose", Transposed3d},
    {"Conv1DExt Conv2DExt Conv3DExt",
     [](const Call& op) -> Operand { return Mint(op, op[5], op[6]); }},
    {"ConvTranspose2D", [](const Call& op) -> Operand { return Mint(op, op[7], op[6], &op[5]); }},
    {"Im2ColExt",
     [](const Call& op) -> Operand {
       const Wire patches = Patches(op.x(), op[1], op[4], op[2], op[3]);
       return Reshape(patches, {SizeOf(op.x(), 0), -1, SizeOf(patches, 3)});
     }},
    {"Col2Im", AddPatches},
    {"Im2Col",
     [](const Call& op) -> Operand {
       return Patches(op.x(), op.attribute("ksizes"), op.attribute("strides"),
                      op.attribute("dilations"), op.attribute("pads"));
     }},
};

}  // namespace

std::span<const Rule> ConvolutionRules() { return kRules; }

}  // namespace sporeport::acl::onnx

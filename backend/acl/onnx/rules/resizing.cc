// Interpolation.

#include <algorithm>
#include <cmath>

#include "backend/acl/onnx/rule.h"
#include "backend/acl/onnx/rules/window.h"

namespace sporeport::acl::onnx {
namespace {

// Where an element of the result lies in the operand. These are MindSpore's numbers.
enum class Grid : uint8_t { kAsymmetric, kAlignCorners, kHalfPixel };

Grid GridOf(const Operand& align_corners, const Operand& half_pixel) {
  return align_corners.Bool() ? Grid::kAlignCorners
         : half_pixel.Bool()  ? Grid::kHalfPixel
                              : Grid::kAsymmetric;
}

Wire Resize(Wire x, const Sizes& sizes, std::string_view mode, Grid grid) {
  constexpr std::string_view kGrids[] = {"asymmetric", "align_corners", "half_pixel"};
  Builder& builder = *x.builder;
  builder.Require(x.rank() == std::ssize(sizes) + 2, "its sizes do not fit the operand");
  Sizes shape = {SizeOf(x, 0), SizeOf(x, 1)};
  shape.insert(shape.end(), sizes.begin(), sizes.end());
  // The region and the scales could not be left out before opset 13.
  const Wire unused = builder.opset() >= 13 ? Wire() : builder.View(DType::kFloat32, {0}, "", {});
  return Op("Resize", {x, unused, unused, Pack(builder, shape)},
            {Attribute::String("mode", mode), Attribute::String("nearest_mode", "floor"),
             Attribute::String("coordinate_transformation_mode", kGrids[static_cast<int>(grid)])});
}

Wire AsFloat(Builder& builder, Size size) { return Cast(size.ToWire(builder), DType::kFloat32); }

// Where each element of the result lies along one axis, in float32 as in MindSpore's kernels.
Wire Places(Builder& builder, Size from, Size to, Grid grid) {
  const Wire steps = Cast(Range(builder, to), DType::kFloat32);
  if (grid == Grid::kAlignCorners)
    return steps * (AsFloat(builder, from - 1) / AsFloat(builder, AtLeast(to - 1, 1)));
  return (grid == Grid::kHalfPixel ? steps + 0.5 : steps) *
         (AsFloat(builder, from) / AsFloat(builder, to));
}

// Resize rounds differently on the border between two elements, unless it enlarges by a whole
// factor.
Wire Nearest(Wire x, const Sizes& sizes, Grid grid) {
  Builder& builder = *x.builder;
  const int64_t count = std::ssize(sizes);
  const Sizes from = LastSizes(x, count);
  const auto is_multiple = [&](int64_t i) {
    return from[i].constant() > 0 && !sizes[i].wire && sizes[i].value % from[i].value == 0;
  };
  if (grid != Grid::kAlignCorners && std::ranges::all_of(Sequence(0, count), is_multiple)) {
    return Resize(x, sizes, "nearest", Grid::kAsymmetric);
  }
  for (int64_t i = 0; i < count; ++i) {
    Wire places = Places(builder, from[i], sizes[i], grid);
    if (grid == Grid::kAlignCorners) places = places + 0.5;
    x = Gather(x, Cast(Min(places, AsFloat(builder, from[i] - 1)), DType::kInt64), i - count);
  }
  return x;
}

// The classic operator rounds each place to 1/1024. With half-pixel centres it has another
// coefficient than Resize, and leaves out the taps that are outside the image.
Operand ClassicBicubic(const Call& op) {
  constexpr double kSteps = 1024;
  const Sizes sizes = op[1].AsSizes();
  const Grid grid = GridOf(op[2], op[3]);
  op.builder.Require(sizes.size() == 2, "its sizes do not fit the operand");
  const double a = grid == Grid::kHalfPixel ? -0.5 : -0.75;
  Wire x = op.x();
  for (int64_t i = 0; i < 2 && !op.builder.refused(); ++i) {
    const Size from = SizeOf(op.x(), 2 + i);
    Wire places = Places(op.builder, from, sizes[i], grid);
    if (grid == Grid::kHalfPixel) places = places - 0.5;
    places = Unsqueeze(places, {1});
    const Wire below = Map("Floor", places);
    const Wire offsets = Cast(op.builder.List(Ints{-1, 0, 1, 2}), DType::kFloat32);
    const Wire d = Map("Abs", Map("Round", (places - below) * kSteps) / kSteps - offsets);
    Wire weights =
        Where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a);
    const Wire taps = Min(Max(below + offsets, 0), AsFloat(op.builder, from - 1));
    if (grid == Grid::kHalfPixel) {
      weights = Where(Equal(taps, below + offsets), weights, 0);
      weights = weights / Reduce("ReduceSum", weights, {1}, true);
    }
    const Wire terms = Gather(x, Cast(taps, DType::kInt64), 2 + i) *
                       Unsqueeze(Cast(weights, op.dtype), Sequence(2, 3 - i));
    x = Reduce("ReduceSum", terms, {3 + i}, false);
  }
  return x;
}

// The second argument has the sizes, or the third has factors.
Sizes TargetSizes(const Call& op) {
  if (op[1].given()) return op[1].AsSizes();
  Sizes sizes = LastSizes(op.x(), std::ssize(op[2].items()));
  for (size_t i = 0; i < sizes.size(); ++i) {
    const double factor = op[2].items()[i].Float();
    const double size = sizes[i].wire ? factor : factor * static_cast<double>(sizes[i].value);
    const bool is_whole = size == std::floor(size) && std::abs(size) < 0x1p53;
    op.builder.Require(is_whole, "its scale factor gives a fractional size");
    if (!is_whole) break;
    sizes[i] = (sizes[i].wire ? sizes[i] : Size(1)) * static_cast<int64_t>(size);
  }
  return sizes;
}

Operand Upsample(const Call& op, std::string_view mode) {
  return Resize(op.x(), TargetSizes(op), mode,
                op[3].Bool() ? Grid::kAlignCorners : Grid::kHalfPixel);
}

constexpr Rule kRules[] = {
    {"ResizeNearestNeighbor ResizeNearestNeighborV2",
     [](const Call& op) -> Operand {
       return Nearest(op.x(), op[1].AsSizes(), GridOf(op[2], op[3]));
     }},
    {"ResizeBilinearV2",
     [](const Call& op) -> Operand {
       return Resize(op.x(), op[1].AsSizes(), "linear", GridOf(op[2], op[3]));
     }},
    {"ResizeBicubic", ClassicBicubic},
    {"ResizeLinear1D",
     [](const Call& op) -> Operand {
       const auto grid = static_cast<uint64_t>(op[2].Int());
       if (grid > static_cast<uint64_t>(Grid::kHalfPixel))
         return op.Refused("its mode is not known");
       return Resize(op.x(), op[1].AsSizes(), "linear", static_cast<Grid>(grid));
     }},
    {"UpsampleNearest1D UpsampleNearest2D UpsampleNearest3D",
     [](const Call& op) -> Operand { return Nearest(op.x(), TargetSizes(op), Grid::kAsymmetric); }},
    {"UpsampleLinear1D UpsampleBilinear2D UpsampleTrilinear3D",
     [](const Call& op) -> Operand { return Upsample(op, "linear"); }},
    {"UpsampleBicubic2D", [](const Call& op) -> Operand { return Upsample(op, "cubic"); }},
};

}  // namespace

std::span<const Rule> ResizingRules() { return kRules; }

}  // namespace sporeport::acl::onnx

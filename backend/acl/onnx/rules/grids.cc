// Sampling at the points of a grid, and the grids of affine maps.

#include <utility>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

// These are MindSpore's numbers.
enum Mode : uint8_t { kLinear, kNearest };
enum Padding : uint8_t { kZeros, kBorder, kReflection };

void RequireKnownModes(const Call& op) {
  op.builder.Require(static_cast<uint64_t>(op[2].Int()) <= kNearest &&
                         static_cast<uint64_t>(op[3].Int()) <= kReflection,
                     "its mode is not known");
}

Operand SampleImage(const Call& op) {
  constexpr std::string_view kModes[] = {"bilinear", "nearest"};
  constexpr std::string_view kPaddings[] = {"zeros", "border", "reflection"};
  op.builder.RequireOpset(16);
  RequireKnownModes(op);
  if (op.builder.refused()) return {};
  return Op("GridSample", {op.x(), op.arg(1)},
            {Attribute::String("mode", kModes[op[2].Int()]),
             Attribute::String("padding_mode", kPaddings[op[3].Int()]),
             Attribute::Int("align_corners", op[4].Int())});
}

// From a coordinate between -1 and 1 to a place along an axis of `size` elements.
Wire PlaceOf(const Call& op, Wire coordinate, Wire size) {
  if (op[3].Int() == kReflection) {
    coordinate = 1 - Map("Abs", Remainder(coordinate + 1, op.builder.Real(4, op.dtype)) - 2);
  }
  const Wire place =
      op[4].Bool() ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  return op[3].Int() == kZeros ? place : Min(Max(place, 0), size - 1);
}

// GridSample takes volumes only from opset 20 on, so this gathers the corners around each point.
Operand SampleVolume(const Call& op) {
  RequireKnownModes(op);
  const Wire x = op.x();
  const Wire points = Reshape(op.arg(1), {SizeOf(x, 0), 1, -1, 3});
  struct Corner {
    Wire index;
    Wire weight;
    Wire is_inside;
  };
  std::vector<Corner> corners = {
      {op.builder.Integer(0), op.builder.Real(1, op.dtype), op.builder.Integer(1, DType::kBool)}};
  for (int64_t axis = 0; axis < 3; ++axis) {
    const Wire count = SizeOf(x, 2 + axis).ToWire(op.builder);
    const Wire size = Cast(count, op.dtype);
    const Wire place = PlaceOf(op, Gather(points, op.builder.Integer(2 - axis), 3), size);
    const bool is_nearest = op[2].Int() == kNearest;
    const Wire first = Map(is_nearest ? "Round" : "Floor", place);
    const std::vector<Corner> earlier = std::exchange(corners, {});
    for (const Wire tap : is_nearest ? Wires{first} : Wires{first, first + 1}) {
      const Wire is_inside = (tap >= 0) & (tap < size);
      const Wire index = Cast(Where(is_inside, tap, 0), DType::kInt64);
      const Wire share = 1 - Map("Abs", place - tap);
      for (const Corner& corner : earlier) {
        corners.push_back({corner.index * count + index,
                           is_nearest ? corner.weight : corner.weight * share,
                           corner.is_inside & is_inside});
      }
    }
  }
  const Wire flat = Reshape(x, {SizeOf(x, 0), SizeOf(x, 1), -1});
  Wire sum;
  for (const Corner& corner : corners) {
    const Wire values = Op("GatherElements", {flat, Expand(corner.index, {SizeOf(x, 1), 1})},
                           {Attribute::Int("axis", 2)});
    const Wire term = Where(corner.is_inside, values * corner.weight, 0);
    sum = sum ? sum + term : term;
  }
  const Wire grid = op.arg(1);
  return Reshape(sum,
                 {SizeOf(x, 0), SizeOf(x, 1), SizeOf(grid, 1), SizeOf(grid, 2), SizeOf(grid, 3)});
}

// Column i of the map multiplies the place along the i-th axis from the end.
Operand AffineGrid(const Call& op) {
  const Sizes shape = op[1].AsSizes();
  const int64_t rank = std::ssize(shape) - 2;
  if (rank != 2 && rank != 3) return op.Refused("its grid is of neither an image nor a volume");
  const auto column = [&](int64_t i) {
    return Unsqueeze(Gather(op.x(), op.builder.Integer(i), 2), Sequence(1, rank + 1));
  };
  Wire grid = column(rank);
  for (int64_t i = 0; i < rank; ++i) {
    const Size count = shape[rank + 1 - i];
    const Wire size = Cast(count.ToWire(op.builder), op.dtype);
    const Wire centred = Cast(Range(op.builder, count), op.dtype) * 2 - (size - 1);
    const Wire line = centred / (op.attribute("align_corners").Bool() ? Max(size - 1, 1) : size);
    grid = grid + column(i) * Unsqueeze(line, Sequence(1, i + 2));
  }
  return grid;
}

constexpr Rule kRules[] = {
    {"AffineGrid", AffineGrid},
    {"GridSampler2D", SampleImage},
    {"GridSampler3D", SampleVolume},
};

}  // namespace

std::span<const Rule> GridRules() { return kRules; }

}  // namespace sporeport::acl::onnx

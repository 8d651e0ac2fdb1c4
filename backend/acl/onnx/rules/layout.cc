// Operators that rearrange, join, split or pad tensors.

#include <algorithm>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

// Bounds what a wrong count in a file can make us allocate.
constexpr int64_t kMaxParts = 1 << 16;

Operand Flatten(Wire x, int64_t first, int64_t last) {
  if (x.rank() == 0) return Unsqueeze(x, {0});
  first = x.Axis(first);
  last = x.Axis(last);
  Sizes shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (axis <= first || axis > last) shape.emplace_back(1);
    shape.back() = shape.back() * SizeOf(x, axis);
  }
  return Reshape(x, shape);
}

Operand SqueezeOnes(const Call& op) {
  const Wire x = op.x();
  Ints asked = op[1].given() ? op[1].AsInts() : Ints{};
  op.builder.Require(!asked.empty() || ToInts(SizesOf(x)), "which axes have size 1 is not fixed");
  if (asked.empty() || x.rank() == 0) asked = Sequence(0, x.rank());
  Ints axes;
  for (const int64_t axis : asked) {
    // A named axis of unknown size is taken to be 1, by MindSpore too. If not, the model fails.
    if (SizeOf(x, axis).constant().value_or(1) == 1) axes.push_back(x.Axis(axis));
  }
  return Squeeze(x, axes);
}

Operand Permute(const Call& op) {
  Ints order = op[1].AsInts();
  for (int64_t& axis : order) axis = op.x().Axis(axis);
  return Transpose(op.x(), order);
}

// A size of -1 keeps the operand's, as a size of 1 does in ONNX.
Operand BroadcastTo(const Call& op) {
  Sizes shape = op[1].AsSizes();
  for (Size& size : shape) size = size.constant() == -1 ? Size(1) : size;
  return Expand(op.x(), shape);
}

Operand Tile(const Call& op) {
  Sizes repeats = op[1].AsSizes();
  const int64_t missing = op.x().rank() - std::ssize(repeats);
  if (missing > 0) repeats.insert(repeats.begin(), missing, 1);
  if (repeats.empty()) return op.x();
  return Op("Tile", {Unsqueeze(op.x(), Sequence(0, -missing)), Pack(op.builder, repeats)});
}

Operand RepeatEach(const Call& op) {
  const Wire x = op[2].given() ? op.x() : Reshape(op.x(), {-1});
  const int64_t axis = op[2].given() ? x.Axis(op[2].Int()) : 0;
  const Size count = op[1].AsSize();
  return Gather(x, Range(op.builder, SizeOf(x, axis) * count) / count.ToWire(op.builder), axis);
}

Operand Split(const Call& op, int64_t axis, const Sizes& sizes) {
  std::vector<Operand> parts;
  Size start = 0;
  for (const Size& size : sizes) {
    const Size end = start + size;
    parts.emplace_back(Slice(op.x(), axis, start, end));
    start = end;
  }
  return op.Tuple(std::move(parts));
}

// How many results there are.
int64_t Count(const Call& op, Size count) {
  const bool is_known = !count.wire && count.value >= 0 && count.value <= kMaxParts;
  op.builder.Require(is_known, "the number of its results is not fixed");
  return is_known ? count.value : 0;
}

// The last part may be shorter, since a slice stops at the end.
Operand SplitEvery(const Call& op, int64_t axis, Size size) {
  const Size count = AtLeast(CeilDivide(SizeOf(op.x(), axis), size), 1);
  return Split(op, axis, Sizes(Count(op, count), size));
}

Operand Unstack(const Call& op, int64_t axis) {
  std::vector<Operand> parts;
  for (const int64_t place : Sequence(0, Count(op, SizeOf(op.x(), axis)))) {
    parts.emplace_back(Gather(op.x(), op.builder.Integer(place), axis));
  }
  return op.Tuple(std::move(parts));
}

Operand Meshgrid(const Call& op) {
  const Wires vectors = op[0].Tensors(op.dtype);
  const int64_t count = std::ssize(vectors);
  Ints axes = Sequence(0, count);
  // The second argument is 1 for "xy".
  if (op[1].Bool() && count > 1) std::swap(axes[0], axes[1]);
  Sizes shape;
  for (const int64_t axis : axes)
    shape.push_back(vectors[axis].rank() == 0 ? Size(1) : SizeOf(vectors[axis], 0));
  std::vector<Operand> grids;
  for (int64_t i = 0; i < count; ++i) {
    Sizes line(count, 1);
    line[axes[i]] = -1;
    grids.emplace_back(Expand(Reshape(vectors[i], line), shape));
  }
  return op.Tuple(std::move(grids));
}

Operand Reverse(const Call& op) {
  Wire x = op.x();
  for (const int64_t axis : op[1].AsInts()) x = Slice(x, axis, -1, -kEnd, -1);
  return x;
}

Operand Roll(const Call& op, const Sizes& shifts, const Ints& axes) {
  op.builder.Require(axes.size() == shifts.size(), "it rolls the flattened tensor");
  Wire x = op.x();
  for (size_t i = 0; i < axes.size() && !op.builder.refused(); ++i) {
    const Wire size = SizeOf(op.x(), axes[i]).ToWire(op.builder);
    const Size cut(Remainder((0 - shifts[i]).ToWire(op.builder), size));
    x = Concat({Slice(x, axes[i], cut, kEnd), Slice(x, axes[i], 0, cut)}, axes[i]);
  }
  return x;
}

Operand RollByHalf(const Call& op, int64_t direction) {
  const Ints axes = op[1].given() ? op[1].AsInts() : Sequence(0, op.x().rank());
  Sizes shifts;
  for (const int64_t axis : axes) shifts.push_back(SizeOf(op.x(), axis) / 2 * direction);
  return Roll(op, shifts, axes);
}

// Each element's column less its row, which says which diagonal it is on.
Wire Diagonals(const Call& op) {
  const Wire rows = Unsqueeze(Range(op.builder, SizeOf(op.x(), -2)), {1});
  return Range(op.builder, SizeOf(op.x(), -1)) - rows;
}

Wire Offset(const Call& op) {
  return (op[1].given() ? op[1] : op.attribute("diagonal")).As(DType::kInt64);
}

// `pairs` has the amounts before and after the last axis, then those for the one before it...
Operand PadFromLast(const Call& op, const Sizes& pairs, std::string_view mode, Wire value = {}) {
  const int64_t rank = op.x().rank();
  op.builder.Require(pairs.size() % 2 == 0 && std::ssize(pairs) <= 2 * rank,
                     "its paddings do not fit the operand");
  if (op.builder.refused()) return {};
  Sizes pads(2 * rank);
  for (int64_t i = 0; i < std::ssize(pairs); ++i) pads[rank * (1 + i % 2) - 1 - i / 2] = pairs[i];
  return Pad(op.x(), pads, mode, value);
}

// Here the pairs start with the first axis.
Operand PadFromFirst(const Call& op, const Operand& paddings, std::string_view mode) {
  Sizes pairs = paddings.kind() == Operand::kItems ? Sizes{} : paddings.AsSizes();
  for (const Operand& pair : paddings.items()) {
    for (const Size& size : pair.AsSizes()) pairs.push_back(size);
  }
  std::ranges::reverse(pairs);
  for (size_t i = 1; i < pairs.size(); i += 2) std::swap(pairs[i - 1], pairs[i]);
  return PadFromLast(op, pairs, mode);
}

Operand PadV3(const Call& op) {
  const std::string_view mode = op.attribute("mode").text();
  op.builder.Require(op.attribute("paddings_contiguous").Bool(), "its paddings are not in pairs");
  if (mode != "circular") {
    const Wire value = mode == "constant" ? op[2].Optional(op.dtype) : Wire();
    return PadFromLast(op, op[1].AsSizes(), mode, value);
  }
  const Ints pairs = op[1].AsInts();
  Wire x = op.x();
  for (int64_t i = 0; i + 1 < std::ssize(pairs); i += 2) {
    const int64_t axis = -1 - i / 2;
    // A negative amount cuts, before the other side wraps around.
    x = Slice(x, axis, AtLeast(0 - Size(pairs[i]), 0), pairs[i + 1] < 0 ? pairs[i + 1] : kEnd);
    Wires parts = {x};
    if (pairs[i] > 0) parts.insert(parts.begin(), Slice(x, axis, -pairs[i], kEnd));
    if (pairs[i + 1] > 0) parts.push_back(Slice(x, axis, 0, pairs[i + 1]));
    x = Concat(parts, axis);
  }
  return x;
}

constexpr Rule kRules[] = {
    // The cast to the dtype of the result is all that these do.
    {"Identity Contiguous TensorMove Clone Copy StopGradient Detach Cast TypeAs ToDtype ScalarCast "
     "ScalarUadd Real Conj",
     [](const Call& op) -> Operand { return op.x(); }},
    {"Reshape View", [](const Call& op) -> Operand { return Reshape(op.x(), op[1].AsSizes()); }},
    {"ViewAs", [](const Call& op) -> Operand { return Reshape(op.x(), SizesOf(op[1].Tensor())); }},
    {"Flatten", [](const Call& op) -> Operand { return Op("Flatten", {op.x()}); }},
    {"FlattenExt",
     [](const Call& op) -> Operand { return Flatten(op.x(), op[1].Int(), op[2].Int()); }},
    {"ExpandDims ExpandDimsView",
     [](const Call& op) -> Operand { return Unsqueeze(op.x(), {op[1].Int()}); }},
    {"Squeeze", SqueezeOnes},
    {"Transpose TransposeView", Permute},
    {"TransposeExt TransposeExtView",
     [](const Call& op) -> Operand { return SwapAxes(op.x(), op[1].Int(), op[2].Int()); }},
    {"TExt",
     [](const Call& op) -> Operand { return op.x().rank() < 2 ? op.x() : SwapAxes(op.x(), 0, 1); }},
    {"BroadcastTo BroadcastToView DynamicBroadcastTo", BroadcastTo},
    {"ExpandAs", [](const Call& op) -> Operand { return ExpandAs(op.x(), op[1].Tensor()); }},
    {"Tile Repeat", Tile},
    {"RepeatInterleaveInt", RepeatEach},
    {"PixelShuffle",
     [](const Call& op) -> Operand {
       op.builder.Require(op.x().rank() == 4, "its operand does not have 4 axes");
       return Op("DepthToSpace", {op.x()},
                 {Attribute::Int("blocksize", op[1].Int()), Attribute::String("mode", "CRD")});
     }},
    {"Concat",
     [](const Call& op) -> Operand { return Concat(op[0].Tensors(op.dtype), op[1].Int()); }},
    {"Stack",
     [](const Call& op) -> Operand {
       return Stack(op[0].Tensors(op.dtype), op.attribute("axis").Int());
     }},
    {"StackExt",
     [](const Call& op) -> Operand { return Stack(op[0].Tensors(op.dtype), op[1].Int()); }},
    {"Split",
     [](const Call& op) -> Operand {
       const int64_t count = Count(op, op[2].Int());
       return Split(op, op[1].Int(), Sizes(count, SizeOf(op.x(), op[1].Int()) / count));
     }},
    {"SplitTensor SplitTensorView",
     [](const Call& op) -> Operand { return SplitEvery(op, op[2].Int(), op[1].AsSize()); }},
    {"SplitWithSize SplitWithSizeView",
     [](const Call& op) -> Operand { return Split(op, op[2].Int(), op[1].AsSizes()); }},
    {"Chunk ChunkView",
     [](const Call& op) -> Operand {
       return SplitEvery(op, op[2].Int(), CeilDivide(SizeOf(op.x(), op[2].Int()), op[1].Int()));
     }},
    {"Unstack", [](const Call& op) -> Operand { return Unstack(op, op.attribute("axis").Int()); }},
    {"UnstackExtView", [](const Call& op) -> Operand { return Unstack(op, op[1].Int()); }},
    {"Meshgrid", Meshgrid},
    {"ReverseV2", Reverse},
    {"Roll", [](const Call& op) -> Operand { return Roll(op, op[1].AsSizes(), op[2].AsInts()); }},
    {"FFTShift", [](const Call& op) -> Operand { return RollByHalf(op, 1); }},
    {"IFFTShift", [](const Call& op) -> Operand { return RollByHalf(op, -1); }},
    {"Triu",
     [](const Call& op) -> Operand { return Where(Diagonals(op) < Offset(op), 0, op.x()); }},
    {"Tril TrilExt",
     [](const Call& op) -> Operand { return Where(Diagonals(op) > Offset(op), 0, op.x()); }},
    {"Pad",
     [](const Call& op) -> Operand {
       return PadFromFirst(op, op.attribute("paddings"), "constant");
     }},
    {"MirrorPad",
     [](const Call& op) -> Operand {
       op.builder.Require(op.attribute("mode").text() == "REFLECT", "its mode is not REFLECT");
       return PadFromFirst(op, op[1], "reflect");
     }},
    {"PadV3", PadV3},
    {"ConstantPadND",
     [](const Call& op) -> Operand {
       return PadFromLast(op, op[1].AsSizes(), "constant", op[2].Optional(op.dtype));
     }},
    {"ReflectionPad1D ReflectionPad2D ReflectionPad3D",
     [](const Call& op) -> Operand { return PadFromLast(op, op[1].AsSizes(), "reflect"); }},
    {"ReplicationPad1D ReplicationPad2D ReplicationPad3D",
     [](const Call& op) -> Operand { return PadFromLast(op, op[1].AsSizes(), "edge"); }},
};

}  // namespace

std::span<const Rule> LayoutRules() { return kRules; }

}  // namespace sporeport::acl::onnx

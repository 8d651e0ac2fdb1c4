// Slices, gathers and scatters.

#include <algorithm>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Wire Indices(const Operand& operand) { return operand.As(DType::kInt64); }

// Bit i of each mask is about entry i of the bounds, which is not axis i after an ellipsis.
Operand StridedSlice(const Call& op) {
  const Sizes begins = op[1].AsSizes();
  const Sizes ends = op[2].AsSizes();
  const Ints steps = op[3].AsInts();
  const int64_t count = std::ssize(steps);
  op.builder.Require(begins.size() == steps.size() && ends.size() == steps.size() && count < 64,
                     "its bounds differ in length");
  if (op.builder.refused()) return {};
  enum Mask : uint8_t { kOpenBegin = 4, kOpenEnd, kEllipsis, kNewAxis, kShrink };
  const auto has = [&](Mask mask, int64_t entry) { return (op[mask].Int() >> entry & 1) != 0; };
  int64_t skipped = op.x().rank();
  for (int64_t i = 0; i < count; ++i) skipped -= has(kEllipsis, i) || has(kNewAxis, i) ? 0 : 1;

  Wire x = op.x();
  int64_t source = 0;  // An axis of the operand.
  int64_t axis = 0;    // The same axis of `x`.
  for (int64_t i = 0; i < count; ++i) {
    if (has(kEllipsis, i)) {
      source += skipped;
      axis += skipped;
    } else if (has(kNewAxis, i)) {
      x = Unsqueeze(x, {axis++});
    } else if (has(kShrink, i)) {
      x = Gather(x, begins[i].ToWire(op.builder), axis);
      ++source;
    } else {
      const bool forward = steps[i] > 0;
      const Size begin = has(kOpenBegin, i) ? Size(forward ? 0 : -1) : begins[i];
      Size end = has(kOpenEnd, i) ? Size(forward ? kEnd : -kEnd) : ends[i];
      if (const std::optional<int64_t> size = SizeOf(op.x(), source++).constant()) {
        if (forward && end.constant() >= *size) end = kEnd;
        // ONNX moves a start that is before the first element to it. Python takes nothing.
        if (!forward && !begin.wire && begin.value < -*size) end = 0;
      }
      x = Slice(x, axis++, begin, end, steps[i]);
    }
  }
  return x;
}

Operand SliceBySize(const Call& op) {
  const Sizes begins = op[1].AsSizes();
  const Sizes sizes = op[2].AsSizes();
  op.builder.Require(begins.size() == sizes.size(), "its bounds differ in length");
  Wire x = op.x();
  for (int64_t axis = 0; axis < std::ssize(sizes) && !op.builder.refused(); ++axis) {
    const Size size = sizes[axis];
    x = Slice(x, axis, begins[axis], size.constant() == -1 ? Size(kEnd) : begins[axis] + size);
  }
  return x;
}

Operand Narrow(const Call& op) {
  const int64_t axis = op[1].Int();
  return Slice(Slice(op.x(), axis, op[2].AsSize(), kEnd), axis, 0, op[3].AsSize());
}

Wire Positions(Wire mask) {
  return Transpose(Op(DType::kInt64, "NonZero", {Cast(mask, DType::kBool)}), {1, 0});
}

Operand MaskedSelect(const Call& op) {
  const Wire x = Reshape(ExpandAs(op.x(), op[1].Tensor()), {-1});
  return Op("GatherND", {x, Positions(Reshape(ExpandAs(op[1].Tensor(), op.x()), {-1}))});
}

Wire Scatter(std::string_view type, const Wires& inputs, std::optional<int64_t> axis,
             std::string_view reduction) {
  Builder& builder = *inputs[0].builder;
  const Wire result = Op(type, inputs);
  auto& attributes = builder.last_node().attributes;
  if (axis) attributes.push_back(Attribute::Int("axis", *axis));
  if (reduction.empty()) return result;
  builder.RequireOpset(reduction == "add" || reduction == "mul" ? 16 : 18);
  attributes.push_back(Attribute::String("reduction", reduction));
  return result;
}

Operand ScatterRows(const Call& op, std::string_view reduction) {
  return Scatter("ScatterND", {op.x(), Indices(op[1]), op.arg(2)}, std::nullopt, reduction);
}

std::string_view Reduction(const Operand& code) {
  return !code.given() ? "" : code.Int() == 1 ? "add" : code.Int() == 2 ? "mul" : "";
}

// The source may be a number, or larger than the index.
Operand ScatterAlong(const Call& op, std::string_view reduction) {
  const Wire index = Indices(op[2]);
  Wire source = op.arg(3);
  const int64_t rank = source.rank();
  for (int64_t axis = 0; axis < rank; ++axis) source = Slice(source, axis, 0, SizeOf(index, axis));
  return Scatter("ScatterElements", {op.x(), index, ExpandAs(source, index)}, op[1].Int(),
                 reduction);
}

// The same slices of the elements' positions tell where the values belong.
Operand CopySlices(const Call& op) {
  const Sizes begins = op[2].AsSizes();
  const Sizes ends = op[3].AsSizes();
  const Ints steps = op[4].AsInts();
  op.builder.Require(begins.size() == steps.size() && ends.size() == steps.size(),
                     "its bounds differ in length");
  const Sizes shape = SizesOf(op.x());
  Wire places = Reshape(Range(op.builder, Product(shape)), shape);
  for (int64_t axis = 0; axis < std::ssize(steps) && !op.builder.refused(); ++axis) {
    places = Slice(places, axis, begins[axis], ends[axis], steps[axis]);
  }
  const Wires flat = {Reshape(op.x(), {-1}), Reshape(places, {-1, 1}), Reshape(op.arg(1), {-1})};
  return Reshape(Op("ScatterND", flat), shape);
}

// An index that is out of range, or negative, turns nothing on.
Operand OneHot(const Call& op) {
  const Wire index = Indices(op[0]);
  const int64_t rank = index.rank();
  const int64_t axis = op[4].Int() < 0 ? op[4].Int() + rank + 1 : op[4].Int();
  const Size depth = op[1].AsSize();
  op.builder.Require(depth.constant() != -1, "its depth depends on the data");
  const Wire classes = Unsqueeze(Range(op.builder, depth), Sequence(1, rank - axis + 1));
  return Where(Equal(Unsqueeze(index, {axis}), classes), op.arg(2), op.arg(3));
}

// With both axes moved to the end and merged, a diagonal is a slice.
Operand Diagonal(const Call& op) {
  const Wire x = op.x();
  const int64_t offset = op[1].Int();
  const Ints pair = {x.Axis(op[2].Int()), x.Axis(op[3].Int())};
  Ints order;
  Sizes shape;
  for (const int64_t axis : Sequence(0, x.rank())) {
    if (std::ranges::count(pair, axis) > 0) continue;
    order.push_back(axis);
    shape.push_back(SizeOf(x, axis));
  }
  order.insert(order.end(), pair.begin(), pair.end());
  const Size rows = SizeOf(x, pair[0]);
  const Size columns = SizeOf(x, pair[1]);
  shape.push_back(rows * columns);
  const Size row = AtLeast(0 - Size(offset), 0);
  const Size column = AtLeast(offset, 0);
  const Wire steps = Range(op.builder, AtLeast(AtMost(rows - row, columns - column), 0));
  const Wire places =
      steps * (columns + 1).ToWire(op.builder) + (row * columns + column).ToWire(op.builder);
  return Gather(Reshape(Transpose(x, order), shape), places, -1);
}

// A negative segment is dropped, so it goes to a spare one.
Operand SegmentSum(const Call& op) {
  const Wire segments = Indices(op[1]);
  const Size count = op[2].AsSize();
  Sizes shape = {count + 1};
  for (const int64_t axis : Sequence(segments.rank(), op.x().rank()))
    shape.push_back(SizeOf(op.x(), axis));
  const Wire rows = Unsqueeze(Where(segments < 0, count.ToWire(op.builder), segments), {-1});
  const Wire zeros = Expand(op.builder.Integer(0, op.dtype), shape);
  return Slice(Scatter("ScatterND", {zeros, rows, op.x()}, std::nullopt, "add"), 0, 0, count);
}

constexpr Rule kRules[] = {
    {"StridedSlice", StridedSlice},
    {"Slice", SliceBySize},
    {"SliceExt SliceExtView",
     [](const Call& op) -> Operand {
       return Slice(op.x(), op[1].Int(), op[2].AsSize(), op[3].AsSize(), op[4].Int());
     }},
    {"Narrow NarrowView", Narrow},
    {"SelectExt SelectExtView IndexSelect",
     [](const Call& op) -> Operand { return Gather(op.x(), op[2].Tensor(), op[1].Int()); }},
    {"Gather",
     [](const Call& op) -> Operand {
       op.builder.Require(!op[3].given() || op[3].Int() == 0, "it has batch dimensions");
       return Gather(op.x(), op[1].Tensor(), op[2].Int());
     }},
    {"Embedding",
     [](const Call& op) -> Operand {
       op.builder.Require(!op[3].given(), "max_norm makes it write to its table");
       return Gather(op[1].Tensor(), op.input(), 0);
     }},
    {"GatherD",
     [](const Call& op) -> Operand {
       return Op("GatherElements", {op.x(), Indices(op[2])}, {Attribute::Int("axis", op[1].Int())});
     }},
    {"GatherNd",
     [](const Call& op) -> Operand { return Op("GatherND", {op.x(), Indices(op[1])}); }},
    {"MaskedSelect", MaskedSelect},
    {"NonZero", [](const Call& op) -> Operand { return Positions(op.input()); }},
    {"TensorScatterUpdate", [](const Call& op) -> Operand { return ScatterRows(op, ""); }},
    {"TensorScatterAdd", [](const Call& op) -> Operand { return ScatterRows(op, "add"); }},
    {"TensorScatterMax", [](const Call& op) -> Operand { return ScatterRows(op, "max"); }},
    {"TensorScatterMin", [](const Call& op) -> Operand { return ScatterRows(op, "min"); }},
    {"TensorCopySlices", CopySlices},
    {"ScatterNd",
     [](const Call& op) -> Operand {
       const Wire zeros = Expand(op.builder.Integer(0, op.dtype), op[2].AsSizes());
       return Scatter("ScatterND", {zeros, Indices(op[0]), op.arg(1)}, std::nullopt, "add");
     }},
    {"TensorScatterElements",
     [](const Call& op) -> Operand {
       return Scatter("ScatterElements", {op.x(), Indices(op[1]), op.arg(2)}, op[3].Int(),
                      Reduction(op[4]));
     }},
    {"Scatter ScatterValue",
     [](const Call& op) -> Operand { return ScatterAlong(op, Reduction(op[4])); }},
    {"ScatterAddExt", [](const Call& op) -> Operand { return ScatterAlong(op, "add"); }},
    {"UnsortedSegmentSum", SegmentSum},
    {"Diagonal DiagonalView", Diagonal},
    {"OneHot OneHotExt", OneHot},
};

}  // namespace

std::span<const Rule> IndexingRules() { return kRules; }

}  // namespace sporeport::acl::onnx

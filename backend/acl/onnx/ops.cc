#include "backend/acl/onnx/ops.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

namespace sporeport::acl::onnx {
namespace {

Wires Both(Term a, Term b) {
  const Wire tensor = a.wire ? a.wire : b.wire;
  const auto wire = [&](Term term) {
    return term.wire ? term.wire : tensor.builder->Real(term.number, tensor.dtype());
  };
  return {wire(a), wire(b)};
}

// ONNX neither orders bools nor, before opset 14, adds integers of fewer than 32 bits.
Wire Widened(Wire x) { return x.dtype() <= DType::kInt16 ? Cast(x, DType::kInt32) : x; }

Wire Arithmetic(std::string_view type, Term a, Term b) {
  const Wires both = Both(a, b);
  return Cast(Op(type, {Widened(both[0]), Widened(both[1])}), both[0].dtype());
}

Wire Compare(std::string_view type, Term a, Term b) {
  const Wires both = Both(a, b);
  return Op(DType::kBool, type, {Widened(both[0]), Widened(both[1])});
}

Wire Extremum(std::string_view type, std::string_view comparison, Term a, Term b) {
  const Wires both = Both(a, b);
  if (IsFloating(both[0].dtype()) || both[0].builder->opset() >= 12) return Arithmetic(type, a, b);
  return Where(Compare(comparison, a, b), a, b);
}

Size Symbolic(Wire (*combine)(Term, Term), Size a, Size b) {
  Builder& builder = *(a.wire ? a.wire : b.wire).builder;
  const Wire result = combine(a.ToWire(builder), b.ToWire(builder));
  builder.tensor(result).shape = Ints{};
  return Size(result);
}

// Sizes come from a file, so their arithmetic must be defined for any value.
uint64_t Wrapping(Size size) { return static_cast<uint64_t>(size.value); }

// The axes were an attribute until opset `since`.
Wire WithAxes(std::string_view type, Wire x, const Ints& axes, int since, Attributes others = {}) {
  Builder& builder = *x.builder;
  if (axes.empty()) return x;
  if (builder.opset() >= since) return Op(type, {x, builder.List(axes)}, others);
  const Wire result = Op(type, {x}, others);
  builder.last_node().attributes.push_back(Attribute::List("axes", axes));
  return result;
}

}  // namespace

Wire operator+(Term a, Term b) { return Arithmetic("Add", a, b); }
Wire operator-(Term a, Term b) { return Arithmetic("Sub", a, b); }
Wire operator*(Term a, Term b) { return Arithmetic("Mul", a, b); }
Wire operator/(Term a, Term b) { return Arithmetic("Div", a, b); }
Wire operator<(Term a, Term b) { return Compare("Less", a, b); }
Wire operator>(Term a, Term b) { return Compare("Greater", a, b); }
Wire operator<=(Term a, Term b) {
  if ((a.wire ? a.wire : b.wire).builder->opset() >= 12) return Compare("LessOrEqual", a, b);
  return (a < b) | Equal(a, b);
}
Wire operator>=(Term a, Term b) { return b <= a; }
Wire Equal(Term a, Term b) { return Compare("Equal", a, b); }
Wire operator&(Wire a, Wire b) { return Op("And", {a, b}); }
Wire operator|(Wire a, Wire b) { return Op("Or", {a, b}); }
Wire operator^(Wire a, Wire b) { return Op("Xor", {a, b}); }
Wire operator~(Wire a) { return Map("Not", a); }

Wire Where(Wire condition, Term a, Term b) {
  const Wires both = Both(a, b);
  const Wires inputs = {condition, Widened(both[0]), Widened(both[1])};
  return Cast(Op(inputs[1].dtype(), "Where", inputs), both[0].dtype());
}

Wire Max(Term a, Term b) { return Extremum("Max", "Greater", a, b); }
Wire Min(Term a, Term b) { return Extremum("Min", "Less", a, b); }

Wire FloorDivide(Wire a, Wire b) {
  return IsFloating(a.dtype()) ? Map("Floor", a / b) : (a - Remainder(a, b)) / b;
}

Wire Remainder(Wire a, Wire b) {
  if (!IsFloating(a.dtype())) return Arithmetic("Mod", a, b);
  const Wire rest = Op("Mod", {a, b}, {Attribute::Int("fmod", 1)});
  return Where(~Equal(rest, 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

Wire IsNan(Wire x) { return ~Equal(x, x); }

Wire Atan2(Wire y, Wire x) {
  // The reciprocal has the sign of a zero.
  const auto is_negative = [](Wire v) { return (v < 0) | (1 / v < 0); };
  const Wire angle = Where(Equal(y, 0) & Equal(x, 0), y, Map("Atan", y / x));
  const Wire turned = Where(is_negative(y), angle - std::numbers::pi, angle + std::numbers::pi);
  return Where(is_negative(x), turned, angle);
}

// Dividing by the longer side keeps the square in range.
Wire Hypot(Wire a, Wire b) {
  a = Map("Abs", a);
  b = Map("Abs", b);
  const Wire ratio = Where(Equal(a, b), 1, Min(a, b) / Max(a, b));
  return Max(a, b) * Map("Sqrt", ratio * ratio + 1);
}

DType PartType(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

Wire Map(std::string_view type, Wire x, Attributes attributes) {
  return ShapedAs(Op(type, {x}, attributes), x);
}

Size operator+(Size a, Size b) {
  if (!a.wire && !b.wire) return static_cast<int64_t>(Wrapping(a) + Wrapping(b));
  return a.constant() == 0 ? b : b.constant() == 0 ? a : Symbolic(operator+, a, b);
}

Size operator-(Size a, Size b) {
  if (!a.wire && !b.wire) return static_cast<int64_t>(Wrapping(a) - Wrapping(b));
  return b.constant() == 0 ? a : Symbolic(operator-, a, b);
}

Size operator*(Size a, Size b) {
  if (!a.wire && !b.wire) return static_cast<int64_t>(Wrapping(a) * Wrapping(b));
  if (a.constant() == 0 || b.constant() == 0) return 0;
  return a.constant() == 1 ? b : b.constant() == 1 ? a : Symbolic(operator*, a, b);
}

Size operator/(Size a, Size b) {
  // The shape functions reject a divisor that is not positive, so only a refused call has one.
  if (!a.wire && !b.wire) return a.value / std::max<int64_t>(b.value, 1);
  return b.constant() == 1 ? a : Symbolic(operator/, a, b);
}

Size CeilDivide(Size a, Size b) { return (a + (b - 1)) / b; }

Size AtLeast(Size a, Size b) {
  return a.wire || b.wire ? Symbolic(Max, a, b) : Size(std::max(a.value, b.value));
}

Size AtMost(Size a, Size b) {
  return a.wire || b.wire ? Symbolic(Min, a, b) : Size(std::min(a.value, b.value));
}

Size Product(const Sizes& sizes) {
  Size product = 1;
  for (const Size& size : sizes) product = product * size;
  return product;
}

Size SizeOf(Wire x, int64_t axis) {
  if (const std::optional<Ints> shape = x.shape()) {
    axis = x.Axis(axis);
    if (x.builder->refused()) return 1;
    if ((*shape)[axis] >= 0) return (*shape)[axis];
  }
  const Wire size = Gather(Op(DType::kInt64, "Shape", {x}), x.builder->Integer(axis), 0);
  x.builder->tensor(size).shape = Ints{};
  return Size(size);
}

Sizes SizesOf(Wire x) {
  Sizes sizes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) sizes.push_back(SizeOf(x, axis));
  return sizes;
}

Sizes ToSizes(const Ints& values) { return {values.begin(), values.end()}; }

std::optional<Ints> ToInts(const Sizes& sizes) {
  Ints values;
  for (const Size& size : sizes) {
    if (size.wire) return std::nullopt;
    values.push_back(size.value);
  }
  return values;
}

Wire Pack(Builder& builder, const Sizes& sizes) {
  if (const std::optional<Ints> values = ToInts(sizes)) return builder.List(*values);
  Wires parts;
  for (const Size& size : sizes) {
    parts.push_back(size.wire ? Unsqueeze(size.wire, {0}) : builder.List({&size.value, 1}));
  }
  return Concat(parts, 0);
}

Ints Sequence(int64_t first, int64_t last) {
  Ints values(std::max<int64_t>(last - first, 0));
  std::iota(values.begin(), values.end(), first);
  return values;
}

Wire Range(Builder& builder, Size count) {
  return Op("Range", {builder.Integer(0), count.ToWire(builder), builder.Integer(1)});
}

Wire Reshape(Wire x, const Sizes& shape) {
  const Wires inputs = {x, Pack(*x.builder, shape)};
  if (std::ranges::none_of(shape, [](const Size& size) { return size.constant() == 0; })) {
    return Op("Reshape", inputs);
  }
  x.builder->RequireOpset(14);
  return Op("Reshape", inputs, {Attribute::Int("allowzero", 1)});
}

Wire Unsqueeze(Wire x, const Ints& axes) { return WithAxes("Unsqueeze", x, axes, 13); }
Wire Squeeze(Wire x, const Ints& axes) { return WithAxes("Squeeze", x, axes, 13); }

Wire Transpose(Wire x, const Ints& order) {
  if (std::ranges::is_sorted(order)) return x;
  return Op("Transpose", {x}, {Attribute::List("perm", order)});
}

Wire SwapAxes(Wire x, int64_t a, int64_t b) {
  Ints order = Sequence(0, x.rank());
  a = x.Axis(a);
  b = x.Axis(b);
  if (a != b && !x.builder->refused()) std::swap(order[a], order[b]);
  return Transpose(x, order);
}

Wire Concat(const Wires& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Op("Concat", parts, {Attribute::Int("axis", axis)});
}

Wire Stack(Wires parts, int64_t axis) {
  for (Wire& part : parts) part = Unsqueeze(part, {axis});
  return Concat(parts, axis);
}

Wire Slice(Wire x, int64_t axis, Size start, Size end, int64_t step) {
  Builder& builder = *x.builder;
  if (start.constant() == 0 && end.constant() == kEnd && step == 1) return x;
  return Op("Slice", {x, Pack(builder, {start}), Pack(builder, {end}), builder.List({&axis, 1}),
                      builder.List({&step, 1})});
}

Wire Gather(Wire x, Wire indices, int64_t axis) {
  return Op("Gather", {x, Widened(indices)}, {Attribute::Int("axis", axis)});
}

Wire Expand(Wire x, const Sizes& shape) {
  return shape.empty() ? x : Op("Expand", {x, Pack(*x.builder, shape)});
}

Wire ExpandAs(Wire x, Wire model) {
  const std::optional<Ints> shape = model.shape();
  if (shape && std::ranges::count(*shape, -1) == 0) return Expand(x, ToSizes(*shape));
  return Op("Expand", {x, Op(DType::kInt64, "Shape", {model})});
}

Wire Pad(Wire x, const Sizes& pads, std::string_view mode, Wire value) {
  if (std::ranges::all_of(pads, [](const Size& size) { return size.constant() == 0; })) return x;
  const Wires inputs = {Widened(x), Pack(*x.builder, pads), value ? Widened(value) : value};
  return Cast(Op("Pad", inputs, {Attribute::String("mode", mode)}), x.dtype());
}

Wire Reduce(std::string_view type, Wire x, const Ints& axes, bool keep) {
  const Attribute keepdims = Attribute::Int("keepdims", keep ? 1 : 0);
  return Cast(WithAxes(type, Widened(x), axes, type == "ReduceSum" ? 13 : 18, {keepdims}),
              x.dtype());
}

Wire PerChannel(Wire values, int64_t rank) { return Unsqueeze(values, Sequence(1, rank - 1)); }

}  // namespace sporeport::acl::onnx

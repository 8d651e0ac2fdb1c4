// Pooling, with a fixed window and adaptive.

#include <algorithm>
#include <limits>

#include "backend/acl/onnx/rule.h"
#include "backend/acl/onnx/rules/window.h"

namespace sporeport::acl::onnx {
namespace {

constexpr double kLowest = -std::numeric_limits<double>::infinity();

// ceil_mode: pads the end for a last, partial window, unless that would start in the padding.
void RoundUp(Wire x, Window& window) {
  const Sizes sizes = LastSizes(x, window.rank());
  for (int64_t i = 0; i < window.rank(); ++i) {
    const Size stride = window.strides[i];
    const Size start_limit = sizes[i] + window.before[i];
    const Size room = start_limit + window.after[i] - window.Reach(i);
    const Size steps = AtMost(CeilDivide(room, stride), (start_limit - 1) / stride);
    window.after[i] = window.after[i] + AtLeast(steps * stride - room, 0);
  }
}

// Padding that the operator itself can take: constant, and narrower than the kernel.
std::optional<Ints> OwnPads(const Window& window) {
  for (int64_t i = 0; i < window.rank(); ++i) {
    if (std::max(window.before[i].value, window.after[i].value) >= window.kernel[i])
      return std::nullopt;
  }
  return ToInts(window.Pads());
}

// Padding counts for nothing.
Wire Slide(std::string_view type, Wire x, const Window& window, const Ints& pads) {
  const Attribute kernel = Attribute::List("kernel_shape", window.kernel);
  const Attribute strides = Attribute::List("strides", window.strides);
  if (std::ranges::count(window.dilations, 1) == window.rank()) {
    return Op(type, {x}, {kernel, strides, Attribute::List("pads", pads)});
  }
  return Op(type, {x},
            {kernel, strides, Attribute::List("pads", pads),
             Attribute::List("dilations", window.dilations)});
}

Ints MissingBatch(Wire x, const Window& window) {
  return Sequence(0, window.rank() + 2 - x.rank());
}

Wire MaxPool(Wire image, Window window, bool ceil_mode = false) {
  image.builder->Require(IsFloating(image.dtype()), "its operand is not of a floating-point type");
  if (ceil_mode) RoundUp(image, window);
  const Ints batch = MissingBatch(image, window);
  Wire x = Unsqueeze(image, batch);
  const std::optional<Ints> pads = OwnPads(window);
  if (!pads) x = Pad(x, window.Pads(2), "constant", x.builder->Real(kLowest, x.dtype()));
  return Squeeze(Slide("MaxPool", x, window, pads.value_or(Ints(2 * window.rank()))), batch);
}

// `divisor` replaces the count of elements, unless it is 0.
Wire AveragePool(Wire image, Window window, bool ceil_mode = false, bool counts_padding = false,
                 int64_t divisor = 0) {
  const Ints batch = MissingBatch(image, window);
  const Ints none(2 * window.rank());
  const Window given = window;
  if (ceil_mode) RoundUp(image, window);
  Wire x = Unsqueeze(image, batch);
  if (divisor != 0) {
    const Size area = Product(ToSizes(window.kernel));
    const Wire mean = Slide("AveragePool", Pad(x, window.Pads(2)), window, none);
    return Squeeze(mean * (static_cast<double>(area.value) / static_cast<double>(divisor)), batch);
  }
  if (counts_padding) {
    x = Pad(x, given.Pads(2));
    for (int64_t i = 0; i < window.rank(); ++i) {
      window.before[i] = 0;
      window.after[i] = ceil_mode ? window.after[i] - given.after[i] : Size(0);
    }
  }
  if (const std::optional<Ints> pads = OwnPads(window)) {
    return Squeeze(Slide("AveragePool", x, window, *pads), batch);
  }
  // Dividing by the same mean of ones takes the padding out again.
  const auto mean = [&](Wire y) {
    return Slide("AveragePool", Pad(y, window.Pads(2)), window, none);
  };
  return Squeeze(mean(x) / mean(ExpandAs(x.builder->Real(1, x.dtype()), x)), batch);
}

Window Classic(const Call& op, int64_t rank) {
  op.RequireChannelsFirst(op.attribute("format"));
  Window window = {op.attribute("kernel_size").Spatial(rank),
                   op.attribute("strides").Spatial(rank)};
  window.PadByMode(op, op.attribute("pad_mode"), op.attribute("pad_list"), LastSizes(op.x(), rank));
  return window;
}

// Without strides, the windows touch.
Window Even(int64_t rank, const Operand& kernel, const Operand& strides, const Operand& padding) {
  Window window = {kernel.Spatial(rank), (strides.given() ? strides : kernel).Spatial(rank)};
  window.PadEvenly(padding.Spatial(rank));
  return window;
}

Operand WithoutIndices(const Call& op, Wire values) {
  return op.Tuple({values, op.Refused("the indices of this kind of max pool are used")});
}

// ONNX counts places in the whole tensor, and MindSpore in each channel. The indices have a node of
// their own, which goes if they are not used.
Operand WithIndices(const Call& op, Window window, bool ceil_mode) {
  if (ceil_mode) RoundUp(op.x(), window);
  const Wire values = MaxPool(op.x(), window);
  const std::optional<Ints> pads = OwnPads(window);
  if (!pads || !MissingBatch(op.x(), window).empty()) return WithoutIndices(op, values);
  Slide("MaxPool", op.x(), window, *pads);
  const Wire places = op.builder.Declare(DType::kInt64);
  op.builder.last_node().outputs.push_back(places.id);
  const Size channel = Product(LastSizes(op.x(), window.rank()));
  return op.Tuple({values, Remainder(places, channel.ToWire(op.builder))});
}

Operand MaxWithArgmax(const Call& op, int64_t rank, std::string_view kernel) {
  op.RequireChannelsFirst(op.attribute("format"));
  Window window = Even(rank, op.attribute(kernel), op.attribute("strides"), op.attribute("pads"));
  window.dilations = op.attribute("dilation").Spatial(rank);
  return WithIndices(op, window, op.attribute("ceil_mode").Bool());
}

Operand MintAverage(const Call& op, int64_t rank) {
  return AveragePool(op.x(), Even(rank, op[1], op[2], op[3]), op[4].Bool(), op[5].Bool(),
                     op[6].given() ? op[6].Int() : 0);
}

// A row for each window. One that is shorter than the longest has indices past its end.
struct Spans {
  Wire starts;
  Wire ends;
  Wire indices;
};

Spans SpansOf(Builder& builder, Size from, Size to) {
  const Wire size = from.ToWire(builder);
  const Wire count = to.ToWire(builder);
  const Wire places = Unsqueeze(Range(builder, to), {1});
  const Wire starts = places * size / count;
  return {starts, ((places + 1) * size + count - 1) / count,
          starts + Range(builder, CeilDivide(from, to) + 1)};
}

// Along one axis, gathers each window. A short one repeats its end.
Wire AdaptAxis(Wire x, int64_t axis, int64_t rank, Size from, Size to, bool is_max) {
  const auto [starts, ends, indices] = SpansOf(*x.builder, from, to);
  const Wire windows = Gather(x, Min(indices, ends - 1), axis);
  if (is_max) return Reduce("ReduceMax", windows, {axis + 1}, false);
  const Ints later = Sequence(2, rank - axis + 1);
  const Wire inside = Where(Unsqueeze(indices < ends, later), windows, 0);
  const Wire lengths = Cast(Unsqueeze(ends - starts, later), x.dtype());
  return Reduce("ReduceSum", inside / lengths, {axis + 1}, false);
}

// A size of None or -1 keeps the operand's.
Sizes AdaptiveSizes(const Call& op, const Operand& given, int64_t count) {
  Sizes sizes = LastSizes(op.x(), count);
  Sizes asked = given.kind() == Operand::kItems ? Sizes{} : given.AsSizes();
  for (const Operand& item : given.items())
    asked.push_back(item.given() ? item.AsSize() : Size(-1));
  op.builder.Require(asked.size() == 1 || std::ssize(asked) == count,
                     "its sizes do not fit the operand");
  for (int64_t i = 0; i < count && !op.builder.refused(); ++i) {
    if (const Size size = asked[i % asked.size()]; size.constant() != -1) sizes[i] = size;
  }
  return sizes;
}

Wire Adaptive(const Call& op, const Operand& given, int64_t count, bool is_max) {
  const Sizes from = LastSizes(op.x(), count);
  const Sizes to = AdaptiveSizes(op, given, count);
  const int64_t rank = op.x().rank();
  if (op.builder.refused()) return op.x();
  Ints kernel;
  for (int64_t i = 0; i < count; ++i) {
    if (!from[i].wire && to[i].constant() > 0 && from[i].value % to[i].value == 0) {
      kernel.push_back(from[i].value / to[i].value);
    }
  }
  if (ToInts(to) == Ints(count, 1)) {
    return Reduce(is_max ? "ReduceMax" : "ReduceMean", op.x(), Sequence(rank - count, rank), true);
  }
  if (std::ssize(kernel) == count) {
    return is_max ? MaxPool(op.x(), {kernel, kernel}) : AveragePool(op.x(), {kernel, kernel});
  }
  Wire x = op.x();
  for (int64_t i = 0; i < count; ++i)
    x = AdaptAxis(x, rank - count + i, rank, from[i], to[i], is_max);
  return x;
}

// Going from the last axis to the first finds the first of equal values. The indices have nodes of
// their own, which go if they are not used.
Operand AdaptiveMax(const Call& op, int64_t count) {
  const Wire values = Adaptive(op, op[1], count, true);
  const Sizes from = LastSizes(op.x(), count);
  const Sizes to = AdaptiveSizes(op, op[1], count);
  Wire x = op.x();
  Wire places = ExpandAs(Reshape(Range(op.builder, Product(from)), from), x);
  for (int64_t i = count - 1; i >= 0 && !op.builder.refused(); --i) {
    const int64_t axis = op.x().rank() - count + i;
    const Spans spans = SpansOf(op.builder, from[i], to[i]);
    const Wire indices = Min(spans.indices, spans.ends - 1);
    const Attribute along = Attribute::Int("axis", axis + 1);
    const Wire windows = Gather(x, indices, axis);
    const Wire best = Op(DType::kInt64, "ArgMax", {windows}, {along});
    x = Squeeze(Op("GatherElements", {windows, best}, {along}), {axis + 1});
    places =
        Squeeze(Op("GatherElements", {Gather(places, indices, axis), best}, {along}), {axis + 1});
  }
  return op.Tuple({values, places});
}

constexpr Rule kRules[] = {
    {"MaxPool", [](const Call& op) -> Operand { return MaxPool(op.x(), Classic(op, 2)); }},
    {"MaxPool3D",
     [](const Call& op) -> Operand {
       return MaxPool(op.x(), Classic(op, 3), op.attribute("ceil_mode").Bool());
     }},
    {"MaxPoolWithArgmaxV2",
     [](const Call& op) -> Operand { return MaxWithArgmax(op, 2, "kernel_size"); }},
    {"MaxPool3DWithArgmax",
     [](const Call& op) -> Operand { return MaxWithArgmax(op, 3, "ksize"); }},
    {"MaxPoolWithMask MaxPoolWithIndices",
     [](const Call& op) -> Operand {
       Window window = Even(2, op[1], op[2], op[3]);
       window.dilations = op[4].Spatial(2);
       return WithoutIndices(op, MaxPool(op.x(), window, op[5].Bool()));
     }},
    {"AvgPool",
     [](const Call& op) -> Operand {
       op.RequireChannelsFirst(op[4]);
       Window window = {op[1].Spatial(2), op[2].Spatial(2)};
       window.PadByMode(op, op[3], op.none, LastSizes(op.x(), 2));
       return AveragePool(op.x(), window);
     }},
    {"AvgPool3D",
     [](const Call& op) -> Operand {
       return AveragePool(op.x(), Classic(op, 3), op.attribute("ceil_mode").Bool(),
                          op.attribute("count_include_pad").Bool(),
                          op.attribute("divisor_override").Int());
     }},
    {"AvgPool1D", [](const Call& op) -> Operand { return MintAverage(op, 1); }},
    {"AvgPool2D", [](const Call& op) -> Operand { return MintAverage(op, 2); }},
    {"AvgPool3DExt", [](const Call& op) -> Operand { return MintAverage(op, 3); }},
    {"AdaptiveAvgPool2D",
     [](const Call& op) -> Operand { return Adaptive(op, op.attribute("output_size"), 2, false); }},
    {"AdaptiveAvgPool3D",
     [](const Call& op) -> Operand { return Adaptive(op, op.attribute("output_size"), 3, false); }},
    {"AdaptiveAvgPool1D", [](const Call& op) -> Operand { return Adaptive(op, op[1], 1, false); }},
    {"AdaptiveAvgPool2DExt",
     [](const Call& op) -> Operand { return Adaptive(op, op[1], 2, false); }},
    {"AdaptiveAvgPool3DExt",
     [](const Call& op) -> Operand { return Adaptive(op, op[1], 3, false); }},
    {"AdaptiveMaxPool3D", [](const Call& op) -> Operand { return AdaptiveMax(op, 3); }},
    {"AdaptiveMaxPool1D", [](const Call& op) -> Operand { return AdaptiveMax(op, 1); }},
    {"AdaptiveMaxPool2D", [](const Call& op) -> Operand { return AdaptiveMax(op, 2); }},
};

}  // namespace

std::span<const Rule> PoolingRules() { return kRules; }

}  // namespace sporeport::acl::onnx

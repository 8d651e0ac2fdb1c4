// Giving the same elements another shape.

#include "analysis/shapes/layout.h"

#include <numeric>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/reductions.h"
#include "analysis/shapes/windows.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/folding.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

Ref Reshaped(Call& call, const TensorType& type) {
  return call.View(type, ContentsOf(call["input"]));
}

Shape SizesOrLike(Call& call) {
  if (call["like"].is_absent()) return call.Sizes("sizes");
  if (!call.Type("like").ranked) call.GiveUp();
  return call.Type("like").shape;
}

// The same bytes as another dtype, whose width scales the last size.
Ref Reinterpret(Call& call, Ref dtype) {
  Machine& machine = call.machine;
  TensorType type = call.Type().WithDType(ReadDType(machine, dtype));
  const auto width = [&](Ref tensor) {
    return machine.ToDim(Run(machine, kRule, "element_size", {tensor}));
  };
  if (type.rank() > 0) {
    type.shape.back() =
        FloorDiv(type[-1] * width(call["input"]), width(NewConstant(machine, {type, {}})));
  }
  return call.View(type);
}

Ref Reshape(Call& call) {
  Machine& machine = call.machine;
  const Ref dtype = call["dtype"].Or(call.args[1]);
  if (machine.TypeOf(dtype) == ClassesOf(machine).dtype) return Reinterpret(call, dtype);
  return Reshaped(call, shapes::Reshape(call.check, call.Type(), SizesOrLike(call)));
}

Ref Flatten(Call& call) {
  return Reshaped(call, shapes::Flatten(call.check, call.Type(), call.Int("start_dim"),
                                        call.Int("end_dim", -1)));
}

// MindSpore's method took an order before it took a first axis.
Ref FlattenMethod(Call& call) {
  if (!call["start_dim"].is_str()) return Flatten(call);
  return Reshaped(call, shapes::Flatten(call.check, call.Type(), 0, -1));
}

Ref Unflatten(Call& call) {
  return Reshaped(call,
                  shapes::Unflatten(call.check, call.Type(), call.Int("dim"), call.Sizes("sizes")));
}

Ref Squeeze(Call& call) {
  const bool is_all = !call["dim"].is_given() || call.args[1].is_none();
  return Reshaped(call, is_all ? shapes::SqueezeAll(call.check, call.Type())
                               : shapes::Squeeze(call.check, call.Type(), call.Axes("dim")));
}

Ref Unsqueeze(Call& call) {
  return Reshaped(call, shapes::Unsqueeze(call.check, call.Type(), call.Int("dim")));
}

Ref Permute(Call& call) {
  const AxisList order = call.Axes("dims");
  const TensorType type = shapes::Permute(call.check, call.Type(), order);
  return call.View(type, call.check.ok() ? FoldPermute(call.Data(), order) : Contents());
}

Ref Swapped(Call& call, int64_t a, int64_t b) {
  const TensorType type = shapes::SwapAxes(call.check, call.Type(), a, b);
  if (!call.check.ok() || !ContentsOf(call["input"]) || type.shape.empty()) return call.View(type);
  AxisList order(type.rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[(a + type.rank()) % type.rank()], order[(b + type.rank()) % type.rank()]);
  return call.View(type, FoldPermute(call.Data(), order));
}

Ref SwapAxes(Call& call) { return Swapped(call, call.Int("dim0"), call.Int("dim1")); }

Ref Reverse(Call& call) {
  const TensorType input = call.Type();
  if (call.op() == "t") call.check.Rank({"input", input}, 0, 2);
  if (input.ranked && input.rank() == 2) return Swapped(call, 0, 1);
  return call.View(shapes::ReverseAxes(input));
}

// Two integers are swapped, a sequence is an order, and nothing reverses the axes.
Ref TransposeMethod(Call& call) {
  if (call["dim0"].is_given()) return SwapAxes(call);
  if (!call["dims"].is_given()) return Reverse(call);
  if (call.args.size() != 3) return Permute(call);
  const AxisList axes = call.Axes("dims");
  return Swapped(call, axes[0], axes[1]);
}

Ref MoveAxes(Call& call) {
  return call.View(
      shapes::MoveAxes(call.check, call.Type(), call.Axes("source"), call.Axes("destination")));
}

Ref Expand(Call& call) {
  const TensorType type = shapes::Expand(call.check, call.Type(), SizesOrLike(call));
  const bool is_known = call.check.ok() && !call.gave_up() && ContentsOf(call["input"]);
  return call.View(type, is_known ? library::Stretch(call.Data(), type) : Contents());
}

Ref BroadcastTensors(Call& call) {
  std::vector<TensorType> types = call.Types("tensors");
  if (call.gave_up()) return Ref::Unknown();
  TensorType common({}, {});
  for (const TensorType& type : types) common = shapes::Broadcast(call.check, common, type);
  for (TensorType& type : types) type = common.WithDType(type.dtype);
  return call.Results(types);
}

Ref Repeat(Call& call) {
  return call.Result(shapes::Repeat(call.check, call.Type(), call.Sizes("sizes")));
}
Ref Tile(Call& call) {
  return call.Result(shapes::Tile(call.check, call.Type(), call.Sizes("sizes")));
}

Ref RepeatInterleave(Call& call) {
  const bool has_counts = call["repeats"].is_given();
  const Array counts = call.Data(has_counts ? "repeats" : "input");
  const std::optional<int64_t> axis =
      call.Has("dim") ? std::optional(call.Int("dim")) : std::nullopt;
  if (has_counts && counts.type.element_count() == 1) {
    const Dim count = counts.contents ? call.machine.ToDim(counts.contents->front()) : Dim();
    return call.Result(shapes::RepeatInterleave(call.check, call.Type(), count, axis));
  }
  TensorType type = shapes::RepeatInterleave(call.check, call.Type(), Dim(), axis);
  const Contents total = FoldReduction(call.machine, "sum", counts);
  const Dim size = call.Size("output_size", total ? call.machine.ToDim(total->front()) : Dim());
  if (const auto at = call.check.Axis(type, axis.value_or(0)); at && type.rank() > 0)
    type.shape[*at] = size;
  if (!size.is_known()) call.machine.Lose("the size of repeat_interleave depends on data");
  return call.Result(type);
}

Ref Rearrange(Call& call) {
  const TensorType input = call.Type();
  const AxisList axes = call.Axes("dims");
  // `roll` takes an axis more than once.
  for (const int64_t axis : axes) call.check.Axis(input, axis);
  Contents contents = call.op() == "flip" && input.rank() == 1 && axes.size() == 1
                          ? ContentsOf(call["input"])
                          : Contents();
  if (contents) std::ranges::reverse(*contents);
  return call.Result(input, contents);
}

Ref Triangle(Call& call) {
  call.check.Rank({"input", call.Type()}, 2, analysis::kMaxRank);
  return call.Result(call.Type());
}

Ref Diagonal(Call& call) {
  return call.View(shapes::Diagonal(call.check, call.Type(), call.Size("offset", 0),
                                    call.Int("dim1"), call.Int("dim2")));
}

Ref Diag(Call& call) {
  return call.Result(shapes::Diag(call.check, call.Type(), call.Size("diagonal", 0)));
}

Ref DiagEmbed(Call& call) {
  TensorType type = call.Type();
  if (!call.check.Rank({"input", type}, 1, analysis::kMaxRank))
    return call.Result(TensorType(type.dtype));
  type.shape.back() = type[-1] + std::abs(call.Int("offset"));
  type.shape.push_back(type[-1]);
  return call.Result(
      shapes::MoveAxes(call.check, type, {{-2, -1}}, {{call.Int("dim1"), call.Int("dim2")}}));
}

Ref SlidingWindows(Call& call) {
  return call.View(shapes::SlidingWindows(call.check, call.Type(), call.Int("dimension"),
                                          call.Size("size"), call.Size("step")));
}

Ref Strided(Call& call) {
  return call.View(shapes::Create(call.check, call.Type().dtype, call.Sizes("size")));
}

Ref ViewAsComplex(Call& call) {
  TensorType type = call.Type();
  const bool is_ranked = call.check.Rank({"input", type}, 1, analysis::kMaxRank);
  if (is_ranked && !call.check.Equal(type[-1], 2)) {
    call.check.Fail(ErrorKind::kSizeMismatch, {{"input", type}}, "the last size must be 2");
  }
  if (is_ranked) type.shape.pop_back();
  if (type.dtype != DType::kFloat32 && type.dtype != DType::kFloat64)
    return call.View(type.WithDType({}));
  return call.View(type.WithDType(shapes::PromoteTypes(*type.dtype, DType::kComplex64)));
}

Ref ViewAsReal(Call& call) {
  TensorType type = call.Type();
  if (type.ranked) type.shape.push_back(2);
  return call.View(type.WithDType(shapes::AsReal(type.dtype)));
}

Ref Meshgrid(Call& call) {
  std::vector<TensorType> types = call.Types("tensors");
  Shape shape;
  for (const TensorType& type : types) {
    call.check.Rank({"input", type}, 0, 1);
    shape.push_back(type.element_count());
  }
  if (call.Text("indexing") == "xy" && shape.size() > 1) std::swap(shape[0], shape[1]);
  if (call.gave_up()) return call.machine.Lose("the operands of meshgrid are not known");
  for (TensorType& type : types) type = {type.dtype, shape};
  return call.Results(types);
}

constexpr Binding kBindings[] = {
    {kAll, "view reshape", "input *sizes|shape|size dtype", Reshape},
    {kAll, "view_as:view reshape_as:reshape", "input like|other", Reshape},
    {kRule, "flatten ravel:flatten", "input start_dim end_dim", Flatten},
    {kOps, "flatten", "input order start_dim=1 end_dim", Flatten},
    {kMethod, "flatten ravel:flatten", "input start_dim|order end_dim", FlattenMethod},
    {kRule, "unflatten", "input dim sizes", Unflatten},
    {kAll, "squeeze", "input *dim|axis", Squeeze},
    {kAll, "unsqueeze expand_dims:unsqueeze", "input|input_x dim|axis", Unsqueeze},
    {kAll, "permute", "input *dims|axis", Permute},
    {kOps, "transpose:permute", "input dims|input_perm", Permute},
    {kMethod, "transpose", "input *dims|axes dim0 dim1", TransposeMethod},
    {kRule, "transpose", "input dim0 dim1", SwapAxes},
    {kAll, "swapaxes:transpose swapdims:transpose", "input dim0|axis0 dim1|axis1", SwapAxes},
    {kRule, "matrix_transpose:transpose adjoint", "input dim0=-2 dim1=-1", SwapAxes},
    {kAll, "t reversed_axes:permute", "input", Reverse},
    {kAll, "movedim moveaxis:movedim", "input|x source destination", MoveAxes},
    {kAll, "expand broadcast_to:expand", "input *sizes|size|shape implicit", Expand},
    {kAll, "expand_as:expand", "input like|other|x", Expand},
    {kRule, "broadcast_tensors", "*tensors", BroadcastTensors},
    {kRule | kMethod, "repeat", "input *sizes|repeats", Repeat},
    {kAll, "tile", "input *sizes|dims|multiples|reps", Tile},
    {kAll, "repeat_interleave", "input repeats dim|axis output_size", RepeatInterleave},
    {kOps, "repeat_elements:repeat_interleave", "input|x repeats|rep dim|axis=0", RepeatInterleave},
    {kAll, "flip", "input *dims", Rearrange},
    {kAll, "roll", "input shifts|shift dims|axis", Rearrange},
    {kFunctions, "fftshift ifftshift", "input dims|dim", Rearrange},
    {kAll, "tril triu", "input diagonal", Triangle},
    {kAll, "diagonal", "input offset dim1|axis1=0 dim2|axis2=1", Diagonal},
    {kRule, "diag", "input diagonal", Diag},
    {kRule, "diag_embed", "input offset dim1=-2 dim2=-1", DiagEmbed},
    {kRule, "sliding_windows:unfold", "input dimension size step", SlidingWindows},
    {kRule, "as_strided", "input size stride storage_offset", Strided},
    {kRule, "view_as_complex", "input", ViewAsComplex},
    {kFunctions, "view_as_real", "input", ViewAsReal},
    {kRule, "meshgrid", "*tensors indexing=ij", Meshgrid},
    {kOps, "meshgrid", "*tensors indexing=xy", Meshgrid},
};

}  // namespace

Bindings LayoutBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

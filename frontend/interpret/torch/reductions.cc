// Reductions, scans, sorting and Fourier transforms.

#include "analysis/shapes/reductions.h"

#include <numeric>

#include "analysis/shapes/elementwise.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/folding.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

using Kind = shapes::ReduceKind;

TensorType Reduced(Call& call, Kind kind, const TensorType& input) {
  // In `var(False)` the flag has the place of the axes.
  const AxisList axes = call["dim"].is_bool() ? AxisList() : call.Axes("dim");
  return shapes::Reduce(call.check, kind, input, axes, call.Flag("keepdim"));
}

Ref Reduce(Call& call) {
  const Array input = call.Data();
  TensorType type =
      Reduced(call, call.variant<Kind>(), input.type.WithDType(call.DTypeOr(input.type.dtype)));
  type.dtype = call.DTypeOr(type.dtype);
  if (call.variant<Kind>() == Kind::kLogical && input.type.dtype == DType::kUint8 &&
      !call.is_mindspore()) {
    type.dtype = DType::kUint8;
  }
  return call.Result(type, FoldReduction(call.machine, call.op(), input));
}

// Norms and deviations, which are real.
TensorType Spread(Call& call) {
  const TensorType input = call.Type();
  const TensorType type = Reduced(call, Kind::kMean, input.WithDType(call.DTypeOr(input.dtype)));
  return type.WithDType(shapes::AsReal(type.dtype));
}
Ref Norm(Call& call) { return call.Result(Spread(call)); }
Ref SpreadAndMean(Call& call) {
  return call.Results({{Spread(call), Reduced(call, Kind::kMean, call.Type())}});
}

Ref LogSumExp(Call& call) {
  return call.Result(
      Reduced(call, Kind::kPlain, call.Type()).WithDType(shapes::AsFloating(call.Type().dtype)));
}

Ref CountNonzero(Call& call) {
  return call.Result(Reduced(call, Kind::kPlain, call.Type()).WithDType(DType::kInt64));
}

Ref Position(Call& call) {
  return call.Result(Reduced(call, Kind::kIndex, call.Type()).WithDType(call.variant<DType>()));
}

Ref WithIndices(Call& call, const TensorType& values, DType indices = DType::kInt64) {
  return call.Results({{values, values.WithDType(indices)}}, ClassesOf(call.machine).picked);
}

Ref Picked(Call& call) { return WithIndices(call, Reduced(call, Kind::kExtreme, call.Type())); }

// Of all elements, along an axis with the places, or of two tensors.
Ref Extreme(Call& call) {
  const Ref other = call["other"].is_given() ? call["other"] : call["dim"];
  if (AsTensor(other) != nullptr && (call.op() == "max" || call.op() == "min")) {
    return Run(call.machine, kRule, call.op() == "max" ? "maximum" : "minimum",
               {call["input"], other});
  }
  if (other.is_unknown())
    return call.machine.Lose(absl::StrCat("an argument of ", call.op(), " is not known"));
  // MindSpore's method has NumPy's meaning under NumPy's keywords.
  const bool is_numpy = call.is_method() && !(call.args.Named("axis").is_absent() &&
                                              call.args.Named("keepdims").is_absent());
  if (call.Flag("return_indices") || (other.is_given() && !is_numpy)) return Picked(call);
  return call.Result(Reduced(call, Kind::kExtreme, call.Type()),
                     FoldReduction(call.machine, call.op(), call.Data()));
}

TensorType Along(Call& call) {
  const std::optional<int64_t> axis = call.Size("dim", 0).constant();
  return axis ? shapes::AlongAxes(call.check, call.Type(), {{*axis}}) : call.Type();
}

Ref Scan(Call& call) {
  const TensorType type = Along(call);
  const bool is_vector = type.ranked && type.rank() == 1;
  if (!call["dim"].is_given()) call.GiveUp();
  return call.Result(
      type.WithDType(
          call.DTypeOr(call.is_mindspore() ? type.dtype : shapes::Accumulated(type.dtype))),
      is_vector ? FoldReduction(call.machine, call.op(), call.Data(), true) : Contents());
}

DType SortIndices(const Call& call) { return call.is_mindspore() ? DType::kInt32 : DType::kInt64; }

Ref RunningExtreme(Call& call) { return WithIndices(call, Along(call)); }
Ref Sort(Call& call) { return WithIndices(call, Along(call), SortIndices(call)); }
Ref ArgSort(Call& call) { return call.Result(Along(call).WithDType(SortIndices(call))); }

Ref TopK(Call& call) {
  return WithIndices(call,
                     shapes::TopK(call.check, call.Type(), call.Size("k"), call.Int("dim", -1)),
                     SortIndices(call));
}

Ref Normalize(Call& call) {
  const TensorType input = call.Type();
  call.check.Floating({"input", input});
  return call.Result(shapes::AlongAxes(call.check, input, call.Axes("dim")));
}

// Between two tensors, along an axis.
Ref Distance(Call& call) {
  const TensorType a = call.Type();
  const TensorType b = call.Type("other");
  const TensorType both = shapes::Broadcast(call.check, a, b);
  return call.Result(Reduced(call, Kind::kPlain, both)
                         .WithDType(shapes::AsFloating(shapes::PromoteAll({{a, b}}))));
}

Ref SameElements(Call& call) {
  const TensorType a = call.Type();
  const TensorType b = call.Type("other");
  const bool differs = call.op() == "equal" && a.ranked && b.ranked && a.rank() != b.rank();
  return differs ? Ref::Bool(false) : Ref::SomeBool();
}

enum Transform : uint8_t { kComplex, kFromReal, kToReal };

Ref Fourier(Call& call) {
  TensorType type = call.Type();
  const Shape sizes = call.Sizes("n");
  AxisList axes = call.Axes("dim");
  if (axes.empty()) {
    const int64_t all = sizes.empty() ? type.rank() : std::ssize(sizes);
    axes.resize(call.op().ends_with('n') ? all : call.op().ends_with('2') ? 2 : 1);
    std::iota(axes.begin(), axes.end(), -std::ssize(axes));
  }
  if (!sizes.empty() && sizes.size() != axes.size()) call.GiveUp();
  for (size_t i = 0; i < axes.size() && !call.gave_up(); ++i) {
    const std::optional<int64_t> axis = call.check.Axis(type, axes[i]);
    if (!axis || type.rank() == 0) break;
    const bool is_last = i + 1 == axes.size();
    Dim& size = type.shape[*axis];
    if (is_last && call.variant() == kToReal) size = (size - 1) * 2;
    if (!sizes.empty() && sizes[i] != -1) size = sizes[i];
    if (is_last && call.variant() == kFromReal) size = FloorDiv(size, 2) + 1;
  }
  if (type.dtype)
    type.dtype = shapes::PromoteTypes(*shapes::AsFloating(type.dtype), DType::kComplex64);
  return call.Result(call.variant() == kToReal ? type.WithDType(shapes::AsReal(type.dtype)) : type);
}

Ref RealFrequencies(Call& call) {
  return call.Result({call.DTypeOr(DType::kFloat32), {FloorDiv(call.Size("n"), 2) + 1}});
}

constexpr int Variant(auto value) { return static_cast<int>(value); }
constexpr std::string_view kAlong = "input|x dim|axis keepdim|keepdims|keep_dims dtype";
constexpr std::string_view kMoment = "input dim|axis unbiased|ddof keepdim|keepdims correction";
constexpr std::string_view kTransform = "input n|s dim norm";

constexpr Binding kBindings[] = {
    {kAll, "sum prod nansum", kAlong, Reduce, Variant(Kind::kSum)},
    {kOps, "reduce_sum:sum reduce_prod:prod", kAlong, Reduce, Variant(Kind::kPlain)},
    {kAll, "mean nanmean reduce_mean:mean", kAlong, Reduce, Variant(Kind::kMean)},
    {kAll, "amax amin reduce_max:amax reduce_min:amin", kAlong, Reduce, Variant(Kind::kExtreme)},
    {kAll, "any all", kAlong, Reduce, Variant(Kind::kLogical)},
    {kAll, "logsumexp", kAlong, LogSumExp},
    {kRule, "count_nonzero", kAlong, CountNonzero},
    {kAll, "argmax", kAlong, Position, Variant(DType::kInt64)},
    {kRule, "argmin", kAlong, Position, Variant(DType::kInt64)},
    {kMindSpore, "argmin", kAlong, Position, Variant(DType::kInt32)},
    {kAll, "var std", kMoment, Norm},
    {kRule, "var_mean std_mean", kMoment, SpreadAndMean},
    {kAll, "norm linalg_norm:norm vector_norm:norm",
     "input|x|A p|ord dim|axis keepdim|keepdims|keep_dims dtype", Norm},
    {kRule | kMethod, "max min", "input dim|axis keepdim|keepdims other return_indices", Extreme},
    {kRule, "median nanmedian", kAlong, Extreme},
    {kOps, "max min", kAlong, Picked},
    {kRule, "mode", "input dim=-1 keepdim", Picked},
    {kRule, "kthvalue", "input k dim=-1 keepdim", Picked},
    {kAll, "cumsum cumprod", "input|x dim|axis dtype", Scan},
    {kAll, "cummax cummin", "input dim|axis", RunningExtreme},
    {kAll, "sort", "input|input_x dim|axis=-1 descending", Sort},
    {kAll, "argsort", "input dim|axis=-1 descending", ArgSort},
    {kAll, "topk", "input k dim|axis largest sorted", TopK},
    {kRule, "normalize", "input p dim=1 eps", Normalize},
    {kOps, "l2_normalize:normalize", "input dim|axis=0", Normalize},
    {kRule, "renorm", "input p dim maxnorm", Normalize},
    {kFunctions, "cosine_similarity", "input|x1 other|x2 dim=1 eps", Distance},
    {kRule, "pairwise_distance", "input|x1 other|x2 p eps keepdim dim=-1", Distance},
    {kRule, "dist", "input other p", Distance},
    {kRule, "equal allclose", "input other rtol atol equal_nan", SameElements},
    {kFunctions, "fft ifft fft2 ifft2 fftn ifftn", kTransform, Fourier, kComplex},
    {kFunctions, "rfft rfft2 rfftn ihfft ihfft2 ihfftn", kTransform, Fourier, kFromReal},
    {kFunctions, "irfft irfft2 irfftn hfft hfft2 hfftn", kTransform, Fourier, kToReal},
    {kFunctions, "rfftfreq", "n d dtype", RealFrequencies},
};

}  // namespace

Bindings ReductionBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

// Making tensors.

#include <algorithm>
#include <cmath>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/layout.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

// The variant of most rows: 0 or 1 for every element, or one of these.
enum Filling : int8_t { kRandom = -1, kGiven = -2 };

Ref Fill(Call& call, const TensorType& type) {
  if (call.variant() == kRandom) return call.Result(type);
  const Ref element =
      call.variant() == kGiven ? ScalarOf(call.machine, call["value"]) : Ref::Int(call.variant());
  return call.Result(type, Filled(type, element));
}

// The dtype is that of the receiver, if there is one.
Ref Sized(Call& call) {
  std::optional<DType> dtype = DType::kFloat32;
  if (!call["input"].is_absent()) {
    dtype = call.Type().dtype;
  } else if (call.variant() == kGiven) {
    dtype = call.is_mindspore() ? DType::kInt64
                                : ReadData(call.machine, Unbox(call["value"])).type.dtype;
  }
  return Fill(call, shapes::Create(call.check, call.DTypeOr(dtype), call.Sizes("size")));
}

Ref Like(Call& call) { return Fill(call, call.Type().WithDType(call.DTypeOr(call.Type().dtype))); }

// Each draw is like one of the distribution's attributes.
Ref Sample(Call& call) {
  TensorType type = call.Type("like");
  const Shape counts = call.Sizes("sample_shape");
  if (type.ranked) type.shape.insert(type.shape.begin(), counts.begin(), counts.end());
  return call.Result(type);
}

Ref FromData(Call& call) {
  Machine& machine = call.machine;
  const Ref data = call["data"];
  if (!data.is_given()) return Fill(call, {call.DTypeOr(DType::kFloat32), call.Sizes("shape")});
  const Array array = call.Data("data");
  const auto dtype = call.DTypeOr(call["input"].is_absent() ? array.type.dtype : call.Type().dtype);
  if (call.op() == "as_tensor" && AsFrameworkTensor(machine, data) && dtype == array.type.dtype) {
    return data;
  }
  if (!array.type.ranked && !AsTensor(data)) machine.Lose("the data of a tensor is not known");
  if (AsFrameworkTensor(machine, data))
    return call.Result(array.type.WithDType(dtype), array.contents);
  return NewConstant(machine, {array.type.WithDType(dtype), array.contents});
}

// `torch.FloatTensor` and its like take sizes or data.
Ref Construct(Machine& machine, std::span<const Ref> arguments, std::optional<DType> dtype) {
  const Ref kind = DTypeValue(machine, dtype);
  const Ref first = arguments.empty() ? Ref::Int(0) : Unbox(arguments[0]);
  const bool is_size = first.is_object() && first.object()->type == ClassesOf(machine).size;
  if (arguments.size() > 1 || is_size || first.is_any_int()) {
    const Ref sizes = arguments.size() > 1 ? Ref(machine.NewTuple(arguments)) : first;
    const Ref result = Run(machine, kOps, "empty", {sizes, kind});
    if (Tensor* tensor = AsTensor(result)) Track(machine, tensor, {});
    return result;
  }
  return Run(machine, kOps, "tensor", {first, kind});
}

Ref Legacy(Call& call) {
  if (call.op() == "new")
    return Construct(call.machine, call.args.Drop(1).positional, call.Type().dtype);
  if (call.op() == "float_tensor")
    return Construct(call.machine, call.args.positional, DType::kFloat32);
  return Construct(call.machine, call.args.Drop(1).positional, call.DTypeOr({}));
}

Ref Arange(Call& call) {
  Machine& machine = call.machine;
  const bool has_end = call["end"].is_given();
  const Ref start = has_end ? ScalarOf(machine, call["start"].Or(Ref::Int(0))) : Ref::Int(0);
  const Ref end = ScalarOf(machine, call[has_end ? "end" : "start"]);
  const Ref step = call["step"].is_given() ? ScalarOf(machine, call["step"]) : Ref::Int(1);
  const auto all = [&](auto test) { return test(start) && test(end) && test(step); };
  const bool is_whole = all([](Ref x) { return x.is_any_int(); });
  std::optional<DType> dtype;
  if (is_whole) dtype = call.variant<DType>();
  if (start.is_any_float() || end.is_any_float() || step.is_any_float()) dtype = DType::kFloat32;
  dtype = call.DTypeOr(dtype);

  Dim length;
  if (step.is_number() && step.number() == 0) {
    return call.Result(call.check.Fail(ErrorKind::kArgument, {}, "the step is zero"));
  }
  if (is_whole) {
    length = shapes::RangeLength(machine.ToDim(start), machine.ToDim(end), machine.ToDim(step));
  } else if (all([](Ref x) { return x.is_number(); })) {
    const auto read = [&](Ref x) {
      return dtype == DType::kInt64 && std::abs(step.number()) >= 1 ? std::trunc(x.number())
                                                                    : x.number();
    };
    const double count = std::ceil((end.number() - start.number()) / step.number());
    const bool is_clear = count == std::ceil((read(end) - read(start)) / read(step));
    if (is_clear && count >= 0 && count < 1e15) length = static_cast<int64_t>(count);
  }
  const TensorType type(dtype, {length});
  Contents contents = start.is_number() && step.is_number() ? Filled(type, start) : Contents();
  for (size_t i = 0; contents && i < contents->size(); ++i) {
    (*contents)[i] = Ref::Float(start.number() + static_cast<double>(i) * step.number());
  }
  return call.Result(type, contents);
}

Ref Linspace(Call& call) {
  const TensorType type =
      shapes::Create(call.check, call.DTypeOr(DType::kFloat32), {{call.Size("steps")}});
  const Ref start = ScalarOf(call.machine, call["start"]);
  const Ref end = ScalarOf(call.machine, call["end"]);
  const bool is_known = start.is_number() && end.is_number() && call.op() == "linspace";
  Contents contents = is_known ? Filled(type, start) : Contents();
  for (size_t i = 1; contents && i < contents->size(); ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(contents->size() - 1);
    (*contents)[i] = Ref::Float(start.number() + share * (end.number() - start.number()));
  }
  return call.Result(type, contents);
}

Ref Eye(Call& call) {
  const Dim rows = call.Size("n");
  return call.Result(
      shapes::Create(call.check, call.DTypeOr(DType::kFloat32), {{rows, call.Size("m", rows)}}));
}

Ref Vector(Call& call) {
  return call.Result(
      shapes::Create(call.check, call.DTypeOr(call.variant<DType>()), {{call.Size("n")}}));
}

// The size comes last, after one bound or two.
Ref RandomIntegers(Call& call) {
  const Shape sizes = call.Sizes(call["size"].is_given() ? "size" : "high");
  return call.Result(shapes::Create(call.check, call.DTypeOr(DType::kInt64), sizes));
}

Ref Normal(Call& call) {
  if (call.Has("size")) return Sized(call);
  const TensorType mean = call.Data("mean").type;
  const TensorType deviation = call["std"].is_given() ? call.Data("std").type : mean;
  const auto dtype =
      AsTensor(call["mean"]) || call["mean"].is_unknown() ? mean.dtype : deviation.dtype;
  return call.Result(shapes::Broadcast(call.check, mean, deviation).WithDType(dtype));
}

Ref Multinomial(Call& call) {
  TensorType type = call.Type().WithDType(DType::kInt64);
  if (call.check.Rank({"input", type}, 1, 2)) type.shape.back() = call.Size("num_samples");
  return call.Result(type);
}

Ref NewWeight(Call& call) {
  Machine& machine = call.machine;
  const Truth is_wanted = machine.Test(call["wanted"]);
  if (is_wanted == Truth::kFalse) return Ref::None();
  TensorType type = shapes::Create(call.check, call.DTypeOr(DType::kFloat32), call.Sizes("shape"));
  if (!call.Finish()) type = TensorType(type.dtype);
  if (Runtime::Of(machine).doubts_floats()) type.dtype.reset();
  const Ref weight =
      machine.NewTensor(ClassesOf(machine).parameter, type.ToValue(machine.values()));
  return is_wanted == Truth::kTrue ? weight : machine.OneOf({{weight, Ref::None()}});
}

Ref Initializer(Call& call) {
  if (!call["shape"].is_given()) return call["init"];
  const TensorType type =
      shapes::Create(call.check, call.DTypeOr(DType::kFloat32), call.Sizes("shape"));
  return NewConstant(call.machine, {call.Finish() ? type : TensorType(type.dtype), {}});
}

constexpr int kInt32 = static_cast<int>(DType::kInt32);
constexpr int kInt64 = static_cast<int>(DType::kInt64);
constexpr int kFloat32 = static_cast<int>(DType::kFloat32);

constexpr Binding kBindings[] = {
    {kRule, "zeros", "*size dtype", Sized, 0},
    {kRule, "ones", "*size dtype", Sized, 1},
    {kOps, "zeros", "size|shape dtype", Sized, 0},
    {kOps, "ones", "size|shape dtype", Sized, 1},
    {kOps, "empty standard_normal", "size|shape dtype", Sized, kRandom},
    {kFunctions, "rand randn", "*size dtype", Sized, kRandom},
    {kFunctions, "full", "size value|fill_value dtype", Sized, kGiven},
    {kOps, "fill:full", "dtype|type size|shape value", Sized, kGiven},
    {kRule, "new_zeros:zeros", "input *size dtype", Sized, 0},
    {kRule, "new_ones:ones", "input *size dtype", Sized, 1},
    {kMethod, "new_zeros:zeros", "input size dtype", Sized, 0},
    {kMethod, "new_ones:ones", "input size dtype", Sized, 1},
    {kRule | kMethod, "new_full:full", "input size value|fill_value dtype", Sized, kGiven},
    {kFunctions, "zeros_like", "input dtype", Like, 0},
    {kFunctions, "ones_like", "input dtype", Like, 1},
    {kFunctions, "full_like", "input value|fill_value dtype", Like, kGiven},
    {kFunctions, "rand_like randn_like poisson", "input dtype", Like, kRandom},
    {kAll, "bernoulli randint_like", "input *rest p low high dtype", Like, kRandom},
    {kRule, "tensor as_tensor from_numpy", "data|ndarray dtype device", FromData},
    {kRule, "scalar_tensor", "data|s dtype=float32", FromData},
    {kRule, "new_tensor:tensor", "input data dtype", FromData},
    {kOps, "tensor from_numpy scalar_to_tensor", "data|input_data dtype shape init const_arg",
     FromData, kRandom},
    {kRule, "new", "input *rest", Legacy},
    {kRule, "float_tensor", "*rest", Legacy},
    {kRule, "_construct", "dtype *rest", Legacy},
    {kFunctions, "arange range:arange", "start end step dtype", Arange, kInt64},
    {kOps, "numpy_arange:arange", "start end|stop step dtype", Arange, kInt32},
    {kFunctions, "linspace", "start end|stop steps|num dtype", Linspace},
    {kFunctions, "logspace", "start end steps base dtype", Linspace},
    {kFunctions, "eye", "n m dtype", Eye},
    {kRule, "randperm", "n dtype", Vector, kInt64},
    {kFunctions, "hann_window hamming_window blackman_window bartlett_window kaiser_window",
     "n|window_length periodic alpha beta dtype", Vector, kFloat32},
    {kFunctions, "fftfreq", "n d dtype", Vector, kFloat32},
    {kFunctions, "randint", "low high size seed dtype", RandomIntegers},
    {kRule, "normal", "mean std size dtype", Normal, kRandom},
    {kRule, "Poisson.sample:poisson", "sample_shape like|rate", Sample},
    {kRule, "Multinomial.sample:multinomial", "sample_shape like|probs", Sample},
    {kRule, "NegativeBinomial.sample:negative_binomial", "sample_shape like|total_count", Sample},
    {kRule, "multinomial", "input num_samples replacement", Multinomial},
    {kRule, "new_weight", "name shape dtype wanted=True", NewWeight},
    {kRule, "blank_weight", "shape dtype wanted=True", NewWeight},
    {kOps, "initializer", "init shape dtype", Initializer},
};

}  // namespace

Bindings CreationBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

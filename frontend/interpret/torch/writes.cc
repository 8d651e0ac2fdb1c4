// In-place writes, and the initializers of weights.

#include "frontend/interpret/torch/writes.h"

#include <algorithm>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/layout.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

constexpr std::string_view kReshaping[] = {"squeeze_",  "unsqueeze_", "transpose_", "t_",
                                           "swapaxes_", "swapdims_",  "resize_",    "resize_as_",
                                           "set_",      "as_strided_"};
constexpr std::string_view kComparing[] = {"eq_", "ne_", "lt_", "le_", "gt_", "ge_"};

// Gives `target` a type and the node of `source`, and keeps its storage.
void Replace(Machine& machine, Tensor* target, Ref source, const TensorType& type,
             const Contents& contents) {
  if (machine.raising()) return;
  const Tensor* computed = AsTensor(source);
  if (computed == nullptr || TypeOf(machine, source) != type) {
    computed = machine.Emit(ClassesOf(machine).tensor, PY_NAME("write"), {{target, source}},
                            type.ToValue(machine.values()));
  }
  Refs items = target->items;
  machine.Overwrite(target, computed);
  items[0] = target->items[0];
  target->items = items;
  Rewrite(machine, target, contents);
}

// The variant is the new value of every element, or kRandom.
constexpr int kRandom = -1;
Ref Refill(Call& call) {
  Tensor* target = AsFrameworkTensor(call.machine, call["input"]);
  if (target == nullptr) return call["input"].Or(Ref::None());
  const Ref element = call["value"].is_given()    ? ScalarOf(call.machine, call["value"])
                      : call.variant() == kRandom ? Ref()
                                                  : Ref::Int(call.variant());
  // A port calls these for their value, which it may never store, so nothing is known after that.
  const bool is_known =
      !element.is_absent() && target->items.size() > 1 && Runtime::Of(call.machine).uses_pytorch();
  Rewrite(call.machine, target, is_known ? Filled(call.Type(), element) : Contents());
  return target;
}

Ref CopyFrom(Call& call) {
  const TensorType target = call.Type();
  Array source = call.Data("src");
  while (source.type.ranked && target.ranked && source.type.rank() > target.rank() &&
         source.type[0] == 1) {
    source.type.shape.erase(source.type.shape.begin());
  }
  const bool fits = shapes::BroadcastsTo(call.check, {"source", source.type}, {"target", target});
  return call.Result(target, fits ? library::Stretch(source, target) : Contents());
}

Ref MarkNewStorage(Call& call) {
  const Ref marked = call.Result(call.Type(), ContentsOf(call["input"]));
  call.machine.SetField(marked.object(), PY_NAME("_compat_new_storage"), Ref::Bool(true));
  return marked;
}

// ms_compat's `write`: a value with fewer elements is stretched, and any other gives its shape.
Ref Write(Call& call) {
  Machine& machine = call.machine;
  const Ref value = call["value"];
  Tensor* target = AsFrameworkTensor(machine, call["input"]);
  if (target == nullptr || value == Ref(target)) return Identity(call);
  const TensorType old = call.Type();
  TensorType type = call.Type("value").WithDType(old.dtype);
  const bool is_new = AsTensor(value) != nullptr &&
                      !machine.Field(value.object(), PY_NAME("_compat_new_storage")).is_absent();
  if (!is_new && type.ranked && old.ranked && type.rank() <= old.rank() &&
      analysis::Less(type.element_count(), old.element_count()) == true) {
    const TensorType stretched = shapes::Broadcast(call.check, type, old);
    if (call.check.ok() && stretched.shape == old.shape) type = old;
  }
  Replace(machine, target, value, type, ContentsOf(value));
  return target;
}

Ref SetData(Call& call) {
  Rebind(call.machine, call["input"], call["value"]);
  return call.is_mindspore() ? call["input"] : Ref::None();
}

Ref SetParameterData(Call& call) {
  if (Tensor* target = AsTensor(call["input"]); target != nullptr && AsTensor(call["value"])) {
    Replace(call.machine, target, call["value"], call.Type("value").WithDType(call.Type().dtype),
            {});
  }
  return call["input"];
}

Ref Resize(Call& call) {
  TensorType type =
      call.Has("like") ? call.Type("like") : shapes::Create(call.check, {}, call.Sizes("sizes"));
  return Run(call.machine, kRule, "new_storage", {call.Result(type.WithDType(call.Type().dtype))});
}

Ref RequiresGrad(Call& call) {
  if (Tensor* tensor = AsTensor(call["input"])) {
    call.machine.SetField(tensor, PY_NAME("_requires_grad"), call["requires_grad"]);
  }
  return Identity(call);
}

constexpr Binding kBindings[] = {
    {kRule, "zeroed init_zeros", "input|tensor", Refill, 0},
    {kRule, "init_ones", "input|tensor", Refill, 1},
    {kRule, "filled_with init_constant", "input|tensor value|val", Refill, kRandom},
    {kRule,
     "init_uniform init_normal init_trunc_normal init_xavier_uniform init_xavier_normal "
     "init_kaiming_uniform init_kaiming_normal init_orthogonal init_eye init_dirac init_sparse "
     "normal_values uniform_values bernoulli_values integer_values exponential_values "
     "log_normal_values geometric_values cauchy_values diagonal_filled applied refill "
     "refill_by_fan_in",
     "input|tensor *rest a b mean std gain mode nonlinearity groups sparsity low|from to p lambd "
     "median sigma fill_value wrap",
     Refill, kRandom},
    {kRule,
     "reset_recurrent retain_grad record_stream backward autograd_backward record_gradients "
     "zero_grad set_grad",
     "*rest gradient retain_graph create_graph inputs set_to_none grad_tensors", Nothing},
    {kRule, "cut_off", "input", Identity},
    {kRule, "copied_from:copy", "input src|other non_blocking", CopyFrom},
    {kRule, "new_storage", "input", MarkNewStorage},
    {kRule, "write", "input value detached", Write},
    {kRule, "set_data", "input value", SetData},
    {kMethod, "assign_value", "input value", SetData},
    {kMethod, "set_data", "input value|data slice_shape", SetParameterData},
    {kRule, "resized:resize", "input *sizes|size", Resize},
    {kRule, "resized_as:resize", "input like|the_template", Resize},
    {kRule, "requires_grad_ set_requires_grad", "input requires_grad=True", RequiresGrad},
};

}  // namespace

Bindings WriteBindings() { return kBindings; }

Ref UpdateInPlace(Machine& machine, Name operation, Ref target, Ref result) {
  Tensor* tensor = AsFrameworkTensor(machine, target);
  if (tensor == nullptr) {
    // Any of the tensors that it may be has new elements.
    for (const Ref choice : Choices(target)) {
      if (Tensor* other = AsFrameworkTensor(machine, choice)) Rewrite(machine, other);
    }
    return result.Or(Ref::Unknown());
  }
  if (result == target) return target;
  TensorType type = TypeOf(machine, target);
  const TensorType computed = TypeOf(machine, result);
  if (std::ranges::count(kReshaping, operation.text()) != 0) {
    type = computed.WithDType(type.dtype);
  } else {
    shapes::Check check(machine.conditions());
    shapes::BroadcastsTo(check, {"result", computed}, {"target", type});
    if (type.dtype && computed.dtype && !shapes::CanCast(*computed.dtype, *type.dtype) &&
        std::ranges::count(kComparing, operation.text()) == 0) {
      check.Fail(ErrorKind::kDType, {{"result", computed}, {"target", type}}, "a result of type ",
                 DTypeName(*computed.dtype), " cannot be written to a tensor of type ",
                 DTypeName(*type.dtype));
    }
    if (!check.ok()) machine.Fail(operation.text(), *check.error());
  }
  Replace(machine, tensor, result, type, ContentsOf(result));
  return target;
}

void Rebind(Machine& machine, Ref target, Ref value) {
  for (const Ref choice : Choices(target)) {
    Tensor* tensor = AsFrameworkTensor(machine, choice);
    if (tensor == nullptr || choice == value) continue;
    Untrack(machine, tensor);
    const TensorType type = TypeOf(machine, value);
    Replace(machine, tensor, value,
            choice == target ? type : analysis::Join(type, TypeOf(machine, choice)), {});
    // The two now share elements, which only one of them would track.
    if (Tensor* source = AsFrameworkTensor(machine, value)) Rewrite(machine, source);
  }
}

}  // namespace sporeport::interpret::torch

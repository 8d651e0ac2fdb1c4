// The parts of ms_compat that lean on MindSpore's internals or on look-ups at run time.

#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/interpret/torch/writes.h"
#include "frontend/rules/catalog.h"
#include "frontend/rules/tables.h"

namespace sporeport::interpret::torch {
namespace {

// The rule that a port means by `receiver.name`, or null if it means the receiver's own attribute.
const rules::Api* ApiOf(Machine& machine, Ref receiver, Name name) {
  const rules::Catalog& catalog = rules::Catalog::Get();
  if (AsFrameworkTensor(machine, receiver) != nullptr) return catalog.TensorMember(name);
  Object* layer = AsLayer(receiver);
  const bool is_own = layer == nullptr || !machine.Lookup(layer->type, name).is_absent() ||
                      !OwnAttribute(machine, layer, name).is_absent();
  return is_own ? nullptr : catalog.ModuleMember(name);
}

Name OwnName(Machine& machine, Ref receiver, Name name) {
  if (AsLayer(receiver) == nullptr) return name;
  if (name == "forward") return PY_NAME("construct");
  if (!rules::IsReservedByCell(name)) return name;
  const Name stored(absl::StrCat(name, "_"));
  return machine.FindAttr(receiver, stored).is_absent() ? name : stored;
}

// Absent if there is no such attribute and it is not `required`.
Ref Attribute(Machine& machine, Ref receiver, Ref name, bool required) {
  if (!name.is_str()) return Ref::Unknown();
  if (const rules::Api* api = ApiOf(machine, receiver, name.name()))
    return ReadMember(machine, receiver, *api);
  const Name own = OwnName(machine, receiver, name.name());
  return required ? machine.GetAttr(receiver, own) : machine.FindAttr(receiver, own);
}

Ref CallMethod(Machine& machine, const Args& args) {
  return machine.Call(Attribute(machine, args[0], args[1], true), args.Drop(2));
}

Ref GetAttribute(Machine& machine, const Args& args) {
  return Attribute(machine, args[0], args[1], args.size() < 3).Or(args[2]);
}

Ref HasAttribute(Machine& machine, const Args& args) {
  const Ref found = Attribute(machine, args[0], args[1], false);
  return found.is_unknown() ? Ref::SomeBool() : Ref::Bool(!found.is_absent());
}

Ref SetAttribute(Machine& machine, const Args& args) {
  const Ref name = args[1].is_str() ? Ref::Str(OwnName(machine, args[0], args[1].name())) : args[1];
  return machine.Call(machine.Builtin("setattr"), {args[0], name, args[2]});
}

Ref Operator(Machine& machine, std::string_view prefix, Ref name) {
  if (!name.is_str()) return Ref::Unknown();
  return machine.GetAttr(machine.Import("operator"),
                         Name(absl::StrCat("__", prefix, name.text(), "__")));
}

Ref Operate(Machine& machine, const Args& args) {
  return machine.Call(Operator(machine, "", args[0]), args.Drop(1));
}

Ref Augment(Machine& machine, const Args& args) {
  const bool is_tensor = AsFrameworkTensor(machine, args[0]) != nullptr;
  const Ref result =
      machine.Call(Operator(machine, is_tensor ? "" : "i", args[1]), {args[0], args[2]});
  return is_tensor ? UpdateInPlace(machine, PY_NAME("write"), args[0], result) : result;
}

// Views need no links here.
Ref Shared(Machine& machine, const Args& args) { return machine.Call(args[1], {args[0]}); }

Ref GetItem(Machine& machine, const Args& args) { return machine.GetItem(args[0], args[1]); }

Ref WithItems(Machine& machine, const Args& args) {
  const Ref copy = Run(machine, kRule, "clone", {args[0]});
  machine.SetItem(copy, args[1], args[2]);
  return copy;
}

// The rules of einops end in this, which takes the tensor, the pattern, the operation, the lengths
// of axes, and perhaps a reduction.
Ref ByPattern(Machine& machine, const Args& args) {
  const Object* lengths = As(args[3], Layout::kDict);
  if (lengths == nullptr || lengths->is_vague || !args[2].is_str()) return Ref::Unknown();
  std::vector<Keyword> keywords;
  for (size_t i = 0; i < lengths->entry_count(); ++i) {
    if (lengths->key(i).is_str())
      keywords.push_back({lengths->key(i).name(), lengths->entry_value(i)});
  }
  Refs operands = {args[0], args[1]};
  if (args[4].is_given()) operands.push_back(args[4]);
  const Name function = args[4].is_given() ? PY_NAME("reduce") : args[2].name();
  return machine.Call(machine.GetAttr(machine.Import("einops"), function), {operands, keywords});
}

// The rules' own tables are filled by decorators, which they run without here.
Ref CallableFor(Machine& machine, const Args& args) {
  if (!args[0].is_str()) return Ref::Unknown();
  const std::string_view prefix = args[0].text().starts_with("Tensor.") ? "torch." : "";
  const rules::Api* api = rules::Catalog::Get().Find(Name(absl::StrCat(prefix, args[0].text())));
  return api == nullptr ? Ref::Unknown() : Runtime::Of(machine).Callable(*api).Or(Ref::None());
}

Ref NamespaceOf(Machine& machine, const Args& args) {
  return args[0].is_str() ? Namespace(machine, args[0].name()) : Ref::Unknown();
}

Ref Unconverted(Machine& /*machine*/, const Args& /*args*/) { return Ref::Unknown(); }

// Gradients play no part in shapes, so the rules take them to be off. A program may not.
Ref IsGradEnabled(Call& call) {
  return Runtime::Of(call.machine).InMindSpore() ? Ref::Bool(false) : Ref::SomeBool();
}
Ref SwitchGradMode(Call& call) { return call.machine.NewTuple({Ref::None(), Ref::None()}); }
Ref Gradient(Call& /*call*/) { return Ref::Unknown(); }

// An input that the outputs do not use may get None.
Ref Gradients(Call& call) {
  const bool may_be_none = call.Flag("allow_unused") && !call.Flag("materialize_grads");
  const std::vector<TensorType> types =
      AsTensor(call["inputs"]) ? std::vector{call.Type("inputs")} : call.Types("inputs");
  if (call.gave_up()) return Ref::Unknown();
  if (!may_be_none) return call.Results(types);
  return call.machine.NewTuple(Refs(types.size(), Ref::Unknown()));
}

// Applies a function to a value, or to each item of a tuple.
Ref ForEach(Machine& machine, Ref value, absl::FunctionRef<Ref(Ref)> function) {
  const Object* tuple = As(value, Layout::kTuple);
  if (tuple == nullptr || tuple->is_vague)
    return AsTensor(value) ? function(value) : Ref::Unknown();
  Refs results;
  for (const Ref item : tuple->items) results.push_back(function(item));
  return machine.NewTuple(results);
}

Ref Jacobian(Call& call) {
  Machine& machine = call.machine;
  const Refs inputs = AsTensor(call["inputs"]) ? Refs{call["inputs"]} : call.Items("inputs");
  if (call.gave_up()) return Ref::Unknown();
  return ForEach(machine, machine.Call(call["func"], {.positional = inputs}), [&](Ref output) {
    return ForEach(machine, call["inputs"], [&](Ref input) {
      TensorType block = TypeOf(machine, input);
      const TensorType rows = TypeOf(machine, output);
      if (!block.ranked || !rows.ranked) return call.Result(TensorType(block.dtype));
      block.shape.insert(block.shape.begin(), rows.shape.begin(), rows.shape.end());
      return call.Result(block);
    });
  });
}

Ref False(Call& /*call*/) { return Ref::Bool(false); }
Ref True(Call& /*call*/) { return Ref::Bool(true); }
Ref Plain(Call& call) { return Unbox(call["input"]); }

Ref SetDefaultDType(Call& call) {
  if (call.DTypeOr({}) != DType::kFloat32) {
    Runtime::Of(call.machine).DoubtFloats();
    call.machine.Lose("a default dtype other than float32 is not modelled");
  }
  return Ref::None();
}

Ref Autocast(Call& call) {
  Machine& machine = call.machine;
  Runtime& runtime = Runtime::Of(machine);
  const bool is_off = machine.Test(call["enabled"]) == Truth::kFalse ||
                      (call["device_type"].is_str() && call["device_type"].text() != "cpu");
  if (!is_off && runtime.uses_pytorch()) {
    runtime.DoubtFloats();
    machine.Lose("mixed precision is not modelled");
  }
  return machine.Call(
      runtime.Callable(*rules::Catalog::Get().Find(PY_NAME("torch.cuda.amp.autocast"))), {});
}

Ref Decorate(Machine& /*machine*/, const Args& args) {
  return args[0].is_given() ? args[0] : Ref(args.callee);
}

Ref NewBuffer(Call& call) {
  const Ref buffer =
      call.Result(call["input"].is_given() ? call.Type() : TensorType(DType::kFloat32, {0}));
  call.machine.SetField(buffer.object(), PY_NAME("_compat_persistent"), Ref::Bool(true));
  return buffer;
}

Ref CopyAsParameter(Call& call) {
  return call.machine.Call(ClassesOf(call.machine).parameter, {call["input"]});
}

constexpr Binding kBindings[] = {
    {kRule, "at stepped writing seen stored_name public_name formattable formattables", "input",
     Identity},
    {kRule, "plain", "input", Plain},
    {kRule, "is_grad_enabled", "", IsGradEnabled},
    {kRule, "grad_of", "input", Gradient},
    {kRule, "autograd_grad:grad",
     "outputs inputs grad_outputs retain_graph create_graph only_inputs allow_unused "
     "materialize_grads",
     Gradients},
    {kRule, "jacobian", "func inputs create_graph strict vectorize", Jacobian},
    {kRule, "_switch", "*rest", SwitchGradMode},
    {kRule, "is_builtin_layer has_links compiling", "input", False},
    {kOps, "isconstant", "input", True},
    {kRule, "set_default_dtype", "dtype|d", SetDefaultDType},
    {kRule, "name_weights manual_seed", "*rest", Nothing},
    {kRule, "autocast", "device_type dtype enabled=True cache_enabled", Autocast},
    {kOps, "set_seed", "seed", Nothing},
    {kRule, "Buffer:detach", "input|data persistent", NewBuffer},
    {kRule, "_new_parameter", "input requires_grad", CopyAsParameter},
};

}  // namespace

Bindings CompatBindings() { return kBindings; }

Ref ReplaceRule(Machine& machine, Name name) {
  const Classes& classes = ClassesOf(machine);
  if (name == "Module") return classes.module;
  if (name == "Size") return classes.size;
  if (name == "wraps") return machine.GetAttr(machine.Import("functools"), name);
  if (name == "parse_shape") return machine.GetAttr(machine.Import("einops"), name);
  if (name == "einops_einsum") return machine.GetAttr(machine.Import("einops"), PY_NAME("einsum"));
  constexpr NativeEntry kNatives[] = {{"call_method", CallMethod},
                                      {"get_attribute", GetAttribute},
                                      {"has_attribute", HasAttribute},
                                      {"set_attribute", SetAttribute},
                                      {"operate", Operate},
                                      {"augment", Augment},
                                      {"shared", Shared},
                                      {"callable_for", CallableFor},
                                      {"getitem", GetItem},
                                      {"with_items", WithItems},
                                      {"_by_pattern", ByPattern},
                                      {"Namespace", NamespaceOf},
                                      {"Unconverted", Unconverted}};
  for (const NativeEntry& entry : kNatives) {
    if (name == entry.name) return machine.NewNative(entry.name, entry.function);
  }
  return {};
}

Ref TransparentDecorator(Machine& machine, std::string_view name) {
  return machine.NewNative(name, Decorate);
}

}  // namespace sporeport::interpret::torch

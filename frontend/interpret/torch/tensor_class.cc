// The classes of tensors, parameters, sizes and dtypes: their attributes and special methods.

#include "absl/strings/ascii.h"
#include "analysis/shapes/indexing.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/interpret/torch/writes.h"
#include "frontend/rules/catalog.h"
#include "frontend/rules/tables.h"

namespace sporeport::interpret::torch {
namespace {

struct Operator {
  std::string_view name;  // As in `__add__`.
  std::string_view rule;
  bool is_comparison = false;
};
constexpr Operator kOperators[] = {{"add", "add"},
                                   {"sub", "sub"},
                                   {"mul", "mul"},
                                   {"truediv", "div"},
                                   {"floordiv", "floor_divide"},
                                   {"mod", "remainder"},
                                   {"pow", "pow"},
                                   {"matmul", "matmul"},
                                   {"and", "bitwise_and"},
                                   {"or", "bitwise_or"},
                                   {"xor", "bitwise_xor"},
                                   {"lshift", "bitwise_left_shift"},
                                   {"rshift", "bitwise_right_shift"},
                                   {"eq", "eq", true},
                                   {"ne", "ne", true},
                                   {"lt", "lt", true},
                                   {"le", "le", true},
                                   {"gt", "gt", true},
                                   {"ge", "ge", true}};

Ref Operate(Machine& machine, const Args& args, Ref left, Ref right) {
  const Ref other = Unbox(args[1]);
  if (!other.is_unknown() && !other.is_any_int() && !other.is_any_float() && !AsTensor(other)) {
    return machine.not_implemented();
  }
  const Scope scope = Runtime::Of(machine).uses_pytorch() ? kRule : kOps;
  return Run(machine, scope, static_cast<const Operator*>(args.callee->data)->rule, {left, right});
}

Ref Forward(Machine& machine, const Args& args) { return Operate(machine, args, args[0], args[1]); }
Ref Reflected(Machine& machine, const Args& args) {
  return Operate(machine, args, args[1], args[0]);
}

// MindSpore only rebinds the name.
Ref Augmented(Machine& machine, const Args& args) {
  const Ref result = Forward(machine, args);
  if (result == machine.not_implemented() || Runtime::Of(machine).InMindSpore()) return result;
  return UpdateInPlace(
      machine, Name(absl::StrCat(static_cast<const Operator*>(args.callee->data)->rule, "_")),
      args[0], result);
}

Ref GetMember(Machine& machine, const Args& args) {
  if (!args[1].is_str()) return Ref::Unknown();
  Runtime& runtime = Runtime::Of(machine);
  const Name name = args[1].name();
  const bool in_mindspore = runtime.InMindSpore();
  if (in_mindspore) {
    if (name == "size") return machine.FromDim(TypeOf(machine, args[0]).element_count());
    if (name == "itemsize") return Run(machine, kRule, "element_size", {args[0]});
    if (name == "nbytes") {
      return machine.FromDim(TypeOf(machine, args[0]).element_count() *
                             machine.ToDim(Run(machine, kRule, "element_size", {args[0]})));
    }
    if (name == "mT") return Run(machine, kRule, "matrix_transpose", {args[0]});
    if (name == "has_init") return Ref::Bool(false);
    if (name == "name") return Ref::SomeStr();
    if (Native* method = runtime.Bound(kMethod, name.text()))
      return machine.NewMethod(method, args[0]);
  } else if (const rules::Api* api = rules::Catalog::Get().TensorMember(name)) {
    return ReadMember(machine, args[0], *api);
  }
  const bool may_exist =
      (rules::OwnersOf(name) & rules::kTorchTensor) != 0 || name == "volatile" ||
      (in_mindspore && !name.text().starts_with("__") && !name.text().starts_with("_compat"));
  if (may_exist) return machine.Lose(absl::StrCat("Tensor.", name, " is not modelled"));
  return machine.Raise(machine.types().attribute_error,
                       absl::StrCat("a tensor has no attribute '", name, "'"));
}

// `Tensor.name`, which takes its receiver as an argument.
Ref GetFunction(Machine& machine, const Args& args) {
  if (!args[1].is_str()) return Ref::Unknown();
  if (args[1].text().starts_with("__"))
    return machine.Raise(machine.types().attribute_error, args[1].text());
  Runtime& runtime = Runtime::Of(machine);
  if (runtime.InMindSpore()) return Ref(runtime.Bound(kMethod, args[1].text())).Or(Ref::Unknown());
  const rules::Api* api = rules::Catalog::Get().TensorMember(args[1].name());
  return api == nullptr ? Ref::Unknown() : runtime.Callable(*api).Or(Ref::Unknown());
}

Ref Length(Machine& machine, const Args& args) {
  const TensorType type = TypeOf(machine, args[0]);
  if (!type.ranked) return Ref::SomeInt();
  if (type.rank() == 0)
    return machine.Raise(machine.types().type_error, "a tensor of rank 0 has no length");
  return machine.FromDim(type[0]);
}

Step NextRow(Machine& machine, Refs& state) {
  const Ref tensor = state[0];
  const Ref place = state[1];
  const TensorType type = TypeOf(machine, tensor);
  if (type.rank() == 0 || !type[0].is_constant() || !place.is_int()) {
    return Step::Vague(Run(machine, kRule, "__getitem__", {tensor, Ref::SomeInt()}));
  }
  if (place.integer() >= *type[0].constant()) return Step::Done();
  state[1] = Ref::Int(place.integer() + 1);
  return Step::Item(Run(machine, kRule, "__getitem__", {tensor, place}));
}

Ref Iterate(Machine& machine, const Args& args) {
  Length(machine, args);
  return machine.NewIterator(NextRow, {args[0], Ref::Int(0)});
}

Ref Item(Machine& machine, const Args& args) { return Run(machine, kRule, "item", {args[0]}); }

Ref ToInt(Machine& machine, const Args& args) {
  const Ref item = Item(machine, args);
  if (item.is_int()) return Ref::Int(item.integer());
  if (item.tag() == Ref::Tag::kSomeInt) return item;
  return item.is_float() ? machine.Round(item, Machine::Rounding::kTowardZero) : Ref::SomeInt();
}

Ref NewTensor(Machine& machine, const Args& args) {
  Runtime& runtime = Runtime::Of(machine);
  Native* make =
      runtime.InMindSpore() ? runtime.Bound(kOps, "tensor") : runtime.Bound(kRule, "float_tensor");
  const Ref made = machine.Call(make, args.Drop(1));
  if (AsTensor(made) != nullptr && AsClass(args[0]) != nullptr)
    made.object()->type = AsClass(args[0]);
  return made;
}

// A weight's elements are never known: they change in training.
Ref NewParameter(Machine& machine, const Args& args) {
  const Ref data = args.Get(1, "data").Or(args.Named("default_input"));
  const TensorType type =
      data.is_given() ? ReadData(machine, data).type : TensorType(DType::kFloat32, {0});
  if (Tensor* source = AsFrameworkTensor(machine, data)) Rewrite(machine, source);
  Class* kind = AsClass(args[0]) != nullptr ? AsClass(args[0]) : ClassesOf(machine).parameter;
  Tensor* parameter = machine.NewTensor(kind, type.ToValue(machine.values()));
  const Ref is_trained = args[2].is_bool() ? args[2] : args.Get(3, "requires_grad");
  if (!is_trained.is_absent()) machine.SetField(parameter, PY_NAME("_requires_grad"), is_trained);
  return parameter;
}

Ref RequiresGrad(Machine& machine, const Args& args) {
  if (!args[0].is_object()) return Ref::SomeBool();
  const bool is_parameter = args[0].object()->type->DerivesFrom(ClassesOf(machine).parameter);
  return machine.Field(args[0].object(), PY_NAME("_requires_grad"))
      .Or(is_parameter ? Ref::Bool(true) : Ref::SomeBool());
}

Ref Device(Machine& machine, const Args& /*args*/) {
  Runtime& runtime = Runtime::Of(machine);
  if (runtime.InMindSpore()) return Ref::Str("CPU");
  return runtime.Once(PY_NAME("the device"), [&] {
    return machine.Call(runtime.Callable(*rules::Catalog::Get().Find(PY_NAME("torch.device"))),
                        {Ref::Str("cpu")});
  });
}

Ref Ignore(Machine& /*machine*/, const Args& /*args*/) { return Ref::None(); }
Ref Self(Machine& /*machine*/, const Args& args) { return args[0]; }
Ref SomeText(Machine& /*machine*/, const Args& /*args*/) { return Ref::SomeStr(); }

// Runs the binding whose name is the native's only item.
Ref RunCaptured(Machine& machine, const Args& args) {
  return machine.Call(Runtime::Of(machine).Bound(kRule, args.callee->items[0].text()), args);
}

void DefineTensor(Machine& machine, Class* tensor) {
  const auto bound = [&](std::string_view rule) {
    return machine.NewNative(rule, RunCaptured, {Ref::Str(rule)});
  };
  for (const Operator& row : kOperators) {
    const auto define = [&](std::string_view prefix, NativeFunction function) {
      const std::string name = absl::StrCat("__", prefix, row.name, "__");
      machine.Define(tensor, name, machine.NewNative(name, function, {}, &row));
    };
    define("", Forward);
    if (row.is_comparison) continue;
    define("r", Reflected);
    define("i", row.name == "matmul" ? Forward : Augmented);
  }
  constexpr std::pair<std::string_view, std::string_view> kMethods[] = {
      {"__neg__", "neg"},
      {"__pos__", "positive"},
      {"__abs__", "abs"},
      {"__invert__", "bitwise_not"},
      {"__getitem__", "__getitem__"},
      {"__setitem__", "__setitem__"},
      {"__array__", "to_numpy"}};
  for (const auto& [name, rule] : kMethods) machine.Define(tensor, name, bound(rule));
  machine.Define(
      tensor,
      {{"__new__", NewTensor},
       {"__init__", Ignore},
       {"__getattr__", GetMember},
       {"__len__", Length},
       {"__iter__", Iterate},
       {"__int__", ToInt},
       {"__index__", ToInt},
       {"__repr__", SomeText},
       {"__format__", SomeText},
       {"__contains__", [](Machine&, const Args&) { return Ref::SomeBool(); }},
       {"__bool__", [](Machine& m, const Args& args) { return Ref::Bool(m.Test(Item(m, args))); }},
       {"__float__", [](Machine& m, const Args& args) {
          const Ref item = Item(m, args);
          return item.is_number() ? Ref::Float(item.number()) : Ref::SomeFloat();
        }}});

  machine.DefineProperty(tensor, "shape", [](Machine& m, const Args& args) {
    return ShapeValue(m, TypeOf(m, args[0]));
  });
  machine.DefineProperty(tensor, "dtype", [](Machine& m, const Args& args) {
    return DTypeValue(m, TypeOf(m, args[0]).dtype);
  });
  machine.DefineProperty(tensor, "device", Device);
  machine.DefineProperty(
      tensor, "grad", [](Machine&, const Args&) { return Ref::Unknown(); }, Ignore);
  machine.Define(tensor, "ndim", machine.NewProperty(bound("dim")));
  machine.Define(tensor, "T", machine.NewProperty(bound("reversed_axes")));
  machine.Define(tensor, "data", machine.NewProperty(bound("detach"), bound("set_data")));
  machine.Define(tensor, "requires_grad",
                 machine.NewProperty(machine.NewNative("requires_grad", RequiresGrad),
                                     bound("set_requires_grad")));
}

// A method of tuples whose tuples become sizes.
Ref SizeMethod(Machine& machine, const Args& args) {
  const Ref result = machine.Call(machine.Lookup(machine.types().tuple, args.callee->name), args);
  const Object* items = As(result, Layout::kTuple);
  if (items == nullptr) return result;
  return items->is_vague ? machine.NewVague(ClassesOf(machine).size)
                         : machine.New(ClassesOf(machine).size, items->items);
}

Ref NewSize(Machine& machine, const Args& args) {
  Object* size = machine.Collect(ClassesOf(machine).size, args[1].Or(machine.NewTuple({})));
  for (Ref& item : size->items) item = machine.FromDim(machine.ToDim(ScalarOf(machine, item)));
  return size;
}

Ref CountElements(Machine& machine, const Args& args) {
  const Object* size = AsSequence(args[0]);
  if (size == nullptr) return Ref::SomeInt();
  Dim count = 1;
  for (const Ref item : size->items) count = count * machine.ToDim(item);
  return machine.FromDim(count);
}

Ref DTypeText(Machine& machine, const Args& args) {
  const std::optional<DType> dtype = ReadDType(machine, args[0]);
  if (!dtype) return Ref::SomeStr();
  std::string name(DTypeName(*dtype));
  if (!Runtime::Of(machine).InMindSpore()) return Ref::Str("torch." + name);
  name[0] = absl::ascii_toupper(name[0]);
  return Ref::Str(name);
}

template <bool (*kTest)(DType)>
Ref TestDType(Machine& machine, const Args& args) {
  const std::optional<DType> dtype = ReadDType(machine, args[0]);
  return dtype ? Ref::Bool(kTest(*dtype)) : Ref::SomeBool();
}

template <int kPlace>
Ref PartOf(Machine& machine, const Args& args) {
  return machine.GetItem(args[0], Ref::Int(kPlace));
}

}  // namespace

void DefineTensorClasses(Machine& machine, Runtime& runtime) {
  const Classes& classes = runtime.classes();
  DefineTensor(machine, classes.tensor);
  Class* meta = machine.NewClass("TensorMeta", {machine.types().type});
  machine.Define(meta, {{"__getattr__", GetFunction}});
  classes.tensor->type = classes.parameter->type = meta;
  machine.Define(classes.parameter, {{"__new__", NewParameter}});
  machine.Define(classes.size, {{"__new__", NewSize},
                                {"__init__", Ignore},
                                {"__getitem__", SizeMethod},
                                {"__add__", SizeMethod},
                                {"numel", CountElements}});
  machine.Define(classes.dtype, {{"__repr__", DTypeText},
                                 {"__str__", DTypeText},
                                 {"__copy__", Self},
                                 {"__deepcopy__", Self}});
  machine.DefineProperty(classes.dtype, "is_floating_point", TestDType<IsFloating>);
  machine.DefineProperty(classes.dtype, "is_complex", TestDType<IsComplex>);
  machine.DefineProperty(classes.picked, "values", PartOf<0>);
  machine.DefineProperty(classes.picked, "indices", PartOf<1>);
}

}  // namespace sporeport::interpret::torch

// The classes without which no class could be defined, and the exceptions.

#include <utility>

#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

// Each comes after its base.
constexpr std::pair<std::string_view, std::string_view> kExceptions[] = {
    {"Exception", "BaseException"},
    {"GeneratorExit", "BaseException"},
    {"KeyboardInterrupt", "BaseException"},
    {"SystemExit", "BaseException"},
    {"ArithmeticError", "Exception"},
    {"FloatingPointError", "ArithmeticError"},
    {"OverflowError", "ArithmeticError"},
    {"ZeroDivisionError", "ArithmeticError"},
    {"AssertionError", "Exception"},
    {"AttributeError", "Exception"},
    {"EOFError", "Exception"},
    {"ImportError", "Exception"},
    {"ModuleNotFoundError", "ImportError"},
    {"LookupError", "Exception"},
    {"IndexError", "LookupError"},
    {"KeyError", "LookupError"},
    {"MemoryError", "Exception"},
    {"NameError", "Exception"},
    {"UnboundLocalError", "NameError"},
    {"OSError", "Exception"},
    {"FileExistsError", "OSError"},
    {"FileNotFoundError", "OSError"},
    {"PermissionError", "OSError"},
    {"TimeoutError", "OSError"},
    {"RuntimeError", "Exception"},
    {"NotImplementedError", "RuntimeError"},
    {"RecursionError", "RuntimeError"},
    {"StopIteration", "Exception"},
    {"SyntaxError", "Exception"},
    {"TypeError", "Exception"},
    {"ValueError", "Exception"},
    {"Warning", "Exception"},
    {"DeprecationWarning", "Warning"},
    {"FutureWarning", "Warning"},
    {"RuntimeWarning", "Warning"},
    {"UserWarning", "Warning"},
};

Ref Nothing(Machine& /*machine*/, const Args& /*args*/) { return Ref::None(); }

Ref NewObject(Machine& machine, const Args& args) {
  Class* type = AsClass(args[0]);
  return type == nullptr ? Ref::Unknown() : machine.New(type);
}

Ref NewType(Machine& machine, const Args& args) {
  if (args.size() == 2) {
    Class* type = machine.TypeOf(args[1]);
    return type == nullptr ? Ref::Unknown() : type;
  }
  const Object* bases = AsSequence(args[2]);
  Object* members = As(args[3], Layout::kDict);
  if (AsClass(args[0]) == nullptr || !args[1].is_str() || bases == nullptr || members == nullptr) {
    return Ref::Unknown();
  }
  return machine.BuildClass(AsClass(args[0]), args[1].name(), bases->items, members, args.keywords);
}

Ref NewSuper(Machine& machine, const Args& args) {
  Ref type = args[1];
  Ref receiver = args[2];
  const Evaluator* caller = machine.state().running;
  if (args.size() == 1 && caller != nullptr) caller->ImplicitSuper(type, receiver);
  if (AsClass(type) == nullptr || machine.TypeOf(receiver) == nullptr) return Ref::Unknown();
  return machine.New(machine.types().super, {{type, receiver}});
}

Ref NewSlice(Machine& machine, const Args& args) {
  const bool is_stop_only = args.size() == 2;
  return machine.New(machine.types().slice,
                     {{is_stop_only ? Ref::None() : args[1].Or(Ref::None()),
                       args[is_stop_only ? 1 : 2].Or(Ref::None()), args[3].Or(Ref::None())}});
}

Ref NewRange(Machine& machine, const Args& args) {
  if (args.size() < 2 || args.size() > 4) {
    return machine.Raise(machine.types().type_error, "range takes one to three arguments");
  }
  const Ref start = args.size() == 2 ? Ref::Int(0) : machine.Index(args[1]);
  const Ref stop = machine.Index(args[args.size() == 2 ? 1 : 2]);
  const Ref step = machine.Index(args[3].Or(Ref::Int(1)));
  if (step == Ref::Int(0)) return machine.Raise(machine.types().value_error, "the step is zero");
  return machine.New(machine.types().range, {{start, stop, step}});
}

// The `__init__` of property, staticmethod and classmethod.
Ref Wrap(Machine& machine, const Args& args) {
  Object* self = args[0].object();
  if (self == nullptr || self->layout < Layout::kProperty || self->layout > Layout::kClassMethod) {
    return Ref::Unknown();
  }
  machine.Write(self);
  constexpr std::string_view kNames[] = {"fget", "fset", "fdel"};
  for (size_t i = 0; i < self->items.size(); ++i) {
    self->items[i] = args.Get(i + 1, kNames[i]).Or(Ref::None());
  }
  return Ref::None();
}

template <size_t kIndex>
Ref Part(Machine& /*machine*/, const Args& args) {
  const Object* self = args[0].object();
  return self != nullptr && kIndex < self->items.size() ? self->items[kIndex] : Ref::Unknown();
}

template <size_t kIndex>
Ref WithAccessor(Machine& machine, const Args& args) {
  const Object* self = As(args[0], Layout::kProperty);
  if (self == nullptr) return Ref::Unknown();
  Object* copy = machine.New(self->type, self->items);
  copy->items[kIndex] = args[1].Or(Ref::Unknown());
  return copy;
}

Ref GetDescriptor(Machine& machine, const Args& args) {
  Class* type = args[2].is_given() ? AsClass(args[2]) : machine.TypeOf(args[1]);
  if (type == nullptr) return Ref::Unknown();
  return machine.state().Bind(args[0], args[1].is_none() ? Ref() : args[1], type);
}

Ref Advance(Machine& machine, Ref self, Ref sent, Ref thrown) {
  auto* generator = static_cast<Generator*>(As(self, Layout::kGenerator));
  const Step step =
      generator != nullptr ? machine.state().Resume(generator, sent, thrown) : machine.Next(self);
  if (step.is_vague()) machine.state().MayRaise();
  if (!step.is_done()) return step.item;
  return machine.Raise(machine.Call(machine.types().stop_iteration, {step.item.Or(Ref::None())}));
}

Ref KeepArguments(Machine& machine, const Args& args) {
  if (args[0].is_object()) {
    machine.SetField(args[0].object(), PY_NAME("args"), machine.NewTuple(args.Drop(1).positional));
  }
  return Ref::None();
}

void DefineObjectAndType(Machine& machine, const Types& types) {
  machine.Define(
      types.object,
      {{"__new__", NewObject},
       {"__init__", Nothing},
       {"__init_subclass__", Nothing},
       {"__getattribute__",
        [](Machine& m, const Args& args) {
          if (!args[1].is_str()) return Ref::Unknown();
          const Ref found = m.state().FindPlainly(args[0], args[1].name(), nullptr);
          return found.is_absent() ? m.Raise(m.types().attribute_error, args[1].text()) : found;
        }},
       {"__setattr__",
        [](Machine& m, const Args& args) {
          if (args[0].is_object() && args[1].is_str()) {
            m.SetAttrPlainly(args[0].object(), args[1].name(), args[2].Or(Ref::Unknown()));
          } else if (args[0].is_object()) {
            m.MakeVague(m.DictOf(args[0].object()));
          }
          return Ref::None();
        }},
       {"__delattr__", [](Machine& m, const Args& args) {
          if (!args[0].is_object() || !args[1].is_str()) return m.CallUnknown(args);
          m.state().DelAttrPlainly(args[0].object(), args[1].name());
          return Ref::None();
        }}});
  machine.Define(types.type, {{"__new__", NewType},
                              {"__call__",
                               [](Machine& m, const Args& args) {
                                 if (AsClass(args[0]) == nullptr) return m.CallUnknown(args);
                                 return m.state().Instantiate(AsClass(args[0]), args.Drop(1));
                               }},
                              {"mro", [](Machine& m, const Args& args) -> Ref {
                                 return m.Collect(m.types().list,
                                                  m.GetAttr(args[0], PY_NAME("__mro__")));
                               }}});
  machine.Define(types.super, {{"__new__", NewSuper}});
}

void DefineDescriptors(Machine& machine, const Types& types) {
  for (Class* type : {types.property, types.static_method, types.class_method}) {
    machine.Define(type, {{"__init__", Wrap}, {"__get__", GetDescriptor}});
  }
  machine.Define(types.function, {{"__get__", GetDescriptor}});
  machine.Define(
      types.property,
      {{"getter", WithAccessor<0>}, {"setter", WithAccessor<1>}, {"deleter", WithAccessor<2>}});
  machine.DefineProperty(types.property, "fget", Part<0>);
  machine.DefineProperty(types.property, "fset", Part<1>);
  machine.Define(types.method, {{"__new__", [](Machine& m, const Args& args) -> Ref {
                                   return m.NewMethod(args[1], args[2].Or(Ref::Unknown()));
                                 }}});
  for (Class* type : {types.function, types.native, types.method}) {
    machine.Define(
        type,
        {{"__call__", [](Machine& m, const Args& args) { return m.Call(args[0], args.Drop(1)); }}});
  }
}

void DefineIterables(Machine& machine, const Types& types) {
  machine.Define(types.slice, {{"__new__", NewSlice}});
  machine.Define(types.range, {{"__new__", NewRange}});
  for (Class* type : {types.slice, types.range}) {
    machine.DefineProperty(type, "start", Part<0>);
    machine.DefineProperty(type, "stop", Part<1>);
    machine.DefineProperty(type, "step", Part<2>);
  }
  for (Class* type : {types.iterator, types.generator}) {
    machine.Define(type, {{"__iter__", [](Machine&, const Args& args) { return args[0]; }},
                          {"__next__", [](Machine& m, const Args& args) {
                             return Advance(m, args[0], Ref::None(), {});
                           }}});
  }
  machine.Define(
      types.generator,
      {{"send", [](Machine& m, const Args& args) { return Advance(m, args[0], args[1], {}); }},
       {"throw",
        [](Machine& m, const Args& args) {
          return Advance(m, args[0], Ref::None(), args[2].is_object() ? args[2] : args[1]);
        }},
       {"close", [](Machine& m, const Args& args) {
          Class* exit = AsClass(m.Builtin("GeneratorExit"));
          Advance(m, args[0], Ref::None(), exit);
          if (m.Catch(exit).is_absent()) m.Catch(m.types().stop_iteration);
          return Ref::None();
        }}});
}

void DefineExceptions(Machine& machine, Types& types) {
  const auto named = [&](std::string_view name) { return AsClass(machine.Builtin(name)); };
  for (const auto& [name, base] : kExceptions) {
    Class* type = machine.NewClass(name, {named(base)});
    machine.Define(machine.builtins(), name, type);
  }
  machine.Define(machine.builtins(), "IOError", named("OSError"));
  types.exception = named("Exception");
  types.assertion_error = named("AssertionError");
  types.attribute_error = named("AttributeError");
  types.import_error = named("ImportError");
  types.index_error = named("IndexError");
  types.key_error = named("KeyError");
  types.name_error = named("NameError");
  types.not_implemented_error = named("NotImplementedError");
  types.runtime_error = named("RuntimeError");
  types.stop_iteration = named("StopIteration");
  types.type_error = named("TypeError");
  types.value_error = named("ValueError");
  types.zero_division_error = named("ZeroDivisionError");
  machine.Define(types.base_exception, "args", machine.NewTuple({}));
  machine.Define(types.base_exception,
                 {{"__init__", KeepArguments},
                  {"with_traceback", [](Machine&, const Args& args) { return args[0]; }},
                  {"__str__", [](Machine& m, const Args& args) {
                     const Object* given = AsSequence(m.GetAttr(args[0], PY_NAME("args")));
                     if (given == nullptr) return Ref::SomeStr();
                     if (given->items.size() > 1) return m.Repr(m.NewTuple(given->items));
                     return given->items.empty() ? Ref::Str("") : m.Str(given->items[0]);
                   }}});
  machine.DefineProperty(types.stop_iteration, "value", [](Machine& m, const Args& args) {
    const Object* given = AsSequence(m.GetAttr(args[0], PY_NAME("args")));
    if (given == nullptr) return Ref::Unknown();
    return given->items.empty() ? Ref::None() : given->items[0];
  });
}

}  // namespace

void DefineCoreTypes(Machine& machine, Types& types) {
  State& state = machine.state();
  // These three need each other.
  for (Class** type : {&types.object, &types.type, &types.dict}) {
    *type = state.Allocate<Class>(nullptr, Layout::kClass);
  }
  types.dict->instance_layout = Layout::kDict;
  types.type->instance_layout = Layout::kClass;
  for (const auto& [type, name] :
       {std::pair(types.object, "object"), {types.type, "type"}, {types.dict, "dict"}}) {
    type->type = types.type;
    type->name = Name(name);
    type->is_library = true;
    type->is_partial = type != types.object;
    type->mro = {type};
    if (type != types.object) type->mro.push_back(type->bases.emplace_back(types.object));
    machine.DictOf(type)->watch_epoch = State::kClassDict;
  }

  const struct {
    Class*& type;
    std::string_view name;
    Layout layout;
  } table[] = {
      {types.none, "NoneType", Layout::kInstance},
      {types.integer, "int", Layout::kBoxed},
      {types.floating, "float", Layout::kBoxed},
      {types.str, "str", Layout::kBoxed},
      {types.bytes, "bytes", Layout::kInstance},
      {types.ellipsis, "ellipsis", Layout::kInstance},
      {types.tuple, "tuple", Layout::kTuple},
      {types.list, "list", Layout::kList},
      {types.set, "set", Layout::kSet},
      {types.frozenset, "frozenset", Layout::kSet},
      {types.range, "range", Layout::kRange},
      {types.slice, "slice", Layout::kSlice},
      {types.function, "function", Layout::kFunction},
      {types.native, "builtin_function_or_method", Layout::kNative},
      {types.method, "method", Layout::kMethod},
      {types.module, "module", Layout::kModule},
      {types.iterator, "iterator", Layout::kIterator},
      {types.generator, "generator", Layout::kGenerator},
      {types.property, "property", Layout::kProperty},
      {types.static_method, "staticmethod", Layout::kStaticMethod},
      {types.class_method, "classmethod", Layout::kClassMethod},
      {types.super, "super", Layout::kSuper},
  };
  for (const auto& row : table) {
    row.type = machine.NewClass(row.name);
    row.type->instance_layout = row.layout;
  }
  types.boolean = machine.NewClass("bool", {types.integer});
  state.plain_limit = state.next_serial;
  // To take one of these for a tensor is a common mistake, and their attributes are few.
  types.none->is_partial = types.tuple->is_partial = types.list->is_partial = false;
  types.base_exception = machine.NewClass("BaseException");

  state.builtins = AsModule(machine.NewModule("builtins"));
  for (Class* type : {types.object, types.type, types.boolean, types.integer, types.floating,
                      types.str, types.bytes, types.tuple, types.list, types.dict, types.set,
                      types.frozenset, types.range, types.slice, types.property,
                      types.static_method, types.class_method, types.super, types.base_exception}) {
    machine.Define(state.builtins, type->name.text(), type);
  }
  state.ellipsis = machine.New(types.ellipsis);
  state.not_implemented = machine.New(machine.NewClass("NotImplementedType"));
  machine.Define(state.builtins, "Ellipsis", state.ellipsis);
  machine.Define(state.builtins, "NotImplemented", state.not_implemented);

  DefineObjectAndType(machine, types);
  DefineDescriptors(machine, types);
  DefineIterables(machine, types);
  DefineExceptions(machine, types);
}

}  // namespace sporeport::interpret

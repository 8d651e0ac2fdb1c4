// The module contextlib.

#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// Captures: the context, the function.
Ref CallWithin(Machine& m, const Args& args) {
  const Ref context = m.CallMethod(Slot(args.callee, 0), PY_NAME("_recreate_cm"));
  m.CallMethod(context, PY_NAME("__enter__"));
  if (m.raising()) return Ref::Unknown();
  const Ref result = m.Call(Slot(args.callee, 1), args);
  const Ref error = m.Catch(m.types().base_exception);
  const Ref type = error.is_absent() ? Ref::None() : Ref(m.TypeOf(error)).Or(Ref::Unknown());
  const Ref handled =
      m.CallMethod(context, PY_NAME("__exit__"), {type, error.Or(Ref::None()), Ref::None()});
  if (error.is_absent()) return result;
  return m.Test(handled) == Truth::kFalse ? m.Raise(error) : Ref::Unknown();
}

Ref Decorate(Machine& m, const Args& args) {
  if (args.size() != 2) return Ref::Unknown();
  return Wrap(m, m.NewNative("inner", CallWithin, {args[0], args[1]}), args[1]);
}

// The items of a context that a generator manages.
enum Item : uint8_t { kGenerator, kFunction, kArguments, kKeywords };

Ref NewManaged(Machine& m, Ref function, const Args& args) {
  const Refs items = {m.Call(function, args), function, m.NewTuple(args.positional),
                      DictOfKeywords(m, args.keywords)};
  return m.New(MemberClass(m, "contextlib", PY_NAME("_GeneratorContextManager")), items);
}

Ref Enter(Machine& m, Object* self, const Args&) {
  const Step step = m.Next(Slot(self, kGenerator));
  return step.is_item() ? step.item : Ref::Unknown();
}

Ref Exit(Machine& m, Object* self, const Args& args) {
  if (!args[0].is_given()) {
    m.Next(Slot(self, kGenerator));
    return Ref::Bool(false);
  }
  const Ref error = args[1].Or(Ref::Unknown());
  m.CallMethod(Slot(self, kGenerator), PY_NAME("throw"), {error});
  if (!m.raising()) return Ref::SomeBool();
  return Ref::Bool(!m.Catch(m.types().stop_iteration).is_absent());
}

Ref Recreate(Machine& m, Object* self, const Args&) {
  const Object* arguments = AsSequence(Slot(self, kArguments));
  const auto keywords = KeywordsOf(Slot(self, kKeywords));
  if (arguments == nullptr || !keywords) return Ref::Unknown();
  return NewManaged(m, Slot(self, kFunction), {arguments->items, *keywords});
}

constexpr Method kManagedMethods[] = {
    {"__enter__", Enter}, {"__exit__", Exit}, {"_recreate_cm", Recreate}};

Ref ContextManager(Machine& m, const Args& args) {
  const NativeFunction start = [](Machine& m, const Args& args) {
    return NewManaged(m, Slot(args.callee, 0), args);
  };
  const Ref function = args[0].Or(Ref::Unknown());
  return Wrap(m, m.NewNative("helper", start, {function}), function);
}

Ref KeepArguments(Machine& m, const Args& args) {
  Class* type = AsClass(args[0]);
  return type == nullptr ? Ref::Unknown() : m.New(type, args.Drop(1).positional);
}

constexpr Method kNullMethods[] = {{"__enter__", [](Machine&, Object* self, const Args&) {
                                      return self->items.empty() ? Ref::None() : Slot(self, 0);
                                    }}};

constexpr Method kSuppressMethods[] = {{"__exit__", [](Machine& m, Object* self, const Args& args) {
                                          if (!args[0].is_given()) return Ref::Bool(false);
                                          return Ref::Bool(
                                              m.IsSubclass(args[0], m.NewTuple(self->items)));
                                        }}};

void FillContextlib(Machine& m, Object* module) {
  Class* base = DefineClass(m, module, "AbstractContextManager");
  m.Define(base, {{"__enter__", FirstArgument}, {"__exit__", Ignore}});
  Class* decorator = DefineClass(m, module, "ContextDecorator");
  m.Define(decorator, {{"__call__", Decorate}, {"_recreate_cm", FirstArgument}});
  DefineMethods(m, DefineClass(m, module, "_GeneratorContextManager", {decorator}),
                kManagedMethods);
  Class* null = DefineClass(m, module, "nullcontext", {base});
  Class* suppress = DefineClass(m, module, "suppress", {base});
  DefineMethods(m, null, kNullMethods);
  DefineMethods(m, suppress, kSuppressMethods);
  for (Class* type : {null, suppress})
    m.Define(type, {{"__new__", KeepArguments}, {"__init__", Ignore}});
  m.Define(module, {{"contextmanager", ContextManager}});
}

}  // namespace

void AddContextlib(Machine& m) { m.AddModule("contextlib", FillContextlib); }

}  // namespace sporeport::interpret::library

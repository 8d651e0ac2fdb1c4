// The modules abc, collections.abc and numbers.

#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// An abstract class may have, of its own, a list of the classes that were registered with it and
// a tuple of the methods that make any class its subclass.
Name Registered() { return PY_NAME("_abc_registered"); }
Name Required() { return PY_NAME("_abc_required"); }

Truth Admits(Machine& m, const Class* abstract, Class* type) {
  if (abstract == nullptr || type == nullptr) return Truth::kMaybe;
  if (type->DerivesFrom(abstract)) return Truth::kTrue;
  Truth result = type->has_unknown_base ? Truth::kMaybe : Truth::kFalse;
  if (const Object* methods = AsSequence(m.Field(abstract, Required()))) {
    Truth has_all = Truth::kTrue;
    for (const Ref method : methods->items)
      has_all = And(has_all, Supports(m, type, method.name()));
    result = Either(result, has_all);
  }
  const Ref registered = m.Field(abstract, Registered());
  if (registered.is_absent()) return result;
  if (AsSequence(registered) == nullptr) return Either(result, Truth::kMaybe);
  for (const Ref each : registered.object()->items) {
    const Class* base = AsClass(each);
    result = Either(result, base == nullptr ? Truth::kMaybe : TruthOf(type->DerivesFrom(base)));
  }
  return result;
}

void Register(Machine& m, const Class* abstract, Ref type) {
  for (Class* base : abstract->mro) {
    if (base->type == m.types().type) continue;
    if (m.Field(base, Registered()).is_absent()) m.SetField(base, Registered(), m.NewList());
    if (Object* list = As(m.Field(base, Registered()), Layout::kList)) m.Append(list, type);
  }
}

Class* DefineAbstract(Machine& m, Object* module, Class* meta, std::string_view name,
                      std::initializer_list<Class*> bases,
                      std::initializer_list<std::string_view> required = {}) {
  Class* type = DefineClass(m, module, name, bases);
  type->type = meta;
  Refs methods;
  for (const std::string_view method : required) methods.push_back(Ref::Str(method));
  if (!methods.empty()) m.SetField(type, Required(), m.NewTuple(methods));
  return type;
}

void FillAbc(Machine& m, Object* module) {
  Class* meta = DefineClass(m, module, "ABCMeta", {m.types().type});
  m.Define(meta, {{"__instancecheck__",
                   [](Machine& m, const Args& args) {
                     Class* type = m.TypeOf(args[1].Or(Ref::Unknown()));
                     return Ref::Bool(Admits(m, AsClass(args[0]), type));
                   }},
                  {"__subclasscheck__",
                   [](Machine& m, const Args& args) {
                     return Ref::Bool(Admits(m, AsClass(args[0]), AsClass(args[1])));
                   }},
                  {"register", [](Machine& m, const Args& args) {
                     const Ref type = args[1].Or(Ref::Unknown());
                     if (const Class* abstract = AsClass(args[0])) Register(m, abstract, type);
                     return type;
                   }}});
  DefineAbstract(m, module, meta, "ABC", {})->is_partial = false;
  m.Define(module, {{"abstractmethod", FirstArgument}});
  m.Define(module, "abstractproperty", m.types().property);
  m.Define(module, "abstractclassmethod", m.types().class_method);
  m.Define(module, "abstractstaticmethod", m.types().static_method);
}

// A mapping of the program's own, as a dict.
Ref Snapshot(Machine& m, Object* self) {
  Object* dict = m.NewDict();
  for (const Ref key : m.Items(self).value_or(Refs{Ref::Unknown()})) {
    m.DictSet(dict, key, m.GetItem(self, key));
  }
  return dict;
}

Ref ViewOfMapping(Machine& m, Object* self, const Args& args) {
  return m.CallMethod(Snapshot(m, self), args.callee->name);
}

Ref GetFromMapping(Machine& m, Object* self, const Args& args) {
  const Ref value = m.GetItem(self, args.Get(0, "key").Or(Ref::Unknown()));
  return m.Catch(m.types().key_error).is_absent() ? value : args.Get(1, "default").Or(Ref::None());
}

constexpr Method kMappingMethods[] = {{"get", GetFromMapping},
                                      {"items", ViewOfMapping},
                                      {"keys", ViewOfMapping},
                                      {"values", ViewOfMapping}};

void FillContainers(Machine& m, Object* module) {
  const Types& types = m.types();
  Class* meta = MemberClass(m, "abc", PY_NAME("ABCMeta"));
  const auto define = [&](std::string_view name, std::initializer_list<Class*> bases,
                          std::initializer_list<std::string_view> required,
                          std::initializer_list<Class*> members = {}) {
    Class* type = DefineAbstract(m, module, meta, name, bases, required);
    for (Class* member : members) Register(m, type, member);
    return type;
  };
  define("Callable", {}, {"__call__"}, {types.function, types.native, types.method, types.type});
  Class* iterable = define("Iterable", {}, {"__iter__"});
  Class* iterator = define("Iterator", {iterable}, {"__iter__", "__next__"}, {types.iterator});
  m.Define(iterator, {{"__iter__", FirstArgument}});
  define("Generator", {iterator}, {}, {types.generator});
  Class* collection = define(
      "Collection",
      {define("Sized", {}, {"__len__"}), iterable, define("Container", {}, {"__contains__"})},
      {"__len__", "__iter__", "__contains__"});
  Class* sequence =
      define("Sequence", {collection}, {}, {types.tuple, types.str, types.range, types.bytes});
  Class* mapping = define("Mapping", {collection}, {});
  DefineMethods(m, mapping, kMappingMethods);
  Class* set = define("Set", {collection}, {}, {types.frozenset});
  // The methods that these mix in may change the receiver.
  for (Class* type : {define("MutableSequence", {sequence}, {}, {types.list}),
                      define("MutableMapping", {mapping}, {}, {types.dict}),
                      define("MutableSet", {set}, {}, {types.set})}) {
    DefineAll(m, type, {"append", "clear", "extend", "pop", "remove", "setdefault", "update"},
              [](Machine& m, const Args& args) { return m.CallUnknown(args); });
  }
}

void FillNumbers(Machine& m, Object* module) {
  Class* meta = MemberClass(m, "abc", PY_NAME("ABCMeta"));
  Class* number = DefineAbstract(m, module, meta, "Number", {});
  Class* complex = DefineAbstract(m, module, meta, "Complex", {number});
  Class* real = DefineAbstract(m, module, meta, "Real", {complex});
  Class* rational = DefineAbstract(m, module, meta, "Rational", {real});
  Register(m, real, m.types().floating);
  Register(m, DefineAbstract(m, module, meta, "Integral", {rational}), m.types().integer);
}

}  // namespace

void AddAbstractClasses(Machine& m) {
  m.AddModule("abc", FillAbc);
  m.AddModule("collections.abc", FillContainers);
  m.AddModule("numbers", FillNumbers);
}

}  // namespace sporeport::interpret::library

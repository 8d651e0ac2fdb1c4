// The module typing. A type's parameters are dropped, and a union is a tuple of types.

#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// The metaclass of NamedTuple: a class statement makes a plain subclass of a named tuple.
Ref DeclareRecord(Machine& m, const Args& args) {
  Object* members = As(args[3], Layout::kDict);
  if (!args[1].is_str() || members == nullptr) return Ref::Unknown();
  const auto annotations =
      KeywordsOf(m.DictGet(members, Ref::Str("__annotations__")).Or(m.NewDict()));
  if (!annotations) return Ref::Unknown();
  Refs fields;
  Refs defaults;
  for (const Keyword& field : *annotations) {
    fields.push_back(Ref::Str(field.name));
    const Ref fallback = m.DictPop(members, fields.back());
    if (!fallback.is_absent()) defaults.push_back(fallback);
  }
  const Ref base = NewNamedTuple(m, args[1].name(), fields, defaults);
  return m.BuildClass(m.types().type, args[1].name(), {&base, 1}, members);
}

// `NamedTuple("Name", [("field", type), ...])`
Ref CallNamedTuple(Machine& m, const Args& args) {
  if (args.size() != 3) return Ref::Unknown();
  return m.Call(Member(m, "collections", PY_NAME("namedtuple")),
                {args[1], m.Call(m.types().dict, {args[2]})});
}

template <bool kOrNone>
Ref Alternatives(Machine& m, const Args& args) {
  const Object* several = AsSequence(args[1]);
  Refs types = several != nullptr ? several->items : Refs{args[1].Or(Ref::Unknown())};
  if (kOrNone) types.push_back(Ref::None());
  for (Ref& type : types) {
    if (type.is_none()) type = m.types().none;
  }
  return m.NewTuple(types);
}

void FillTyping(Machine& m, Object* module) {
  const Types& types = m.types();
  m.Define(module, "TYPE_CHECKING", Ref::Bool(false));
  const Keyword aliases[] = {
      {Name("Dict"), types.dict},
      {Name("FrozenSet"), types.frozenset},
      {Name("List"), types.list},
      {Name("Set"), types.set},
      {Name("Text"), types.str},
      {Name("Tuple"), types.tuple},
      {Name("Type"), types.type},
      {Name("TypedDict"), types.dict},
      {Name("DefaultDict"), Member(m, "collections", Name("defaultdict"))},
      {Name("Deque"), Member(m, "collections", Name("deque"))},
  };
  for (const Keyword& alias : aliases) m.SetField(module, alias.name, alias.value);
  Reexport(m, module, "collections", {"Counter", "OrderedDict"});
  Reexport(m, module, "collections.abc",
           {"Callable", "Collection", "Container", "Generator", "Iterable", "Iterator", "Mapping",
            "MutableMapping", "MutableSequence", "Sequence", "Sized"});
  for (const std::string_view name : {"Annotated", "Any", "ClassVar", "ContextManager", "Final",
                                      "Generic", "IO", "Literal", "Protocol"}) {
    DefineClass(m, module, name)->is_partial = false;
  }
  DefineClassMethod(m, DefineClass(m, module, "Optional"), "__class_getitem__", Alternatives<true>);
  DefineClassMethod(m, DefineClass(m, module, "Union"), "__class_getitem__", Alternatives<false>);

  Class* meta = m.NewClass("NamedTupleMeta", {types.type});
  m.Define(meta, {{"__new__", DeclareRecord}, {"__call__", CallNamedTuple}});
  DefineClass(m, module, "NamedTuple")->type = meta;

  DefineAll(m, module, {"final", "no_type_check", "overload", "override"}, FirstArgument);
  DefineAll(m, module, {"NewType", "dataclass_transform", "deprecated"}, IdleDecorator);
  DefineAll(m, module,
            {"ParamSpec", "TypeVar", "TypeVarTuple", "get_args", "get_origin", "get_type_hints"},
            [](Machine&, const Args&) { return Ref::Unknown(); });
  m.Define(module, {{"cast", [](Machine&, const Args& args) { return args.Get(1, "val"); }}});
}

}  // namespace

void AddTyping(Machine& m) {
  m.AddModule("typing", FillTyping);
  m.AddModule("typing_extensions", [](Machine& m, Object* module) {
    m.DictUpdate(m.DictOf(module), m.GetAttr(m.Import("typing"), PY_NAME("__dict__")));
  });
}

}  // namespace sporeport::interpret::library

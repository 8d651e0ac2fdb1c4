// The module collections.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// Captures: the names of the fields, and the defaults of the last ones.
Ref NewRecord(Machine& m, const Args& args) {
  Class* type = AsClass(args[0]);
  const Object* fields = AsSequence(Slot(args.callee, 0));
  const Object* defaults = AsSequence(Slot(args.callee, 1));
  if (type == nullptr || fields == nullptr || defaults == nullptr) return Ref::Unknown();
  const size_t count = fields->items.size();
  const size_t required = count - std::min(count, defaults->items.size());
  Refs items;
  size_t used = 0;
  for (size_t i = 0; i < count; ++i) {
    const Ref given = args.Get(i + 1, fields->items[i].text());
    if (given.is_absent() && i < required) break;
    used += static_cast<size_t>(!given.is_absent());
    items.push_back(given.is_absent() ? defaults->items[i - required] : given);
  }
  if (items.size() == count && used == args.size() - 1 + args.keywords.size()) {
    return m.New(type, items);
  }
  // The program may have set `__new__.__defaults__`, so too few arguments are no certain error.
  return Ref::Unknown();
}

Ref RecordAsDict(Machine& m, Object* self, const Args&) {
  Object* dict = m.NewDict();
  m.DictUpdate(dict, m.Call(m.Builtin("zip"), {m.GetAttr(self, PY_NAME("_fields")), self}));
  return dict;
}

Ref ReplaceInRecord(Machine& m, Object* self, const Args& args) {
  const Object* fields = AsSequence(m.GetAttr(self, PY_NAME("_fields")));
  if (fields == nullptr || fields->items.size() != self->items.size()) return Ref::Unknown();
  Refs items = self->items;
  for (size_t i = 0; i < items.size(); ++i) {
    if (fields->items[i].is_str()) items[i] = args.Named(fields->items[i].text()).Or(items[i]);
  }
  return m.New(self->type, items);
}

Ref UnknownText(Machine&, Object*, const Args&) { return Ref::SomeStr(); }

constexpr Method kRecordMethods[] = {
    {"__repr__", UnknownText}, {"_asdict", RecordAsDict}, {"_replace", ReplaceInRecord}};

Ref NamedTuple(Machine& m, const Args& args) {
  const Ref name = args.Get(0, "typename");
  const Ref names = args.Get(1, "field_names").Or(Ref::Unknown());
  std::optional<Refs> fields = Refs();
  if (names.is_str()) {
    for (const std::string_view field :
         absl::StrSplit(names.text(), absl::ByAnyChar(", \t\n"), absl::SkipEmpty())) {
      fields->push_back(Ref::Str(field));
    }
  } else {
    fields = m.Items(names);
  }
  const Ref given = args.Named("defaults");
  const std::optional<Refs> defaults = given.is_given() ? m.Items(given) : Refs();
  if (!name.is_str() || !fields || !defaults || !std::ranges::all_of(*fields, &Ref::is_str)) {
    return Ref::Unknown();
  }
  return NewNamedTuple(m, name.name(), *fields, *defaults);
}

Ref MoveToEnd(Machine& m, Object* self, const Args& args) {
  const Ref key = args.Get(0, "key").Or(Ref::Unknown());
  const std::optional<bool> last = FlagOr(m, args.Get(1, "last"), true);
  const Ref value = m.GetItem(self, key);
  if (!last || key.is_vague() || self->is_vague) return m.CallUnknown({.positional = Refs{self}});
  if (m.raising()) return Ref::None();
  m.DictPop(self, key);
  const Refs others = *last ? Refs() : self->items;
  if (!*last) ClearEntries(m, self, {});
  m.DictSet(self, key, value);
  for (size_t i = 0; i < others.size(); i += 2) m.DictSet(self, others[i], others[i + 1]);
  return Ref::None();
}

constexpr Method kOrderedDictMethods[] = {{"__repr__", UnknownText}, {"move_to_end", MoveToEnd}};

constexpr Method kDefaultDictMethods[] = {
    {"__init__",
     [](Machine& m, Object* self, const Args& args) {
       m.SetField(self, PY_NAME("default_factory"), args[0].Or(Ref::None()));
       return m.CallWithReceiver(m.Lookup(m.types().dict, PY_NAME("update")), self, args.Drop(1));
     }},
    {"__missing__",
     [](Machine& m, Object* self, const Args& args) {
       const Ref key = args[0].Or(Ref::Unknown());
       const Ref factory = m.GetAttr(self, PY_NAME("default_factory"));
       if (factory.is_none()) return m.Raise(m.Call(m.types().key_error, {key}));
       const Ref value = m.Call(factory, {});
       m.SetItem(self, key, value);
       return value;
     }},
    {"__repr__", UnknownText},
};

Ref CountItems(Machine& m, Object* self, const Args& args) {
  const auto add = [&](Ref key, Ref count) {
    m.DictSet(self, key, m.Binary(Op::kAdd, m.DictGet(self, key).Or(Ref::Int(0)), count));
  };
  if (args[0].is_given()) {
    const bool has_counts = As(args[0], Layout::kDict) != nullptr;
    for (const Ref key : m.Items(args[0]).value_or(Refs{Ref::Unknown()})) {
      add(key, has_counts ? m.GetItem(args[0], key) : Ref::Int(1));
    }
  }
  for (const Keyword& keyword : args.keywords) add(Ref::Str(keyword.name), keyword.value);
  return Ref::None();
}

Ref MostCommon(Machine& m, Object* self, const Args& args) {
  Object* pairs = m.Collect(m.types().list, m.CallMethod(self, PY_NAME("items")));
  const NativeFunction count = [](Machine& m, const Args& pair) {
    return m.GetItem(pair[0], Ref::Int(1));
  };
  Sort(m, pairs, m.NewNative("count", count), Ref::Bool(true));
  return m.GetItem(pairs, m.Call(m.types().slice, {args.Get(0, "n").Or(Ref::None())}));
}

constexpr Method kCounterMethods[] = {
    {"__init__", CountItems},
    {"__missing__", [](Machine&, Object*, const Args&) { return Ref::Int(0); }},
    {"__repr__", UnknownText},
    {"most_common", MostCommon},
    {"update", CountItems},
};

Ref AppendLeft(Machine& m, Object* self, const Args& args) {
  return m.CallMethod(self, PY_NAME("insert"), {Ref::Int(0), args[0].Or(Ref::Unknown())});
}

constexpr Method kDequeMethods[] = {
    {"__repr__", UnknownText},
    {"appendleft", AppendLeft},
    {"popleft", [](Machine& m, Object* self,
                   const Args&) { return m.CallMethod(self, PY_NAME("pop"), {Ref::Int(0)}); }},
};

// A list in all but its class.
void DefineDeque(Machine& m, Object* module) {
  Class* deque = DefineClass(m, module, "deque");
  deque->instance_layout = Layout::kList;
  m.DictUpdate(m.DictOf(deque), m.DictOf(m.types().list));
  DefineMethods(m, deque, kDequeMethods);
  DefineAll(m, deque, {"extendleft", "rotate"},
            [](Machine& m, const Args& args) { return m.CallUnknown(args); });
  m.Define(deque, {{"__new__", [](Machine& m, const Args& args) {
                      return args.Get(2, "maxlen").is_given() ? m.CallUnknown(args.Drop(1))
                                                              : NewEmpty(m, args);
                    }}});
}

void FillCollections(Machine& m, Object* module) {
  Class* dict = m.types().dict;
  m.Define(module, {{"namedtuple", NamedTuple}});
  DefineMethods(m, DefineClass(m, module, "OrderedDict", {dict}), kOrderedDictMethods);
  DefineMethods(m, DefineClass(m, module, "defaultdict", {dict}), kDefaultDictMethods);
  DefineMethods(m, DefineClass(m, module, "Counter", {dict}), kCounterMethods);
  DefineDeque(m, module);
  m.Define(module, "abc", m.Import("collections.abc"));
  // As they were until Python 3.10.
  Reexport(m, module, "collections.abc",
           {"Callable", "Iterable", "Mapping", "MutableMapping", "Sequence"});
}

}  // namespace

Class* NewNamedTuple(Machine& m, Name name, std::span<const Ref> fields,
                     std::span<const Ref> defaults) {
  Class* type = m.NewClass(name.text(), {m.types().tuple});
  const Ref names = m.NewTuple(fields);
  m.Define(type, "_fields", names);
  m.Define(type, "__new__", m.NewNative("__new__", NewRecord, {names, m.NewTuple(defaults)}));
  DefineMethods(m, type, kRecordMethods);
  DefineClassMethod(m, type, "_make", [](Machine& m, const Args& args) {
    return m.Call(m.Lookup(m.types().tuple, PY_NAME("__new__")), args);
  });
  const NativeFunction get = [](Machine&, const Args& args) {
    const Ref place = Slot(args.callee, 0);
    return place.is_int() ? Slot(args[0].object(), place.integer()) : Ref::Unknown();
  };
  for (int64_t i = 0; i < std::ssize(fields); ++i) {
    m.Define(type, fields[i].text(), m.NewProperty(m.NewNative("field", get, {Ref::Int(i)})));
  }
  return type;
}

void AddCollections(Machine& m) { m.AddModule("collections", FillCollections); }

}  // namespace sporeport::interpret::library

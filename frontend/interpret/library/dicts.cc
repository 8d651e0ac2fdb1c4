// The methods of dict, and its views.

#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

enum class View : uint8_t { kKeys, kValues, kItems };

// State: the dict, the place.
template <View kView>
Step NextEntry(Machine& m, Refs& state) {
  const Object* dict = As(state[0], Layout::kDict);
  if (dict == nullptr || dict->is_vague || !state[1].is_int()) return Step::Vague();
  const auto place = static_cast<size_t>(state[1].integer());
  if (place >= dict->entry_count()) return Step::Done();
  state[1] = Ref::Int(state[1].integer() + 1);
  if (kView == View::kKeys) return Step::Item(dict->key(place));
  if (kView == View::kValues) return Step::Item(dict->entry_value(place));
  return Step::Item(m.NewTuple({dict->key(place), dict->entry_value(place)}));
}

// A view's one item is its dict.
template <View kView>
constexpr Method kViewMethods[] = {
    {"__iter__",
     [](Machine& m, Object* self, const Args&) -> Ref {
       return m.NewIterator(NextEntry<kView>, {Slot(self, 0), Ref::Int(0)});
     }},
    {"__len__", [](Machine& m, Object* self, const Args&) { return m.Length(Slot(self, 0)); }},
    {"__contains__",
     [](Machine& m, Object* self, const Args& args) {
       const Ref among = kView == View::kKeys ? Slot(self, 0) : m.Collect(m.types().list, self);
       return m.Compare(Op::kIn, args[0].Or(Ref::Unknown()), among);
     }},
    {"__repr__", [](Machine&, Object*, const Args&) { return Ref::SomeStr(); }},
};

// Keys take part in these operators as a set.
struct SetOperator {
  std::string_view name;
  Op op;
  bool is_reflected = false;
};
constexpr SetOperator kSetOperators[] = {
    {"__and__", Op::kBitAnd}, {"__rand__", Op::kBitAnd, true},
    {"__or__", Op::kBitOr},   {"__ror__", Op::kBitOr, true},
    {"__sub__", Op::kSub},    {"__rsub__", Op::kSub, true},
    {"__xor__", Op::kBitXor}, {"__eq__", Op::kEq},
    {"__ne__", Op::kNotEq},   {"__le__", Op::kLtE},
    {"__ge__", Op::kGtE},
};

Ref ApplyAsSet(Machine& m, const Args& args) {
  const auto& row = RowOf<SetOperator>(args);
  if (args.size() != 2 || args[1].is_vague()) return Ref::Unknown();
  const bool compares = row.op >= Op::kEq;
  if (compares && As(args[1], Layout::kSet) == nullptr && m.TypeOf(args[1]) != m.TypeOf(args[0])) {
    return m.not_implemented();
  }
  const Ref left = m.Call(m.types().set, {args[row.is_reflected ? 1 : 0]});
  const Ref right = m.Call(m.types().set, {args[row.is_reflected ? 0 : 1]});
  return compares ? m.Compare(row.op, left, right) : m.Binary(row.op, left, right);
}

template <View kView>
void DefineView(Machine& m, std::string_view method, std::string_view name) {
  Class* view = m.NewClass(name);
  DefineMethods(m, view, kViewMethods<kView>);
  if (kView == View::kKeys) DefineRows(m, view, kSetOperators, ApplyAsSet);
  const NativeFunction make = [](Machine& m, const Args& args) -> Ref {
    Class* type = AsClass(Slot(args.callee, 0));
    if (type == nullptr || args.size() != 1) return Ref::Unknown();
    return m.New(type, args.positional);
  };
  m.Define(m.types().dict, method, m.NewNative(method, make, {view}));
}

Ref KeyOf(const Args& args) { return args.Get(0, "key").Or(Ref::Unknown()); }

Ref Update(Machine& m, Object* self, const Args& args) {
  if (args.size() > 0) m.DictUpdate(self, args[0]);
  if (m.raising()) return Ref::None();
  for (const Keyword& keyword : args.keywords) {
    m.DictSet(self, Ref::Str(keyword.name), keyword.value);
  }
  return Ref::None();
}

Ref Get(Machine& m, Object* self, const Args& args) {
  return m.DictGet(self, KeyOf(args)).Or(args.Get(1, "default")).Or(Ref::None());
}

Ref Pop(Machine& m, Object* self, const Args& args) {
  const Ref value = m.DictPop(self, KeyOf(args)).Or(args.Get(1, "default"));
  return value.is_absent() ? m.Raise(m.Call(m.types().key_error, {KeyOf(args)})) : value;
}

// OrderedDict's takes `last`.
Ref PopItem(Machine& m, Object* self, const Args& args) {
  const std::optional<bool> last = FlagOr(m, args.Get(0, "last"), true);
  if (self->is_vague || !last) {
    m.MakeVague(self);
    return Ref::Unknown();
  }
  if (self->items.empty()) return m.Raise(m.types().key_error, "dictionary is empty");
  const Ref key = self->key(*last ? self->entry_count() - 1 : 0);
  return m.NewTuple({key, m.DictPop(self, key).Or(Ref::Unknown())});
}

Ref SetDefault(Machine& m, Object* self, const Args& args) {
  const Ref fallback = args.Get(1, "default").Or(Ref::None());
  const Ref found = m.DictGet(self, KeyOf(args));
  if (found.is_unknown()) m.Escape(fallback);
  if (found.is_absent() || found.is_unknown()) m.DictSet(self, KeyOf(args), found.Or(fallback));
  return found.Or(fallback);
}

Ref FromKeys(Machine& m, const Args& args) {
  const std::optional<Refs> keys = m.Items(args[1].Or(Ref::Unknown()));
  if (!keys) return m.NewVague(m.types().dict);
  const Ref dict = m.Call(args[0], {});
  for (const Ref key : *keys) m.SetItem(dict, key, args[2].Or(Ref::None()));
  return dict;
}

Ref Copy(Machine& m, Object* self, const Args&) {
  if (self->type->is_library) return m.Clone(self);
  Object* plain = m.NewDict();
  m.DictUpdate(plain, self);
  return plain;
}

constexpr Method kMethods[] = {
    {"__init__", Update},
    {"clear", ClearEntries},
    {"copy", Copy},
    {"get", Get},
    {"pop", Pop},
    {"popitem", PopItem},
    {"setdefault", SetDefault},
    {"update", Update},
};

}  // namespace

Ref ClearEntries(Machine& m, Object* self, const Args&) {
  for (size_t left = self->entry_count(); left > 0 && left <= self->entry_count(); --left) {
    m.DictPop(self, self->key(left - 1));
  }
  return Ref::None();
}

void DefineDicts(Machine& m) {
  Class* dict = m.types().dict;
  m.Define(dict, {{"__new__", NewEmpty}});
  DefineMethods(m, dict, kMethods);
  DefineClassMethod(m, dict, "fromkeys", FromKeys);
  DefineView<View::kKeys>(m, "keys", "dict_keys");
  DefineView<View::kValues>(m, "values", "dict_values");
  DefineView<View::kItems>(m, "items", "dict_items");
}

}  // namespace sporeport::interpret::library

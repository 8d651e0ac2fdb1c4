// The methods of set and frozenset.

#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref Update(Machine& m, Object* self, const Args& args) {
  for (const Ref iterable : args.positional) {
    const std::optional<Refs> items = m.Items(iterable);
    if (m.raising()) break;
    for (const Ref item : items.value_or(Refs{Ref::Unknown()})) m.DictSet(self, item);
  }
  return Ref::None();
}

Object* SetOf(Machine& m, Class* type, Ref iterable) {
  Object* set = m.New(type);
  Update(m, set, {.positional = {&iterable, 1}});
  return set;
}

// A method that is an operator, with any iterables for its right side.
struct Operation {
  std::string_view name;
  Op op;
};
constexpr Operation kOperations[] = {
    {"difference", Op::kSub}, {"intersection", Op::kBitAnd},         {"issubset", Op::kLtE},
    {"issuperset", Op::kGtE}, {"symmetric_difference", Op::kBitXor}, {"union", Op::kBitOr},
};
constexpr Operation kUpdates[] = {
    {"difference_update", Op::kSub},
    {"intersection_update", Op::kBitAnd},
    {"symmetric_difference_update", Op::kBitXor},
};

Ref Apply(Machine& m, Op op, const Args& args) {
  Object* self = As(args[0], Layout::kSet);
  if (self == nullptr) return Ref::Unknown();
  Ref result = m.Clone(self);
  for (const Ref iterable : args.Drop(1).positional) {
    const Ref other = SetOf(m, m.types().set, iterable);
    result = op >= Op::kEq ? m.Compare(op, result, other) : m.Binary(op, result, other);
  }
  return result;
}

Ref ApplyInPlace(Machine& m, const Args& args) {
  const Ref result = Apply(m, RowOf<Operation>(args).op, args);
  Object* self = As(args[0], Layout::kSet);
  if (self == nullptr || m.raising()) return Ref::None();
  ClearEntries(m, self, {});
  return Update(m, self, {.positional = {&result, 1}});
}

Ref Add(Machine& m, Object* self, const Args& args) {
  m.DictSet(self, args[0].Or(Ref::Unknown()));
  return Ref::None();
}

template <bool kMustExist>
Ref Remove(Machine& m, Object* self, const Args& args) {
  const Ref key = args[0].Or(Ref::Unknown());
  if (!m.DictPop(self, key).is_absent() || !kMustExist) return Ref::None();
  return m.Raise(m.Call(m.types().key_error, {key}));
}

// Which of several items comes out depends on their hashes.
Ref Pop(Machine& m, Object* self, const Args&) {
  if (self->is_vague || self->entry_count() != 1) {
    m.MakeVague(self);
    return Ref::Unknown();
  }
  const Ref item = self->key(0);
  m.DictPop(self, item);
  return item;
}

constexpr Method kMutators[] = {
    {"__init__", Update},
    {"add", Add},
    {"clear", ClearEntries},
    {"discard", Remove<false>},
    {"remove", Remove<true>},
    {"update", Update},
    {"pop", Pop},
};

Ref NewFrozen(Machine& m, const Args& args) {
  Class* type = AsClass(args[0]);
  if (type == nullptr) return Ref::Unknown();
  return args.size() > 1 ? SetOf(m, type, args[1]) : m.New(type);
}

}  // namespace

void DefineSets(Machine& m) {
  const Types& types = m.types();
  m.Define(types.frozenset, {{"__new__", NewFrozen}});
  m.Define(types.set, {{"__new__", NewEmpty}});
  DefineMethods(m, types.set, kMutators);
  DefineRows(m, types.set, kUpdates, ApplyInPlace);
  for (Class* type : {types.set, types.frozenset}) {
    DefineRows(m, type, kOperations, [](Machine& m, const Args& args) {
      return Apply(m, RowOf<Operation>(args).op, args);
    });
    m.Define(type,
             {{"copy", [](Machine& m, const Args& args) { return Apply(m, Op::kBitOr, args); }},
              {"isdisjoint", [](Machine& m, const Args& args) {
                 return Ref::Bool(Not(m.Test(Apply(m, Op::kBitAnd, args))));
               }}});
  }
}

}  // namespace sporeport::interpret::library

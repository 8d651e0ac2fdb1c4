// The methods of list and tuple, sorting, and bisect.

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// For a change whose effect is not known. What went in can no longer be followed.
Ref Scramble(Machine& m, Object* list, Ref added = Ref::None()) {
  m.Escape(added);
  m.MakeVague(list);
  return Ref::Unknown();
}

Ref Clear(Machine& m, Object* self, const Args&) {
  m.Write(self);
  self->items.clear();
  self->is_vague = false;
  return Ref::None();
}

Ref Append(Machine& m, Object* self, const Args& args) {
  m.Append(self, args[0].Or(Ref::Unknown()));
  return Ref::None();
}

Ref Extend(Machine& m, Object* self, const Args& args) {
  if (args.size() > 0) m.Extend(self, args[0]);
  return Ref::None();
}

Ref Insert(Machine& m, Object* self, const Args& args) {
  const std::optional<int64_t> index = IntOr(args[0], 0);
  if (self->is_vague || !index || args.size() != 2) return Scramble(m, self, args[1]);
  const int64_t size = std::ssize(self->items);
  if (!m.Spend(size / 16)) return Ref::None();
  m.Write(self);
  self->items.insert(
      self->items.begin() + std::clamp<int64_t>(*index < 0 ? *index + size : *index, 0, size),
      args[1]);
  return Ref::None();
}

Ref Pop(Machine& m, Object* self, const Args& args) {
  const std::optional<int64_t> index = IntOr(args[0], -1);
  if (self->is_vague || !index) return Scramble(m, self);
  const int64_t size = std::ssize(self->items);
  const int64_t place = *index < 0 ? *index + size : *index;
  if (place < 0 || place >= size) return m.Raise(m.types().index_error, "pop index out of range");
  const Ref item = self->items[place];
  m.Write(self);
  self->items.erase(self->items.begin() + place);
  return item;
}

Ref Index(Machine& m, Object* self, const Args& args) {
  const std::optional<int64_t> start = IntOr(args[1], 0);
  if (self->is_vague || !start || *start < 0 || args.size() == 0 || args.size() > 2) {
    return Ref::SomeInt();
  }
  for (int64_t i = *start; i < std::ssize(self->items) && m.Spend(); ++i) {
    const Truth same = m.Equal(self->items[i], args[0]);
    if (same != Truth::kFalse) return same == Truth::kTrue ? Ref::Int(i) : Ref::SomeInt();
  }
  return m.Raise(m.types().value_error, "the value is not in the sequence");
}

Ref Count(Machine& m, Object* self, const Args& args) {
  if (self->is_vague || args.size() != 1) return Ref::SomeInt();
  int64_t count = 0;
  for (const Ref item : Refs(self->items)) {
    const Truth same = m.Equal(item, args[0]);
    if (same == Truth::kMaybe || !m.Spend()) return Ref::SomeInt();
    count += static_cast<int>(same == Truth::kTrue);
  }
  return Ref::Int(count);
}

Ref Remove(Machine& m, Object* self, const Args& args) {
  const Ref index = Index(m, self, args);
  if (!m.raising()) Pop(m, self, {.positional = {&index, 1}});
  return Ref::None();
}

Ref Reverse(Machine& m, Object* self, const Args&) {
  m.Write(self);
  std::ranges::reverse(self->items);
  return Ref::None();
}

constexpr Method kSearches[] = {{"count", Count}, {"index", Index}};
constexpr Method kListMethods[] = {
    {"__init__",
     [](Machine& m, Object* self, const Args& args) {
       Clear(m, self, args);
       return Extend(m, self, args);
     }},
    {"append", Append},
    {"clear", Clear},
    {"copy", [](Machine& m, Object* self, const Args&) -> Ref { return m.Clone(self); }},
    {"extend", Extend},
    {"insert", Insert},
    {"pop", Pop},
    {"remove", Remove},
    {"reverse", Reverse},
    {"sort",
     [](Machine& m, Object* self, const Args& args) {
       Sort(m, self, args.Named("key"), args.Named("reverse"));
       return Ref::None();
     }},
};

Ref NewTuple(Machine& m, const Args& args) {
  Class* type = AsClass(args[0]);
  if (type == nullptr) return Ref::Unknown();
  return args.size() > 1 ? m.Collect(type, args[1]) : m.New(type);
}

Ref Sorted(Machine& m, const Args& args) {
  Object* list = m.Collect(m.types().list, args[0].Or(Ref::Unknown()));
  Sort(m, list, args.Named("key"), args.Named("reverse"));
  return list;
}

template <bool kAfterEqual>
Ref Bisect(Machine& m, const Args& args) {
  if (args.size() != 2 || !args.keywords.empty()) return Ref::SomeInt();
  const std::optional<Refs> items = m.Items(args[0]);
  if (!items) return Ref::SomeInt();
  int64_t low = 0;
  for (int64_t high = std::ssize(*items); low < high;) {
    const int64_t middle = (low + high) / 2;
    const Truth is_past =
        m.Test(m.Compare(kAfterEqual ? Op::kGtE : Op::kGt, args[1], (*items)[middle]));
    if (is_past == Truth::kMaybe) return Ref::SomeInt();
    if (is_past == Truth::kTrue) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return Ref::Int(low);
}

void FillBisect(Machine& m, Object* module) {
  DefineAll(m, module, {"bisect", "bisect_right"}, Bisect<true>);
  m.Define(module, {{"bisect_left", Bisect<false>}});
}

}  // namespace

void Sort(Machine& m, Object* list, Ref key, Ref reverse) {
  if (list->is_vague) return;
  const Refs items = list->items;
  Refs keys = items;
  if (key.is_given()) {
    for (Ref& each : keys) each = m.Call(key, {each});
  }
  const std::optional<bool> descending = FlagOr(m, reverse, false);
  bool is_known = descending.has_value();
  const auto precedes = [&](size_t a, size_t b) {
    const Truth less = m.Test(descending == true ? m.Compare(Op::kLt, keys[b], keys[a])
                                                 : m.Compare(Op::kLt, keys[a], keys[b]));
    is_known &= less != Truth::kMaybe && m.Spend();
    return less == Truth::kTrue;
  };
  // Merging, unlike std::stable_sort, stays in bounds whatever the program's comparison answers.
  std::vector<size_t> order(items.size());
  std::vector<size_t> merged(items.size());
  std::iota(order.begin(), order.end(), 0);
  const auto at = [&](size_t place) { return order.data() + std::min(place, order.size()); };
  for (size_t run = 1; run < order.size() && is_known; run *= 2) {
    for (size_t i = 0; i < order.size(); i += 2 * run) {
      std::merge(at(i), at(i + run), at(i + run), at(i + 2 * run), &merged[i], precedes);
    }
    order.swap(merged);
  }
  if (m.raising()) return;
  const Ref any = is_known ? Ref() : m.OneOf(items);
  m.Write(list);
  list->items.clear();
  for (const size_t place : order) list->items.push_back(any.Or(items[place]));
}

void DefineSequences(Machine& m) {
  const Types& types = m.types();
  m.Define(types.tuple, {{"__new__", NewTuple}});
  m.Define(types.list, {{"__new__", NewEmpty}});
  DefineMethods(m, types.list, kListMethods);
  for (Class* type : {types.tuple, types.list}) {
    DefineMethods(m, type, kSearches);
  }
  m.Define(m.builtins(), {{"sorted", Sorted}});
  m.AddModule("bisect", FillBisect);
}

}  // namespace sporeport::interpret::library

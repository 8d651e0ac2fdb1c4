// The built-in iterators, and itertools.

#include <algorithm>
#include <optional>
#include <vector>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref VagueIterator(Machine& m) {
  return m.NewIterator([](Machine&, Refs&) { return Step::Vague(); }, {});
}

Ref IteratorOver(Machine& m, NextFunction next, std::initializer_list<Ref> settings,
                 std::span<const Ref> iterables) {
  Refs sources;
  for (const Ref iterable : iterables) sources.push_back(m.Iterate(iterable));
  Object* iterator = m.NewIterator(next, settings);
  iterator->items.insert(iterator->items.end(), sources.begin(), sources.end());
  return iterator;
}

Ref Increment(Machine& m, Ref& counter, Ref step = Ref::Int(1)) {
  const Ref before = counter;
  counter = m.Binary(Op::kAdd, before, step);
  return before;
}

// One item of each iterator. If any is vague, the row covers all that may follow.
Step::Type NextRow(Machine& m, const Refs& iterators, Refs& row) {
  if (iterators.empty()) return Step::Type::kDone;
  Refs covers;
  bool is_vague = false;
  for (const Ref iterator : iterators) {
    const Step step = m.Next(iterator);
    if (step.is_done()) return step.type;
    is_vague |= step.is_vague();
    row.push_back(step.item);
    covers.push_back(step.is_vague() ? step.item : Ref::Unknown());
  }
  if (is_vague) row = covers;
  return is_vague ? Step::Type::kVague : Step::Type::kItem;
}

Step NextZipped(Machine& m, Refs& state) {
  Refs row;
  const Step::Type type = NextRow(m, Refs(state), row);
  return {type, m.NewTuple(row)};
}

Step NextMapped(Machine& m, Refs& state) {
  const Ref function = state[0];
  Refs row;
  const Step::Type type = NextRow(m, Refs(state.begin() + 1, state.end()), row);
  if (type == Step::Type::kDone) return Step::Done();
  if (type == Step::Type::kItem) return Step::Item(m.Call(function, Args{.positional = row}));
  m.Repeat([&] { m.Call(function, Args{.positional = row}); });
  return Step::Vague();
}

Step NextNumbered(Machine& m, Refs& state) {
  const Step step = m.Next(state[1]);
  if (step.is_done()) return step;
  return {step.type,
          m.NewTuple({step.is_vague() ? Ref::SomeInt() : Increment(m, state[0]), step.item})};
}

// State: the predicate, the source.
template <Truth kKept, bool kStopsAtFirstMiss = false>
Step NextFiltered(Machine& m, Refs& state) {
  while (m.Spend()) {
    const Step step = m.Next(state[1]);
    if (!step.is_item()) return step;
    const Truth truth = m.Test(state[0].is_none() ? step.item : m.Call(state[0], {step.item}));
    if (truth == Truth::kMaybe) return Step::Vague();
    if (truth == kKept) return step;
    if (kStopsAtFirstMiss) break;
  }
  return Step::Done();
}

// For the functions that take a function and then iterables.
template <NextFunction kNext>
Ref WithFunction(Machine& m, const Args& args) {
  if (args.size() < 2) return Ref::Unknown();
  return IteratorOver(m, kNext, {args[0]}, args.positional.subspan(1));
}

Ref Enumerate(Machine& m, const Args& args) {
  const Ref iterable = args.Get(0, "iterable").Or(Ref::Unknown());
  return IteratorOver(m, NextNumbered, {args.Get(1, "start").Or(Ref::Int(0))}, {&iterable, 1});
}

Ref Reversed(Machine& m, const Args& args) {
  const Class* type = args.size() == 1 ? m.TypeOf(args[0]) : nullptr;
  if (Supports(m, type, PY_NAME("__reversed__")) == Truth::kTrue) {
    return m.CallMethod(args[0], PY_NAME("__reversed__"));
  }
  std::optional<Refs> items = type == nullptr ? std::nullopt : m.Items(args[0]);
  if (!items) return VagueIterator(m);
  std::ranges::reverse(*items);
  return m.Iterate(m.NewTuple(*items));
}

// State: an iterator over the iterables, and one over the current iterable or None.
Step NextChained(Machine& m, Refs& state) {
  while (m.Spend()) {
    if (!state[1].is_none()) {
      const Step step = m.Next(state[1]);
      if (step.is_item()) return step;
      if (step.is_vague()) return Step::Vague();
    }
    const Step source = m.Next(state[0]);
    if (!source.is_item()) return source.is_done() ? source : Step::Vague();
    state[1] = m.Iterate(source.item);
  }
  return Step::Done();
}

Ref Chain(Machine& m, Ref iterables) {
  return m.NewIterator(NextChained, {m.Iterate(iterables), Ref::None()});
}

Step NextRepeated(Machine&, Refs& state) {
  const Ref left = state[1];
  if (left.is_none()) return Step::Item(state[0]);
  if (!left.is_int()) return Step::Vague(state[0]);
  if (left.integer() <= 0) return Step::Done();
  state[1] = Ref::Int(left.integer() - 1);
  return Step::Item(state[0]);
}

Ref Repeat(Machine& m, const Args& args) {
  return m.NewIterator(NextRepeated, {args.Get(0, "object").Or(Ref::Unknown()),
                                      Unbox(args.Get(1, "times")).Or(Ref::None())});
}

Ref Count(Machine& m, const Args& args) {
  return m.NewIterator(
      [](Machine& m, Refs& state) { return Step::Item(Increment(m, state[0], state[1])); },
      {args.Get(0, "start").Or(Ref::Int(0)), args.Get(1, "step").Or(Ref::Int(1))});
}

Ref Cycle(Machine& m, const Args& args) {
  const Object* items = m.Collect(m.types().tuple, args[0].Or(Ref::Unknown()));
  if (items->is_vague) return VagueIterator(m);
  const Ref rounds = items->items.empty() ? Ref::Int(0) : Ref::None();
  return Chain(m, m.NewIterator(NextRepeated, {m.NewTuple(items->items), rounds}));
}

// State: the places of the source and of the next item wanted, the stop, the step, the source.
Step NextSliced(Machine& m, Refs& state) {
  if (!std::ranges::all_of(std::span(state).first(4), &Ref::is_int)) return Step::Vague();
  while (state[0].integer() < state[2].integer() && m.Spend()) {
    const Step step = m.Next(state[4]);
    if (!step.is_item()) return step;
    if (Increment(m, state[0]) != state[1]) continue;
    Increment(m, state[1], state[3]);
    return step;
  }
  return Step::Done();
}

Ref Slice(Machine& m, const Args& args) {
  const bool has_start = args.size() > 2;
  const std::optional<int64_t> start = IntOr(has_start ? args[1] : Ref(), 0);
  const std::optional<int64_t> stop = IntOr(args[has_start ? 2 : 1], INT64_MAX);
  const std::optional<int64_t> step = IntOr(args[3], 1);
  if (args.size() < 2 || start < 0 || stop < 0 || step < 1 || !start || !stop || !step) {
    return m.CallUnknown(args);
  }
  return IteratorOver(m, NextSliced,
                      {Ref::Int(0), Ref::Int(*start), Ref::Int(*stop), Ref::Int(*step)},
                      args.positional.first(1));
}

// The rest read their input to its end at once, and give a list of what they would yield.
struct Eager {
  std::string_view name;
  std::optional<Refs> (*results)(Machine& m, const Args& args);
};

std::optional<Refs> ItemsOf(Machine& m, Ref iterable) {
  return m.Items(iterable.Or(Ref::Unknown()));
}

std::optional<Refs> Accumulate(Machine& m, const Args& args) {
  std::optional<Refs> items = ItemsOf(m, args.Get(0, "iterable"));
  if (!items) return items;
  if (args.Named("initial").is_given()) items->insert(items->begin(), args.Named("initial"));
  const Ref function = args.Get(1, "func");
  for (size_t i = 1; i < items->size(); ++i) {
    const Ref total = (*items)[i - 1];
    Ref& item = (*items)[i];
    item = function.is_given() ? m.Call(function, {total, item}) : m.Binary(Op::kAdd, total, item);
  }
  return items;
}

// Each way to take one item from each pool, of which `allows` judges the places so far.
std::optional<Refs> Arrangements(Machine& m, const std::vector<Refs>& pools,
                                 bool (*allows)(std::span<const size_t> earlier, size_t place)) {
  std::vector<std::vector<size_t>> choices(1);
  for (const Refs& pool : pools) {
    std::vector<std::vector<size_t>> longer;
    for (const std::vector<size_t>& choice : choices) {
      for (size_t place = 0; place < pool.size(); ++place) {
        if (!m.Spend(static_cast<int64_t>(4 + choice.size()))) return std::nullopt;
        if (allows(choice, place)) longer.emplace_back(choice).push_back(place);
      }
    }
    choices = std::move(longer);
  }
  Refs rows;
  for (const std::vector<size_t>& choice : choices) {
    Refs row;
    for (size_t i = 0; i < choice.size(); ++i) row.push_back(pools[i][choice[i]]);
    rows.push_back(m.NewTuple(row));
  }
  return rows;
}

constexpr int64_t kMaxPools = 64;

std::optional<Refs> Product(Machine& m, const Args& args) {
  const std::optional<int64_t> repeat = IntOr(args.Named("repeat"), 1);
  if (!repeat || *repeat < 0 || *repeat > kMaxPools) return std::nullopt;
  std::vector<Refs> once;
  for (const Ref iterable : args.positional) {
    std::optional<Refs> items = m.Items(iterable);
    if (!items) return std::nullopt;
    once.push_back(*std::move(items));
  }
  std::vector<Refs> pools;
  for (int64_t i = 0; i < *repeat; ++i) pools.insert(pools.end(), once.begin(), once.end());
  return Arrangements(m, pools, [](std::span<const size_t>, size_t) { return true; });
}

bool IsLater(std::span<const size_t> earlier, size_t place) {
  return earlier.empty() || place > earlier.back();
}
bool IsNoEarlier(std::span<const size_t> earlier, size_t place) {
  return earlier.empty() || place >= earlier.back();
}
bool IsUnused(std::span<const size_t> earlier, size_t place) {
  return std::ranges::find(earlier, place) == earlier.end();
}

template <bool (*kAllows)(std::span<const size_t>, size_t)>
std::optional<Refs> Choose(Machine& m, const Args& args) {
  const std::optional<Refs> pool = ItemsOf(m, args.Get(0, "iterable"));
  if (!pool) return std::nullopt;
  const std::optional<int64_t> count = IntOr(args.Get(1, "r"), std::ssize(*pool));
  if (!count || *count < 0 || *count > kMaxPools) return std::nullopt;
  return Arrangements(m, std::vector<Refs>(*count, *pool), kAllows);
}

std::optional<Refs> Pairwise(Machine& m, const Args& args) {
  const std::optional<Refs> items = ItemsOf(m, args[0]);
  if (!items) return std::nullopt;
  Refs pairs;
  for (size_t i = 1; i < items->size(); ++i) {
    pairs.push_back(m.NewTuple({(*items)[i - 1], (*items)[i]}));
  }
  return pairs;
}

std::optional<Refs> ZipLongest(Machine& m, const Args& args) {
  std::vector<Refs> rows;
  for (size_t column = 0; column < args.size(); ++column) {
    const std::optional<Refs> items = m.Items(args[column]);
    if (!items) return std::nullopt;
    rows.resize(std::max(rows.size(), items->size()),
                Refs(args.size(), args.Named("fillvalue").Or(Ref::None())));
    for (size_t i = 0; i < items->size(); ++i) rows[i][column] = (*items)[i];
  }
  Refs tuples;
  for (const Refs& row : rows) tuples.push_back(m.NewTuple(row));
  return tuples;
}

std::optional<Refs> StarMap(Machine& m, const Args& args) {
  std::optional<Refs> items = ItemsOf(m, args[1]);
  if (!items) return items;
  for (Ref& item : *items) {
    const std::optional<Refs> row = m.Items(item);
    item = row ? m.Call(args[0], Args{.positional = *row}) : m.CallUnknown(args);
  }
  return items;
}

constexpr Eager kEager[] = {
    {"accumulate", Accumulate},
    {"combinations", Choose<IsLater>},
    {"combinations_with_replacement", Choose<IsNoEarlier>},
    {"pairwise", Pairwise},
    {"permutations", Choose<IsUnused>},
    {"product", Product},
    {"starmap", StarMap},
    {"zip_longest", ZipLongest},
};

void FillItertools(Machine& m, Object* module) {
  m.Define(module, {{"count", Count},
                    {"cycle", Cycle},
                    {"filterfalse", WithFunction<NextFiltered<Truth::kFalse>>},
                    {"islice", Slice},
                    {"repeat", Repeat},
                    {"takewhile", WithFunction<NextFiltered<Truth::kTrue, true>>}});
  DefineRows(m, module, kEager, [](Machine& m, const Args& args) {
    const std::optional<Refs> results = RowOf<Eager>(args).results(m, args);
    return results ? m.Iterate(m.NewTuple(*results)) : VagueIterator(m);
  });
  Class* chain = DefineClass(m, module, "chain");
  m.Define(
      chain,
      {{"__new__",
        [](Machine& m, const Args& args) { return Chain(m, m.NewTuple(args.Drop(1).positional)); }},
       {"from_iterable",
        [](Machine& m, const Args& args) { return Chain(m, args[0].Or(Ref::Unknown())); }}});
}

}  // namespace

void DefineIterators(Machine& m) {
  m.Define(m.builtins(), {{"enumerate", Enumerate},
                          {"filter", WithFunction<NextFiltered<Truth::kTrue>>},
                          {"map", WithFunction<NextMapped>},
                          {"reversed", Reversed},
                          {"zip", [](Machine& m, const Args& args) {
                             return IteratorOver(m, NextZipped, {}, args.positional);
                           }}});
}

void AddItertools(Machine& m) { m.AddModule("itertools", FillItertools); }

}  // namespace sporeport::interpret::library

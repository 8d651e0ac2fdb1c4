// Solves conditions for their symbols, as far as bounds, remainders and substitution go.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string_view>
#include <utility>

#include "analysis/conditions.h"
#include "analysis/polynomial.h"

namespace sporeport::analysis {
namespace {

// Remainders are found by trying each, so their number is limited.
constexpr int64_t kMaxPeriod = 4096;
constexpr int64_t kMaxBound = int64_t{1} << 60;

// A step p such that f(x + p) - f(x) is the same for all x, if f is linear but for rounding.
std::optional<int64_t> Period(const Polynomial& f) {
  int64_t period = 1;
  for (const Polynomial::Term& term : f.terms()) {
    if (term.atoms.size() > 1) return std::nullopt;
    if (term.atoms.empty()) continue;
    const Value atom = term.atoms[0];
    if (OperationOf(f.values(), atom) == Operation::kSymbol) continue;
    if (OperationOf(f.values(), atom) != Operation::kQuotient) return std::nullopt;
    const std::optional<int64_t> inner = Period(Polynomial::Operand(f.values(), atom, 0));
    const std::optional<int64_t> divisor = Polynomial::Operand(f.values(), atom, 1).constant();
    if (!inner || !divisor || *divisor > kMaxPeriod) return std::nullopt;
    period = std::lcm(period, *inner * *divisor);
    if (period > kMaxPeriod) return std::nullopt;
  }
  return period;
}

// What the conditions on one symbol alone allow.
class Range {
 public:
  explicit Range(Dim symbol) : symbol_(symbol) {}

  // False if the condition is of no form that a range can hold.
  bool Add(const Condition& condition) {
    const Dim gap = condition.left - condition.right;
    const Polynomial polynomial = Polynomial::Of(*gap.table(), gap);
    if (condition.relation != Relation::kAtLeast && AddRemainders(condition, polynomial)) {
      return true;
    }
    if (condition.relation == Relation::kNotEqual) return false;
    // An equation is two inequalities, and recording those solves them for the symbol.
    Conditions sides;
    sides.Require({gap, Relation::kAtLeast, 0});
    if (condition.relation == Relation::kEqual) sides.Require({0, Relation::kAtLeast, gap});
    const auto is_bound = [&](Dim a, Dim b) { return a == symbol_ && b.constant() < kMaxBound; };
    bool is_solved = true;
    for (const Condition& side : sides.recorded()) {
      if (side.right.is_constant() && is_bound(side.left, side.right)) {
        least_ = std::max(least_, *side.right.constant());
      } else if (side.left.is_constant() && is_bound(side.right, side.left)) {
        most_ = std::min(most_, *side.left.constant());
      } else {
        is_solved = false;
      }
    }
    return is_solved;
  }

  // Moves the bounds to allowed values. False if there are none.
  bool Tighten() {
    if (std::ranges::count(allowed_, true) == 0) return false;
    while (!Allows(least_)) ++least_;
    while (most_ < kMaxBound && most_ >= least_ && !Allows(most_)) --most_;
    return least_ <= most_;
  }

  bool is_single() const { return least_ == most_; }
  int64_t least() const { return least_; }
  // An expression that takes every allowed value as the symbol takes all of its own.
  Dim Cover() const { return (symbol_ - 1) * Step() + least_; }

  void Describe(std::vector<Condition>& out) const {
    int64_t first = 1;
    while (!Allows(first)) ++first;
    if (least_ > first) out.push_back({symbol_, Relation::kAtLeast, least_});
    if (most_ < kMaxBound) out.push_back({most_, Relation::kAtLeast, symbol_});
    const int64_t period = std::ssize(allowed_);
    const int64_t count = std::ranges::count(allowed_, true);
    if (count == period) return;
    if (const int64_t step = Step(); count * step == period) {
      out.push_back({Mod(symbol_, step), Relation::kEqual, least_ % step});
    } else if (const int64_t start = RunStart(count); start >= 0) {
      out.push_back({count - 1, Relation::kAtLeast, Mod(symbol_ - start, period)});
    } else {
      out.insert(out.end(), periodic_.begin(), periodic_.end());
    }
  }

 private:
  bool Allows(int64_t value) const { return allowed_[value % std::ssize(allowed_)]; }

  // The greatest number that divides all differences of allowed values.
  int64_t Step() const {
    int64_t step = std::ssize(allowed_);
    for (int64_t i = 1; i < std::ssize(allowed_); ++i) {
      if (Allows(least_ + i)) step = std::gcd(step, i);
    }
    return step;
  }

  // Where the allowed remainders start, if they are `count` in a row, and else -1.
  int64_t RunStart(int64_t count) const {
    int64_t start = 0;
    while (!Allows(start) || Allows(start + std::ssize(allowed_) - 1)) ++start;
    for (int64_t i = 0; i < count; ++i) {
      if (!Allows(start + i)) return -1;
    }
    return start;
  }

  bool AddRemainders(const Condition& condition, const Polynomial& gap) {
    const std::optional<int64_t> own_period = Period(gap);
    if (!own_period) return false;
    const auto at = [dim = condition.left - condition.right](int64_t value) {
      return Substitute(dim, [&](Name) { return value; });
    };
    const int64_t period = std::lcm(*own_period, std::ssize(allowed_));
    if (period > kMaxPeriod || Equal(at(period), at(2 * period)) != true) return false;
    std::vector<bool> allowed(period);
    for (int64_t i = 0; i < period; ++i) {
      allowed[i] = Allows(i) && Condition{at(period + i), condition.relation, 0}.Decide() != false;
    }
    if (std::ranges::count(allowed, true) * std::ssize(allowed_) !=
        std::ranges::count(allowed_, true) * period) {
      allowed_ = std::move(allowed);
      periodic_.push_back(condition);
    }
    return true;
  }

  Dim symbol_;
  int64_t least_ = 1;
  int64_t most_ = kMaxBound;
  std::vector<bool> allowed_ = {true};  // By remainder.
  std::vector<Condition> periodic_;     // Those that narrowed `allowed_`.
};

Condition Replace(const Condition& condition, absl::FunctionRef<Dim(Name)> replacement) {
  return {Substitute(condition.left, replacement), condition.relation,
          Substitute(condition.right, replacement)};
}

// "symbol == expression", if the condition says that of a symbol that the expression lacks.
std::optional<Condition> AsDefinition(ValueTable& values, const Condition& condition) {
  if (condition.relation != Relation::kEqual) return std::nullopt;
  for (const auto& [a, b] :
       {std::pair(condition.left, condition.right), std::pair(condition.right, condition.left)}) {
    const std::vector<Name> names = SymbolsOf(a);
    if (names.size() == 1 && a == Dim::Symbol(values, names[0]) &&
        std::ranges::count(SymbolsOf(b), names[0]) == 0) {
      return Condition{a, Relation::kEqual, b};
    }
  }
  return std::nullopt;
}

// The conditions sorted into ranges and the rest.
struct Sorted {
  std::map<std::string_view, Range> ranges;
  std::vector<Condition> rest;
};

Sorted Sort(ValueTable& values, std::span<const Condition> conditions) {
  Sorted sorted;
  for (const Condition& condition : conditions) {
    const std::vector<Name> names = SymbolsOf(condition.left - condition.right);
    if (names.size() != 1 ||
        !sorted.ranges.try_emplace(names[0].text(), Dim::Symbol(values, names[0]))
             .first->second.Add(condition)) {
      sorted.rest.push_back(condition);
    }
  }
  return sorted;
}

}  // namespace

Conditions::Summary Conditions::Summarize() const {
  if (recorded_.empty()) return {};
  ValueTable& values = *(recorded_[0].left - recorded_[0].right).table();
  const Summary contradiction = {recorded_, false};
  Summary summary;
  // Each round removes one symbol, by a definition that goes into the summary.
  for (Conditions open = *this;;) {
    Sorted sorted = Sort(values, open.recorded());
    std::optional<Condition> definition;
    for (auto& [name, range] : sorted.ranges) {
      if (!range.Tighten()) return contradiction;
      if (!definition && range.is_single()) {
        definition = {Dim::Symbol(values, Name(name)), Relation::kEqual, range.least()};
      }
    }
    for (const Condition& condition : sorted.rest) {
      if (!definition) definition = AsDefinition(values, condition);
    }

    if (!definition) {
      for (const auto& [name, range] : sorted.ranges) range.Describe(summary.conditions);
      for (const Condition& condition : sorted.rest) {
        const std::optional<bool> holds = Replace(condition, [&](Name name) {
                                            const auto found = sorted.ranges.find(name.text());
                                            return found == sorted.ranges.end()
                                                       ? Dim::Symbol(values, name)
                                                       : found->second.Cover();
                                          }).Decide();
        if (holds == false) return contradiction;
        if (!holds) summary.conditions.push_back(condition);
      }
      return summary;
    }

    const auto define = [&](Name name) {
      const Dim symbol = Dim::Symbol(values, name);
      return symbol == definition->left ? definition->right : symbol;
    };
    for (Condition& earlier : summary.conditions) earlier.right = Substitute(earlier.right, define);
    summary.conditions.push_back(*definition);
    Conditions next;
    if (!next.Require({definition->right, Relation::kAtLeast, 1})) return contradiction;
    for (const Condition& condition : open.recorded()) {
      if (!next.Require(Replace(condition, define))) return contradiction;
    }
    open = std::move(next);
  }
}

}  // namespace sporeport::analysis

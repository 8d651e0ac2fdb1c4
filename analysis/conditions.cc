#include "analysis/conditions.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "analysis/polynomial.h"

namespace sporeport::analysis {
namespace {

// Drops factors that are positive, which change no comparison with 0.
Polynomial Reduce(Polynomial gap, Relation relation) {
  for (const Value atom : gap.common_atoms()) {
    if (gap.Atom(atom).LowerBound() > 0) gap = gap.DivideExactly(gap.Atom(atom)).value_or(gap);
  }
  if (gap.constant()) return gap;
  const bool is_order = relation == Relation::kAtLeast;
  if (!is_order && gap.terms()[0].coefficient < 0) gap = -gap;
  const int64_t scale = is_order ? gap.content() : std::gcd(gap.content(), gap.constant_term());
  return gap.MapCoefficients([&](int64_t c) { return FloorDivide(c, scale); });
}

// An equivalent in one form: "gap ~ 0" with the negative terms on the right.
Condition Normalize(ValueTable& values, const Polynomial& difference, Relation relation) {
  const Polynomial gap = Reduce(difference, relation);
  const auto operand = [&](Value atom, int index) {
    return Polynomial::Operand(values, atom, index);
  };
  // a//d + k >= 0 is a + d*k >= 0, and k - a//d >= 0 is d*k + d - 1 - a >= 0.
  if (const std::optional<Value> atom = gap.only_atom();
      atom && relation == Relation::kAtLeast &&
      OperationOf(values, *atom) == Operation::kQuotient && operand(*atom, 1).constant()) {
    const Polynomial scaled = operand(*atom, 1) * gap.constant_term();
    const Polynomial solved = gap.terms()[0].coefficient > 0
                                  ? operand(*atom, 0) + scaled
                                  : scaled + operand(*atom, 1) + -1 - operand(*atom, 0);
    if (solved.valid()) return Normalize(values, solved, relation);
  }
  // min(a, b) == a is b >= a, and max(a, b) == a is a >= b.
  for (const Value atom : gap.atoms()) {
    const Operation operation = OperationOf(values, atom);
    if (relation != Relation::kEqual) break;
    if (operation != Operation::kMin && operation != Operation::kMax) continue;
    for (const int chosen : {0, 1}) {
      const Polynomial stated = gap.Atom(atom) - operand(atom, chosen);
      const Polynomial excess = operand(atom, chosen) - operand(atom, 1 - chosen);
      if (excess.valid() && ((gap - stated).is_zero() || (gap + stated).is_zero())) {
        return Normalize(values, operation == Operation::kMax ? excess : -excess,
                         Relation::kAtLeast);
      }
    }
  }

  if (const std::optional<Remainder> remainder = FindRemainder(gap);
      remainder && remainder->multiplier == 1 && remainder->rest.constant()) {
    return {(gap - remainder->rest).ToDim(values), relation, (-remainder->rest).ToDim(values)};
  }
  const Polynomial left = gap.MapCoefficients([](int64_t c) { return std::max<int64_t>(c, 0); });
  return {left.ToDim(values), relation, (left - gap).ToDim(values)};
}

}  // namespace

std::optional<bool> Condition::Decide() const {
  if (relation == Relation::kAtLeast) return LessEqual(right, left);
  const std::optional<bool> equal = Equal(left, right);
  return equal ? std::optional(*equal == (relation == Relation::kEqual)) : std::nullopt;
}

std::string Condition::ToString() const {
  if (relation != Relation::kAtLeast) {
    return absl::StrCat(left, relation == Relation::kEqual ? " == " : " != ", right);
  }
  return left.is_constant() ? absl::StrCat(right, " <= ", left) : absl::StrCat(left, " >= ", right);
}

bool Conditions::Require(const Condition& condition) {
  if (const std::optional<bool> holds = condition.Decide()) return *holds;
  const Dim difference = condition.left - condition.right;
  if (!difference.is_symbolic()) return true;
  ValueTable& values = *difference.table();
  const Condition normal =
      Normalize(values, Polynomial::Of(values, difference), condition.relation);
  if (!normal.left.is_known() || !normal.right.is_known()) return true;
  if (std::ranges::find(recorded_, normal) != recorded_.end()) return true;
  if (const std::optional<bool> holds = normal.Decide()) return *holds;
  recorded_.push_back(normal);
  return true;
}

void Conditions::Truncate(size_t count) { recorded_.resize(std::min(count, recorded_.size())); }

}  // namespace sporeport::analysis

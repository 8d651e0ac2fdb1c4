// Bounds on polynomials, from which all comparisons of symbolic sizes are proved.

#include <algorithm>

#include "analysis/polynomial.h"

namespace sporeport::analysis {
namespace {

// No value is minus infinity, which is how std::optional compares.
using Bound = std::optional<int64_t>;

class BoundSearch {
 public:
  explicit BoundSearch(const ValueTable& values) : values_(values) {}

  Bound Lower(const Polynomial& polynomial) {
    if (const Bound number = polynomial.constant()) return number;
    if (!polynomial.valid() || --steps_left_ < 0) return std::nullopt;
    const Bound shifted = ByShifting(polynomial);
    return std::max(shifted, ByElimination(polynomial));
  }

 private:
  Polynomial Operand(Value atom, int index) const {
    return Polynomial::Operand(values_, atom, index);
  }

  Bound OfAtom(Value atom) {
    const Operation operation = OperationOf(values_, atom);
    if (operation == Operation::kSymbol) return 1;
    const Bound a = Lower(Operand(atom, 0));
    const Bound b = Lower(Operand(atom, 1));
    if (operation == Operation::kMin) return std::min(a, b);
    if (operation == Operation::kMax) return std::max(a, b);
    if (a && Operand(atom, 1).constant()) return FloorDivide(*a, *b);
    return a >= 0 && b >= 0 ? Bound(0) : std::nullopt;
  }

  // Writes each atom as its bound plus something that is not negative. If no coefficient is then
  // negative, the constant is a bound.
  Bound ByShifting(const Polynomial& polynomial) {
    Polynomial shifted = polynomial.Number(0);
    for (const Polynomial::Term& term : polynomial.terms()) {
      Polynomial product = polynomial.Number(term.coefficient);
      for (const Value atom : term.atoms) {
        const Bound bound = OfAtom(atom);
        if (!bound) return std::nullopt;
        product = product * (polynomial.Atom(atom) + *bound);
      }
      shifted = shifted + product;
    }
    const bool grows = std::ranges::all_of(shifted.terms(), [](const Polynomial::Term& term) {
      return term.atoms.empty() || term.coefficient > 0;
    });
    return grows && shifted.valid() ? Bound(shifted.constant_term()) : std::nullopt;
  }

  // Replaces the longest atom by its operands, which lets H - H//2 cancel.
  Bound ByElimination(const Polynomial& polynomial) {
    const Value atom =
        std::ranges::max(polynomial.atoms(), {}, [&](Value each) { return Weight(values_, each); });
    const Operation operation = OperationOf(values_, atom);
    const std::optional<Polynomial> cofactor = polynomial.Cofactor(atom);
    if (operation == Operation::kSymbol || !cofactor) return std::nullopt;
    const bool rises = Lower(*cofactor) >= 0;
    const bool falls = !rises && Lower(-*cofactor) >= 0;
    const Polynomial rest = polynomial - *cofactor * polynomial.Atom(atom);

    if (operation != Operation::kQuotient) {
      const Bound a = Lower(rest + *cofactor * Operand(atom, 0));
      const Bound b = Lower(rest + *cofactor * Operand(atom, 1));
      const bool is_above_both = operation == Operation::kMax ? rises : falls;
      return is_above_both ? std::max(a, b) : std::min(a, b);
    }
    // With a constant d, which is positive: a - (d - 1) <= d*(a//d) <= a.
    const Bound divisor = Operand(atom, 1).constant();
    if (!divisor || (!rises && !falls)) return std::nullopt;
    const Bound scaled =
        Lower(rest * *divisor + *cofactor * (Operand(atom, 0) + (rises ? 1 - *divisor : 0)));
    return scaled ? Bound(-FloorDivide(-*scaled, *divisor)) : std::nullopt;
  }

  const ValueTable& values_;
  // The search branches at each atom, so it is cut off. That only loses precision.
  int steps_left_ = 200;
};

}  // namespace

std::optional<int64_t> Polynomial::LowerBound() const { return BoundSearch(*values_).Lower(*this); }

std::optional<int64_t> Polynomial::UpperBound() const {
  const Bound bound = (-*this).LowerBound();
  return bound ? Bound(-*bound) : std::nullopt;
}

}  // namespace sporeport::analysis

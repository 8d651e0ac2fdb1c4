#include "analysis/polynomial.h"

#include <algorithm>
#include <compare>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

namespace sporeport::analysis {
namespace {

// Longer expressions help nobody, and these bound the cost of every operation.
constexpr int kMaxWeight = 400;
constexpr size_t kMaxTerms = 64;
constexpr size_t kMaxDegree = 16;

// It has no negation, so it is no coefficient.
constexpr int64_t kLowest = std::numeric_limits<int64_t>::min();

// A symbolic int's payload is its operation in the low byte, and above that a symbol's name or
// another expression's weight. The parts of a sum are, for each term, its coefficient and its
// atoms.
constexpr int kOperationBits = 8;

bool IsSymbolic(const ValueTable& values, Value value) { return values.traits(value) == kSymbolic; }

Dim MakeExpression(ValueTable& values, Operation operation, std::span<const Value> parts) {
  int64_t weight = 1;
  for (const Value part : parts) weight += Weight(values, part);
  if (weight > kMaxWeight) return {};
  return Dim::Of(values,
                 values.Make(ValueKind::kInt, kSymbolic,
                             weight << kOperationBits | static_cast<int>(operation), parts));
}

std::strong_ordering Compare(const ValueTable& values, Value a, Value b);

std::strong_ordering Compare(const ValueTable& values, std::span<const Value> a,
                             std::span<const Value> b) {
  return std::lexicographical_compare_three_way(
      a.begin(), a.end(), b.begin(), b.end(),
      [&](Value x, Value y) { return Compare(values, x, y); });
}

std::strong_ordering Compare(const ValueTable& values, Value a, Value b) {
  if (a == b) return std::strong_ordering::equal;
  if (values.traits(a) != values.traits(b)) return values.traits(b) <=> values.traits(a);
  if (!IsSymbolic(values, a)) return values.payload(a) <=> values.payload(b);
  const Operation operation = OperationOf(values, a);
  if (operation != OperationOf(values, b)) return operation <=> OperationOf(values, b);
  if (operation == Operation::kSymbol) {
    return SymbolName(values, a).text() <=> SymbolName(values, b).text();
  }
  return Compare(values, values.parts(a), values.parts(b));
}

auto AtomOrder(const ValueTable& values) {
  return [&values](Value a, Value b) { return Compare(values, a, b) < 0; };
}

}  // namespace

Operation OperationOf(const ValueTable& values, Value symbolic) {
  return static_cast<Operation>(values.payload(symbolic) & ((1 << kOperationBits) - 1));
}

Name SymbolName(const ValueTable& values, Value symbol) {
  return Name::FromId(values.payload(symbol) >> kOperationBits);
}

int Weight(const ValueTable& values, Value value) {
  return values.parts(value).empty() ? 1 : values.payload(value) >> kOperationBits;
}

Value MakeSymbol(ValueTable& values, Name name) {
  return values.Make(ValueKind::kInt, kSymbolic, int64_t{name.id()} << kOperationBits);
}

Dim MakeAtom(ValueTable& values, Operation operation, Dim a, Dim b) {
  if (!a.is_known() || !b.is_known()) return {};
  Value operands[] = {a.ToValue(values), b.ToValue(values)};
  if (operation != Operation::kQuotient) std::ranges::sort(operands, AtomOrder(values));
  return MakeExpression(values, operation, operands);
}

int64_t FloorDivide(int64_t a, int64_t b) {
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Polynomial::Polynomial(const ValueTable& values, int64_t coefficient, Atoms atoms)
    : values_(&values) {
  Add({coefficient, std::move(atoms)});
}

Polynomial Polynomial::Of(const ValueTable& values, Value value) {
  if (values.traits(value) == kConstant) return {values, values.payload(value)};
  Polynomial result(values, 0);
  if (!IsSymbolic(values, value)) {
    result.valid_ = false;
  } else if (OperationOf(values, value) != Operation::kSum) {
    result.terms_.push_back({1, {value}});
  } else {
    for (const Value part : values.parts(value)) {
      if (IsSymbolic(values, part)) {
        result.terms_.back().atoms.push_back(part);
      } else {
        result.terms_.push_back({values.payload(part), {}});
      }
    }
  }
  return result;
}

Dim Polynomial::ToDim(ValueTable& values) const {
  if (!valid_) return {};
  if (const auto number = constant()) return *number;
  if (terms_.size() == 1 && terms_[0].coefficient == 1 && terms_[0].atoms.size() == 1) {
    return Dim::Of(values, terms_[0].atoms[0]);
  }
  std::vector<Value> parts;
  for (const Term& term : terms_) {
    parts.push_back(values.Int(term.coefficient));
    parts.insert(parts.end(), term.atoms.begin(), term.atoms.end());
  }
  return MakeExpression(values, Operation::kSum, parts);
}

// The order of terms is graded and lexicographic. Multiplying keeps it, as long division needs.
void Polynomial::Add(Term term) {
  if (term.coefficient == 0) return;
  const auto place = std::ranges::partition_point(terms_, [&](const Term& other) {
    if (other.atoms.size() != term.atoms.size()) return other.atoms.size() > term.atoms.size();
    return Compare(*values_, other.atoms, term.atoms) < 0;
  });
  if (place == terms_.end() || place->atoms != term.atoms) {
    valid_ &=
        term.coefficient != kLowest && term.atoms.size() <= kMaxDegree && terms_.size() < kMaxTerms;
    if (valid_) terms_.insert(place, std::move(term));
    return;
  }
  int64_t sum = 0;
  valid_ &= !__builtin_add_overflow(place->coefficient, term.coefficient, &sum) && sum != kLowest;
  if (sum == 0 || !valid_) {
    terms_.erase(place);
  } else {
    place->coefficient = sum;
  }
}

std::optional<int64_t> Polynomial::constant() const {
  if (!valid_ || (!terms_.empty() && !terms_[0].atoms.empty())) return std::nullopt;
  return constant_term();
}

int64_t Polynomial::constant_term() const {
  return !terms_.empty() && terms_.back().atoms.empty() ? terms_.back().coefficient : 0;
}

std::optional<Value> Polynomial::only_atom() const {
  if (!valid_ || terms_.size() != (constant_term() != 0 ? 2 : 1) || terms_[0].atoms.size() != 1) {
    return std::nullopt;
  }
  return terms_[0].atoms[0];
}

Polynomial::Atoms Polynomial::atoms() const {
  Atoms all;
  for (const Term& term : terms_) {
    for (const Value atom : term.atoms) {
      if (std::ranges::find(all, atom) == all.end()) all.push_back(atom);
    }
  }
  return all;
}

int64_t Polynomial::content() const {
  int64_t divisor = 0;
  for (const Term& term : terms_) {
    if (!term.atoms.empty()) divisor = std::gcd(divisor, term.coefficient);
  }
  return divisor;
}

Polynomial::Atoms Polynomial::common_atoms() const {
  Atoms common = terms_.empty() ? Atoms() : terms_[0].atoms;
  for (const Term& term : terms_) {
    Atoms both;
    std::ranges::set_intersection(common, term.atoms, std::back_inserter(both),
                                  AtomOrder(*values_));
    common = std::move(both);
  }
  return common;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  a.valid_ &= b.valid_;
  for (const Polynomial::Term& term : b.terms_) a.Add(term);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product = a.Number(0);
  product.valid_ = a.valid_ && b.valid_;
  for (const Polynomial::Term& x : a.terms_) {
    for (const Polynomial::Term& y : b.terms_) {
      Polynomial::Term term;
      product.valid_ &= !__builtin_mul_overflow(x.coefficient, y.coefficient, &term.coefficient);
      if (!product.valid_) return product;
      std::ranges::merge(x.atoms, y.atoms, std::back_inserter(term.atoms), AtomOrder(*a.values_));
      product.Add(std::move(term));
    }
  }
  return product;
}

std::optional<Polynomial> Polynomial::DivideExactly(const Polynomial& divisor) const {
  if (!divisor.valid_ || divisor.terms_.empty()) return std::nullopt;
  const Term& lead = divisor.terms_[0];
  Polynomial quotient = Number(0);
  for (Polynomial rest = *this; !rest.is_zero();) {
    if (!rest.valid_) return std::nullopt;
    const Term& first = rest.terms_[0];
    Atoms atoms;
    std::ranges::set_difference(first.atoms, lead.atoms, std::back_inserter(atoms),
                                AtomOrder(*values_));
    if (atoms.size() + lead.atoms.size() != first.atoms.size() ||
        first.coefficient % lead.coefficient != 0) {
      return std::nullopt;
    }
    const Polynomial step(*values_, first.coefficient / lead.coefficient, std::move(atoms));
    quotient = quotient + step;
    if (!quotient.valid_) return std::nullopt;
    rest = rest - step * divisor;
  }
  return quotient;
}

Polynomial Polynomial::MapCoefficients(absl::FunctionRef<int64_t(int64_t)> change) const {
  Polynomial result = *this;
  for (Term& term : result.terms_) term.coefficient = change(term.coefficient);
  std::erase_if(result.terms_, [](const Term& term) { return term.coefficient == 0; });
  return result;
}

std::optional<Polynomial> Polynomial::Cofactor(Value atom) const {
  Polynomial cofactor = Number(0);
  for (Term term : terms_) {
    const auto count = std::ranges::count(term.atoms, atom);
    if (count > 1) return std::nullopt;
    if (count == 0) continue;
    term.atoms.erase(std::ranges::find(term.atoms, atom));
    cofactor.Add(std::move(term));
  }
  return cofactor;
}

std::optional<Remainder> FindRemainder(const Polynomial& polynomial) {
  const ValueTable& values = polynomial.values();
  for (const Value atom : polynomial.atoms()) {
    if (OperationOf(values, atom) != Operation::kQuotient) continue;
    const Polynomial divisor = Polynomial::Operand(values, atom, 1);
    const std::optional<Polynomial> cofactor = polynomial.Cofactor(atom);
    const auto ratio = cofactor ? cofactor->DivideExactly(-divisor) : std::nullopt;
    if (!ratio || !ratio->constant()) continue;
    Polynomial rest = polynomial - *cofactor * polynomial.Atom(atom) -
                      *ratio * Polynomial::Operand(values, atom, 0);
    const auto variable_terms = [](const Polynomial& p) {
      return p.terms().size() - (p.constant_term() != 0 ? 1 : 0);
    };
    if (rest.valid() && variable_terms(rest) + 1 < variable_terms(polynomial)) {
      return Remainder{*ratio->constant(), atom, std::move(rest)};
    }
  }
  return std::nullopt;
}

}  // namespace sporeport::analysis

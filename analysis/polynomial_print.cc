// Polynomials as Python expressions, with products and remainders put together again.

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/polynomial.h"

namespace sporeport::analysis {
namespace {

// As an operand of *, // or %.
std::string Factor(const Polynomial& polynomial) {
  const std::optional<Value> atom = polynomial.only_atom();
  const bool is_bare = polynomial.constant() >= 0 ||
                       (atom && (polynomial - polynomial.Atom(*atom)).is_zero() &&
                        OperationOf(polynomial.values(), *atom) != Operation::kQuotient);
  return is_bare ? polynomial.ToString() : absl::StrCat("(", polynomial.ToString(), ")");
}

std::string Division(const ValueTable& values, Value quotient, std::string_view sign) {
  return absl::StrCat(Factor(Polynomial::Operand(values, quotient, 0)), sign,
                      Factor(Polynomial::Operand(values, quotient, 1)));
}

std::string AtomToString(const ValueTable& values, Value atom) {
  const Operation operation = OperationOf(values, atom);
  if (operation == Operation::kSymbol) return std::string(SymbolName(values, atom).text());
  if (operation == Operation::kQuotient) return Division(values, atom, "//");
  return absl::StrCat(operation == Operation::kMin ? "min(" : "max(",
                      Polynomial::Operand(values, atom, 0).ToString(), ", ",
                      Polynomial::Operand(values, atom, 1).ToString(), ")");
}

std::string Times(int64_t coefficient, std::span<const Polynomial> factors) {
  std::vector<std::string> texts;
  if (coefficient != 1 || factors.empty()) texts.push_back(absl::StrCat(coefficient));
  for (const Polynomial& factor : factors) texts.push_back(Factor(factor));
  return absl::StrJoin(texts, "*");
}

// A factor a*atom + b of a polynomial, and what is left of it.
std::optional<std::pair<Polynomial, Polynomial>> SplitFactor(const Polynomial& polynomial) {
  for (const Value atom : polynomial.atoms()) {
    const std::optional<Polynomial> cofactor = polynomial.Cofactor(atom);
    if (!cofactor || cofactor->constant()) continue;
    const int64_t divisor = std::gcd(cofactor->content(), cofactor->constant_term());
    Polynomial rest = cofactor->MapCoefficients([&](int64_t c) { return c / divisor; });
    if (rest.terms()[0].coefficient < 0) rest = -rest;
    if (std::optional<Polynomial> factor = polynomial.DivideExactly(rest)) {
      return std::pair(*std::move(factor), std::move(rest));
    }
  }
  return std::nullopt;
}

// Only for a sum of several terms that has several factors.
std::optional<std::string> Factored(const Polynomial& polynomial) {
  if (polynomial.terms().size() < 2 || polynomial.terms()[0].coefficient < 0) return std::nullopt;
  const int64_t coefficient = std::gcd(polynomial.content(), polynomial.constant_term());
  Polynomial rest = polynomial.MapCoefficients([&](int64_t c) { return c / coefficient; });
  std::vector<Polynomial> factors;
  while (auto split = SplitFactor(rest)) {
    factors.push_back(std::move(split->first));
    rest = std::move(split->second);
  }
  if (factors.empty()) return std::nullopt;
  factors.push_back(std::move(rest));
  std::ranges::stable_sort(factors, {}, [](const Polynomial& each) { return each.terms().size(); });
  return Times(coefficient, factors);
}

// Signs and magnitudes.
using Summands = std::vector<std::pair<bool, std::string>>;

void AddSummands(const Polynomial& polynomial, Summands& summands) {
  const ValueTable& values = polynomial.values();
  if (const std::optional<Remainder> remainder = FindRemainder(polynomial)) {
    const int64_t times = std::abs(remainder->multiplier);
    const std::string text = Division(values, remainder->quotient, " % ");
    summands.emplace_back(remainder->multiplier < 0,
                          times == 1 ? text : absl::StrCat(times, "*(", text, ")"));
    return AddSummands(remainder->rest, summands);
  }
  for (const Polynomial::Term& term : polynomial.terms()) {
    const int64_t times = std::abs(term.coefficient);
    std::vector<Polynomial> factors;
    for (const Value atom : term.atoms) factors.push_back(polynomial.Atom(atom));
    summands.emplace_back(term.coefficient < 0, times == 1 && factors.size() == 1
                                                    ? AtomToString(values, term.atoms[0])
                                                    : Times(times, factors));
  }
}

}  // namespace

std::string Polynomial::ToString() const {
  if (!valid_) return "?";
  if (const auto number = constant()) return absl::StrCat(*number);
  if (std::optional<std::string> product = Factored(*this)) return *std::move(product);

  Summands summands;
  AddSummands(*this, summands);
  std::string text;
  for (const bool negative : {false, true}) {
    for (const auto& [is_negative, magnitude] : summands) {
      if (is_negative != negative) continue;
      if (!text.empty()) {
        absl::StrAppend(&text, negative ? " - " : " + ", magnitude);
      } else if (!negative) {
        text = magnitude;
      } else {
        // Python's minus binds more tightly than its // and %.
        const bool divides = magnitude.find_first_of("/%") != std::string::npos;
        text = absl::StrCat(divides ? "-(" : "-", magnitude, divides ? ")" : "");
      }
    }
  }
  return text;
}

}  // namespace sporeport::analysis

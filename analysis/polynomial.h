// The canonical form behind symbolic dimensions: polynomials with integer coefficients over atoms.

#ifndef SPOREPORT_ANALYSIS_POLYNOMIAL_H_
#define SPOREPORT_ANALYSIS_POLYNOMIAL_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/dimension.h"
#include "analysis/value.h"

namespace sporeport::analysis {

// How a symbolic int is made. All but a sum are atoms, and those but a symbol have two operands.
// There is no remainder: a % b is a - b*(a//b), so that it cancels against quotients.
enum class Operation : uint8_t { kSymbol, kQuotient, kMin, kMax, kSum };

Operation OperationOf(const ValueTable& values, Value symbolic);
Name SymbolName(const ValueTable& values, Value symbol);
// The number of nodes in an expression, as it would be printed.
int Weight(const ValueTable& values, Value value);
Value MakeSymbol(ValueTable& values, Name name);
// With no simplification. Unknown if it is too long.
Dim MakeAtom(ValueTable& values, Operation operation, Dim a, Dim b);

int64_t FloorDivide(int64_t a, int64_t b);

// Arithmetic that overflows or grows too long gives an invalid polynomial, and so does all
// arithmetic on one. Nothing here adds to the table but ToDim.
class Polynomial {
 public:
  using Atoms = std::vector<Value>;
  struct Term {
    int64_t coefficient = 0;
    Atoms atoms;  // Sorted by structure, never by id, so that the form does not depend on history.
  };

  Polynomial(const ValueTable& values, int64_t coefficient, Atoms atoms = {});
  static Polynomial Of(const ValueTable& values, Value value);
  static Polynomial Of(ValueTable& values, Dim dim) { return Of(values, dim.ToValue(values)); }
  static Polynomial Operand(const ValueTable& values, Value atom, int index) {
    return Of(values, values.parts(atom)[index]);
  }
  Dim ToDim(ValueTable& values) const;

  const ValueTable& values() const { return *values_; }
  bool valid() const { return valid_; }
  // In falling order of degree, so the constant is last. None has coefficient 0.
  std::span<const Term> terms() const { return terms_; }
  bool is_zero() const { return valid_ && terms_.empty(); }
  std::optional<int64_t> constant() const;
  int64_t constant_term() const;
  // The atom, if it is one times a number plus a number.
  std::optional<Value> only_atom() const;
  // Each atom once.
  Atoms atoms() const;
  // The greatest common divisor of the coefficients but the constant, or 0 if there are none.
  int64_t content() const;
  // The atoms that divide every term.
  Atoms common_atoms() const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator+(const Polynomial& a, int64_t b) { return a + a.Number(b); }
  friend Polynomial operator*(const Polynomial& a, int64_t b) { return a * a.Number(b); }
  friend Polynomial operator-(const Polynomial& a) { return a * -1; }
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + -b; }
  Polynomial Number(int64_t number) const { return {*values_, number}; }
  Polynomial Atom(Value atom) const { return {*values_, 1, {atom}}; }

  // The polynomial that gives this one when multiplied by the divisor, if there is one.
  std::optional<Polynomial> DivideExactly(const Polynomial& divisor) const;
  // With `change` applied to each coefficient.
  Polynomial MapCoefficients(absl::FunctionRef<int64_t(int64_t)> change) const;
  // The u in atom*u + v, where neither u nor v has the atom as a factor of a term.
  std::optional<Polynomial> Cofactor(Value atom) const;

  // Bounds that hold for all values of the symbols. They need not be tight.
  std::optional<int64_t> LowerBound() const;
  std::optional<int64_t> UpperBound() const;

  std::string ToString() const;

 private:
  void Add(Term term);

  const ValueTable* values_;
  std::vector<Term> terms_;
  bool valid_ = true;
};

// A polynomial as multiplier*(a % b) + rest, where `quotient` is the atom a//b.
struct Remainder {
  int64_t multiplier;
  Value quotient;
  Polynomial rest;
};
// Only if that form is shorter.
std::optional<Remainder> FindRemainder(const Polynomial& polynomial);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_POLYNOMIAL_H_

#include "analysis/dimension.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "analysis/polynomial.h"

namespace sporeport::analysis {
namespace {

// Of two known dimensions, at least one of them symbolic.
ValueTable& TableOf(Dim a, Dim b) { return *(a.is_symbolic() ? a : b).table(); }

bool BothKnown(Dim a, Dim b) { return a.is_known() && b.is_known(); }
bool BothConstant(Dim a, Dim b) { return a.is_constant() && b.is_constant(); }

Polynomial Difference(Dim a, Dim b) {
  ValueTable& values = TableOf(a, b);
  return Polynomial::Of(values, a) - Polynomial::Of(values, b);
}

// The divisor is positive. In a quotient that stays, the dividend's coefficients are less than the
// divisor and share no factor with it, the first is positive, and the constant is not negative.
Dim DivideByConstant(ValueTable& values, const Polynomial& dividend, int64_t divisor) {
  if (!dividend.valid()) return {};
  if (const auto number = dividend.constant()) return FloorDivide(*number, divisor);
  const int64_t constant = dividend.constant_term();
  const Polynomial variable = dividend + -constant;
  const Polynomial whole = variable.MapCoefficients([&](int64_t c) { return c / divisor; }) +
                           FloorDivide(constant, divisor);
  if (!whole.is_zero()) {
    return whole.ToDim(values) + DivideByConstant(values, dividend - whole * divisor, divisor);
  }
  if (dividend.terms()[0].coefficient < 0) {
    return -DivideByConstant(values, -dividend + (divisor - 1), divisor);
  }
  if (const int64_t common = std::gcd(dividend.content(), divisor); common > 1) {
    return DivideByConstant(
        values, dividend.MapCoefficients([&](int64_t c) { return FloorDivide(c, common); }),
        divisor / common);
  }
  // (a//b + c)//d is (a + b*c)//(b*d).
  if (const std::optional<Value> atom = dividend.only_atom();
      atom && dividend.content() == 1 && OperationOf(values, *atom) == Operation::kQuotient) {
    const Dim inner = Dim::Of(values, values.parts(*atom)[1]);
    if (inner.is_constant()) {
      return FloorDiv(Dim::Of(values, values.parts(*atom)[0]) + inner * constant, inner * divisor);
    }
  }
  if (const auto most = dividend.UpperBound()) {
    const auto least = dividend.LowerBound();
    if (least && FloorDivide(*least, divisor) == FloorDivide(*most, divisor)) {
      return FloorDivide(*most, divisor);
    }
  }
  return MakeAtom(values, Operation::kQuotient, dividend.ToDim(values), divisor);
}

// Cancels as if the divisor were not zero: where it is, the program has failed already.
Dim DivideBySymbolic(ValueTable& values, const Polynomial& dividend, const Polynomial& divisor) {
  const int64_t scale = std::gcd(divisor.content(), divisor.constant_term());
  const Polynomial primitive = divisor.MapCoefficients([&](int64_t c) { return c / scale; });
  if (const std::optional<Polynomial> quotient = dividend.DivideExactly(primitive)) {
    return DivideByConstant(values, *quotient, scale);
  }
  std::vector<Polynomial> factors;
  for (const Value atom : divisor.common_atoms()) factors.push_back(divisor.Atom(atom));
  const int64_t common = std::gcd(scale, std::gcd(dividend.content(), dividend.constant_term()));
  if (common > 1) factors.push_back(divisor.Number(common));
  for (const Polynomial& factor : factors) {
    const std::optional<Polynomial> a = dividend.DivideExactly(factor);
    const std::optional<Polynomial> b = divisor.DivideExactly(factor);
    if (a && b) return FloorDiv(a->ToDim(values), b->ToDim(values));
  }
  return MakeAtom(values, Operation::kQuotient, dividend.ToDim(values), divisor.ToDim(values));
}

Dim Extreme(Operation operation, Dim a, Dim b) {
  if (!BothKnown(a, b)) return {};
  if (LessEqual(a, b) == true) return operation == Operation::kMin ? a : b;
  if (LessEqual(b, a) == true) return operation == Operation::kMin ? b : a;
  return MakeAtom(TableOf(a, b), operation, a, b);
}

void CollectSymbols(const ValueTable& values, Value value, std::vector<Name>& names) {
  if (values.traits(value) != kSymbolic) return;
  for (const Value part : values.parts(value)) CollectSymbols(values, part, names);
  if (OperationOf(values, value) != Operation::kSymbol) return;
  const Name name = SymbolName(values, value);
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

}  // namespace

Dim Dim::Symbol(ValueTable& values, Name name) { return Of(values, MakeSymbol(values, name)); }

Dim Dim::Of(ValueTable& values, Value value) {
  if (values.kind(value) != ValueKind::kInt && values.kind(value) != ValueKind::kBool) return {};
  if (values.traits(value) == kConstant) return values.payload(value);
  if (values.traits(value) != kSymbolic) return {};
  Dim dim(static_cast<uint32_t>(value));
  dim.table_ = &values;
  return dim;
}

Value Dim::ToValue(ValueTable& values) const {
  if (is_symbolic()) return static_cast<Value>(number_);
  return is_known() ? values.Int(number_) : values.Make(ValueKind::kInt);
}

std::string Dim::ToString() const {
  if (is_symbolic()) return Polynomial::Of(*table_, *this).ToString();
  return is_known() ? absl::StrCat(number_) : "?";
}

Dim operator+(Dim a, Dim b) {
  if (BothConstant(a, b)) {
    int64_t sum = 0;
    return __builtin_add_overflow(*a.constant(), *b.constant(), &sum) ? Dim() : sum;
  }
  if (!BothKnown(a, b)) return {};
  if (a == 0 || b == 0) return a == 0 ? b : a;
  ValueTable& values = TableOf(a, b);
  return (Polynomial::Of(values, a) + Polynomial::Of(values, b)).ToDim(values);
}

Dim operator-(Dim a, Dim b) { return a + -b; }

Dim operator-(Dim a) { return a * -1; }

Dim operator*(Dim a, Dim b) {
  if (BothConstant(a, b)) {
    int64_t product = 0;
    return __builtin_mul_overflow(*a.constant(), *b.constant(), &product) ? Dim() : product;
  }
  if (a == 0 || b == 0) return 0;
  if (!BothKnown(a, b)) return {};
  if (a == 1 || b == 1) return a == 1 ? b : a;
  ValueTable& values = TableOf(a, b);
  return (Polynomial::Of(values, a) * Polynomial::Of(values, b)).ToDim(values);
}

Dim FloorDiv(Dim a, Dim b) {
  if (!BothKnown(a, b) || b == 0) return {};
  if (BothConstant(a, b)) return FloorDivide(*a.constant(), *b.constant());
  if (b == 1) return a;
  ValueTable& values = TableOf(a, b);
  const Polynomial divisor = Polynomial::Of(values, b);
  if (divisor.terms()[0].coefficient < 0) return FloorDiv(-a, -b);
  return b.is_constant() ? DivideByConstant(values, Polynomial::Of(values, a), *b.constant())
                         : DivideBySymbolic(values, Polynomial::Of(values, a), divisor);
}

Dim Mod(Dim a, Dim b) {
  if (b == 0) return {};
  return b == 1 ? 0 : a - b * FloorDiv(a, b);
}

Dim CeilDiv(Dim a, Dim b) { return -FloorDiv(-a, b); }

Dim Min(Dim a, Dim b) { return Extreme(Operation::kMin, a, b); }

Dim Max(Dim a, Dim b) { return Extreme(Operation::kMax, a, b); }

Dim Product(std::span<const Dim> dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

std::optional<bool> Equal(Dim a, Dim b) {
  if (!BothKnown(a, b)) return std::nullopt;
  if (a == b || BothConstant(a, b)) return a == b;
  const Polynomial difference = Difference(a, b);
  if (!difference.valid()) return std::nullopt;
  if (difference.constant() || difference.constant_term() % difference.content() != 0) return false;
  const std::optional<int64_t> least = difference.LowerBound();
  const std::optional<int64_t> most = difference.UpperBound();
  if (least > 0 || (most && *most < 0)) return false;
  if (least == 0 && most == 0) return true;
  return std::nullopt;
}

std::optional<bool> Less(Dim a, Dim b) {
  const std::optional<bool> opposite = LessEqual(b, a);
  return opposite ? std::optional(!*opposite) : std::nullopt;
}

std::optional<bool> LessEqual(Dim a, Dim b) {
  if (BothConstant(a, b)) return *a.constant() <= *b.constant();
  if (!BothKnown(a, b)) return std::nullopt;
  const Polynomial gap = Difference(b, a);
  if (gap.LowerBound() >= 0) return true;
  if ((-gap).LowerBound() > 0) return false;
  return std::nullopt;
}

Dim Substitute(Dim dim, absl::FunctionRef<Dim(Name)> replacement) {
  if (!dim.is_symbolic()) return dim;
  ValueTable& values = *dim.table();
  const Value value = dim.ToValue(values);
  const auto part = [&](Value each) { return Substitute(Dim::Of(values, each), replacement); };
  const std::span<const Value> parts = values.parts(value);
  switch (const Operation operation = OperationOf(values, value)) {
    case Operation::kSymbol:
      return replacement(SymbolName(values, value));
    case Operation::kQuotient:
      return FloorDiv(part(parts[0]), part(parts[1]));
    case Operation::kMin:
    case Operation::kMax:
      return Extreme(operation, part(parts[0]), part(parts[1]));
    case Operation::kSum:
      break;
  }
  const Polynomial polynomial = Polynomial::Of(values, value);
  Dim sum = 0;
  for (const Polynomial::Term& term : polynomial.terms()) {
    Dim product = term.coefficient;
    for (const Value atom : term.atoms) product = product * part(atom);
    sum = sum + product;
  }
  return sum;
}

std::vector<Name> SymbolsOf(Dim dim) {
  std::vector<Name> names;
  if (dim.is_symbolic()) CollectSymbols(*dim.table(), dim.ToValue(*dim.table()), names);
  return names;
}

}  // namespace sporeport::analysis

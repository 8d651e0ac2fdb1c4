#include "frontend/rewrite/questions.h"

#include <bit>

#include "frontend/rewrite/constants.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::KindsOf;
using analysis::SequenceType;
using analysis::ValueKind;
using python::Op;

// An operator's result, or that of one of MindSpore's functions.
bool IsNeverNone(const Term& term) {
  if (term.form == Term::Form::kBinary) return term.op != Op::kAnd && term.op != Op::kOr;
  if (term.form == Term::Form::kCall || term.form == Term::Form::kAttribute)
    return IsNeverNone(*term.parts[0]);
  return term.form == Term::Form::kUnary || term.form == Term::Form::kImported;
}

}  // namespace

template <typename Predicate>
Truth Questions::Holds(const Term& term, Predicate predicate) const {
  if (term.is_tensor && !kinds_.IsOnly(term.value, flow::kTensorKinds))
    return Truth::Of(predicate(kinds_.tensor));
  if (term.value == Value::kNothing) return {};
  Truth truth = Truth::Impossible();
  for (const Value one : kinds_.alternatives(term.value)) {
    if (kinds_.kind(one) == ValueKind::kUnknown) {
      truth.is_open = true;
    } else if (one == kinds_.numpy_scalar && term.is_made_plain) {
      // It reaches the rule as a Python number.
      truth |= predicate(kinds_.integer) == predicate(kinds_.real)
                   ? Truth::Of(predicate(kinds_.real))
                   : Truth();
    } else {
      truth |= Truth::Of(predicate(one));
    }
  }
  return truth;
}

Truth Questions::IsKind(const Term& term, analysis::KindSet kinds) const {
  return Holds(term, [&](Value one) { return kinds_.MayBe(one, kinds); });
}

Truth Questions::IsSequence(const Term& term, SequenceType type) const {
  return Holds(term, [&](Value one) {
    return kinds_.kind(one) == ValueKind::kSequence && kinds_.sequence(one).type == type;
  });
}

Truth Questions::IsInstance(const Term& term, std::string_view type) const {
  if (type == "Tensor" || type == "tensor") {
    // What a model computes on is most often a tensor.
    Truth is_tensor = IsKind(term, flow::kTensorKinds);
    is_tensor.seen_true |= kinds_.Has(term.value, kinds_.data);
    return is_tensor;
  }
  if (type == "Parameter" || type == "parameter")
    return IsKind(term, KindsOf(ValueKind::kReference));
  if (type == "bool") return IsKind(term, KindsOf(ValueKind::kBool));
  if (type == "int") return IsKind(term, KindsOf(ValueKind::kInt, ValueKind::kBool));
  if (type == "float") return IsKind(term, KindsOf(ValueKind::kFloat));
  if (type == "number") return IsKind(term, flow::kNumberKinds);
  if (type == "str" || type == "device")
    return IsKind(term, KindsOf(ValueKind::kString, ValueKind::kDevice));
  if (type == "dtype") return IsKind(term, KindsOf(ValueKind::kDtype));
  if (type == "dict") return IsKind(term, KindsOf(ValueKind::kDict));
  if (type == "numpy" || type == "ndarray") return IsKind(term, KindsOf(ValueKind::kArray));
  if (type == "tuple") return IsSequence(term, SequenceType::kTuple);
  if (type == "list") return IsSequence(term, SequenceType::kList);
  if (type == "type") return IsKind(term, KindsOf(ValueKind::kClass, ValueKind::kSymbol));
  if (type == "sequence") {
    return Holds(term, [&](Value one) {
      return kinds_.kind(one) == ValueKind::kSequence &&
             kinds_.sequence(one).type != SequenceType::kIterable;
    });
  }
  if (type != "cell" && type != "Cell") return {};
  return IsKind(term, KindsOf(ValueKind::kObject, ValueKind::kDict, ValueKind::kArray)).is_false()
             ? Truth::Of(false)
             : Truth();
}

void Questions::CollectDTypes(const Term& term, absl::InlinedVector<uint8_t, 4>& each) const {
  if (term.has_items) {
    for (const Term* item : term.parts) {
      if (item->form == Term::Form::kStarred || item->has_items ||
          !kinds_.SeemsTensor(item->value)) {
        CollectDTypes(item->form == Term::Form::kStarred ? *item->parts[0] : *item, each);
      } else {
        each.push_back(kinds_.DTypesOf(item->value));
      }
    }
    return;
  }
  for (const Value one : kinds_.alternatives(term.value)) {
    if (kinds_.kind(one) != ValueKind::kSequence) continue;
    for (const Value item : kinds_.parts(one)) each.push_back(kinds_.DTypesOf(item));
  }
  each.push_back(term.value == Value::kNothing ? uint8_t{flow::kSomeDType}
                                               : kinds_.DTypesOf(term.value));
}

Truth Questions::HasDType(const Term& term, uint8_t classes) const {
  const uint8_t known = kinds_.DTypesOf(term.value) & ~flow::kPerhapsEmpty;
  return {(known & classes) != 0, (known & ~classes & ~flow::kSomeDType) != 0,
          known == 0 || (known & flow::kSomeDType) != 0};
}

Truth Questions::SameDType(std::span<const Term* const> arguments) const {
  absl::InlinedVector<uint8_t, 4> each;
  for (const Term* argument : arguments) CollectDTypes(*argument, each);
  uint8_t seen = 0;
  for (const uint8_t classes : each) seen |= classes & ~flow::kPerhapsEmpty;
  // A tensor of which nothing is known is most likely float32.
  if ((seen & flow::kSomeDType) != 0) seen = (seen & ~flow::kSomeDType) | flow::kFloats;
  return {false, std::popcount(seen) > 1, true};
}

std::optional<Truth> Questions::Ask(std::string_view fact,
                                    std::span<const Term* const> arguments) const {
  if (arguments.empty()) return std::nullopt;
  const Term& first = *arguments[0];
  if (fact == "rare") return TruthOf(first).seen_true ? TruthOf(first) : Truth::Of(false);
  if (fact == "perhaps") return Truth::Of(TruthOf(first).seen_true);
  if (fact == "surely") return Truth::Of(TruthOf(first).is_true());
  if (fact == "reads") {
    return Truth::Of(std::ranges::any_of(arguments, [&](const Term* name) {
      return survey_.Reads(std::get<Name>(name->constant));
    }));
  }
  if (fact == "is_zero") {
    if (first.is_constant()) return Truth::Of(!IsTruthy(first.constant));
    return Truth{first.may_be_zero, true, true};
  }
  if (fact == "same_dtype") return SameDType(arguments);
  if (fact == "may_hold_nan")
    return Truth{survey_.Reads(Name("nan")) || survey_.Reads(Name("isnan")), false, true};
  if (fact == "may_hold_infinity") return Truth{survey_.Reads(Name("inf")), false, true};
  if (fact == "is_empty" || fact == "has_empty") {
    absl::InlinedVector<uint8_t, 4> each;
    CollectDTypes(first, each);
    return std::ranges::any_of(each,
                               [](uint8_t classes) { return (classes & flow::kPerhapsEmpty) != 0; })
               ? Truth::Either()
               : Truth::Of(false);
  }
  if (fact == "is_floating") return HasDType(first, flow::kFloats | flow::kDoubles);
  if (fact == "is_double") return HasDType(first, flow::kDoubles);
  if (fact == "is_mask") return HasDType(first, flow::kBools);
  if (fact == "is_complex") return HasDType(first, flow::kComplexes);
  if (fact == "is_byte") {
    const bool is_named = survey_.Reads(Name("byte")) || survey_.Reads(Name("uint8")) ||
                          survey_.Reads(Name("ByteTensor"));
    return Truth{is_named && HasDType(first, flow::kIntegers).seen_true, false, true};
  }
  if (fact == "is_reserved") {
    const Name* name = std::get_if<Name>(&first.constant);
    return name == nullptr ? Truth() : Truth::Of(rules::IsReservedByCell(*name));
  }
  if (fact == "is_int") return IsKind(first, KindsOf(ValueKind::kInt));
  if (fact.starts_with("is_")) return IsInstance(first, fact.substr(3));
  return std::nullopt;
}

Truth Questions::TruthOf(const Term& term) const {
  if (term.is_constant()) return Truth::Of(IsTruthy(term.constant));
  if (term.truth) return *term.truth;
  if (term.has_items) {
    const bool has_fixed = std::ranges::any_of(
        term.parts, [](const Term* item) { return item->form != Term::Form::kStarred; });
    return has_fixed || term.parts.empty() ? Truth::Of(has_fixed) : Truth();
  }
  // A flag that the project passes around is there to be set.
  return term.form == Term::Form::kUser && kinds_.Has(term.value, kinds_.boolean)
             ? Truth{true, true, true}
             : Truth();
}

Truth Questions::Equals(const Term& left, const Term& right) const {
  if (left.is_constant() && !right.is_constant()) return Equals(right, left);
  if (const Constant folded = Fold(Op::kEq, left.constant, right.constant); folded.index() != 0)
    return Truth::Of(IsTruthy(folded));
  if (left.form == Term::Form::kUser && left.actual == right.actual && left.node == right.node &&
      !left.is_tensor)
    return Truth::Of(true);
  if (right.is_none()) {
    const Truth is_none = IsKind(left, KindsOf(ValueKind::kNone));
    // An operator's result is never None, and what the tree only ever sets to None is set outside.
    if (left.is_computed) return Truth::Of(false);
    if (IsNeverNone(left)) return Truth::Of(false);
    return is_none.is_true() ? Truth{true, false, true} : is_none;
  }
  if (std::holds_alternative<Name>(right.constant)) {
    const Truth is_text = IsKind(left, KindsOf(ValueKind::kString));
    return is_text.is_false() ? is_text : Truth{is_text.seen_true, is_text.seen_true, true};
  }
  if (left.has_items && right.has_items) {
    const auto is_starred = [](const Term* item) { return item->form == Term::Form::kStarred; };
    if (std::ranges::any_of(left.parts, is_starred) || std::ranges::any_of(right.parts, is_starred))
      return {};
    Truth all = Truth::Of(left.parts.size() == right.parts.size() &&
                          IsSequence(left, SequenceType::kList).is_true() ==
                              IsSequence(right, SequenceType::kList).is_true());
    for (size_t i = 0; i < left.parts.size() && !all.is_false(); ++i)
      all = all && Equals(*left.parts[i], *right.parts[i]);
    return all;
  }
  const bool is_scalar_test =
      right.is_constant() &&
      IsKind(left, KindsOf(ValueKind::kSequence, ValueKind::kNone, ValueKind::kString)).is_true();
  return is_scalar_test || (left.has_items && right.is_constant()) ? Truth::Of(false) : Truth();
}

Truth Questions::Compare(Op op, const Term& left, const Term& right) const {
  switch (op) {
    case Op::kIs:
      if (right.is_constant() && !right.is_none()) {
        return left.is_constant() ? Truth::Of(left.constant == right.constant)
               : IsKind(left, KindsOf(ValueKind::kBool)).is_false() ? Truth::Of(false)
                                                                    : Truth();
      }
      [[fallthrough]];
    case Op::kEq:
      return Equals(left, right);
    case Op::kIsNot:
      return !Compare(Op::kIs, left, right);
    case Op::kNotEq:
      return !Equals(left, right);
    case Op::kNotIn:
      return !Compare(Op::kIn, left, right);
    case Op::kIn: {
      Truth any = right.has_items ? Truth::Of(false) : Truth();
      for (size_t i = 0; right.has_items && i < right.parts.size(); ++i)
        any = any || Equals(left, *right.parts[i]);
      return any;
    }
    default: {
      const Constant folded = Fold(op, left.constant, right.constant);
      return folded.index() == 0 ? Truth() : Truth::Of(IsTruthy(folded));
    }
  }
}

}  // namespace sporeport::rewrite

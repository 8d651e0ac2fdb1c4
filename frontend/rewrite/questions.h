#ifndef SPOREPORT_FRONTEND_REWRITE_QUESTIONS_H_
#define SPOREPORT_FRONTEND_REWRITE_QUESTIONS_H_

#include <optional>
#include <span>

#include "frontend/rewrite/survey.h"
#include "frontend/rewrite/term.h"

namespace sporeport::rewrite {

// Answers the conditions in a rule from what the analysis knows of its arguments.
class Questions {
 public:
  Questions(const flow::Kinds& kinds, const Survey& survey) : kinds_(kinds), survey_(survey) {}

  // One of the functions in ms_compat/core/facts.py; nothing if it is not known by that name.
  std::optional<Truth> Ask(std::string_view fact, std::span<const Term* const> arguments) const;
  Truth TruthOf(const Term& term) const;
  Truth Compare(python::Op op, const Term& left, const Term& right) const;
  // `isinstance`, for a class by its last name.
  Truth IsInstance(const Term& term, std::string_view type) const;

 private:
  template <typename Predicate>
  Truth Holds(const Term& term, Predicate predicate) const;
  Truth IsKind(const Term& term, analysis::KindSet kinds) const;
  Truth IsSequence(const Term& term, analysis::SequenceType type) const;
  Truth Equals(const Term& left, const Term& right) const;
  // The DTypeClass bits of a tensor, or of each tensor in a sequence.
  void CollectDTypes(const Term& term, absl::InlinedVector<uint8_t, 4>& each) const;
  Truth HasDType(const Term& term, uint8_t classes) const;
  Truth SameDType(std::span<const Term* const> arguments) const;

  const flow::Kinds& kinds_;
  const Survey& survey_;
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_QUESTIONS_H_

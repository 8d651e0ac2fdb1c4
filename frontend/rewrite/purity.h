#ifndef SPOREPORT_FRONTEND_REWRITE_PURITY_H_
#define SPOREPORT_FRONTEND_REWRITE_PURITY_H_

#include <span>

#include "frontend/rewrite/term.h"

namespace sporeport::rewrite {

// What may be done with an expression of the user's without anyone's being able to tell.
enum class Purity : uint8_t {
  kRepeatable,  // It is cheap too, so it may be written twice.
  kMovable,     // It may run later, or not at all.
  kEffectful,
};

Purity PurityOf(const python::Tree& tree, NodeId node);

// Whether a term can stand for a call: it can be written, each argument that matters runs once, and
// those with effects run in the order in which the user wrote them.
bool CanStandFor(const python::Tree& tree, const Term& term, std::span<const Actual> actuals);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_PURITY_H_

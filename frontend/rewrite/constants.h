#ifndef SPOREPORT_FRONTEND_REWRITE_CONSTANTS_H_
#define SPOREPORT_FRONTEND_REWRITE_CONSTANTS_H_

#include <optional>
#include <string>

#include "frontend/rewrite/term.h"

// Python's literals, and its arithmetic on them. A result is no constant where it is not sure.
namespace sporeport::rewrite {

// Of a literal, or of a signed number.
Constant ConstantAt(const python::Tree& tree, NodeId node);
Constant Fold(python::Op op, const Constant& left, const Constant& right);
// `int(x)`, `float(x)`, `bool(x)` or `abs(x)`.
Constant FoldCall(std::string_view builtin, const Constant& argument);
bool IsTruthy(const Constant& constant);
// Python's `repr`, but with this quote.
std::string Repr(const Constant& constant, char quote);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_CONSTANTS_H_

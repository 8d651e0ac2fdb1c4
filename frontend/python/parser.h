#ifndef SPOREPORT_FRONTEND_PYTHON_PARSER_H_
#define SPOREPORT_FRONTEND_PYTHON_PARSER_H_

#include "absl/status/statusor.h"
#include "core/source.h"
#include "frontend/python/ast.h"

namespace sporeport::python {

// No tree is deeper than this, long chains of operators and calls included, so a pass may recurse.
inline constexpr int kMaxTreeDepth = 4000;

// Parses Python 3.8 to 3.14. An error's message reads "line L:C: cause".
//
// Unlike CPython, it takes only UTF-8, keeps names as they are written (no NFKC normalization), and
// does not look up the name in a `\N{name}` escape.
absl::StatusOr<Tree> Parse(const Source& source);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_PARSER_H_

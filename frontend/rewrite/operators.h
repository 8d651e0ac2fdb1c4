#ifndef SPOREPORT_FRONTEND_REWRITE_OPERATORS_H_
#define SPOREPORT_FRONTEND_REWRITE_OPERATORS_H_

#include <array>
#include <string_view>

#include "frontend/python/ast.h"

namespace sporeport::rewrite {

// An operator's special method without its underscores; empty if it has none.
inline std::string_view OperatorName(python::Op op) {
  // In the order of Op.
  constexpr std::array<std::string_view, 26> kNames = {
      "",       "add",    "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow",
      "lshift", "rshift", "or",  "xor", "and",    "invert",  "",         "pos", "neg",
      "",       "",       "eq",  "ne",  "lt",     "le",      "gt",       "ge"};
  static_assert(kNames.size() == static_cast<size_t>(python::Op::kGtE) + 1);
  return op <= python::Op::kGtE ? kNames[static_cast<size_t>(op)] : "";
}

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_OPERATORS_H_

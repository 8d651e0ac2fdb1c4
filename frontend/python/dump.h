#ifndef SPOREPORT_FRONTEND_PYTHON_DUMP_H_
#define SPOREPORT_FRONTEND_PYTHON_DUMP_H_

#include <string>

#include "frontend/python/ast.h"

namespace sporeport::python {

enum class Detail : bool { kShape, kRangesAndValues };

// A subtree on one line: `(BinOp + (Name a) (Int))`. A group is `[...]` and an absent child is `_`.
std::string Dump(const Tree& tree, NodeId id, Detail detail = Detail::kShape);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_DUMP_H_

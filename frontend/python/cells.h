#ifndef SPOREPORT_FRONTEND_PYTHON_CELLS_H_
#define SPOREPORT_FRONTEND_PYTHON_CELLS_H_

#include <string_view>

#include "frontend/python/ast.h"

namespace sporeport::python {

// Comes before each cell, in the module that stands for a notebook.
inline constexpr std::string_view kCellMark = "# __sporeport_cell__\n";

// Whether a statement is the expression at the end of a cell, whose value the notebook shows.
bool IsShownByNotebook(const Tree& tree, NodeId statement);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_CELLS_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_TORCH_LIBRARIES_H_
#define SPOREPORT_FRONTEND_PYTHON_TORCH_LIBRARIES_H_

#include <string_view>

#include "frontend/python/ast.h"

namespace sporeport::python {

// The first part of a dotted name.
inline std::string_view LibraryOf(std::string_view path) { return path.substr(0, path.find('.')); }

// Whether a top-level module is built on PyTorch, or is named as such modules are.
bool NeedsTorch(std::string_view library);

// Whether a dotted name in such a library can be imported with no PyTorch, as a tokenizer can.
bool ImportsWithoutTorch(std::string_view path);

// Whether the code has its own plan for when this import statement fails.
bool IsOptionalImport(const Tree& tree, NodeId statement);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_TORCH_LIBRARIES_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_EXPORT_LIST_H_
#define SPOREPORT_FRONTEND_PYTHON_EXPORT_LIST_H_

#include "absl/container/flat_hash_set.h"
#include "core/name.h"
#include "frontend/python/ast.h"
#include "frontend/python/scopes.h"

namespace sporeport::python {

// Which names `from file import *` takes.
struct ExportList {
  absl::flat_hash_set<Name> listed;
  // Whether it also takes all that start with no underscore: there is no `__all__`, or part of it
  // is computed.
  bool is_open = true;
};

ExportList ReadExportList(const Tree& tree, const Scopes& scopes);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_EXPORT_LIST_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_INSTALLED_MODULES_H_
#define SPOREPORT_FRONTEND_PYTHON_INSTALLED_MODULES_H_

#include <string_view>

namespace sporeport::python {

// Whether every PyTorch project has this top-level module: the standard library, torch or numpy.
bool IsInstalledModule(std::string_view name);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_INSTALLED_MODULES_H_

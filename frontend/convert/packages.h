#ifndef SPOREPORT_FRONTEND_CONVERT_PACKAGES_H_
#define SPOREPORT_FRONTEND_CONVERT_PACKAGES_H_

#include <span>
#include <string>

#include "absl/status/status.h"
#include "frontend/convert/input_tree.h"

namespace sporeport::convert {

// Adds a package from elsewhere, and its licence files, at the top of the tree. `request` is the
// name by which it is imported, or has a slash and is its path. `outputs` are as for ListInput.
absl::Status IncludePackage(const std::string& request, std::span<const std::string> outputs,
                            InputTree& tree);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_PACKAGES_H_

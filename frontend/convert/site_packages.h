#ifndef SPOREPORT_FRONTEND_CONVERT_SITE_PACKAGES_H_
#define SPOREPORT_FRONTEND_CONVERT_SITE_PACKAGES_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace sporeport::convert {

// What a folder holds, in order; nothing if it cannot be read.
std::vector<std::filesystem::path> ChildrenOf(const std::filesystem::path& folder);

// The folders in which installed packages are looked for, in order: $PYTHONPATH, the active
// environment, the project's `environments`, the user's own packages, and the Pythons on $PATH.
// Python is not run.
std::vector<std::filesystem::path> SearchPath(std::span<const std::string> environments);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_SITE_PACKAGES_H_

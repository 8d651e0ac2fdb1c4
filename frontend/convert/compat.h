#ifndef SPOREPORT_FRONTEND_CONVERT_COMPAT_H_
#define SPOREPORT_FRONTEND_CONVERT_COMPAT_H_

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/convert/input_tree.h"

namespace sporeport::convert {

// Whether a path is, or lies in, something that `import ms_compat` could find. It is never
// converted.
bool IsCompatPath(std::string_view path);

// The packages and modules of the input that are named ms_compat, and are not what this version
// writes.
std::set<std::string> ForeignCompat(const InputTree& input);

// Whether a file looks as if it is also run as a script.
bool MayBeScript(std::string_view path, std::string_view text);

struct CompatFile {
  std::string path;
  std::string text;
};

// What the output needs, beyond what the input has, for `import ms_compat` to work: the package at
// the top, and a shim that loads it in each folder that may come first on Python's path. `scripts`
// are the paths for which MayBeScript holds.
std::vector<CompatFile> CompatFiles(const InputTree& input,
                                    const std::vector<std::string_view>& scripts);

// The same shims for the included packages.
std::vector<CompatFile> PackageShims(const InputTree& input,
                                     const std::vector<std::string_view>& scripts);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_COMPAT_H_

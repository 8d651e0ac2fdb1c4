#ifndef SPOREPORT_FRONTEND_CONVERT_DIFF_H_
#define SPOREPORT_FRONTEND_CONVERT_DIFF_H_

#include <optional>
#include <string>
#include <string_view>

namespace sporeport::convert {

// One file's part of a unified diff, with Git's headers. A new file has no `before`.
std::string UnifiedDiff(std::string_view path, std::optional<std::string_view> before,
                        std::string_view after);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_DIFF_H_

#ifndef SPOREPORT_FRONTEND_CONVERT_GLOB_H_
#define SPOREPORT_FRONTEND_CONVERT_GLOB_H_

#include <string_view>

namespace sporeport::convert {

// Matches a relative path as a line of .gitignore does: a pattern with a slash before its end
// starts at the root, any other matches a name at any depth, and a final slash asks for a folder.
bool MatchesGlob(std::string_view pattern, std::string_view path, bool is_folder);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_GLOB_H_

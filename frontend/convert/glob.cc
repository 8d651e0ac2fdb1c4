#include "frontend/convert/glob.h"

#include <fnmatch.h>

#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace sporeport::convert {
namespace {

using Parts = std::span<const std::string>;

bool Matches(Parts pattern, Parts path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (pattern[0] == "**" && pattern.size() > 1) {
    return Matches(pattern.subspan(1), path) || Matches(pattern, path.subspan(1));
  }
  return fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
         Matches(pattern.subspan(1), path.subspan(1));
}

}  // namespace

bool MatchesGlob(std::string_view pattern, std::string_view path, bool is_folder) {
  if (absl::ConsumeSuffix(&pattern, "/") && !is_folder) return false;
  std::vector<std::string> parts = absl::StrSplit(pattern, '/', absl::SkipEmpty());
  std::erase(parts, ".");
  if (!absl::StrContains(pattern, '/')) parts.insert(parts.begin(), "**");
  const std::vector<std::string> names = absl::StrSplit(path, '/');
  return Matches(parts, names);
}

}  // namespace sporeport::convert

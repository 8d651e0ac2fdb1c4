#include "tools/verify/job.h"

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "nlohmann/json.hpp"

namespace sporeport::verify {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSourceBytes = 16 << 20;

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// Only the folder's links are resolved: Python takes a linked file for a member of its own folder.
fs::path Located(const std::string& file) {
  const fs::path path = fs::absolute(file);
  return fs::weakly_canonical(path.parent_path()) / path.filename();
}

}  // namespace

std::optional<int> DepthInOutput(const std::string& converted_file) {
  fs::path folder = Located(converted_file).parent_path();
  for (int depth = 0; folder.has_relative_path(); ++depth, folder = folder.parent_path()) {
    if (IsFile(folder / ".sporeport/manifest")) return depth;
  }
  return std::nullopt;
}

absl::StatusOr<Json> DescribeSource(const ModelSource& source, std::optional<int> depth) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(source.file, kMaxSourceBytes));
  const fs::path file = Located(source.file);
  if (file.extension() != ".py") {
    return absl::InvalidArgumentError(absl::StrCat(source.file, " is not a .py file"));
  }
  const fs::path folder = file.parent_path();
  fs::path top = folder;
  for (int i = 0; i < depth.value_or(0); ++i) top = top.parent_path();

  // The folder that the file's dotted name starts from.
  fs::path anchor = folder;
  while (anchor.has_relative_path() && IsFile(anchor / "__init__.py"))
    anchor = anchor.parent_path();
  // A relative import in a folder with no __init__.py: a namespace package.
  if (anchor == folder && (text.starts_with("from .") || absl::StrContains(text, "\nfrom ."))) {
    anchor = top == folder ? folder.parent_path() : top;
  }
  const fs::path module = file.stem() == "__init__" ? folder : folder / file.stem();

  std::vector<std::string> first = {anchor};
  for (const std::string& root : source.roots) {
    if (std::error_code error; !fs::is_directory(root, error)) {
      return absl::InvalidArgumentError(absl::StrCat("the root ", root, " is not a folder"));
    }
    first.push_back(fs::canonical(root));
  }
  // A package's own folder goes last, since its files may have the names of standard modules.
  std::vector<std::string> last = {folder};
  (IsFile(top / "__init__.py") ? last : first).push_back(top);
  return Json{
      {"file", file.string()},
      {"model", source.model},
      {"module", absl::StrReplaceAll(module.lexically_relative(anchor).string(), {{"/", "."}})},
      {"in_package", anchor != folder},
      {"project", Json::array({top.string(), folder.string()})},
      {"first_on_path", first},
      {"last_on_path", last}};
}

absl::StatusOr<Json> DescribeWeights(const WeightsFile& weights) {
  if (!IsFile(weights.path))
    return absl::NotFoundError(absl::StrCat(weights.path, " is not a file"));
  return Json{{"file", fs::absolute(weights.path).string()},
              {"key", weights.key},
              {"prefix", weights.prefix}};
}

std::string ToText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace sporeport::verify

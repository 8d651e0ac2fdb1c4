#include "frontend/convert/packages.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "frontend/convert/site_packages.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxMetadataBytes = size_t{64} << 20;

template <typename... Parts>
absl::Status Refuse(std::string_view request, const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat("cannot include ", request, ": ", parts...));
}

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool IsImportable(const fs::path& path) {
  return IsFile(path / "__init__.py") || (path.extension() == ".py" && IsFile(path));
}

absl::StatusOr<fs::path> Locate(const std::string& request, const InputTree& tree) {
  if (absl::StrContains(request, '/')) {
    if (!IsImportable(request)) {
      return Refuse(request, "it is neither a folder with an __init__.py nor a .py file");
    }
    // The last name stays as it was given, since that is the one imported.
    fs::path path = fs::absolute(request).lexically_normal();
    if (!path.has_filename()) path = path.parent_path();
    return fs::weakly_canonical(path.parent_path()) / path.filename();
  }
  const std::string name = absl::StrReplaceAll(request, {{"-", "_"}});
  std::vector<std::string> searched;
  for (const fs::path& folder : SearchPath(tree.environments)) {
    if (IsImportable(folder / name)) return folder / name;
    if (IsImportable(folder / (name + ".py"))) return folder / (name + ".py");
    searched.push_back(folder);
  }
  return Refuse(request, "no top-level package of that name is in ",
                searched.empty() ? "any Python environment" : absl::StrJoin(searched, ", "),
                ". Activate its environment, or give its folder: --include_package=PATH/", name);
}

// The .dist-info folder of what installed `source`, or an empty path.
fs::path MetadataOf(const fs::path& source) {
  const std::string first =
      absl::StrCat("\n", source.filename().native(), IsFile(source) ? "," : "/__init__.py,");
  for (const fs::path& folder : ChildrenOf(source.parent_path())) {
    if (folder.extension() == ".dist-info" &&
        absl::StrContains("\n" + ReadFile(folder / "RECORD", kMaxMetadataBytes).value_or(""),
                          first)) {
      return folder;
    }
  }
  return {};
}

void ReadMetadata(const fs::path& folder, Package& package) {
  const std::string text = ReadFile(folder / "METADATA", kMaxMetadataBytes).value_or("");
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripSuffix(line, "\r");
    if (line.empty()) break;
    if (absl::ConsumePrefix(&line, "Name: ")) {
      package.distribution = line;
    } else if (absl::ConsumePrefix(&line, "Version: ")) {
      package.version = line;
    } else if (absl::ConsumePrefix(&line, "Requires-Dist: ") && !line.empty() &&
               !absl::StrContains(line, "extra ==")) {
      package.requirements.emplace_back(line);
    }
  }
}

bool IsLicence(const fs::path& path) {
  const std::string name = absl::AsciiStrToUpper(path.filename().native());
  return path.extension() != ".py" && (name.starts_with("LICEN") || name.starts_with("COPYING") ||
                                       name.starts_with("NOTICE") || name.starts_with("AUTHORS"));
}

// Adds a file, or what a folder holds, under the folder `to`.
void AddLicence(const fs::path& from, const std::string& to, int depth, InputTree& tree) {
  constexpr int kMaxDepth = 16;  // Links may loop.
  const std::string path =
      depth == 0 && !IsFile(from) ? to : JoinPath(to, from.filename().native());
  if (IsFile(from) && tree.Find(path) == nullptr) {
    tree.Add({{.path = path, .mode = 0644, .source = from}});
  }
  if (depth == kMaxDepth) return;
  for (const fs::path& child : ChildrenOf(from)) AddLicence(child, path, depth + 1, tree);
}

// They are with the metadata of an installed package, and at the top of a checkout.
void AddLicences(const fs::path& source, const fs::path& metadata, const Package& package,
                 InputTree& tree) {
  fs::path home = source.parent_path();
  if (home.filename() == "src") home = home.parent_path();
  if (!metadata.empty() || home.native().ends_with("-packages")) home = metadata;
  const std::string folder = package.name + (IsFile(source) ? ".LICENSES" : "/LICENSES");
  bool found = std::ranges::any_of(ChildrenOf(source), IsLicence);
  for (const fs::path& child : ChildrenOf(home)) {
    if (!IsLicence(child)) continue;
    AddLicence(child, folder, 0, tree);
    found = true;
  }
  if (!found) tree.notes.push_back({package.path, "came with no licence file"});
}

}  // namespace

absl::Status IncludePackage(const std::string& request, std::span<const std::string> outputs,
                            InputTree& tree) {
  const std::string_view asked = BaseNameOf(absl::StripSuffix(request, "/"));
  if (asked == "torch" || asked == "mindspore" || asked == "ms_compat") {
    return Refuse(request, "only a library that is written with PyTorch can be converted");
  }
  ASSIGN_OR_RETURN(const fs::path source, Locate(request, tree));
  const std::string real = fs::weakly_canonical(source);
  const std::string name = IsFile(source) ? source.stem() : source.filename();
  if (!std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; })) {
    return Refuse(request, "'", name, "' is not a name that can be imported");
  }
  for (const Package& other : tree.packages) {
    if (other.source == real) return absl::OkStatus();
  }
  if (tree.Find(name) != nullptr || tree.Find(name + ".py") != nullptr) {
    return Refuse(request, "the project already has its own ", name);
  }
  if (IsWithin(tree.root, real)) return Refuse(request, "it holds the input");
  for (const std::string& output : outputs) {
    if (IsWithin(output, real) || (IsWithin(real, output) && !IsWithin(tree.root, output))) {
      return Refuse(request, "it overlaps ", output, ", which is written to");
    }
  }

  Package package{.request = request,
                  .name = name,
                  .path = source.filename(),
                  .source = real,
                  .distribution = name};
  RETURN_IF_ERROR(ListPackage(package, tree));
  const fs::path metadata = MetadataOf(source);
  if (!metadata.empty()) ReadMetadata(metadata, package);
  AddLicences(source, metadata, package, tree);
  if (std::ranges::any_of(tree.entries, [&](const Entry& entry) {
        return IsWithin(entry.path, package.path) && entry.path.ends_with(".so");
      })) {
    tree.notes.push_back({package.path, "has compiled code, which was copied and not converted"});
  }
  if (tree.Find("__init__.py") != nullptr) {
    tree.notes.push_back({package.path,
                          "lies inside your package. Put the output folder on PYTHONPATH, or move "
                          "it beside that folder"});
  }
  tree.packages.push_back(std::move(package));
  return absl::OkStatus();
}

}  // namespace sporeport::convert

#include "frontend/convert/compat.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "frontend/rules/embedded.h"

namespace sporeport::convert {
namespace {

constexpr std::string_view kPackage = "ms_compat";
constexpr std::string_view kShim = "ms_compat.py";
constexpr size_t kMaxShimBytes = 1 << 16;

std::string ShimDocstring(std::string_view name) {
  return absl::StrCat(R"("""Written by Sporeport, so that scripts in this folder find the )", name,
                      R"( package."""
)");
}

// `name` is an identifier, and `file` is where its module starts, from the top of the output.
std::string ShimText(std::string_view folder, std::string_view name, std::string_view file) {
  std::string up;
  for (; !folder.empty(); folder = FolderOf(folder)) up += "../";
  // Under any other name, it would load a second copy of the package over the first.
  return absl::StrCat(ShimDocstring(name), R"(
import importlib.util
import os
import sys

if __name__ == ")",
                      name, R"(":
    _path = os.path.join(os.path.dirname(os.path.realpath(__file__)), ")",
                      up, file, R"(")
    _spec = importlib.util.spec_from_file_location(__name__, os.path.normpath(_path))
    sys.modules[__name__] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
)");
}

bool IsShim(const std::string& absolute) {
  return ReadFile(absolute, kMaxShimBytes).value_or("").starts_with(ShimDocstring(kPackage));
}

bool HoldsOurPackage(const InputTree& input, std::string_view folder) {
  return std::ranges::all_of(rules::EmbeddedFiles(), [&](const rules::EmbeddedFile& file) {
    if (!IsWithin(file.path, kPackage)) return true;
    const absl::StatusOr<std::string> text =
        ReadFile(input.Absolute(JoinPath(folder, file.path)), file.text.size());
    return text.ok() && *text == file.text;
  });
}

// The sub-folders that may come first on Python's path.
std::set<std::string_view> ScriptFolders(const InputTree& input,
                                         const std::vector<std::string_view>& scripts) {
  std::set<std::string_view> folders;
  for (const std::string_view script : scripts) folders.insert(FolderOf(script));
  for (const Entry& entry : input.entries) {
    if (entry.kind() != FileKind::kPython || entry.is_included() || IsCompatPath(entry.path)) {
      continue;
    }
    // A package is imported from the folder around it, such as src/.
    std::string_view folder = FolderOf(entry.path);
    if (BaseNameOf(entry.path) == "__init__.py") folder = FolderOf(folder);
    if (input.Find(JoinPath(folder, "__init__.py")) == nullptr) folders.insert(folder);
  }
  folders.erase("");
  return folders;
}

void AddShims(const InputTree& input, const std::vector<std::string_view>& scripts,
              std::string_view name, std::string_view file, std::vector<CompatFile>& files) {
  for (const std::string_view folder : ScriptFolders(input, scripts)) {
    const std::string module = JoinPath(folder, name);
    if (input.Find(module + ".py") == nullptr && input.Find(module + "/__init__.py") == nullptr) {
      files.push_back({module + ".py", ShimText(folder, name, file)});
    }
  }
}

}  // namespace

bool IsCompatPath(std::string_view path) {
  if (BaseNameOf(path) == kShim) return true;
  for (; !path.empty(); path = FolderOf(path)) {
    if (BaseNameOf(path) == kPackage) return true;
  }
  return false;
}

std::set<std::string> ForeignCompat(const InputTree& input) {
  std::set<std::string> foreign;
  for (const Entry& entry : input.entries) {
    const std::string_view name = BaseNameOf(entry.path);
    if ((name == kShim && !IsShim(input.Absolute(entry.path))) ||
        (name == kPackage && !HoldsOurPackage(input, FolderOf(entry.path)))) {
      foreign.insert(entry.path);
    }
  }
  return foreign;
}

bool MayBeScript(std::string_view path, std::string_view text) {
  return BaseNameOf(path) == "__main__.py" || absl::StrContains(text, "__main__");
}

std::vector<CompatFile> CompatFiles(const InputTree& input,
                                    const std::vector<std::string_view>& scripts) {
  std::vector<CompatFile> files;
  if (input.Find(kPackage) == nullptr) {
    for (const rules::EmbeddedFile& file : rules::EmbeddedFiles()) {
      if (IsWithin(file.path, kPackage)) {
        files.push_back({std::string(file.path), std::string(file.text)});
      }
    }
  }
  AddShims(input, scripts, kPackage, "ms_compat/__init__.py", files);
  return files;
}

std::vector<CompatFile> PackageShims(const InputTree& input,
                                     const std::vector<std::string_view>& scripts) {
  std::vector<CompatFile> files;
  for (const Package& package : input.packages) {
    const bool is_module = package.path != package.name;
    AddShims(input, scripts, package.name,
             is_module ? package.path : JoinPath(package.path, "__init__.py"), files);
  }
  return files;
}

}  // namespace sporeport::convert

#include "frontend/convert/site_packages.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/files.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPthBytes = 1 << 16;

std::vector<std::string> FoldersIn(const char* variable) {
  const char* value = std::getenv(variable);
  return absl::StrSplit(value == nullptr ? "" : value, ':', absl::SkipEmpty());
}

bool Add(const fs::path& folder, std::vector<fs::path>& path) {
  std::error_code error;
  const fs::path real = fs::canonical(folder, error);
  if (error || std::ranges::count(path, real) != 0) return false;
  path.push_back(real);
  return true;
}

void AddSite(const fs::path& site, std::vector<fs::path>& path) {
  if (!Add(site, path)) return;
  // An editable install names its folder in a .pth file.
  for (const fs::path& file : ChildrenOf(site)) {
    if (file.extension() != ".pth") continue;
    const std::string text = ReadFile(file, kMaxPthBytes).value_or("");
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
      Add(site / absl::StripTrailingAsciiWhitespace(line), path);
    }
  }
}

void AddPrefix(const fs::path& prefix, std::vector<fs::path>& path) {
  for (const fs::path& library : ChildrenOf(prefix / "lib")) {
    if (!library.filename().native().starts_with("python3")) continue;
    AddSite(library / "site-packages", path);
    AddSite(library / "dist-packages", path);
  }
}

}  // namespace

std::vector<fs::path> ChildrenOf(const fs::path& folder) {
  std::vector<fs::path> children;
  std::error_code error;
  for (fs::directory_iterator child(folder, error), end; !error && child != end;
       child.increment(error)) {
    children.push_back(child->path());
  }
  std::ranges::sort(children);
  return children;
}

std::vector<fs::path> SearchPath(std::span<const std::string> environments) {
  std::vector<fs::path> path;
  for (const std::string& folder : FoldersIn("PYTHONPATH")) Add(folder, path);
  for (const std::string& prefix : FoldersIn("VIRTUAL_ENV")) AddPrefix(prefix, path);
  for (const std::string& prefix : FoldersIn("CONDA_PREFIX")) AddPrefix(prefix, path);
  for (const std::string& prefix : environments) AddPrefix(prefix, path);
  for (const std::string& home : FoldersIn("HOME")) AddPrefix(fs::path(home) / ".local", path);
  for (const fs::path bin : FoldersIn("PATH")) {
    if (std::error_code error; !fs::exists(bin / "python3", error)) continue;
    // Debian's Python keeps what pip installs under /usr/local.
    AddPrefix(bin / "../local", path);
    AddPrefix(bin / "..", path);
  }
  return path;
}

}  // namespace sporeport::convert

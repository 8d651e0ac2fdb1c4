#include "frontend/convert/input_tree.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "frontend/convert/glob.h"
#include "frontend/convert/manifest.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;

uint32_t ModeOf(fs::file_status status) {
  return static_cast<uint32_t>(status.permissions() & fs::perms::all);
}

FileKind KindOf(std::string_view path) {
  if (path.ends_with(".py")) return FileKind::kPython;
  if (path.ends_with(".ipynb")) return FileKind::kNotebook;
  const std::string_view name = BaseNameOf(path);
  const bool is_list = name.starts_with("requirements") || name.ends_with("requirements.txt") ||
                       BaseNameOf(FolderOf(path)) == "requirements";
  return is_list && name.ends_with(".txt") && !name.starts_with("report_of_")
             ? FileKind::kRequirements
             : FileKind::kOther;
}

bool IsEnvironment(const std::string& folder) {
  return access(JoinPath(folder, "pyvenv.cfg").c_str(), F_OK) == 0 ||
         access(JoinPath(folder, "conda-meta/history").c_str(), F_OK) == 0;
}

class Walker {
 public:
  Walker(InputTree& tree, std::span<const std::string> outputs,
         std::span<const std::string> excluded)
      : tree_(tree), outputs_(outputs), excluded_(excluded) {}

  std::error_code Run() {
    const std::error_code error = AddChildren("");
    for (const std::string& pattern : excluded_) {
      if (used_.contains(pattern)) continue;
      tree_.notes.push_back({"--exclude=" + pattern, "matches nothing in the input"});
    }
    std::ranges::sort(tree_.environments);
    return error;
  }

 private:
  std::error_code AddChildren(const std::string& folder) {
    std::error_code error;
    std::vector<std::string> names;
    for (fs::directory_iterator child(JoinPath(tree_.root, folder), error), end;
         !error && child != end; child.increment(error)) {
      names.emplace_back(BaseNameOf(child->path().native()));
    }
    for (const std::string& name : names) {
      if (name == ".git" || name == "__pycache__" || name == ".ipynb_checkpoints" ||
          name == kStateFolder) {
        continue;
      }
      const std::string path = JoinPath(folder, name);
      if (const std::error_code failure = Add(path)) {
        tree_.problems.push_back(Unreadable(path, failure));
      }
    }
    return error;
  }

  std::error_code Add(const std::string& path) {
    const std::string absolute = JoinPath(tree_.root, path);
    if (IsOutput(absolute)) return {};
    std::error_code error;
    const fs::file_status status = fs::symlink_status(absolute, error);
    const bool is_environment = fs::is_directory(status) && IsEnvironment(absolute);
    if (is_environment) tree_.environments.push_back(absolute);
    if (IsExcluded(path, absolute)) return {};
    if (error) return error;
    if (is_environment) {
      tree_.notes.push_back({path, "is a Python environment, and was left out"});
      return {};
    }
    if (fs::is_symlink(status)) return AddLink(path, absolute);
    if (fs::is_directory(status)) {
      tree_.entries.push_back({path, Entry::Type::kFolder, ModeOf(status)});
      return AddChildren(path);
    }
    if (fs::is_regular_file(status)) {
      const uintmax_t size = fs::file_size(absolute, error);
      tree_.entries.push_back({.path = path, .mode = ModeOf(status), .size = error ? 0 : size});
    } else {
      tree_.notes.push_back({path, "is a pipe, socket or device, and was left out"});
    }
    return {};
  }

  std::error_code AddLink(const std::string& path, const fs::path& absolute) {
    std::error_code error;
    fs::path text = fs::read_symlink(absolute, error);
    if (error) return error;
    // A link that leads nowhere but round in a circle keeps its text.
    if (const fs::path target = fs::weakly_canonical(absolute.parent_path() / text, error);
        !error) {
      const fs::file_status status = fs::status(target, error);
      if (IsOutput(target.native())) {
        tree_.notes.push_back({path, "links into the output, and was left out"});
        return {};
      }
      if (fs::is_regular_file(status) && KindOf(path) != FileKind::kOther) {
        tree_.entries.push_back({.path = path, .mode = ModeOf(status), .is_linked = true});
        return {};
      }
      const bool inside = IsWithin(target.native(), tree_.root);
      text = inside ? target.lexically_relative(absolute.parent_path()) : target;
      if (!inside && fs::is_directory(status)) {
        tree_.notes.push_back(
            {path, "links to a folder outside the input, which was not converted"});
      }
    }
    tree_.entries.push_back({.path = path, .type = Entry::Type::kLink, .link_target = text});
    return {};
  }

  bool IsExcluded(std::string_view path, const std::string& absolute) {
    bool is_excluded = false;
    for (const std::string& pattern : excluded_) {
      std::error_code error;
      if (!MatchesGlob(pattern, path,
                       pattern.ends_with('/') && fs::is_directory(absolute, error))) {
        continue;
      }
      used_.insert(pattern);
      is_excluded = true;
    }
    return is_excluded;
  }

  bool IsOutput(std::string_view path) const {
    return std::ranges::any_of(outputs_, [&](const std::string& output) {
      // A report folder may hold the whole input.
      return IsWithin(path, output) && !IsWithin(tree_.root, output);
    });
  }

  InputTree& tree_;
  const std::span<const std::string> outputs_;
  const std::span<const std::string> excluded_;
  std::set<std::string_view> used_;
};

}  // namespace

FileKind Entry::kind() const {
  const FileKind kind = type == Type::kFile ? KindOf(path) : FileKind::kOther;
  return is_included() && kind != FileKind::kPython ? FileKind::kOther : kind;
}

std::string InputTree::Absolute(std::string_view path) const {
  const Entry* entry = packages.empty() ? nullptr : Find(path);
  return entry != nullptr && entry->is_included() ? entry->source : JoinPath(root, path);
}

void InputTree::Add(std::vector<Entry> more) {
  std::ranges::move(more, std::back_inserter(entries));
  std::ranges::sort(entries, {}, &Entry::path);
}

const Entry* InputTree::Find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(entries, path, {}, &Entry::path);
  return found != entries.end() && found->path == path ? &*found : nullptr;
}

absl::StatusOr<InputTree> ListInput(const std::string& input, std::span<const std::string> outputs,
                                    std::span<const std::string> excluded) {
  InputTree tree;
  std::error_code error;
  const fs::file_status status = fs::status(input, error);
  if (fs::is_directory(status)) {
    tree.root = fs::canonical(input, error);
    if (!error) error = Walker(tree, outputs, excluded).Run();
  } else if (fs::is_regular_file(status) && KindOf(input) != FileKind::kOther) {
    tree.root = fs::canonical(fs::absolute(input).parent_path(), error);
    tree.single_file = BaseNameOf(input);
    tree.entries.push_back({.path = tree.single_file, .mode = ModeOf(status)});
  } else if (!error) {
    return absl::InvalidArgumentError(absl::StrCat(
        input, " is neither a .py file nor a folder, a notebook or a list of requirements"));
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", input));
  std::ranges::sort(tree.entries, {}, &Entry::path);
  return tree;
}

absl::Status ListPackage(const Package& package, InputTree& tree) {
  std::error_code error;
  const fs::file_status status = fs::status(package.source, error);
  InputTree own{.root = package.source};
  if (fs::is_directory(status)) error = Walker(own, {}, {}).Run();
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + package.source);
  for (Entry& entry : own.entries) {
    entry.source = JoinPath(own.root, entry.path);
    entry.path = JoinPath(package.path, entry.path);
  }
  own.entries.push_back(
      {.path = package.path,
       .type = fs::is_directory(status) ? Entry::Type::kFolder : Entry::Type::kFile,
       .mode = ModeOf(status),
       .source = package.source});
  tree.Add(std::move(own.entries));
  for (const auto& [from, to] :
       {std::pair(&own.problems, &tree.problems), std::pair(&own.notes, &tree.notes)}) {
    for (const Remark& remark : *from) {
      to->push_back({JoinPath(package.path, remark.path), remark.message});
    }
  }
  return absl::OkStatus();
}

}  // namespace sporeport::convert

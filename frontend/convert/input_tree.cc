#include "frontend/convert/input_tree.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "frontend/convert/manifest.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;

uint32_t ModeOf(fs::file_status status) {
  return static_cast<uint32_t>(status.permissions() & fs::perms::all);
}

class Walker {
 public:
  Walker(InputTree& tree, const std::vector<std::string>& outputs)
      : tree_(tree), outputs_(outputs) {}

  std::error_code AddChildren(const std::string& folder) {
    std::error_code error;
    std::vector<std::string> names;
    for (fs::directory_iterator child(tree_.Absolute(folder), error), end; !error && child != end;
         child.increment(error)) {
      names.emplace_back(BaseNameOf(child->path().native()));
    }
    for (const std::string& name : names) {
      if (name == ".git" || name == "__pycache__" || name == kStateFolder) continue;
      const std::string path = JoinPath(folder, name);
      if (const std::error_code failure = Add(path)) {
        tree_.problems.push_back(Unreadable(path, failure));
      }
    }
    return error;
  }

 private:
  std::error_code Add(const std::string& path) {
    const std::string absolute = tree_.Absolute(path);
    if (IsOutput(absolute)) return {};
    std::error_code error;
    const fs::file_status status = fs::symlink_status(absolute, error);
    if (error) return error;
    if (fs::is_symlink(status)) return AddLink(path, absolute);
    if (fs::is_directory(status)) {
      tree_.entries.push_back({path, Entry::Type::kFolder, ModeOf(status)});
      return AddChildren(path);
    }
    if (fs::is_regular_file(status)) {
      tree_.entries.push_back({path, Entry::Type::kFile, ModeOf(status)});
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
      if (fs::is_regular_file(status) && path.ends_with(".py")) {
        tree_.entries.push_back({path, Entry::Type::kFile, ModeOf(status)});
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

  bool IsOutput(std::string_view path) const {
    return std::ranges::any_of(outputs_, [&](const std::string& output) {
      // A report folder may hold the whole input.
      return IsWithin(path, output) && !IsWithin(tree_.root, output);
    });
  }

  InputTree& tree_;
  const std::vector<std::string>& outputs_;
};

}  // namespace

const Entry* InputTree::Find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(entries, path, {}, &Entry::path);
  return found != entries.end() && found->path == path ? &*found : nullptr;
}

absl::StatusOr<InputTree> ListInput(const std::string& input,
                                    const std::vector<std::string>& outputs) {
  InputTree tree;
  std::error_code error;
  const fs::file_status status = fs::status(input, error);
  if (fs::is_directory(status)) {
    tree.root = fs::canonical(input, error);
    if (!error) error = Walker(tree, outputs).AddChildren("");
  } else if (fs::is_regular_file(status) && input.ends_with(".py")) {
    tree.root = fs::canonical(fs::absolute(input).parent_path(), error);
    tree.single_file = true;
    tree.entries.push_back({std::string(BaseNameOf(input)), Entry::Type::kFile, ModeOf(status)});
  } else if (!error) {
    return absl::InvalidArgumentError(absl::StrCat(input, " is neither a .py file nor a folder"));
  }
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot read ", input));
  std::ranges::sort(tree.entries, {}, &Entry::path);
  return tree;
}

}  // namespace sporeport::convert

#ifndef SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_
#define SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/files.h"
#include "frontend/convert/result.h"

namespace sporeport::convert {

struct Entry {
  enum class Type : uint8_t { kFile, kFolder, kLink };

  std::string path;  // Relative to the root.
  Type type = Type::kFile;
  uint32_t mode = 0;
  std::string link_target;  // What the link must say in the output to mean the same.

  bool is_python() const { return type == Type::kFile && path.ends_with(".py"); }
};

// What there is to mirror.
struct InputTree {
  std::string root;  // Absolute, and free of links. For a single file, its folder.
  bool single_file = false;
  std::vector<Entry> entries;  // Sorted by path, so a folder comes before what it holds.
  std::vector<Remark> problems;
  std::vector<Remark> notes;

  std::string Absolute(std::string_view path) const { return JoinPath(root, path); }
  const Entry* Find(std::string_view path) const;
};

// Lists a Python file or a folder, without the `outputs`: absolute paths, free of links. A link to
// a Python file counts as that file. No other link is followed.
absl::StatusOr<InputTree> ListInput(const std::string& input,
                                    const std::vector<std::string>& outputs);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_

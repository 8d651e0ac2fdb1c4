#ifndef SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_
#define SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_

#include <cstdint>
#include <span>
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
  std::string source;       // Absolute, if it comes from an included package.
  uint64_t size = 0;
  bool is_linked = false;  // A file that the input has as a link.

  FileKind kind() const;
  bool is_code() const { return kind() == FileKind::kPython || kind() == FileKind::kNotebook; }
  bool is_included() const { return !source.empty(); }
};

// What there is to mirror.
struct InputTree {
  std::string root;            // Absolute, and free of links. For a single file, its folder.
  std::string single_file;     // Its name, if the input is one file.
  std::vector<Entry> entries;  // Sorted by path, so a folder comes before what it holds.
  std::vector<Package> packages;
  std::vector<std::string> environments;  // Python environments in the input. Absolute.
  std::vector<Remark> problems;
  std::vector<Remark> notes;

  // Where an entry is read from.
  std::string Absolute(std::string_view path) const;
  const Entry* Find(std::string_view path) const;
  void Add(std::vector<Entry> more);
};

// Lists a file or a folder, without the `outputs` (absolute paths, free of links), what the globs
// `excluded` match, and Python environments. A link to a file of a kind that is converted counts as
// that file. No other link is followed.
absl::StatusOr<InputTree> ListInput(const std::string& input, std::span<const std::string> outputs,
                                    std::span<const std::string> excluded);

// Adds the entries of a package.
absl::Status ListPackage(const Package& package, InputTree& tree);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_INPUT_TREE_H_

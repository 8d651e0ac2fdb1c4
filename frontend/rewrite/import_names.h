#ifndef SPOREPORT_FRONTEND_REWRITE_IMPORT_NAMES_H_
#define SPOREPORT_FRONTEND_REWRITE_IMPORT_NAMES_H_

#include <array>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "frontend/python/project.h"

namespace sporeport::rewrite {

// The names under which one converted file knows MindSpore and the other modules that rules use.
// None of them clashes with a name of the user's, in any scope.
class ImportNames {
 public:
  ImportNames(const python::Project& project, python::FileId file);

  static bool CanImport(Name path);
  // The name for a path such as "mindspore.ops", which is imported from now on.
  const std::string& Use(std::string_view path);
  bool IsUsed(std::string_view path) const;
  // The import statements that the uses need, in the usual order.
  std::vector<std::string> Statements() const;

  // Whether the user gives a name a meaning anywhere in the file, other than by importing PyTorch.
  bool IsTaken(Name name) const;

 private:
  static constexpr size_t kCount = 11;

  // Whether the file imports `path` as `name` at its top, and means nothing else by that.
  bool IsImportedAlready(Name name, std::string_view path) const;

  const python::Project& project_;
  python::FileId file_;
  absl::flat_hash_set<Name> bound_;  // By the user, in any scope, and not to PyTorch.
  std::array<std::string, kCount> names_;
  std::array<bool, kCount> is_new_{};
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_IMPORT_NAMES_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_MODULE_TREE_H_
#define SPOREPORT_FRONTEND_PYTHON_MODULE_TREE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/name.h"
#include "frontend/python/project.h"

namespace sporeport::python {

// Parents have smaller ids than their children.
using ModuleId = uint32_t;
inline constexpr ModuleId kRootModule = 0;
inline constexpr ModuleId kNoModule = UINT32_MAX;
inline constexpr FileId kNoFile = UINT32_MAX;

// A file or a folder. A folder's file is its `__init__.py`.
struct Module {
  Name path;  // Dotted, from the root. A dot within a name is written '/', so paths are unique.
  ModuleId parent = kNoModule;
  FileId file = kNoFile;
  bool is_package = false;
};

// Where in the project the dotted name of an import leads.
struct Route {
  ModuleId first = kNoModule;  // What the name's first part, or its leading dots, stand for.
  ModuleId last = kNoModule;   // The last part that exists.
  bool is_complete = false;
};

// The project's files as modules. Nothing says how the project is run, so an absolute import is
// looked up in each folder that could be on Python's path.
class ModuleTree {
 public:
  ModuleTree(std::string_view root_name, std::span<const std::unique_ptr<File>> files);

  uint32_t size() const { return static_cast<uint32_t>(modules_.size()); }
  const Module& operator[](ModuleId id) const { return modules_[id]; }
  ModuleId FolderOf(FileId file) const { return folders_[file]; }
  bool IsPackageFile(FileId file) const { return modules_[folders_[file]].file == file; }
  // These give kNoModule if there is none.
  ModuleId Child(ModuleId parent, Name name) const;
  ModuleId ByPath(Name path) const;
  bool Contains(ModuleId outer, ModuleId inner) const;

  // Nothing for a module outside the project. `name` has its leading dots.
  std::optional<Route> Find(FileId importer, std::string_view name) const;

 private:
  ModuleId AddChild(ModuleId parent, std::string_view name);
  Route Walk(ModuleId first, std::string_view rest) const;
  std::optional<Route> FindAbsolute(FileId importer, std::string_view name) const;
  bool IsInPackage(ModuleId folder) const;

  Name root_name_;
  std::vector<Module> modules_;
  std::vector<ModuleId> folders_;  // By file.
  absl::flat_hash_map<std::pair<ModuleId, Name>, ModuleId> children_;
  absl::flat_hash_map<Name, ModuleId> by_path_;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_MODULE_TREE_H_

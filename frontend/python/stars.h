#ifndef SPOREPORT_FRONTEND_PYTHON_STARS_H_
#define SPOREPORT_FRONTEND_PYTHON_STARS_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/name.h"
#include "frontend/python/export_list.h"
#include "frontend/python/links.h"
#include "frontend/python/module_tree.h"
#include "frontend/python/project.h"

namespace sporeport::python {

// The variable that a file itself binds at its top level, or kNothing.
Target OwnGlobal(const File& file, FileId id, Name name);

// The names that files get without naming them: from star imports and, in an `__init__.py`, by
// importing its submodules. It refers to its arguments, which must outlive it.
class Stars {
 public:
  struct Provided {
    Target target;  // Where the name is bound. A kVariable may itself be an import.
    NodeId star = kNoNode;
  };

  Stars(const ModuleTree& modules, std::span<const std::unique_ptr<File>> files,
        std::span<const std::vector<Link>> links, Project::ProvidesName provides);

  // From the last star import that has the name.
  std::optional<Provided> Find(FileId file, Name name) const;

 private:
  struct Star {
    NodeId alias = kNoNode;
    ModuleId module = kNoModule;
    Name outside;  // If `module` is kNoModule.
  };

  // Only packages and files that others star-import have a table. The rest ask their stars in turn,
  // so that many users of one large module do not each copy its names.
  struct Entry {
    std::vector<Star> stars;
    ExportList exports;
    bool has_table = false;
    absl::flat_hash_map<Name, Provided> table;
    std::vector<Star> outside;  // Reached through any number of stars, each once, in source order.
  };

  Target Exported(const Star& star, Name name) const;
  void AddSubmodules(FileId file, std::span<const Link> links);
  void Merge(FileId file, const Star& star);

  const ModuleTree& modules_;
  std::span<const std::unique_ptr<File>> files_;
  Project::ProvidesName provides_;
  std::vector<Entry> entries_;  // By file.
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_STARS_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_PROJECT_H_
#define SPOREPORT_FRONTEND_PYTHON_PROJECT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/name.h"
#include "core/source.h"
#include "frontend/python/ast.h"
#include "frontend/python/scopes.h"

namespace sporeport::python {

using FileId = uint32_t;

// A parsed file. Its source's path is relative to the project's root, with forward slashes.
struct File {
  static absl::StatusOr<std::unique_ptr<File>> Parse(Source source);

  std::unique_ptr<const Source> source;
  Tree tree;
  Scopes scopes;
};

// What a name stands for, once imports are followed to their end.
struct Target {
  enum class Type : uint8_t {
    kNothing,   // Not a name or a chain of attributes on a module.
    kVariable,  // `symbol` of `file`: not bound by imports alone, or by imports that disagree.
    kModule,    // A module or folder of the project; `path` is its dotted path from the root.
    kExternal,  // Something outside the project; `path` is its dotted name: "torch.nn.Linear".
    kBuiltin,   // Bound nowhere; `path` is the name.
  };

  Type type = Type::kNothing;
  FileId file = 0;
  SymbolId symbol = kNoSymbol;
  Name path;

  friend bool operator==(const Target&, const Target&) = default;
};

// The files of a tree, and the imports between them. Immutable, so threads may share it.
class Project {
 public:
  // Tells whether `from <module> import *` provides `name`, for a module outside the project.
  using ProvidesName = bool (*)(Name module, Name name);

  // `root_name` is the root folder's own name, under which a root that is a package imports itself.
  Project(std::string root_name, std::vector<std::unique_ptr<File>> files, ProvidesName provides);
  ~Project();

  uint32_t size() const { return static_cast<uint32_t>(files_.size()); }
  const File& file(FileId id) const { return *files_[id]; }

  // What a symbol of any scope stands for. Constant time.
  const Target& TargetOf(FileId file, SymbolId symbol) const;
  // What one kAlias binds: for `import a.b`, that is `a`; for a star, the module.
  Target TargetOfAlias(FileId file, NodeId alias) const;
  // An attribute of a kModule or a kExternal; kNothing for other targets, or if there is none.
  Target Member(const Target& owner, Name name) const;
  // What a kName, or a chain of kAttribute on one, stands for.
  Target Resolve(FileId file, NodeId expression) const;
  // What a global name would mean in a file, star imports included, even if the file never uses it.
  Target ResolveGlobal(FileId file, Name name) const;

  // The groups of files that imports connect, in either direction. In each, a file comes after
  // those that it imports, as far as cycles allow.
  std::vector<std::vector<FileId>> Components() const;

 private:
  class Imports;

  std::vector<std::unique_ptr<File>> files_;
  std::unique_ptr<Imports> imports_;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_PROJECT_H_

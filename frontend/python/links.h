#ifndef SPOREPORT_FRONTEND_PYTHON_LINKS_H_
#define SPOREPORT_FRONTEND_PYTHON_LINKS_H_

#include <span>
#include <vector>

#include "core/name.h"
#include "frontend/python/ast.h"
#include "frontend/python/file_graph.h"
#include "frontend/python/module_tree.h"
#include "frontend/python/project.h"

namespace sporeport::python {

// What one kAlias asks for: a module, or one attribute of it.
struct Link {
  NodeId alias = kNoNode;
  bool is_star = false;
  Target module;  // kModule, kExternal, or kNothing if it should be in the project and is not.
  Name member;
  ModuleId loads = kNoModule;  // The innermost module of the project that the import runs.
};

inline Target ModuleTarget(const Module& module) {
  return {.type = Target::Type::kModule, .path = module.path};
}
inline Target ExternalTarget(Name path) { return {.type = Target::Type::kExternal, .path = path}; }
// An attribute of a module outside the project.
Target ExternalMember(Name module, Name name);
inline Target VariableTarget(FileId file, SymbolId symbol) {
  return {.type = Target::Type::kVariable, .file = file, .symbol = symbol, .path = Name()};
}

// A file's imports at any depth, in source order.
std::vector<Link> ReadLinks(const ModuleTree& modules, FileId file, const Tree& tree);

// `links` is by file.
FileGraph ImportGraph(const ModuleTree& modules, std::span<const std::vector<Link>> links);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_LINKS_H_

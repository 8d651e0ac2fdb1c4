#include "core/mindir/scope_path.h"

#include <vector>

#include "absl/strings/str_cat.h"

namespace sporeport::mindir {

ir::Origin ParseScopePath(ir::Program& program, std::string_view path) {
  ir::Origin origin;
  for (size_t slash = path.find('/'); slash != path.npos; slash = path.find('/')) {
    const std::string_view part = path.substr(0, slash);
    const size_t dash = part.rfind('-');
    origin.scope = dash == part.npos ? program.AddScope(origin.scope, Name(), Name(part))
                                     : program.AddScope(origin.scope, Name(part.substr(0, dash)),
                                                        Name(part.substr(dash + 1)));
    path.remove_prefix(slash + 1);
  }
  origin.name = Name(path);
  return origin;
}

std::string ScopePathOf(const ir::Program& program, const ir::Origin& origin) {
  std::vector<const ir::Scope*> scopes;
  for (ir::ScopeId id = origin.scope; id != ir::ScopeId::kRoot; id = scopes.back()->parent) {
    scopes.push_back(&program.scope(id));
  }
  std::string path;
  for (; !scopes.empty(); scopes.pop_back()) {
    const ir::Scope& scope = *scopes.back();
    absl::StrAppend(&path, scope.name.text(), scope.name.empty() ? "" : "-", scope.type.text(),
                    "/");
  }
  return path += origin.name.text();
}

}  // namespace sporeport::mindir

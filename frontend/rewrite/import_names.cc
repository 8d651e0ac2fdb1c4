#include "frontend/rewrite/import_names.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/rules/catalog.h"

namespace sporeport::rewrite {
namespace {

using python::Target;

struct Importable {
  std::string_view path;
  std::string_view usual_name;
  std::string_view other_name;
};

constexpr std::array<Importable, 11> kImportables = {{
    {"math", "math", "math_"},
    {"typing", "typing", "typing_"},
    {"mindspore", "ms", "mindspore"},
    {"numpy", "np", "numpy"},
    {"mindspore.Parameter", "Parameter", "MsParameter"},
    {"mindspore.Tensor", "Tensor", "MsTensor"},
    {"mindspore.mint", "mint", "ms_mint"},
    {"mindspore.nn", "nn", "ms_nn"},
    {"mindspore.ops", "ops", "ms_ops"},
    {"mindspore.common.initializer", "init", "ms_init"},
    {"ms_compat", "ms_compat", "ms_compat_"},
}};

size_t PlaceOf(std::string_view path) {
  return std::ranges::find(kImportables, path, &Importable::path) - kImportables.begin();
}

bool IsFromTorch(const Target& target) {
  return target.type == Target::Type::kExternal && rules::IsTorchPath(target.path);
}

}  // namespace

ImportNames::ImportNames(const python::Project& project, python::FileId file)
    : project_(project), file_(file) {
  const std::vector<python::Symbol>& symbols = project.file(file).scopes.symbols();
  for (python::SymbolId id = 0; id < symbols.size(); ++id) {
    if (!symbols[id].bindings.empty() && !IsFromTorch(project.TargetOf(file, id)))
      bound_.insert(symbols[id].name);
  }
}

bool ImportNames::CanImport(Name path) { return PlaceOf(path.text()) < kCount; }

bool ImportNames::IsUsed(std::string_view path) const { return !names_[PlaceOf(path)].empty(); }

bool ImportNames::IsTaken(Name name) const {
  if (bound_.contains(name)) return true;
  const Target starred = project_.ResolveGlobal(file_, name);
  return starred.type != Target::Type::kBuiltin && starred.type != Target::Type::kNothing &&
         !IsFromTorch(starred);
}

bool ImportNames::IsImportedAlready(Name name, std::string_view path) const {
  const python::File& file = project_.file(file_);
  const python::SymbolId id = file.scopes.Find(python::kModuleScope, name);
  if (id == python::kNoSymbol || file.scopes.symbols()[id].bindings.empty()) return false;
  const Target& target = project_.TargetOf(file_, id);
  const python::NodeId statement = file.tree.parent(file.scopes.symbols()[id].bindings[0]);
  return target.type == Target::Type::kExternal && target.path == path &&
         file.tree.parent(statement) == file.tree.root() &&
         std::ranges::count(file.scopes.symbols(), name, &python::Symbol::name) == 1;
}

const std::string& ImportNames::Use(std::string_view path) {
  const size_t place = PlaceOf(path);
  std::string& name = names_[place];
  if (!name.empty()) return name;
  name = kImportables[place].usual_name;
  if (IsImportedAlready(Name(name), path)) return name;
  is_new_[place] = true;
  if (IsTaken(Name(name))) name = kImportables[place].other_name;
  while (IsTaken(Name(name))) name += '_';
  return name;
}

std::vector<std::string> ImportNames::Statements() const {
  std::vector<std::string> statements;
  std::vector<std::string> members;  // Of one `from mindspore import`.
  for (size_t place = 0; place < kCount; ++place) {
    const std::string_view path = kImportables[place].path;
    const size_t dot = path.rfind('.');
    const std::string_view last = path.substr(dot + 1);
    const std::string named =
        names_[place] == last ? std::string(last) : absl::StrCat(last, " as ", names_[place]);
    if (dot != std::string_view::npos && path.substr(0, dot) == "mindspore") {
      if (is_new_[place]) members.push_back(named);
      continue;
    }
    if (!members.empty())
      statements.push_back("from mindspore import " +
                           absl::StrJoin(std::exchange(members, {}), ", "));
    if (!is_new_[place]) continue;
    statements.push_back(dot == std::string_view::npos
                             ? "import " + named
                             : absl::StrCat("from ", path.substr(0, dot), " import ", named));
  }
  return statements;
}

}  // namespace sporeport::rewrite

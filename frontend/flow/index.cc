#include "frontend/flow/index.h"

#include <algorithm>

namespace sporeport::flow {
namespace {

using python::Kind;
using python::Target;
using python::Tree;

// Bases are followed this far through classes not yet linked, and through assignments.
constexpr int kMaxLinkDepth = 2000;
constexpr uint32_t kSmallFamily = 24;

// Libraries whose classes are never modules.
bool IsPlainLibrary(Name path) {
  static const auto* const kRoots = new absl::flat_hash_set<std::string_view>{
      "abc",      "argparse",          "ast",       "collections", "contextlib", "enum",
      "json",     "logging",           "numpy",     "threading",   "types",      "typing",
      "unittest", "typing_extensions", "mindspore", "ms_compat"};
  return kRoots->contains(path.text().substr(0, path.text().find('.')));
}

}  // namespace

Index::Index(const python::Project& project, std::span<const FileId> files) : project_(project) {
  for (const FileId id : files) {
    const python::File& file = project.file(id);
    for (python::ScopeId scope = 0; scope < file.scopes.scopes().size(); ++scope) {
      const Site site{id, file.scopes.scopes()[scope].node};
      if (file.tree.kind(site.node) != Kind::kClassDef) continue;
      const auto added = static_cast<ClassId>(classes_.size());
      by_site_[site.Packed()] = added;
      Class& made = classes_.emplace_back();
      made.site = site;
      made.scope = scope;
      made.family = added;
    }
  }
  for (ClassId id = 0; id < classes_.size(); ++id) Link(id, 0);
  family_sizes_.resize(classes_.size());
  for (ClassId id = 0; id < classes_.size(); ++id) {
    classes_[id].family = FamilyOf(id);
    ++family_sizes_[classes_[id].family];
    if (!classes_[id].is_module) continue;
    for (const ClassId base : classes_[id].lineage)
      classes_[base].is_mixin = !classes_[base].is_module;
  }
  for (ClassId id = 0; id < classes_.size(); ++id) {
    const Site site = classes_[id].site;
    CollectNames(id, project.file(site.file).tree.child(site.node, 3), Name());
    const python::Scopes& scopes = project.file(site.file).scopes;
    for (const python::SymbolId symbol : scopes.scopes()[classes_[id].scope].symbols)
      bound_in_family_.insert({classes_[id].family, scopes.symbols()[symbol].name});
  }
}

void Index::Link(ClassId id, int depth) {
  if (!classes_[id].lineage.empty()) return;
  classes_[id].lineage.push_back(id);
  const Site site = classes_[id].site;
  const Tree& tree = project_.file(site.file).tree;
  for (const NodeId base : tree.group(site.node, 2)) {
    if (tree.kind(base) != Kind::kKeyword) AddBase(id, {site.file, base}, depth + 1);
  }
}

void Index::AddBase(ClassId id, Site expression, int depth) {
  const Tree& tree = project_.file(expression.file).tree;
  Class& derived = classes_[id];
  if (tree.kind(expression.node) == Kind::kSubscript)
    expression.node = tree.child(expression.node, 0);
  if (tree.kind(expression.node) == Kind::kIfExp) {
    AddBase(id, {expression.file, tree.child(expression.node, 0)}, depth + 1);
    return AddBase(id, {expression.file, tree.child(expression.node, 2)}, depth + 1);
  }
  const Target target = project_.Resolve(expression.file, expression.node);
  if (target.type == Target::Type::kBuiltin) return;
  if (target.type == Target::Type::kExternal) {
    const rules::Api* api =
        rules::IsTorchPath(target.path) ? rules::Catalog::Get().Find(target.path) : nullptr;
    if (api == nullptr) {
      derived.has_unknown_base |= !IsPlainLibrary(target.path);
    } else if (api->rule != nullptr && api->rule->is_class) {
      derived.is_module |= api->rule->is_layer;
      if (derived.rule_base == nullptr || api->rule->DerivesFrom(*derived.rule_base))
        derived.rule_base = api->rule;
    }
    return;
  }
  if (target.type != Target::Type::kVariable || depth > kMaxLinkDepth) {
    derived.has_unknown_base = true;
    return;
  }

  const python::File& home = project_.file(target.file);
  for (const NodeId binding : home.scopes.symbols()[target.symbol].bindings) {
    const NodeId parent = home.tree.parent(binding);
    if (home.tree.kind(parent) == Kind::kAssign) {
      // Doubling the depth ends a cycle of assignments soon, however it branches.
      AddBase(id, {target.file, home.tree.children(parent).back()}, 2 * depth + 8);
      continue;
    }
    const ClassId base = ClassAt({target.file, binding});
    if (base == kNoClass && home.tree.kind(binding) == Kind::kAlias) {
      const Target imported = project_.TargetOfAlias(target.file, binding);
      const rules::Api* api = imported.type == Target::Type::kExternal
                                  ? rules::Catalog::Get().Find(imported.path)
                                  : nullptr;
      if (api != nullptr && api->rule != nullptr && api->rule->is_layer) {
        derived.is_module = true;
        derived.rule_base = api->rule;
        continue;
      }
    }
    derived.has_unknown_base |= base == kNoClass;
    if (base == kNoClass || base == id) continue;
    Link(base, depth);
    const Class& known = classes_[base];
    if (std::ranges::count(known.lineage, id) != 0) continue;
    // A base that two bases share is looked up after both.
    std::erase_if(derived.lineage,
                  [&](ClassId own) { return std::ranges::count(known.lineage, own) != 0; });
    derived.lineage.insert(derived.lineage.end(), known.lineage.begin(), known.lineage.end());
    derived.is_module |= known.is_module;
    derived.has_unknown_base |= known.has_unknown_base;
    if (known.rule_base != nullptr &&
        (derived.rule_base == nullptr || known.rule_base->DerivesFrom(*derived.rule_base))) {
      derived.rule_base = known.rule_base;
    }
    classes_[base].subclasses.push_back(id);
    classes_[FamilyOf(id)].family = FamilyOf(base);
  }
}

ClassId Index::FamilyOf(ClassId id) {
  while (classes_[id].family != id) id = classes_[id].family = classes_[classes_[id].family].family;
  return id;
}

void Index::CollectNames(ClassId id, NodeId node, Name self) {
  const Class& owner = classes_[id];
  const Tree& tree = project_.file(owner.site.file).tree;
  const auto define = [&](Name name) {
    defined_.insert({owner.family, name});
    defined_by_class_.insert({id, name});
    (owner.is_module || owner.is_mixin ? module_names_ : plain_names_).insert(name);
  };
  const python::Node& found = tree[node];
  if (found.kind == Kind::kClassDef) return;
  if (self.empty() && found.kind == Kind::kFunctionDef) {
    define(found.name);
    method_names_.insert(found.name);
    const std::span<const NodeId> parameters = tree.group(node, 2);
    const bool has_own = !parameters.empty() && tree.group(node, 0).empty();
    self = has_own ? tree[parameters[0]].name : Name("self");
  } else if (found.Has(python::kStore) && found.kind == Kind::kName && self.empty()) {
    define(found.name);
  } else if (found.Has(python::kStore) && found.kind == Kind::kAttribute &&
             tree[tree.child(node, 0)].name == self) {
    define(found.name);
  }
  for (const NodeId child : tree.children(node)) CollectNames(id, child, self);
}

ClassId Index::KeeperOf(ClassId id, Name name) const {
  if (family_sizes_[classes_[id].family] <= kSmallFamily) return classes_[id].family;
  if (!FamilyDefines(id, name)) return id;
  const std::vector<ClassId>& lineage = classes_[id].lineage;
  const auto top = std::find_if(lineage.rbegin(), lineage.rend(), [&](ClassId base) {
    return defined_by_class_.contains({base, name});
  });
  return top == lineage.rend() ? id : *top;
}

void Index::MakeModule(ClassId id) {
  if (std::exchange(classes_[id].is_module, true)) return;
  for (const ClassId subclass : classes_[id].subclasses) MakeModule(subclass);
}

ClassId Index::ClassAt(Site site) const {
  const auto found = by_site_.find(site.Packed());
  return found == by_site_.end() ? kNoClass : found->second;
}

ClassId Index::ClassAround(Site site) const {
  const Tree& tree = project_.file(site.file).tree;
  do {
    site.node = tree.parent(site.node);
  } while (site.node != python::kNoNode && tree.kind(site.node) != Kind::kClassDef);
  return ClassAt(site);
}

python::SymbolId Index::SymbolIn(ClassId id, Name name) const {
  return project_.file(classes_[id].site.file).scopes.Find(classes_[id].scope, name);
}

ClassId Index::FindInLineage(ClassId id, Name name, size_t skip) const {
  if (!bound_in_family_.contains({classes_[id].family, name})) return kNoClass;
  for (const ClassId base : std::span(classes_[id].lineage).subspan(skip)) {
    if (SymbolIn(base, name) != python::kNoSymbol) return base;
  }
  return kNoClass;
}

}  // namespace sporeport::flow

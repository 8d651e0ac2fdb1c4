#include "frontend/rules/catalog.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frontend/rules/embedded.h"
#include "glog/logging.h"

namespace sporeport::rules {
namespace {

using python::Kind;
using python::NodeId;
using python::Tree;

// The paths in torchvision and einops that only lead to what another module offers.
std::string WithoutLibraryFile(std::string_view path) {
  constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
      {"torchvision.transforms.transforms", "torchvision.transforms"},
      {"torchvision.transforms.autoaugment", "torchvision.transforms"},
      {"torchvision.transforms.F", "torchvision.transforms.functional"},
      {"torchvision.datasets.cifar", "torchvision.datasets"},
      {"torchvision.datasets.fakedata", "torchvision.datasets"},
      {"torchvision.datasets.folder", "torchvision.datasets"},
      {"torchvision.datasets.mnist", "torchvision.datasets"},
      {"torchvision.datasets.svhn", "torchvision.datasets"},
      {"torchvision.datasets.vision", "torchvision.datasets"},
      {"torchvision.io.image", "torchvision.io"},
      {"torchvision.ops.boxes", "torchvision.ops"},
      {"torchvision.ops.ciou_loss", "torchvision.ops"},
      {"torchvision.ops.deform_conv", "torchvision.ops"},
      {"torchvision.ops.diou_loss", "torchvision.ops"},
      {"torchvision.ops.drop_block", "torchvision.ops"},
      {"torchvision.ops.feature_pyramid_network", "torchvision.ops"},
      {"torchvision.ops.focal_loss", "torchvision.ops"},
      {"torchvision.ops.giou_loss", "torchvision.ops"},
      {"torchvision.ops.misc", "torchvision.ops"},
      {"torchvision.ops.poolers", "torchvision.ops"},
      {"einops.einops", "einops"}};
  std::string result(path);
  for (const auto& [alias, home] : kAliases) {
    if (result.starts_with(alias) && (result.size() == alias.size() || result[alias.size()] == '.'))
      result.replace(0, alias.size(), home);
  }
  return result;
}

// PyTorch's files import each other, so one thing has many paths.
std::string Canonical(std::string_view path) {
  // In another library, a module named `torch` is that library's own.
  if (!path.starts_with("torch")) return WithoutLibraryFile(path);
  if (const size_t inner = path.rfind(".torch."); inner != std::string_view::npos) {
    path.remove_prefix(inner + 1);
  }
  if (path.starts_with("torchvision.")) return WithoutLibraryFile(path);
  if (const size_t inner = path.rfind(".F");
      inner != std::string_view::npos && (inner + 2 == path.size() || path[inner + 2] == '.')) {
    return absl::StrCat("torch.nn.functional", path.substr(inner + 2));
  }
  std::string result = absl::StrReplaceAll(
      path, {{"torch.nn.modules.", "torch.nn."}, {"torch.functional.", "torch."}});
  return result == "torch.nn.modules" ? "torch.nn" : result;
}

// The path without its last but one part, which may be the file that defines the last.
std::string WithoutFile(std::string_view path) {
  const size_t last = path.rfind('.');
  const size_t before = last == std::string_view::npos ? last : path.rfind('.', last - 1);
  if (before == std::string_view::npos || absl::ascii_isupper(path[before + 1])) return "";
  return absl::StrCat(path.substr(0, before), path.substr(last));
}

const Definition** SlotForMark(Api& api, std::string_view mark) {
  if (mark == "rule") return &api.rule;
  if (mark == "update") return &api.update;
  if (mark == "constant") return &api.constant;
  if (mark == "attribute") return &api.attribute;
  return &api.setter;
}

// The classes that are called, such as `nn.Dense` and `mint.nn.SiLU`.
void CollectNativeClasses(const Tree& tree, NodeId node, absl::flat_hash_set<Name>& names) {
  if (tree.kind(node) == Kind::kCall) {
    const NodeId callee = tree.child(node, 0);
    if (tree.kind(callee) == Kind::kAttribute && tree[tree.child(callee, 0)].name == "nn")
      names.emplace(tree.text(callee));
  }
  for (const NodeId child : tree.children(node)) CollectNativeClasses(tree, child, names);
}

bool Names(const Tree& tree, NodeId node, Name name) {
  return (tree.kind(node) == Kind::kName && tree[node].name == name) ||
         std::ranges::any_of(tree.children(node), [&](NodeId child) { return Names(tree, child, name); });
}

void CollectSelfStores(const Tree& tree, NodeId node, absl::flat_hash_set<Name>& names) {
  static const Name kSelf("self");
  const auto is_on_self = [&](NodeId id) {
    return tree.kind(id) == Kind::kAttribute && tree[tree.child(id, 0)].name == kSelf;
  };
  if (is_on_self(node) && tree[node].Has(python::kStore)) names.insert(tree[node].name);
  if (tree.kind(node) == Kind::kCall && tree.children(node).size() > 1 &&
      is_on_self(tree.child(node, 0))) {
    if (const auto registered = python::StringValue(tree, tree.child(node, 1)))
      names.emplace(*registered);
  }
  for (const NodeId child : tree.children(node)) CollectSelfStores(tree, child, names);
}

}  // namespace

int Definition::ParameterIndex(Name parameter) const {
  for (size_t i = 0; i < parameters.size(); ++i) {
    if ((*signature_tree)[parameters[i]].name == parameter) return static_cast<int>(i);
  }
  return -1;
}

const Definition* Definition::Method(Name method) const {
  const auto found = methods.find(method);
  return found == methods.end() ? nullptr : found->second;
}

bool Definition::DerivesFrom(const Definition& base) const {
  return this == &base ||
         std::ranges::any_of(bases, [&](const Definition* own) { return own->DerivesFrom(base); });
}

const Catalog& Catalog::Get() {
  static const Catalog* const kCatalog = new Catalog();
  return *kCatalog;
}

Catalog::Catalog() {
  std::vector<std::unique_ptr<python::File>> files;
  for (const EmbeddedFile& embedded : EmbeddedFiles()) {
    if (!embedded.path.ends_with(".py")) continue;
    auto file = python::File::Parse(Source(std::string(embedded.path), std::string(embedded.text)));
    CHECK(file.ok()) << embedded.path << ": " << file.status().message();
    files.push_back(*std::move(file));
  }
  project_ =
      std::make_unique<python::Project>("", std::move(files), [](Name, Name) { return false; });

  for (python::FileId id = 0; id < project_->size(); ++id) {
    const python::File& file = project_->file(id);
    for (const NodeId node : file.tree.children(file.tree.root())) {
      if (file.tree.kind(node) != Kind::kFunctionDef && file.tree.kind(node) != Kind::kClassDef)
        continue;
      by_symbol_[{id, file.scopes.SymbolOf(node)}] = &Define(id, node);
    }
  }
  const size_t top_level = definitions_.size();
  for (size_t i = 0; i < top_level; ++i) {
    if (definitions_[i].is_class) CompleteClass(definitions_[i]);
    ReadMarks(definitions_[i]);
  }

  static const Name kInplace("inplace");
  for (size_t i = 0, count = apis_.size(); i < count; ++i) {
    const Api plain = apis_[i];
    const std::string_view name = plain.name.text();
    if (plain.rule == nullptr || plain.rule->is_class || name.ends_with('_')) continue;
    const bool has_twin = name.starts_with("Tensor.") ||
                          plain.rule->ParameterIndex(kInplace) >= 0 ||
                          (name.rfind('.') == 5 && TensorMember(Name(name.substr(6))) != nullptr);
    if (!has_twin) continue;
    Api& twin = Enter(absl::StrCat(name, "_"));
    if (twin.update == nullptr) twin.update = plain.rule;
  }
}

Definition& Catalog::Define(python::FileId file, NodeId node) {
  const Tree& tree = project_->file(file).tree;
  Definition& definition = definitions_.emplace_back();
  definition.index = definitions_.size() - 1;
  definition.name = tree[node].name;
  definition.file = file;
  definition.node = node;
  definition.is_class = tree.kind(node) == Kind::kClassDef;
  definition.is_fact = project_->file(file).source->path().ends_with("/facts.py");
  if (!definition.is_class) {
    definition.signature_tree = &tree;
    definition.parameters = tree.group(node, 2);
  }
  return definition;
}

void Catalog::ReadNativeMark(Definition& layer, const Definition& method) {
  const Tree& source = tree(layer);
  layer.native = &method;
  for (const NodeId keyword : source.children(source.group(method.node, 0)[0]).subspan(1)) {
    layer.has_cells |= source[keyword].name == "has_cells";
    const std::string names = python::StringValue(source, source.child(keyword, 0)).value_or("");
    for (const std::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
      const std::pair<std::string_view, std::string_view> pair = absl::StrSplit(name, '=');
      if (pair.second.empty()) {
        layer.keeps.emplace(name);
      } else {
        layer.renames.emplace(pair.first, pair.second);
      }
    }
  }
  absl::flat_hash_set<Name> built;
  CollectNativeClasses(source, source.children(method.node).back(), built);
  if (built.size() == 1) layer.native_class = *built.begin();
  for (const Name type : built) {
    const auto [first, is_new] = native_classes_.try_emplace(type, &layer);
    if (!is_new) first->second->native_class = layer.native_class = Name();
  }
  layers_with_native_.push_back(&layer);
}

bool Catalog::Reads(const Definition& function, Name parameter) const {
  return Names(tree(function), tree(function).children(function.node).back(), parameter);
}

bool Catalog::Builds(const Definition& rule, const Definition& layer) const {
  // Only a class builds layers, but for a few functions that return one.
  const Tree& home = tree(rule);
  if (&rule == &layer || (!rule.is_layer && !(rule.is_class && rule.DerivesFrom(layer)) &&
                          (rule.is_class || home.text(home.child(rule.node, 3)) == "Tensor")))
    return false;
  absl::flat_hash_set<const Definition*> seen = {&rule};
  std::vector<std::pair<python::FileId, NodeId>> pending = {{rule.file, rule.node}};
  while (!pending.empty()) {
    const auto [file, node] = pending.back();
    pending.pop_back();
    const Tree& source = project_->file(file).tree;
    const Definition* named = source.kind(node) == Kind::kName ? Resolve(file, node) : nullptr;
    if (named == &layer) return true;
    if (named != nullptr && seen.insert(named).second) pending.emplace_back(named->file, named->node);
    for (const NodeId child : source.children(node)) pending.emplace_back(file, child);
  }
  return false;
}

void Catalog::CompleteClass(Definition& definition) {
  if (!completed_.insert(&definition).second) return;
  const Tree& source = tree(definition);
  for (const NodeId statement : source.group(definition.node, 3)) {
    if (source.kind(statement) == Kind::kAssign)
      definition.attributes.insert(source[source.child(statement, 0)].name);
    if (source.kind(statement) != Kind::kFunctionDef) continue;
    const Definition& method = Define(definition.file, statement);
    const auto marks = source.group(statement, 0);
    if (!marks.empty() && source.text(marks[0]).starts_with("native(")) {
      ReadNativeMark(definition, method);
      continue;
    }
    definition.methods[method.name] = &method;
    definition.attributes.insert(method.name);
    CollectSelfStores(source, statement, definition.attributes);
  }
  for (const NodeId expression : source.group(definition.node, 2)) {
    const Definition* known = Resolve(definition.file, expression);
    if (known == nullptr) {
      definition.is_layer |=
          project_->Resolve(definition.file, expression).path.text().starts_with("mindspore.nn.");
      continue;
    }
    Definition& base = definitions_[known->index];
    CompleteClass(base);
    definition.bases.push_back(&base);
    definition.is_layer |= base.is_layer;
    definition.methods.insert(base.methods.begin(), base.methods.end());
    definition.attributes.insert(base.attributes.begin(), base.attributes.end());
  }
  static const Name kInit("__init__");
  if (const Definition* init = definition.Method(kInit)) {
    definition.signature_tree = init->signature_tree;
    definition.parameters = init->parameters.subspan(1);
  }
}

void Catalog::ReadMarks(const Definition& definition) {
  const Tree& source = tree(definition);
  for (const NodeId mark : source.group(definition.node, 0)) {
    if (source.kind(mark) != Kind::kCall) continue;
    const Definition* decorator = Resolve(definition.file, source.child(mark, 0));
    if (decorator == nullptr ||
        !project_->file(decorator->file).source->path().ends_with("/registry.py"))
      continue;
    for (const NodeId argument : source.children(mark).subspan(1)) {
      const std::optional<std::string> name = python::StringValue(source, argument);
      CHECK(name) << "a mark of " << definition.name.text() << " is not a string literal";
      *SlotForMark(Enter(*name), decorator->name.text()) = &definition;
    }
  }
}

Api& Catalog::Enter(std::string_view name) {
  std::string_view key = name;
  Index& index = absl::ConsumePrefix(&key, "Tensor.")   ? tensor_members_
                 : absl::ConsumePrefix(&key, "Module.") ? module_members_
                                                        : paths_;
  Api*& api = index[Name(key)];
  if (api != nullptr) return *api;
  api = &apis_.emplace_back(Api{.name = Name(name)});
  for (size_t dot = key.rfind('.'); dot != std::string_view::npos; dot = key.rfind('.', dot - 1)) {
    if (!namespaces_.emplace(key.substr(0, dot)).second) break;
  }
  return *api;
}

const Api* Catalog::Lookup(const Index& index, Name name) {
  const auto found = index.find(name);
  return found == index.end() ? nullptr : found->second;
}

const Api* Catalog::Find(Name path) const {
  if (const Api* api = Lookup(paths_, path)) return api;
  if (namespaces_.contains(path)) return nullptr;
  const std::string canonical = Canonical(path.text());
  if (const Api* api = Lookup(paths_, Name(canonical))) return api;
  std::string_view member = canonical;
  if (absl::ConsumePrefix(&member, "torch.Tensor.")) return TensorMember(Name(member));
  if (absl::ConsumePrefix(&member, "torch.nn.Module.")) return ModuleMember(Name(member));

  // Functions of one name differ between modules (`torch.linalg.norm`, `torch.norm`); classes do
  // not.
  const std::string shorter = WithoutFile(canonical);
  const Api* api = shorter.empty() ? nullptr : Lookup(paths_, Name(shorter));
  if (api == nullptr) return nullptr;
  const std::string_view home = std::string_view(shorter).substr(0, shorter.rfind('.'));
  const bool is_variant = absl::StrContains(canonical, "quantiz") ||
                          absl::StrContains(canonical, ".qat.") ||
                          absl::StrContains(canonical, ".intrinsic.") ||
                          absl::StrContains(canonical, ".parametrizations.");
  return !home.starts_with("torch.") || is_variant ? nullptr : api;
}

Name Catalog::Namespace(Name path) const {
  if (namespaces_.contains(path)) return path;
  const bool is_layer_file = path.text().starts_with("torch.nn.modules.") &&
                             std::ranges::count(path.text(), '.') == 3 &&
                             absl::ascii_islower(path.text()[path.text().rfind('.') + 1]);
  const Name canonical(is_layer_file ? "torch.nn" : Canonical(path.text()));
  return namespaces_.contains(canonical) ? canonical : Name();
}

const Definition* Catalog::Resolve(python::FileId file, NodeId expression) const {
  const python::Target target = project_->Resolve(file, expression);
  if (target.type != python::Target::Type::kVariable) return nullptr;
  const auto found = by_symbol_.find(std::pair(target.file, target.symbol));
  return found == by_symbol_.end() ? nullptr : found->second;
}

bool IsTorchPath(Name path) {
  const std::string_view root = path.text().substr(0, path.text().find('.'));
  return root == "torch" || root == "torchvision" || root == "torchaudio" || root == "einops" ||
         path == "safetensors.torch" || path.text().starts_with("safetensors.torch.");
}

}  // namespace sporeport::rules

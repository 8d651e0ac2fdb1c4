#include "frontend/rules/catalog.h"

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "frontend/rules/definitions.h"
#include "frontend/rules/outline.h"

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

bool Names(const Tree& tree, NodeId node, Name name) {
  return (tree.kind(node) == Kind::kName && tree[node].name == name) ||
         std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return Names(tree, child, name); });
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

class Catalog::Apis {
 public:
  enum Owner : uint8_t { kPath, kTensor, kModule };

  // Takes the class off the name of a member.
  static std::pair<Owner, Name> Key(Name name) {
    std::string_view member = name.text();
    if (absl::ConsumePrefix(&member, "Tensor.")) return {kTensor, Name(member)};
    if (absl::ConsumePrefix(&member, "Module.")) return {kModule, Name(member)};
    return {kPath, name};
  }

  explicit Apis(Definitions& definitions)
      : definitions_(definitions), entries_(outline::Apis().size()) {
    names_.reserve(entries_.size());
    rows_.reserve(entries_.size());
    for (const outline::Api& row : outline::Apis()) {
      rows_.emplace(Key(names_.emplace_back(row.name.view())), rows_.size());
    }
    for (const outline::Text path : outline::Namespaces()) namespaces_.emplace(path.view());
  }

  std::span<const Name> names() const { return names_; }
  bool IsNamespace(Name path) const { return namespaces_.contains(path); }

  const Api* Lookup(std::pair<Owner, Name> key) {
    const auto found = rows_.find(key);
    if (found == rows_.end()) return nullptr;
    Entry& entry = entries_[found->second];
    std::call_once(entry.filled, [&] {
      const auto marked = [&](outline::Mark mark) -> const Definition* {
        const auto [file, symbol] = outline::Apis()[found->second].by_mark[mark];
        return file == outline::kNowhere ? nullptr : definitions_.Find(file, symbol);
      };
      entry.api = {.name = names_[found->second],
                   .rule = marked(outline::kRule),
                   .update = marked(outline::kUpdate),
                   .constant = marked(outline::kConstant),
                   .attribute = marked(outline::kAttribute),
                   .setter = marked(outline::kSetter)};
    });
    return &entry.api;
  }

 private:
  struct Entry {
    std::once_flag filled;
    Api api;
  };

  Definitions& definitions_;
  std::vector<Entry> entries_;  // This and `names_` are in the outline's order.
  std::vector<Name> names_;
  absl::flat_hash_map<std::pair<Owner, Name>, uint32_t> rows_;
  absl::flat_hash_set<Name> namespaces_;
};

const Catalog& Catalog::Get() {
  static const Catalog* const kCatalog = new Catalog();
  return *kCatalog;
}

Catalog::Catalog()
    : definitions_(std::make_unique<Definitions>(package_)),
      apis_(std::make_unique<Apis>(*definitions_)) {}

const Definition& Catalog::definition(uint32_t index) const { return definitions_->At(index); }

const Definition* Catalog::Resolve(python::FileId file, NodeId expression) const {
  return definitions_->Resolve(file, expression);
}

const std::vector<const Definition*>& Catalog::layers_with_native() const {
  static const auto* const kLayers = [this] {
    auto* layers = new std::vector<const Definition*>();
    for (const outline::NativeLayer& row : outline::NativeLayers()) {
      layers->push_back(definitions_->Find(row.place.file, row.place.symbol));
    }
    return layers;
  }();
  return *kLayers;
}

std::span<const Name> Catalog::api_names() const { return apis_->names(); }

const Api& Catalog::Named(Name name) const { return *apis_->Lookup(Apis::Key(name)); }

const Api* Catalog::TensorMember(Name name) const { return apis_->Lookup({Apis::kTensor, name}); }

const Api* Catalog::ModuleMember(Name name) const { return apis_->Lookup({Apis::kModule, name}); }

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
    const Tree& source = package_.file(file).tree;
    const Definition* named = source.kind(node) == Kind::kName ? Resolve(file, node) : nullptr;
    if (named == &layer) return true;
    if (named != nullptr && seen.insert(named).second)
      pending.emplace_back(named->file, named->node);
    for (const NodeId child : source.children(node)) pending.emplace_back(file, child);
  }
  return false;
}

const Api* Catalog::Find(Name path) const {
  if (const Api* api = apis_->Lookup({Apis::kPath, path})) return api;
  if (apis_->IsNamespace(path)) return nullptr;
  const std::string canonical = Canonical(path.text());
  if (const Api* api = apis_->Lookup({Apis::kPath, Name(canonical)})) return api;
  std::string_view member = canonical;
  if (absl::ConsumePrefix(&member, "torch.Tensor.")) return TensorMember(Name(member));
  if (absl::ConsumePrefix(&member, "torch.nn.Module.")) return ModuleMember(Name(member));

  // Functions of one name differ between modules (`torch.linalg.norm`, `torch.norm`); classes do
  // not.
  const std::string shorter = WithoutFile(canonical);
  const Api* api = shorter.empty() ? nullptr : apis_->Lookup({Apis::kPath, Name(shorter)});
  if (api == nullptr) return nullptr;
  const std::string_view home = std::string_view(shorter).substr(0, shorter.rfind('.'));
  const bool is_variant = absl::StrContains(canonical, "quantiz") ||
                          absl::StrContains(canonical, ".qat.") ||
                          absl::StrContains(canonical, ".intrinsic.") ||
                          absl::StrContains(canonical, ".parametrizations.");
  return !home.starts_with("torch.") || is_variant ? nullptr : api;
}

Name Catalog::Namespace(Name path) const {
  if (apis_->IsNamespace(path)) return path;
  const bool is_layer_file = path.text().starts_with("torch.nn.modules.") &&
                             std::ranges::count(path.text(), '.') == 3 &&
                             absl::ascii_islower(path.text()[path.text().rfind('.') + 1]);
  const Name canonical(is_layer_file ? "torch.nn" : Canonical(path.text()));
  return apis_->IsNamespace(canonical) ? canonical : Name();
}

bool IsTorchPath(Name path) {
  const std::string_view root = path.text().substr(0, path.text().find('.'));
  return root == "torch" || root == "torchvision" || root == "torchaudio" || root == "einops" ||
         path == "safetensors.torch" || path.text().starts_with("safetensors.torch.");
}

}  // namespace sporeport::rules

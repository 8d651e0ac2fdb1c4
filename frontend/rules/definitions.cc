#include "frontend/rules/definitions.h"

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_split.h"
#include "frontend/rules/outline.h"
#include "frontend/rules/syntax.h"

namespace sporeport::rules {
namespace {

using python::FileId;
using python::Kind;
using python::NodeId;
using python::Tree;

// An index is made of the file and the place in it, so it does not depend on the order of loading.
constexpr uint32_t kIndicesPerFile = 1 << 16;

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

Definitions::Definitions(const Package& package) : package_(package), files_(RuleFileCount()) {}

const Definition& Definitions::At(uint32_t index) {
  return (*Load(index / kIndicesPerFile).definitions)[index % kIndicesPerFile];
}

const Definition* Definitions::Find(FileId file, python::SymbolId symbol) {
  const auto& by_symbol = Load(file).by_symbol;
  const auto found = by_symbol.find(symbol);
  return found == by_symbol.end() ? nullptr : found->second;
}

const Definition* Definitions::Resolve(FileId file, NodeId expression) {
  const python::Target target = package_.Resolve(file, expression);
  return target.type == python::Target::Type::kVariable ? Find(target.file, target.symbol)
                                                        : nullptr;
}

Definitions::File& Definitions::Load(FileId id) {
  File& file = files_[id];
  if (file.is_complete.load(std::memory_order_acquire)) return file;
  const std::lock_guard lock(mutex_);
  if (file.definitions) return file;

  std::deque<Definition>& definitions = file.definitions.emplace();
  const python::File& source = package_.file(id);
  for (const NodeId node : source.tree.children(source.tree.root())) {
    if (!IsDefinition(source.tree, node)) continue;
    file.by_symbol[source.scopes.SymbolOf(node)] = &Define(id, node);
  }
  for (size_t i = 0, top_level = definitions.size(); i < top_level; ++i) {
    if (definitions[i].is_class) CompleteClass(definitions[i]);
  }
  for (const outline::NativeLayer& row : outline::NativeLayers()) {
    if (row.place.file != id) continue;
    file.by_symbol.at(row.place.symbol)->native_class = Name(row.native_class.view());
  }
  file.is_complete.store(true, std::memory_order_release);
  return file;
}

Definition& Definitions::Define(FileId file, NodeId node) {
  const Tree& tree = package_.file(file).tree;
  std::deque<Definition>& definitions = *files_[file].definitions;
  Definition& definition = definitions.emplace_back();
  definition.index = file * kIndicesPerFile + definitions.size() - 1;
  definition.name = tree[node].name;
  definition.file = file;
  definition.node = node;
  definition.is_class = tree.kind(node) == Kind::kClassDef;
  definition.is_fact = package_.file(file).source->path().ends_with("/facts.py");
  if (!definition.is_class) {
    definition.signature_tree = &tree;
    definition.parameters = tree.group(node, 2);
  }
  return definition;
}

void Definitions::ReadNativeMark(Definition& layer, NodeId mark) {
  const Tree& source = package_.file(layer.file).tree;
  for (const NodeId keyword : source.children(mark).subspan(1)) {
    layer.has_cells |= source[keyword].name == "has_cells";
    layer.needs_batch |= source[keyword].name == "needs_batch";
    const std::string names = python::StringValue(source, source.child(keyword, 0)).value_or("");
    for (const std::string_view name : absl::StrSplit(names, ' ', absl::SkipEmpty())) {
      const std::pair<std::string_view, std::string_view> pair = absl::StrSplit(name, '=');
      if (source[keyword].name == "passes") {
        layer.passes.emplace(name);
      } else if (pair.second.empty()) {
        layer.keeps.emplace(name);
      } else {
        layer.renames.emplace(pair.first, pair.second);
      }
    }
  }
}

void Definitions::CompleteClass(Definition& definition) {
  if (!completed_.insert(&definition).second) return;
  const Tree& source = package_.file(definition.file).tree;
  for (const NodeId statement : source.group(definition.node, 3)) {
    if (source.kind(statement) == Kind::kAssign)
      definition.attributes.insert(source[source.child(statement, 0)].name);
    if (source.kind(statement) != Kind::kFunctionDef) continue;
    const Definition& method = Define(definition.file, statement);
    if (const NodeId mark = NativeMark(source, statement); mark != python::kNoNode) {
      definition.native = &method;
      ReadNativeMark(definition, mark);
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
          package_.Resolve(definition.file, expression).path.text().starts_with("mindspore.nn.");
      continue;
    }
    Definition& base = (*files_[known->file].definitions)[known->index % kIndicesPerFile];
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

}  // namespace sporeport::rules

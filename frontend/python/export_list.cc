#include "frontend/python/export_list.h"

#include <optional>
#include <string>

namespace sporeport::python {
namespace {

void AddNames(const Tree& tree, NodeId value, ExportList& list) {
  const Kind kind = tree.kind(value);
  if (const std::optional<std::string> name = StringValue(tree, value)) {
    list.listed.insert(Name(*name));
  } else if (kind == Kind::kList || kind == Kind::kTuple || tree[value].op == Op::kAdd) {
    for (const NodeId part : tree.children(value)) AddNames(tree, part, list);
  } else if (kind != Kind::kAbsent && tree.text(value) != "__all__") {
    list.is_open = true;
  }
}

void ApplyMethod(const Tree& tree, NodeId method, ExportList& list) {
  const NodeId call = tree.parent(method);
  if (tree.kind(call) != Kind::kCall || tree[call].child_count < 2) return;
  const NodeId argument = tree.children(call).back();
  const Name name = tree[method].name;
  if (name == "append" || name == "extend" || name == "insert") {
    AddNames(tree, argument, list);
  } else if (name == "remove") {
    list.listed.erase(Name(StringValue(tree, argument).value_or("")));
  }
}

}  // namespace

ExportList ReadExportList(const Tree& tree, const Scopes& scopes) {
  ExportList list;
  const SymbolId all = scopes.Find(kModuleScope, Name("__all__"));
  if (all == kNoSymbol || scopes.symbols()[all].bindings.empty()) return list;

  list.is_open = false;
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (scopes.SymbolOf(id) != all) continue;
    const NodeId parent = tree.parent(id);
    switch (tree.kind(parent)) {
      case Kind::kAssign:
      case Kind::kAugAssign:
      case Kind::kAnnAssign:
        if (tree[id].Has(kStore)) AddNames(tree, tree.children(parent).back(), list);
        break;
      case Kind::kAttribute:
        ApplyMethod(tree, parent, list);
        break;
      default:
        if (tree[id].Has(kStore) || tree.kind(id) == Kind::kAlias) list.is_open = true;
    }
  }
  return list;
}

}  // namespace sporeport::python

#include "frontend/flow/syntax.h"

#include <algorithm>

#include "frontend/rules/catalog.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::NodeId;
using python::Tree;

// Whether anything in `node` is spelled as `target` is.
bool Contains(const Tree& tree, NodeId node, NodeId target) {
  if (tree.kind(node) == tree.kind(target) && tree.text(node) == tree.text(target)) {
    return !IsMetadataUse(tree, node);
  }
  return std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return Contains(tree, child, target); });
}

}  // namespace

std::span<const NodeId> ParametersOf(const Tree& tree, NodeId function) {
  if (tree.kind(function) == Kind::kModule) return {};
  return tree.group(function, tree.kind(function) == Kind::kLambda ? 0 : 2);
}

NodeId FunctionAround(const Tree& tree, NodeId node) {
  while (node != python::kNoNode && tree.kind(node) != Kind::kFunctionDef) node = tree.parent(node);
  return node;
}

bool IsCallee(const Tree& tree, NodeId node) {
  return tree.kind(tree.parent(node)) == Kind::kCall && tree.child(tree.parent(node), 0) == node;
}

NodeId KeywordOf(const Tree& tree, NodeId call, std::string_view name) {
  for (const NodeId argument : tree.children(call).subspan(1)) {
    if (tree.kind(argument) == Kind::kKeyword && tree[argument].name == name)
      return tree.child(argument, 0);
  }
  return kNoNode;
}

NodeId InPlaceReceiver(const Tree& tree, NodeId node) {
  if (tree.kind(node) != Kind::kCall || tree.kind(tree.child(node, 0)) != Kind::kAttribute)
    return kNoNode;
  const rules::Api* api = rules::Catalog::Get().TensorMember(tree[tree.child(node, 0)].name);
  return api != nullptr && api->is_in_place() ? tree.child(tree.child(node, 0), 0) : kNoNode;
}

bool IsFoldedWrite(const Tree& tree, NodeId call) {
  const NodeId outer = tree.parent(tree.parent(call));
  if (InPlaceReceiver(tree, outer) != call || InPlaceReceiver(tree, call) == kNoNode) return false;
  NodeId root = call;
  while (const NodeId receiver = InPlaceReceiver(tree, root)) root = receiver;
  root = WithoutDetach(tree, root);
  // `torch.exp_(x)` and `init.normal_(x)` only look like methods.
  if (tree[root].name == "torch" || tree[root].name == "init") return false;
  return std::ranges::none_of(tree.children(outer).subspan(1),
                              [&](NodeId argument) { return Contains(tree, argument, root); });
}

NodeId WithoutDetach(const Tree& tree, NodeId node) {
  const bool is_call = tree.kind(node) == Kind::kCall && tree.children(node).size() == 1;
  const NodeId access = is_call ? tree.child(node, 0) : node;
  if (tree.kind(access) != Kind::kAttribute || tree[access].name != (is_call ? "detach" : "data"))
    return node;
  return tree.child(access, 0);
}

bool IsMetadataUse(const Tree& tree, NodeId node) {
  const python::Node& parent = tree[tree.parent(node)];
  if (parent.kind != Kind::kAttribute) return false;
  const std::string_view name = parent.name.text();
  return name == "shape" || name == "size" || name == "dtype" || name == "device" ||
         name == "ndim" || name == "dim" || name == "numel" || name == "is_cuda" || name == "new" ||
         name.starts_with("new_");
}

std::span<const NodeId> IndexItems(const Tree& tree, NodeId subscript) {
  const NodeId index = tree.child(subscript, 1);
  return tree.kind(index) == Kind::kTuple ? tree.children(index)
                                          : tree.children(subscript).subspan(1);
}

}  // namespace sporeport::flow

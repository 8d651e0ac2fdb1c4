// Changes to state. In a graph, a change to a list, a dictionary or an item of a tensor only
// rebinds the name through which it is made.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/one_of.h"
#include "frontend/flow/syntax.h"
#include "frontend/graph_mode/checker.h"

namespace sporeport::graph_mode {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;
using python::Tree;

constexpr std::string_view kKeepState =
    "Use a local variable, return the value, or keep it in a Parameter.";
constexpr std::string_view kUseResult = "Return the new value, and use that.";

// What is subscripted in the end: `a.b` for `a.b.data[i][j]`.
NodeId BaseOf(const Tree& tree, NodeId node) {
  node = flow::WithoutDetach(tree, node);
  return tree.kind(node) == Kind::kSubscript ? BaseOf(tree, tree.child(node, 0)) : node;
}

NodeId StatementAround(const Tree& tree, NodeId node) {
  while (tree.kind(node) < Kind::kFunctionDef || tree.kind(node) > Kind::kContinue)
    node = tree.parent(node);
  return node;
}

// Whether the value that a variable has at `place` is read by a later statement.
bool IsReadAfter(const python::File& file, python::SymbolId symbol, NodeId place) {
  const Tree& tree = file.tree;
  const NodeId statement = StatementAround(tree, place);
  if (tree.kind(statement) == Kind::kReturn) return false;
  // Ids follow the text, but a statement's target comes before the value that it is computed from.
  NodeId rebinding = kNoNode;
  for (NodeId node = 1, end = flow::FunctionAround(tree, place); node < end; ++node) {
    if (node == rebinding) return false;
    if (tree.kind(node) != Kind::kName || file.scopes.SymbolOf(node) != symbol ||
        tree[node].begin < tree[statement].begin)
      continue;
    if (tree[node].Has(python::kStore)) {
      rebinding = StatementAround(tree, node);
    } else if (tree[node].begin >= tree[statement].end) {
      return true;
    }
  }
  return false;
}

bool IsSeen(const flow::Flow& flow, Site write) {
  return (flow.facts(write.file).marks[write.node] & flow::kSeen) != 0;
}

// The argument that a call gives for a parameter, or kNoNode.
NodeId ArgumentFor(const Tree& tree, NodeId call, const Tree& callee_tree, NodeId parameter) {
  if (const NodeId named = flow::KeywordOf(tree, call, callee_tree[parameter].name.text()))
    return named;
  const std::span<const NodeId> parameters = callee_tree.children(callee_tree.parent(parameter));
  const size_t place = std::ranges::find(parameters, parameter) - parameters.begin() +
                       (callee_tree[parameters[0]].name == "self" ? 0 : 1);
  return place > 0 && place < tree.children(call).size() ? tree.child(call, place) : kNoNode;
}

}  // namespace

void Checker::CheckStore(NodeId target) {
  const Kind kind = tree_.kind(target);
  if (kind == Kind::kSubscript) return CheckItemStore(target);
  if (kind == Kind::kName) {
    if (scopes_.symbols()[scopes_.SymbolOf(target)].scope != python::kModuleScope) return;
    return Report(target, Stage::kEvaluated, kLostState,
                  absl::StrCat("A graph does not change the global ", Quote(target), "."),
                  kKeepState);
  }
  if (kind != Kind::kAttribute || tree_[target].name == "requires_grad") return;
  if (const rewrite::Finding* finding = FindingAt(tree_.parent(target));
      finding != nullptr && finding->api == "assignment")
    return;
  // The context of an autograd Function takes attributes in a graph too.
  const NodeId owner = UnchangedParameter(tree_.child(target, 0));
  const flow::ClassId type = flow_.index().ClassAround({file_, target});
  if (owner != kNoNode && type != flow::kNoClass && flow_.index()[type].rule_base != nullptr &&
      flow_.index()[type].rule_base->name == "Function")
    return;
  const NodeId written = flow::WithoutDetach(tree_, target);
  const bool is_update = written != target || tree_.kind(tree_.parent(target)) == Kind::kAugAssign;
  if (is_update && (tree_.kind(written) != Kind::kAttribute ||
                    kinds_.MayBe(ValueOf(written), KindsOf(ValueKind::kReference))))
    return;
  Report(target, Stage::kParsed, kAttributeWrite,
         absl::StrCat("A graph cannot assign to ", Quote(target), "."), kKeepState);
}

void Checker::CheckItemStore(NodeId target) {
  const NodeId base = BaseOf(tree_, target);
  const Value value = ValueOf(base);
  if (tree_.kind(base) == Kind::kAttribute) {
    if (kinds_.MayBe(value, KindsOf(ValueKind::kReference))) return;
    return Report(target, Stage::kParsed, kAttributeWrite,
                  absl::StrCat("A graph cannot assign to an item of ", Quote(base), "."),
                  kKeepState);
  }
  if (kinds_.MayBe(value, flow::kContainerKinds)) return CheckContainerChange(target, base);
  const rewrite::Finding* finding = FindingAt(target);
  if (finding != nullptr && finding->replacement == "ms_compat.at") {
    return Report(target, Stage::kEvaluated, kEagerOnly,
                  "This assignment needs 'ms_compat.at', which only runs eagerly.",
                  "Compute a new tensor, as with 'torch.where' or 'torch.cat'.");
  }
  const NodeId parameter = UnchangedParameter(base);
  const bool is_input = parameter != kNoNode && kinds_.SeemsTensor(value) &&
                        tree_[flow::FunctionAround(tree_, parameter)].name == "forward";
  if (is_input || tree_.kind(base) == Kind::kCall || IsSeen(flow_, {file_, target})) {
    Report(target, Stage::kEvaluated, kSharedTensor,
           absl::StrCat("In a graph, no other holder of ", Quote(base), " sees this write."),
           "Write to a clone, and use or return that.");
  }
}

void Checker::CheckSeenWrite(NodeId write) {
  const NodeId first = tree_.child(write, 0);
  const bool is_call = tree_.kind(write) == Kind::kCall;
  if (IsSeen(flow_, {file_, write}) && (flow_.facts(file_).marks[write] & flow::kLayerCall) != 0) {
    const size_t earlier = obstacles_.size();
    Report(write, Stage::kEvaluated, kEagerOnly,
           absl::StrCat(Quote(first), " writes to its input, and other code may see that."),
           "Make the activation without 'inplace=True'.");
    // The module's settings may choose among several layers.
    const rules::Definition* type = kinds_.RuleClassOf(ValueOf(first));
    if (obstacles_.size() > earlier && (type == nullptr || type->name == "Sequential"))
      obstacles_.back().is_conditional = true;
    return;
  }
  if (!IsSeen(flow_, {file_, write})) return;
  NodeId target = is_call ? flow::InPlaceReceiver(tree_, write) : first;
  if (target == kNoNode && tree_.children(write).size() > 1) target = tree_.child(write, 1);
  target = BaseOf(tree_, target);
  // Writes to attributes have a kind of their own.
  if (tree_.kind(target) == Kind::kAttribute || !HoldsTensor(ValueOf(target)) ||
      kinds_.MayBe(ValueOf(target), KindsOf(ValueKind::kReference)))
    return;
  Report(write, Stage::kEvaluated, kEagerOnly,
         absl::StrCat("A graph cannot write to ", Quote(target), " where other code may see that."),
         "Compute a new tensor, as in 'x = x + y'.");
}

void Checker::CheckWritingCall(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  const std::string_view name = tree_[callee].name.text();
  if (const NodeId receiver = flow::InPlaceReceiver(tree_, call)) {
    const NodeId base = BaseOf(tree_, receiver);
    if (tree_.kind(base) != Kind::kAttribute ||
        !kinds_.IsOnly(ValueOf(base), KindsOf(ValueKind::kTensor)))
      return;
    return Report(call, Stage::kEvaluated, kAttributeWrite,
                  absl::StrCat("A graph cannot write to ", Quote(base), ", which is no Parameter."),
                  kKeepState);
  }
  const bool is_method = tree_.kind(callee) == Kind::kAttribute;
  const rewrite::Finding* finding = FindingAt(call);
  if (is_method ? name == "register_buffer" ||
                      (finding != nullptr && IsOneOf(finding->api, {"Module.train", "Module.eval"}))
                : name == "setattr") {
    return Report(call, Stage::kEvaluated, kAttributeWrite,
                  absl::StrCat("'", name, "' changes an object, which a graph cannot do."),
                  "Do it in '__init__', or before the model is called.");
  }
  if (!is_method || !IsOneOf(name, {"append", "extend", "insert", "pop", "remove", "clear",
                                    "update", "setdefault", "reverse", "sort"}))
    return;
  const NodeId container = tree_.child(callee, 0);
  const bool is_only_of_lists = name == "append" || name == "extend";
  if (kinds_.MayBe(ValueOf(container), flow::kContainerKinds) ||
      (is_only_of_lists && kinds_.IsOnly(ValueOf(container), KindsOf(ValueKind::kUnknown))))
    CheckContainerChange(call, BaseOf(tree_, container));
}

void Checker::CheckContainerChange(NodeId change, NodeId container) {
  const bool is_name = tree_.kind(container) == Kind::kName;
  if (is_name ? scopes_.symbols()[scopes_.SymbolOf(container)].scope == python::kModuleScope
              : tree_.kind(container) == Kind::kAttribute) {
    return Report(change, Stage::kEvaluated, kLostState,
                  absl::StrCat("A graph does not keep this change to ", Quote(container), "."),
                  kKeepState);
  }
  if (!is_name) return;
  const NodeId parameter = UnchangedParameter(container);
  if (parameter != kNoNode && IsSeenByCaller(parameter)) {
    Report(
        change, Stage::kEvaluated, kSharedContainer,
        absl::StrCat("In a graph, the caller does not see this change to ", Quote(container), "."),
        kUseResult);
  } else if (const NodeId alias = AliasReadAfter(container, change)) {
    Report(change, Stage::kEvaluated, kSharedContainer,
           absl::StrCat("In a graph, ", Quote(alias), " does not see this change to ",
                        Quote(container), "."),
           "Use one name for it.");
  }
}

NodeId Checker::UnchangedParameter(NodeId variable) const {
  if (tree_.kind(variable) != Kind::kName) return kNoNode;
  const auto& bindings = scopes_.symbols()[scopes_.SymbolOf(variable)].bindings;
  if (bindings.empty() || tree_.kind(bindings[0]) != Kind::kParameter) return kNoNode;
  const python::Op op = tree_[bindings[0]].op;
  const bool is_own = op == python::Op::kVarPositional || op == python::Op::kVarKeyword ||
                      (bindings.size() > 1 && tree_[bindings[1]].begin < tree_[variable].begin);
  return is_own ? kNoNode : bindings[0];
}

bool Checker::IsSeenByCaller(NodeId parameter) const {
  return std::ranges::any_of(
      reach_.CallsOf({file_, flow::FunctionAround(tree_, parameter)}), [&](Site call) {
        const python::File& caller = flow_.project().file(call.file);
        const NodeId argument = ArgumentFor(caller.tree, call.node, tree_, parameter);
        return caller.tree.kind(argument) == Kind::kAttribute ||
               (caller.tree.kind(argument) == Kind::kName &&
                IsReadAfter(caller, caller.scopes.SymbolOf(argument), call.node));
      });
}

NodeId Checker::AliasReadAfter(NodeId variable, NodeId change) const {
  const python::SymbolId symbol = scopes_.SymbolOf(variable);
  const uint32_t start = tree_[flow::FunctionAround(tree_, change)].begin;
  for (NodeId node = change; node > 0 && tree_[node].end > start; --node) {
    if (tree_.kind(node) != Kind::kAssign) continue;
    const NodeId target = tree_.child(node, 0);
    const NodeId value = tree_.children(node).back();
    const bool is_rebound = tree_.kind(target) == Kind::kName && scopes_.SymbolOf(target) == symbol;
    const bool is_alias = tree_.kind(target) == Kind::kName && tree_.kind(value) == Kind::kName &&
                          (is_rebound || scopes_.SymbolOf(value) == symbol);
    const NodeId other = is_rebound ? value : target;
    if (is_alias && IsReadAfter(flow_.project().file(file_), scopes_.SymbolOf(other), change))
      return other;
    if (is_rebound) break;
  }
  return kNoNode;
}

}  // namespace sporeport::graph_mode

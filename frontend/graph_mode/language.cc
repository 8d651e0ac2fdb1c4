#include "frontend/graph_mode/language.h"

#include <algorithm>
#include <utility>

#include "frontend/graph_mode/reach.h"

namespace sporeport::graph_mode {
namespace {

using python::Kind;
using python::kNoNode;
using python::Tree;

// Helpers of a rule are followed this deep.
constexpr int kMaxRuleDepth = 4;

// Follows which variables of one function are bound, as the parser does.
class Bindings {
 public:
  Bindings(const python::File& file, NodeId function, bool trusts_settings)
      : tree_(file.tree),
        scopes_(file.scopes),
        scope_(scopes_.ScopeOpenedBy(function)),
        trusts_settings_(trusts_settings) {
    is_bound_.resize(scopes_.scopes()[scope_].symbols.size());
    is_reported_ = is_bound_;
    for (const NodeId parameter : tree_.group(function, 2)) Bind(parameter);
    Visit(tree_.child(function, 4));
  }

  std::vector<NodeId> TakeReads() && { return std::move(reads_); }

 private:
  const python::Symbol* LocalAt(NodeId node) const {
    const python::SymbolId id = scopes_.SymbolOf(node);
    const bool is_local = id != python::kNoSymbol && scopes_.symbols()[id].scope == scope_;
    return is_local ? &scopes_.symbols()[id] : nullptr;
  }

  void Bind(NodeId node) {
    if (const python::Symbol* symbol = LocalAt(node)) BindSlot(symbol->slot);
  }

  void BindSlot(uint32_t slot) {
    if (!is_bound_[slot]) trail_.push_back(slot);
    is_bound_[slot] = true;
  }

  // Visits a block that may not run, and returns the slots that it would bind.
  std::vector<uint32_t> VisitApart(NodeId block) {
    const size_t before = trail_.size();
    Visit(block);
    std::vector<uint32_t> bound(trail_.begin() + before, trail_.end());
    trail_.resize(before);
    for (const uint32_t slot : bound) is_bound_[slot] = false;
    std::ranges::sort(bound);
    return bound;
  }

  void Read(NodeId node) {
    const python::Symbol* symbol = LocalAt(node);
    if (symbol == nullptr || is_bound_[symbol->slot] || is_reported_[symbol->slot]) return;
    is_reported_[symbol->slot] = true;
    reads_.push_back(node);
  }

  void VisitIf(NodeId statement) {
    Visit(tree_.child(statement, 0));
    const std::vector<uint32_t> first = VisitApart(tree_.child(statement, 1));
    const std::vector<uint32_t> second = VisitApart(tree_.child(statement, 2));
    // Where only one branch goes on, a model that works has taken the one that binds.
    const bool is_one_way = (trusts_settings_ && IsSettingTest(tree_, tree_.child(statement, 0))) ||
                            Leaves(tree_, tree_.group(statement, 1)) ||
                            Leaves(tree_, tree_.group(statement, 2));
    for (const uint32_t slot : first) {
      if (is_one_way || std::ranges::binary_search(second, slot)) BindSlot(slot);
    }
    for (const uint32_t slot : second) {
      if (is_one_way) BindSlot(slot);
    }
  }

  void Visit(NodeId node) {
    const std::span<const NodeId> children = tree_.children(node);
    switch (tree_.kind(node)) {
      case Kind::kName:
        return tree_[node].Has(python::kStore) ? Bind(node) : Read(node);
      case Kind::kFunctionDef:
      case Kind::kClassDef:
      case Kind::kAlias:
      case Kind::kIdentifier:
        return Bind(node);
      case Kind::kLambda:
        return;
      case Kind::kIf:
        return VisitIf(node);
      case Kind::kFor:
        Visit(children[1]);
        Visit(children[0]);
        VisitApart(children[2]);
        return;
      case Kind::kWhile:
        Visit(children[0]);
        VisitApart(children[1]);
        return;
      case Kind::kAugAssign:
        if (tree_.kind(children[0]) == Kind::kName) Read(children[0]);
        break;
      case Kind::kAssign:
        Visit(children.back());
        for (const NodeId target : children.first(children.size() - 1)) Visit(target);
        return;
      default:
        break;
    }
    // A comprehension binds its variables before it computes an element.
    for (const bool is_clause : {true, false}) {
      for (const NodeId child : children) {
        if ((tree_.kind(child) == Kind::kComprehension) == is_clause) Visit(child);
      }
    }
  }

  const Tree& tree_;
  const python::Scopes& scopes_;
  const python::ScopeId scope_;
  const bool trusts_settings_;
  std::vector<bool> is_bound_;   // By slot.
  std::vector<uint32_t> trail_;  // The bound slots, oldest first.
  std::vector<bool> is_reported_;
  std::vector<NodeId> reads_;
};

template <typename Predicate>
bool Contains(const Tree& tree, NodeId node, const Predicate& matches) {
  return matches(node) || std::ranges::any_of(tree.children(node), [&](NodeId child) {
           return Contains(tree, child, matches);
         });
}

bool HasDecorator(const rules::Definition& definition, std::string_view name) {
  const Tree& tree = rules::Catalog::Get().tree(definition);
  return Contains(tree, tree.child(definition.node, 0),
                  [&](NodeId node) { return tree[node].name == name; });
}

bool IsEagerOnly(const rules::Definition& function, int depth);

// Whether evaluating a node of a rule always takes a tensor out of the graph.
bool LeavesGraph(const rules::Definition& function, NodeId node, int depth) {
  const rules::Catalog& catalog = rules::Catalog::Get();
  const Tree& tree = catalog.tree(function);
  std::span<const NodeId> children = tree.children(node);
  switch (tree.kind(node)) {
    case Kind::kIf:
      if (tree.text(children[0]) == "compiling()" &&
          tree.kind(tree.group(node, 1).front()) == Kind::kRaise)
        return true;
      [[fallthrough]];
    case Kind::kBoolOp:
      children = children.first(1);
      break;
    case Kind::kIfExp:
      children = children.subspan(1, 1);
      break;
    case Kind::kFunctionDef:
    case Kind::kLambda:
      return false;
    case Kind::kCall: {
      if (tree[children[0]].name == "asnumpy") return true;
      const rules::Definition* callee = catalog.Resolve(function.file, children[0]);
      if (callee != nullptr && IsEagerOnly(*callee, depth + 1)) return true;
      break;
    }
    default:
      break;
  }
  return std::ranges::any_of(children,
                             [&](NodeId child) { return LeavesGraph(function, child, depth); });
}

bool IsEagerOnly(const rules::Definition& function, int depth) {
  if (function.is_class || function.is_fact || depth > kMaxRuleDepth ||
      HasDecorator(function, "constexpr"))
    return false;
  const Tree& tree = rules::Catalog::Get().tree(function);
  if (Contains(tree, tree.child(function.node, 4),
               [&](NodeId node) { return RefusalOf(tree, node).has_value(); }))
    return true;
  for (const NodeId statement : tree.group(function.node, 4)) {
    if (LeavesGraph(function, statement, depth)) return true;
    if (Contains(tree, statement, [&](NodeId node) { return tree.kind(node) == Kind::kReturn; }))
      break;
  }
  return false;
}

}  // namespace

std::optional<Refusal> RefusalOf(const Tree& tree, NodeId node) {
  const std::span<const NodeId> children = tree.children(node);
  switch (tree.kind(node)) {
    case Kind::kTry:
      return Refusal{"'try'", "Test for the case with 'if', or handle it outside the model."};
    case Kind::kImport:
    case Kind::kImportFrom:
      return Refusal{"'import'", "Import at the top of the file."};
    case Kind::kDelete:
      return Refusal{"'del'", "Leave it out: a graph frees its tensors itself."};
    case Kind::kYield:
    case Kind::kYieldFrom:
      return Refusal{"'yield'", "Return a list."};
    case Kind::kNonlocal:
      return Refusal{"'nonlocal'", "Pass the value in, and return the new one."};
    case Kind::kClassDef:
      return Refusal{"'class'", "Define the class at the top of the file."};
    case Kind::kNamedExpr:
      return Refusal{"':='", "Assign in a statement of its own."};
    case Kind::kMatch:
      return Refusal{"'match'", "Use 'if' and 'elif'."};
    case Kind::kSet:
    case Kind::kSetComp:
      return Refusal{"A set", "Use a tuple or a list."};
    case Kind::kFor:
      if (children[3] == kNoNode) break;
      return Refusal{"'for' with 'else'", "Set a flag in the loop, and test it afterwards."};
    case Kind::kListComp:
    case Kind::kGenerator:
      if (children.size() <= 2) break;
      return Refusal{"A comprehension with several 'for' clauses",
                     "Append to a list in nested loops."};
    default:
      break;
  }
  return std::nullopt;
}

std::vector<NodeId> UnboundReads(const python::File& file, NodeId function) {
  std::vector<NodeId> reads = Bindings(file, function, false).TakeReads();
  if (reads.empty()) return reads;
  // The parser drops a statement that a setting rules out, but no side of a conditional expression.
  std::erase_if(
      reads, [&](NodeId read) { return file.tree.kind(file.tree.parent(read)) != Kind::kIfExp; });
  for (const NodeId read : Bindings(file, function, true).TakeReads()) {
    const auto is_same = [&](NodeId other) {
      return file.tree[other].name == file.tree[read].name;
    };
    if (std::ranges::none_of(reads, is_same)) reads.push_back(read);
  }
  return reads;
}

bool IsEagerOnly(const rules::Definition& function) { return IsEagerOnly(function, 0); }

bool IsGraphClass(const rules::Definition& type) {
  return type.is_layer || HasDecorator(type, "jit_class") ||
         std::ranges::any_of(type.bases,
                             [](const rules::Definition* base) { return IsGraphClass(*base); });
}

}  // namespace sporeport::graph_mode

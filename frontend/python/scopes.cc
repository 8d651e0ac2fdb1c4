#include "frontend/python/scopes.h"

#include <algorithm>
#include <span>
#include <string_view>

namespace sporeport::python {

// Walks one body at a time, outer ones first, so that all the variables around a body are known
// when its reads are resolved.
class ScopeBuilder {
 public:
  ScopeBuilder(const Tree& tree, Scopes& scopes) : tree_(tree), result_(scopes) {}

  void Run() {
    result_.symbol_of_.assign(tree_.size(), kNoSymbol);
    result_.by_name_.reserve(tree_.size() / 12);
    result_.symbols_.reserve(tree_.size() / 12);
    OpenScope(tree_.root(), Type::kModule, tree_.root());
    // The list grows as it is walked.
    for (size_t i = 0; i < bodies_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      block_ = bodies_[i].block;
      Visit(bodies_[i].node);
      for (const Place& read : reads_) Use(read, Resolve(read));
      reads_.clear();
    }
    for (Symbol& symbol : result_.symbols_) {
      if (symbol.bindings.size() < 2) continue;
      std::ranges::sort(symbol.bindings, {}, [this](NodeId id) { return tree_[id].begin; });
    }
    for (const NodeId node : deletions_) {
      Symbol& symbol = result_.symbols_[result_.symbol_of_[node]];
      if (symbol.bindings.empty() && symbol.scope != kModuleScope) symbol.bindings.push_back(node);
    }
  }

 private:
  using BlockId = uint32_t;
  static constexpr BlockId kModuleBlock = 0;

  enum class Type : uint8_t { kModule, kClass, kFunction, kComprehension, kTypeParameters };

  // A namespace as Python sees it. The last two types have no Scope of their own.
  struct Block {
    Type type;
    BlockId parent;
    ScopeId scope;
    ScopeId key;  // In `by_name_`: the scope's id, or one that no scope has.
  };

  struct Place {
    NodeId node;
    BlockId block;
  };

  BlockId AddBlock(Type type, ScopeId scope, ScopeId key) {
    blocks_.push_back({type, block_, scope, key});
    return static_cast<BlockId>(blocks_.size() - 1);
  }

  BlockId OpenScope(NodeId node, Type type, NodeId body) {
    const auto scope = static_cast<ScopeId>(result_.scopes_.size());
    Scope& opened = result_.scopes_.emplace_back();
    opened.node = node;
    if (type != Type::kModule) opened.parent = blocks_[block_].scope;
    result_.opened_by_.emplace(node, scope);
    bodies_.push_back({body, AddBlock(type, scope, scope)});
    return bodies_.back().block;
  }

  void EnterHiddenBlock(Type type) {
    block_ = AddBlock(type, blocks_[block_].scope, ~static_cast<ScopeId>(blocks_.size()));
  }

  SymbolId AddSymbol(BlockId block, Name name) {
    const auto id = static_cast<SymbolId>(result_.symbols_.size());
    Symbol& symbol = result_.symbols_.emplace_back();
    std::vector<SymbolId>& slots = result_.scopes_[blocks_[block].scope].symbols;
    symbol.name = name;
    symbol.scope = blocks_[block].scope;
    symbol.slot = static_cast<uint32_t>(slots.size());
    if (slots.empty()) slots.reserve(8);
    slots.push_back(id);
    has_value_.push_back(false);
    return id;
  }

  SymbolId Lookup(BlockId block, Name name) const {
    const auto found = result_.by_name_.find({blocks_[block].key, name});
    return found == result_.by_name_.end() ? kNoSymbol : found->second;
  }

  SymbolId Declare(BlockId block, Name name) {
    const auto [entry, is_new] = result_.by_name_.try_emplace({blocks_[block].key, name});
    if (is_new) entry->second = AddSymbol(block, name);
    return entry->second;
  }

  void Use(Place place, SymbolId id) {
    result_.symbol_of_[place.node] = id;
    Symbol& symbol = result_.symbols_[id];
    if (symbol.scope != blocks_[place.block].scope) symbol.is_captured = true;
  }

  void Bind(Place place, SymbolId id, bool gives_value = true) {
    Use(place, id);
    result_.symbols_[id].bindings.push_back(place.node);
    if (gives_value) has_value_[id] = true;
  }

  void BindHere(NodeId node) { Bind({node, block_}, Declare(block_, tree_[node].name)); }

  // The symbol in the nearest block from `block` outwards that is neither a class nor the module.
  SymbolId LookupEnclosing(BlockId block, Name name) const {
    for (; block != kModuleBlock; block = blocks_[block].parent) {
      if (blocks_[block].type == Type::kClass) continue;
      if (const SymbolId id = Lookup(block, name); id != kNoSymbol) return id;
    }
    return kNoSymbol;
  }

  // A class's own variables are resolved at once, as they count only after they have a value.
  void Read(NodeId node) {
    const Name name = tree_[node].name;
    BlockId block = block_;
    if (blocks_[block].type == Type::kTypeParameters && Lookup(block, name) == kNoSymbol) {
      block = blocks_[block].parent;
    }
    if (blocks_[block].type == Type::kClass) {
      const SymbolId id = Lookup(block, name);
      if (id != kNoSymbol &&
          (has_value_[id] || result_.symbols_[id].scope != blocks_[block].scope)) {
        return Use({node, block}, id);
      }
    }
    reads_.push_back({node, block});
  }

  SymbolId Resolve(Place read) {
    const Name name = tree_[read.node].name;
    // A class variable without a value falls back on the module, past any function in between.
    const bool skips_functions =
        blocks_[read.block].type == Type::kClass && Lookup(read.block, name) != kNoSymbol;
    const SymbolId id = skips_functions ? kNoSymbol : LookupEnclosing(read.block, name);
    return id != kNoSymbol ? id : Declare(kModuleBlock, name);
  }

  void VisitAll(std::span<const NodeId> nodes) {
    for (const NodeId node : nodes) Visit(node);
  }

  // Children are visited in the order in which they run.
  void Visit(NodeId id) {
    const std::span<const NodeId> children = tree_.children(id);
    switch (tree_.kind(id)) {
      case Kind::kName:
        return VisitName(id);
      case Kind::kIdentifier:
        return BindHere(id);
      case Kind::kAlias:
        return VisitAlias(id);
      case Kind::kGlobal:
      case Kind::kNonlocal:
        return VisitDeclaration(id);
      case Kind::kAssign:
      case Kind::kAugAssign:
        Visit(children.back());
        return VisitAll(children.first(children.size() - 1));
      case Kind::kAnnAssign:
        return VisitAnnotated(children[0], children[1], children[2]);
      case Kind::kFor:
        Visit(children[1]);
        Visit(children[0]);
        return VisitAll(children.subspan(2));
      case Kind::kNamedExpr:
        return VisitWalrus(children[0], children[1]);
      case Kind::kFunctionDef:
      case Kind::kClassDef:
      case Kind::kTypeAlias:
        return VisitDefinition(id);
      case Kind::kLambda:
        return VisitFunction(id, children[0], children[1]);
      case Kind::kListComp:
      case Kind::kSetComp:
      case Kind::kGenerator:
        return VisitComprehension(children.first(1), children.subspan(1));
      case Kind::kDictComp:
        return VisitComprehension(children.first(2), children.subspan(2));
      case Kind::kYield:
      case Kind::kYieldFrom:
        result_.scopes_[blocks_[block_].scope].is_generator = true;
        [[fallthrough]];
      default:
        return VisitAll(children);
    }
  }

  void VisitName(NodeId id) {
    const Node& node = tree_[id];
    if (node.Has(kStore)) return BindHere(id);
    if (!node.Has(kDel)) return Read(id);
    const SymbolId symbol = Declare(block_, node.name);
    Use({id, block_}, symbol);
    has_value_[symbol] = false;
    deletions_.push_back(id);
  }

  void VisitAlias(NodeId alias) {
    const std::string_view imported = tree_[alias].name.text();
    if (imported == "*") return result_.star_imports_.push_back(tree_.parent(alias));
    const NodeId as_name = tree_.child(alias, 0);
    const Name name =
        as_name != kNoNode ? tree_[as_name].name : Name(imported.substr(0, imported.find('.')));
    const SymbolId symbol = Declare(block_, name);
    Bind({alias, block_}, symbol);
    if (as_name != kNoNode) Use({as_name, block_}, symbol);
  }

  void VisitDeclaration(NodeId statement) {
    for (const NodeId identifier : tree_.children(statement)) {
      const Name name = tree_[identifier].name;
      SymbolId symbol = tree_.kind(statement) == Kind::kNonlocal
                            ? LookupEnclosing(blocks_[block_].parent, name)
                            : kNoSymbol;
      if (symbol == kNoSymbol) symbol = Declare(kModuleBlock, name);
      result_.by_name_.try_emplace({blocks_[block_].key, name}, symbol);
      Use({identifier, block_}, symbol);
    }
  }

  void VisitAnnotated(NodeId target, NodeId annotation, NodeId value) {
    Visit(value);
    // The annotation goes first: in `date: date = None`, it is meant to name the outer one.
    Visit(annotation);
    if (tree_.kind(target) != Kind::kName) return Visit(target);
    Bind({target, block_}, Declare(block_, tree_[target].name), value != kNoNode);
  }

  void VisitWalrus(NodeId target, NodeId value) {
    Visit(value);
    BlockId block = block_;
    while (blocks_[block].type == Type::kComprehension) block = blocks_[block].parent;
    Bind({target, block}, Declare(block, tree_[target].name));
  }

  void VisitDefinition(NodeId id) {
    const std::span<const NodeId> children = tree_.children(id);
    const BlockId outer = block_;
    Visit(children[0]);  // The decorators, or the name of a type alias.
    if (children[1] != kNoNode) {
      EnterHiddenBlock(Type::kTypeParameters);
      for (const NodeId parameter : tree_.children(children[1])) BindHere(parameter);
      Visit(children[1]);
    }
    if (tree_.kind(id) == Kind::kFunctionDef) {
      VisitFunction(id, children[2], children[4]);
      Visit(children[3]);
    } else {
      Visit(children[2]);
      if (tree_.kind(id) == Kind::kClassDef) OpenScope(id, Type::kClass, children[3]);
    }
    block_ = outer;
    if (tree_.kind(id) != Kind::kTypeAlias) BindHere(id);
  }

  void VisitFunction(NodeId id, NodeId parameters, NodeId body) {
    const BlockId inner = OpenScope(id, Type::kFunction, body);
    for (const NodeId parameter : tree_.children(parameters)) {
      // Each parameter has its own slot, even if a name is repeated.
      const SymbolId symbol = AddSymbol(inner, tree_[parameter].name);
      result_.by_name_.try_emplace({blocks_[inner].key, tree_[parameter].name}, symbol);
      Bind({parameter, inner}, symbol);

      Visit(tree_.child(parameter, 0));
      // Unlike an annotation, a default does not see the function's type parameters.
      const BlockId annotations = block_;
      if (tree_.kind(id) == Kind::kFunctionDef && tree_.child(id, 1) != kNoNode) {
        block_ = blocks_[block_].parent;
      }
      Visit(tree_.child(parameter, 1));
      block_ = annotations;
    }
  }

  void VisitComprehension(std::span<const NodeId> elements, std::span<const NodeId> clauses) {
    const BlockId outer = block_;
    for (const NodeId clause : clauses) {
      const std::span<const NodeId> parts = tree_.children(clause);
      Visit(parts[1]);
      // Only the first iterable is evaluated outside.
      if (block_ == outer) EnterHiddenBlock(Type::kComprehension);
      Visit(parts[0]);
      VisitAll(parts.subspan(2));
    }
    VisitAll(elements);
    block_ = outer;
  }

  const Tree& tree_;
  Scopes& result_;
  std::vector<Block> blocks_;
  BlockId block_ = kModuleBlock;
  std::vector<Place> bodies_;
  std::vector<Place> reads_;  // Of the current body.
  std::vector<NodeId> deletions_;
  std::vector<bool> has_value_;  // By symbol, at the point that the walk has reached.
};

Scopes::Scopes(const Tree& tree) { ScopeBuilder(tree, *this).Run(); }

SymbolId Scopes::Find(ScopeId scope, Name name) const {
  const auto found = by_name_.find({scope, name});
  // After `global` or `nonlocal`, the entry is another scope's symbol.
  if (found == by_name_.end() || symbols_[found->second].scope != scope) return kNoSymbol;
  return found->second;
}

}  // namespace sporeport::python

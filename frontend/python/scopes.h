#ifndef SPOREPORT_FRONTEND_PYTHON_SCOPES_H_
#define SPOREPORT_FRONTEND_PYTHON_SCOPES_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/name.h"
#include "frontend/python/ast.h"

namespace sporeport::python {

using ScopeId = uint32_t;
using SymbolId = uint32_t;
inline constexpr ScopeId kModuleScope = 0;
inline constexpr SymbolId kNoSymbol = UINT32_MAX;

// A module, class, function or lambda. A comprehension has no scope here: its variables are symbols
// of their own in the scope around it, which `Scopes::Find` does not see.
struct Scope {
  NodeId node = kNoNode;
  ScopeId parent = kModuleScope;
  std::vector<SymbolId> symbols;  // By slot. A function's parameters come first, in order.
  bool is_generator = false;
};

// One variable.
struct Symbol {
  Name name;
  ScopeId scope = kModuleScope;
  uint32_t slot = 0;
  bool is_captured = false;  // Read or bound from another scope.
  // What binds it, in source order: kName, kIdentifier, kParameter, kTypeParameter, kAlias,
  // kFunctionDef or kClassDef. Empty for a built-in, or a name that a star import may provide;
  // such symbols belong to the module.
  absl::InlinedVector<NodeId, 2> bindings;
};

// Which variable each name in a file means, by Python's rules.
class Scopes {
 public:
  explicit Scopes(const Tree& tree);

  const std::vector<Scope>& scopes() const { return scopes_; }
  const std::vector<Symbol>& symbols() const { return symbols_; }

  // The symbol that a node reads or binds, or kNoSymbol. A class body that reads a name before it
  // binds it reads the outer one.
  SymbolId SymbolOf(NodeId node) const { return symbol_of_[node]; }
  // The scope that a kModule, kClassDef, kFunctionDef or kLambda opens.
  ScopeId ScopeOpenedBy(NodeId node) const { return opened_by_.at(node); }
  // The symbol of that name in exactly that scope, or kNoSymbol.
  SymbolId Find(ScopeId scope, Name name) const;
  // The file's `from ... import *` statements.
  const std::vector<NodeId>& star_imports() const { return star_imports_; }

 private:
  friend class ScopeBuilder;

  std::vector<Scope> scopes_;
  std::vector<Symbol> symbols_;
  std::vector<SymbolId> symbol_of_;
  absl::flat_hash_map<NodeId, ScopeId> opened_by_;
  absl::flat_hash_map<std::pair<ScopeId, Name>, SymbolId> by_name_;
  std::vector<NodeId> star_imports_;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_SCOPES_H_

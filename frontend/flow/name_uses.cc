// What the way a name is used says of its value, before anything is evaluated.

#include "core/one_of.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/members.h"
#include "frontend/flow/solver.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::Target;
using python::Tree;

// `tokens != 0` as a value and not as a test, which is hardly ever written of floats.
bool IsMaskOfEqualIntegers(const Tree& tree, NodeId node) {
  if (tree.kind(node) != Kind::kCompare) return false;
  const NodeId comparison = tree.child(node, 1);
  const Kind user = tree.kind(tree.parent(node));
  return (tree[comparison].op == python::Op::kEq || tree[comparison].op == python::Op::kNotEq) &&
         tree.kind(tree.child(comparison, 0)) == Kind::kInt &&
         (user == Kind::kAssign || user == Kind::kAttribute);
}

// Whether a call is of a function of NumPy's, such as `xp.asarray(a)` or `xp.exp(a)`, and of no
// method of a tensor's.
bool IsArrayFunctionCall(const Tree& tree, NodeId call) {
  return tree.children(call).size() > 1 &&
         IsOneOf(tree[tree.child(call, 0)].name.text(),
                 {"asarray", "zeros", "ones", "arange", "linspace", "zeros_like", "ones_like",
                  "empty_like", "finfo", "result_type", "concatenate", "broadcast_arrays", "abs",
                  "exp", "sqrt", "isfinite", "isnan"});
}

}  // namespace

void Solver::FindDataParameters(FileId id) {
  const python::File& file = project().file(id);
  const Tree& tree = file.tree;
  const auto parameter_at = [&](NodeId node) {
    if (tree.kind(node) != Kind::kName) return python::kNoNode;
    const auto& bindings = file.scopes.symbols()[file.scopes.SymbolOf(node)].bindings;
    // One that is assigned before this use may have been something else.
    const bool is_fresh =
        !bindings.empty() &&
        (bindings.size() == 1 || tree[tree.parent(bindings[1])].end >= tree[node].end);
    return is_fresh && tree.kind(bindings[0]) == Kind::kParameter ? bindings[0] : python::kNoNode;
  };
  for (NodeId call = 1; call < tree.size(); ++call) {
    if (IsMaskOfEqualIntegers(tree, call))
      integer_parameters_.insert(Site{id, parameter_at(tree.child(call, 0))}.Packed());
    if (tree.kind(call) != Kind::kCall || tree.kind(tree.child(call, 0)) != Kind::kAttribute)
      continue;
    const NodeId callee = tree.child(call, 0);
    if (const NodeId owner = tree.child(callee, 0);
        tree.kind(owner) == Kind::kName && IsArrayFunctionCall(tree, call) &&
        !index().HasMethodNamed(tree[callee].name) &&
        !index().SomeModuleDefines(tree[callee].name) &&
        project().Resolve(id, owner).type != Target::Type::kExternal)
      array_modules_.emplace(id, tree[owner].name);
    if (const NodeId receiver = parameter_at(tree.child(callee, 0))) {
      const Meaning meaning = MeaningOf(kinds(), index(), kinds().lost, tree[callee].name, true);
      if (meaning.is_tensors && !meaning.is_others && !meaning.is_modules)
        data_parameters_.insert(Site{id, receiver}.Packed());
    } else if (const NodeId first = tree.children(call).size() > 1
                                        ? parameter_at(tree.child(call, 1))
                                        : python::kNoNode) {
      const Target target = project().Resolve(id, callee);
      const rules::Api* api =
          target.type == Target::Type::kExternal ? ApiOf(kinds().Symbol(target.path)) : nullptr;
      if (api != nullptr && api->callable() != nullptr && TakesTensorFirst(*api->callable()))
        data_parameters_.insert(Site{id, first}.Packed());
    }
  }
}

}  // namespace sporeport::flow

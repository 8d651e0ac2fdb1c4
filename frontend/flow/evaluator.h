#ifndef SPOREPORT_FRONTEND_FLOW_EVALUATOR_H_
#define SPOREPORT_FRONTEND_FLOW_EVALUATOR_H_

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "frontend/flow/solver.h"
#include "frontend/flow/syntax.h"
#include "frontend/flow/variables.h"

namespace sporeport::flow {

struct Operand {
  Value value = Value::kNothing;
  Alias alias = {};
};

struct Arguments {
  absl::InlinedVector<Operand, 4> positional;
  absl::InlinedVector<std::pair<Name, Operand>, 3> keywords;
  std::optional<Operand> rest;           // Any number of further positional ones.
  Value rest_items = Value::kNothing;    // The same as a sequence, for their order.
  Value keyword_rest = Value::kNothing;  // The values under `**`.

  Arguments WithFirst(const Operand& first) const;
  const Operand* Keyword(std::string_view name) const;
  // The argument at a place; nothing if there is none.
  Operand At(size_t index) const {
    return index < positional.size() ? positional[index] : rest.value_or(Operand());
  }
};

// One pass over one function in one context. Its parts are in the files named below.
class Evaluator {
 public:
  Evaluator(Solver& solver, AnalysisContext context, std::span<const Value> arguments);
  Summary Run();

 private:
  struct Loop {
    State breaks;
    State continues;
  };
  struct MarkSite {
    Solver& solver;
    void operator()(Site site, uint16_t marks) const { solver.marks().Mark(site, marks); }
  };

  // statements.cc
  bool is_reachable() { return variables_.state().is_reachable(); }
  void ExecuteAll(std::span<const NodeId> statements);
  void Execute(NodeId statement);
  void ExecuteIf(NodeId statement);
  void ExecuteLoop(NodeId statement);
  void ExecuteTry(NodeId statement);
  void ExecuteMatch(NodeId statement);
  void BindPattern(NodeId pattern, const Operand& subject);
  void ExecuteDefinition(NodeId statement);
  void ExecuteImport(NodeId statement);
  void Return(const Operand& result);
  void Narrow(NodeId test, bool outcome);
  void NarrowToType(uint32_t slot, Value types, bool outcome);

  // assignments.cc
  uint32_t SlotOf(NodeId name) const;
  CellKey CellOf(python::SymbolId symbol) const;
  Operand Load(NodeId name);
  void Assign(NodeId target, const Operand& operand);
  void AssignName(NodeId name, const Operand& operand);
  void AssignItems(NodeId target, const Operand& operand);
  void AssignItem(NodeId target, const Operand& operand);
  void AssignAttribute(Value receiver, Name name, const Operand& operand);
  void ExecuteAssign(NodeId statement);
  void ExecuteAugAssign(NodeId statement);
  // The container that an expression names now has this value, and holds `added`.
  void Update(NodeId container, Value value, const Alias& added);
  Alias AliasOfItems(NodeId iterable, const Operand& source);
  Operand Iterate(NodeId iterable);
  void WriteItem(NodeId target);
  // An in-place call that changes `target`, the value of the expression `node`.
  void WriteInPlace(NodeId call, NodeId node, const Operand& target, bool is_explicit);

  // expressions.cc
  Operand Eval(NodeId node);
  Operand Compute(NodeId node);
  Operand EvalDisplay(NodeId node);
  Operand EvalDict(NodeId node);
  Operand EvalComprehension(NodeId node);
  Operand EvalChoice(NodeId node);
  Operand Subscript(NodeId node, const Operand& base);
  // Whether a subscript looks like one of a tensor, and not of a dictionary.
  bool MayIndexTensor(NodeId subscript, Value base) const;
  bool IsItemOfTensor(NodeId subscript) const;
  Value ItemOfSequence(NodeId index, Value sequence);
  Value Record(NodeId node, Value value);
  Alias ViewAt(NodeId node, const Alias& base);

  // operators.cc
  Operand EvalOperator(NodeId node);
  Value Arithmetic(python::Op op, Value left, Value right);
  Value ArithmeticOfAll(python::Op op, Value left, Value right);
  Value ArithmeticOfOne(python::Op op, Value left, Value right);

  // attributes.cc
  Operand Attribute(NodeId node, const Operand& receiver, Name name);
  Value OwnAttribute(Value one, Name name);
  Value ClassAttribute(ClassId id, Name name, Value instance, const Member& member);
  Value BindMember(Value member, Value instance, ClassId id);
  Value ChildrenOf(Value module);
  Value FieldOf(ClassId id, Name name, bool must_hold);
  Value FieldOf(const Member& member, Name name, bool must_hold);
  // What a container of modules holds, for an instance of one or of a subclass; else the value.
  Value Contents(Value value);

  // calls.cc
  Arguments EvalArguments(NodeId call);
  Operand EvalCall(NodeId call);
  Operand CallMethod(NodeId call, const Operand& receiver, const Arguments& arguments);
  Operand Call(NodeId call, Value callee, const Arguments& arguments);
  Operand CallOne(NodeId call, Value callee, const Arguments& arguments);
  Operand CallClosure(Value closure, const Arguments& arguments);
  Value MakePartial(NodeId call, const Arguments& arguments);
  Operand CallPartial(NodeId call, Value partial, const Arguments& arguments);
  Operand CallUnknown(NodeId call, Value callee, const Arguments& arguments);
  Operand Construct(NodeId call, ClassId id, const Arguments& arguments);
  void Merge(Operand& into, const Operand& added);

  // torch_calls.cc
  Operand CallRule(NodeId call, const rules::Api& api, const Arguments& arguments, bool is_method);
  Operand CallModuleRule(NodeId call, const rules::Api& api, const Arguments& arguments);
  Operand ConstructRule(NodeId call, const rules::Definition& type, const Arguments& arguments);
  Value ContentsFor(const rules::Definition& type, const Arguments& arguments);
  Operand CallLayer(NodeId call, Value layer, const Arguments& arguments);
  Operand CallInOrder(NodeId call, Value layers, const Arguments& arguments);
  bool MayBeInPlace(NodeId call, const rules::Definition& definition, const Arguments& arguments,
                    int shift);
  Value SiteValue(NodeId node);
  void AssumeTensor(NodeId node);

  // library_calls.cc
  Operand CallBuiltin(NodeId call, std::string_view name, const Arguments& arguments);
  Operand CallLibrary(NodeId call, std::string_view path, const Arguments& arguments);
  Value CallNumpy(std::string_view name, const Arguments& arguments);
  Operand CallDynamicAttribute(NodeId call, std::string_view name, const Arguments& arguments);
  // A method of a container, a string or an array; nothing for other receivers.
  std::optional<Operand> CallBuiltinMethod(NodeId call, Value one, const Alias& alias,
                                           const Arguments& arguments);
  std::optional<Operand> CallListMethod(NodeId call, Value one, const Alias& alias,
                                        const Arguments& arguments);
  std::optional<Operand> CallDictMethod(NodeId call, Value one, const Alias& alias,
                                        const Arguments& arguments);
  // The values of what `dict(...)` takes.
  Value DictValues(Value source);
  // A container like `one` whose contents are `contents`.
  Value WithContents(Value one, Value contents);

  Solver& solver_;
  Kinds& kinds_;
  const Index& index_;
  const rules::Catalog& catalog_;
  AnalysisContext context_;
  absl::InlinedVector<Value, 8> arguments_;
  const Function& function_;
  FileId file_;
  const python::Tree& tree_;
  const python::Scopes& scopes_;
  FileFacts& facts_;
  MarkSite mark_;
  Variables variables_;
  std::vector<Loop> loops_;
  // How each loop began its last pass. An inner loop goes on from there, so passes do not multiply.
  absl::flat_hash_map<NodeId, State> loop_entries_;
  int comprehension_depth_ = 0;
  // Calls made on behalf of one call in the source: of a partial, or of a container's layers.
  int indirect_depth_ = 0;
  int indirect_calls_ = 0;
  Value result_ = Value::kNothing;
  Value yielded_ = Value::kNothing;
  bool has_returned_ = false;
};

// The fields that stand for a module's unnamed children, in order, and for attributes that are set
// under a computed name.
Name ContentsField();
Name AnyField();
// The field that holds all of a module's named children.
Name ChildrenField();

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_EVALUATOR_H_

#ifndef SPOREPORT_FRONTEND_INTERPRET_EVALUATOR_H_
#define SPOREPORT_FRONTEND_INTERPRET_EVALUATOR_H_

#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {

// How a statement ends. The first four are in order of how much they skip.
enum class Flow : uint8_t { kNormal, kContinue, kBreak, kReturn, kYield, kRaise };

// Walks the syntax of one run of a scope. The live ones form the call stack.
class Evaluator {
 public:
  using NodeId = python::NodeId;
  using Nodes = std::span<const NodeId>;

  Evaluator(State& state, Unit& unit, Frame* frame, Function* function);
  ~Evaluator() { state_.running = caller_; }
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  Ref Eval(NodeId node);
  // The function's result.
  Ref RunBody();
  // One statement at the top of a module.
  void RunTopLevel(NodeId statement);
  Step ResumeFunction(Generator* generator, Ref sent, Ref thrown);
  Step ResumeExpression(Generator* generator);
  // The object that a `def` or `class` makes, decorated but not bound.
  Ref Definition(NodeId node);

  const Evaluator* caller() const { return caller_; }
  Site site() const { return {&unit_, function_, current_}; }
  Unit& unit() const { return unit_; }
  Frame* frame() const { return frame_; }
  // The arguments that `super()` implies. False outside a method.
  bool ImplicitSuper(Ref& type, Ref& receiver) const;

 private:
  // A way that has left by `continue`, `break` or `return` while another goes on.
  struct Exit {
    Flow flow;
    Ref value;
    Checkpoint heap;
    uint32_t floor;
    size_t condition_count;
  };
  // A generator's body stops by unwinding. Each statement pushes onto `stack` what it needs to go
  // on, and pops that when it is entered again.
  struct Suspension {
    Refs stack;
    Ref sent;
    Ref thrown;
    int uncertain = 0;
    // Once a `yield` is uncertain, the body runs to its end, and this covers all that it yields.
    Ref rest;
  };
  struct Arguments {
    absl::InlinedVector<Ref, 8> positional;
    absl::InlinedVector<Keyword, 4> keywords;
    bool is_vague = false;
  };
  using Body = absl::FunctionRef<Flow()>;

  bool raising() const { return machine_.raising(); }
  Flow Done() const { return raising() ? Flow::kRaise : Flow::kNormal; }
  NodeId Child(NodeId node, uint32_t index) const { return tree_.child(node, index); }

  // variables.cc
  Unit::Storage StorageOf(python::SymbolId symbol);
  Frame* FrameOf(python::ScopeId scope) const;
  Ref Load(NodeId node);
  Ref LoadGlobal(NodeId node);
  // An absent value unbinds.
  void Store(NodeId node, Ref value);
  void Assign(NodeId target, Ref value);
  void Unpack(NodeId target, Ref value);
  void Delete(NodeId target);

  // expressions.cc
  Ref Literal(NodeId node);
  Ref EvalBoolOp(python::Op op, Nodes operands);
  Ref EvalComparisons(NodeId node, Ref left, Nodes comparisons);
  Ref EvalConditional(NodeId node);
  Ref EvalSequence(Class* type, Nodes elements);
  Ref EvalDict(NodeId node);
  Ref EvalCall(NodeId node);
  void EvalArguments(Nodes nodes, Arguments& arguments);
  Ref EvalComprehension(NodeId node);
  void RunClauses(Nodes clauses, absl::FunctionRef<void()> emit);
  void RunConditions(Nodes conditions, absl::FunctionRef<void()> body);

  // format_strings.cc
  Ref EvalFormatString(NodeId node);
  Ref EvalField(NodeId field);

  // definitions.cc
  Ref MakeFunction(NodeId node);
  Ref MakeClass(NodeId node);
  void RunImport(NodeId node);
  void RunImportFrom(NodeId node);

  // statements.cc
  Flow Run(NodeId node);
  Flow RunBlock(Nodes statements);
  Flow RunAssignment(NodeId node, Nodes targets, NodeId value);
  void RunAugmented(NodeId node);
  void RunAssert(NodeId node);
  void RunRaise(NodeId node);
  Flow RunTry(NodeId node);
  Flow RunGuarded(NodeId node);
  Flow RunHandlers(Nodes handlers);
  Flow RunHandler(NodeId handler, Pending caught);
  Flow RunAnyHandler(Nodes handlers);
  Flow RunWith(Nodes items, Nodes body);
  // Runs `cleanup` on each way that has left since `first_exit`.
  void CleanUpExits(size_t first_exit, absl::FunctionRef<void()> cleanup);

  // control_flow.cc
  Flow RunIf(NodeId node);
  Flow RunFor(NodeId node);
  Flow RunWhile(NodeId node);
  Flow RunIteration(Nodes body);
  Flow RunUnknownTimes(Body iteration);
  Flow EndLoop(Flow flow, size_t first_exit, Nodes otherwise);
  Flow Branch(Ref condition, Body one, Body other);
  void Defer(Flow flow, Ref value, Checkpoint heap, uint32_t floor);
  // Joins the ways that left by `kind` since `first_exit` into the current one, which ends by
  // `flow`. They go on as `arrival`.
  Flow Land(Flow flow, Flow kind, Flow arrival, size_t first_exit);

  // patterns.cc
  Flow RunCases(Ref subject, Nodes cases);
  Truth Match(NodeId pattern, Ref subject);
  Truth MatchSequence(NodeId pattern, Ref subject);
  Truth MatchMapping(NodeId pattern, Ref subject);
  Truth MatchClass(NodeId pattern, Ref subject);
  Truth BindUnknown(NodeId pattern);

  // generators.cc. Gives kYield, or else leaves the value of the expression in `result_`.
  Flow RunYield(NodeId node);
  Ref YieldVaguely(NodeId node);
  Ref Pop();
  Flow Suspend(Flow flow, std::initializer_list<Ref> state);

  State& state_;
  Machine& machine_;
  Unit& unit_;
  const python::Tree& tree_;
  const python::Scopes& scopes_;
  Frame* frame_;
  Function* function_;
  Evaluator* caller_;
  NodeId current_ = python::kNoNode;
  bool is_resuming_ = false;
  Ref result_;  // What is returned or yielded.
  Suspension* suspension_ = nullptr;
  std::vector<Exit> exits_;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_EVALUATOR_H_

// Runs simple statements, `try` and `with`.

#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"

namespace sporeport::interpret {
namespace {

using python::Kind;
using python::kNoNode;
using python::NodeId;

bool IsYield(const python::Tree& tree, NodeId node) {
  return tree.kind(node) == Kind::kYield || tree.kind(node) == Kind::kYieldFrom;
}

// The part of a `try` statement in which a generator has stopped. A handler is its node.
constexpr Ref kInBody = Ref::Int(-1);
constexpr Ref kInElse = Ref::Int(-2);

}  // namespace

Ref Evaluator::RunBody() {
  const NodeId node = function_->node;
  if (tree_.kind(node) == Kind::kLambda) return Eval(Child(node, 1));
  Flow flow = RunBlock(tree_.group(node, 4));
  if (flow == Flow::kNormal) {
    flow = Flow::kReturn;
    result_ = Ref::None();
  }
  if (!exits_.empty()) flow = Land(flow, Flow::kReturn, Flow::kReturn, 0);
  return flow == Flow::kRaise ? Ref::Unknown() : result_;
}

void Evaluator::RunTopLevel(NodeId statement) {
  // Python rejects a file with such a jump, and our parser does not.
  Flow flow = Run(statement);
  for (const Flow jump : {Flow::kContinue, Flow::kBreak, Flow::kReturn}) {
    flow = Land(flow, jump, Flow::kNormal, 0);
  }
}

Flow Evaluator::RunBlock(Nodes statements) {
  for (size_t i = is_resuming_ ? Pop().integer() : 0; i < statements.size(); ++i) {
    const Flow flow = Run(statements[i]);
    if (flow != Flow::kNormal) return Suspend(flow, {Ref::Int(static_cast<int64_t>(i))});
  }
  return Flow::kNormal;
}

Flow Evaluator::Run(NodeId node) {
  if ((--state_.steps_left < 0 || state_.IsStackFull()) && !machine_.Spend(0)) return Flow::kRaise;
  const Nodes parts = tree_.children(node);
  current_ = node;
  switch (tree_.kind(node)) {
    case Kind::kExprStatement:
      if (tree_.kind(parts[0]) == Kind::kString) break;
      return RunAssignment(node, {}, parts[0]);
    case Kind::kAssign:
      return RunAssignment(node, parts.first(parts.size() - 1), parts.back());
    case Kind::kAnnAssign:
      if (frame_->names != nullptr && frame_->parent != nullptr &&
          tree_.kind(parts[0]) == Kind::kName) {
        const Ref key = Ref::Str(PY_NAME("__annotations__"));
        Object* annotations = As(machine_.DictGet(frame_->names, key), Layout::kDict);
        if (annotations == nullptr) {
          machine_.DictSet(frame_->names, key, annotations = machine_.NewDict());
        }
        machine_.DictSet(annotations, Ref::Str(tree_[parts[0]].name),
                         Ref::Str(tree_.text(parts[1])));
      }
      return parts[2] == kNoNode ? Flow::kNormal : RunAssignment(node, parts.first(1), parts[2]);
    case Kind::kAugAssign:
      RunAugmented(node);
      break;
    case Kind::kReturn:
      result_ = Eval(parts[0]);
      return raising() ? Flow::kRaise : Flow::kReturn;
    case Kind::kIf:
      return RunIf(node);
    case Kind::kFor:
      return RunFor(node);
    case Kind::kWhile:
      return RunWhile(node);
    case Kind::kBreak:
      return Flow::kBreak;
    case Kind::kContinue:
      return Flow::kContinue;
    case Kind::kTry:
      return RunTry(node);
    case Kind::kWith:
      return RunWith(tree_.group(node, 0), tree_.group(node, 1));
    case Kind::kMatch:
      return RunCases(is_resuming_ ? Ref() : Eval(parts[0]), parts.subspan(1));
    case Kind::kFunctionDef:
    case Kind::kClassDef:
      Store(node, Definition(node));
      break;
    case Kind::kTypeAlias:
      Store(parts[0], Ref::Unknown());
      break;
    case Kind::kImport:
      RunImport(node);
      break;
    case Kind::kImportFrom:
      RunImportFrom(node);
      break;
    case Kind::kDelete:
      for (const NodeId target : parts) Delete(target);
      break;
    case Kind::kAssert:
      RunAssert(node);
      break;
    case Kind::kRaise:
      RunRaise(node);
      break;
    default:
      break;
  }
  return Done();
}

Flow Evaluator::RunAssignment(NodeId node, Nodes targets, NodeId value) {
  const bool yields = suspension_ != nullptr && IsYield(tree_, value);
  if (yields && RunYield(value) == Flow::kYield) return Flow::kYield;
  const Ref assigned = yields ? result_ : Eval(value);
  current_ = node;
  for (const NodeId target : targets) Assign(target, assigned);
  return Done();
}

void Evaluator::RunAugmented(NodeId node) {
  const NodeId target = Child(node, 0);
  const auto update = [&](Ref old) {
    const Ref operand = Eval(Child(node, 1));
    current_ = node;
    return machine_.InPlace(tree_[node].op, old, operand);
  };
  if (tree_.kind(target) == Kind::kName) return Store(target, update(Load(target)));
  const Ref owner = Eval(Child(target, 0));
  if (tree_.kind(target) == Kind::kAttribute) {
    const Name name = tree_[target].name;
    return machine_.SetAttr(owner, name, update(machine_.GetAttr(owner, name)));
  }
  const Ref index = Eval(Child(target, 1));
  current_ = target;
  machine_.SetItem(owner, index, update(machine_.GetItem(owner, index)));
}

void Evaluator::RunAssert(NodeId node) {
  const Ref condition = Eval(Child(node, 0));
  if (condition.is_vague()) state_.MayRaise();
  if (machine_.Assume(condition) || raising()) return;
  const Ref message = Child(node, 1) == kNoNode ? Ref() : machine_.Str(Eval(Child(node, 1)));
  current_ = node;
  if (raising()) return;
  machine_.Raise(machine_.types().assertion_error,
                 message.is_str() ? message.text()
                                  : absl::StrCat("'", tree_.text(Child(node, 0)), "' is false"));
  state_.pending.code = kAssertionCode;
  state_.pending.is_gap = false;
}

void Evaluator::RunRaise(NodeId node) {
  if (Child(node, 0) == kNoNode) {
    if (!state_.handled.empty()) return state_.Throw(state_.handled.back());
    machine_.Raise(machine_.types().runtime_error, "there is no exception to raise again");
    return;
  }
  const Ref exception = Eval(Child(node, 0));
  if (raising()) return;
  current_ = node;
  machine_.Raise(exception);
  if (!unit_.is_rule()) return;
  // A rule raises these three where PyTorch raises, and NotImplementedError where it gives up.
  const Types& types = machine_.types();
  const Class* type = machine_.TypeOf(state_.pending.exception);
  state_.pending.is_gap = type == nullptr || type == types.not_implemented_error;
  state_.pending.is_doubtful =
      type != types.value_error && type != types.runtime_error && type != types.index_error;
}

void Evaluator::CleanUpExits(size_t first_exit, absl::FunctionRef<void()> cleanup) {
  if (exits_.size() <= first_exit || state_.is_halted) return;
  const Ref result = result_;
  const std::optional<Pending> error =
      raising() ? std::optional(state_.TakePending()) : std::nullopt;
  const Checkpoint here = state_.Mark();
  for (size_t i = first_exit, end = exits_.size(); i < end; ++i) {
    state_.Restore(exits_[i].heap);
    cleanup();
    if (raising()) state_.TakePending();
    exits_[i].heap = state_.Mark();
  }
  state_.Restore(here);
  result_ = result;
  if (error) state_.Throw(*error);
}

Flow Evaluator::RunTry(NodeId node) {
  const Nodes last = tree_.group(node, 3);
  if (last.empty()) return RunGuarded(node);
  if (is_resuming_ && Pop() == kInElse) return Suspend(RunBlock(last), {kInElse});
  const size_t first_exit = exits_.size();
  const Flow flow = RunGuarded(node);
  if (flow == Flow::kYield) return Suspend(flow, {kInBody});
  // Nothing records the interrupted flow, so the block may stop only on a normal one.
  Suspension* suspension = suspension_;
  if (suspension != nullptr) --suspension->uncertain;
  CleanUpExits(first_exit, [&] { RunBlock(last); });
  if (flow == Flow::kNormal) {
    if (suspension != nullptr) ++suspension->uncertain;
    return Suspend(RunBlock(last), {kInElse});
  }
  const Ref result = result_;
  Pending error = flow == Flow::kRaise ? state_.TakePending() : Pending();
  const Flow own = raising() ? Flow::kRaise : RunBlock(last);
  if (suspension != nullptr) ++suspension->uncertain;
  if (own != Flow::kNormal) return own;
  result_ = result;
  if (flow == Flow::kRaise) state_.Throw(std::move(error));
  return flow;
}

Flow Evaluator::RunGuarded(NodeId node) {
  const Nodes handlers = tree_.group(node, 1);
  if (handlers.empty()) return RunBlock(tree_.group(node, 0));
  const auto run_else = [&] { return Suspend(RunBlock(tree_.group(node, 2)), {kInElse}); };
  if (is_resuming_) {
    const Ref part = Pop();
    if (part == kInElse) return run_else();
    if (part != kInBody) return RunHandler(part.integer(), {});
  }
  state_.Hold();
  const Checkpoint start = state_.Mark();
  const uint64_t possible_raises = state_.possible_raises;
  ++state_.path.catchers;
  const Flow flow = RunBlock(tree_.group(node, 0));
  --state_.path.catchers;
  const Ref result = result_;
  std::optional<Pending> error;
  if (flow == Flow::kRaise && !state_.is_halted) error = state_.TakePending();
  const auto as_seen = [&] {
    result_ = result;
    if (!error) return flow == Flow::kNormal ? run_else() : Suspend(flow, {kInBody});
    state_.Throw(*error);
    return RunHandlers(handlers);
  };
  Flow outcome = Flow::kRaise;
  if (possible_raises == state_.possible_raises || flow == Flow::kYield) {
    outcome = as_seen();
  } else if (!state_.is_halted) {
    // Something unknown may have raised, at any point of the body.
    outcome = Branch(Ref::SomeBool(), as_seen, [&] {
      state_.Merge(start, start.serial);
      return RunAnyHandler(handlers);
    });
  }
  state_.Release();
  return outcome;
}

Flow Evaluator::RunHandlers(Nodes handlers) {
  for (; !handlers.empty(); handlers = handlers.subspan(1)) {
    Pending caught = state_.TakePending();
    const NodeId type = Child(handlers[0], 0);
    const Truth matches =
        type == kNoNode ? Truth::kTrue : machine_.IsInstance(caught.exception, Eval(type));
    if (raising()) break;
    if (matches == Truth::kTrue) return RunHandler(handlers[0], std::move(caught));
    if (matches == Truth::kMaybe) {
      return Branch(
          Ref::SomeBool(), [&] { return RunHandler(handlers[0], caught); },
          [&] {
            state_.Throw(caught);
            return RunHandlers(handlers.subspan(1));
          });
    }
    state_.Throw(std::move(caught));
  }
  return Flow::kRaise;
}

Flow Evaluator::RunHandler(NodeId handler, Pending caught) {
  if (!is_resuming_ && Child(handler, 1) != kNoNode) Store(Child(handler, 1), caught.exception);
  state_.handled.push_back(std::move(caught));
  const Flow flow = RunBlock(tree_.group(handler, 2));
  state_.handled.pop_back();
  return Suspend(flow, {Ref::Int(handler)});
}

Flow Evaluator::RunAnyHandler(Nodes handlers) {
  const auto first = [&] {
    return RunHandler(handlers[0], {.exception = Ref::Unknown(), .is_doubtful = true});
  };
  if (handlers.size() == 1) return first();
  return Branch(Ref::SomeBool(), first, [&] { return RunAnyHandler(handlers.subspan(1)); });
}

Flow Evaluator::RunWith(Nodes items, Nodes body) {
  if (items.empty()) return RunBlock(body);
  const bool is_resumed = is_resuming_;
  const Ref manager = is_resumed ? Pop() : Eval(Child(items[0], 0));
  if (!is_resumed) {
    current_ = items[0];
    const Ref entered = machine_.CallMethod(manager, PY_NAME("__enter__"));
    if (raising()) return Flow::kRaise;
    if (Child(items[0], 1) != kNoNode) Assign(Child(items[0], 1), entered);
  }
  const size_t first_exit = exits_.size();
  const Flow flow = raising() ? Flow::kRaise : RunWith(items.subspan(1), body);
  if (flow == Flow::kYield) return Suspend(flow, {manager});
  const auto leave = [&] {
    machine_.CallMethod(manager, PY_NAME("__exit__"), {Ref::None(), Ref::None(), Ref::None()});
  };
  current_ = items[0];
  CleanUpExits(first_exit, leave);
  if (flow != Flow::kRaise) {
    leave();
    return raising() ? Flow::kRaise : flow;
  }
  const Pending error = state_.TakePending();
  const Ref type = Ref(machine_.TypeOf(error.exception)).Or(Ref::Unknown());
  const Ref swallows =
      machine_.CallMethod(manager, PY_NAME("__exit__"), {type, error.exception, Ref::None()});
  // A generator's manager raises the same exception again, and its first place is the one to show.
  if (raising() && state_.pending.exception == error.exception)
    state_.TakePending();
  else if (raising() || machine_.Test(swallows) == Truth::kTrue)
    return Done();
  state_.Throw(error);
  return Flow::kRaise;
}

}  // namespace sporeport::interpret

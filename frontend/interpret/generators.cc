// Generators, which stop at a `yield` that is a statement or the value of an assignment.

#include <utility>

#include "frontend/interpret/evaluator.h"

namespace sporeport::interpret {

using python::Kind;

Step State::Resume(Generator* generator, Ref sent, Ref thrown) {
  if (raising()) return Step::Done();
  if (generator->is_vague || generator->is_running) return Step::Vague();
  const bool is_expression = generator->expression != python::kNoNode;
  const bool is_new = !is_expression && generator->items == Refs{Ref::None()};
  Touch(generator);
  if (!thrown.is_absent() && (is_new || is_expression)) generator->items.clear();
  if (generator->items.empty()) {
    if (!thrown.is_absent()) machine->Raise(thrown);
    return Step::Done();
  }
  generator->is_running = true;
  Evaluator evaluator(*this, *generator->unit, generator->frame, generator->function);
  const Step step = is_expression ? evaluator.ResumeExpression(generator)
                                  : evaluator.ResumeFunction(generator, sent, thrown);
  generator->is_running = false;
  if (!step.is_item()) {
    Touch(generator);
    generator->items.clear();
    generator->is_vague = step.is_vague();
  }
  return step;
}

Step Evaluator::ResumeFunction(Generator* generator, Ref sent, Ref thrown) {
  Suspension suspension{generator->items, sent, thrown, state_.path.uncertain};
  suspension_ = &suspension;
  is_resuming_ = suspension.stack.back() != Ref::None();
  if (!is_resuming_) suspension.stack.clear();
  const NodeId node = function_->node;
  if (tree_.kind(node) == Kind::kLambda) return Step::Vague();
  Flow flow = RunBlock(tree_.group(node, 4));
  if (flow == Flow::kYield) {
    state_.Touch(generator);
    generator->items = std::move(suspension.stack);
    return Step::Item(result_);
  }
  if (flow == Flow::kNormal) result_ = Ref::None();
  flow = Land(flow == Flow::kNormal ? Flow::kReturn : flow, Flow::kReturn, Flow::kReturn, 0);
  if (suspension.rest.is_absent() || state_.is_halted) {
    return {Step::Type::kDone, flow == Flow::kRaise ? Ref() : result_};
  }
  // Whoever iterates may stop before the exception is reached.
  if (raising()) state_.TakePending();
  return Step::Vague(suspension.rest);
}

Step Evaluator::ResumeExpression(Generator* generator) {
  const Nodes clauses = tree_.children(generator->expression).subspan(1);
  current_ = generator->expression;
  // One iterator for each clause that has started.
  Refs& iterators = generator->items;
  while (!iterators.empty() && !raising()) {
    const Nodes clause = tree_.children(clauses[iterators.size() - 1]);
    const Step step = machine_.Next(iterators.back());
    if (step.is_vague()) return Step::Vague();
    if (step.is_done()) {
      state_.Touch(generator);
      iterators.pop_back();
      continue;
    }
    Assign(clause[0], step.item);
    Truth passes = Truth::kTrue;
    for (size_t i = 2; i < clause.size() && passes == Truth::kTrue; ++i) {
      passes = machine_.Test(Eval(clause[i]));
    }
    if (passes == Truth::kMaybe && !raising()) return Step::Vague();
    if (passes != Truth::kTrue) continue;
    if (iterators.size() == clauses.size())
      return Step::Item(Eval(Child(generator->expression, 0)));
    const Ref inner = machine_.Iterate(Eval(Child(clauses[iterators.size()], 1)));
    state_.Touch(generator);
    iterators.push_back(inner);
  }
  return Step::Done();
}

Ref Evaluator::Pop() {
  const Ref top = suspension_->stack.back();
  suspension_->stack.pop_back();
  return top;
}

Flow Evaluator::Suspend(Flow flow, std::initializer_list<Ref> state) {
  if (flow == Flow::kYield) suspension_->stack.insert(suspension_->stack.end(), state);
  return flow;
}

Flow Evaluator::RunYield(NodeId node) {
  const bool is_resumed = std::exchange(is_resuming_, false);
  if (!is_resumed &&
      (state_.path.uncertain != suspension_->uncertain || !suspension_->rest.is_absent())) {
    result_ = YieldVaguely(node);
    return Flow::kNormal;
  }
  const Ref thrown = std::exchange(suspension_->thrown, {});
  if (tree_.kind(node) == Kind::kYield) {
    result_ = is_resumed ? suspension_->sent.Or(Ref::None()) : Eval(Child(node, 0));
    if (!thrown.is_absent()) machine_.Raise(thrown);
    return is_resumed || raising() ? Flow::kNormal : Flow::kYield;
  }
  const Ref iterator = is_resumed ? Pop() : machine_.Iterate(Eval(Child(node, 0)));
  auto* inner = static_cast<Generator*>(As(iterator, Layout::kGenerator));
  if (inner == nullptr && !thrown.is_absent()) machine_.Raise(thrown);
  const Step step =
      inner == nullptr ? machine_.Next(iterator)
                       : state_.Resume(inner, is_resumed ? suspension_->sent : Ref::None(), thrown);
  if (step.is_vague()) suspension_->rest = step.item;
  result_ = step.is_vague() ? Ref::Unknown() : step.item.Or(Ref::None());
  return step.is_item() && !raising() ? Suspend(Flow::kYield, {iterator}) : Flow::kNormal;
}

Ref Evaluator::YieldVaguely(NodeId node) {
  const Ref value = Eval(Child(node, 0));
  if (suspension_ != nullptr) {
    suspension_->rest =
        machine_.Join(suspension_->rest, tree_.kind(node) == Kind::kYield ? value : Ref::Unknown());
  }
  return Ref::Unknown();
}

}  // namespace sporeport::interpret

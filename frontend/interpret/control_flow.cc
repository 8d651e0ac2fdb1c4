// Branches and loops, on conditions that may not be known.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"

namespace sporeport::interpret {
namespace {

// A loop that may have been left this many times goes on as one of unknown length.
constexpr size_t kMaxExitsOfFor = 64;
constexpr size_t kMaxExitsOfWhile = 4;

}  // namespace

Flow Evaluator::RunIf(NodeId node) {
  const auto run = [&](uint32_t part) {
    return Suspend(RunBlock(tree_.group(node, part)), {Ref::Int(part)});
  };
  if (is_resuming_) return run(Pop().integer());
  const Ref condition = Eval(Child(node, 0));
  current_ = Child(node, 0);
  const Truth truth = machine_.Test(condition);
  if (raising()) return Flow::kRaise;
  if (truth != Truth::kMaybe) return run(truth == Truth::kTrue ? 1 : 2);
  const bool is_number = condition.tag() == Ref::Tag::kSomeInt;
  return Branch(
      is_number ? machine_.Compare(python::Op::kNotEq, condition, Ref::Int(0)) : condition,
      [&] { return run(1); }, [&] { return run(2); });
}

Flow Evaluator::Branch(Ref condition, Body one, Body other) {
  const NodeId test = current_;
  Fork fork(state_, condition.is_vague() ? condition : Ref::SomeBool());
  const Flow first = one();
  const Ref first_result = result_;
  fork.Switch();
  const Flow second = raising() ? Flow::kRaise : other();
  switch (fork.Settle()) {
    case Fork::Survivors::kNeither:
      return Flow::kRaise;
    case Fork::Survivors::kSecond:
      return second;
    case Fork::Survivors::kFirst:
      break;
    case Fork::Survivors::kBoth:
      current_ = test;
      if (first != second || first == Flow::kReturn) machine_.Lose(kWaysDiffer);
      if (first == second) {
        if (state_.Merge(fork.first_end(), fork.floor())) machine_.Lose(kWaysDiffer);
        if (first == Flow::kReturn) result_ = state_.Join(first_result, result_, fork.floor());
        return first;
      }
      // The way that skips less goes on, and the other waits where it arrives.
      if (first > second) {
        Defer(first, first_result, fork.first_end(), fork.floor());
        return second;
      }
      Defer(second, result_, state_.Mark(), fork.floor());
      state_.Restore(fork.first_end());
  }
  result_ = first_result;
  return first;
}

void Evaluator::Defer(Flow flow, Ref value, Checkpoint heap, uint32_t floor) {
  state_.Hold();
  ++state_.path.uncertain;
  exits_.push_back({flow, value, heap, floor, state_.conditions.recorded().size()});
}

Flow Evaluator::Land(Flow flow, Flow kind, Flow arrival, size_t first_exit) {
  for (size_t i = exits_.size(); i-- > first_exit;) {
    if (exits_[i].flow != kind) continue;
    const Exit exit = exits_[i];
    exits_.erase(exits_.begin() + static_cast<ptrdiff_t>(i));
    if (state_.conditions.recorded().size() > exit.condition_count) {
      state_.conditions.Truncate(exit.condition_count);
    }
    if (state_.is_halted) {
      flow = Flow::kRaise;
    } else if (flow == arrival) {
      state_.Merge(exit.heap, exit.floor);
      if (kind == Flow::kReturn) result_ = state_.Join(exit.value, result_, exit.floor);
    } else {
      if (flow == Flow::kRaise) {
        state_.TakePending();
        state_.MayRaise();
      } else {
        Defer(flow, result_, state_.Mark(), exit.floor);
      }
      state_.Restore(exit.heap);
      result_ = exit.value;
      flow = arrival;
    }
    --state_.path.uncertain;
    state_.Release();
  }
  return flow;
}

Flow Evaluator::RunIteration(Nodes body) {
  const size_t first_exit = exits_.size();
  const Flow flow = RunBlock(body);
  return Land(flow == Flow::kContinue ? Flow::kNormal : flow, Flow::kContinue, Flow::kNormal,
              first_exit);
}

Flow Evaluator::RunUnknownTimes(Body iteration) {
  machine_.Lose("the number of iterations is not known");
  machine_.Repeat([&] {
    const uint32_t floor = state_.next_serial;
    const Flow flow = iteration();
    if (flow == Flow::kBreak || flow == Flow::kReturn) Defer(flow, result_, state_.Mark(), floor);
  });
  return Done();
}

Flow Evaluator::EndLoop(Flow flow, size_t first_exit, Nodes otherwise) {
  // The `break` statements in the else block belong to a loop further out.
  std::vector<Exit> breaks;
  const auto own =
      std::stable_partition(exits_.begin() + static_cast<ptrdiff_t>(first_exit), exits_.end(),
                            [](const Exit& exit) { return exit.flow != Flow::kBreak; });
  breaks.assign(own, exits_.end());
  exits_.erase(own, exits_.end());
  flow = flow == Flow::kNormal  ? Suspend(RunBlock(otherwise), {Ref()})
         : flow == Flow::kBreak ? Flow::kNormal
                                : flow;
  if (breaks.empty()) return flow;
  if (flow == Flow::kBreak) {
    Defer(flow, {}, state_.Mark(), breaks[0].floor);
    flow = Flow::kNormal;
  }
  first_exit = exits_.size();
  exits_.insert(exits_.end(), breaks.begin(), breaks.end());
  return Land(flow, Flow::kBreak, Flow::kNormal, first_exit);
}

Flow Evaluator::RunFor(NodeId node) {
  const Nodes body = tree_.group(node, 2);
  const size_t first_exit = exits_.size();
  Ref iterator = is_resuming_ ? Pop() : Eval(Child(node, 1));
  if (!is_resuming_) {
    current_ = Child(node, 1);
    iterator = machine_.Iterate(iterator);
  }
  Flow flow = Flow::kNormal;
  // An absent iterator means that the generator stopped in the else block.
  while (flow == Flow::kNormal && !iterator.is_absent()) {
    if (!is_resuming_) {
      current_ = Child(node, 1);
      const Step step =
          exits_.size() > first_exit + kMaxExitsOfFor ? Step::Vague() : machine_.Next(iterator);
      if (!step.is_item()) {
        flow = step.is_done() ? Done() : RunUnknownTimes([&] {
          Assign(Child(node, 0), step.item);
          return raising() ? Flow::kRaise : RunIteration(body);
        });
        break;
      }
      Assign(Child(node, 0), step.item);
    }
    flow = raising() ? Flow::kRaise : Suspend(RunIteration(body), {iterator});
  }
  return EndLoop(flow, first_exit, tree_.group(node, 3));
}

Flow Evaluator::RunWhile(NodeId node) {
  const Nodes body = tree_.group(node, 1);
  const size_t first_exit = exits_.size();
  const bool is_in_else = is_resuming_ && Pop().is_absent();
  Flow flow = Flow::kNormal;
  while (flow == Flow::kNormal && !is_in_else) {
    if (!is_resuming_) {
      const Truth truth = machine_.Test(Eval(Child(node, 0)));
      current_ = Child(node, 0);
      if (raising() || truth == Truth::kFalse) {
        flow = Done();
        break;
      }
      if (truth == Truth::kMaybe || exits_.size() > first_exit + kMaxExitsOfWhile) {
        flow = RunUnknownTimes([&] {
          const Flow inner = RunIteration(body);
          if (inner == Flow::kNormal) Eval(Child(node, 0));
          return raising() ? Flow::kRaise : inner;
        });
        break;
      }
    }
    flow = Suspend(RunIteration(body), {Ref::None()});
  }
  return EndLoop(flow, first_exit, tree_.group(node, 2));
}

}  // namespace sporeport::interpret

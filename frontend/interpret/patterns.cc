// The `match` statement.

#include <algorithm>

#include "frontend/interpret/evaluator.h"

namespace sporeport::interpret {
namespace {

using python::Kind;
using python::kNoNode;

Truth Both(Truth a, Truth b) { return a == Truth::kTrue || b == Truth::kFalse ? b : a; }

}  // namespace

Flow Evaluator::RunCases(Ref subject, Nodes cases) {
  const auto run = [&](NodeId one) {
    return Suspend(RunBlock(tree_.group(one, 2)), {Ref::Int(one)});
  };
  if (is_resuming_) return run(Pop().integer());
  for (; !cases.empty(); cases = cases.subspan(1)) {
    Truth matches = Match(Child(cases[0], 0), subject);
    const auto guard = [&] { return Ref::Bool(machine_.Test(Eval(Child(cases[0], 1)))); };
    if (matches != Truth::kFalse && Child(cases[0], 1) != kNoNode) {
      matches = machine_.Test(matches == Truth::kTrue ? guard() : machine_.Either(guard, [] {
        return Ref::Bool(false);
      }));
    }
    if (raising()) break;
    if (matches == Truth::kTrue) return run(cases[0]);
    if (matches == Truth::kMaybe) {
      return Branch(
          Ref::SomeBool(), [&] { return run(cases[0]); },
          [&] { return RunCases(subject, cases.subspan(1)); });
    }
  }
  return Done();
}

Truth Evaluator::Match(NodeId pattern, Ref subject) {
  const Nodes parts = tree_.children(pattern);
  switch (tree_.kind(pattern)) {
    case Kind::kMatchValue: {
      const Ref value = Eval(parts[0]);
      const bool is_singleton = value.is_none() || value.is_bool();
      return machine_.Test(
          machine_.Compare(is_singleton ? python::Op::kIs : python::Op::kEq, subject, value));
    }
    case Kind::kMatchAs:
    case Kind::kMatchStar: {
      const bool has_inner = parts.size() == 2 && parts[0] != kNoNode;
      const Truth matches = has_inner ? Match(parts[0], subject) : Truth::kTrue;
      if (matches != Truth::kFalse && parts.back() != kNoNode) Store(parts.back(), subject);
      return matches;
    }
    case Kind::kMatchOr:
      for (const NodeId choice : parts) {
        const Truth matches = Match(choice, subject);
        if (matches == Truth::kTrue) return matches;
        if (matches == Truth::kMaybe) return BindUnknown(pattern);
      }
      return Truth::kFalse;
    default:
      break;
  }
  if (subject.is_unknown() || (subject.is_object() && subject.object()->is_vague)) {
    return BindUnknown(pattern);
  }
  if (tree_.kind(pattern) == Kind::kMatchSequence) return MatchSequence(pattern, subject);
  if (tree_.kind(pattern) == Kind::kMatchMapping) return MatchMapping(pattern, subject);
  return MatchClass(pattern, subject);
}

Truth Evaluator::MatchSequence(NodeId pattern, Ref subject) {
  if (AsSequence(subject) == nullptr && As(subject, Layout::kRange) == nullptr)
    return Truth::kFalse;
  const std::optional<Refs> items = machine_.Items(subject);
  if (!items) return BindUnknown(pattern);
  const Nodes parts = tree_.children(pattern);
  const size_t star =
      std::ranges::find(parts, Kind::kMatchStar, [&](NodeId part) { return tree_.kind(part); }) -
      parts.begin();
  if (star == parts.size() ? items->size() != star : items->size() + 1 < parts.size()) {
    return Truth::kFalse;
  }
  const size_t extra = items->size() + 1 - parts.size();
  Truth all = Truth::kTrue;
  for (size_t i = 0; i < parts.size() && all != Truth::kFalse; ++i) {
    all =
        Both(all, Match(parts[i], i == star ? machine_.NewList(std::span(*items).subspan(i, extra))
                                            : (*items)[i < star ? i : i + extra - 1]));
  }
  return all;
}

Truth Evaluator::MatchMapping(NodeId pattern, Ref subject) {
  if (As(subject, Layout::kDict) == nullptr) return Truth::kFalse;
  Object* rest = machine_.NewDict();
  machine_.DictUpdate(rest, subject);
  const Nodes pairs = tree_.group(pattern, 0);
  Truth all = Truth::kTrue;
  for (size_t i = 0; i < pairs.size() && all != Truth::kFalse; i += 2) {
    const Ref value = machine_.DictPop(rest, Eval(pairs[i]));
    if (rest->is_vague) return BindUnknown(pattern);
    all = value.is_absent() ? Truth::kFalse : Both(all, Match(pairs[i + 1], value));
  }
  if (all != Truth::kFalse && Child(pattern, 1) != kNoNode) Store(Child(pattern, 1), rest);
  return all;
}

Truth Evaluator::MatchClass(NodeId pattern, Ref subject) {
  const Ref type = Eval(Child(pattern, 0));
  Truth all = machine_.IsInstance(subject, type);
  if (all == Truth::kMaybe) return BindUnknown(pattern);
  const Nodes parts = tree_.children(pattern).subspan(1);
  for (size_t i = 0; i < parts.size() && all != Truth::kFalse; ++i) {
    if (tree_.kind(parts[i]) == Kind::kKeyword) {
      const Ref value = machine_.FindAttr(subject, tree_[parts[i]].name);
      all = value.is_absent() ? Truth::kFalse : Both(all, Match(Child(parts[i], 0), value));
    } else if (AsClass(type) != nullptr && AsClass(type)->serial < state_.plain_limit) {
      all = Both(all, Match(parts[i], subject));
    } else {
      const Object* names = AsSequence(machine_.FindAttr(type, PY_NAME("__match_args__")));
      if (names == nullptr || i >= names->items.size() || !names->items[i].is_str()) {
        return BindUnknown(pattern);
      }
      all = Both(all, Match(parts[i], machine_.GetAttr(subject, names->items[i].name())));
    }
  }
  return all;
}

Truth Evaluator::BindUnknown(NodeId pattern) {
  if (tree_.kind(pattern) == Kind::kIdentifier) Store(pattern, Ref::Unknown());
  for (const NodeId part : tree_.children(pattern)) BindUnknown(part);
  return Truth::kMaybe;
}

}  // namespace sporeport::interpret

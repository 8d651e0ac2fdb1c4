// Evaluates expressions.

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"

namespace sporeport::interpret {

using python::Kind;
using python::kNoNode;
using python::Op;

Ref Evaluator::Eval(NodeId node) {
  const python::Node& syntax = tree_[node];
  if (raising()) return Ref::Unknown();
  if (syntax.kind == Kind::kName) return Load(node);
  if ((--state_.steps_left < 0 || state_.IsStackFull()) && !machine_.Spend(0))
    return Ref::Unknown();
  const Nodes parts = tree_.children(node);
  switch (syntax.kind) {
    case Kind::kAbsent:
    case Kind::kNone:
      return Ref::None();
    case Kind::kTrue:
    case Kind::kFalse:
      return Ref::Bool(syntax.kind == Kind::kTrue);
    case Kind::kEllipsis:
      return machine_.ellipsis();
    case Kind::kInt:
    case Kind::kFloat:
    case Kind::kString:
      return Literal(node);
    case Kind::kFString:
      return EvalFormatString(node);
    case Kind::kAttribute: {
      const Ref owner = Eval(parts[0]);
      current_ = node;
      return machine_.GetAttr(owner, syntax.name);
    }
    case Kind::kCall:
      return EvalCall(node);
    case Kind::kSubscript:
    case Kind::kBinOp: {
      const Ref left = Eval(parts[0]);
      const Ref right = Eval(parts[1]);
      current_ = node;
      return syntax.kind == Kind::kBinOp ? machine_.Binary(syntax.op, left, right)
                                         : machine_.GetItem(left, right);
    }
    case Kind::kUnaryOp: {
      const Ref operand = Eval(parts[0]);
      current_ = node;
      return machine_.Unary(syntax.op, operand);
    }
    case Kind::kBoolOp:
      return EvalBoolOp(syntax.op, parts);
    case Kind::kCompare:
      return EvalComparisons(node, Eval(parts[0]), parts.subspan(1));
    case Kind::kIfExp:
      return EvalConditional(node);
    case Kind::kNamedExpr: {
      const Ref value = Eval(parts[1]);
      Store(parts[0], value);
      return value;
    }
    case Kind::kTuple:
      return EvalSequence(machine_.types().tuple, parts);
    case Kind::kList:
      return EvalSequence(machine_.types().list, parts);
    case Kind::kSlice:
      return machine_.New(machine_.types().slice,
                          {{Eval(parts[0]), Eval(parts[1]), Eval(parts[2])}});
    case Kind::kSet: {
      const Object* items = EvalSequence(machine_.types().list, parts).object();
      Object* set = machine_.NewSet();
      set->is_vague = items->is_vague;
      for (const Ref item : items->items) machine_.DictSet(set, item);
      return set;
    }
    case Kind::kDict:
      return EvalDict(node);
    case Kind::kListComp:
    case Kind::kSetComp:
    case Kind::kDictComp:
    case Kind::kGenerator:
      return EvalComprehension(node);
    case Kind::kLambda:
      return MakeFunction(node);
    case Kind::kYield:
    case Kind::kYieldFrom:
      return YieldVaguely(node);
    default:
      return Ref::Unknown();
  }
}

Ref Evaluator::Literal(NodeId node) {
  uint32_t& index = unit_.literal_of[node];
  if (index != 0) return unit_.literals[index];
  Ref value;
  if (tree_.kind(node) == Kind::kInt) {
    const std::optional<int64_t> number = IntValue(tree_, node);
    value = number ? Ref::Int(*number) : Ref::SomeInt();
  } else if (tree_.kind(node) == Kind::kFloat) {
    value = Ref::Float(FloatValue(tree_, node).value_or(0));
  } else if (const std::string_view text = tree_.text(node);
             text.size() > 1 && (text[0] == '\'' || text[0] == '"') &&
             text.find(text[0], 1) == text.size() - 1 && text.find('\\') == text.npos) {
    value = Ref::Str(text.substr(1, text.size() - 2));
  } else {
    const std::optional<std::string> decoded = StringValue(tree_, node);
    value = decoded ? Ref::Str(*decoded) : Ref::SomeStr();
  }
  index = unit_.literals.size();
  return unit_.literals.emplace_back(value);
}

Ref Evaluator::EvalBoolOp(Op op, Nodes operands) {
  for (; operands.size() > 1; operands = operands.subspan(1)) {
    const Ref left = Eval(operands[0]);
    const Truth truth = machine_.Test(left);
    if (truth == TruthOf(op == Op::kOr)) return left;
    if (truth != Truth::kMaybe) continue;
    Ref right;
    const Ref joined = machine_.Either([&] { return left; },
                                       [&] { return right = EvalBoolOp(op, operands.subspan(1)); });
    const Class* boolean = machine_.types().boolean;
    if (machine_.TypeOf(left) == boolean && machine_.TypeOf(right) == boolean) {
      return state_.Combine(op, left, right);
    }
    return joined;
  }
  return Eval(operands[0]);
}

Ref Evaluator::EvalComparisons(NodeId node, Ref left, Nodes comparisons) {
  const Ref right = Eval(Child(comparisons[0], 0));
  current_ = node;
  const Ref first = machine_.Compare(tree_[comparisons[0]].op, left, right);
  if (comparisons.size() == 1) return first;
  const Truth truth = machine_.Test(first);
  if (truth == Truth::kFalse) return first;
  Ref rest;
  const auto evaluate_rest = [&] {
    return rest = EvalComparisons(node, right, comparisons.subspan(1));
  };
  if (truth == Truth::kTrue) return evaluate_rest();
  machine_.Either([&] { return first; }, evaluate_rest);
  return state_.Combine(Op::kAnd, first, rest);
}

Ref Evaluator::EvalConditional(NodeId node) {
  const Truth truth = machine_.Test(Eval(Child(node, 1)));
  if (truth != Truth::kMaybe) return Eval(Child(node, truth == Truth::kTrue ? 0 : 2));
  current_ = Child(node, 1);
  machine_.Lose(kWaysDiffer);
  return machine_.Either([&] { return Eval(Child(node, 0)); },
                         [&] { return Eval(Child(node, 2)); });
}

Ref Evaluator::EvalSequence(Class* type, Nodes elements) {
  Arguments items;
  EvalArguments(elements, items);
  return items.is_vague ? machine_.NewVague(type) : machine_.New(type, items.positional);
}

Ref Evaluator::EvalDict(NodeId node) {
  const Nodes parts = tree_.children(node);
  Object* dict = machine_.NewDict();
  dict->items.reserve(parts.size());
  for (size_t i = 0; i < parts.size(); i += 2) {
    const Ref key = Eval(parts[i]);
    const Ref value = Eval(parts[i + 1]);
    parts[i] == kNoNode ? machine_.DictUpdate(dict, value) : machine_.DictSet(dict, key, value);
  }
  return dict;
}

void Evaluator::EvalArguments(Nodes nodes, Arguments& arguments) {
  for (const NodeId node : nodes) {
    const python::Node& syntax = tree_[node];
    if (syntax.kind == Kind::kStarred) {
      const std::optional<Refs> items = machine_.Items(Eval(Child(node, 0)));
      arguments.is_vague |= !items;
      if (items)
        arguments.positional.insert(arguments.positional.end(), items->begin(), items->end());
    } else if (syntax.kind != Kind::kKeyword) {
      arguments.positional.push_back(Eval(node));
    } else if (!syntax.name.empty()) {
      arguments.keywords.push_back({syntax.name, Eval(Child(node, 0))});
    } else {
      const Ref mapping = Eval(Child(node, 0));
      Object* dict = As(mapping, Layout::kDict);
      if (dict == nullptr) machine_.DictUpdate(dict = machine_.NewDict(), mapping);
      arguments.is_vague |= dict->is_vague;
      for (size_t entry = 0; entry < dict->entry_count(); ++entry) {
        const Ref key = Unbox(dict->key(entry));
        arguments.is_vague |= !key.is_str();
        if (key.is_str()) arguments.keywords.push_back({key.name(), dict->entry_value(entry)});
      }
    }
  }
}

Ref Evaluator::EvalCall(NodeId node) {
  const Nodes parts = tree_.children(node);
  Arguments arguments;
  Ref callee;
  if (tree_.kind(parts[0]) == Kind::kAttribute) {
    const Ref owner = Eval(Child(parts[0], 0));
    bool is_unbound = false;
    current_ = parts[0];
    callee = state_.FindAttribute(owner, tree_[parts[0]].name, &is_unbound);
    if (callee.is_absent()) callee = state_.MissingAttribute(owner, tree_[parts[0]].name);
    // A method that is not known may change a container that it is called on.
    const Object* object = owner.object();
    if (is_unbound ||
        (callee.is_unknown() && object != nullptr && object->layout >= Layout::kList &&
         object->layout <= Layout::kSet && object->dict == nullptr)) {
      arguments.positional.push_back(owner);
    }
  } else {
    callee = Eval(parts[0]);
  }
  EvalArguments(parts.subspan(1), arguments);
  current_ = node;
  const Args args{arguments.positional, arguments.keywords};
  if (raising()) return Ref::Unknown();
  if (arguments.is_vague) {
    machine_.Lose("the number of arguments is not known");
    // The body that is skipped may be one that sets attributes.
    const Object* method = As(callee, Layout::kMethod);
    if (tree_[parts[0]].name == PY_NAME("__init__") && method != nullptr &&
        method->items[1].is_object()) {
      machine_.MakeVague(machine_.DictOf(method->items[1].object()));
    }
    return machine_.CallUnknown(args);
  }
  if (callee == Ref::Unknown() && state_.notes_losses) {
    constexpr size_t kMaxQuoted = 60;
    machine_.Lose(absl::StrCat("'", tree_.text(parts[0]).substr(0, kMaxQuoted), "' is not known"));
  }
  return machine_.Call(callee, args);
}

Ref Evaluator::EvalComprehension(NodeId node) {
  const Nodes parts = tree_.children(node);
  const Types& types = machine_.types();
  switch (tree_.kind(node)) {
    case Kind::kListComp: {
      Object* list = machine_.NewList();
      RunClauses(parts.subspan(1), [&] { machine_.Append(list, Eval(parts[0])); });
      return list;
    }
    case Kind::kSetComp: {
      Object* set = machine_.NewSet();
      RunClauses(parts.subspan(1), [&] { machine_.DictSet(set, Eval(parts[0])); });
      return set;
    }
    case Kind::kDictComp: {
      Object* dict = machine_.NewDict();
      RunClauses(parts.subspan(2), [&] {
        const Ref key = Eval(parts[0]);
        machine_.DictSet(dict, key, Eval(parts[1]));
      });
      return dict;
    }
    default: {
      const Ref iterator = machine_.Iterate(Eval(Child(parts[1], 1)));
      auto* generator = state_.Allocate<Generator>(types.generator, Layout::kGenerator);
      generator->unit = &unit_;
      generator->function = function_;
      generator->frame = frame_;
      generator->expression = node;
      generator->items = {iterator};
      frame_->is_captured = true;
      return generator;
    }
  }
}

void Evaluator::RunClauses(Nodes clauses, absl::FunctionRef<void()> emit) {
  if (clauses.empty()) return emit();
  const Nodes parts = tree_.children(clauses[0]);
  const Ref iterator = machine_.Iterate(Eval(parts[1]));
  for (Step step = machine_.Next(iterator); !step.is_done(); step = machine_.Next(iterator)) {
    const auto run = [&] {
      Assign(parts[0], step.item);
      RunConditions(parts.subspan(2), [&] { RunClauses(clauses.subspan(1), emit); });
    };
    if (step.is_vague()) return machine_.Repeat(run);
    run();
  }
}

void Evaluator::RunConditions(Nodes conditions, absl::FunctionRef<void()> body) {
  if (conditions.empty()) return body();
  const Truth truth = machine_.Test(Eval(conditions[0]));
  const auto rest = [&] {
    RunConditions(conditions.subspan(1), body);
    return Ref();
  };
  if (truth == Truth::kTrue) rest();
  if (truth == Truth::kMaybe) machine_.Either(rest, [] { return Ref(); });
}

}  // namespace sporeport::interpret

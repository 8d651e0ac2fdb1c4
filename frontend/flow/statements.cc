// Control flow.

#include "frontend/flow/annotations.h"
#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::Op;

// A loop's body is evaluated until nothing changes, but not more often than this.
constexpr int kMaxPasses = 32;

}  // namespace

Evaluator::Evaluator(Solver& solver, AnalysisContext context, std::span<const Value> arguments)
    : solver_(solver),
      kinds_(solver.kinds()),
      index_(solver.index()),
      catalog_(rules::Catalog::Get()),
      context_(context),
      arguments_(arguments.begin(), arguments.end()),
      function_(solver.function(context.function())),
      file_(function_.site.file),
      tree_(solver.project().file(file_).tree),
      scopes_(solver.project().file(file_).scopes),
      facts_(solver.facts(file_)),
      mark_{solver},
      variables_(kinds_, mark_, scopes_.scopes()[function_.scope].symbols.size(), arguments) {}

Summary Evaluator::Run() {
  const NodeId node = function_.site.node;
  const python::Scope& scope = scopes_.scopes()[function_.scope];
  if (tree_.kind(node) == Kind::kFunctionDef && !arguments_.empty())
    Record(tree_.group(node, 2)[0], arguments_[0]);
  for (size_t slot = 0; slot < arguments_.size(); ++slot) {
    if (scopes_.symbols()[scope.symbols[slot]].is_captured) {
      solver_.Store(CellOf(scope.symbols[slot]), arguments_[slot]);
    }
  }
  if (tree_.kind(node) == Kind::kLambda) {
    Return(Eval(tree_.child(node, 1)));
  } else {
    ExecuteAll(tree_.kind(node) == Kind::kModule ? tree_.children(node) : tree_.group(node, 4));
  }
  if (is_reachable()) Return({kinds_.none});
  if (scope.is_generator) result_ = kinds_.IterableOf(yielded_);
  // A function that only raises is there to be overridden.
  if (!has_returned_ && !scope.is_generator) result_ = kinds_.outside;
  return {result_, variables_.Finish()};
}

void Evaluator::Return(const Operand& result) {
  has_returned_ = true;
  result_ = kinds_.Join(result_, result.value);
  variables_.Leave(result.alias);
  variables_.state() = {};
}

void Evaluator::ExecuteAll(std::span<const NodeId> statements) {
  for (const NodeId statement : statements) {
    if (!is_reachable()) return;
    Execute(statement);
  }
}

void Evaluator::Execute(NodeId statement) {
  const std::span<const NodeId> children = tree_.children(statement);
  switch (tree_.kind(statement)) {
    case Kind::kAssign:
      return ExecuteAssign(statement);
    case Kind::kAugAssign:
      return ExecuteAugAssign(statement);
    case Kind::kAnnAssign:
      if (children[2] != kNoNode) Assign(children[0], Eval(children[2]));
      return;
    case Kind::kIf:
      return ExecuteIf(statement);
    case Kind::kFor:
    case Kind::kWhile:
      return ExecuteLoop(statement);
    case Kind::kTry:
      return ExecuteTry(statement);
    case Kind::kMatch:
      return ExecuteMatch(statement);
    case Kind::kFunctionDef:
    case Kind::kClassDef:
      return ExecuteDefinition(statement);
    case Kind::kImport:
    case Kind::kImportFrom:
      return ExecuteImport(statement);
    case Kind::kWith:
      for (const NodeId item : tree_.children(children[0])) {
        const Value manager = Eval(tree_.child(item, 0)).value;
        if (tree_.child(item, 1) != kNoNode)
          Assign(tree_.child(item, 1), {manager == kinds_.foreign ? manager : kinds_.lost});
      }
      return ExecuteAll(tree_.children(children[1]));
    case Kind::kReturn:
      return Return(children[0] == kNoNode ? Operand{kinds_.none} : Eval(children[0]));
    case Kind::kBreak:
    case Kind::kContinue:
      if (!loops_.empty()) {
        Loop& loop = loops_.back();
        (tree_.kind(statement) == Kind::kBreak ? loop.breaks : loop.continues)
            .Merge(variables_.state(), kinds_);
      }
      variables_.state() = {};
      return;
    case Kind::kGlobal:
    case Kind::kNonlocal:
    case Kind::kTypeAlias:
      return;
    default:
      for (const NodeId child : children) {
        if (child != kNoNode) Eval(child);
      }
      if (tree_.kind(statement) == Kind::kAssert) Narrow(children[0], true);
      if (tree_.kind(statement) == Kind::kRaise) variables_.state() = {};
  }
}

void Evaluator::ExecuteIf(NodeId statement) {
  const NodeId test = tree_.child(statement, 0);
  Eval(test);
  State other = variables_.state();
  Narrow(test, true);
  ExecuteAll(tree_.group(statement, 1));
  std::swap(other, variables_.state());
  Narrow(test, false);
  ExecuteAll(tree_.group(statement, 2));
  variables_.Merge(other);
}

void Evaluator::ExecuteLoop(NodeId statement) {
  const bool is_for = tree_.kind(statement) == Kind::kFor;
  const NodeId head = tree_.child(statement, is_for ? 1 : 0);
  const Operand element = is_for ? Iterate(head) : Operand();
  loops_.emplace_back();
  const bool is_inner = loops_.size() > 1;
  if (is_inner) variables_.Merge(loop_entries_[statement]);
  State entry = variables_.state();
  bool has_grown = true;
  for (int pass = 0; has_grown && pass < kMaxPasses; ++pass) {
    if (is_for) {
      Assign(tree_.child(statement, 0), element);
    } else {
      Eval(head);
      Narrow(head, true);
    }
    ExecuteAll(tree_.group(statement, is_for ? 2 : 1));
    variables_.Merge(loops_.back().continues);
    has_grown = entry.Merge(variables_.state(), kinds_);
    variables_.state() = entry;
  }
  if (has_grown) mark_({file_, statement}, kUnsettled);
  if (is_inner) loop_entries_[statement] = entry;
  const State breaks = std::move(loops_.back().breaks);
  loops_.pop_back();
  ExecuteAll(tree_.group(statement, is_for ? 3 : 2));
  variables_.Merge(breaks);
}

void Evaluator::ExecuteTry(NodeId statement) {
  State interrupted = variables_.state();
  ExecuteAll(tree_.group(statement, 0));
  interrupted.Merge(variables_.state(), kinds_);
  ExecuteAll(tree_.group(statement, 2));
  for (const NodeId handler : tree_.group(statement, 1)) {
    const State done = std::exchange(variables_.state(), interrupted);
    if (tree_.child(handler, 0) != kNoNode) Eval(tree_.child(handler, 0));
    if (tree_.child(handler, 1) != kNoNode) AssignName(tree_.child(handler, 1), {kinds_.foreign});
    ExecuteAll(tree_.group(handler, 2));
    variables_.Merge(done);
  }
  const bool goes_on = is_reachable();
  if (!goes_on) variables_.state() = std::move(interrupted);
  ExecuteAll(tree_.group(statement, 3));
  if (!goes_on) variables_.state() = {};
}

void Evaluator::ExecuteMatch(NodeId statement) {
  const Operand subject = Eval(tree_.child(statement, 0));
  const State entry = variables_.state();
  for (const NodeId branch : tree_.children(statement).subspan(1)) {
    const State done = std::exchange(variables_.state(), entry);
    BindPattern(tree_.child(branch, 0), subject);
    if (tree_.child(branch, 1) != kNoNode) Eval(tree_.child(branch, 1));
    ExecuteAll(tree_.group(branch, 2));
    variables_.Merge(done);
  }
}

void Evaluator::BindPattern(NodeId pattern, const Operand& subject) {
  if (tree_.kind(pattern) == Kind::kIdentifier) return AssignName(pattern, subject);
  if (tree_.kind(pattern) == Kind::kName || tree_.kind(pattern) == Kind::kAttribute) {
    Eval(pattern);
    return;
  }
  const Value part = tree_.kind(pattern) == Kind::kMatchAs || tree_.kind(pattern) == Kind::kMatchOr
                         ? subject.value
                         : kinds_.Join(kinds_.ElementOf(subject.value), kinds_.lost);
  for (const NodeId child : tree_.children(pattern)) BindPattern(child, {part, subject.alias});
}

void Evaluator::ExecuteDefinition(NodeId statement) {
  for (const NodeId decorator : tree_.group(statement, 0)) Eval(decorator);
  if (tree_.kind(statement) == Kind::kClassDef) {
    for (const NodeId base : tree_.group(statement, 2)) Eval(base);
    const State before = variables_.state();
    ExecuteAll(tree_.group(statement, 3));
    if (!is_reachable()) variables_.state() = before;
    return AssignName(statement,
                      {kinds_.Make(ValueKind::kClass, 0, index_.ClassAt({file_, statement}))});
  }
  for (const NodeId parameter : tree_.group(statement, 2)) {
    if (tree_.child(parameter, 1) != kNoNode) Eval(tree_.child(parameter, 1));
  }
  // Decorators are taken to keep a function's meaning.
  AssignName(statement, {solver_.Define(solver_.FunctionAt({file_, statement}), context_)});
}

void Evaluator::ExecuteImport(NodeId statement) {
  for (const NodeId alias : tree_.children(statement)) {
    const python::SymbolId symbol = scopes_.SymbolOf(alias);
    if (symbol == python::kNoSymbol) continue;
    const python::Target& target = solver_.project().TargetOf(file_, symbol);
    if (target.type != python::Target::Type::kVariable || target.file != file_ ||
        target.symbol != symbol)
      continue;
    AssignName(alias, {solver_.ValueOf(solver_.project().TargetOfAlias(file_, alias), context_)});
  }
}

void Evaluator::Narrow(NodeId test, bool outcome) {
  const std::span<const NodeId> children = tree_.children(test);
  const Kind kind = tree_.kind(test);
  if (kind == Kind::kUnaryOp && tree_[test].op == Op::kNot) return Narrow(children[0], !outcome);
  if (kind == Kind::kBoolOp && outcome == (tree_[test].op == Op::kAnd)) {
    for (const NodeId operand : children) Narrow(operand, outcome);
    return;
  }
  if (kind == Kind::kCall && children.size() > 1 && SlotOf(children[1]) != Variables::kNoSlot) {
    const std::string_view callee = tree_[children[0]].name.text();
    if (callee == "isinstance" && children.size() == 3)
      NarrowToType(SlotOf(children[1]), facts_.values[children[2]], outcome);
    if (callee == "is_tensor")
      NarrowToType(
          SlotOf(children[1]),
          solver_.ValueOf({python::Target::Type::kExternal, 0, 0, Name("torch.Tensor")}, context_),
          outcome);
    return;
  }

  NodeId subject = test;
  bool is_none = false;
  if (kind == Kind::kCompare && children.size() == 2 &&
      tree_.kind(tree_.child(children[1], 0)) == Kind::kNone) {
    subject = children[0];
    is_none = outcome == (tree_[children[1]].op == Op::kIs || tree_[children[1]].op == Op::kEq);
  } else if (!outcome) {
    return;
  }
  const uint32_t slot = SlotOf(subject);
  if (slot == Variables::kNoSlot) return;
  const Value value = variables_.value(slot);
  // A caller outside may have put something where the tree only ever has None.
  variables_.SetValue(slot, is_none                ? kinds_.none
                            : value == kinds_.none ? kinds_.outside
                                                   : kinds_.Select(value, [&](Value one) {
                                                       return one != kinds_.none;
                                                     }));
}

void Evaluator::NarrowToType(uint32_t slot, Value types, bool outcome) {
  Value instances = Value::kNothing;
  bool is_complete = true;
  for (const Value type : kinds_.alternatives(
           kinds_.MayBe(types, KindsOf(ValueKind::kSequence)) ? kinds_.ElementOf(types) : types)) {
    const Value instance = InstanceOf(solver_, type);
    is_complete &= instance != Value::kNothing;
    instances = kinds_.Join(instances, instance);
  }
  const auto surely_is = [&](Value one) {
    return std::ranges::any_of(kinds_.alternatives(instances), [&](Value instance) {
      if (instance == kinds_.tensor) return kinds_.MayBe(one, kTensorKinds);
      if (instance == kinds_.integer && one == kinds_.boolean) return true;
      if (kinds_.kind(one) != kinds_.kind(instance)) return false;
      if (kinds_.kind(one) == ValueKind::kSequence)
        return kinds_.sequence(one).type == kinds_.sequence(instance).type;
      return kinds_.kind(one) != ValueKind::kObject || one == instance;
    });
  };
  const Value value = variables_.value(slot);
  if (value == Value::kNothing) return;
  if (!outcome) {
    const Value rest = kinds_.Select(value, [&](Value one) { return !surely_is(one); });
    variables_.SetValue(slot, rest == Value::kNothing ? kinds_.outside : rest);
  } else if (is_complete && instances != Value::kNothing) {
    Value kept = kinds_.Select(value, surely_is);
    if (kept != Value::kNothing &&
        !kinds_.MayBe(value, KindsOf(ValueKind::kUnknown, ValueKind::kObject))) {
      return variables_.SetValue(slot, kept);
    }
    for (Value instance : kinds_.alternatives(instances)) {
      if (kinds_.Has(value, kinds_.data) && kinds_.kind(instance) == ValueKind::kSequence) {
        instance = kinds_.Repeated(kinds_.sequence(instance).type, kinds_.data);
      }
      kept = kinds_.Join(kept, instance);
    }
    // Objects stay, as they may be of a subclass, and know their contents.
    const bool keeps_objects = kinds_.MayBe(instances, KindsOf(ValueKind::kObject)) &&
                               kinds_.Has(instances, kinds_.any_module);
    const auto is_object = [&](Value one) { return kinds_.kind(one) == ValueKind::kObject; };
    variables_.SetValue(slot,
                        keeps_objects ? kinds_.Join(kept, kinds_.Select(value, is_object)) : kept);
  }
}

}  // namespace sporeport::flow

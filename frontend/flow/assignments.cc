// Reading and binding variables, and the writes that statements make.

#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::Target;

constexpr Alias kOnHeap{.same = Alias::kHeap};

bool IsDisplay(const python::Tree& tree, NodeId node) {
  return (tree.kind(node) == Kind::kTuple || tree.kind(node) == Kind::kList) &&
         std::ranges::none_of(tree.children(node),
                              [&](NodeId item) { return tree.kind(item) == Kind::kStarred; });
}

}  // namespace

uint32_t Evaluator::SlotOf(NodeId name) const {
  const python::SymbolId id = scopes_.SymbolOf(name);
  if (id == python::kNoSymbol) return Variables::kNoSlot;
  const python::Symbol& symbol = scopes_.symbols()[id];
  // A global that functions use may change under any call.
  const bool is_shared_global =
      symbol.scope == python::kModuleScope && (symbol.is_captured || symbol.bindings.empty());
  return symbol.scope == function_.scope && !is_shared_global ? symbol.slot : Variables::kNoSlot;
}

CellKey Evaluator::CellOf(python::SymbolId symbol) const {
  const NodeId home = scopes_.scopes()[scopes_.symbols()[symbol].scope].node;
  if (tree_.kind(home) == Kind::kModule || tree_.kind(home) == Kind::kClassDef)
    return CellKey::Static(file_, symbol);
  return CellKey::Captured(context_.Filter(solver_.FunctionAt({file_, home})).value_or(context_),
                           symbol);
}

Operand Evaluator::Load(NodeId name) {
  const python::SymbolId symbol = scopes_.SymbolOf(name);
  const Target& target = solver_.project().TargetOf(file_, symbol);
  const bool is_own =
      target.type == Target::Type::kVariable && target.file == file_ && target.symbol == symbol;
  const uint32_t slot = is_own ? SlotOf(name) : Variables::kNoSlot;
  if (slot != Variables::kNoSlot &&
      (variables_.value(slot) != Value::kNothing || !scopes_.symbols()[symbol].is_captured)) {
    if (variables_.IsStale(slot) && !IsMetadataUse(tree_, name)) variables_.Read(slot);
    return {variables_.value(slot), variables_.AliasOf(slot)};
  }
  const Value value =
      is_own ? solver_.Read(CellOf(symbol), context_) : solver_.ValueOf(target, context_);
  return {value, kinds_.MayHoldTensor(value) ? kOnHeap : Alias()};
}

void Evaluator::AssignName(NodeId name, const Operand& operand) {
  const python::SymbolId symbol = scopes_.SymbolOf(name);
  const uint32_t slot = SlotOf(name);
  if (slot == Variables::kNoSlot) {
    variables_.Hold(Variables::kNoSlot, operand.alias);
  } else {
    variables_.Bind(slot, operand.value, operand.alias);
  }
  if (slot == Variables::kNoSlot || scopes_.symbols()[symbol].is_captured ||
      function_.scope == python::kModuleScope) {
    solver_.Store(CellOf(symbol), operand.value);
  }
}

void Evaluator::Assign(NodeId target, const Operand& operand) {
  switch (tree_.kind(target)) {
    case Kind::kName:
      Record(target, operand.value);
      return AssignName(target, operand);
    case Kind::kAttribute: {
      Record(target, operand.value);
      const Value receiver = Eval(tree_.child(target, 0)).value;
      return AssignAttribute(receiver, tree_[target].name, operand);
    }
    case Kind::kSubscript:
      return AssignItem(target, operand);
    case Kind::kStarred:
      return Assign(tree_.child(target, 0), {kinds_.ListOf(operand.value), operand.alias});
    default:
      return AssignItems(target, operand);
  }
}

void Evaluator::AssignItems(NodeId target, const Operand& operand) {
  const Value items = kinds_.AsSequence(SequenceType::kTuple, Contents(operand.value));
  bool is_after_star = false;
  for (size_t i = 0; const NodeId item : tree_.children(target)) {
    is_after_star |= tree_.kind(item) == Kind::kStarred;
    Value value = kinds_.ElementOf(items);
    if (!is_after_star && items != Value::kNothing) {
      value = kinds_.sequence(items).At(i++);
      if (value == Value::kNothing && kinds_.sequence(items).items.size() < i)
        value = kinds_.outside;
    }
    Assign(item, {value, operand.alias});
  }
}

void Evaluator::AssignAttribute(Value receiver, Name name, const Operand& operand) {
  variables_.Hold(Variables::kNoSlot, operand.alias);
  if (name != ChildrenField() && kinds_.IsObject(receiver, kInstance) &&
      kinds_.MayBe(operand.value, KindsOf(ValueKind::kObject))) {
    AssignAttribute(receiver, ChildrenField(), {kinds_.Select(operand.value, [&](Value one) {
                      return kinds_.kind(one) == ValueKind::kObject;
                    })});
  }
  for (const Value one : kinds_.alternatives(receiver)) {
    if (kinds_.IsObject(one, kInstance) || kinds_.kind(one) == ValueKind::kClass) {
      const auto id = static_cast<ClassId>(kinds_.payload(one));
      solver_.Store(CellKey::Field(solver_.MemberOf(id, name).keeper, name), operand.value);
    } else if (name != AnyField() &&
               (kinds_.kind(one) == ValueKind::kUnknown || one == kinds_.any_module)) {
      solver_.Store(CellKey::Field(kNoClass, name), operand.value);
    }
  }
}

void Evaluator::AssignItem(NodeId target, const Operand& operand) {
  const NodeId container = tree_.child(target, 0);
  WriteItem(target);
  Record(target, operand.value);
  const Value held = tree_.kind(tree_.child(target, 1)) == Kind::kSlice
                         ? kinds_.ElementOf(operand.value)
                         : operand.value;
  const uint32_t slot = SlotOf(container);
  Value updated = Value::kNothing;
  for (const Value one : kinds_.alternatives(slot == Variables::kNoSlot ? facts_.values[container]
                                                                        : variables_.value(slot))) {
    const Value contents = Contents(one);
    if (kinds_.kind(contents) == ValueKind::kDict) {
      updated = kinds_.Join(updated, WithContents(one, kinds_.DictOf(held)));
    } else if (kinds_.kind(contents) == ValueKind::kSequence) {
      updated = kinds_.Join(updated, WithContents(one, kinds_.ListOf(held)));
    }
  }
  if (updated == Value::kNothing) return;
  Update(container,
         slot == Variables::kNoSlot ? updated : kinds_.Join(variables_.value(slot), updated),
         operand.alias);
}

void Evaluator::WriteItem(NodeId target) {
  // MindSpore itself passes `x[i][j] = v` on to `x`.
  NodeId root = tree_.child(target, 0);
  Operand base = Eval(root);
  Eval(tree_.child(target, 1));
  if (!kinds_.SeemsTensor(base.value) && !kinds_.Has(base.value, kinds_.outside)) return;
  if (!MayIndexTensor(target, base.value)) return;
  variables_.Untie(base.alias);
  while (tree_.kind(root) == Kind::kSubscript || WithoutDetach(tree_, root) != root) {
    root = tree_.kind(root) == Kind::kSubscript ? tree_.child(root, 0) : WithoutDetach(tree_, root);
  }
  const uint32_t slot = SlotOf(root);
  if (tree_.kind(root) == Kind::kAttribute) return;
  variables_.Write({{{file_, target}}, {}},
                   slot == Variables::kNoSlot ? base.alias : variables_.AliasOf(slot), slot);
}

void Evaluator::Update(NodeId container, Value value, const Alias& added) {
  const uint32_t slot = SlotOf(container);
  variables_.Hold(slot, added);
  if (tree_.kind(container) == Kind::kAttribute) {
    return AssignAttribute(facts_.values[tree_.child(container, 0)], tree_[container].name,
                           {value});
  }
  if (tree_.kind(container) == Kind::kSubscript) {
    const NodeId outer = tree_.child(container, 0);
    const uint32_t outer_slot = SlotOf(outer);
    Value updated =
        outer_slot == Variables::kNoSlot ? facts_.values[outer] : variables_.value(outer_slot);
    if (kinds_.MayBe(updated, KindsOf(ValueKind::kDict)))
      updated = kinds_.Join(updated, kinds_.DictOf(value));
    if (kinds_.MayBe(updated, KindsOf(ValueKind::kSequence)))
      updated = kinds_.Join(updated, kinds_.ListOf(value));
    return Update(outer, updated, added);
  }
  if (tree_.kind(container) != Kind::kName) return;
  if (slot != Variables::kNoSlot) variables_.SetValue(slot, value);
  const python::SymbolId symbol = scopes_.SymbolOf(container);
  if (slot == Variables::kNoSlot || scopes_.symbols()[symbol].is_captured)
    solver_.Store(CellOf(symbol), value);
}

void Evaluator::ExecuteAssign(NodeId statement) {
  const std::span<const NodeId> children = tree_.children(statement);
  const NodeId source = children.back();
  if (children.size() == 2 && IsDisplay(tree_, children[0]) && IsDisplay(tree_, source) &&
      tree_.children(source).size() == tree_.children(children[0]).size()) {
    absl::InlinedVector<Operand, 4> items;
    for (const NodeId item : tree_.children(source)) items.push_back(Eval(item));
    for (size_t i = 0; i < items.size(); ++i) Assign(tree_.child(children[0], i), items[i]);
    return;
  }
  Operand operand = Eval(source);
  for (const NodeId target : children.first(children.size() - 1)) {
    Assign(target, operand);
    const uint32_t slot = SlotOf(target);
    operand.alias |= slot != Variables::kNoSlot               ? variables_.AliasOf(slot)
                     : tree_.kind(target) == Kind::kAttribute ? kOnHeap
                                                              : Alias();
  }
}

void Evaluator::ExecuteAugAssign(NodeId statement) {
  const NodeId target = tree_.child(statement, 0);
  const Operand old = Eval(target);
  const Operand operand = Eval(tree_.child(statement, 1));
  Value result = Value::kNothing;
  for (const Value one : kinds_.alternatives(old.value)) {
    const Value contents = Contents(one);
    if (kinds_.kind(contents) == ValueKind::kSequence && tree_[statement].op == python::Op::kAdd) {
      const Value longer =
          kinds_.Concatenated(kinds_.sequence(contents).type, contents, Contents(operand.value));
      result = kinds_.Join(result, WithContents(one, longer));
    } else {
      // A tensor keeps its dtype.
      result = kinds_.Join(result, kinds_.MayBe(one, kTensorKinds)
                                       ? one
                                       : Arithmetic(tree_[statement].op, one, operand.value));
    }
  }
  Record(statement, result);

  const bool is_concatenation =
      kinds_.IsOnly(operand.value, KindsOf(ValueKind::kSequence, ValueKind::kString));
  const bool has_evidence = kinds_.SeemsTensor(old.value) || kinds_.SeemsTensor(operand.value);
  // Without evidence it may still be a tensor, unless it is some object's counter or size. An
  // attribute or an item is assigned again anyway, but a variable reaches its owner only by a
  // write.
  const Name function = tree_[function_.site.node].name;
  const bool seems_counter = (old.alias.holders() & Alias::kHeap) != 0 &&
                             (tree_.kind(target) != Kind::kName || function == "reset_parameters");
  // An attribute with a computed name may also be any child module.
  const bool is_open = kinds_.IsOnly(old.value, KindsOf(ValueKind::kUnknown, ValueKind::kObject)) &&
                       !seems_counter && function != "__init__";
  const bool is_write = !is_concatenation &&
                        kinds_.MayBe(old.value, kTensorKinds | KindsOf(ValueKind::kUnknown)) &&
                        (has_evidence || is_open);
  const uint32_t slot = SlotOf(target);
  if (is_write && tree_.kind(target) == Kind::kSubscript && IsItemOfTensor(target)) {
    return WriteItem(target);
  }
  if (is_write) {
    mark_({file_, statement}, kWrite);
    if (kinds_.MayBe(old.value, KindsOf(ValueKind::kReference))) mark_({file_, statement}, kSeen);
    // An item of a list is rebound, as a variable is.
    const bool is_item = tree_.kind(target) == Kind::kSubscript;
    variables_.Write({{{file_, statement}}, {}},
                     is_item ? Eval(tree_.child(target, 0)).alias : old.alias,
                     is_item ? SlotOf(tree_.child(target, 0)) : slot);
  }
  if (tree_.kind(target) == Kind::kAttribute) {
    AssignAttribute(facts_.values[tree_.child(target, 0)], tree_[target].name, {result});
  } else if (tree_.kind(target) == Kind::kName) {
    Update(target, result, kinds_.MayBe(result, kContainerKinds) ? operand.alias : Alias());
    if (slot != Variables::kNoSlot && function_.scope == python::kModuleScope)
      solver_.Store(CellOf(scopes_.SymbolOf(target)), result);
  } else if (kinds_.IsOnly(facts_.values[tree_.child(target, 0)], kContainerKinds)) {
    AssignItem(target, {result});
  }
}

void Evaluator::WriteInPlace(NodeId call, NodeId node, const Operand& target, bool is_explicit) {
  if (tree_.kind(call) != Kind::kCall) return;
  mark_({file_, call}, is_explicit ? kWrite : kWrite | kAskedWrite);
  if (IsFoldedWrite(tree_, call)) return;
  while (InPlaceReceiver(tree_, node) != kNoNode && IsFoldedWrite(tree_, node))
    node = InPlaceReceiver(tree_, node);
  const bool is_statement = tree_.kind(tree_.parent(call)) == Kind::kExprStatement;
  const uint32_t slot = SlotOf(node);
  const NodeId detached = WithoutDetach(tree_, node);
  const bool is_item = tree_.kind(detached) == Kind::kSubscript &&
                       (facts_.marks[detached] & kCopy) == 0 && IsItemOfTensor(detached);
  if (is_statement && is_item) {
    mark_({file_, detached}, kItemWrite);
    return WriteItem(detached);
  }
  Alias alias = target.alias;
  if (detached != node) {
    // The write goes to the tensor itself, and needs no view.
    alias = SlotOf(detached) != Variables::kNoSlot     ? variables_.AliasOf(SlotOf(detached))
            : tree_.kind(detached) == Kind::kAttribute ? kOnHeap
                                                       : alias;
  }
  // A statement that writes to an argument does so for the caller, even one that is not in sight.
  const bool is_for_caller = is_explicit && is_statement && variables_.MayBeCallers(alias) &&
                             !tree_[function_.site.node].name.text().starts_with("forward");
  if (is_for_caller || kinds_.MayBe(facts_.values[detached], KindsOf(ValueKind::kReference)))
    mark_({file_, call}, kSeen);
  variables_.Write({{{file_, call}}, {}}, alias, is_statement ? slot : Variables::kNoSlot);
}

Alias Evaluator::AliasOfItems(NodeId iterable, const Operand& source) {
  if (!kinds_.IsOnly(source.value, kTensorKinds) || source.alias.holders() == 0)
    return source.alias;
  const Site site{file_, iterable};
  mark_(site, kRows);
  return variables_.ViewOf(source.alias, {&site, 1});
}

Operand Evaluator::Iterate(NodeId iterable) {
  const Operand source = Eval(iterable);
  return {kinds_.ElementOf(Contents(source.value)), AliasOfItems(iterable, source)};
}

}  // namespace sporeport::flow

// Variables, and assignment to any target.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/importer.h"

namespace sporeport::interpret {
namespace {

using python::Kind;

// Python's built-in names, for those that the library does not model. Classes are left out: they
// start with a capital and end in "Error" or "Warning".
constexpr std::string_view kBuiltinNames =
    " abs aiter all anext any ascii bin breakpoint bytearray callable chr compile complex copyright"
    " credits delattr dir divmod enumerate eval exec exit filter format getattr globals hasattr "
    "hash"
    " help hex id input isinstance issubclass iter len license locals map max memoryview min next"
    " oct open ord pow print quit repr reversed round setattr sorted sum vars zip ExceptionGroup"
    " BaseExceptionGroup StopAsyncIteration ";

bool IsBuiltinName(std::string_view name) {
  return name.starts_with("__") || name.ends_with("Error") || name.ends_with("Warning") ||
         kBuiltinNames.find(absl::StrCat(" ", name, " ")) != std::string_view::npos;
}

bool Mentions(const python::Tree& tree, python::NodeId node, Name name) {
  if (tree.kind(node) == Kind::kName) return tree[node].name == name;
  return std::ranges::any_of(tree.children(node),
                             [&](python::NodeId child) { return Mentions(tree, child, name); });
}

}  // namespace

Evaluator::Evaluator(State& state, Unit& unit, Frame* frame, Function* function)
    : state_(state),
      machine_(*state.machine),
      unit_(unit),
      tree_(unit.file->tree),
      scopes_(unit.file->scopes),
      frame_(frame),
      function_(function),
      caller_(std::exchange(state.running, this)),
      current_(function == nullptr ? python::kNoNode : function->node) {}

Unit::Storage Evaluator::StorageOf(python::SymbolId id) {
  Unit::Storage& storage = unit_.storage[id];
  if (storage != Unit::Storage::kUndecided) return storage;
  // The variables of a comprehension are in slots, even in a module or a class.
  const python::Symbol& symbol = scopes_.symbols()[id];
  const Kind owner = tree_.kind(scopes_.scopes()[symbol.scope].node);
  const bool is_named = (owner == Kind::kModule || owner == Kind::kClassDef) &&
                        scopes_.Find(symbol.scope, symbol.name) == id;
  return storage = is_named ? Unit::Storage::kDict : Unit::Storage::kSlot;
}

Frame* Evaluator::FrameOf(python::ScopeId scope) const {
  Frame* frame = frame_;
  while (frame->scope != scope) frame = frame->parent;
  return frame;
}

Ref Evaluator::Load(NodeId node) {
  const python::SymbolId id = scopes_.SymbolOf(node);
  const python::Symbol& symbol = scopes_.symbols()[id];
  if (StorageOf(id) == Unit::Storage::kDict) {
    if (symbol.scope == python::kModuleScope) return LoadGlobal(node);
    const Ref value = state_.FindName(FrameOf(symbol.scope)->names, symbol.name);
    return value.is_absent() ? LoadGlobal(node) : value;
  }
  Frame* frame = FrameOf(symbol.scope);
  const Ref value = frame->items[symbol.slot];
  if (frame != frame_ && state_.is_caching && frame->serial < state_.call_serial) {
    frame->watch_epoch = state_.watch_epoch;
    state_.Watch(value);
  }
  if (!value.is_absent()) return value;
  if (!symbol.bindings.empty() && tree_.kind(symbol.bindings[0]) == Kind::kTypeParameter) {
    return Ref::Unknown();
  }
  current_ = node;
  return machine_.Raise(AsClass(machine_.Builtin("UnboundLocalError")),
                        absl::StrCat("'", symbol.name, "' has no value yet"));
}

Ref Evaluator::LoadGlobal(NodeId node) {
  const Name name = tree_[node].name;
  Module* module = unit_.module;
  Ref value = state_.FindName(module->dict, name);
  if (unit_.is_rule()) {
    if (value.is_absent()) value = state_.importer->FindLazily(module, name);
  } else if (state_.is_caching) {
    module->dict->watch_epoch = state_.watch_epoch;
    state_.Watch(value);
  }
  if (value.is_absent()) value = state_.FindName(state_.builtins->dict, name);
  if (!value.is_absent()) return value;
  current_ = node;
  if (name == PY_NAME("__class__")) {
    Ref receiver;
    return ImplicitSuper(value, receiver) ? value : Ref::Unknown();
  }
  for (const Ref source : module->star_sources) {
    const Ref found = machine_.FindAttr(source, name);
    if (!found.is_absent() && !found.is_unknown()) return found;
  }
  if (module->dict->is_vague || !module->star_sources.empty() || IsBuiltinName(name.text())) {
    return state_.MayRaise();
  }
  return machine_.Raise(machine_.types().name_error, absl::StrCat("'", name, "' is not defined"));
}

void Evaluator::Store(NodeId node, Ref value) {
  if (raising()) return;
  const python::SymbolId id = scopes_.SymbolOf(node);
  const python::Symbol& symbol = scopes_.symbols()[id];
  Frame* frame = FrameOf(symbol.scope);
  if (StorageOf(id) == Unit::Storage::kSlot) {
    state_.Touch(frame);
    frame->items[symbol.slot] = value;
  } else if (value.is_absent()) {
    machine_.DictPop(frame->names, Ref::Str(symbol.name));
  } else {
    machine_.DictSet(frame->names, Ref::Str(symbol.name), value);
  }
}

void Evaluator::Assign(NodeId target, Ref value) {
  switch (tree_.kind(target)) {
    case Kind::kAttribute: {
      const Ref owner = Eval(Child(target, 0));
      current_ = target;
      return machine_.SetAttr(owner, tree_[target].name, value);
    }
    case Kind::kSubscript: {
      const Ref container = Eval(Child(target, 0));
      const Ref index = Eval(Child(target, 1));
      current_ = target;
      return machine_.SetItem(container, index, value);
    }
    case Kind::kTuple:
    case Kind::kList:
      return Unpack(target, value);
    case Kind::kStarred:
      return Assign(Child(target, 0), value);
    default:
      return Store(target, value);
  }
}

void Evaluator::Unpack(NodeId target, Ref value) {
  const Nodes parts = tree_.children(target);
  const size_t star =
      std::ranges::find(parts, Kind::kStarred, [&](NodeId part) { return tree_.kind(part); }) -
      parts.begin();
  const bool has_star = star < parts.size();
  current_ = target;
  const std::optional<Refs> items = machine_.Items(value);
  if (!items) {
    state_.MayRaise();
    // The shape of a tensor of unknown rank holds integers.
    const bool is_shape =
        As(value, Layout::kTuple) != nullptr && value.object()->type->name == "Size";
    for (size_t i = 0; i < parts.size(); ++i) {
      Assign(parts[i], i == star  ? machine_.NewVague(machine_.types().list)
                       : is_shape ? Ref::SomeInt()
                                  : Ref::Unknown());
    }
    return;
  }
  const size_t needed = parts.size() - (has_star ? 1 : 0);
  if (items->size() < needed || (!has_star && items->size() > needed)) {
    machine_.Raise(machine_.types().value_error,
                   absl::StrCat(items->size(), " values cannot be unpacked into ",
                                has_star ? "at least " : "", needed));
    state_.pending.code = kUnpackCode;
    state_.pending.operands.push_back({"value", state_.values.ToString(machine_.ToValue(value))});
    return;
  }
  const size_t extra = items->size() - needed;
  for (size_t i = 0; i < parts.size(); ++i) {
    Assign(parts[i], i == star ? machine_.NewList(std::span(*items).subspan(i, extra))
                               : (*items)[i < star ? i : i + extra - 1]);
  }
}

void Evaluator::Delete(NodeId target) {
  switch (tree_.kind(target)) {
    case Kind::kAttribute:
      return machine_.DelAttr(Eval(Child(target, 0)), tree_[target].name);
    case Kind::kSubscript: {
      const Ref container = Eval(Child(target, 0));
      return machine_.DelItem(container, Eval(Child(target, 1)));
    }
    case Kind::kName:
      return Store(target, {});
    default:
      for (const NodeId part : tree_.children(target)) Delete(part);
  }
}

bool Evaluator::ImplicitSuper(Ref& type, Ref& receiver) const {
  for (const Frame* frame = frame_; frame->parent != nullptr; frame = frame->parent) {
    if (frame->parent->defines == nullptr || frame->items.empty()) continue;
    type = frame->parent->defines;
    receiver = frame->items[0];
    return true;
  }
  return false;
}

Object* Machine::CurrentModule() {
  return state_->running == nullptr ? builtins() : state_->running->unit().module;
}

Object* Machine::CurrentLocals() {
  const Evaluator* running = state_->running;
  if (running == nullptr) return NewDict();
  const Frame* frame = running->frame();
  if (frame->names != nullptr) return frame->names;
  const python::Scopes& scopes = running->unit().file->scopes;
  Object* locals = NewDict();
  for (const python::SymbolId id : scopes.scopes()[frame->scope].symbols) {
    const python::Symbol& symbol = scopes.symbols()[id];
    const Ref value = frame->items[symbol.slot];
    if (!value.is_absent() && scopes.Find(frame->scope, symbol.name) == id) {
      DictSet(locals, Ref::Str(symbol.name), value);
    }
  }
  // A method that calls `super` has its class as a variable.
  Ref type;
  Ref receiver;
  if (running->ImplicitSuper(type, receiver) &&
      Mentions(running->unit().file->tree, scopes.scopes()[frame->scope].node, PY_NAME("super"))) {
    DictSet(locals, Ref::Str("__class__"), type);
  }
  return locals;
}

Ref Machine::Evaluate(std::string_view expression) {
  const auto unit =
      state_->importer->ParseExpression(AsModule(CurrentModule()), "<eval>", expression);
  if (!unit.ok() || !Spend(1000)) return Lose("the text is not an expression");
  const python::Tree& tree = (*unit)->file->tree;
  // The caller's variables hide the globals.
  const Object* locals = CurrentLocals();
  if (locals != CurrentModule()->dict) {
    Module* scope = AsModule(NewModule((*unit)->module->name.text()));
    scope->star_sources = (*unit)->module->star_sources;
    DictUpdate(scope->dict, (*unit)->module->dict);
    DictUpdate(scope->dict, CurrentLocals());
    (*unit)->module = scope;
    (*unit)->frame->names = scope->dict;
  }
  return Evaluator(*state_, **unit, (*unit)->frame, nullptr)
      .Eval(tree.child(tree.child(tree.root(), 0), 0));
}

}  // namespace sporeport::interpret

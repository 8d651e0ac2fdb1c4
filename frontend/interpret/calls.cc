// Calls anything that can be called.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/layers.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using python::Op;

constexpr int kMaxCallDepth = 400;
// How often a function may be on the stack when it is not known whether the recursion ends.
constexpr uint32_t kMaxUncertainRecursion = 6;

// Fills the parameters' slots. Gives what is wrong with the arguments, or nothing.
std::string BindArguments(Machine& machine, const Function& function, const Args& args,
                          Refs& slots) {
  const python::Tree& tree = function.unit->file->tree;
  const size_t count = function.parameters.size();
  const size_t taken = std::min<size_t>(args.size(), function.positional_count);
  std::copy_n(args.positional.begin(), taken, slots.begin());
  if (taken == count && args.size() == count && args.keywords.empty()) return "";

  const auto parameter = [&](size_t index) -> const python::Node& {
    return tree[function.parameters[index]];
  };
  const size_t star = function.positional_count;
  if (star < count && parameter(star).op == Op::kVarPositional) {
    slots[star] = machine.NewTuple(args.positional.subspan(taken));
  } else if (args.size() > taken) {
    return absl::StrCat("takes ", taken, " positional arguments but was given ", args.size());
  }
  Object* rest = nullptr;
  if (count > 0 && parameter(count - 1).op == Op::kVarKeyword) {
    slots[count - 1] = rest = machine.NewDict();
  }
  for (const auto& [name, value] : args.keywords) {
    size_t index = 0;
    while (index < count &&
           (parameter(index).name != name ||
            (parameter(index).op != Op::kPositional && parameter(index).op != Op::kKeywordOnly))) {
      ++index;
    }
    if (index == count) {
      if (rest == nullptr) return absl::StrCat("has no parameter '", name, "'");
      machine.DictSet(rest, Ref::Str(name), value);
    } else if (slots[index].is_absent()) {
      slots[index] = value;
    } else {
      return absl::StrCat("was given two values for '", name, "'");
    }
  }
  for (size_t index = taken; index < count; ++index) {
    if (!slots[index].is_absent()) continue;
    slots[index] = function.items[index];
    if (slots[index].is_absent()) return absl::StrCat("needs '", parameter(index).name, "'");
    machine.state().Watch(slots[index]);
  }
  return "";
}

Ref CallOneOf(Machine& machine, std::span<const Ref> callees, const Args& args) {
  if (callees.size() == 1) return machine.Call(callees[0], args);
  return machine.Either([&] { return machine.Call(callees[0], args); },
                        [&] { return CallOneOf(machine, callees.subspan(1), args); });
}

}  // namespace

Ref State::CallFunction(Function* function, const Args& args) {
  if (depth >= kMaxCallDepth || (path.uncertain >= static_cast<int>(kMaxUncertainRecursion) &&
                                 function->running >= kMaxUncertainRecursion)) {
    machine->Lose("the recursion is too deep to follow");
    return machine->CallUnknown(args);
  }
  Unit& unit = *function->unit;
  const python::Node& node = unit.file->tree[function->node];
  if (node.Has(python::kAsync)) return machine->Lose("a coroutine is not run");
  Frame* frame = NewFrame(unit, function->scope, function->closure);
  const std::string problem = BindArguments(*machine, *function, args, frame->items);
  Ref result = Ref::Unknown();
  if (!problem.empty()) {
    machine->Raise(machine->types().type_error, absl::StrCat(node.name, "() ", problem));
    // A rule may lack a parameter. But code that tries a layer's constructor means to catch this.
    const bool is_tried = path.catchers > 0 && node.name == PY_NAME("__init__");
    pending.is_gap |= unit.is_rule() && !is_tried;
    pending.is_doubtful = unit.is_rule();
  } else if (unit.file->scopes.scopes()[function->scope].is_generator) {
    auto* generator = Allocate<Generator>(machine->types().generator, Layout::kGenerator);
    generator->unit = &unit;
    generator->function = function;
    generator->frame = frame;
    generator->items = {Ref::None()};
    return generator;
  } else {
    ++depth;
    ++function->running;
    result = Evaluator(*this, unit, frame, function).RunBody();
    --function->running;
    --depth;
  }
  if (!frame->is_captured) free_frames.push_back(frame);
  if (raising() && pending.is_gap && (running == nullptr || !running->unit().is_rule())) {
    const Ref text = machine->Str(TakePending().exception);
    machine->Lose(absl::StrCat("this use of ", node.name, " is not modelled",
                               text.is_str() ? ": " : "", text.is_str() ? text.text() : ""));
    // A constructor that did not end leaves an object of which anything may be true.
    if (node.name == PY_NAME("__init__") && args[0].is_object()) {
      machine->MakeVague(machine->DictOf(args[0].object()));
    }
    return Ref::Unknown();
  }
  return result;
}

Ref State::Instantiate(Class* type, const Args& args) {
  const Ref make = machine->Lookup(type, PY_NAME("__new__"));
  const Ref made = make == machine->Lookup(machine->types().object, PY_NAME("__new__"))
                       ? machine->New(type)
                       : machine->CallWithReceiver(Bind(make, {}, type), type, args);
  Object* object = made.object();
  if (object == nullptr || !object->type->DerivesFrom(type)) return made;
  if (type->is_layer) layers->NoteBuilt(object, CurrentSite());
  machine->CallWithReceiver(machine->Lookup(object->type, PY_NAME("__init__")), made, args);
  return made;
}

Ref Machine::Call(Ref callee, const Args& args) {
  if (raising_ || !Spend()) return Ref::Unknown();
  Object* object = callee.object();
  if (object == nullptr) {
    if (const Object* choices = callee.alternatives())
      return CallOneOf(*this, choices->items, args);
    if (callee.is_unknown() || callee.is_absent()) return CallUnknown(args);
    return state_->Unsupported(callee, "calls");
  }
  switch (object->layout) {
    case Layout::kFunction:
      return state_->CallFunction(static_cast<Function*>(object), args);
    case Layout::kNative: {
      auto* native = static_cast<Native*>(object);
      const Ref result = native->function(*this, {args.positional, args.keywords, native});
      if (result.is_vague() && !raising_) state_->MayRaise();
      return raising_ ? Ref::Unknown() : result.Or(Ref::None());
    }
    case Layout::kMethod:
      return CallWithReceiver(object->items[0], object->items[1], args);
    case Layout::kStaticMethod:
      return Call(object->items[0], args);
    default:
      break;
  }
  if (object->type == types_.type) return state_->Instantiate(AsClass(callee), args);
  const Ref method = Lookup(object->type, PY_NAME("__call__"));
  if (method.is_absent()) return state_->Unsupported(callee, "calls");
  if (As(method, Layout::kNative) != nullptr || AsFunction(method) != nullptr) {
    return CallWithReceiver(method, callee, args);
  }
  return Call(state_->Bind(method, callee, object->type), args);
}

Ref Machine::CallWithReceiver(Ref callee, Ref receiver, const Args& args) {
  absl::InlinedVector<Ref, 8> all(args.size() + 1);
  all[0] = receiver;
  std::ranges::copy(args.positional, all.begin() + 1);
  return Call(callee, {all, args.keywords});
}

Ref Machine::CallMethod(Ref receiver, Name name, std::initializer_list<Ref> arguments) {
  bool is_unbound = false;
  const Ref method = state_->FindAttribute(receiver, name, &is_unbound);
  if (method.is_absent()) return state_->MissingAttribute(receiver, name);
  return is_unbound ? CallWithReceiver(method, receiver, {arguments}) : Call(method, arguments);
}

Ref Machine::CallUnknown(const Args& args) {
  for (const Ref argument : args.positional) Escape(argument);
  for (const Keyword& keyword : args.keywords) Escape(keyword.value);
  return state_->MayRaise();
}

std::optional<std::vector<Machine::Parameter>> Machine::Signature(Ref function) {
  const Function* known = AsFunction(function);
  if (known == nullptr) return std::nullopt;
  std::vector<Parameter> parameters;
  for (const python::NodeId id : known->parameters) {
    const python::Node& node = known->unit->file->tree[id];
    parameters.push_back({node.name, node.op, known->items[parameters.size()]});
  }
  return parameters;
}

}  // namespace sporeport::interpret

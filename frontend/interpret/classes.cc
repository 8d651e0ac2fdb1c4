// Makes classes, and answers questions about them.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

// The C3 order. False if the bases have none.
bool Linearize(Class* type) {
  std::vector<std::span<Class* const>> lists;
  for (const Class* base : type->bases) lists.emplace_back(base->mro);
  lists.emplace_back(type->bases);
  type->mro = {type};
  while (true) {
    std::erase_if(lists, [](auto list) { return list.empty(); });
    if (lists.empty()) return true;
    const auto next = std::ranges::find_if(lists, [&](auto candidate) {
      return std::ranges::none_of(
          lists, [&](auto list) { return std::ranges::count(list.subspan(1), candidate[0]) > 0; });
    });
    if (next == lists.end()) return false;
    type->mro.push_back(next->front());
    for (auto& list : lists) {
      if (list[0] == type->mro.back()) list = list.subspan(1);
    }
  }
}

Class* AllocateClass(Machine& machine, Class* metaclass, Name name, std::vector<Class*> bases) {
  auto* type = machine.state().Allocate<Class>(metaclass, Layout::kClass);
  type->name = name;
  type->bases = std::move(bases);
  if (type->bases.empty()) type->bases.push_back(machine.types().object);
  for (const Class* base : type->bases) {
    if (base->type->DerivesFrom(type->type)) type->type = base->type;
    if (type->instance_layout == Layout::kInstance) type->instance_layout = base->instance_layout;
    if (type->data == 0) type->data = base->data;
    type->is_partial |= base->is_partial;
    type->has_unknown_base |= base->has_unknown_base;
    type->is_layer |= base->is_layer;
  }
  // Our classes need not derive from each other as the real ones do, so this is not an error.
  if (!Linearize(type)) {
    for (const Class* base : type->bases) {
      for (Class* ancestor : base->mro) {
        std::erase(type->mro, ancestor);
        type->mro.push_back(ancestor);
      }
    }
  }
  machine.DictOf(type)->watch_epoch = State::kClassDict;
  return type;
}

// Stands in the MRO for a base that is not known.
Class* NewUnknownBase(Machine& machine) {
  Class* base = machine.NewClass("?");
  base->has_unknown_base = true;
  base->dict->is_vague = true;
  return base;
}

Ref LookupUncached(const Machine& machine, State& state, const Class* type, Name name) {
  for (const Class* ancestor : type->mro) {
    const Ref found = state.FindName(ancestor->dict, name);
    if (!found.is_absent()) return found;
    // An unknown class is taken to leave making objects and storing attributes as they are.
    if (ancestor->dict->is_vague && name != PY_NAME("__getattribute__") &&
        (name == PY_NAME("__init__") || machine.Field(machine.types().object, name).is_absent())) {
      return Ref::Unknown();
    }
  }
  return {};
}

// `test` for each class of a nested tuple.
Truth AnyClass(Machine& machine, Ref classes, absl::FunctionRef<Truth(Class*)> test) {
  if (Class* type = AsClass(classes)) return test(type);
  const Object* tuple = AsSequence(classes);
  if (tuple == nullptr || !machine.Spend()) return Truth::kMaybe;
  Truth any = Truth::kFalse;
  for (const Ref item : Refs(tuple->items)) {
    const Truth one = AnyClass(machine, item.is_none() ? machine.types().none : item, test);
    if (one == Truth::kTrue) return one;
    if (one == Truth::kMaybe) any = one;
  }
  return any;
}

Truth Derives(const Class* type, const Class* base) {
  if (type->DerivesFrom(base)) return Truth::kTrue;
  return type->has_unknown_base ? Truth::kMaybe : Truth::kFalse;
}

}  // namespace

bool Class::DerivesFrom(const Class* base) const {
  return std::ranges::find(mro, base) != mro.end();
}

Class* Machine::NewClass(std::string_view name, std::initializer_list<Class*> bases) {
  Class* type = AllocateClass(*this, types_.type, Name(name), bases);
  type->is_partial = type->is_library = true;
  return type;
}

Ref Machine::BuildClass(Class* metaclass, Name name, std::span<const Ref> bases, Object* members,
                        std::span<const Keyword> keywords) {
  std::vector<Class*> known;
  for (const Ref base : bases) {
    known.push_back(AsClass(base) != nullptr ? AsClass(base) : NewUnknownBase(*this));
  }
  Class* type = AllocateClass(*this, metaclass, name, std::move(known));
  type->is_library = state_->running != nullptr && state_->running->unit().is_rule();
  type->is_partial |= type->is_library;
  DictUpdate(type->dict, members);
  for (const Name implicit : {PY_NAME("__init_subclass__"), PY_NAME("__class_getitem__")}) {
    const Ref function = Field(type, implicit);
    if (AsFunction(function) == nullptr) continue;
    SetField(type, implicit, New(types_.class_method, {{function}}));
  }
  // Methods may call `super()` before the class statement ends.
  if (state_->running != nullptr) {
    for (const Ref member : type->dict->items) {
      const Object* wrapper = As(member, Layout::kClassMethod);
      const Function* function = AsFunction(wrapper != nullptr ? wrapper->items[0] : member);
      if (function != nullptr && function->closure->scope != python::kModuleScope &&
          function->closure->names != nullptr && function->closure->defines == nullptr) {
        function->closure->defines = type;
      }
    }
  }
  for (size_t entry = 0; entry < type->dict->entry_count(); ++entry) {
    const Ref member = type->dict->entry_value(entry);
    if (state_->IsPlain(member) || TypeOf(member)->has_unknown_base) continue;
    state_->CallSpecial(member, PY_NAME("__set_name__"), {type, type->dict->key(entry)});
  }
  const Ref parent = New(types_.super, std::initializer_list<Ref>{type, type});
  Call(GetAttr(parent, PY_NAME("__init_subclass__")), {.keywords = keywords});
  // From here on, a write to a class of the program empties the cache.
  type->dict->key_epoch = type->is_library ? 0 : State::kFinishedClass;
  return type;
}

Class* Machine::TypeOf(Ref value) const {
  switch (value.tag()) {
    case Ref::Tag::kObject:
      return value.object()->type;
    case Ref::Tag::kNone:
      return types_.none;
    case Ref::Tag::kBool:
    case Ref::Tag::kSomeBool:
      return types_.boolean;
    case Ref::Tag::kInt:
    case Ref::Tag::kSomeInt:
      return types_.integer;
    case Ref::Tag::kFloat:
    case Ref::Tag::kSomeFloat:
      return types_.floating;
    case Ref::Tag::kStr:
    case Ref::Tag::kSomeStr:
      return types_.str;
    default:
      return nullptr;
  }
}

Ref Machine::Lookup(const Class* type, Name name) const {
  State& state = *state_;
  State::LookupEntry& entry =
      state.lookups[(type->serial * 613 + name.id()) & (state.lookups.size() - 1)];
  if (entry.type != type || entry.name != name || entry.version != state.class_version) {
    entry = {type, name, state.class_version, LookupUncached(*this, state, type, name)};
  }
  return entry.found;
}

Truth Machine::IsInstance(Ref value, Ref classes) {
  if (const Object* choices = value.alternatives()) {
    const Truth first = IsInstance(choices->items[0], classes);
    const auto agrees = [&](Ref choice) { return IsInstance(choice, classes) == first; };
    return std::ranges::all_of(choices->items, agrees) ? first : Truth::kMaybe;
  }
  const Class* own = TypeOf(value);
  if (own == nullptr) return Truth::kMaybe;
  return AnyClass(*this, classes, [&](Class* type) {
    if (own == type || type->type == types_.type) return Derives(own, type);
    const Ref answer = state_->CallSpecial(type, PY_NAME("__instancecheck__"), {value});
    return answer.is_absent() ? Derives(own, type) : Test(answer);
  });
}

Truth Machine::IsSubclass(Ref type, Ref classes) {
  const Class* own = AsClass(type);
  if (own == nullptr) return Truth::kMaybe;
  return AnyClass(*this, classes, [&](Class* base) {
    const Ref answer = state_->CallSpecial(base, PY_NAME("__subclasscheck__"), {type});
    return answer.is_absent() ? Derives(own, base) : Test(answer);
  });
}

}  // namespace sporeport::interpret

// Reads, writes and deletes attributes, by Python's rules for descriptors.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/importer.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

bool IsFunction(Ref value) {
  return As(value, Layout::kFunction) != nullptr || As(value, Layout::kNative) != nullptr;
}

// An instance whose class defines this special method.
bool Defines(Machine& machine, Ref value, Name method) {
  const Object* object = As(value, Layout::kInstance);
  return object != nullptr && machine.Lookup(object->type, method).is_object();
}

bool IsDataDescriptor(Machine& machine, Ref member) {
  return As(member, Layout::kProperty) != nullptr || Defines(machine, member, PY_NAME("__set__"));
}

Ref TupleOf(Machine& machine, const std::vector<Class*>& classes) {
  return machine.NewTuple(Refs(classes.begin(), classes.end()));
}

// The attributes that Python keeps outside any dict.
Ref Intrinsic(Machine& machine, Ref owner, Name name) {
  if (!name.text().starts_with("__")) return {};
  if (name == PY_NAME("__class__")) return machine.TypeOf(owner);
  if (name == PY_NAME("__doc__")) return Ref::Unknown();
  Object* object = owner.object();
  if (object == nullptr) return {};
  const bool has_dict = !machine.state().IsPlain(owner) || object->layout >= Layout::kNative;
  if (name == PY_NAME("__dict__") && has_dict) return machine.DictOf(object);
  const bool wants_name = name == PY_NAME("__name__") || name == PY_NAME("__qualname__");
  if (const Class* type = AsClass(owner)) {
    if (wants_name) return Ref::Str(type->name);
    if (name == PY_NAME("__mro__")) return TupleOf(machine, type->mro);
    if (name == PY_NAME("__bases__")) return TupleOf(machine, type->bases);
    if (name == PY_NAME("__base__")) return type->bases.empty() ? Ref::None() : type->bases[0];
  } else if (const Function* function = AsFunction(owner)) {
    const Name own = function->unit->file->tree[function->node].name;
    if (wants_name) return own.empty() ? Ref::Str("<lambda>") : Ref::Str(own);
    if (name == PY_NAME("__module__")) return Ref::Str(function->unit->module->name);
    if (name == PY_NAME("__globals__")) return function->unit->module->dict;
  } else if (object->layout == Layout::kNative && wants_name) {
    const std::string_view own = static_cast<Native*>(object)->name.text();
    return Ref::Str(own.substr(own.rfind('.') + 1));
  } else if (object->layout >= Layout::kMethod && object->layout <= Layout::kClassMethod) {
    if (name == PY_NAME("__func__")) return object->items[0];
    if (name == PY_NAME("__self__") && object->layout == Layout::kMethod) return object->items[1];
  }
  return {};
}

Ref FindThroughSuper(State& state, const Object* super, Name name) {
  Machine& machine = *state.machine;
  const Class* start = AsClass(super->items[0]);
  const Ref receiver = super->items[1];
  Class* type = AsClass(receiver);
  const bool is_on_class = type != nullptr && type->DerivesFrom(start);
  if (!is_on_class) type = machine.TypeOf(receiver);
  if (type == nullptr || !type->DerivesFrom(start)) return Ref::Unknown();
  for (auto next = std::ranges::find(type->mro, start) + 1; next != type->mro.end(); ++next) {
    const Ref member = machine.Field(*next, name);
    if (member.is_absent()) {
      if ((*next)->dict->is_vague) return Ref::Unknown();
      continue;
    }
    return state.Bind(member, is_on_class || name == PY_NAME("__new__") ? Ref() : receiver, type);
  }
  return {};
}

Ref FindInModule(State& state, Module* module, Name name) {
  Machine& machine = *state.machine;
  Ref found = machine.Field(module, name);
  if (!found.is_absent()) {
    if (!module->is_native && !module->rule_file) {
      module->dict->watch_epoch = state.is_caching ? state.watch_epoch : 0;
      state.Watch(found);
    }
    return found;
  }
  if (const Ref member = machine.Lookup(module->type, name); As(member, Layout::kProperty)) {
    return state.Bind(member, module, module->type);
  }
  // A native module has more than we model.
  if (name == PY_NAME("__dict__") && module->is_native) {
    Object* members = machine.Clone(module->dict);
    members->is_vague = true;
    return members;
  }
  found = Intrinsic(machine, module, name);
  if (found.is_absent()) found = state.importer->FindLazily(module, name);
  return found.is_absent() && module->dict->is_vague ? Ref::Unknown() : found;
}

}  // namespace

Ref State::Bind(Ref member, Ref receiver, Class* type) {
  if (const Object* choices = member.alternatives()) {
    Refs bound;
    for (const Ref choice : choices->items) {
      bound.push_back(IsFunction(choice) ? Bind(choice, receiver, type) : choice);
    }
    return bound == choices->items ? member : machine->OneOf(bound);
  }
  const Object* object = member.object();
  if (object == nullptr) return member;
  switch (object->layout) {
    case Layout::kFunction:
    case Layout::kNative:
      return receiver.is_absent() ? member : machine->NewMethod(member, receiver);
    case Layout::kStaticMethod:
      return object->items[0];
    case Layout::kClassMethod:
      return machine->NewMethod(object->items[0], type);
    case Layout::kProperty:
      return receiver.is_absent() ? member : machine->Call(object->items[0], {receiver});
    default:
      Watch(member);
      if (!Defines(*machine, member, PY_NAME("__get__"))) return member;
      return CallSpecial(member, PY_NAME("__get__"), {receiver.Or(Ref::None()), type});
  }
}

Ref State::FindPlainly(Ref owner, Name name, bool* is_unbound) {
  Class* type = machine->TypeOf(owner);
  if (type == nullptr) return Ref::Unknown();
  const Ref member = machine->Lookup(type, name);
  if (IsDataDescriptor(*machine, member)) return Bind(member, owner, type);
  const Object* object = owner.object();
  if (Class* own = AsClass(owner)) {
    const Ref found = machine->Lookup(own, name);
    if (found.is_unknown()) return Intrinsic(*machine, owner, name).Or(found);
    if (!found.is_absent()) return Bind(found, {}, own);
  } else if (object != nullptr && object->dict != nullptr) {
    const Ref found = FindName(object->dict, name);
    if (!found.is_absent()) return found;
  }
  if (member.is_absent() || member.is_unknown()) {
    const Ref found = Intrinsic(*machine, owner, name).Or(member);
    const bool is_vague = object != nullptr && object->dict != nullptr && object->dict->is_vague;
    return found.is_absent() && is_vague ? Ref::Unknown() : found;
  }
  if (name == PY_NAME("__new__")) return Bind(member, {}, type);
  if (is_unbound == nullptr || !IsFunction(member)) return Bind(member, owner, type);
  *is_unbound = true;
  return member;
}

Ref State::FindAttribute(Ref owner, Name name, bool* is_unbound) {
  if (raising()) return Ref::Unknown();
  if (owner.is_unknown() || owner.is_absent()) {
    MayRaise();
    if (owner.alternatives() == nullptr) return Ref::Unknown();
    Ref joined;
    for (const Ref choice : owner.alternatives()->items) {
      const Ref found =
          machine->Either([&] { return machine->FindAttr(choice, name); }, [] { return Ref(); });
      joined = machine->Join(joined, found.Or(Ref::Unknown()));
    }
    return joined;
  }
  if (Module* module = AsModule(owner)) return FindInModule(*this, module, name);
  if (const Object* super = As(owner, Layout::kSuper)) return FindThroughSuper(*this, super, name);

  const Class* type = machine->TypeOf(owner);
  Ref found;
  if (!type->is_library && AsFunction(machine->Lookup(type, PY_NAME("__getattribute__")))) {
    found = CallSpecial(owner, PY_NAME("__getattribute__"), {Ref::Str(name)});
  } else {
    found = FindPlainly(owner, name, is_unbound);
  }
  if (!found.is_absent() && !raising()) return found;
  if (const Object* method = As(owner, Layout::kMethod)) {
    return machine->FindAttr(method->items[0], name);
  }
  if (machine->Lookup(type, PY_NAME("__getattr__")).is_absent()) return found;
  if (raising() && machine->Catch(machine->types().attribute_error).is_absent()) return found;
  return CallSpecial(owner, PY_NAME("__getattr__"), {Ref::Str(name)});
}

Ref State::MissingAttribute(Ref owner, Name name) {
  const Class* own = AsClass(owner);
  const Class* type = own != nullptr ? own : machine->TypeOf(owner);
  const Module* module = AsModule(owner);
  const std::string message = absl::StrCat("'", module != nullptr ? module->name : type->name,
                                           "' has no attribute '", name, "'");
  if (type->is_partial || name.text().starts_with("__")) {
    return machine->Lose(absl::StrCat(message, " that is known"));
  }
  return machine->Raise(machine->types().attribute_error, message);
}

Ref State::CallSpecial(Ref receiver, Name name, std::initializer_list<Ref> arguments) {
  Class* type = machine->TypeOf(receiver);
  if (type == nullptr) return MayRaise();
  const Ref method = machine->Lookup(type, name);
  if (!method.is_given()) return {};
  if (IsFunction(method)) return machine->CallWithReceiver(method, receiver, {arguments});
  return machine->Call(Bind(method, receiver, type), arguments);
}

Ref State::Unsupported(Ref value, std::string_view what) {
  const Class* type = machine->TypeOf(value);
  if (type == nullptr) return MayRaise();
  const std::string message = absl::StrCat("'", type->name, "' does not support ", what);
  if (type->is_partial && value.is_object()) {
    return machine->Lose(absl::StrCat(message, " in a way that is known"));
  }
  return machine->Raise(machine->types().type_error, message);
}

void State::DelAttrPlainly(Object* owner, Name name) {
  const Ref member = machine->Lookup(owner->type, name);
  if (const Object* property = As(member, Layout::kProperty)) {
    machine->Call(property->items[2], {owner});
  } else if (Defines(*machine, member, PY_NAME("__delete__"))) {
    CallSpecial(member, PY_NAME("__delete__"), {owner});
  } else if (machine->DictPop(machine->DictOf(owner), Ref::Str(name)).is_absent()) {
    MissingAttribute(owner, name);
  }
}

Ref Machine::GetAttr(Ref owner, Name name) {
  const Ref found = state_->FindAttribute(owner, name, nullptr);
  return found.is_absent() ? state_->MissingAttribute(owner, name) : found;
}

Ref Machine::FindAttr(Ref owner, Name name) {
  if (raising_) return Ref::Unknown();
  ++state_->path.catchers;
  const Ref found = state_->FindAttribute(owner, name, nullptr);
  --state_->path.catchers;
  return raising_ && !Catch(types_.attribute_error).is_absent() ? Ref() : found;
}

void Machine::SetAttr(Ref owner, Name name, Ref value) {
  if (raising_) return;
  if (const Object* choices = owner.alternatives()) {
    for (const Ref choice : choices->items) {
      Either([&] { return SetAttr(choice, name, value), Ref(); }, [] { return Ref(); });
    }
  } else if (owner.is_object()) {
    const Ref method = Lookup(owner.object()->type, PY_NAME("__setattr__"));
    if (method == Lookup(types_.object, PY_NAME("__setattr__"))) {
      SetAttrPlainly(owner.object(), name, value);
    } else {
      state_->CallSpecial(owner, PY_NAME("__setattr__"), {Ref::Str(name), value});
    }
  } else if (!owner.is_unknown()) {
    state_->MissingAttribute(owner, name);
  }
}

void Machine::DelAttr(Ref owner, Name name) {
  if (owner.is_object()) {
    state_->CallSpecial(owner, PY_NAME("__delattr__"), {Ref::Str(name)});
  } else {
    Escape(owner);
  }
}

void Machine::SetAttrPlainly(Object* owner, Name name, Ref value) {
  if (raising_) return;
  const Ref member = Lookup(owner->type, name);
  if (const Object* property = As(member, Layout::kProperty)) {
    if (!property->items[1].is_none()) {
      Call(property->items[1], {owner, value});
    } else if (As(property->items[0], Layout::kNative) != nullptr) {
      Lose(absl::StrCat("setting '", name, "' is not modelled"));
    } else {
      Raise(types_.attribute_error, absl::StrCat("the property '", name, "' has no setter"));
    }
  } else if (Defines(*this, member, PY_NAME("__set__"))) {
    state_->CallSpecial(member, PY_NAME("__set__"), {owner, value});
  } else if (name == PY_NAME("__dict__") || name == PY_NAME("__class__")) {
    // The journal holds neither, so they change only on a certain path.
    Object* dict = As(value, Layout::kDict);
    Class* type = AsClass(value);
    Write(owner);
    if (state_->path.uncertain == 0 && dict != nullptr && owner->layout < Layout::kTensor) {
      owner->dict = dict;
    } else if (state_->path.uncertain == 0 && type != nullptr &&
               type->instance_layout == owner->layout) {
      owner->type = type;
    } else {
      MakeVague(DictOf(owner));
    }
  } else {
    SetField(owner, name, value);
  }
}

}  // namespace sporeport::interpret

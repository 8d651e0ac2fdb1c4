// Makes objects, and converts between Python's values and those of the analysis.

#include <bit>
#include <utility>

#include "frontend/interpret/importer.h"
#include "frontend/interpret/layers.h"
#include "frontend/interpret/recorder.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using analysis::Dim;
using analysis::Value;
using analysis::ValueKind;

// How much of the thread's stack a run may use.
constexpr uintptr_t kStackBytes = 3 << 20;
constexpr int kMaxValueDepth = 8;

Value ValueOf(Machine& machine, Ref value, int depth) {
  analysis::ValueTable& values = machine.values();
  switch (value.tag()) {
    case Ref::Tag::kNone:
      return values.Make(ValueKind::kNone);
    case Ref::Tag::kBool:
      return values.Bool(value.integer() != 0);
    case Ref::Tag::kInt:
    case Ref::Tag::kSomeInt:
      return machine.ToDim(value).ToValue(values);
    case Ref::Tag::kFloat:
      return values.Make(ValueKind::kFloat, analysis::kConstant, value.bits());
    case Ref::Tag::kStr:
      return values.String(value.name());
    case Ref::Tag::kSomeBool:
      return values.Make(ValueKind::kBool);
    case Ref::Tag::kSomeFloat:
      return values.Make(ValueKind::kFloat);
    case Ref::Tag::kSomeStr:
      return values.Make(ValueKind::kString);
    default:
      break;
  }
  if (const Tensor* tensor = AsTensor(value)) return tensor->value();
  const Object* sequence = AsSequence(value);
  if (sequence == nullptr || depth == kMaxValueDepth || !machine.Spend(sequence->items.size())) {
    return values.Unknown();
  }
  absl::InlinedVector<Value, 8> items;
  for (const Ref item : sequence->items) items.push_back(ValueOf(machine, item, depth + 1));
  const auto type = sequence->layout == Layout::kTuple ? analysis::SequenceType::kTuple
                                                       : analysis::SequenceType::kList;
  return values.MakeSequence({type, false, static_cast<uint32_t>(items.size()), items});
}

}  // namespace

State::State(analysis::ValueTable& values, int64_t max_steps)
    : values(values),
      steps_left(max_steps),
      stack_limit(std::bit_cast<uintptr_t>(__builtin_frame_address(0)) - kStackBytes),
      importer(std::make_unique<Importer>(*this)),
      recorder(std::make_unique<Recorder>(*this)),
      layers(std::make_unique<Layers>(*this)) {}

State::~State() {
  for (Object* object : objects) object->~Object();
}

void State::Attach(Machine& owner) {
  machine = &owner;
  owner.values_ = &values;
  DefineCoreTypes(owner, owner.types_);
  DefineSpecialMethods(owner);
}

Frame* State::NewFrame(const Unit& unit, python::ScopeId scope, Frame* parent) {
  Frame* frame = nullptr;
  if (free_frames.empty()) {
    frame = Allocate<Frame>(machine->types().object, Layout::kFrame);
  } else {
    frame = free_frames.back();
    free_frames.pop_back();
    // With a new serial, no checkpoint applies what the journal holds of its earlier life.
    Stamp(frame, machine->types().object, Layout::kFrame);
  }
  frame->scope = scope;
  frame->parent = parent;
  frame->items.assign(unit.file->scopes.scopes()[scope].symbols.size(), Ref());
  return frame;
}

void State::Invalidate(Object* object) {
  if (object->watch_epoch == kClassDict) {
    ++class_version;
    // A class that is being defined cannot have been read.
    if (object->key_epoch == 0) return;
  }
  ++key_epoch;
  if (object->watch_epoch >= watch_epoch) ++watch_epoch;
}

Machine::Machine(std::unique_ptr<State> state) : state_(std::move(state)) { state_->Attach(*this); }
Machine::~Machine() = default;

Framework& Machine::framework() { return *state_->framework; }
analysis::Conditions& Machine::conditions() { return state_->conditions; }
Ref Machine::ellipsis() { return state_->ellipsis; }
Ref Machine::not_implemented() { return state_->not_implemented; }
Object* Machine::builtins() { return state_->builtins; }
Ref Machine::Builtin(std::string_view name) {
  return Field(state_->builtins, Name(name)).Or(Ref::Unknown());
}

Object* Machine::New(Class* type) {
  if (type->instance_layout == Layout::kTensor) return NewTensor(type, values_->Tensor({}));
  Object* object = state_->Allocate<Object>(type, type->instance_layout);
  switch (object->layout) {
    case Layout::kInstance:
    case Layout::kTuple:
    case Layout::kList:
    case Layout::kDict:
    case Layout::kSet:
      break;
    case Layout::kBoxed:
    case Layout::kStaticMethod:
    case Layout::kClassMethod:
      object->items.assign(1, Ref::Unknown());
      break;
    case Layout::kMethod:
    case Layout::kSuper:
      object->items.assign(2, Ref::Unknown());
      break;
    case Layout::kRange:
    case Layout::kSlice:
    case Layout::kProperty:
      object->items.assign(3, Ref::Unknown());
      break;
    default:
      // The other layouts need a larger struct, which only their own makers give.
      object->layout = Layout::kInstance;
      object->is_vague = true;
  }
  return object;
}

Object* Machine::New(Class* type, std::span<const Ref> items) {
  Object* object = New(type);
  object->items.assign(items.begin(), items.end());
  state_->steps_left -= static_cast<int64_t>(items.size());
  return object;
}

Object* Machine::NewVague(Class* type) {
  Object* object = New(type);
  object->is_vague = true;
  return object;
}

Object* Machine::NewIterator(NextFunction next, std::initializer_list<Ref> state) {
  auto* iterator = state_->Allocate<Iterator>(types_.iterator, Layout::kIterator);
  iterator->next = next;
  iterator->items = state;
  return iterator;
}

Native* Machine::NewNative(std::string_view name, NativeFunction function,
                           std::initializer_list<Ref> captured, const void* data) {
  auto* native = state_->Allocate<Native>(types_.native, Layout::kNative);
  native->name = Name(name);
  native->function = function;
  native->items = captured;
  native->data = data;
  return native;
}

Object* Machine::NewMethod(Ref function, Ref receiver) {
  return New(types_.method, std::initializer_list<Ref>{function, receiver});
}

Object* Machine::NewProperty(Ref getter, Ref setter) {
  return New(types_.property, std::initializer_list<Ref>{getter, setter, Ref::None()});
}

Object* Machine::NewModule(std::string_view name) {
  auto* module = state_->Allocate<Module>(types_.module, Layout::kModule);
  module->name = Name(name);
  module->is_native = true;
  SetField(module, PY_NAME("__name__"), Ref::Str(module->name));
  return module;
}

Ref Machine::NewStr(std::string_view text) {
  // Strings are never freed, so their bytes count against the budget.
  if (text.size() > kMaxLength || !Spend(4 + static_cast<int64_t>(text.size() / 8))) {
    return Ref::SomeStr();
  }
  return Ref::Str(text);
}

Ref Machine::FromDim(Dim dimension) {
  if (const auto constant = dimension.constant()) return Ref::Int(*constant);
  if (!dimension.is_known()) return Ref::SomeInt();
  return Ref::FromBits(Ref::Tag::kSomeInt, static_cast<int64_t>(dimension.ToValue(*values_)));
}

Dim Machine::ToDim(Ref value) {
  value = Unbox(value);
  if (value.is_int()) return value.integer();
  if (value.tag() != Ref::Tag::kSomeInt || value.bits() == 0) return {};
  return Dim::Of(*values_, value.value());
}

Ref Machine::FromValue(Value value) {
  const bool is_constant = values_->traits(value) == analysis::kConstant;
  switch (values_->kind(value)) {
    case ValueKind::kNone:
      return Ref::None();
    case ValueKind::kBool:
      return is_constant ? Ref::Bool(values_->payload(value) != 0) : Ref::SomeBool();
    case ValueKind::kInt:
      return FromDim(Dim::Of(*values_, value));
    case ValueKind::kFloat:
      return is_constant ? Ref::FromBits(Ref::Tag::kFloat, values_->payload(value))
                         : Ref::SomeFloat();
    case ValueKind::kString:
      return is_constant ? Ref::Str(values_->name(value)) : Ref::SomeStr();
    case ValueKind::kTensor:
      return framework().NewInput(value);
    case ValueKind::kSequence: {
      const analysis::Sequence sequence = values_->sequence(value);
      Class* type = sequence.type == analysis::SequenceType::kTuple ? types_.tuple : types_.list;
      if (sequence.is_open) return NewVague(type);
      Refs items;
      for (const Value item : sequence.items) items.push_back(FromValue(item));
      return New(type, items);
    }
    default:
      return Ref::Unknown();
  }
}

Value Machine::ToValue(Ref value) { return ValueOf(*this, value, 0); }

void Machine::Define(Object* owner, std::string_view name, Ref value) {
  const Module* module = AsModule(owner);
  const Class* type = AsClass(owner);
  std::optional<Timeless> timeless;
  if ((module != nullptr && module->is_native) || (type != nullptr && type->is_library)) {
    timeless.emplace(*state_);
  }
  SetField(owner, Name(name), value);
}

void Machine::Define(Object* owner, std::initializer_list<NativeEntry> functions) {
  for (const auto& [name, function] : functions) Define(owner, name, NewNative(name, function));
}

void Machine::DefineProperty(Class* owner, std::string_view name, NativeFunction getter,
                             NativeFunction setter) {
  Define(owner, name,
         NewProperty(NewNative(name, getter),
                     setter == nullptr ? Ref::None() : NewNative(name, setter)));
}

Object* Machine::DictOf(Object* object) {
  if (object->dict != nullptr) return object->dict;
  // It has been there, empty, as long as its owner.
  Object* dict = object->dict = NewDict();
  dict->serial = object->serial;
  dict->key_epoch = object->key_epoch;
  dict->watch_epoch = object->watch_epoch;
  return dict;
}

void Machine::Write(Object* object) {
  state_->Touch(object);
  object->index.reset();
}

Object* Machine::Clone(Object* object) {
  Object* copy = nullptr;
  if (object->layout == Layout::kTensor) {
    copy = state_->Allocate<Tensor>(object->type, Layout::kTensor);
  } else if (object->layout < Layout::kTensor) {
    copy = state_->Allocate<Object>(object->type, object->layout);
  } else {
    return object;
  }
  copy->items = object->items;
  copy->is_vague = object->is_vague;
  state_->steps_left -= static_cast<int64_t>(copy->items.size());
  if (object->dict != nullptr) copy->dict = Clone(object->dict);
  if (object->type->is_layer) state_->layers->NoteBuilt(copy, state_->layers->BuiltAt(object));
  return copy;
}

}  // namespace sporeport::interpret

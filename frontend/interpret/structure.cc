// What the context cache knows of the heap. A call can read its arguments, which are in its key,
// and globals, closures and classes, which are watched: a write to one of those ends all answers.

#include "frontend/interpret/layers.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using analysis::Value;
using analysis::ValueKind;

bool CountsByIdentity(const Object* object) {
  if (object->layout == Layout::kInstance) return !object->type->is_layer;
  return object->layout == Layout::kIterator || object->layout > Layout::kMethod;
}

Value Identity(State& state, Object* object) {
  state.Watch(object);
  return state.values.Make(ValueKind::kSymbol, 1, object->serial);
}

// With `keep`, an object remembers its structure. `is_storage` is for an object that a tensor
// holds.
Value Describe(State& state, Ref value, bool keep, bool is_storage = false) {
  analysis::ValueTable& values = state.values;
  Object* object = value.is_unknown() ? value.alternatives() : value.object();
  if (object == nullptr) {
    return values.Make(ValueKind::kUnknown, static_cast<uint8_t>(value.tag()), value.bits());
  }
  if (value.is_unknown()) {
    return values.Make(ValueKind::kUnknown, 0, 0, {{Describe(state, object, keep)}});
  }
  if (object->key_epoch == state.key_epoch) {
    // It has none while it is being worked out, so this is a cycle.
    return object->structure == Value::kNothing ? Identity(state, object) : object->structure;
  }
  if ((!is_storage && CountsByIdentity(object)) || object->watch_epoch == State::kClassDict ||
      !state.machine->Spend(1 + static_cast<int64_t>(object->items.size() / 4))) {
    return Identity(state, object);
  }
  keep |= object->type->is_layer;
  object->key_epoch = state.key_epoch;
  object->structure = Value::kNothing;
  absl::InlinedVector<Value, 32> parts;
  std::span<const Ref> items = object->items;
  if (const Tensor* tensor = AsTensor(object)) {
    parts.push_back(tensor->value());
    items = items.subspan(1);
  }
  for (const Ref item : items) {
    parts.push_back(Describe(state, item, keep, object->layout == Layout::kTensor));
  }
  const bool has_dict = object->dict != nullptr;
  if (has_dict) parts.push_back(Describe(state, object->dict, keep));
  const auto traits = static_cast<uint8_t>((object->is_vague ? 1 : 0) | (has_dict ? 2 : 0));
  object->structure = values.Make(ValueKind::kObject, traits, object->type->serial, parts);
  if (!keep) object->key_epoch = 0;
  return object->structure;
}

}  // namespace

Value StructureOf(State& state, Ref value) { return Describe(state, value, /*keep=*/false); }

void State::WatchDeeply(Object* first) {
  std::vector<Object*> work = {first};
  while (!work.empty()) {
    Object* object = work.back();
    work.pop_back();
    // Reading from one of these is what starts a watch on it.
    if (object == nullptr || object->watch_epoch >= watch_epoch ||
        object->layout >= Layout::kClass) {
      continue;
    }
    object->watch_epoch = watch_epoch;
    steps_left -= 1 + static_cast<int64_t>(object->items.size() / 4);
    work.push_back(object->dict);
    for (const Ref item : object->items) {
      if (item.is_object() || item.is_unknown()) {
        work.push_back(item.is_object() ? item.object() : item.alternatives());
      }
    }
  }
}

}  // namespace sporeport::interpret

// Dicts and sets. A large one has an open-addressed index: its mask, then entry numbers from 1.

#include <bit>
#include <cmath>
#include <optional>

#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

constexpr size_t kMaxUnindexed = 8;

uint32_t Mix(uint64_t bits) { return static_cast<uint32_t>((bits * 0x9E3779B97F4A7C15) >> 32); }

// Whether instances compare by a method of their own, not by identity.
bool HasOwnEquality(Machine& machine, const Object* object) {
  return object->layout == Layout::kInstance &&
         machine.Lookup(object->type, PY_NAME("__eq__")) !=
             machine.Lookup(machine.types().object, PY_NAME("__eq__"));
}

// Nothing for a key that is not fully known.
std::optional<uint32_t> HashOf(Machine& machine, Ref key) {
  key = Unbox(key);
  if (key.is_vague()) return std::nullopt;
  if (key.is_float() && key.number() == std::trunc(key.number()) && std::abs(key.number()) < 1e18) {
    return Mix(static_cast<int64_t>(key.number()));
  }
  const Object* object = key.object();
  if (object == nullptr) return Mix(key.bits());
  if (object->layout != Layout::kTuple && object->layout != Layout::kSet) {
    return HasOwnEquality(machine, object) ? 0 : Mix(object->serial);
  }
  if (object->is_vague || !machine.Spend()) return std::nullopt;
  uint32_t hash = 1;
  for (const Ref item : object->items) {
    const std::optional<uint32_t> part = HashOf(machine, item);
    if (!part) return std::nullopt;
    hash = object->layout == Layout::kSet ? hash + *part : Mix(uint64_t{hash} << 32 | *part);
  }
  return hash;
}

bool SameKey(Machine& machine, Ref a, Ref b) {
  if (a == b) return true;
  if (a.tag() == b.tag() && !a.is_object() && !a.is_float()) return false;
  return AsTensor(a) == nullptr && AsTensor(b) == nullptr && machine.Equal(a, b) == Truth::kTrue;
}

void AddToIndex(Machine& machine, Object* dict, size_t entry) {
  const Ref key = dict->key(entry);
  const uint32_t mask = dict->index[0];
  uint32_t slot = (key.is_str() ? Mix(key.bits()) : HashOf(machine, key).value_or(0)) & mask;
  while (dict->index[slot + 1] != 0) slot = (slot + 1) & mask;
  dict->index[slot + 1] = entry + 1;
}

void BuildIndex(Machine& machine, Object* dict) {
  const uint32_t size = std::bit_ceil(dict->entry_count() * 4);
  dict->index = std::make_unique<uint32_t[]>(size + 1);
  dict->index[0] = size - 1;
  for (size_t entry = 0; entry < dict->entry_count(); ++entry) AddToIndex(machine, dict, entry);
}

bool IsKnownKey(Machine& machine, Ref key) { return key.is_str() || HashOf(machine, key); }

}  // namespace

int64_t State::FindEntry(Object* dict, Ref key) {
  // A comparison may run code that changes the dict, so sizes and the index are read anew.
  if (dict->entry_count() <= kMaxUnindexed) {
    for (size_t entry = 0; entry < dict->entry_count(); ++entry) {
      if (SameKey(*machine, dict->key(entry), key)) {
        return entry < dict->entry_count() ? static_cast<int64_t>(entry) : -1;
      }
    }
    return -1;
  }
  if (dict->index == nullptr) BuildIndex(*machine, dict);
  uint32_t slot = key.is_str() ? Mix(key.bits()) : HashOf(*machine, key).value_or(0);
  for (; dict->index != nullptr; ++slot) {
    const uint32_t number = dict->index[(slot & dict->index[0]) + 1];
    if (number == 0) break;
    if (SameKey(*machine, dict->key(number - 1), key)) {
      return number <= dict->entry_count() ? int64_t{number} - 1 : -1;
    }
  }
  return -1;
}

Ref State::FindName(Object* dict, Name name) {
  const int64_t entry = FindEntry(dict, Ref::Str(name));
  return entry < 0 ? Ref() : dict->entry_value(entry);
}

Truth State::HasKey(Object* dict, Ref key) {
  if (dict->items.empty() && !dict->is_vague) return Truth::kFalse;
  if (!IsKnownKey(*machine, key)) return Truth::kMaybe;
  const int64_t entry = FindEntry(dict, key);
  if (dict->is_vague && (entry < 0 || dict->entry_value(entry).is_unknown())) return Truth::kMaybe;
  return TruthOf(entry >= 0);
}

Ref Machine::DictGet(Object* dict, Ref key) {
  if (dict->items.empty() && !dict->is_vague) return {};
  if (!IsKnownKey(*this, key)) return state_->MayRaise();
  const int64_t entry = state_->FindEntry(dict, key);
  if (entry >= 0) return dict->entry_value(entry);
  return dict->is_vague ? state_->MayRaise() : Ref();
}

void Machine::DictSet(Object* dict, Ref key, Ref value) {
  if (!IsKnownKey(*this, key)) {
    Write(dict);
    dict->is_vague = true;
    for (size_t entry = 0; entry < dict->entry_count(); ++entry) {
      dict->items[2 * entry + 1] = Join(dict->entry_value(entry), value);
    }
    return;
  }
  const int64_t entry = state_->FindEntry(dict, key);
  // Storing what is there changes nothing, and so keeps a call pure.
  if (entry >= 0 && dict->entry_value(entry) == value) return;
  state_->Touch(dict);
  if (entry >= 0) {
    dict->items[2 * entry + 1] = value;
    return;
  }
  if (dict->items.size() == dict->items.capacity()) dict->items.reserve(dict->items.size() * 2 + 6);
  dict->items.push_back(key);
  dict->items.push_back(value);
  if (dict->index == nullptr) return;
  if (dict->items.size() > dict->index[0]) {
    dict->index.reset();
  } else {
    AddToIndex(*this, dict, dict->entry_count() - 1);
  }
}

Ref Machine::DictPop(Object* dict, Ref key) {
  const Ref value = DictGet(dict, key);
  if (value.is_absent()) return value;
  if (!IsKnownKey(*this, key)) {
    MakeVague(dict);
  } else if (const int64_t entry = state_->FindEntry(dict, key); entry >= 0) {
    Write(dict);
    Spend(static_cast<int64_t>(dict->entry_count() / 4));
    dict->items.erase(dict->items.begin() + 2 * entry, dict->items.begin() + 2 * entry + 2);
  }
  return value;
}

void Machine::DictUpdate(Object* dict, Ref source) {
  if (Object* other = As(source, Layout::kDict)) {
    if (other->is_vague) MakeVague(dict);
    Spend(static_cast<int64_t>(other->entry_count()));
    if (dict->items.empty()) {
      Write(dict);
      dict->items = other->items;
      return;
    }
    for (size_t entry = 0; entry < other->entry_count(); ++entry) {
      DictSet(dict, other->key(entry), other->entry_value(entry));
    }
    return;
  }
  const Ref keys = source.is_object() ? FindAttr(source, PY_NAME("keys")) : Ref();
  const std::optional<Refs> items = Items(keys.is_absent() ? source : Call(keys, {}));
  if (!items) return MakeVague(dict);
  for (const Ref item : *items) {
    if (!keys.is_absent()) {
      DictSet(dict, item, GetItem(source, item));
      continue;
    }
    const std::optional<Refs> pair = Items(item);
    if (!pair) return MakeVague(dict);
    if (pair->size() != 2) {
      Raise(types_.value_error, "a dict is updated from pairs");
      return;
    }
    DictSet(dict, (*pair)[0], (*pair)[1]);
  }
}

Ref Machine::Field(const Object* owner, Name name) const {
  return owner->dict == nullptr ? Ref() : state_->FindName(owner->dict, name);
}

void Machine::SetField(Object* owner, Name name, Ref value) {
  DictSet(DictOf(owner), Ref::Str(name), value);
}

}  // namespace sporeport::interpret

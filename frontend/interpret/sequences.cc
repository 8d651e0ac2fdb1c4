// Lengths, subscripts and iteration.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/source.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

using python::Op;

// A longer range is run as a loop of unknown length.
constexpr int64_t kMaxRange = 1 << 17;

// The places that a slice selects.
struct Selection {
  int64_t start, step, count;

  int64_t operator[](int64_t i) const { return start + i * step; }
};

// Nothing if a bound is not known, or an exception was raised.
std::optional<Selection> Select(Machine& machine, const Object* slice, int64_t length) {
  std::optional<int64_t> parts[3];
  for (int i = 0; i < 3; ++i) {
    if (slice->items[i].is_none()) continue;
    const Ref part = machine.Index(slice->items[i]);
    if (!part.is_int()) return std::nullopt;
    parts[i] = std::clamp<int64_t>(part.integer(), -(int64_t{1} << 60), int64_t{1} << 60);
  }
  const int64_t step = parts[2].value_or(1);
  if (step == 0) {
    machine.Raise(machine.types().value_error, "the step of a slice is zero");
    return std::nullopt;
  }
  const int64_t low = step > 0 ? 0 : -1;
  const auto bound = [&](std::optional<int64_t> given, bool is_high) {
    if (!given) return is_high ? length + low : low;
    return std::clamp(*given < 0 ? *given + length : *given, low, length + low);
  };
  const int64_t start = bound(parts[0], step < 0);
  const int64_t distance = (bound(parts[1], step > 0) - start) * (step > 0 ? 1 : -1);
  return Selection{start, step, distance <= 0 ? 0 : (distance - 1) / std::abs(step) + 1};
}

// Nothing if the index is not known, or an exception was raised.
std::optional<int64_t> Place(Machine& machine, Ref index, int64_t length) {
  index = machine.Index(index);
  if (!index.is_int()) {
    machine.state().MayRaise();
    return std::nullopt;
  }
  const int64_t place = index.integer() < 0 ? index.integer() + length : index.integer();
  if (place >= 0 && place < length) return place;
  machine.Raise(machine.types().index_error,
                absl::StrCat("index ", index.integer(), " is out of range for ", length, " items"));
  return std::nullopt;
}

Ref RangeLength(Machine& machine, const Object* range) {
  const analysis::Dim span = machine.ToDim(range->items[1]) - machine.ToDim(range->items[0]);
  return machine.FromDim(Max(CeilDiv(span, machine.ToDim(range->items[2])), 0));
}

Ref RangeItem(Machine& machine, const Object* range, Ref index) {
  const Ref length = RangeLength(machine, range);
  if (!length.is_int()) return Ref::Unknown();
  const auto at = [&](int64_t place) {
    return machine.Binary(Op::kAdd, range->items[0],
                          machine.Binary(Op::kMul, range->items[2], Ref::Int(place)));
  };
  if (const Object* slice = As(index, Layout::kSlice)) {
    const auto part = Select(machine, slice, length.integer());
    if (!part) return Ref::Unknown();
    const Ref step = machine.Binary(Op::kMul, range->items[2], Ref::Int(part->step));
    return machine.New(range->type, {{at(part->start), at((*part)[part->count]), step}});
  }
  const auto place = Place(machine, index, length.integer());
  return place ? at(*place) : Ref::SomeInt();
}

Ref StringItem(Machine& machine, std::string_view text, Ref index) {
  const std::vector<std::string_view> characters = Characters(text);
  machine.Spend(std::ssize(characters) / 8);
  if (const Object* slice = As(index, Layout::kSlice)) {
    const auto part = Select(machine, slice, std::ssize(characters));
    if (!part) return Ref::SomeStr();
    std::string result;
    for (int64_t i = 0; i < part->count; ++i) result += characters[(*part)[i]];
    return machine.NewStr(result);
  }
  const auto place = Place(machine, index, std::ssize(characters));
  return place ? Ref::Str(characters[*place]) : Ref::SomeStr();
}

// For an index or key that is not known: a value that covers every `stride`th item.
Ref AnyItem(Machine& machine, const Refs items, size_t stride) {
  constexpr size_t kMaxJoined = 64;
  if (items.empty() || items.size() > kMaxJoined) return Ref::Unknown();
  Ref joined;
  for (size_t i = stride - 1; i < items.size(); i += stride)
    joined = machine.Join(joined, items[i]);
  return joined;
}

Ref SequenceItem(Machine& machine, Object* sequence, Ref index) {
  const int64_t length = std::ssize(sequence->items);
  if (const Object* slice = As(index, Layout::kSlice)) {
    Class* type = sequence->layout == Layout::kList ? machine.types().list : machine.types().tuple;
    const auto part = sequence->is_vague ? std::nullopt : Select(machine, slice, length);
    if (!part || length != std::ssize(sequence->items)) return machine.NewVague(type);
    Refs items;
    for (int64_t i = 0; i < part->count; ++i) items.push_back(sequence->items[(*part)[i]]);
    return machine.New(type, items);
  }
  // An unknown index may be a slice.
  if (sequence->is_vague || index.is_unknown()) return machine.state().MayRaise();
  const auto place = Place(machine, index, length);
  if (place && *place < std::ssize(sequence->items)) return sequence->items[*place];
  return machine.raising() ? Ref::Unknown() : AnyItem(machine, sequence->items, 1);
}

Ref MissingKey(Machine& machine, Ref key) {
  return machine.Raise(machine.Call(machine.types().key_error, {key}));
}

void SetSlice(Machine& machine, Object* list, const Object* slice, Ref value) {
  const std::optional<Refs> added = value.is_absent() ? Refs() : machine.Items(value);
  const int64_t length = std::ssize(list->items);
  const auto part = Select(machine, slice, length);
  if (machine.raising()) return;
  if (!part || !added || length != std::ssize(list->items)) return machine.MakeVague(list);
  machine.Write(list);
  machine.Spend(length);
  Refs& items = list->items;
  if (part->step == 1) {
    items.erase(items.begin() + part->start, items.begin() + part->start + part->count);
    items.insert(items.begin() + part->start, added->begin(), added->end());
  } else if (value.is_absent()) {
    for (int64_t i = 0; i < part->count; ++i) items[(*part)[i]] = Ref();
    items.erase(std::remove(items.begin(), items.end(), Ref()), items.end());
  } else if (std::ssize(*added) == part->count) {
    for (int64_t i = 0; i < part->count; ++i) items[(*part)[i]] = (*added)[i];
  } else {
    machine.Raise(machine.types().value_error, "an extended slice takes as many items as it has");
  }
}

// The state is the container, the next place, and the distance between items.
Step NextInContainer(Machine& /*machine*/, Refs& state) {
  const Object* container = state[0].object();
  if (container->is_vague) return Step::Vague();
  const int64_t place = state[1].integer();
  if (place >= std::ssize(container->items)) return Step::Done();
  state[1] = Ref::Int(place + state[2].integer());
  return Step::Item(container->items[place]);
}

// The next number, the step, and how many are left.
Step NextInRange(Machine& machine, Refs& state) {
  if (!state[2].is_int() || state[2].integer() > kMaxRange) return Step::Vague(Ref::SomeInt());
  if (state[2].integer() == 0) return Step::Done();
  const Ref item = state[0];
  state[0] = machine.Binary(Op::kAdd, item, state[1]);
  state[2] = Ref::Int(state[2].integer() - 1);
  return Step::Item(item);
}

// For an object with only `__getitem__`: it, and the next index.
Step NextByIndex(Machine& machine, Refs& state) {
  const Ref index = state[1];
  state[1] = Ref::Int(index.integer() + 1);
  const uint64_t possible_raises = machine.state().possible_raises;
  ++machine.state().path.catchers;
  const Ref item = machine.GetItem(state[0], index);
  --machine.state().path.catchers;
  if (!machine.Catch(machine.types().index_error).is_absent()) return Step::Done();
  return possible_raises == machine.state().possible_raises ? Step::Item(item) : Step::Vague();
}

// CPython's order for a set of small integers is ascending.
Object* SetInOrder(Machine& machine, const Object* set) {
  Object* keys = machine.NewList();
  for (size_t entry = 0; entry < set->entry_count(); ++entry)
    keys->items.push_back(set->key(entry));
  machine.Spend(std::ssize(keys->items));
  if (std::ranges::all_of(keys->items, &Ref::is_int)) {
    std::ranges::sort(keys->items, {}, &Ref::integer);
  }
  return keys;
}

}  // namespace

std::vector<std::string_view> Characters(std::string_view text) {
  std::vector<std::string_view> characters;
  characters.reserve(text.size());
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end) {
    for (++end; end < text.size() && (text[end] & 0xC0) == 0x80;) ++end;
    characters.push_back(text.substr(begin, end - begin));
  }
  return characters;
}

Ref State::PlainLength(Ref value) {
  value = Unbox(value);
  if (value.is_str()) {
    return Ref::Int(IsAscii(value.text()) ? std::ssize(value.text())
                                          : std::ssize(Characters(value.text())));
  }
  if (value.is_any_str() || value.is_unknown()) return Ref::SomeInt();
  const Object* object = value.object();
  if (As(value, Layout::kRange) != nullptr) return RangeLength(*machine, object);
  if (object == nullptr || object->layout < Layout::kTuple || object->layout > Layout::kSet) {
    return Unsupported(value, "len()");
  }
  if (object->is_vague) return Ref::SomeInt();
  return Ref::Int(std::ssize(object->items) / (object->layout >= Layout::kDict ? 2 : 1));
}

Ref State::PlainGetItem(Ref container, Ref index) {
  container = Unbox(container);
  if (container.is_str()) return StringItem(*machine, container.text(), index);
  if (container.is_any_str()) return Ref::SomeStr();
  Object* object = container.object();
  switch (object == nullptr ? Layout::kInstance : object->layout) {
    case Layout::kTuple:
    case Layout::kList:
      return SequenceItem(*machine, object, index);
    case Layout::kRange:
      return RangeItem(*machine, object, index);
    case Layout::kDict: {
      Ref found = machine->DictGet(object, index);
      if (index.is_vague() && found.is_unknown() && !object->is_vague && IsPlain(container)) {
        return AnyItem(*machine, object->items, 2);
      }
      if (found.is_absent()) found = CallSpecial(container, PY_NAME("__missing__"), {index});
      return found.is_absent() ? MissingKey(*machine, index) : found;
    }
    case Layout::kClass: {
      // Without a method of its own, `list[int]` is the class.
      const Ref method = machine->Lookup(AsClass(container), PY_NAME("__class_getitem__"));
      if (!method.is_object()) return container;
      if (As(method, Layout::kNative) != nullptr) return machine->Call(method, {container, index});
      return machine->Call(Bind(method, {}, AsClass(container)), {index});
    }
    default:
      return Unsupported(container, "subscripts");
  }
}

void State::PlainSetItem(Ref container, Ref index, Ref value) {
  if (Object* dict = As(container, Layout::kDict)) {
    if (!value.is_absent()) return machine->DictSet(dict, index, value);
    if (machine->DictPop(dict, index).is_absent()) MissingKey(*machine, index);
    return;
  }
  Object* list = As(container, Layout::kList);
  if (list == nullptr) {
    machine->Escape(container.is_unknown() ? container : Ref());
    Unsupported(container, "assignment to items");
    return;
  }
  if (list->is_vague || index.is_unknown()) return machine->MakeVague(list);
  if (const Object* slice = As(index, Layout::kSlice))
    return SetSlice(*machine, list, slice, value);
  const auto place = Place(*machine, index, std::ssize(list->items));
  if (raising()) return;
  if (value.is_absent()) {
    if (!place || *place >= std::ssize(list->items)) return machine->MakeVague(list);
    machine->Write(list);
    list->items.erase(list->items.begin() + *place);
    return;
  }
  machine->Write(list);
  if (place && *place < std::ssize(list->items)) {
    list->items[*place] = value;
    return;
  }
  for (size_t i = 0; i < list->items.size(); ++i) {
    const Ref joined = machine->Join(list->items[i], value);
    if (i < list->items.size()) list->items[i] = joined;
  }
}

Ref State::PlainIterate(Ref iterable) {
  iterable = Unbox(iterable);
  const auto walk = [&](Object* container, int64_t stride) {
    return machine->NewIterator(NextInContainer, {container, Ref::Int(0), Ref::Int(stride)});
  };
  if (iterable.is_str()) {
    Refs characters;
    for (const std::string_view one : Characters(iterable.text())) {
      characters.push_back(Ref::Str(one));
    }
    return walk(machine->NewTuple(characters), 1);
  }
  if (iterable.is_any_str()) return Ref::Unknown();
  Object* object = iterable.object();
  switch (object == nullptr ? Layout::kInstance : object->layout) {
    case Layout::kTuple:
    case Layout::kList:
      return walk(object, 1);
    case Layout::kDict:
      return walk(object, 2);
    case Layout::kSet:
      return walk(object->is_vague ? object : SetInOrder(*machine, object), 1);
    case Layout::kRange:
      return machine->NewIterator(
          NextInRange, {object->items[0], object->items[2], RangeLength(*machine, object)});
    case Layout::kIterator:
    case Layout::kGenerator:
      return iterable;
    default:
      return Unsupported(iterable, "iteration");
  }
}

Ref Machine::Length(Ref value) {
  if (raising_) return Ref::Unknown();
  if (state_->IsPlain(value)) return state_->PlainLength(value);
  const Ref length = state_->CallSpecial(value, PY_NAME("__len__"));
  return Index(length.is_absent() ? state_->Unsupported(value, "len()") : length);
}

Ref Machine::GetItem(Ref container, Ref index) {
  if (raising_) return Ref::Unknown();
  if (state_->IsPlain(container)) return state_->PlainGetItem(container, index);
  const Ref item = state_->CallSpecial(container, PY_NAME("__getitem__"), {index});
  return item.is_absent() ? state_->PlainGetItem(container, index) : item;
}

void Machine::SetItem(Ref container, Ref index, Ref value) {
  if (raising_) return;
  if (state_->IsPlain(container) ||
      state_->CallSpecial(container, PY_NAME("__setitem__"), {index, value}).is_absent()) {
    state_->PlainSetItem(container, index, value);
  }
}

void Machine::DelItem(Ref container, Ref index) {
  if (raising_) return;
  if (state_->IsPlain(container) ||
      state_->CallSpecial(container, PY_NAME("__delitem__"), {index}).is_absent()) {
    state_->PlainSetItem(container, index, {});
  }
}

Ref Machine::Iterate(Ref iterable) {
  if (raising_) return Ref::Unknown();
  if (state_->IsPlain(iterable)) return state_->PlainIterate(iterable);
  const Ref iterator = state_->CallSpecial(iterable, PY_NAME("__iter__"));
  if (!iterator.is_absent()) return iterator;
  if (Lookup(TypeOf(iterable), PY_NAME("__getitem__")).is_absent()) {
    return state_->PlainIterate(iterable);
  }
  return NewIterator(NextByIndex, {iterable, Ref::Int(0)});
}

Step Machine::Next(Ref iterator) {
  if (raising_ || !Spend()) return Step::Done();
  Object* object = iterator.object();
  if (object == nullptr || object->is_vague) return Step::Vague();
  Step step = Step::Vague();
  if (object->layout == Layout::kIterator) {
    state_->Touch(object);
    step = static_cast<Iterator*>(object)->next(*this, object->items);
  } else if (object->layout == Layout::kGenerator) {
    step = state_->Resume(static_cast<Generator*>(object), Ref::None());
  } else {
    const uint64_t possible_raises = state_->possible_raises;
    ++state_->path.catchers;
    const Ref item = state_->CallSpecial(iterator, PY_NAME("__next__"));
    --state_->path.catchers;
    if (!Catch(types_.stop_iteration).is_absent()) return Step::Done();
    if (!item.is_absent() && possible_raises == state_->possible_raises) step = Step::Item(item);
  }
  if (step.is_vague()) MakeVague(object);
  return raising_ ? Step::Done() : step;
}

std::optional<Refs> Machine::Items(Ref iterable) {
  if (raising_) return std::nullopt;
  const Object* sequence = AsSequence(iterable);
  if (sequence != nullptr && state_->IsPlain(iterable)) {
    state_->steps_left -= std::ssize(sequence->items);
    return sequence->items;
  }
  Refs items;
  const Ref iterator = Iterate(iterable);
  for (Step step = Next(iterator); !step.is_done(); step = Next(iterator)) {
    if (step.is_vague() || items.size() == kMaxLength) return std::nullopt;
    items.push_back(step.item);
  }
  if (raising_) return std::nullopt;
  return items;
}

Object* Machine::Collect(Class* type, Ref iterable) {
  const std::optional<Refs> items = Items(iterable);
  return items ? New(type, *items) : NewVague(type);
}

void Machine::Append(Object* list, Ref item) {
  if (raising_ || list->is_vague) return;
  state_->Touch(list);
  list->items.push_back(item);
}

void Machine::Extend(Object* list, Ref iterable) {
  const std::optional<Refs> items = Items(iterable);
  if (raising_ || list->is_vague) return;
  if (!items || list->items.size() + items->size() > kMaxLength) return MakeVague(list);
  state_->Touch(list);
  list->items.insert(list->items.end(), items->begin(), items->end());
}

}  // namespace sporeport::interpret

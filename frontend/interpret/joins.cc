// Values and states that cover two others, and forgetting what unknown code could change.

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "analysis/tensor_type.h"
#include "frontend/interpret/recorder.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

constexpr size_t kMaxAlternatives = 4;
constexpr int kMaxDepth = 6;

bool IsTable(const Object* object) {
  return object->layout == Layout::kDict || object->layout == Layout::kSet;
}
bool IsContainer(const Object* object) {
  return IsTable(object) || object->layout == Layout::kList;
}

// Whether the two say the same of a value. It ignores which node computes a tensor.
bool IsAlike(Ref a, Ref b, int depth = 0) {
  if (a == b) return true;
  const Object* x = a.is_unknown() ? a.alternatives() : a.object();
  const Object* y = b.is_unknown() ? b.alternatives() : b.object();
  if (a.tag() != b.tag() || x == nullptr || y == nullptr || x->type != y->type ||
      x->is_vague != y->is_vague || x->items.size() != y->items.size() || depth == kMaxDepth) {
    return false;
  }
  const bool is_tensor = x->layout == Layout::kTensor;
  if (is_tensor ? x->items[0].value() != y->items[0].value() : x->layout != Layout::kTuple) {
    return false;
  }
  for (size_t i = is_tensor ? 1 : 0; i < x->items.size(); ++i) {
    if (!IsAlike(x->items[i], y->items[i], depth + 1)) return false;
  }
  return true;
}

class Joiner {
 public:
  Joiner(State& state, uint32_t floor, bool widen)
      : state_(state), machine_(*state.machine), floor_(floor), widen_(widen) {}

  Ref Join(Ref a, Ref b) {
    // To read a variable without a value raises, so only the other way counts.
    if (a == b || b.is_absent()) return a;
    if (a.is_absent()) return b;
    if (widen_ && !IsAlike(a, b)) return Forget({a, b});
    const auto is_any_bool = [](Ref value) {
      return value.is_bool() || value.tag() == Ref::Tag::kSomeBool;
    };
    if (is_any_bool(a) && is_any_bool(b)) return Ref::SomeBool();
    if (a.is_any_int() && b.is_any_int() && !is_any_bool(a) && !is_any_bool(b)) {
      return Ref::SomeInt();
    }
    if (a.is_any_float() && b.is_any_float()) return Ref::SomeFloat();
    if (a.is_any_str() && b.is_any_str()) return Ref::SomeStr();
    Object* x = a.object();
    Object* y = b.object();
    if (x == nullptr || y == nullptr || x->layout != y->layout || depth_ == kMaxDepth) {
      return machine_.OneOf({{a, b}});
    }
    const bool are_new = x->serial >= floor_ && y->serial >= floor_;
    if (x->layout == Layout::kTensor &&
        state_.values.kind(AsTensor(a)->value()) == state_.values.kind(AsTensor(b)->value())) {
      // Of a Parameter and a Tensor, the more general.
      if (x->type->DerivesFrom(y->type)) std::swap(x, y);
    } else if (x->type != y->type ||
               !(x->layout == Layout::kTuple || (IsContainer(x) && are_new))) {
      return machine_.OneOf({{a, b}});
    }
    for (const auto& [first, second, joined] : made_) {
      if (first == x && second == y) return joined;
    }
    Object* joined = machine_.Clone(x);
    made_.push_back({x, y, joined});
    ++depth_;
    JoinInto(joined, y->items, y->is_vague);
    --depth_;
    if (Tensor* tensor = AsTensor(joined)) {
      state_.recorder->CallOperator(PY_NAME("Join"), {{a, b}}, {{tensor}});
    }
    return joined;
  }

  // The object must be ready to be written.
  void JoinInto(Object* object, const Refs& other, bool is_other_vague) {
    object->is_vague |= is_other_vague;
    Refs& items = object->items;
    if (IsTable(object)) return JoinTables(object, other);
    if (object->layout == Layout::kTensor) return JoinTensors(object, other);
    if (object->layout == Layout::kIterator || object->layout == Layout::kGenerator) {
      object->is_vague |= items != other;
    } else if (items.size() == other.size() && !object->is_vague) {
      for (size_t i = 0; i < items.size(); ++i) items[i] = Join(other[i], items[i]);
    } else {
      machine_.MakeVague(object);
    }
  }

  // Gives up on following the values. Nothing will tell when a container among them is changed.
  Ref Forget(std::initializer_list<Ref> values) {
    for (const Ref value : values) {
      if (value.is_object() && IsContainer(value.object())) machine_.MakeVague(value.object());
    }
    return Ref::Unknown();
  }

 private:
  struct Made {
    Object *first, *second, *joined;
  };

  void JoinTables(Object* table, const Refs& other_items) {
    Object* other = machine_.New(machine_.types().dict, other_items);
    for (size_t entry = 0; entry < table->entry_count(); ++entry) {
      const int64_t match = state_.FindEntry(other, table->key(entry));
      table->is_vague |= match < 0;
      const Ref joined = match < 0 ? Forget({table->entry_value(entry)})
                                   : Join(other->entry_value(match), table->entry_value(entry));
      table->items[2 * entry + 1] = joined;
    }
    for (size_t entry = 0; entry < other->entry_count(); ++entry) {
      if (state_.FindEntry(table, other->key(entry)) >= 0) continue;
      table->is_vague = true;
      machine_.DictSet(table, other->key(entry), Forget({other->entry_value(entry)}));
    }
  }

  void JoinTensors(Object* tensor, const Refs& other) {
    analysis::ValueTable& values = state_.values;
    Refs& items = tensor->items;
    const analysis::Value value = analysis::Join(analysis::TensorType::Of(values, items[0].value()),
                                                 analysis::TensorType::Of(values, other[0].value()))
                                      .ToValue(values, values.kind(items[0].value()));
    const int64_t node = items[0].bits() >> 32 << 32;
    items[0] = Ref::FromBits(Ref::Tag::kInt, node | static_cast<uint32_t>(value));
    for (size_t i = 1; i < items.size(); ++i) {
      if (i >= other.size() || !IsAlike(items[i], other[i])) items[i] = Ref();
    }
  }

  State& state_;
  Machine& machine_;
  uint32_t floor_;
  bool widen_;
  int depth_ = 0;
  std::vector<Made> made_;  // So that two names of one object stay that.
};

// Whether `joined`, which covers `old`, says no less than it.
bool IsCovered(Ref old, Ref joined) {
  return IsAlike(old, joined) || (old.is_unknown() && old.alternatives() == nullptr);
}

// What a call of the function could change in the functions around it: forgets the variables that
// it assigns, and lists the containers that it reads.
void ExposeCaptures(Machine& machine, const Function& function, python::NodeId node,
                    std::vector<Ref>& containers) {
  const python::File& file = *function.unit->file;
  for (const python::NodeId child : file.tree.children(node)) {
    ExposeCaptures(machine, function, child, containers);
  }
  if (file.tree.kind(node) != python::Kind::kName) return;
  const python::Symbol& symbol = file.scopes.symbols()[file.scopes.SymbolOf(node)];
  Frame* frame = function.closure;
  while (frame != nullptr && frame->scope != symbol.scope) frame = frame->parent;
  if (frame == nullptr || frame->names != nullptr) return;
  const Ref value = frame->items[symbol.slot];
  if (value.is_object() && IsContainer(value.object())) containers.push_back(value);
  if (!file.tree[node].Has(python::kStore)) return;
  machine.Write(frame);
  frame->items[symbol.slot] = Ref::Unknown();
}

}  // namespace

Ref State::Join(Ref a, Ref b, uint32_t floor) { return Joiner(*this, floor, false).Join(a, b); }

bool State::JoinState(const Journal::Entry& old, uint32_t floor, bool widen) {
  Object* object = old.object;
  if (object->items == old.items && object->is_vague == old.is_vague) return false;
  machine->Write(object);
  Joiner(*this, floor, widen).JoinInto(object, old.items, old.is_vague);
  if (object->is_vague != old.is_vague) return true;
  if (object->layout == Layout::kIterator || object->layout == Layout::kGenerator) return false;
  if (object->items.size() != old.items.size()) return true;
  const bool is_tensor = object->layout == Layout::kTensor;
  if (is_tensor && object->items[0].value() != old.items[0].value()) return true;
  for (size_t i = is_tensor ? 1 : 0; i < old.items.size(); ++i) {
    if (!IsCovered(old.items[i], object->items[i])) return true;
  }
  return false;
}

Ref Machine::Join(Ref a, Ref b) { return state_->Join(a, b, UINT32_MAX); }

Ref Machine::OneOf(std::span<const Ref> choices) {
  Refs distinct;
  bool is_open = false;
  const auto add = [&](Ref choice) {
    is_open |= choice.is_unknown();
    if (!choice.is_absent() && std::ranges::none_of(distinct, [&](Ref known) {
          return AsTensor(known) != nullptr ? IsAlike(known, choice) : known == choice;
        })) {
      distinct.push_back(choice);
    }
  };
  for (const Ref choice : choices) {
    if (const Object* inner = choice.alternatives()) {
      std::ranges::for_each(inner->items, add);
    } else {
      add(choice);
    }
  }
  if (distinct.size() <= 1) return distinct.empty() ? Ref() : distinct[0];
  if (is_open || distinct.size() > kMaxAlternatives) {
    for (const Ref choice : distinct) Joiner(*state_, 0, false).Forget({choice});
    return Ref::Unknown();
  }
  return Ref::FromBits(Ref::Tag::kUnknown, Ref(NewTuple(distinct)).bits());
}

void Machine::MakeVague(Object* object) {
  Write(object);
  object->is_vague = true;
  if (IsTable(object)) {
    for (size_t i = 1; i < object->items.size(); i += 2) object->items[i] = Ref::Unknown();
  } else if (object->layout == Layout::kList || object->layout == Layout::kTuple) {
    object->items.clear();
  }
}

void Machine::Escape(Ref value) {
  if (!value.is_object() && value.alternatives() == nullptr) return;
  absl::flat_hash_set<const Object*> seen;
  std::vector<Ref> work = {value};
  while (!work.empty() && Spend()) {
    Object* object = work.back().is_unknown() ? work.back().alternatives() : work.back().object();
    work.pop_back();
    if (object == nullptr || !seen.insert(object).second) continue;
    if (object->layout == Layout::kIterator || object->layout == Layout::kGenerator) {
      MakeVague(object);
    } else if (object->layout == Layout::kTuple || IsContainer(object)) {
      work.insert(work.end(), object->items.begin(), object->items.end());
      if (object->layout != Layout::kTuple) MakeVague(object);
    } else if (const Function* function = AsFunction(object)) {
      ExposeCaptures(*this, *function, function->node, work);
    } else if (object->layout == Layout::kMethod) {
      const Ref receiver = object->items[1];
      if (receiver.is_object() && IsContainer(receiver.object())) work.push_back(receiver);
    } else if (object->layout == Layout::kTensor) {
      // Its type is taken to stay. The storage that holds its known elements may be written.
      for (const Ref item : object->items) {
        if (Object* storage = As(item, Layout::kInstance)) MakeVague(storage);
      }
    } else if (object->layout == Layout::kInstance && object->type->is_layer) {
      // Code that is given a layer may replace the layers in it. It is taken to keep the settings
      // of one that has none, as an initializer does.
      const auto members = framework().Members(object);
      if (std::ranges::count(members, Framework::Member::Role::kLayer, &Framework::Member::role)) {
        MakeVague(DictOf(object));
      }
    } else if (object->layout == Layout::kInstance && !object->type->is_library &&
               object->type->type == types_.type) {
      // A class with a metaclass of its own, such as an enumeration, is taken to be constant.
      work.emplace_back(DictOf(object));
    }
  }
}

}  // namespace sporeport::interpret

// Walking a tree of layers, and adding to it.

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/interpret/torch/writes.h"

namespace sporeport::interpret::torch {
namespace {

// Finds the members of one role, each once.
class Walk {
 public:
  struct Entry {
    std::string path;
    Ref value;
  };

  Walk(Machine& machine, Role role, bool wants_paths, bool is_unique = true)
      : machine_(machine), role_(role), wants_paths_(wants_paths), is_unique_(is_unique) {}

  // Layers are listed before what they hold.
  void Tree(Ref root, const std::string& path = "") {
    std::vector<Entry> pending = {{path, root}};
    absl::flat_hash_set<Object*> visited;
    while (!pending.empty() && machine_.Spend()) {
      const Entry next = std::move(pending.back());
      pending.pop_back();
      Object* layer = AsLayer(next.value);
      if (layer == nullptr || (!visited.insert(layer).second && is_unique_)) continue;
      if (role_ == Role::kLayer) {
        entries.push_back(next);
      } else {
        Own(layer, next.path);
      }
      const size_t first = pending.size();
      List(layer, Role::kLayer, next.path, pending);
      std::reverse(pending.begin() + static_cast<ptrdiff_t>(first), pending.end());
    }
  }

  void Own(Object* layer, const std::string& path = "") {
    std::vector<Entry> own;
    List(layer, role_, path, own);
    for (Entry& entry : own) {
      if (!entry.value.is_object() || seen_.insert(entry.value.object()).second || !is_unique_) {
        entries.push_back(std::move(entry));
      }
    }
  }

  std::vector<Entry> entries;
  // Whether there may be members that are not listed, or listed ones may not be there.
  bool is_doubtful = false;

 private:
  void List(Object* layer, Role role, const std::string& path, std::vector<Entry>& list) {
    const Object* table = TableOf(machine_, layer, role);
    // An unknown attribute may be a layer.
    is_doubtful |= table == nullptr || table->is_vague || layer->type->has_unknown_base ||
                   std::ranges::count(layer->dict->items, Ref::Unknown()) != 0;
    for (size_t i = 0; table != nullptr && i < table->entry_count(); ++i) {
      const Ref key = table->key(i);
      is_doubtful |= table->entry_value(i).is_unknown();
      for (const Ref value : Choices(table->entry_value(i))) {
        if (!value.is_object()) continue;
        const bool is_named = wants_paths_ && key.is_str();
        list.push_back(
            {is_named ? absl::StrCat(path, path.empty() ? "" : ".", key.text()) : "", value});
      }
    }
  }

  Machine& machine_;
  Role role_;
  bool wants_paths_;
  bool is_unique_;
  absl::flat_hash_set<Object*> seen_;
};

// The variant's bits, above a role.
enum Listing : uint8_t { kRoleBits = 3, kNamed = 4, kAsList = 8, kAsDict = 16 };

Ref ListMembers(Call& call) {
  Machine& machine = call.machine;
  Object* layer = AsLayer(call["layer"]);
  if (layer == nullptr) return Ref::Unknown();
  const int variant = call.variant();
  Walk walk(machine, static_cast<Role>(variant & kRoleBits), (variant & kNamed) != 0,
            call["remove_duplicate"].is_absent() || call.Flag("remove_duplicate"));
  const std::string prefix(call.Text("prefix"));
  if (call.Flag("recurse")) {
    walk.Tree(layer, prefix);
  } else {
    walk.Own(layer, prefix);
  }
  Object* list = machine.NewList();
  for (const Walk::Entry& entry : walk.entries) {
    list->items.push_back(variant & kNamed
                              ? machine.NewTuple({machine.NewStr(entry.path), entry.value})
                              : entry.value);
  }
  if (walk.is_doubtful || call.gave_up()) list = machine.NewVague(machine.types().list);
  if ((variant & kAsDict) == 0) return variant & kAsList ? Ref(list) : machine.Iterate(list);
  Object* dict = machine.NewDict();
  machine.DictUpdate(dict, list);
  return dict;
}

Ref StateDict(Call& call) {
  Machine& machine = call.machine;
  Object* state = machine.NewDict();
  bool is_doubtful = AsLayer(call["layer"]) == nullptr || call["prefix"].is_given() ||
                     call["destination"].is_given();
  for (const Role role : {Role::kParameter, Role::kBuffer}) {
    Walk walk(machine, role, true, false);
    walk.Tree(call["layer"]);
    is_doubtful |= walk.is_doubtful;
    for (const Walk::Entry& entry : walk.entries)
      machine.DictSet(state, machine.NewStr(entry.path), entry.value);
  }
  return is_doubtful ? machine.NewVague(machine.types().dict) : state;
}

void ForEach(Machine& machine, Ref root, Role role, absl::FunctionRef<void(Ref)> visit) {
  Walk walk(machine, role, false);
  for (const Ref layer : Choices(root)) walk.Tree(layer);
  for (const Walk::Entry& entry : walk.entries) visit(entry.value);
}

Ref LoadState(Call& call) {
  ForEach(call.machine, call["layer"], Role::kBuffer, [&](Ref buffer) {
    if (Tensor* tensor = AsTensor(buffer)) Rewrite(call.machine, tensor);
  });
  return Ref::Unknown();
}

Ref CastWeights(Call& call) {
  Machine& machine = call.machine;
  const std::optional<DType> dtype = call.DTypeOr({});
  for (const Role role : {Role::kParameter, Role::kBuffer}) {
    ForEach(machine, call["layer"], role, [&](Ref weight) {
      const TensorType type = TypeOf(machine, weight);
      if (!type.dtype || type.dtype == dtype ||
          !(IsFloating(*type.dtype) || IsComplex(*type.dtype)))
        return;
      Rebind(machine, weight, NewConstant(machine, {type.WithDType(dtype), {}}));
    });
  }
  return call["layer"];
}

Ref Apply(Call& call) {
  Machine& machine = call.machine;
  for (const Ref choice : Choices(call["layer"])) {
    Object* layer = AsLayer(choice);
    if (layer == nullptr) continue;
    Walk walk(machine, Role::kLayer, false);
    walk.Own(layer);
    for (const Walk::Entry& child : walk.entries)
      machine.CallMethod(child.value, PY_NAME("apply"), {call["fn"]});
    machine.Call(call["fn"], {layer});
  }
  return call["layer"];
}

Ref AddMember(Call& call) {
  for (const Ref choice : Choices(call["layer"])) {
    if (Object* layer = AsLayer(choice)) {
      Register(call.machine, layer, call.variant<Role>(), Unbox(call["name"]),
               call["value"].Or(Ref::None()));
    }
  }
  return Ref::None();
}

Ref Table(Call& call) {
  Object* layer = AsLayer(call["layer"]);
  return Ref(layer == nullptr ? nullptr : TableOf(call.machine, layer, call.variant<Role>()))
      .Or(Ref::Unknown());
}

Ref RemoveHook(Machine& machine, const Args& args) {
  const Refs& held = args.callee->items;
  if (Object* table = As(held[0], Layout::kDict)) machine.DictPop(table, held[1]);
  return {};
}

// Hooks on gradients and on saved state never run.
enum Hook : uint8_t { kNever, kBefore, kAfter };

Ref AddHook(Call& call) {
  Machine& machine = call.machine;
  Object* layer = AsLayer(call["layer"]);
  Object* table = nullptr;
  if (layer != nullptr && call.variant() != kNever) {
    const Name name =
        call.variant() == kBefore ? PY_NAME("_forward_pre_hooks") : PY_NAME("_forward_hooks");
    table = As(HookTable(machine, layer, name), Layout::kDict);
  }
  int64_t key = 1;
  if (table != nullptr) {
    const Refs old = table->items;
    for (size_t i = 0; i < old.size(); i += 2) key = std::max(key, std::abs(old[i].integer()) + 1);
    if (call.Flag("with_kwargs")) key = -key;
    machine.DictSet(table, Ref::Int(key), call["hook"]);
    for (size_t i = 0; call.Flag("prepend") && i < old.size(); i += 2) {
      machine.DictPop(table, old[i]);
      machine.DictSet(table, old[i], old[i + 1]);
    }
  }
  Object* handle = machine.New(machine.types().object);
  machine.SetField(
      handle, PY_NAME("remove"),
      machine.NewNative("remove", RemoveHook, {Ref(table).Or(Ref::None()), Ref::Int(key)}));
  return handle;
}

Ref Itself(Call& call) { return call["layer"]; }

constexpr int kLayers = static_cast<int>(Role::kLayer);
constexpr int kParameters = static_cast<int>(Role::kParameter);
constexpr int kBuffers = static_cast<int>(Role::kBuffer);
constexpr std::string_view kNamedWalk = "layer prefix recurse=True remove_duplicate";
constexpr std::string_view kHook = "layer hook|hook_fn prepend with_kwargs always_call";

// The methods of a Cell are bound as `cell_NAME`.
constexpr Binding kBindings[] = {
    {kRule, "children", "layer", ListMembers, kLayers},
    {kRule, "named_children", "layer", ListMembers, kLayers | kNamed},
    {kRule, "modules", "layer recurse=True remove_duplicate", ListMembers, kLayers},
    {kRule, "named_modules", "layer memo prefix remove_duplicate recurse=True", ListMembers,
     kLayers | kNamed},
    {kRule, "parameters", "layer recurse=True", ListMembers, kParameters},
    {kRule, "named_parameters", kNamedWalk, ListMembers, kParameters | kNamed},
    {kRule, "buffers", "layer recurse=True", ListMembers, kBuffers},
    {kRule, "named_buffers", kNamedWalk, ListMembers, kBuffers | kNamed},
    {kMethod, "cell_cells", "layer", ListMembers, kLayers | kAsList},
    {kMethod, "cell_name_cells", "layer", ListMembers, kLayers | kNamed | kAsDict},
    {kMethod, "cell_cells_and_names", "layer cells prefix|name_prefix recurse=True", ListMembers,
     kLayers | kNamed},
    {kMethod, "cell_get_parameters", "layer recurse|expand=True", ListMembers, kParameters},
    {kMethod, "cell_parameters_and_names", "layer prefix|name_prefix recurse|expand=True",
     ListMembers, kParameters | kNamed},
    {kRule | kMethod, "state_dict cell_state_dict", "layer destination prefix keep_vars",
     StateDict},
    {kRule | kMethod, "load_state_dict cell_load_state_dict", "layer state_dict strict assign",
     LoadState},
    {kRule, "cast_module", "layer dtype", CastWeights},
    {kRule | kMethod, "module_apply cell_apply", "layer fn", Apply},
    {kMethod, "cell_set_grad cell_recompute cell_update_parameters_name cell_add_flags",
     "layer *rest", Itself},

    {kRule | kMethod, "add_module cell_insert_child_to_cell",
     "layer name|child_name value|module|child_cell", AddMember, kLayers},
    {kRule | kMethod, "register_parameter cell_insert_param_to_cell",
     "layer name|param_name value|param", AddMember, kParameters},
    {kRule | kMethod, "register_buffer cell_register_buffer", "layer name value|tensor persistent",
     AddMember, kBuffers},
    {kRule, "ChildSlots", "layer", Table, kLayers},
    {kRule, "ParameterSlots", "layer", Table, kParameters},
    {kRule, "BufferSlots", "layer", Table, kBuffers},

    {kRule | kMethod, "register_forward_pre_hook cell_register_forward_pre_hook", kHook, AddHook,
     kBefore},
    {kRule | kMethod, "register_forward_hook cell_register_forward_hook", kHook, AddHook, kAfter},
    {kRule | kMethod,
     "register_hook register_full_backward_hook register_full_backward_pre_hook register_load_hook "
     "register_state_dict_pre_hook register_state_dict_post_hook register_load_state_dict_pre_hook "
     "register_load_state_dict_post_hook cell_register_backward_hook "
     "cell_register_backward_pre_hook "
     "cell_register_state_dict_pre_hook cell_register_state_dict_post_hook "
     "cell_register_load_state_dict_pre_hook cell_register_load_state_dict_post_hook",
     "layer hook with_module prepend", AddHook, kNever},
};

}  // namespace

Bindings MemberBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

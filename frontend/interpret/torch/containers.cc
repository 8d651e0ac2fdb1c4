// Layers that hold a sequence of others. Only what every model runs is native here.

#include "frontend/interpret/torch/containers.h"

#include "absl/strings/str_cat.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret::torch {
namespace {

Object* ChildTable(Machine& machine, Ref container) {
  return AsLayer(container) == nullptr ? nullptr
                                       : TableOf(machine, container.object(), Role::kLayer);
}

Object* Children(Machine& machine, Ref container) {
  const Object* table = ChildTable(machine, container);
  if (table == nullptr || table->is_vague) return machine.NewVague(machine.types().list);
  Object* list = machine.NewList();
  for (size_t i = 0; i < table->entry_count(); ++i) list->items.push_back(table->entry_value(i));
  return list;
}

void Extend(Machine& machine, Ref container, Ref layers) {
  const std::optional<Refs> items = machine.Items(layers);
  Object* table = ChildTable(machine, container);
  if (table == nullptr || machine.raising()) return;
  if (!items || table->is_vague) return machine.MakeVague(table);
  for (const Ref item : *items)
    machine.DictSet(table, Ref::Str(absl::StrCat(table->entry_count())), item);
}

Ref ExtendMethod(Machine& machine, const Args& args) {
  Extend(machine, args[0],
         args.size() > 1 || args.keywords.empty() ? args[1] : args.keywords[0].value);
  return args[0];
}

// Takes layers, a dict of them, or in MindSpore a list.
template <bool kIsModule>
Ref Construct(Machine& machine, const Args& args) {
  Object* container = AsLayer(args[0]);
  if (container == nullptr) return {};
  Initialize(machine, container, kIsModule);
  const Ref only = args.size() == 2 ? args[1] : Ref();
  if (As(only, Layout::kDict) != nullptr) {
    machine.DictUpdate(ChildTable(machine, container), only);
  } else if (!kIsModule &&
             (As(only, Layout::kList) || As(only, Layout::kTuple) || only == Ref::Unknown())) {
    Extend(machine, container, only);
  } else {
    Extend(machine, container, machine.NewTuple(args.Drop(1).positional));
  }
  return {};
}

Ref RunInTurn(Machine& machine, const Args& args) {
  Ref value = args.size() > 1 || args.keywords.empty() ? args[1] : args.keywords[0].value;
  if (value.is_absent() || args.size() + args.keywords.size() != 2) {
    return machine.Raise(machine.types().type_error, "a sequence of layers takes one input");
  }
  const Object* children = Children(machine, args[0]);
  if (children->is_vague) return machine.Lose("the layers of a sequence are not known");
  for (const Ref child : children->items) value = machine.Call(child, {value});
  return value;
}

Ref GetItem(Machine& machine, const Args& args) {
  if (As(args[1], Layout::kSlice) != nullptr)
    return machine.CallMethod(args[0], PY_NAME("__getslice__"), {args[1]});
  const Object* table = ChildTable(machine, args[0]);
  if (table != nullptr && !table->is_vague && args[1].is_int() &&
      static_cast<size_t>(args[1].integer()) < table->entry_count()) {
    return table->entry_value(args[1].integer());
  }
  return machine.GetItem(Children(machine, args[0]), args[1]);
}

Ref SliceCells(Machine& machine, const Args& args) {
  const Ref cells = machine.GetItem(Children(machine, args[0]), args[1]);
  Object* part = machine.New(machine.TypeOf(args[0]));
  Initialize(machine, part, false);
  Extend(machine, part, cells);
  return part;
}

}  // namespace

void AmendContainer(Machine& machine, Class* type) {
  if (type->name == "Sequential")
    machine.Define(type, {{"__init__", Construct<true>}, {"construct", RunInTurn}});
  if (type->name != "_ModuleSequence") return;
  machine.Define(
      type,
      {{"__getitem__", GetItem},
       {"extend", ExtendMethod},
       {"__iter__", [](Machine& m, const Args& args) { return m.Iterate(Children(m, args[0])); }}});
}

void DefineCellSequence(Machine& machine, Class* type, bool is_sequential) {
  const rules::Definition& sequential =
      *rules::Catalog::Get().Find(PY_NAME("torch.nn.Sequential"))->rule;
  if (Class* shared = AsClass(machine.Rule(*sequential.bases[0]))) {
    machine.DictUpdate(machine.DictOf(type), machine.DictOf(shared));
  }
  machine.Define(type, {{"__init__", Construct<false>}, {"__getslice__", SliceCells}});
  if (!is_sequential) return;
  machine.Define(type, {{"construct", RunInTurn}});
  machine.DefineProperty(type, "cell_list",
                         [](Machine& m, const Args& args) -> Ref { return Children(m, args[0]); });
}

}  // namespace sporeport::interpret::torch

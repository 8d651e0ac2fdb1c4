#include "frontend/interpret/torch/cells.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/rules/catalog.h"
#include "frontend/rules/tables.h"

namespace sporeport::interpret::torch {
namespace {

constexpr Role kRoles[] = {Role::kParameter, Role::kBuffer, Role::kLayer};

Name TableName(Role role) {
  if (role == Role::kLayer) return PY_NAME("_modules");
  return role == Role::kParameter ? PY_NAME("_parameters") : PY_NAME("_buffers");
}

// Absent if no table has the name.
std::pair<Role, Ref> FindMember(Machine& machine, Object* layer, Ref name) {
  for (const Role role : kRoles) {
    Object* table = TableOf(machine, layer, role);
    if (table == nullptr || (table->items.empty() && !table->is_vague)) continue;
    if (const Ref found = machine.DictGet(table, name); !found.is_absent()) return {role, found};
  }
  return {};
}

std::optional<Role> RoleOf(Machine& machine, Ref value) {
  if (!value.is_object() && !value.is_unknown()) return std::nullopt;
  for (const Ref choice : Choices(value)) {
    if (AsLayer(choice) != nullptr) return Role::kLayer;
    const Tensor* tensor = AsTensor(choice);
    if (tensor == nullptr) continue;
    if (tensor->type->DerivesFrom(ClassesOf(machine).parameter)) return Role::kParameter;
    if (!machine.Field(tensor, PY_NAME("_compat_persistent")).is_absent()) return Role::kBuffer;
  }
  return std::nullopt;
}

Ref SetAttribute(Machine& machine, const Args& args) {
  Object* layer = AsLayer(args[0]);
  if (layer == nullptr || machine.raising()) return {};
  if (!args[1].is_str()) {
    // Any name may now exist. Those that did are taken to keep their values.
    const std::optional<Role> role = RoleOf(machine, args[2]);
    Object* table = TableOf(machine, layer, role.value_or(Role::kLayer));
    if (table != nullptr) machine.DictSet(table, args[1], args[2]);
    return {};
  }
  std::optional<Role> role = RoleOf(machine, args[2]);
  if (!role) {
    const auto [held, old] = FindMember(machine, layer, args[1]);
    if (!old.is_absent() && !(old.is_unknown() && TableOf(machine, layer, held)->is_vague))
      role = held;
  }
  if (role) {
    Register(machine, layer, *role, args[1], args[2]);
  } else {
    machine.SetAttrPlainly(layer, args[1].name(), args[2]);
  }
  return {};
}

// Whether the name was there.
bool Release(Machine& machine, Object* layer, Ref name, std::optional<Role> but = std::nullopt) {
  bool found = false;
  const auto take = [&](Object* table) {
    if (table == nullptr || table->items.empty() || machine.DictGet(table, name).is_absent())
      return;
    machine.DictPop(table, name);
    found = true;
  };
  for (const Role role : kRoles) {
    if (role != but) take(TableOf(machine, layer, role));
  }
  take(layer->dict);
  return found;
}

Ref NoSuchAttribute(Machine& machine, const Object* layer, Name name) {
  const int64_t hidden = layer->type->data;
  const bool is_private = name.text().starts_with('_');
  const bool may_be_hidden = !name.text().starts_with("__") &&
                             (hidden == kHidesAny || (hidden == kHidesPrivate && is_private));
  if (may_be_hidden || layer->type->has_unknown_base || layer->is_vague) return Ref::Unknown();
  return machine.Raise(
      machine.types().attribute_error,
      absl::StrCat("'", layer->type->name, "' object has no attribute '", name, "'"));
}

Ref DeleteAttribute(Machine& machine, const Args& args) {
  Object* layer = AsLayer(args[0]);
  if (layer == nullptr || !args[1].is_str() || Release(machine, layer, args[1])) return {};
  return NoSuchAttribute(machine, layer, args[1].name());
}

Ref CellAttribute(Machine& machine, Object* layer, Name name) {
  if (name == "_cells") return machine.Field(layer, TableName(Role::kLayer));
  if (name == "_params") return machine.Field(layer, TableName(Role::kParameter));
  if (name == "_forward_hook") return HookTable(machine, layer, PY_NAME("_forward_hooks"));
  if (name == "_forward_pre_hook") return HookTable(machine, layer, PY_NAME("_forward_pre_hooks"));
  if (name == "cls_name") return Ref::Str(layer->type->name);
  if (Native* method = Runtime::Of(machine).Bound(kMethod, absl::StrCat("cell_", name))) {
    return machine.NewMethod(method, layer);
  }
  // A port reads a member that it registered as "cells" under the name `cells_`.
  if (!name.text().ends_with('_')) return {};
  const Name plain(name.text().substr(0, name.text().size() - 1));
  return rules::IsReservedByCell(plain) ? OwnAttribute(machine, layer, plain) : Ref();
}

Ref GetAttribute(Machine& machine, const Args& args) {
  Object* layer = AsLayer(args[0]);
  if (layer == nullptr || !args[1].is_str()) return Ref::Unknown();
  const Name name = args[1].name();
  if (name == "_cells" && Runtime::Of(machine).InMindSpore())
    return CellAttribute(machine, layer, name);
  if (const Ref member = FindMember(machine, layer, args[1]).second; !member.is_absent())
    return member;
  if (name == "_forward_hooks" || name == "_forward_pre_hooks")
    return HookTable(machine, layer, name);
  const bool in_mindspore = Runtime::Of(machine).InMindSpore();
  if (const Ref found = in_mindspore ? CellAttribute(machine, layer, name) : Ref();
      !found.is_absent()) {
    return found;
  }
  const bool is_lost = std::ranges::any_of(
      kRoles, [&](Role role) { return machine.Field(layer, TableName(role)).is_unknown(); });
  if (is_lost ||
      (rules::OwnersOf(name) & (in_mindspore ? rules::kCell : rules::kTorchModule)) != 0) {
    return Ref::Unknown();
  }
  return NoSuchAttribute(machine, layer, name);
}

Object* KeywordDict(Machine& machine, std::span<const Keyword> keywords) {
  Object* dict = machine.NewDict();
  for (const Keyword& keyword : keywords)
    machine.DictSet(dict, Ref::Str(keyword.name), keyword.value);
  return dict;
}

// Pairs of a key and a hook. Nothing if they are not known.
std::optional<std::vector<Ref>> HooksOf(Machine& machine, Object* layer, Name name) {
  const Ref table = machine.Field(layer, name);
  if (table.is_absent()) return std::vector<Ref>();
  const Object* dict = As(table, Layout::kDict);
  if (dict == nullptr || dict->is_vague) return std::nullopt;
  return std::vector<Ref>(dict->items.begin(), dict->items.end());
}

bool TakesKeywords(Ref key) { return key.is_int() && key.integer() < 0; }

Ref RunWithHooks(Machine& machine, Object* layer, const Args& args) {
  const bool is_module =
      Runtime::Of(machine).uses_pytorch() && layer->type->DerivesFrom(ClassesOf(machine).module);
  const Name body = is_module ? PY_NAME("forward") : PY_NAME("construct");
  const auto before = HooksOf(machine, layer, PY_NAME("_forward_pre_hooks"));
  const auto after = HooksOf(machine, layer, PY_NAME("_forward_hooks"));
  if (!before || !after) return machine.Lose("the hooks of a layer are not known");
  if (before->empty() && after->empty()) return machine.Call(machine.GetAttr(layer, body), args);

  Ref inputs = machine.NewTuple(args.positional);
  Ref keywords = KeywordDict(machine, args.keywords);
  for (size_t i = 0; i < before->size(); i += 2) {
    const bool has_keywords = TakesKeywords((*before)[i]);
    const Ref result = has_keywords ? machine.Call((*before)[i + 1], {layer, inputs, keywords})
                                    : machine.Call((*before)[i + 1], {layer, inputs});
    if (result.is_none()) continue;
    if (has_keywords) keywords = machine.GetItem(result, Ref::Int(1));
    inputs = has_keywords ? machine.GetItem(result, Ref::Int(0))
             : As(result, Layout::kTuple) || result.is_unknown() ? result
                                                                 : machine.NewTuple({result});
  }
  const Object* positional = AsSequence(inputs);
  const Object* named = As(keywords, Layout::kDict);
  if (positional == nullptr || named == nullptr || named->is_vague)
    return machine.Lose("the result of a hook is not known");
  std::vector<Keyword> given;
  for (size_t i = 0; i < named->entry_count(); ++i) {
    if (named->key(i).is_str()) given.push_back({named->key(i).name(), named->entry_value(i)});
  }
  Ref output = machine.Call(machine.GetAttr(layer, body), {positional->items, given});
  for (size_t i = 0; i < after->size(); i += 2) {
    const Ref result = TakesKeywords((*after)[i])
                           ? machine.Call((*after)[i + 1], {layer, inputs, keywords, output})
                           : machine.Call((*after)[i + 1], {layer, inputs, output});
    if (!result.is_none()) output = result;
  }
  return output;
}

Ref CallLayer(Machine& machine, const Args& args) {
  Object* layer = AsLayer(args[0]);
  if (layer == nullptr) return machine.CallUnknown(args);
  const Args inputs = args.Drop(1);
  return machine.CallLayer(layer, inputs, [&] { return RunWithHooks(machine, layer, inputs); });
}

Ref NoForward(Machine& machine, const Args& args) {
  const Class* type = machine.TypeOf(args[0]);
  if (type == nullptr || type->has_unknown_base) return machine.CallUnknown(args.Drop(1));
  return machine.Raise(machine.types().not_implemented_error,
                       absl::StrCat(type->name, " has no forward method"));
}

template <bool kTraining>
Ref Construct(Machine& machine, const Args& args) {
  if (Object* layer = AsLayer(args[0])) Initialize(machine, layer, kTraining);
  return {};
}

// Serves `train` and `set_train`, and calls the one of the same name on each child.
Ref Train(Machine& machine, const Args& args) {
  Object* layer = AsLayer(args[0]);
  if (layer == nullptr || !machine.Spend()) return args[0];
  const Ref mode = args.Get(1, "mode").Or(Ref::Bool(true));
  if (machine.Field(layer, PY_NAME("training")) != mode)
    machine.SetField(layer, PY_NAME("training"), mode);
  const Object* children = TableOf(machine, layer, Role::kLayer);
  for (size_t i = 0; children != nullptr && i < children->entry_count(); ++i) {
    for (const Ref child : Choices(children->entry_value(i))) {
      if (AsLayer(child) != nullptr) machine.CallMethod(child, args.callee->name, {mode});
    }
  }
  return layer;
}

Ref Eval(Machine& machine, const Args& args) {
  return machine.CallMethod(args[0], PY_NAME("train"), {Ref::Bool(false)});
}

Ref RunApi(Machine& machine, const Args& args) {
  return machine.Call(
      Runtime::Of(machine).Callable(*static_cast<const rules::Api*>(args.callee->data)), args);
}

Ref AddEntry(Machine& machine, const Args& args) {
  if (Object* table = As(args[0], Layout::kDict)) machine.DictSet(table, Unbox(args[1]), args[2]);
  return {};
}

Ref ReplaceEntries(Machine& machine, const Args& args) {
  machine.CallMethod(args[0], PY_NAME("clear"));
  if (Object* table = As(args[0], Layout::kDict)) machine.DictUpdate(table, args[1]);
  return {};
}

}  // namespace

void Initialize(Machine& machine, Object* layer, bool training) {
  machine.SetField(layer, PY_NAME("training"), Ref::Bool(training));
  for (const Role role : kRoles)
    machine.SetField(layer, TableName(role), machine.New(ClassesOf(machine).table));
}

Object* TableOf(Machine& machine, Object* layer, Role role) {
  return As(machine.Field(layer, TableName(role)), Layout::kDict);
}

void Register(Machine& machine, Object* layer, Role role, Ref name, Ref value) {
  if (machine.raising()) return;
  if (machine.Field(layer, TableName(role)).is_absent()) Initialize(machine, layer, true);
  Object* table = TableOf(machine, layer, role);
  if (name.is_str()) Release(machine, layer, name, role);
  if (table != nullptr) machine.DictSet(table, name, value);
}

Ref OwnAttribute(Machine& machine, Object* layer, Name name) {
  const Ref field = machine.Field(layer, name);
  return field.is_absent() ? FindMember(machine, layer, Ref::Str(name)).second : field;
}

Ref HookTable(Machine& machine, Object* layer, Name name) {
  if (machine.Field(layer, name).is_absent()) machine.SetField(layer, name, machine.NewDict());
  return machine.Field(layer, name);
}

void SetMode(Machine& machine, Ref layer, bool training) {
  for (const Ref choice : Choices(layer)) {
    if (AsLayer(choice) == nullptr) continue;
    if (machine.Lookup(choice.object()->type, PY_NAME("eval")).is_absent() ||
        !Runtime::Of(machine).uses_pytorch()) {
      machine.CallMethod(choice, PY_NAME("set_train"), {Ref::Bool(training)});
    } else {
      machine.CallMethod(choice, training ? PY_NAME("train") : PY_NAME("eval"));
    }
  }
}

void DefineCellClasses(Machine& machine, const Classes& classes) {
  machine.Define(classes.cell, {{"__init__", Construct<false>},
                                {"__setattr__", SetAttribute},
                                {"__getattr__", GetAttribute},
                                {"__delattr__", DeleteAttribute},
                                {"__call__", CallLayer},
                                {"set_train", Train}});
  machine.Define(classes.module, {{"__init__", Construct<true>}});
  machine.Define(classes.table, {{"add", AddEntry}, {"replace", ReplaceEntries}});
}

void DefinePyTorchMethods(Machine& machine, Class* module) {
  constexpr std::string_view kPrefix = "Module.";
  const rules::Catalog& catalog = rules::Catalog::Get();
  for (const Name path : catalog.api_names()) {
    if (!path.text().starts_with(kPrefix)) continue;
    const std::string_view name = path.text().substr(kPrefix.size());
    if ((rules::OwnersOf(Name(name)) & rules::kTorchModule) == 0) continue;
    const rules::Api& api = catalog.Named(path);
    if (api.rule != nullptr)
      machine.Define(module, name, machine.NewNative(name, RunApi, {}, &api));
  }
  machine.Define(module, {{"train", Train}, {"eval", Eval}, {"forward", NoForward}});
}

}  // namespace sporeport::interpret::torch

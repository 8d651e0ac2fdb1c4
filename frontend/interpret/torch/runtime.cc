#include "frontend/interpret/torch/runtime.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/formulas.h"
#include "frontend/interpret/torch/torch.h"
#include "frontend/interpret/torch/vision.h"
#include "frontend/interpret/torch/writes.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret {
namespace torch {
namespace {

Ref RunBound(Machine& machine, const Args& args) {
  return Run(machine, *static_cast<const Operation*>(args.callee->data), args);
}

Ref RunInPlace(Machine& machine, const Args& args) {
  const Ref target = args.size() > 0 || args.keywords.empty() ? args[0] : args.keywords[0].value;
  return UpdateInPlace(machine, args.callee->name, target,
                       machine.Call(args.callee->items[0], args));
}

}  // namespace

Runtime::Runtime(Machine& machine) : machine_(machine) {
  rows_.reserve(1500);
  for (const Bindings table :
       {CompatBindings(), CreationBindings(), ElementwiseBindings(), FormulaBindings(),
        ImageBindings(), IndexingBindings(), JoiningBindings(), LayoutBindings(), MemberBindings(),
        NetworkBindings(), ProductBindings(), RecurrentBindings(), ReductionBindings(),
        TensorBindings(), VisionBindings(), WriteBindings()}) {
    for (const Binding& binding : table) {
      for (const std::string_view word : absl::StrSplit(binding.names, ' ')) {
        const size_t colon = word.find(':');
        for (const Scope scope : {kRule, kOps, kMethod}) {
          if ((binding.scopes & scope) == 0) continue;
          rows_.try_emplace({scope, word.substr(0, colon)}, Row{&binding, word.substr(colon + 1)});
        }
      }
    }
  }

  const Types& types = machine.types();
  classes_.tensor = machine.NewClass("Tensor");
  classes_.tensor->instance_layout = Layout::kTensor;
  classes_.parameter = machine.NewClass("Parameter", {classes_.tensor});
  classes_.size = machine.NewClass("Size", {types.tuple});
  classes_.dtype = machine.NewClass("dtype");
  classes_.picked = machine.NewClass("Picked", {types.tuple});
  classes_.storage = machine.NewClass("Storage");
  classes_.cell = machine.NewClass("Cell");
  classes_.cell->is_layer = true;
  classes_.module = machine.NewClass("Module", {classes_.cell});
  classes_.table = machine.NewClass("Table", {types.dict});
  classes_.space = machine.NewClass("module", {types.module});
  for (size_t i = 0; i < dtypes_.size(); ++i) {
    dtypes_[i] = machine.New(classes_.dtype);
    dtypes_[i]->items = {Ref::Int(static_cast<int64_t>(i))};
  }
  DefineTensorClasses(machine, *this);
  DefineCellClasses(machine, classes_);
  AddNamespaces(machine, classes_.space);
}

Native* Runtime::Bound(Scope scope, std::string_view name) {
  auto found = rows_.find(std::pair(scope, name));
  if (found == rows_.end() && scope == kRule &&
      (absl::ConsumeSuffix(&name, "_method") || absl::ConsumePrefix(&name, "functional_"))) {
    found = rows_.find(std::pair(scope, name));
  }
  if (found == rows_.end()) return nullptr;
  Row& row = found->second;
  if (row.native == nullptr) {
    row.native = machine_.NewNative(found->first.second, RunBound, {},
                                    &NewOperation(*row.binding, row.op, scope));
  }
  return row.native;
}

const Operation& Runtime::NewOperation(const Binding& binding, std::string_view op, Scope scope) {
  operations_.push_back({binding, Name(op), scope, Signature(binding.parameters)});
  return operations_.back();
}

Ref Runtime::Callable(const rules::Api& api) {
  if (api.callable() == nullptr) return {};
  if (const auto found = callables_.find(&api); found != callables_.end()) return found->second;
  const std::string_view path = api.name.text();
  const std::string_view name = path.substr(path.rfind('.') + 1);
  Ref callable = machine_.Rule(*api.callable());

  if (api.is_in_place()) callable = machine_.NewNative(name, RunInPlace, {callable});
  return callables_[&api] = callable;
}

Ref Runtime::Once(Name key, absl::FunctionRef<Ref()> make) {
  if (const auto found = made_.find(key); found != made_.end()) return found->second;
  const Ref value = make();
  if (!machine_.raising()) made_[key] = value;
  return value;
}

void Runtime::UsePyTorch() {
  if (!std::exchange(uses_pytorch_, true)) DefinePyTorchMethods(machine_, classes_.module);
}

bool Runtime::InMindSpore() {
  if (!uses_pytorch_) return true;
  const Ref name = machine_.Field(machine_.CurrentModule(), PY_NAME("__name__"));
  return name.is_str() && name.text().starts_with("ms_compat");
}

Ref Runtime::DefineRule(std::string_view file, Name name, absl::FunctionRef<Ref()> interpret) {
  if (Native* bound = Bound(kRule, name.text())) return bound;
  if (const Ref native = ReplaceRule(machine_, name); !native.is_absent()) return native;
  const Ref value = interpret();
  Class* type = AsClass(value);
  // As a decorator, `no_grad` changes no shape.
  if (type != nullptr && name == "_Mode")
    machine_.Define(type, {{"__call__", [](Machine&, const Args& args) { return args[1]; }}});
  if (type == nullptr || type == classes_.module) return value;
  const std::string_view method = type->is_layer ? "construct" : "sample";
  if (const Native* body = Bound(kRule, absl::StrCat(name, ".", method))) {
    machine_.Define(type, method, machine_.NewNative(method, RunWithSettings, {}, body->data));
  }
  if (!type->is_layer) return value;
  if (!file.ends_with("containers.py")) type->data = kHidesPrivate;
  AmendContainer(machine_, type);
  if (const Ref body = machine_.Field(type, PY_NAME("construct")); !body.is_absent()) {
    machine_.Define(type, "forward", body);
  }
  return value;
}

Tensor* Runtime::NewInput(analysis::Value tensor) {
  return machine_.NewTensor(classes_.tensor, tensor);
}

void Runtime::SetMode(Ref model, bool training) { torch::SetMode(machine_, model, training); }

std::vector<Framework::Member> Runtime::Members(Object* layer) {
  std::vector<Member> members;
  for (const Role role : {Role::kParameter, Role::kBuffer, Role::kLayer}) {
    const Object* table = TableOf(machine_, layer, role);
    for (size_t i = 0; table != nullptr && i < table->entry_count(); ++i) {
      if (!table->key(i).is_str()) continue;
      for (const Ref value : Choices(table->entry_value(i))) {
        if (role == Role::kLayer ? AsLayer(value) == nullptr : AsTensor(value) == nullptr) continue;
        members.push_back({table->key(i).name(), role, value.object()});
      }
    }
  }
  return members;
}

Ref ReadMember(Machine& machine, Ref owner, const rules::Api& api) {
  if (api.attribute != nullptr) return machine.Call(machine.Rule(*api.attribute), {owner});
  const Ref callable = Runtime::Of(machine).Callable(api);
  return callable.is_absent() ? Ref::Unknown() : Ref(machine.NewMethod(callable, owner));
}

}  // namespace torch

std::unique_ptr<Framework> InstallFramework(Machine& machine) {
  return std::make_unique<torch::Runtime>(machine);
}

}  // namespace sporeport::interpret

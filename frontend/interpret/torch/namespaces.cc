// The modules of both frameworks, whose members are resolved by their dotted paths.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret::torch {
namespace {

// The modules of PyTorch that have the files which define their members as attributes.
constexpr std::string_view kShowFiles[] = {
    "torch.nn.modules",    "torch.nn.parallel", "torch.nn.utils",  "torch.autograd",
    "torch.distributions", "torch.optim",       "torch.utils.data"};

// The members of `torch.nn` that are neither classes nor modules with rules.
constexpr std::string_view kOtherFilesOfNn[] = {
    "attention", "backends", "common_types", "cpp", "factory_kwargs", "grad",
    "intrinsic", "modules",  "parameter",    "qat", "quantizable",    "quantized"};

// MindSpore's modules, and which of a few kinds each is.
enum class Home : uint8_t { kTop, kOps, kLayers, kInitializers, kNumPy };
constexpr std::pair<std::string_view, Home> kHomes[] = {
    {"mindspore", Home::kTop},
    {"mindspore.dtype", Home::kTop},
    {"mindspore.common", Home::kTop},
    {"mindspore.common.dtype", Home::kTop},
    {"mindspore.common.parameter", Home::kTop},
    {"mindspore.common.tensor", Home::kTop},
    {"mindspore.common.initializer", Home::kInitializers},
    {"mindspore.nn", Home::kLayers},
    {"mindspore.nn.cell", Home::kLayers},
    {"mindspore.nn.layer", Home::kLayers},
    {"mindspore.numpy", Home::kNumPy},
    {"mindspore.ops", Home::kOps},
    {"mindspore.ops.functional", Home::kOps},
    {"mindspore.ops.operations", Home::kOps}};
constexpr std::string_view kDecorators[] = {"jit", "jit_class", "constexpr", "lazy_inline"};
// Functions of `mindspore.numpy` that are those of `mindspore.ops`.
constexpr std::string_view kLikeOps[] = {"ones",  "zeros", "tile", "roll",
                                         "stack", "sqrt",  "exp",  "linspace"};

const Home* HomeOf(std::string_view path) {
  const auto* row = std::ranges::find(kHomes, path, [](const auto& entry) { return entry.first; });
  return row == std::end(kHomes) ? nullptr : &row->second;
}

// `Variable(x)` is x, and every tensor is a Variable.
Ref VariableClass(Machine& machine) {
  Class* meta = machine.NewClass("VariableMeta", {machine.types().type});
  machine.Define(meta, {{"__call__",
                         [](Machine& m, const Args& args) {
                           return m.Call(Runtime::Of(m).Bound(kRule, "variable"), args.Drop(1));
                         }},
                        {"__instancecheck__", [](Machine& m, const Args& args) {
                           return Ref::Bool(m.IsInstance(args[1], ClassesOf(m).tensor));
                         }}});
  Class* variable = machine.NewClass("Variable");
  variable->type = meta;
  return variable;
}

// The names in a module of PyTorch that have rules.
std::vector<std::string_view> NamesIn(Name path) {
  const std::string prefix = absl::StrCat(rules::Catalog::Get().Namespace(path), ".");
  std::vector<std::string_view> names;
  for (const Name api : rules::Catalog::Get().api_names()) {
    std::string_view name = api.text();
    if (!absl::ConsumePrefix(&name, prefix)) continue;
    name = name.substr(0, name.find('.'));
    if (!name.starts_with('_') && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

Ref PyTorchMember(Machine& machine, std::string_view parent, std::string_view name) {
  const rules::Catalog& catalog = rules::Catalog::Get();
  const Name path(absl::StrCat(parent, ".", name));
  if (const rules::Api* api = catalog.Find(path)) {
    if (name == "Variable") return VariableClass(machine);
    const bool is_called =
        api->constant == nullptr || (api->rule != nullptr && api->rule->is_class);
    if (!is_called) return machine.Call(machine.Rule(*api->constant), {});
    const Ref callable = Runtime::Of(machine).Callable(*api).Or(Ref::Unknown());
    // A function may have the name of its file: `from torch.nn.utils.weight_norm import
    // weight_norm`.
    if (callable.is_object() && AsClass(callable) == nullptr && catalog.Namespace(path) == path) {
      for (const std::string_view inner : NamesIn(path))
        machine.Define(callable.object(), inner, PyTorchMember(machine, path.text(), inner));
    }
    return callable;
  }
  const bool is_lower = absl::ascii_islower(name[0]);
  if (parent == "torch.nn" && is_lower && catalog.Namespace(path).empty() &&
      std::ranges::count(kOtherFilesOfNn, name) == 0) {
    // Code looks for layers by name, and falls back on something else.
    return machine.Raise(machine.types().attribute_error,
                         absl::StrCat("module 'torch.nn' has no attribute '", name, "'"));
  }
  const bool is_file = std::ranges::count(kShowFiles, parent) != 0 && !absl::ascii_isupper(name[0]);
  return is_file || !catalog.Namespace(path).empty() ? Namespace(machine, path) : Ref::Unknown();
}

Ref InitializerClass(Machine& machine, std::string_view name) {
  Class* type = machine.NewClass(name);
  machine.Define(type, {{"__init__", [](Machine&, const Args&) { return Ref::None(); }}});
  return type;
}

Ref MindSporeMember(Machine& machine, std::string_view parent, std::string_view name) {
  Runtime& runtime = Runtime::Of(machine);
  const std::string path = absl::StrCat(parent, ".", name);
  if (HomeOf(path) != nullptr) return Namespace(machine, Name(path));
  // `mint` has PyTorch's names and meanings.
  if (path == "mindspore.mint") return Namespace(machine, PY_NAME("torch"));
  if (std::ranges::count(kDecorators, name) != 0) return TransparentDecorator(machine, name);
  const bool is_class = absl::ascii_isupper(name[0]);
  switch (*HomeOf(parent)) {
    case Home::kTop:
      if (name == "Tensor") return runtime.classes().tensor;
      if (name == "Parameter") return runtime.classes().parameter;
      if (name == "ParameterTuple") return machine.types().tuple;
      if (name == "Type") return runtime.classes().dtype;
      if (const auto dtype = ParseDType(name == "bool_" ? "bool" : name))
        return runtime.dtype(*dtype);
      return name == "tensor" || name == "from_numpy" || name == "set_seed"
                 ? runtime.Bound(kOps, name)
                 : Ref();
    case Home::kOps:
      return is_class ? MindSporePrimitive(machine, name) : runtime.Bound(kOps, name);
    case Home::kLayers:
      return MindSporeLayer(machine, name);
    case Home::kInitializers:
      return is_class ? InitializerClass(machine, name) : runtime.Bound(kOps, name);
    case Home::kNumPy:
      return runtime.Bound(kOps, std::ranges::count(kLikeOps, name) != 0
                                     ? std::string(name)
                                     : absl::StrCat("numpy_", name));
  }
  return {};
}

Ref Member(Machine& machine, Name parent, std::string_view name) {
  return Runtime::Of(machine).Once(Name(absl::StrCat(parent, ":", name)), [&] {
    const auto find = parent.text().starts_with("mindspore") ? MindSporeMember : PyTorchMember;
    return find(machine, parent.text(), name).Or(Ref::Unknown());
  });
}

Ref GetMember(Machine& machine, const Args& args) {
  const Name path = args.callee->items[0].name();
  if (!args[0].is_str() || args[0].text().empty()) return Ref::Unknown();
  if (args[0].text() != "__all__" || !rules::IsTorchPath(path))
    return Member(machine, path, args[0].text());
  Object* list = machine.NewList();
  for (const std::string_view name : NamesIn(path)) list->items.push_back(Ref::Str(name));
  return list;
}

Ref AllMembers(Machine& machine, const Args& args) {
  const Ref path =
      args[0].is_object() ? machine.Field(args[0].object(), PY_NAME("__name__")) : Ref();
  if (!path.is_str() || !rules::IsTorchPath(path.name())) return Ref::Unknown();
  Object* dict = machine.NewDict();
  for (const std::string_view name : NamesIn(path.name()))
    machine.DictSet(dict, Ref::Str(name), Member(machine, path.name(), name));
  // PyTorch has more than what has rules.
  dict->is_vague = true;
  return dict;
}

void Fill(Machine& machine, Object* module, Name path) {
  module->type = ClassesOf(machine).space;
  machine.Define(module, "__getattr__",
                 machine.NewNative("__getattr__", GetMember, {Ref::Str(path)}));
}

}  // namespace

Ref Namespace(Machine& machine, Name path) {
  return Runtime::Of(machine).Once(path, [&] {
    Object* module = machine.NewModule(path.text());
    Fill(machine, module, path);
    return Ref(module);
  });
}

void AddNamespaces(Machine& machine, Class* space) {
  // What was taken for a file may be a function without a rule.
  machine.Define(
      space,
      {{"__call__", [](Machine& m, const Args& args) { return m.CallUnknown(args.Drop(1)); }}});
  machine.DefineProperty(space, "__dict__", AllMembers);
  machine.AddModule("torch", [](Machine& m, Object* module) {
    Runtime::Of(m).UsePyTorch();
    Fill(m, module, PY_NAME("torch"));
  });
  machine.AddModule("torchvision", [](Machine& m, Object* module) {
    Runtime::Of(m).UsePyTorch();
    Fill(m, module, PY_NAME("torchvision"));
  });
  machine.AddModule("mindspore",
                    [](Machine& m, Object* module) { Fill(m, module, PY_NAME("mindspore")); });
}

}  // namespace sporeport::interpret::torch

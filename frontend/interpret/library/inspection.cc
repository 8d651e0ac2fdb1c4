// The modules inspect and types.

#include <optional>
#include <vector>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

constexpr int kMaxWrappers = 64;
// In the order of Op::kPositionalOnly and those after it.
constexpr std::string_view kKinds[] = {"POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD", "VAR_POSITIONAL",
                                       "KEYWORD_ONLY", "VAR_KEYWORD"};

// Those that a caller gives.
std::optional<std::vector<Machine::Parameter>> ParametersOf(Machine& m, Ref callee) {
  bool is_bound = true;
  if (const Class* type = AsClass(callee)) {
    callee = m.Lookup(type, PY_NAME("__init__"));
  } else if (const Object* method = As(callee, Layout::kMethod)) {
    callee = method->items[0];
  } else {
    is_bound = false;
  }
  for (int i = 0; i < kMaxWrappers && callee.is_object(); ++i) {
    const Ref wrapped = m.Field(callee.object(), PY_NAME("__wrapped__"));
    if (wrapped.is_absent()) break;
    callee = wrapped;
  }
  auto parameters = m.Signature(callee.Or(Ref::Unknown()));
  if (parameters && is_bound && !parameters->empty() &&
      parameters->front().kind <= Op::kPositional) {
    parameters->erase(parameters->begin());
  }
  return parameters;
}

// Captures: the bound arguments, and their values with the defaults.
Ref ApplyDefaults(Machine& m, const Args& args) {
  m.SetAttr(Slot(args.callee, 0), PY_NAME("args"), Slot(args.callee, 1));
  return Ref::None();
}

// Knows only calls in which all arguments could have been given by position. Captures: the callee.
Ref BindArguments(Machine& m, const Args& args) {
  const auto parameters = ParametersOf(m, Slot(args.callee, 0));
  if (!parameters || args.size() > parameters->size()) return Ref::Unknown();
  Refs values;
  for (const auto& [name, kind, fallback] : *parameters) {
    const Ref given = args.Get(values.size(), name.text());
    const bool is_due = values.size() < args.size() + args.keywords.size();
    if (kind > Op::kPositional || (is_due ? given : fallback).is_absent()) return Ref::Unknown();
    values.push_back(given.Or(fallback));
  }
  const size_t count = args.size() + args.keywords.size();
  if (count > values.size()) return Ref::Unknown();
  Object* bound = NewInstance(m, m.NewClass("BoundArguments"),
                              {{PY_NAME("args"), m.NewTuple(std::span(values).first(count))}});
  m.Define(bound, "apply_defaults",
           m.NewNative("apply_defaults", ApplyDefaults, {bound, m.NewTuple(values)}));
  return bound;
}

Ref Signature(Machine& m, const Args& args) {
  const auto parameters = ParametersOf(m, args[0]);
  if (!parameters) return Ref::Unknown();
  Class* type = MemberClass(m, "inspect", PY_NAME("Parameter"));
  const Ref empty = m.GetAttr(type, PY_NAME("empty"));
  Object* by_name = m.NewDict();
  for (const auto& [name, kind, fallback] : *parameters) {
    const int number = static_cast<int>(kind) - static_cast<int>(Op::kPositionalOnly);
    m.DictSet(by_name, Ref::Str(name),
              NewInstance(m, type,
                          {{PY_NAME("name"), Ref::Str(name)},
                           {PY_NAME("kind"), Ref::Int(number)},
                           {PY_NAME("default"), fallback.Or(empty)}}));
  }
  return NewInstance(m, MemberClass(m, "inspect", PY_NAME("Signature")),
                     {{PY_NAME("parameters"), by_name},
                      {PY_NAME("bind"), m.NewNative("bind", BindArguments, {args[0]})}});
}

Ref ArgumentSpecification(Machine& m, const Args& args) {
  const Object* method = As(args[0], Layout::kMethod);
  const auto parameters =
      m.Signature(method != nullptr ? method->items[0] : args[0].Or(Ref::Unknown()));
  if (!parameters) return Ref::Unknown();
  Refs names;
  Refs defaults;
  Refs keyword_only;
  Ref rest = Ref::None();
  Ref rest_by_name = Ref::None();
  for (const auto& [name, kind, fallback] : *parameters) {
    if (kind <= Op::kPositional) names.push_back(Ref::Str(name));
    if (kind <= Op::kPositional && !fallback.is_absent()) defaults.push_back(fallback);
    if (kind == Op::kKeywordOnly) keyword_only.push_back(Ref::Str(name));
    if (kind == Op::kVarPositional) rest = Ref::Str(name);
    if (kind == Op::kVarKeyword) rest_by_name = Ref::Str(name);
  }
  return m.Call(
      Member(m, "inspect", PY_NAME("FullArgSpec")),
      {m.NewList(names), rest, rest_by_name, defaults.empty() ? Ref::None() : m.NewTuple(defaults),
       m.NewList(keyword_only), Ref::Unknown(), Ref::Unknown()});
}

template <Layout kLayout>
Ref HasLayout(Machine&, const Args& args) {
  // A native may stand for a function of Python or of C.
  if (args[0].is_unknown() || (kLayout == Layout::kFunction && As(args[0], Layout::kNative))) {
    return Ref::SomeBool();
  }
  return Ref::Bool(As(args[0], kLayout) != nullptr);
}

void FillInspect(Machine& m, Object* module) {
  Class* parameter = DefineClass(m, module, "Parameter");
  for (int64_t i = 0; i < std::ssize(kKinds); ++i) m.Define(parameter, kKinds[i], Ref::Int(i));
  Class* empty = DefineClass(m, module, "_empty");
  for (Class* type : {parameter, DefineClass(m, module, "Signature")})
    m.Define(type, "empty", empty);
  m.Define(module, "FullArgSpec",
           m.Call(Member(m, "collections", PY_NAME("namedtuple")),
                  {Ref::Str("FullArgSpec"),
                   Ref::Str("args varargs varkw defaults kwonlyargs kwonlydefaults annotations")}));
  m.Define(module, {{"getfullargspec", ArgumentSpecification},
                    {"isclass", HasLayout<Layout::kClass>},
                    {"isfunction", HasLayout<Layout::kFunction>},
                    {"isgenerator", HasLayout<Layout::kGenerator>},
                    {"ismethod", HasLayout<Layout::kMethod>},
                    {"ismodule", HasLayout<Layout::kModule>},
                    {"signature", Signature}});
  DefineAll(m, module, {"getmembers", "getmodule", "getsource", "isgeneratorfunction"},
            [](Machine&, const Args&) { return Ref::Unknown(); });
}

constexpr Method kNamespaceMethods[] = {
    {"__init__", [](Machine& m, Object* self, const Args& args) {
       for (const auto& [name, value] : args.keywords) {
         m.SetField(self, name, value);
       }
       return Ref::None();
     }}};

void DefineNamespace(Machine& m, Object* module, std::string_view name) {
  Class* type = DefineClass(m, module, name);
  type->is_partial = false;
  DefineMethods(m, type, kNamespaceMethods);
}

void FillTypes(Machine& m, Object* module) {
  const Types& types = m.types();
  m.Define(module, "BuiltinFunctionType", types.native);
  m.Define(module, "FunctionType", types.function);
  m.Define(module, "GeneratorType", types.generator);
  m.Define(module, "LambdaType", types.function);
  m.Define(module, "MethodType", types.method);
  m.Define(module, "ModuleType", types.module);
  m.Define(module, "NoneType", types.none);
  m.Define(module, {{"MappingProxyType", FirstArgument}});
  DefineNamespace(m, module, "SimpleNamespace");
}

}  // namespace

void AddInspection(Machine& m) {
  m.AddModule("inspect", FillInspect);
  m.AddModule("types", FillTypes);
  m.AddModule("argparse",
              [](Machine& m, Object* module) { DefineNamespace(m, module, "Namespace"); });
}

}  // namespace sporeport::interpret::library

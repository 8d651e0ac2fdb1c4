// The modules through which a program sees the world outside, or writes to it.

#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref SomeBool(Machine&, const Args&) { return Ref::SomeBool(); }
Ref SomeFloat(Machine&, const Args&) { return Ref::SomeFloat(); }
Ref SomeStr(Machine&, const Args&) { return Ref::SomeStr(); }

// A context manager that does nothing.
Class* DefineIdleContext(Machine& m, Object* module, std::string_view name) {
  Class* type = DefineClass(m, module, name);
  m.Define(type, {{"__init__", Ignore}, {"__enter__", FirstArgument}, {"__exit__", Ignore}});
  return type;
}

void FillSys(Machine& m, Object* module) {
  m.Define(module, "modules", m.modules());
  m.Define(module, "maxsize", Ref::Int(INT64_MAX));
  m.Define(module, "platform", Ref::Str("linux"));
  m.Define(module, "exit", m.Builtin("exit"));
  m.Define(module, "path", m.NewVague(m.types().list));
  const Refs fields = {Ref::Str("major"), Ref::Str("minor"), Ref::Str("micro")};
  m.Define(module, "version_info",
           m.Call(NewNamedTuple(m, Name("version_info"), fields, {}),
                  {Ref::Int(3), Ref::Int(12), Ref::Int(0)}));
}

Ref JoinPaths(Machine& m, const Args& args) {
  std::string path;
  for (const Ref part : args.positional) {
    if (!part.is_str()) return Ref::SomeStr();
    if (part.text().starts_with('/')) path.clear();
    absl::StrAppend(&path, path.empty() || path.ends_with('/') ? "" : "/", part.text());
  }
  return m.NewStr(path);
}

Ref BaseName(Machine&, const Args& args) {
  if (!args[0].is_str()) return Ref::SomeStr();
  return Ref::Str(args[0].text().substr(args[0].text().rfind('/') + 1));
}

Ref SplitExtension(Machine& m, const Args& args) {
  if (!args[0].is_str()) return m.NewTuple({Ref::SomeStr(), Ref::SomeStr()});
  const std::string_view path = args[0].text();
  size_t dot = path.rfind('.');
  // The dots at the start of a name begin no extension.
  if (dot == path.npos || dot < path.find_first_not_of('.', path.rfind('/') + 1)) dot = path.size();
  return m.NewTuple({Ref::Str(path.substr(0, dot)), Ref::Str(path.substr(dot))});
}

void FillPath(Machine& m, Object* module) {
  m.Define(module, {{"basename", BaseName}, {"join", JoinPaths}, {"splitext", SplitExtension}});
  DefineAll(m, module, {"abspath", "dirname", "expanduser", "normpath", "realpath"}, SomeStr);
  DefineAll(m, module, {"exists", "isdir", "isfile"}, SomeBool);
}

// No variable is set, so that a program's defaults hold. One that it insists on is some string.
void FillOs(Machine& m, Object* module) {
  Class* type = m.NewClass("_Environ", {m.types().dict});
  m.Define(type, {{"__missing__", SomeStr}});
  Object* environment = m.New(type);
  m.Define(module, "environ", environment);
  m.Define(module, "getenv", m.NewMethod(m.Lookup(type, PY_NAME("get")), environment));
  m.Define(module, "path", m.Import("os.path"));
  m.Define(module, "name", Ref::Str("posix"));
  m.Define(module, "sep", Ref::Str("/"));
  DefineClass(m, module, "PathLike");
}

void FillWarnings(Machine& m, Object* module) {
  DefineAll(m, module, {"filterwarnings", "resetwarnings", "simplefilter", "warn"}, Ignore);
  m.Define(module, {{"deprecated", IdleDecorator}});
  DefineIdleContext(m, module, "catch_warnings");
}

void FillLogging(Machine& m, Object* module) {
  Class* logger = DefineClass(m, module, "Logger");
  for (Object* owner : {module, static_cast<Object*>(logger)}) {
    DefineAll(m, owner,
              {"critical", "debug", "error", "exception", "info", "log", "warn", "warning"},
              Ignore);
  }
  DefineAll(m, logger, {"__init__", "addHandler", "setLevel"}, Ignore);
  m.Define(module,
           {{"basicConfig", Ignore}, {"getLogger", [](Machine& m, const Args&) -> Ref {
                                        return m.New(MemberClass(m, "logging", PY_NAME("Logger")));
                                      }}});
  int64_t level = 0;
  for (const std::string_view name : {"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}) {
    m.Define(module, name, Ref::Int(level += 10));
  }
}

Ref RandomInteger(Machine& m, const Args&) {
  m.Lose("the number is random");
  return Ref::SomeInt();
}

Ref Choice(Machine& m, const Args& args) {
  const std::optional<Refs> items = m.Items(args[0].Or(Ref::Unknown()));
  m.Lose("the choice is random");
  return items && !items->empty() ? m.OneOf(*items) : Ref::Unknown();
}

void FillRandom(Machine& m, Object* module) {
  DefineAll(m, module, {"betavariate", "gauss", "normalvariate", "random", "uniform"}, SomeFloat);
  DefineAll(m, module, {"getrandbits", "randint", "randrange"}, RandomInteger);
  m.Define(module, {{"choice", Choice}, {"seed", Ignore}});
}

void FillTime(Machine& m, Object* module) {
  DefineAll(m, module, {"monotonic", "perf_counter", "process_time", "time"}, SomeFloat);
  m.Define(module, {{"sleep", Ignore}, {"strftime", SomeStr}});
}

void FillThreading(Machine& m, Object* module) {
  DefineClass(m, module, "local")->is_partial = false;
  for (const std::string_view name : {"Condition", "Lock", "RLock"})
    DefineIdleContext(m, module, name);
}

// Nothing is ever collected.
void FillWeakref(Machine& m, Object* module) {
  m.Define(module, {{"proxy", FirstArgument}, {"ref", [](Machine& m, const Args& args) -> Ref {
                                                 return m.NewMethod(
                                                     m.NewNative("ref", FirstArgument),
                                                     args[0].Or(Ref::Unknown()));
                                               }}});
}

Ref ImportModule(Machine& m, const Args& args) {
  const Ref name = args.Get(0, "name");
  if (!name.is_str()) return m.Lose("the name of the imported module is not known");
  const std::string_view path = name.text();
  if (!path.starts_with('.')) return m.Import(path);
  const Ref package = args.Get(1, "package");
  if (!package.is_str() || path.starts_with("..")) return Ref::Unknown();
  return m.Import(absl::StrCat(package.text(), path));
}

void FillImportlib(Machine& m, Object* module) {
  m.Define(module, {{"import_module", ImportModule}});
}

}  // namespace

void AddSystem(Machine& m) {
  m.AddModule("importlib", FillImportlib);
  m.AddModule("logging", FillLogging);
  m.AddModule("os", FillOs);
  m.AddModule("os.path", FillPath);
  m.AddModule("random", FillRandom);
  m.AddModule("sys", FillSys);
  m.AddModule("threading", FillThreading);
  m.AddModule("time", FillTime);
  m.AddModule("warnings", FillWarnings);
  m.AddModule("weakref", FillWeakref);
}

}  // namespace sporeport::interpret::library

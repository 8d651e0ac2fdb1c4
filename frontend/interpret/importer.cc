#include "frontend/interpret/importer.h"

#include <sys/stat.h>

#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/python/encoding.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret {
namespace {

using python::Kind;
using python::NodeId;
using python::Target;

constexpr std::string_view kRulePackage = "ms_compat";

bool Exists(const std::string& path, mode_t type) {
  struct stat status;
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type;
}

absl::StatusOr<std::unique_ptr<python::File>> ReadAndParse(const std::string& path) {
  ASSIGN_OR_RETURN(std::string text, ReadFile(path, python::kMaxFileBytes));
  const std::string encoding = python::DeclaredEncoding(text);
  ASSIGN_OR_RETURN(text, python::Decode(std::move(text), encoding));
  return python::File::Parse(Source(path, std::move(text)));
}

// Its errors name the file.
absl::StatusOr<std::unique_ptr<python::File>> ParseFile(const std::string& path) {
  auto file = ReadAndParse(path);
  if (file.ok() || file.status().message().starts_with("cannot read")) return file;
  return absl::InvalidArgumentError(absl::StrCat(path, ": ", file.status().message()));
}

// Marks as unknown what a statement that failed should have bound.
void ForgetBindings(Machine& machine, const Unit& unit, NodeId node) {
  const python::Tree& tree = unit.file->tree;
  const python::SymbolId symbol = unit.file->scopes.SymbolOf(node);
  if (symbol != python::kNoSymbol &&
      (tree.kind(node) != Kind::kName || tree[node].Has(python::kStore))) {
    machine.SetField(unit.module, unit.file->scopes.symbols()[symbol].name, Ref::Unknown());
    return;
  }
  for (const NodeId child : tree.children(node)) ForgetBindings(machine, unit, child);
}

}  // namespace

Object* Importer::modules() {
  if (modules_ == nullptr) {
    modules_ = state_.machine->NewDict();
    modules_->serial = 0;
  }
  return modules_;
}

Unit& Importer::AddUnit(const python::File& file, Module* module) {
  Unit& unit = units_.emplace_back();
  unit.file = &file;
  unit.path = Name(file.source->path());
  unit.module = module;
  unit.storage.resize(file.scopes.symbols().size());
  unit.literal_of.resize(file.tree.size());
  unit.frame = state_.NewFrame(unit, python::kModuleScope, nullptr);
  unit.frame->names = module->dict;
  return unit;
}

Module* Importer::NewSourceModule(std::string_view name) {
  Module* module = AsModule(state_.machine->NewModule(name));
  module->is_native = false;
  return module;
}

void Importer::Run(Module* module, std::unique_ptr<python::File> file, bool is_main) {
  Machine& machine = *state_.machine;
  ++file_count_;
  Unit& unit = AddUnit(*file, module);
  unit.owned = std::move(file);
  machine.SetField(module, PY_NAME("__file__"), Ref::Str(unit.file->source->path()));
  machine.SetField(module, PY_NAME("__package__"), Ref::Str(Absolute(*module, ".")));
  // Only the file under analysis has errors. A statement that fails elsewhere just binds unknowns.
  state_.path.catchers = is_main ? 0 : 1;
  const bool notes_losses = std::exchange(state_.notes_losses, false);
  Evaluator evaluator(state_, unit, unit.frame, nullptr);
  for (const NodeId statement : unit.file->tree.children(unit.file->tree.root())) {
    evaluator.RunTopLevel(statement);
    if (state_.is_halted) break;
    if (!machine.raising()) continue;
    is_main ? state_.ReportPending() : void(state_.TakePending());
    ForgetBindings(machine, unit, statement);
    module->dict->is_vague = true;
  }
  state_.notes_losses = notes_losses;
}

Ref Importer::Load(const std::string& folder, std::string_view leaf, std::string_view name) {
  const std::string stem = JoinPath(folder, leaf);
  const bool is_package = Exists(stem + "/__init__.py", S_IFREG);
  const std::string path = is_package ? stem + "/__init__.py" : stem + ".py";
  const bool has_file = is_package || Exists(path, S_IFREG);
  if (!has_file && !Exists(stem, S_IFDIR)) return {};

  const Timeless timeless(state_);
  Module* module = NewSourceModule(name);
  if (is_package || !has_file) module->folder = stem;
  files_[Name(name)] = module;
  if (!fillers_.contains(Name(name))) state_.machine->DictSet(modules(), Ref::Str(name), module);
  if (name == main_name_ && main_file_ != nullptr) {
    Run(module, std::move(main_file_), /*is_main=*/true);
  } else if (has_file) {
    auto file = ParseFile(path);
    module->dict->is_vague = !file.ok();
    if (file.ok()) Run(module, *std::move(file), /*is_main=*/false);
  }
  return module;
}

Ref Importer::ImportFile(std::string_view name) {
  if (const auto known = files_.find(Name(name)); known != files_.end()) return known->second;
  const size_t dot = name.rfind('.');
  Ref found;
  if (dot == std::string_view::npos) {
    for (size_t i = 0; i < roots_.size() && found.is_absent(); ++i)
      found = Load(roots_[i], name, name);
  } else if (Module* parent = AsModule(ImportFile(name.substr(0, dot)))) {
    // The package may have imported it.
    if (const auto known = files_.find(Name(name)); known != files_.end()) return known->second;
    if (!parent->folder.empty()) found = Load(parent->folder, name.substr(dot + 1), name);
    if (!found.is_absent()) {
      const Timeless timeless(state_);
      state_.machine->SetField(parent, Name(name.substr(dot + 1)), found);
    }
  }
  return files_[Name(name)] = found;
}

Ref Importer::Import(std::string_view name) {
  Machine& machine = *state_.machine;
  if (name.empty() || !machine.Spend()) return {};
  const Name key(name);
  if (const Ref known = state_.FindName(modules(), key); !known.is_absent()) return known;
  // The rules cover only a part of torchvision, so its own source comes first.
  if (const Ref source = name == "torchvision" ? ImportFile(name) : Ref(); !source.is_absent()) {
    const Timeless timeless(state_);
    machine.DictSet(modules(), Ref::Str(key), source);
    return source;
  }
  if (const auto native = fillers_.find(key); native != fillers_.end() || name == kRulePackage) {
    const Timeless timeless(state_);
    const Ref module = name == kRulePackage
                           ? FromTarget({.type = Target::Type::kModule, .path = key})
                           : machine.NewModule(name);
    machine.DictSet(modules(), Ref::Str(key), module);
    if (name != kRulePackage) native->second(machine, module.object());
    return module;
  }
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos) return ImportFile(name);
  // A converted package has its own copy of ms_compat.
  if (name.substr(dot + 1) == kRulePackage) return Import(kRulePackage);
  const Ref parent = Import(name.substr(0, dot));
  if (parent.is_absent()) return parent;
  const Module* package = AsModule(parent);
  if (package != nullptr && !rule_packages_.contains(package) &&
      (!package->is_native || files_.contains(Name(name.substr(0, name.find('.')))))) {
    const Ref file = ImportFile(name);
    if (!file.is_absent()) return file;
  }
  return machine.FindAttr(parent, Name(name.substr(dot + 1)));
}

std::string Importer::Absolute(const Module& importer, std::string_view name) const {
  const size_t dots = std::min(name.find_first_not_of('.'), name.size());
  if (dots == 0) return std::string(name);
  std::string_view package = importer.name.text();
  for (size_t level = importer.folder.empty() ? 0 : 1; level < dots; ++level) {
    const size_t dot = package.rfind('.');
    package = package.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return absl::StrCat(package, package.empty() || dots == name.size() ? "" : ".",
                      name.substr(dots));
}

Ref Importer::FindLazily(Module* module, Name name) {
  Machine& machine = *state_.machine;
  if (module->rule_file || rule_packages_.contains(module)) {
    const rules::Package& project = rules::Catalog::Get().project();
    const Timeless timeless(state_);
    const Ref found = FromTarget(module->rule_file ? project.ResolveGlobal(*module->rule_file, name)
                                                   : project.Member(rule_packages_[module], name))
                          .Or(machine.Field(state_.builtins, name));
    if (!found.is_absent()) machine.SetField(module, name, found);
    return found;
  }
  const Ref fallback = machine.Field(module, PY_NAME("__getattr__"));
  if (module->is_native) {
    const std::string inner = absl::StrCat(module->name, ".", name);
    if (fillers_.contains(Name(inner))) return Import(inner);
    const Timeless timeless(state_);
    const Ref found =
        fallback.is_absent() ? Ref::Unknown() : machine.Call(fallback, {Ref::Str(name)});
    if (!found.is_unknown()) machine.SetField(module, name, found);
    return found;
  }
  if (!module->folder.empty()) {
    if (name == kRulePackage) return Import(kRulePackage);
    const Ref inner = ImportFile(absl::StrCat(module->name, ".", name));
    if (!inner.is_absent()) return inner;
  }
  if (!fallback.is_absent()) return machine.Call(fallback, {Ref::Str(name)});
  return module->star_sources.empty() ? Ref() : machine.FindAttr(module->star_sources.back(), name);
}

Unit& Importer::RuleUnit(python::FileId id) {
  if (const auto known = rule_units_.find(id); known != rule_units_.end()) return *known->second;
  const python::File& file = rules::Catalog::Get().project().file(id);
  std::string name = file.source->path().substr(0, file.source->path().rfind('.'));
  std::ranges::replace(name, '/', '.');
  Module* module = NewSourceModule(name);
  module->rule_file = id;
  return *(rule_units_[id] = &AddUnit(file, module));
}

Ref Importer::FromTarget(const Target& target) {
  switch (target.type) {
    case Target::Type::kVariable:
      return RuleGlobal(target.file, target.symbol);
    case Target::Type::kExternal:
      return Import(target.path.text()).Or(Ref::Unknown());
    case Target::Type::kModule: {
      Module* module = AsModule(state_.machine->NewModule(target.path.text()));
      rule_packages_[module] = target;
      return module;
    }
    default:
      return {};
  }
}

Ref Importer::RuleGlobal(python::FileId file, python::SymbolId id) {
  Machine& machine = *state_.machine;
  Unit& unit = RuleUnit(file);
  const python::Tree& tree = unit.file->tree;
  const python::Symbol& symbol = unit.file->scopes.symbols()[id];
  if (const Ref known = machine.Field(unit.module, symbol.name); !known.is_absent()) return known;
  if (symbol.bindings.empty() || machine.raising()) return {};

  const Timeless timeless(state_);
  state_.path.catchers = 1;
  const auto interpret = [&] {
    NodeId statement = symbol.bindings[0];
    while (tree.parent(statement) != tree.root()) statement = tree.parent(statement);
    Evaluator(state_, unit, unit.frame, nullptr).RunTopLevel(statement);
    if (machine.raising()) state_.TakePending();
    return machine.Field(unit.module, symbol.name).Or(Ref::Unknown());
  };
  const std::string_view path = unit.file->source->path();
  const Ref value =
      state_.framework->DefineRule(path.substr(kRulePackage.size() + 1), symbol.name, interpret);
  machine.SetField(unit.module, symbol.name, value);
  return value;
}

absl::StatusOr<Module*> Importer::RunMain(const std::string& path,
                                          const std::vector<std::string>& roots) {
  ASSIGN_OR_RETURN(main_file_, ParseFile(path));
  std::error_code error;
  const std::filesystem::path file = std::filesystem::absolute(path, error).lexically_normal();
  std::filesystem::path top = file.parent_path();
  std::string name = file.stem() == "__init__" ? "" : file.stem().string();
  bool is_in_package = false;
  for (; top.has_relative_path() && Exists(top / "__init__.py", S_IFREG); top = top.parent_path()) {
    name = absl::StrCat(top.filename().string(), name.empty() ? "" : ".", name);
    is_in_package = true;
  }
  roots_ = {std::string(FolderOf(path))};
  if (path.rfind('/') == 0) roots_[0] = "/";
  roots_.insert(roots_.end(), roots.begin(), roots.end());
  Module* module = nullptr;
  if (is_in_package) {
    // The package is the file's own, even if a folder beside the file has its name.
    roots_.insert(roots_.begin(), top);
    main_name_ = name;
    module = AsModule(ImportFile(name));
  }
  if (main_file_ != nullptr) {
    module = NewSourceModule(name);
    if (!fillers_.contains(Name(name))) state_.machine->DictSet(modules(), Ref::Str(name), module);
    const Timeless timeless(state_);
    Run(module, std::move(main_file_), /*is_main=*/true);
  }
  return module;
}

absl::StatusOr<Unit*> Importer::ParseExpression(Module* module, std::string label,
                                                std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  ASSIGN_OR_RETURN(auto file, python::File::Parse(Source(std::move(label), std::string(text))));
  const auto statements = file->tree.children(file->tree.root());
  if (statements.size() != 1 || file->tree.kind(statements[0]) != Kind::kExprStatement) {
    return absl::InvalidArgumentError("it is not one expression");
  }
  Unit& unit = AddUnit(*file, module);
  unit.owned = std::move(file);
  return &unit;
}

void Machine::AddModule(std::string_view name, ModuleFiller fill) {
  state_->importer->AddNative(name, fill);
}

Ref Machine::Import(std::string_view name) {
  if (raising_) return Ref::Unknown();
  const Ref module = state_->importer->Import(name);
  return module.is_absent() ? state_->MayRaise() : module;
}

Ref Machine::ImportFile(std::string_view name) { return state_->importer->ImportFile(name); }

Object* Machine::modules() { return state_->importer->modules(); }

Ref Machine::Rule(const rules::Definition& definition) {
  const python::File& file = rules::Catalog::Get().project().file(definition.file);
  return state_->importer->RuleGlobal(definition.file, file.scopes.SymbolOf(definition.node))
      .Or(Ref::Unknown());
}

}  // namespace sporeport::interpret

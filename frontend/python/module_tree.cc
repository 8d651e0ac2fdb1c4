#include "frontend/python/module_tree.h"

#include <algorithm>
#include <string>

#include "frontend/python/installed_modules.h"

namespace sporeport::python {
namespace {

// Removes and returns the text up to the first `separator`, or all of it.
std::string_view TakePart(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace

ModuleTree::ModuleTree(std::string_view root_name, std::span<const std::unique_ptr<File>> files)
    : root_name_(root_name), modules_(1) {
  by_path_.emplace(Name(), kRootModule);
  for (FileId file = 0; file < files.size(); ++file) {
    std::string_view path = files[file]->source->path();
    ModuleId folder = kRootModule;
    while (path.find('/') != std::string_view::npos) folder = AddChild(folder, TakePart(path, '/'));
    folders_.push_back(folder);

    if (path == "__init__.py") {
      modules_[folder].file = file;
      modules_[folder].is_package = true;
    } else if (path.ends_with(".py")) {
      path.remove_suffix(3);
      Module& module = modules_[AddChild(folder, path)];
      if (!module.is_package) module.file = file;
    }
  }
}

ModuleId ModuleTree::AddChild(ModuleId parent, std::string_view name) {
  const auto [entry, is_new] = children_.try_emplace({parent, Name(name)}, size());
  if (is_new) {
    std::string path(name);
    std::ranges::replace(path, '.', '/');
    if (parent != kRootModule) path = std::string(modules_[parent].path.text()) + "." + path;
    modules_.push_back({.path = Name(path), .parent = parent});
    by_path_.emplace(modules_.back().path, entry->second);
  }
  return entry->second;
}

ModuleId ModuleTree::Child(ModuleId parent, Name name) const {
  const auto found = children_.find({parent, name});
  return found == children_.end() ? kNoModule : found->second;
}

ModuleId ModuleTree::ByPath(Name path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? kNoModule : found->second;
}

bool ModuleTree::Contains(ModuleId outer, ModuleId inner) const {
  while (inner != kNoModule && inner != outer) inner = modules_[inner].parent;
  return inner == outer;
}

bool ModuleTree::IsInPackage(ModuleId folder) const {
  while (folder != kNoModule && !modules_[folder].is_package) folder = modules_[folder].parent;
  return folder != kNoModule;
}

Route ModuleTree::Walk(ModuleId first, std::string_view rest) const {
  Route route = {first, first, true};
  while (!rest.empty() && route.is_complete) {
    const ModuleId next = Child(route.last, Name(TakePart(rest, '.')));
    route.is_complete = next != kNoModule;
    if (route.is_complete) route.last = next;
  }
  return route;
}

std::optional<Route> ModuleTree::Find(FileId importer, std::string_view name) const {
  if (!name.starts_with('.')) return FindAbsolute(importer, name);
  ModuleId base = folders_[importer];
  for (name.remove_prefix(1); name.starts_with('.'); name.remove_prefix(1)) {
    base = modules_[base].parent;
    if (base == kNoModule) return std::nullopt;
  }
  return Walk(base, name);
}

std::optional<Route> ModuleTree::FindAbsolute(FileId importer, std::string_view name) const {
  const Name head(TakePart(name, '.'));
  const bool is_installed = IsInstalledModule(head.text());

  // The first of the best matches wins. As in Python, a folder without `__init__.py` gives way to
  // a real module further along the path.
  enum Match { kNone, kHeadOnly, kBareFolder, kExact };
  Match best_match = kNone;
  std::optional<Route> best;
  const auto consider = [&](ModuleId first, Match worst) {
    if (first == kNoModule) return;
    const Module& module = modules_[first];
    if (module.file == importer && !module.is_package) return;
    const Route route = Walk(first, name);
    const bool is_real = module.file != kNoFile;
    const Match match =
        route.is_complete ? (is_real ? kExact : kBareFolder) : (is_real ? kHeadOnly : kNone);
    if (match > best_match && match >= worst) {
      best_match = match;
      best = route;
    }
  };
  const auto search = [&](ModuleId folder) {
    if (folder == kNoModule || (is_installed && IsInPackage(folder))) return;
    consider(Child(folder, head), is_installed ? kExact : kHeadOnly);
  };

  const ModuleId own_folder = folders_[importer];
  for (ModuleId folder = own_folder; folder != kNoModule; folder = modules_[folder].parent) {
    if (!modules_[folder].is_package || folder == kRootModule) search(folder);
  }
  if (head == root_name_ && !is_installed) consider(kRootModule, kHeadOnly);
  search(Child(kRootModule, Name("src")));
  // A file in a package may still be run as a script.
  if (!best && !is_installed) consider(Child(own_folder, head), kBareFolder);
  return best;
}

}  // namespace sporeport::python

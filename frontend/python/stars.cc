#include "frontend/python/stars.h"

#include <ranges>
#include <string_view>

#include "frontend/python/file_graph.h"

namespace sporeport::python {

Target OwnGlobal(const File& file, FileId id, Name name) {
  const SymbolId symbol = file.scopes.Find(kModuleScope, name);
  if (symbol == kNoSymbol || file.scopes.symbols()[symbol].bindings.empty()) return {};
  return VariableTarget(id, symbol);
}

Stars::Stars(const ModuleTree& modules, std::span<const std::unique_ptr<File>> files,
             std::span<const std::vector<Link>> links, Project::ProvidesName provides)
    : modules_(modules), files_(files), provides_(provides), entries_(files.size()) {
  FileGraph graph(static_cast<uint32_t>(files.size()));
  for (FileId file = 0; file < files.size(); ++file) {
    for (const Link& link : links[file]) {
      if (!link.is_star) continue;
      if (link.module.type == Target::Type::kExternal) {
        entries_[file].stars.push_back({link.alias, kNoModule, link.module.path});
      } else if (link.module.type == Target::Type::kModule) {
        const FileId source = modules[link.loads].file;
        if (source == kNoFile || source == file) continue;
        entries_[file].stars.push_back({link.alias, link.loads, Name()});
        entries_[source].has_table = true;
        graph.AddNeed(file, source);
      }
    }
  }
  for (FileId file = 0; file < files.size(); ++file) {
    Entry& entry = entries_[file];
    if (entry.has_table) entry.exports = ReadExportList(files[file]->tree, files[file]->scopes);
    if (modules.IsPackageFile(file)) {
      entry.has_table = true;
      AddSubmodules(file, links[file]);
    }
  }

  // Tables only grow. One round fills them all, unless star imports form a cycle.
  const std::vector<FileId> order = graph.Order();
  for (bool grew = true; grew;) {
    grew = false;
    for (const FileId file : order) {
      Entry& entry = entries_[file];
      if (!entry.has_table) continue;
      const size_t before = entry.table.size() + entry.outside.size();
      for (const Star& star : entry.stars) Merge(file, star);
      grew = grew || entry.table.size() + entry.outside.size() != before;
    }
  }
}

void Stars::AddSubmodules(FileId file, std::span<const Link> links) {
  const Tree& tree = files_[file]->tree;
  for (const Link& link : links) {
    if (tree.parent(tree.parent(link.alias)) != tree.root()) continue;
    for (ModuleId id = link.loads; id != kNoModule; id = modules_[id].parent) {
      if (modules_[id].parent != modules_.FolderOf(file)) continue;
      const std::string_view path = modules_[id].path.text();
      const Name name(path.substr(path.rfind('.') + 1));
      entries_[file].table[name] = {ModuleTarget(modules_[id]), kNoNode};
    }
  }
}

void Stars::Merge(FileId file, const Star& star) {
  Entry& entry = entries_[file];
  const auto add_outside = [&](Name module) {
    std::erase_if(entry.outside, [&](const Star& each) { return each.outside == module; });
    entry.outside.push_back({star.alias, kNoModule, module});
  };
  if (star.module == kNoModule) return add_outside(star.outside);

  const auto add = [&](Name name) {
    const Target target = Exported(star, name);
    const bool came_round = target.type == Target::Type::kVariable && target.file == file;
    if (target.type != Target::Type::kNothing && !came_round) {
      entry.table[name] = {target, star.alias};
    }
  };
  const FileId source_file = modules_[star.module].file;
  const Entry& source = entries_[source_file];
  for (const Name name : source.exports.listed) add(name);
  if (!source.exports.is_open) return;

  const Scopes& scopes = files_[source_file]->scopes;
  for (const SymbolId symbol : scopes.scopes()[kModuleScope].symbols) {
    add(scopes.symbols()[symbol].name);
  }
  for (const auto& [name, provided] : source.table) add(name);
  for (const Star& outside : source.outside) add_outside(outside.outside);
}

Target Stars::Exported(const Star& star, Name name) const {
  if (star.module == kNoModule) {
    return provides_(star.outside, name) ? ExternalMember(star.outside, name) : Target();
  }
  const FileId file = modules_[star.module].file;
  const ExportList& exports = entries_[file].exports;
  const bool is_listed = exports.listed.contains(name);
  if (!is_listed && (!exports.is_open || name.text().starts_with('_'))) return {};

  const Target own = OwnGlobal(*files_[file], file, name);
  if (own.type != Target::Type::kNothing) return own;
  if (const std::optional<Provided> provided = Find(file, name)) return provided->target;
  const ModuleId submodule = is_listed ? modules_.Child(star.module, name) : kNoModule;
  return submodule == kNoModule ? Target() : ModuleTarget(modules_[submodule]);
}

std::optional<Stars::Provided> Stars::Find(FileId file, Name name) const {
  const Entry& entry = entries_[file];
  std::optional<Provided> best;
  if (const auto found = entry.table.find(name); found != entry.table.end()) best = found->second;
  for (const Star& star : std::views::reverse(entry.has_table ? entry.outside : entry.stars)) {
    if (best && star.alias <= best->star) break;
    const Target target = Exported(star, name);
    if (target.type != Target::Type::kNothing) return Provided{target, star.alias};
  }
  return best;
}

}  // namespace sporeport::python

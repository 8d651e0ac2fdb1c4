#include "frontend/python/links.h"

#include <optional>
#include <string>
#include <string_view>

namespace sporeport::python {
namespace {

Link PlainImport(const ModuleTree& modules, FileId file, const Tree& tree, NodeId alias) {
  Link link;
  link.alias = alias;
  const std::string_view name = tree[alias].name.text();
  const bool binds_last = tree.child(alias, 0) != kNoNode;
  const std::optional<Route> route = modules.Find(file, name);
  if (!route) {
    link.module = ExternalTarget(Name(binds_last ? name : name.substr(0, name.find('.'))));
    return link;
  }
  link.loads = route->last;
  const size_t last_dot = name.rfind('.');
  if (!binds_last || last_dot == std::string_view::npos) {
    link.module = ModuleTarget(modules[route->first]);
  } else if (route->is_complete) {
    // `import a.b as c` reads the attribute `b`, which `a` may have rebound.
    link.module = ModuleTarget(modules[modules[route->last].parent]);
    link.member = Name(name.substr(last_dot + 1));
  }
  return link;
}

void AddFromImport(const ModuleTree& modules, FileId file, const Tree& tree, NodeId statement,
                   std::vector<Link>& links) {
  const Name name = tree[statement].name;
  const std::optional<Route> route = modules.Find(file, name.text());
  Link from;
  if (route) {
    from.loads = route->last;
    if (route->is_complete) from.module = ModuleTarget(modules[route->last]);
  } else if (!name.text().starts_with('.')) {
    from.module = ExternalTarget(name);
  }
  for (const NodeId alias : tree.children(statement)) {
    Link& link = links.emplace_back(from);
    link.alias = alias;
    link.is_star = tree[alias].name == "*";
    if (link.is_star) continue;
    link.member = tree[alias].name;
    if (link.module.type != Target::Type::kModule) continue;
    const ModuleId submodule = modules.Child(link.loads, link.member);
    if (submodule != kNoModule) link.loads = submodule;
  }
}

// Connects each file that holds a module object with all the files below that module, since
// attributes can lead to any of them.
void ConnectHolders(const ModuleTree& modules, std::span<const std::vector<Link>> links,
                    FileGraph& graph) {
  std::vector<FileId> holders(modules.size(), kNoFile);
  const auto hold = [&](ModuleId module, FileId file) {
    if (holders[module] == kNoFile) holders[module] = file;
    graph.Connect(holders[module], file);
  };
  for (FileId file = 0; file < links.size(); ++file) {
    for (const Link& link : links[file]) {
      if (link.module.type != Target::Type::kModule) continue;
      const ModuleId named = modules.ByPath(link.module.path);
      if (link.member.empty() || link.loads != named) {
        hold(link.member.empty() ? named : link.loads, file);
      }
    }
  }
  for (ModuleId id = 0; id < modules.size(); ++id) {
    const Module& module = modules[id];
    if (id != kRootModule && holders[module.parent] != kNoFile) hold(id, holders[module.parent]);
    if (holders[id] != kNoFile && module.file != kNoFile) graph.Connect(holders[id], module.file);
  }
}

}  // namespace

Target ExternalMember(Name module, Name name) {
  thread_local std::string path;  // Kept for its capacity: this runs for every `torch.x`.
  path.assign(module.text()).append(".").append(name.text());
  return ExternalTarget(Name(path));
}

std::vector<Link> ReadLinks(const ModuleTree& modules, FileId file, const Tree& tree) {
  std::vector<Link> links;
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.kind(id) == Kind::kImportFrom) {
      AddFromImport(modules, file, tree, id, links);
    } else if (tree.kind(id) == Kind::kImport) {
      for (const NodeId alias : tree.children(id)) {
        links.push_back(PlainImport(modules, file, tree, alias));
      }
    }
  }
  return links;
}

FileGraph ImportGraph(const ModuleTree& modules, std::span<const std::vector<Link>> links) {
  FileGraph graph(static_cast<uint32_t>(links.size()));
  for (FileId file = 0; file < links.size(); ++file) {
    for (const Link& link : links[file]) {
      for (ModuleId id = link.loads; id != kNoModule; id = modules[id].parent) {
        const FileId other = modules[id].file;
        if (other == kNoFile) continue;
        // The packages around a file usually import it, so passing through them sets no order.
        if (id != link.loads && modules.Contains(id, modules.FolderOf(file))) {
          graph.Connect(file, other);
        } else {
          graph.AddNeed(file, other);
        }
      }
    }
  }
  ConnectHolders(modules, links, graph);
  return graph;
}

}  // namespace sporeport::python

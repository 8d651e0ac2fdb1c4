#include "frontend/python/file_graph.h"

#include <cstddef>
#include <utility>

namespace sporeport::python {
namespace {

// Calls `leave(file, start)` in post-order. It keeps its own stack, as chains of files can be long.
template <typename Leave>
void DepthFirst(const std::vector<std::vector<FileId>>& edges, Leave leave) {
  std::vector<bool> seen(edges.size());
  std::vector<std::pair<FileId, size_t>> stack;
  const auto enter = [&](FileId file) {
    if (!seen[file]) stack.emplace_back(file, 0);
    seen[file] = true;
  };
  for (FileId start = 0; start < edges.size(); ++start) {
    enter(start);
    while (!stack.empty()) {
      auto& [file, next] = stack.back();
      if (next < edges[file].size()) {
        enter(edges[file][next++]);
      } else {
        leave(file, start);
        stack.pop_back();
      }
    }
  }
}

}  // namespace

void FileGraph::Connect(FileId a, FileId b) {
  neighbors_[a].push_back(b);
  neighbors_[b].push_back(a);
}

void FileGraph::AddNeed(FileId file, FileId needed) {
  Connect(file, needed);
  needs_[file].push_back(needed);
}

std::vector<FileId> FileGraph::Order() const {
  std::vector<FileId> order;
  DepthFirst(needs_, [&](FileId file, FileId /*start*/) { order.push_back(file); });
  return order;
}

std::vector<std::vector<FileId>> FileGraph::Components() const {
  std::vector<size_t> component_of(neighbors_.size());
  size_t count = 0;
  DepthFirst(neighbors_, [&](FileId file, FileId start) {
    component_of[file] = count;
    if (file == start) ++count;
  });
  std::vector<std::vector<FileId>> components(count);
  for (const FileId file : Order()) components[component_of[file]].push_back(file);
  return components;
}

}  // namespace sporeport::python

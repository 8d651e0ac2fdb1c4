// Serves cpython_check.py. Reads texts from standard input, each after a line with its size, and
// answers each with one line: its tree, or "error" and the message.

#include <cstddef>
#include <iostream>
#include <string>
#include <utility>

#include "core/source.h"
#include "frontend/python/dump.h"
#include "frontend/python/project.h"

namespace sporeport::python {
namespace {

// What the passes rely on and a comparison of trees cannot show.
bool IsWellFormed(const File& file) {
  const Tree& tree = file.tree;
  size_t linked = 0;
  for (NodeId id = 1; id < tree.size(); ++id) {
    if (tree.kind(id) == Kind::kName && file.scopes.SymbolOf(id) == kNoSymbol) return false;
    for (const NodeId child : tree.children(id)) {
      if (child == kNoNode) continue;
      if (child >= id || tree.parent(child) != id) return false;
      ++linked;
    }
  }
  return linked + 2 == tree.size();  // All but kNoNode and the root.
}

std::string Answer(std::string text) {
  const auto file = File::Parse(Source("input.py", std::move(text)));
  if (!file.ok()) return "error " + std::string(file.status().message());
  if (!IsWellFormed(**file)) return "malformed";
  return Dump((*file)->tree, (*file)->tree.root(), Detail::kRangesAndValues);
}

}  // namespace
}  // namespace sporeport::python

int main() {
  std::ios::sync_with_stdio(false);
  for (size_t size = 0; std::cin >> size && std::cin.ignore();) {
    std::string text(size, '\0');
    std::cin.read(text.data(), static_cast<std::streamsize>(size));
    std::cout << sporeport::python::Answer(std::move(text)) << std::endl;
  }
}

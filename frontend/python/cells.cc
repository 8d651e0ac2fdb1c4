#include "frontend/python/cells.h"

#include <algorithm>
#include <span>

namespace sporeport::python {

bool IsShownByNotebook(const Tree& tree, NodeId statement) {
  if (!tree.text().starts_with(kCellMark) || tree.kind(statement) != Kind::kExprStatement ||
      tree.parent(statement) != tree.root()) {
    return false;
  }
  const std::span<const NodeId> top = tree.children(tree.root());
  const auto next = std::ranges::find(top, statement) + 1;
  return next == top.end() || tree.text().find(kCellMark, tree[statement].end) < tree[*next].begin;
}

}  // namespace sporeport::python

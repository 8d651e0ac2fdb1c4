// PyTorch's names in the patterns of a `match` statement.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "frontend/rewrite/file_rewriter.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;

bool IsDottedName(std::string_view text) {
  return std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || !absl::ascii_isascii(c) || c == '_' || c == '.';
  });
}

// A class pattern whose attribute is missing does not raise: it only fails to match.
bool ReadsUncommonAttribute(const python::Tree& tree, NodeId pattern) {
  return std::ranges::any_of(tree.children(pattern).subspan(1), [&](NodeId part) {
    const Name name = tree[part].name;
    return tree.kind(part) != Kind::kKeyword ||
           (name != "shape" && name != "dtype" && name != "ndim");
  });
}

}  // namespace

void FileRewriter::VisitPatternName(NodeId node) {
  const NodeId pattern = tree_.parent(node);
  const bool is_class = tree_.kind(pattern) == Kind::kMatchClass;
  const std::optional<Reference> reference = ReferenceAt(node);
  const Rewritten code =
      reference && is_class && ReadsUncommonAttribute(tree_, pattern)
          ? Unconverted(node, reference->path.text(),
                        "Match the class alone, and test its attributes in a guard.")
          : Rewrite(node);
  if (!code) return;
  // A value without a dot would be a capture.
  if (IsDottedName(code->text) && (is_class || code->text.find('.') != std::string::npos))
    return Replace(node, code->text);

  // A pattern takes no other expression, so this one gets a dotted name before the statement.
  NodeId match = pattern;
  while (tree_.kind(match) != Kind::kMatch) match = tree_.parent(match);
  const Position position = source_.PositionOf(tree_[node].begin);
  std::string holder = absl::StrCat("_Pattern", position.line, "_", position.column);
  while (names_.IsTaken(Name(holder))) holder += '_';
  const uint32_t begin = tree_[match].begin;
  edits_.push_back({begin, begin,
                    absl::StrCat("class ", holder, ": value = ", code->AsArgument(),
                                 source_.newline(), IndentOf(match).value_or(""))});
  Replace(node, holder + ".value");
}

}  // namespace sporeport::rewrite

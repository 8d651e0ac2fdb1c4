#include "frontend/python/dump.h"

#include <bit>
#include <iterator>
#include <string_view>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace sporeport::python {
namespace {

// clang-format off
constexpr std::string_view kKindNames[] = {
    "Absent", "Group", "Module", "FunctionDef", "ClassDef", "Return", "Delete", "Assign",
    "AugAssign", "AnnAssign", "TypeAlias", "For", "While", "If", "With", "Match", "Raise", "Try",
    "Assert", "Import", "ImportFrom", "Global", "Nonlocal", "ExprStatement", "Pass", "Break",
    "Continue", "BoolOp", "NamedExpr", "BinOp", "UnaryOp", "Lambda", "IfExp", "Dict", "Set", "List",
    "Tuple", "ListComp", "SetComp", "Generator", "DictComp", "Await", "Yield", "YieldFrom",
    "Compare", "Call", "Attribute", "Subscript", "Starred", "Slice", "Name", "Int", "Float",
    "Imaginary", "String", "Bytes", "FString", "TemplateString", "True", "False", "None",
    "Ellipsis", "Identifier", "Parameter", "Keyword", "Comparison", "Comprehension", "Field",
    "FormatSpec", "Alias", "WithItem", "ExceptHandler", "TypeParameter", "MatchCase", "MatchValue",
    "MatchSequence", "MatchMapping", "MatchClass", "MatchStar", "MatchAs", "MatchOr"
};
// clang-format on
static_assert(std::size(kKindNames) == static_cast<size_t>(Kind::kMatchOr) + 1);

constexpr std::pair<Flag, std::string_view> kFlagNames[] = {
    {kStore, "store"},     {kDel, "del"},          {kAsync, "async"},
    {kExceptStar, "star"}, {kDebugField, "debug"}, {kConverted, "converted"}};

std::string_view OpName(Op op) {
  if (op == Op::kPositionalOnly) return "positional-only";
  return op == Op::kKeywordOnly ? "keyword-only" : Spelling(op);
}

void AppendValue(const Tree& tree, NodeId id, std::string& out) {
  if (const auto value = IntValue(tree, id)) absl::StrAppend(&out, " =", *value);
  if (const auto value = FloatValue(tree, id)) {
    absl::StrAppend(&out, " =", std::bit_cast<uint64_t>(*value));
  }
  if (const auto value = StringValue(tree, id)) {
    absl::StrAppend(&out, " =", absl::BytesToHexString(*value));
  }
}

void Append(const Tree& tree, NodeId id, Detail detail, std::string& out) {
  const Node& node = tree[id];
  if (node.kind == Kind::kAbsent) {
    out += '_';
    return;
  }
  if (node.kind == Kind::kGroup) {
    out += '[';
    for (const NodeId member : tree.children(id)) {
      Append(tree, member, detail, out);
      out += ' ';
    }
    out.back() = ']';
    return;
  }

  absl::StrAppend(&out, "(", kKindNames[static_cast<size_t>(node.kind)]);
  if (detail == Detail::kRangesAndValues) {
    absl::StrAppend(&out, " ", node.begin, ":", node.end);
    AppendValue(tree, id, out);
  }
  for (const std::string_view word : {node.name.text(), OpName(node.op)}) {
    if (!word.empty()) absl::StrAppend(&out, " ", word);
  }
  for (const auto& [flag, word] : kFlagNames) {
    if (node.Has(flag)) absl::StrAppend(&out, " !", word);
  }
  for (const NodeId child : tree.children(id)) {
    out += ' ';
    Append(tree, child, detail, out);
  }
  out += ')';
}

}  // namespace

std::string Dump(const Tree& tree, NodeId id, Detail detail) {
  std::string out;
  Append(tree, id, detail, out);
  return out;
}

}  // namespace sporeport::python

// Tensors in f-strings, `str.format` and `format`. MindSpore's refuse a format such as `.3f`, which
// PyTorch's apply to their one number.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "frontend/rewrite/file_rewriter.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::kNoNode;

// Whether a template has a colon between braces.
bool HasFormatSpec(std::string_view text) {
  bool is_inside = false;
  for (const char c : text) {
    if (c == ':' && is_inside) return true;
    if (c == '{' || c == '}') is_inside = c == '{';
  }
  return false;
}

}  // namespace

FileRewriter::Rewritten FileRewriter::Formattable(NodeId value, bool has_format) {
  if (!kinds_.SeemsTensor(ValueOf(value))) return Rewrite(value);
  if (has_format && kinds_.IsOnly(ValueOf(value), flow::kTensorKinds)) {
    Record(value, Finding::Outcome::kNative, "Tensor.__format__", ".item");
    return Code{CodeOf(value).AsReceiver() + ".item()"};
  }
  Record(value, Finding::Outcome::kCompat, "Tensor.__format__", "ms_compat.formattable");
  return Code{absl::StrCat(Compat("formattable"), "(", CodeOf(value).AsArgument(), ")")};
}

bool FileRewriter::IsFormatCall(NodeId call) const {
  const NodeId callee = tree_.child(call, 0);
  if (tree_[callee].name != "format") return false;
  if (tree_.kind(callee) == Kind::kName)
    return tree_.children(call).size() == 3 && !names_.IsTaken(tree_[callee].name);
  const NodeId receiver = tree_.child(callee, 0);
  return tree_.kind(receiver) == Kind::kString
             ? HasFormatSpec(tree_.text(receiver))
             : kinds_.MayBe(ValueOf(receiver), analysis::KindsOf(analysis::ValueKind::kString));
}

FileRewriter::Rewritten FileRewriter::RewriteFormatCall(NodeId call) {
  const bool is_builtin = tree_.kind(tree_.child(call, 0)) == Kind::kName;
  for (const Actual& actual : ActualsOf(call, nullptr)) {
    Rewritten code = actual.stars == 0 ? Formattable(actual.node, is_builtin) : std::nullopt;
    if (actual.stars > 0 && kinds_.MayHoldTensor(ValueOf(actual.node))) {
      Record(actual.node, Finding::Outcome::kCompat, "Tensor.__format__", "ms_compat.formattables");
      code = Code{absl::StrCat(Compat("formattables"), "(", CodeOf(actual.node).AsArgument(), ")")};
    }
    if (code) rewritten_.insert_or_assign(actual.node, *std::move(code));
  }
  return Splice(call);
}

FileRewriter::Rewritten FileRewriter::RewriteField(NodeId field) {
  const NodeId value = tree_.child(field, 0);
  const NodeId format = tree_.child(field, 1);
  // Before Python 3.12, a field cannot hold the quote that is around it.
  NodeId string = field;
  while (tree_.kind(string) == Kind::kField || tree_.kind(string) == Kind::kFormatSpec)
    string = tree_.parent(string);
  const char outer = tree_.text(string).back();
  const char usual = std::exchange(quote_, outer == '"' ? '\'' : '"');
  const bool has_format = format != kNoNode && !tree_[field].Has(python::kConverted);
  Rewritten code = has_format ? Formattable(value, true) : Rewrite(value);
  quote_ = usual;
  if (!code) return Splice(field, {}, value);

  const std::string text =
      code->At(tree_[value].Has(python::kParenthesized) ? Precedence::kBare : Precedence::kChoice);
  if (!tree_[field].Has(python::kDebugField))
    return Splice(field, {{tree_[value].begin, tree_[value].end, text}}, value);
  // `{x=}` prints its own text, which must stay the original's.
  const uint32_t label_end =
      source_.text().find_first_not_of(" \t", source_.text().find('=', tree_[value].end) + 1);
  const std::string_view label =
      source_.text().substr(tree_[field].begin + 1, label_end - tree_[field].begin - 1);
  const bool is_repr = format == kNoNode && !tree_[field].Has(python::kConverted);
  return Splice(field,
                {{tree_[field].begin, label_end,
                  absl::StrCat(absl::StrReplaceAll(label, {{"{", "{{"}, {"}", "}}"}}), "{",
                               code->At(Precedence::kChoice), is_repr ? "!r" : "")}},
                value);
}

}  // namespace sporeport::rewrite

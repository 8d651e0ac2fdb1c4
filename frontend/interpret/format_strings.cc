// Evaluates f-strings. The tree has their fields; the text between those is read here.

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/python/characters.h"

namespace sporeport::interpret {

using python::Kind;

Ref Evaluator::EvalFormatString(NodeId node) {
  const std::string_view text = tree_.text().substr(0, tree_[node].end);
  Nodes fields = tree_.children(node);
  // A specification is one unquoted literal after its colon.
  const bool is_specification = tree_.kind(node) == Kind::kFormatSpec;
  std::string_view quote;
  bool is_raw = false;
  bool has_fields = is_specification;
  bool is_known = true;
  std::string result;
  for (size_t at = tree_[node].begin + (is_specification ? 1 : 0); at < text.size();) {
    const std::string_view rest = text.substr(at);
    if (!fields.empty() && at >= tree_[fields[0]].begin) {
      const Ref part = EvalField(fields[0]);
      is_known &= part.is_str();
      if (part.is_str()) result += part.text();
      at = tree_[fields[0]].end;
      fields = fields.subspan(1);
    } else if (quote.empty() && !is_specification) {
      if (python::IsQuote(rest[0])) {
        quote =
            rest.substr(0, rest.size() >= 6 && rest[1] == rest[0] && rest[2] == rest[0] ? 3 : 1);
      }
      is_raw |= python::Lower(rest[0]) == 'r';
      has_fields |= python::Lower(rest[0]) == 'f';
      at += rest[0] == '#' ? rest.find_first_of("\r\n") : std::max<size_t>(quote.size(), 1);
    } else if (!quote.empty() && rest.starts_with(quote)) {
      at += quote.size();
      quote = {};
      is_raw = has_fields = false;
    } else if (rest[0] == '\\' && !is_raw) {
      const python::Escape escape = python::ReadEscape(rest, /*in_bytes=*/false);
      is_known &= escape.type != python::Escape::Type::kNamed;
      if (escape.type == python::Escape::Type::kCharacter) python::AppendUtf8(escape.value, result);
      at += std::max<uint32_t>(escape.length, 1);
    } else if (rest.starts_with("\\\\") || rest.starts_with("\\'") || rest.starts_with("\\\"")) {
      result += rest.substr(0, 2);
      at += 2;
    } else {
      result += rest[0];
      at += has_fields && (rest.starts_with("{{") || rest.starts_with("}}")) ? 2 : 1;
    }
  }
  return is_known ? machine_.NewStr(result) : Ref::SomeStr();
}

Ref Evaluator::EvalField(NodeId field) {
  const python::Node& node = tree_[field];
  const NodeId specification = Child(field, 1);
  Ref value = Eval(Child(field, 0));
  // What follows the value: "=!r", perhaps with blanks and closing parentheses.
  const uint32_t value_end = tree_[Child(field, 0)].end;
  const uint32_t end = specification == python::kNoNode ? node.end - 1 : tree_[specification].begin;
  const std::string_view tail = tree_.text().substr(value_end, end - value_end);
  const size_t mark = node.Has(python::kConverted) ? tail.rfind('!') : tail.size();
  if (node.Has(python::kConverted)) {
    value = tail[mark + 1] == 's' ? machine_.Str(value) : machine_.Repr(value);
  } else if (node.Has(python::kDebugField) && specification == python::kNoNode) {
    value = machine_.Repr(value);
  }
  const Ref how = specification == python::kNoNode ? Ref::Str("") : EvalFormatString(specification);
  const Ref text = how.is_str() ? machine_.Format(value, how.text()) : how;
  if (!node.Has(python::kDebugField) || !text.is_str()) return text;
  const uint32_t begin = node.begin + 1;
  return machine_.NewStr(
      absl::StrCat(tree_.text().substr(begin, value_end + mark - begin), text.text()));
}

}  // namespace sporeport::interpret

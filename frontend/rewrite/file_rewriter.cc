// The walk over statements, findings, and applying the edits.

#include "frontend/rewrite/file_rewriter.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/rewrite/constants.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::kNoNode;

bool IsStatement(Kind kind) { return kind >= Kind::kFunctionDef && kind <= Kind::kContinue; }
bool IsExpression(Kind kind) { return kind >= Kind::kBoolOp && kind <= Kind::kEllipsis; }

// The quote that most of the file's strings use.
char UsualQuote(const python::Tree& tree) {
  int singles = 0;
  for (NodeId node = 1; node < tree.size(); ++node) {
    if (tree.kind(node) == Kind::kString && !tree.text(node).ends_with(R"(""")"))
      singles += tree.text(node).back() == '\'' ? 1 : -1;
  }
  return singles > 0 ? '\'' : '"';
}

}  // namespace

FileRewriter::FileRewriter(const flow::Flow& flow, const Survey& survey, python::FileId file)
    : flow_(flow),
      kinds_(flow.kinds()),
      index_(flow.index()),
      survey_(survey),
      catalog_(rules::Catalog::Get()),
      file_(file),
      source_(*flow.project().file(file).source),
      tree_(flow.project().file(file).tree),
      scopes_(flow.project().file(file).scopes),
      facts_(flow.facts(file)),
      names_(flow.project(), file),
      quote_(UsualQuote(tree_)) {}

Conversion FileRewriter::Run() {
  Visit(tree_.root());
  Conversion conversion;
  conversion.inserted_imports = InsertImports();
  RemoveStatements();
  for (const auto& [statement, apis] : comments_) {
    const uint32_t line = source_.LineStart(StatementBegin(tree_, statement));
    edits_.push_back({line, line,
                      absl::StrCat(*IndentOf(statement), "# Not converted to MindSpore: ",
                                   absl::StrJoin(apis, ", "), source_.newline())});
  }
  for (NodeId node = 1; node < tree_.size(); ++node) {
    if ((facts_.marks[node] & flow::kUnsettled) == 0) continue;
    Record(node, Finding::Outcome::kUnconverted, "analysis limit", "",
           "Its analysis ran out of steps, so tensors and in-place writes may have been missed. "
           "Check the result, or split it up.");
  }
  if (!edits_.empty()) conversion.text = ApplyEdits();
  conversion.needs_compat = names_.IsUsed("ms_compat");
  std::ranges::stable_sort(findings_, {}, [](const auto& finding) { return finding.first; });
  for (auto& [offset, finding] : findings_) {
    finding.position = source_.PositionOf(offset);
    conversion.findings.push_back(std::move(finding));
  }
  return conversion;
}

void FileRewriter::Visit(NodeId node) {
  const Kind kind = tree_.kind(node);
  if (kind == Kind::kGroup && !tree_.children(node).empty() &&
      IsDecorator(tree_, tree_.child(node, 0))) {
    for (const NodeId decorator : tree_.children(node)) VisitDecorator(decorator);
    return;
  }
  if (IsExpression(kind)) {
    const NodeId parent = tree_.parent(node);
    const Kind user =
        tree_.kind(tree_.kind(parent) == Kind::kGroup ? tree_.parent(parent) : parent);
    if (user == Kind::kMatchValue || user == Kind::kMatchClass || user == Kind::kMatchMapping)
      return VisitPatternName(node);
    if (const Rewritten code = Rewrite(node)) Replace(node, code->At(PrecedenceAt(tree_, node)));
    return;
  }
  if (IsStatement(kind) && !rewritten_.empty()) rewritten_.clear();
  switch (kind) {
    case Kind::kImport:
    case Kind::kImportFrom:
      return VisitImport(node);
    case Kind::kClassDef:
      return VisitClass(node);
    case Kind::kAugAssign:
      return VisitAugAssign(node);
    case Kind::kFor:
      if (VisitLoopOverModules(node)) return;
      break;
    case Kind::kAssign:
      if (VisitSelfAssignment(node) || VisitAttributeStore(node) || VisitItemStore(node)) return;
      break;
    case Kind::kFunctionDef:
      BindOnEveryPath(node);
      break;
    case Kind::kWith:
      if (VisitQuietBlock(node)) return;
      break;
    case Kind::kDelete:
      if (VisitDelete(node)) return;
      break;
    case Kind::kExprStatement: {
      // torchvision's count of its own uses, which cannot be compiled.
      if (tree_.kind(tree_.child(node, 0)) == Kind::kCall &&
          tree_[tree_.child(tree_.child(node, 0), 0)].name == "_log_api_usage_once")
        return removed_.push_back(node);
      // What moved a model to a device, say, comes to a bare name.
      const Rewritten code = Rewrite(tree_.child(node, 0));
      const auto is_in_name = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
      if (code && std::ranges::all_of(code->text, is_in_name)) return removed_.push_back(node);
      break;
    }
    default:
      break;
  }
  for (const NodeId child : tree_.children(node)) Visit(child);
}

void FileRewriter::Record(NodeId node, Finding::Outcome outcome, std::string_view api,
                          std::string replacement, std::string advice) {
  // In a chain of calls, each method is reported where its name is.
  const NodeId access = tree_.kind(node) == Kind::kCall ? tree_.child(node, 0) : node;
  const bool is_member = tree_.kind(access) == Kind::kAttribute &&
                         (api.starts_with("Tensor.") || api.starts_with("Module."));
  const uint32_t offset =
      is_member ? tree_[access].end - tree_[access].name.text().size() : tree_[node].begin;
  first_use_ = std::min(first_use_, tree_[node].begin);
  findings_.push_back(
      {offset, {outcome, {}, std::string(api), std::move(replacement), std::move(advice)}});
}

void FileRewriter::RecordSpelling(NodeId node, const rules::Api& api, const rules::Definition& rule,
                                  const Spelling& spelling) {
  records_gradients_ |= api.name == "Tensor.backward" || api.name == "torch.autograd.grad" ||
                        api.name == "torch.autograd.backward";
  if (spelling.title.empty()) {
    Record(node, Finding::Outcome::kCompat, api.name.text(), absl::StrCat("ms_compat.", rule.name));
  } else if (!spelling.is_unchanged) {
    Record(node, Finding::Outcome::kNative, api.name.text(), spelling.title);
  }
}

Code FileRewriter::Unconverted(NodeId node, std::string_view api, std::string advice) {
  Record(node, Finding::Outcome::kUnconverted, api, "", std::move(advice));
  Comment(node, api);
  return {absl::StrCat(Compat("Unconverted"), "(", Quoted(api), ")")};
}

void FileRewriter::Comment(NodeId node, std::string_view api) {
  while (node != kNoNode && !(IsStatement(tree_.kind(node)) && IndentOf(node)))
    node = tree_.parent(node);
  if (node == kNoNode) return;
  std::vector<std::string>& apis = comments_[node];
  if (std::ranges::count(apis, api) == 0) apis.emplace_back(api);
}

std::optional<std::string_view> FileRewriter::IndentOf(NodeId statement) const {
  const uint32_t line = source_.LineStart(tree_[statement].begin);
  const std::string_view before = source_.text().substr(line, tree_[statement].begin - line);
  const std::string_view above = source_.text().substr(0, line);
  const bool is_continued = above.ends_with("\\\n") || above.ends_with("\\\r\n");
  if (is_continued || before.find_first_not_of(" \t\f") != std::string_view::npos)
    return std::nullopt;
  return before;
}

bool FileRewriter::EndsLine(NodeId statement) const {
  const size_t next = source_.text().find_first_not_of(" \t", tree_[statement].end);
  return next == std::string_view::npos || source_.text()[next] == '#' ||
         source_.text()[next] == '\n' || source_.text()[next] == '\r';
}

bool FileRewriter::InsertAfter(NodeId statement, std::string_view line) {
  const uint32_t next = source_.NextLineStart(tree_[statement].end);
  if (!IndentOf(statement) || !EndsLine(statement) || next == source_.text().size()) return false;
  edits_.push_back({next, next, absl::StrCat(*IndentOf(statement), line, source_.newline())});
  return true;
}

bool FileRewriter::RunsAtImport(NodeId node) const {
  for (NodeId parent = tree_.parent(node); parent != kNoNode;
       node = parent, parent = tree_.parent(node)) {
    const Kind kind = tree_.kind(parent);
    if ((kind == Kind::kFunctionDef || kind == Kind::kLambda) &&
        node == tree_.children(parent).back())
      return false;
    if (kind == Kind::kIf && tree_.text(tree_.child(parent, 0)).starts_with("__name__"))
      return false;
  }
  return true;
}

std::string FileRewriter::Compat(std::string_view name) {
  return absl::StrCat(names_.Use("ms_compat"), ".", name);
}

std::string FileRewriter::Quoted(std::string_view text) const { return Repr(Name(text), quote_); }

std::string FileRewriter::ApplyEdits() {
  // Insertions come before a replacement that starts at the same place, in the order they were
  // made.
  std::ranges::stable_sort(edits_, {},
                           [](const Edit& edit) { return std::pair(edit.begin, edit.end); });
  std::string text;
  text.reserve(source_.text().size() + source_.text().size() / 8);
  uint32_t done = 0;
  for (const Edit& edit : edits_) {
    absl::StrAppend(&text, source_.text().substr(done, std::max(done, edit.begin) - done),
                    edit.text);
    done = std::max(done, edit.end);
  }
  text += source_.text().substr(done);
  return text;
}

}  // namespace sporeport::rewrite

// Taking PyTorch's imports out, and putting MindSpore's in.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/python/cells.h"
#include "frontend/python/torch_libraries.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::Target;

// Whether a name is written alone after an `@`.
bool IsBareDecorator(const python::Tree& tree, const python::Scopes& scopes,
                     python::SymbolId symbol) {
  for (NodeId node = 1; node < tree.size(); ++node) {
    if (tree.kind(node) == Kind::kName && scopes.SymbolOf(node) == symbol &&
        IsDecorator(tree, node)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool FileRewriter::IsExported(Name name) const {
  const python::SymbolId all = scopes_.Find(python::kModuleScope, Name("__all__"));
  if (all == python::kNoSymbol) return false;
  return std::ranges::any_of(scopes_.symbols()[all].bindings, [&](NodeId binding) {
    return std::ranges::any_of(
        tree_.children(tree_.children(tree_.parent(binding)).back()),
        [&](NodeId item) { return python::StringValue(tree_, item) == name.text(); });
  });
}

std::optional<std::string> FileRewriter::Rebinding(NodeId alias, Name path) {
  const python::SymbolId symbol = scopes_.SymbolOf(alias);
  if (symbol == python::kNoSymbol) return std::nullopt;
  const Name name = scopes_.symbols()[symbol].name;
  const rules::Api* api = catalog_.Find(path);
  const bool is_known = api != nullptr || !catalog_.Namespace(path).empty();
  if (!is_known && python::IsOptionalImport(tree_, tree_.parent(alias)))
    return absl::StrCat("raise ImportError(", Quoted(path.text()), ")");
  const bool is_variable = flow_.project().TargetOf(file_, symbol).type == Target::Type::kVariable;
  const bool is_in_class =
      tree_.kind(scopes_.scopes()[scopes_.symbols()[symbol].scope].node) == Kind::kClassDef;
  if (!is_variable && !is_in_class && !IsExported(name)) return std::nullopt;
  const std::string value = RewriteReference(alias, {path, api}).text;
  return value == name.text() ? std::nullopt : std::optional(absl::StrCat(name, " = ", value));
}

bool ImportsTorch(const python::Project& project, python::FileId file) {
  const python::Tree& tree = project.file(file).tree;
  for (NodeId node = 1; node < tree.size(); ++node) {
    if (tree.kind(node) != Kind::kAlias) continue;
    const Target target = project.TargetOfAlias(file, node);
    if (target.type == Target::Type::kExternal &&
        (rules::IsTorchPath(target.path) ||
         (tree.kind(tree.parent(node)) == Kind::kImport && rules::IsTorchPath(tree[node].name))))
      return true;
  }
  return false;
}

void FileRewriter::VisitImport(NodeId statement) {
  const std::span<const NodeId> aliases = tree_.children(statement);
  std::vector<std::string> statements;
  std::vector<NodeId> kept;
  for (const NodeId alias : aliases) {
    const Target target = flow_.project().TargetOfAlias(file_, alias);
    const bool is_external = target.type == Target::Type::kExternal;
    if (is_external && rules::IsTorchPath(target.path)) {
      if (std::optional<std::string> rebinding = Rebinding(alias, target.path))
        statements.push_back(*std::move(rebinding));
      continue;
    }
    // `import safetensors.torch` binds the library, whose other parts need no PyTorch.
    if (is_external && tree_.kind(statement) == Kind::kImport &&
        rules::IsTorchPath(tree_[alias].name)) {
      statements.push_back(absl::StrCat("import ", target.path));
      continue;
    }
    // The caller reports such libraries, since a file may import one and not PyTorch.
    const Name module = tree_[tree_.kind(statement) == Kind::kImport ? alias : statement].name;
    const std::string_view library = python::LibraryOf(module.text());
    const bool needs_torch =
        is_external && python::NeedsTorch(library) && !python::IsOptionalImport(tree_, statement);
    if (needs_torch) Comment(statement, library);
    const python::SymbolId symbol = scopes_.SymbolOf(alias);
    if (!needs_torch || symbol == python::kNoSymbol ||
        python::ImportsWithoutTorch(target.path.text())) {
      kept.push_back(alias);
      continue;
    }
    statements.push_back(absl::StrCat(scopes_.symbols()[symbol].name, " = ", Compat("Unconverted"),
                                      "(", Quoted(target.path.text()), ")",
                                      IsBareDecorator(tree_, scopes_, symbol) ? ".later" : ""));
  }
  if (kept.size() == aliases.size()) return;
  if (kept.empty() && statements.empty()) return removed_.push_back(statement);

  if (!kept.empty()) {
    // What follows each alias, up to the next, goes with it.
    std::string text(source_.text().substr(tree_[statement].begin,
                                           tree_[aliases.front()].begin - tree_[statement].begin));
    for (const NodeId alias : kept) {
      const NodeId* place = &*std::ranges::find(aliases, alias);
      const uint32_t end = alias == kept.back() ? tree_[alias].end : tree_[place[1]].begin;
      text += source_.text().substr(tree_[alias].begin, end - tree_[alias].begin);
    }
    text += source_.text().substr(tree_[aliases.back()].end,
                                  tree_[statement].end - tree_[aliases.back()].end);
    statements.insert(statements.begin(), std::move(text));
  }
  const std::optional<std::string_view> indent = IndentOf(statement);
  first_use_ = std::min(first_use_, tree_[statement].begin);
  Replace(statement,
          absl::StrJoin(statements, indent ? absl::StrCat(source_.newline(), *indent) : "; "));
}

void FileRewriter::RemoveStatements() {
  for (const NodeId statement : removed_) {
    if (python::IsShownByNotebook(tree_, statement)) {
      // Its uses are recorded already.
      const size_t recorded = findings_.size();
      rewritten_.clear();
      Replace(statement, CodeOf(tree_.child(statement, 0)).text);
      findings_.resize(recorded);
      continue;
    }
    const std::span<const NodeId> block = tree_.children(tree_.parent(statement));
    const bool is_last_of_block =
        tree_.parent(statement) != tree_.root() && statement == block.back() &&
        std::ranges::all_of(
            block, [&](NodeId other) { return std::ranges::binary_search(removed_, other); });
    const uint32_t end = source_.NextLineStart(tree_[statement].end);
    const std::string_view rest =
        source_.text().substr(tree_[statement].end, end - tree_[statement].end);
    if (is_last_of_block || !IndentOf(statement) || !EndsLine(statement)) {
      Replace(statement, "pass");
    } else if (const size_t comment = rest.find('#');
               comment != std::string_view::npos && !absl::StrContains(rest, "noqa")) {
      edits_.push_back(
          {tree_[statement].begin, static_cast<uint32_t>(tree_[statement].end + comment), ""});
    } else {
      edits_.push_back({source_.LineStart(tree_[statement].begin), end, ""});
    }
  }
}

std::vector<std::string> FileRewriter::InsertImports() {
  const std::string start_tape = records_gradients_ ? Compat("record_gradients()") : "";
  std::vector<std::string> imports = names_.Statements();
  if (imports.empty()) return imports;

  // They go where PyTorch was first imported, or else after the imports at the top.
  const std::span<const NodeId> top = tree_.children(tree_.root());
  const auto is_import = [&](NodeId node) {
    return tree_.kind(node) == Kind::kImport || tree_.kind(node) == Kind::kImportFrom;
  };
  const auto is_heading = [&](NodeId node) {
    return tree_[node].end <= first_use_ &&
           (is_import(node) || (node == top.front() && tree_.kind(node) == Kind::kExprStatement &&
                                tree_.kind(tree_.child(node, 0)) == Kind::kString));
  };
  const auto removed = std::ranges::find_if(removed_, [&](NodeId node) {
    return is_import(node) && tree_.parent(node) == tree_.root() && IndentOf(node);
  });
  const auto body = std::ranges::find_if_not(top, is_heading);
  uint32_t place = 0;
  if (removed != removed_.end() && tree_[*removed].begin < first_use_) {
    place = source_.LineStart(tree_[*removed].begin);
  } else if (body != top.begin() && (body == top.end() || IndentOf(*body))) {
    place = source_.NextLineStart(tree_[body[-1]].end);
  } else {
    place = source_.LineStart(StatementBegin(tree_, *body));
  }
  const std::string_view newline = source_.newline();
  edits_.push_back({place, place, absl::StrCat(absl::StrJoin(imports, newline), newline)});
  if (records_gradients_) {
    const auto rest = std::ranges::find_if(
        top, [&](NodeId node) { return tree_[node].begin >= place && !is_import(node); });
    if (rest != top.begin() && rest != top.end() && IndentOf(*rest))
      place = std::max(place, source_.NextLineStart(tree_[rest[-1]].end));
    edits_.push_back({place, place, absl::StrCat(newline, start_tape, newline)});
  }
  return imports;
}

}  // namespace sporeport::rewrite

// What the compiler's parser refuses or misreads.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/graph_mode/checker.h"
#include "frontend/graph_mode/language.h"

namespace sporeport::graph_mode {
namespace {

using analysis::ValueKind;
using python::Kind;

// Whether a decorator defines a wrapper that `functools.wraps` makes look like the function.
bool UsesWraps(const flow::Flow& flow, FileId file, NodeId node) {
  const python::Tree& tree = flow.project().file(file).tree;
  return OutsideName(flow.kinds(), flow.facts(file).values[node], flow::kExternalName) ==
             "functools.wraps" ||
         std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return UsesWraps(flow, file, child); });
}

}  // namespace

void Checker::CheckSyntax(NodeId node) {
  const Kind kind = tree_.kind(node);
  if (const std::optional<Refusal> refusal = RefusalOf(tree_, node)) {
    if (FindingAt(node) != nullptr) return;
    Report(node, Stage::kParsed, kUnsupportedSyntax,
           absl::StrCat(refusal->what, " cannot be compiled."), refusal->advice);
  } else if (kind == Kind::kFunctionDef) {
    CheckFunction(node);
  } else if (kind == Kind::kWithItem) {
    CheckManager(tree_.child(node, 0));
  } else if (kind == Kind::kRaise) {
    NodeId type = tree_.child(node, 0);
    if (tree_.kind(type) == Kind::kCall) type = tree_.child(type, 0);
    if (kinds_.kind(ValueOf(type)) != ValueKind::kClass) return;
    Report(node, Stage::kParsed, kUnsupportedSyntax,
           absl::StrCat("A graph cannot raise ", Quote(type), "."),
           "Raise one of Python's own exceptions, such as ValueError.");
  }
}

void Checker::CheckFunction(NodeId function) {
  for (const NodeId read : UnboundReads(flow_.project().file(file_), function)) {
    if (reach_.StageOf({file_, read}) == Stage::kUnreached || FindingAt(read) != nullptr) continue;
    Report(read, Stage::kParsed, kUnboundVariable,
           absl::StrCat(Quote(read), " is bound only in a branch or in a loop."),
           "Give it a value before the 'if' or the loop.");
  }
  for (const NodeId decorator : tree_.group(function, 0)) {
    const NodeId named =
        tree_.kind(decorator) == Kind::kCall ? tree_.child(decorator, 0) : decorator;
    if (std::ranges::any_of(reach_.FunctionsAt({file_, named}), [&](Site site) {
          return !replaces_wraps_(flow_.project(), site.file) &&
                 UsesWraps(flow_, site.file, site.node);
        })) {
      Report(function, Stage::kEvaluated, kSkippedWrapper,
             absl::StrCat("The compiler takes '", tree_[function].name, "' without the wrapper of ",
                          Quote(named), "."),
             "Remove 'functools.wraps' from the decorator.");
    }
  }
}

void Checker::CheckManager(NodeId manager) {
  const NodeId maker = tree_.kind(manager) == Kind::kCall ? tree_.child(manager, 0) : manager;
  if (const Name name(ExternalName(maker)); rules::IsTorchPath(name)) {
    const rules::Api* api = rules::Catalog::Get().Find(name);
    if (api == nullptr || api->rule == nullptr || !api->rule->is_class || IsGraphClass(*api->rule))
      return;
  } else if (FindingAt(manager) != nullptr) {
    return;
  }
  Report(manager, Stage::kParsed, kContextManager,
         absl::StrCat("A graph cannot enter ", Quote(manager), "."),
         "Put the 'with' around the call of the model.");
}

}  // namespace sporeport::graph_mode

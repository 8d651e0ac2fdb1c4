// Statements that have a more natural form on MindSpore than their parts would give.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::kNoNode;

// Whether statements do nothing but for layers of certain classes, which are not containers.
bool ActsOnlyOnLayers(const python::Tree& tree, std::span<const NodeId> statements) {
  return std::ranges::all_of(statements, [&](NodeId statement) {
    if (tree.kind(statement) != Kind::kIf) return false;
    const std::string_view test = tree.text(tree.child(statement, 0));
    return test.starts_with("isinstance(") && !absl::StrContains(test, "Sequential") &&
           !absl::StrContains(test, "Module") && !absl::StrContains(test, "not ") &&
           ActsOnlyOnLayers(tree, tree.group(statement, 2));
  });
}

}  // namespace

bool FileRewriter::ReadsUnderscore() {
  static const Name kUnderscore("_");
  for (NodeId node = 1; !reads_underscore_ && node < tree_.size(); ++node) {
    if (tree_[node].name == kUnderscore && tree_.kind(node) == Kind::kName &&
        !tree_[node].Has(python::kStore))
      reads_underscore_ = true;
  }
  return reads_underscore_.emplace(reads_underscore_.value_or(false));
}

bool FileRewriter::VisitLoopOverModules(NodeId loop) {
  const NodeId target = tree_.child(loop, 0);
  const NodeId call = tree_.child(loop, 1);
  if (tree_.kind(call) != Kind::kCall || tree_.children(call).size() != 1 ||
      tree_.kind(target) != Kind::kName)
    return false;
  const NodeId callee = tree_.child(call, 0);
  if (tree_.kind(callee) != Kind::kAttribute || tree_[callee].name != "modules") return false;
  const NodeId receiver = tree_.child(callee, 0);
  const flow::Meaning meaning =
      flow::MeaningOf(kinds_, index_, ValueOf(receiver), tree_[callee].name, true);
  // MindSpore's walk skips an empty container.
  if (!meaning.is_modules || meaning.is_others || !ActsOnlyOnLayers(tree_, tree_.group(loop, 2)) ||
      ReadsUnderscore())
    return false;
  Record(call, Finding::Outcome::kNative, "Module.modules", ".cells_and_names");
  Replace(target, absl::StrCat("_, ", tree_.text(target)));
  Replace(call, CodeOf(receiver).AsReceiver() + ".cells_and_names()");
  Visit(tree_.child(loop, 2));
  Visit(tree_.child(loop, 3));
  return true;
}

void FileRewriter::CollectFilledContainers(NodeId node,
                                           std::vector<std::string_view>& filled) const {
  const Name name = tree_[node].name;
  const bool fills = tree_.kind(node) == Kind::kAugAssign ||
                     (tree_.kind(node) == Kind::kAttribute &&
                      (name == "append" || name == "extend" || name == "insert"));
  if (const NodeId container = fills ? tree_.child(node, 0) : kNoNode;
      fills && tree_.text(container).starts_with("self.")) {
    const auto is_native = [&](Value one) {
      const rules::Definition* type = kinds_.RuleClassOf(one);
      return type != nullptr && survey_.layers().CanBeNative(*type);
    };
    if (std::ranges::any_of(kinds_.alternatives(ValueOf(container)), is_native)) {
      filled.push_back(tree_.text(container));
      if (name == "insert") filled.push_back(tree_.text(node));
    }
  }
  for (const NodeId child : tree_.children(node)) CollectFilledContainers(child, filled);
}

void FileRewriter::NameWeightsAgain(NodeId definition) {
  const std::span<const NodeId> members = tree_.group(definition, 3);
  const auto init = std::ranges::find_if(members, [&](NodeId member) {
    return tree_.kind(member) == Kind::kFunctionDef && tree_[member].name == "__init__";
  });
  if (init == members.end()) return;
  std::vector<std::string_view> filled;
  for (const NodeId member : members) {
    if (tree_[member].name != "forward") CollectFilledContainers(member, filled);
  }
  if (std::ranges::adjacent_find(filled, std::not_equal_to()) == filled.end()) return;
  InsertAfter(tree_.group(*init, 4).back(), "self.update_parameters_name()");
}

bool FileRewriter::IsListInModelCode(NodeId call) const {
  const NodeId receiver = tree_.child(tree_.child(call, 0), 0);
  if (tree_.children(call).size() != 1 || tree_.kind(receiver) != Kind::kName ||
      names_.IsTaken(Name("list")))
    return false;
  const auto is_list = [&](Value one) {
    return kinds_.kind(one) == analysis::ValueKind::kSequence &&
           kinds_.sequence(one).type == analysis::SequenceType::kList;
  };
  if (ValueOf(receiver) != Value::kNothing && IsInForward(tree_, call) &&
      std::ranges::all_of(kinds_.alternatives(ValueOf(receiver)), is_list))
    return true;
  // Short of that, only an annotation is sure enough: an array has `copy` too.
  const auto& bindings = scopes_.symbols()[scopes_.SymbolOf(receiver)].bindings;
  if (bindings.empty() || tree_.kind(bindings[0]) != Kind::kParameter) return false;
  const auto is_annotated = [&](NodeId parameter, std::string_view word) {
    const NodeId annotation = tree_.child(parameter, 0);
    return annotation != kNoNode &&
           absl::StartsWithIgnoreCase(absl::StripPrefix(tree_.text(annotation), "torch."), word);
  };
  return is_annotated(bindings[0], "list[") &&
         std::ranges::any_of(tree_.children(tree_.parent(bindings[0])),
                             [&](NodeId parameter) { return is_annotated(parameter, "Tensor"); });
}

FileRewriter::Rewritten FileRewriter::RewriteTest(NodeId operation, python::Op op, NodeId right) {
  const NodeId left = tree_.child(operation, 0);
  const auto joined = [&](std::string_view a, python::Op between, std::string_view b) {
    return Code{absl::StrCat(a, " ", python::Spelling(between), " ", b), Precedence::kComparison};
  };
  if (op == python::Op::kBitXor && ValueOf(left) == kinds_.boolean &&
      ValueOf(right) == kinds_.boolean && IsModelCode(operation)) {
    Record(operation, Finding::Outcome::kNative, "^", "!=", "A graph has no '^' for bools.");
    return joined(CodeOf(left).At(Precedence::kBitOr), python::Op::kNotEq,
                  CodeOf(right).At(Precedence::kBitOr));
  }
  if (op != python::Op::kEq && op != python::Op::kNotEq) return std::nullopt;
  const auto typed = [&](NodeId call) {
    const bool asks = tree_.kind(call) == Kind::kCall && tree_.text(call).ends_with(".type()");
    return asks ? tree_.child(tree_.child(call, 0), 0) : kNoNode;
  };
  const auto is_tensor = [&](NodeId node) { return kinds_.SeemsTensor(ValueOf(node)); };
  const NodeId first = typed(left);
  const NodeId second = typed(right);
  if (first == kNoNode || second == kNoNode || !is_tensor(first) || !is_tensor(second))
    return std::nullopt;
  const auto dtype = [&](NodeId tensor) {
    Record(tree_.parent(tree_.parent(tensor)), Finding::Outcome::kNative, "Tensor.type", ".dtype");
    return CodeOf(flow::WithoutDetach(tree_, tensor)).AsReceiver() + ".dtype";
  };
  const std::string one = dtype(first);
  return joined(one, op, dtype(second));
}

bool FileRewriter::RemoveDecorator(NodeId decorator) {
  const NodeId definition = tree_.parent(tree_.parent(decorator));
  const uint32_t line = source_.LineStart(tree_[decorator].begin);
  const std::string_view before = source_.text().substr(line, tree_[decorator].begin - line);
  const size_t next = source_.text().find_first_not_of(" \t", tree_[decorator].end);
  if (before.find_first_not_of(" \t@") != std::string_view::npos || !before.ends_with('@') ||
      source_.text()[next] == '#' || !IndentOf(definition))
    return false;
  edits_.push_back({line, source_.NextLineStart(tree_[decorator].end), ""});
  return true;
}

bool FileRewriter::CutFromWrapped(NodeId wrapper) {
  // Without `__wrapped__`, the wrapper shows its own signature.
  const bool reads_signatures = std::ranges::any_of(
      std::array{"signature", "getfullargspec", "__wrapped__", "pytest", "fire", "typer"},
      [&](const char* name) { return survey_.Reads(Name(name)); });
  return !reads_signatures && tree_.group(wrapper, 0).size() == 1 &&
         tree_.kind(tree_.parent(tree_.parent(wrapper))) == Kind::kFunctionDef &&
         InsertAfter(wrapper,
                     absl::StrCat("del ", tree_[wrapper].name,
                                  ".__wrapped__  # MindSpore's compiler would skip the wrapper"));
}

void FileRewriter::VisitDecorator(NodeId decorator) {
  const std::optional<Reference> reference = ReferenceAt(decorator);
  const rules::Api* api = reference ? reference->api : nullptr;
  const std::array<Actual, 1> decorated = {{{.node = decorator, .code = Code()}}};
  if (api != nullptr && api->rule != nullptr && GivesFirstArgument(*api->rule, decorated) &&
      RemoveDecorator(decorator))
    return Record(decorator, Finding::Outcome::kNative, api->name.text(), "its argument");

  // MindSpore's compiler follows `__wrapped__`, and so would skip the wrapper.
  const NodeId callee = tree_.kind(decorator) == Kind::kCall ? tree_.child(decorator, 0) : kNoNode;
  if (tree_[callee].name == "wraps" && tree_.children(decorator).size() == 2 &&
      flow_.project().Resolve(file_, callee).path == "functools.wraps" &&
      ImportsTorch(flow_.project(), file_)) {
    const bool is_cut = CutFromWrapped(tree_.parent(tree_.parent(decorator)));
    Record(callee, is_cut ? Finding::Outcome::kNative : Finding::Outcome::kCompat,
           "functools.wraps", is_cut ? "functools.wraps, without __wrapped__" : "ms_compat.wraps",
           "A compiled graph would call the wrapped function, and not the wrapper.");
    if (!is_cut) Replace(callee, Compat("wraps"));
    return Visit(tree_.child(decorator, 1));
  }
  Visit(decorator);
}

bool FileRewriter::VisitStaticForward(NodeId method) {
  const std::span<const NodeId> decorators = tree_.group(method, 0);
  const std::span<const NodeId> parameters = tree_.group(method, 2);
  if (tree_[method].name != "forward" || decorators.size() != 1 || parameters.empty() ||
      tree_[decorators[0]].name != "staticmethod" || survey_.Reads(tree_[method].name) ||
      absl::StrContains(tree_.text(method), "self") ||
      source_.text()[tree_[parameters[0]].begin - 1] != '(' || !RemoveDecorator(decorators[0]))
    return false;
  edits_.push_back({tree_[parameters[0]].begin, tree_[parameters[0]].begin, "self, "});
  for (const NodeId part : tree_.children(method).subspan(1)) Visit(part);
  return true;
}

}  // namespace sporeport::rewrite

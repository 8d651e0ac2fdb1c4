// Python in a model's own code that MindSpore's compiler refuses, and that has an equal form which
// it takes.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/one_of.h"
#include "frontend/flow/syntax.h"
#include "frontend/graph_mode/language.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;

// Whether a function can tell a variable that is None from one that is not bound.
bool TestsForBindings(const python::Tree& tree, NodeId function) {
  return std::ranges::any_of(
      std::array{"locals()", "vars()", "dir()", "except"},
      [&](std::string_view word) { return absl::StrContains(tree.text(function), word); });
}

// Whether a call's arguments are all positional, with no star and no comment among them.
bool HasPlainArguments(const python::Tree& tree, NodeId call) {
  return !absl::StrContains(tree.text(call), '#') &&
         std::ranges::none_of(tree.children(call), [&](NodeId argument) {
           return tree.kind(argument) == Kind::kKeyword || tree.kind(argument) == Kind::kStarred;
         });
}

}  // namespace

bool FileRewriter::IsModelCode(NodeId node) const {
  const NodeId function = flow::FunctionAround(tree_, node);
  if (function == kNoNode || tree_[function].name == "__init__") return false;
  const flow::ClassId owner = index_.ClassAround({file_, function});
  if (owner != flow::kNoClass) return index_[owner].is_module || index_[owner].is_mixin;
  const std::span<const NodeId> parameters = tree_.group(function, 2);
  return !parameters.empty() && kinds_.SeemsTensor(ValueOf(parameters[0]));
}

bool FileRewriter::IsBoundByData(NodeId name) const {
  const python::Symbol& symbol = scopes_.symbols()[scopes_.SymbolOf(name)];
  return std::ranges::any_of(symbol.bindings, [&](NodeId node) {
    for (; tree_.kind(node) != Kind::kFunctionDef; node = tree_.parent(node)) {
      if (tree_.kind(node) == Kind::kWhile ||
          (tree_.kind(node) == Kind::kIf &&
           kinds_.IsOnly(ValueOf(tree_.child(node, 0)), flow::kTensorKinds)))
        return true;
    }
    return false;
  });
}

void FileRewriter::BindOnEveryPath(NodeId function) {
  if (!IsModelCode(function)) return;
  std::vector<NodeId> reads = graph_mode::UnboundReads(flow_.project().file(file_), function);
  // A graph cannot choose between None and a tensor when it runs.
  std::erase_if(reads, [&](NodeId read) { return IsBoundByData(read); });
  if (reads.empty() || TestsForBindings(tree_, function)) return;
  const std::span<const NodeId> body = tree_.group(function, 4);
  const NodeId first = body[body.size() > 1 && IsDocstring(tree_, body[0]) ? 1 : 0];
  if (!IndentOf(first) || tree_.kind(first) == Kind::kFunctionDef ||
      tree_.kind(first) == Kind::kClassDef)
    return;
  std::string line(*IndentOf(first));
  for (const NodeId read : reads) {
    absl::StrAppend(&line, tree_.text(read), " = ");
    Record(read, Finding::Outcome::kNative, "unbound variable", "None",
           "A graph needs it bound on every path.");
  }
  const uint32_t place = source_.LineStart(tree_[first].begin);
  edits_.push_back({place, place,
                    absl::StrCat(line, "None  # MindSpore's compiler needs a value on every path",
                                 source_.newline())});
}

bool FileRewriter::VisitDelete(NodeId statement) {
  const auto is_local = [&](NodeId target) {
    return tree_.kind(target) == Kind::kName &&
           scopes_.symbols()[scopes_.SymbolOf(target)].scope != python::kModuleScope;
  };
  const NodeId function = flow::FunctionAround(tree_, statement);
  if (!std::ranges::all_of(tree_.children(statement), is_local) || !IsModelCode(statement) ||
      TestsForBindings(tree_, function))
    return false;
  std::string text;
  for (const NodeId target : tree_.children(statement))
    absl::StrAppend(&text, tree_.text(target), " = ");
  Record(statement, Finding::Outcome::kNative, "del", "None", "A graph has no 'del'.");
  Replace(statement, text + "None");
  return true;
}

bool FileRewriter::VisitSelfAssignment(NodeId statement) {
  const std::span<const NodeId> children = tree_.children(statement);
  const std::string_view target = tree_.text(children[0]);
  if (children.size() != 2 || tree_.kind(children[0]) != Kind::kAttribute ||
      tree_.text(tree_.child(children[0], 0)) != "self" ||
      !tree_.text(children[1]).starts_with(target) ||
      index_.HasMethodNamed(tree_[children[0]].name) || !IsModelCode(statement))
    return false;
  const std::string value = CodeOf(children[1]).text;
  if (value != target && value != absl::StrCat(target, " if ", target, " is not None else None"))
    return false;
  Record(statement, Finding::Outcome::kNative, "assignment", "nothing",
         "It changes nothing, and a graph cannot assign to an attribute.");
  removed_.push_back(statement);
  return true;
}

bool FileRewriter::VisitQuietBlock(NodeId statement) {
  const std::span<const NodeId> items = tree_.group(statement, 0);
  const std::span<const NodeId> body = tree_.group(statement, 1);
  const auto calls = [&](NodeId call, std::string_view path) {
    return tree_.kind(call) == Kind::kCall &&
           flow_.project().Resolve(file_, tree_.child(call, 0)).path == path;
  };
  if (items.size() != 1 || !tree_.text(items[0]).ends_with("()") || body.size() < 2 ||
      !calls(tree_.child(items[0], 0), "warnings.catch_warnings") ||
      tree_.kind(body[0]) != Kind::kExprStatement || !IndentOf(statement) ||
      !IsInForward(tree_, statement))
    return false;
  const NodeId filter = tree_.child(body[0], 0);
  const auto is_one_line = [&](NodeId line) {
    return (tree_.kind(line) == Kind::kAssign || tree_.kind(line) == Kind::kReturn) &&
           IndentOf(line) && !absl::StrContains(tree_.text(line), '\n');
  };
  if (!calls(filter, "warnings.simplefilter") || tree_.children(filter).size() < 2 ||
      python::StringValue(tree_, tree_.child(filter, 1)) != "ignore" ||
      !std::ranges::all_of(body.subspan(1), is_one_line))
    return false;
  Record(tree_.child(items[0], 0), Finding::Outcome::kNative, "warnings.catch_warnings",
         "its block", "A graph cannot enter it, and PyTorch's warnings are gone.");
  edits_.push_back(
      {source_.LineStart(tree_[statement].begin), source_.NextLineStart(tree_[body[0]].end), ""});
  for (const NodeId line : body.subspan(1)) {
    edits_.push_back({source_.LineStart(tree_[line].begin), tree_[line].begin,
                      std::string(*IndentOf(statement))});
    Visit(line);
  }
  return true;
}

FileRewriter::Rewritten FileRewriter::SizesAsList(NodeId call) {
  const NodeId made = tree_.child(tree_.child(call, 0), 0);
  if (tree_.kind(made) != Kind::kCall || !HasPlainArguments(tree_, made) ||
      names_.IsTaken(Name("list")) || names_.IsTaken(Name("range")))
    return std::nullopt;
  const std::optional<Reference> maker = ReferenceAt(tree_.child(made, 0));
  const std::span<const NodeId> arguments = tree_.children(made).subspan(1);
  const auto are_all = [&](Value kind) {
    return !arguments.empty() &&
           std::ranges::all_of(arguments, [&](NodeId each) { return ValueOf(each) == kind; });
  };
  const bool is_range = maker && maker->path == "torch.arange" && are_all(kinds_.integer);
  if (!is_range && !(maker && maker->path == "torch.tensor" && are_all(kinds_.shape)))
    return std::nullopt;
  const std::string text = absl::StrJoin(
      arguments, ", ", [&](std::string* out, NodeId each) { *out += CodeOf(each).AsArgument(); });
  return Code{absl::StrCat("list(", is_range ? absl::StrCat("range(", text, ")") : text, ")")};
}

FileRewriter::Rewritten FileRewriter::KeywordsAsDisplay(NodeId call) {
  const std::span<const NodeId> arguments = tree_.children(call).subspan(1);
  const auto is_named = [&](NodeId argument) {
    return tree_.kind(argument) == Kind::kKeyword && !tree_[argument].name.empty();
  };
  if (arguments.empty() || !std::ranges::all_of(arguments, is_named) || !IsModelCode(call) ||
      absl::StrContains(tree_.text(call), '#') || IsInFormatField(tree_, call))
    return std::nullopt;
  // What stands between the arguments stays, and with it the layout.
  const NodeId callee = tree_.child(call, 0);
  size_t done = source_.text().find('(', tree_[callee].end) + 1;
  std::string text = "{";
  for (const NodeId argument : arguments) {
    absl::StrAppend(&text, source_.text().substr(done, tree_[argument].begin - done),
                    Quoted(tree_[argument].name.text()), ": ",
                    CodeOf(tree_.child(argument, 0)).AsArgument());
    done = tree_[argument].end;
  }
  return Code{absl::StrCat(text, source_.text().substr(done, tree_[call].end - 1 - done), "}")};
}

FileRewriter::Rewritten FileRewriter::MapAsComprehension(NodeId call) {
  const std::span<const NodeId> children = tree_.children(call);
  const NodeId user = tree_.parent(call);
  const bool is_consumed =
      tree_.kind(user) == Kind::kAssign
          ? tree_.children(user).size() == 2 && tree_.kind(tree_.child(user, 0)) == Kind::kTuple
          : tree_.kind(user) == Kind::kCall &&
                IsOneOf(tree_.text(tree_.child(user, 0)), {"tuple", "list"});
  if (!is_consumed || children.size() != 3 || tree_.kind(children[1]) != Kind::kLambda ||
      !HasPlainArguments(tree_, call))
    return std::nullopt;
  const std::span<const NodeId> parameters = flow::ParametersOf(tree_, children[1]);
  if (parameters.size() != 1 || tree_.text(parameters[0]) != tree_[parameters[0]].name.text() ||
      tree_[parameters[0]].op == python::Op::kVarPositional)
    return std::nullopt;
  return Code{absl::StrCat("[", CodeOf(tree_.child(children[1], 1)).AsArgument(), " for ",
                           tree_.text(parameters[0]), " in ", CodeOf(children[2]).AsReceiver(),
                           "]")};
}

FileRewriter::Rewritten FileRewriter::ReversedAsSlice(NodeId call) {
  const NodeId user = tree_.parent(call);
  const NodeId items = tree_.children(call).back();
  // A copy would miss what a loop does to a list of its own.
  const bool is_fixed =
      tree_.text(items).starts_with("range(") || kinds_.RuleClassOf(ValueOf(items)) != nullptr;
  if ((tree_.kind(user) != Kind::kFor && tree_.kind(user) != Kind::kComprehension) ||
      tree_.child(user, 1) != call || tree_.children(call).size() != 2 || !is_fixed ||
      !HasPlainArguments(tree_, call) || names_.IsTaken(Name("list")))
    return std::nullopt;
  return Code{absl::StrCat("list(", CodeOf(items).AsArgument(), ")[::-1]")};
}

FileRewriter::Rewritten FileRewriter::RoundedToInt(NodeId call) {
  const NodeId user = tree_.parent(call);
  if (tree_.children(call).size() != 2 || !HasPlainArguments(tree_, call) ||
      kinds_.SeemsTensor(ValueOf(tree_.child(call, 1))) || names_.IsTaken(Name("int")) ||
      (tree_.kind(user) == Kind::kCall && tree_.text(tree_.child(user, 0)) == "int"))
    return std::nullopt;
  return Code{absl::StrCat("int(round(", CodeOf(tree_.child(call, 1)).AsArgument(), "))")};
}

FileRewriter::Rewritten FileRewriter::TestsAsMembership(NodeId call) {
  const NodeId tests = tree_.children(call).back();
  if (tree_.children(call).size() != 2 || tree_.kind(tests) != Kind::kListComp ||
      !HasPlainArguments(tree_, call) || ValueOf(tree_.child(tests, 0)) != kinds_.boolean)
    return std::nullopt;
  const bool is_all = tree_[tree_.child(call, 0)].name == "all";
  return Code{absl::StrCat(is_all ? "False not in " : "True in ", CodeOf(tests).text),
              Precedence::kComparison};
}

FileRewriter::Rewritten FileRewriter::SuperWithClass(NodeId call) const {
  const NodeId method = flow::FunctionAround(tree_, call);
  const NodeId type = tree_.parent(tree_.parent(method));
  if (tree_.children(call).size() != 1 || tree_.kind(type) != Kind::kClassDef ||
      tree_.parent(type) != tree_.root() || !tree_.group(type, 0).empty() ||
      index_[index_.ClassAt({file_, type})].subclasses.empty() || tree_.group(method, 2).empty() ||
      tree_[tree_.group(method, 2)[0]].name != "self" || !IsInForward(tree_, call))
    return std::nullopt;
  // The name of the class must still mean this class when the method runs.
  if (scopes_.symbols()[scopes_.SymbolOf(type)].bindings.size() != 1) return std::nullopt;
  return Code{absl::StrCat("super(", tree_[type].name, ", self)")};
}

FileRewriter::Rewritten FileRewriter::RewritePythonCall(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  const Name name = tree_[callee].name;
  if (tree_.kind(callee) == Kind::kName &&
      IsOneOf(name.text(), {"dict", "map", "reversed", "round", "super", "all", "any"}) &&
      flow_.project().Resolve(file_, callee).type == python::Target::Type::kBuiltin &&
      IsModelCode(call)) {
    const Rewritten code = name == "dict"       ? KeywordsAsDisplay(call)
                           : name == "map"      ? MapAsComprehension(call)
                           : name == "reversed" ? ReversedAsSlice(call)
                           : name == "round"    ? RoundedToInt(call)
                           : name == "super"    ? SuperWithClass(call)
                                                : TestsAsMembership(call);
    if (code) Record(call, Finding::Outcome::kNative, name.text(), "a form that compiles");
    return code;
  }
  if (name == "update" && tree_.kind(callee) == Kind::kAttribute &&
      kinds_.IsOnly(ValueOf(tree_.child(callee, 0)), KindsOf(ValueKind::kDict))) {
    const Rewritten display = KeywordsAsDisplay(call);
    if (!display) return std::nullopt;
    Record(callee, Finding::Outcome::kNative, "dict.update", "update({})",
           "It takes no keywords in a graph.");
    findings_.back().first = tree_[callee].end - name.text().size();
    return Code{absl::StrCat(CodeOf(callee).text, "(", display->text, ")")};
  }
  if (name == "tolist" && tree_.kind(callee) == Kind::kAttribute) {
    const Rewritten code = SizesAsList(call);
    if (code) Record(call, Finding::Outcome::kNative, "Tensor.tolist", "list");
    return code;
  }
  if (name == "cast" && tree_.children(call).size() == 3 &&
      flow_.project().Resolve(file_, callee).path == "typing.cast" &&
      HasPlainArguments(tree_, call) && IsModelCode(call)) {
    Record(call, Finding::Outcome::kNative, "typing.cast", "its argument",
           "A graph gives it only constants.");
    return CodeOf(tree_.child(call, 2));
  }
  return std::nullopt;
}

bool FileRewriter::IsTextEnum(flow::ClassId id) const {
  const flow::Site site = index_[id].site;
  const python::Tree& tree = flow_.project().file(site.file).tree;
  return std::ranges::any_of(tree.group(site.node, 2), [&](NodeId base) {
    const Value type = flow_.facts(site.file).values[base];
    if (kinds_.kind(type) != ValueKind::kClass)
      return tree[base].name == "str" || tree[base].name == "StrEnum";
    const auto parent = static_cast<flow::ClassId>(kinds_.payload(type));
    return parent < id && IsTextEnum(parent);
  });
}

FileRewriter::Rewritten FileRewriter::RewriteEnumValue(NodeId attribute) {
  const NodeId member = tree_.child(attribute, 0);
  const NodeId parent = tree_.parent(attribute);
  const NodeId test = tree_.kind(parent) == Kind::kCompare ? parent : tree_.parent(parent);
  if (tree_[attribute].name != "value" || tree_.kind(member) != Kind::kAttribute ||
      tree_.kind(test) != Kind::kCompare || tree_.children(test).size() != 2 ||
      (test != parent && parent != tree_.child(test, 1)))
    return std::nullopt;
  const python::Op op = tree_[tree_.child(test, 1)].op;
  const Value type = ValueOf(tree_.child(member, 0));
  if ((op != python::Op::kEq && op != python::Op::kNotEq) ||
      kinds_.kind(type) != ValueKind::kClass ||
      !IsTextEnum(static_cast<flow::ClassId>(kinds_.payload(type))) || !IsModelCode(attribute))
    return std::nullopt;
  Record(attribute, Finding::Outcome::kNative, "Enum.value", "the member",
         "The two are equal, and in a graph the member is a plain string.");
  return CodeOf(member);
}

}  // namespace sporeport::rewrite

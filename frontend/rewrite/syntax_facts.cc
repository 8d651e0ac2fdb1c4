#include "frontend/rewrite/syntax_facts.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/one_of.h"
#include "frontend/flow/syntax.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::Value;
using python::Kind;
using python::kNoNode;
using python::NodeId;
using python::Tree;

// A longer function is not searched for other uses, which would take quadratic time.
constexpr size_t kMaxSearchedText = 10000;
constexpr ptrdiff_t kMaxSearchedBindings = 16;  // On each side of a use.

// Whether an argument is computed from weights or from a model's data.
bool MayHaveHistory(const flow::Flow& flow, flow::Site site) {
  const Tree& tree = flow.project().file(site.file).tree;
  const flow::Kinds& kinds = flow.kinds();
  const NodeId node = site.node;
  if (node == kNoNode || flow::WithoutDetach(tree, node) != node || flow::IsMetadataUse(tree, node))
    return false;
  const Kind kind = tree.kind(node);
  if (kind == Kind::kCall && tree[tree.child(node, 0)].name.text().ends_with("_like")) return false;
  const Value value = flow.facts(site.file).values[node];
  if ((kind == Kind::kName || kind == Kind::kAttribute) &&
      (kinds.Has(value, kinds.parameter) || kinds.Has(value, kinds.data) ||
       kinds.Has(value, kinds.tensor) || tree[node].name == "weight"))
    return true;
  return std::ranges::any_of(
      tree.children(node), [&](NodeId child) { return MayHaveHistory(flow, {site.file, child}); });
}

// Whether the method that is called on this receiver gives its result straight to a loop.
bool IsResultIterated(const Tree& tree, NodeId receiver) {
  const NodeId call = tree.parent(tree.parent(receiver));
  const NodeId user = tree.parent(call);
  if (tree.kind(user) == Kind::kFor || tree.kind(user) == Kind::kComprehension)
    return tree.child(user, 1) == call;
  if (tree.kind(user) != Kind::kCall) return tree.kind(user) == Kind::kStarred;
  const std::string_view callee = tree.text(tree.child(user, 0));
  return callee == "list" || callee == "tuple" || callee == "enumerate" || callee == "zip";
}

// An instance of the project's own class, with no layer or container among its bases.
bool IsPlainModule(const flow::Flow& flow, Value value) {
  const flow::Kinds& kinds = flow.kinds();
  return value != Value::kNothing && std::ranges::all_of(kinds.alternatives(value), [&](Value one) {
           if (!kinds.IsObject(one, flow::kInstance)) return false;
           const flow::Class& type = flow.index()[static_cast<flow::ClassId>(kinds.payload(one))];
           return type.rule_base != nullptr && type.rule_base->name == "Module" &&
                  type.subclasses.empty();
         });
}

bool IsSequential(const flow::Flow& flow, Value value) {
  const flow::Kinds& kinds = flow.kinds();
  return value != Value::kNothing && std::ranges::all_of(kinds.alternatives(value), [&](Value one) {
           const rules::Definition* type =
               kinds.IsObject(one, flow::kInstance)
                   ? flow.index()[static_cast<flow::ClassId>(kinds.payload(one))].rule_base
                   : kinds.RuleClassOf(one);
           return type != nullptr && type->name == "Sequential";
         });
}

// MindSpore puts a child's name into those of its weights, and refuses most punctuation there.
bool HasOddText(const Tree& tree, NodeId node) {
  const std::string text = python::StringValue(tree, node).value_or("");
  const auto is_odd = [](char c) {
    return !absl::ascii_isalnum(c) && std::string_view("_-{}%").find(c) == std::string_view::npos;
  };
  const bool is_formatted = tree.text(node).starts_with("f'") || tree.text(node).starts_with("f\"");
  return std::ranges::any_of(text, is_odd) ||
         (is_formatted && tree.text(node).find_first_of(" /:") != std::string_view::npos) ||
         std::ranges::any_of(tree.children(node),
                             [&](NodeId child) { return HasOddText(tree, child); });
}

// Whether a Cell takes a name, as far as it is written out.
bool IsPlainKey(const Tree& tree, NodeId node) {
  const std::string key = python::StringValue(tree, node).value_or("");
  return !HasOddText(tree, node) && (rules::OwnersOf(Name(key)) & rules::kCell) == 0 &&
         key != "cell_list";
}

// Whether a variable starts as `OrderedDict()`, and its function gives it only such names.
bool IsFilledWithPlainKeys(const python::File& file, NodeId variable) {
  const Tree& tree = file.tree;
  const python::SymbolId symbol = file.scopes.SymbolOf(variable);
  const auto& bindings = file.scopes.symbols()[symbol].bindings;
  const NodeId function = flow::FunctionAround(tree, variable);
  if (bindings.size() != 1 || !tree.text(tree.parent(bindings[0])).ends_with("OrderedDict()") ||
      function == kNoNode || tree.text(function).size() > kMaxSearchedText)
    return false;
  for (NodeId node = bindings[0] + 1; node < function; ++node) {
    if (tree.kind(node) != Kind::kName || node == variable || file.scopes.SymbolOf(node) != symbol)
      continue;
    const NodeId user = tree.parent(node);
    if (tree.kind(user) != Kind::kSubscript || !IsPlainKey(tree, tree.child(user, 1))) return false;
  }
  return true;
}

// `OrderedDict([("conv", ...), ...])`, or a variable that is filled with such names.
bool HasPlainKeys(const python::File& file, NodeId node) {
  const Tree& tree = file.tree;
  if (tree.kind(node) == Kind::kName) return IsFilledWithPlainKeys(file, node);
  if (tree.kind(node) != Kind::kCall || tree[tree.child(node, 0)].name != "OrderedDict" ||
      tree.children(node).size() != 2 || tree.kind(tree.child(node, 1)) != Kind::kList)
    return false;
  return std::ranges::all_of(tree.children(tree.child(node, 1)), [&](NodeId pair) {
    return tree.kind(pair) == Kind::kTuple && tree.children(pair).size() == 2 &&
           tree.kind(tree.child(pair, 0)) != Kind::kName && IsPlainKey(tree, tree.child(pair, 0));
  });
}

// Whether the function around an argument also gives the same text as one of a tensor's sizes, or
// as a layer's width. For a new Parameter, the name of a count will do.
bool IsUsedAsSize(const Tree& tree, NodeId argument) {
  const std::string_view name = tree[argument].name.text();
  NodeId user = tree.parent(tree.parent(argument));
  if (tree.kind(user) == Kind::kAttribute) user = tree.parent(tree.parent(user));
  if (tree.kind(user) == Kind::kCall && tree[tree.child(user, 0)].name == "Parameter" &&
      (name.starts_with("n_") || name.starts_with("num_") || name.ends_with("_dim")))
    return true;
  const NodeId function = flow::FunctionAround(tree, argument);
  const auto has_use = [&](const auto& self, NodeId node) -> bool {
    const std::span<const NodeId> children = tree.children(node);
    if (tree.kind(node) == Kind::kCall && children.size() > 2 &&
        tree.kind(children[2]) != Kind::kKeyword) {
      const std::string_view callee = tree[children[0]].name.text();
      const bool is_maker = callee == tree[tree.child(tree.parent(argument), 0)].name.text();
      const bool is_layer = IsOneOf(callee, {"Linear", "Embedding", "Conv1d", "Conv2d", "Conv3d"});
      const std::span<const NodeId> sizes = is_maker   ? children.subspan(1)
                                            : is_layer ? children.subspan(1, 2)
                                                       : children.first(0);
      if (std::ranges::any_of(sizes,
                              [&](NodeId size) { return tree.text(size) == tree.text(argument); }))
        return true;
    }
    return std::ranges::any_of(children, [&](NodeId child) { return self(self, child); });
  };
  return function != kNoNode && tree.text(function).size() < kMaxSearchedText &&
         has_use(has_use, function);
}

bool IsInMish(const Tree& tree, NodeId argument) {
  if (tree.kind(argument) != Kind::kCall || tree[tree.child(argument, 0)].name != "softplus")
    return false;
  NodeId tanh = tree.parent(argument);
  if (tree.kind(tanh) == Kind::kAttribute) tanh = tree.parent(tanh);
  const NodeId user = tree.parent(tanh);
  return tree[user].op == python::Op::kMul ||
         (tree.kind(user) == Kind::kCall &&
          tree[tree.child(user, 0)].name.text().starts_with("mul"));
}

// Whether a size is rounded down by more than a half.
bool MayVanish(const Tree& tree, NodeId node) {
  const bool is_truncated =
      tree.kind(node) == Kind::kCall && tree[tree.child(node, 0)].name == "int";
  if (is_truncated) node = tree.children(node).back();
  if (tree.kind(node) != Kind::kBinOp) return false;
  const NodeId right = tree.child(node, 1);
  return tree[node].op == (is_truncated ? python::Op::kDiv : python::Op::kFloorDiv) &&
         tree.text(right) != "2";
}

// The same for an item of a list that is written out, repeated or added.
bool HasItemThatMayVanish(const Tree& tree, NodeId node) {
  const Kind kind = tree.kind(node);
  return std::ranges::any_of(tree.children(node), [&](NodeId child) {
    if (kind == Kind::kList || kind == Kind::kListComp) return MayVanish(tree, child);
    return (kind == Kind::kBinOp || kind == Kind::kAugAssign) && HasItemThatMayVanish(tree, child);
  });
}

// `x[None]`, `x.unsqueeze(0)`, or a tensor that is made as in `zeros(1, rows, columns)`.
bool LeadsWithOne(const Tree& tree, NodeId node) {
  if (tree.kind(node) == Kind::kSubscript) return tree.kind(tree.child(node, 1)) == Kind::kNone;
  if (tree.kind(node) != Kind::kCall || tree.children(node).size() < 2) return false;
  const std::string_view first = tree.text(tree.child(node, 1));
  if (tree[tree.child(node, 0)].name == "unsqueeze") return first == "0";
  return first == "1" && tree.children(node).size() > 3 &&
         tree.kind(tree.child(node, 3)) != Kind::kKeyword;
}

bool HasRange(const Tree& tree, NodeId node) {
  return absl::StrContains(tree.text(node), "arange(") ||
         absl::StrContains(tree.text(node), "linspace(");
}

bool IsDifference(const Tree& tree, NodeId node) {
  // `(a - b).long()[:, 0]` is still one.
  while (tree.kind(node) == Kind::kSubscript || tree.kind(node) == Kind::kAttribute ||
         (tree.kind(node) == Kind::kCall &&
          !tree[tree.child(node, 0)].name.text().starts_with("clamp")))
    node = tree.child(node, 0);
  return tree[node].op == python::Op::kSub || tree[node].op == python::Op::kMinus;
}

// Whether an expression gives positions in a tensor, as a sort does.
bool GivesPositions(const Tree& tree, NodeId node) {
  while (tree.kind(node) == Kind::kSubscript) node = tree.child(node, 0);
  return tree.kind(node) == Kind::kCall &&
         IsOneOf(tree[tree.child(node, 0)].name.text(),
                 {"arange", "randperm", "argsort", "argmax", "argmin", "nonzero", "multinomial"});
}

bool GivesRealNumber(const Tree& tree, NodeId node) {
  const std::span<const NodeId> children = tree.children(node);
  const auto is_real = [&](NodeId child) { return GivesRealNumber(tree, child); };
  switch (tree.kind(node)) {
    case Kind::kFloat:
      return true;
    case Kind::kCall:
      return IsOneOf(tree[children[0]].name.text(), {"sqrt", "log", "log2", "log10", "exp"});
    case Kind::kUnaryOp:
    case Kind::kBinOp:
      return tree[node].op == python::Op::kDiv ||
             (tree[node].op != python::Op::kNot && std::ranges::any_of(children, is_real));
    default:
      return false;
  }
}

bool IsLogical(const Tree& tree, NodeId node) {
  const python::Op op = tree[node].op;
  return tree.kind(node) == Kind::kCompare || op == python::Op::kInvert ||
         op == python::Op::kBitAnd || op == python::Op::kBitOr;
}

// Tests an expression, or for a variable those that are assigned to it nearest to this place.
bool HoldsForSomeValue(const python::File& file, NodeId node, bool (*test)(const Tree&, NodeId)) {
  const Tree& tree = file.tree;
  if (tree.kind(node) != Kind::kName) return test(tree, node);
  const auto& bindings = file.scopes.symbols()[file.scopes.SymbolOf(node)].bindings;
  const auto here = std::ranges::lower_bound(bindings, node);
  const auto first = here - std::min(here - bindings.begin(), kMaxSearchedBindings);
  const auto last = here + std::min(bindings.end() - here, kMaxSearchedBindings);
  return std::any_of(first, last, [&](NodeId binding) {
    const NodeId statement = tree.parent(binding);
    return tree.kind(statement) == Kind::kAssign
               ? test(tree, tree.children(statement).back())
               : tree.kind(statement) == Kind::kAugAssign && test(tree, statement);
  });
}

// Whether an expression, or a variable in its arithmetic, is computed from evenly spaced numbers.
bool IsFromRange(const python::File& file, NodeId node) {
  const Kind kind = file.tree.kind(node);
  if (kind != Kind::kBinOp && kind != Kind::kUnaryOp)
    return HoldsForSomeValue(file, node, HasRange);
  return std::ranges::any_of(file.tree.children(node),
                             [&](NodeId child) { return IsFromRange(file, child); });
}

}  // namespace

bool MayBeNegative(const python::File& file, NodeId node) {
  return HoldsForSomeValue(file, node, IsDifference) ||
         !(SeemsMask(file, node) || HoldsForSomeValue(file, node, GivesPositions));
}

bool SeemsMask(const python::File& file, NodeId node) {
  return absl::StrContains(file.tree[node].name.text(), "mask") ||
         HoldsForSomeValue(file, node, IsLogical);
}

bool IsRealNumber(const python::File& file, NodeId node) {
  const Tree& tree = file.tree;
  if (tree[node].op == python::Op::kMinus) node = tree.child(node, 0);
  if (tree.kind(node) != Kind::kName) return GivesRealNumber(tree, node);
  const auto& bindings = file.scopes.symbols()[file.scopes.SymbolOf(node)].bindings;
  return bindings.size() == 1 && HoldsForSomeValue(file, node, GivesRealNumber);
}

bool ShowsThreeAxes(const Tree& tree, NodeId node) {
  if (tree.kind(node) == Kind::kSubscript) {
    const std::span<const NodeId> items = flow::IndexItems(tree, node);
    return items.size() == 3 && tree.kind(items[0]) == Kind::kSlice;
  }
  const std::string_view method = tree[tree.child(node, 0)].name.text();
  const std::span<const NodeId> arguments = tree.children(node).subspan(1);
  if (IsOneOf(method, {"permute", "view", "reshape"})) return arguments.size() == 3;
  return IsOneOf(method, {"transpose", "size"}) &&
         std::ranges::any_of(arguments, [&](NodeId axis) { return tree.text(axis) == "2"; });
}

bool IsTestedType(const Tree& tree, NodeId node) {
  if (tree.kind(tree.parent(node)) == Kind::kMatchClass) return true;
  if (tree.kind(tree.parent(node)) == Kind::kTuple) node = tree.parent(node);
  const NodeId call = tree.parent(node);
  return tree.kind(call) == Kind::kCall && tree.children(call).size() == 3 &&
         tree.child(call, 2) == node && tree.text(tree.child(call, 0)) == "isinstance";
}

bool IsDecorator(const Tree& tree, NodeId node) {
  const NodeId definition = tree.parent(tree.parent(node));
  return (tree.kind(definition) == Kind::kFunctionDef ||
          tree.kind(definition) == Kind::kClassDef) &&
         tree.child(definition, 0) == tree.parent(node);
}

bool IsInAnnotation(const Tree& tree, NodeId node) {
  for (NodeId parent = tree.parent(node); parent != python::kNoNode;
       node = parent, parent = tree.parent(node)) {
    const Kind kind = tree.kind(parent);
    if (kind == Kind::kParameter) return tree.child(parent, 0) == node;
    if (kind == Kind::kAnnAssign) return tree.child(parent, 1) == node;
    if (kind == Kind::kFunctionDef) return tree.child(parent, 3) == node;
    if (kind != Kind::kSubscript && kind != Kind::kTuple && kind != Kind::kList &&
        kind != Kind::kBinOp)
      return false;
  }
  return false;
}

bool IsDocstring(const Tree& tree, NodeId statement) {
  return tree.kind(statement) == Kind::kExprStatement &&
         tree.kind(tree.child(statement, 0)) == Kind::kString;
}

bool IsInFormatField(const Tree& tree, NodeId node) {
  while (node != kNoNode && tree.kind(node) != Kind::kField) node = tree.parent(node);
  return node != kNoNode;
}

bool IsInForward(const Tree& tree, NodeId node) {
  return absl::StrContains(tree[flow::FunctionAround(tree, node)].name.text(), "forward");
}

bool StartsAtImport(const python::Project& project, flow::Site site) {
  const python::File& file = project.file(site.file);
  NodeId root = site.node;
  while (file.tree.kind(root) == Kind::kAttribute) root = file.tree.child(root, 0);
  if (file.tree.kind(root) != Kind::kName) return false;
  const python::Target::Type type = project.TargetOf(site.file, file.scopes.SymbolOf(root)).type;
  return type == python::Target::Type::kExternal || type == python::Target::Type::kModule;
}

bool IsFollowed(const flow::Flow& flow, flow::Site site, bool is_direct) {
  const Tree& tree = flow.project().file(site.file).tree;
  const flow::Kinds& kinds = flow.kinds();
  NodeId user = tree.parent(site.node);
  while (tree.kind(user) == Kind::kIfExp || tree.kind(user) == Kind::kBoolOp ||
         tree.kind(user) == Kind::kKeyword)
    user = tree.parent(user);
  if (tree.kind(user) == Kind::kCall) {
    const Value callee = flow.facts(site.file).values[tree.child(user, 0)];
    return kinds.kind(callee) == analysis::ValueKind::kClosure ||
           (kinds.kind(callee) == analysis::ValueKind::kClass &&
            flow.index().FindInLineage(static_cast<flow::ClassId>(kinds.payload(callee)),
                                       Name("__init__")) != flow::kNoClass);
  }
  if (tree.kind(user) == Kind::kAssign) {
    const NodeId target = tree.child(user, 0);
    // In a class's body, a lambda would become a method.
    if (tree.kind(tree.parent(tree.parent(user))) == Kind::kClassDef) return false;
    return tree.kind(target) == Kind::kName ||
           (tree.kind(target) == Kind::kAttribute && tree[tree.child(target, 0)].name == "self");
  }
  return tree.kind(user) == Kind::kParameter ||
         (!is_direct && (tree.kind(user) == Kind::kCompare || tree.kind(user) == Kind::kIf));
}

bool IsOwnLocal(const python::File& file, NodeId name) {
  const python::Symbol& symbol = file.scopes.symbols()[file.scopes.SymbolOf(name)];
  return symbol.scope != python::kModuleScope && !symbol.is_captured &&
         std::ranges::all_of(symbol.bindings, [&](NodeId binding) {
           const Kind statement = file.tree.kind(file.tree.parent(binding));
           return statement == Kind::kAssign || statement == Kind::kAugAssign;
         });
}

std::optional<bool> AskOfSyntax(const flow::Flow& flow, flow::Site argument,
                                std::string_view fact) {
  const Tree& tree = flow.project().file(argument.file).tree;
  if (fact == "may_have_history") return MayHaveHistory(flow, argument);
  if (fact == "is_result_iterated") return IsResultIterated(tree, argument.node);
  if (fact == "is_plain_module")
    return IsPlainModule(flow, flow.facts(argument.file).values[argument.node]);
  if (fact == "is_sequential")
    return IsSequential(flow, flow.facts(argument.file).values[argument.node]);
  if (fact == "is_in_forward") return IsInForward(tree, argument.node);
  if (fact == "is_used_as_size") return IsUsedAsSize(tree, argument.node);
  if (fact == "is_in_mish") return IsInMish(tree, argument.node);
  if (fact == "is_from_range")
    return IsFromRange(flow.project().file(argument.file), argument.node);
  if (fact == "has_odd_text") return HasOddText(tree, argument.node);
  if (fact == "has_plain_keys")
    return HasPlainKeys(flow.project().file(argument.file), argument.node);
  return std::nullopt;
}

bool MayBeZero(const python::File& file, NodeId node) {
  return file.tree.kind(node) == Kind::kSubscript
             ? HoldsForSomeValue(file, file.tree.child(node, 0), HasItemThatMayVanish)
             : HoldsForSomeValue(file, node, MayVanish);
}

bool MayLeadWithOne(const python::File& file, NodeId node) {
  return HoldsForSomeValue(file, node, LeadsWithOne);
}

std::optional<int> PlaceInPair(const flow::Flow& flow, flow::Site attribute) {
  const Tree& tree = flow.project().file(attribute.file).tree;
  const flow::Kinds& kinds = flow.kinds();
  const Name name = tree[attribute.node].name;
  if (name != "values" && name != "indices") return std::nullopt;
  const Value owner = flow.facts(attribute.file).values[tree.child(attribute.node, 0)];
  const auto is_pair = [&](Value one) {
    return kinds.kind(one) == analysis::ValueKind::kSequence && !kinds.sequence(one).is_open &&
           kinds.parts(one).size() == 2 && kinds.IsOnly(kinds.parts(one)[0], flow::kTensorKinds);
  };
  if (owner == Value::kNothing || !std::ranges::all_of(kinds.alternatives(owner), is_pair))
    return std::nullopt;
  return name == "values" ? 0 : 1;
}

}  // namespace sporeport::rewrite

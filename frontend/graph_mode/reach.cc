#include "frontend/graph_mode/reach.h"

#include <algorithm>
#include <tuple>

namespace sporeport::graph_mode {
namespace {

using analysis::Value;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;
using python::Op;
using python::Tree;

// PyTorch's questions about its own compilers, to which the converted code answers no.
bool IsAlwaysFalse(std::string_view function) {
  return function == "torch.jit.is_scripting" || function == "torch.jit.is_tracing" ||
         function == "torch.onnx.is_in_onnx_export" || function == "torchvision._is_tracing";
}

bool IsProperty(const Tree& tree, NodeId function) {
  return std::ranges::any_of(tree.group(function, 0),
                             [&](NodeId decorator) { return tree[decorator].name == "property"; });
}

}  // namespace

bool IsSettingTest(const Tree& tree, NodeId test) {
  switch (tree.kind(test)) {
    case Kind::kAttribute:
      return tree[tree.child(test, 0)].name == "self" || IsSettingTest(tree, tree.child(test, 0));
    case Kind::kUnaryOp:
    case Kind::kCompare:
      return IsSettingTest(tree, tree.child(test, 0));
    case Kind::kBoolOp:
      return std::ranges::any_of(tree.children(test),
                                 [&](NodeId operand) { return IsSettingTest(tree, operand); });
    default:
      return false;
  }
}

bool Leaves(const Tree& tree, std::span<const NodeId> block) {
  if (block.empty()) return false;
  const NodeId last = block.back();
  const Kind kind = tree.kind(last);
  return kind == Kind::kReturn || kind == Kind::kRaise || kind == Kind::kBreak ||
         kind == Kind::kContinue ||
         (kind == Kind::kIf && Leaves(tree, tree.group(last, 1)) &&
          Leaves(tree, tree.group(last, 2)));
}

std::string_view OutsideName(const flow::Kinds& kinds, Value value, flow::SymbolType type) {
  const bool is_named = kinds.kind(value) == ValueKind::kSymbol && kinds.traits(value) == type;
  return is_named ? kinds.name(value).text() : std::string_view();
}

Reach::Reach(const flow::Flow& flow) : flow_(flow) {
  for (const FileId file : flow.files()) {
    stages_[file].resize(flow.project().file(file).tree.size());
  }
  for (const FileId file : flow.files()) AddRoots(file);
  while (!pending_.empty()) {
    const auto [file, function] = pending_.back();
    pending_.pop_back();
    Walk(file, function, entered_.at(Site{file, function}.Packed()));
  }
}

std::span<const Site> Reach::CallsOf(Site function) const {
  const auto found = calls_.find(function.Packed());
  return found == calls_.end() ? std::span<const Site>() : found->second;
}

void Reach::AddRoots(FileId file) {
  const Tree& tree = flow_.project().file(file).tree;
  for (NodeId node = 1; node < tree.size(); ++node) {
    std::vector<Site> roots;
    if (tree.kind(node) == Kind::kClassDef) {
      const flow::ClassId id = flow_.index().ClassAt({file, node});
      if (id == flow::kNoClass || !flow_.index()[id].is_module) continue;
      AddMethod(id, Name("forward"), roots);
    } else if (tree.kind(node) == Kind::kCall && tree.children(node).size() > 1) {
      const Name method = tree[tree.child(node, 0)].name;
      if (method != "register_forward_hook" && method != "register_forward_pre_hook") continue;
      roots = FunctionsAt({file, tree.child(node, 1)});
    }
    for (const Site root : roots) Enter(root, Stage::kEvaluated);
  }
}

void Reach::AddMethod(flow::ClassId id, Name name, std::vector<Site>& functions) const {
  const flow::Index& index = flow_.index();
  const flow::ClassId owner = index.FindInLineage(id, name);
  if (owner == flow::kNoClass) return;
  const FileId file = index[owner].site.file;
  const python::File& source = flow_.project().file(file);
  for (const NodeId binding : source.scopes.symbols()[index.SymbolIn(owner, name)].bindings) {
    if (source.tree.kind(binding) == Kind::kFunctionDef) functions.push_back({file, binding});
  }
}

std::vector<Site> Reach::FunctionsAt(Site expression) const {
  const flow::Kinds& kinds = flow_.kinds();
  const Tree& tree = flow_.project().file(expression.file).tree;
  const std::vector<Value>& values = flow_.facts(expression.file).values;
  std::vector<Site> functions;
  if (tree.kind(expression.node) == Kind::kAttribute && tree[expression.node].name == "apply") {
    // An autograd Function.
    const Value type = values[tree.child(expression.node, 0)];
    if (kinds.kind(type) == ValueKind::kClass)
      AddMethod(static_cast<flow::ClassId>(kinds.payload(type)), Name("forward"), functions);
  }
  for (const Value one : kinds.alternatives(values[expression.node])) {
    if (kinds.IsObject(one, flow::kPartial)) {
      const Value inner = kinds.parts(one)[0];
      if (kinds.kind(inner) == ValueKind::kClosure) functions.push_back(flow_.SiteOf(inner));
    } else if (kinds.kind(one) == ValueKind::kClosure) {
      functions.push_back(flow_.SiteOf(one));
    } else if (kinds.IsObject(one, flow::kInstance)) {
      const auto id = static_cast<flow::ClassId>(kinds.payload(one));
      AddMethod(id, Name(flow_.index()[id].is_module ? "forward" : "__call__"), functions);
    }
  }
  return functions;
}

void Reach::Enter(Site function, Stage stage) {
  if (stage == Stage::kDead) return;
  // A function is not even parsed until a call of it is evaluated.
  if (stage != Stage::kEvaluated) stage = Stage::kPerhaps;
  Stage& known = entered_[function.Packed()];
  if (stage <= known) return;
  known = stage;
  pending_.push_back(function);
}

std::pair<Stage, Stage> Reach::Branches(FileId file, NodeId test, Stage stage) const {
  const Tree& tree = flow_.project().file(file).tree;
  const std::vector<Value>& values = flow_.facts(file).values;
  if (tree.kind(test) == Kind::kUnaryOp && tree[test].op == Op::kNot) {
    const auto [if_false, if_true] = Branches(file, tree.child(test, 0), stage);
    return {if_true, if_false};
  }
  if (tree.kind(test) == Kind::kCall &&
      IsAlwaysFalse(OutsideName(flow_.kinds(), values[tree.child(test, 0)], flow::kExternalName))) {
    return {Stage::kDead, stage};
  }
  const Stage either = IsSettingTest(tree, test)                                ? Stage::kPerhaps
                       : flow_.kinds().IsOnly(values[test], flow::kTensorKinds) ? Stage::kEvaluated
                                                                                : Stage::kParsed;
  return {std::min(stage, either), std::min(stage, either)};
}

Stage Reach::WalkIf(FileId file, NodeId statement, Stage stage) {
  const Tree& tree = flow_.project().file(file).tree;
  Walk(file, tree.child(statement, 0), stage);
  const auto [if_true, if_false] = Branches(file, tree.child(statement, 0), stage);
  Stage after = stage;
  for (const auto& [place, own, other] :
       {std::tuple(1, if_true, if_false), {2, if_false, if_true}}) {
    const std::span<const NodeId> block = tree.group(statement, place);
    const Stage end = WalkBlock(file, block, own);
    // A model that works gets past its own checks.
    const bool is_check = !block.empty() && tree.kind(block.back()) == Kind::kRaise;
    if (!is_check && Leaves(tree, block)) after = std::min(after, other);
    if (end < own) after = std::min(after, std::max(end, Stage::kPerhaps));
  }
  return after;
}

Stage Reach::WalkBlock(FileId file, std::span<const NodeId> statements, Stage stage) {
  for (const NodeId statement : statements) {
    if (flow_.project().file(file).tree.kind(statement) == Kind::kIf) {
      stages_[file][statement] = std::max(stages_[file][statement], stage);
      stage = WalkIf(file, statement, stage);
    } else {
      Walk(file, statement, stage);
    }
  }
  return stage;
}

void Reach::Walk(FileId file, NodeId node, Stage stage) {
  if (node == kNoNode || stage <= stages_[file][node]) return;
  const bool is_new = std::exchange(stages_[file][node], stage) == Stage::kUnreached;
  const Tree& tree = flow_.project().file(file).tree;
  const flow::Kinds& kinds = flow_.kinds();
  const std::span<const NodeId> children = tree.children(node);
  switch (tree.kind(node)) {
    case Kind::kFunctionDef:
      WalkBlock(file, tree.group(node, 4), stage);
      return;
    case Kind::kGroup:
      WalkBlock(file, children, stage);
      return;
    case Kind::kClassDef:
      return;
    case Kind::kAnnAssign:
      Walk(file, children[0], stage);
      return Walk(file, children[2], stage);
    // A message is built only on the way to an error.
    case Kind::kRaise:
      return;
    case Kind::kAssert:
      return Walk(file, children[0], stage);
    case Kind::kIfExp: {
      const auto [if_true, if_false] = Branches(file, children[1], stage);
      Walk(file, children[0], if_true);
      Walk(file, children[1], stage);
      return Walk(file, children[2], if_false);
    }
    case Kind::kBoolOp:
      for (const NodeId operand : children) {
        Walk(file, operand, stage);
        const auto [if_true, if_false] = Branches(file, operand, stage);
        stage = tree[node].op == Op::kAnd ? if_true : if_false;
      }
      return;
    case Kind::kCall: {
      const std::vector<Site> callees = FunctionsAt({file, children[0]});
      for (const Site callee : callees) {
        Enter(callee, callees.size() == 1 ? stage : std::min(stage, Stage::kPerhaps));
        if (is_new) calls_[callee.Packed()].push_back({file, node});
      }
      // A function that is passed on, as to `checkpoint` or `map`, is called there.
      for (const NodeId argument : children.subspan(1)) {
        for (const Site passed : FunctionsAt({file, argument}))
          Enter(passed, std::min(stage, Stage::kPerhaps));
      }
      break;
    }
    case Kind::kAttribute:
      for (const Value one : kinds.alternatives(flow_.facts(file).values[children[0]])) {
        if (!kinds.IsObject(one, flow::kInstance) || tree[node].Has(python::kStore)) continue;
        std::vector<Site> methods;
        AddMethod(static_cast<flow::ClassId>(kinds.payload(one)), tree[node].name, methods);
        for (const Site method : methods) {
          // Python itself runs the properties of other classes.
          if (IsProperty(flow_.project().file(method.file).tree, method.node) &&
              flow_.index()[flow_.index().ClassAround(method)].is_module)
            Enter(method, stage);
        }
      }
      break;
    default:
      break;
  }
  for (const NodeId child : children) Walk(file, child, stage);
}

}  // namespace sporeport::graph_mode

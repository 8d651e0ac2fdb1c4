// The statements that define names: `def`, `class` and `import`.

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/importer.h"

namespace sporeport::interpret {
namespace {

using python::Kind;
using python::kNoNode;
using python::NodeId;
using python::Op;

// Whether a decorator in ms_compat only says which API a definition stands for.
bool IsMark(const python::Tree& tree, NodeId decorator) {
  if (tree.kind(decorator) != Kind::kCall) return false;
  const Name name = tree[tree.child(decorator, 0)].name;
  return name == "rule" || name == "update" || name == "constant" || name == "attribute" ||
         name == "setter";
}

Refs ResolveBases(Machine& machine, std::span<const Ref> written) {
  Refs bases;
  for (const Ref base : written) {
    const Ref method = AsClass(base) == nullptr && base.is_object()
                           ? machine.FindAttr(base, PY_NAME("__mro_entries__"))
                           : Ref();
    const Object* entries = method.is_absent()
                                ? nullptr
                                : AsSequence(machine.Call(method, {machine.NewTuple(written)}));
    if (entries == nullptr) {
      bases.push_back(base);
    } else {
      bases.insert(bases.end(), entries->items.begin(), entries->items.end());
    }
  }
  return bases;
}

void ImportAll(Machine& machine, Module& into, Ref source) {
  Module* module = AsModule(source);
  if (module == nullptr) {
    machine.Write(into.dict);
    into.dict->is_vague = true;
    return;
  }
  into.dict->is_vague |= module->dict->is_vague;
  if (const Object* listed = AsSequence(machine.Field(module, PY_NAME("__all__")))) {
    for (const Ref name : Refs(listed->items)) {
      if (!name.is_str()) continue;
      machine.DictSet(into.dict, name, machine.FindAttr(module, name.name()).Or(Ref::Unknown()));
    }
    return;
  }
  if (module->is_native || module->rule_file) into.star_sources.push_back(module);
  if (module == &into) return;
  into.star_sources.insert(into.star_sources.end(), module->star_sources.begin(),
                           module->star_sources.end());
  for (size_t entry = 0; entry < module->dict->entry_count(); ++entry) {
    const Ref name = module->dict->key(entry);
    if (name.is_str() && !name.text().starts_with('_')) {
      machine.DictSet(into.dict, name, module->dict->entry_value(entry));
    }
  }
}

}  // namespace

Ref Evaluator::MakeFunction(NodeId node) {
  const Nodes parameters = tree_.group(node, tree_.kind(node) == Kind::kLambda ? 0 : 2);
  auto* function = state_.Allocate<Function>(machine_.types().function, Layout::kFunction);
  function->unit = &unit_;
  function->node = node;
  function->scope = scopes_.ScopeOpenedBy(node);
  function->closure = frame_;
  function->parameters = parameters;
  frame_->is_captured = true;
  function->items.reserve(parameters.size());
  for (const NodeId parameter : parameters) {
    const NodeId fallback = Child(parameter, 1);
    function->items.push_back(fallback == kNoNode ? Ref() : Eval(fallback));
    if (tree_[parameter].op <= Op::kPositional) ++function->positional_count;
  }
  return function;
}

Ref Evaluator::MakeClass(NodeId node) {
  Arguments arguments;
  EvalArguments(tree_.group(node, 2), arguments);
  if (arguments.is_vague) arguments.positional.push_back(Ref::Unknown());
  const Refs bases = ResolveBases(machine_, arguments.positional);

  Frame* body = state_.NewFrame(unit_, scopes_.ScopeOpenedBy(node), frame_);
  frame_->is_captured = true;
  body->names = machine_.NewDict();
  machine_.DictSet(body->names, Ref::Str(PY_NAME("__module__")), Ref::Str(unit_.module->name));
  Evaluator(state_, unit_, body, function_).RunBlock(tree_.group(node, 3));
  if (raising()) return Ref::Unknown();

  Ref metaclass = machine_.types().type;
  auto& keywords = arguments.keywords;
  if (const auto given = std::ranges::find(keywords, PY_NAME("metaclass"), &Keyword::name);
      given != keywords.end()) {
    // A metaclass that is not known is taken to build the class as `type` does.
    if (given->value.is_object()) metaclass = given->value;
    keywords.erase(given);
  }
  for (const Ref base : bases) {
    if (AsClass(base) != nullptr && AsClass(metaclass) != nullptr &&
        base.object()->type->DerivesFrom(AsClass(metaclass))) {
      metaclass = base.object()->type;
    }
  }
  current_ = node;
  const Ref parts[] = {Ref::Str(tree_[node].name), machine_.NewTuple(bases), body->names};
  const Ref made = machine_.Call(metaclass, {parts, keywords});
  if (Class* type = AsClass(made)) body->defines = type;
  return made;
}

Ref Evaluator::Definition(NodeId node) {
  absl::InlinedVector<std::pair<NodeId, Ref>, 2> decorators;
  for (const NodeId decorator : tree_.group(node, 0)) {
    if (unit_.is_rule() && IsMark(tree_, decorator)) continue;
    decorators.emplace_back(decorator, Eval(decorator));
  }
  Ref value = tree_.kind(node) == Kind::kClassDef ? MakeClass(node) : MakeFunction(node);
  for (const auto& [where, decorator] : std::views::reverse(decorators)) {
    current_ = where;
    value = machine_.Call(decorator, {value});
  }
  return value;
}

void Evaluator::RunImport(NodeId node) {
  for (const NodeId alias : tree_.children(node)) {
    const std::string_view name = tree_[alias].name.text();
    Ref module = machine_.Import(name);
    if (Child(alias, 0) == kNoNode) module = machine_.Import(name.substr(0, name.find('.')));
    Store(alias, module);
  }
}

void Evaluator::RunImportFrom(NodeId node) {
  const Ref module =
      machine_.Import(state_.importer->Absolute(*unit_.module, tree_[node].name.text()));
  for (const NodeId alias : tree_.children(node)) {
    const Name name = tree_[alias].name;
    if (name == PY_NAME("*")) return ImportAll(machine_, *unit_.module, module);
    const Ref value = machine_.FindAttr(module, name);
    Store(alias, value.is_absent() ? state_.MayRaise() : value);
  }
}

}  // namespace sporeport::interpret

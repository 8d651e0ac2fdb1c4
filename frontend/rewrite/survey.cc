#include "frontend/rewrite/survey.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/syntax_facts.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::Value;
using analysis::ValueKind;
using flow::IsCallee;
using flow::kNoClass;
using python::Kind;
using python::NodeId;
using python::Tree;

// No longer string is a word that a rule asks about.
constexpr size_t kMaxWord = 18;

Name AnyName() { return NativeLayers::AnyName(); }

bool IsTorchSymbol(const flow::Kinds& kinds, Value value) {
  return kinds.kind(value) == ValueKind::kSymbol && kinds.traits(value) == flow::kExternalName &&
         rules::IsTorchPath(kinds.name(value));
}

// These replace a layer's weight, or read it under PyTorch's name.
bool IsWeightWrapper(std::string_view api) {
  return std::ranges::any_of(
      std::array{"weight_norm", "spectral_norm", "parametriz", "prune", "fuse_"},
      [&](std::string_view word) { return absl::StrContains(api, word); });
}

bool IsModeSwitch(const Tree& tree, NodeId definition) {
  if (tree.kind(definition) != Kind::kFunctionDef) return false;
  const std::span<const NodeId> parameters = flow::ParametersOf(tree, definition);
  return parameters.size() == 2 || std::ranges::any_of(parameters, [&](NodeId parameter) {
           return tree[parameter].name == "mode";
         });
}

}  // namespace

Survey::Survey(const flow::Flow& flow) : flow_(flow), kinds_(flow.kinds()), layers_(kinds_) {
  static const Name kTrain("train");
  for (const python::FileId file : flow.files()) {
    const Tree& tree = flow.project().file(file).tree;
    const flow::FileFacts& facts = flow.facts(file);
    for (NodeId node = 1; node < tree.size(); ++node) {
      site_ = {file, node};
      switch (tree.kind(node)) {
        case Kind::kAttribute:
          VisitAttribute(file, node);
          [[fallthrough]];
        case Kind::kName:
          VisitReference(file, node);
          break;
        case Kind::kCall:
          VisitCall(file, node);
          break;
        case Kind::kImaginary:
          has_complex_numbers_ = true;
          break;
        case Kind::kAlias:
          read_.emplace(tree[node].name.text().substr(tree[node].name.text().rfind('.') + 1));
          break;
        case Kind::kString: {
          if (tree.text(node).size() > kMaxWord) break;
          const std::string text =
              absl::AsciiStrToLower(python::StringValue(tree, node).value_or(""));
          const std::string_view word = absl::StripPrefix(absl::StripPrefix(text, "-"), "+");
          if (word == "inf" || word == "infinity" || word == "nan")
            read_.emplace(word.substr(0, 3));
          if (text == "elementwise_mean") read_.emplace(text);
          if (tree.kind(tree.parent(node)) == Kind::kSubscript ||
              tree.kind(tree.parent(node)) == Kind::kDict)
            loose_keywords_.emplace(text);
          break;
        }
        case Kind::kSubscript: {
          NoteAxes(tree, node);
          const Value base = facts.values[tree.child(node, 0)];
          const bool is_slice = tree.kind(tree.child(node, 1)) == Kind::kSlice;
          if (!kinds_.MayBe(base, analysis::KindsOf(ValueKind::kObject))) break;
          const Value layers =
              kinds_.Has(base, kinds_.any_module) && !is_slice ? Value::kNothing : base;
          NoteUse(layers, Name(is_slice                       ? "__getslice__"
                               : tree[node].Has(python::kDel) ? "__delitem__"
                                                              : "__getitem__"));
          break;
        }
        case Kind::kBinOp:
          if (kinds_.MayBe(facts.values[tree.child(node, 0)],
                           analysis::KindsOf(ValueKind::kObject))) {
            NoteUse(facts.values[tree.child(node, 0)], Name("__add__"));
          }
          break;
        case Kind::kFunctionDef:
          if (tree[node].name == kTrain && IsModeSwitch(tree, node)) {
            const flow::ClassId owner = flow.index().ClassAround({file, node});
            if (owner == kNoClass ||
                !(flow.index()[owner].is_module || flow.index()[owner].is_mixin))
              break;
            overrides_train_ = true;
            // The `set_train` of MindSpore's containers does not call that of their children.
            NoteUse(kinds_.any_module, Name("__setattr__"), Access::kStore);
          }
          break;
        default:
          break;
      }
    }
  }

  for (const auto& [family, name] : buffers_) {
    const bool is_rebound = name == AnyName()
                                ? stores_.contains({family, name})
                                : stores_.contains({family, name}) ||
                                      stores_.contains({kNoClass, name}) ||
                                      stores_.contains({family, AnyName()}) || family == kNoClass;
    if (is_rebound || (name == AnyName() && Reads(Name("_buffers")))) need_module_.insert(family);
  }
  has_reserved_names_ = std::ranges::any_of(flow.index().module_names(), rules::IsReservedByCell);
}

void Survey::NoteUseOfSubclass(Value receiver, Name attribute, Access access) {
  if (!kinds_.IsObject(receiver, flow::kInstance) && !kinds_.IsObject(receiver, flow::kSuper))
    return;
  const flow::Class& type = flow_.index()[static_cast<flow::ClassId>(kinds_.payload(receiver))];
  if (type.rule_base == nullptr || type.rule_base->name != "Sequential") return;
  const Tree& tree = flow_.project().file(site_.file).tree;
  const std::vector<Value>& values = flow_.facts(site_.file).values;
  bool tells = attribute == AnyName() || attribute == "_modules" ||
               (type.rule_base->attributes.contains(attribute) &&
                !type.rule_base->keeps.contains(attribute));
  if (access == Access::kStore) {
    // MindSpore's container never runs a child that is assigned to it.
    const Value stored =
        kinds_.Has(values[site_.node], kinds_.lost) ? Value::kNothing : values[site_.node];
    tells |= tree.kind(site_.node) != Kind::kAttribute || !tree[site_.node].Has(python::kStore) ||
             HoldsModule(stored) ||
             !kinds_.MayBe(stored, flow::kNumberKinds | analysis::KindsOf(ValueKind::kString));
  } else if (attribute == "__init__") {
    tells = std::ranges::any_of(
        tree.children(tree.parent(site_.node)).subspan(1), [&](NodeId argument) {
          return kinds_.MayBe(values[argument], analysis::KindsOf(ValueKind::kDict));
        });
  }
  if (tells) need_own_base_.insert(type.family);
}

void Survey::NoteUse(Value receiver, Name attribute, Access access) {
  layers_.NoteUse(site_, receiver, attribute, access);
  const bool is_store = access == Access::kStore;
  for (const Value one : kinds_.alternatives(receiver)) {
    NoteUseOfSubclass(one, attribute, access);
    const bool has_class = kinds_.IsObject(one, flow::kInstance);
    const flow::ClassId family =
        has_class ? flow_.index()[static_cast<flow::ClassId>(kinds_.payload(one))].family
                  : kNoClass;
    if (!has_class && kinds_.kind(one) != ValueKind::kUnknown && one != kinds_.any_module) continue;
    if (is_store) stores_.insert({family, attribute});
    if (!is_store && attribute == "training") read_training_.insert(family);
  }
}

void Survey::VisitAttribute(python::FileId file, NodeId node) {
  const Tree& tree = flow_.project().file(file).tree;
  const flow::FileFacts& facts = flow_.facts(file);
  const Name name = tree[node].name;
  const NodeId owner = tree.child(node, 0);
  const bool is_called = IsCallee(tree, node);
  // `d.values()` and `x.type(t)` are methods, where `top.values` and `device.type` are fields.
  const bool is_other_method =
      is_called && (name == "values" || name == "type" || name == "index" || name == "indices");
  if (!is_other_method && !PlaceInPair(flow_, site_)) read_.insert(name);
  if (name == "Inf" || name == "NINF" || name == "Infinity") read_.emplace("inf");

  Value receiver = facts.values[owner];
  if (kinds_.kind(receiver) == ValueKind::kSymbol) return;
  if (receiver == Value::kNothing) receiver = kinds_.lost;
  const bool is_store = tree[node].Has(python::kStore) || tree[node].Has(python::kDel);
  NoteUse(receiver, name, is_store ? Access::kStore : Access::kRead);
  if (is_called &&
      (name == "apply" || name.text().ends_with("modules") || name.text().ends_with("children")))
    layers_.NoteWalk(site_);
  if (is_called &&
      (name == "add_module" || name == "register_module" || name == "register_parameter"))
    NoteUse(receiver, Name("__setattr__"), Access::kStore);
  const bool is_self = tree[owner].name == "self";
  if ((name == "__class__" || name == "_get_name" || name == "__dict__") && !is_self &&
      !kinds_.IsOnly(receiver, flow::kTensorKinds)) {
    NoteUse(kinds_.MayBe(receiver, analysis::KindsOf(ValueKind::kUnknown)) ? kinds_.any_module
                                                                           : receiver,
            AnyName());
  }
  if ((name == "_parameters" || name == "_buffers") && !is_self) NoteUse(receiver, AnyName());
  // The buffers of any layer under the receiver are listed, and MindSpore's norms lack this one.
  if (is_called && (name == "buffers" || name == "named_buffers"))
    NoteUse(kinds_.any_module, Name("num_batches_tracked"));
  if (name == "_modules" && !is_self) NoteUse(receiver, Name("__delitem__"));

  // Cell would register a plain list of parameters, and take a buffer for a plain tensor.
  const Value stored = is_store ? facts.values[node] : Value::kNothing;
  const bool is_parameter_list = std::ranges::any_of(kinds_.alternatives(stored), [&](Value one) {
    return kinds_.kind(one) == ValueKind::kSequence &&
           std::ranges::any_of(kinds_.parts(one),
                               [&](Value item) { return kinds_.Has(item, kinds_.parameter); });
  });
  if (is_parameter_list || name == "Buffer") {
    const flow::ClassId around = flow_.index().ClassAround({file, node});
    need_module_.insert(around == kNoClass ? around : flow_.index()[around].family);
  }
}

bool Survey::HoldsModule(Value value) const {
  return std::ranges::any_of(kinds_.alternatives(value), [&](Value one) {
    if (kinds_.IsOnly(one, flow::kContainerKinds))
      return std::ranges::any_of(kinds_.parts(one), [&](Value part) { return HoldsModule(part); });
    if (kinds_.IsObject(one, flow::kInstance))
      return flow_.index()[static_cast<flow::ClassId>(kinds_.payload(one))].is_module;
    const rules::Definition* type = kinds_.RuleClassOf(one);
    return kinds_.IsObject(one, flow::kAnyModule) || (type != nullptr && type->is_layer);
  });
}

bool Survey::IsSpelledOut(python::FileId file, NodeId types) const {
  const Tree& tree = flow_.project().file(file).tree;
  if (tree.kind(types) == Kind::kTuple) {
    return std::ranges::all_of(tree.children(types), [&](NodeId type) {
      return tree.kind(type) != Kind::kTuple && IsSpelledOut(file, type);
    });
  }
  const python::Target::Type target = flow_.project().Resolve(file, types).type;
  return (target == python::Target::Type::kExternal &&
          StartsAtImport(flow_.project(), {file, types})) ||
         target == python::Target::Type::kBuiltin ||
         kinds_.kind(flow_.facts(file).values[types]) == ValueKind::kClass;
}

void Survey::VisitCall(python::FileId file, NodeId node) {
  const Tree& tree = flow_.project().file(file).tree;
  const flow::FileFacts& facts = flow_.facts(file);
  const std::span<const NodeId> children = tree.children(node);
  if (children.size() < 2) return;
  const std::string_view callee = tree[children[0]].name.text();
  has_complex_numbers_ |= callee == "complex";
  NoteAxes(tree, node);
  if (kinds_.MayBe(facts.values[children[0]], analysis::KindsOf(ValueKind::kObject))) {
    layers_.NoteInput(site_, facts.values[children[0]],
                      with_three_axes_ == flow::Site{file, flow::FunctionAround(tree, node)});
  }
  if (!IsTorchSymbol(kinds_, facts.values[children[0]])) {
    for (const NodeId argument : children.subspan(1)) {
      if (tree.kind(argument) == Kind::kKeyword) loose_keywords_.insert(tree[argument].name);
    }
  }
  const auto name_at = [&](size_t place) {
    const auto literal =
        place < children.size() ? python::StringValue(tree, children[place]) : std::nullopt;
    return literal ? Name(*literal) : AnyName();
  };
  const Value first = facts.values[children[1]];
  if (IsTorchSymbol(kinds_, facts.values[children[0]]) &&
      kinds_.name(facts.values[children[0]]) == "torch.save" && HoldsModule(first)) {
    // MindSpore's own layers hold operators, which a checkpoint cannot.
    NoteUse(kinds_.any_module, AnyName());
  } else if (callee == "register_buffer" && tree.kind(children[0]) == Kind::kAttribute) {
    const Value receiver = facts.values[tree.child(children[0], 0)];
    const bool has_class = kinds_.IsObject(receiver, flow::kInstance);
    buffers_.insert(
        {has_class ? flow_.index()[static_cast<flow::ClassId>(kinds_.payload(receiver))].family
                   : kNoClass,
         name_at(1)});
  } else if (callee == "attrgetter" ||
             (callee == "reduce" && tree.text(children[1]) == "getattr")) {
    // A dotted name may lead to any layer.
    NoteUse(kinds_.any_module, AnyName());
  } else if (tree.kind(children[0]) != Kind::kName) {
    return;
  } else if (callee == "isinstance" && children.size() == 3) {
    if (!IsSpelledOut(file, children[2])) layers_.NoteOpenTypeTest(site_);
  } else if (callee == "getattr" || callee == "hasattr" || callee == "setattr" ||
             callee == "delattr") {
    read_.insert(name_at(2));
    NoteUse(first, name_at(2),
            callee == "setattr" || callee == "delattr" ? Access::kStore : Access::kProbe);
  } else if ((callee == "type" && children.size() == 2 && tree[children[1]].name != "self") ||
             callee == "vars") {
    if (!kinds_.IsOnly(first, flow::kTensorKinds)) layers_.NoteOpenTypeTest(site_);
    const bool is_named = tree.kind(tree.parent(node)) == Kind::kAttribute;
    NoteUse(is_named && kinds_.MayBe(first, analysis::KindsOf(ValueKind::kUnknown))
                ? kinds_.any_module
                : first,
            AnyName());
  }
}

void Survey::NoteAxes(const Tree& tree, NodeId node) {
  if (!ShowsThreeAxes(tree, node)) return;
  while (node != python::kNoNode && tree.kind(node) != Kind::kFunctionDef) {
    if (tree.kind(node) == Kind::kIf || tree.kind(node) == Kind::kIfExp) return;
    node = tree.parent(node);
  }
  with_three_axes_ = {site_.file, node};
}

void Survey::NoteHeldClasses(Value value) {
  if (!kinds_.MayBe(value, analysis::KindsOf(ValueKind::kSymbol))) return;
  for (const Value one : kinds_.alternatives(value)) {
    const rules::Api* api =
        IsTorchSymbol(kinds_, one) ? rules::Catalog::Get().Find(kinds_.name(one)) : nullptr;
    if (api != nullptr && api->rule != nullptr &&
        (api->rule->native != nullptr || !api->rule->is_class))
      layers_.NoteOtherMaker(*api->rule);
  }
}

void Survey::VisitReference(python::FileId file, NodeId node) {
  const Tree& tree = flow_.project().file(file).tree;
  const Value value = flow_.facts(file).values[node];
  const NodeId parent = tree.parent(node);
  if (tree[node].Has(python::kStore)) return;
  // What is taken out of `**kwargs` is not followed.
  for (const Value one :
       kinds_.alternatives(kinds_.MayBe(value, flow::kContainerKinds) ? value : Value::kNothing)) {
    if (!kinds_.IsOnly(one, flow::kContainerKinds)) continue;
    for (const Value part : kinds_.parts(one)) NoteHeldClasses(part);
  }
  if (!kinds_.MayBe(value, analysis::KindsOf(ValueKind::kSymbol))) return;
  // Only a name that is spelled out can be rewritten.
  const bool is_direct =
      StartsAtImport(flow_.project(), site_) &&
      flow_.project().Resolve(file, node).type == python::Target::Type::kExternal;
  for (const Value one : kinds_.alternatives(value)) {
    if (!IsTorchSymbol(kinds_, one)) continue;
    const rules::Api* api = rules::Catalog::Get().Find(kinds_.name(one));
    const bool is_owner = tree.kind(parent) == Kind::kAttribute;
    if (api == nullptr && !is_owner && kinds_.name(one) == "torch.nn")
      NoteUse(kinds_.any_module, AnyName());
    if (api == nullptr || api->rule == nullptr || api->name == "torch.nn.Module") continue;
    const rules::Definition& rule = *api->rule;
    if (IsWeightWrapper(api->name.text()))
      NoteUse(kinds_.any_module, Name("weight"), Access::kStore);
    if (IsCallee(tree, node)) {
      is_direct ? layers_.NoteCall({file, parent}, rule)
                : layers_.NoteCallOfValue({file, parent}, rule);
    } else if (is_owner || tree.kind(tree.parent(parent)) == Kind::kClassDef) {
      layers_.NoteOtherMaker(rule);
    } else if (rule.is_layer && is_direct && IsTestedType(tree, node)) {
      layers_.NoteTypeTest(site_, rule);
    } else if (rule.is_layer || !rule.is_class) {
      layers_.NoteAsValue(rule, IsFollowed(flow_, site_, is_direct));
    }
  }
}

bool Survey::NeedsModule(flow::ClassId id) const {
  return overrides_train_ || need_module_.contains(kNoClass) ||
         need_module_.contains(flow_.index()[id].family);
}

bool Survey::CanExtendNatively(flow::ClassId id, const rules::Definition& base) const {
  static const Name kInit("__init__");
  const flow::Class& type = flow_.index()[id];
  const bool is_mixed = std::ranges::any_of(type.subclasses, [&](flow::ClassId subclass) {
    const flow::Site site = flow_.index()[subclass].site;
    return flow_.project().file(site.file).tree.group(site.node, 2).size() > 1;
  });
  // Without a constructor of its own, it may be given names that MindSpore refuses.
  return layers_.CanBeNative(base) && !need_own_base_.contains(type.family) && !is_mixed &&
         flow_.index().FindInLineage(id, kInit) != kNoClass && !NeedsModule(id) &&
         !ReadsTraining(id);
}

bool Survey::ReadsTraining(flow::ClassId id) const {
  return read_training_.contains(kNoClass) || read_training_.contains(flow_.index()[id].family);
}

Name Survey::OnCell(Name attribute) const {
  static const Name kForward("forward");
  static const Name kTrain("train");
  static const Name kExtraRepr("extra_repr");
  if (attribute == kForward) return Name("construct");
  if (attribute == kExtraRepr) return Name("extend_repr");
  if (attribute == kTrain && overrides_train_) return Name("set_train");
  if (!has_reserved_names_ || !rules::IsReservedByCell(attribute) ||
      !flow_.index().SomeModuleDefines(attribute))
    return attribute;
  return Name(std::string(attribute.text()) + "_");
}

}  // namespace sporeport::rewrite

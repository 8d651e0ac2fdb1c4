// PyTorch's names where they are not called, and the attributes of tensors and modules.

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/syntax_facts.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;

constexpr std::string_view kNoRule =
    "There is no rule for it. Write this step with MindSpore's own API.";

}  // namespace

std::optional<FileRewriter::Reference> FileRewriter::ReferenceAt(NodeId node) const {
  if (tree_[node].Has(python::kStore) || tree_[node].Has(python::kDel) ||
      !StartsAtImport(flow_.project(), {file_, node}))
    return std::nullopt;
  const python::Target target = flow_.project().Resolve(file_, node);
  if (target.type != python::Target::Type::kExternal || !rules::IsTorchPath(target.path))
    return std::nullopt;
  const rules::Api* api = catalog_.Find(target.path);
  if (api != nullptr) return Reference{target.path, api};
  // What follows a name that has a rule is an ordinary attribute, as in `torch.__version__.split`.
  for (NodeId part = node; tree_.kind(part) == Kind::kAttribute;) {
    part = tree_.child(part, 0);
    const python::Target owner = flow_.project().Resolve(file_, part);
    if (owner.type != python::Target::Type::kExternal) break;
    const rules::Api* outer = catalog_.Find(owner.path);
    if (outer != nullptr &&
        (outer->constant != nullptr || (outer->rule != nullptr && outer->rule->is_class)))
      return std::nullopt;
  }
  return Reference{target.path, nullptr};
}

Code FileRewriter::RewriteReference(NodeId node, const Reference& reference) {
  const rules::Api* api = reference.api;
  const bool is_annotation = IsInAnnotation(tree_, node);
  const bool is_generic = tree_.kind(tree_.parent(node)) == Kind::kSubscript &&
                          tree_.child(tree_.parent(node), 0) == node;
  const Code any_type{is_generic ? "list" : "object"};
  if (api != nullptr && api->constant != nullptr) {
    const Spelling spelling = Spell(kNoNode, *api->constant, {});
    RecordSpelling(node, *api, *api->constant, spelling);
    // An annotation or a pattern takes a name, and not a call.
    return is_annotation && spelling.title.empty() ? any_type : *spelling.code;
  }
  const rules::Definition* rule = api == nullptr ? nullptr : api->callable();
  if (is_annotation && (rule == nullptr || !rule->is_class ||
                        (rule->is_layer && survey_.layers().CanBeNative(*rule)) ||
                        rule->name.text().ends_with("Tensor"))) {
    const bool is_tensor =
        reference.path.text().ends_with("Tensor") || reference.path.text().ends_with("Variable");
    first_use_ = std::min(first_use_, tree_[node].begin);
    if (is_tensor) return {names_.Use("mindspore.Tensor")};
    if (rule != nullptr && rule->is_layer) return {names_.Use("mindspore.nn") + ".Cell"};
    return any_type;
  }
  if (std::optional<Code> native = rule != nullptr ? NativeValue(node, *rule) : std::nullopt) {
    Record(node, Finding::Outcome::kNative, api->name.text(), native->text);
    return *std::move(native);
  }
  if (rule != nullptr) {
    RecordSpelling(node, *api, *rule, {});
    return {api->is_in_place()
                ? absl::StrCat(Compat("in_place"), "(", Compat(rule->name.text()), ")")
                : Compat(rule->name.text())};
  }
  const Name space = catalog_.Namespace(reference.path);
  if (space.empty()) {
    Code raising = Unconverted(node, reference.path.text(), std::string(kNoRule));
    if (IsDecorator(tree_, node) && RunsAtImport(node)) raising.text += ".later";
    return raising;
  }
  Record(node, Finding::Outcome::kCompat, reference.path.text(), "ms_compat.Namespace",
         "Its members are looked up when the code runs.");
  return {absl::StrCat(Compat("Namespace"), "(", Quoted(space.text()), ")")};
}

FileRewriter::Rewritten FileRewriter::RewriteAttribute(NodeId node) {
  if (const std::optional<Reference> reference = ReferenceAt(node)) {
    Code code = RewriteReference(node, *reference);
    return code.text == tree_.text(node) ? Rewritten() : code;
  }
  if (Rewritten code = RewriteEnumValue(node)) return code;
  const NodeId owner = tree_.child(node, 0);
  const Name name = tree_[node].name;
  const Value receiver = ValueOf(owner);
  const bool is_load = !tree_[node].Has(python::kStore) && !tree_[node].Has(python::kDel);
  if (const std::optional<int> place = PlaceInPair(flow_, {file_, node})) {
    Record(node, Finding::Outcome::kNative, name.text(), absl::StrCat("[", *place, "]"));
    return Code{absl::StrCat(CodeOf(owner).AsReceiver(), "[", *place, "]")};
  }
  const auto dispatched = [&](std::string_view api) {
    Record(node, Finding::Outcome::kCompat, api, "ms_compat.get_attribute");
    return CallWith(Compat("get_attribute"), kNoNode,
                    {{{.node = owner}, {.code = Code{Quoted(name.text())}}}});
  };

  const std::optional<Name> renamed =
      RenamedAttribute(receiver, is_load ? survey_.layers().Renamed(receiver, name) : name);
  if (!renamed && is_load) return dispatched(name.text());
  if (name == "forward" && renamed != name && flow::IsCallee(tree_, node) &&
      (survey_.Reads(Name("register_forward_hook")) ||
       survey_.Reads(Name("register_forward_pre_hook"))) &&
      !kinds_.IsObject(receiver, flow::kSuper) &&
      !kinds_.MayBe(receiver, KindsOf(ValueKind::kClass, ValueKind::kSymbol))) {
    Record(node, Finding::Outcome::kCompat, name.text(), "ms_compat.forward_of",
           "In a graph, 'construct' would run the module's hooks.");
    return CallWith(Compat("forward_of"), kNoNode, {{{.node = owner}}});
  }
  if (renamed.value_or(name) != name) {
    Record(node, Finding::Outcome::kNative, name.text(), std::string(renamed->text()));
    return Splice(node, {{static_cast<uint32_t>(tree_[node].end - name.text().size()),
                          tree_[node].end, std::string(renamed->text())}});
  }
  if (!is_load || flow::IsCallee(tree_, node) || kinds_.kind(receiver) == ValueKind::kSymbol)
    return Splice(node);

  const flow::Meaning meaning = flow::MeaningOf(kinds_, index_, receiver, name, false);
  if (!meaning.is_tensors && !meaning.is_modules) return Splice(node);
  const rules::Api* api =
      meaning.is_tensors ? catalog_.TensorMember(name) : catalog_.ModuleMember(name);
  const bool is_sure = !meaning.is_others && meaning.is_tensors != meaning.is_modules;
  if (api == nullptr || api->attribute == nullptr) {
    // A method that is taken as a value.
    if (api != nullptr && api->callable() != nullptr)
      return meaning.is_guessed ? Splice(node) : dispatched(api->name.text());
    if (!is_sure || (meaning.is_modules && (rules::OwnersOf(name) & rules::kCell) != 0))
      return Splice(node);
    const Code raising = Unconverted(
        node, absl::StrCat(meaning.is_tensors ? "Tensor." : "Module.", name), std::string(kNoRule));
    return CallWith(raising.text, kNoNode, {{{.node = owner}}});
  }
  const std::array<Actual, 1> actuals = {{{.node = owner}}};
  const bool is_weights = tree_[owner].name == "weight" || tree_[owner].name == "bias";
  // The `data` of a packed sequence is a field.
  const bool packs =
      survey_.Reads(Name("pack_padded_sequence")) || survey_.Reads(Name("pack_sequence"));
  if (name == "data" && packs && !is_weights && !kinds_.IsOnly(receiver, flow::kTensorKinds))
    return Splice(node);
  // MindSpore's `data` means the same, where it is not compiled.
  if (!is_sure && !is_weights && name == "data") return Splice(node);
  if (!is_sure && !is_weights && !IsUnchangedBy(node, *api->attribute, actuals))
    return dispatched(api->name.text());
  const Spelling spelling = Spell(node, *api->attribute, actuals);
  RecordSpelling(node, *api, *api->attribute, spelling);
  return spelling.code;
}

bool FileRewriter::VisitAttributeStore(NodeId statement) {
  const std::span<const NodeId> children = tree_.children(statement);
  const NodeId target = children[0];
  if (children.size() != 2 || tree_.kind(target) != Kind::kAttribute) return false;
  const NodeId owner = tree_.child(target, 0);
  const Name name = tree_[target].name;
  if (kinds_.kind(ValueOf(owner)) == ValueKind::kSymbol) return false;
  const flow::Meaning meaning = flow::MeaningOf(kinds_, index_, ValueOf(owner), name, false);
  const rules::Api* api = meaning.is_tensors   ? catalog_.TensorMember(name)
                          : meaning.is_modules ? catalog_.ModuleMember(name)
                                               : nullptr;
  const bool has_setter = api != nullptr && api->setter != nullptr;
  const bool is_name_open = !RenamedAttribute(ValueOf(owner), name);
  if (!has_setter && !is_name_open) return false;

  Actuals actuals = {{.node = owner}, {.node = children[1]}};
  if (has_setter && !is_name_open && IsUnchangedBy(target, *api->setter, actuals)) return false;
  if (is_name_open || meaning.is_others) {
    actuals.insert(actuals.begin() + 1, {.code = Code{Quoted(name.text())}});
    Record(target, Finding::Outcome::kCompat, has_setter ? api->name.text() : name.text(),
           "ms_compat.set_attribute");
    Replace(statement, CallWith(Compat("set_attribute"), kNoNode, actuals).text);
    return true;
  }
  const Spelling spelling = Spell(target, *api->setter, actuals);
  RecordSpelling(target, *api, *api->setter, spelling);
  Replace(statement, spelling.code->text);
  return true;
}

FileRewriter::Rewritten FileRewriter::RewriteReflection(NodeId call) {
  const std::span<const NodeId> children = tree_.children(call);
  const std::string_view function = tree_[children[0]].name.text();
  const Value receiver = ValueOf(children[1]);
  const std::optional<std::string> literal = python::StringValue(tree_, children[2]);
  bool is_special = kinds_.MayBe(receiver, flow::kTensorKinds) ||
                    (survey_.has_reserved_names() &&
                     kinds_.MayBe(receiver, KindsOf(ValueKind::kObject, ValueKind::kUnknown)));
  if (literal) {
    const Name name(*literal);
    const std::optional<Name> renamed = RenamedAttribute(receiver, name);
    if (renamed.value_or(name) != name) {
      Record(children[2], Finding::Outcome::kNative, *literal, std::string(renamed->text()));
      return Splice(call,
                    {{tree_[children[2]].begin, tree_[children[2]].end, Quoted(renamed->text())}});
    }
    const auto is_torchs = [&](bool is_call) {
      const flow::Meaning meaning = flow::MeaningOf(kinds_, index_, receiver, name, is_call);
      return meaning.is_tensors || meaning.is_modules;
    };
    is_special = !renamed || (kinds_.kind(receiver) != ValueKind::kSymbol && name != "shape" &&
                              name != "dtype" && (is_torchs(false) || is_torchs(true)));
  }
  if (!is_special) return Splice(call);
  const std::string replacement = absl::StrCat(function.substr(0, 3), "_attribute");
  Record(call, Finding::Outcome::kCompat, function, "ms_compat." + replacement);
  return Splice(call, {{tree_[children[0]].begin, tree_[children[0]].end, Compat(replacement)}});
}

}  // namespace sporeport::rewrite

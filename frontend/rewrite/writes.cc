// In-place writes. One that nothing else sees only rebinds its target; the others really write.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/operators.h"
#include "frontend/rewrite/purity.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;
using python::Op;

// The in-place call that is folded into this one as its receiver, or kNoNode.
NodeId FoldedInto(const python::Tree& tree, NodeId first) {
  return flow::InPlaceReceiver(tree, first) != kNoNode && flow::IsFoldedWrite(tree, first)
             ? first
             : kNoNode;
}

const rules::Api& ApiOfWrite(const python::Tree& tree, NodeId call) {
  return *rules::Catalog::Get().TensorMember(tree[tree.child(call, 0)].name);
}

bool IsWeight(const python::Tree& tree, NodeId node) {
  return tree.kind(node) == Kind::kAttribute &&
         (tree[node].name == "weight" || tree[node].name == "bias");
}

// Whether the backward pass does without the old value.
bool ForgetsOldValue(const rules::Api& api) {
  return api.name == "Tensor.add_" || api.name == "Tensor.sub_" || api.name == "Tensor.copy_" ||
         api.name == "Tensor.fill_" || api.name == "Tensor.zero_" ||
         api.name == "Tensor.masked_fill_" || api.name.text().starts_with("torch.nn.init.");
}

}  // namespace

bool FileRewriter::ChangesDType(NodeId call, const rules::Api& api) const {
  const std::string_view result = flow::ResultName(*api.callable());
  const NodeId inner = FoldedInto(tree_, flow::InPlaceReceiver(tree_, call));
  return result == "Mask" || result == "Indices" ||
         (inner != kNoNode && ChangesDType(inner, ApiOfWrite(tree_, inner))) ||
         std::ranges::any_of(tree_.children(call).subspan(1), [&](NodeId argument) {
           return (kinds_.DTypesOf(ValueOf(argument)) & flow::kDoubles) != 0;
         });
}

bool FileRewriter::SeemsParameter(NodeId target) const {
  return (IsWeight(tree_, target) || kinds_.Has(ValueOf(target), kinds_.parameter)) &&
         !kinds_.MayBe(ValueOf(target), KindsOf(ValueKind::kTensor));
}

bool FileRewriter::CanSetData(NodeId write, NodeId target) const {
  // On anything but a parameter, `set_data` raises. With weight_norm and its like, a layer's
  // `weight` is a plain tensor. A graph has no `set_data`.
  return SeemsParameter(target) &&
         (IsWeight(tree_, target) ||
          kinds_.IsOnly(ValueOf(target), KindsOf(ValueKind::kReference, ValueKind::kNone))) &&
         !survey_.Reads(Name("weight_norm")) && !survey_.Reads(Name("spectral_norm")) &&
         !HasMark(write, flow::kLinked) && !IsInForward(tree_, write);
}

FileRewriter::Spelling FileRewriter::NewValue(NodeId call, const rules::Api& api, Actuals actuals,
                                              const Actual& source) {
  if (const NodeId inner = FoldedInto(tree_, actuals[0].node)) {
    const rules::Api& inner_api = ApiOfWrite(tree_, inner);
    actuals[0].code =
        NewValue(inner, inner_api,
                 ActualsOf(inner, inner_api.callable(), flow::InPlaceReceiver(tree_, inner)),
                 source)
            .code;
  } else {
    actuals[0].code = source.code;
    actuals[0].is_repeatable = source.is_repeatable;
  }
  Spelling spelling = Spell(call, *api.callable(), actuals);
  RecordSpelling(call, api, *api.callable(), spelling);
  return spelling;
}

Code FileRewriter::CallWriter(NodeId call, const rules::Api& api, Actuals actuals,
                              const Actual& target, bool is_detached) {
  const NodeId inner = FoldedInto(tree_, actuals[0].node);
  actuals[0].keyword = Name();
  actuals[0].code = inner == kNoNode
                        ? target.code
                        : CallWriter(inner, ApiOfWrite(tree_, inner),
                                     ActualsOf(inner, ApiOfWrite(tree_, inner).callable(),
                                               flow::InPlaceReceiver(tree_, inner)),
                                     target, is_detached);
  RecordSpelling(call, api, *api.callable(), {});
  return CallWith(absl::StrCat(Compat("in_place"), "(", Compat(api.callable()->name.text()),
                               is_detached ? ", detached=True)" : ")"),
                  call, actuals);
}

FileRewriter::Rewritten FileRewriter::RewriteWrite(NodeId call, const rules::Api& api,
                                                   Actuals actuals) {
  const Name first_name = (*api.callable()->signature_tree)[api.callable()->parameters[0]].name;
  const auto named = std::ranges::find(actuals, first_name, &Actual::keyword);
  if (named != actuals.end()) std::rotate(actuals.begin(), named, named + 1);
  if (actuals.empty() || actuals[0].stars != 0)
    return CallWith(RewriteReference(tree_.child(call, 0), {api.name, &api}).text, call, actuals);

  NodeId root = actuals[0].node;
  while (FoldedInto(tree_, root) != kNoNode) root = flow::InPlaceReceiver(tree_, root);
  const NodeId target = flow::WithoutDetach(tree_, root);
  const bool is_statement = tree_.kind(tree_.parent(call)) == Kind::kExprStatement;
  const bool is_detached = target != root && ValueOf(target) != kinds_.parameter;
  const bool is_item = HasMark(target, flow::kItemWrite);
  const bool is_repeatable = PurityOf(tree_, target) == Purity::kRepeatable;
  const bool can_rebind = is_statement && target == root && tree_.kind(root) == Kind::kName &&
                          !tree_[call].Has(python::kParenthesized);
  // Where the analysis never came, a write is taken to be seen.
  const bool is_seen =
      HasMark(call, flow::kSeen) || !HasMark(call, flow::kWrite) || (is_statement && !can_rebind);

  if (is_item && is_repeatable) {
    const std::string item = CodeOf(target).text;
    return Code{absl::StrCat(
        item, " = ",
        NewValue(call, api, actuals, {.code = Code{item}, .is_repeatable = true}).code->text)};
  }
  const Code place = is_item ? RewriteLinkedView(target) : CodeOf(is_seen ? target : root);
  const Actual source{.code = place, .is_repeatable = is_repeatable};
  const bool is_conditional = api.rule != nullptr && is_seen &&
                              tree_.kind(flow::KeywordOf(tree_, call, "inplace")) != Kind::kTrue;
  if (is_conditional) {
    // Whether it writes depends on the value of `inplace`.
    RecordSpelling(call, api, *api.rule, {});
    return CallWith(absl::StrCat(Compat("as_asked"), "(", Compat(api.rule->name.text()), ")"), call,
                    actuals);
  }
  if ((is_seen && !is_repeatable) || (!is_seen && ChangesDType(call, api)))
    return CallWriter(call, api, actuals, source, is_detached);
  if (!is_seen) {
    const Code value = *NewValue(call, api, actuals, source).code;
    return can_rebind ? Code{absl::StrCat(place.text, " = ", value.AsArgument())} : value;
  }

  const bool needs_snapshot =
      !SeemsParameter(target) && !is_detached && !(ForgetsOldValue(api) && root == actuals[0].node);
  const Actual old{
      .code = Code{absl::StrCat(needs_snapshot ? Compat("snapshot") : "", "(", place.text, ")")},
      .is_repeatable = true};
  const std::string value =
      NewValue(call, api, actuals, needs_snapshot ? old : source).code->AsArgument();
  const bool keeps_shape =
      flow::SharingOf(*api.callable()) == flow::Sharing::kFresh && !ChangesDType(call, api);
  if (is_statement && keeps_shape && CanSetData(call, target)) {
    return Code{absl::StrCat(place.AsReceiver(), ".set_data(", value, ")")};
  }
  findings_.back().second.outcome = Finding::Outcome::kCompat;
  findings_.back().second.replacement = "ms_compat.write";
  return Code{absl::StrCat(Compat("write"), "(", place.AsArgument(), ", ", value,
                           is_detached ? ", detached=True)" : ")")};
}

void FileRewriter::VisitAugAssign(NodeId statement) {
  const NodeId target = tree_.child(statement, 0);
  const NodeId operand = tree_.child(statement, 1);
  const Op op = tree_[statement].op;
  const std::string api = absl::StrCat("Tensor.__i", OperatorName(op), "__");
  const NodeId changed = flow::WithoutDetach(tree_, target);
  const bool is_tensor =
      kinds_.IsOnly(ValueOf(target), flow::kTensorKinds) ||
      (ValueOf(target) == kinds_.data &&
       kinds_.IsOnly(ValueOf(operand), flow::kTensorKinds | flow::kNumberKinds) &&
       !HasMark(statement, flow::kSeen) && changed == target);
  const bool is_repeatable = PurityOf(tree_, target) == Purity::kRepeatable;
  const bool is_item = tree_.kind(target) == Kind::kSubscript && !HasMark(statement, flow::kWrite);
  const bool is_seen = HasMark(statement, flow::kSeen) || (changed != target && is_tensor);
  const bool has_odd_operand = kinds_.SeemsTensor(ValueOf(target)) &&
                               (kinds_.MayBe(ValueOf(operand), KindsOf(ValueKind::kArray)) ||
                                (kinds_.DTypesOf(ValueOf(operand)) & flow::kDoubles) != 0);
  if (is_item ||
      !(is_repeatable ? is_tensor || is_seen || has_odd_operand : is_tensor && is_seen)) {
    if (!is_item && is_seen) {
      Record(statement, Finding::Outcome::kUnconverted, api, "",
             "Other code may see this write. Put the container or the key in a variable first.");
      Comment(statement, api);
    }
    Visit(target);
    const Actual plain{.node = operand, .is_made_plain = kinds_.SeemsTensor(ValueOf(target))};
    if (const Code code = CodeOf(plain, operand); code.text != tree_.text(operand))
      Replace(operand, code.text);
    return;
  }

  const std::string place = CodeOf(changed).text;
  if (!is_seen && !has_odd_operand) {
    // MindSpore's `+=` rebinds when it runs eagerly, but writes to the caller's tensor in a graph.
    Record(statement, Finding::Outcome::kNative, api, std::string(python::Spelling(op)));
    const size_t sign = source_.text().find('=', tree_[target].end);
    const bool is_enclosed = tree_[operand].Has(python::kParenthesized);
    edits_.push_back({tree_[statement].begin, static_cast<uint32_t>(sign + 1),
                      absl::StrCat(place, " = ", place, " ", python::Spelling(op))});
    Replace(operand,
            CodeOf(operand).At(is_enclosed ? Precedence::kBare : OperandPrecedence(op, false)));
    return;
  }
  if (!is_seen && ValueOf(operand) == kinds_.numpy_scalar) {
    Record(statement, Finding::Outcome::kCompat, api, "ms_compat.plain");
    const Code number = CodeOf({.node = operand, .is_made_plain = true}, operand);
    return Replace(statement,
                   absl::StrCat(place, " = ", place, " ", python::Spelling(op), " ", number.text));
  }
  const bool is_arithmetic = op == Op::kAdd || op == Op::kSub || op == Op::kMul || op == Op::kDiv;
  if (changed != target && is_arithmetic && is_repeatable && !has_odd_operand &&
      CanSetData(statement, changed)) {
    Record(statement, Finding::Outcome::kNative, api, ".set_data");
    return Replace(statement,
                   absl::StrCat(place, ".set_data(", place, " ", python::Spelling(op), " ",
                                CodeOf(operand).At(OperandPrecedence(op, false)), ")"));
  }
  Record(statement, Finding::Outcome::kCompat, api, "ms_compat.augment",
         is_seen ? "Other code sees this write." : "");
  const std::string call =
      absl::StrCat(Compat("augment"), "(", place, ", ", Quoted(OperatorName(op)), ", ",
                   CodeOf(operand).AsArgument(), changed != target ? ", detached=True)" : ")");
  Replace(statement, is_tensor ? call : absl::StrCat(place, " = ", call));
}

Code FileRewriter::RewriteLinkedView(NodeId node) {
  const Kind kind = tree_.kind(node);
  NodeId base = tree_.child(node, 0);
  if (kind == Kind::kCall) {
    const bool is_method =
        tree_.kind(base) == Kind::kAttribute && !ReferenceAt(base) &&
        flow::MeaningOf(kinds_, index_, ValueOf(tree_.child(base, 0)), tree_[base].name, true)
            .is_tensors;
    base = is_method                         ? tree_.child(base, 0)
           : tree_.children(node).size() > 1 ? tree_.child(node, 1)
                                             : kNoNode;
    if (tree_.kind(base) == Kind::kKeyword) base = tree_.child(base, 0);
  }
  if (kind == Kind::kSubscript && HasMark(node, flow::kCopy) && HasMark(node, flow::kLinked))
    return *RewriteSubscript(node);
  const auto is_effectful = [&](NodeId child) {
    return child != base && tree_.parent(base) != child &&
           PurityOf(tree_, child) == Purity::kEffectful;
  };
  if (base == kNoNode || tree_.kind(base) == Kind::kStarred ||
      (kind == Kind::kCall && ValueOf(node) == kinds_.parameter) ||
      std::ranges::any_of(tree_.children(node), is_effectful)) {
    const Code raising = Unconverted(node, "shared storage",
                                     "A later in-place write must reach both this result and its "
                                     "source. Write to one tensor by index instead.");
    return {absl::StrCat(
        raising.text, "(",
        RewriteAnew(node).value_or(Code{std::string(tree_.text(node))}).AsArgument(), ")")};
  }

  std::string variable = "t";
  while (names_.IsTaken(Name(variable))) variable += '_';
  // A view of `w.data` is one of `w`, whose writes the gradient ignores.
  const NodeId owner = flow::WithoutDetach(tree_, base);
  const bool is_of_data =
      owner != base && (kinds_.SeemsTensor(ValueOf(owner)) || tree_[owner].name == "weight" ||
                        tree_[owner].name == "bias");
  const std::string source = CodeOf(is_of_data ? owner : base).AsArgument();
  rewritten_.insert_or_assign(base, Code{variable});
  const bool is_detached = flow::WithoutDetach(tree_, node) != node;
  const std::string selection = is_detached ? variable
                                : kind == Kind::kSubscript && TroubleOf(node) == IndexTrouble::kNone
                                    ? Splice(node)->text
                                    : RewriteAnew(node)->AsArgument();
  rewritten_.insert_or_assign(base, Code{source});
  Record(node, Finding::Outcome::kCompat, "view", "ms_compat.shared",
         "An in-place write is seen through this view.");
  return {absl::StrCat(Compat("shared"), "(", source, ", lambda ", variable, ": ", selection,
                       is_detached || is_of_data ? ", detached=True)" : ")")};
}

}  // namespace sporeport::rewrite

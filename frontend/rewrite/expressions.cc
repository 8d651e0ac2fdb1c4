// Expressions in general, operators and subscripts.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/constants.h"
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

// Where the bracket of a subscript opens. Its base may stand in parentheses, with comments.
uint32_t BaseEnd(const python::Tree& tree, NodeId subscript) {
  const std::string_view text = tree.text(subscript);
  size_t place = tree[tree.child(subscript, 0)].end - tree[subscript].begin;
  while (text[place] != '[')
    place = text[place] == '#' ? text.find_first_of("\r\n", place) : place + 1;
  return tree[subscript].begin + place;
}

}  // namespace

FileRewriter::Rewritten FileRewriter::Rewrite(NodeId node) {
  const Kind kind = tree_.kind(node);
  if (tree_[node].child_count == 0 && kind != Kind::kName) return std::nullopt;
  if (const auto known = rewritten_.find(node); known != rewritten_.end()) return known->second;
  const bool is_linked_view = HasMark(node, flow::kLinked) && HasMark(node, flow::kView) &&
                              !HasMark(node, flow::kItemWrite) && !tree_[node].Has(python::kStore);
  Rewritten code = is_linked_view ? RewriteLinkedView(node) : RewriteAnew(node);
  if (HasMark(node, flow::kLinked) && HasMark(node, flow::kRows)) {
    Record(node, Finding::Outcome::kCompat, "Tensor.__iter__", "ms_compat.shared",
           "A row is written to.");
    const Code tensor =
        code.value_or(Code{std::string(tree_.text(node)), PrecedenceOf(tree_, node)});
    code = Code{
        absl::StrCat(Compat("shared"), "(", tensor.AsArgument(), ", lambda rows: rows.unbind(0))")};
  }
  if (code) rewritten_.emplace(node, *code);
  return code;
}

FileRewriter::Rewritten FileRewriter::RewriteAnew(NodeId node) {
  switch (tree_.kind(node)) {
    case Kind::kName: {
      if (const std::optional<Reference> reference = ReferenceAt(node)) {
        Code code = RewriteReference(node, *reference);
        return code.text == tree_.text(node) ? Rewritten() : code;
      }
      // A member of a module, in the body of its class.
      const Name renamed = survey_.OnCell(tree_[node].name);
      if (renamed == tree_[node].name) return std::nullopt;
      const flow::ClassId owner = index_.ClassAt(
          {file_, scopes_.scopes()[scopes_.symbols()[scopes_.SymbolOf(node)].scope].node});
      return owner != flow::kNoClass && (index_[owner].is_module || index_[owner].is_mixin)
                 ? Code{std::string(renamed.text())}
                 : Rewritten();
    }
    case Kind::kAttribute:
      return RewriteAttribute(node);
    case Kind::kCall:
      return RewriteCall(node);
    case Kind::kBinOp:
    case Kind::kUnaryOp:
    case Kind::kCompare:
      return RewriteOperator(node);
    case Kind::kSubscript:
      return RewriteSubscript(node);
    case Kind::kField:
      return RewriteField(node);
    default:
      return Splice(node);
  }
}

Code FileRewriter::CodeOf(NodeId node) {
  Rewritten code = Rewrite(node);
  if (!code) code = Code{std::string(tree_.text(node)), PrecedenceOf(tree_, node)};
  // Parentheses that let it span lines go with it.
  if (tree_[node].Has(python::kParenthesized) && HasOpenLineBreak(code->text))
    code->precedence = Precedence::kBare;
  return *std::move(code);
}

Code FileRewriter::CodeOf(const Actual& actual, NodeId node) {
  if (actual.code) return *actual.code;
  if (!actual.is_made_plain || !kinds_.MayHoldNumpyScalar(ValueOf(node))) return CodeOf(node);
  // `float` would drop an imaginary part.
  const bool is_real =
      ValueOf(node) == kinds_.numpy_scalar && !survey_.has_complex_numbers() &&
      (IsRealNumber(flow_.project().file(file_), node) || tree_[tree_.parent(node)].op == Op::kDiv);
  return {absl::StrCat(is_real && !names_.IsTaken(Name("float")) ? "float" : Compat("plain"), "(",
                       CodeOf(node).AsArgument(), ")")};
}

FileRewriter::Rewritten FileRewriter::Splice(NodeId node, absl::InlinedVector<Edit, 2> edits,
                                             NodeId skipped) {
  for (const NodeId child : tree_.children(node)) {
    const Rewritten code = child == skipped ? std::nullopt : Rewrite(child);
    if (code)
      edits.push_back({tree_[child].begin, tree_[child].end, code->At(PrecedenceAt(tree_, child))});
  }
  if (edits.empty()) return std::nullopt;
  std::ranges::sort(edits, {}, &Edit::begin);
  Code code{"", PrecedenceOf(tree_, node)};
  uint32_t done = tree_[node].begin;
  for (const Edit& edit : edits) {
    absl::StrAppend(&code.text, source_.text().substr(done, edit.begin - done), edit.text);
    done = edit.end;
  }
  code.text += source_.text().substr(done, tree_[node].end - done);
  return code;
}

bool FileRewriter::NeedsOperatorRule(Op op, Value left, Value right) const {
  if (!kinds_.SeemsTensor(left) && !kinds_.SeemsTensor(right)) return false;
  if (op == Op::kLShift || op == Op::kRShift || kinds_.MayBe(left, KindsOf(ValueKind::kArray)) ||
      kinds_.MayBe(right, KindsOf(ValueKind::kArray)))
    return true;
  const uint8_t either = kinds_.DTypesOf(left) | kinds_.DTypesOf(right);
  if (op == Op::kInvert || (either & flow::kComplexes) != 0)
    return (either & (flow::kIntegers | flow::kComplexes)) != 0;

  if (op == Op::kMatMul && (either & flow::kPerhapsEmpty) != 0) return true;
  const auto is_surely = [&](Value value, uint8_t classes) {
    const uint8_t known = kinds_.DTypesOf(value) & ~flow::kPerhapsEmpty;
    return known != 0 && (known & ~classes) == 0;
  };
  // Two tensors are promoted as in PyTorch, but for a float64 that may be 0-d, and in a product.
  if (kinds_.SeemsTensor(left) && kinds_.SeemsTensor(right) && op != Op::kMatMul)
    return is_surely(left, flow::kDoubles) != is_surely(right, flow::kDoubles);
  const uint8_t unusual = flow::kBools | flow::kIntegers | flow::kDoubles;
  return is_surely(left, unusual) || is_surely(right, unusual);
}

FileRewriter::Rewritten FileRewriter::RewriteOperator(NodeId node) {
  const std::span<const NodeId> children = tree_.children(node);
  const bool is_comparison = tree_.kind(node) == Kind::kCompare;
  const Op op = tree_[is_comparison ? children[1] : node].op;
  const NodeId right = is_comparison ? tree_.child(children[1], 0) : children.back();
  if (Rewritten code = children.size() == 2 ? RewriteTest(node, op, right) : std::nullopt)
    return code;
  // It is so beside an imaginary number too, which the operand's kind does not show.
  const bool is_complex = (kinds_.DTypesOf(ValueOf(node)) & flow::kComplexes) != 0;
  if (children.size() > 2 || OperatorName(op).empty() ||
      !(is_complex || NeedsOperatorRule(op, ValueOf(children[0]), ValueOf(right))))
    return Splice(node);
  const rules::Api* api = catalog_.TensorMember(Name(absl::StrCat("__", OperatorName(op), "__")));
  if (api == nullptr) return Splice(node);

  Actuals actuals = {{.node = children[0]}};
  if (children.size() == 2) actuals.push_back({.node = right});
  for (Actual& actual : actuals)
    actual.is_made_plain = kinds_.Has(ValueOf(actual.node), kinds_.numpy_scalar);
  const bool may_be_complex = is_complex || (survey_.has_complex_numbers() &&
                                             std::ranges::any_of(actuals, &Actual::is_made_plain));
  std::optional<Spelling> spelling =
      may_be_complex ? std::nullopt : SpellInPlace(node, *api->rule, actuals);
  const bool has_tensor = std::ranges::any_of(actuals, [&](const Actual& actual) {
    return kinds_.IsOnly(ValueOf(actual.node), flow::kTensorKinds);
  });
  if (!spelling && has_tensor)
    spelling = Spelling{CallWith(Compat(api->rule->name.text()), kNoNode, actuals), ""};
  if (!spelling) {
    actuals.insert(actuals.begin(), {.code = Code{Quoted(OperatorName(op))}});
    Record(node, Finding::Outcome::kCompat, api->name.text(), "ms_compat.operate");
    return CallWith(Compat("operate"), kNoNode, actuals);
  }
  RecordSpelling(node, *api, *api->rule, *spelling);
  return spelling->code;
}

FileRewriter::IndexTrouble FileRewriter::TroubleOf(NodeId subscript) const {
  const bool is_store = tree_[subscript].Has(python::kStore);
  const bool is_read = !is_store || tree_.kind(tree_.parent(subscript)) == Kind::kAugAssign;
  const std::span<const NodeId> items = flow::IndexItems(tree_, subscript);
  const auto is_numpy = [&](NodeId node) {
    return kinds_.MayBe(ValueOf(node), KindsOf(ValueKind::kArray)) ||
           kinds_.MayHoldNumpyScalar(ValueOf(node));
  };
  // Integers and advanced indices, with something else between them, order the result's axes
  // differently in the two frameworks.
  int groups = 0;
  bool is_in_group = false;
  bool has_advanced = false;
  bool has_integer = false;
  bool has_new_axis = false;
  bool has_inner_step = false;
  for (const NodeId item : items) {
    const Value value = ValueOf(item);
    const Kind kind = tree_.kind(item);
    if (kind == Kind::kSlice) {
      if (std::ranges::any_of(tree_.children(item), is_numpy)) return IndexTrouble::kOther;
      // MindSpore refuses to assign to an empty slice, which `i + 1:` is for the last `i`.
      if (const NodeId first = tree_.child(item, 0);
          is_store && tree_[first].op == Op::kAdd && tree_.child(item, 1) == kNoNode)
        return IndexTrouble::kOther;
      // MindSpore has the gradient of a step along the first axis and the last.
      const bool is_at_end =
          item == items[0] || (item == items.back() && tree_.kind(items[0]) == Kind::kEllipsis);
      has_inner_step |= tree_.child(item, 2) != kNoNode && !is_at_end;
    }
    // MindSpore refuses `x[False]` and `x[[]]`, and its `x[...]` is `x` itself.
    if (kind == Kind::kFalse || (kind == Kind::kList && tree_.children(item).empty()) ||
        (kind == Kind::kEllipsis && items.size() == 1))
      return IndexTrouble::kOther;
    const bool is_basic = kind == Kind::kSlice || kind == Kind::kEllipsis || kind == Kind::kNone;
    groups += !is_basic && !is_in_group ? 1 : 0;
    is_in_group = !is_basic;
    has_new_axis |= kind == Kind::kNone;
    if (is_basic) continue;
    const bool is_sequence = kinds_.MayBe(value, KindsOf(ValueKind::kSequence));
    const bool is_odd_sequence = std::ranges::any_of(kinds_.alternatives(value), [&](Value one) {
      if (kinds_.kind(one) != ValueKind::kSequence) return false;
      const analysis::Sequence sequence = kinds_.sequence(one);
      return sequence.type == analysis::SequenceType::kIterable ||
             std::ranges::any_of(sequence.items, [&](Value part) {
               return !kinds_.IsOnly(part, KindsOf(ValueKind::kInt, ValueKind::kUnknown));
             });
    });
    if (is_numpy(item) || is_odd_sequence ||
        (kinds_.SeemsTensor(value) && survey_.Reads(Name("byte"))) ||
        (is_store && (kinds_.DTypesOf(value) & flow::kPerhapsEmpty) != 0)) {
      return IndexTrouble::kOther;
    }
    // MindSpore refuses to assign to an empty slice, and cannot export a mask among other indices.
    const bool may_be_slice = kinds_.Has(value, kinds_.foreign);
    const uint8_t dtypes = kinds_.SeemsTensor(value) ? kinds_.DTypesOf(value) : 0;
    if (is_store && items.size() > 1 && (may_be_slice || (dtypes & flow::kBools) != 0))
      return IndexTrouble::kOther;
    const bool is_unseen_mask =
        kinds_.MayBe(value, KindsOf(ValueKind::kUnknown, ValueKind::kBool)) &&
        SeemsMask(flow_.project().file(file_), item);
    if (is_unseen_mask ||
        ((dtypes & (flow::kBools | flow::kSomeDType)) != 0 && !kinds_.Has(value, kinds_.integer))) {
      // After a mask of several axes, it measures a slice or a negative index against the wrong
      // one.
      const auto is_measured = [&](NodeId later) {
        return tree_.kind(later) != Kind::kInt && tree_.kind(later) != Kind::kNone;
      };
      if (is_read && std::any_of(std::ranges::find(items, item) + 1, items.end(), is_measured))
        return IndexTrouble::kOther;
      // In a graph it broadcasts a tensor that is assigned through a mask, in place of scattering
      // it.
      const NodeId statement = tree_.parent(subscript);
      if (is_store && (is_read || !kinds_.IsOnly(ValueOf(tree_.children(statement).back()),
                                                 flow::kNumberKinds)))
        return IndexTrouble::kOther;
    }
    // The gradient of its `x[i]` is lost where the tensor `i` is negative.
    const Value base = ValueOf(tree_.child(subscript, 0));
    const bool has_no_gradient = kinds_.IsOnly(base, flow::kTensorKinds) &&
                                 (kinds_.DTypesOf(base) & ~(flow::kIntegers | flow::kBools)) == 0;
    if (!is_store && items.size() == 1 && kinds_.SeemsTensor(value) && dtypes != flow::kBools &&
        !has_no_gradient && MayBeNegative(flow_.project().file(file_), item))
      return IndexTrouble::kOther;
    has_advanced |= is_sequence || kinds_.SeemsTensor(value);
    has_integer |= !is_sequence && !kinds_.IsOnly(value, flow::kTensorKinds);
  }
  if (has_advanced && ((has_integer && groups > 1) || (is_store && has_new_axis)))
    return IndexTrouble::kOther;
  // PyTorch drops a value's first axis of size 1, where an integer has taken one from the target.
  const NodeId user = tree_.parent(subscript);
  if (is_store && has_integer && tree_.kind(user) == Kind::kAssign &&
      MayLeadWithOne(flow_.project().file(file_), tree_.children(user).back()))
    return IndexTrouble::kOther;
  return has_inner_step && is_read ? IndexTrouble::kGradientOfStep : IndexTrouble::kNone;
}

bool FileRewriter::VisitItemStore(NodeId statement) {
  const NodeId target = tree_.child(statement, 0);
  if (tree_.children(statement).size() != 2 || tree_.kind(target) != Kind::kSubscript) return false;
  const NodeId base = tree_.child(target, 0);
  const NodeId value = tree_.child(statement, 1);
  if (tree_.kind(base) != Kind::kName || !IsOwnLocal(flow_.project().file(file_), base) ||
      !(kinds_.IsOnly(ValueOf(base), KindsOf(ValueKind::kTensor)) ||
        (ValueOf(base) == kinds_.data && flow::IndexItems(tree_, target).size() > 1)) ||
      HasMark(target, flow::kSeen | flow::kLinked) || TroubleOf(target) == IndexTrouble::kNone ||
      PurityOf(tree_, tree_.child(target, 1)) == Purity::kEffectful)
    return false;
  // Nothing else sees the write, and this form can be compiled.
  Record(target, Finding::Outcome::kCompat, "Tensor.__setitem__", "ms_compat.with_items");
  const std::string_view name = tree_.text(base);
  Replace(statement, absl::StrCat(name, " = ", Compat("with_items"), "(", name, ", ", KeyOf(target),
                                  ", ", CodeOf(value).AsArgument(), ")"));
  return true;
}

std::string FileRewriter::KeyOf(NodeId subscript) {
  const std::span<const NodeId> items = flow::IndexItems(tree_, subscript);
  const auto is_slice = [&](NodeId item) { return tree_.kind(item) == Kind::kSlice; };
  const auto may_be_tensor = [&](NodeId item) { return kinds_.MayHoldTensor(ValueOf(item)); };
  const NodeId index = tree_.child(subscript, 1);
  if (std::ranges::none_of(items, is_slice)) return CodeOf(index).AsArgument();
  if (std::ranges::none_of(items, may_be_tensor) || is_slice(index)) {
    const Edit base = {tree_[subscript].begin, BaseEnd(tree_, subscript), Compat("key")};
    return Splice(subscript, {base}, tree_.child(subscript, 0))->text;
  }
  // A graph gives `key` only constants.
  const auto write = [&](std::string* text, NodeId item) {
    *text += is_slice(item) ? absl::StrCat(Compat("key"), "[", CodeOf(item).text, "]")
                            : CodeOf(item).AsArgument();
  };
  return absl::StrCat("(", absl::StrJoin(items, ", ", write), ")");
}

FileRewriter::Rewritten FileRewriter::RewriteSubscript(NodeId node) {
  NodeId base = tree_.child(node, 0);
  const Value value = ValueOf(base);
  const bool is_store = tree_[node].Has(python::kStore) || HasMark(node, flow::kItemWrite);
  // An assignment through `.data` is meant for the tensor itself.
  const bool is_detached =
      is_store && flow::WithoutDetach(tree_, base) != base &&
      (kinds_.SeemsTensor(value) || kinds_.SeemsTensor(ValueOf(tree_.child(base, 0))));
  const bool may_be_tensor =
      kinds_.SeemsTensor(value) || (kinds_.MayBe(value, KindsOf(ValueKind::kUnknown)) &&
                                    (flow::IndexItems(tree_, node).size() > 1 ||
                                     kinds_.SeemsTensor(ValueOf(tree_.child(node, 1)))));
  const bool is_linked = HasMark(node, flow::kLinked);
  const IndexTrouble trouble = may_be_tensor ? TroubleOf(node) : IndexTrouble::kNone;
  if (tree_[node].Has(python::kDel) ||
      !(is_linked || is_detached || trouble != IndexTrouble::kNone))
    return Splice(node);
  if (is_store && tree_.kind(base) == Kind::kSubscript &&
      kinds_.SeemsTensor(ValueOf(tree_.child(base, 0))) && !HasMark(base, flow::kLinked)) {
    rewritten_.emplace(base, RewriteLinkedView(base));
  }

  // `at` cannot be compiled, and the other two only read.
  const std::string_view helper = is_store || is_linked                      ? "at"
                                  : trouble == IndexTrouble::kGradientOfStep ? "stepped"
                                                                             : "getitem";
  Record(node, Finding::Outcome::kCompat, is_store ? "Tensor.__setitem__" : "Tensor.__getitem__",
         absl::StrCat("ms_compat.", helper));
  if (helper == "getitem")
    return Code{
        absl::StrCat(Compat(helper), "(", CodeOf(base).AsArgument(), ", ", KeyOf(node), ")")};
  const std::string text =
      absl::StrCat(Compat(helper), "(",
                   CodeOf(is_detached ? flow::WithoutDetach(tree_, base) : base).AsArgument(), ")");
  return Splice(node, {{tree_[base].begin, tree_[base].end, text}}, base);
}

}  // namespace sporeport::rewrite

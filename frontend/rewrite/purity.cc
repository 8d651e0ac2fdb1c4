#include "frontend/rewrite/purity.h"

#include <algorithm>

#include "core/one_of.h"
#include "frontend/rules/catalog.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using Form = Term::Form;

constexpr size_t kMaxRepeatedText = 48;
// A longer spelling reads worse than a call of the rule.
constexpr int kMaxCalls = 4;

Purity PurityOfCall(const python::Tree& tree, NodeId call) {
  const NodeId callee = tree.child(call, 0);
  const std::string_view name = tree[callee].name.text();
  if (tree.kind(callee) == Kind::kName) {
    return IsOneOf(name, {"len", "int", "float", "min", "max", "range"}) ? Purity::kRepeatable
                                                                         : Purity::kEffectful;
  }
  if (name == "size" || name == "dim") return Purity::kRepeatable;
  if (tree.text(callee) == "torch.device" || tree.text(callee).starts_with("torch.cuda.") ||
      tree.text(callee).starts_with("math."))
    return Purity::kMovable;
  // Tensors' methods compute. The ones that lists and sets have too may not.
  const rules::Api* api = rules::Catalog::Get().TensorMember(tree[callee].name);
  const bool computes = api != nullptr && api->rule != nullptr && !name.ends_with('_') &&
                        name != "add" && name != "sort" && name != "backward";
  return computes ? Purity::kMovable : Purity::kEffectful;
}

struct Use {
  const Term* term;
  bool is_certain;  // It runs exactly once.
};

class UseCollector {
 public:
  // False if the term cannot be written.
  bool Collect(const Term* term, bool is_certain) {
    if (term == nullptr) return true;
    switch (term->form) {
      case Form::kOpaque:
      case Form::kFunction:
        return false;
      case Form::kUser:
        uses.push_back({term, is_certain});
        return true;
      case Form::kCall:
        // One call that is written twice would run twice.
        if (std::ranges::count(calls_, term->parts[0]) != 0) return false;
        calls_.push_back(term->parts[0]);
        if (static_cast<int>(calls_.size()) > kMaxCalls) return false;
        break;
      case Form::kChoice:
        return Collect(term->parts[1], is_certain) && Collect(term->parts[0], false) &&
               Collect(term->parts[2], false);
      case Form::kComprehension: {
        if (!Collect(term->parts[2], is_certain)) return false;
        // The loop's variable could capture a name of the user's.
        const size_t before = uses.size();
        return Collect(term->parts[0], false) &&
               std::all_of(uses.begin() + before, uses.end(),
                           [](const Use& use) { return use.term->is_constant(); });
      }
      case Form::kAssignment:
        return Collect(term->parts[1], is_certain) && Collect(term->parts[0], is_certain);
      default:
        break;
    }
    const bool is_lazy = term->op == python::Op::kAnd || term->op == python::Op::kOr;
    return std::ranges::all_of(term->parts, [&](const Term* part) {
      return Collect(part, is_certain && (!is_lazy || part == term->parts[0]));
    });
  }

  absl::InlinedVector<Use, 8> uses;

 private:
  absl::InlinedVector<const Term*, 4> calls_;
};

// Checks the uses of one argument, or of its items if it was taken apart.
bool RunsRightly(const python::Tree& tree, const Actual& actual, NodeId node,
                 std::span<const Use> uses, size_t& last_effect) {
  const auto is_of_node = [&](const Use& use) {
    return use.term->actual == &actual && use.term->node == node;
  };
  const auto count = std::ranges::count_if(uses, is_of_node);
  const bool has_items =
      !actual.code && (tree.kind(node) == Kind::kTuple || tree.kind(node) == Kind::kList ||
                       tree.kind(node) == Kind::kStarred);
  if (count == 0 && has_items) {
    return std::ranges::all_of(tree.children(node), [&](NodeId item) {
      return RunsRightly(tree, actual, item, uses, last_effect);
    });
  }
  const auto is_inside = [&](const Use& use) {
    return use.term->actual == &actual && tree[use.term->node].begin >= tree[node].begin &&
           tree[use.term->node].end <= tree[node].end;
  };
  const auto total = has_items ? std::ranges::count_if(uses, is_inside) : count;
  const Purity purity = !actual.code           ? PurityOf(tree, node)
                        : actual.is_repeatable ? Purity::kRepeatable
                                               : Purity::kEffectful;
  if (purity != Purity::kEffectful) return purity == Purity::kRepeatable || total <= 1;
  const size_t place = std::ranges::find_if(uses, is_of_node) - uses.begin();
  return total == 1 && uses[place].is_certain && std::exchange(last_effect, place + 1) <= place;
}

}  // namespace

Purity PurityOf(const python::Tree& tree, NodeId node) {
  Purity purity =
      tree.text(node).size() > kMaxRepeatedText ? Purity::kMovable : Purity::kRepeatable;
  switch (tree.kind(node)) {
    case Kind::kNamedExpr:
    case Kind::kYield:
    case Kind::kYieldFrom:
    case Kind::kAwait:
      return Purity::kEffectful;
    case Kind::kName:
      return Purity::kRepeatable;
    case Kind::kAttribute:
      return PurityOf(tree, tree.child(node, 0));
    case Kind::kCall:
      purity = std::max(purity, PurityOfCall(tree, node));
      break;
    case Kind::kListComp:
    case Kind::kGenerator:
    case Kind::kLambda:
      purity = Purity::kMovable;
      break;
    default:
      break;
  }
  for (const NodeId child : tree.children(node)) {
    if (purity == Purity::kEffectful) break;
    purity = std::max(purity, PurityOf(tree, child));
  }
  return purity;
}

bool CanStandFor(const python::Tree& tree, const Term& term, std::span<const Actual> actuals) {
  UseCollector collector;
  if (!collector.Collect(&term, true)) return false;
  // The common case: each argument once, in the same order.
  const auto is_whole = [&](const Use& use, const Actual& actual) {
    return use.is_certain && use.term->actual == &actual && use.term->node == actual.node;
  };
  if (std::ranges::equal(collector.uses, actuals, is_whole)) return true;
  size_t last_effect = 0;
  return std::ranges::all_of(actuals, [&](const Actual& actual) {
    return RunsRightly(tree, actual, actual.node, collector.uses, last_effect);
  });
}

}  // namespace sporeport::rewrite

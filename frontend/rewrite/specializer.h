#ifndef SPOREPORT_FRONTEND_REWRITE_SPECIALIZER_H_
#define SPOREPORT_FRONTEND_REWRITE_SPECIALIZER_H_

#include <deque>
#include <optional>
#include <span>
#include <utility>

#include "frontend/flow/flow.h"
#include "frontend/rewrite/questions.h"

namespace sporeport::rewrite {

// Runs a rule on what is known of the arguments at one use. Its terms live as long as it does.
class Specializer {
 public:
  enum class Fit : uint8_t { kFits, kUnknown, kWrong };

  Specializer(const flow::Flow& flow, const Survey& survey, python::FileId file);

  // Whether the arguments fit the signature. Unknown where starred ones hide that.
  Fit Bind(const rules::Definition& rule, std::span<const Actual> actuals);
  // After a Bind that fits: the one expression or statement that is left of the body; else null.
  const Term* Run();
  // The same for a layer's `@native` function.
  const Term* RunNative();

 private:
  using Terms = absl::InlinedVector<const Term*, 6>;
  struct Frame {
    python::FileId file = 0;
    const python::Tree* tree = nullptr;
    absl::InlinedVector<std::pair<Name, const Term*>, 10> locals = {};

    const Term* Find(Name name) const;
  };
  enum class Outcome : uint8_t { kGoesOn, kReturned, kStuck };

  // specializer.cc
  Term* Add(Term term) { return &terms_.emplace_back(std::move(term)); }
  const Term* Literal(const Constant& constant);
  const Term* Items(Term::Form form, std::span<const Term* const> items);
  const Term* FromUser(const Actual& actual, NodeId node);
  const Term* Opaque(Truth truth = {});
  const Term* Decided(Truth truth);
  Fit BindTerms(const rules::Definition& function, std::span<const Term* const> arguments,
                Frame& frame);
  const Term* RunBody(const rules::Definition& function, Frame& frame);
  Outcome RunBlock(std::span<const NodeId> statements, Frame& frame, const Term*& result,
                   bool is_last);
  const Term* AsStatement(const Term* value);
  bool AssignLocal(NodeId target, const Term* value, Frame& frame);

  // specializer_expressions.cc
  const Term* Eval(NodeId node, Frame& frame);
  Terms EvalAll(std::span<const NodeId> nodes, Frame& frame);
  const Term* EvalName(NodeId node, Frame& frame);
  const Term* EvalLogic(NodeId node, Frame& frame);
  const Term* EvalComparison(NodeId node, Frame& frame);
  const Term* EvalArithmetic(NodeId node, Frame& frame);
  const Term* EvalSubscript(NodeId node, Frame& frame);
  const Term* EvalComprehension(NodeId node, Frame& frame);
  const Term* EvalCall(NodeId node, Frame& frame);
  const Term* CallFunction(const rules::Definition& function, const Terms& arguments);
  const Term* CallBuiltin(std::string_view name, const Terms& arguments);

  const flow::Flow& flow_;
  python::FileId file_;
  const flow::Kinds& kinds_;
  const python::Tree& tree_;
  const flow::FileFacts& facts_;
  const rules::Catalog& catalog_;
  Questions questions_;
  std::deque<Term> terms_;
  const rules::Definition* rule_ = nullptr;
  Frame frame_;
  int depth_ = 0;
};

// The items of a tuple or list of known length; nothing for other terms.
std::optional<std::span<const Term* const>> FixedItems(const Term& term);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_SPECIALIZER_H_

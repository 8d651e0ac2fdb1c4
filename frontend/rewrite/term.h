#ifndef SPOREPORT_FRONTEND_REWRITE_TERM_H_
#define SPOREPORT_FRONTEND_REWRITE_TERM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "absl/container/inlined_vector.h"
#include "frontend/flow/kinds.h"
#include "frontend/rewrite/code.h"

namespace sporeport::rewrite {

using analysis::Value;
using python::NodeId;

// What is known of a condition: what the project gives reason to expect, and whether that is all.
struct Truth {
  bool seen_true = false;
  bool seen_false = false;
  bool is_open = true;

  static Truth Of(bool holds) { return {holds, !holds, false}; }
  static Truth Impossible() { return {false, false, false}; }
  static Truth Either() { return {true, true, false}; }

  bool is_true() const { return seen_true && !seen_false && !is_open; }
  bool is_false() const { return seen_false && !seen_true && !is_open; }
  bool is_decided() const { return is_true() || is_false(); }
  Truth operator!() const { return {seen_false, seen_true, is_open}; }
  Truth operator&&(Truth other) const {
    if (is_false() || other.is_false()) return Of(false);
    return {seen_true && other.seen_true, seen_false || other.seen_false, is_open || other.is_open};
  }
  Truth operator||(Truth other) const { return !(!*this && !other); }
  // One of two cases.
  Truth& operator|=(Truth other) {
    return *this = {seen_true || other.seen_true, seen_false || other.seen_false,
                    is_open || other.is_open};
  }
};

// None, a bool, a number or a string; or not a constant.
using Constant = std::variant<std::monostate, std::nullptr_t, bool, int64_t, double, Name>;

// An argument at a use of a rule.
struct Actual {
  NodeId node = python::kNoNode;  // The value, without its keyword or stars.
  Name keyword = {};
  int stars = 0;
  std::optional<Code> code = std::nullopt;  // Written in the node's place.
  Value value = Value::kNothing;            // Of `code`, if it is not the node's.
  bool is_made_plain = false;
  bool is_repeatable = false;  // Of `code`.
  bool is_passed_on = false;   // It may lie in the `**kwargs` that `code` spells.
};

// An expression that is left when a rule has been run on what is known.
struct Term {
  enum class Form : uint8_t {
    kUser,       // node, actual; parts: the items, if `has_items`
    kLiteral,    // constant
    kImported,   // name: one of the modules that rules may name
    kPlainName,  // name: a built-in, or the variable of a comprehension
    kFunction,   // function: of ms_compat
    kOpaque,     // Cannot be written in place.
    kTuple,
    kList,
    kCall,     // The callee, then arguments.
    kKeyword,  // name
    kStarred,
    kAttribute,  // name
    kSubscript,
    kSlice,          // Three parts, which may be null.
    kUnary,          // op
    kBinary,         // op: arithmetic, a comparison, `and` or `or`
    kChoice,         // body, test, else
    kComprehension,  // op: kNoOp for a list, else a generator; element, target, iterable
    kAssignment,     // target, value
  };

  Form form = Form::kOpaque;
  python::Op op = python::Op::kNoOp;
  bool has_items = false;
  bool is_tensor = false;    // Whatever `value` says.
  bool is_computed = false;  // The result of an operator.
  bool may_be_zero = false;
  bool is_made_plain = false;  // NumPy scalars in it are written as Python numbers.
  Name name = {};
  NodeId node = python::kNoNode;
  const Actual* actual = nullptr;
  const rules::Definition* function = nullptr;
  Constant constant = {};
  Value value = Value::kNothing;
  std::optional<Truth> truth = std::nullopt;
  absl::InlinedVector<const Term*, 4> parts = {};

  bool is_constant() const { return constant.index() != 0; }
  bool is_none() const { return std::holds_alternative<std::nullptr_t>(constant); }
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_TERM_H_

#include "frontend/rewrite/printer.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/rewrite/constants.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using Form = Term::Form;

// A callee as the tables of signatures name it.
std::string PathOf(const Term& term) {
  if (term.form == Form::kAttribute) {
    const bool is_in_module =
        term.parts[0]->form == Form::kImported || term.parts[0]->form == Form::kAttribute;
    return absl::StrCat(is_in_module ? PathOf(*term.parts[0]) : "", ".", term.name);
  }
  if (term.form != Form::kImported) return "";
  const std::string_view path = term.name.text();
  return std::string(path == "mindspore"              ? "ms"
                     : path == "numpy"                ? "np"
                     : path.ends_with(".initializer") ? "init"
                                                      : path.substr(path.rfind('.') + 1));
}

bool IsDefault(const Term& term, std::string_view preset) {
  if (term.form != Form::kLiteral) return false;
  double number = 0;
  if (const auto* real = std::get_if<double>(&term.constant))
    return absl::SimpleAtod(preset, &number) &&
           std::abs(number - *real) <= 1e-15 * std::abs(number);
  return Repr(term.constant, '\'') == preset;
}

// The first argument of the user's inside a term.
const Actual* OriginOf(const Term* term) {
  if (term == nullptr || term->form == Form::kUser) return term == nullptr ? nullptr : term->actual;
  for (const Term* part : term->parts) {
    if (const Actual* origin = OriginOf(part)) return origin;
  }
  return nullptr;
}

NodeId WrittenArgument(const python::Tree& tree, const Actual* actual) {
  if (actual == nullptr) return python::kNoNode;
  return actual->keyword.empty() && actual->stars == 0 ? actual->node : tree.parent(actual->node);
}

}  // namespace

std::string Printer::Title(const Term& term) {
  const Term* head = &term;
  while (head->form == Form::kCall || head->form == Form::kSubscript ||
         (head->form == Form::kAttribute && head->parts[0]->form == Form::kCall))
    head = head->parts[0];
  if (head->form == Form::kUser) return "its argument";
  if (head->form == Form::kBinary || head->form == Form::kUnary)
    return std::string(python::Spelling(head->op));
  if (head->form == Form::kLiteral) return Repr(head->constant, '"');
  const std::string path =
      head->form == Form::kPlainName ? std::string(head->name.text()) : PathOf(*head);
  return path.empty() ? "an expression" : path;
}

bool Printer::HasItsBuiltins(const Term& term) const {
  if (term.form == Form::kUser) return true;
  if (term.form == Form::kPlainName) return !names_.IsTaken(term.name);
  return std::ranges::all_of(
      term.parts, [&](const Term* part) { return part == nullptr || HasItsBuiltins(*part); });
}

std::vector<Printer::Argument> Printer::ArgumentsOf(const Term& call) {
  std::string path = PathOf(*call.parts[0]);
  if (path.starts_with('.')) path = path.substr(path.rfind('.'));
  std::span<const rules::TargetParameter> signature = rules::TargetSignature(path);
  if (std::ranges::any_of(call.parts,
                          [](const Term* part) { return part->form == Form::kStarred; }))
    signature = {};

  std::vector<Argument> arguments;
  bool needs_keywords = false;
  const Term* passed_on = nullptr;
  for (size_t place = 0; place + 1 < call.parts.size(); ++place) {
    const Term* part = call.parts[place + 1];
    Argument argument = part->form == Form::kKeyword ? Argument{part->name, part->parts[0]}
                                                     : Argument{Name(), part};
    if (argument.value->form == Form::kUser && argument.value->actual->is_passed_on) {
      passed_on = argument.value;
      needs_keywords = true;
      continue;
    }
    const auto parameter =
        part->form == Form::kKeyword
            ? std::ranges::find(signature, part->name.text(), &rules::TargetParameter::name)
            : signature.begin() + std::min(place, signature.size());
    if (argument.keyword == "dtype" && IsDefault(*argument.value, "None") &&
        parameter == signature.end())
      continue;
    if (parameter != signature.end()) {
      if (IsDefault(*argument.value, parameter->default_text)) {
        needs_keywords = true;
        continue;
      }
      const Actual* origin = OriginOf(argument.value);
      needs_keywords |= origin != nullptr
                            ? !origin->keyword.empty() &&
                                  (place > 0 || path.starts_with('.') || path.starts_with("nn."))
                            : std::holds_alternative<bool>(argument.value->constant);
      if (needs_keywords) argument.keyword = Name(parameter->name);
    }
    arguments.push_back(argument);
  }
  if (passed_on != nullptr) arguments.push_back({Name(), passed_on});
  return arguments;
}

bool Printer::IsReceiver(const Term& term) const {
  const NodeId access = tree_.kind(use_) == Kind::kCall ? tree_.child(use_, 0) : use_;
  return term.form == Form::kUser && tree_.kind(access) == Kind::kAttribute &&
         term.node == tree_.child(access, 0);
}

bool Printer::IsUnchanged(const Term& term) const {
  const auto is_plain = [](const Term& part) {
    return part.form == Form::kUser && !part.actual->code && !part.is_made_plain;
  };
  const auto is_access = [&](const Term& part, NodeId access) {
    return part.form == Form::kAttribute && part.name == tree_[access].name &&
           IsReceiver(*part.parts[0]) && is_plain(*part.parts[0]);
  };
  if (tree_.kind(use_) == Kind::kAttribute)
    return is_access(
        term.form == Form::kAssignment && term.parts[0] != nullptr ? *term.parts[0] : term, use_);
  if (term.form == Form::kBinary || term.form == Form::kUnary) {
    const NodeId operation = tree_.kind(use_) == Kind::kCompare ? tree_.child(use_, 1) : use_;
    return term.op == tree_[operation].op &&
           std::ranges::all_of(term.parts, [&](const Term* part) { return is_plain(*part); }) &&
           term.parts[0]->node == tree_.child(use_, 0);
  }
  if (tree_.kind(use_) != Kind::kCall || term.form != Form::kCall ||
      !is_access(*term.parts[0], tree_.child(use_, 0)))
    return false;
  return std::ranges::equal(ArgumentsOf(term), tree_.children(use_).subspan(1),
                            [&](const Argument& argument, NodeId written) {
                              const bool is_starred = argument.value->form == Form::kStarred;
                              const Term& value =
                                  is_starred ? *argument.value->parts[0] : *argument.value;
                              return is_plain(value) && value.node == value.actual->node &&
                                     WrittenArgument(tree_, value.actual) == written &&
                                     argument.keyword == value.actual->keyword &&
                                     is_starred == (value.actual->stars == 1);
                            });
}

std::string Printer::Operand(const Term& term, Precedence needed) {
  const Code code = Print(term);
  // A line break that brackets around the original allowed needs its own here.
  const bool was_enclosed = term.form == Form::kUser &&
                            (!IsReceiver(term) || tree_[term.node].Has(python::kParenthesized));
  return was_enclosed && HasOpenLineBreak(code.text) ? absl::StrCat("(", code.text, ")")
                                                     : code.At(needed);
}

std::string Printer::Joined(const Term& sequence) {
  return absl::StrJoin(sequence.parts, ", ", [&](std::string* out, const Term* item) {
    *out += Print(*item).AsArgument();
  });
}

Code Printer::PrintCall(const Term& call) {
  const std::vector<Argument> arguments = ArgumentsOf(call);
  const bool has_own_arguments = std::ranges::any_of(
      arguments, [&](const Argument& argument) { return OriginOf(argument.value) != nullptr; });
  const bool takes_layout = has_own_arguments && !std::exchange(has_layout_, true);
  const std::string callee = Operand(*call.parts[0], Precedence::kAtom);
  std::vector<PlacedArgument> placed;
  for (const auto& [keyword, value] : arguments) {
    placed.push_back({absl::StrCat(keyword, keyword.empty() ? "" : "=", Print(*value).AsArgument()),
                      WrittenArgument(tree_, OriginOf(value))});
  }
  const bool takes_receiver = !arguments.empty() && IsReceiver(*arguments[0].value);
  return {callee +
          ArgumentList(tree_, takes_layout ? use_ : python::kNoNode, placed, takes_receiver)};
}

Code Printer::Print(const Term& term) {
  const auto& parts = term.parts;
  switch (term.form) {
    case Form::kUser:
      return user_code_(term);
    case Form::kLiteral: {
      std::string text = Repr(term.constant, quote_);
      const Precedence precedence = text[0] == '-'                 ? Precedence::kUnary
                                    : absl::ascii_isdigit(text[0]) ? Precedence::kNumber
                                                                   : Precedence::kAtom;
      return {std::move(text), precedence};
    }
    case Form::kImported:
      return {names_.Use(term.name.text())};
    case Form::kTuple:
      if (parts.size() == 1 && parts[0]->form == Form::kStarred && !names_.IsTaken(Name("tuple"))) {
        return {absl::StrCat("tuple(", Print(*parts[0]->parts[0]).AsArgument(), ")")};
      }
      return {absl::StrCat("(", Joined(term), parts.size() == 1 ? ",)" : ")")};
    case Form::kList:
      return {absl::StrCat("[", Joined(term), "]")};
    case Form::kCall:
      return PrintCall(term);
    case Form::kStarred:
      return {"*" + Print(*parts[0]).At(Precedence::kChoice)};
    case Form::kAttribute: {
      const bool keeps_break =
          IsReceiver(*parts[0]) && !tree_[parts[0]->node].Has(python::kParenthesized);
      return {absl::StrCat(Operand(*parts[0], Precedence::kAtom),
                           keeps_break ? TriviaBeforeDot(tree_, tree_.parent(parts[0]->node)) : "",
                           ".", term.name)};
    }
    case Form::kSubscript: {
      const bool is_bare = parts[1]->form == Form::kTuple && parts[1]->parts.size() > 1;
      const std::string base = Operand(*parts[0], Precedence::kAtom);
      return {absl::StrCat(base, "[", is_bare ? Joined(*parts[1]) : Print(*parts[1]).AsArgument(),
                           "]")};
    }
    case Form::kSlice: {
      const auto bound = [&](const Term* part) {
        return part == nullptr ? "" : Print(*part).At(Precedence::kChoice);
      };
      return {absl::StrCat(bound(parts[0]), ":", bound(parts[1]), parts[2] == nullptr ? "" : ":",
                           bound(parts[2]))};
    }
    case Form::kUnary:
      return {absl::StrCat(python::Spelling(term.op), term.op == python::Op::kNot ? " " : "",
                           Operand(*parts[0], OperandPrecedence(term.op, true))),
              PrecedenceOf(term.op)};
    case Form::kBinary:
      return {absl::StrCat(Operand(*parts[0], OperandPrecedence(term.op, true)), " ",
                           python::Spelling(term.op), " ",
                           Operand(*parts[1], OperandPrecedence(term.op, false))),
              PrecedenceOf(term.op)};
    case Form::kChoice:
      return {absl::StrCat(Operand(*parts[0], Precedence::kOr), " if ",
                           Operand(*parts[1], Precedence::kOr), " else ",
                           Operand(*parts[2], Precedence::kChoice)),
              Precedence::kChoice};
    case Form::kComprehension: {
      const bool is_list = term.op == python::Op::kNoOp;
      return {absl::StrCat(is_list ? "[" : "(", Print(*parts[0]).AsArgument(), " for ",
                           parts[1]->name, " in ", Print(*parts[2]).At(Precedence::kOr),
                           is_list ? "]" : ")")};
    }
    case Form::kAssignment:
      if (parts[0] == nullptr) return Print(*parts[1]);
      return {absl::StrCat(Print(*parts[0]).text, " = ", Operand(*parts[1], Precedence::kLambda))};
    default:
      return {std::string(term.name.text())};
  }
}

}  // namespace sporeport::rewrite

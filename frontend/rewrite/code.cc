#include "frontend/rewrite/code.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace sporeport::rewrite {
namespace {

using python::Kind;
using python::NodeId;
using python::Op;
using python::Tree;

Precedence Tighter(Precedence precedence) {
  return static_cast<Precedence>(static_cast<int>(precedence) + 1);
}

bool BreaksLine(std::string_view text) {
  return text.find_first_of("\r\n") != std::string_view::npos;
}

// The text between two expressions, without its punctuation.
struct Gap {
  std::string trivia;
  bool has_comma = false;
  bool has_comment = false;
};

Gap GapBetween(const Tree& tree, uint32_t begin, uint32_t end) {
  Gap gap;
  bool is_in_comment = false;
  for (const char c : tree.text().substr(begin, std::max(begin, end) - begin)) {
    is_in_comment = c == '#' || (is_in_comment && c != '\n' && c != '\r');
    gap.has_comment |= is_in_comment;
    if (!is_in_comment && c == ',') {
      gap.has_comma = true;
      if (!BreaksLine(gap.trivia)) gap.trivia.clear();
    } else if (is_in_comment || (c != '(' && c != ')' && c != '.')) {
      gap.trivia.push_back(c);
    }
  }
  return gap;
}

// Adds the trivia of a later gap to those that have not been written yet.
void Carry(Gap& carried, const Gap& next) {
  if (carried.has_comment && next.has_comment) {
    carried.trivia += next.trivia.substr(next.trivia.find('#'));
  } else if (!carried.has_comment && (BreaksLine(next.trivia) || !BreaksLine(carried.trivia))) {
    carried = next;
  }
}

}  // namespace

std::string Code::At(Precedence needed) const {
  return precedence < needed ? absl::StrCat("(", text, ")") : text;
}

Precedence PrecedenceOf(Op op) {
  switch (op) {
    case Op::kAdd:
    case Op::kSub:
      return Precedence::kSum;
    case Op::kMul:
    case Op::kMatMul:
    case Op::kDiv:
    case Op::kFloorDiv:
    case Op::kMod:
      return Precedence::kProduct;
    case Op::kPow:
      return Precedence::kPower;
    case Op::kLShift:
    case Op::kRShift:
      return Precedence::kShift;
    case Op::kBitOr:
      return Precedence::kBitOr;
    case Op::kBitXor:
      return Precedence::kBitXor;
    case Op::kBitAnd:
      return Precedence::kBitAnd;
    case Op::kInvert:
    case Op::kPlus:
    case Op::kMinus:
      return Precedence::kUnary;
    case Op::kNot:
      return Precedence::kNot;
    case Op::kAnd:
      return Precedence::kAnd;
    case Op::kOr:
      return Precedence::kOr;
    default:
      return Precedence::kComparison;
  }
}

Precedence PrecedenceOf(const Tree& tree, NodeId node) {
  switch (tree.kind(node)) {
    case Kind::kBinOp:
    case Kind::kUnaryOp:
    case Kind::kBoolOp:
      return PrecedenceOf(tree[node].op);
    case Kind::kCompare:
      return Precedence::kComparison;
    case Kind::kIfExp:
      return Precedence::kChoice;
    case Kind::kLambda:
      return Precedence::kLambda;
    case Kind::kAwait:
      return Precedence::kAwait;
    case Kind::kInt:
    case Kind::kFloat:
      return Precedence::kNumber;
    case Kind::kNamedExpr:
    case Kind::kYield:
    case Kind::kYieldFrom:
      return Precedence::kBare;
    case Kind::kTuple: {
      const std::span<const NodeId> items = tree.children(node);
      const bool is_enclosed = items.empty() || (tree[items.front()].begin > tree[node].begin &&
                                                 !tree[items.front()].Has(python::kParenthesized));
      return is_enclosed ? Precedence::kAtom
             : tree[tree.parent(node)].kind == Kind::kCall ||
                     tree[tree.parent(node)].kind == Kind::kKeyword
                 ? Precedence::kAtom
                 : Precedence::kBare;
    }
    default:
      return Precedence::kAtom;
  }
}

Precedence OperandPrecedence(Op op, bool is_left) {
  const Precedence own = PrecedenceOf(op);
  if (own == Precedence::kUnary || own == Precedence::kNot) return own;
  if (op == Op::kPow) return is_left ? Precedence::kAwait : Precedence::kUnary;
  return is_left && own != Precedence::kComparison ? own : Tighter(own);
}

Precedence PrecedenceAt(const Tree& tree, NodeId node) {
  if (tree[node].Has(python::kParenthesized) || PrecedenceOf(tree, node) <= Precedence::kLambda)
    return Precedence::kBare;
  const NodeId parent = tree.parent(node);
  const bool is_first = tree.child(parent, 0) == node;
  switch (tree.kind(parent)) {
    case Kind::kBinOp:
    case Kind::kUnaryOp:
    case Kind::kBoolOp:
      return OperandPrecedence(tree[parent].op, is_first);
    case Kind::kCompare:
    case Kind::kComparison:
    case Kind::kStarred:
    case Kind::kDict:
      return Precedence::kBitOr;
    case Kind::kIfExp:
      return tree.child(parent, 2) == node ? Precedence::kLambda : Precedence::kOr;
    case Kind::kComprehension:
      return Precedence::kOr;
    case Kind::kAttribute:
    case Kind::kAwait:
      return Precedence::kAtom;
    case Kind::kParameter:
    case Kind::kKeyword:
    case Kind::kAssign:
      return Precedence::kLambda;
    case Kind::kCall:
    case Kind::kSubscript:
      return is_first ? Precedence::kAtom : Precedence::kLambda;
    default:
      return Precedence::kChoice;
  }
}

bool HasOpenLineBreak(std::string_view text) {
  if (!BreaksLine(text)) return false;
  // Brackets in strings and comments would mislead the count.
  if (text.find_first_of("#'\"") != std::string_view::npos) return true;
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    if (depth == 0 && (c == '\n' || c == '\r')) return true;
  }
  return false;
}

uint32_t StatementBegin(const Tree& tree, NodeId statement) {
  const bool is_definition =
      tree.kind(statement) == Kind::kFunctionDef || tree.kind(statement) == Kind::kClassDef;
  const NodeId decorators = is_definition ? tree.child(statement, 0) : python::kNoNode;
  return tree[decorators == python::kNoNode ? statement : decorators].begin;
}

std::string TriviaBeforeDot(const Tree& tree, NodeId attribute) {
  const auto name_size = static_cast<uint32_t>(tree[attribute].name.text().size());
  return GapBetween(tree, tree[tree.child(attribute, 0)].end, tree[attribute].end - name_size)
      .trivia;
}

std::string ArgumentList(const Tree& tree, NodeId call, std::span<const PlacedArgument> arguments,
                         bool takes_receiver) {
  std::span<const NodeId> originals;
  std::vector<Gap> gaps;  // Before each original argument, and after the last.
  Gap carried;
  if (tree.kind(call) == Kind::kCall && BreaksLine(tree.text(call))) {
    originals = tree.children(call).subspan(1);
    uint32_t begin = tree[tree.child(call, 0)].end;
    for (const NodeId original : originals) {
      gaps.push_back(GapBetween(tree, begin, tree[original].begin));
      begin = tree[original].end;
    }
    gaps.push_back(GapBetween(tree, begin, tree[call].end));
  }
  std::string receiver_trivia =
      takes_receiver && !gaps.empty() ? TriviaBeforeDot(tree, tree.child(call, 0)) : "";
  if (!absl::StrContains(receiver_trivia, '#')) receiver_trivia.clear();

  // Where each argument has a line of its own, so do the new ones.
  const bool is_tall =
      originals.size() > 1 && std::all_of(gaps.begin(), gaps.end() - 1,
                                          [](const Gap& gap) { return BreaksLine(gap.trivia); });
  std::string separator = " ";
  if (is_tall) {
    const std::string& last = gaps[originals.size() - 1].trivia;
    const size_t end = last.find_last_of("\r\n");
    separator = last.substr(end > 0 && last[end] == '\n' && last[end - 1] == '\r' ? end - 1 : end);
  }

  std::string text = "(";
  size_t next = 0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (i == 1 && !receiver_trivia.empty())
      Carry(carried, {std::exchange(receiver_trivia, ""), false, true});
    const size_t place = std::ranges::find(originals, arguments[i].origin) - originals.begin();
    for (; place < originals.size() && next <= place; ++next) Carry(carried, gaps[next]);
    // A comment after an argument stays on its line.
    if (is_tall && i > 0 && !BreaksLine(carried.trivia) && next < gaps.size() &&
        gaps[next].has_comment) {
      carried = std::exchange(gaps[next], {separator, gaps[next].has_comma, false});
      if (next == originals.size()) {
        gaps[next].trivia =
            carried.trivia.substr(carried.trivia.find_first_of("\r\n", carried.trivia.rfind('#')));
        carried.trivia.replace(carried.trivia.size() - gaps[next].trivia.size(),
                               gaps[next].trivia.size(), separator);
      }
    }
    const std::string_view plain = i == 0 ? std::string_view() : separator;
    absl::StrAppend(&text, i == 0 ? "" : ",", BreaksLine(carried.trivia) ? carried.trivia : plain,
                    arguments[i].text);
    carried = {};
  }
  if (!receiver_trivia.empty()) Carry(carried, {receiver_trivia, false, true});
  for (; next < gaps.size(); ++next) {
    if (gaps[next].has_comment || next == originals.size()) Carry(carried, gaps[next]);
  }
  const bool keeps_break =
      carried.has_comment || (BreaksLine(carried.trivia) && !arguments.empty());
  const bool keeps_comma = keeps_break && gaps.back().has_comma && !arguments.empty();
  return absl::StrCat(text, keeps_comma ? "," : "", keeps_break ? carried.trivia : "", ")");
}

}  // namespace sporeport::rewrite

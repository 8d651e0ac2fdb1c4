// Operators, calls, subscripts and targets.

#include "frontend/python/grammar.h"

namespace sporeport::python {

NodeId Grammar::Yield() {
  const uint32_t begin = Skip();
  if (Accept(Tok::kFrom)) return Make(Kind::kYieldFrom, begin, {Expression()});
  return Make(Kind::kYield, begin, {StartsExpression(at_->kind) ? StarExpressions() : kNoNode});
}

NodeId Grammar::Starred(Rule operand) {
  const uint32_t begin = Skip();
  return Make(Kind::kStarred, begin, {(this->*operand)()});
}

NodeId Grammar::BareTuple(Rule element) {
  const uint32_t begin = Here();
  const NodeId first = (this->*element)();
  return At(Tok::kComma) ? BareTupleFrom(begin, first, element) : first;
}

NodeId Grammar::BareTupleFrom(uint32_t begin, NodeId first, Rule element) {
  const Mark mark = Open(begin);
  Push(first);
  while (Accept(Tok::kComma) && StartsExpression(at_->kind)) Push((this->*element)());
  return Finish(Kind::kTuple, mark);
}

NodeId Grammar::NamedExpression() {
  if (!NextIs(Tok::kWalrus) || !At(Tok::kName)) return Expression();
  const uint32_t begin = Here();
  const NodeId target = Set(NameAtom(), kStore);
  Skip();
  return Make(Kind::kNamedExpr, begin, {target, Expression()});
}

NodeId Grammar::Expression() {
  const uint32_t begin = Here();
  if (Accept(Tok::kLambda)) {
    const Descent descent(*this);
    const NodeId parameters = Parameters(Tok::kColon);
    Expect(Tok::kColon, "':'");
    return Make(Kind::kLambda, begin, {parameters, Expression()});
  }
  const NodeId body = Operation(Level::kOr);
  if (!Accept(Tok::kIf)) return body;
  const Descent descent(*this);
  const NodeId test = Operation(Level::kOr);
  Expect(Tok::kElse, "'else'");
  return Make(Kind::kIfExp, begin, {body, test, Expression()});
}

Grammar::Level Grammar::LevelOf(const Token& token) {
  if (token.op == Op::kNoOp || token.kind == Tok::kAugAssign) return Level::kNone;
  switch (token.op) {
    case Op::kOr:
      return Level::kOr;
    case Op::kAnd:
      return Level::kAnd;
    case Op::kBitOr:
      return Level::kBitOr;
    case Op::kBitXor:
      return Level::kBitXor;
    case Op::kBitAnd:
      return Level::kBitAnd;
    case Op::kLShift:
    case Op::kRShift:
      return Level::kShift;
    case Op::kAdd:
    case Op::kSub:
      return Level::kSum;
    case Op::kMul:
    case Op::kMatMul:
    case Op::kDiv:
    case Op::kFloorDiv:
    case Op::kMod:
      return Level::kTerm;
    case Op::kPow:
      return Level::kPower;
    default:
      return Level::kCompare;
  }
}

// An expression whose outermost operator is no looser than `loosest`.
NodeId Grammar::Operation(Level loosest) {
  const uint32_t begin = Here();
  NodeId left = Operand(loosest);
  for (Level level = LevelOf(*at_); level >= loosest; level = LevelOf(*at_)) {
    const Op op = at_->op;
    const auto tighter = static_cast<Level>(static_cast<int>(level) + 1);
    if (level > Level::kCompare) {
      Skip();
      const Descent descent(*this);
      const NodeId right = Operation(level == Level::kPower ? Level::kUnary : tighter);
      left = Set(Make(Kind::kBinOp, begin, {left, right}), op);
      continue;
    }
    const Mark mark = Open(begin);
    Push(left);
    if (level == Level::kCompare) {
      while (LevelOf(*at_) == level) Push(Comparison());
      left = Finish(Kind::kCompare, mark);
    } else {
      while (Accept(op == Op::kOr ? Tok::kOr : Tok::kAnd)) Push(Operation(tighter));
      left = Set(Finish(Kind::kBoolOp, mark), op);
    }
  }
  return left;
}

NodeId Grammar::Operand(Level loosest) {
  const uint32_t begin = Here();
  Op op = Op::kNoOp;
  switch (at_->kind) {
    case Tok::kNot:
      if (loosest > Level::kNot) return Fail(begin, "'not' needs parentheses here");
      op = Op::kNot;
      break;
    case Tok::kPlus:
      op = Op::kPlus;
      break;
    case Tok::kMinus:
      op = Op::kMinus;
      break;
    case Tok::kTilde:
      op = Op::kInvert;
      break;
    case Tok::kAwait:
      Skip();
      return Make(Kind::kAwait, begin, {Primary()});
    default:
      return Primary();
  }
  Skip();
  const Descent descent(*this);
  const NodeId operand = Operation(op == Op::kNot ? Level::kNot : Level::kUnary);
  return Set(Make(Kind::kUnaryOp, begin, {operand}), op);
}

NodeId Grammar::Comparison() {
  Op op = at_->op;
  const uint32_t begin = Skip();
  if (op == Op::kNotIn) Expect(Tok::kIn, "'in'");
  if (op == Op::kIs && Accept(Tok::kNot)) op = Op::kIsNot;
  return Set(Make(Kind::kComparison, begin, {BitOr()}), op);
}

NodeId Grammar::Primary() {
  const uint32_t begin = Here();
  NodeId value = Atom();
  while (true) {
    if (Accept(Tok::kDot)) {
      value = Attribute(begin, value);
    } else if (At(Tok::kLeftParen)) {
      const Mark mark = Open(begin);
      Push(value);
      PushArguments(/*is_call=*/true);
      value = Finish(Kind::kCall, mark);
    } else if (Accept(Tok::kLeftBracket)) {
      const NodeId index = Index();
      Close(Tok::kRightBracket);
      value = Make(Kind::kSubscript, begin, {value, index});
    } else {
      return value;
    }
  }
}

NodeId Grammar::Attribute(uint32_t begin, NodeId value) {
  const Name name = ExpectName();
  return Set(Make(Kind::kAttribute, begin, {value}), name);
}

void Grammar::PushArguments(bool is_call) {
  const Mark mark = Open(Skip());
  if (Accept(Tok::kRightParen)) return;
  bool after_keyword = false;
  bool after_mapping = false;
  do {
    const uint32_t begin = Here();
    if (NextIs(Tok::kEqual) && At(Tok::kName)) {
      const Name name = ExpectName();
      Skip();
      Push(Set(Make(Kind::kKeyword, begin, {Expression()}), name));
      after_keyword = true;
    } else if (Accept(Tok::kDoubleStar)) {
      Push(Make(Kind::kKeyword, begin, {Expression()}));
      after_keyword = after_mapping = true;
    } else if (At(Tok::kStar)) {
      Push(Starred(&Grammar::Expression));
      if (after_mapping) Fail(begin, "a '*' argument follows a '**' argument");
    } else {
      Push(NamedExpression());
      if (At(Tok::kEqual)) Fail(begin, "an argument's keyword must be a plain name");
      if (after_keyword) Fail(begin, "a positional argument follows a keyword argument");
      if (AtComprehension()) {
        const bool is_first = pending_.size() == mark.pending + 1;
        PushComprehensions(pending_.back());
        if (!is_call || !is_first || At(Tok::kComma)) {
          Fail(begin, "this generator expression needs its own parentheses");
        }
        Close(Tok::kRightParen);
        return Push(Finish(Kind::kGenerator, mark));
      }
    }
  } while (MoreBefore(Tok::kRightParen));
  Close(Tok::kRightParen);
}

NodeId Grammar::Index() {
  const Mark mark = Open(Here());
  const NodeId first = Slice();
  if (!At(Tok::kComma) && KindOf(first) != Kind::kStarred) return first;
  Push(first);
  while (MoreBefore(Tok::kRightBracket)) Push(Slice());
  return Finish(Kind::kTuple, mark);
}

NodeId Grammar::Slice() {
  if (At(Tok::kStar)) return Starred(&Grammar::Expression);
  const uint32_t begin = Here();
  const NodeId lower = At(Tok::kColon) ? kNoNode : NamedExpression();
  if (IsBareWalrus(lower) || !Accept(Tok::kColon)) return lower;
  const NodeId upper = StartsExpression(at_->kind) ? Expression() : kNoNode;
  const NodeId step = Accept(Tok::kColon) && StartsExpression(at_->kind) ? Expression() : kNoNode;
  return Make(Kind::kSlice, begin, {lower, upper, step});
}

// Targets are parsed as expressions, and checked here once it is known what they are.
NodeId Grammar::MarkTarget(NodeId target, Flag flag) {
  const Node& node = nodes_[target];
  switch (node.kind) {
    case Kind::kStarred:
      if (flag == kDel) break;
      [[fallthrough]];
    case Kind::kTuple:
    case Kind::kList:
      for (uint32_t i = 0; i < node.child_count; ++i) {
        MarkTarget(children_[node.first_child + i], flag);
      }
      [[fallthrough]];
    case Kind::kName:
    case Kind::kAttribute:
    case Kind::kSubscript:
      return Set(target, flag);
    default:
      break;
  }
  return FailAt(target, flag == kDel ? "only a name, attribute or subscript can be deleted"
                                     : "only a name, attribute or subscript can be assigned to");
}

}  // namespace sporeport::python

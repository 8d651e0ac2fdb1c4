// The match statement.

#include "frontend/python/grammar.h"

namespace sporeport::python {

// `match` is a keyword only on a line that ends with a colon, which no simple statement does.
bool Grammar::AtMatchStatement() const {
  if (!AtWord("match")) return false;
  const Token* last = at_;
  while (last[1].kind > Tok::kNewline) ++last;
  return last->kind == Tok::kColon;
}

NodeId Grammar::Match() {
  const Mark mark = Open(Skip());
  const NodeId subject = BareTuple(&Grammar::StarNamedExpression);
  if (KindOf(subject) == Kind::kStarred) FailAt(subject, "a starred subject needs a comma");
  Push(subject);
  Expect(Tok::kColon, "':'");
  Expect(Tok::kNewline, "the end of the line");
  Expect(Tok::kIndent, "an indented block");
  do {
    Push(MatchCase());
  } while (!At(Tok::kEnd) && !Accept(Tok::kDedent));
  return Finish(Kind::kMatch, mark);
}

NodeId Grammar::MatchCase() {
  if (!AtWord("case")) return FailExpecting("'case'");
  const uint32_t begin = Skip();
  const Mark mark = Open(Here());
  NodeId pattern = StarPattern();
  if (At(Tok::kComma)) {
    Push(pattern);
    while (MoreBefore(Tok::kColon) && !At(Tok::kIf)) Push(StarPattern());
    pattern = Finish(Kind::kMatchSequence, mark);
  }
  if (KindOf(pattern) == Kind::kMatchStar) FailAt(pattern, "a starred pattern needs a comma here");
  return Make(Kind::kMatchCase, begin,
              {pattern, Accept(Tok::kIf) ? NamedExpression() : kNoNode, Block()});
}

NodeId Grammar::StarPattern() {
  const uint32_t begin = Here();
  if (!Accept(Tok::kStar)) return Pattern();
  if (!AtWord("_")) return Make(Kind::kMatchStar, begin, {Identifier()});
  Skip();
  return Make(Kind::kMatchStar, begin, {kNoNode});
}

NodeId Grammar::Pattern() {
  const Mark mark = Open(Here());
  NodeId pattern = ClosedPattern();
  if (At(Tok::kPipe)) {
    Push(pattern);
    while (Accept(Tok::kPipe)) Push(ClosedPattern());
    pattern = Finish(Kind::kMatchOr, mark);
  }
  return Accept(Tok::kAs) ? Make(Kind::kMatchAs, mark.begin, {pattern, Capture()}) : pattern;
}

NodeId Grammar::ClosedPattern() {
  const uint32_t begin = Here();
  if (At(Tok::kLeftParen)) return SequencePattern(Tok::kRightParen);
  if (At(Tok::kLeftBracket)) return SequencePattern(Tok::kRightBracket);
  if (At(Tok::kLeftBrace)) return MappingPattern();
  if (AtWord("_")) return Make(Kind::kMatchAs, Skip(), {kNoNode, kNoNode});
  const bool is_name = At(Tok::kName);
  if (is_name && !NextIs(Tok::kDot) && !NextIs(Tok::kLeftParen)) {
    return Make(Kind::kMatchAs, begin, {kNoNode, Identifier()});
  }
  const NodeId value = PatternValue();
  if (is_name && At(Tok::kLeftParen)) return ClassPattern(value);
  return Make(Kind::kMatchValue, begin, {value});
}

// Also a pattern in grouping parentheses.
NodeId Grammar::SequencePattern(Tok closer) {
  const Mark mark = Open(Skip());
  if (!At(closer)) {
    const NodeId first = StarPattern();
    if (Accept(Tok::kRightParen)) {
      if (KindOf(first) == Kind::kMatchStar) FailAt(first, "a starred pattern needs a comma here");
      return Set(first, kParenthesized);
    }
    Push(first);
    while (MoreBefore(closer)) Push(StarPattern());
  }
  Close(closer);
  return Finish(Kind::kMatchSequence, mark);
}

NodeId Grammar::MappingPattern() {
  const Mark mark = Open(Skip());
  NodeId rest = kNoNode;
  for (bool more = !At(Tok::kRightBrace); more; more = MoreBefore(Tok::kRightBrace)) {
    if (rest != kNoNode) FailAt(rest, "a '**' pattern must be last");
    if (Accept(Tok::kDoubleStar)) {
      rest = Capture();
      continue;
    }
    const NodeId key = PatternValue();
    if (KindOf(key) == Kind::kName) FailAt(key, "a key must be a literal or a dotted name");
    Push(key);
    Expect(Tok::kColon, "':'");
    Push(Pattern());
  }
  Close(Tok::kRightBrace);
  return Make(Kind::kMatchMapping, mark.begin, {FinishGroup(mark), rest});
}

NodeId Grammar::ClassPattern(NodeId type) {
  const Mark mark = Open(nodes_[type].begin);
  Push(type);
  Skip();
  for (bool more = !At(Tok::kRightParen); more; more = MoreBefore(Tok::kRightParen)) {
    const uint32_t begin = Here();
    if (At(Tok::kName) && NextIs(Tok::kEqual)) {
      const Name name = ExpectName();
      Skip();
      Push(Set(Make(Kind::kKeyword, begin, {Pattern()}), name));
    } else if (KindOf(pending_.back()) == Kind::kKeyword) {
      Fail(begin, "a positional pattern follows a keyword pattern");
    } else {
      Push(Pattern());
    }
  }
  Close(Tok::kRightParen);
  return Finish(Kind::kMatchClass, mark);
}

// A literal, or a name that may be dotted.
NodeId Grammar::PatternValue() {
  const uint32_t begin = Here();
  if (At(Tok::kName)) {
    NodeId value = NameAtom();
    while (Accept(Tok::kDot)) value = Attribute(begin, value);
    return value;
  }
  const bool is_negative = Accept(Tok::kMinus);
  const bool is_real = At(Tok::kInt) || At(Tok::kFloat);
  const bool is_other_literal = at_->kind >= Tok::kString && at_->kind <= Tok::kNone;
  if (!is_real && !At(Tok::kImaginary) && (is_negative || !is_other_literal)) {
    return FailExpecting("a pattern");
  }
  NodeId value = Atom();
  if (is_negative) value = Set(Make(Kind::kUnaryOp, begin, {value}), Op::kMinus);
  if (!is_real || !(At(Tok::kPlus) || At(Tok::kMinus))) return value;

  const Op op = at_->op;
  Skip();
  if (!At(Tok::kImaginary)) return FailExpecting("an imaginary number");
  return Set(Make(Kind::kBinOp, begin, {value, Atom()}), op);
}

NodeId Grammar::Capture() {
  return AtWord("_") ? Fail(Here(), "'_' cannot capture here") : Identifier();
}

}  // namespace sporeport::python

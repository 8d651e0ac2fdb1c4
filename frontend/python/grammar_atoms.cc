// Names, literals, displays and comprehensions.

#include "frontend/python/grammar.h"

namespace sporeport::python {
namespace {

// The node that a string token makes, or kAbsent for another token.
Kind StringKind(Tok token) {
  switch (token) {
    case Tok::kString:
      return Kind::kString;
    case Tok::kBytes:
      return Kind::kBytes;
    case Tok::kFStringStart:
      return Kind::kFString;
    case Tok::kTemplateStart:
      return Kind::kTemplateString;
    default:
      return Kind::kAbsent;
  }
}

bool IsText(Kind kind) { return kind == Kind::kString || kind == Kind::kFString; }

}  // namespace

NodeId Grammar::Atom() {
  switch (at_->kind) {
    case Tok::kName:
      return NameAtom();
    case Tok::kInt:
      return Leaf(Kind::kInt);
    case Tok::kFloat:
      return Leaf(Kind::kFloat);
    case Tok::kImaginary:
      return Leaf(Kind::kImaginary);
    case Tok::kTrue:
      return Leaf(Kind::kTrue);
    case Tok::kFalse:
      return Leaf(Kind::kFalse);
    case Tok::kNone:
      return Leaf(Kind::kNone);
    case Tok::kEllipsis:
      return Leaf(Kind::kEllipsis);
    case Tok::kString:
    case Tok::kBytes:
    case Tok::kFStringStart:
    case Tok::kTemplateStart:
      return Strings();
    case Tok::kLeftParen:
      return Parenthesized();
    case Tok::kLeftBrace:
      return Braces();
    case Tok::kLeftBracket: {
      const Mark mark = Open(Skip());
      if (Accept(Tok::kRightBracket)) return Finish(Kind::kList, mark);
      Push(StarNamedExpression());
      return Display(mark, Kind::kList, Kind::kListComp, Tok::kRightBracket);
    }
    default:
      return FailExpecting("an expression");
  }
}

NodeId Grammar::NameAtom() {
  const Name name(Text(*at_));
  return Set(Leaf(Kind::kName), name);
}

NodeId Grammar::Parenthesized() {
  const Mark mark = Open(Skip());
  if (Accept(Tok::kRightParen)) return Finish(Kind::kTuple, mark);
  const bool is_yield = At(Tok::kYield);
  const NodeId first = is_yield ? Yield() : StarNamedExpression();
  if (is_yield || At(Tok::kRightParen)) {
    if (KindOf(first) == Kind::kStarred) FailAt(first, "a starred expression needs a comma here");
    Expect(Tok::kRightParen, "')'");
    return Set(first, kParenthesized);
  }
  Push(first);
  return Display(mark, Kind::kTuple, Kind::kGenerator, Tok::kRightParen);
}

NodeId Grammar::Braces() {
  const Mark mark = Open(Skip());
  if (Accept(Tok::kRightBrace)) return Finish(Kind::kDict, mark);
  Kind kind = Kind::kDict;
  do {
    const bool is_first = pending_.size() == mark.pending;
    if (Accept(Tok::kDoubleStar)) {
      Push(kNoNode);
      Push(BitOr());
      continue;
    }
    const NodeId key = is_first ? StarNamedExpression() : Expression();
    Push(key);
    if (is_first && (!At(Tok::kColon) || KindOf(key) == Kind::kStarred || IsBareWalrus(key))) {
      return Display(mark, Kind::kSet, Kind::kSetComp, Tok::kRightBrace);
    }
    Expect(Tok::kColon, "':'");
    Push(Expression());
    if (is_first && AtComprehension()) {
      PushComprehensions(key);
      kind = Kind::kDictComp;
    }
  } while (kind == Kind::kDict && MoreBefore(Tok::kRightBrace));
  kind == Kind::kDict ? Close(Tok::kRightBrace) : Expect(Tok::kRightBrace, "'}'");
  return Finish(kind, mark);
}

NodeId Grammar::Display(Mark mark, Kind plain, Kind comprehension, Tok closer) {
  if (AtComprehension()) {
    PushComprehensions(pending_.back());
    Expect(closer, "the end of the comprehension");
    return Finish(comprehension, mark);
  }
  while (MoreBefore(closer)) Push(StarNamedExpression());
  Close(closer);
  return Finish(plain, mark);
}

void Grammar::PushComprehensions(NodeId element) {
  if (KindOf(element) == Kind::kStarred) FailAt(element, "a comprehension cannot unpack with '*'");
  while (AtComprehension()) {
    const Mark mark = Open(Here());
    const bool is_async = Accept(Tok::kAsync);
    Expect(Tok::kFor, "'for'");
    Push(MarkTarget(BareTuple(&Grammar::Target), kStore));
    Expect(Tok::kIn, "'in'");
    do {
      Push(Operation(Level::kOr));
    } while (Accept(Tok::kIf));
    Push(Set(Finish(Kind::kComprehension, mark), kAsync, is_async));
  }
}

NodeId Grammar::Strings() {
  const Mark mark = Open(Here());
  Kind whole = StringKind(at_->kind);
  for (Kind part = whole; part != Kind::kAbsent; part = StringKind(at_->kind)) {
    if (part != whole) {
      if (!IsText(part) || !IsText(whole)) {
        return Fail(Here(), "bytes and t-strings can be joined only to their own kind");
      }
      whole = Kind::kFString;
    }
    Skip();
    if (part == Kind::kFString || part == Kind::kTemplateString) {
      while (At(Tok::kLeftBrace)) Push(Field());
      Expect(Tok::kStringEnd, "the end of the string");
    }
  }
  return Finish(whole, mark);
}

NodeId Grammar::Field() {
  const uint32_t begin = Skip();
  const NodeId value = AssignedValue();
  const bool is_debug = Accept(Tok::kEqual);
  const bool is_converted = Accept(Tok::kExclaim);
  if (is_converted) {
    if (Here() != at_[-1].end || !(AtWord("r") || AtWord("s") || AtWord("a"))) {
      return Fail(at_[-1].begin, "the conversion must be !r, !s or !a");
    }
    Skip();
  }
  NodeId specification = kNoNode;
  if (At(Tok::kSpecColon)) {
    const Mark mark = Open(Skip());
    while (At(Tok::kLeftBrace)) Push(Field());
    specification = Finish(Kind::kFormatSpec, mark);
    nodes_[specification].end = Here();
  }
  Expect(Tok::kRightBrace, "'}'");
  const NodeId field = Make(Kind::kField, begin, {value, specification});
  return Set(Set(field, kDebugField, is_debug), kConverted, is_converted);
}

}  // namespace sporeport::python

// Statements that fit on one line.

#include <string>

#include "frontend/python/grammar.h"

namespace sporeport::python {
namespace {

bool IsSingleTarget(Kind kind) {
  return kind == Kind::kName || kind == Kind::kAttribute || kind == Kind::kSubscript;
}

bool HasTrailer(Kind kind) {
  return kind == Kind::kAttribute || kind == Kind::kSubscript || kind == Kind::kCall;
}

}  // namespace

void Grammar::PushStatement() {
  if (At(Tok::kIndent)) {
    Fail(Here(), "unexpected indentation");
  } else if (const NodeId compound = CompoundStatement(); compound != kNoNode) {
    Push(compound);
  } else {
    PushSimpleStatements();
  }
}

void Grammar::PushSimpleStatements() {
  do {
    Push(SimpleStatement());
  } while (Accept(Tok::kSemicolon) && !At(Tok::kNewline));
  if (Accept(Tok::kNewline)) return;
  if (StartsExpression(at_->kind) && Text(at_[-1]) == "print") {
    Fail(at_[-1].begin, "print without parentheses is Python 2");
  }
  FailExpecting("the end of the statement");
}

NodeId Grammar::SimpleStatement() {
  const uint32_t begin = Here();
  switch (at_->kind) {
    case Tok::kPass:
      return Leaf(Kind::kPass);
    case Tok::kBreak:
      return Leaf(Kind::kBreak);
    case Tok::kContinue:
      return Leaf(Kind::kContinue);
    case Tok::kReturn:
      Skip();
      return Make(Kind::kReturn, begin,
                  {StartsExpression(at_->kind) ? StarExpressions() : kNoNode});
    case Tok::kRaise:
      Skip();
      if (!StartsExpression(at_->kind)) return Make(Kind::kRaise, begin, {kNoNode, kNoNode});
      return Make(Kind::kRaise, begin, {Expression(), Accept(Tok::kFrom) ? Expression() : kNoNode});
    case Tok::kAssert:
      Skip();
      return Make(Kind::kAssert, begin,
                  {Expression(), Accept(Tok::kComma) ? Expression() : kNoNode});
    case Tok::kDel:
      return Delete();
    case Tok::kGlobal:
      return Declaration(Kind::kGlobal);
    case Tok::kNonlocal:
      return Declaration(Kind::kNonlocal);
    case Tok::kImport:
      return Import();
    case Tok::kFrom:
      return ImportFrom();
    default:
      return NextIs(Tok::kName) && AtWord("type") ? TypeAlias() : AssignmentOrExpression();
  }
}

NodeId Grammar::AssignmentOrExpression() {
  const Mark mark = Open(Here());
  NodeId last = AssignedValue();
  if (At(Tok::kEqual)) {
    while (Accept(Tok::kEqual)) {
      Push(MarkTarget(last, kStore));
      last = AssignedValue();
    }
    Push(last);
    return Finish(Kind::kAssign, mark);
  }
  if (!At(Tok::kAugAssign) && !At(Tok::kColon)) {
    return Make(Kind::kExprStatement, mark.begin, {last});
  }

  if (!IsSingleTarget(KindOf(last))) {
    return FailAt(last, "the target must be one name, attribute or subscript");
  }
  Set(last, kStore);
  if (Accept(Tok::kColon)) {
    // CPython reads `(a).b: int` as the target `(a)` followed by something else, and rejects it.
    NodeId first = last;
    while (nodes_[first].begin == mark.begin && HasTrailer(KindOf(first))) {
      first = children_[nodes_[first].first_child];
    }
    if (first != last && nodes_[first].Has(kParenthesized) && IsSingleTarget(KindOf(first))) {
      return Fail(mark.begin, "remove the parentheses from the annotated target");
    }
    return Make(Kind::kAnnAssign, mark.begin,
                {last, Expression(), Accept(Tok::kEqual) ? AssignedValue() : kNoNode});
  }
  const Op op = at_->op;
  Skip();
  return Set(Make(Kind::kAugAssign, mark.begin, {last, AssignedValue()}), op);
}

NodeId Grammar::Delete() {
  const Mark mark = Open(Skip());
  do {
    Push(MarkTarget(Target(), kDel));
  } while (Accept(Tok::kComma) && StartsExpression(at_->kind));
  return Finish(Kind::kDelete, mark);
}

NodeId Grammar::Declaration(Kind kind) {
  const Mark mark = Open(Skip());
  do {
    Push(Identifier());
  } while (Accept(Tok::kComma));
  return Finish(kind, mark);
}

NodeId Grammar::TypeAlias() {
  const uint32_t begin = Skip();
  const NodeId name = Set(NameAtom(), kStore);
  const NodeId parameters = TypeParameters();
  Expect(Tok::kEqual, "'='");
  return Make(Kind::kTypeAlias, begin, {name, parameters, Expression()});
}

NodeId Grammar::Import() {
  const Mark mark = Open(Skip());
  do {
    const uint32_t begin = Here();
    Push(Alias(Name(DottedName()), begin));
  } while (Accept(Tok::kComma));
  return Finish(Kind::kImport, mark);
}

NodeId Grammar::ImportFrom() {
  const Mark mark = Open(Skip());
  std::string module;
  while (At(Tok::kDot) || At(Tok::kEllipsis)) module += Text(*at_++);
  if (module.empty() || !At(Tok::kImport)) module += DottedName();
  Expect(Tok::kImport, "'import'");

  if (At(Tok::kStar)) {
    Push(Set(Make(Kind::kAlias, Skip(), {kNoNode}), Name("*")));
  } else {
    const bool is_parenthesized = Accept(Tok::kLeftParen);
    do {
      const uint32_t begin = Here();
      Push(Alias(ExpectName(), begin));
    } while (MoreBefore(Tok::kRightParen));
    if (is_parenthesized) Close(Tok::kRightParen);
  }
  return Set(Finish(Kind::kImportFrom, mark), Name(module));
}

NodeId Grammar::Alias(Name name, uint32_t begin) {
  return Set(Make(Kind::kAlias, begin, {AsName()}), name);
}

std::string Grammar::DottedName() {
  std::string name(ExpectWord());
  while (Accept(Tok::kDot)) name.append(".").append(ExpectWord());
  return name;
}

NodeId Grammar::Identifier() {
  const uint32_t begin = Here();
  const Name name = ExpectName();
  return Set(Make(Kind::kIdentifier, begin), name);
}

}  // namespace sporeport::python

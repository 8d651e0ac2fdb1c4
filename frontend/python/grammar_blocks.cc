// Statements that have a block, and the parameters of definitions.

#include <span>

#include "frontend/python/grammar.h"

namespace sporeport::python {

// Gives kNoNode, and consumes nothing, if the statement is a simple one.
NodeId Grammar::CompoundStatement() {
  const uint32_t begin = Here();
  switch (at_->kind) {
    case Tok::kIf:
      return If();
    case Tok::kWhile:
      Skip();
      return Make(Kind::kWhile, begin, {NamedExpression(), Block(), ElseBlock()});
    case Tok::kFor:
      return For(begin);
    case Tok::kWith:
      return With(begin);
    case Tok::kTry:
      return Try();
    case Tok::kAt:
    case Tok::kDef:
    case Tok::kClass:
      return Definition();
    case Tok::kAsync:
      if (!NextIs(Tok::kFor) && !NextIs(Tok::kWith)) return Definition();
      Skip();
      return Set(At(Tok::kFor) ? For(begin) : With(begin), kAsync);
    default:
      return AtMatchStatement() ? Match() : kNoNode;
  }
}

NodeId Grammar::Block() {
  Expect(Tok::kColon, "':'");
  const Mark mark = Open(Here());
  if (Accept(Tok::kNewline)) {
    Expect(Tok::kIndent, "an indented block");
    while (!At(Tok::kEnd) && !Accept(Tok::kDedent)) PushStatement();
  } else {
    PushSimpleStatements();
  }
  return FinishGroup(mark);
}

// A loop and not a recursion, as chains of `elif` can be long.
NodeId Grammar::If() {
  const uint32_t outermost = Open(Here()).pending;
  do {
    Push(Skip());  // Not a node: the branch's start waits here, below its test and its block.
    Push(NamedExpression());
    Push(Block());
  } while (At(Tok::kElif));

  NodeId otherwise = ElseBlock();
  while (true) {
    const NodeId* branch = &pending_.back() - 2;
    const NodeId statement = Make(Kind::kIf, branch[0], {branch[1], branch[2], otherwise});
    pending_.resize(pending_.size() - 3);
    if (pending_.size() == outermost) return statement;
    otherwise = Make(Kind::kGroup, nodes_[statement].begin, {statement});
  }
}

NodeId Grammar::For(uint32_t begin) {
  Skip();
  const NodeId target = MarkTarget(BareTuple(&Grammar::Target), kStore);
  Expect(Tok::kIn, "'in'");
  return Make(Kind::kFor, begin, {target, StarExpressions(), Block(), ElseBlock()});
}

NodeId Grammar::With(uint32_t begin) {
  Skip();
  const Mark items = Open(Here());
  if (!At(Tok::kLeftParen) || !TryParenthesizedWithItems()) {
    do {
      Push(WithItem());
    } while (Accept(Tok::kComma));
  }
  return Make(Kind::kWith, begin, {FinishGroup(items), Block()});
}

// The parenthesis may also open the first item's expression, in which case all is undone.
bool Grammar::TryParenthesizedWithItems() {
  const Token* start = at_;
  const size_t nodes = nodes_.size();
  const size_t children = children_.size();
  const size_t pending = pending_.size();

  Skip();
  bool has_target = false;  // No expression contains `as`, so the first one settles the matter.
  do {
    Push(WithItem());
    has_target = has_target || children_.back() != kNoNode;
  } while (MoreBefore(Tok::kRightParen));
  Close(Tok::kRightParen);
  if (has_target || At(Tok::kColon)) return true;

  at_ = start;
  error_.reset();
  nodes_.resize(nodes);
  children_.resize(children);
  pending_.resize(pending);
  return false;
}

NodeId Grammar::WithItem() {
  const uint32_t begin = Here();
  return Make(Kind::kWithItem, begin,
              {Expression(), Accept(Tok::kAs) ? MarkTarget(Target(), kStore) : kNoNode});
}

NodeId Grammar::Try() {
  const uint32_t begin = Skip();
  const NodeId body = Block();
  const bool has_star = At(Tok::kExcept) && NextIs(Tok::kStar);
  const Mark mark = Open(Here());
  while (At(Tok::kExcept)) {
    const uint32_t handler = Skip();
    if (Accept(Tok::kStar) != has_star) Fail(handler, "one try cannot mix except and except*");
    NodeId type = kNoNode;
    const uint32_t type_begin = Here();
    if (has_star || !At(Tok::kColon)) {
      type = Expression();
      if (At(Tok::kComma)) {
        type = BareTupleFrom(type_begin, type, &Grammar::Expression);
        if (At(Tok::kAs)) FailAt(type, "several exception types need parentheses before 'as'");
      }
    }
    Push(Make(Kind::kExceptHandler, handler, {type, AsName(), Block()}));
  }
  const NodeId handlers = FinishGroup(mark);
  if (handlers == kNoNode && !At(Tok::kFinally)) FailExpecting("'except' or 'finally'");
  const NodeId statement = Make(
      Kind::kTry, begin, {body, handlers, ElseBlock(), Accept(Tok::kFinally) ? Block() : kNoNode});
  return Set(statement, kExceptStar, has_star);
}

NodeId Grammar::Definition() {
  const Mark mark = Open(Here());
  while (Accept(Tok::kAt)) {
    Push(NamedExpression());
    Expect(Tok::kNewline, "the end of the decorator");
  }
  const NodeId decorators = FinishGroup(mark);
  if (At(Tok::kClass)) return ClassDef(decorators);
  const uint32_t begin = Here();
  const bool is_async = Accept(Tok::kAsync);
  return Set(FunctionDef(begin, decorators), kAsync, is_async);
}

NodeId Grammar::FunctionDef(uint32_t begin, NodeId decorators) {
  Expect(Tok::kDef, "a definition");
  const Name name = ExpectName();
  const NodeId type_parameters = TypeParameters();
  Expect(Tok::kLeftParen, "'('");
  const NodeId parameters = Parameters(Tok::kRightParen);
  Close(Tok::kRightParen);
  const NodeId returns = Accept(Tok::kArrow) ? Expression() : kNoNode;
  return Set(
      Make(Kind::kFunctionDef, begin, {decorators, type_parameters, parameters, returns, Block()}),
      name);
}

NodeId Grammar::ClassDef(NodeId decorators) {
  const uint32_t begin = Skip();
  const Name name = ExpectName();
  const NodeId type_parameters = TypeParameters();
  const Mark arguments = Open(Here());
  if (At(Tok::kLeftParen)) PushArguments(/*is_call=*/false);
  return Set(
      Make(Kind::kClassDef, begin, {decorators, type_parameters, FinishGroup(arguments), Block()}),
      name);
}

NodeId Grammar::Parameters(Tok closer) {
  const Mark mark = Open(Here());
  if (At(closer)) return kNoNode;
  Op plain = Op::kPositional;
  bool after_slash = false;
  bool after_default = false;
  do {
    const uint32_t begin = Here();
    if (Accept(Tok::kSlash)) {
      if (after_slash || plain != Op::kPositional || pending_.size() == mark.pending) {
        Fail(begin, "'/' can come only once, after a parameter and before '*'");
      }
      after_slash = true;
      for (const NodeId id : std::span(pending_).subspan(mark.pending))
        Set(id, Op::kPositionalOnly);
      continue;
    }

    const Op op = ParameterStars(plain);
    if (op == Op::kVarPositional) {
      if (plain == Op::kKeywordOnly) Fail(begin, "'*' can come only once");
      plain = Op::kKeywordOnly;
      if (At(Tok::kComma) && NextIs(Tok::kName)) continue;
      if (!At(Tok::kName)) Fail(begin, "a named parameter must follow '*'");
    }
    Push(Parameter(op, /*is_annotated=*/closer == Tok::kRightParen));

    const bool has_default = children_.back() != kNoNode;
    if (has_default && op != plain) Fail(begin, "a starred parameter cannot have a default");
    if (op == Op::kPositional && after_default && !has_default) {
      Fail(begin, "a parameter without a default follows one with a default");
    }
    after_default = has_default;
    if (op == Op::kVarKeyword && MoreBefore(closer)) Fail(begin, "a '**' parameter must be last");
  } while (MoreBefore(closer));
  return FinishGroup(mark);
}

Op Grammar::ParameterStars(Op otherwise) {
  if (Accept(Tok::kStar)) return Op::kVarPositional;
  return Accept(Tok::kDoubleStar) ? Op::kVarKeyword : otherwise;
}

NodeId Grammar::Parameter(Op op, bool is_annotated) {
  const uint32_t begin = Here();
  const Name name = ExpectName();
  NodeId annotation = kNoNode;
  if (is_annotated && Accept(Tok::kColon)) {
    annotation = op == Op::kVarPositional ? StarExpression() : Expression();
  }
  const NodeId value = Accept(Tok::kEqual) ? Expression() : kNoNode;
  return Set(Set(Make(Kind::kParameter, begin, {annotation, value}), name), op);
}

NodeId Grammar::TypeParameters() {
  const Mark mark = Open(Here());
  if (!Accept(Tok::kLeftBracket)) return kNoNode;
  do {
    Push(TypeParameter());
  } while (MoreBefore(Tok::kRightBracket));
  Close(Tok::kRightBracket);
  return FinishGroup(mark);
}

NodeId Grammar::TypeParameter() {
  const uint32_t begin = Here();
  const Op op = ParameterStars(Op::kPositional);
  const Name name = ExpectName();
  const NodeId bound = op == Op::kPositional && Accept(Tok::kColon) ? Expression() : kNoNode;
  NodeId value = kNoNode;
  if (Accept(Tok::kEqual)) value = op == Op::kVarPositional ? StarExpression() : Expression();
  return Set(Set(Make(Kind::kTypeParameter, begin, {bound, value}), name), op);
}

}  // namespace sporeport::python

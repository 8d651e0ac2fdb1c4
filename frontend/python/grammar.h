#ifndef SPOREPORT_FRONTEND_PYTHON_GRAMMAR_H_
#define SPOREPORT_FRONTEND_PYTHON_GRAMMAR_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/name.h"
#include "core/source.h"
#include "frontend/python/ast.h"
#include "frontend/python/lexer.h"
#include "frontend/python/token.h"

namespace sporeport::python {

// Recursive descent with one method for each rule. Only `with (` is ever parsed twice.
//
// The first error is kept and puts the cursor on kEnd. No rule consumes that token, so they all
// return at once without checks of their own, and the nodes that they still build are thrown away.
class Grammar {
 public:
  static std::variant<Tree, SyntaxError> Run(const Source& source);

 private:
  // From the loosest to the tightest.
  // clang-format off
  enum class Level : uint8_t {
    kNone, kOr, kAnd, kNot, kCompare, kBitOr, kBitXor, kBitAnd, kShift, kSum, kTerm, kUnary, kPower,
  };
  // clang-format on

  // The start of a node whose children are being pushed.
  struct Mark {
    uint32_t begin = 0;
    uint32_t pending = 0;
  };

  // Counts one level of a recursion that the lexer's limits do not bound.
  class Descent {
   public:
    explicit Descent(Grammar& grammar);
    ~Descent() { --grammar_.depth_; }

   private:
    Grammar& grammar_;
  };

  using Rule = NodeId (Grammar::*)();

  explicit Grammar(const Source& source);

  // grammar_statements.cc
  void PushStatement();
  void PushSimpleStatements();
  NodeId SimpleStatement();
  NodeId AssignmentOrExpression();
  NodeId Delete();
  NodeId Declaration(Kind kind);
  NodeId TypeAlias();
  NodeId Import();
  NodeId ImportFrom();
  NodeId Alias(Name name, uint32_t begin);
  std::string DottedName();
  NodeId Identifier();
  NodeId AsName() { return Accept(Tok::kAs) ? Identifier() : kNoNode; }

  // grammar_blocks.cc
  NodeId CompoundStatement();
  NodeId Block();
  NodeId ElseBlock() { return Accept(Tok::kElse) ? Block() : kNoNode; }
  NodeId If();
  NodeId For(uint32_t begin);
  NodeId With(uint32_t begin);
  bool TryParenthesizedWithItems();
  NodeId WithItem();
  NodeId Try();
  NodeId Definition();
  NodeId FunctionDef(uint32_t begin, NodeId decorators);
  NodeId ClassDef(NodeId decorators);
  NodeId Parameters(Tok closer);
  NodeId Parameter(Op op, bool is_annotated);
  NodeId TypeParameters();
  NodeId TypeParameter();
  // Consumes `*` or `**`, and tells which kind of parameter follows.
  Op ParameterStars(Op otherwise);

  // grammar_expressions.cc
  NodeId AssignedValue() { return At(Tok::kYield) ? Yield() : StarExpressions(); }
  NodeId Yield();
  NodeId StarExpressions() { return BareTuple(&Grammar::StarExpression); }
  NodeId StarExpression() { return At(Tok::kStar) ? Starred(&Grammar::BitOr) : Expression(); }
  NodeId StarNamedExpression() {
    return At(Tok::kStar) ? Starred(&Grammar::BitOr) : NamedExpression();
  }
  NodeId Starred(Rule operand);
  // One element, or a tuple without parentheses if a comma follows it.
  NodeId BareTuple(Rule element);
  NodeId BareTupleFrom(uint32_t begin, NodeId first, Rule element);
  NodeId NamedExpression();
  NodeId Expression();
  NodeId BitOr() { return Operation(Level::kBitOr); }
  static Level LevelOf(const Token& token);
  NodeId Operation(Level loosest);
  NodeId Operand(Level loosest);
  NodeId Comparison();
  NodeId Primary();
  NodeId Attribute(uint32_t begin, NodeId value);
  void PushArguments(bool is_call);
  NodeId Index();
  NodeId Slice();
  NodeId Target() { return At(Tok::kStar) ? Starred(&Grammar::BitOr) : BitOr(); }
  NodeId MarkTarget(NodeId target, Flag flag);

  // grammar_atoms.cc
  NodeId Atom();
  NodeId NameAtom();
  NodeId Parenthesized();
  NodeId Braces();
  // The rest of a display whose first element is pushed, up to and including `closer`.
  NodeId Display(Mark mark, Kind plain, Kind comprehension, Tok closer);
  bool AtComprehension() const { return At(Tok::kFor) || At(Tok::kAsync); }
  void PushComprehensions(NodeId element);
  NodeId Strings();
  NodeId Field();

  // grammar_patterns.cc
  bool AtMatchStatement() const;
  NodeId Match();
  NodeId MatchCase();
  NodeId StarPattern();
  NodeId Pattern();
  NodeId ClosedPattern();
  NodeId SequencePattern(Tok closer);
  NodeId MappingPattern();
  NodeId ClassPattern(NodeId type);
  NodeId PatternValue();
  NodeId Capture();

  // Tokens.
  bool At(Tok kind) const { return at_->kind == kind; }
  bool NextIs(Tok kind) const { return at_[1].kind == kind; }
  bool AtWord(std::string_view word) const { return At(Tok::kName) && Text(*at_) == word; }
  bool Accept(Tok kind) {
    if (!At(kind)) return false;
    ++at_;
    return true;
  }
  void Expect(Tok kind, std::string_view what) {
    if (!Accept(kind)) FailExpecting(what);
  }
  // Consumes the comma after an element, and tells whether another element follows.
  bool MoreBefore(Tok closer) { return Accept(Tok::kComma) && !At(closer); }
  void Close(Tok closer);
  std::string_view ExpectWord();
  Name ExpectName() { return Name(ExpectWord()); }
  std::string_view Text(const Token& token) const {
    return {text_.data() + token.begin, token.end - token.begin};
  }
  uint32_t Here() const { return at_->begin; }
  // Consumes the current token, which the caller has looked at, and gives its start.
  uint32_t Skip() { return (at_++)->begin; }

  // Nodes. Each ends where the last consumed token does.
  Mark Open(uint32_t begin) const { return {begin, static_cast<uint32_t>(pending_.size())}; }
  void Push(NodeId child) { pending_.push_back(child); }
  NodeId Finish(Kind kind, Mark mark);
  NodeId FinishGroup(Mark mark);
  NodeId Make(Kind kind, uint32_t begin, std::initializer_list<NodeId> children = {}) {
    return Add(kind, begin, children);
  }
  NodeId Add(Kind kind, uint32_t begin, std::span<const NodeId> children) {
    const auto id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({.kind = kind,
                      .name = Name(),
                      .begin = begin,
                      .end = at_[-1].end,
                      .first_child = static_cast<uint32_t>(children_.size()),
                      .child_count = static_cast<uint32_t>(children.size())});
    for (const NodeId child : children) {
      children_.push_back(child);
      nodes_[child].parent = id;
    }
    return id;
  }
  NodeId Leaf(Kind kind) { return Make(kind, Skip()); }
  NodeId Set(NodeId id, Name name) {
    nodes_[id].name = name;
    return id;
  }
  NodeId Set(NodeId id, Op op) {
    nodes_[id].op = op;
    return id;
  }
  NodeId Set(NodeId id, Flag flag, bool condition = true) {
    if (condition) nodes_[id].flags |= flag;
    return id;
  }
  Kind KindOf(NodeId id) const { return nodes_[id].kind; }
  bool IsBareWalrus(NodeId id) const {
    return KindOf(id) == Kind::kNamedExpr && !nodes_[id].Has(kParenthesized);
  }

  // Errors. They return kNoNode.
  NodeId Fail(uint32_t offset, std::string_view cause);
  NodeId FailAt(NodeId node, std::string_view cause) { return Fail(nodes_[node].begin, cause); }
  NodeId FailExpecting(std::string_view what);
  void CheckDepth();

  std::string_view text_;
  Tokens tokens_;
  const Token* at_;
  std::optional<SyntaxError> error_;
  int depth_ = 0;
  std::vector<Node> nodes_;
  std::vector<NodeId> children_;
  std::vector<NodeId> pending_;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_GRAMMAR_H_

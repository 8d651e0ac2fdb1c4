#include "frontend/python/grammar.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "frontend/python/parser.h"

namespace sporeport::python {
namespace {

constexpr std::string_view kTooDeep = "the code is nested or chained too deeply";

std::string Describe(Tok kind, std::string_view text) {
  switch (kind) {
    case Tok::kEnd:
      return "the end of the file";
    case Tok::kNewline:
      return "the end of the line";
    case Tok::kIndent:
      return "an indented line";
    case Tok::kDedent:
      return "the end of the block";
    case Tok::kString:
    case Tok::kBytes:
    case Tok::kFStringStart:
    case Tok::kTemplateStart:
      return "a string";
    default:
      return absl::StrCat("'", text, "'");
  }
}

}  // namespace

Grammar::Descent::Descent(Grammar& grammar) : grammar_(grammar) {
  if (++grammar_.depth_ > kMaxTreeDepth) grammar_.Fail(grammar_.Here(), kTooDeep);
}

Grammar::Grammar(const Source& source)
    : text_(source.text()), tokens_(Lexer::Run(source)), at_(tokens_.list.data() + 1) {
  nodes_.reserve(tokens_.list.size() * 3 / 4 + 2);
  children_.reserve(tokens_.list.size());
  nodes_.emplace_back();
}

std::variant<Tree, SyntaxError> Grammar::Run(const Source& source) {
  Grammar grammar(source);
  const Mark mark = grammar.Open(0);
  while (!grammar.At(Tok::kEnd)) grammar.PushStatement();
  const NodeId root = grammar.Finish(Kind::kModule, mark);
  grammar.nodes_[root].end = static_cast<uint32_t>(source.text().size());
  grammar.nodes_[kNoNode] = {};
  if (!grammar.error_) grammar.CheckDepth();
  if (grammar.error_) return *std::move(grammar.error_);
  return Tree(source.text(), std::move(grammar.nodes_), std::move(grammar.children_));
}

// Chains such as `a + b + c` deepen the tree without deepening the parser's recursion.
void Grammar::CheckDepth() {
  if (nodes_.size() <= kMaxTreeDepth) return;
  std::vector<uint16_t> depths(nodes_.size());
  for (size_t id = nodes_.size() - 1; id > kNoNode; --id) {
    depths[id] = depths[nodes_[id].parent] + 1;
    if (depths[id] > kMaxTreeDepth) {
      Fail(nodes_[id].begin, kTooDeep);
      return;
    }
  }
}

NodeId Grammar::Finish(Kind kind, Mark mark) {
  const NodeId id = Add(kind, mark.begin, std::span(pending_).subspan(mark.pending));
  pending_.resize(mark.pending);
  return id;
}

NodeId Grammar::FinishGroup(Mark mark) {
  if (pending_.size() == mark.pending) return kNoNode;
  mark.begin = nodes_[pending_[mark.pending]].begin;
  const uint32_t end = nodes_[pending_.back()].end;
  const NodeId id = Finish(Kind::kGroup, mark);
  nodes_[id].end = end;
  return id;
}

void Grammar::Close(Tok closer) {
  Expect(closer, closer == Tok::kRightParen     ? "',' or ')'"
                 : closer == Tok::kRightBracket ? "',' or ']'"
                                                : "',' or '}'");
}

std::string_view Grammar::ExpectWord() {
  if (At(Tok::kName)) return Text(*at_++);
  FailExpecting("a name");
  return {};
}

NodeId Grammar::Fail(uint32_t offset, std::string_view cause) {
  if (!error_) {
    // What the lexer found comes first, unless it lies further on: a bracket that is never closed
    // explains whatever goes wrong after it.
    const bool lexer_first = tokens_.error && (At(Tok::kError) || tokens_.error->offset <= offset);
    error_ = lexer_first ? tokens_.error : SyntaxError{offset, std::string(cause)};
  }
  at_ = &tokens_.list.back() - 1;
  return kNoNode;
}

NodeId Grammar::FailExpecting(std::string_view what) {
  if (error_) return kNoNode;
  const std::string_view text = at_->kind >= Tok::kName ? Text(*at_) : "";
  return Fail(Here(), absl::StrCat("expected ", what, ", found ", Describe(at_->kind, text)));
}

}  // namespace sporeport::python

#ifndef SPOREPORT_FRONTEND_PYTHON_AST_H_
#define SPOREPORT_FRONTEND_PYTHON_AST_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/name.h"

namespace sporeport::python {

// An index into a tree's nodes. Children have smaller ids than their parents.
using NodeId = uint32_t;
// An absent child. It names a real node, of kind kAbsent and without children.
inline constexpr NodeId kNoNode = 0;

// Each kind lists its children, which are in source order. `x?` may be kNoNode, `x...` takes the
// remaining places, and `[x]` is one kGroup of them, which is kNoNode when there are none.
enum class Kind : uint8_t {
  kAbsent,
  kGroup,
  kModule,  // statement...

  // Statements. The range of a definition starts at its keyword, after the decorators.
  kFunctionDef,    // name; [decorator], [type parameter], [kParameter], returns?, [statement]
  kClassDef,       // name; [decorator], [type parameter], [argument], [statement]
  kReturn,         // value?
  kDelete,         // target...
  kAssign,         // target..., value
  kAugAssign,      // op; target, value
  kAnnAssign,      // target, annotation, value?
  kTypeAlias,      // kName, [type parameter], value
  kFor,            // target, iterable, [statement], [else statement]
  kWhile,          // test, [statement], [else statement]
  kIf,             // test, [statement], [else statement]; `elif` is a lone kIf in the else group
  kWith,           // [kWithItem], [statement]
  kMatch,          // subject, kMatchCase...
  kRaise,          // exception?, cause?
  kTry,            // [statement], [kExceptHandler], [else statement], [finally statement]
  kAssert,         // test, message?
  kImport,         // kAlias...
  kImportFrom,     // name, with its leading dots; kAlias...
  kGlobal,         // kIdentifier...
  kNonlocal,       // kIdentifier...
  kExprStatement,  // value
  kPass,
  kBreak,
  kContinue,

  // Expressions. A range leaves out enclosing parentheses, as in CPython.
  kBoolOp,     // op; operand...
  kNamedExpr,  // kName, value
  kBinOp,      // op; left, right
  kUnaryOp,    // op; operand
  kLambda,     // [kParameter], body
  kIfExp,      // body, test, else
  kDict,       // (key?, value)...; no key stands for `**value`
  kSet,        // element...
  kList,       // element...
  kTuple,      // element...
  kListComp,   // element, kComprehension...
  kSetComp,    // element, kComprehension...
  kGenerator,  // element, kComprehension...
  kDictComp,   // key, value, kComprehension...
  kAwait,      // value
  kYield,      // value?
  kYieldFrom,  // value
  kCompare,    // left, kComparison...
  kCall,       // callee, argument...; an argument is an expression, kStarred or kKeyword
  kAttribute,  // name; value. The name ends where the node ends
  kSubscript,  // value, index
  kStarred,    // value
  kSlice,      // lower?, upper?, step?
  kName,       // name
  kInt,
  kFloat,
  kImaginary,
  kString,  // Adjacent literals are one node.
  kBytes,
  kFString,         // kField...; adjacent literals of which one is an f-string
  kTemplateString,  // kField...
  kTrue,
  kFalse,
  kNone,
  kEllipsis,

  // Parts.
  kIdentifier,     // name
  kParameter,      // name, op; annotation?, default?. The range starts at the name
  kKeyword,        // name, empty for `**value`; value
  kComparison,     // op; right operand
  kComprehension,  // target, iterable, condition...
  kField,          // value, kFormatSpec?. The range includes the braces
  kFormatSpec,     // kField...
  kAlias,          // name, dotted or "*"; kIdentifier?, the name after `as`
  kWithItem,       // context, target?
  kExceptHandler,  // type?, kIdentifier?, [statement]
  kTypeParameter,  // name, op; bound?, default?
  kMatchCase,      // pattern, guard?, [statement]

  // Patterns.
  kMatchValue,     // expression, which may be None, True or False
  kMatchSequence,  // pattern...
  kMatchMapping,   // [key, pattern, key, pattern...], kIdentifier?
  kMatchClass,     // class, pattern or kKeyword of a pattern...
  kMatchStar,      // kIdentifier?
  kMatchAs,        // pattern?, kIdentifier?
  kMatchOr,        // pattern...
};

// clang-format off
enum class Op : uint8_t {
  kNoOp,
  // kBinOp and kAugAssign.
  kAdd, kSub, kMul, kMatMul, kDiv, kFloorDiv, kMod, kPow, kLShift, kRShift, kBitOr, kBitXor, kBitAnd,
  // kUnaryOp.
  kInvert, kNot, kPlus, kMinus,
  // kBoolOp.
  kAnd, kOr,
  // kComparison.
  kEq, kNotEq, kLt, kLtE, kGt, kGtE, kIs, kIsNot, kIn, kNotIn,
  // kParameter and kTypeParameter.
  kPositionalOnly, kPositional, kVarPositional, kKeywordOnly, kVarKeyword,
};
// clang-format on

// The operator as it is written: "+", "not in".
std::string_view Spelling(Op op);

enum Flag : uint16_t {
  kStore = 1 << 0,          // A target that is assigned to, augmented assignments included.
  kDel = 1 << 1,            // A target of `del`.
  kParenthesized = 1 << 2,  // Has grouping parentheses around its range.
  kAsync = 1 << 3,          // kFunctionDef, kFor, kWith, kComprehension.
  kExceptStar = 1 << 4,     // kTry.
  kDebugField = 1 << 5,     // kField written `{value=}`.
  kConverted = 1 << 6,      // kField with `!r`, `!s` or `!a`.
};

struct Node {
  Kind kind = Kind::kAbsent;
  Op op = Op::kNoOp;
  uint16_t flags = 0;
  Name name;
  uint32_t begin = 0;  // Byte offsets into the text.
  uint32_t end = 0;
  NodeId parent = kNoNode;
  uint32_t first_child = 0;
  uint32_t child_count = 0;

  bool Has(Flag flag) const { return (flags & flag) != 0; }
};

// The syntax tree of one file. It refers to the text, which must outlive it.
class Tree {
 public:
  Tree(std::string_view text, std::vector<Node> nodes, std::vector<NodeId> children)
      : text_(text), nodes_(std::move(nodes)), children_(std::move(children)) {}

  NodeId root() const { return size() - 1; }
  uint32_t size() const { return static_cast<uint32_t>(nodes_.size()); }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  Kind kind(NodeId id) const { return nodes_[id].kind; }
  NodeId parent(NodeId id) const { return nodes_[id].parent; }

  std::span<const NodeId> children(NodeId id) const {
    return {children_.data() + nodes_[id].first_child, nodes_[id].child_count};
  }
  NodeId child(NodeId id, uint32_t index) const {
    return children_[nodes_[id].first_child + index];
  }
  // The members of the group that is child `index`.
  std::span<const NodeId> group(NodeId id, uint32_t index) const {
    return children(child(id, index));
  }

  std::string_view text() const { return text_; }
  std::string_view text(NodeId id) const {
    return text_.substr(nodes_[id].begin, nodes_[id].end - nodes_[id].begin);
  }

 private:
  std::string_view text_;
  std::vector<Node> nodes_;
  std::vector<NodeId> children_;
};

// The values of literals; nothing for a node of another kind, for an integer beyond 64 bits, or for
// a string with a `\N{name}` or a surrogate.
std::optional<int64_t> IntValue(const Tree& tree, NodeId id);
std::optional<double> FloatValue(const Tree& tree, NodeId id);
std::optional<std::string> StringValue(const Tree& tree, NodeId id);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_AST_H_

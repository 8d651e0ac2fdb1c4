#ifndef SPOREPORT_FRONTEND_PYTHON_TOKEN_H_
#define SPOREPORT_FRONTEND_PYTHON_TOKEN_H_

#include <cstdint>
#include <string>

#include "frontend/python/ast.h"

namespace sporeport::python {

// clang-format off
enum class Tok : uint8_t {
  kEnd,
  kError,  // Where the lexer stopped.
  kNewline, kIndent, kDedent,

  // The tokens that can start an expression, up to kLeftBrace.
  kName,  // Soft keywords included.
  kInt, kFloat, kImaginary, kString, kBytes,
  // Between a start and its kStringEnd come only the fields: the literal text has no tokens.
  kFStringStart, kTemplateStart,
  kTrue, kFalse, kNone, kEllipsis, kAwait, kLambda, kNot, kPlus, kMinus, kTilde, kStar,
  kLeftParen, kLeftBracket, kLeftBrace,

  kRightParen, kRightBracket, kRightBrace,
  kStringEnd,
  kSpecColon,  // Starts a field's format specification.
  kExclaim, kColon, kComma, kSemicolon, kDot, kArrow, kEqual, kWalrus,
  kDoubleStar, kSlash, kAt, kPipe,
  kOperator,  // Any other infix operator.
  kAugAssign,

  kAnd, kAs, kAssert, kAsync, kBreak, kClass, kContinue, kDef, kDel, kElif, kElse, kExcept,
  kFinally, kFor, kFrom, kGlobal, kIf, kImport, kIn, kIs, kNonlocal, kOr, kPass, kRaise, kReturn,
  kTry, kWhile, kWith, kYield,
};
// clang-format on

constexpr bool StartsExpression(Tok kind) { return kind >= Tok::kName && kind <= Tok::kLeftBrace; }

struct Token {
  Tok kind = Tok::kEnd;
  Op op = Op::kNoOp;  // What it means between two operands.
  uint32_t begin = 0;
  // For a token without text, this is the end of the last one with text, where a block ends.
  uint32_t end = 0;
};

struct SyntaxError {
  uint32_t offset = 0;
  std::string cause;
};

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_TOKEN_H_

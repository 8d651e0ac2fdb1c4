#include "frontend/python/parser.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/python/dump.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

// Trees and ranges are compared with CPython's by cpython_check.py. This covers what it cannot.

namespace sporeport::python {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string ErrorOf(std::string text) {
  return std::string(Parse(Source("a.py", std::move(text))).status().message());
}

std::string Repeat(std::string_view text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

template <typename Predicate>
std::vector<std::string> Texts(std::string text, Predicate wanted) {
  const Source source("a.py", std::move(text));
  const Tree tree = Parse(source).value();
  std::vector<std::string> texts;
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (wanted(tree[id])) texts.emplace_back(tree.text(id));
  }
  return texts;
}

std::vector<std::string> TextsOf(Kind kind, std::string text) {
  return Texts(std::move(text), [kind](const Node& node) { return node.kind == kind; });
}

TEST(Parser, BuildsATree) {
  const Source source("a.py", "if a: b = -c\n");
  const Tree tree = Parse(source).value();
  EXPECT_EQ(Dump(tree, tree.root()),
            "(Module (If (Name a) [(Assign (Name b !store) (UnaryOp - (Name c)))] _))");
}

TEST(Parser, GivesRangesToParts) {
  EXPECT_THAT(TextsOf(Kind::kParameter, "def f(a: b = (1), *c): pass"),
              ElementsAre("a: b = (1)", "c"));
  EXPECT_THAT(TextsOf(Kind::kGroup, "@a\n@b\nclass C(d, e,):\n  f\n  g  # h\n"),
              ElementsAre("a\n@b", "d, e", "f\n  g"));
  EXPECT_THAT(TextsOf(Kind::kComparison, "a < (b) not in c"), ElementsAre("< (b)", "not in c"));
  EXPECT_THAT(TextsOf(Kind::kComprehension, "[a for b in c if d]"), ElementsAre("for b in c if d"));
  EXPECT_THAT(TextsOf(Kind::kWithItem, "with (a as b, c): pass"), ElementsAre("a as b", "c"));
  EXPECT_THAT(TextsOf(Kind::kIdentifier, "import a as b; global c"), ElementsAre("b", "c"));
  EXPECT_THAT(TextsOf(Kind::kMatchCase, "match a:\n case b: c\n"), ElementsAre("case b: c"));
}

TEST(Parser, MarksOnlyGroupingParentheses) {
  EXPECT_THAT(Texts("f(a); (b); (c, d); ((e, f)); g(h for h in i); j((k))",
                    [](const Node& node) { return node.Has(kParenthesized); }),
              ElementsAre("b", "(e, f)", "k"));
}

TEST(Parser, ExplainsErrors) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"a = (1,\nb = 2\n", "line 1:4: '(' is never closed"},
      {"a = [1)", "line 1:6: ')' does not match the open '['"},
      {"é = 'b\n", "line 1:4: the string is never closed"},
      {"if a\n  b", "line 1:4: expected ':', found the end of the line"},
      {"if a:\nb", "line 2:0: expected an indented block, found 'b'"},
      {"a\n  b", "line 2:2: unexpected indentation"},
      {"if a:\n    b\n  c", "line 3:2: the indentation matches no enclosing block"},
      {"if a:\n\tb\n        c", "line 3:8: the indentation mixes tabs and spaces inconsistently"},
      {"print 'a'", "line 1:0: print without parentheses is Python 2"},
      {"a, f() = 1", "line 1:3: only a name, attribute or subscript can be assigned to"},
      {"f(a=1, b)", "line 1:7: a positional argument follows a keyword argument"},
      {"f(a b)", "line 1:4: expected ',' or ')', found 'b'"},
      {"def f(a=1, b): c", "line 1:11: a parameter without a default follows one with a default"},
      {"with (a as b, c d): e", "line 1:16: expected ',' or ')', found 'd'"},
      {"a = 017", "line 1:4: an integer cannot start with 0; an octal one starts with 0o"},
      {"'C:\\Users'", "line 1:3: invalid escape sequence"},
      {"f'{a!x}'", "line 1:4: the conversion must be !r, !s or !a"},
      {"a\u00A0= 1", "line 1:1: invalid character with the code point 0x00a0"},
      {std::string("a\n# ") + '\0', "line 2:2: the file contains a NUL byte"},
      {"a\n# \xE9\n", "line 2:2: the file is not in UTF-8; save it in that encoding"},
      {"a b\n'c", "line 1:2: expected the end of the statement, found 'b'"},
  };
  for (const auto& [text, message] : cases) EXPECT_EQ(ErrorOf(text), message) << text;
}

TEST(Parser, RefusesWhatIsTooDeep) {
  constexpr int kMany = 50'000;
  for (const std::string_view prefix :
       {"(", "[", "-", "not ", "a**", "a+", "a.", "f'{", "lambda:", "lambda a=", "a if a else "}) {
    EXPECT_THAT(ErrorOf(Repeat(prefix, kMany) + "a"), HasSubstr("too deeply")) << prefix;
  }
  EXPECT_THAT(ErrorOf("if a: b\n" + Repeat("elif a: b\n", kMany)), HasSubstr("too deeply"));
  std::string blocks;
  for (int depth = 0; depth <= 100; ++depth) blocks += Repeat(" ", depth) + "if a:\n";
  EXPECT_THAT(ErrorOf(blocks), HasSubstr("too deeply"));
}

TEST(Parser, AcceptsUpToTheLimits) {
  // The module, the statement and the innermost name take three levels.
  EXPECT_EQ(ErrorOf(Repeat("a+", kMaxTreeDepth - 3) + "a"), "");
  EXPECT_NE(ErrorOf(Repeat("a+", kMaxTreeDepth - 2) + "a"), "");
  EXPECT_EQ(ErrorOf("with " + Repeat("(", 200) + "a" + Repeat(")", 200) + ".b: c"), "");
  EXPECT_EQ(ErrorOf(Repeat("match(a);", 50'000)), "");
}

}  // namespace
}  // namespace sporeport::python

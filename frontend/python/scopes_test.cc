#include "frontend/python/scopes.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/python/parser.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::python {
namespace {

using ::testing::ElementsAre;

struct Parsed {
  explicit Parsed(std::string text)
      : source("a.py", std::move(text)), tree(Parse(source).value()), scopes(tree) {}

  const Symbol& Get(ScopeId scope, std::string_view name) const {
    return scopes.symbols().at(scopes.Find(scope, Name(name)));
  }

  Source source;
  Tree tree;
  Scopes scopes;
};

// One character for each mention of `x`, in source order: 'G' for the module's variable, and a
// letter from 'a' on for each other one.
std::string Variables(std::string text) {
  const Parsed file(std::move(text));
  std::map<uint32_t, SymbolId> mentions;
  for (NodeId id = 0; id < file.tree.size(); ++id) {
    const SymbolId symbol = file.scopes.SymbolOf(id);
    if (symbol != kNoSymbol && file.tree[id].name == "x") mentions[file.tree[id].begin] = symbol;
  }
  std::map<SymbolId, char> letters = {{file.scopes.Find(kModuleScope, Name("x")), 'G'}};
  std::string result;
  for (const auto& [offset, symbol] : mentions) {
    result += letters.try_emplace(symbol, 'a' + letters.size() - 1).first->second;
  }
  return result;
}

TEST(Scopes, ABindingAnywhereMakesALocal) {
  for (const std::string binding :
       {"x = 1", "x += 1", "x: int", "del x", "import x", "for x in y: pass", "with y as x: pass",
        "def x(): pass", "class x: pass", "type x = y", "(x := 1)", "try: y\n except y as x: y",
        "match y:\n  case [*x]: y"}) {
    EXPECT_EQ(Variables("x\ndef f():\n x\n " + binding), "Gaa") << binding;
  }
}

TEST(Scopes, ClosuresSeeLaterBindingsAndSkipClasses) {
  EXPECT_EQ(Variables("def f():\n def g(): x\n x = 1"), "aa");
  EXPECT_EQ(Variables("def f(x):\n class C:\n  x = 1\n  def g(): x"), "aba");
}

TEST(Scopes, AClassReadsOutsideUntilItBinds) {
  EXPECT_EQ(Variables("class C:\n x = x\n x"), "aGa");
  EXPECT_EQ(Variables("class C:\n x: int\n x"), "aG");
  EXPECT_EQ(Variables("def f(x):\n class C: x"), "aa");
  EXPECT_EQ(Variables("def f(x):\n class C: x = x"), "abG");
}

TEST(Scopes, HeadersBelongOutside) {
  EXPECT_EQ(Variables("@x\ndef f(x: x = x) -> x: x"), "GaGGGa");
  EXPECT_EQ(Variables("lambda x=x: x"), "aGa");
  EXPECT_EQ(Variables("class C(x):\n x = 1\n def f(a=x): x"), "GaaG");
}

TEST(Scopes, Comprehensions) {
  EXPECT_EQ(Variables("[x for x in x if x]; x"), "aaGaG");
  EXPECT_EQ(Variables("class C:\n x = 1\n [x for a in x for b in x]"), "aGaG");
  EXPECT_EQ(Variables("def f():\n [[x := 1 for a in b] for c in d]\n x"), "aa");
  EXPECT_EQ(Variables("[lambda: x for x in y]"), "aa");
}

TEST(Scopes, TypeParameters) {
  EXPECT_EQ(Variables("def f[x](a: x = x) -> x: x\nx"), "aaGaaG");
  EXPECT_EQ(Variables("class C:\n x = 1\n def f[T](a: x): x"), "aaG");
}

TEST(Scopes, Declarations) {
  EXPECT_EQ(Variables("def f(x):\n def g():\n  global x\n  x = 1\n  def h(): x"), "aGGG");
  EXPECT_EQ(Variables("def f():\n def g():\n  nonlocal x\n  x = 1\n x = 2"), "aaa");
  EXPECT_EQ(Parsed("def f(): global x").scopes.Find(1, Name("x")), kNoSymbol);
}

TEST(Scopes, ListsBindingsInSourceOrder) {
  const Parsed file("def f():\n global x\n x = 1\nimport x.y\nimport z as x\ndel x\nlen");
  std::vector<std::string_view> texts;
  for (const NodeId node : file.Get(kModuleScope, "x").bindings) {
    texts.push_back(file.tree.text(node));
  }
  EXPECT_THAT(texts, ElementsAre("x", "x.y", "z as x"));
  EXPECT_TRUE(file.Get(kModuleScope, "len").bindings.empty());
}

TEST(Scopes, DescribesAFunction) {
  const Parsed file("def f(a, *b):\n c = [a for d in b]\n yield lambda: c");
  const ScopeId scope = file.scopes.ScopeOpenedBy(file.tree.child(file.tree.root(), 0));
  EXPECT_EQ(file.Get(scope, "b").slot, 1U);
  EXPECT_FALSE(file.Get(scope, "a").is_captured);
  EXPECT_TRUE(file.Get(scope, "c").is_captured);
  EXPECT_EQ(file.scopes.Find(scope, Name("d")), kNoSymbol);
  EXPECT_TRUE(file.scopes.scopes()[scope].is_generator);
  EXPECT_EQ(std::ranges::count_if(file.scopes.scopes(), &Scope::is_generator), 1);
}

}  // namespace
}  // namespace sporeport::python

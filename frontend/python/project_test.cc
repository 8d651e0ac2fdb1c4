#include "frontend/python/project.h"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::python {
namespace {

using ::testing::ElementsAre;
using Texts = std::vector<std::pair<std::string, std::string>>;

bool Provides(Name module, Name name) { return module == "torch.nn" && name == "Linear"; }

Project Load(const Texts& texts, std::string root_name = "root") {
  std::vector<std::unique_ptr<File>> files;
  for (const auto& [path, text] : texts) files.push_back(File::Parse(Source(path, text)).value());
  return Project(std::move(root_name), std::move(files), Provides);
}

std::string Describe(const Project& project, const Target& target) {
  switch (target.type) {
    case Target::Type::kVariable: {
      const File& file = project.file(target.file);
      return absl::StrCat(file.source->path(), ":", file.scopes.symbols()[target.symbol].name);
    }
    case Target::Type::kModule:
      return absl::StrCat("<", target.path, ">");
    case Target::Type::kExternal:
      return absl::StrCat(target.path);
    case Target::Type::kBuiltin:
      return absl::StrCat("builtin:", target.path);
    default:
      return "?";
  }
}

// What the expression statements of the first file stand for.
std::string Resolved(const Texts& texts, std::string root_name = "root") {
  const Project project = Load(texts, std::move(root_name));
  const Tree& tree = project.file(0).tree;
  std::vector<std::string> targets;
  for (NodeId id = 0; id < tree.size(); ++id) {
    if (tree.kind(id) != Kind::kExprStatement) continue;
    targets.push_back(Describe(project, project.Resolve(0, tree.child(id, 0))));
  }
  return absl::StrJoin(targets, " ");
}

TEST(Project, FollowsOutsideImports) {
  EXPECT_EQ(Resolved({{"a.py",
                       "import torch, torch.nn, torch.nn.functional as F\n"
                       "from torch import nn as n\n"
                       "torch.nn.ReLU; F.relu; n.init.ones_; len; len.x; f().x"}}),
            "torch.nn.ReLU torch.nn.functional.relu torch.nn.init.ones_ builtin:len ? ?");
  EXPECT_EQ(Resolved({{"a.py", "def f():\n import torch as t\n t\nt"}}), "torch builtin:t");
}

TEST(Project, ImportsThatDisagreeAreVariables) {
  EXPECT_EQ(Resolved({{"a.py",
                       "try: import x\nexcept ImportError: x = None\n"
                       "import p as y, q as y\nfrom .gone import z\nfrom ... import w\n"
                       "x; y; z; w"}}),
            "a.py:x a.py:y a.py:z a.py:w");
}

TEST(Project, FollowsReexports) {
  EXPECT_EQ(Resolved({{"p/q/a.py", "from .. import g, nn, b\nfrom ..b import no\ng; nn; b.f; no"},
                      {"p/__init__.py", "from .b import f as g, nn\nfrom . import b"},
                      {"p/b.py", "from torch import nn\ndef f(): pass"}}),
            "p/b.py:f torch.nn p/b.py:f p/q/a.py:no");
}

TEST(Project, ReachesSubmodulesUnlessShadowed) {
  EXPECT_EQ(Resolved({{"main.py",
                       "import p.bare.b, p.net as n\nfrom p.net import g\n"
                       "p.bare.b.f; p.net; n; g; p.star; p.nn; p.no"},
                      {"p/__init__.py", "from .net import net\nfrom .star import *"},
                      {"p/net.py", "net = g = 1"},
                      {"p/star.py", "from torch import nn\nstar = 1"},
                      {"p/nn.py", ""},
                      {"p/bare/b.py", "f = 1"}}),
            "p/bare/b.py:f p/net.py:net p/net.py:net p/net.py:g p/star.py:star <p.nn> ?");
  EXPECT_EQ(Resolved({{"p/__init__.py", "from .a import f\na.f"}, {"p/a.py", "f = 1"}}),
            "p/a.py:f");
}

TEST(Project, StarsAreTransitiveAndSkipPrivateNames) {
  EXPECT_EQ(Resolved({{"a.py", "from b import *\nf; _g; torch; Linear; len"},
                      {"b.py", "from c import *\n_g = 1"},
                      {"c.py", "import torch\nfrom torch.nn import *\nf = len"}}),
            "c.py:f builtin:_g torch torch.nn.Linear builtin:len");
}

TEST(Project, StarsObeyTheExportList) {
  EXPECT_EQ(Resolved({{"a.py", "from p import *\n_f; g; h; sub; Linear"},
                      {"p/__init__.py",
                       "from torch.nn import *\n_f = g = h = 1\n"
                       "__all__ = ['_f']\n__all__ += ['g']\n__all__.append('sub')"},
                      {"p/sub.py", ""}}),
            "p/__init__.py:_f p/__init__.py:g builtin:h <p.sub> builtin:Linear");
  EXPECT_EQ(Resolved({{"a.py", "from b import *\nf"}, {"b.py", "f = 1\n__all__ = dir()"}}),
            "b.py:f");
}

TEST(Project, TheLaterImportWins) {
  const auto linear_after = [](const std::string& imports) {
    return Resolved({{"a.py", "from b import *\nLinear"}, {"b.py", imports}, {"c.py", "Linear=1"}});
  };
  EXPECT_EQ(linear_after("from torch.nn import Linear\nfrom c import *"), "c.py:Linear");
  EXPECT_EQ(linear_after("from c import *\nfrom torch.nn import Linear"), "torch.nn.Linear");
  EXPECT_EQ(linear_after("from torch.nn import *\nfrom c import *"), "c.py:Linear");
  EXPECT_EQ(linear_after("from c import *\nfrom torch.nn import *"), "torch.nn.Linear");
}

TEST(Project, SurvivesCycles) {
  EXPECT_THAT(Resolved({{"a.py", "from b import x\nx"}, {"b.py", "from a import x"}}),
              ::testing::AnyOf("a.py:x", "b.py:x"));
  EXPECT_EQ(Resolved({{"a.py", "import torch\nfrom b import *\nf = 1\ntorch; g; h"},
                      {"b.py", "import torch\nfrom c import *\nfrom a import *\ng = 1"},
                      {"c.py", "from a import *\nh = 1"}}),
            "torch b.py:g c.py:h");
  EXPECT_EQ(Resolved({{"p/a.py", "from . import b\nb"},
                      {"p/__init__.py", "from .a import b"},
                      {"p/b.py", ""}}),
            "<p.b>");
}

TEST(Project, SearchesLikelyRoots) {
  EXPECT_EQ(Resolved({{"x/y/a.py", "import b, c, d, e, root.d as f\nb; c; d; e; f"},
                      {"x/y/b.py", ""},
                      {"b.py", ""},
                      {"x/c.py", ""},
                      {"d.py", ""},
                      {"src/e/__init__.py", ""}}),
            "<x.y.b> <x.c> <d> <src.e> <d>");
  EXPECT_EQ(Resolved({{"p/a.py", "import b, c\nb; c"},
                      {"p/__init__.py", ""},
                      {"p/b.py", ""},
                      {"p/c.py", ""},
                      {"b.py", ""}}),
            "<b> <p.c>");
}

TEST(Project, KeepsInstalledModulesFromBeingCaptured) {
  const std::string text = "import torch, types\ntorch; types";
  EXPECT_EQ(Resolved({{"p/a.py", text}, {"p/__init__.py", ""}, {"p/torch.py", ""}}), "torch types");
  EXPECT_EQ(Resolved({{"a.py", text}, {"__init__.py", ""}, {"types.py", ""}}, "torch"),
            "torch types");
  EXPECT_EQ(Resolved({{"a.py", text}, {"torch/b.py", ""}}), "torch types");
  EXPECT_EQ(Resolved({{"torch.py", text}}), "torch types");
  EXPECT_EQ(Resolved({{"a.py", text}, {"torch.py", ""}}), "<torch> types");
}

TEST(Project, ResolvesAliasesAndUnusedGlobals) {
  const Project project = Load({{"a.py", "import p.b\nfrom torch.nn import *"}, {"p/b.py", ""}});
  const Tree& tree = project.file(0).tree;
  const auto alias = [&](uint32_t index) { return tree.child(tree.child(tree.root(), index), 0); };
  EXPECT_EQ(Describe(project, project.TargetOfAlias(0, alias(0))), "<p>");
  EXPECT_EQ(Describe(project, project.TargetOfAlias(0, alias(1))), "torch.nn");
  EXPECT_EQ(Describe(project, project.ResolveGlobal(0, Name("Linear"))), "torch.nn.Linear");
  EXPECT_EQ(Describe(project, project.ResolveGlobal(0, Name("max"))), "builtin:max");
}

TEST(Project, OrdersComponents) {
  EXPECT_THAT(Load({{"p/b.py", "from .c import f"},
                    {"main.py", "from p.c import f"},
                    {"alone.py", "import torch"},
                    {"p/__init__.py", "from . import a"},
                    {"p/a.py", "from . import b"},
                    {"p/c.py", "f = 1"}})
                  .Components(),
              ElementsAre(ElementsAre(5, 0, 4, 3, 1), ElementsAre(2)));
  EXPECT_EQ(Load({{"a.py", "import p\np.b.f"}, {"p/b.py", "f = 1"}}).Components().size(), 1U);
}

TEST(Project, FollowsLongChains) {
  constexpr int kFiles = 10'000;
  for (const std::string names : {"x", "*"}) {
    Texts texts;
    for (int i = 0; i < kFiles; ++i) {
      texts.emplace_back(absl::StrCat("m", i, ".py"),
                         absl::StrCat("from m", i + 1, " import ", names, "\nx"));
    }
    texts.back().second = "x = 1";
    EXPECT_EQ(Resolved(texts), "m9999.py:x");
  }
}

}  // namespace
}  // namespace sporeport::python

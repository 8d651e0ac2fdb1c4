// The text that conversion gives. What that text computes is tested in tests/.

#include "frontend/rewrite/rewrite.h"

#include <map>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::rewrite {
namespace {

using testing::HasSubstr;
using testing::Not;
using Files = std::map<std::string, std::string>;

Files ConvertAll(const Files& texts, Options options = {}) {
  std::vector<std::unique_ptr<python::File>> files;
  for (const auto& [path, text] : texts)
    files.push_back(python::File::Parse(Source(path, text)).value());
  Files output;
  std::mutex mutex;
  ConvertProject("root", std::move(files), options,
                 [&](python::FileId, const Source& source, absl::StatusOr<Conversion> result) {
                   const std::lock_guard lock(mutex);
                   output[source.path()] = result.value().text.value_or(std::string(source.text()));
                 });
  return output;
}

std::string Convert(const std::string& text) { return ConvertAll({{"a.py", text}})["a.py"]; }

constexpr char kModel[] = R"(# 模型
import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(
            3,  # 输入
            width,
            kernel_size=3,
            bias=False,  # none
        )
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        h = self.act(self.conv(x))
        h += x.size(1)
        return torch.cat([h,h], dim=1).view( -1 )
)";

TEST(Rewrite, KeepsCommentsAndLayout) {
  EXPECT_EQ(Convert(kModel), R"(# 模型
from mindspore import nn, ops


class Net(nn.Cell):
    def __init__(self, width):
        super().__init__()
        self.conv = nn.Conv2d(
            3,  # 输入
            width,
            kernel_size=3,
            pad_mode="pad",
            has_bias=False,  # none
        )
        self.act = nn.ReLU()

    def construct(self, x):
        h = self.act(self.conv(x))
        h = h + x.shape[1]
        return ops.cat([h,h], axis=1).view( -1 )
)");
}

TEST(Rewrite, KeepsLineEndsTabsAndByteOrderMark) {
  const auto as_saved = [](const std::string& text) {
    return "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}, {"    ", "\t"}});
  };
  EXPECT_EQ(Convert(as_saved(kModel)), as_saved(Convert(kModel)));
}

TEST(Rewrite, LeavesItsOwnOutputAndOtherCodeAlone) {
  EXPECT_EQ(Convert(Convert(kModel)), Convert(kModel));
  const std::string other = "import numpy as np\ndef f(a):\n    return a.repeat(2).std()\n";
  EXPECT_EQ(Convert(other), other);
}

TEST(Rewrite, InsertedNamesAvoidTheUsers) {
  EXPECT_EQ(
      Convert("import torch\ndef f(ops, ms_ops):\n    return torch.relu(ops)\n"),
      "from mindspore import ops as ms_ops_\ndef f(ops, ms_ops):\n    return ms_ops_.relu(ops)\n");
}

TEST(Rewrite, FollowsImportsAcrossFiles) {
  const Files output = ConvertAll({
      {"lib/__init__.py", "from .base import *\n"},
      {"lib/base.py", "import torch.nn as layers\nclass Base(layers.Module):\n    pass\n"},
      {"net.py",
       "from lib import Base, layers\nclass Net(Base):\n    def forward(self, x):\n        return "
       "layers.ReLU()(x)\n"},
  });
  EXPECT_EQ(output.at("net.py"),
            "from mindspore import nn\nfrom lib import Base\nclass Net(Base):\n    def "
            "construct(self, x):\n        return nn.ReLU()(x)\n");
}

TEST(Rewrite, AnInspectedLayerIsOursOnlyWhereImportsReach) {
  const std::string norm = "from torch import nn\nnorm = nn.BatchNorm2d(3)\n";
  const Files output =
      ConvertAll({{"a.py", norm}, {"b.py", "import a\nprint(a.norm.momentum)\n"}, {"c.py", norm}});
  EXPECT_THAT(output.at("a.py"), HasSubstr("ms_compat.BatchNorm2d(3)"));
  EXPECT_THAT(output.at("c.py"), HasSubstr("nn.BatchNorm2d(3).set_train()"));
}

TEST(Rewrite, AnInitialisationLoopStaysNative) {
  const std::string text = R"(from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.add_module('norm', nn.BatchNorm2d(3))
        for m in self.modules():
            if isinstance(m, nn.BatchNorm2d):
                nn.init.zeros_(m.weight)
)";
  const std::string output = Convert(text);
  EXPECT_THAT(output, HasSubstr("self.norm = nn.BatchNorm2d(3).set_train()\n"
                                "        for _, m in self.cells_and_names():\n"
                                "            if isinstance(m, nn.BatchNorm2d):\n"
                                "                m.gamma.set_data("));
  // One instance that cannot be MindSpore's takes all the others with it.
  EXPECT_THAT(Convert(text + "other = nn.BatchNorm2d(3, momentum=None)\n"),
              testing::AllOf(HasSubstr("ms_compat.BatchNorm2d(3)"), Not(HasSubstr("gamma"))));
}

TEST(Rewrite, AClassAsAValueIsNativeWhereItsCallsAllow) {
  const std::string head = "from torch import nn\ndef make(norm=nn.BatchNorm2d, act=nn.ReLU):\n";
  EXPECT_THAT(
      Convert(head + "    return norm(3), act()\n"),
      HasSubstr(
          "norm=lambda num_features: nn.BatchNorm2d(num_features).set_train(), act=nn.ReLU)"));
  for (const std::string use : {"norm(3, momentum=None)", "norm(3), norm(3, eps=0.1)",
                                "norm(3), norm == nn.BatchNorm2d", "norm(3), [norm]"})
    EXPECT_THAT(Convert(head + "    return " + use + "\n"),
                HasSubstr("norm=ms_compat.BatchNorm2d"));
}

TEST(Rewrite, PassesKeywordsOnOnlyIfMindSporeTakesThem) {
  const std::string head =
      "from torch import nn\ndef f(**more):\n    return nn.Conv2d(1, 2, bias=False, **more)\n";
  EXPECT_THAT(Convert(head + "f(kernel_size=3, padding=1)\n"),
              HasSubstr(R"(nn.Conv2d(1, 2, pad_mode="pad", has_bias=False, **more))"));
  for (const std::string use : {"f(kernel_size=3, groups=2)", "f(kernel_size=3, padding=(0, 1))",
                                "f(**{'kernel_size': 3, 'groups': 2})"})
    EXPECT_THAT(Convert(head + use + "\n"), HasSubstr("ms_compat.Conv2d"));
}

TEST(Rewrite, TakesMindSporesConv1dOnlyForABatch) {
  const std::string head = "from torch import nn\ndef f(x, flag):\n    conv = nn.Conv1d(1, 2, 3)\n";
  EXPECT_THAT(Convert(head + "    return conv(x.transpose(1, 2))\n"), HasSubstr("= nn.Conv1d"));
  for (const std::string use :
       {"conv(x)", "conv(x).transpose(1, 2)", "conv(x.transpose(1, 2) if flag else x)",
        "conv(x.transpose(1, 2)), conv.parameters()"})
    EXPECT_THAT(Convert(head + "    return " + use + "\n"), HasSubstr("ms_compat.Conv1d"));
}

TEST(Rewrite, NamesMindSporesFunctionIfEveryCallFitsIt) {
  const std::string head = "import torch.nn.functional as F\ndef f(x, act=F.relu):\n    return ";
  EXPECT_THAT(Convert(head + "act(x)\n"), HasSubstr("act=ops.relu"));
  EXPECT_THAT(Convert(head + "act(x, inplace=False)\n"), HasSubstr("act=ms_compat."));
  EXPECT_THAT(Convert("import torch\ndef f(x, pool=torch.sum):\n    return pool(x)\n"),
              HasSubstr("pool=ms_compat."));
}

TEST(Rewrite, AFactoryTakesAKeywordOnlyByName) {
  EXPECT_THAT(
      Convert("from torch import nn\ndef f(norm=nn.BatchNorm2d):\n    norm(3, momentum=0.2)\n"),
      HasSubstr("norm=lambda num_features, *, momentum: nn.BatchNorm2d("));
}

TEST(Rewrite, CopiesAListInAWayThatCompiles) {
  const std::string head = "import torch\ndef f(x: torch.Tensor, sizes: list[int], other):\n";
  EXPECT_THAT(Convert(head + "    return sizes.copy(), other.copy()\n"),
              HasSubstr("list(sizes), other.copy()"));
}

TEST(Rewrite, KeepsTheRestOfSafetensors) {
  EXPECT_EQ(Convert("import safetensors.torch\n"), "import safetensors\n");
}

TEST(Rewrite, RenamesAReservedAttributeUnderAnyNameForSelf) {
  EXPECT_THAT(
      Convert("import torch\nclass M(torch.nn.Module):\n  def __init__(s):\n    s.cells = 1\n"),
      HasSubstr("s.cells_ = 1"));
}

TEST(Rewrite, KeepsAGuardOnlyWhereTheProjectGivesAReason) {
  EXPECT_THAT(Convert("import torch\ndef f(a, b):\n    return torch.stack([a, b])\n"),
              HasSubstr("ops.stack([a, b])"));
  EXPECT_THAT(Convert("import torch\ndef f(a, b):\n    return torch.stack([a, b.long()])\n"),
              HasSubstr("ms_compat.stack("));
}

TEST(Rewrite, AMaskOfEqualIntegersIsAReasonToExpectIntegers) {
  const std::string head =
      "import torch\nclass M(torch.nn.Module):\n  def forward(self, x, ids):\n";
  const std::string tail = "    return torch.cat([x, ids])\n";
  EXPECT_THAT(Convert(head + tail), HasSubstr("ops.cat("));
  EXPECT_THAT(Convert(head + "    self.used = ids != 0\n" + tail), HasSubstr("ms_compat.cat("));
}

TEST(Rewrite, AWriteIsRealOnlyWhereItIsSeen) {
  const std::string head =
      "import torch\ndef f():\n    a = torch.ones(2)\n    b = a\n    a.add_(1)\n";
  EXPECT_THAT(Convert(head + "    return a, b.shape\n"), Not(HasSubstr("ms_compat")));
  EXPECT_THAT(Convert(head + "    return b\n"), HasSubstr("ms_compat.write(a, "));
}

// Assignments that take a value one step further in each round: `v1 = v2`, `v2 = v3` and so on.
std::string Relay(int length, std::string_view indent, std::string_view prefix) {
  std::string text;
  for (int i = 0; i < length; ++i)
    absl::StrAppend(&text, indent, prefix, i, " = ", prefix, i + 1, "\n");
  return text;
}

bool ReachesALimit(const std::string& text) {
  std::vector<std::unique_ptr<python::File>> files;
  files.push_back(python::File::Parse(Source("a.py", text)).value());
  bool is_reported = false;
  ConvertProject("root", std::move(files), {},
                 [&](python::FileId, const Source&, absl::StatusOr<Conversion> result) {
                   for (const Finding& finding : result.value().findings)
                     is_reported |= finding.api == "analysis limit";
                 });
  return is_reported;
}

TEST(Rewrite, ALoopIsFollowedToItsEndOrReported) {
  const auto program = [](int length) {
    return absl::StrCat(
        "import torch\ndef run(f):\n  v0 = 'a'\n  while True:\n    f(v0.repeat(2))\n",
        Relay(length, "    ", "v"), "    v", length, " = torch.ones(2)\n");
  };
  EXPECT_THAT(Convert(program(20)), Not(HasSubstr("v0.repeat(2)")));
  EXPECT_FALSE(ReachesALimit(program(20)));
  EXPECT_TRUE(ReachesALimit(program(40)));
}

TEST(Rewrite, AttributesAreFollowedToTheirEndOrReported) {
  const auto program = [](int length) {
    return absl::StrCat("import torch\nclass A:\n  def f(self):\n", Relay(length, "    ", "self.v"),
                        "    self.v", length, " = torch.ones(2)\n");
  };
  EXPECT_FALSE(ReachesALimit(program(40)));
  EXPECT_TRUE(ReachesALimit(program(80)));
}

TEST(Rewrite, DeepLoopsSeeTheWritesOfTheirLastRound) {
  std::string text = "import torch\ndef f(n):\n";
  std::string indent = " ";
  for (int depth = 0; depth < 60; ++depth, indent += ' ') {
    absl::StrAppend(&text, indent, "a = torch.ones(2); b = a\n", indent, "for _ in n:\n");
  }
  absl::StrAppend(&text, indent, "print(b)\n", indent, "a += 1\n");
  EXPECT_THAT(Convert(text), Not(HasSubstr("a = a + 1")));
  EXPECT_FALSE(ReachesALimit(text));
}

TEST(Rewrite, AnEmptiedBlockKeepsAStatement) {
  EXPECT_EQ(Convert("if True:\n    import torch\nx = 1\n"), "if True:\n    pass\nx = 1\n");
}

TEST(Rewrite, APackageImportsItsOwnCompat) {
  const Files output = ConvertAll({{"__init__.py", "'''Doc.'''\nfrom .a import f\n"},
                                   {"a.py", "import torch\nf = torch.einsum\n"}});
  EXPECT_EQ(output.at("__init__.py"), "'''Doc.'''\nfrom . import ms_compat\nfrom .a import f\n");
}

TEST(Rewrite, APatternTakesOnlyDottedNames) {
  const std::string text = Convert(R"(import torch
def f(x):
    match x:
        case torch.fx.Node() | torch.fx.Graph | {torch.fx.Proxy: 1}:
            return 1
        case torch.nn.Conv2d(in_channels=3):
            return 2
)");
  EXPECT_THAT(text,
              HasSubstr("    class _Pattern4_13: value = ms_compat.Unconverted(\"torch.fx.Node"));
  EXPECT_THAT(
      text, HasSubstr("case _Pattern4_13.value() | _Pattern4_31.value | {_Pattern4_49.value: 1}:"));
  EXPECT_THAT(text, HasSubstr("Unconverted(\"torch.nn.Conv2d\")"));
}

TEST(Rewrite, MindSporeCodeBesidePyTorchStays) {
  const std::string body = "\ndef f(x):\n    return x.std(), x.repeat(2)\n";
  const std::string user = "import torch, a\na.f(torch.ones(2))\n";
  for (const std::string head : {"from mindspore.ops import relu", "import ms_compat"})
    EXPECT_EQ(ConvertAll({{"a.py", head + body}, {"b.py", user}})["a.py"], head + body);
  EXPECT_THAT(Convert("import mindspore, torch\ny = torch.ones(2)\n"), Not(HasSubstr("torch")));
}

TEST(Rewrite, AChainOfConditionalsGetsNoParentheses) {
  EXPECT_THAT(
      Convert("import torch\ndef f(a, b):\n    return 1 if a else 2 if b else torch.relu(a)\n"),
      HasSubstr("1 if a else 2 if b else ops.relu(a)\n"));
}

TEST(Rewrite, ThreadsAndTheCacheChangeNothing) {
  Files files = {{"model.py", kModel}};
  for (const char name : std::string("abcdef")) {
    files[std::string(1, name) + ".py"] =
        "import model\ndef f(x):\n    return model.Net(2)(x).std(), model.Net(3)(x).repeat(2)\n";
  }
  EXPECT_EQ(ConvertAll(files, {.use_cache = false, .threads = 4}), ConvertAll(files));
}

TEST(Rewrite, MakesAFloatOfANumpyScalarOnlyIfItIsNeverAnInteger) {
  const std::string output = Convert(R"(import numpy as np
import torch
def scale(n, is_whole):
    bound = np.sqrt(6.0 / n)
    either = np.sqrt(2.0)
    if is_whole:
        either = np.prod([2, 3])
    return torch.ones(3) * bound, torch.ones(3) * either
)");
  EXPECT_THAT(output, HasSubstr("* float(bound)"));
  EXPECT_THAT(output, HasSubstr("* ms_compat.plain(either)"));
}

}  // namespace
}  // namespace sporeport::rewrite

#include "frontend/convert/report.h"

#include "frontend/convert/summary.h"
#include "gtest/gtest.h"

namespace sporeport::convert {
namespace {

using enum rewrite::Finding::Outcome;

FileResult Model() {
  return {.path = "a/net.py",
          .conversion = {.text = "",
                         .inserted_imports = {"import mindspore as ms"},
                         .findings = {{kNative, {2, 4}, "forward", "construct", "A tip."},
                                      {kNative, {3, 0}, "Tensor.size", ".shape"},
                                      {kCompat, {4, 1}, "torch.einsum", "ms_compat.einsum"},
                                      {kUnconverted, {5, 2}, "torch.a"},
                                      {kUnconverted, {6, 3}, "torch.b", "", "Remove it."},
                                      {kUnconverted, {7, 3}, "torch.b", "", "Remove it."}}}};
}

FileResult Broken() { return {.path = "bad.py", .error = "line 1:4: expected ':'"}; }

TEST(ReportTest, ListsEveryFinding) {
  EXPECT_EQ(ReportPath("a/net.v2.py"), "a/report_of_net.v2.txt");
  EXPECT_EQ(FormatReport(Model()), R"([Start Convert]
[Insert] 'import mindspore as ms' is inserted to the converted file.
line 2:4: [Convert] 'forward' is converted to 'construct'. A tip.
line 3:0: [Convert] 'Tensor.size' is converted to '.shape'.
line 4:1: [Convert] 'torch.einsum' is converted to 'ms_compat.einsum'.
line 5:2: [UnConvert] 'torch.a' didn't convert.
line 6:3: [UnConvert] 'torch.b' didn't convert. Remove it.
line 7:3: [UnConvert] 'torch.b' didn't convert. Remove it.
[Convert Over]
)");
}

TEST(ReportTest, SaysWhyAFileFailed) {
  EXPECT_EQ(FormatReport(Broken()),
            "[Start Convert]\n[ScriptNotSupport] line 1:4: expected ':'\n[Convert failed]\n");
}

TEST(SummaryTest, PutsTheMostUsedApiFirst) {
  const Result result{.output = "/out", .files = {Model(), Broken(), {"plain.py"}}};
  EXPECT_FALSE(result.clean());
  EXPECT_EQ(FormatSummary(result, /*with_stats=*/false), R"(Converted 1 of 3 Python files into /out.
Uses of PyTorch: 2 native, 1 through ms_compat, 3 not converted.

Left to do:
  torch.b: 2 uses, first at a/net.py:6:3
    Remove it.
  torch.a: 1 use at a/net.py:5:2

Files that could not be converted:
  bad.py: line 1:4: expected ':'
)");
}

}  // namespace
}  // namespace sporeport::convert

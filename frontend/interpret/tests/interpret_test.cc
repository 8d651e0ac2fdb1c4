#include "frontend/interpret/interpret.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::interpret {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Request RequestFor(std::string_view file, std::string model, std::string inputs = "float32[2,4]") {
  return {.path = absl::StrCat("frontend/interpret/tests/models/", file),
          .model = std::move(model),
          .inputs = std::move(inputs),
          .wants_layers = true,
          .max_steps = 1'000'000};
}

std::vector<std::string> Outputs(const Result& result) {
  std::vector<std::string> texts;
  for (const analysis::Value output : result.outputs)
    texts.push_back(result.values->ToString(output));
  return texts;
}

std::vector<std::string> Rows(const Result& result) {
  std::vector<std::string> rows;
  for (const analysis::LayerCall& row : result.layers) {
    rows.push_back(
        absl::StrCat(row.path, " ", row.type, " ", row.parameters, " ", row.multiply_adds));
    for (const analysis::Value output : row.outputs) {
      absl::StrAppend(&rows.back(), " ", result.values->ToString(output));
    }
  }
  return rows;
}

// Every run also checks that the cache changes no answer.
Result Analyze(Request request) {
  Result cached = Interpret(request).value();
  request.use_cache = false;
  const Result plain = Interpret(request).value();
  EXPECT_EQ(Outputs(cached), Outputs(plain));
  EXPECT_EQ(cached.diagnostics.size(), plain.diagnostics.size());
  EXPECT_EQ(Rows(cached), Rows(plain));
  EXPECT_EQ(plain.cache.hits, 0);
  EXPECT_EQ(cached.program.Verify(), absl::OkStatus());
  EXPECT_EQ(plain.program.Verify(), absl::OkStatus());
  return cached;
}

TEST(CacheTest, EqualBlocksShareOneEvaluationAndOneGraph) {
  const Result few = Analyze(RequestFor("cache.py", "stack(2)"));
  const Result many = Analyze(RequestFor("cache.py", "stack(50)"));
  EXPECT_EQ(many.cache.misses, few.cache.misses);
  EXPECT_EQ(many.cache.hits, few.cache.hits + 48);
  EXPECT_EQ(many.program.graph_limit(), few.program.graph_limit());
  EXPECT_EQ(Rows(many).back(), "49.second Linear 20 32 float32[2,4]");
  EXPECT_TRUE(many.layers.back().is_inside_hit);
}

TEST(CacheTest, BlocksThatDifferInsideAreBothEvaluated) {
  const Result result = Analyze(RequestFor("cache.py", "nn.Sequential(Block(4), Block(6))"));
  EXPECT_EQ(Rows(result).back(), "1.second Linear 28 48 float32[2,4]");
}

TEST(CacheTest, SeesEveryChangeBetweenTwoCalls) {
  for (const char* model : {"own_state()", "changed_attribute()", "changed_global()",
                            "changed_class()", "changed_closure()"}) {
    EXPECT_THAT(Outputs(Analyze(RequestFor("cache.py", model))),
                ElementsAre("float32[2,4]", "float32[2,8]"))
        << model;
  }
}

TEST(CacheTest, EachCallerGetsItsOwnResult) {
  const Result result = Analyze(RequestFor("cache.py", "ChangesResult()"));
  EXPECT_EQ(result.cache.hits, 2);
  EXPECT_THAT(Outputs(result), ElementsAre("float32[4]"));
}

TEST(CacheTest, AViewInAResultIsOfItsOwnCallersTensor) {
  const Result result = Analyze(RequestFor("cache.py", "WritesToViews()"));
  EXPECT_EQ(result.cache.hits, 1);
  EXPECT_THAT(Outputs(result), ElementsAre("float32[1,2]", "float32[3,4]", "float32[?,?]"));
}

TEST(CacheTest, TellsOneTensorFromTwoEqualOnes) {
  EXPECT_THAT(Outputs(Analyze(RequestFor("cache.py", "Aliases()"))),
              ElementsAre("float32[2,4]", "float32[4,4]"));
}

TEST(ErrorTest, SaysWhereAndGoesOn) {
  const Result result = Analyze(RequestFor("errors.py", "TwoMistakes()"));
  ASSERT_EQ(result.diagnostics.size(), 2);
  const Diagnostic& error = result.diagnostics[0];
  EXPECT_THAT(error.span.line, HasSubstr("return self.linear(x)"));
  EXPECT_EQ(error.function, "Head.forward");
  EXPECT_EQ(error.layer_path, "heads.0.linear");
  EXPECT_THAT(error.layer_built_at.value().line, HasSubstr("nn.Linear(5, 3)"));
  ASSERT_EQ(error.operands.size(), 2);
  ASSERT_EQ(error.calls.size(), 1);
  EXPECT_EQ(error.calls[0].function, "TwoMistakes.forward");
  EXPECT_EQ(result.diagnostics[1].code, "broadcast");
}

TEST(ErrorTest, ReportsWhatFailsOnEveryWay) {
  const std::pair<const char*, std::string_view> cases[] = {
      {"asserts", kAssertionCode},
      {"unpacks", kUnpackCode},
      {"raises", kExceptionCode},
      {"fails_on_both_ways", "element-count"}};
  for (const auto& [model, code] : cases) {
    const Result result = Analyze(RequestFor("errors.py", model));
    ASSERT_EQ(result.diagnostics.size(), 1) << model;
    EXPECT_EQ(result.diagnostics[0].code, code);
  }
}

TEST(ErrorTest, ReportsNothingElse) {
  const std::pair<const char*, const char*> cases[] = {
      {"fails_on_one_way", "float32[2,4]"}, {"catches", "float32[8]"}, {"joins", "float32[2,?]"}};
  for (const auto& [model, output] : cases) {
    const Result result = Analyze(RequestFor("errors.py", model));
    EXPECT_THAT(result.diagnostics, IsEmpty()) << model;
    EXPECT_THAT(Outputs(result), ElementsAre(output));
  }
}

TEST(ErrorTest, SaysWhereKnowledgeWasLost) {
  const Result result = Analyze(RequestFor("errors.py", "joins"));
  ASSERT_EQ(result.losses.size(), 1);
  EXPECT_THAT(result.losses[0].span.line, HasSubstr("if x.sum() > 0"));
}

TEST(ErrorTest, ChecksOfSymbolsBecomeConditions) {
  const auto conditions = [](const char* model) {
    const Result result = Analyze(RequestFor("errors.py", model, "float32[N,C]"));
    std::vector<std::string> texts;
    for (const auto& condition : result.conditions.conditions)
      texts.push_back(condition.ToString());
    return texts;
  };
  EXPECT_THAT(conditions("asserts"), testing::UnorderedElementsAre("C % 8 == 0", "N >= 2"));
  EXPECT_THAT(conditions("raises"), ElementsAre("C == 8"));
}

TEST(LimitTest, CodeThatNeverEndsSpendsTheBudget) {
  for (const char* model : {"spins", "recurses"}) {
    const Result result = Analyze(RequestFor("errors.py", model));
    EXPECT_THAT(result.diagnostics, IsEmpty());
    EXPECT_THAT(Outputs(result), ElementsAre("?"));
    EXPECT_THAT(result.losses.back().reason, HasSubstr("step budget"));
  }
}

TEST(ImportTest, WhatFailsInAnotherFileIsUnknown) {
  const Result result = Analyze(RequestFor("package/parts/net.py", "sizes", ""));
  EXPECT_THAT(result.diagnostics, IsEmpty());
  EXPECT_THAT(Outputs(result), ElementsAre("float32[6]", "float32[2,?]", "float32[2,?]"));
}

TEST(RequestTest, ABadOneIsRefusedWithItsCause) {
  const auto cause = [](const Request& request) { return Interpret(request).status().ToString(); };
  EXPECT_THAT(cause(RequestFor("errors.py", "Missing()")), HasSubstr("'Missing' is not defined"));
  EXPECT_THAT(cause(RequestFor("errors.py", "Head(")), HasSubstr("line 1"));
  EXPECT_THAT(cause(RequestFor("errors.py", "Head")), HasSubstr("it is a class"));
  EXPECT_THAT(cause(RequestFor("missing.py", "Head()")), HasSubstr("missing.py"));
}

}  // namespace
}  // namespace sporeport::interpret

#include "backend/acl/options/options.h"

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backend/acl/options/commands.h"
#include "core/status_macros.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace sporeport::acl {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Shapes = std::vector<std::vector<int64_t>>;

absl::StatusOr<AtcOptions> Bound(AtcFlags flags, const std::vector<ModelInput>& model = {
                                                     {"x", {1, 3, 8, 8}}, {"y", {1, 4}}}) {
  if (flags.soc_version.empty()) flags.soc_version = "Ascend310P3";
  ASSIGN_OR_RETURN(AtcOptions options, ParseAtcFlags(flags));
  RETURN_IF_ERROR(BindInputs(model, options));
  return options;
}

TEST(Options, DefaultsKeepPrecision) {
  const AtcOptions options = Bound({}).value();
  EXPECT_FALSE(options.LosesPrecision());
  EXPECT_EQ(AtcCommand(options, "m.onnx", "m"),
            "atc --framework=5 --model=m.onnx --output=m --soc_version=Ascend310P3 "
            "--input_shape='x:1,3,8,8;y:1,4' --precision_mode_v2=origin");
  EXPECT_EQ(LiteConfig(options).value(),
            "[ascend_context]\ninput_shape=x:[1,3,8,8];y:[1,4]\nprecision_mode=enforce_origin\n");
  EXPECT_EQ(LiteCommand(options, "m 1.mindir", "m.cfg", "m"),
            "converter_lite --fmk=MINDIR --modelFile='m 1.mindir' --outputFile=m "
            "--optimize=ascend_oriented:Ascend310P3 --configFile=m.cfg");
}

TEST(Options, PrecisionIsLostWhenAskedFor) {
  const AtcOptions options = Bound({.precision_mode = "force_fp16"}).value();
  EXPECT_TRUE(options.AllowsFloat16());
  EXPECT_THAT(AtcCommand(options, "m.onnx", "m"),
              testing::EndsWith("' --precision_mode=force_fp16"));
  EXPECT_THAT(LiteConfig(options).value(), HasSubstr("precision_mode=enforce_fp16"));
}

TEST(Options, TakesRangesScalarsAndColonsInNames) {
  const auto options =
      Bound({.input_shape = "a:0:1~10,-1; s:"}, {{"s", {}}, {"a:0", {-2}}, {"b", {-1, 2}}});
  EXPECT_THAT(AtcCommand(options.value(), "m", "m"), HasSubstr("'s:;a:0:1~10,-1;b:-1,2'"));
  EXPECT_TRUE(Profiles(options.value()).empty());
}

TEST(Options, BatchSizeAppliesToEveryInput) {
  const auto options = Bound({.input_shape = "x:-1,3,8,8;y:-1,4", .dynamic_batch_size = "2,5"});
  const std::vector<Profile> profiles = Profiles(options.value());
  ASSERT_EQ(profiles.size(), 2);
  EXPECT_EQ(profiles[1].label, "--dynamic_batch_size=5");
  EXPECT_EQ(profiles[1].shapes, (Shapes{{5, 3, 8, 8}, {5, 4}}));
  EXPECT_THAT(AtcCommand(*options, "m", "m"), HasSubstr(" --dynamic_batch_size=2,5 "));
}

TEST(Options, ImageSizeFollowsTheFormat) {
  const auto options = Bound(
      {.input_shape = "x:1,-1,-1,3", .input_format = "NHWC", .dynamic_image_size = "4,6;7,9"});
  EXPECT_EQ(Profiles(options.value())[1].shapes, (Shapes{{1, 7, 9, 3}, {1, 4}}));
  EXPECT_THAT(LiteConfig(*options).value(), HasSubstr("dynamic_dims=[4,6],[7,9];[4,6],[7,9]\n"));
}

TEST(Options, DimsFollowTheOrderOfTheFlagNotOfTheModel) {
  const auto options = Bound({.input_shape = "y:-1,-1;x:1,3,-1,8", .dynamic_dims = "2,3,4;5,6,7"});
  EXPECT_EQ(Profiles(options.value())[0].shapes, (Shapes{{1, 3, 4, 8}, {2, 3}}));
  EXPECT_THAT(AtcCommand(*options, "m", "m"),
              HasSubstr("--input_format=ND --input_shape='x:1,3,-1,8;y:-1,-1' "
                        "--dynamic_dims='4,2,3;7,5,6'"));
}

TEST(Options, RefusesWhatAtcWould) {
  std::string many = "1";
  for (int size = 2; size <= 101; ++size) absl::StrAppend(&many, ",", size);
  const std::vector<std::pair<AtcFlags, std::string>> cases = {
      {{.soc_version = "a b"}, "not the name of a chip"},
      {{.input_shape = "1,3"}, "not of the form"},
      {{.input_shape = "y:1,0"}, "'0' is not a positive size"},
      {{.input_shape = "y:1,,4"}, "'' is not a positive size"},
      {{.input_shape = "y:1,99999999999999999999"}, "not a positive size"},
      {{.input_shape = "y:1,5~2"}, "is empty"},
      {{.input_shape = "y:1,4;y:1,4"}, "twice"},
      {{.input_shape = "y:4"}, "has 2 dimensions"},
      {{.input_shape = "z:4"}, "inputs are: x, y"},
      {{.input_format = "NHWC"}, "NCHW or NCDHW or ND"},
      {{.input_format = "NCHW", .dynamic_dims = "1;2"}, "ND with --dynamic_dims"},
      {{.dynamic_batch_size = "1"}, "2 to 100"},
      {{.dynamic_batch_size = many}, "not 101"},
      {{.dynamic_batch_size = "1,1"}, "twice"},
      {{.dynamic_batch_size = "1,2"}, "needs a dimension of -1"},
      {{.dynamic_batch_size = "1,2", .dynamic_dims = "1;2"}, "exclude each other"},
      {{.input_shape = "y:1,-1", .dynamic_batch_size = "1,2"}, "only in the first"},
      {{.input_shape = "y:1~3,4", .dynamic_batch_size = "1,2"}, "not a range"},
      {{.dynamic_image_size = "1,2;3"}, "height,width"},
      {{.input_shape = "x:1,-1,-1,3", .dynamic_image_size = "1,2;3,4"}, "NCHW image"},
      {{.input_shape = "y:-1,-1", .dynamic_dims = "1,2;3"}, "each of the 2"},
      {{.out_nodes = "a:0;b"}, "not both"},
      {{.precision_mode = "origin"}, "not one of must_keep_origin_dtype"},
      {{.precision_mode = "force_fp32", .precision_mode_v2 = "origin"}, "exclude each other"},
  };
  for (const auto& [flags, message] : cases) {
    EXPECT_THAT(Bound(flags).status().message(), HasSubstr(message));
  }
  EXPECT_THAT(ParseAtcFlags({}).status().message(), HasSubstr("--soc_version is required"));
  EXPECT_THAT(Bound({}, {{"x", {-2}}}).status().message(), HasSubstr("unknown rank"));
  EXPECT_THAT(Bound({}, {{"a\nb", {1}}}).status().message(), HasSubstr("control character"));
  EXPECT_EQ(Bound({.input_shape = "z:4"}).status().code(), absl::StatusCode::kNotFound);
}

TEST(Options, OutNodesMustExist) {
  const auto check = [](const std::string& text) {
    const std::vector<std::string> nodes = {"conv"};
    const std::vector<std::string> outputs = {"logits"};
    return CheckOutNodes(Bound({.out_nodes = text}).value(), nodes, outputs).ok();
  };
  EXPECT_THAT((std::vector{check("conv:0"), check("logits"), check("relu:0"), check("conv")}),
              ElementsAre(true, true, false, false));
}

TEST(Options, LiteTakesFewerShapesThanAtc) {
  const auto error = [](const AtcFlags& flags) {
    const auto options = Bound(flags, {{"x", {1, 3, 8, 8}}, {"y", {1, 3, 8, 8}}});
    return std::string(LiteConfig(options.value()).status().message());
  };
  EXPECT_THAT(error({.input_shape = "x:-1,3,8,8"}), HasSubstr("needs profiles"));
  EXPECT_THAT(error({.input_shape = "x:-1,3,-1,8", .dynamic_dims = "1,2;3,4"}),
              HasSubstr("the batch alone"));
  EXPECT_THAT(error({.input_shape = "x:-1,3,8,8;y:-1,3,8,8", .dynamic_dims = "1,2;3,4"}),
              HasSubstr("the same profiles"));
  EXPECT_THAT(error({.precision_mode_v2 = "mixed_bfloat16"}), HasSubstr("no precision mode"));
}

TEST(ShellQuote, TheShellReadsBackTheWord) {
  for (const std::string word : {"", "a b", "it's", "$HOME;`echo x`", "*", "~", "a\\\n\"b"}) {
    FILE* const pipe = popen(absl::StrCat("printf '<%s>' ", ShellQuote(word)).c_str(), "r");
    ASSERT_NE(pipe, nullptr);
    std::string echoed(64, '\0');
    echoed.resize(std::fread(echoed.data(), 1, echoed.size(), pipe));
    EXPECT_EQ(pclose(pipe), 0);
    EXPECT_EQ(echoed, absl::StrCat("<", word, ">"));
  }
}

}  // namespace
}  // namespace sporeport::acl

#include "backend/acl/options/commands.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "backend/acl/options/invalid.h"
#include "backend/acl/options/precision.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

// Leaves out a flag without a value.
void AddFlag(std::string& command, std::string_view flag, std::string_view value) {
  if (!value.empty()) absl::StrAppend(&command, " ", flag, "=", ShellQuote(value));
}

// The profiles as converter_lite writes them for one dynamic input: "[1],[2]".
absl::StatusOr<std::string> LiteProfiles(const AtcOptions& options, size_t index) {
  const InputShape& input = options.inputs[index];
  if (options.profile_kind == ProfileKind::kNone) {
    return Invalid("converter_lite needs profiles for the dynamic input ", input.ToString());
  }
  const auto dynamic_count = std::ranges::count(input.extents, false, &Extent::is_fixed);
  if (input.extents.size() != 4 || dynamic_count != (input.extents[0].is_fixed() ? 2 : 1)) {
    return Invalid("converter_lite takes a dynamic input only if it has 4 dimensions, and either ",
                   "the batch alone or two others are dynamic, unlike ", input.ToString());
  }
  std::vector<std::string> groups;
  for (const Profile& profile : Profiles(options)) {
    std::vector<int64_t> sizes;
    for (size_t axis = 0; axis < input.extents.size(); ++axis) {
      if (!input.extents[axis].is_fixed()) sizes.push_back(profile.shapes[index][axis]);
    }
    groups.push_back(absl::StrCat("[", absl::StrJoin(sizes, ","), "]"));
  }
  return absl::StrJoin(groups, ",");
}

}  // namespace

std::string ShellQuote(std::string_view word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("_-./:,", c);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string AtcCommand(const AtcOptions& options, std::string_view onnx_file,
                       std::string_view output) {
  std::vector<std::string> shapes;
  shapes.reserve(options.inputs.size());
  for (const InputShape& input : options.inputs) shapes.push_back(input.ToString());
  const std::string profiles = absl::StrJoin(
      options.profile_values, options.profile_kind == ProfileKind::kBatchSize ? "," : ";",
      [](std::string* out, const auto& values) { *out += absl::StrJoin(values, ","); });

  std::string command = "atc --framework=5";
  AddFlag(command, "--model", onnx_file);
  AddFlag(command, "--output", output);
  AddFlag(command, "--soc_version", options.soc_version);
  AddFlag(command, "--input_format", options.input_format);
  AddFlag(command, "--input_shape", absl::StrJoin(shapes, ";"));
  AddFlag(command, ProfileFlagName(options.profile_kind), profiles);
  AddFlag(command, "--out_nodes", absl::StrJoin(options.out_nodes, ";"));
  AddFlag(command, "--precision_mode", options.precision_mode);
  AddFlag(command, "--precision_mode_v2", options.precision_mode_v2);
  return command;
}

std::string LiteCommand(const AtcOptions& options, std::string_view mindir_file,
                        std::string_view config_file, std::string_view output) {
  std::string command = "converter_lite --fmk=MINDIR";
  AddFlag(command, "--modelFile", mindir_file);
  AddFlag(command, "--outputFile", output);
  AddFlag(command, "--optimize", absl::StrCat("ascend_oriented:", options.soc_version));
  AddFlag(command, "--configFile", config_file);
  return command;
}

absl::StatusOr<std::string> LiteConfig(const AtcOptions& options) {
  const std::optional<PrecisionMode> precision = FindPrecisionMode(options);
  if (!precision || precision->lite_name.empty()) {
    return Invalid("converter_lite has no precision mode like ", options.PrecisionFlag());
  }
  std::vector<std::string> shapes;
  std::string profiles;
  for (size_t index = 0; index < options.inputs.size(); ++index) {
    const InputShape& input = options.inputs[index];
    const std::string sizes = absl::StrJoin(input.extents, ",", [](std::string* out, Extent each) {
      absl::StrAppend(out, each.size());
    });
    shapes.push_back(absl::StrCat(input.name, ":[", sizes, "]"));
    if (input.is_fixed()) continue;
    ASSIGN_OR_RETURN(const std::string own, LiteProfiles(options, index));
    if (!profiles.empty() && own != profiles) {
      return Invalid("converter_lite needs the same profiles for all inputs, but '", input.name,
                     "' has ", own, " and another has ", profiles);
    }
    profiles = own;
  }

  std::string config = "[ascend_context]\n";
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) absl::StrAppend(&config, key, "=", value, "\n");
  };
  add("input_format", options.input_format);
  add("input_shape", absl::StrJoin(shapes, ";"));
  if (!profiles.empty())
    add("dynamic_dims", absl::StrJoin(std::vector(shapes.size(), profiles), ";"));
  add("precision_mode", precision->lite_name);
  return config;
}

}  // namespace sporeport::acl

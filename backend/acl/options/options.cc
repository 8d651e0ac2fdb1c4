#include "backend/acl/options/options.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "backend/acl/options/invalid.h"
#include "backend/acl/options/precision.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

constexpr size_t kMinProfiles = 2;
constexpr size_t kMaxProfiles = 100;

absl::StatusOr<int64_t> ParseSize(std::string_view flag, std::string_view text) {
  int64_t size = 0;
  if (absl::SimpleAtoi(text, &size) && size > 0) return size;
  return Invalid(flag, ": '", text, "' is not a positive size");
}

absl::StatusOr<Extent> ParseExtent(std::string_view text) {
  if (absl::StripAsciiWhitespace(text) == "-1") return Extent();
  const size_t tilde = text.find('~');
  ASSIGN_OR_RETURN(const int64_t min, ParseSize("--input_shape", text.substr(0, tilde)));
  if (tilde == text.npos) return Extent{min, min};
  ASSIGN_OR_RETURN(const int64_t max, ParseSize("--input_shape", text.substr(tilde + 1)));
  if (max < min) return Invalid("--input_shape: the range ", text, " is empty");
  return Extent{min, max};
}

std::vector<std::string_view> Items(std::string_view text, char separator) {
  std::vector<std::string_view> items = absl::StrSplit(text, separator, absl::SkipWhitespace());
  for (std::string_view& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

absl::StatusOr<std::vector<InputShape>> ParseInputShapes(std::string_view text) {
  std::vector<InputShape> inputs;
  for (const std::string_view item : Items(text, ';')) {
    // A name may have colons of its own.
    const size_t colon = item.rfind(':');
    if (colon == item.npos || colon == 0) {
      return Invalid("--input_shape: '", item, "' is not of the form name:1,3,224,224");
    }
    InputShape input{.name = std::string(item.substr(0, colon))};
    if (std::ranges::count(inputs, input.name, &InputShape::name) > 0) {
      return Invalid("--input_shape: '", input.name, "' is given twice");
    }
    if (colon + 1 < item.size()) {
      for (const std::string_view extent : absl::StrSplit(item.substr(colon + 1), ',')) {
        ASSIGN_OR_RETURN(input.extents.emplace_back(), ParseExtent(extent));
      }
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

absl::Status ParseProfileValues(std::string_view text, AtcOptions& options) {
  const std::string_view flag = ProfileFlagName(options.profile_kind);
  const char separator = options.profile_kind == ProfileKind::kBatchSize ? ',' : ';';
  const std::vector<std::string_view> groups = Items(text, separator);
  if (groups.size() < kMinProfiles || groups.size() > kMaxProfiles) {
    return Invalid(flag, " takes ", kMinProfiles, " to ", kMaxProfiles, " profiles, not ",
                   groups.size());
  }
  for (const std::string_view group : groups) {
    std::vector<int64_t> values;
    for (const std::string_view value : absl::StrSplit(group, ',')) {
      ASSIGN_OR_RETURN(values.emplace_back(), ParseSize(flag, value));
    }
    if (options.profile_kind == ProfileKind::kImageSize && values.size() != 2) {
      return Invalid(flag, ": '", group, "' is not of the form height,width");
    }
    if (std::ranges::count(options.profile_values, values) > 0) {
      return Invalid(flag, ": '", group, "' is given twice");
    }
    options.profile_values.push_back(std::move(values));
  }
  return absl::OkStatus();
}

absl::Status ParseProfiles(const AtcFlags& flags, AtcOptions& options) {
  const auto choices = std::to_array<std::pair<ProfileKind, std::string_view>>({
      {ProfileKind::kBatchSize, flags.dynamic_batch_size},
      {ProfileKind::kImageSize, flags.dynamic_image_size},
      {ProfileKind::kDims, flags.dynamic_dims},
  });
  for (const auto& [kind, text] : choices) {
    if (text.empty()) continue;
    if (options.profile_kind != ProfileKind::kNone) {
      return Invalid(ProfileFlagName(options.profile_kind), " and ", ProfileFlagName(kind),
                     " exclude each other");
    }
    options.profile_kind = kind;
    RETURN_IF_ERROR(ParseProfileValues(text, options));
  }
  return absl::OkStatus();
}

absl::Status ParseFormat(std::string_view text, AtcOptions& options) {
  std::vector<std::string_view> allowed = {"NCHW", "NCDHW", "ND"};
  if (options.profile_kind == ProfileKind::kImageSize) allowed = {"NCHW", "NHWC"};
  if (options.profile_kind == ProfileKind::kDims) allowed = {"ND"};
  const bool is_restricted =
      options.profile_kind == ProfileKind::kImageSize || options.profile_kind == ProfileKind::kDims;
  options.input_format = text.empty() && is_restricted ? allowed[0] : text;
  if (text.empty() || std::ranges::count(allowed, text) > 0) return absl::OkStatus();
  return Invalid(
      "--input_format must be ", absl::StrJoin(allowed, " or "),
      is_restricted ? absl::StrCat(" with ", ProfileFlagName(options.profile_kind)) : "");
}

absl::Status ParsePrecision(const AtcFlags& flags, AtcOptions& options) {
  const bool is_v2 = flags.precision_mode.empty();
  if (!is_v2 && !flags.precision_mode_v2.empty()) {
    return Invalid("--precision_mode and --precision_mode_v2 exclude each other");
  }
  options.precision_mode = flags.precision_mode;
  // ATC's own default would turn the model into float16.
  options.precision_mode_v2 =
      is_v2 && flags.precision_mode_v2.empty() ? "origin" : flags.precision_mode_v2;
  if (FindPrecisionMode(options)) return absl::OkStatus();
  std::vector<std::string_view> names;
  for (const PrecisionMode& mode : kPrecisionModes) {
    if (mode.is_v2 == is_v2) names.push_back(mode.name);
  }
  return Invalid(options.PrecisionFlag(), " is not one of ", absl::StrJoin(names, ", "));
}

// The node of "node:index", or nothing for the name of an output.
std::optional<std::string_view> NodeOf(std::string_view item) {
  const size_t colon = item.rfind(':');
  uint32_t index = 0;
  if (colon == item.npos || !absl::SimpleAtoi(item.substr(colon + 1), &index)) return std::nullopt;
  return item.substr(0, colon);
}

absl::Status ParseOutNodes(std::string_view text, AtcOptions& options) {
  for (const std::string_view item : Items(text, ';')) {
    if (std::ranges::count(options.out_nodes, item) > 0) {
      return Invalid("--out_nodes: '", item, "' is given twice");
    }
    options.out_nodes.emplace_back(item);
    if (NodeOf(item).has_value() != NodeOf(options.out_nodes[0]).has_value()) {
      return Invalid("--out_nodes takes node:index items or names of outputs, but not both");
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool InputShape::is_fixed() const { return std::ranges::all_of(extents, &Extent::is_fixed); }

std::string InputShape::ToString() const {
  return absl::StrCat(name, ":", absl::StrJoin(extents, ",", [](std::string* out, Extent extent) {
                        if (extent.is_fixed() || extent == Extent()) {
                          absl::StrAppend(out, extent.size());
                        } else {
                          absl::StrAppend(out, extent.min, "~", extent.max);
                        }
                      }));
}

bool AtcOptions::AllowsFloat16() const {
  const std::optional<PrecisionMode> mode = FindPrecisionMode(*this);
  return !mode || mode->narrowest == DType::kFloat16;
}

bool AtcOptions::LosesPrecision() const {
  const std::optional<PrecisionMode> mode = FindPrecisionMode(*this);
  return !mode || mode->narrowest != DType::kFloat32;
}

std::string AtcOptions::PrecisionFlag() const {
  return precision_mode.empty() ? absl::StrCat("--precision_mode_v2=", precision_mode_v2)
                                : absl::StrCat("--precision_mode=", precision_mode);
}

std::string_view ProfileFlagName(ProfileKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"", "--dynamic_batch_size",
                                                      "--dynamic_image_size", "--dynamic_dims"};
  return kNames[static_cast<size_t>(kind)];
}

absl::StatusOr<AtcOptions> ParseAtcFlags(const AtcFlags& flags) {
  if (flags.soc_version.empty()) {
    return Invalid("--soc_version is required: the chip, such as Ascend310P3 or Ascend910B4");
  }
  if (!std::ranges::all_of(flags.soc_version,
                           [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; })) {
    return Invalid("--soc_version: '", flags.soc_version, "' is not the name of a chip");
  }
  AtcOptions options{.soc_version = flags.soc_version};
  ASSIGN_OR_RETURN(options.inputs, ParseInputShapes(flags.input_shape));
  RETURN_IF_ERROR(ParseProfiles(flags, options));
  RETURN_IF_ERROR(ParseFormat(flags.input_format, options));
  RETURN_IF_ERROR(ParsePrecision(flags, options));
  RETURN_IF_ERROR(ParseOutNodes(flags.out_nodes, options));
  return options;
}

absl::Status CheckOutNodes(const AtcOptions& options, std::span<const std::string> node_names,
                           std::span<const std::string> output_names) {
  for (const std::string& item : options.out_nodes) {
    if (std::ranges::count(output_names, item) > 0) continue;
    const std::optional<std::string_view> node = NodeOf(item);
    if (!node) {
      return Invalid("--out_nodes: there is no output '", item, "'; the outputs are ",
                     absl::StrJoin(output_names, ", "));
    }
    if (std::ranges::count(node_names, *node) == 0) {
      return Invalid("--out_nodes: the ONNX graph has no node '", *node, "'");
    }
  }
  return absl::OkStatus();
}

}  // namespace sporeport::acl

// The shapes of a model's inputs, and what they are in each profile.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backend/acl/options/invalid.h"
#include "backend/acl/options/options.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

absl::StatusOr<InputShape> Bind(const ModelInput& declared, std::span<const InputShape> given) {
  if (std::ranges::any_of(declared.name,
                          [](char c) { return c == ';' || absl::ascii_iscntrl(c); })) {
    return Invalid("the name of an input has a semicolon or a control character, which ",
                   "--input_shape cannot spell");
  }
  const bool is_ranked = declared.shape != std::vector<int64_t>{-2};
  const auto found = std::ranges::find(given, declared.name, &InputShape::name);
  if (found != given.end()) {
    if (!is_ranked || found->extents.size() == declared.shape.size()) return *found;
    return Invalid("--input_shape has ", found->ToString(), ", but that input has ",
                   declared.shape.size(), " dimensions");
  }
  if (!is_ranked) {
    return Invalid("input '", declared.name, "' has an unknown rank: give it in --input_shape");
  }
  InputShape input{.name = declared.name};
  for (const int64_t size : declared.shape) {
    input.extents.push_back(size < 0 ? Extent() : Extent{size, size});
  }
  return input;
}

std::vector<size_t> DynamicAxes(const InputShape& input) {
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < input.extents.size(); ++axis) {
    if (!input.extents[axis].is_fixed()) axes.push_back(axis);
  }
  return axes;
}

absl::Status CheckProfiledInputs(const AtcOptions& options) {
  const std::string_view flag = ProfileFlagName(options.profile_kind);
  size_t dynamic_count = 0;
  for (const InputShape& input : options.inputs) {
    const std::vector<size_t> axes = DynamicAxes(input);
    if (axes.empty()) continue;
    dynamic_count += axes.size();
    if (std::ranges::any_of(axes, [&](size_t axis) { return input.extents[axis] != Extent(); })) {
      return Invalid(flag, " needs -1, not a range, in ", input.ToString());
    }
    if (options.profile_kind == ProfileKind::kBatchSize && axes != std::vector<size_t>{0}) {
      return Invalid(flag, " allows -1 only in the first dimension, unlike ", input.ToString());
    }
    const size_t height = options.input_format == "NHWC" ? 1 : 2;
    if (options.profile_kind == ProfileKind::kImageSize &&
        (input.extents.size() != 4 || axes != std::vector{height, height + 1})) {
      return Invalid(flag, " needs -1 for just the height and the width of an ",
                     options.input_format, " image, unlike ", input.ToString());
    }
  }
  if (dynamic_count == 0) return Invalid(flag, " needs a dimension of -1 in --input_shape");
  if (options.profile_kind != ProfileKind::kDims) return absl::OkStatus();
  for (const std::vector<int64_t>& values : options.profile_values) {
    if (values.size() != dynamic_count) {
      return Invalid(flag, ": '", absl::StrJoin(values, ","),
                     "' must have one value for each of the ", dynamic_count, " dimensions of -1");
    }
  }
  return absl::OkStatus();
}

// The values of --dynamic_dims follow the order of --input_shape, so they must move with the
// inputs.
void ReorderProfileValues(std::span<const InputShape> reordered, AtcOptions& options) {
  for (std::vector<int64_t>& values : options.profile_values) {
    std::vector<int64_t> moved;
    for (const InputShape& input : reordered) {
      auto first = values.begin();
      for (const InputShape& earlier : options.inputs) {
        if (earlier.name == input.name) break;
        first += std::ssize(DynamicAxes(earlier));
      }
      moved.insert(moved.end(), first, first + std::ssize(DynamicAxes(input)));
    }
    values = std::move(moved);
  }
}

}  // namespace

absl::Status BindInputs(std::span<const ModelInput> model, AtcOptions& options) {
  for (const InputShape& input : options.inputs) {
    if (std::ranges::count(model, input.name, &ModelInput::name) > 0) continue;
    const std::string names = absl::StrJoin(
        model, ", ", [](std::string* out, const ModelInput& each) { *out += each.name; });
    return absl::NotFoundError(absl::StrCat("--input_shape names '", input.name,
                                            "', but the model's inputs are: ", names));
  }
  std::vector<InputShape> bound;
  for (const ModelInput& declared : model) {
    ASSIGN_OR_RETURN(bound.emplace_back(), Bind(declared, options.inputs));
  }
  for (const InputShape& input : bound) {
    if (std::ranges::count(options.inputs, input.name, &InputShape::name) == 0) {
      options.inputs.push_back(input);
    }
  }
  if (options.profile_kind != ProfileKind::kNone) RETURN_IF_ERROR(CheckProfiledInputs(options));
  if (options.profile_kind == ProfileKind::kDims) {
    ReorderProfileValues(bound, options);
  }
  options.inputs = std::move(bound);
  return absl::OkStatus();
}

std::vector<Profile> Profiles(const AtcOptions& options) {
  std::vector<Profile> profiles;
  for (const std::vector<int64_t>& values : options.profile_values) {
    Profile& profile = profiles.emplace_back();
    profile.label =
        absl::StrCat(ProfileFlagName(options.profile_kind), "=", absl::StrJoin(values, ","));
    // A batch size or an image size is used again for each input.
    size_t next = 0;
    for (const InputShape& input : options.inputs) {
      std::vector<int64_t>& shape = profile.shapes.emplace_back();
      for (const Extent extent : input.extents) {
        shape.push_back(extent.is_fixed() ? extent.min : values[next++ % values.size()]);
      }
    }
  }
  return profiles;
}

}  // namespace sporeport::acl

// ATC's flags for shapes, profiles and precision.

#ifndef SPOREPORT_BACKEND_ACL_OPTIONS_OPTIONS_H_
#define SPOREPORT_BACKEND_ACL_OPTIONS_OPTIONS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sporeport::acl {

// The flags of the same names, as typed. Empty means not given.
struct AtcFlags {
  std::string soc_version;
  std::string input_shape;
  std::string input_format;
  std::string dynamic_batch_size;
  std::string dynamic_image_size;
  std::string dynamic_dims;
  std::string out_nodes;
  std::string precision_mode;
  std::string precision_mode_v2;
};

// One dimension: "3", "-1" or "1~10".
struct Extent {
  static constexpr int64_t kUnbounded = -1;

  int64_t min = 1;
  int64_t max = kUnbounded;

  bool is_fixed() const { return min == max; }
  // The size, or -1.
  int64_t size() const { return is_fixed() ? min : -1; }
  friend bool operator==(const Extent&, const Extent&) = default;
};

struct InputShape {
  std::string name;
  std::vector<Extent> extents;

  bool is_fixed() const;
  // "x:1,-1,2~8".
  std::string ToString() const;
};

// An input as a model declares it: -1 is an unknown dimension, and {-2} an unknown rank.
struct ModelInput {
  std::string name;
  std::vector<int64_t> shape;
};

enum class ProfileKind : uint8_t { kNone, kBatchSize, kImageSize, kDims };

struct AtcOptions {
  std::string soc_version;
  // After `BindInputs`: one for each input of the model, in the model's order.
  std::vector<InputShape> inputs;
  // As given, or what the profile flag needs, or empty.
  std::string input_format;
  ProfileKind profile_kind = ProfileKind::kNone;
  // The groups of the profile flag.
  std::vector<std::vector<int64_t>> profile_values;
  std::vector<std::string> out_nodes;
  // Exactly one is set. If the user gives neither, the second is "origin".
  std::string precision_mode;
  std::string precision_mode_v2;

  // Whether float32 operators may run in float16.
  bool AllowsFloat16() const;
  // Whether they may run in that or in any other narrower type.
  bool LosesPrecision() const;
  // "--precision_mode_v2=origin".
  std::string PrecisionFlag() const;
};

// "--dynamic_dims". Empty for kNone.
std::string_view ProfileFlagName(ProfileKind kind);

// Checks each flag, and that they go together. `BindInputs` checks the shapes against them.
absl::StatusOr<AtcOptions> ParseAtcFlags(const AtcFlags& flags);

// Matches `options.inputs` with the model's, and adds those that --input_shape leaves out. The flag
// may give other sizes than the model declares, but not another rank. A name that the model does
// not have is a kNotFound error.
absl::Status BindInputs(std::span<const ModelInput> model, AtcOptions& options);

// Checks --out_nodes against the ONNX graph that ATC will read.
absl::Status CheckOutNodes(const AtcOptions& options, std::span<const std::string> node_names,
                           std::span<const std::string> output_names);

struct Profile {
  std::string label;  // "--dynamic_batch_size=4".
  // One for each of `AtcOptions::inputs`, with no unknown dimension.
  std::vector<std::vector<int64_t>> shapes;
};

// Empty without a profile flag.
std::vector<Profile> Profiles(const AtcOptions& options);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_OPTIONS_OPTIONS_H_

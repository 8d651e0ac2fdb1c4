// ATC's precision modes, and converter_lite's names for them.

#ifndef SPOREPORT_BACKEND_ACL_OPTIONS_PRECISION_H_
#define SPOREPORT_BACKEND_ACL_OPTIONS_PRECISION_H_

#include <array>
#include <optional>
#include <string_view>

#include "backend/acl/options/options.h"
#include "core/dtype.h"

namespace sporeport::acl {

struct PrecisionMode {
  bool is_v2;
  std::string_view name;
  DType narrowest;             // That a float32 operator may run in.
  std::string_view lite_name;  // Empty if converter_lite has no such mode.
};

// No name is in both versions of the flag.
inline constexpr auto kPrecisionModes = std::to_array<PrecisionMode>({
    {false, "must_keep_origin_dtype", DType::kFloat32, "enforce_origin"},
    {false, "force_fp32", DType::kFloat32, "enforce_fp32"},
    {false, "force_fp16", DType::kFloat16, "enforce_fp16"},
    {false, "allow_fp32_to_fp16", DType::kFloat16, "preferred_fp32"},
    {false, "allow_mix_precision", DType::kFloat16, "preferred_optimal"},
    {true, "origin", DType::kFloat32, "enforce_origin"},
    {true, "fp16", DType::kFloat16, "enforce_fp16"},
    {true, "cube_fp16in_fp32out", DType::kFloat16, "enforce_fp32"},
    {true, "mixed_float16", DType::kFloat16, "preferred_optimal"},
    {true, "mixed_bfloat16", DType::kBfloat16, ""},
});

// Nothing unless the options name a valid mode.
inline std::optional<PrecisionMode> FindPrecisionMode(const AtcOptions& options) {
  for (const PrecisionMode& mode : kPrecisionModes) {
    if (mode.name == (mode.is_v2 ? options.precision_mode_v2 : options.precision_mode)) return mode;
  }
  return std::nullopt;
}

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_OPTIONS_PRECISION_H_

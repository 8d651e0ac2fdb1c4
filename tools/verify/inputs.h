// Makes the values that both models are called with.

#ifndef SPOREPORT_TOOLS_VERIFY_INPUTS_H_
#define SPOREPORT_TOOLS_VERIFY_INPUTS_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "tools/verify/job.h"
#include "tools/verify/workspace.h"

namespace sporeport::verify {

// Writes a file of random numbers for each tensor in `inputs`, which is in shape_check's notation,
// and returns the arguments for a job. `ranges` has "LOW:HIGH" or nothing for each tensor, between
// semicolons. With nothing, floats are normal, and integers are 0 or 1: those are valid as tokens,
// classes, indices and masks alike.
absl::StatusOr<Json> MakeInputs(std::string_view inputs, std::string_view ranges, uint32_t seed,
                                const Workspace& workspace);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_INPUTS_H_

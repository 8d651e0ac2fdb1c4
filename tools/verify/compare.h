#ifndef SPOREPORT_TOOLS_VERIFY_COMPARE_H_
#define SPOREPORT_TOOLS_VERIFY_COMPARE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "tools/verify/request.h"
#include "tools/verify/verdict.h"

namespace sporeport::verify {

struct CompareRequest {
  ModelSource original;
  ModelSource port;
  WeightsFile weights;  // With no path, the original's fresh weights are used.
  std::string inputs;
  std::string ranges;
  uint32_t seed = 0;
  Criteria criteria;
};

// Runs both models from the same weights and inputs.
absl::StatusOr<Verdict> Compare(const CompareRequest& request);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_COMPARE_H_

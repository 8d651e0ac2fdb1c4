// The parts of a probe's job that the two commands share.

#ifndef SPOREPORT_TOOLS_VERIFY_JOB_H_
#define SPOREPORT_TOOLS_VERIFY_JOB_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "nlohmann/json_fwd.hpp"
#include "tools/verify/request.h"

namespace sporeport::verify {

using Json = nlohmann::ordered_json;

// How many folders lie between a converted file and the top of the output that holds it.
std::optional<int> DepthInOutput(const std::string& converted_file);

// Says how to import the file: under which name, and with which folders on Python's path. The
// project's top is `depth` folders above the file's own.
absl::StatusOr<Json> DescribeSource(const ModelSource& source, std::optional<int> depth);

absl::StatusOr<Json> DescribeWeights(const WeightsFile& weights);

// Replaces bytes that are not UTF-8.
std::string ToText(const Json& json, int indent = -1);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_JOB_H_

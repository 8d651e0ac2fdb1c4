// The flags of the commands that run a converted model.

#ifndef SPOREPORT_TOOLS_PORT_FLAGS_H_
#define SPOREPORT_TOOLS_PORT_FLAGS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "tools/verify/request.h"

namespace sporeport::tools {

// For Command::shared_flags_file.
std::string_view PortFlagsFile();

absl::StatusOr<verify::ModelSource> PortFromFlags(std::string_view model);
absl::StatusOr<verify::WeightsFile> WeightsFromFlags(std::string_view path);

}  // namespace sporeport::tools

#endif  // SPOREPORT_TOOLS_PORT_FLAGS_H_

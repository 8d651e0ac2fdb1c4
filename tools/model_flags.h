// The flags that shape_check and graph_dump share: which model to analyse, and how.

#ifndef SPOREPORT_TOOLS_MODEL_FLAGS_H_
#define SPOREPORT_TOOLS_MODEL_FLAGS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "tools/report/report.h"

namespace sporeport::tools {

// For Command::shared_flags_file.
std::string_view ModelFlagsFile();

struct Analysis {
  report::Result result;
  report::Options options;
  std::string_view title;  // What the user called the model.
  bool clean = true;
};

// Analyses the model that the flags name. With `wants_layers`, whether or not a flag needs them.
absl::StatusOr<Analysis> AnalyzeModel(bool wants_layers);

}  // namespace sporeport::tools

#endif  // SPOREPORT_TOOLS_MODEL_FLAGS_H_

#include "tools/port_flags.h"

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"

DEFINE_string(converted, "", "The converted Python file that defines the model. It is run.");
DEFINE_string(converted_roots, "",
              "More folders, between colons, for the converted file's imports.");
DEFINE_string(mindspore_python, "python3", "A Python interpreter that has MindSpore.");
DEFINE_string(key, "",
              "Where the weights are in a checkpoint that holds several sets: 'ema', 'a/b'.");
DEFINE_string(prefix, "", "Take only the weights whose keys start with this, and take it off.");

namespace sporeport::tools {

std::string_view PortFlagsFile() { return __FILE__; }

absl::StatusOr<verify::ModelSource> PortFromFlags(std::string_view model) {
  if (FLAGS_converted.empty()) {
    return absl::InvalidArgumentError("--converted is required. See --help");
  }
  if (model.empty()) return absl::InvalidArgumentError("--model is required. See --help");
  return verify::ModelSource{
      .python = FLAGS_mindspore_python,
      .file = FLAGS_converted,
      .model = std::string(model),
      .roots = absl::StrSplit(FLAGS_converted_roots, ':', absl::SkipEmpty())};
}

absl::StatusOr<verify::WeightsFile> WeightsFromFlags(std::string_view path) {
  if (path.empty() && !(FLAGS_key.empty() && FLAGS_prefix.empty())) {
    return absl::InvalidArgumentError("--key and --prefix need a file of weights");
  }
  return verify::WeightsFile{.path = std::string(path), .key = FLAGS_key, .prefix = FLAGS_prefix};
}

}  // namespace sporeport::tools

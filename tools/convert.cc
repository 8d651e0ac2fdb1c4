#include "frontend/convert/convert.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "core/status_macros.h"
#include "frontend/convert/json.h"
#include "frontend/convert/summary.h"
#include "gflags/gflags.h"
#include "tools/command.h"

DEFINE_string(in_file, "", "The Python file, notebook or folder to convert. It is never changed.");
DEFINE_string(output, "./output", "The folder in which to mirror the input.");
DEFINE_string(report, "", "The folder for the reports, if not beside the converted files.");
DEFINE_string(include_package, "",
              "Installed packages to convert too, by name or path: timm,torchvision. Repeatable.");
DEFINE_string(exclude, "",
              "Paths to leave out of the output, as in .gitignore: /data,*.ckpt. Repeatable.");
DEFINE_bool(graph_mode, false,
            "Also report what keeps a model from compiling as a graph, or changes its results.");
DEFINE_bool(diff, false, "Print the changes as a unified diff, and write nothing.");
DEFINE_string(format, "text", "What to print: text for a summary, or json for every finding.");
DEFINE_bool(cache, true, "Reuse the analysis of equal calls. The output is the same without.");
DEFINE_bool(stats, false, "Also print what the cache did, and the time of each phase.");
DEFINE_int32(threads, 0, "How many threads to use, or 0 for one on each core.");

namespace sporeport::tools {
namespace {

std::vector<std::string> Items(const std::string& list) {
  return absl::StrSplit(list, ',', absl::SkipEmpty());
}

std::FILE* Terminal() {
  const char* type = std::getenv("TERM");
  const bool can_erase = type == nullptr || std::string_view(type) != "dumb";
  return isatty(STDERR_FILENO) != 0 && can_erase ? stderr : nullptr;
}

absl::StatusOr<Outcome> RunConvert() {
  if (FLAGS_in_file.empty()) {
    return absl::InvalidArgumentError("--in_file is required. See --help");
  }
  if (FLAGS_output.empty()) return absl::InvalidArgumentError("--output must name a folder");
  if (FLAGS_format != "text" && FLAGS_format != "json") {
    return absl::InvalidArgumentError("--format must be text or json");
  }
  if (FLAGS_threads < 0) return absl::InvalidArgumentError("--threads must not be negative");
  if (FLAGS_diff &&
      (FLAGS_format == "json" || !FLAGS_report.empty() || !FLAGS_include_package.empty())) {
    return absl::InvalidArgumentError(
        "--diff does not go with --format=json, --report or --include_package");
  }

  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  ASSIGN_OR_RETURN(const convert::Result result,
                   convert::Convert({.input = FLAGS_in_file,
                                     .output = FLAGS_output,
                                     .report = FLAGS_report,
                                     .excluded = Items(FLAGS_exclude),
                                     .packages = Items(FLAGS_include_package),
                                     .diff = FLAGS_diff,
                                     .graph_mode = FLAGS_graph_mode,
                                     .terminal = Terminal(),
                                     .use_cache = FLAGS_cache,
                                     .threads = FLAGS_threads > 0 ? FLAGS_threads : cores}));
  const auto format = FLAGS_format == "json" ? convert::FormatJson : convert::FormatSummary;
  if (FLAGS_diff) return Outcome{result.diff, result.clean(), format(result, FLAGS_stats)};
  return Outcome{format(result, FLAGS_stats), result.clean()};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "convert",
       .usage = "--in_file=FILE_OR_DIR [--output=DIR] [--report=DIR]",
       .purpose = "Converts PyTorch code to MindSpore, and reports what it could not convert.",
       .example = "--in_file=my_project --output=my_project_ms",
       .flags_file = __FILE__,
       .list_flags = "exclude,include_package",
       .run = sporeport::tools::RunConvert},
      argc, argv);
}

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/command.h"
#include "tools/model_flags.h"
#include "tools/report/graph.h"

DEFINE_string(format, "text", "What to print: text, json, dot for Graphviz, or html for one page.");

namespace sporeport::tools {
namespace {

std::string Format(const Analysis& analysis) {
  if (FLAGS_format == "json") return report::FormatGraphJson(analysis.result, analysis.options);
  if (FLAGS_format == "dot") return report::FormatGraphDot(analysis.result, analysis.title);
  if (FLAGS_format == "html") return report::FormatGraphHtml(analysis.result, analysis.title);
  return report::FormatGraphText(analysis.result, analysis.options);
}

absl::StatusOr<Outcome> RunGraphDump() {
  const bool counts_parameters = FLAGS_format == "json" || FLAGS_format == "html";
  if (!counts_parameters && FLAGS_format != "text" && FLAGS_format != "dot") {
    return absl::InvalidArgumentError("--format must be text, json, dot or html");
  }
  ASSIGN_OR_RETURN(const Analysis analysis, AnalyzeModel(/*wants_layers=*/counts_parameters));
  return Outcome{Format(analysis), analysis.clean};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "graph_dump",
       .usage = "--in_file=FILE --model=EXPRESSION --inputs='TENSOR;TENSOR' [--format=FORMAT]",
       .purpose = "Prints a model's graph with the shape of each value, without running it.",
       .example = "--in_file=model.py --model='Net()' --inputs='float32[1,3,32,32]' --format=html "
                  ">net.html",
       .flags_file = __FILE__,
       .shared_flags_file = sporeport::tools::ModelFlagsFile(),
       .run = sporeport::tools::RunGraphDump},
      argc, argv);
}

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/command.h"
#include "tools/model_flags.h"
#include "tools/report/report.h"

DEFINE_string(format, "text", "What to print: text, json or sarif.");

namespace sporeport::tools {
namespace {

absl::StatusOr<Outcome> RunShapeCheck() {
  if (FLAGS_format != "text" && FLAGS_format != "json" && FLAGS_format != "sarif") {
    return absl::InvalidArgumentError("--format must be text, json or sarif");
  }
  ASSIGN_OR_RETURN(const Analysis analysis, AnalyzeModel(/*wants_layers=*/false));
  if (FLAGS_format == "sarif") return Outcome{report::FormatSarif(analysis.result), analysis.clean};
  const auto format = FLAGS_format == "json" ? report::FormatJson : report::FormatText;
  return Outcome{format(analysis.result, analysis.options), analysis.clean};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "shape_check",
       .usage = "--in_file=FILE --model=EXPRESSION --inputs='TENSOR;TENSOR'",
       .purpose = "Finds a PyTorch or MindSpore model's output shapes and shape errors, without "
                  "running it.",
       .example = "--in_file=model.py --model='Net(classes=10)' --inputs='float32[N,3,32,32]'",
       .flags_file = __FILE__,
       .shared_flags_file = sporeport::tools::ModelFlagsFile(),
       .run = sporeport::tools::RunShapeCheck},
      argc, argv);
}

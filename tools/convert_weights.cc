#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/command.h"
#include "tools/port_flags.h"
#include "tools/verify/ckpt.h"

DEFINE_string(in_file, "", "The .pt, .pth or safetensors file. No code in it is run.");
DEFINE_string(model, "",
              "A Python expression, in the converted file's scope, that builds the model.");
DEFINE_string(output, "", "The .ckpt file to write.");
DEFINE_bool(overwrite, false, "Replace the output if it exists. The input is never replaced.");

namespace sporeport::tools {
namespace {

absl::StatusOr<Outcome> RunConvertWeights() {
  if (FLAGS_in_file.empty()) return absl::InvalidArgumentError("--in_file is required. See --help");
  if (FLAGS_output.empty()) return absl::InvalidArgumentError("--output is required. See --help");
  ASSIGN_OR_RETURN(const verify::ModelSource port, PortFromFlags(FLAGS_model));
  ASSIGN_OR_RETURN(const verify::WeightsFile weights, WeightsFromFlags(FLAGS_in_file));
  ASSIGN_OR_RETURN(const verify::Ckpt ckpt,
                   verify::WriteCkpt({weights, port, FLAGS_output, FLAGS_overwrite}));
  return Outcome{verify::FormatText(ckpt), ckpt.loads_plainly()};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "convert_weights",
       .usage = "--in_file=WEIGHTS --converted=FILE --model=EXPRESSION --output=FILE.ckpt",
       .purpose = "Turns PyTorch weights into a MindSpore checkpoint for a converted model. It "
                  "needs no PyTorch.",
       .example = "--in_file=best.pt --converted=output/model.py --model='Net(classes=10)' "
                  "--output=best.ckpt",
       .flags_file = __FILE__,
       .shared_flags_file = sporeport::tools::PortFlagsFile(),
       .run = sporeport::tools::RunConvertWeights},
      argc, argv);
}

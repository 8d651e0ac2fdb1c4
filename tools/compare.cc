#include "tools/verify/compare.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_split.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/command.h"
#include "tools/port_flags.h"
#include "tools/verify/report.h"

DEFINE_string(in_file, "", "The original Python file that defines the model. It is run.");
DEFINE_string(model, "", "A Python expression, in the file's scope, that builds the model.");
DEFINE_string(converted_model, "", "The expression for the converted file, if it is another.");
DEFINE_string(inputs, "",
              "The model's arguments, between semicolons: 'float32[2,3,224,224];mask=None'.");
DEFINE_string(ranges, "",
              "LOW:HIGH for each input tensor, between semicolons. HIGH is left out. By default "
              "floats are normal, and integers are 0 or 1.");
DEFINE_string(weights, "", "A .pt, .pth or safetensors file to use in place of fresh weights.");
DEFINE_string(roots, "", "More folders, between colons, for the original file's imports.");
DEFINE_string(torch_python, "python3", "A Python interpreter that has PyTorch.");
DEFINE_bool(train, false, "Run in training mode, and also compare gradients and buffers.");
DEFINE_bool(layers, true, "Compare the result of every layer, and not only the model's.");
DEFINE_double(tolerance, 1e-4, "The allowed difference, as a share of a tensor's largest value.");
DEFINE_uint32(seed, 0, "The seed of the inputs and of fresh weights.");
DEFINE_string(format, "text", "What to print: text or json.");

namespace sporeport::tools {
namespace {

absl::StatusOr<Outcome> RunCompare() {
  if (FLAGS_in_file.empty()) return absl::InvalidArgumentError("--in_file is required. See --help");
  if (FLAGS_model.empty()) return absl::InvalidArgumentError("--model is required. See --help");
  if (FLAGS_format != "text" && FLAGS_format != "json") {
    return absl::InvalidArgumentError("--format must be text or json");
  }
  if (const bool valid = FLAGS_tolerance >= 0 && FLAGS_tolerance < 1; !valid) {
    return absl::InvalidArgumentError("--tolerance must be at least 0, and below 1");
  }
  ASSIGN_OR_RETURN(
      const verify::ModelSource port,
      PortFromFlags(FLAGS_converted_model.empty() ? FLAGS_model : FLAGS_converted_model));
  ASSIGN_OR_RETURN(const verify::WeightsFile weights, WeightsFromFlags(FLAGS_weights));
  const verify::CompareRequest request = {
      .original = {.python = FLAGS_torch_python,
                   .file = FLAGS_in_file,
                   .model = FLAGS_model,
                   .roots = absl::StrSplit(FLAGS_roots, ':', absl::SkipEmpty())},
      .port = port,
      .weights = weights,
      .inputs = FLAGS_inputs,
      .ranges = FLAGS_ranges,
      .seed = FLAGS_seed,
      .criteria = {.tolerance = FLAGS_tolerance, .layers = FLAGS_layers, .train = FLAGS_train}};
  ASSIGN_OR_RETURN(const verify::Verdict verdict, verify::Compare(request));
  return Outcome{FLAGS_format == "json" ? verify::FormatJson(verdict) : verify::FormatText(verdict),
                 !verdict.difference};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "compare",
       .usage = "--in_file=FILE --converted=FILE --model=EXPRESSION --inputs='TENSOR;TENSOR'",
       .purpose = "Runs a PyTorch model and its port from the same weights, and says that they "
                  "agree or names the first layer that differs.",
       .example = "--in_file=model.py --converted=output/model.py --model='Net(classes=10)' "
                  "--inputs='float32[2,3,32,32]'",
       .flags_file = __FILE__,
       .shared_flags_file = sporeport::tools::PortFlagsFile(),
       .run = sporeport::tools::RunCompare},
      argc, argv);
}

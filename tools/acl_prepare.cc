#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backend/acl/prepare/prepare.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/command.h"

DEFINE_string(in_file, "", "The MindIR file. It is never changed.");
DEFINE_string(output, "./output", "The folder to write to.");
DEFINE_string(output_names, "", "Names for the model's results, separated by commas.");
DEFINE_int32(opset, sporeport::acl::PrepareOptions().opset, "ONNX's operator set, from 11 to 18.");
DEFINE_string(format, "text", "The form of the pre-flight report: text or json.");
DEFINE_uint64(external_above, sporeport::acl::PrepareOptions().external_above,
              "With more bytes of weights than this, they go to files of their own.");
DEFINE_string(key_file, "", "A file that holds the AES key of an encrypted model.");
DEFINE_string(key_env, "", "An environment variable that holds that key.");
DEFINE_bool(allow_plaintext, false,
            "Write an encrypted model in the clear. Without this, it gets no ONNX file.");

DEFINE_string(soc_version, "", "The chip, such as Ascend310P3. Required.");
DEFINE_string(input_shape, "", "The inputs' shapes, as for ATC: 'x:-1,3,224,224;y:1,4'.");
DEFINE_string(input_format, "", "As for ATC: NCHW, NCDHW or ND.");
DEFINE_string(dynamic_batch_size, "", "The batch sizes to build for, as for ATC: 1,4,8.");
DEFINE_string(dynamic_image_size, "",
              "The image sizes to build for, as for ATC: '224,224;448,448'.");
DEFINE_string(dynamic_dims, "", "Groups of sizes, one for each -1, as for ATC: '1,16;4,32'.");
DEFINE_string(out_nodes, "", "The outputs that ATC keeps.");
DEFINE_string(precision_mode, "", "As for ATC. It excludes --precision_mode_v2.");
DEFINE_string(precision_mode_v2, "", "As for ATC, but origin unless one of the two is given.");

namespace sporeport::tools {
namespace {

absl::StatusOr<Outcome> RunPrepare() {
  if (FLAGS_in_file.empty()) {
    return absl::InvalidArgumentError("--in_file is required. See --help");
  }
  if (FLAGS_output.empty()) return absl::InvalidArgumentError("--output must name a folder");
  if (FLAGS_format != "text" && FLAGS_format != "json") {
    return absl::InvalidArgumentError("--format must be text or json");
  }
  if (FLAGS_external_above > acl::PrepareOptions().external_above) {
    return absl::InvalidArgumentError("--external_above must not be more than 1 GiB");
  }
  acl::PrepareOptions options = {.input = FLAGS_in_file,
                                 .output = FLAGS_output,
                                 .atc = {.soc_version = FLAGS_soc_version,
                                         .input_shape = FLAGS_input_shape,
                                         .input_format = FLAGS_input_format,
                                         .dynamic_batch_size = FLAGS_dynamic_batch_size,
                                         .dynamic_image_size = FLAGS_dynamic_image_size,
                                         .dynamic_dims = FLAGS_dynamic_dims,
                                         .out_nodes = FLAGS_out_nodes,
                                         .precision_mode = FLAGS_precision_mode,
                                         .precision_mode_v2 = FLAGS_precision_mode_v2},
                                 .opset = FLAGS_opset,
                                 .json = FLAGS_format == "json",
                                 .allow_plaintext = FLAGS_allow_plaintext,
                                 .external_above = FLAGS_external_above};
  if (!FLAGS_output_names.empty()) options.output_names = absl::StrSplit(FLAGS_output_names, ',');
  ASSIGN_OR_RETURN(options.key, mindir::LoadKey(FLAGS_key_file, FLAGS_key_env));
  ASSIGN_OR_RETURN(const acl::Prepared prepared, acl::Prepare(options));

  std::string text;
  if (!options.json) {
    for (const std::string& file : prepared.files) absl::StrAppend(&text, "Wrote ", file, "\n");
    if (prepared.withheld_onnx)
      text += "The model is encrypted. For ONNX, add --allow_plaintext.\n";
  }
  return Outcome{text + prepared.report, !prepared.has_blockers};
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) {
  return sporeport::tools::Main(
      {.name = "acl_prepare",
       .usage = "--in_file=x.mindir --output=DIR --soc_version=CHIP [--input_shape=...]",
       .purpose = "Prepares a MindIR model for ATC and converter_lite, and reports known blockers.",
       .example = "--in_file=net.mindir --output=deploy --soc_version=Ascend310P3",
       .flags_file = __FILE__,
       .run = sporeport::tools::RunPrepare},
      argc, argv);
}

// The shape and profile flags, one on each line, in the order of `Fuzz`.

#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "analysis/notation.h"
#include "backend/acl/options/commands.h"
#include "backend/acl/options/options.h"
#include "fuzz/fuzzer.h"

namespace sporeport {
namespace {

void FuzzInputs(std::string_view text) {
  analysis::ValueTable values;
  const absl::StatusOr<std::vector<analysis::Input>> inputs = analysis::ParseInputs(values, text);
  if (!inputs.ok()) return;
  for (const analysis::Input& input : *inputs) {
    analysis::ParseValue(values, values.ToString(input.value)).IgnoreError();
  }
}

void FuzzAtcFlags(const acl::AtcFlags& flags) {
  absl::StatusOr<acl::AtcOptions> options = acl::ParseAtcFlags(flags);
  const std::vector<acl::ModelInput> model = {{"x", {-1, 3, -1, -1}}, {"y", {-2}}, {"z", {2}}};
  if (!options.ok() || !acl::BindInputs(model, *options).ok()) return;
  const std::vector<std::string> names = {"a", "b"};
  acl::CheckOutNodes(*options, names, names).IgnoreError();
  acl::Profiles(*options);
  acl::AtcCommand(*options, "m.onnx", "m");
  acl::LiteCommand(*options, "m.mindir", "m.cfg", "m");
  acl::LiteConfig(*options).IgnoreError();
}

}  // namespace

void Fuzz(std::string_view input) {
  std::vector<std::string> lines = absl::StrSplit(input, '\n');
  lines.resize(9);
  FuzzInputs(lines[0]);
  FuzzAtcFlags({.soc_version = "Ascend310P3",
                .input_shape = lines[1],
                .input_format = lines[2],
                .dynamic_batch_size = lines[3],
                .dynamic_image_size = lines[4],
                .dynamic_dims = lines[5],
                .out_nodes = lines[6],
                .precision_mode = lines[7],
                .precision_mode_v2 = lines[8]});
}

}  // namespace sporeport

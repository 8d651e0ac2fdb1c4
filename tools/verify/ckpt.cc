#include "tools/verify/ckpt.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "nlohmann/json.hpp"
#include "tools/verify/job.h"
#include "tools/verify/workspace.h"

namespace sporeport::verify {
namespace {

namespace fs = std::filesystem;

absl::Status CheckOutput(const CkptRequest& request) {
  const auto refuse = [&](const char* why) {
    return absl::InvalidArgumentError(absl::StrCat("the output ", request.output, " ", why));
  };
  std::error_code error;
  if (!request.output.ends_with(".ckpt"))
    return refuse("must end in .ckpt, or MindSpore refuses it");
  if (fs::equivalent(request.output, request.weights.path, error)) return refuse("is the input");
  if (!request.overwrite && fs::exists(fs::symlink_status(request.output, error))) {
    return refuse("exists. Give --overwrite to replace it");
  }
  if (!fs::is_directory(fs::absolute(request.output).parent_path(), error)) {
    return refuse("is in a folder that does not exist");
  }
  return absl::OkStatus();
}

mode_t ModeOfNewFiles() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

absl::StatusOr<Ckpt> WriteCkpt(const CkptRequest& request) {
  Json job = {{"task", "write_ckpt"}};
  ASSIGN_OR_RETURN(job["weights"], DescribeWeights(request.weights));
  ASSIGN_OR_RETURN(job["source"], DescribeSource(request.port, DepthInOutput(request.port.file)));
  RETURN_IF_ERROR(CheckOutput(request));
  ASSIGN_OR_RETURN(const std::unique_ptr<Workspace> workspace, Workspace::Create());
  ASSIGN_OR_RETURN(const std::string text,
                   workspace->Run(Framework::kMindSpore, request.port.python, "port", ToText(job)));
  const Json result = Json::parse(text);
  RETURN_IF_ERROR(WriteAtomically(
      request.output, absl::StrCat(request.output, ".partial-", getpid()), ModeOfNewFiles(),
      [&](ByteSink sink) { return StreamFile(workspace->Path("port/weights.ckpt"), sink); }));
  return Ckpt{.path = request.output,
              .parameters = result["parameters"],
              .buffers = result["buffers"],
              .needs_renaming = result["rename"]};
}

std::string FormatText(const Ckpt& ckpt) {
  std::string text = absl::StrCat("Wrote ", ckpt.path, ". Parameters: ", ckpt.parameters,
                                  ", registered buffers: ", ckpt.buffers.size(), ".\n");
  if (!ckpt.buffers.empty()) {
    absl::StrAppend(&text, "load_param_into_net skips registered buffers, such as ",
                    ckpt.buffers[0], ", so the last line below is needed too.\n");
  }
  if (ckpt.needs_renaming) {
    text += "The model's parameters do not have unique names, so the first line below is needed.\n";
  }
  // A string in JSON is one in Python too.
  absl::StrAppend(&text, "Load it with:\n",
                  ckpt.needs_renaming ? "  model.update_parameters_name()\n" : "",
                  "  weights = mindspore.load_checkpoint(", ToText(ckpt.path), ")\n",
                  "  mindspore.load_param_into_net(model, weights)\n",
                  ckpt.buffers.empty() ? "" : "  model.load_state_dict(weights, strict=False)\n");
  return text;
}

}  // namespace sporeport::verify

#include "tools/verify/compare.h"

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "nlohmann/json.hpp"
#include "tools/verify/inputs.h"
#include "tools/verify/job.h"
#include "tools/verify/trace.h"
#include "tools/verify/workspace.h"

namespace sporeport::verify {
namespace {

absl::StatusOr<Trace> Record(const Workspace& workspace, Framework framework,
                             const std::string& python, std::string_view side, const Json& job) {
  const absl::StatusOr<std::string> result = workspace.Run(framework, python, side, ToText(job));
  if (result.ok()) return ParseTrace(*result, workspace.Path(JoinPath(side, "arrays")));
  return absl::Status(result.status().code(),
                      absl::StrCat("the ", side, ": ", result.status().message()));
}

}  // namespace

absl::StatusOr<Verdict> Compare(const CompareRequest& request) {
  // The output mirrors the input, so the original lies as deep in its project as the port.
  const std::optional<int> depth = DepthInOutput(request.port.file);
  ASSIGN_OR_RETURN(const Json original_source, DescribeSource(request.original, depth));
  ASSIGN_OR_RETURN(const Json port_source, DescribeSource(request.port, depth));
  ASSIGN_OR_RETURN(const std::unique_ptr<Workspace> workspace, Workspace::Create());
  Json job = {{"source", port_source},
              {"seed", request.seed},
              {"train", request.criteria.train},
              {"given_weights", nullptr},
              {"original_weights", workspace->Path("original/weights.pt")}};
  ASSIGN_OR_RETURN(job["inputs"],
                   MakeInputs(request.inputs, request.ranges, request.seed, *workspace));
  if (!request.weights.path.empty()) {
    job["task"] = "unpack_weights";
    ASSIGN_OR_RETURN(job["weights"], DescribeWeights(request.weights));
    RETURN_IF_ERROR(
        workspace->Run(Framework::kMindSpore, request.port.python, "given", ToText(job)).status());
    job["given_weights"] = workspace->Path("given");
  }
  job["task"] = "record";
  job["source"] = original_source;
  ASSIGN_OR_RETURN(const Trace original, Record(*workspace, Framework::kPyTorch,
                                                request.original.python, "original", job));
  job["source"] = port_source;
  ASSIGN_OR_RETURN(const Trace port,
                   Record(*workspace, Framework::kMindSpore, request.port.python, "port", job));
  return Judge(original, port, request.criteria);
}

}  // namespace sporeport::verify

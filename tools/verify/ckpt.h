// Turns PyTorch's weights into a MindSpore checkpoint for a converted model.

#ifndef SPOREPORT_TOOLS_VERIFY_CKPT_H_
#define SPOREPORT_TOOLS_VERIFY_CKPT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/verify/request.h"

namespace sporeport::verify {

struct CkptRequest {
  WeightsFile weights;
  ModelSource port;
  std::string output;
  bool overwrite = false;
};

struct Ckpt {
  std::string path;
  int64_t parameters = 0;
  std::vector<std::string> buffers;  // load_param_into_net does not reach these.
  bool needs_renaming = false;       // A new model's parameters have no names that identify them.

  // Whether load_checkpoint and load_param_into_net are all that it takes.
  bool loads_plainly() const { return buffers.empty() && !needs_renaming; }
};

// The file is in place only once it has been loaded into a new model, and gave every value.
absl::StatusOr<Ckpt> WriteCkpt(const CkptRequest& request);

// What was written, and the Python that loads it.
std::string FormatText(const Ckpt& ckpt);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_CKPT_H_

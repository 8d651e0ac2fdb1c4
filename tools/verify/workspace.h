// Runs the probes, which are Python scripts, in the user's interpreters.

#ifndef SPOREPORT_TOOLS_VERIFY_WORKSPACE_H_
#define SPOREPORT_TOOLS_VERIFY_WORKSPACE_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sporeport::verify {

enum class Framework { kPyTorch, kMindSpore };

// A private temporary folder that holds the probes and ms_compat. It is removed with this object.
class Workspace {
 public:
  static absl::StatusOr<std::unique_ptr<Workspace>> Create();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  std::string Path(std::string_view name) const;
  absl::Status Write(std::string_view name, std::string_view bytes) const;

  // Gives `job` to a framework's probe, which works in the new sub-folder `step`. Returns the
  // probe's result, or fails with its error. Both are JSON. No shell is involved.
  absl::StatusOr<std::string> Run(Framework framework, const std::string& python,
                                  std::string_view step, std::string_view job) const;

 private:
  explicit Workspace(std::string folder) : folder_(std::move(folder)) {}

  std::string folder_;
};

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_WORKSPACE_H_

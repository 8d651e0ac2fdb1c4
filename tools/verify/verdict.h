// Decides from two traces whether the port agrees with the original.

#ifndef SPOREPORT_TOOLS_VERIFY_VERDICT_H_
#define SPOREPORT_TOOLS_VERIFY_VERDICT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/verify/gap.h"
#include "tools/verify/trace.h"

namespace sporeport::verify {

struct Layer {
  std::string path;  // Empty for the model itself.
  std::string class_name;
};

struct Difference {
  enum class Kind : uint8_t { kOutput, kBuffer, kGradient };

  Kind kind = Kind::kOutput;
  Layer layer;
  Gap gap;

  // The rest is for an output.
  int64_t call = 1;                    // Which of the layer's calls.
  std::optional<bool> input_agreed;    // Absent if the two take unlike arguments.
  std::optional<Layer> caller;         // Absent for the model itself.
  std::optional<Layer> last_agreeing;  // The call that returned just before.
};

struct Verdict {
  std::optional<Difference> difference;  // The first.
  std::vector<Gap> outputs;
  // How many of each agreed, before any difference.
  int64_t calls = 0;
  int64_t gradients = 0;
  int64_t buffers = 0;
  std::vector<std::string> not_compared;
};

struct Criteria {
  double tolerance = 1e-4;
  bool layers = true;
  bool train = false;
};

// Fails where agreement would prove nothing: the original's result is empty, zero, NaN or random.
absl::StatusOr<Verdict> Judge(const Trace& original, const Trace& port, const Criteria& criteria);

// "blocks.1.norm (BatchNorm2d)", "the model (Net)".
std::string ToString(const Layer& layer);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_VERDICT_H_

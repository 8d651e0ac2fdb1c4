#ifndef SPOREPORT_FRONTEND_REWRITE_CONVERSION_H_
#define SPOREPORT_FRONTEND_REWRITE_CONVERSION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/source.h"
#include "frontend/graph_mode/obstacle.h"

namespace sporeport::rewrite {

// What became of one use of PyTorch.
struct Finding {
  enum class Outcome : uint8_t {
    kNative,       // Written in MindSpore's own API.
    kCompat,       // Calls ms_compat.
    kUnconverted,  // Raises if it is reached.
  };

  Outcome outcome = Outcome::kNative;
  Position position;        // In the original.
  std::string api;          // "torch.nn.Conv2d", "Tensor.view", "forward".
  std::string replacement;  // "nn.Conv2d". Empty if it is unconverted.
  std::string advice;       // A tip; or why it is unconverted, and what to do.
};

// The result for one file.
struct Conversion {
  std::optional<std::string> text;  // Nothing if the file needs no change.
  std::vector<std::string> inserted_imports;
  std::vector<Finding> findings;  // In source order.
  bool needs_compat = false;
  std::vector<graph_mode::Obstacle> obstacles;  // In source order, if they were asked for.
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_CONVERSION_H_

#ifndef SPOREPORT_FRONTEND_INTERPRET_INTERPRET_H_
#define SPOREPORT_FRONTEND_INTERPRET_INTERPRET_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "analysis/result.h"

namespace sporeport::interpret {

using analysis::Result;

struct Request {
  std::string path;                // The Python file.
  std::vector<std::string> roots;  // Where imports are sought after the file's own folder.
  std::string model;               // An expression in the file's scope.
  std::string inputs;              // As analysis::ParseInputs takes them.
  bool training = false;
  bool use_cache = true;
  bool wants_layers = false;
  int64_t max_steps = 20'000'000;
};

// Runs the file, builds the model and calls it. Errors of the program are diagnostics. The status
// is for what stops the analysis: a file that cannot be read or parsed, malformed inputs, or a
// model expression that does not parse or names nothing.
absl::StatusOr<Result> Interpret(const Request& request);

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_INTERPRET_H_

#ifndef SPOREPORT_FRONTEND_CONVERT_CONVERT_H_
#define SPOREPORT_FRONTEND_CONVERT_CONVERT_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "frontend/convert/result.h"

namespace sporeport::convert {

// A larger Python file is copied and reported.
inline constexpr size_t kMaxPythonBytes = size_t{16} << 20;

struct Options {
  std::string input;   // A Python file or a folder.
  std::string output;  // A folder.
  std::string report;  // A folder; if empty, reports go beside the converted files.
  bool use_cache = true;
  int threads = 1;
};

// Mirrors the input under the output, converted. What is wrong with single files is in the result;
// an error means that the run could not start, or could not write.
absl::StatusOr<Result> Convert(const Options& options);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_CONVERT_H_

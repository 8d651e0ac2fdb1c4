#ifndef SPOREPORT_FRONTEND_CONVERT_CONVERT_H_
#define SPOREPORT_FRONTEND_CONVERT_CONVERT_H_

#include <cstdio>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frontend/convert/result.h"

namespace sporeport::convert {

struct Options {
  std::string input;                  // A file or a folder.
  std::string output;                 // A folder.
  std::string report;                 // A folder; if empty, reports go beside the converted files.
  std::vector<std::string> excluded;  // Globs.
  std::vector<std::string> packages;  // To include, by name or path.
  bool diff = false;                  // Gives `Result::diff` and writes nothing.
  bool graph_mode = false;            // Also finds what keeps a model from compiling.
  std::FILE* terminal = nullptr;      // Where a long run shows its progress.
  bool use_cache = true;
  int threads = 1;
};

// Mirrors the input under the output, converted. What is wrong with single files is in the result;
// an error means that the run could not start, or could not write.
absl::StatusOr<Result> Convert(const Options& options);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_CONVERT_H_

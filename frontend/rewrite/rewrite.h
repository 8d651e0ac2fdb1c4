#ifndef SPOREPORT_FRONTEND_REWRITE_REWRITE_H_
#define SPOREPORT_FRONTEND_REWRITE_REWRITE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "analysis/cache_stats.h"
#include "frontend/python/project.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::rewrite {

struct Options {
  bool use_cache = true;
  int threads = 1;
  bool finds_obstacles = false;
};

// Receives a file's result, with the file's index, from any thread. A conversion's text parses; the
// result is an error where it would not.
using Receiver = absl::FunctionRef<void(python::FileId, const Source&, absl::StatusOr<Conversion>)>;

// Converts the files of one tree, and calls `receive` once for each.
analysis::CacheStats ConvertProject(std::string root_name,
                                    std::vector<std::unique_ptr<python::File>> files,
                                    const Options& options, Receiver receive);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_REWRITE_H_

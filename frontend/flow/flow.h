#ifndef SPOREPORT_FRONTEND_FLOW_FLOW_H_
#define SPOREPORT_FRONTEND_FLOW_FLOW_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/cache_stats.h"
#include "frontend/flow/index.h"
#include "frontend/flow/kinds.h"
#include "frontend/flow/variables.h"

namespace sporeport::flow {

// For each node of one file, over all the ways in which it runs.
struct FileFacts {
  std::vector<Value> values;  // Nothing where the analysis never came.
  std::vector<uint16_t> marks;
};

// What a group of files that import each other computes on: which expressions are tensors, arrays,
// modules and so on, and which in-place writes can be seen. Immutable once it is built.
class Flow {
 public:
  // `files` are in the order of Project::Components.
  Flow(const python::Project& project, std::span<const FileId> files, bool use_cache);

  const python::Project& project() const { return project_; }
  std::span<const FileId> files() const { return files_; }
  const Kinds& kinds() const { return kinds_; }
  const Index& index() const { return index_; }
  const FileFacts& facts(FileId file) const { return facts_.at(file); }
  // The `def` or lambda of a kClosure.
  Site SiteOf(Value closure) const;
  const analysis::CacheStats& stats() const { return stats_; }

 private:
  friend class Solver;

  const python::Project& project_;
  std::vector<FileId> files_;
  Kinds kinds_;
  Index index_;
  absl::flat_hash_map<FileId, FileFacts> facts_;
  analysis::CacheStats stats_;
  std::vector<Site> function_sites_;  // By FunctionId.
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_FLOW_H_

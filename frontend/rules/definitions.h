#ifndef SPOREPORT_FRONTEND_RULES_DEFINITIONS_H_
#define SPOREPORT_FRONTEND_RULES_DEFINITIONS_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frontend/rules/catalog.h"
#include "frontend/rules/package.h"

namespace sporeport::rules {

// The functions and classes of ms_compat, read a file at a time on demand. Threads may share it.
class Definitions {
 public:
  explicit Definitions(const Package& package);

  const Definition& At(uint32_t index);
  // These two give null for what is not a top-level function or class.
  const Definition* Find(python::FileId file, python::SymbolId symbol);
  const Definition* Resolve(python::FileId file, python::NodeId expression);

 private:
  struct File {
    std::atomic<bool> is_complete = false;
    std::optional<std::deque<Definition>> definitions;  // Present once reading has begun.
    absl::flat_hash_map<python::SymbolId, Definition*> by_symbol;
  };

  File& Load(python::FileId id);
  Definition& Define(python::FileId file, python::NodeId node);
  void CompleteClass(Definition& definition);
  void ReadNativeMark(Definition& layer, python::NodeId mark);

  const Package& package_;
  std::vector<File> files_;
  std::recursive_mutex mutex_;  // Reading a class reads the files of its bases.
  absl::flat_hash_set<const Definition*> completed_;
};

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_DEFINITIONS_H_

#ifndef SPOREPORT_FRONTEND_FLOW_MARKS_H_
#define SPOREPORT_FRONTEND_FLOW_MARKS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/flow/flow.h"

namespace sporeport::flow {

// Puts marks on sites. One site may stand for a group of others, so that what a call does is one
// site to its callers, however many writes and views lie below it.
class Marks {
 public:
  explicit Marks(absl::flat_hash_map<FileId, FileFacts>& facts) : facts_(facts) {}

  void Mark(Site site, uint16_t marks);
  // Adds `found` to `known`, in which each list of sites is one group or empty. Returns whether
  // callers can tell: they need not know that a group has grown, as its marks pass to new members.
  bool Add(Effects found, Effects& known);

 private:
  static constexpr FileId kGroups = UINT32_MAX;  // As a file, whose nodes are the groups.
  struct Group {
    std::vector<Site> members;  // Sorted.
    uint16_t marks = 0;
  };

  void Gather(std::vector<Site>& found, const std::vector<Site>& known);

  absl::flat_hash_map<FileId, FileFacts>& facts_;
  std::vector<Group> groups_;
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_MARKS_H_

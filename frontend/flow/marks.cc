#include "frontend/flow/marks.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"

namespace sporeport::flow {

void Marks::Mark(Site site, uint16_t marks) {
  for (absl::InlinedVector<Site, 8> left = {site}; !left.empty();) {
    site = left.back();
    left.pop_back();
    if (site.file != kGroups) {
      facts_.at(site.file).marks[site.node] |= marks;
    } else if (Group& group = groups_[site.node]; (marks & ~group.marks) != 0) {
      group.marks |= marks;
      left.insert(left.end(), group.members.begin(), group.members.end());
    }
  }
}

void Marks::Gather(std::vector<Site>& found, const std::vector<Site>& known) {
  if (found.empty()) return;
  const Site site = known.empty() ? Site{kGroups, static_cast<NodeId>(groups_.size())} : known[0];
  Group& group = known.empty() ? groups_.emplace_back() : groups_[site.node];
  AddSites(group.members, found);
  if (group.marks != 0) {
    for (const Site member : found) Mark(member, group.marks);
  }
  found = {site};
}

bool Marks::Add(Effects found, Effects& known) {
  known.writes.resize(std::max(known.writes.size(), found.writes.size()));
  Gather(found.result_views, known.result_views);
  for (size_t i = 0; i < found.writes.size(); ++i) {
    Gather(found.writes[i].sites, known.writes[i].sites);
    Gather(found.writes[i].views, known.writes[i].views);
  }
  return known.Add(found);
}

}  // namespace sporeport::flow

#ifndef SPOREPORT_ANALYSIS_CACHE_STATS_H_
#define SPOREPORT_ANALYSIS_CACHE_STATS_H_

#include <cstdint>

namespace sporeport::analysis {

// What the context cache did in one analysis.
struct CacheStats {
  uint64_t contexts = 0;
  uint64_t hits = 0;    // Calls answered from an earlier result.
  uint64_t misses = 0;  // Calls that were evaluated.

  CacheStats& operator+=(const CacheStats& other) {
    contexts += other.contexts;
    hits += other.hits;
    misses += other.misses;
    return *this;
  }
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_CACHE_STATS_H_

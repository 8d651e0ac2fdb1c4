#include "benchmarks/measure.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace sporeport::benchmarks {
namespace {

// Timed runs pay only for reading the flag.
std::atomic<bool> is_counting = false;
std::mutex count_mutex;
int64_t bytes_in_use = 0;
int64_t peak_bytes = 0;

void Count(void* block, int64_t sign) {
  if (!is_counting.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(count_mutex);
  bytes_in_use += sign * static_cast<int64_t>(malloc_usable_size(block));
  peak_bytes = std::max(peak_bytes, bytes_in_use);
}

}  // namespace

void ReportHitsAndMemory(benchmark::State& state,
                         absl::FunctionRef<analysis::CacheStats()> workload) {
  bytes_in_use = peak_bytes = 0;
  is_counting = true;
  const analysis::CacheStats stats = workload();
  is_counting = false;
  state.counters["peak_bytes"] = static_cast<double>(peak_bytes);
  state.counters["hit_percent"] = 100.0 * static_cast<double>(stats.hits) /
                                  std::max(1.0, static_cast<double>(stats.hits + stats.misses));
}

void Measure(benchmark::State& state, absl::FunctionRef<analysis::CacheStats()> workload) {
  ReportHitsAndMemory(state, workload);
  for (auto _ : state) benchmark::DoNotOptimize(workload());
}

}  // namespace sporeport::benchmarks

// The forms for arrays call these.
[[gnu::noinline]] void* operator new(size_t size) {
  void* block = std::malloc(std::max<size_t>(size, 1));
  if (block == nullptr) std::abort();
  sporeport::benchmarks::Count(block, 1);
  return block;
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  sporeport::benchmarks::Count(block, -1);
  std::free(block);
}

void operator delete(void* block, size_t) noexcept { operator delete(block); }

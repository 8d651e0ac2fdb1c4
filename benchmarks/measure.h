#ifndef SPOREPORT_BENCHMARKS_MEASURE_H_
#define SPOREPORT_BENCHMARKS_MEASURE_H_

#include "absl/functional/function_ref.h"
#include "analysis/cache_stats.h"
#include "benchmark/benchmark.h"

namespace sporeport::benchmarks {

// Runs the workload once, untimed. Reports its hit rate, and the most heap memory that it held
// beyond what was in use before.
void ReportHitsAndMemory(benchmark::State& state,
                         absl::FunctionRef<analysis::CacheStats()> workload);

// The same, and then times it.
void Measure(benchmark::State& state, absl::FunctionRef<analysis::CacheStats()> workload);

}  // namespace sporeport::benchmarks

#endif  // SPOREPORT_BENCHMARKS_MEASURE_H_

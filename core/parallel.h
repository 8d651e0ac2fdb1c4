#ifndef SPOREPORT_CORE_PARALLEL_H_
#define SPOREPORT_CORE_PARALLEL_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace sporeport {

// Calls `body` once for each index below `count`, on at most `threads` threads, and waits for all.
// A free thread takes the lowest index left, so put long jobs first. Every call runs on a stack of
// 256 MB, even with one thread, so `body` may recurse over the deepest syntax tree.
void ParallelFor(size_t count, int threads, absl::FunctionRef<void(size_t)> body);

}  // namespace sporeport

#endif  // SPOREPORT_CORE_PARALLEL_H_

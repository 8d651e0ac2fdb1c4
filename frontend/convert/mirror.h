#ifndef SPOREPORT_FRONTEND_CONVERT_MIRROR_H_
#define SPOREPORT_FRONTEND_CONVERT_MIRROR_H_

#include <vector>

#include "absl/status/status.h"
#include "frontend/convert/compat.h"
#include "frontend/convert/input_tree.h"
#include "frontend/convert/output_tree.h"
#include "frontend/convert/progress.h"
#include "frontend/convert/result.h"

namespace sporeport::convert {

// Writes the input, with `result.files` in place of their originals, and `compat`, to `output`; and
// the reports to `reports`, which may be the same tree. Finishes both, and adds to `result` what it
// did and could not do. Stops at the first write that fails.
absl::Status Mirror(const InputTree& input, const std::vector<CompatFile>& compat,
                    OutputTree& output, OutputTree& reports, int threads, Progress& progress,
                    Result& result);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_MIRROR_H_

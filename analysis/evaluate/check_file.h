// The evaluator's findings about a MindIR file, in the form that the tools print.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_CHECK_FILE_H_
#define SPOREPORT_ANALYSIS_EVALUATE_CHECK_FILE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/result.h"

namespace sporeport::analysis {

// `inputs` is as ParseInputs takes it. An input that it leaves out has its declared type. The types
// that the file stores for other nodes are ignored.
absl::StatusOr<Result> CheckMindIr(const std::string& path, std::string_view key,
                                   std::string_view inputs, const EvaluateOptions& options);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_CHECK_FILE_H_

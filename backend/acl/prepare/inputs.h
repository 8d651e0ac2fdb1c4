// Joins what a model declares about its inputs with what --input_shape says.

#ifndef SPOREPORT_BACKEND_ACL_PREPARE_INPUTS_H_
#define SPOREPORT_BACKEND_ACL_PREPARE_INPUTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "analysis/value.h"
#include "backend/acl/options/options.h"
#include "core/graph.h"

namespace sporeport::acl {

// Calls `BindInputs`, and gives a value for each parameter of the entry. The items of a tuple `x`
// go by the names that they have in ONNX: x_0, x_1...
absl::StatusOr<std::vector<analysis::Value>> InputValues(const ir::Program& program,
                                                         analysis::ValueTable& values,
                                                         AtcOptions& options);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREPARE_INPUTS_H_

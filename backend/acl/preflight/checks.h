// The pre-flight checks, in the order in which their inputs come to exist. Options have been
// through `BindInputs`.

#ifndef SPOREPORT_BACKEND_ACL_PREFLIGHT_CHECKS_H_
#define SPOREPORT_BACKEND_ACL_PREFLIGHT_CHECKS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "analysis/value.h"
#include "backend/acl/options/options.h"
#include "backend/acl/passes/passes.h"
#include "backend/acl/preflight/report.h"
#include "core/graph.h"

namespace sporeport::acl {

// The chip, the dynamic inputs that it takes, and the precision.
void CheckOptions(const AtcOptions& options, PreflightReport& report);

// The program as it was read: training mode, and operators that depend on the exporting device.
void CheckExport(const ir::Program& program, PreflightReport& report);

// Effects, shapes, dtypes, convolutions and the range of the weights.
void CheckNormalForm(const NormalForm& form, analysis::ValueTable& values,
                     const AtcOptions& options, PreflightReport& report);

// Infers all shapes again for each profile. `options.inputs` has one for each tensor or scalar of
// the entry's parameters, with tuples flattened.
absl::Status CheckProfiles(const NormalForm& form, analysis::ValueTable& values,
                           const AtcOptions& options, PreflightReport& report);

// What ATC will find in the ONNX file. The empty domain is "ai.onnx".
struct OnnxOutline {
  struct Import {
    std::string_view domain;
    int64_t version = 0;
  };
  struct Node {
    std::string_view name;
    std::string_view op_type;
  };

  std::vector<Import> imports;
  std::vector<Node> nodes;  // Those of inner graphs too.
};
void CheckOnnx(const OnnxOutline& outline, PreflightReport& report);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREFLIGHT_CHECKS_H_

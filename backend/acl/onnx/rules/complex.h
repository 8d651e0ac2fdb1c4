// ONNX computes on no complex numbers, so a complex tensor is lowered as two real ones.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_RULES_COMPLEX_H_
#define SPOREPORT_BACKEND_ACL_ONNX_RULES_COMPLEX_H_

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {

// The two have the same shape.
struct Parts {
  Wire real;
  Wire imaginary;
};

// Of a complex or a real operand, as precise as the result of the call.
Parts PartsOf(const Call& op, const Operand& operand);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_RULES_COMPLEX_H_

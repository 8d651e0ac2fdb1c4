// Lowers a program in the normal form to ONNX.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_LOWER_H_
#define SPOREPORT_BACKEND_ACL_ONNX_LOWER_H_

#include <optional>
#include <string>
#include <vector>

#include "backend/acl/onnx/model.h"
#include "backend/acl/queries/queries.h"

namespace sporeport::acl::onnx {

struct Refusal {
  std::string place;  // The path of a call, or the name of an input or an output.
  std::string reason;
};

struct Lowered {
  // There is one only if nothing was refused. It views the program's weights.
  std::optional<Model> model;
  // All of them, not just the first.
  std::vector<Refusal> refusals;
};

// A number becomes a tensor of rank 0, and None is left out. The items of an input `x` that is a
// tuple are the inputs x_0, x_1...
Lowered Lower(const InferredProgram& inferred, int opset);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_LOWER_H_

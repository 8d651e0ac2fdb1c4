#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_WRITES_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_WRITES_H_

#include "frontend/interpret/machine.h"

namespace sporeport::interpret::torch {

// Stores the result of an in-place operation such as `add_` in its target, and returns that.
Ref UpdateInPlace(Machine& machine, Name operation, Ref target, Ref result);
// As `target.data = value`: the target takes the value's shape and dtype.
void Rebind(Machine& machine, Ref target, Ref value);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_WRITES_H_

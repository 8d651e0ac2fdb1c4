// PyTorch and MindSpore, as the interpreter sees them.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_TORCH_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_TORCH_H_

#include <memory>

#include "frontend/interpret/framework.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret {

// Adds the modules `torch` and `mindspore`. Their contents are made on first use.
std::unique_ptr<Framework> InstallFramework(Machine& machine);

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_TORCH_H_

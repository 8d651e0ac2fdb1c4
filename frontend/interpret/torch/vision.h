// torchvision's operators, and its transforms of tensors.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_VISION_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_VISION_H_

#include "frontend/interpret/torch/binding.h"

namespace sporeport::interpret::torch {

Bindings VisionBindings();

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_VISION_H_

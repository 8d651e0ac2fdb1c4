// Bindings whose shapes are written as text.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_FORMULAS_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_FORMULAS_H_

#include "frontend/interpret/torch/binding.h"

namespace sporeport::interpret::torch {

Bindings FormulaBindings();

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_FORMULAS_H_

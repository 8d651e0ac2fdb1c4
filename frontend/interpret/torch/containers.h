#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_CONTAINERS_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_CONTAINERS_H_

#include "frontend/interpret/machine.h"

namespace sporeport::interpret::torch {

// Gives a subclass of Cell the methods of `nn.CellList` or of `nn.SequentialCell`.
void DefineCellSequence(Machine& machine, Class* type, bool is_sequential);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_CONTAINERS_H_

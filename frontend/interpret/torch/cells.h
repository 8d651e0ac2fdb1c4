// Layers. As in PyTorch, each keeps its children, parameters and buffers in three dicts.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_CELLS_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_CELLS_H_

#include "frontend/interpret/framework.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret::torch {

using Role = Framework::Member::Role;

// A Module or a Cell. Else null.
inline Object* AsLayer(Ref value) {
  Object* object = As(value, Layout::kInstance);
  return object != nullptr && object->type->is_layer ? object : nullptr;
}
// The values that an unknown may be, or else the value itself.
inline Refs Choices(Ref value) {
  return value.alternatives() != nullptr ? value.alternatives()->items : Refs{value};
}

// The `data` of a class whose real instances have more attributes than are modelled.
enum Hidden : uint8_t { kHidesPrivate = 1, kHidesAny };

void Initialize(Machine& machine, Object* layer, bool training);
// Null if the layer has not been initialized, or the table is not known.
Object* TableOf(Machine& machine, Object* layer, Role role);
// Puts a member in one table, and takes its name out of the others.
void Register(Machine& machine, Object* layer, Role role, Ref name, Ref value);
// An attribute of the layer itself, not of its class. Absent if there is none.
Ref OwnAttribute(Machine& machine, Object* layer, Name name);
// The dict of `_forward_hooks` or of `_forward_pre_hooks`, made if there is none. Its keys count
// up, and are negative for hooks that take keywords.
Ref HookTable(Machine& machine, Object* layer, Name name);
// Calls `eval`, `train` or `set_train` on a layer.
void SetMode(Machine& machine, Ref layer, bool training);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_CELLS_H_

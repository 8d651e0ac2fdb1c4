#ifndef SPOREPORT_FRONTEND_FLOW_MEMBERS_H_
#define SPOREPORT_FRONTEND_FLOW_MEMBERS_H_

#include "frontend/flow/index.h"
#include "frontend/flow/kinds.h"

namespace sporeport::flow {

// Whose attribute `receiver.name` may be. More than one is true where only running can tell.
struct Meaning {
  bool is_tensors = false;  // PyTorch's, of a tensor.
  bool is_modules = false;  // PyTorch's, of a module.
  bool is_others = false;   // The project's own, or another library's.
  bool is_guessed = false;  // Nothing but the name speaks for PyTorch.
};

Meaning MeaningOf(const Kinds& kinds, const Index& index, Value receiver, Name name, bool is_call);

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_MEMBERS_H_

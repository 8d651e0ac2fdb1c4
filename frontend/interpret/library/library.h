#ifndef SPOREPORT_FRONTEND_INTERPRET_LIBRARY_LIBRARY_H_
#define SPOREPORT_FRONTEND_INTERPRET_LIBRARY_LIBRARY_H_

#include "frontend/interpret/machine.h"

namespace sporeport::interpret::library {

// Gives a new machine Python's built-in functions and the methods of its types, and adds the
// modules of the standard library, NumPy and einops. What they do not model is unknown.
void InstallLibrary(Machine& m);

}  // namespace sporeport::interpret::library

#endif  // SPOREPORT_FRONTEND_INTERPRET_LIBRARY_LIBRARY_H_

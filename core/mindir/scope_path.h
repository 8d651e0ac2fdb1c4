// MindSpore's spelling of where a call comes from: "Default/conv1-Conv2d/Conv2D-op0".

#ifndef SPOREPORT_CORE_MINDIR_SCOPE_PATH_H_
#define SPOREPORT_CORE_MINDIR_SCOPE_PATH_H_

#include <string>
#include <string_view>

#include "core/graph.h"

namespace sporeport::mindir {

// The last part is the name. A part "a-B" is the scope "a" of type "B"; one without a dash, such as
// "Default", is a type without a name, which `Program::ScopePath` leaves out.
ir::Origin ParseScopePath(ir::Program& program, std::string_view path);
std::string ScopePathOf(const ir::Program& program, const ir::Origin& origin);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_SCOPE_PATH_H_

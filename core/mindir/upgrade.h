// Gives the operators of an older file the form that they have in MindSpore 2.10.

#ifndef SPOREPORT_CORE_MINDIR_UPGRADE_H_
#define SPOREPORT_CORE_MINDIR_UPGRADE_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/graph.h"

namespace sporeport::mindir {

std::string_view PresentOperatorName(std::string_view name);

// Moves the attributes of the called primitive to trailing arguments, if 2.10 has them there.
absl::Status UpgradeCall(ir::Program& program, ir::NodeId call);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_UPGRADE_H_

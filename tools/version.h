#ifndef SPOREPORT_TOOLS_VERSION_H_
#define SPOREPORT_TOOLS_VERSION_H_

namespace sporeport::tools {

// The build takes it from `ms_compat.__version__`.
extern const char kVersion[];

}  // namespace sporeport::tools

#endif  // SPOREPORT_TOOLS_VERSION_H_

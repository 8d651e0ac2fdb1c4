#ifndef SPOREPORT_TOOLS_VERIFY_PROBES_H_
#define SPOREPORT_TOOLS_VERIFY_PROBES_H_

#include <string_view>
#include <vector>

namespace sporeport::verify {

struct Script {
  std::string_view name;
  std::string_view text;
};

// The files in probes/, which the build embeds.
std::vector<Script> ProbeScripts();

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_PROBES_H_

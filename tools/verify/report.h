#ifndef SPOREPORT_TOOLS_VERIFY_REPORT_H_
#define SPOREPORT_TOOLS_VERIFY_REPORT_H_

#include <string>

#include "tools/verify/verdict.h"

namespace sporeport::verify {

std::string FormatText(const Verdict& verdict);
// docs/compare.md lists the keys.
std::string FormatJson(const Verdict& verdict);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_REPORT_H_

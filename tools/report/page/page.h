#ifndef SPOREPORT_TOOLS_REPORT_PAGE_PAGE_H_
#define SPOREPORT_TOOLS_REPORT_PAGE_PAGE_H_

#include <string_view>

namespace sporeport::report {

// page.html with its style and scripts in place, and "{{data}}" where the graph goes.
std::string_view PageTemplate();

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_PAGE_PAGE_H_

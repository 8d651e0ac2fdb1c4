// What graph_dump prints. docs/graph_dump.md describes the formats.

#ifndef SPOREPORT_TOOLS_REPORT_GRAPH_H_
#define SPOREPORT_TOOLS_REPORT_GRAPH_H_

#include <string>
#include <string_view>

#include "tools/report/report.h"

namespace sporeport::report {

std::string FormatGraphText(const Result& result, const Options& options);
std::string FormatGraphJson(const Result& result, const Options& options);
std::string FormatGraphDot(const Result& result, std::string_view title);
// One page that loads nothing else.
std::string FormatGraphHtml(const Result& result, std::string_view title);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_GRAPH_H_

// The parts of the text formats that are tables. Each line ends with a newline.

#ifndef SPOREPORT_TOOLS_REPORT_TABLES_H_
#define SPOREPORT_TOOLS_REPORT_TABLES_H_

#include <string>

#include "tools/report/facts.h"

namespace sporeport::report {

// A row for each call of a layer, with its outputs, parameters and multiply-adds.
std::string FormatLayers(const Result& result);
// The calls that were evaluated or answered from the cache, as a tree.
std::string FormatContexts(const Result& result);
std::string FormatStats(const Result& result);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_TABLES_H_

// What the JSON formats share. Only their .cc files include this.

#ifndef SPOREPORT_TOOLS_REPORT_JSON_PARTS_H_
#define SPOREPORT_TOOLS_REPORT_JSON_PARTS_H_

#include <string>

#include "nlohmann/json.hpp"
#include "tools/report/report.h"

namespace sporeport::report {

using Json = nlohmann::ordered_json;

// shape_check's report, to which graph_dump adds.
Json ReportJson(const Result& result, const Options& options);
// A number, an expression as a string, or null.
Json CountJson(analysis::Dim count);
// A negative indent gives one line.
std::string Dump(const Json& json, int indent = 2);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_JSON_PARTS_H_

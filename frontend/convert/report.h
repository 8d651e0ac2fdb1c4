#ifndef SPOREPORT_FRONTEND_CONVERT_REPORT_H_
#define SPOREPORT_FRONTEND_CONVERT_REPORT_H_

#include <string>
#include <string_view>

#include "frontend/convert/result.h"

namespace sporeport::convert {

// How every report begins.
inline constexpr std::string_view kReportStart = "[Start Convert]\n";

// Whether a file has anything to report: a change, a finding or a failure.
bool NeedsReport(const FileResult& file);

// "a/report_of_x.txt" for "a/x.py".
std::string ReportPath(std::string_view python_path);

// A file's report, in MindConverter's format.
std::string FormatReport(const FileResult& file);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_REPORT_H_

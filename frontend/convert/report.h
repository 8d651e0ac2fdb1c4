#ifndef SPOREPORT_FRONTEND_CONVERT_REPORT_H_
#define SPOREPORT_FRONTEND_CONVERT_REPORT_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "frontend/convert/result.h"

namespace sporeport::convert {

// How every report begins.
inline constexpr std::string_view kReportStart = "[Start Convert]\n";

// Whether a file has anything to report: a change, a finding, an obstacle or a failure.
bool NeedsReport(const FileResult& file);

// "a/report_of_x.txt" for "a/x.py". Any other ending stays: "a/report_of_x.ipynb.txt".
std::string ReportPath(std::string_view python_path);

// The cell of one of the file's findings, from 1; or 0 if the file is not a notebook.
uint32_t CellOf(const FileResult& file, const rewrite::Finding& finding);

// A file's report, in MindConverter's format.
std::string FormatReport(const FileResult& file);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_REPORT_H_

// What shape_check prints.

#ifndef SPOREPORT_TOOLS_REPORT_REPORT_H_
#define SPOREPORT_TOOLS_REPORT_REPORT_H_

#include <string>

#include "tools/report/facts.h"

namespace sporeport::report {

struct Options {
  bool color = false;
  bool summary = false;   // The table of layers.
  bool contexts = false;  // The context tree.
  bool stats = false;
};

std::string FormatText(const Result& result, const Options& options);
// In the format that docs/shape_check.md describes.
std::string FormatJson(const Result& result, const Options& options);
// SARIF 2.1.0.
std::string FormatSarif(const Result& result);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_REPORT_H_

#ifndef SPOREPORT_FRONTEND_CONVERT_SUMMARY_H_
#define SPOREPORT_FRONTEND_CONVERT_SUMMARY_H_

#include <string>
#include <vector>

#include "frontend/convert/result.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::convert {

// An API that was left unconverted somewhere.
struct Todo {
  const FileResult* first_file = nullptr;
  const rewrite::Finding* first = nullptr;
  int count = 0;
};

// The totals of a result, which it points into.
struct Summary {
  int failed_files = 0;
  int native_uses = 0;
  int compat_uses = 0;
  int unconverted_uses = 0;
  std::vector<Todo> todo;  // The most used first, then by name.
};

Summary Summarize(const Result& result);

// A few lines for the terminal.
std::string FormatSummary(const Result& result, bool with_stats);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_SUMMARY_H_

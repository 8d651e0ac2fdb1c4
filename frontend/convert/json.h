#ifndef SPOREPORT_FRONTEND_CONVERT_JSON_H_
#define SPOREPORT_FRONTEND_CONVERT_JSON_H_

#include <string>

#include "frontend/convert/result.h"

namespace sporeport::convert {

// The whole result, in the format that docs/convert.md describes.
std::string FormatJson(const Result& result, bool with_stats);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_JSON_H_

#ifndef SPOREPORT_FRONTEND_CONVERT_REQUIREMENTS_H_
#define SPOREPORT_FRONTEND_CONVERT_REQUIREMENTS_H_

#include <span>
#include <string>
#include <string_view>

#include "frontend/convert/result.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::convert {

// A distribution's name in the form by which pip compares it, but with underscores.
std::string NormalName(std::string_view name);

// Puts MindSpore in place of PyTorch and of the `included` packages, in a list for pip.
rewrite::Conversion ConvertRequirements(std::string_view text, std::span<const Package> included);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_REQUIREMENTS_H_

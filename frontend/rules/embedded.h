#ifndef SPOREPORT_FRONTEND_RULES_EMBEDDED_H_
#define SPOREPORT_FRONTEND_RULES_EMBEDDED_H_

#include <span>
#include <string_view>

namespace sporeport::rules {

struct EmbeddedFile {
  std::string_view path;  // Relative to frontend/rules: "ms_compat/core/facts.py".
  std::string_view text;
};

// The files of ms_compat and the tables beside it, sorted by path.
std::span<const EmbeddedFile> EmbeddedFiles();

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_EMBEDDED_H_

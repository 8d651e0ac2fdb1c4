#ifndef SPOREPORT_CORE_STATUS_MACROS_H_
#define SPOREPORT_CORE_STATUS_MACROS_H_

#include <utility>

#include "absl/status/status.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

// Declares or assigns `target` from an absl::StatusOr, or returns its error.
#define ASSIGN_OR_RETURN(target, expression) \
  SPOREPORT_ASSIGN_OR_RETURN(SPOREPORT_CONCAT(result_, __LINE__), target, expression)

#define SPOREPORT_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return std::move(result).status();         \
  target = *std::move(result)
#define SPOREPORT_CONCAT(a, b) SPOREPORT_PASTE(a, b)
#define SPOREPORT_PASTE(a, b) a##b

#endif  // SPOREPORT_CORE_STATUS_MACROS_H_

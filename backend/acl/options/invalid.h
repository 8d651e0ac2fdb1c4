#ifndef SPOREPORT_BACKEND_ACL_OPTIONS_INVALID_H_
#define SPOREPORT_BACKEND_ACL_OPTIONS_INVALID_H_

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace sporeport::acl {

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_OPTIONS_INVALID_H_

#ifndef SPOREPORT_FRONTEND_PYTHON_ENCODING_H_
#define SPOREPORT_FRONTEND_PYTHON_ENCODING_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sporeport::python {

// No tool reads a larger Python file.
inline constexpr size_t kMaxFileBytes = size_t{16} << 20;

// iconv's name for the encoding that a Python file declares in its first two lines, or "UTF-8".
std::string DeclaredEncoding(std::string_view bytes);

// To UTF-8. Succeeds only if Encode gives the same bytes back, so that unchanged text stays as it
// was saved.
absl::StatusOr<std::string> Decode(std::string bytes, const std::string& encoding);

// From UTF-8.
absl::StatusOr<std::string> Encode(std::string text, const std::string& encoding);

}  // namespace sporeport::python

#endif  // SPOREPORT_FRONTEND_PYTHON_ENCODING_H_

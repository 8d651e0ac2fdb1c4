#ifndef SPOREPORT_FRONTEND_CONVERT_JSON_SPANS_H_
#define SPOREPORT_FRONTEND_CONVERT_JSON_SPANS_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sporeport::convert {

// A JSON value as it is written, so that one can be replaced while every other byte stays.
struct JsonSpan {
  std::string_view text;
  std::string_view key;  // In an object, with its quotes.
  std::vector<JsonSpan> items;

  bool is_array() const { return text.starts_with('['); }
  // An object's member. Its text is empty if there is none.
  const JsonSpan& operator[](std::string_view name) const;
  // Nothing unless this is a valid string.
  std::optional<std::string> String() const;
};

// The result points into `text`. Takes NaN and Infinity, which Python writes. The insides of
// strings are checked only when they are read.
absl::StatusOr<JsonSpan> ScanJson(std::string_view text);

// With `ascii`, other characters are escaped.
std::string JsonString(std::string_view text, bool ascii);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_JSON_SPANS_H_

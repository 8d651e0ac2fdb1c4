#include "frontend/python/encoding.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/source.h"
#include "core/status_macros.h"
#include "utf8_validity.h"

namespace sporeport::python {
namespace {

constexpr char kUtf8[] = "UTF-8";

// Python's names that iconv lacks, or reads otherwise: its Shift JIS has no backslash.
constexpr std::pair<std::string_view, std::string_view> kIconvNames[] = {
    {"ISO-LATIN-1", "LATIN1"},
    {"LATIN", "LATIN1"},
    {"LATIN-1", "LATIN1"},
    {"MAC-ROMAN", "MACINTOSH"},
    {"SHIFT-JIS", "CP932"},
    {"SJIS", "CP932"},
    {"U8", kUtf8},
    {"UTF8", kUtf8},
};

std::string IconvName(std::string_view python_name) {
  std::string name = absl::AsciiStrToUpper(python_name);
  std::ranges::replace(name, '_', '-');
  if (name.starts_with("UTF-8-")) return kUtf8;
  for (const auto& [from, to] : kIconvNames) {
    if (name == from) return std::string(to);
  }
  return name;
}

// The name after "coding:" or "coding=" in a comment, or nothing.
std::string_view CodingIn(std::string_view comment) {
  constexpr std::string_view kWord = "coding";
  for (size_t at = comment.find(kWord); at != comment.npos; at = comment.find(kWord)) {
    comment.remove_prefix(at + kWord.size());
    if (!absl::ConsumePrefix(&comment, ":") && !absl::ConsumePrefix(&comment, "=")) continue;
    comment = absl::StripLeadingAsciiWhitespace(comment);
    const auto end = std::ranges::find_if_not(
        comment, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; });
    if (end != comment.begin()) return {comment.begin(), end};
  }
  return {};
}

// An error at the end of `valid`, the UTF-8 text that comes before the trouble.
absl::Status ErrorAfter(std::string_view valid, std::string_view cause) {
  const Position position = Source("", std::string(valid)).PositionOf(valid.size());
  return absl::InvalidArgumentError(
      absl::StrCat("line ", position.line, ":", position.column, ": ", cause));
}

absl::StatusOr<std::string> Iconv(std::string& input, const std::string& from,
                                  const std::string& to) {
  const bool decoding = to == kUtf8;
  const std::string& foreign = decoding ? from : to;
  const iconv_t converter = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return absl::InvalidArgumentError(
        absl::StrCat("the file declares an unknown encoding, ", foreign));
  }
  const absl::Cleanup close = [&] { iconv_close(converter); };

  std::string output;
  char* in = input.data();
  size_t in_left = input.size();
  while (in_left > 0) {
    std::array<char, 1 << 14> buffer;
    char* out = buffer.data();
    size_t out_left = buffer.size();
    const bool invalid =
        iconv(converter, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) &&
        errno != E2BIG;
    output.append(buffer.data(), out);
    if (invalid) {
      return ErrorAfter(decoding ? output : std::string(input.data(), in),
                        absl::StrCat("the text is not valid in its declared encoding, ", foreign));
    }
  }
  return output;
}

}  // namespace

std::string DeclaredEncoding(std::string_view bytes) {
  for (int line = 0; line < 2; ++line) {
    const size_t end = std::min(bytes.find_first_of("\r\n"), bytes.size());
    const std::string_view text = absl::StripLeadingAsciiWhitespace(bytes.substr(0, end));
    // Code ends the search, and so does a byte order mark, which means UTF-8.
    if (!text.empty() && !text.starts_with('#')) break;
    if (const std::string_view name = CodingIn(text); !name.empty()) return IconvName(name);
    bytes.remove_prefix(end);
    absl::ConsumePrefix(&bytes, "\r");
    absl::ConsumePrefix(&bytes, "\n");
  }
  return kUtf8;
}

absl::StatusOr<std::string> Decode(std::string bytes, const std::string& encoding) {
  if (encoding == kUtf8) {
    const size_t valid = utf8_range::SpanStructurallyValid(bytes);
    if (valid == bytes.size()) return bytes;
    return ErrorAfter(std::string_view(bytes).substr(0, valid),
                      "the text is not UTF-8. Save the file as UTF-8, or declare its encoding on "
                      "the first line, such as '# coding: gbk'");
  }
  ASSIGN_OR_RETURN(std::string text, Iconv(bytes, encoding, kUtf8));
  if (const absl::StatusOr<std::string> back = Encode(text, encoding);
      !back.ok() || *back != bytes) {
    return absl::InvalidArgumentError(absl::StrCat("the text would change on the way from ",
                                                   encoding, " and back. Save the file as UTF-8"));
  }
  return text;
}

absl::StatusOr<std::string> Encode(std::string text, const std::string& encoding) {
  if (encoding == kUtf8) return text;
  return Iconv(text, kUtf8, encoding);
}

}  // namespace sporeport::python

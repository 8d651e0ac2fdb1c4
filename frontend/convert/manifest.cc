#include "frontend/convert/manifest.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/crc/crc32c.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status_macros.h"

namespace sporeport::convert {
namespace {

constexpr std::string_view kHeader = "sporeport-manifest 1\n";

std::string Fingerprint(std::string_view type, size_t size, absl::crc32c_t crc) {
  return absl::StrCat(type, ":", size, ":", absl::Hex(static_cast<uint32_t>(crc), absl::kZeroPad8));
}

bool StaysInside(std::string_view path) {
  for (const std::string_view part : absl::StrSplit(path, '/')) {
    if (part.empty() || part == "." || part == ".." || part.find('\0') != part.npos) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> FileFingerprint(ByteSource contents) {
  size_t size = 0;
  absl::crc32c_t crc{0};
  RETURN_IF_ERROR(contents([&](std::string_view piece) {
    size += piece.size();
    crc = absl::ExtendCrc32c(crc, piece);
    return absl::OkStatus();
  }));
  return Fingerprint("file", size, crc);
}

std::string LinkFingerprint(std::string_view target) {
  return Fingerprint("link", target.size(), absl::ComputeCrc32c(target));
}

std::string FormatManifestLine(std::string_view path, std::string_view fingerprint) {
  return absl::StrCat(fingerprint, " ", absl::Utf8SafeCEscape(path), "\n");
}

std::string FormatManifest(const Manifest& manifest) {
  std::string text(kHeader);
  for (const auto& [path, fingerprint] : manifest) text += FormatManifestLine(path, fingerprint);
  return text;
}

absl::StatusOr<Manifest> ParseManifest(std::string_view text) {
  if (!absl::ConsumePrefix(&text, kHeader)) {
    return absl::DataLossError("it is not in a format that this version knows");
  }
  std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  lines.pop_back();
  Manifest manifest;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::pair<std::string_view, std::string_view> fields =
        absl::StrSplit(lines[i], absl::MaxSplits(' ', 1));
    std::string path;
    if (!absl::CUnescape(fields.second, &path) || !StaysInside(path)) {
      return absl::DataLossError(absl::StrCat("line ", i + 2, " is damaged"));
    }
    manifest.emplace(std::move(path), fields.first);
  }
  return manifest;
}

}  // namespace sporeport::convert

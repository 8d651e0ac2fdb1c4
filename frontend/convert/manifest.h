#ifndef SPOREPORT_FRONTEND_CONVERT_MANIFEST_H_
#define SPOREPORT_FRONTEND_CONVERT_MANIFEST_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/files.h"

namespace sporeport::convert {

// The folder, at the top of an output, that holds its manifest and its unfinished files.
inline constexpr std::string_view kStateFolder = ".sporeport";

// What the tool wrote in an output: fingerprints by relative path. A path has more than one after
// a run that was stopped, since either version may be on the disk.
using Manifest = std::multimap<std::string, std::string, std::less<>>;

absl::StatusOr<std::string> FileFingerprint(ByteSource contents);
std::string LinkFingerprint(std::string_view target);

std::string FormatManifest(const Manifest& manifest);
// One more entry, to append to a formatted manifest.
std::string FormatManifestLine(std::string_view path, std::string_view fingerprint);
// Ignores a last line that was cut short. Every path of the result stays inside its folder.
absl::StatusOr<Manifest> ParseManifest(std::string_view text);

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_MANIFEST_H_

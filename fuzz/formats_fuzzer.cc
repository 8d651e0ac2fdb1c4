// The other text that convert reads: notebooks, requirements, encodings, the manifest and globs.

#include <memory>
#include <string>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_split.h"
#include "frontend/convert/diff.h"
#include "frontend/convert/glob.h"
#include "frontend/convert/manifest.h"
#include "frontend/convert/notebook.h"
#include "frontend/convert/requirements.h"
#include "frontend/python/encoding.h"
#include "fuzz/fuzzer.h"

namespace sporeport {
namespace {

void FuzzNotebook(std::string_view input) {
  const auto notebook = convert::Notebook::Read(std::string(input));
  if (!notebook.ok()) return;
  convert::FileResult file = {.conversion = {.text = (*notebook)->module()}};
  (*notebook)->Restore(file).IgnoreError();
}

void FuzzRequirements(std::string_view input) {
  const rewrite::Conversion conversion = convert::ConvertRequirements(input, {});
  if (conversion.text) convert::UnifiedDiff("requirements.txt", input, *conversion.text);
}

void FuzzManifest(std::string_view input) {
  const absl::StatusOr<convert::Manifest> manifest = convert::ParseManifest(input);
  if (!manifest.ok()) return;
  for (const auto& [path, fingerprint] : *manifest) {
    for (const std::string_view part : absl::StrSplit(path, '/')) {
      ABSL_CHECK(!part.empty() && part != "..") << path << " leaves the output";
    }
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  FuzzNotebook(input);
  FuzzRequirements(input);
  FuzzManifest(input);
  python::Decode(std::string(input), python::DeclaredEncoding(input)).IgnoreError();
  const std::pair<std::string_view, std::string_view> glob = absl::StrSplit(input, '\n');
  convert::MatchesGlob(glob.first, glob.second, /*is_folder=*/true);
}

}  // namespace sporeport

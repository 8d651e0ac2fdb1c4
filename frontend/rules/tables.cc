#include "frontend/rules/tables.h"

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_split.h"
#include "frontend/rules/embedded.h"

namespace sporeport::rules {
namespace {

// Calls `visit` with the fields of each line that is no comment.
template <typename Visit>
void ForEachRow(std::string_view path, Visit visit) {
  const std::string_view text = std::ranges::find(EmbeddedFiles(), path, &EmbeddedFile::path)->text;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (!line.starts_with('#')) visit(std::vector<std::string_view>(absl::StrSplit(line, '\t')));
  }
}

}  // namespace

uint8_t OwnersOf(Name attribute) {
  static const auto* const kOwners = [] {
    auto* owners = new absl::flat_hash_map<Name, uint8_t>();
    ForEachRow("attributes.tsv", [&](const std::vector<std::string_view>& row) {
      const Owner owner = row[0] == "Tensor"   ? kTorchTensor
                          : row[0] == "Module" ? kTorchModule
                          : row[0] == "Cell"   ? kCell
                                               : kOtherMethod;
      for (const std::string_view name : std::span(row).subspan(1)) (*owners)[Name(name)] |= owner;
    });
    return owners;
  }();
  const auto found = kOwners->find(attribute);
  return found == kOwners->end() ? 0 : found->second;
}

std::span<const TargetParameter> TargetSignature(std::string_view callee) {
  static const auto* const kSignatures = [] {
    auto* signatures = new absl::flat_hash_map<std::string_view, std::vector<TargetParameter>>();
    const auto read = [&](const std::vector<std::string_view>& row) {
      std::vector<TargetParameter>& parameters = (*signatures)[row[0]];
      bool is_keyword_only = false;
      for (const std::string_view field : std::span(row).subspan(1)) {
        is_keyword_only |= field == "*";
        const std::pair<std::string_view, std::string_view> parts =
            absl::StrSplit(field, absl::MaxSplits('=', 1));
        if (field != "*") parameters.push_back({parts.first, parts.second, is_keyword_only});
      }
    };
    ForEachRow("signatures.tsv", read);
    ForEachRow("method_signatures.tsv", read);
    return signatures;
  }();
  const auto found = kSignatures->find(callee);
  if (found == kSignatures->end()) return {};
  return found->second;
}

}  // namespace sporeport::rules

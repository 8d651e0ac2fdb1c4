#include "backend/acl/preflight/report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace sporeport::acl {
namespace {

constexpr size_t kNodesShown = 5;

std::string_view NameOf(Severity severity) {
  return severity == Severity::kBlocker ? "blocker" : "warning";
}

std::string Counted(size_t count, Severity severity) {
  return absl::StrCat(count, " ", NameOf(severity), count == 1 ? "" : "s");
}

// Names come from the model, and must not start lines of their own or command a terminal.
std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(printable, absl::ascii_iscntrl, '?');
  return printable;
}

}  // namespace

void PreflightReport::Add(FindingCode code, std::string_view node, std::string_view cause) {
  const auto [place, is_new] = places_.try_emplace({code, std::string(cause)}, findings_.size());
  if (is_new) findings_.push_back({&FindingKinds()[static_cast<size_t>(code)], std::string(cause)});
  std::vector<std::string>& nodes = findings_[place->second].nodes;
  if (!node.empty() && (nodes.empty() || nodes.back() != node)) nodes.emplace_back(node);
}

std::vector<const Finding*> PreflightReport::WithSeverity(Severity severity) const {
  std::vector<const Finding*> chosen;
  for (const Finding& finding : findings_) {
    if (finding.kind->severity == severity) chosen.push_back(&finding);
  }
  return chosen;
}

bool PreflightReport::has_blockers() const { return !WithSeverity(Severity::kBlocker).empty(); }

std::string PreflightReport::Verdict() const {
  if (!has_blockers()) return "no known blockers";
  return Counted(WithSeverity(Severity::kBlocker).size(), Severity::kBlocker);
}

std::string PreflightReport::ToText() const {
  std::string text;
  for (const Severity severity : {Severity::kBlocker, Severity::kWarning}) {
    for (const Finding* const finding : WithSeverity(severity)) {
      const std::vector<std::string>& nodes = finding->nodes;
      absl::StrAppend(&text, NameOf(severity), " [", finding->kind->name,
                      "]: ", Printable(finding->cause), "\n");
      // All the places of a blocker have to be changed, so all are shown.
      const size_t shown =
          severity == Severity::kBlocker ? nodes.size() : std::min(nodes.size(), kNodesShown);
      for (size_t i = 0; i < shown; ++i)
        absl::StrAppend(&text, "  node: ", Printable(nodes[i]), "\n");
      if (shown < nodes.size()) absl::StrAppend(&text, "  and ", nodes.size() - shown, " more\n");
      absl::StrAppend(&text, "  remedy: ", finding->kind->remedy,
                      "\n  source: ", finding->kind->source, "\n");
    }
  }
  absl::StrAppend(&text, "Pre-flight: ", Verdict(), ", ",
                  Counted(WithSeverity(Severity::kWarning).size(), Severity::kWarning), ".\n");
  if (!has_blockers()) text += "Confirm with `atc --mode=3`, and then with a full build.\n";
  return text;
}

std::string PreflightReport::ToJson() const {
  using Json = nlohmann::ordered_json;
  Json json;
  json["verdict"] = Verdict();
  Json& list = json["findings"] = Json::array();
  for (const Severity severity : {Severity::kBlocker, Severity::kWarning}) {
    for (const Finding* const finding : WithSeverity(severity)) {
      Json& item = list.emplace_back();
      item["code"] = finding->kind->name;
      item["severity"] = NameOf(severity);
      item["nodes"] = finding->nodes;
      item["cause"] = finding->cause;
      item["remedy"] = finding->kind->remedy;
      item["source"] = finding->kind->source;
    }
  }
  return json.dump(/*indent=*/2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace sporeport::acl

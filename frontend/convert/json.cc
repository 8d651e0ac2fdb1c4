#include "frontend/convert/json.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "frontend/convert/summary.h"
#include "frontend/rewrite/conversion.h"
#include "nlohmann/json.hpp"

namespace sporeport::convert {
namespace {

using Json = nlohmann::ordered_json;
using Outcome = rewrite::Finding::Outcome;

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <typename Item>
Json ArrayOf(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) array.push_back(convert(item));
  return array;
}

Json FindingJson(const rewrite::Finding& finding) {
  return {{"line", finding.position.line},
          {"column", finding.position.column},
          {"outcome", finding.outcome == Outcome::kNative   ? "native"
                      : finding.outcome == Outcome::kCompat ? "ms_compat"
                                                            : "unconverted"},
          {"api", finding.api},
          {"replacement", TextOrNull(finding.replacement)},
          {"advice", TextOrNull(finding.advice)}};
}

Json FileJson(const FileResult& file) {
  Json findings = ArrayOf(file.conversion.findings, FindingJson);
  for (size_t i = 0; i < file.cells.size(); ++i) findings[i]["cell"] = file.cells[i];
  return {{"path", file.path},
          {"kind", file.kind == FileKind::kPython
                       ? "python"
                       : (file.kind == FileKind::kNotebook ? "notebook" : "requirements")},
          {"status", file.failed() ? "failed" : (file.changed() ? "converted" : "unchanged")},
          {"error", TextOrNull(file.error)},
          {"report", TextOrNull(file.report)},
          {"inserted_imports", file.conversion.inserted_imports},
          {"findings", std::move(findings)}};
}

Json ObstacleJson(const graph_mode::Obstacle& obstacle) {
  Json json = {{"line", obstacle.position.line}, {"column", obstacle.position.column},
               {"kind", obstacle.kind.name},     {"effect", obstacle.effect()},
               {"cause", obstacle.cause},        {"advice", obstacle.advice}};
  if (obstacle.cell != 0) json["cell"] = obstacle.cell;
  return json;
}

Json TodoJson(const Todo& todo) {
  return {
      {"api", todo.first->api}, {"count", todo.count}, {"advice", TextOrNull(todo.first->advice)}};
}

Json PackageJson(const Package& package) {
  return {
      {"name", package.name}, {"version", TextOrNull(package.version)}, {"source", package.source}};
}

Json DependencyJson(const Dependency& library) {
  return {{"name", library.name}, {"advice", library.advice}, {"files", library.files}};
}

Json RemarkJson(const Remark& remark) {
  return {{"path", remark.path}, {"message", remark.message}};
}

}  // namespace

std::string FormatJson(const Result& result, bool with_stats) {
  const Summary summary = Summarize(result);
  Json json = {{"version", 1},
               {"output", result.output},
               {"clean", result.clean()},
               {"needs_ms_compat", result.needs_compat},
               {"uses",
                {{"native", summary.native_uses},
                 {"ms_compat", summary.compat_uses},
                 {"unconverted", summary.unconverted_uses}}},
               {"todo", ArrayOf(summary.todo, TodoJson)},
               {"packages", ArrayOf(result.packages, PackageJson)},
               {"dependencies", ArrayOf(result.dependencies, DependencyJson)},
               {"kept", result.kept},
               {"problems", ArrayOf(result.problems, RemarkJson)},
               {"notes", ArrayOf(result.notes, RemarkJson)},
               {"other_files", result.other_files}};
  if (with_stats) {
    Json& stats = json["stats"];
    stats = {{"contexts", result.cache.contexts},
             {"hits", result.cache.hits},
             {"misses", result.cache.misses}};
    for (const auto& [phase, seconds] : result.phase_seconds) stats["seconds"][phase] = seconds;
  }
  json["files"] = ArrayOf(result.files, FileJson);
  for (size_t i = 0; result.has_graph_check && i < result.files.size(); ++i) {
    json["files"][i]["obstacles"] = ArrayOf(result.files[i].conversion.obstacles, ObstacleJson);
  }
  // A file's name need not be UTF-8.
  return json.dump(/*indent=*/2, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) +
         "\n";
}

}  // namespace sporeport::convert

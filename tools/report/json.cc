// The report as JSON and as SARIF.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tools/report/json_parts.h"
#include "tools/report/report.h"

namespace sporeport::report {
namespace {

constexpr std::string_view kLossCode = "unknown";

Json SpanJson(const SourceSpan& span) {
  if (span.path.empty()) return nullptr;
  return {{"path", span.path},
          {"line", span.begin.line},
          {"column", span.begin.column + 1},
          {"end_line", span.end.line},
          {"end_column", span.end.column + 1},
          {"source", span.line}};
}

Json ErrorJson(const Diagnostic& error) {
  Json json = {
      {"code", error.code},         {"message", error.message},  {"location", SpanJson(error.span)},
      {"function", error.function}, {"operands", Json::array()}, {"layer", nullptr},
      {"calls", Json::array()}};
  for (const auto& [role, value] : error.operands) {
    json["operands"].push_back({{"role", role}, {"value", value}});
  }
  if (!error.layer_class.empty()) {
    json["layer"] = {{"path", error.layer_path},
                     {"type", error.layer_class},
                     {"built_at", SpanJson(error.layer_built_at.value_or(SourceSpan()))}};
  }
  for (const auto& [function, span] : error.calls) {
    json["calls"].push_back({{"function", function}, {"location", SpanJson(span)}});
  }
  return json;
}

Json CallJson(const Result& result, const LayerCall& call) {
  return {{"path", call.path},
          {"type", call.type.text()},
          {"depth", call.depth},
          {"inputs", ValueTexts(result, call.inputs)},
          {"outputs", ValueTexts(result, call.outputs)}};
}

Json StatsJson(const Result& result) {
  const Result::Seconds& seconds = result.seconds;
  return {{"contexts", result.cache.contexts},
          {"hits", result.cache.hits},
          {"misses", result.cache.misses},
          {"files", result.files},
          {"steps", result.steps},
          {"seconds",
           {{"load", seconds.load},
            {"build", seconds.build},
            {"index", seconds.index},
            {"forward", seconds.forward}}}};
}

std::string Uri(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    if (absl::ascii_isalnum(c) || absl::StrContains("/-._~", c)) {
      uri += c;
    } else {
      absl::StrAppend(&uri, "%", absl::Hex(static_cast<unsigned char>(c), absl::kZeroPad2));
    }
  }
  return uri;
}

// Appends nothing for a span that is nowhere.
void AddLocation(Json& locations, const SourceSpan& span, std::string_view message = "") {
  if (span.path.empty()) return;
  Json location;
  location["physicalLocation"]["artifactLocation"]["uri"] = Uri(span.path);
  location["physicalLocation"]["region"] = {{"startLine", span.begin.line},
                                            {"startColumn", span.begin.column + 1},
                                            {"endLine", span.end.line},
                                            {"endColumn", span.end.column + 1}};
  if (!message.empty()) location["message"]["text"] = message;
  locations.push_back(location);
}

Json SarifResult(std::string_view code, std::string_view level, std::string_view message,
                 const SourceSpan& span) {
  Json json = {{"ruleId", code}, {"level", level}, {"locations", Json::array()}};
  json["message"]["text"] = message;
  AddLocation(json["locations"], span);
  return json;
}

Json SarifError(const Diagnostic& error) {
  std::string message = error.message;
  for (const auto& [role, value] : error.operands)
    absl::StrAppend(&message, "\n", role, ": ", value);
  if (!error.layer_path.empty()) absl::StrAppend(&message, "\nlayer: ", error.layer_path);
  Json json = SarifResult(error.code, "error", message, error.span);
  json["relatedLocations"] = Json::array();
  if (error.layer_built_at) {
    AddLocation(json["relatedLocations"], *error.layer_built_at,
                absl::StrCat("The ", error.layer_class, " was built here."));
  }
  Json places = Json::array();
  AddLocation(places, error.span, error.function);
  for (const auto& [function, span] : error.calls) AddLocation(places, span, function);
  for (const Json& place : places) json["stacks"][0]["frames"].emplace_back()["location"] = place;
  return json;
}

}  // namespace

Json CountJson(analysis::Dim count) {
  if (const std::optional<int64_t> number = count.constant()) return *number;
  return count.is_known() ? Json(count.ToString()) : Json();
}

std::string Dump(const Json& json, int indent) {
  // A file's name need not be UTF-8.
  return json.dump(indent, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace) + "\n";
}

Json ReportJson(const Result& result, const Options& options) {
  Json json = {{"version", 1},
               {"outputs", ValueTexts(result, result.outputs)},
               {"conditions", ConditionTexts(result)},
               {"diagnostics", Json::array()},
               {"unknown_values", CountUnknowns(result)},
               {"losses", Json::array()}};
  for (const Diagnostic& error : ErrorsOf(result)) json["diagnostics"].push_back(ErrorJson(error));
  for (const Loss& loss : result.losses) {
    json["losses"].push_back(
        {{"reason", loss.reason}, {"location", SpanJson(loss.span)}, {"layer", loss.layer_path}});
  }
  if (options.summary) json["summary"] = Json::array();
  if (options.contexts) json["contexts"] = Json::array();
  for (const LayerCall& call : result.layers) {
    if (options.summary) {
      Json& row = json["summary"].emplace_back(CallJson(result, call));
      row["parameters"] = CountJson(call.parameters);
      row["multiply_adds"] = CountJson(call.multiply_adds);
    }
    if (options.contexts && !call.is_inside_hit) {
      Json& row = json["contexts"].emplace_back(CallJson(result, call));
      row["context"] = call.context == 0 ? Json() : Json(call.context);
      row["hit"] = call.is_hit;
    }
  }
  if (options.stats) json["stats"] = StatsJson(result);
  return json;
}

std::string FormatJson(const Result& result, const Options& options) {
  return Dump(ReportJson(result, options));
}

std::string FormatSarif(const Result& result) {
  Json results = Json::array();
  for (const Diagnostic& error : ErrorsOf(result)) results.push_back(SarifError(error));
  for (const Loss& loss : result.losses) {
    results.push_back(SarifResult(kLossCode, "note", loss.reason, loss.span));
  }
  Json rules = Json::array();
  for (const Json& each : results) {
    const Json rule = Json::object({{"id", each["ruleId"]}});
    if (std::ranges::find(rules, rule) == rules.end()) rules.push_back(rule);
  }
  Json run;
  run["tool"]["driver"] = {{"name", "shape_check"}, {"rules", rules}};
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = results;
  run["properties"] = {{"outputs", ValueTexts(result, result.outputs)},
                       {"conditions", ConditionTexts(result)},
                       {"unknownValues", CountUnknowns(result)}};
  return Dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

}  // namespace sporeport::report

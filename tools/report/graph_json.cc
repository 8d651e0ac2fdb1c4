// The graph as JSON, and the page that draws that JSON.

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_replace.h"
#include "tools/report/flat_graph.h"
#include "tools/report/graph.h"
#include "tools/report/json_parts.h"
#include "tools/report/page/page.h"

namespace sporeport::report {
namespace {

Json GraphJson(const Result& result, const Options& options) {
  const FlatGraph graph = Flatten(result);
  Json layers = Json::array();
  for (const FlatLayer& layer : graph.layers) {
    const bool is_counted = layer.call != nullptr;
    layers.push_back(
        {{"parent", layers.empty() ? Json() : Json(layer.parent)},
         {"name", layer.name},
         {"path", layer.path},
         {"type", layer.type},
         {"value", layer.value},
         {"location", layer.location},
         {"parameters", is_counted ? CountJson(layer.call->parameters) : Json()},
         {"multiply_adds", is_counted ? CountJson(layer.call->multiply_adds) : Json()}});
  }
  Json nodes = Json::array();
  for (const FlatNode& node : graph.nodes) {
    nodes.push_back({{"kind", KindName(node.kind)},
                     {"name", node.name},
                     {"layer", node.layer},
                     {"inputs", node.inputs},
                     {"settings", node.settings},
                     {"value", node.value},
                     {"location", node.location}});
  }
  Json json = ReportJson(result, options);
  json["layers"] = std::move(layers);
  json["nodes"] = std::move(nodes);
  return json;
}

}  // namespace

std::string FormatGraphJson(const Result& result, const Options& options) {
  return Dump(GraphJson(result, options));
}

std::string FormatGraphHtml(const Result& result, std::string_view title) {
  Json json = GraphJson(result, {});
  json["title"] = title;
  // Without a "<", nothing in the data can end its element or start a comment.
  const std::string data = absl::StrReplaceAll(Dump(json, /*indent=*/-1), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(PageTemplate(), {{"{{data}}", data}});
}

}  // namespace sporeport::report

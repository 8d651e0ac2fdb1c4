// The graph as text and for Graphviz.

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tools/report/flat_graph.h"
#include "tools/report/graph.h"

namespace sporeport::report {
namespace {

using Kind = FlatNode::Kind;

// Visits the nodes other than weights in order, and the layers as they start and end around them.
void Walk(const FlatGraph& graph, absl::FunctionRef<void(uint32_t layer)> enter,
          absl::FunctionRef<void()> leave, absl::FunctionRef<void(uint32_t node)> visit) {
  std::vector<uint32_t> open = {0};
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    if (graph.nodes[id].kind == Kind::kWeight) continue;
    std::vector<uint32_t> entered;
    uint32_t layer = graph.nodes[id].layer;
    while (graph.layers[layer].depth >= open.size() || open[graph.layers[layer].depth] != layer) {
      entered.push_back(layer);
      layer = graph.layers[layer].parent;
    }
    for (; open.back() != layer; open.pop_back()) leave();
    for (; !entered.empty(); entered.pop_back()) enter(open.emplace_back(entered.back()));
    visit(id);
  }
  for (; open.size() > 1; open.pop_back()) leave();
}

std::string Heading(const FlatLayer& layer) {
  return layer.path.empty() ? layer.type : absl::StrCat(layer.path, " (", layer.type, ")");
}

std::string Statement(const FlatNode& node, uint32_t id) {
  const std::string arguments = absl::StrJoin(node.arguments, ", ");
  if (node.kind == Kind::kOutput)
    return absl::StrCat(node.name, " = ", arguments, " : ", node.value);
  return absl::StrCat("%", id, " = ", node.name,
                      node.kind == Kind::kCall ? "(" + arguments + ")" : "", " : ", node.value,
                      node.location.empty() ? "" : "  # ", node.location);
}

// Graphviz reads entities and backslashes even in a quoted string.
std::string Label(std::string_view first, std::string_view second = "") {
  const auto escape = [](std::string_view text) {
    return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
  };
  return absl::StrCat("label=\"", escape(first), second.empty() ? "" : "\\n", escape(second), "\"");
}

}  // namespace

std::string FormatGraphText(const Result& result, const Options& options) {
  const FlatGraph graph = Flatten(result);
  std::string text;
  size_t depth = 0;
  const auto line = [&](std::string_view content) {
    absl::StrAppend(&text, std::string(2 * depth, ' '), Printable(content), "\n");
  };
  for (const FlatNode& node : graph.nodes) {
    if (node.kind == Kind::kWeight) line(absl::StrCat("weight ", node.name, " : ", node.value));
  }
  Walk(
      graph,
      [&](uint32_t layer) {
        const std::string& location = graph.layers[layer].location;
        line(absl::StrCat(Heading(graph.layers[layer]), location.empty() ? "" : "  # ", location));
        ++depth;
      },
      [&] { --depth; }, [&](uint32_t id) { line(Statement(graph.nodes[id], id)); });
  return absl::StrCat(text, "\n", FormatText(result, options));
}

std::string FormatGraphDot(const Result& result, std::string_view title) {
  const FlatGraph graph = Flatten(result);
  std::string text = absl::StrCat("digraph {\n  ", Label(title),
                                  " labelloc=t fontname=Helvetica\n"
                                  "  node [shape=box style=\"rounded,filled\" "
                                  "fillcolor=\"#eef3fb\" fontname=Helvetica fontsize=11]\n");
  std::string edges;
  std::string indent = "  ";
  Walk(
      graph,
      [&](uint32_t layer) {
        absl::StrAppend(&text, indent, "subgraph cluster_", layer, " { ",
                        Label(Heading(graph.layers[layer])),
                        " labeljust=l fontsize=10 style=rounded color=\"#9aa5b8\"\n");
        indent += "  ";
      },
      [&] {
        indent.resize(indent.size() - 2);
        absl::StrAppend(&text, indent, "}\n");
      },
      [&](uint32_t id) {
        const FlatNode& node = graph.nodes[id];
        absl::StrAppend(&text, indent, "n", id, " [", Label(node.name, node.value),
                        node.kind == Kind::kCall ? "" : " shape=ellipse fillcolor=white", "]\n");
        for (const uint32_t input : node.inputs) {
          if (graph.nodes[input].kind != Kind::kWeight)
            absl::StrAppend(&edges, "  n", input, " -> n", id, "\n");
        }
      });
  return absl::StrCat(text, edges, "}\n");
}

}  // namespace sporeport::report

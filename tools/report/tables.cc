#include "tools/report/tables.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace sporeport::report {
namespace {

using Row = std::vector<std::string>;

// A longer cell pushes the rest of its own row aside.
constexpr size_t kMaxColumnWidth = 72;

// The first row is the heading. Columns from `first_number` on are aligned to the right.
std::string Tabulate(const std::vector<Row>& rows, size_t first_number) {
  std::vector<size_t> widths(rows[0].size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (DisplayWidth(row[i]) <= kMaxColumnWidth)
        widths[i] = std::max(widths[i], DisplayWidth(row[i]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string space(widths[i] - std::min(widths[i], DisplayWidth(row[i])), ' ');
      absl::StrAppend(&text, i == 0 ? "" : "  ",
                      i < first_number ? row[i] + space : space + row[i]);
    }
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
    if (&row != rows.data()) continue;
    for (size_t i = 0; i < 2 * (widths.size() - 1); ++i) text += "─";
    for (const size_t width : widths) {
      for (size_t i = 0; i < width; ++i) text += "─";
    }
    text += '\n';
  }
  return text;
}

// For each call, its branch of the tree, its name within its caller, and its class.
std::vector<std::string> TreeLabels(const std::vector<const LayerCall*>& calls) {
  std::vector<std::string> labels(calls.size());
  std::vector<bool> continues;  // By depth: whether a sibling comes further down.
  for (size_t i = calls.size(); i-- > 0;) {
    const uint32_t depth = calls[i]->depth;
    continues.resize(depth + 1);
    for (uint32_t level = 1; level < depth; ++level) labels[i] += continues[level] ? "│ " : "  ";
    if (depth > 0) labels[i] += continues[depth] ? "├─" : "└─";
    continues[depth] = true;
  }
  std::vector<std::string> prefixes = {""};
  for (size_t i = 0; i < calls.size(); ++i) {
    const LayerCall& call = *calls[i];
    prefixes.resize(call.depth + 1);
    const std::string_view name = absl::StripPrefix(call.path, prefixes.back());
    labels[i] +=
        Printable(name.empty() ? call.type.text() : absl::StrCat(name, " (", call.type, ")"));
    prefixes.push_back(call.path + ".");
  }
  return labels;
}

std::string List(const Result& result, std::span<const analysis::Value> values) {
  return Printable(absl::StrJoin(ValueTexts(result, values), ", "));
}

}  // namespace

std::string FormatLayers(const Result& result) {
  std::vector<const LayerCall*> calls;
  for (const LayerCall& call : result.layers) calls.push_back(&call);
  const std::vector<std::string> labels = TreeLabels(calls);
  const auto count = [](analysis::Dim number) { return number == 0 ? "-" : CountText(number); };
  std::vector<Row> rows = {{"Layer (type)", "Output", "Parameters", "Multiply-adds"}};
  for (size_t i = 0; i < calls.size(); ++i) {
    rows.push_back({labels[i], List(result, calls[i]->outputs), count(calls[i]->parameters),
                    count(calls[i]->multiply_adds)});
  }
  std::string text = Tabulate(rows, 2);
  if (const LayerCall* model = ModelCall(result)) {
    absl::StrAppend(&text, "\nParameters: ", CountText(model->parameters),
                    "\nMultiply-adds: ", CountText(model->multiply_adds), "\n");
  }
  return text;
}

std::string FormatContexts(const Result& result) {
  std::vector<const LayerCall*> calls;
  for (const LayerCall& call : result.layers) {
    if (!call.is_inside_hit) calls.push_back(&call);
  }
  const std::vector<std::string> labels = TreeLabels(calls);
  std::vector<Row> rows = {{"Call", "Context", "Cache", "Inputs"}};
  for (size_t i = 0; i < calls.size(); ++i) {
    const LayerCall& call = *calls[i];
    const bool has_context = call.context != 0;
    rows.push_back({labels[i], has_context ? absl::StrCat("#", call.context) : "-",
                    call.is_hit ? "hit" : (has_context ? "miss" : "-"), List(result, call.inputs)});
  }
  return Tabulate(rows, 4);
}

std::string FormatStats(const Result& result) {
  const analysis::CacheStats& cache = result.cache;
  const Result::Seconds& seconds = result.seconds;
  return absl::StrFormat(
      "Cache: %d contexts, %d hits, %d misses\n"
      "Work: %s, %s\n"
      "Milliseconds: load %.2f, build %.2f, index %.2f, forward %.2f\n",
      cache.contexts, cache.hits, cache.misses, Counted(result.files, "file"),
      Counted(result.steps, "step"), 1e3 * seconds.load, 1e3 * seconds.build, 1e3 * seconds.index,
      1e3 * seconds.forward);
}

}  // namespace sporeport::report

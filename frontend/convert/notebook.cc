#include "frontend/convert/notebook.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/source.h"
#include "core/status_macros.h"
#include "frontend/python/cells.h"
#include "frontend/python/parser.h"

namespace sporeport::convert {
namespace {

using python::kCellMark;

bool IsInPython(const JsonSpan& metadata) {
  const std::string language = metadata["kernelspec"]["language"].String().value_or(
      metadata["language_info"]["name"].String().value_or("python"));
  return absl::StrContainsIgnoreCase(language, "python");
}

// IPython runs a cell of one line such as "pip install x" as if it began with "%".
bool IsBareMagic(std::string_view source) {
  constexpr std::array<std::string_view, 12> kNames = {
      "cat", "cd", "conda", "cp", "env", "ls", "matplotlib", "mkdir", "mv", "pip", "rm", "run"};
  source = absl::StripAsciiWhitespace(source);
  return !absl::StrContains(source, '\n') &&
         std::ranges::count(kNames, source.substr(0, source.find(' '))) != 0;
}

// A cell's source is one string, or a list of them.
std::optional<std::string> TextOf(const JsonSpan& source) {
  if (!source.is_array()) return source.String();
  std::string text;
  for (const JsonSpan& item : source.items) {
    const std::optional<std::string> line = item.String();
    if (!line) return std::nullopt;
    text += *line;
  }
  return text;
}

// Writes `text` as `source` is written: with the same layout, and the same escapes in each line
// that stays. `source` is not empty.
std::string InStyleOf(const JsonSpan& source, std::string_view text) {
  const bool ascii = IsAscii(source.text);
  if (!source.is_array()) return JsonString(text, ascii);
  if (text.empty()) return "[]";
  absl::flat_hash_map<std::string, std::string_view> written;
  for (const JsonSpan& item : source.items) written.emplace(item.String().value_or(""), item.text);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const auto old = written.find(line);
    lines.push_back(old == written.end() ? JsonString(line, ascii) : std::string(old->second));
    text.remove_prefix(line.size());
  }
  const std::string_view first = source.items.front().text;
  const std::string_view open(source.text.begin(), first.begin());
  const std::string_view close(source.items.back().text.end(), source.text.end());
  const std::string comma = source.items.size() > 1
                                ? std::string(first.end(), source.items[1].text.begin())
                                : absl::StrCat(",", open.substr(1));
  return absl::StrCat(open, absl::StrJoin(lines, comma), close);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Notebook>> Notebook::Read(std::string bytes) {
  auto notebook = std::make_unique<Notebook>();
  notebook->bytes_ = std::move(bytes);
  ASSIGN_OR_RETURN(notebook->root_, ScanJson(notebook->bytes_));
  const JsonSpan& cells = notebook->root_["cells"];
  if (!cells.is_array()) {
    return absl::InvalidArgumentError(
        "it has no list of cells, so it is not a notebook of format 4. If it is older, save it "
        "again in Jupyter");
  }
  if (!IsInPython(notebook->root_["metadata"])) return notebook;
  uint32_t number = 0;
  for (const JsonSpan& cell : cells.items) {
    ++number;
    if (cell["cell_type"].String() == "code") {
      RETURN_IF_ERROR(notebook->AddCell(number, cell["source"]));
    }
  }
  return notebook;
}

absl::Status Notebook::AddCell(uint32_t number, const JsonSpan& source) {
  const std::optional<std::string> text = TextOf(source);
  if (!text || absl::StrContains(*text, kMaskPrefix)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "cell ", number,
        text ? " has a name that starts with __sporeport_" : " has no source, or not valid text"));
  }
  if (text->empty()) return absl::OkStatus();
  MaskedCell masked(*text);
  if (!masked.is_python()) {
    if (absl::StrContains(*text, "import torch") || absl::StrContains(*text, "from torch")) {
      skipped_.push_back({number, "Its cell magic takes it as text. Move it to a .py file.", true});
    }
    return absl::OkStatus();
  }
  if (const absl::Status status = python::Parse(Source("", masked.code())).status(); !status.ok()) {
    if (IsBareMagic(*text)) return absl::OkStatus();
    skipped_.push_back({number, absl::StrCat("It cannot be parsed (", status.message(), ")."),
                        absl::StrContains(*text, "torch")});
    return absl::OkStatus();
  }
  const uint32_t first_line = lines_ + 2;
  lines_ += 1 + std::ranges::count(masked.code(), '\n');
  absl::StrAppend(&module_, kCellMark, masked.code());
  cells_.push_back({number, first_line, &source, std::move(masked)});
  return absl::OkStatus();
}

absl::Status Notebook::Restore(FileResult& file) const {
  if (file.changed()) {
    ASSIGN_OR_RETURN(file.conversion.text, WithModule(*file.conversion.text));
  }
  PlaceFindings(file);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Notebook::WithModule(std::string_view module) const {
  const auto fault = [] {
    return absl::InternalError("the code would not go back in its cells, a fault in convert");
  };
  // The rewriter keeps every comment between statements.
  const std::vector<std::string_view> codes = absl::StrSplit(module, kCellMark);
  if (codes.size() != cells_.size() + 1 || !codes[0].empty()) return fault();
  std::string bytes;
  const char* done = bytes_.data();
  for (size_t i = 0; i < cells_.size(); ++i) {
    const Cell& cell = cells_[i];
    if (codes[i + 1] == cell.masked.code()) continue;
    const std::string text = cell.masked.Unmask(codes[i + 1]);
    if (absl::StrContains(text, kMaskPrefix)) return fault();
    bytes.append(done, cell.source->text.data()).append(InStyleOf(*cell.source, text));
    done = cell.source->text.data() + cell.source->text.size();
  }
  return bytes.append(done, bytes_.data() + bytes_.size());
}

void Notebook::PlaceFindings(FileResult& file) const {
  std::vector<rewrite::Finding>& findings = file.conversion.findings;
  const auto move_into_cell = [&](Position& position) {
    const Cell& cell = std::ranges::upper_bound(cells_, position.line, {}, &Cell::first_line)[-1];
    position.line -= cell.first_line - 1;
    position.column = cell.masked.Column(position.line, position.column);
    return cell.number;
  };
  for (rewrite::Finding& finding : findings) file.cells.push_back(move_into_cell(finding.position));
  for (graph_mode::Obstacle& obstacle : file.conversion.obstacles) {
    obstacle.cell = move_into_cell(obstacle.position);
  }
  // A broken cell is nothing to do with the port, in a notebook that has no PyTorch.
  const bool uses_torch = file.changed() || !findings.empty();
  for (const Skipped& cell : skipped_) {
    if (!uses_torch && !cell.names_torch) continue;
    const auto place = std::ranges::upper_bound(file.cells, cell.number);
    findings.insert(findings.begin() + (place - file.cells.begin()),
                    {rewrite::Finding::Outcome::kUnconverted, {}, "code cell", "", cell.cause});
    file.cells.insert(place, cell.number);
  }
}

}  // namespace sporeport::convert

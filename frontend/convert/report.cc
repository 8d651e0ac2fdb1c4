#include "frontend/convert/report.h"

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::convert {
namespace {

void AppendPlace(uint32_t cell, Position position, std::string& text) {
  if (cell != 0) absl::StrAppend(&text, "cell ", cell, ", ");
  absl::StrAppend(&text, "line ", position.line, ":", position.column, ": ");
}

}  // namespace

bool NeedsReport(const FileResult& file) {
  return file.changed() || file.failed() || !file.conversion.findings.empty() ||
         !file.conversion.obstacles.empty();
}

std::string ReportPath(std::string_view python_path) {
  const std::string_view stem = absl::StripSuffix(BaseNameOf(python_path), ".py");
  return JoinPath(FolderOf(python_path), absl::StrCat("report_of_", stem, ".txt"));
}

uint32_t CellOf(const FileResult& file, const rewrite::Finding& finding) {
  return file.cells.empty() ? 0 : file.cells[&finding - file.conversion.findings.data()];
}

std::string FormatReport(const FileResult& file) {
  if (file.failed()) {
    return absl::StrCat(kReportStart, "[ScriptNotSupport] ", file.error, "\n[Convert failed]\n");
  }
  std::string text(kReportStart);
  for (const std::string& statement : file.conversion.inserted_imports) {
    absl::StrAppend(&text, "[Insert] '", statement, "' is inserted to the converted file.\n");
  }
  for (const rewrite::Finding& finding : file.conversion.findings) {
    AppendPlace(CellOf(file, finding), finding.position, text);
    if (finding.outcome == rewrite::Finding::Outcome::kUnconverted) {
      absl::StrAppend(&text, "[UnConvert] '", finding.api, "' didn't convert.");
    } else if (file.kind == FileKind::kRequirements && finding.replacement.empty()) {
      absl::StrAppend(&text, "[Convert] '", finding.api, "' is removed.");
    } else {
      absl::StrAppend(&text, "[Convert] '", finding.api, "' is converted to '", finding.replacement,
                      "'.");
    }
    absl::StrAppend(&text, finding.advice.empty() ? "" : " ", finding.advice, "\n");
  }
  for (const graph_mode::Obstacle& obstacle : file.conversion.obstacles) {
    AppendPlace(obstacle.cell, obstacle.position, text);
    absl::StrAppend(&text, "[GraphMode] ", obstacle.kind.name, " (", obstacle.effect(),
                    "): ", obstacle.cause, " ", obstacle.advice, "\n");
  }
  text += "[Convert Over]\n";
  return text;
}

}  // namespace sporeport::convert

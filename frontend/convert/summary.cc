#include "frontend/convert/summary.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"

namespace sporeport::convert {
namespace {

constexpr size_t kMaxTodoShown = 20;

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

void AppendTodo(const std::vector<Todo>& todo, std::string& text) {
  if (!todo.empty()) text += "\nLeft to do:\n";
  for (size_t i = 0; i < std::min(todo.size(), kMaxTodoShown); ++i) {
    const auto& [file, first, count] = todo[i];
    absl::StrAppend(&text, "  ", first->api, ": ", Count(count, "use"), count > 1 ? ", first" : "",
                    " at ", file->path, ":", first->position.line, ":", first->position.column,
                    "\n");
    if (!first->advice.empty()) absl::StrAppend(&text, "    ", first->advice, "\n");
  }
  if (todo.size() > kMaxTodoShown) {
    absl::StrAppend(&text, "  and ", Count(todo.size() - kMaxTodoShown, "more API"),
                    ": see the reports, or --format=json\n");
  }
}

void AppendRemarks(std::string_view title, const std::vector<Remark>& remarks, std::string& text) {
  if (!remarks.empty()) absl::StrAppend(&text, "\n", title, ":\n");
  for (const Remark& remark : remarks) {
    absl::StrAppend(&text, "  ", remark.path, " ", remark.message, "\n");
  }
}

void AppendStats(const Result& result, std::string& text) {
  absl::StrAppend(&text, "\nContext cache: ", result.cache.contexts, " contexts, ",
                  result.cache.hits, " hits, ", result.cache.misses, " misses.\n");
  std::string_view separator = "Time: ";
  for (const auto& [phase, seconds] : result.phase_seconds) {
    absl::StrAppend(&text, separator, phase, " ", static_cast<int>(seconds * 1000 + 0.5), " ms");
    separator = ", ";
  }
  text += ".\n";
}

}  // namespace

Summary Summarize(const Result& result) {
  Summary summary;
  std::map<std::string_view, Todo> by_api;
  for (const FileResult& file : result.files) {
    summary.changed_files += file.changed();
    summary.failed_files += file.failed();
    for (const rewrite::Finding& finding : file.conversion.findings) {
      switch (finding.outcome) {
        case rewrite::Finding::Outcome::kNative:
          ++summary.native_uses;
          break;
        case rewrite::Finding::Outcome::kCompat:
          ++summary.compat_uses;
          break;
        case rewrite::Finding::Outcome::kUnconverted:
          ++summary.unconverted_uses;
          ++by_api.try_emplace(finding.api, Todo{&file, &finding}).first->second.count;
          break;
      }
    }
  }
  for (const auto& [api, todo] : by_api) summary.todo.push_back(todo);
  std::ranges::stable_sort(summary.todo, std::greater(), &Todo::count);
  return summary;
}

std::string FormatSummary(const Result& result, bool with_stats) {
  const Summary summary = Summarize(result);
  std::string text =
      absl::StrCat("Converted ", summary.changed_files, " of ",
                   Count(result.files.size(), "Python file"), " into ", result.output);
  if (result.other_files > 0) {
    absl::StrAppend(&text, ", with ", Count(result.other_files, "other file"));
  }
  absl::StrAppend(&text, ".\nUses of PyTorch: ", summary.native_uses, " native, ",
                  summary.compat_uses, " through ms_compat, ", summary.unconverted_uses,
                  " not converted.\n");
  AppendTodo(summary.todo, text);

  if (summary.failed_files > 0) text += "\nFiles that could not be converted:\n";
  for (const FileResult& file : result.files) {
    if (file.failed()) absl::StrAppend(&text, "  ", file.path, ": ", file.error, "\n");
  }
  if (!result.kept.empty()) {
    text += "\nKept, because you edited or made them. Move them away to get the new output:\n";
  }
  for (const std::string& path : result.kept) absl::StrAppend(&text, "  ", path, "\n");
  AppendRemarks("Missing from the output", result.problems, text);
  AppendRemarks("Notes", result.notes, text);
  if (with_stats) AppendStats(result, text);
  return text;
}

}  // namespace sporeport::convert

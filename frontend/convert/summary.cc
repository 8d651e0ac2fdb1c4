#include "frontend/convert/summary.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/files.h"
#include "frontend/convert/report.h"

namespace sporeport::convert {
namespace {

constexpr size_t kMaxTodoShown = 20;

std::string Count(size_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string PlaceOf(const FileResult& file, uint32_t cell, Position position) {
  return absl::StrCat(file.path, cell == 0 ? "" : absl::StrCat(":cell ", cell), ":", position.line,
                      ":", position.column);
}

// The totals of the files for which `counts` holds.
template <typename Predicate>
Summary SummarizeIf(const Result& result, Predicate counts) {
  Summary summary;
  std::map<std::string_view, Todo> by_api;
  for (const FileResult& file : result.files) {
    if (!counts(file)) continue;
    summary.failed_files += file.failed();
    for (const rewrite::Finding& finding : file.conversion.findings) {
      switch (finding.outcome) {
        case rewrite::Finding::Outcome::kNative:
          summary.native_uses += file.kind != FileKind::kRequirements;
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

std::string Heading(const Result& result) {
  const auto share = [&](FileKind kind, std::string_view noun) {
    const auto changed = std::ranges::count_if(
        result.files, [&](const FileResult& file) { return file.kind == kind && file.changed(); });
    return absl::StrCat(changed, " of ",
                        Count(std::ranges::count(result.files, kind, &FileResult::kind), noun));
  };
  std::string text = absl::StrCat(result.output.empty() ? "The diff converts " : "Converted ",
                                  share(FileKind::kPython, "Python file"));
  if (std::ranges::count(result.files, FileKind::kNotebook, &FileResult::kind) > 0) {
    absl::StrAppend(&text, " and ", share(FileKind::kNotebook, "notebook"));
  }
  if (!result.output.empty()) absl::StrAppend(&text, " into ", result.output);
  if (result.other_files > 0) {
    absl::StrAppend(&text, ", with ", Count(result.other_files, "other file"));
  }
  return text + ".\n";
}

void AppendLibraries(const Result& result, std::string& text) {
  for (const FileResult& file : result.files) {
    if (file.kind != FileKind::kRequirements || !file.changed()) continue;
    absl::StrAppend(&text, "Took PyTorch out of ", file.path, ".\n");
  }
  if (!result.packages.empty()) text += "\nIncluded packages:\n";
  for (const Package& package : result.packages) {
    const int left = SummarizeIf(result, [&](const FileResult& file) {
                       return IsWithin(file.path, package.path);
                     }).unconverted_uses;
    absl::StrAppend(&text, "  ", package.name, package.version.empty() ? "" : " ", package.version,
                    " from ", package.source, "\n");
    if (left == 0) continue;
    absl::StrAppend(&text, "    ", Count(left, "use"),
                    " not converted. Each raises if it is reached: see the package's reports.\n");
  }
  if (!result.dependencies.empty()) text += "\nLibraries that need PyTorch:\n";
  std::vector<std::string_view> minor;
  for (const auto& [name, advice, files, is_minor] : result.dependencies) {
    if (is_minor) {
      minor.push_back(name);
      continue;
    }
    absl::StrAppend(&text, "  ", name, ": in ", files[0],
                    files.size() > 1 ? " and " + Count(files.size() - 1, "more file") : "",
                    "\n    ", advice, "\n");
  }
  if (minor.empty()) return;
  absl::StrAppend(&text, "  ", absl::StrJoin(minor, ", "), ": only in the included packages\n",
                  "    If your code reaches one, add it to --include_package.\n");
}

// What is left in the user's own files, and is not told with the libraries.
std::vector<Todo> OwnTodo(const Result& result) {
  std::vector<Todo> todo =
      SummarizeIf(result, [](const FileResult& file) { return !file.is_included; }).todo;
  std::erase_if(todo, [&](const Todo& item) {
    return std::ranges::any_of(result.dependencies, [&](const Dependency& library) {
      return item.first->api == library.name || item.first->advice == library.advice;
    });
  });
  return todo;
}

void AppendTodo(const std::vector<Todo>& todo, std::string& text) {
  if (!todo.empty()) text += "\nLeft to do:\n";
  for (size_t i = 0; i < std::min(todo.size(), kMaxTodoShown); ++i) {
    const auto& [file, first, count] = todo[i];
    absl::StrAppend(&text, "  ", first->api, ": ", Count(count, "use"), count > 1 ? ", first" : "",
                    " at ", PlaceOf(*file, CellOf(*file, *first), first->position), "\n");
    if (!first->advice.empty()) absl::StrAppend(&text, "    ", first->advice, "\n");
  }
  if (todo.size() > kMaxTodoShown) {
    absl::StrAppend(&text, "  and ", Count(todo.size() - kMaxTodoShown, "more API"),
                    ": see the reports, or --format=json\n");
  }
}

void AppendObstacles(const Result& result, std::string& text) {
  using graph_mode::Obstacle;
  std::vector<std::pair<const FileResult*, const Obstacle*>> own;
  size_t included = 0;
  for (const FileResult& file : result.files) {
    for (const Obstacle& obstacle : file.conversion.obstacles) {
      if (file.is_included) {
        ++included;
      } else {
        own.emplace_back(&file, &obstacle);
      }
    }
  }
  // What would go unnoticed comes first, and what may never happen last.
  std::ranges::stable_sort(own, {}, [](const auto& entry) {
    return std::pair(!entry.second->kind.is_silent, !entry.second->needs_work());
  });
  absl::StrAppend(&text, "\nGraph mode: ", Count(own.size(), "obstacle"), " in your code");
  if (included > 0) absl::StrAppend(&text, ", and ", included, " in the included packages");
  text += ".\n";
  for (const auto& [file, obstacle] : own | std::views::take(kMaxTodoShown)) {
    absl::StrAppend(&text, "  ", PlaceOf(*file, obstacle->cell, obstacle->position), ": ",
                    obstacle->kind.name, " (", obstacle->effect(), ")\n    ", obstacle->cause, " ",
                    obstacle->advice, "\n");
  }
  if (own.size() <= kMaxTodoShown) return;
  absl::StrAppend(&text, "  and ", own.size() - kMaxTodoShown,
                  " more: see the reports, or --format=json\n");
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
  return SummarizeIf(result, [](const FileResult&) { return true; });
}

std::string FormatSummary(const Result& result, bool with_stats) {
  const Summary summary = Summarize(result);
  std::string text = Heading(result);
  absl::StrAppend(&text, "Uses of PyTorch: ", summary.native_uses, " native, ", summary.compat_uses,
                  " through ms_compat, ", summary.unconverted_uses, " not converted.\n");
  AppendLibraries(result, text);
  AppendTodo(OwnTodo(result), text);
  if (result.has_graph_check) AppendObstacles(result, text);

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

#include "frontend/convert/convert.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "frontend/convert/compat.h"
#include "frontend/convert/diff.h"
#include "frontend/convert/input_tree.h"
#include "frontend/convert/mirror.h"
#include "frontend/convert/output_tree.h"
#include "frontend/convert/packages.h"
#include "frontend/convert/progress.h"
#include "frontend/convert/sources.h"

namespace sporeport::convert {
namespace {

// A run on this many files, or bytes, is a long one.
constexpr size_t kManyFiles = 200;
constexpr uint64_t kManyBytes = uint64_t{1} << 30;

// Absolute paths, free of links.
struct Places {
  std::string input;
  std::string output;
  std::string report;
};

absl::StatusOr<std::string> Resolve(const std::string& path) {
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::absolute(path, error);
  if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
  if (error) return absl::ErrnoToStatus(error.value(), absl::StrCat("cannot use '", path, "'"));
  return (resolved.has_filename() ? resolved : resolved.parent_path()).native();
}

absl::StatusOr<Places> ResolvePlaces(const Options& options) {
  Places places;
  ASSIGN_OR_RETURN(places.input, Resolve(options.input));
  ASSIGN_OR_RETURN(places.output, Resolve(options.output));
  ASSIGN_OR_RETURN(places.report,
                   Resolve(options.report.empty() ? options.output : options.report));
  if (options.diff) return places;
  if (IsWithin(places.input, places.output)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the output folder ", places.output, places.input == places.output ? " is" : " holds",
        " the input, which is never changed. Choose another --output"));
  }
  if (places.report == places.input) {
    return absl::InvalidArgumentError(
        "the report folder is the input, which is never changed. Choose another --report");
  }
  return places;
}

absl::StatusOr<InputTree> ListAll(const Options& options, const Places& places) {
  const std::vector<std::string> outputs = {places.output, places.report};
  ASSIGN_OR_RETURN(InputTree input, ListInput(options.input, outputs, options.excluded));
  for (const std::string& package : options.packages) {
    RETURN_IF_ERROR(IncludePackage(package, outputs, input));
  }
  return input;
}

// What is large at the top of the input, and only copied.
std::vector<Remark> LargeData(const InputTree& input) {
  std::map<std::string_view, uint64_t> sizes;
  for (const Entry& entry : input.entries) {
    if (entry.is_code() || entry.is_included()) continue;
    sizes[std::string_view(entry.path).substr(0, entry.path.find('/'))] += entry.size;
  }
  std::vector<Remark> notes;
  for (const auto& [name, size] : sizes) {
    if (size < kManyBytes) continue;
    notes.push_back({std::string(name), absl::StrCat("holds ", size >> 30,
                                                     " GiB that is only "
                                                     "copied. --exclude=/",
                                                     name, " leaves it out")});
  }
  return notes;
}

// The files that the output has and the input has not, apart from reports.
absl::StatusOr<std::vector<CompatFile>> PlanCompat(const InputTree& input,
                                                   const std::vector<std::string_view>& runnable,
                                                   Result& result) {
  for (const std::string& path : ForeignCompat(input)) {
    if (result.needs_compat) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the converted code needs the name ms_compat, but ", input.Absolute(path),
          " is not this version's ms_compat. Rename it if it is yours, or delete it if an earlier "
          "version wrote it"));
    }
    result.notes.push_back({path, "has the reserved name ms_compat, and was copied unconverted"});
  }
  std::vector<CompatFile> files = PackageShims(input, runnable);
  if (!result.needs_compat) return files;
  for (CompatFile& file : CompatFiles(input, runnable)) files.push_back(std::move(file));
  return files;
}

absl::Status Diff(const InputTree& input, const std::vector<CompatFile>& compat, Result& result) {
  for (const FileResult& file : result.files) {
    if (!file.changed()) continue;
    if (input.Find(file.path)->is_linked) {
      result.problems.push_back({file.path, "is a link, which a patch cannot change"});
      continue;
    }
    ASSIGN_OR_RETURN(const std::string before,
                     ReadFile(input.Absolute(file.path), kMaxNotebookBytes));
    result.diff += UnifiedDiff(file.path, before, *file.conversion.text);
  }
  for (const CompatFile& file : compat) {
    result.diff += UnifiedDiff(file.path, std::nullopt, file.text);
  }
  return absl::OkStatus();
}

absl::Status Write(const InputTree& input, const std::vector<CompatFile>& compat,
                   const Places& places, int threads, Progress& progress, Result& result) {
  result.output = places.output;
  ASSIGN_OR_RETURN(const auto output, OutputTree::Open(places.output, places.input));
  std::unique_ptr<OutputTree> reports;
  if (places.report != places.output) {
    ASSIGN_OR_RETURN(reports, OutputTree::Open(places.report, places.input));
  }
  return Mirror(input, compat, *output, reports ? *reports : *output, threads, progress, result);
}

}  // namespace

absl::StatusOr<Result> Convert(const Options& options) {
  Result result;
  auto end_phase = [&result, start = std::chrono::steady_clock::now()](const char* phase) mutable {
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double> spent = now - std::exchange(start, now);
    result.phase_seconds.emplace_back(phase, spent.count());
  };

  ASSIGN_OR_RETURN(const Places places, ResolvePlaces(options));
  ASSIGN_OR_RETURN(const InputTree input, ListAll(options, places));
  if (!options.diff) result.notes = LargeData(input);
  const bool is_long = input.entries.size() >= kManyFiles || !result.notes.empty();
  Progress progress(is_long ? options.terminal : nullptr);
  result.packages = input.packages;
  result.problems = input.problems;
  result.notes.insert(result.notes.end(), input.notes.begin(), input.notes.end());
  result.has_graph_check = options.graph_mode;
  Sources sources(input,
                  {.use_cache = options.use_cache,
                   .threads = options.threads,
                   .finds_obstacles = options.graph_mode},
                  progress, result);
  sources.Load();
  end_phase("parse");

  sources.Convert();
  ASSIGN_OR_RETURN(const std::vector<CompatFile> compat,
                   PlanCompat(input, sources.Runnable(), result));
  end_phase("rewrite");

  RETURN_IF_ERROR(options.diff ? Diff(input, compat, result)
                               : Write(input, compat, places, options.threads, progress, result));
  end_phase("write");

  std::ranges::sort(result.problems);
  std::ranges::sort(result.notes);
  return result;
}

}  // namespace sporeport::convert

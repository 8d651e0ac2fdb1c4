#include "frontend/convert/convert.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/parallel.h"
#include "core/source.h"
#include "core/status_macros.h"
#include "frontend/convert/compat.h"
#include "frontend/convert/encoding.h"
#include "frontend/convert/input_tree.h"
#include "frontend/convert/mirror.h"
#include "frontend/convert/output_tree.h"
#include "frontend/python/project.h"
#include "frontend/rewrite/rewrite.h"

namespace sporeport::convert {
namespace {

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

// A Python file on its way through the rewriter.
struct Script {
  FileResult* result = nullptr;
  std::string encoding;
  bool may_be_run = false;
  std::unique_ptr<python::File> parsed;
};

absl::Status Load(const InputTree& input, Script& script) {
  const std::string& path = script.result->path;
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(input.Absolute(path), kMaxPythonBytes));
  script.may_be_run = MayBeScript(path, bytes);
  script.encoding = DeclaredEncoding(bytes);
  ASSIGN_OR_RETURN(std::string text, Decode(std::move(bytes), script.encoding));
  ASSIGN_OR_RETURN(script.parsed, python::File::Parse(Source(path, std::move(text))));
  return absl::OkStatus();
}

absl::Status Store(absl::StatusOr<rewrite::Conversion> conversion, Script& script) {
  RETURN_IF_ERROR(conversion.status());
  if (conversion->text) {
    ASSIGN_OR_RETURN(conversion->text, Encode(*std::move(conversion->text), script.encoding));
  }
  script.result->conversion = *std::move(conversion);
  return absl::OkStatus();
}

// Fills `result.files`, and gives a script for each.
std::vector<Script> LoadAll(const InputTree& input, int threads, Result& result) {
  for (const Entry& entry : input.entries) {
    if (entry.is_python() && !IsCompatPath(entry.path)) result.files.push_back({entry.path});
  }
  std::vector<Script> scripts(result.files.size());
  ParallelFor(scripts.size(), threads, [&](size_t i) {
    scripts[i].result = &result.files[i];
    result.files[i].error = Load(input, scripts[i]).message();
  });
  return scripts;
}

analysis::CacheStats RewriteAll(const InputTree& input, const Options& options,
                                std::vector<Script>& scripts) {
  std::vector<std::unique_ptr<python::File>> files;
  std::vector<Script*> by_id;
  for (Script& script : scripts) {
    if (script.parsed == nullptr) continue;
    files.push_back(std::move(script.parsed));
    by_id.push_back(&script);
  }
  return rewrite::ConvertProject(
      std::string(BaseNameOf(input.root)), std::move(files),
      {.use_cache = options.use_cache, .threads = options.threads},
      [&](python::FileId id, const Source&, absl::StatusOr<rewrite::Conversion> conversion) {
        by_id[id]->result->error = Store(std::move(conversion), *by_id[id]).message();
      });
}

absl::StatusOr<std::vector<CompatFile>> PlanCompat(const InputTree& input,
                                                   const std::vector<Script>& scripts,
                                                   Result& result) {
  std::vector<std::string_view> runnable;
  for (const Script& script : scripts) {
    result.needs_compat |= script.result->conversion.needs_compat;
    if (script.may_be_run) runnable.push_back(script.result->path);
  }
  for (const std::string& path : ForeignCompat(input)) {
    if (result.needs_compat) {
      return absl::FailedPreconditionError(absl::StrCat(
          "the converted code needs the name ms_compat, but ", input.Absolute(path),
          " is not this version's ms_compat. Rename it if it is yours, or delete it if an earlier "
          "version wrote it"));
    }
    result.notes.push_back({path, "has the reserved name ms_compat, and was copied unconverted"});
  }
  return result.needs_compat ? CompatFiles(input, runnable) : std::vector<CompatFile>();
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
  ASSIGN_OR_RETURN(const InputTree input, ListInput(options.input, {places.output, places.report}));
  result.output = places.output;
  result.problems = input.problems;
  result.notes = input.notes;
  std::vector<Script> scripts = LoadAll(input, options.threads, result);
  end_phase("parse");

  result.cache = RewriteAll(input, options, scripts);
  ASSIGN_OR_RETURN(const std::vector<CompatFile> compat, PlanCompat(input, scripts, result));
  end_phase("rewrite");

  ASSIGN_OR_RETURN(const auto output, OutputTree::Open(places.output, places.input));
  std::unique_ptr<OutputTree> reports;
  if (places.report != places.output) {
    ASSIGN_OR_RETURN(reports, OutputTree::Open(places.report, places.input));
  }
  RETURN_IF_ERROR(
      Mirror(input, compat, *output, reports ? *reports : *output, options.threads, result));
  end_phase("write");

  std::ranges::sort(result.problems);
  std::ranges::sort(result.notes);
  return result;
}

}  // namespace sporeport::convert

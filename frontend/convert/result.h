#ifndef SPOREPORT_FRONTEND_CONVERT_RESULT_H_
#define SPOREPORT_FRONTEND_CONVERT_RESULT_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "analysis/cache_stats.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::convert {

enum class FileKind : uint8_t { kPython, kNotebook, kRequirements, kOther };

// What became of one Python file, notebook or list of requirements.
struct FileResult {
  std::string path;                // Relative to the input, and to the output.
  std::string error;               // Why the file could not be converted at all, if so.
  rewrite::Conversion conversion;  // Its text is in the file's own encoding.
  std::string report;              // Where its report is, if it has one.
  FileKind kind = FileKind::kPython;
  bool is_included = false;     // It belongs to an included package.
  std::vector<uint32_t> cells;  // In a notebook, the cell of each finding, from 1.

  bool changed() const { return conversion.text.has_value(); }
  bool failed() const { return !error.empty(); }
};

// Something that the user should know about a path.
struct Remark {
  std::string path;
  std::string message;

  friend auto operator<=>(const Remark&, const Remark&) = default;
};

inline Remark Unreadable(std::string path, std::error_code error) {
  return {std::move(path), "cannot be read: " + error.message()};
}

// A package from outside the input that is converted along with it.
struct Package {
  std::string request;       // As the flag gave it.
  std::string name;          // As it is imported.
  std::string path;          // In the output: the name, with ".py" for a single module.
  std::string source;        // Absolute.
  std::string distribution;  // As it is installed.
  std::string version;       // Empty if it has no metadata.
  std::vector<std::string> requirements;
};

// A library that needs PyTorch, and is not in the output.
struct Dependency {
  std::string name;
  std::string advice;
  std::vector<std::string> files;  // Those that need it.
  bool is_minor = false;  // Only included packages import it, often for a feature that is not used.
};

// What one run did. Every list is in an order that does not depend on the threads.
struct Result {
  std::string output;  // Empty if the run gave a diff.
  std::string diff;
  std::vector<FileResult> files;
  std::vector<Package> packages;
  std::vector<Dependency> dependencies;
  int other_files = 0;
  bool needs_compat = false;
  bool has_graph_check = false;
  std::vector<std::string> kept;  // The user's files, where the run had something else to write.
  std::vector<Remark> problems;   // Input that is missing from the output.
  std::vector<Remark> notes;      // These leave the run clean.
  analysis::CacheStats cache;
  std::vector<std::pair<std::string, double>> phase_seconds;

  // Whether nothing is left for the user to do.
  bool clean() const {
    return kept.empty() && problems.empty() &&
           std::ranges::none_of(files, [](const FileResult& file) {
             return file.failed() ||
                    std::ranges::count(file.conversion.findings,
                                       rewrite::Finding::Outcome::kUnconverted,
                                       &rewrite::Finding::outcome) > 0 ||
                    std::ranges::any_of(file.conversion.obstacles,
                                        &graph_mode::Obstacle::needs_work);
           });
  }
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_RESULT_H_

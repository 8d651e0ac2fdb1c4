#include "frontend/convert/mirror.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/files.h"
#include "core/parallel.h"
#include "core/status_macros.h"
#include "frontend/convert/report.h"

namespace sporeport::convert {
namespace {

constexpr std::string_view kCompatFolder = "ms_compat";
constexpr size_t kMaxReportBytes = size_t{256} << 20;

// The writes of one run. No two are to the same path.
class Plan {
 public:
  Plan(const InputTree& input, OutputTree& output, OutputTree& reports, Result& result)
      : input_(input), output_(output), reports_(reports), result_(result) {}

  void AddConverted(FileResult& file) {
    if (file.changed()) {
      const Entry* entry = input_.Find(file.path);
      replaced_.insert(entry);
      writes_.emplace_back([this, &file, entry] {
        return output_.Write(file.path, *file.conversion.text, entry->mode);
      });
    }
    if (NeedsReport(file)) AddReport(file);
  }

  void AddCompat(const std::vector<CompatFile>& files) {
    OutputTree::Files package;
    for (const CompatFile& file : files) {
      if (IsWithin(file.path, kCompatFolder)) {
        package.emplace(file.path, file.text);
      } else {
        writes_.emplace_back([this, &file] { return output_.Write(file.path, file.text); });
      }
    }
    if (package.empty()) return;
    writes_.emplace_back([this, package] { return output_.WriteFolder(kCompatFolder, package); });
  }

  // Must follow every AddConverted.
  absl::Status AddOriginal(const Entry& entry) {
    if (entry.type == Entry::Type::kFolder) return output_.MakeFolder(entry.path, entry.mode);
    if (replaced_.contains(&entry)) return absl::OkStatus();
    if (entry.type == Entry::Type::kLink) {
      writes_.emplace_back([this, &entry] { return output_.Link(entry.path, entry.link_target); });
    } else if (access(input_.Absolute(entry.path).c_str(), R_OK) == 0) {
      writes_.emplace_back([this, &entry] {
        return output_.Copy(entry.path, input_.Absolute(entry.path), entry.mode);
      });
    } else {
      result_.problems.push_back(Unreadable(entry.path, {errno, std::generic_category()}));
      return absl::OkStatus();
    }
    result_.other_files += !entry.is_code();
    return absl::OkStatus();
  }

  absl::Status Run(int threads, Progress& progress) {
    progress.Start("Writing", writes_.size());
    std::mutex mutex;
    absl::Status first_error;
    ParallelFor(writes_.size(), threads, [&](size_t index) {
      if (const std::lock_guard lock(mutex); !first_error.ok()) return;
      const absl::Status status = writes_[index]();
      progress.Step();
      const std::lock_guard lock(mutex);
      first_error.Update(status);
    });
    return first_error;
  }

 private:
  void AddReport(FileResult& file) {
    const std::string path = ReportPath(file.path);
    if (const Entry* rival = &reports_ == &output_ ? input_.Find(path) : nullptr) {
      if (rival->type != Entry::Type::kFile || !ReadFile(input_.Absolute(path), kMaxReportBytes)
                                                    .value_or("")
                                                    .starts_with(kReportStart)) {
        result_.problems.push_back(
            {file.path, "has no report, as the input has its own " + path + ". Use --report"});
        return;
      }
      // The input is an earlier output. Its report still tells what was done to an unchanged file.
      if (!file.changed() && !file.failed()) {
        file.report = reports_.Absolute(path);
        return;
      }
      replaced_.insert(rival);
    }
    file.report = reports_.Absolute(path);
    writes_.emplace_back([this, &file, path] { return reports_.Write(path, FormatReport(file)); });
  }

  const InputTree& input_;
  OutputTree& output_;
  OutputTree& reports_;
  Result& result_;
  std::vector<std::function<absl::Status()>> writes_;
  absl::flat_hash_set<const Entry*> replaced_;
};

}  // namespace

absl::Status Mirror(const InputTree& input, const std::vector<CompatFile>& compat,
                    OutputTree& output, OutputTree& reports, int threads, Progress& progress,
                    Result& result) {
  Plan plan(input, output, reports, result);
  for (FileResult& file : result.files) plan.AddConverted(file);
  plan.AddCompat(compat);
  for (const Entry& entry : input.entries) RETURN_IF_ERROR(plan.AddOriginal(entry));
  RETURN_IF_ERROR(plan.Run(threads, progress));

  // Single files may be converted into one folder, one by one. Input that could not be read may
  // still be there, so its earlier output stays.
  const auto obsolete = [&](std::string_view path) {
    return input.single_file.empty() ? result.problems.empty()
                                     : path == ReportPath(input.single_file);
  };
  for (OutputTree* tree : {&output, &reports}) {
    RETURN_IF_ERROR(tree->Finish(obsolete));
    result.kept.insert(result.kept.end(), tree->kept().begin(), tree->kept().end());
    if (&reports == &output) break;
  }
  return absl::OkStatus();
}

}  // namespace sporeport::convert

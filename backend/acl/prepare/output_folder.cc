#include "backend/acl/prepare/output_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

// In the order of OutputFolder::File.
constexpr std::string_view kSuffixes[] = {".mindir",   ".onnx",    ".onnx.data",  "_atc.sh",
                                          "_lite.cfg", "_lite.sh", "_report.txt", "_report.json"};

}  // namespace

OutputFolder::OutputFolder(std::string folder, std::string input)
    : folder_(std::move(folder)),
      input_(std::move(input)),
      stem_(absl::StripSuffix(BaseNameOf(input_), ".mindir")) {}

std::string OutputFolder::NameOf(File file) const { return absl::StrCat(stem_, kSuffixes[file]); }

std::string OutputFolder::PathOf(File file) const { return JoinPath(folder_, NameOf(file)); }

absl::Status OutputFolder::Check() const {
  for (size_t i = 0; i < std::size(kSuffixes); ++i) {
    const std::string path = PathOf(static_cast<File>(i));
    std::error_code missing;
    if (std::filesystem::equivalent(path, input_, missing)) {
      return absl::InvalidArgumentError(
          absl::StrCat(path, " is the input. Choose another folder for --output"));
    }
  }
  return absl::OkStatus();
}

absl::Status OutputFolder::Create() const {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (!error) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("cannot create ", folder_, ": ", error.message()));
}

absl::Status OutputFolder::Write(File file, std::span<const std::string_view> pieces) {
  const uint32_t mask = umask(0);
  umask(mask);
  const uint32_t mode = (kSuffixes[file].ends_with(".sh") ? 0777 : 0666) & ~mask;
  const std::string temporary = JoinPath(folder_, absl::StrCat(".acl_prepare.", getpid()));
  RETURN_IF_ERROR(WriteAtomically(PathOf(file), temporary, mode, [&](ByteSink sink) {
    for (const std::string_view piece : pieces) RETURN_IF_ERROR(sink(piece));
    return absl::OkStatus();
  }));
  Record(file);
  return absl::OkStatus();
}

absl::Status OutputFolder::RemoveStale() const {
  for (size_t i = 0; i < std::size(kSuffixes); ++i) {
    const std::string path = PathOf(static_cast<File>(i));
    if (std::ranges::count(written_, path) == 0 && unlink(path.c_str()) != 0 && errno != ENOENT) {
      return FileError("remove", path);
    }
  }
  return absl::OkStatus();
}

}  // namespace sporeport::acl

#include "core/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "core/status_macros.h"

namespace sporeport {
namespace {

absl::Status Stream(const Descriptor& file, std::string_view path, ByteSink sink) {
  std::array<char, 1 << 16> buffer;
  while (true) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return FileError("read", path);
    if (count == 0) return absl::OkStatus();
    RETURN_IF_ERROR(sink(std::string_view(buffer.data(), count)));
  }
}

}  // namespace

Descriptor::~Descriptor() {
  if (valid()) close(number_);
}

absl::Status FileError(std::string_view verb, std::string_view path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", verb, " ", path));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info;
  if (!file.valid() || fstat(file.get(), &info) != 0) return FileError("read", path);
  const auto check_size = [&](size_t size) {
    if (size <= max_bytes) return absl::OkStatus();
    return absl::OutOfRangeError(
        absl::StrCat("the file has ", size, " bytes, and the limit is ", max_bytes));
  };
  RETURN_IF_ERROR(check_size(info.st_size));
  std::string bytes;
  bytes.reserve(info.st_size);
  RETURN_IF_ERROR(Stream(file, path, [&](std::string_view piece) {
    bytes += piece;
    return check_size(bytes.size());
  }));
  return bytes;
}

absl::Status StreamFile(const std::string& path, ByteSink sink) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() ? Stream(file, path, sink) : FileError("read", path);
}

absl::Status WriteAll(const Descriptor& file, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0) return FileError("write", path);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status WriteAtomically(const std::string& path, const std::string& temporary, uint32_t mode,
                             ByteSource contents) {
  Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file.valid()) return FileError("write", path);
  absl::Status status =
      contents([&](std::string_view piece) { return WriteAll(file, piece, path); });
  // Some file systems report a full disk only at close.
  if (status.ok() && (fchmod(file.get(), mode) != 0 || close(file.Release()) != 0 ||
                      std::rename(temporary.c_str(), path.c_str()) != 0)) {
    status = FileError("write", path);
  }
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string_view FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return path.substr(0, slash == path.npos ? 0 : slash);
}

std::string_view BaseNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string JoinPath(std::string_view folder, std::string_view name) {
  return absl::StrCat(folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

}  // namespace sporeport

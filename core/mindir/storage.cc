#include "core/mindir/storage.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

namespace fs = std::filesystem;

struct Mapping {
  std::shared_ptr<void> memory;
  size_t size = 0;

  std::string_view bytes() const { return {static_cast<const char*>(memory.get()), size}; }
};

absl::StatusOr<Mapping> Map(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info;
  if (!file.valid() || fstat(file.get(), &info) != 0) return FileError("read", path);
  if (!S_ISREG(info.st_mode)) return absl::InvalidArgumentError("not a regular file");
  const size_t size = info.st_size;
  if (size == 0) return absl::DataLossError("the file is empty");
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (memory == MAP_FAILED) return FileError("map", path);
  return Mapping{{memory, [size](void* mapped) { munmap(mapped, size); }}, size};
}

}  // namespace

absl::StatusOr<std::string_view> Storage::Load(const std::string& path, Cipher& cipher) {
  ASSIGN_OR_RETURN(const Mapping mapping, Map(path));
  ASSIGN_OR_RETURN(cipher, DetectCipher(mapping.bytes()));
  if (cipher == Cipher::kNone) {
    program_.Retain(mapping.memory);
    return mapping.bytes();
  }
  std::string plain;
  plain.reserve(mapping.size);
  for (std::string_view rest = mapping.bytes(); !rest.empty();) {
    RETURN_IF_ERROR(DecryptBlock(cipher, key_, rest, plain));
    // Keeps the file from being in memory twice.
    madvise(mapping.memory.get(), mapping.size - rest.size(), MADV_DONTNEED);
  }
  return program_.Store(std::move(plain));
}

absl::StatusOr<std::string_view> Storage::LoadModel() {
  ASSIGN_OR_RETURN(model_, Load(path_, cipher_));
  return model_;
}

bool Storage::IsInModel(std::string_view bytes) const {
  const std::less<> precedes;
  return !precedes(bytes.data(), model_.data()) &&
         precedes(bytes.data(), model_.data() + model_.size());
}

absl::StatusOr<std::string_view> Storage::LoadDataFile(const std::string& location) {
  absl::Status outside = absl::PermissionDeniedError("the path leaves the model's folder");
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || IsWithin(relative.native(), "..")) return outside;
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(path_, error).parent_path(), error);
  const fs::path path = error ? fs::path() : fs::canonical(folder / location, error);
  if (error) return absl::NotFoundError(error.message());
  // Links are resolved by now.
  if (!IsWithin(path.native(), folder.native())) return outside;
  if (const auto found = data_files_.find(path.native()); found != data_files_.end()) {
    return found->second;
  }
  Cipher cipher = Cipher::kNone;
  ASSIGN_OR_RETURN(const std::string_view bytes, Load(path, cipher));
  if (cipher != cipher_) return absl::DataLossError("it is not encrypted as the model is");
  if (std::ssize(bytes) < kDataAlignment || bytes[0] != kLittleEndianMark) {
    return absl::DataLossError("it has no header for little-endian data");
  }
  return data_files_[path.native()] = bytes;
}

absl::StatusOr<std::string_view> Storage::LoadData(const std::string& location, int64_t offset,
                                                   int64_t length) {
  absl::StatusOr<std::string_view> bytes = LoadDataFile(location);
  if (bytes.ok()) {
    const int64_t size = std::ssize(*bytes);
    if (offset >= kDataAlignment && length >= 0 && offset <= size && length <= size - offset) {
      return bytes->substr(offset, length);
    }
    bytes = absl::DataLossError(
        absl::StrCat("it has ", size, " bytes, and no room for ", length, " at offset ", offset));
  }
  return absl::Status(bytes.status().code(),
                      absl::StrCat("data file '", absl::Utf8SafeCEscape(location),
                                   "': ", bytes.status().message()));
}

}  // namespace sporeport::mindir

#ifndef SPOREPORT_CORE_FILES_H_
#define SPOREPORT_CORE_FILES_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sporeport {

// Takes a file's bytes, a piece at a time.
using ByteSink = absl::FunctionRef<absl::Status(std::string_view)>;
// Gives all of a file's bytes to a sink, each time that it is called.
using ByteSource = absl::FunctionRef<absl::Status(ByteSink)>;

// Closes a file descriptor when it goes out of scope.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.Release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool valid() const { return number_ >= 0; }
  int Release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

// "cannot <verb> <path>: <what errno says>".
absl::Status FileError(std::string_view verb, std::string_view path);

// Fails with kOutOfRange, before it reads anything, on a file of more than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes);

// Reads a file of any size in constant memory.
absl::Status StreamFile(const std::string& path, ByteSink sink);

// Writes all of `bytes`. `path` is for the error message.
absl::Status WriteAll(const Descriptor& file, std::string_view bytes, std::string_view path);

// Writes to `temporary`, a free name on the same file system, and renames it to `path`. Whatever
// stops this, `path` has either its old contents or all of the new. A link at `path` is replaced,
// not followed.
absl::Status WriteAtomically(const std::string& path, const std::string& temporary, uint32_t mode,
                             ByteSource contents);

// Whether `path` is `folder` or lies under it. Compares text, so both must be in normal form.
bool IsWithin(std::string_view path, std::string_view folder);

// The parts of a relative path before and after its last slash. The folder of "x" is "".
std::string_view FolderOf(std::string_view path);
std::string_view BaseNameOf(std::string_view path);
// The inverse of those two.
std::string JoinPath(std::string_view folder, std::string_view name);

}  // namespace sporeport

#endif  // SPOREPORT_CORE_FILES_H_

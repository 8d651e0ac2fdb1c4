// MindSpore's encrypted files: a series of blocks, each with its own random IV.

#ifndef SPOREPORT_CORE_MINDIR_CIPHER_H_
#define SPOREPORT_CORE_MINDIR_CIPHER_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/files.h"

namespace sporeport::mindir {

enum class Cipher : uint8_t { kNone, kAesGcm, kAesCbc };

// The AES key (16, 24 or 32 bytes) in a file or in the environment variable of that name. Empty if
// neither is named. A line end after the key is ignored.
absl::StatusOr<std::string> LoadKey(const std::string& file, const std::string& variable);

// What a file that starts with `bytes` is encrypted with.
absl::StatusOr<Cipher> DetectCipher(std::string_view bytes);

// Takes the first block off `bytes`, and appends its contents to `plain`.
absl::Status DecryptBlock(Cipher cipher, std::string_view key, std::string_view& bytes,
                          std::string& plain);

// Works in constant memory.
absl::Status Encrypt(Cipher cipher, std::string_view key, ByteSource plain, ByteSink sink);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_CIPHER_H_

// The bytes of a model on disk: its own file, and the data files of split weights.

#ifndef SPOREPORT_CORE_MINDIR_STORAGE_H_
#define SPOREPORT_CORE_MINDIR_STORAGE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/graph.h"
#include "core/mindir/cipher.h"

namespace sporeport::mindir {

// A data file starts with a header of this size, and each tensor is padded to a multiple of it.
inline constexpr int64_t kDataAlignment = 64;
// The first byte of that header.
inline constexpr char kLittleEndianMark = 1;

// Maps files, or decrypts them into memory. The bytes live as long as `program`.
class Storage {
 public:
  Storage(ir::Program& program, std::string path, std::string_view key)
      : program_(program), path_(std::move(path)), key_(key) {}

  absl::StatusOr<std::string_view> LoadModel();
  // After `LoadModel`. `location` is relative to the model's folder and may not leave it.
  absl::StatusOr<std::string_view> LoadData(const std::string& location, int64_t offset,
                                            int64_t length);
  // Whether `bytes` is a part of what `LoadModel` gave.
  bool IsInModel(std::string_view bytes) const;
  Cipher cipher() const { return cipher_; }

 private:
  absl::StatusOr<std::string_view> Load(const std::string& path, Cipher& cipher);
  absl::StatusOr<std::string_view> LoadDataFile(const std::string& location);

  ir::Program& program_;
  std::string path_;
  std::string_view key_;
  std::string_view model_;
  Cipher cipher_ = Cipher::kNone;
  // By resolved path, so that a file is loaded once however it is spelled.
  absl::flat_hash_map<std::string, std::string_view> data_files_;
};

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_STORAGE_H_

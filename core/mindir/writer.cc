#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <string>
#include <string_view>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "core/mindir/encoder.h"
#include "core/mindir/mindir.h"
#include "core/mindir/schema.pb.h"
#include "core/mindir/storage.h"
#include "core/status_macros.h"
#include "google/protobuf/arena.h"

namespace sporeport::mindir {
namespace {

struct Protection {
  Cipher cipher;
  std::string_view key;
  uint32_t mode;
};

// `before_commit` runs when the bytes are on disk but the old file is still in place.
absl::Status WriteFile(const std::string& path, const absl::Cord& bytes,
                       const Protection& protection,
                       absl::FunctionRef<absl::Status()> before_commit) {
  const auto plain = [&](ByteSink sink) {
    for (const std::string_view chunk : bytes.Chunks()) RETURN_IF_ERROR(sink(chunk));
    return absl::OkStatus();
  };
  return WriteAtomically(
      path, absl::StrCat(path, ".", getpid(), ".tmp"), protection.mode, [&](ByteSink sink) {
        RETURN_IF_ERROR(protection.cipher == Cipher::kNone
                            ? plain(sink)
                            : Encrypt(protection.cipher, protection.key, plain, sink));
        return before_commit();
      });
}

uint64_t WeightBytes(const schema::Graph& graph) {
  uint64_t total = 0;
  for (const schema::Tensor& weight : graph.weights()) total += weight.raw_data().size();
  return total;
}

// Takes the weights' data out of `graph`, and gives the contents of the data file.
absl::Cord SplitWeights(schema::Graph& graph, std::string_view location) {
  absl::Cord data(std::string(1, kLittleEndianMark));
  const auto pad = [&] { data.Append(std::string(-data.size() % kDataAlignment, '\0')); };
  pad();
  for (schema::Tensor& weight : *graph.mutable_weights()) {
    schema::Tensor::ExternalData& place = *weight.mutable_external_data();
    place.set_location(location);
    place.set_offset(static_cast<int64_t>(data.size()));
    place.set_length(static_cast<int64_t>(weight.raw_data().size()));
    data.Append(weight.raw_data());
    pad();
    weight.clear_raw_data();
  }
  return data;
}

absl::Status WriteDataFile(const std::string& path, const absl::Cord& data,
                           const Protection& protection) {
  const std::string folder(FolderOf(path));
  const bool is_new = mkdir(folder.c_str(), 0777) == 0;
  struct stat info;
  if ((!is_new && errno != EEXIST) || lstat(folder.c_str(), &info) != 0) {
    return FileError("create", folder);
  }
  if (!S_ISDIR(info.st_mode)) {
    return absl::FailedPreconditionError(absl::StrCat(folder, " is a file or a link"));
  }
  absl::Status status = WriteFile(path, data, protection, absl::OkStatus);
  if (!status.ok() && is_new) rmdir(folder.c_str());
  return status;
}

}  // namespace

absl::Status CheckPlaintextAllowed(const Model& model, bool allow_plaintext) {
  if (model.cipher == Cipher::kNone || allow_plaintext) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "the model is encrypted, and writing it unencrypted was not asked for");
}

absl::Status Write(const Model& model, const std::string& path, const WriteOptions& options) {
  if (options.key.empty()) RETURN_IF_ERROR(CheckPlaintextAllowed(model, options.allow_plaintext));
  const Protection protection{.cipher = options.allow_plaintext ? Cipher::kNone : model.cipher,
                              .key = options.key,
                              .mode = model.cipher == Cipher::kNone ? 0644U : 0600U};
  // Otherwise this would fail only at the last step, with the data file already replaced.
  if (struct stat info; lstat(path.c_str(), &info) == 0 && S_ISDIR(info.st_mode)) {
    return absl::FailedPreconditionError(absl::StrCat(path, " is a folder"));
  }

  google::protobuf::Arena arena;
  auto& file = *google::protobuf::Arena::Create<schema::Model>(&arena);
  RETURN_IF_ERROR(Encode(model.program, options.types, file));
  const std::string_view name = BaseNameOf(path);
  const std::string location =
      absl::StrCat(absl::StripSuffix(name, ".mindir"), "_variables/data_0");
  const absl::Cord data = WeightBytes(file.graph()) > options.split_above
                              ? SplitWeights(*file.mutable_graph(), location)
                              : absl::Cord();
  absl::Cord bytes;
  if (file.ByteSizeLong() > INT_MAX || !file.SerializeToString(&bytes)) {
    return absl::OutOfRangeError("the graph and its constants exceed MindIR's limit of 2 GiB");
  }
  return WriteFile(path, bytes, protection, [&] {
    if (data.empty()) return absl::OkStatus();
    return WriteDataFile(absl::StrCat(absl::StripSuffix(path, name), location), data, protection);
  });
}

}  // namespace sporeport::mindir

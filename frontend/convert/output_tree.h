#ifndef SPOREPORT_FRONTEND_CONVERT_OUTPUT_TREE_H_
#define SPOREPORT_FRONTEND_CONVERT_OUTPUT_TREE_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/files.h"
#include "frontend/convert/manifest.h"

namespace sporeport::convert {

// A folder that the tool writes to. It changes only what an earlier run wrote and nobody has edited
// since; anything else that is in the way stays, and is listed in `kept()`. It follows no link, so
// nothing is written outside it. Paths are relative to its root. Threads may write different paths.
class OutputTree {
 public:
  static constexpr uint32_t kFileMode = 0644;
  static constexpr uint32_t kFolderMode = 0755;

  // Creates the folder, an absolute path, and locks it against other runs. If the absolute path
  // `input` lies in it, nothing there will be changed.
  static absl::StatusOr<std::unique_ptr<OutputTree>> Open(std::string root, std::string input);

  // Each of these makes the folders that lead to `path`.
  absl::Status MakeFolder(std::string_view path, uint32_t mode);
  absl::Status Write(std::string_view path, std::string_view text, uint32_t mode = kFileMode);
  absl::Status Copy(std::string_view path, const std::string& from, uint32_t mode);
  absl::Status Link(std::string_view path, const std::string& target);

  // The paths and texts of files.
  using Files = std::map<std::string_view, std::string_view>;
  // As Write for each of `files`, at least one, which lie in `folder` at the top of the tree. If
  // that folder is new, it is made aside and moved in whole, which halves the system calls.
  absl::Status WriteFolder(std::string_view folder, const Files& files);

  // Ends the run. Removes the unedited earlier output that it did not write again, where `obsolete`
  // agrees, and saves the manifest.
  absl::Status Finish(absl::FunctionRef<bool(std::string_view path)> obsolete);

  std::string Absolute(std::string_view path) const { return JoinPath(root_, path); }
  // Absolute paths.
  const std::set<std::string>& kept() const { return kept_; }

 private:
  // What is on the disk at a path.
  struct Occupant {
    enum class Type : uint8_t { kNothing, kFolder, kOurs, kUsers };

    Type type = Type::kNothing;
    std::string fingerprint;
    uint32_t mode = 0;
  };

  OutputTree(std::string root, std::string input);

  Occupant Inspect(std::string_view path) const;
  absl::Status WriteFile(std::string_view path, ByteSource contents, uint32_t mode);
  // Makes `folder` with its files under the free name `temporary`.
  absl::Status Assemble(std::string_view folder, const Files& files,
                        const std::string& temporary) const;
  // Calls `create` with the absolute path, if the place is free or ours and needs the change.
  absl::Status Place(std::string_view path, const std::string& fingerprint, uint32_t mode,
                     absl::FunctionRef<absl::Status(const std::string&)> create);
  // Whether `path` is now a real folder that may be written to. Needs `mutex_`.
  absl::StatusOr<bool> EnsureFolder(std::string_view path, uint32_t mode);
  // Removes an earlier output if it is unedited, and the folders that this empties. Needs `mutex_`.
  absl::Status RemoveIfOurs(const std::string& path);
  absl::Status SaveManifest(const Manifest& manifest);
  std::string ManifestPath() const;
  std::string StagingFolder() const;
  std::string NewTemporary();

  const std::string root_;
  const std::string input_;
  const bool holds_input_;
  Manifest earlier_;
  Descriptor lock_;
  Descriptor journal_;
  std::atomic<uint64_t> temporaries_ = 0;

  std::mutex mutex_;                                  // Guards the rest, and the journal.
  std::map<std::string, bool, std::less<>> folders_;  // The answers of EnsureFolder.
  Manifest written_;
  std::set<std::string> kept_;
};

}  // namespace sporeport::convert

#endif  // SPOREPORT_FRONTEND_CONVERT_OUTPUT_TREE_H_

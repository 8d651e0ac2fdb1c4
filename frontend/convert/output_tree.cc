#include "frontend/convert/output_tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "core/status_macros.h"

namespace sporeport::convert {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kLinkMode = 0777;
constexpr size_t kMaxManifestBytes = size_t{1} << 30;

absl::StatusOr<Manifest> LoadManifest(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxManifestBytes);
  if (absl::IsNotFound(text.status())) return Manifest();
  RETURN_IF_ERROR(text.status());
  absl::StatusOr<Manifest> manifest = ParseManifest(*text);
  if (manifest.ok()) return manifest;
  return absl::DataLossError(absl::StrCat("cannot use ", path, ": ", manifest.status().message(),
                                          ". Delete it, or write to another folder"));
}

}  // namespace

OutputTree::OutputTree(std::string root, std::string input)
    : root_(std::move(root)), input_(std::move(input)), holds_input_(IsWithin(input_, root_)) {}

absl::StatusOr<std::unique_ptr<OutputTree>> OutputTree::Open(std::string root, std::string input) {
  auto tree = absl::WrapUnique(new OutputTree(std::move(root), std::move(input)));
  const std::string state = tree->Absolute(kStateFolder);
  std::error_code error;
  fs::create_directories(state, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot write to " + tree->root_);
  tree->lock_ = Descriptor(open(state.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!tree->lock_.valid()) return FileError("open", state);
  if (flock(tree->lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return FileError("lock", state);
    return absl::UnavailableError("another run is writing to " + tree->root_);
  }

  ASSIGN_OR_RETURN(tree->earlier_, LoadManifest(tree->ManifestPath()));
  // A run that was stopped leaves unfinished files here, and perhaps half a line in the manifest.
  fs::remove_all(tree->StagingFolder(), error);
  if (mkdir(tree->StagingFolder().c_str(), 0700) != 0) return FileError("write to", state);
  RETURN_IF_ERROR(tree->SaveManifest(tree->earlier_));
  tree->journal_ = Descriptor(open(tree->ManifestPath().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!tree->journal_.valid()) return FileError("write", tree->ManifestPath());
  return tree;
}

absl::Status OutputTree::MakeFolder(std::string_view path, uint32_t mode) {
  const std::lock_guard lock(mutex_);
  return EnsureFolder(path, mode).status();
}

absl::Status OutputTree::Write(std::string_view path, std::string_view text, uint32_t mode) {
  return WriteFile(path, [&](ByteSink sink) { return sink(text); }, mode);
}

absl::Status OutputTree::Copy(std::string_view path, const std::string& from, uint32_t mode) {
  return WriteFile(path, [&](ByteSink sink) { return StreamFile(from, sink); }, mode);
}

absl::Status OutputTree::Link(std::string_view path, const std::string& target) {
  return Place(path, LinkFingerprint(target), kLinkMode, [&](const std::string& absolute) {
    const std::string temporary = NewTemporary();
    const bool done = symlink(target.c_str(), temporary.c_str()) == 0 &&
                      std::rename(temporary.c_str(), absolute.c_str()) == 0;
    return done ? absl::OkStatus() : FileError("write", absolute);
  });
}

absl::Status OutputTree::WriteFolder(std::string_view folder, const Files& files) {
  if (Inspect(folder).type != Occupant::Type::kNothing) {
    for (const auto& [path, text] : files) RETURN_IF_ERROR(Write(path, text));
    return absl::OkStatus();
  }
  std::unique_lock lock(mutex_);
  std::string lines;
  for (const auto& [path, text] : files) {
    ASSIGN_OR_RETURN(const std::string fingerprint,
                     FileFingerprint([&](ByteSink sink) { return sink(text); }));
    written_.emplace(path, fingerprint);
    lines += FormatManifestLine(path, fingerprint);
  }
  RETURN_IF_ERROR(WriteAll(journal_, lines, ManifestPath()));
  lock.unlock();

  const std::string temporary = NewTemporary();
  absl::Status status = Assemble(folder, files, temporary);
  if (status.ok() && std::rename(temporary.c_str(), Absolute(folder).c_str()) != 0) {
    status = FileError("create", Absolute(folder));
  }
  if (std::error_code ignored; !status.ok()) fs::remove_all(temporary, ignored);
  return status;
}

absl::Status OutputTree::Assemble(std::string_view folder, const Files& files,
                                  const std::string& temporary) const {
  const auto aside = [&](std::string_view path) {
    return absl::StrCat(temporary, path.substr(folder.size()));
  };
  std::set<std::string_view> folders;  // Sorted, so each comes before those in it.
  for (const auto& [path, text] : files) {
    for (std::string_view up = FolderOf(path); !up.empty(); up = FolderOf(up)) folders.insert(up);
  }
  for (const std::string_view path : folders) {
    if (mkdir(aside(path).c_str(), kFolderMode) != 0) return FileError("create", Absolute(path));
  }
  for (const auto& [path, text] : files) {
    const std::string absolute = Absolute(path);
    Descriptor file(open(aside(path).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kFileMode));
    if (!file.valid()) return FileError("write", absolute);
    RETURN_IF_ERROR(WriteAll(file, text, absolute));
    if (fchmod(file.get(), kFileMode) != 0 || close(file.Release()) != 0) {
      return FileError("write", absolute);
    }
  }
  return absl::OkStatus();
}

absl::Status OutputTree::Finish(absl::FunctionRef<bool(std::string_view)> obsolete) {
  const std::lock_guard lock(mutex_);
  Manifest manifest = written_;
  for (const auto& [path, fingerprint] : earlier_) {
    if (written_.contains(path)) continue;
    // A kept file stays listed, so that it is ours again if the user undoes the edit.
    if (kept_.contains(Absolute(path)) || !obsolete(path)) {
      manifest.emplace(path, fingerprint);
    } else {
      RETURN_IF_ERROR(RemoveIfOurs(path));
    }
  }
  RETURN_IF_ERROR(SaveManifest(manifest));
  rmdir(StagingFolder().c_str());
  return absl::OkStatus();
}

OutputTree::Occupant OutputTree::Inspect(std::string_view path) const {
  const std::string absolute = Absolute(path);
  if (holds_input_ && IsWithin(absolute, input_)) return {Occupant::Type::kUsers};
  struct stat info;
  if (lstat(absolute.c_str(), &info) != 0) return {Occupant::Type::kNothing};
  if (S_ISDIR(info.st_mode)) return {Occupant::Type::kFolder};

  // What cannot be read has no fingerprint, and so is the user's.
  Occupant occupant{.type = Occupant::Type::kUsers, .mode = info.st_mode & 0777};
  if (S_ISLNK(info.st_mode)) {
    std::error_code error;
    occupant.fingerprint = LinkFingerprint(fs::read_symlink(absolute, error).native());
  } else if (S_ISREG(info.st_mode)) {
    occupant.fingerprint =
        FileFingerprint([&](ByteSink sink) { return StreamFile(absolute, sink); }).value_or("");
  }
  const auto [first, last] = earlier_.equal_range(path);
  if (std::any_of(first, last, [&](auto& entry) { return entry.second == occupant.fingerprint; })) {
    occupant.type = Occupant::Type::kOurs;
  }
  return occupant;
}

absl::Status OutputTree::WriteFile(std::string_view path, ByteSource contents, uint32_t mode) {
  ASSIGN_OR_RETURN(const std::string fingerprint, FileFingerprint(contents));
  return Place(path, fingerprint, mode, [&](const std::string& absolute) {
    return WriteAtomically(absolute, NewTemporary(), mode, contents);
  });
}

absl::Status OutputTree::Place(std::string_view path, const std::string& fingerprint, uint32_t mode,
                               absl::FunctionRef<absl::Status(const std::string&)> create) {
  std::unique_lock lock(mutex_);
  ASSIGN_OR_RETURN(const bool reachable, EnsureFolder(FolderOf(path), kFolderMode));
  if (!reachable) return absl::OkStatus();
  lock.unlock();
  Occupant occupant = Inspect(path);
  lock.lock();

  if (occupant.type == Occupant::Type::kFolder) {
    // It goes away if it holds only earlier output.
    for (auto inner = earlier_.lower_bound(absl::StrCat(path, "/"));
         inner != earlier_.end() && IsWithin(inner->first, path); ++inner) {
      RETURN_IF_ERROR(RemoveIfOurs(inner->first));
    }
    occupant = Inspect(path);
  }
  if (occupant.type == Occupant::Type::kFolder || occupant.type == Occupant::Type::kUsers) {
    if (occupant.fingerprint != fingerprint) kept_.insert(Absolute(path));
    return absl::OkStatus();
  }

  written_.emplace(path, fingerprint);
  if (occupant.fingerprint == fingerprint && occupant.mode == mode) return absl::OkStatus();
  // The manifest hears of a file before it exists, so that no stopped run leaves one unlisted.
  RETURN_IF_ERROR(WriteAll(journal_, FormatManifestLine(path, fingerprint), ManifestPath()));
  lock.unlock();
  return create(Absolute(path));
}

absl::StatusOr<bool> OutputTree::EnsureFolder(std::string_view path, uint32_t mode) {
  if (path.empty()) return true;
  if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
  ASSIGN_OR_RETURN(const bool reachable, EnsureFolder(FolderOf(path), kFolderMode));
  if (!reachable) return false;

  const std::string absolute = Absolute(path);
  const Occupant::Type type = Inspect(path).type;
  if (type == Occupant::Type::kUsers) {
    kept_.insert(absolute);
  } else if (type != Occupant::Type::kFolder) {
    if (type == Occupant::Type::kOurs) unlink(absolute.c_str());
    if (mkdir(absolute.c_str(), mode | S_IRWXU) != 0) return FileError("create", absolute);
  }
  return folders_.emplace(path, type != Occupant::Type::kUsers).first->second;
}

absl::Status OutputTree::RemoveIfOurs(const std::string& path) {
  for (std::string_view folder = FolderOf(path); !folder.empty(); folder = FolderOf(folder)) {
    if (Inspect(folder).type != Occupant::Type::kFolder) return absl::OkStatus();
  }
  if (Inspect(path).type != Occupant::Type::kOurs) return absl::OkStatus();
  if (unlink(Absolute(path).c_str()) != 0) return FileError("remove", Absolute(path));
  std::string_view folder = FolderOf(path);
  while (!folder.empty() && !folders_.contains(folder) && rmdir(Absolute(folder).c_str()) == 0) {
    folder = FolderOf(folder);
  }
  return absl::OkStatus();
}

absl::Status OutputTree::SaveManifest(const Manifest& manifest) {
  return WriteAtomically(ManifestPath(), NewTemporary(), kFileMode,
                         [&](ByteSink sink) { return sink(FormatManifest(manifest)); });
}

std::string OutputTree::ManifestPath() const {
  return Absolute(JoinPath(kStateFolder, "manifest"));
}

std::string OutputTree::StagingFolder() const {
  return Absolute(JoinPath(kStateFolder, "staging"));
}

std::string OutputTree::NewTemporary() {
  return absl::StrCat(StagingFolder(), "/", temporaries_++);
}

}  // namespace sporeport::convert

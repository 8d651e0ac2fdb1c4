#include "tools/verify/workspace.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "frontend/convert/compat.h"
#include "tools/verify/probes.h"

namespace sporeport::verify {
namespace {

constexpr size_t kMaxResultBytes = size_t{1} << 30;
constexpr size_t kShownLogBytes = 2000;
constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};

std::atomic<pid_t> running_child = 0;

// A signal stops the child in place of this process, which then fails and removes its folder.
void PassOn(int signal) {
  if (const pid_t child = running_child; child > 0) kill(child, signal);
}

// Returns the status as `waitpid` gives it.
absl::StatusOr<int> Spawn(std::vector<std::string> arguments, const std::string& log) {
  std::vector<char*> pointers(arguments.size() + 1);
  std::ranges::transform(arguments, pointers.begin(), [](std::string& s) { return s.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    errno = error;
    return FileError("start", arguments[0]);
  }

  running_child = child;
  std::array<void (*)(int), kStopSignals.size()> handlers = {};
  for (size_t i = 0; i < handlers.size(); ++i) handlers[i] = std::signal(kStopSignals[i], PassOn);
  int status = 0;
  const bool waited = TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child;
  running_child = 0;
  for (size_t i = 0; i < handlers.size(); ++i) std::signal(kStopSignals[i], handlers[i]);
  if (!waited) return FileError("wait for", arguments[0]);
  return status;
}

std::string EndOfLog(const std::string& path) {
  const std::string log = ReadFile(path, kMaxResultBytes).value_or("");
  const size_t cut = log.size() > kShownLogBytes ? log.find('\n', log.size() - kShownLogBytes) : 0;
  const std::string_view end =
      absl::StripAsciiWhitespace(std::string_view(log).substr(std::min(cut, log.size())));
  return end.empty() ? "" : absl::StrCat(":\n", end);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Workspace>> Workspace::Create() {
  std::string folder =
      std::filesystem::absolute(std::filesystem::temp_directory_path() / "sporeport-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) return FileError("create", folder);
  std::unique_ptr<Workspace> workspace(new Workspace(folder));
  for (const Script& script : ProbeScripts())
    RETURN_IF_ERROR(workspace->Write(script.name, script.text));
  for (const convert::CompatFile& file : convert::CompatFiles({}, {})) {
    RETURN_IF_ERROR(workspace->Write(file.path, file.text));
  }
  return workspace;
}

Workspace::~Workspace() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Workspace::Path(std::string_view name) const { return JoinPath(folder_, name); }

absl::Status Workspace::Write(std::string_view name, std::string_view bytes) const {
  const std::string path = Path(name);
  std::filesystem::create_directories(FolderOf(path));
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file.valid() ? WriteAll(file, bytes, path) : FileError("create", path);
}

absl::StatusOr<std::string> Workspace::Run(Framework framework, const std::string& python,
                                           std::string_view step, std::string_view job) const {
  const auto path = [&](std::string_view name) { return Path(JoinPath(step, name)); };
  RETURN_IF_ERROR(Write(JoinPath(step, "job.json"), job));
  const bool is_pytorch = framework == Framework::kPyTorch;
  const std::string script = Path(is_pytorch ? "sporeport_original.py" : "sporeport_port.py");
  // -B keeps __pycache__ out of the user's project.
  ASSIGN_OR_RETURN(const int status, Spawn({python, "-B", script, path("job.json")}, path("log")));
  if (const absl::StatusOr<std::string> error = ReadFile(path("error.txt"), kMaxResultBytes);
      error.ok()) {
    return absl::FailedPreconditionError(*error);
  }
  if (WIFSIGNALED(status)) {
    return absl::AbortedError(
        absl::StrCat(python, " was stopped by signal ", WTERMSIG(status), EndOfLog(path("log"))));
  }
  absl::StatusOr<std::string> result = ReadFile(path("result.json"), kMaxResultBytes);
  if (result.ok() && WEXITSTATUS(status) == 0) return result;
  return absl::FailedPreconditionError(absl::StrCat(
      python, " gave no result. ",
      is_pytorch ? "--torch_python must have PyTorch" : "--mindspore_python must have MindSpore",
      " and NumPy. It ended with status ", WEXITSTATUS(status), EndOfLog(path("log"))));
}

}  // namespace sporeport::verify

#include "tools/command.h"

#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/files.h"
#include "core/status_macros.h"
#include "gflags/gflags.h"
#include "tools/version.h"

namespace sporeport::tools {
namespace {

constexpr int kCouldNotRun = 2;

bool Takes(const Command& command, const gflags::CommandLineFlagInfo& flag) {
  return flag.filename == command.flags_file || flag.filename == command.shared_flags_file;
}

std::string Help(const Command& command) {
  std::string text = absl::StrCat("Usage: sporeport ", command.name, " ", command.usage, "\n\n",
                                  command.purpose, "\n\nFlags:\n");
  std::vector<gflags::CommandLineFlagInfo> flags;
  gflags::GetAllFlags(&flags);
  for (const gflags::CommandLineFlagInfo& flag : flags) {
    if (!Takes(command, flag)) continue;
    absl::StrAppend(&text, "  --", flag.name);
    if (!flag.default_value.empty()) absl::StrAppend(&text, " (default: ", flag.default_value, ")");
    absl::StrAppend(&text, "\n      ", flag.description, "\n");
  }
  absl::StrAppend(&text, "  --help, --version\n\nExample:\n  sporeport ", command.name, " ",
                  command.example,
                  "\n\nExit status: 0 if clean, 1 if there are findings, 2 if it could not run.\n");
  return text;
}

std::optional<gflags::CommandLineFlagInfo> FindFlag(const Command& command, std::string_view name) {
  gflags::CommandLineFlagInfo flag;
  const bool found = gflags::GetCommandLineFlagInfo(std::string(name).c_str(), &flag);
  return found && Takes(command, flag) ? std::optional(flag) : std::nullopt;
}

// gflags' own parser exits with 1, which here means findings.
absl::Status SetFlags(const Command& command, std::span<char*> arguments) {
  const auto refuse = [&](const auto&... parts) {
    return absl::InvalidArgumentError(
        absl::StrCat(parts..., ". See sporeport ", command.name, " --help"));
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view argument = arguments[i];
    if (!absl::ConsumePrefix(&argument, "--")) {
      return refuse("unexpected argument '", argument, "'");
    }
    const std::string_view name = argument.substr(0, argument.find('='));
    const std::optional<gflags::CommandLineFlagInfo> flag = FindFlag(command, name);
    if (!flag) return refuse("unknown flag --", name);
    std::string value = "true";
    if (name != argument) {
      value = argument.substr(name.size() + 1);
    } else if (flag->type != "bool") {
      if (++i == arguments.size() || std::string_view(arguments[i]).starts_with("--")) {
        return refuse("--", name, " needs a value");
      }
      value = arguments[i];
    }
    if (!flag->is_default && absl::StrContains(absl::StrCat(",", command.list_flags, ","),
                                               absl::StrCat(",", flag->name, ","))) {
      value = absl::StrCat(flag->current_value, ",", value);
    }
    if (gflags::SetCommandLineOption(flag->name.c_str(), value.c_str()).empty()) {
      return refuse("'", value, "' is not a valid value for --", name);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Outcome> Run(const Command& command, std::span<char*> arguments) {
  for (const std::string_view argument : arguments) {
    if (argument == "--help" || argument == "-h") return Outcome{Help(command)};
    if (argument == "--version") {
      return Outcome{absl::StrCat(command.name, " (Sporeport) ", kVersion, "\n")};
    }
  }
  RETURN_IF_ERROR(SetFlags(command, arguments));
  // `bazel run` starts a tool in its runfiles.
  if (const char* folder = std::getenv("BUILD_WORKING_DIRECTORY"); folder && chdir(folder) != 0) {
    return FileError("enter", folder);
  }
  try {
    return command.run();
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(error.what());
  }
}

}  // namespace

int Main(const Command& command, int argc, char** argv) {
  // Past a limit on file size, a write then fails with an error that can be reported.
  std::signal(SIGXFSZ, SIG_IGN);
  // By default a thread's heap grows a page at a time, with a system call for each. Setting the pad
  // stops glibc from raising the threshold by itself, so that starts at its highest.
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  std::set_new_handler([] {
    std::fputs("error: out of memory\n", stderr);
    std::_Exit(kCouldNotRun);
  });

  absl::StatusOr<Outcome> outcome = Run(command, {argv + 1, argv + argc});
  if (outcome.ok()) {
    const std::string& text = outcome->text;
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() &&
        std::fflush(stdout) == 0) {
      std::fputs(outcome->remarks.c_str(), stderr);
      return outcome->clean ? 0 : 1;
    }
    outcome = FileError("write", "to standard output");
  }
  std::fputs(absl::StrCat(command.name, ": ", outcome.status().message(), "\n").c_str(), stderr);
  return kCouldNotRun;
}

}  // namespace sporeport::tools

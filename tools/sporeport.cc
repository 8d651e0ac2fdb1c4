// The installed command. Each tool is a program of its own, with its own flags and libraries, and
// this one only starts it. It uses the C library alone, since loading the C++ one takes as long as
// a tool's work on a small file.

#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <string_view>

#include "tools/version.h"

namespace sporeport::tools {
namespace {

constexpr int kCouldNotRun = 2;

struct Tool {
  const char* name;
  const char* purpose;
};

constexpr Tool kTools[] = {
    {"convert", "Converts a PyTorch project to MindSpore"},
    {"convert_weights", "Turns PyTorch weights into a MindSpore checkpoint"},
    {"compare", "Runs a model and its port, and names the first layer that differs"},
    {"shape_check", "Finds a model's shape errors without running it"},
    {"graph_dump", "Prints a model's graph with the shape of each value"},
    {"acl_prepare", "Prepares a MindIR model for Ascend's ATC"},
};

void PrintHelp(std::FILE* stream) {
  std::fputs("Usage: sporeport TOOL [FLAG...]\n\nTools:\n", stream);
  for (const Tool& tool : kTools) std::fprintf(stream, "  %-17s%s\n", tool.name, tool.purpose);
  std::fputs(
      "\nFlags:\n  --help, --version\n\nExample:\n"
      "  sporeport convert --in_file=my_project --output=my_project_ms\n\n"
      "sporeport TOOL --help lists a tool's flags.\n",
      stream);
}

// Returns only on failure. A wheel's scripts go to PREFIX/bin and its data to PREFIX, in every
// scheme that pip has. /proc/self/exe sees through a link to the command, such as pipx makes.
int Start(const Tool& tool, char** argv) {
  char path[2 * PATH_MAX] = {};
  if (readlink("/proc/self/exe", path, PATH_MAX) < 0) {
    std::perror("sporeport: cannot read /proc/self/exe");
    return kCouldNotRun;
  }
  std::snprintf(std::strrchr(path, '/'), PATH_MAX, "/../libexec/sporeport/%s", tool.name);
  argv[0] = path;
  execv(path, argv);
  std::fprintf(stderr, "sporeport: cannot run %s: %s. Install Sporeport again\n", path,
               std::strerror(errno));
  return kCouldNotRun;
}

int Launch(int argc, char** argv) {
  if (argc < 2) {
    PrintHelp(stderr);
    return kCouldNotRun;
  }
  const std::string_view word = argv[1];
  for (const Tool& tool : kTools) {
    if (word == tool.name) return Start(tool, argv + 1);
  }
  if (word == "--help" || word == "-h") {
    PrintHelp(stdout);
  } else if (word == "--version") {
    std::printf("sporeport %s\n", kVersion);
  } else {
    std::fprintf(stderr, "sporeport: '%s' is not a tool. The tools are", argv[1]);
    for (const Tool& tool : kTools) {
      std::fprintf(stderr, "%s %s", &tool == kTools ? "" : ",", tool.name);
    }
    std::fputs(". See sporeport --help\n", stderr);
    return kCouldNotRun;
  }
  return std::fflush(stdout) == 0 ? 0 : kCouldNotRun;
}

}  // namespace
}  // namespace sporeport::tools

int main(int argc, char** argv) { return sporeport::tools::Launch(argc, argv); }

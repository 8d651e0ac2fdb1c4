#ifndef SPOREPORT_TOOLS_COMMAND_H_
#define SPOREPORT_TOOLS_COMMAND_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sporeport::tools {

// What a run that reached its end has to say.
struct Outcome {
  std::string text;  // For standard output.
  bool clean = true;
  std::string remarks = {};  // For standard error, where standard output is for another program.
};

struct Command {
  std::string_view name;
  std::string_view usage;    // The arguments, after the name.
  std::string_view purpose;  // A sentence or two.
  std::string_view example;  // The arguments of a typical call.
  // `__FILE__` where the tool defines its gflags. Those of libraries are neither shown nor
  // accepted.
  std::string_view flags_file;
  std::string_view shared_flags_file = {};  // The same, for flags that several tools take.
  // Flags that take a list with commas, and add to it when they are repeated. Also with commas.
  std::string_view list_flags = {};
  absl::StatusOr<Outcome> (*run)();
};

// All of a tool's `main`: sets the flags, answers --help and --version, and runs the command from
// the folder that the user was in. Returns 0 if clean, 1 for findings and 2 if it could not run.
int Main(const Command& command, int argc, char** argv);

}  // namespace sporeport::tools

#endif  // SPOREPORT_TOOLS_COMMAND_H_

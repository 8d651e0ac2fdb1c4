// What to run next: ATC on the ONNX file, or converter_lite on the MindIR file.

#ifndef SPOREPORT_BACKEND_ACL_OPTIONS_COMMANDS_H_
#define SPOREPORT_BACKEND_ACL_OPTIONS_COMMANDS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "backend/acl/options/options.h"

namespace sporeport::acl {

// One word for a POSIX shell.
std::string ShellQuote(std::string_view word);

// In all of these, `options` has been through `BindInputs`. The commands are one line for a POSIX
// shell, without its end. `output` has no extension.
std::string AtcCommand(const AtcOptions& options, std::string_view onnx_file,
                       std::string_view output);
std::string LiteCommand(const AtcOptions& options, std::string_view mindir_file,
                        std::string_view config_file, std::string_view output);

// converter_lite takes fewer kinds of dynamic shape than ATC. The error says which rule is broken:
// report it as kLiteConfig, and write the other files.
absl::StatusOr<std::string> LiteConfig(const AtcOptions& options);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_OPTIONS_COMMANDS_H_

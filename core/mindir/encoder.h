// Builds the message of a file from a program.

#ifndef SPOREPORT_CORE_MINDIR_ENCODER_H_
#define SPOREPORT_CORE_MINDIR_ENCODER_H_

#include <span>

#include "absl/status/status.h"
#include "core/graph.h"
#include "core/mindir/schema.pb.h"

namespace sporeport::mindir {

// `types` is as in WriteOptions. `file` shares the program's tensors, and must not outlive it.
absl::Status Encode(const ir::Program& program, std::span<const ir::LiteralId> types,
                    schema::Model& file);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_ENCODER_H_

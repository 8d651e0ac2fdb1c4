// Turns literals into the values and types of a file. Tensors are shared with the program.

#ifndef SPOREPORT_CORE_MINDIR_LITERAL_WRITER_H_
#define SPOREPORT_CORE_MINDIR_LITERAL_WRITER_H_

#include <string_view>

#include "absl/status/status.h"
#include "core/literal.h"
#include "core/mindir/schema.pb.h"

namespace sporeport::mindir {

// Puts back the fields that the reader kept.
absl::Status Restore(std::string_view opaque, google::protobuf::MessageLite& message);

absl::Status WriteAttribute(const ir::LiteralTable& literals, const ir::Attribute& attribute,
                            schema::Attribute& out);
absl::Status WriteTensor(const ir::TensorData& tensor, schema::Tensor& out);

// Whether every part of a type is known.
bool IsCompleteType(const ir::LiteralTable& literals, ir::LiteralId type);
// These two take complete types only.
absl::Status WriteType(const ir::LiteralTable& literals, ir::LiteralId type,
                       schema::Attribute& out);
absl::Status WritePortType(const ir::LiteralTable& literals, ir::LiteralId type, schema::Port& out);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_LITERAL_WRITER_H_

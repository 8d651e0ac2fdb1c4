// Turns the values and types in a file, in either dialect, into literals.

#ifndef SPOREPORT_CORE_MINDIR_LITERAL_READER_H_
#define SPOREPORT_CORE_MINDIR_LITERAL_READER_H_

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "core/graph.h"
#include "core/mindir/schema.pb.h"
#include "core/mindir/storage.h"

namespace sporeport::mindir {

class LiteralReader {
 public:
  LiteralReader(ir::Program& program, Storage& storage)
      : program_(program), literals_(program.literals()), storage_(storage) {}

  // A value that we do not understand becomes an opaque literal.
  absl::StatusOr<ir::Attribute> ReadAttribute(const schema::Attribute& attribute);
  absl::StatusOr<ir::LiteralId> ReadTensor(const schema::Tensor& tensor);
  // A type that we do not understand is kAbsent.
  absl::StatusOr<ir::LiteralId> ReadType(const schema::Attribute& type, int depth = 0);
  absl::StatusOr<ir::LiteralId> ReadTensorType(const schema::Tensor& tensor);

  // Bytes to be written back, stored once in the program however often they occur.
  std::string_view Keep(std::string_view bytes);

 private:
  absl::StatusOr<ir::LiteralId> ReadValue(const schema::Attribute& value, int depth);
  absl::StatusOr<ir::LiteralId> ReadKnownValue(const schema::Attribute& value, int depth);
  absl::StatusOr<ir::LiteralId> ReadLegacyValue(const schema::Attribute& value);
  absl::StatusOr<ir::LiteralId> ReadLegacyType(const schema::Attribute& type);
  absl::StatusOr<ir::LiteralId> ReadTensorOrDtype(const schema::Attribute& value);
  ir::LiteralId ReadScalar(const schema::Attribute& value, int index);
  ir::LiteralId ReadMarker(int kind);

  ir::Program& program_;
  ir::LiteralTable& literals_;
  Storage& storage_;
  absl::flat_hash_set<std::string_view> kept_;
  absl::flat_hash_map<std::string, ir::LiteralId> tensor_types_;  // By their encoding.
};

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_LITERAL_READER_H_

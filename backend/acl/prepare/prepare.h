// All of acl_prepare: from a MindIR file to the files that ATC and converter_lite take.

#ifndef SPOREPORT_BACKEND_ACL_PREPARE_PREPARE_H_
#define SPOREPORT_BACKEND_ACL_PREPARE_PREPARE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backend/acl/options/options.h"

namespace sporeport::acl {

struct PrepareOptions {
  std::string input;
  std::string output;  // A folder.
  AtcFlags atc;
  std::vector<std::string> output_names;
  int opset = 17;
  bool json = false;
  // The key of an encrypted model. It has an ONNX form only with `allow_plaintext`.
  std::string key;
  bool allow_plaintext = false;
  // With more bytes of weights than this, both models keep them in a file of their own.
  uint64_t external_above = uint64_t{1} << 30;
};

struct Prepared {
  std::string report;
  bool has_blockers = false;
  std::vector<std::string> files;
  // The ONNX model was made but not written, since the input is encrypted.
  bool withheld_onnx = false;
};

// What is wrong with the model is in the report, and the files that can still be made are written.
// An error is about the options, or about a file that cannot be read or written.
absl::StatusOr<Prepared> Prepare(const PrepareOptions& options);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREPARE_PREPARE_H_

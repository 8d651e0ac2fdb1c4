#ifndef SPOREPORT_BACKEND_ACL_ONNX_WRITER_H_
#define SPOREPORT_BACKEND_ACL_ONNX_WRITER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "backend/acl/onnx/model.h"

namespace sporeport::acl::onnx {

// The contents of a model's files, as pieces to write one after another. No weight is copied.
struct Encoding {
  std::vector<std::string_view> model;
  // Empty if the weights are in the model.
  std::vector<std::string_view> data;
  std::deque<std::string> storage;
};

// With more than `external_above` bytes of weights, the large ones go to `data_file`, which is a
// name in the model's folder.
Encoding Encode(const Model& model, std::string_view data_file, uint64_t external_above);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_WRITER_H_

// What a probe recorded of one run of a model.

#ifndef SPOREPORT_TOOLS_VERIFY_TRACE_H_
#define SPOREPORT_TOOLS_VERIFY_TRACE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sporeport::verify {

// A tensor, an array or a number.
struct Leaf {
  std::string name;  // "[0]['logits']" within a result, or the key of a weight.
  std::string dtype;
  std::vector<int64_t> shape;
  // How far it moved when the original ran again from slightly disturbed weights and inputs.
  double noise = 0;
  // Where its numbers are in the trace's file. The layout is "f4", "f8" or "i8".
  std::string layout;
  int64_t offset = 0;
  int64_t count = 0;

  // "float32[2,3]".
  std::string Type() const;
};

struct Call {
  std::string path;  // Empty for the model itself.
  std::string class_name;
  int64_t started = 0;  // How many calls began before it.
  std::vector<Leaf> inputs;
  std::vector<Leaf> outputs;
};

struct Trace {
  std::string file;
  std::vector<Call> calls;  // In the order in which they returned. The model's own is last.
  std::vector<Leaf> gradients;
  std::vector<Leaf> buffers;
  std::vector<std::string> opaque;  // The parts of the result that are not numbers.
  std::vector<std::string> draws;   // The random tensors that were held equal: "randn[2, 3]".

  // T must be the leaf's layout: float, double or int64_t.
  template <typename T>
  absl::StatusOr<std::vector<T>> Read(const Leaf& leaf) const;
};

absl::StatusOr<Trace> ParseTrace(std::string_view json, std::string file);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_TRACE_H_

// The sliding window that convolution and pooling share.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_RULES_WINDOW_H_
#define SPOREPORT_BACKEND_ACL_ONNX_RULES_WINDOW_H_

#include <cstdint>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {

// Each list has one entry for each spatial axis.
struct Window {
  int64_t rank() const { return std::ssize(kernel); }
  // How many elements it spans along an axis.
  Size Reach(int64_t axis) const { return Size(dilations[axis]) * (Size(kernel[axis]) - 1) + 1; }
  // The amounts before each axis, then those after; with `leading` axes that get none.
  Sizes Pads(int64_t leading = 0) const;

  void PadEvenly(const Ints& amounts) { before = after = ToSizes(amounts); }
  // Pads so that `sizes`, the spatial ones, shrink by just the stride. An odd element goes after.
  void PadToKeep(const Sizes& sizes);
  // `mode` is MindSpore's pad_mode. For "pad", `pairs` has the amounts before and after each axis.
  void PadByMode(const Call& op, const Operand& mode, const Operand& pairs, const Sizes& sizes);

  Ints kernel;
  Ints strides;
  Ints dilations = Ints(kernel.size(), 1);
  Sizes before = Sizes(kernel.size());
  Sizes after = Sizes(kernel.size());
};

// The sizes of the last `count` axes.
Sizes LastSizes(Wire x, int64_t count);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_RULES_WINDOW_H_

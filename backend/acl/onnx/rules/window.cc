#include "backend/acl/onnx/rules/window.h"

#include "absl/strings/match.h"
#include "core/mindir/codes.h"

namespace sporeport::acl::onnx {

Sizes Window::Pads(int64_t leading) const {
  Sizes pads;
  for (const Sizes* side : {&before, &after}) {
    pads.resize(pads.size() + leading);
    pads.insert(pads.end(), side->begin(), side->end());
  }
  return pads;
}

void Window::PadToKeep(const Sizes& sizes) {
  for (int64_t i = 0; i < rank(); ++i) {
    Size total = Reach(i) - 1;
    if (strides[i] != 1) {
      const Size last_start = (CeilDivide(sizes[i], strides[i]) - 1) * strides[i];
      total = AtLeast(last_start + Reach(i) - sizes[i], 0);
    }
    before[i] = total / 2;
    after[i] = total - before[i];
  }
}

void Window::PadByMode(const Call& op, const Operand& mode, const Operand& pairs,
                       const Sizes& sizes) {
  const auto is = [&](std::string_view name, mindir::PadMode code) {
    return mode.kind() == Operand::kString ? absl::EqualsIgnoreCase(mode.text(), name)
                                           : mode.Int() == static_cast<int64_t>(code);
  };
  if (is("same", mindir::PadMode::kSame)) return PadToKeep(sizes);
  if (is("valid", mindir::PadMode::kValid)) return;
  op.builder.Require(is("pad", mindir::PadMode::kPad) || is("calculated", mindir::PadMode::kPad),
                     "its pad_mode is not known");
  const Ints amounts = pairs.Spatial(2 * rank());
  for (int64_t i = 0; i < rank(); ++i) {
    before[i] = amounts[2 * i];
    after[i] = amounts[2 * i + 1];
  }
}

Sizes LastSizes(Wire x, int64_t count) {
  Sizes sizes;
  for (int64_t axis = -count; axis < 0; ++axis) sizes.push_back(SizeOf(x, axis));
  return sizes;
}

}  // namespace sporeport::acl::onnx

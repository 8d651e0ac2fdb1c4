// Discrete Fourier transforms.

#include <vector>

#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/elementwise.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;

// Which side has only half of the spectrum, along the last of the axes.
enum class Half : uint8_t { kNeither, kResult, kOperand };

// The arguments are a tensor, the lengths and the axes.
Value Transform(Call& c, Half half) {
  TensorType result = c.Ranked(0);
  const Shape lengths = c.Sizes(1);
  std::vector<int64_t> axes = c.Ints(2);
  if (!c.Has(2)) {
    for (int64_t i = c.Has(1) ? std::ssize(lengths) : result.rank(); i > 0; --i) axes.push_back(-i);
  }
  if (c.Has(1) && lengths.size() != axes.size()) return c.GiveUp();
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::optional<int64_t> axis = c.check.AxisWithSize(result, axes[i]);
    if (!axis) return c.values.Unknown();
    const Half here = i + 1 == axes.size() ? half : Half::kNeither;
    Dim& size = result.shape[*axis];
    if (here == Half::kOperand) size = (size - 1) * 2;
    if (c.Has(1) && lengths[i] != -1) size = lengths[i];
    if (!c.check.Setting("length", size, 1)) size = Dim();
    if (here == Half::kResult) size = FloorDiv(size, 2) + 1;
  }
  const std::optional<DType> dtype = AsComplex(result.dtype);
  return c.Result(result.WithDType(half == Half::kOperand ? shapes::AsReal(dtype) : dtype));
}

Value Frequencies(Call& c, Dim count) {
  if (!c.check.Setting("length", count, 0)) count = Dim();
  return c.Result({c.DTypeOr(2, DType::kFloat32), {count}});
}

constexpr RuleEntry kRules[] = {
    {"FFT FFT2 FFTN IFFT IFFT2 IFFTN", [](Call& c) { return Transform(c, Half::kNeither); }},
    {"RFFT RFFT2 RFFTN", [](Call& c) { return Transform(c, Half::kResult); }},
    {"IRFFT IRFFT2 IRFFTN", [](Call& c) { return Transform(c, Half::kOperand); }},
    {"FFTFreq", [](Call& c) { return Frequencies(c, c.Size(0)); }},
    {"RFFTFreq", [](Call& c) { return Frequencies(c, FloorDiv(c.Size(0), 2) + 1); }},
};

}  // namespace

std::span<const RuleEntry> FourierRules() { return kRules; }

}  // namespace sporeport::analysis

// Discrete Fourier transforms, as products with matrices of sines and cosines.

#include <numbers>
#include <utility>

#include "backend/acl/onnx/rule.h"
#include "backend/acl/onnx/rules/complex.h"

namespace sporeport::acl::onnx {
namespace {

// The matrices grow with the square of the length.
constexpr int64_t kMaxLength = 4096;

enum class Kind : uint8_t { kForward, kInverse, kToHalf, kFromHalf };

// What the sums are divided by. The codes are those of "backward", "forward" and "ortho".
Wire Divisor(const Call& op, Wire length, bool is_inverse) {
  const int64_t norm = op[3].given() ? op[3].Int() : 0;
  if (norm == 2) return Map("Sqrt", length);
  return (norm == 0) == is_inverse ? length : op.builder.Real(1, length.dtype());
}

// Along one axis, which has `size` elements and is cut or padded to make a period of `length`. The
// imaginary part is left out where it is zero.
Parts Transform(const Call& op, Parts x, const Ints& swap, Size size, Size length, Kind kind) {
  Builder& builder = op.builder;
  builder.Require(length.value <= kMaxLength, "it is longer than 4,096");
  const DType dtype = x.real.dtype();
  const Size half = length / 2 + 1;
  const Size used = AtMost(size, kind == Kind::kFromHalf ? half : length);
  const Wire period = length.ToWire(builder);
  const Wire from = Unsqueeze(Range(builder, used), {1});
  // Whole turns go while the numbers are still exact.
  const Wire steps =
      Remainder(from * Range(builder, kind == Kind::kToHalf ? half : length), period);
  const bool is_inverse = kind == Kind::kInverse || kind == Kind::kFromHalf;
  const Wire angles =
      Cast(steps, dtype) * (is_inverse ? 2 : -2) * std::numbers::pi / Cast(period, dtype);
  Wire scale = 1 / Divisor(op, Cast(period, dtype), is_inverse);
  if (kind == Kind::kFromHalf) {
    // A term also stands for its mirror image, unless it is its own.
    scale = Where(Equal(Remainder(from * 2, period), 0), scale, scale * 2);
  }
  const Wire cosines = Map("Cos", angles) * scale;
  const Wire sines = Where(Equal(steps * 2, period), 0, Map("Sin", angles)) * scale;
  const auto rows = [&](Wire part) { return Slice(Transpose(part, swap), -1, 0, used); };
  const Wire a = rows(x.real);
  Parts result = {Op("MatMul", {a, cosines}), Op("MatMul", {a, sines})};
  if (x.imaginary) {
    const Wire b = rows(x.imaginary);
    result = {result.real - Op("MatMul", {b, sines}),
              result.imaginary + Op("MatMul", {b, cosines})};
  }
  return {Transpose(result.real, swap), Transpose(result.imaginary, swap)};
}

// The arguments are a tensor, the lengths, the axes and the norm. `kLast` is for the last axis.
template <Kind kLast>
Operand Fourier(const Call& op) {
  Parts x = PartsOf(op, op[0]);
  const Wire input = x.real;
  if (!op[0].HasComplex()) x.imaginary = {};
  const int64_t rank = input.rank();
  const Sizes lengths = op[1].given() ? op[1].AsSizes() : Sizes{};
  const Ints axes = op[2].given() ? op[2].AsInts()
                                  : Sequence(op[1].given() ? rank - std::ssize(lengths) : 0, rank);
  op.builder.Require(!axes.empty() && (lengths.empty() || lengths.size() == axes.size()),
                     "its lengths do not fit its axes");
  constexpr bool kIsInverse = kLast == Kind::kInverse || kLast == Kind::kFromHalf;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = input.Axis(axes[i]);
    if (op.builder.refused()) return {};
    const Kind kind = i + 1 == axes.size() ? kLast : kIsInverse ? Kind::kInverse : Kind::kForward;
    const Size size = SizeOf(input, axis);
    const bool is_given = !lengths.empty() && lengths[i].constant() != -1;
    const Size length = is_given ? lengths[i] : kind == Kind::kFromHalf ? (size - 1) * 2 : size;
    Ints swap = Sequence(0, rank);
    std::swap(swap[axis], swap.back());
    x = Transform(op, x, swap, size, length, kind);
  }
  if (op.builder.refused()) return {};
  return kLast == Kind::kFromHalf ? Operand(x.real) : Operand(x.real, x.imaginary);
}

constexpr Rule kRules[] = {
    {"FFT FFT2 FFTN", Fourier<Kind::kForward>},
    {"IFFT IFFT2 IFFTN", Fourier<Kind::kInverse>},
    {"RFFT RFFT2 RFFTN", Fourier<Kind::kToHalf>},
    {"IRFFT IRFFT2 IRFFTN", Fourier<Kind::kFromHalf>},
};

}  // namespace

std::span<const Rule> FourierRules() { return kRules; }

}  // namespace sporeport::acl::onnx

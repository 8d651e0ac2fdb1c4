#include "analysis/shapes/images.h"

#include <cmath>
#include <utility>

namespace sporeport::analysis::shapes {
namespace {

// Checks one axis of a mode that copies from the input.
void CheckCopiedPadding(Check& check, const TensorType& input, int64_t axis, Dim pad,
                        PadMode mode) {
  if (mode == PadMode::kReplicate) return;
  const Dim most = mode == PadMode::kReflect ? input[axis] - 1 : input[axis];
  if (check.AtLeast(most, pad)) return;
  check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", axis, " has size ",
             input[axis], ", which is too small for a padding of ", pad);
}

// The number of spatial axes, if the mode and the number of sizes fit the input.
std::optional<int64_t> ResizedRank(Check& check, const TensorType& input, size_t count,
                                   bool for_all, ResizeMode mode) {
  const auto [least, most] = mode == ResizeMode::kLinear      ? std::pair(3, 3)
                             : mode == ResizeMode::kTrilinear ? std::pair(5, 5)
                             : mode > ResizeMode::kLinear     ? std::pair(4, 4)
                                                              : std::pair(3, 5);
  if (!check.Rank({"input", input}, least, most)) return std::nullopt;
  const int64_t rank = input.rank() - 2;
  if (for_all || static_cast<int64_t>(count) == rank) return rank;
  check.Fail(ErrorKind::kRank, {{"input", input}}, "the input has ", rank,
             " spatial dimensions, but ", count, " sizes or factors are given");
  return std::nullopt;
}

Dim Quotient(Check& check, const TensorType& input, int64_t axis, Dim divisor) {
  if (check.Divisible(input[axis], divisor)) return FloorDiv(input[axis], divisor);
  check.Fail(ErrorKind::kDivisibility, {{"input", input}}, "dimension ", axis, " has size ",
             input[axis], ", which is not a multiple of ", divisor);
  return {};
}

}  // namespace

TensorType Pad(Check& check, const TensorType& input, Dims pads, PadMode mode) {
  if (pads.size() % 2 != 0) {
    return check.Fail(ErrorKind::kArgument, {}, "the padding has ", pads.size(),
                      " values, but they must come in pairs");
  }
  const int64_t count = std::ssize(pads) / 2;
  const bool copies = mode != PadMode::kConstant;
  if (copies && (count < 1 || count > 3)) {
    return check.Fail(ErrorKind::kArgument, {}, "this mode pads 1 to 3 dimensions, not ", count);
  }
  if (!check.Rank({"input", input}, copies ? count + 1 : count, copies ? count + 2 : kMaxRank)) {
    return TensorType(input.dtype);
  }
  TensorType result = input;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t axis = input.rank() - 1 - i;
    const Dim before = pads[2 * i];
    const Dim after = pads[2 * i + 1];
    if (copies) {
      CheckCopiedPadding(check, input, axis, before, mode);
      CheckCopiedPadding(check, input, axis, after, mode);
    }
    result.shape[axis] = input[axis] + before + after;
    // Constant padding crops before it pads.
    if (!check.AtLeast(copies ? result[axis] : input[axis] + Min(before, 0) + Min(after, 0), 0)) {
      check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "dimension ", axis, " has size ",
                 input[axis], ", which is less than a padding of (", before, ", ", after,
                 ") removes");
      result.shape[axis] = Dim();
    }
  }
  return result;
}

TensorType ResizeTo(Check& check, const TensorType& input, Dims sizes, bool for_all,
                    ResizeMode mode) {
  const std::optional<int64_t> rank = ResizedRank(check, input, sizes.size(), for_all, mode);
  if (!rank) return TensorType(input.dtype);
  TensorType result = input;
  for (int64_t i = 0; i < *rank; ++i) {
    const Dim size = sizes[for_all ? 0 : i];
    result.shape[i + 2] = check.Setting("output size", size, 0) ? size : Dim();
  }
  if (mode != ResizeMode::kArea) {
    check.NotEmpty({"input", input}, 1);
    check.NotEmpty({"result", result}, 2);
  }
  return result;
}

TensorType ResizeBy(Check& check, const TensorType& input,
                    std::span<const std::optional<double>> factors, bool for_all, ResizeMode mode) {
  const std::optional<int64_t> rank = ResizedRank(check, input, factors.size(), for_all, mode);
  if (!rank) return TensorType(input.dtype);
  Shape sizes;
  for (int64_t i = 0; i < *rank; ++i) {
    const std::optional<double> factor = factors[for_all ? 0 : i];
    sizes.push_back(factor ? Scale(input[i + 2], *factor) : Dim());
  }
  return ResizeTo(check, input, sizes, /*for_all=*/false, mode);
}

Dim Scale(Dim size, double factor) {
  const auto to_dim = [](double whole) {
    return std::abs(whole) < 0x1p62 ? Dim(static_cast<int64_t>(whole)) : Dim();
  };
  if (size.is_constant()) return to_dim(std::floor(static_cast<double>(*size.constant()) * factor));
  constexpr int64_t kDenominator = 1 << 16;
  const double numerator = factor * kDenominator;
  if (numerator != std::floor(numerator)) return {};
  return FloorDiv(size * to_dim(numerator), kDenominator);
}

TensorType PixelShuffle(Check& check, const TensorType& input, Dim factor) {
  if (!check.Rank({"input", input}, 3, kMaxRank) || !check.Setting("factor", factor, 1)) {
    return TensorType(input.dtype);
  }
  TensorType result = input;
  for (int64_t axis = input.rank() - 3; axis < input.rank(); ++axis) {
    const bool is_channels = axis == input.rank() - 3;
    result.shape[axis] =
        is_channels ? Quotient(check, input, axis, factor * factor) : input[axis] * factor;
  }
  return result;
}

TensorType PixelUnshuffle(Check& check, const TensorType& input, Dim factor) {
  if (!check.Rank({"input", input}, 3, kMaxRank) || !check.Setting("factor", factor, 1)) {
    return TensorType(input.dtype);
  }
  TensorType result = input;
  for (int64_t axis = input.rank() - 3; axis < input.rank(); ++axis) {
    const bool is_channels = axis == input.rank() - 3;
    result.shape[axis] =
        is_channels ? input[axis] * factor * factor : Quotient(check, input, axis, factor);
  }
  // PyTorch hands an empty input back as it is.
  return input.element_count() == 0 ? Join(result, input) : result;
}

TensorType ChannelShuffle(Check& check, const TensorType& input, Dim groups) {
  if (check.Rank({"input", input}, 3, kMaxRank) && check.Setting("number of groups", groups, 1)) {
    Quotient(check, input, 1, groups);
  }
  return input;
}

TensorType GridSample(Check& check, const TensorType& input, const TensorType& grid) {
  if (!check.Rank({"input", input}, 4, 5)) return TensorType(input.dtype);
  const TensorType points = check.WithRank({"grid", grid}, input.rank());
  if (!check.Equal(input[0], points[0]) || !check.Equal(points[-1], input.rank() - 2)) {
    check.Fail(ErrorKind::kSizeMismatch, {{"input", input}, {"grid", grid}},
               "the grid must have the input's batch size ", input[0], ", and ", input.rank() - 2,
               " coordinates in its last dimension");
  }
  check.NotEmpty({"input", input}, 2);
  if (input.element_count() != 0 && grid.element_count() != 0) {
    check.SameDType({"input", input}, {"grid", grid});
  }
  TensorType result(input.dtype, {Unify(input[0], points[0]), input[1]});
  result.shape.insert(result.shape.end(), points.shape.begin() + 1, points.shape.end() - 1);
  return result;
}

TensorType AffineGrid(Check& check, const TensorType& theta, Dims size) {
  if (size.size() != 4 && size.size() != 5) {
    return check.Fail(ErrorKind::kArgument, {}, "the size has ", size.size(),
                      " values, but must have 4 or 5");
  }
  const int64_t rank = std::ssize(size) - 2;
  check.Floating({"matrix", theta});
  check.HasShape({"matrix", theta}, {{size[0], rank, rank + 1}});
  for (const Dim each : size) {
    if (!check.Setting("size", each, 1)) return TensorType(theta.dtype);
  }
  TensorType result(theta.dtype, Shape(size.begin(), size.end()));
  result.shape.erase(result.shape.begin() + 1);
  result.shape.push_back(rank);
  return result;
}

}  // namespace sporeport::analysis::shapes

// Special functions, from their series. The terms suffice for float32.

#include <cmath>
#include <limits>
#include <numbers>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
// The asymptotic series of the gamma functions hold from here on.
constexpr int kGammaStart = 6;

Wire Single(const Call& op) {
  op.builder.Require(op.dtype != DType::kFloat64, "its operand is float64");
  return op[0].As(DType::kFloat32);
}

Wire Log(Wire x) { return Map("Log", x); }

// pi times the distance to the nearest integer, which keeps its digits when x is large.
Wire ReducedAngle(Wire x) { return (x - Map("Round", x)) * kPi; }

// Stirling's series, after stepping up to where it holds. Negative numbers are reflected.
Operand LogGamma(const Call& op) {
  const Wire x = Single(op);
  const Wire positive = Where(x < 0, 1 - x, x);
  const Wire is_small = positive < kGammaStart;
  Wire steps = positive;
  for (int i = 1; i < kGammaStart; ++i) steps = steps * (positive + i);
  const Wire z = Where(is_small, positive + kGammaStart, positive);
  const Wire w = 1 / (z * z);
  const Wire series = (z - 0.5) * (Log(z) - 1) + (std::log(2 * kPi) - 1) / 2 +
                      (1.0 / 12 - w * (1.0 / 360 - w / 1260)) / z;
  const Wire value = Where(is_small, series - Log(steps), series);
  return Where(x < 0, Log(kPi / Map("Abs", Map("Sin", ReducedAngle(x)))) - value, value);
}

Operand Digamma(const Call& op) {
  const Wire x = Single(op);
  const Wire positive = Where(x < 0, 1 - x, x);
  const Wire z = positive + kGammaStart;
  const Wire w = 1 / (z * z);
  Wire value = Log(z) - 0.5 / z - w * (1.0 / 12 - w * (1.0 / 120 - w / 252));
  for (int i = 0; i < kGammaStart; ++i) value = value - 1 / (positive + i);
  const Wire angle = ReducedAngle(x);
  return Where(x < 0, Where(Equal(angle, 0), kNan, value - kPi / Map("Tan", angle)), value);
}

// Newton's method from a rough closed form. Near 1, Erf has too few digits left, so there it solves
// for the logarithm of 1 - Erf, which has a continued fraction.
Operand InverseErf(const Call& op) {
  constexpr double kShape = 0.147;
  constexpr int kDepth = 16;
  const double root_pi = std::sqrt(kPi);
  const Wire y = Map("Abs", Single(op));
  const Wire log = Log((1 - y) * (1 + y));
  const Wire t = 2 / (kPi * kShape) + log / 2;
  Wire body = Map("Sqrt", Max(Map("Sqrt", t * t - log / kShape) - t, 0));
  Wire tail = body;
  for (int round = 0; round < 2; ++round) {
    body = body - (Map("Erf", body) - y) * Map("Exp", body * body) * (root_pi / 2);
    Wire fraction = tail;
    for (int i = kDepth; i > 0; --i) fraction = tail + (i / 2.0) / fraction;
    tail = tail - (tail * tail + Log(fraction * root_pi * (1 - y))) / (fraction * 2);
  }
  const Wire size = Where(Equal(y, 1), 1 / (1 - y), Where(y < 0.99, body, tail));
  return Where(Single(op) < 0, Map("Neg", size), size);
}

// The modified Bessel function of order 0 or 1. The scaled one is divided by exp(|x|).
Wire Bessel(const Call& op, int order, bool is_scaled) {
  constexpr double kAsymptoticFrom = 10;
  const Wire x = Map("Abs", Single(op));
  const Wire quarter = x * x / 4;
  Wire near = op.builder.Real(1, x.dtype());
  for (int k = 18; k > 0; --k) near = near * quarter / (k * (k + order)) + 1;
  if (order == 1) near = near * x / 2;
  Wire far = op.builder.Real(1, x.dtype());
  for (int k = 8; k > 0; --k) {
    far = far * (((2 * k - 1) * (2 * k - 1) - 4 * order) / (8.0 * k)) / x + 1;
  }
  far = far / Map("Sqrt", x * (2 * kPi));
  const Wire value = is_scaled ? Where(x < kAsymptoticFrom, near / Map("Exp", x), far)
                               : Where(x < kAsymptoticFrom, near, far * Map("Exp", x));
  return order == 1 ? value * Map("Sign", Single(op)) : value;
}

constexpr Rule kRules[] = {
    {"Lgamma", LogGamma},
    {"Digamma", Digamma},
    {"Erfinv", InverseErf},
    {"BesselI0", [](const Call& op) -> Operand { return Bessel(op, 0, false); }},
    {"BesselI0e", [](const Call& op) -> Operand { return Bessel(op, 0, true); }},
    {"BesselI1", [](const Call& op) -> Operand { return Bessel(op, 1, false); }},
    {"BesselI1e", [](const Call& op) -> Operand { return Bessel(op, 1, true); }},
};

}  // namespace

std::span<const Rule> SpecialRules() { return kRules; }

}  // namespace sporeport::acl::onnx

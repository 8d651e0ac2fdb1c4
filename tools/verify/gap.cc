#include "tools/verify/gap.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "core/status_macros.h"

namespace sporeport::verify {
namespace {

constexpr double kNoiseMargin = 4;
constexpr double kMaxNoiseShare = 0.02;
// A number this large that both sides have exactly, such as -1e9 before a softmax, is a mask. As
// the scale, it would excuse any difference in the rest.
constexpr double kMaskMagnitude = 1e4;

// Eight units in the last place of the short formats.
double RoundingOf(const Leaf& leaf) {
  return leaf.dtype == "float16" ? 0x1p-7 : (leaf.dtype == "bfloat16" ? 0x1p-4 : 0);
}

template <typename Function>
auto WithLayout(const Leaf& leaf, Function function) {
  if (leaf.layout == "f4") return function(float{});
  return leaf.layout == "f8" ? function(double{}) : function(int64_t{});
}

template <typename T>
double Distance(T a, T b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  // A long double holds any int64.
  using Wide = std::conditional_t<std::is_integral_v<T>, long double, double>;
  const auto distance = static_cast<double>(std::abs(static_cast<Wide>(a) - static_cast<Wide>(b)));
  return std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
}

}  // namespace

absl::StatusOr<Extent> ExtentOf(const Trace& trace, const Leaf& leaf) {
  return WithLayout(leaf, [&]<typename T>(T) -> absl::StatusOr<Extent> {
    ASSIGN_OR_RETURN(const std::vector<T> numbers, trace.Read<T>(leaf));
    Extent extent;
    for (const T number : numbers) {
      const double magnitude = std::abs(static_cast<double>(number));
      extent.has_nan |= std::isnan(magnitude);
      if (std::isfinite(magnitude)) extent.largest = std::max(extent.largest, magnitude);
    }
    return extent;
  });
}

absl::StatusOr<Gap> Measure(const Trace& original, const Leaf* expected, const Trace& port,
                            const Leaf* found, Tolerance tolerance) {
  Gap gap;
  if (found != nullptr)
    gap = {.name = found->name, .original_type = "", .port_type = found->Type()};
  if (expected == nullptr) return gap;
  gap.name = expected->name;
  gap.original_type = expected->Type();
  if (found == nullptr || gap.differs()) return gap;
  return WithLayout(*expected, [&]<typename T>(T) -> absl::StatusOr<Gap> {
    ASSIGN_OR_RETURN(const std::vector<T> a, original.Read<T>(*expected));
    ASSIGN_OR_RETURN(const std::vector<T> b, port.Read<T>(*found));
    for (size_t i = 0; i < a.size(); ++i) {
      const double magnitude = std::abs(static_cast<double>(a[i]));
      const bool is_mask = magnitude >= kMaskMagnitude && a[i] == b[i];
      if (std::isfinite(magnitude) && !is_mask) gap.scale = std::max(gap.scale, magnitude);
    }
    gap.allowed = kNoiseMargin * expected->noise;
    if (std::is_floating_point_v<T>) {
      gap.allowed +=
          std::max(tolerance.relative, RoundingOf(*expected)) * gap.scale + tolerance.absolute;
    }
    gap.count = expected->count;
    for (size_t i = 0; i < a.size(); ++i) {
      const double distance = Distance(a[i], b[i]);
      gap.largest = std::max(gap.largest, distance);
      gap.beyond += distance > gap.allowed ? 1 : 0;
    }
    return gap;
  });
}

bool IsUnstable(const Leaf& leaf, const Extent& extent) {
  return kNoiseMargin * leaf.noise >
         std::max(kMaxNoiseShare, 2 * RoundingOf(leaf)) * extent.largest;
}

}  // namespace sporeport::verify

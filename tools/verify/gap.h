// How far one value of the port is from the original's.

#ifndef SPOREPORT_TOOLS_VERIFY_GAP_H_
#define SPOREPORT_TOOLS_VERIFY_GAP_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "tools/verify/trace.h"

namespace sporeport::verify {

// Of the original's value alone.
struct Extent {
  double largest = 0;  // Among the finite magnitudes.
  bool has_nan = false;
};

absl::StatusOr<Extent> ExtentOf(const Trace& trace, const Leaf& leaf);

struct Gap {
  std::string name;
  // Either is empty if that side has no such value. If the two differ, nothing else is set.
  std::string original_type;
  std::string port_type;
  double largest = 0;  // Infinite where only one side is NaN or infinite.
  double scale = 0;    // The original's largest magnitude, apart from mask values.
  double allowed = 0;
  int64_t beyond = 0;  // How many numbers differ by more than is allowed.
  int64_t count = 0;

  bool differs() const { return original_type != port_type || beyond > 0; }
};

struct Tolerance {
  double relative = 0;  // To the scale.
  double absolute = 0;
};

// Either leaf may be null.
absl::StatusOr<Gap> Measure(const Trace& original, const Leaf* expected, const Trace& port,
                            const Leaf* found, Tolerance tolerance);

// Whether noise alone would excuse a difference that matters.
bool IsUnstable(const Leaf& leaf, const Extent& extent);

}  // namespace sporeport::verify

#endif  // SPOREPORT_TOOLS_VERIFY_GAP_H_

#ifndef SPOREPORT_FRONTEND_RULES_TABLES_H_
#define SPOREPORT_FRONTEND_RULES_TABLES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "core/name.h"

// Facts about the frameworks, taken from them by tests/tables_test.py.
namespace sporeport::rules {

// The types that have an attribute of some name, as bits.
enum Owner : uint8_t {
  kTorchTensor = 1 << 0,
  kTorchModule = 1 << 1,
  kCell = 1 << 2,
  kOtherMethod = 1 << 3,  // A method of an array, an image, a string or a built-in container.
};
uint8_t OwnersOf(Name attribute);

// Whether a Cell has a use of its own for an attribute that a Module leaves to its subclasses.
inline bool IsReservedByCell(Name attribute) {
  return (OwnersOf(attribute) & (kCell | kTorchModule)) == kCell;
}

struct TargetParameter {
  std::string_view name;
  std::string_view default_text;  // Empty if there is no default.
  bool is_keyword_only = false;
};
// The parameters of a MindSpore callable as rules write it ("ops.stack", or ".sum" for a tensor's
// method); none if they are not on record.
std::span<const TargetParameter> TargetSignature(std::string_view callee);

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_TABLES_H_

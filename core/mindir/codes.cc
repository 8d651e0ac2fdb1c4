#include "core/mindir/codes.h"

#include <array>
#include <string_view>

#include "absl/strings/match.h"

namespace sporeport::mindir {
namespace {

struct Codes {
  int file;
  int operand;
  int size;
};

// In the order of DType.
constexpr auto kCodes = std::to_array<Codes>({
    {9, 30, 1},
    {2, 37, 1},
    {3, 32, 1},
    {4, 38, 2},
    {5, 33, 2},
    {12, 39, 4},
    {6, 34, 4},
    {13, 40, 8},
    {7, 35, 8},
    {10, 42, 2},
    {16, 45, 2},
    {1, 43, 4},
    {11, 44, 8},
    {14, 51, 8},
    {15, 52, 16},
});
static_assert(kCodes.size() == ir::Index(DType::kComplex128) + 1);

std::optional<DType> Find(int Codes::* numbering, int64_t code) {
  for (size_t i = 0; i < kCodes.size(); ++i) {
    if (kCodes[i].*numbering == code) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace

std::optional<DType> DTypeOfFileCode(int64_t code) { return Find(&Codes::file, code); }
int FileCode(DType dtype) { return kCodes[ir::Index(dtype)].file; }

std::optional<DType> DTypeOfOperandCode(int64_t code) { return Find(&Codes::operand, code); }
int OperandCode(DType dtype) { return kCodes[ir::Index(dtype)].operand; }

std::optional<DType> AsDTypeSetting(const ir::LiteralTable& literals, ir::LiteralId setting) {
  if (literals.kind(setting) == ir::LiteralKind::kDtype) return literals.dtype(setting);
  return DTypeOfOperandCode(literals.AsInt(setting).value_or(0));
}

std::optional<PadMode> AsPadMode(const ir::LiteralTable& literals, ir::LiteralId setting) {
  constexpr std::array<std::string_view, 3> kNames = {"pad", "same", "valid"};
  const std::string_view name = literals.AsString(setting).value_or(Name()).text();
  for (int64_t mode = 0; mode < std::ssize(kNames); ++mode) {
    if (literals.AsInt(setting) == mode || absl::EqualsIgnoreCase(name, kNames[mode])) {
      return static_cast<PadMode>(mode);
    }
  }
  return std::nullopt;
}

int ElementSize(DType dtype) { return kCodes[ir::Index(dtype)].size; }

std::optional<int64_t> ByteSize(DType dtype, std::span<const int64_t> shape) {
  int64_t size = ElementSize(dtype);
  for (const int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) return std::nullopt;
  }
  return size;
}

}  // namespace sporeport::mindir

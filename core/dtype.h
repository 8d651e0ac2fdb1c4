#ifndef SPOREPORT_CORE_DTYPE_H_
#define SPOREPORT_CORE_DTYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace sporeport {

enum class DType : uint8_t {
  kBool,
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kUint32,
  kInt32,
  kUint64,
  kInt64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
  kComplex64,
  kComplex128,
};

// "float32", as PyTorch and NumPy spell it.
std::string_view DTypeName(DType dtype);
std::optional<DType> ParseDType(std::string_view name);

inline bool IsInteger(DType dtype) { return dtype >= DType::kUint8 && dtype <= DType::kInt64; }
inline bool IsFloating(DType dtype) { return dtype >= DType::kFloat16 && dtype <= DType::kFloat64; }
inline bool IsComplex(DType dtype) { return dtype >= DType::kComplex64; }

}  // namespace sporeport

#endif  // SPOREPORT_CORE_DTYPE_H_

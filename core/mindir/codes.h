// The numbers that stand for dtypes and modes in MindIR.

#ifndef SPOREPORT_CORE_MINDIR_CODES_H_
#define SPOREPORT_CORE_MINDIR_CODES_H_

#include <cstdint>
#include <optional>
#include <span>

#include "core/dtype.h"
#include "core/literal.h"

namespace sporeport::mindir {

// The numbering of tensors and attributes in a file: 1 is float32.
std::optional<DType> DTypeOfFileCode(int64_t code);
int FileCode(DType dtype);

// The numbering of a dtype that is an operator's argument: 43 is float32.
std::optional<DType> DTypeOfOperandCode(int64_t code);
int OperandCode(DType dtype);
// A setting that is a dtype or its operand code.
std::optional<DType> AsDTypeSetting(const ir::LiteralTable& literals, ir::LiteralId setting);

enum class PadMode : uint8_t { kPad = 0, kSame = 1, kValid = 2 };
// A setting that is a mode's number, or its name in either case.
std::optional<PadMode> AsPadMode(const ir::LiteralTable& literals, ir::LiteralId setting);

int ElementSize(DType dtype);
// Nothing if a dimension is negative or the size overflows.
std::optional<int64_t> ByteSize(DType dtype, std::span<const int64_t> shape);

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_CODES_H_

// Between the literals of a program and abstract values.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_LITERALS_H_
#define SPOREPORT_ANALYSIS_EVALUATE_LITERALS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/value.h"
#include "core/literal.h"

namespace sporeport::analysis {

// A state is a symbol. A graph is unknown, since its value depends on where it is used.
Value ValueOfLiteral(const ir::LiteralTable& literals, ValueTable& values, ir::LiteralId literal);
bool IsState(const ValueTable& values, Value value);
// The literal for a known number, None, or a sequence of these. Floats are MindIR's float32.
std::optional<ir::LiteralId> LiteralOfValue(ir::LiteralTable& literals, const ValueTable& values,
                                            Value value);

// Types are the literals that core/mindir/mindir.h describes. With a `stem`, a dynamic dimension is
// a symbol that is named after it; without, it is unknown.
Value ValueOfType(const ir::LiteralTable& literals, ValueTable& values, ir::LiteralId type,
                  Name stem = {});
ir::LiteralId TypeOfValue(ir::LiteralTable& literals, ValueTable& values, Value value);

// Of a scalar: bool, int64 or float32.
std::optional<DType> ScalarDType(const ValueTable& values, Value value);

// The elements of a tensor. Nothing if it has no data or is complex; for the first also if it is
// floating, or an element does not fit.
std::optional<std::vector<int64_t>> IntegersOf(const ir::TensorData& tensor);
std::optional<std::vector<double>> RealsOf(const ir::TensorData& tensor);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_LITERALS_H_

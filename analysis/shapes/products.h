// Matrix products and their relatives. A null pointer is an operand that was left out.

#ifndef SPOREPORT_ANALYSIS_SHAPES_PRODUCTS_H_
#define SPOREPORT_ANALYSIS_SHAPES_PRODUCTS_H_

#include <cstdint>
#include <string_view>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

TensorType MatMul(Check& check, const TensorType& a, const TensorType& b);
// MatMul for fixed ranks, with no broadcasting: dot (1, 1), mv (2, 1), mm (2, 2), bmm (3, 3).
TensorType FixedMatMul(Check& check, const TensorType& a, const TensorType& b, int64_t a_rank,
                       int64_t b_rank);
// FixedMatMul plus a term that is stretched to the result: addmv, addmm, baddbmm.
TensorType AddMatMul(Check& check, const TensorType& term, const TensorType& a, const TensorType& b,
                     int64_t a_rank, int64_t b_rank);
// The weight is [out, in] or [in].
TensorType Linear(Check& check, const TensorType& input, const TensorType& weight,
                  const TensorType* bias);
TensorType Bilinear(Check& check, const TensorType& a, const TensorType& b,
                    const TensorType& weight, const TensorType* bias);
TensorType Outer(Check& check, const TensorType& a, const TensorType& b);
TensorType TensorDot(Check& check, const TensorType& a, const TensorType& b, Axes a_axes,
                     Axes b_axes);
// [..., P, M] and [..., R, M] give [..., P, R].
TensorType PairwiseDistances(Check& check, const TensorType& a, const TensorType& b);
TensorType Einsum(Check& check, std::string_view equation, Tensors operands);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_PRODUCTS_H_

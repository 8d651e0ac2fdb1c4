// Inverses and determinants, by Gauss-Jordan elimination with partial pivoting.

#include <optional>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

// The elimination is unrolled, at some twenty nodes a column.
constexpr int64_t kMaxOrder = 128;

struct Elimination {
  Wire rest;    // What became of the columns beside the matrix.
  Wire pivots;  // Along the last axis. One is negated if its step swapped two rows.
};

// With `beside`, a singular matrix gives infinities or NaN. Without, it gives a pivot of 0.
Elimination Eliminate(const Call& op, Wire matrix, Wire beside = {}) {
  const int64_t order = SizeOf(op.x(), -1).constant().value_or(0);
  op.builder.Require(order > 0 && order <= kMaxOrder, "its order is not fixed, or is over 128");
  if (op.builder.refused()) return {matrix, matrix};
  const Wire rows = Range(op.builder, order);
  if (beside) matrix = Concat({matrix, beside}, -1);
  Wires pivots;
  for (int64_t k = 0; k < order; ++k) {
    const Wire here = op.builder.Integer(k);
    const Wire sizes = Where(rows < here, -1, Map("Abs", Gather(matrix, here, -1)));
    const Wire best = Op(DType::kInt64, "ArgMax", {sizes}, {Attribute::Int("axis", -1)});
    const Wire swapped = Where(Equal(rows, here), best, Where(Equal(rows, best), here, rows));
    matrix = Op("GatherElements", {matrix, ExpandAs(Unsqueeze(swapped, {-1}), matrix)},
                {Attribute::Int("axis", -2)});
    const Wire row = Gather(matrix, here, -2);
    const Wire pivot = Slice(row, -1, k, k + 1);
    pivots.push_back(Where(Equal(best, here), pivot, Map("Neg", pivot)));
    const Wire unit = Unsqueeze(row / (beside ? pivot : Where(Equal(pivot, 0), 1, pivot)), {-2});
    matrix =
        Where(Unsqueeze(Equal(rows, here), {1}), unit, matrix - Slice(matrix, -1, k, k + 1) * unit);
  }
  return {Slice(matrix, -1, order, kEnd), Concat(pivots, -1)};
}

Operand Inverse(const Call& op) {
  const Wire rows = Range(op.builder, SizeOf(op.x(), -1));
  const Wire identity = ExpandAs(Cast(Equal(Unsqueeze(rows, {1}), rows), op.dtype), op.x());
  const Operand& adjoint = op.attribute("adjoint");
  const bool transposes = adjoint.given() && adjoint.Bool();
  return Eliminate(op, transposes ? SwapAxes(op.x(), -1, -2) : op.x(), identity).rest;
}

Operand LogDeterminant(const Call& op) {
  const Wire pivots = Eliminate(op, op.x()).pivots;
  return op.Tuple({Reduce("ReduceProd", Map("Sign", pivots), {-1}, false),
                   Reduce("ReduceSum", Map("Log", Map("Abs", pivots)), {-1}, false)});
}

constexpr Rule kRules[] = {
    {"MatrixInverse MatrixInverseExt", Inverse},
    {"MatrixDeterminant",
     [](const Call& op) -> Operand {
       return Reduce("ReduceProd", Eliminate(op, op.x()).pivots, {-1}, false);
     }},
    {"LogMatrixDeterminant", LogDeterminant},
};

}  // namespace

std::span<const Rule> MatrixRules() { return kRules; }

}  // namespace sporeport::acl::onnx

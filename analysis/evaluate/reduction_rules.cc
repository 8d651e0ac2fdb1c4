// Reductions, selections along axes, and matrix products.

#include <vector>

#include "analysis/evaluate/primitives.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/layout.h"
#include "analysis/shapes/products.h"
#include "analysis/shapes/reductions.h"

namespace sporeport::analysis {
namespace {

using Call = PrimitiveCall;

TensorType Reduce(Call& c, Operand axes = 1, Operand keep = 2) {
  return shapes::Reduce(c.check, shapes::ReduceKind::kPlain, c.Tensor(0), c.Ints(axes),
                        c.Flag(keep));
}

Value ReduceTo(Call& c, std::optional<DType> dtype) { return c.Result(Reduce(c).WithDType(dtype)); }

// The last operand makes an empty list of axes mean none of them.
Value ReduceSum(Call& c) {
  return c.Result(c.Flag(3) && c.Ints(1).empty() ? c.Tensor(0) : Reduce(c));
}

Value WithIndices(Call& c, const TensorType& type, DType indices) {
  return c.Results({type, type.WithDType(indices)});
}

TensorType Along(Call& c, Operand axes) {
  return shapes::AlongAxes(c.check, c.Tensor(0), c.Ints(axes));
}

TensorType Transposed(Call& c, int place, int flag) {
  return c.Flag(flag) ? shapes::SwapAxes(c.check, c.Tensor(place), -1, -2) : c.Tensor(place);
}

Value Dense(Call& c) {
  const TensorType bias = c.Tensor(2);
  return c.Result(shapes::Linear(c.check, c.Tensor(0), c.Tensor(1), c.Has(2) ? &bias : nullptr));
}

Value AddMatMul(Call& c, int64_t left, int64_t right) {
  return c.Result(shapes::AddMatMul(c.check, c.Tensor(0), c.Tensor(1), c.Tensor(2), left, right));
}

TensorType PerMatrix(Call& c) {
  return shapes::Reduce(c.check, shapes::ReduceKind::kPlain, c.Tensor(0),
                        std::vector<int64_t>{-2, -1}, false);
}

Value Einsum(Call& c) {
  if (c.values.kind(c["equation"]) != ValueKind::kString) return c.GiveUp();
  return c.Result(shapes::Einsum(c.check, c.values.name(c["equation"]).text(), c.Tensors(0)));
}

constexpr RuleEntry kRules[] = {
    {"ReduceMean ReduceMax ReduceMin ReduceProd ReduceAll ReduceAny LogSumExp",
     [](Call& c) { return c.Result(Reduce(c)); }},
    {"ReduceSum", ReduceSum},
    {"SumExt ProdExt",
     [](Call& c) { return ReduceTo(c, c.DTypeOr(3, shapes::Accumulated(c.Tensor(0).dtype))); }},
    {"MeanExt", [](Call& c) { return ReduceTo(c, c.DTypeOr(3, c.Tensor(0).dtype)); }},
    {"Any", [](Call& c) { return c.Result({DType::kBool, {}}); }},
    {"AnyExt", [](Call& c) { return ReduceTo(c, DType::kBool); }},
    {"ArgSort", [](Call& c) { return c.Result(Along(c, 1).WithDType(DType::kInt64)); }},
    {"Max Min", [](Call& c) { return c.Result({c.Tensor(0).dtype, {}}); }},
    {"ArgMaxExt ArgMinExt", [](Call& c) { return ReduceTo(c, DType::kInt64); }},
    {"Argmax Argmin",
     [](Call& c) { return c.Result(Reduce(c, 1, 3).WithDType(c.DTypeOr(2, DType::kInt32))); }},
    {"ArgMaxWithValue ArgMinWithValue",
     [](Call& c) { return c.Results({Reduce(c).WithDType(DType::kInt64), Reduce(c)}); }},
    {"MaxDim MinDim MedianDim", [](Call& c) { return WithIndices(c, Reduce(c), DType::kInt64); }},
    {"ReduceStd StdMean VarMean",
     [](Call& c) { return c.Results({Reduce(c, 1, 3), Reduce(c, 1, 3)}); }},
    {"Std Var", [](Call& c) { return c.Result(Reduce(c, 1, 3)); }},
    {"LpNorm", [](Call& c) { return c.Result(Reduce(c, "axis", "keep_dims")); }},
    {"Norm LinalgVectorNorm",
     [](Call& c) { return c.Result(Reduce(c, 2, 3).WithDType(c.DTypeOr(4, c.Tensor(0).dtype))); }},

    {"Softmax LogSoftmax CumSum CumProd ReverseV2", [](Call& c) { return c.Result(Along(c, 1)); }},
    {"LogSoftmaxExt",
     [](Call& c) { return c.Result(Along(c, 1).WithDType(c.DTypeOr(2, c.Tensor(0).dtype))); }},
    {"CumsumExt",
     [](Call& c) {
       return c.Result(Along(c, 1).WithDType(c.DTypeOr(2, shapes::Accumulated(c.Tensor(0).dtype))));
     }},
    {"Roll", [](Call& c) { return c.Result(c.Tensor(0)); }},
    {"L2Normalize", [](Call& c) { return c.Result(Along(c, "axis")); }},
    {"Sort", [](Call& c) { return WithIndices(c, Along(c, "axis"), DType::kInt32); }},
    {"Cummin", [](Call& c) { return WithIndices(c, Along(c, 1), DType::kInt32); }},
    {"SearchSorted",
     [](Call& c) { return c.Result(c.Tensor(1).WithDType(c.DTypeOr(3, DType::kInt64))); }},
    {"SortExt Cummax CumminExt",
     [](Call& c) { return WithIndices(c, Along(c, 1), DType::kInt64); }},
    {"TopK",
     [](Call& c) {
       return WithIndices(c, shapes::TopK(c.check, c.Tensor(0), c.Size(1), -1), DType::kInt32);
     }},
    {"TopkExt",
     [](Call& c) {
       return WithIndices(c, shapes::TopK(c.check, c.Tensor(0), c.Size(1), c.Int(2)),
                          DType::kInt64);
     }},
    {"GLU", [](Call& c) { return c.Result(shapes::Halve(c.check, c.Tensor(0), c.Int(1))); }},

    {"MatMul BatchMatMul MatMulExt BatchMatMulExt Mm Mv Dot",
     [](Call& c) {
       return c.Result(shapes::MatMul(c.check, Transposed(c, 0, 2), Transposed(c, 1, 3)));
     }},
    {"Dense", Dense},
    {"Addmm", [](Call& c) { return AddMatMul(c, 2, 2); }},
    {"Addmv", [](Call& c) { return AddMatMul(c, 2, 1); }},
    {"Baddbmm", [](Call& c) { return AddMatMul(c, 3, 3); }},
    {"Outer Ger",
     [](Call& c) { return c.Result(shapes::Outer(c.check, c.Tensor(0), c.Tensor(1))); }},
    {"Cdist",
     [](Call& c) {
       return c.Result(shapes::PairwiseDistances(c.check, c.Tensor(0), c.Tensor(1)));
     }},
    {"Einsum", Einsum},
    {"MatrixInverse MatrixInverseExt", [](Call& c) { return c.Result(c.Tensor(0)); }},
    {"MatrixDeterminant", [](Call& c) { return c.Result(PerMatrix(c)); }},
    {"LogMatrixDeterminant", [](Call& c) { return c.Results({PerMatrix(c), PerMatrix(c)}); }},
};

}  // namespace

std::span<const RuleEntry> ReductionRules() { return kRules; }

}  // namespace sporeport::analysis

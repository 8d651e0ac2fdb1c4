#include "analysis/shapes/products.h"

#include <algorithm>
#include <utility>

#include "analysis/shapes/elementwise.h"

namespace sporeport::analysis::shapes {
namespace {

void CheckInner(Check& check, const TensorType& a, Dim a_size, const TensorType& b, Dim b_size) {
  if (check.Equal(a_size, b_size)) return;
  check.Fail(ErrorKind::kContraction, {{"first operand", a}, {"second operand", b}},
             "the sizes that are summed over differ: ", a_size, " and ", b_size);
}

// Some of PyTorch's kernels return early on empty operands, before they look at dtypes.
std::optional<DType> CommonDType(Check& check, Named a, Named b) {
  if (a.type.element_count() != 0 && b.type.element_count() != 0) {
    return check.SameDType(a, b) ? (a.type.dtype ? a.type.dtype : b.type.dtype) : std::nullopt;
  }
  return a.type.dtype == b.type.dtype ? a.type.dtype : std::nullopt;
}

}  // namespace

TensorType MatMul(Check& check, const TensorType& a, const TensorType& b) {
  const Named first = {"first operand", a};
  const Named second = {"second operand", b};
  TensorType result;
  const bool a_fits = check.Rank(first, 1, kMaxRank);
  if (check.Rank(second, 1, kMaxRank) && a_fits) {
    CheckInner(check, a, a[-1], b, b[b.rank() == 1 ? 0 : -2]);
    result = BroadcastLeading(check, first, second, 2, 2);
    if (a.rank() > 1) result.shape.push_back(a[-2]);
    if (b.rank() > 1) result.shape.push_back(b[-1]);
  }
  return result.WithDType(CommonDType(check, first, second));
}

TensorType FixedMatMul(Check& check, const TensorType& a, const TensorType& b, int64_t a_rank,
                       int64_t b_rank) {
  const TensorType x = check.WithRank({"first operand", a}, a_rank);
  TensorType y = check.WithRank({"second operand", b}, b_rank);
  if (a_rank < 3) return MatMul(check, x, y);
  if (!check.Equal(x[0], y[0])) {
    check.Fail(ErrorKind::kSizeMismatch, {{"first operand", a}, {"second operand", b}},
               "the batch sizes differ: ", x[0], " and ", y[0]);
  }
  CheckInner(check, a, x[2], b, y[1]);
  return {CommonDType(check, {"first operand", a}, {"second operand", b}),
          {Unify(x[0], y[0]), x[1], y[2]}};
}

TensorType AddMatMul(Check& check, const TensorType& term, const TensorType& a, const TensorType& b,
                     int64_t a_rank, int64_t b_rank) {
  TensorType product = FixedMatMul(check, a, b, a_rank, b_rank);
  BroadcastsTo(check, {"added term", term}, {"product", product});
  // With an empty vector, PyTorch does not stretch the term.
  if (b_rank == 1 && a.element_count() == 0) product = Join(product, term);
  return product.WithDType(CommonDType(check, {"added term", term}, {"product", product}));
}

TensorType Linear(Check& check, const TensorType& input, const TensorType& weight,
                  const TensorType* bias) {
  TensorType result;
  const bool input_fits = check.Rank({"input", input}, 1, kMaxRank);
  if (check.Rank({"weight", weight}, 1, 2) && input_fits) {
    check.Channels({"input", input}, input[-1], {"weight", weight}, weight[-1], "features");
    result = input;
    result.shape.pop_back();
    if (weight.rank() == 2) result.shape.push_back(weight[0]);
  }
  result.dtype = CommonDType(check, {"input", input}, {"weight", weight});
  // A bias of a higher rank is added to the result as a matrix, or not, depending on the strides.
  if (bias != nullptr && (bias->rank() < 2 || input.rank() == 2)) {
    BroadcastsTo(check, {"bias", *bias}, {"result", result});
  }
  return result;
}

TensorType Bilinear(Check& check, const TensorType& a, const TensorType& b,
                    const TensorType& weight, const TensorType* bias) {
  const Named first = {"first input", a};
  const Named second = {"second input", b};
  const TensorType sizes = check.WithRank({"weight", weight}, 3);
  if (!check.Rank(first, 1, kMaxRank) || !check.Rank(second, 1, kMaxRank)) return {};
  if (!check.SameShape(Dims(a.shape).first(a.rank() - 1), Dims(b.shape).first(b.rank() - 1))) {
    return check.Fail(ErrorKind::kSizeMismatch, {first, second},
                      "the inputs differ before their last dimension");
  }
  check.Channels(first, a[-1], {"weight", weight}, sizes[1], "features");
  check.Channels(second, b[-1], {"weight", weight}, sizes[2], "features");
  CommonDType(check, second, {"weight", weight});
  TensorType result = a.WithDType(CommonDType(check, first, {"weight", weight}));
  result.shape.back() = sizes[0];
  if (bias == nullptr) return result;
  if (check.Rank({"bias", *bias}, 1, kMaxRank)) {
    check.Channels({"result", result}, sizes[0], {"bias", *bias}, (*bias)[0], "features");
  }
  const Element terms[] = {result, *bias};
  return Elementwise(check, ElementwiseKind::kPromote, terms);
}

TensorType Outer(Check& check, const TensorType& a, const TensorType& b) {
  const TensorType vectors[] = {check.WithRank({"first operand", a}, 1),
                                check.WithRank({"second operand", b}, 1)};
  return {PromoteAll(vectors), {vectors[0][0], vectors[1][0]}};
}

TensorType TensorDot(Check& check, const TensorType& a, const TensorType& b, Axes a_axes,
                     Axes b_axes) {
  if (a_axes.size() != b_axes.size()) {
    return check.Fail(ErrorKind::kArgument, {}, "the two lists of dimensions differ in length");
  }
  const std::optional<DType> dtype =
      CommonDType(check, {"first operand", a}, {"second operand", b});
  const std::optional<uint64_t> a_set = check.AxisSet(a, a_axes);
  const std::optional<uint64_t> b_set = check.AxisSet(b, b_axes);
  if (!a_set || !b_set) return TensorType(dtype);
  for (size_t i = 0; i < a_axes.size(); ++i) {
    if (!check.AxisWithSize(a, a_axes[i]) || !check.AxisWithSize(b, b_axes[i])) return {};
    if (!BroadcastSize(check, a[a_axes[i]], b[b_axes[i]])) {
      CheckInner(check, a, a[a_axes[i]], b, b[b_axes[i]]);
    }
  }
  Shape shape;
  for (const auto& [tensor, summed] : {std::pair(&a, *a_set), std::pair(&b, *b_set)}) {
    for (int64_t axis = 0; axis < tensor->rank(); ++axis) {
      if (!Contains(summed, axis)) shape.push_back((*tensor)[axis]);
    }
  }
  return {dtype, std::move(shape)};
}

TensorType PairwiseDistances(Check& check, const TensorType& a, const TensorType& b) {
  const Named first = {"first operand", a};
  const Named second = {"second operand", b};
  check.Floating(first);
  check.Floating(second);
  if (!check.Rank(first, 2, kMaxRank) || !check.Rank(second, 2, kMaxRank)) {
    return TensorType(a.dtype);
  }
  CheckInner(check, a, a[-1], b, b[-1]);
  TensorType result = BroadcastLeading(check, first, second, 2, 2);
  result.shape.insert(result.shape.end(), {a[-2], b[-2]});
  return result.WithDType(a.dtype == b.dtype ? a.dtype : std::nullopt);
}

}  // namespace sporeport::analysis::shapes

#include "analysis/shapes/elementwise.h"

#include <algorithm>
#include <utility>

namespace sporeport::analysis::shapes {
namespace {

int Category(DType dtype) {
  return IsComplex(dtype) ? 3 : IsFloating(dtype) ? 2 : IsInteger(dtype) ? 1 : 0;
}

// What a Python number counts as.
DType DefaultOfCategory(DType dtype) {
  return IsComplex(dtype) ? DType::kComplex64 : IsFloating(dtype) ? DType::kFloat32 : dtype;
}

// `assumed` has a bit for each open question: whether a tensor of unknown rank has rank 0, and
// whether a number of unknown kind is a float or a bool.
std::optional<DType> ResultTypeAssuming(std::span<const Element> operands, uint32_t assumed) {
  const auto next = [&] { return (std::exchange(assumed, assumed >> 1) & 1) != 0; };
  std::optional<DType> groups[3];
  for (const auto& [type, is_number] : operands) {
    if (!type.dtype && !is_number) return std::nullopt;
    const DType dtype = type.dtype ? *type.dtype : next() ? DType::kFloat32 : DType::kBool;
    std::optional<DType>& group = groups[is_number                                   ? 2
                                         : (type.ranked ? type.rank() == 0 : next()) ? 1
                                                                                     : 0];
    const DType counted = is_number ? DefaultOfCategory(dtype) : dtype;
    group = PromoteTypes(group.value_or(counted), counted);
  }
  std::optional<DType> result;
  for (const std::optional<DType> group : {groups[2], groups[1], groups[0]}) {
    if (!group) continue;
    if (!result || Category(*result) <= Category(*group)) {
      result = group;
    } else if (IsFloating(*group)) {
      // A complex scalar takes the tensor's precision, and we have no name for half of it.
      if (group == DType::kFloat16) return std::nullopt;
      result = PromoteTypes(*group, DType::kComplex64);
    }
  }
  return result;
}

TensorType BroadcastAll(Check& check, std::span<const Element> operands) {
  TensorType result = operands.empty() ? TensorType() : operands[0].type;
  for (size_t i = 1; i < operands.size(); ++i) result = Broadcast(check, result, operands[i].type);
  return result;
}

std::optional<DType> ElementwiseDType(Check& check, ElementwiseKind kind,
                                      std::span<const Element> operands) {
  for (const Element& operand : operands) {
    if (kind == ElementwiseKind::kSubtract) {
      check.HasDType(
          {"operand", operand.type}, [](DType dtype) { return dtype != DType::kBool; },
          "a number: bools cannot be subtracted");
    } else if (kind == ElementwiseKind::kBitwise) {
      check.HasDType(
          {"operand", operand.type}, [](DType dtype) { return Category(dtype) < 2; },
          "an integer or a bool");
    }
  }
  if (kind == ElementwiseKind::kCompare) return DType::kBool;
  const std::optional<DType> dtype = ResultType(operands);
  return kind == ElementwiseKind::kFloating ? AsFloating(dtype) : dtype;
}

}  // namespace

DType PromoteTypes(DType a, DType b) {
  const auto [low, high] = std::minmax(a, b);
  if (low == DType::kUint8 && high == DType::kInt8) return DType::kInt16;
  if (low == DType::kFloat16 && high == DType::kBfloat16) return DType::kFloat32;
  if (low == DType::kFloat64 && high == DType::kComplex64) return DType::kComplex128;
  return high;
}

std::optional<DType> PromoteAll(Tensors tensors) {
  std::optional<DType> result;
  for (const TensorType& tensor : tensors) {
    if (!tensor.dtype) return std::nullopt;
    result = PromoteTypes(result.value_or(*tensor.dtype), *tensor.dtype);
  }
  return result;
}

bool CanCast(DType from, DType to) { return Category(from) <= Category(to); }

std::optional<DType> AsFloating(std::optional<DType> dtype) {
  return dtype && Category(*dtype) < 2 ? DType::kFloat32 : dtype;
}

std::optional<DType> AsReal(std::optional<DType> dtype) {
  if (dtype == DType::kComplex64) return DType::kFloat32;
  return dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}

std::optional<DType> Accumulated(std::optional<DType> dtype) {
  return dtype && Category(*dtype) < 2 ? DType::kInt64 : dtype;
}

Element Element::Number(std::optional<DType> dtype) {
  Element number(TensorType(dtype, {}));
  number.is_number = true;
  return number;
}

std::optional<DType> ResultType(std::span<const Element> operands) {
  constexpr int kMaxQuestions = 4;
  const auto questions = std::ranges::count_if(operands, [](const Element& operand) {
    return operand.is_number ? !operand.type.dtype : !operand.type.ranked;
  });
  if (questions > kMaxQuestions) return std::nullopt;
  const std::optional<DType> result = ResultTypeAssuming(operands, 0);
  for (uint32_t assumed = 1; assumed < 1U << questions; ++assumed) {
    if (ResultTypeAssuming(operands, assumed) != result) return std::nullopt;
  }
  return result;
}

std::optional<Dim> BroadcastSize(Check& check, Dim a, Dim b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (!a.is_known()) return Equal(b, 1) == false ? b : Dim();
  if (!b.is_known()) return Equal(a, 1) == false ? a : Dim();
  if (check.Equal(a, b)) return Unify(a, b);
  if (check.Equal(a, 1)) return b;
  if (check.Equal(b, 1)) return a;
  return std::nullopt;
}

TensorType BroadcastLeading(Check& check, Named a, Named b, int64_t a_rest, int64_t b_rest) {
  if (!a.type.ranked || !b.type.ranked) return {};
  const int64_t a_rank = std::max<int64_t>(a.type.rank() - a_rest, 0);
  const int64_t b_rank = std::max<int64_t>(b.type.rank() - b_rest, 0);
  Shape shape(std::max(a_rank, b_rank));
  for (int64_t back = 1; back <= std::ssize(shape); ++back) {
    const Dim x = back <= a_rank ? a.type[a_rank - back] : 1;
    const Dim y = back <= b_rank ? b.type[b_rank - back] : 1;
    const std::optional<Dim> size = BroadcastSize(check, x, y);
    if (!size) {
      check.Fail(ErrorKind::kBroadcast, {a, b}, "sizes ", x, " and ", y,
                 " do not broadcast in dimension ", std::ssize(shape) - back);
    }
    shape[shape.size() - back] = size.value_or(Dim());
  }
  return {std::nullopt, std::move(shape)};
}

TensorType Broadcast(Check& check, const TensorType& a, const TensorType& b) {
  return BroadcastLeading(check, {"first operand", a}, {"second operand", b}, 0, 0);
}

bool BroadcastsTo(Check& check, Named source, Named target) {
  if (!source.type.ranked || !target.type.ranked) return true;
  bool fits = source.type.rank() <= target.type.rank();
  for (int64_t axis = -1; fits && axis >= -source.type.rank(); --axis) {
    const Dim size = source.type[axis];
    fits = size == 1 || check.Equal(size, target.type[axis]) || check.Equal(size, 1);
  }
  if (!fits) {
    check.Fail(ErrorKind::kBroadcast, {source, target}, "the ", source.role, " of shape ",
               ShapeToString(source.type.shape), " does not broadcast to ",
               ShapeToString(target.type.shape));
  }
  return fits;
}

TensorType Elementwise(Check& check, ElementwiseKind kind, std::span<const Element> operands) {
  TensorType result = BroadcastAll(check, operands);
  result.dtype = ElementwiseDType(check, kind, operands);
  return result;
}

TensorType ElementwiseInPlace(Check& check, ElementwiseKind kind,
                              std::span<const Element> operands) {
  const TensorType& target = operands[0].type;
  for (const Element& operand : operands.subspan(1)) {
    BroadcastsTo(check, {"operand", operand.type}, {"target", target});
  }
  const std::optional<DType> dtype = ElementwiseDType(check, kind, operands);
  if (dtype && target.dtype && !CanCast(*dtype, *target.dtype)) {
    check.Fail(ErrorKind::kDType, {{"target", target}, {"operand", operands.back().type}},
               "a result of ", DTypeName(*dtype), " cannot be written to a tensor of ",
               DTypeName(*target.dtype));
  }
  return target;
}

TensorType Where(Check& check, const TensorType& condition, const Element& a, const Element& b) {
  check.HasDType({"condition", condition}, IsMask, "bool");
  const Element choices[] = {a, b};
  const TensorType chosen = Elementwise(check, ElementwiseKind::kPromote, choices);
  return BroadcastLeading(check, {"condition", condition}, {"values", chosen}, 0, 0)
      .WithDType(chosen.dtype);
}

TensorType MaskedFill(Check& check, const TensorType& input, const TensorType& mask,
                      bool in_place) {
  check.HasDType({"mask", mask}, IsBool, "bool");
  if (!in_place) {
    return BroadcastLeading(check, {"input", input}, {"mask", mask}, 0, 0).WithDType(input.dtype);
  }
  BroadcastsTo(check, {"mask", mask}, {"input", input});
  return input;
}

}  // namespace sporeport::analysis::shapes

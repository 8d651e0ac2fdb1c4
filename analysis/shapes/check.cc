#include "analysis/shapes/check.h"

#include <array>

namespace sporeport::analysis::shapes {

std::string_view ErrorCode(ErrorKind kind) {
  static constexpr std::array<std::string_view, kErrorKindCount> kCodes = {
      "broadcast",     "contraction", "channels",     "rank",  "axis",  "element-count",
      "size-mismatch", "too-small",   "divisibility", "index", "dtype", "argument"};
  return kCodes[static_cast<size_t>(kind)];
}

void Check::Record(ErrorKind kind, Blame operands, std::initializer_list<std::string_view> pieces) {
  if (error_) return;
  error_ = ShapeError{kind, {}, {}};
  for (const std::string_view piece : pieces) error_->message += piece;
  for (const Named& operand : operands) {
    error_->operands.push_back({std::string(operand.role), operand.type});
  }
}

bool Check::SameShape(Dims a, Dims b) {
  if (a.size() != b.size()) return false;
  for (size_t i = 0; i < a.size(); ++i) {
    if (!Equal(a[i], b[i])) return false;
  }
  return true;
}

std::optional<int64_t> Check::Axis(const TensorType& input, int64_t axis, int64_t added) {
  if (!input.ranked) return std::nullopt;
  const int64_t count = std::max<int64_t>(input.rank() + added, 1);
  if (axis >= -count && axis < count) return axis < 0 ? axis + count : axis;
  Fail(ErrorKind::kAxis, {{"input", input}}, "dimension ", axis, " is not in the range from ",
       -count, " to ", count - 1);
  return std::nullopt;
}

std::optional<uint64_t> Check::AxisSet(const TensorType& input, Axes axes) {
  if (!input.ranked || input.rank() > kMaxRank) return std::nullopt;
  uint64_t set = 0;
  for (const int64_t axis : axes) {
    const std::optional<int64_t> place = Axis(input, axis);
    if (!place) return std::nullopt;
    if (Contains(set, *place)) {
      Fail(ErrorKind::kAxis, {{"input", input}}, "dimension ", *place, " is given twice");
      return std::nullopt;
    }
    set |= uint64_t{1} << *place;
  }
  return set;
}

bool Check::Rank(Named operand, int64_t least, int64_t most) {
  if (!operand.type.ranked) return false;
  const int64_t rank = operand.type.rank();
  if (rank >= least && rank <= most) return true;
  if (rank > most && most == kMaxRank) return false;
  const std::string needed = least == most ? absl::StrCat(least)
                             : most == kMaxRank
                                 ? absl::StrCat("at least ", least)
                                 : absl::StrCat(least, most == least + 1 ? " or " : " to ", most);
  Fail(ErrorKind::kRank, {operand}, "the ", operand.role, " has ", rank,
       rank == 1 ? " dimension" : " dimensions", ", but must have ", needed);
  return false;
}

bool Check::HasShape(Named operand, Dims shape, ErrorKind kind) {
  if (!operand.type.ranked || SameShape(operand.type.shape, shape)) return true;
  Fail(kind, {operand}, "the ", operand.role, " has shape ", ShapeToString(operand.type.shape),
       ", but must have ", ShapeToString(shape));
  return false;
}

bool Check::SameDType(Named a, Named b) {
  if (!a.type.dtype || !b.type.dtype || a.type.dtype == b.type.dtype) return true;
  Fail(ErrorKind::kDType, {a, b}, "the ", a.role, " is ", DTypeName(*a.type.dtype), " and the ",
       b.role, " is ", DTypeName(*b.type.dtype), ", but they must have one dtype");
  return false;
}

bool Check::HasDType(Named operand, bool (*accepts)(DType), std::string_view expected) {
  if (!operand.type.dtype || accepts(*operand.type.dtype)) return true;
  Fail(ErrorKind::kDType, {operand}, "the ", operand.role, " is ", DTypeName(*operand.type.dtype),
       ", but must be ", expected);
  return false;
}

bool Check::Floating(Named operand) {
  return HasDType(
      operand, [](DType dtype) { return IsFloating(dtype) || IsComplex(dtype); },
      "of a floating type");
}

bool Check::IndexDType(Named operand) {
  return HasDType(
      operand, [](DType dtype) { return dtype == DType::kInt64 || dtype == DType::kInt32; },
      "int64 or int32");
}

bool Check::Setting(std::string_view name, Dim value, int64_t least) {
  if (AtLeast(value, least)) return true;
  Fail(ErrorKind::kArgument, {}, "the ", name, " is ", value, ", but must be at least ", least);
  return false;
}

bool Check::NotEmpty(Named operand, int64_t first) {
  for (int64_t axis = first; axis < operand.type.rank(); ++axis) {
    if (AtLeast(operand.type[axis], 1)) continue;
    Fail(ErrorKind::kTooSmall, {operand}, "dimension ", axis, " of the ", operand.role,
         " is empty");
    return false;
  }
  return true;
}

bool Check::Channels(Named input, Dim given, Named weight, Dim expected, std::string_view unit) {
  if (Equal(given, expected)) return true;
  Fail(ErrorKind::kChannels, {input, weight}, "the ", input.role, " has ", given, " ", unit,
       ", but the ", weight.role, " is for ", expected);
  return false;
}

Dim Unify(Dim a, Dim b) {
  if (a == b || a.is_constant() || !b.is_known()) return a;
  if (b.is_constant() || !a.is_known()) return b;
  return b.ToString().size() < a.ToString().size() ? b : a;
}

}  // namespace sporeport::analysis::shapes

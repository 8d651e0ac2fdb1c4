#include "tools/verify/inputs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "analysis/notation.h"
#include "analysis/tensor_type.h"
#include "analysis/value.h"
#include "core/dtype.h"
#include "core/status_macros.h"
#include "nlohmann/json.hpp"

namespace sporeport::verify {
namespace {

using analysis::Value;
using analysis::ValueKind;

constexpr int64_t kMaxElements = int64_t{1} << 28;

// `high` is left out.
struct Range {
  double low = 0;
  double high = 2;
};

// The whole numbers that a dtype holds, as far as a double counts them.
Range LimitsOf(DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return {0, 2};
    case DType::kUint8:
      return {0, 0x1p8};
    case DType::kInt8:
      return {-0x1p7, 0x1p7};
    case DType::kUint16:
      return {0, 0x1p16};
    case DType::kInt16:
      return {-0x1p15, 0x1p15};
    case DType::kUint32:
      return {0, 0x1p32};
    case DType::kInt32:
      return {-0x1p31, 0x1p31};
    case DType::kUint64:
      return {0, 0x1p53};
    default:
      return {-0x1p53, 0x1p53};
  }
}

bool IsWhole(DType dtype) { return !IsFloating(dtype) && !IsComplex(dtype); }

absl::StatusOr<std::optional<Range>> ParseRange(std::string_view text, DType dtype) {
  if (absl::StripAsciiWhitespace(text).empty()) return std::nullopt;
  const std::pair<std::string_view, std::string_view> ends =
      absl::StrSplit(text, absl::MaxSplits(':', 1));
  Range range;
  if (!absl::SimpleAtod(ends.first, &range.low) || !absl::SimpleAtod(ends.second, &range.high) ||
      !std::isfinite(range.high - range.low) || range.low >= range.high) {
    return absl::InvalidArgumentError(
        absl::StrCat("--ranges: '", text, "' is not LOW:HIGH with LOW below HIGH"));
  }
  const Range limits = LimitsOf(dtype);
  if (IsWhole(dtype) &&
      (range.low < limits.low || range.high > limits.high || range.low != std::floor(range.low) ||
       range.high != std::floor(range.high))) {
    return absl::InvalidArgumentError(
        absl::StrCat("--ranges: '", text, "' is not a range of ", DTypeName(dtype)));
  }
  return range;
}

class Maker {
 public:
  Maker(analysis::ValueTable& values, std::string_view ranges, uint32_t seed,
        const Workspace& workspace)
      : values_(values), engine_(seed), workspace_(workspace) {
    if (!ranges.empty()) ranges_ = absl::StrSplit(ranges, ';');
  }

  bool has_unused_ranges() const { return ranges_.size() > tensors_; }

  absl::StatusOr<Json> Make(Value value) {
    const int64_t payload = values_.payload(value);
    switch (values_.kind(value)) {
      case ValueKind::kNone:
        return Json{{"value", nullptr}};
      case ValueKind::kBool:
        return Json{{"value", payload != 0}};
      case ValueKind::kInt:
        return Json{{"value", payload}};
      case ValueKind::kFloat:  // As text, since JSON has no infinity.
        return Json{{"float", absl::StrFormat("%.17g", std::bit_cast<double>(payload))}};
      case ValueKind::kString:
        return Json{{"value", values_.name(value).text()}};
      case ValueKind::kSequence:
        return MakeSequence(values_.sequence(value));
      case ValueKind::kTensor:
        return MakeTensor(value);
      default:
        return Refuse(value, "cannot be made: give a tensor or a literal");
    }
  }

 private:
  absl::Status Refuse(Value value, std::string_view why) const {
    return absl::InvalidArgumentError(
        absl::StrCat("--inputs: ", values_.ToString(value), " ", why));
  }

  absl::StatusOr<Json> MakeSequence(const analysis::Sequence& sequence) {
    Json items = Json::array();
    for (const Value item : sequence.items) {
      ASSIGN_OR_RETURN(Json made, Make(item));
      items.push_back(std::move(made));
    }
    return Json{{sequence.type == analysis::SequenceType::kList ? "list" : "tuple", items}};
  }

  absl::StatusOr<Json> MakeTensor(Value value) {
    const analysis::TensorType type = analysis::TensorType::Of(values_, value);
    if (!type.dtype || !type.ranked) return Refuse(value, "needs a dtype and a shape");
    const DType dtype = *type.dtype;
    std::vector<int64_t> shape;
    int64_t count = 1;
    for (const analysis::Dim dim : type.shape) {
      const int64_t size = dim.constant().value_or(-1);
      if (size < 0) return Refuse(value, "needs a number for each size");
      if (size > kMaxElements || (count *= size) > kMaxElements)
        return Refuse(value, "is too large");
      shape.push_back(size);
    }
    ASSIGN_OR_RETURN(const std::optional<Range> range,
                     ParseRange(tensors_ < ranges_.size() ? ranges_[tensors_] : "", dtype));
    const std::string name = absl::StrCat("inputs/", tensors_++);
    if (IsComplex(dtype)) count *= 2;
    const Range ends = range.value_or(Range());
    const std::string bytes =
        IsWhole(dtype) ? Draw(count, std::uniform_int_distribution<int64_t>(
                                         std::llround(ends.low), std::llround(ends.high) - 1))
        : range        ? Draw(count, std::uniform_real_distribution<double>(ends.low, ends.high))
                       : Draw(count, std::normal_distribution<double>());
    RETURN_IF_ERROR(workspace_.Write(name, bytes));
    return Json{{"tensor",
                 {{"dtype", DTypeName(dtype)},
                  {"shape", shape},
                  {"layout", IsWhole(dtype) ? "i8" : (IsComplex(dtype) ? "c16" : "f8")},
                  {"file", workspace_.Path(name)}}}};
  }

  template <typename Distribution>
  std::string Draw(int64_t count, Distribution distribution) {
    std::vector<typename Distribution::result_type> numbers(count);
    std::ranges::generate(numbers, [&] { return distribution(engine_); });
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])};
  }

  analysis::ValueTable& values_;
  std::vector<std::string_view> ranges_;
  std::mt19937_64 engine_;
  const Workspace& workspace_;
  size_t tensors_ = 0;
};

}  // namespace

absl::StatusOr<Json> MakeInputs(std::string_view inputs, std::string_view ranges, uint32_t seed,
                                const Workspace& workspace) {
  analysis::ValueTable values;
  ASSIGN_OR_RETURN(const std::vector<analysis::Input> parsed,
                   analysis::ParseInputs(values, inputs));
  Maker maker(values, ranges, seed, workspace);
  Json arguments = {{"positional", Json::array()}, {"keywords", Json::object()}};
  for (const analysis::Input& input : parsed) {
    ASSIGN_OR_RETURN(Json made, maker.Make(input.value));
    if (input.keyword.text().empty()) {
      arguments["positional"].push_back(std::move(made));
    } else {
      arguments["keywords"][std::string(input.keyword.text())] = std::move(made);
    }
  }
  if (maker.has_unused_ranges()) {
    return absl::InvalidArgumentError("--ranges has more entries than --inputs has tensors");
  }
  return arguments;
}

}  // namespace sporeport::verify

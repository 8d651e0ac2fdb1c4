// The checks that need the options, or the values that were inferred.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/tensor_type.h"
#include "backend/acl/preflight/calls.h"
#include "backend/acl/preflight/checks.h"
#include "core/one_of.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using analysis::Dim;
using analysis::Evaluation;
using analysis::TensorType;
using analysis::Value;
using analysis::ValueKind;
using analysis::ValueTable;

constexpr double kMaxFloat16 = 65504;

bool IsKnownChip(std::string_view chip) {
  return IsOneOf(chip, {"Ascend310", "Ascend310P3", "Ascend310B1", "Ascend910B1", "Ascend910B2",
                        "Ascend910B3", "Ascend910B4"}) ||
         (chip.starts_with("Ascend910_93") && chip.size() == std::strlen("Ascend910_93xx"));
}

// Ascend310B is the chip of the Atlas 200I and 500 A2.
bool NeedsFixedShapes(std::string_view chip) {
  return chip == "Ascend310" || chip.starts_with("Ascend310B");
}

bool IsTensor(const ValueTable& values, Value value) {
  return values.kind(value) == ValueKind::kTensor || values.kind(value) == ValueKind::kReference;
}

// Whether a value is such a tensor, or a sequence with one in it.
bool HasTensor(ValueTable& values, Value value, bool (*test)(const TensorType&)) {
  if (IsTensor(values, value)) return test(TensorType::Of(values, value));
  return (values.kind(value) == ValueKind::kSequence || values.kind(value) == ValueKind::kUnion) &&
         std::ranges::any_of(values.parts(value),
                             [&](Value part) { return HasTensor(values, part, test); });
}

bool IsUnfixed(const TensorType& type) {
  return !type.ranked || !std::ranges::all_of(type.shape, &Dim::is_constant);
}
bool IsEmpty(const TensorType& type) { return std::ranges::count(type.shape, Dim(0)) > 0; }

// The calls that give such a tensor and take none: the others only pass the trouble on. Unknown
// values have been reported for another reason.
std::vector<CallView> FirstToGive(const ir::Program& program, ValueTable& values,
                                  const Evaluation& evaluation, bool (*test)(const TensorType&)) {
  const auto gives = [&](ir::NodeId id) { return HasTensor(values, evaluation.value(id), test); };
  const auto passes_on = [&](ir::NodeId id) {
    return values.kind(evaluation.value(id)) == ValueKind::kUnknown ||
           (program.node(id).kind == ir::NodeKind::kCall && gives(id));
  };
  std::vector<CallView> calls;
  for (const CallView& call : AllCalls(program)) {
    if (gives(call.id) && std::ranges::none_of(program.arguments(call.id), passes_on)) {
      calls.push_back(call);
    }
  }
  return calls;
}

std::string UnfixedCause(const CallView& call) {
  return absl::StrCat("the shape of the result of ",
                      call.op().empty() ? "a branch or a loop" : call.op(),
                      " is not fixed by the shapes of the inputs");
}

void CheckEmptyTensors(const ir::Program& program, ValueTable& values, const Evaluation& evaluation,
                       std::string_view where, PreflightReport& report) {
  for (const CallView& call : FirstToGive(program, values, evaluation, IsEmpty)) {
    // The result of this one holds its constants, which may be empty.
    if (call.op() == "MakeTuple") continue;
    report.Add(FindingCode::kZeroDimension, call.path(),
               absl::StrCat("a tensor that is not a constant has a dimension of 0", where));
  }
}

// Gives the tensors and scalars in an input the profile's next shapes, and counts them in `used`.
Value InProfile(ValueTable& values, Value input, const Profile& profile, size_t& used) {
  if (values.kind(input) == ValueKind::kNone) return input;
  if (values.kind(input) == ValueKind::kSequence) {
    analysis::Sequence sequence = values.sequence(input);
    std::vector<Value> items(sequence.items.begin(), sequence.items.end());
    for (Value& item : items) item = InProfile(values, item, profile, used);
    sequence.items = items;
    return values.MakeSequence(sequence);
  }
  const size_t index = used++;
  if (index >= profile.shapes.size() || !IsTensor(values, input)) return input;
  const analysis::Shape shape(profile.shapes[index].begin(), profile.shapes[index].end());
  return TensorType(values.dtype(input), shape).ToValue(values);
}

void CheckEffects(const NormalForm& form, PreflightReport& report) {
  for (const DroppedEffect& effect : form.dropped_effects) {
    switch (effect.kind) {
      case DroppedEffect::Kind::kWeightUpdate:
        report.Add(
            FindingCode::kWeightUpdate, effect.path,
            absl::StrCat(effect.primitive, " changes a weight, but every run of the prepared ",
                         "model starts from the exported weights"));
        break;
      case DroppedEffect::Kind::kInputUpdate:
        report.Add(FindingCode::kInputUpdate, effect.path,
                   absl::StrCat(effect.primitive, " changes the input '", effect.target,
                                "', but the prepared model leaves the caller's tensor alone"));
        break;
      case DroppedEffect::Kind::kPrint:
        report.Add(FindingCode::kPrint, effect.path, "the prepared model prints nothing");
        break;
      case DroppedEffect::Kind::kCheck:
        report.Add(FindingCode::kRemovedCheck, effect.path,
                   "the model raises an error for some inputs, and the prepared one goes on");
        break;
    }
  }
}

void CheckConvolution(const CallView& call, ValueTable& values, const Evaluation& evaluation,
                      PreflightReport& report) {
  const bool has_attributes = IsOneOf(call.op(), {"Conv2D", "Conv3D"});
  if (!has_attributes &&
      !IsOneOf(call.op(), {"Conv1DExt", "Conv2DExt", "Conv3DExt", "Conv1DPadding", "Conv2DPadding",
                           "Conv3DPadding", "Convolution", "ConvolutionStr"})) {
    return;
  }
  const ir::LiteralTable& literals = call.program.literals();
  const auto check = [&](std::string_view what, std::optional<int64_t> size, int64_t limit) {
    if (size && *size > limit) {
      report.Add(FindingCode::kConvolutionLimit, call.path(),
                 absl::StrCat("a convolution's ", what, " is over the limit of ", limit));
    }
  };
  const auto check_setting = [&](std::string_view what, std::string_view attribute, size_t index,
                                 int64_t limit) {
    const ir::LiteralId setting = has_attributes ? call.Attribute(attribute) : call.Setting(index);
    int64_t largest = literals.AsInt(setting).value_or(0);
    const auto items = literals.AsItems(setting).value_or(std::span<const ir::LiteralId>());
    for (const ir::LiteralId item : items)
      largest = std::max(largest, literals.AsInt(item).value_or(0));
    check(what, largest, limit);
  };
  const bool is_3d = call.op() == "Conv3D";
  check_setting("stride", is_3d ? "strides" : "stride", 3, 63);
  check_setting("padding", "pad_list", 4, 255);
  check_setting("dilation", is_3d ? "dilations" : "dilation", 5, 255);
  const auto arguments = call.program.arguments(call.id);
  if (arguments.size() < 2) return;
  const TensorType weight = TensorType::Of(values, evaluation.value(arguments[1]));
  int64_t kernel = 0;
  for (int64_t axis = 2; axis < weight.rank(); ++axis) {
    kernel = std::max(kernel, weight[axis].constant().value_or(0));
  }
  check("kernel", kernel, 255);
}

// Only the first operand counts, since later ones of these types are mostly indices.
void CheckIntegerOperand(const CallView& call, ValueTable& values, const Evaluation& evaluation,
                         PreflightReport& report) {
  const auto arguments = call.program.arguments(call.id);
  if (call.op().empty() || arguments.empty() ||
      IsOneOf(call.op(), {"Cast", "Shape", "TensorShape", "MakeTuple", "make_list", "Reshape",
                          "ExpandDims", "Squeeze", "Identity", "Embedding", "OneHot", "OneHotExt",
                          "Switch", "switch_layer", "TensorToScalar", "TensorToTuple"})) {
    return;
  }
  const Value operand = evaluation.value(arguments[0]);
  if (!IsTensor(values, operand)) return;
  const std::optional<DType> dtype = values.dtype(operand);
  if (dtype != DType::kInt64 && dtype != DType::kUint8) return;
  report.Add(FindingCode::kIntegerOperand, call.path(),
             absl::StrCat(call.op(), " computes on ", DTypeName(*dtype),
                          ", which some Ascend kernels refuse or leave to the slower AI CPU"));
}

// An infinity stays what it is.
bool Overflows(double value) { return std::abs(value) > kMaxFloat16 && std::isfinite(value); }

template <typename Float>
bool AnyOverflows(std::string_view bytes) {
  for (size_t offset = 0; offset + sizeof(Float) <= bytes.size(); offset += sizeof(Float)) {
    Float value;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    if (Overflows(value)) return true;
  }
  return false;
}

bool OverflowsFloat16(const ir::LiteralTable& literals, ir::LiteralId id) {
  const ir::TensorData* const tensor = literals.AsTensor(id);
  if (tensor == nullptr) return Overflows(literals.AsFloat(id).value_or(0));
  return (tensor->dtype == DType::kFloat32 && AnyOverflows<float>(tensor->bytes)) ||
         (tensor->dtype == DType::kFloat64 && AnyOverflows<double>(tensor->bytes));
}

void CheckFloat16Range(const ir::Program& program, PreflightReport& report) {
  absl::flat_hash_set<ir::NodeId> seen;
  for (const CallView& call : AllCalls(program)) {
    for (const ir::NodeId id : program.arguments(call.id)) {
      const ir::Node& node = program.node(id);
      if (!seen.insert(id).second || !OverflowsFloat16(program.literals(), node.literal)) continue;
      const bool is_weight = node.kind == ir::NodeKind::kWeight;
      report.Add(
          FindingCode::kFloat16Overflow,
          is_weight ? std::string(node.origin.name.text()) : call.path(),
          absl::StrCat(is_weight ? "a weight" : "a constant", " has values too large for float16"));
    }
  }
}

}  // namespace

void CheckOptions(const AtcOptions& options, PreflightReport& report) {
  if (!IsKnownChip(options.soc_version)) {
    report.Add(FindingCode::kUnknownChip, "",
               absl::StrCat(options.soc_version, " is not among the chips that Sporeport knows"));
  }
  if (options.profile_kind == ProfileKind::kNone && NeedsFixedShapes(options.soc_version)) {
    for (const InputShape& input : options.inputs) {
      if (input.is_fixed()) continue;
      report.Add(FindingCode::kDynamicShape, input.name,
                 absl::StrCat(options.soc_version, " takes a dynamic input only with profiles"));
    }
  }
  if (options.LosesPrecision()) {
    report.Add(FindingCode::kReducedPrecision, "",
               absl::StrCat(options.PrecisionFlag(), " lets float32 operators run in 16 bits"));
  }
}

void CheckNormalForm(const NormalForm& form, ValueTable& values, const AtcOptions& options,
                     PreflightReport& report) {
  CheckEffects(form, report);
  for (const CallView& call : AllCalls(form.program)) {
    CheckConvolution(call, values, form.evaluation, report);
    CheckIntegerOperand(call, values, form.evaluation, report);
  }
  CheckEmptyTensors(form.program, values, form.evaluation, "", report);
  if (NeedsFixedShapes(options.soc_version) &&
      std::ranges::all_of(options.inputs, &InputShape::is_fixed)) {
    for (const CallView& call : FirstToGive(form.program, values, form.evaluation, IsUnfixed)) {
      report.Add(FindingCode::kDynamicShape, call.path(), UnfixedCause(call));
    }
  }
  if (options.AllowsFloat16()) CheckFloat16Range(form.program, report);
}

absl::Status CheckProfiles(const NormalForm& form, ValueTable& values, const AtcOptions& options,
                           PreflightReport& report) {
  const ir::Program& program = form.program;
  const std::vector<ir::NodeId>& parameters = program.graph(program.entry()).parameters;
  absl::flat_hash_set<ir::NodeId> unfixed;
  for (const Profile& profile : Profiles(options)) {
    std::vector<Value> inputs;
    inputs.reserve(parameters.size());
    size_t used = 0;
    for (const ir::NodeId parameter : parameters) {
      inputs.push_back(InProfile(values, form.evaluation.value(parameter), profile, used));
    }
    if (used != profile.shapes.size()) {
      return absl::InvalidArgumentError("profiles need one shape for each input of the model");
    }
    ASSIGN_OR_RETURN(const Evaluation evaluation, analysis::Evaluate(program, values, inputs));
    const std::string where = absl::StrCat(" with ", profile.label);
    for (const auto& [node, error] : evaluation.errors) {
      const CallView call{program, node};
      report.Add(FindingCode::kProfileShapeError, call.path(),
                 absl::StrCat(call.op(), " fails", where, ": ", error.message));
    }
    // After an error, the shapes that follow mean nothing.
    if (!evaluation.errors.empty()) continue;
    CheckEmptyTensors(program, values, evaluation, where, report);
    for (const CallView& call : FirstToGive(program, values, evaluation, IsUnfixed)) {
      if (!unfixed.insert(call.id).second) continue;
      report.Add(FindingCode::kProfileNotFixed, call.path(), UnfixedCause(call));
    }
  }
  return absl::OkStatus();
}

}  // namespace sporeport::acl

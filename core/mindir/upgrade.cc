#include "core/mindir/upgrade.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/mindir/codes.h"

namespace sporeport::mindir {
namespace {

using ir::LiteralId;

constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"FastGelu", "FastGeLU"},
    {"GatherV2", "Gather"},
    {"Gelu", "GeLU"},
    {"Pack", "Stack"},
    {"TensorAdd", "Add"},
    {"Unpack", "Unstack"},
    {"make_tuple", "MakeTuple"},
    {"tuple_getitem", "TupleGetItem"},
});

struct Signature {
  std::string_view name;
  size_t operand_count;
  // The attributes, in the order of the arguments that replace them. Early versions lack those that
  // end in "?", which are then false, and those that end in "#", which are then 0.
  std::string_view settings;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"ArgMaxWithValue", 1, "axis keep_dims"},
    {"ArgMinWithValue", 1, "axis keep_dims"},
    {"Argmax", 1, "axis output_type"},
    {"Argmin", 1, "axis output_type"},
    {"AvgPool", 1, "kernel_size strides pad_mode format#"},
    {"BatchMatMul", 2, "transpose_a transpose_b"},
    {"BatchNorm", 5, "is_training epsilon momentum format#"},
    {"BiasAdd", 2, "format#"},
    {"BroadcastTo", 1, "shape"},
    {"CeLU", 1, "alpha"},
    {"Concat", 1, "axis"},
    {"CumProd", 2, "exclusive reverse"},
    {"CumSum", 2, "exclusive reverse"},
    {"Dropout", 1, "keep_prob Seed0# Seed1#"},
    {"Elu", 1, "alpha"},
    {"GLU", 1, "axis"},
    {"Gather", 3, "batch_dims#"},
    {"HShrink", 1, "lambd"},
    {"LayerNorm", 3, "begin_norm_axis begin_params_axis epsilon"},
    {"LogSoftmax", 1, "axis"},
    {"MatMul", 2, "transpose_a transpose_b"},
    {"OneHot", 4, "axis"},
    {"Range", 3, "maxlen"},
    {"ReduceAll", 2, "keep_dims"},
    {"ReduceAny", 2, "keep_dims"},
    {"ReduceMax", 2, "keep_dims"},
    {"ReduceMean", 2, "keep_dims"},
    {"ReduceMin", 2, "keep_dims"},
    {"ReduceProd", 2, "keep_dims"},
    {"ReduceSum", 2, "keep_dims skip_mode?"},
    {"ResizeBilinearV2", 2, "align_corners half_pixel_centers?"},
    {"ResizeNearestNeighbor", 1, "size align_corners half_pixel_centers?"},
    {"ResizeNearestNeighborV2", 2, "align_corners half_pixel_centers?"},
    {"ReverseV2", 1, "axis"},
    {"SoftShrink", 1, "lambd"},
    {"Softmax", 1, "axis"},
    {"Split", 1, "axis output_num"},
    {"Squeeze", 1, "axis"},
    {"StridedSlice", 4, "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask"},
    {"Triu", 1, "diagonal"},
});

// An argument spells modes and dtypes as numbers, and a window with its two spatial sizes only.
LiteralId ToArgument(ir::LiteralTable& literals, std::string_view setting, LiteralId value,
                     bool is_channels_last = false) {
  if (literals.kind(value) == ir::LiteralKind::kDtype) {
    return literals.Int(OperandCode(*literals.dtype(value)));
  }
  if (setting == "pad_mode") {
    const std::optional<PadMode> mode = AsPadMode(literals, value);
    return mode ? literals.Int(ir::Index(*mode)) : LiteralId::kAbsent;
  }
  if (const std::optional<Name> format = literals.AsString(value); format && setting == "format") {
    if (*format == "NCHW" || *format == "NCDHW") return literals.Int(0);
    return *format == "NHWC" ? literals.Int(1) : LiteralId::kAbsent;
  }
  const auto items = literals.AsItems(value);
  if (!items) return value;
  std::vector<LiteralId> kept(items->begin(), items->end());
  if (kept.size() == 4 && (setting == "kernel_size" || setting == "strides")) {
    // Channels-last windows are (1, h, w, 1), and all others (1, 1, h, w).
    const auto first = kept.begin() + (is_channels_last ? 1 : 2);
    kept = std::vector(first, first + 2);
  }
  return literals.Collection(ir::LiteralKind::kTuple, kept);
}

}  // namespace

std::string_view PresentOperatorName(std::string_view name) {
  for (const auto& [former, present] : kRenamed) {
    if (name == former) return present;
  }
  return name;
}

absl::Status UpgradeCall(ir::Program& program, ir::NodeId call) {
  const ir::Primitive* const called = program.CalledPrimitive(call);
  if (called == nullptr || called->is_function) return absl::OkStatus();
  ir::LiteralTable& literals = program.literals();
  std::vector arguments(program.arguments(call).begin(), program.arguments(call).end());
  if (called->name == "Cast" && arguments.size() == 2) {
    const LiteralId dtype = program.node(arguments[1]).literal;
    if (program.node(arguments[1]).kind == ir::NodeKind::kConstant) {
      arguments[1] = program.Constant(ToArgument(literals, "dtype", dtype));
    }
    program.SetArguments(call, arguments);
    return absl::OkStatus();
  }

  const auto signature = std::ranges::find(kSignatures, called->name.text(), &Signature::name);
  if (signature == kSignatures.end()) return absl::OkStatus();
  const bool takes_state = literals.AsBool(called->Find(Name("side_effect_mem"))).value_or(false);
  if (arguments.size() > signature->operand_count + (takes_state ? 1 : 0)) return absl::OkStatus();
  if (arguments.size() < signature->operand_count) {
    return absl::DataLossError(absl::StrCat(called->name, " has too few arguments"));
  }

  ir::Primitive primitive = *called;
  primitive.is_function = true;
  LiteralId format = primitive.Find(Name("format"));
  if (format == LiteralId::kAbsent) format = primitive.Find(Name("data_format"));
  const bool is_channels_last = literals.AsInt(ToArgument(literals, "format", format)) == 1;
  std::vector<ir::NodeId> settings;
  for (std::string_view setting : absl::StrSplit(signature->settings, ' ')) {
    const LiteralId fallback = absl::ConsumeSuffix(&setting, "?")   ? literals.Bool(false)
                               : absl::ConsumeSuffix(&setting, "#") ? literals.Int(0)
                                                                    : LiteralId::kAbsent;
    LiteralId value = setting == "format" ? format : primitive.Find(Name(setting));
    value = value == LiteralId::kAbsent ? fallback
                                        : ToArgument(literals, setting, value, is_channels_last);
    if (value == LiteralId::kAbsent) {
      return absl::DataLossError(
          absl::StrCat(primitive.name, " has no valid attribute '", setting, "'"));
    }
    settings.push_back(program.Constant(value));
    std::erase_if(primitive.attributes, [&](const auto& each) { return each.name == setting; });
  }
  arguments.insert(arguments.begin() + static_cast<ptrdiff_t>(signature->operand_count),
                   settings.begin(), settings.end());
  program.SetArguments(call, arguments);
  const ir::NodeId callee = program.Constant(literals.AddPrimitive(std::move(primitive)));
  program.node(call).callee = callee;
  return absl::OkStatus();
}

}  // namespace sporeport::mindir

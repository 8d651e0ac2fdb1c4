// MindSpore's layers and primitives. Each holds its constructor's arguments and its weights as
// attributes, which a function of `mindspore.ops` then takes for its parameters.

#include <algorithm>

#include "absl/strings/str_split.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/containers.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret::torch {
namespace {

Object* Self(Call& call) { return call["self"].object(); }

void AddWeight(Call& call, std::string_view name, const Shape& shape) {
  const TensorType type(call.DTypeOr(DType::kFloat32), shape);
  const TensorType known = call.gave_up() ? TensorType(type.dtype) : type;
  Register(call.machine, Self(call), Role::kParameter, Ref::Str(name),
           call.machine.NewTensor(ClassesOf(call.machine).parameter,
                                  known.ToValue(call.machine.values())));
}

void AddBias(Call& call) {
  call.machine.SetField(Self(call), PY_NAME("bias"), Ref::None());
  if (call.Flag("has_bias")) AddWeight(call, "bias", {call.Size("out_channels")});
}

// Keeps the arguments, and is all that a class without weights needs.
Ref Keep(Call& call) {
  if (AsLayer(call["self"]) != nullptr) Initialize(call.machine, Self(call), false);
  for (const Signature::Parameter& parameter : call.parameters().subspan(1)) {
    call.machine.SetField(Self(call), parameter.spellings[0], call[parameter.name].Or(Ref::None()));
  }
  return Ref::None();
}

Ref Convolution(Call& call) {
  Keep(call);
  const int64_t rank = call.SpatialRank();
  Shape kernel = call.Sizes("kernel_size");
  if (kernel.size() == 1) kernel.resize(rank, Dim(kernel[0]));
  if (rank == 1) kernel.insert(kernel.begin(), 1);
  call.machine.SetField(Self(call), PY_NAME("kernel_size"), ShapeValue(call.machine, {{}, kernel}));
  Dim first = call.Size("out_channels");
  Dim second = call.Size("in_channels");
  if (call.op().ends_with("transpose")) std::swap(first, second);
  kernel.insert(kernel.begin(), {first, FloorDiv(second, call.Size("group"))});
  AddWeight(call, "weight", kernel);
  AddBias(call);
  return Ref::None();
}

Ref Dense(Call& call) {
  Keep(call);
  AddWeight(call, "weight", {call.Size("out_channels"), call.Size("in_channels")});
  AddBias(call);
  return Ref::None();
}

Ref Norm(Call& call) {
  Keep(call);
  const Shape shape = call.Sizes(call.op() == "batch_norm"   ? "num_features"
                                 : call.op() == "group_norm" ? "num_channels"
                                                             : "normalized_shape");
  AddWeight(call, "gamma", shape);
  AddWeight(call, "beta", shape);
  if (call.op() != "batch_norm") return Ref::None();
  for (const std::string_view name : {"moving_mean", "moving_variance"}) {
    AddWeight(call, name, shape);
    // They are Parameters that count as buffers.
    const Ref statistic = OwnAttribute(call.machine, Self(call), Name(name));
    Register(call.machine, Self(call), Role::kBuffer, Ref::Str(name), statistic);
  }
  return Ref::None();
}

Ref Embedding(Call& call) {
  Keep(call);
  AddWeight(call, "embedding_table", {call.Size("vocab_size"), call.Size("embedding_size")});
  return Ref::None();
}

Ref PRelu(Call& call) {
  Keep(call);
  AddWeight(call, "w", {call.Size("channel")});
  return Ref::None();
}

// Each name is a class, a colon and its function. The parameters are the constructor's.
constexpr Binding kLayers[] = {
    {kOps, "Conv1d:conv1d Conv2d:conv2d Conv3d:conv3d",
     "self in_channels out_channels kernel_size stride=1 pad_mode=same padding=0 dilation=1 "
     "group=1 has_bias=False "
     "weight_init bias_init data_format dtype",
     Convolution},
    {kOps, "Conv1dTranspose:conv1d_transpose",
     "self in_channels out_channels kernel_size stride=1 pad_mode=same padding=0 dilation=1 "
     "group=1 has_bias=False "
     "weight_init bias_init dtype",
     Convolution},
    {kOps, "Conv2dTranspose:conv2d_transpose",
     "self in_channels out_channels kernel_size stride=1 pad_mode=same padding=0 output_padding=0 "
     "dilation=1 group=1 "
     "has_bias=False weight_init bias_init dtype",
     Convolution},
    {kOps, "Conv3dTranspose:conv3d_transpose",
     "self in_channels out_channels kernel_size stride=1 pad_mode=same padding=0 dilation=1 "
     "group=1 output_padding=0 "
     "has_bias=False weight_init bias_init data_format dtype",
     Convolution},
    {kOps, "Dense:dense",
     "self in_channels out_channels weight_init bias_init has_bias=True activation dtype", Dense},
    {kOps,
     "BatchNorm1d:batch_norm BatchNorm2d:batch_norm BatchNorm3d:batch_norm "
     "SyncBatchNorm:batch_norm",
     "self num_features eps momentum affine=True gamma_init beta_init moving_mean_init "
     "moving_var_init "
     "use_batch_statistics data_format dtype",
     Norm},
    {kOps, "GroupNorm:group_norm",
     "self num_groups num_channels eps affine=True gamma_init beta_init dtype", Norm},
    {kOps, "LayerNorm:layer_norm_from_axis",
     "self normalized_shape begin_norm_axis=-1 begin_params_axis=-1 gamma_init beta_init epsilon "
     "dtype",
     Norm},
    {kOps, "Embedding:embedding",
     "self vocab_size embedding_size use_one_hot embedding_table dtype padding_idx", Embedding},
    {kOps, "PReLU:prelu", "self channel=1 w", PRelu},
    {kOps,
     "ReLU:relu ReLU6:relu6 LeakyReLU:leaky_relu ELU:elu CELU:celu SeLU:selu SiLU:silu Mish:mish "
     "Tanh:tanh "
     "Sigmoid:sigmoid LogSigmoid:logsigmoid HSwish:hardswish HSigmoid:hardsigmoid "
     "Softsign:softsign "
     "FastGelu:fast_gelu Identity:identity",
     "self alpha", Keep},
    {kOps, "GELU:gelu", "self approximate", Keep},
    {kOps, "Hardtanh:hardtanh", "self min_val max_val", Keep},
    {kOps, "Softmax:softmax LogSoftmax:log_softmax GLU:glu", "self axis=-1", Keep},
    {kOps, "Dropout:dropout", "self keep_prob p dtype", Keep},
    {kOps, "Dropout1d:dropout1d Dropout2d:dropout2d Dropout3d:dropout3d", "self p", Keep},
    {kOps, "Flatten:flatten", "self start_dim=1 end_dim=-1", Keep},
    {kOps, "MaxPool1d:max_pool1d MaxPool2d:max_pool2d MaxPool3d:max_pool3d",
     "self kernel_size=1 stride=1 pad_mode=valid padding=0 dilation=1 return_indices=False "
     "ceil_mode=False data_format",
     Keep},
    {kOps, "AvgPool1d:avg_pool1d AvgPool2d:avg_pool2d AvgPool3d:avg_pool3d",
     "self kernel_size=1 stride=1 pad_mode=valid padding=0 ceil_mode=False count_include_pad "
     "divisor_override data_format",
     Keep},
    {kOps,
     "AdaptiveAvgPool1d:adaptive_avg_pool1d AdaptiveAvgPool2d:adaptive_avg_pool2d "
     "AdaptiveAvgPool3d:adaptive_avg_pool3d "
     "AdaptiveMaxPool1d:adaptive_max_pool1d AdaptiveMaxPool2d:adaptive_max_pool2d "
     "AdaptiveMaxPool3d:adaptive_max_pool3d",
     "self output_size return_indices=False", Keep},
    {kOps, "ZeroPad2d:pad2d ConstantPad1d:pad1d ConstantPad2d:pad2d ConstantPad3d:pad3d",
     "self padding value", Keep},
    {kOps, "ReflectionPad1d:pad1d ReflectionPad2d:pad2d ReflectionPad3d:pad3d",
     "self padding mode=reflect", Keep},
    {kOps, "ReplicationPad1d:pad1d ReplicationPad2d:pad2d ReplicationPad3d:pad3d",
     "self padding mode=replicate", Keep},
    {kOps, "Pad:pad_axes", "self paddings mode", Keep},
    {kOps, "Upsample:interpolate",
     "self size scale_factor mode=nearest align_corners recompute_scale_factor", Keep},
    {kOps, "PixelShuffle:pixel_shuffle", "self upscale_factor", Keep},
    {kOps, "PixelUnshuffle:pixel_unshuffle", "self downscale_factor", Keep},
    {kOps, "ChannelShuffle:channel_shuffle", "self groups", Keep},
    {kOps, "Unfold:extract_patches", "self ksizes strides rates padding=valid", Keep},
    {kOps, "MSELoss:mse_loss L1Loss:l1_loss", "self reduction=mean", Keep},
    {kOps, "SmoothL1Loss:smooth_l1_loss", "self beta reduction=none", Keep},
    {kOps, "BCELoss:binary_cross_entropy", "self weight reduction=mean", Keep},
    {kOps, "BCEWithLogitsLoss:binary_cross_entropy_with_logits",
     "self reduction=mean weight pos_weight", Keep},
    {kOps, "CrossEntropyLoss:cross_entropy NLLLoss:nll_loss",
     "self weight ignore_index reduction=mean label_smoothing", Keep},
};

constexpr Binding kPrimitives[] = {
    {kOps,
     "Abs:abs Add:add AddN:addn Cast:cast Complex:complex_from_parts Cos:cos Div:div Equal:equal "
     "Erf:erf Exp:exp "
     "ExpandDims:expand_dims Fill:fill Flatten:flatten Floor:floor FloorDiv:floor_divide "
     "Gather:gather "
     "GatherD:gather_elements GeLU:gelu Greater:greater HSigmoid:hardsigmoid HSwish:hardswish "
     "Identity:identity "
     "Less:less Log:log Maximum:maximum Minimum:minimum Mul:mul Neg:neg Ones:ones "
     "OnesLike:ones_like Pow:pow "
     "Rank:rank RealDiv:div ReLU:relu ReLU6:relu6 Reshape:reshape Rsqrt:rsqrt Select:select "
     "Shape:shape "
     "Sigmoid:sigmoid Sin:sin Size:size Slice:slice Sqrt:sqrt Square:square Sub:sub Tanh:tanh "
     "Tile:tile "
     "Transpose:transpose Zeros:zeros ZerosLike:zeros_like",
     "self", Keep},
    {kOps, "MatMul:matmul BatchMatMul:matmul", "self transpose_a transpose_b", Keep},
    {kOps, "Concat:cat Stack:stack Unstack:unstack L2Normalize:l2_normalize", "self axis=0 epsilon",
     Keep},
    {kOps, "Softmax:softmax LogSoftmax:log_softmax OneHot:one_hot Sort:sort",
     "self axis=-1 descending", Keep},
    {kOps, "Squeeze:squeeze", "self axis", Keep},
    {kOps, "Split:split_evenly", "self axis=0 output_num=1", Keep},
    {kOps,
     "ReduceMean:reduce_mean ReduceSum:reduce_sum ReduceMax:reduce_max ReduceMin:reduce_min "
     "ReduceProd:reduce_prod",
     "self keep_dims", Keep},
    {kOps, "LayerNorm:layer_norm_from_axis", "self begin_norm_axis=1 begin_params_axis=1 epsilon",
     Keep},
    {kOps, "TopK:topk", "self sorted", Keep},
    {kOps, "LpNorm:norm", "self axis p keep_dims epsilon", Keep},
    {kOps, "BroadcastTo:broadcast_to", "self shape", Keep},
    {kOps, "Pad:pad_axes", "self paddings", Keep},
    {kOps, "ResizeNearestNeighbor:interpolate ResizeBilinear:interpolate",
     "self size align_corners half_pixel_centers", Keep},
};

Ref Construct(Machine& machine, const Args& args) {
  if (!args[0].is_object()) return {};
  const Ref result = Run(machine, *static_cast<const Operation*>(args.callee->data), args);
  // The arguments did not fit, so no attribute is known.
  if (result.is_unknown()) machine.MakeVague(machine.DictOf(args[0].object()));
  return {};
}

Ref NormalizeWithMoments(Machine& machine, const Args& args) {
  const Args call{args.positional, args.keywords,
                  Runtime::Of(machine).Bound(kOps, "layer_norm_from_axis")};
  return machine.NewTuple({RunWithSettings(machine, call), Ref::Unknown(), Ref::Unknown()});
}

Ref MakeClass(Machine& machine, Bindings table, std::string_view name, Class* base) {
  Runtime& runtime = Runtime::Of(machine);
  for (const Binding& binding : table) {
    for (const std::string_view word : absl::StrSplit(binding.names, ' ')) {
      const size_t colon = word.find(':');
      if (word.substr(0, colon) != name) continue;
      const std::string_view function = word.substr(colon + 1);
      Class* type = machine.NewClass(name, {base});
      machine.Define(type, "__init__",
                     machine.NewNative("__init__", Construct, {},
                                       &runtime.NewOperation(binding, function, kOps)));
      machine.Define(
          type, base->is_layer ? "construct" : "__call__",
          machine.NewNative(name, RunWithSettings, {}, runtime.Bound(kOps, function)->data));
      if (name == "LayerNorm")
        machine.Define(type, {{base->is_layer ? "layer_norm" : "__call__", NormalizeWithMoments}});
      if (!base->is_layer) return type;
      type->data = kHidesAny;
      // Subclasses call the primitives that this layer and LayerNorm hold.
      if (name == "Conv2d")
        machine.Define(type, "conv2d", machine.Field(type, PY_NAME("construct")));
      return type;
    }
  }
  return {};
}

// PyTorch's recurrent layers take the same arguments, but for one keyword.
Ref ConstructRecurrent(Machine& machine, const Args& args) {
  std::vector<Keyword> keywords(args.keywords.begin(), args.keywords.end());
  for (Keyword& keyword : keywords) {
    if (keyword.name == "has_bias") keyword.name = PY_NAME("bias");
  }
  return machine.Call(args.callee->items[0], {args.positional, keywords});
}

Ref NewLayerClass(Machine& machine, std::string_view name) {
  Runtime& runtime = Runtime::Of(machine);
  Class* cell = runtime.classes().cell;
  if (name == "Cell") return cell;
  if (name == "CellList" || name == "SequentialCell") {
    Class* type = machine.NewClass(name, {cell});
    DefineCellSequence(machine, type, name == "SequentialCell");
    return type;
  }
  if (name != "LSTM" && name != "GRU" && name != "LSTMCell" && name != "GRUCell")
    return MakeClass(machine, kLayers, name, cell);
  Class* base =
      AsClass(runtime.Callable(*rules::Catalog::Get().Find(Name(absl::StrCat("torch.nn.", name)))));
  if (base == nullptr) return {};
  Class* type = machine.NewClass(name, {base});
  machine.Define(type, "__init__",
                 machine.NewNative("__init__", ConstructRecurrent,
                                   {machine.Lookup(base, PY_NAME("__init__"))}));
  return type;
}

}  // namespace

Ref MindSporeLayer(Machine& machine, std::string_view name) {
  return Runtime::Of(machine).Once(Name(absl::StrCat("layer ", name)),
                                   [&] { return NewLayerClass(machine, name); });
}

Ref MindSporePrimitive(Machine& machine, std::string_view name) {
  return MakeClass(machine, kPrimitives, name, machine.types().object);
}

}  // namespace sporeport::interpret::torch

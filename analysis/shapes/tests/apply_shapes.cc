// Applies shape functions for pytorch_check.py. Each line of input is "operation inputs", in the
// command lines' notation. Each line of output is the result or "error CODE", and then the
// conditions, with tabs between them.

#include <bit>
#include <deque>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "analysis/notation.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/images.h"
#include "analysis/shapes/indexing.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/layout.h"
#include "analysis/shapes/losses.h"
#include "analysis/shapes/normalization.h"
#include "analysis/shapes/products.h"
#include "analysis/shapes/reductions.h"
#include "analysis/shapes/sequences.h"
#include "analysis/shapes/windows.h"

namespace sporeport::analysis::shapes {
namespace {

// Turns values into whatever a shape function's parameters are. A struct is a tuple of its fields.
class Reader {
 public:
  explicit Reader(ValueTable& values) : values_(values) {}

  template <typename T>
  auto As(Value value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(values_.payload(value));
    } else {
      return Read(value, std::type_identity<T>());
    }
  }

 private:
  template <typename T>
  using Tag = std::type_identity<T>;

  bool Is(Value value, ValueKind kind) const { return values_.kind(value) == kind; }
  template <typename... Fields>
  void Fill(Value tuple, Fields&... fields) {
    const Value* part = values_.parts(tuple).data();
    ((fields = As<Fields>(*part++)), ...);
  }

  Dim Read(Value value, Tag<Dim>) { return Dim::Of(values_, value); }
  double Read(Value value, Tag<double>) { return std::bit_cast<double>(values_.payload(value)); }
  std::string_view Read(Value value, Tag<std::string_view>) { return values_.name(value).text(); }
  TensorType Read(Value value, Tag<TensorType>) { return TensorType::Of(values_, value); }
  const TensorType* Read(Value value, Tag<const TensorType*>) {
    return Is(value, ValueKind::kNone) ? nullptr : &kept_.emplace_back(As<TensorType>(value));
  }
  template <typename T>
  std::optional<T> Read(Value value, Tag<std::optional<T>>) {
    return Is(value, ValueKind::kNone) ? std::nullopt : std::optional(As<T>(value));
  }
  template <typename T>
  std::vector<T> Read(Value value, Tag<std::span<const T>>) {
    std::vector<T> items;
    for (const Value part : values_.parts(value)) items.push_back(As<T>(part));
    return items;
  }
  Shape Read(Value value, Tag<Shape>) { return As<Dims>(value); }
  Element Read(Value value, Tag<Element>) {
    if (Is(value, ValueKind::kTensor)) return As<TensorType>(value);
    if (Is(value, ValueKind::kBool)) return Element::Number(DType::kBool);
    return Element::Number(Is(value, ValueKind::kInt) ? DType::kInt64 : DType::kFloat64);
  }
  // The tensor is taken to hold zeros, or to be a mask that selects everything.
  IndexItem Read(Value value, Tag<IndexItem>) {
    if (Is(value, ValueKind::kInt)) return As<Dim>(value);
    if (Is(value, ValueKind::kNone)) return NewAxis();
    if (Is(value, ValueKind::kString)) return Ellipsis();
    if (Is(value, ValueKind::kTensor)) {
      const TensorType type = As<TensorType>(value);
      return TensorIndex{type, type.element_count(), 0, 0};
    }
    Slice slice;
    Fill(value, slice.start, slice.stop, slice.step);
    return slice;
  }
  Window Read(Value value, Tag<Window>) {
    Window w;
    Fill(value, w.spatial_rank, w.kernel, w.stride, w.padding, w.dilation, w.output_padding,
         w.ceil_mode);
    return w;
  }
  ChannelOperands Read(Value value, Tag<ChannelOperands>) {
    ChannelOperands operands;
    Fill(value, operands.mean, operands.variance, operands.weight, operands.bias);
    return operands;
  }
  RecurrentLayer Read(Value value, Tag<RecurrentLayer>) {
    RecurrentLayer layer;
    layer.dtype = DType::kFloat32;
    Fill(value, layer.input_size, layer.hidden_size, layer.layers, layer.projection_size,
         layer.bidirectional, layer.batch_first);
    return layer;
  }
  AttentionLayer Read(Value value, Tag<AttentionLayer>) {
    AttentionLayer layer;
    layer.dtype = DType::kFloat32;
    Fill(value, layer.embed_size, layer.heads, layer.key_size, layer.value_size, layer.added_keys,
         layer.batch_first, layer.average_weights);
    return layer;
  }

  ValueTable& values_;
  std::deque<TensorType> kept_;
};

std::string Print(const TensorType& type) { return type.ToString(); }
std::string Print(const Pieces& pieces) { return pieces ? absl::StrJoin(*pieces, ";") : "?"; }
std::string Print(const RecurrentResult& r) {
  return Print(std::vector{r.output, r.hidden, r.cell});
}
std::string Print(const AttentionResult& r) { return Print(std::vector{r.output, r.weights}); }

template <typename Result, typename... Parameters>
std::string Call(Result (*function)(Check&, Parameters...), Check& check, Reader& reader,
                 const std::vector<Input>& inputs) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return Print(
        function(check, reader.As<std::remove_cvref_t<Parameters>>(inputs.at(kIndex).value)...));
  }(std::index_sequence_for<Parameters...>());
}

TensorType Assign(Check& check, const TensorType& input, std::span<const IndexItem> items,
                  const TensorType* value) {
  AssignSubscript(check, input, items, value);
  return input;
}

using Operation = std::string (*)(Check&, Reader&, const std::vector<Input>&);

template <auto kFunction>
std::string Apply(Check& check, Reader& reader, const std::vector<Input>& inputs) {
  return Call(kFunction, check, reader, inputs);
}

std::map<std::string_view, Operation> Operations() {
#define OP(name)       \
  {                    \
    #name, Apply<name> \
  }
  // clang-format off
  return {
      OP(AdaptivePool), OP(AddMatMul), OP(AffineGrid), OP(AlongAxes), OP(Assign), OP(BatchNorm),
      OP(Bilinear), OP(BinaryCrossEntropy), OP(ChannelShuffle), OP(Chunk), OP(Concat),
      OP(Convolution), OP(CrossEntropy), OP(Diag), OP(Diagonal), OP(DotProductAttention),
      OP(Einsum), OP(Elementwise), OP(ElementwiseInPlace), OP(Embedding), OP(Expand),
      OP(FixedMatMul), OP(Flatten), OP(Fold), OP(Gather), OP(GridSample), OP(GroupNorm), OP(Halve),
      OP(IndexSelect), OP(IndexUpdate), OP(InstanceNorm), OP(LayerNorm), OP(Linear), OP(MaskedFill),
      OP(MaskedSelect), OP(MatMul), OP(MaxUnpool), OP(MoveAxes), OP(MultiHeadAttention), OP(Narrow),
      OP(NegativeLogLikelihood), OP(OneHot), OP(Outer), OP(PRelu), OP(Pad), OP(PairwiseDistances),
      OP(Permute), OP(PixelShuffle), OP(PixelUnshuffle), OP(PointwiseLoss), OP(Pool), OP(Recurrent),
      OP(RecurrentCell), OP(Reduce), OP(Repeat), OP(RepeatInterleave), OP(Reshape), OP(ResizeBy),
      OP(ResizeTo), OP(Scatter), OP(Select), OP(SlidingWindows), OP(Softmax), OP(Split),
      OP(SplitAt), OP(SplitEvenly), OP(SplitSizes), OP(Squeeze), OP(SqueezeAll), OP(Stack),
      OP(Subscript), OP(SwapAxes), OP(TensorDot), OP(Tile), OP(TopK), OP(TransposedConvolution),
      OP(Unbind), OP(Unflatten), OP(Unfold), OP(Unsqueeze), OP(Where)};
  // clang-format on
#undef OP
}

void Run() {
  const std::map<std::string_view, Operation> operations = Operations();
  ValueTable values;
  for (std::string line; std::getline(std::cin, line);) {
    const std::pair<std::string_view, std::string_view> words =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    Conditions conditions;
    Check check(conditions);
    Reader reader(values);
    const std::string result =
        operations.at(words.first)(check, reader, ParseInputs(values, words.second).value());
    std::cout << (check.ok() ? result : absl::StrCat("error ", ErrorCode(check.error()->kind)));
    for (const Condition& condition : conditions.recorded()) {
      std::cout << '\t' << condition.ToString();
    }
    std::cout << '\n';
  }
}

}  // namespace
}  // namespace sporeport::analysis::shapes

int main() { sporeport::analysis::shapes::Run(); }

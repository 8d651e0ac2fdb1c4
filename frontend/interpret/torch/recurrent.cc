// Recurrent layers and multi-head attention, each as one operator, and packed sequences.

#include "analysis/shapes/layout.h"
#include "analysis/shapes/sequences.h"
#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/folding.h"
#include "frontend/interpret/torch/runtime.h"
#include "frontend/rules/catalog.h"

namespace sporeport::interpret::torch {
namespace {

// A packed sequence is (data, batch_sizes, sorted_indices, unsorted_indices). Its `batch_sizes`
// carries the lengths from which it was made, under this name.
Name LengthsField() { return PY_NAME("_lengths"); }

const Object* AsPacked(Ref value) {
  const Object* tuple = As(value, Layout::kTuple);
  return tuple != nullptr && tuple->items.size() == 4 ? tuple : nullptr;
}

Array LengthsOf(Machine& machine, const Object* packed) {
  const Ref sizes = packed->items[1];
  const Ref lengths = AsTensor(sizes) ? machine.Field(sizes.object(), LengthsField()) : Ref();
  return AsTensor(lengths) ? ReadData(machine, lengths) : Array{{DType::kInt64, {Dim()}}, {}};
}

Dim Folded(Machine& machine, std::string_view op, const Array& lengths) {
  const Contents result = FoldReduction(machine, op, lengths);
  return result ? machine.ToDim(result->front()) : Dim();
}

Ref Pack(Call& call) {
  Machine& machine = call.machine;
  TensorType type = call.Type();
  Array lengths = call.Data("lengths");
  const bool is_ranked = call.check.Rank({"input", type}, 2, analysis::kMaxRank);
  const Dim batch = is_ranked ? type[call.Flag("batch_first") ? 0 : 1] : Dim();
  call.check.HasShape({"lengths", lengths.type}, {{batch}});
  lengths.type = {DType::kInt64, {batch}};
  if (is_ranked) {
    type.shape.erase(type.shape.begin());
    type.shape[0] = Folded(machine, "sum", lengths);
  }
  Tensor* sizes = NewConstant(machine, {{DType::kInt64, {Folded(machine, "max", lengths)}}, {}});
  machine.SetField(sizes, LengthsField(), NewConstant(machine, lengths));
  const Ref order =
      call.Flag("enforce_sorted") ? Ref::None() : NewConstant(machine, {lengths.type, {}});
  const Ref kind = Runtime::Of(machine).Callable(
      *rules::Catalog::Get().Find(PY_NAME("torch.nn.utils.rnn.PackedSequence")));
  return machine.Call(kind, {call.Result(type), sizes, order, order});
}

Ref Unpack(Call& call) {
  Machine& machine = call.machine;
  const Object* packed = AsPacked(call["sequence"]);
  if (packed == nullptr)
    return machine.NewTuple(
        {call.Result({}), NewConstant(machine, {{DType::kInt64, {Dim()}}, {}})});
  const Array lengths = LengthsOf(machine, packed);
  TensorType type = TypeOf(machine, packed->items[0]);
  const Dim steps = call.Size("total_length", TypeOf(machine, packed->items[1]).element_count());
  if (!steps.is_known()) machine.Lose("the length of a padded sequence depends on data");
  if (type.rank() > 0) {
    type.shape[0] = lengths.type[0];
    type.shape.insert(type.shape.begin() + (call.Flag("batch_first") ? 1 : 0), steps);
  }
  return machine.NewTuple({call.Result(type), NewConstant(machine, lengths)});
}

Ref PadSequences(Call& call) {
  const std::vector<TensorType> types = call.Types("sequences");
  if (types.empty() || types[0].rank() == 0) return call.Result({});
  TensorType type = types[0];
  for (const TensorType& each : types)
    type.shape[0] = Max(type[0], each.rank() > 0 ? each[0] : Dim());
  type.shape.insert(type.shape.begin() + (call.Flag("batch_first") ? 0 : 1), std::ssize(types));
  return call.Result(type);
}

Ref InvertPermutation(Call& call) {
  return call["input"].is_none() || call["input"].is_unknown() ? call["input"] : SameType(call);
}

// The hidden state, and for an LSTM the cell state.
std::pair<OptionalType, OptionalType> States(Call& call, bool has_cell) {
  if (!has_cell || !call["hx"].is_given()) return {call.Optional("hx"), {}};
  const auto part = [&](int place) {
    return OptionalType{TypeOf(call.machine, call.machine.GetItem(call["hx"], Ref::Int(place)))};
  };
  return {part(0), part(1)};
}

shapes::RecurrentLayer ReadLayer(Call& call) {
  return {call.Type("weight").dtype,  call.Size("input_size"),   call.Size("hidden_size"),
          call.Size("num_layers", 1), call.Size("proj_size", 0), call.Flag("bidirectional"),
          call.Flag("batch_first")};
}

Ref Recurrent(Call& call) {
  Machine& machine = call.machine;
  const bool has_cell = call.Text("mode") == "LSTM";
  if (call.gave_up()) return Ref::Unknown();
  call.set_op(has_cell ? "lstm" : call.Text("mode") == "GRU" ? "gru" : "rnn");
  shapes::RecurrentLayer layer = ReadLayer(call);
  const Object* packed = AsPacked(call["input"]);
  TensorType input = call.Type();
  if (packed != nullptr) {
    input = TypeOf(machine, packed->items[0]);
    if (input.rank() > 0)
      input.shape.insert(input.shape.begin() + 1, LengthsOf(machine, packed).type[0]);
    layer.batch_first = false;
    // PyTorch's LSTM checks the width of a packed input only if it is given a state.
    if (has_cell && !call["hx"].is_given()) layer.input_size = Dim();
  }
  const auto [hidden, cell] = States(call, has_cell);
  shapes::RecurrentResult result = shapes::Recurrent(call.check, layer, input, hidden, cell);
  const Dim rows =
      input.rank() > 1 ? Product(std::span(input.shape).first(input.rank() - 1)) : Dim();
  const Dim directions = layer.bidirectional ? 2 : 1;
  const Dim state = layer.projection_size == 0 ? layer.hidden_size : layer.projection_size;
  const Dim widths =
      layer.input_size + (layer.layers - 1) * directions * state + layer.layers * state;
  const Dim gates = call.Type("weight").rank() > 0 ? call.Type("weight")[0] : Dim();
  if (packed == nullptr) machine.AddMultiplyAdds(rows * directions * gates * widths);
  if (packed != nullptr && result.output.rank() > 1)
    result.output.shape.erase(result.output.shape.begin() + 1);

  const TensorType types[] = {result.output, result.hidden, result.cell};
  Refs parts = call.Results(std::span(types).first(has_cell ? 3 : 2)).object()->items;
  if (packed != nullptr)
    parts[0] = machine.New(packed->type,
                           {{parts[0], packed->items[1], packed->items[2], packed->items[3]}});
  if (call["input"].is_unknown()) parts[0] = Ref::Unknown();
  return machine.NewTuple({parts[0], has_cell ? machine.NewTuple({parts[1], parts[2]}) : parts[1]});
}

Ref RecurrentStep(Call& call) {
  const bool has_cell = call.op() == "lstm_cell";
  const auto [hidden, cell] = States(call, has_cell);
  const TensorType state =
      shapes::RecurrentCell(call.check, ReadLayer(call), call.Type(), hidden, cell);
  const TensorType weight = call.Type("weight");
  if (weight.rank() == 2 && state.ranked) {
    call.machine.AddMultiplyAdds((call.Type().element_count() + state.element_count()) * weight[0]);
  }
  return has_cell ? call.Results({{state, state}}) : call.Result(state);
}

Ref Attention(Call& call) {
  Machine& machine = call.machine;
  const Ref projection = call["out_proj"];
  const shapes::AttentionLayer layer = {
      AsLayer(projection)
          ? TypeOf(machine, OwnAttribute(machine, projection.object(), PY_NAME("weight"))).dtype
          : std::nullopt,
      call.Size("embed_dim"),
      call.Size("num_heads"),
      call.Size("kdim"),
      call.Size("vdim"),
      int64_t{call.Has("bias_k")} + int64_t{call.Flag("add_zero_attn")},
      call.Flag("batch_first"),
      call.Flag("average_attn_weights")};
  const TensorType query = call.Type("query");
  const TensorType key = call.Type("key");
  const shapes::AttentionResult result =
      shapes::MultiHeadAttention(call.check, layer, query, key, call.Type("value"),
                                 call.Optional("key_padding_mask"), call.Optional("attn_mask"));
  const Dim keys = result.weights.rank() > 0 ? result.weights[-1] : Dim();
  machine.AddMultiplyAdds(2 * query.element_count() * (layer.embed_size + keys) +
                          (key.element_count() + call.Type("value").element_count()) *
                              layer.embed_size);
  const Truth needs_weights = machine.Test(call["need_weights"]);
  const Refs parts = call.Results({{result.output, result.weights}}).object()->items;
  return machine.NewTuple({parts[0], needs_weights == Truth::kTrue    ? parts[1]
                                     : needs_weights == Truth::kFalse ? Ref::None()
                                                                      : Ref::Unknown()});
}

// The parameters after the inputs are the layer's attributes.
constexpr Binding kBindings[] = {
    {kRule, "RNNBase.construct:rnn LSTM.construct:lstm",
     "input hx weight|weight_ih_l0 mode input_size hidden_size num_layers proj_size bidirectional "
     "batch_first",
     Recurrent},
    {kRule, "RNNCell.construct:rnn_cell GRUCell.construct:gru_cell LSTMCell.construct:lstm_cell",
     "input hx weight|weight_ih input_size hidden_size", RecurrentStep},
    {kRule, "MultiheadAttention.construct:multi_head_attention",
     "query key value key_padding_mask need_weights=True attn_mask average_attn_weights=True "
     "is_causal embed_dim "
     "num_heads kdim vdim bias_k add_zero_attn batch_first out_proj",
     Attention},
    {kRule, "pack_padded_sequence", "input lengths batch_first enforce_sorted=True", Pack},
    {kRule, "pad_packed_sequence", "sequence batch_first padding_value total_length", Unpack},
    {kRule, "pad_sequence", "sequences batch_first padding_value padding_side", PadSequences},
    {kRule, "invert_permutation", "input", InvertPermutation},
};

}  // namespace

Bindings RecurrentBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

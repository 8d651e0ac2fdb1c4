#include "analysis/shapes/sequences.h"

#include <utility>

#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/products.h"

namespace sporeport::analysis::shapes {
namespace {

// Checks an input against the weight that it is multiplied by.
void CheckFeatures(Check& check, Named input, std::optional<DType> dtype, Dim rows, Dim columns) {
  const TensorType weight(dtype, {rows, columns});
  check.Channels(input, input.type[-1], {"weight", weight}, columns, "features");
  check.SameDType(input, {"weight", weight});
}

// A sequence of rank 2 has no batch.
struct SequenceSizes {
  SequenceSizes(const TensorType& input, bool batch_first)
      : length(input[input.rank() == 3 && batch_first ? 1 : 0]) {
    if (input.rank() == 3) batch = input[batch_first ? 0 : 1];
  }

  // The sizes with the batch, if there is one, inserted at `place`.
  Shape Batched(Shape sizes, int place) const {
    if (batch) sizes.insert(sizes.begin() + place, *batch);
    return sizes;
  }

  Dim length;
  std::optional<Dim> batch;
};

void CheckState(Check& check, std::string_view role, const TensorType* state,
                const TensorType& expected) {
  if (state != nullptr) check.HasShape({role, *state}, expected.shape);
}

// Gives keys or values as many heads as the queries have.
TensorType ShareHeads(Check& check, const TensorType& query, Named operand) {
  if (!check.Divisible(query[-3], operand.type[-3])) {
    check.Fail(ErrorKind::kDivisibility, {{"query", query}, operand}, "the query's ", query[-3],
               " heads are not a multiple of the ", operand.role, "'s ", operand.type[-3]);
  }
  return WithSize(operand.type, operand.type.rank() - 3, query[-3]);
}

void CheckMaskDType(Check& check, Named mask) {
  check.HasDType(
      mask, [](DType dtype) { return IsBool(dtype) || IsFloating(dtype); },
      "bool or of a floating type");
}

}  // namespace

RecurrentResult Recurrent(Check& check, const RecurrentLayer& layer, const TensorType& input,
                          const TensorType* hidden, const TensorType* cell) {
  const TensorType unknown(layer.dtype);
  if (!check.Rank({"input", input}, 2, 3)) return {unknown, unknown, unknown};
  CheckFeatures(check, {"input", input}, layer.dtype, layer.hidden_size, layer.input_size);
  const SequenceSizes sizes(input, layer.batch_first);
  if (!check.AtLeast(sizes.length, 1)) {
    check.Fail(ErrorKind::kTooSmall, {{"input", input}}, "the sequence is empty");
  }
  const Dim directions = layer.bidirectional ? 2 : 1;
  const Dim states = directions * layer.layers;
  const Dim width = layer.projection_size == 0 ? layer.hidden_size : layer.projection_size;
  RecurrentResult result = {
      WithSize(input, input.rank() - 1, directions * width).WithDType(layer.dtype),
      {layer.dtype, sizes.Batched({states, width}, 1)},
      {layer.dtype, sizes.Batched({states, layer.hidden_size}, 1)}};
  CheckState(check, "hidden state", hidden, result.hidden);
  CheckState(check, "cell state", cell, result.cell);
  return result;
}

TensorType RecurrentCell(Check& check, const RecurrentLayer& layer, const TensorType& input,
                         const TensorType* hidden, const TensorType* cell) {
  if (!check.Rank({"input", input}, 1, 2)) return TensorType(layer.dtype);
  CheckFeatures(check, {"input", input}, layer.dtype, layer.hidden_size, layer.input_size);
  TensorType state = WithSize(input, input.rank() - 1, layer.hidden_size).WithDType(layer.dtype);
  // Beside an input without a batch, PyTorch lets a square state through.
  if (input.rank() == 1 && hidden != nullptr) {
    if (!hidden->ranked) return TensorType(layer.dtype);
    if (hidden->rank() == 2) state.shape.push_back(layer.hidden_size);
  }
  CheckState(check, "hidden state", hidden, state);
  CheckState(check, "cell state", cell, state);
  return state;
}

TensorType DotProductAttention(Check& check, const TensorType& query, const TensorType& key,
                               const TensorType& value, const TensorType* mask, bool grouped) {
  check.SameDType({"query", query}, {"key", key});
  check.SameDType({"query", query}, {"value", value});
  if (mask != nullptr) CheckMaskDType(check, {"mask", *mask});
  for (const Named& operand : {Named{"query", query}, {"key", key}, {"value", value}}) {
    if (!check.Rank(operand, grouped ? 3 : 2, kMaxRank) || operand.type.element_count() == 0) {
      return TensorType(query.dtype);
    }
  }
  if (!check.Equal(query[-1], key[-1])) {
    check.Fail(ErrorKind::kContraction, {{"query", query}, {"key", key}}, "the query has ",
               query[-1], " features, but the key has ", key[-1]);
  }
  const TensorType keys = grouped ? ShareHeads(check, query, {"key", key}) : key;
  TensorType scores = BroadcastLeading(check, {"query", query}, {"key", keys}, 2, 2);
  scores.shape.insert(scores.shape.end(), {query[-2], key[-2]});
  scores.dtype = query.dtype;
  if (mask != nullptr) BroadcastsTo(check, {"mask", *mask}, {"scores", scores});
  // The fused kernel does not compare the numbers of keys and values.
  const bool may_fuse = query.rank() == 4 && key.rank() == 4 && value.rank() == 4 &&
                        Equal(query[0], value[0]) != false && Equal(query[-1], value[-1]) != false;
  if (may_fuse) scores.shape.back() = value[-2];
  return MatMul(check, scores, grouped ? ShareHeads(check, query, {"value", value}) : value);
}

AttentionResult MultiHeadAttention(Check& check, const AttentionLayer& layer,
                                   const TensorType& query, const TensorType& key,
                                   const TensorType& value, const TensorType* key_padding_mask,
                                   const TensorType* mask) {
  const TensorType unknown(layer.dtype);
  if (!check.Rank({"query", query}, 2, 3)) return {unknown, unknown};
  const TensorType keys = check.WithRank({"key", key}, query.rank());
  const TensorType values = check.WithRank({"value", value}, query.rank());
  CheckFeatures(check, {"query", query}, layer.dtype, layer.embed_size, layer.embed_size);
  CheckFeatures(check, {"key", keys}, layer.dtype, layer.embed_size, layer.key_size);
  CheckFeatures(check, {"value", values}, layer.dtype, layer.embed_size, layer.value_size);
  const int64_t last = query.rank() - 1;
  if (!check.SameShape(Dims(keys.shape).first(last), Dims(values.shape).first(last))) {
    check.Fail(ErrorKind::kSizeMismatch, {{"key", key}, {"value", value}},
               "the key and the value differ before their last dimension");
  }
  const SequenceSizes target(query, layer.batch_first);
  const SequenceSizes source(keys, layer.batch_first);
  if (target.batch && !check.Equal(*target.batch, *source.batch)) {
    check.Fail(ErrorKind::kSizeMismatch, {{"query", query}, {"key", key}},
               "the batch sizes differ: ", *target.batch, " and ", *source.batch);
  }

  if (key_padding_mask != nullptr) {
    CheckMaskDType(check, {"key padding mask", *key_padding_mask});
    check.HasShape({"key padding mask", *key_padding_mask}, target.Batched({source.length}, 0));
  }
  if (mask != nullptr && check.Rank({"mask", *mask}, 2, 3)) {
    CheckMaskDType(check, {"mask", *mask});
    const Shape full = {target.batch.value_or(1) * layer.heads, target.length, source.length};
    check.HasShape({"mask", *mask}, Dims(full).last(mask->rank()));
  }
  Shape weights = {target.length, source.length + layer.added_keys};
  if (!layer.average_weights) weights.insert(weights.begin(), layer.heads);
  return {WithSize(query, last, layer.embed_size).WithDType(layer.dtype),
          {layer.dtype, target.Batched(std::move(weights), 0)}};
}

}  // namespace sporeport::analysis::shapes

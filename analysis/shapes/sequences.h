// Recurrent layers and attention. A null pointer is an operand that was left out.

#ifndef SPOREPORT_ANALYSIS_SHAPES_SEQUENCES_H_
#define SPOREPORT_ANALYSIS_SHAPES_SEQUENCES_H_

#include <cstdint>
#include <optional>

#include "analysis/shapes/check.h"

namespace sporeport::analysis::shapes {

struct RecurrentLayer {
  std::optional<DType> dtype;  // Of its weights.
  Dim input_size;
  Dim hidden_size;
  Dim layers = 1;
  Dim projection_size = 0;  // 0 for none.
  bool bidirectional = false;
  bool batch_first = false;
};
// Only an LSTM has a cell state.
struct RecurrentResult {
  TensorType output;
  TensorType hidden;
  TensorType cell;
};
RecurrentResult Recurrent(Check& check, const RecurrentLayer& layer, const TensorType& input,
                          const TensorType* hidden, const TensorType* cell);
// One step, which gives the type of each new state. It uses the layer's dtype and first two sizes.
TensorType RecurrentCell(Check& check, const RecurrentLayer& layer, const TensorType& input,
                         const TensorType* hidden, const TensorType* cell);

// With `grouped`, the keys and values may have fewer heads than the queries.
TensorType DotProductAttention(Check& check, const TensorType& query, const TensorType& key,
                               const TensorType& value, const TensorType* mask, bool grouped);

struct AttentionLayer {
  std::optional<DType> dtype;  // Of its weights.
  Dim embed_size;
  Dim heads;
  Dim key_size;
  Dim value_size;
  // One for a learned key and value, and one for those of zeros.
  int64_t added_keys = 0;
  bool batch_first = false;
  bool average_weights = true;
};
struct AttentionResult {
  TensorType output;
  TensorType weights;
};
AttentionResult MultiHeadAttention(Check& check, const AttentionLayer& layer,
                                   const TensorType& query, const TensorType& key,
                                   const TensorType& value, const TensorType* key_padding_mask,
                                   const TensorType* mask);

}  // namespace sporeport::analysis::shapes

#endif  // SPOREPORT_ANALYSIS_SHAPES_SEQUENCES_H_

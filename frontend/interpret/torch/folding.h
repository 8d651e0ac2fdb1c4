// Computing the elements of small constant tensors, from which sizes are often taken.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_FOLDING_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_FOLDING_H_

#include <span>
#include <string_view>

#include "analysis/shapes/indexing.h"
#include "frontend/interpret/torch/tensors.h"

namespace sporeport::interpret::torch {

// Each gives nothing where it does not know the operation or the operands' elements.

// Of one or two operands.
Contents FoldElementwise(Machine& machine, std::string_view op, std::span<const Array> operands,
                         const TensorType& result);
// Over all elements. With `is_running`, each partial result.
Contents FoldReduction(Machine& machine, std::string_view op, const Array& input,
                       bool is_running = false);
// For a stack, the parts have the new axis already.
Contents FoldConcat(std::span<const Array> parts, int64_t axis, const TensorType& result);
Contents FoldPermute(const Array& input, std::span<const int64_t> order);

using Places = std::optional<std::vector<int64_t>>;
// Where the elements of `type[items...]` lie, for a valid subscript without tensors.
Places PlacesOf(const TensorType& type, std::span<const analysis::shapes::IndexItem> items);
Contents Pick(const Contents& contents, const Places& places);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_FOLDING_H_

// Joining tensors, and cutting them apart.

#include "analysis/shapes/joining.h"

#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/folding.h"

namespace sporeport::interpret::torch {
namespace {

Ref Join(Call& call) {
  const Refs items = call.Items("tensors");
  const int64_t axis = call.Int("dim");
  if (call.gave_up()) return call.Result({});
  std::vector<TensorType> types;
  std::vector<Array> known;
  for (const Ref item : items) {
    types.push_back(TypeOf(call.machine, item));
    if (Contents contents = ContentsOf(item)) known.push_back({types.back(), std::move(contents)});
  }
  const TensorType type = call.op() == "stack" ? shapes::Stack(call.check, types, axis)
                                               : shapes::Concat(call.check, types, axis);
  const bool is_known = call.check.ok() && known.size() == items.size();
  return call.Result(type, is_known ? FoldConcat(known, axis, type) : Contents());
}

Ref Cut(Call& call, int64_t axis, const shapes::Pieces& pieces) {
  Machine& machine = call.machine;
  if (!pieces || call.gave_up()) {
    if (call.Finish())
      machine.Lose(absl::StrCat("the number of results of ", call.op(), " is not known"));
    return machine.NewVague(machine.types().tuple);
  }
  machine.Spend(std::ssize(*pieces));
  const Ref results = call.Results(*pieces);
  const Array input = call.Data();
  const Refs& items = results.object()->items;
  if (axis < 0) axis += input.type.rank();
  Dim start = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    Contents contents;
    if (input.contents && call.check.ok()) {
      const Dim stop = start + (call.op() == "unbind" ? 1 : (*pieces)[i][axis]);
      std::vector<shapes::IndexItem> index(axis, shapes::Slice{});
      index.emplace_back(shapes::Slice{start, stop});
      contents = Pick(input.contents, PlacesOf(input.type, index));
      start = stop;
    }
    TrackView(machine, AsTensor(items[i]), call["input"], contents);
  }
  return results;
}

bool IsOneSize(Call& call) {
  const TensorType type = call.Data("sizes").type;
  if (!type.ranked && AsSequence(call["sizes"]) == nullptr) call.GiveUp();
  return type.ranked && type.rank() == 0;
}

Ref Split(Call& call) {
  const int64_t axis = call.Int("dim");
  return Cut(call, axis,
             IsOneSize(call)
                 ? shapes::Split(call.check, call.Type(), call.Size("sizes"), axis)
                 : shapes::SplitSizes(call.check, call.Type(), call.Sizes("sizes"), axis));
}

Ref TensorSplit(Call& call) {
  const int64_t axis = call.Int("dim");
  return Cut(call, axis,
             IsOneSize(call)
                 ? shapes::SplitEvenly(call.check, call.Type(), call.Size("sizes"), axis)
                 : shapes::SplitAt(call.check, call.Type(), call.Sizes("sizes"), axis));
}

Ref Chunk(Call& call) {
  const int64_t axis = call.Int("dim");
  return Cut(call, axis, shapes::Chunk(call.check, call.Type(), call.Size("chunks"), axis));
}

Ref Unbind(Call& call) {
  const int64_t axis = call.Int("dim");
  return Cut(call, axis, shapes::Unbind(call.check, call.Type(), axis));
}

Ref AddAll(Call& call) {
  const std::vector<TensorType> types = call.Types("tensors");
  return call.Result(types.empty() ? TensorType() : types.front());
}

constexpr Binding kBindings[] = {
    {kFunctions, "cat concat:cat stack", "tensors dim|axis", Join},
    {kAll, "split split_with_sizes:split",
     "input|tensor sizes|split_size_or_sections|split_size|split_sizes dim|axis", Split},
    {kAll, "tensor_split", "input sizes|indices_or_sections|sections|indices dim|axis",
     TensorSplit},
    {kOps, "split_evenly:split", "input dim|axis sizes|output_num=1", TensorSplit},
    {kAll, "chunk", "input chunks dim|axis", Chunk},
    {kAll, "unbind unstack:unbind", "input|input_x dim|axis", Unbind},
    {kOps, "addn", "tensors", AddAll},
};

}  // namespace

Bindings JoiningBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

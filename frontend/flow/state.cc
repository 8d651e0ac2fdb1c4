#include "frontend/flow/state.h"

#include <utility>

namespace sporeport::flow {

constinit const State::Block State::kUnbound;

State::Block& State::Unshare(std::shared_ptr<Block>& block) {
  if (block.use_count() != 1) block = std::make_shared<Block>(block == nullptr ? kUnbound : *block);
  return *block;
}

State::Block& State::Own(uint32_t number) {
  return Unshare(number == 0 ? root_
                             : Own((number - 1) / kChildren).children[(number - 1) % kChildren]);
}

bool State::Merge(std::shared_ptr<Block>& block, const std::shared_ptr<Block>& other,
                  Kinds& kinds) {
  if (block == other || other == nullptr) return false;
  if (block == nullptr) {
    block = other;
    return true;
  }
  bool has_grown = false;
  for (uint32_t slot = 0; slot < kSlots; ++slot) {
    const Variable& added = other->variables[slot];
    Variable merged = block->variables[slot];
    if (merged == added) continue;
    merged.value = kinds.Join(merged.value, added.value);
    merged.alias |= added.alias;
    merged.stale_same |= added.stale_same;
    merged.stale_view |= added.stale_view;
    if (merged == block->variables[slot]) continue;
    Unshare(block).variables[slot] = merged;
    has_grown = true;
  }
  for (uint32_t child = 0; child < kChildren; ++child) {
    if (block->children[child] != other->children[child])
      has_grown |= Merge(Unshare(block).children[child], other->children[child], kinds);
  }
  return has_grown;
}

}  // namespace sporeport::flow

#ifndef SPOREPORT_FRONTEND_FLOW_STATE_H_
#define SPOREPORT_FRONTEND_FLOW_STATE_H_

#include <array>
#include <cstdint>
#include <memory>

#include "frontend/flow/kinds.h"

namespace sporeport::flow {

// What else holds the storage of a value. `same` and `view` are sets of variables.
struct Alias {
  static constexpr uint64_t kHeap = 1;  // Attributes and globals, as one variable.

  uint64_t same = 0;   // Those that may be, or contain, the same tensor.
  uint64_t view = 0;   // Those that may hold another view of it.
  uint64_t steps = 0;  // The expressions by which it became a view.

  Alias& operator|=(const Alias& other) {
    same |= other.same;
    view |= other.view;
    steps |= other.steps;
    return *this;
  }
  uint64_t holders() const { return same | view; }
  friend bool operator==(const Alias&, const Alias&) = default;
};

struct Variable {
  Value value = Value::kNothing;
  Alias alias;
  uint64_t stale_same = 0;  // Sets of writes.
  uint64_t stale_view = 0;

  friend bool operator==(const Variable&, const Variable&) = default;
};

// The variables at one point of a function, by slot. Copies share what neither has changed, so a
// branch costs what it assigns, however many variables there are.
class State {
 public:
  // The state at a point that cannot be reached. Changing a variable makes it reachable.
  State() = default;

  bool is_reachable() const { return root_ != nullptr; }
  const Variable& operator[](uint32_t slot) const {
    return Find(slot / kSlots).variables[slot % kSlots];
  }
  // The reference is valid until the state is copied.
  Variable& Change(uint32_t slot) { return Own(slot / kSlots).variables[slot % kSlots]; }
  // Widens each variable to cover the other's. Returns whether any grew.
  bool Merge(const State& other, Kinds& kinds) { return Merge(root_, other.root_, kinds); }

 private:
  static constexpr uint32_t kSlots = 12;
  static constexpr uint32_t kChildren = 4;

  // Blocks are numbered as in a heap. A missing one has only unbound variables.
  struct Block {
    std::array<Variable, kSlots> variables;
    std::array<std::shared_ptr<Block>, kChildren> children;
  };
  static const Block kUnbound;

  const Block& Find(uint32_t number) const {
    const std::shared_ptr<Block>& block =
        number == 0 ? root_ : Find((number - 1) / kChildren).children[(number - 1) % kChildren];
    return block == nullptr ? kUnbound : *block;
  }
  Block& Own(uint32_t number);
  static Block& Unshare(std::shared_ptr<Block>& block);
  static bool Merge(std::shared_ptr<Block>& block, const std::shared_ptr<Block>& other,
                    Kinds& kinds);

  std::shared_ptr<Block> root_;
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_STATE_H_

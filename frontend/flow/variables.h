#ifndef SPOREPORT_FRONTEND_FLOW_VARIABLES_H_
#define SPOREPORT_FRONTEND_FLOW_VARIABLES_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontend/flow/index.h"
#include "frontend/flow/kinds.h"
#include "frontend/flow/state.h"

namespace sporeport::flow {

// What the analysis found out about a node, as bits.
enum Mark : uint16_t {
  // An in-place write, or the making of a layer that writes, which something other than its target
  // can see.
  kSeen = 1 << 0,
  // A view, or a write, that takes part in a write seen through another view.
  kLinked = 1 << 1,
  // A call or an augmented assignment that may write to a tensor.
  kWrite = 1 << 2,
  // A subscript of a tensor that an in-place statement writes to, as in `x[0].zero_()`.
  kItemWrite = 1 << 3,
  // A subscript that copies.
  kCopy = 1 << 4,
  // A write that an `inplace` argument asks for.
  kAskedWrite = 1 << 5,
  // A call that may give back its argument itself.
  kPassing = 1 << 6,
  // A tensor that is iterated over. Its rows are views that no expression makes.
  kRows = 1 << 7,
  // An expression that makes a view.
  kView = 1 << 8,
  // A call of a layer that writes to its input. With kSeen, the write of this very call is seen.
  kLayerCall = 1 << 9,
  // A function, or a loop, whose analysis ran out of steps: its facts may be incomplete.
  kUnsettled = 1 << 10,
};

// Adds to a sorted list. Returns whether it grew.
bool AddSites(std::vector<Site>& sites, std::span<const Site> added);

// In-place writes that nothing has been seen to observe so far.
struct Writes {
  std::vector<Site> sites;
  std::vector<Site> views;  // The views that lie between the writes and the tensor in question.
  bool is_through_view = false;

  // Returns whether anything was added.
  bool Add(const Writes& other);
};

// How a call treats the tensors that it is given. Arguments are bits, by their place.
struct Effects {
  static constexpr size_t kMaxArguments = 12;

  uint32_t returns_same = 0;
  uint32_t returns_view = 0;
  uint32_t keeps = 0;  // Stored where they outlive the call.
  Alias returns_heap;
  std::vector<Site> result_views;
  std::vector<Writes> writes;  // By argument; may be shorter.

  bool Add(const Effects& other);
};

// The local variables of one function while it is analysed: their kinds, and which of them share
// storage. A write does not ask who is alive. It leaves its target's aliases stale, and counts as
// seen when one of them is read.
class Variables {
 public:
  using Marker = absl::FunctionRef<void(Site, uint16_t marks)>;
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  // The arguments go into the first slots.
  Variables(Kinds& kinds, Marker mark, size_t slots, std::span<const Value> arguments);

  State& state() { return state_; }
  void Merge(const State& other) { state_.Merge(other, kinds_); }

  Value value(uint32_t slot) const { return state_[slot].value; }
  // Changes what is known of a variable, which stays the same object.
  void SetValue(uint32_t slot, Value value) {
    if (state_[slot].value != value) state_.Change(slot).value = value;
  }
  Alias AliasOf(uint32_t slot) const;
  void Bind(uint32_t slot, Value value, Alias alias);
  // The container in `slot`, or with kNoSlot the heap, now holds a value.
  void Hold(uint32_t slot, const Alias& alias);

  // A view of `base`, made by the given expressions.
  Alias ViewOf(const Alias& base, std::span<const Site> steps);
  // The result of an expression that gives back `base` itself when it has nothing to do.
  Alias PassedOn(const Alias& base, Site step);
  // A copy that MindSpore would keep tied to its source, made by this expression.
  Alias TiedCopy(Site step);
  // An item of `target` is assigned to, which MindSpore would pass on to the source of a tied copy.
  void Untie(const Alias& target);

  // Records writes to `target`. The variable in `rebound`, if any, gets the new value in any case.
  void Write(const Writes& writes, const Alias& target, uint32_t rebound = kNoSlot);
  bool IsStale(uint32_t slot) const {
    return (state_[slot].stale_same | state_[slot].stale_view) != 0;
  }
  size_t write_count() const { return write_count_; }
  void Read(uint32_t slot);
  // Whether the caller may hold the tensor too.
  bool MayBeCallers(const Alias& alias) const;
  // Reads an operand that was evaluated earlier, if `write_count` has grown since then.
  void ReadAgain(const Alias& alias, size_t writes_before);
  // Adds what the callers can see when the function returns `result` here.
  void Leave(const Alias& result);
  // What they can see after any of those returns.
  Effects Finish();

 private:
  struct Event {
    Writes writes;
    uint64_t steps = 0;
    // The sites that still lack a mark. Each is marked once, however often the event is observed.
    std::vector<Site> unseen;
    std::vector<Site> unlinked;
  };
  struct Step {
    std::vector<Site> sites;
    std::vector<Site> unlinked;
  };
  // The writes that one of the caller's references was stale by, at some return.
  struct Left {
    uint64_t stale = 0;
    uint64_t stale_view = 0;
  };

  uint64_t BitOf(uint32_t slot);
  template <typename Visit>
  void ForEachSlot(uint64_t variables, Visit visit);
  void Observe(Event& event, bool is_through_view, uint64_t steps);
  void MarkAll(std::vector<Site>& unmarked, uint16_t marks);
  void Link(uint64_t steps);
  uint64_t StepBit(std::span<const Site> sites);
  std::vector<Site> SitesOf(uint64_t steps) const;

  Kinds& kinds_;
  Marker mark_;
  State state_;
  size_t first_ghost_;  // The slots from here on stand for the caller's own references.
  std::vector<uint64_t> bits_;
  std::vector<uint32_t> slot_of_bit_;
  std::vector<Event> events_;
  std::vector<Step> steps_;
  size_t write_count_ = 0;
  uint64_t tied_steps_ = 0;
  uint64_t passing_steps_ = 0;
  Effects effects_;
  std::array<Left, Effects::kMaxArguments> left_{};
  uint64_t result_steps_ = 0;
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_VARIABLES_H_

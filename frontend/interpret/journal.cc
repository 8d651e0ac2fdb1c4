// Runs code whose running is uncertain: undoes its writes, and joins them with others.

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

// After this many rounds of a loop, what still changes becomes unknown.
constexpr int kRoundsBeforeWidening = 4;

// The state at the checkpoint of each object that has been written since.
std::vector<Journal::Entry> StatesAt(State& state, Checkpoint checkpoint) {
  std::vector<Journal::Entry> states;
  absl::flat_hash_set<const Object*> seen;
  const std::span entries = std::span(state.journal.entries).subspan(checkpoint.position);
  for (const Journal::Entry& entry : entries) {
    if (entry.object->serial < checkpoint.serial && seen.insert(entry.object).second) {
      states.push_back(entry);
    }
  }
  state.steps_left -= static_cast<int64_t>(entries.size());
  return states;
}

}  // namespace

void State::Save(Object* object) {
  object->saved_epoch = save_epoch;
  journal.entries.push_back({object, object->items, object->is_vague});
  steps_left -= kStepsPerObject + static_cast<int64_t>(object->items.size());
}

void State::Release() {
  if (--journal.holds > 0) return;
  journal.entries.clear();
  journal.newest_serial = 0;
}

Checkpoint State::Mark() {
  ++save_epoch;
  journal.newest_serial = next_serial;
  return {journal.entries.size(), next_serial};
}

void State::Restore(Checkpoint checkpoint) {
  for (Journal::Entry& old : StatesAt(*this, checkpoint)) {
    machine->Write(old.object);
    old.object->items = std::move(old.items);
    old.object->is_vague = old.is_vague;
  }
}

bool State::Merge(Checkpoint checkpoint, uint32_t floor, bool widen) {
  bool has_grown = false;
  for (const Journal::Entry& old : StatesAt(*this, checkpoint)) {
    has_grown |= JoinState(old, floor, widen);
  }
  return has_grown;
}

Fork::Fork(State& state, Ref condition)
    : state_(state), condition_(condition), condition_count_(state.conditions.recorded().size()) {
  state_.Hold();
  start_ = state_.Mark();
  ++state_.path.uncertain;
}

Fork::~Fork() {
  --state_.path.uncertain;
  state_.Release();
}

void Fork::Switch() {
  if (state_.is_halted) return;
  if (state_.raising()) first_error_ = state_.TakePending();
  const auto recorded = state_.conditions.recorded();
  if (recorded.size() > condition_count_) {
    first_conditions_.assign(recorded.begin() + condition_count_, recorded.end());
    state_.conditions.Truncate(condition_count_);
  }
  first_end_ = state_.Mark();
  state_.Restore(start_);
}

Fork::Survivors Fork::Settle() {
  if (state_.is_halted) return Survivors::kNeither;
  if (first_error_ && state_.raising()) {
    const Pending second = state_.TakePending();
    first_error_->is_doubtful |= second.is_doubtful;
    first_error_->is_gap |= second.is_gap;
    state_.Throw(*std::move(first_error_));
    return Survivors::kNeither;
  }
  if (first_error_) {
    state_.MayRaise();
    state_.machine->Assume(state_.Negate(condition_));
    return Survivors::kSecond;
  }
  if (state_.conditions.recorded().size() > condition_count_) {
    state_.conditions.Truncate(condition_count_);
  }
  if (!state_.raising()) return Survivors::kBoth;
  state_.TakePending();
  state_.MayRaise();
  state_.Restore(first_end_);
  state_.machine->Assume(condition_);
  for (const analysis::Condition& needed : first_conditions_) state_.conditions.Require(needed);
  return Survivors::kFirst;
}

Timeless::Timeless(State& state)
    : state_(state),
      journal_(std::exchange(state.journal, {})),
      path_(std::exchange(state.path, {})),
      possible_raises_(state.possible_raises) {}

Timeless::~Timeless() {
  state_.journal = std::move(journal_);
  state_.path = path_;
  state_.possible_raises = possible_raises_;
}

Ref Machine::Either(absl::FunctionRef<Ref()> one, absl::FunctionRef<Ref()> other) {
  if (raising_) return Ref::Unknown();
  Fork fork(*state_);
  const Ref first = one();
  fork.Switch();
  const Ref second = other();
  switch (fork.Settle()) {
    case Fork::Survivors::kBoth:
      state_->Merge(fork.first_end(), fork.floor());
      return state_->Join(first, second, fork.floor());
    case Fork::Survivors::kFirst:
      return first;
    case Fork::Survivors::kSecond:
      return second;
    case Fork::Survivors::kNeither:
      break;
  }
  return Ref::Unknown();
}

void Machine::Repeat(absl::FunctionRef<void()> body) {
  for (int round = 0; !raising_ && Spend(); ++round) {
    Fork fork(*state_);
    fork.Switch();
    body();
    if (fork.Settle() != Fork::Survivors::kBoth) return;
    if (!state_->Merge(fork.first_end(), fork.floor(), round >= kRoundsBeforeWidening)) return;
  }
}

}  // namespace sporeport::interpret

#include "frontend/flow/variables.h"

#include <algorithm>
#include <bit>

namespace sporeport::flow {
namespace {

// Past this many variables, writes or views, the rest share the last bit or count as the heap.
// That can only make more writes look seen.
constexpr size_t kBits = 64;

template <typename Visit>
void ForEachBit(uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

bool AddSites(std::vector<Site>& sites, std::span<const Site> added) {
  const size_t before = sites.size();
  for (const Site site : added) {
    const auto place = std::ranges::lower_bound(sites, site);
    if (place == sites.end() || *place != site) sites.insert(place, site);
  }
  return sites.size() != before;
}

bool Writes::Add(const Writes& other) {
  bool changed = other.is_through_view && !is_through_view;
  is_through_view |= other.is_through_view;
  changed |= AddSites(sites, other.sites);
  return AddSites(views, other.views) || changed;
}

bool Effects::Add(const Effects& other) {
  const auto before = std::tuple(returns_same, returns_view, keeps, returns_heap);
  returns_same |= other.returns_same;
  returns_view |= other.returns_view;
  keeps |= other.keeps;
  returns_heap |= other.returns_heap;
  bool changed = before != std::tuple(returns_same, returns_view, keeps, returns_heap);
  changed |= AddSites(result_views, other.result_views);
  writes.resize(std::max(writes.size(), other.writes.size()));
  for (size_t i = 0; i < other.writes.size(); ++i) changed |= writes[i].Add(other.writes[i]);
  return changed;
}

Variables::Variables(Kinds& kinds, Marker mark, size_t slots, std::span<const Value> arguments)
    : kinds_(kinds),
      mark_(mark),
      first_ghost_(slots),
      bits_(slots + std::min(arguments.size(), Effects::kMaxArguments)),
      slot_of_bit_{kNoSlot} {
  state_.Change(0);  // The start of a function is reachable.
  for (uint32_t slot = 0; slot < arguments.size(); ++slot) {
    Alias alias;
    if (kinds.MayHoldTensor(arguments[slot])) {
      alias.same = slot < Effects::kMaxArguments ? BitOf(first_ghost_ + slot) : Alias::kHeap;
    }
    Bind(slot, arguments[slot], alias);
  }
}

uint64_t Variables::BitOf(uint32_t slot) {
  if (bits_[slot] != 0) return bits_[slot];
  if (slot_of_bit_.size() == kBits) return bits_[slot] = Alias::kHeap;
  slot_of_bit_.push_back(slot);
  return bits_[slot] = uint64_t{1} << (slot_of_bit_.size() - 1);
}

template <typename Visit>
void Variables::ForEachSlot(uint64_t variables, Visit visit) {
  ForEachBit(variables & ~Alias::kHeap, [&](int bit) { visit(slot_of_bit_[bit]); });
}

Alias Variables::AliasOf(uint32_t slot) const {
  Alias alias = state_[slot].alias;
  alias.same |= bits_[slot];
  return alias;
}

void Variables::Bind(uint32_t slot, Value value, Alias alias) {
  const uint64_t own = bits_[slot] & ~Alias::kHeap;
  ForEachSlot(state_[slot].alias.holders(), [&](uint32_t other) {
    Alias& others = state_.Change(other).alias;
    others.same &= ~own;
    others.view &= ~own;
  });
  state_.Change(slot) = {.value = value};
  if (!kinds_.MayHoldTensor(value)) return;
  BitOf(slot);
  alias.same &= ~own;
  alias.view &= ~own;
  if (alias.view == 0) alias.steps &= tied_steps_ | (alias.same != 0 ? passing_steps_ : 0);
  Hold(slot, alias);
}

void Variables::Hold(uint32_t slot, const Alias& alias) {
  const Alias holder = slot == kNoSlot ? Alias{.same = Alias::kHeap} : Alias{.same = BitOf(slot)};
  const uint64_t others = ~(holder.same & ~Alias::kHeap);
  ForEachSlot(alias.same & others,
              [&](uint32_t other) { state_.Change(other).alias.same |= holder.same; });
  ForEachSlot(alias.view & others, [&](uint32_t other) {
    state_.Change(other).alias.view |= holder.same;
    if (slot == kNoSlot) state_.Change(other).alias.steps |= alias.steps;
  });
  if (slot != kNoSlot)
    state_.Change(slot).alias |= {alias.same & others, alias.view & others, alias.steps};
}

uint64_t Variables::StepBit(std::span<const Site> sites) {
  auto known = std::ranges::find_if(
      steps_, [&](const Step& step) { return std::ranges::equal(step.sites, sites); });
  if (known == steps_.end()) {
    if (steps_.size() < kBits) steps_.emplace_back();
    known = steps_.end() - 1;
    AddSites(known->sites, sites);
    known->unlinked.insert(known->unlinked.end(), sites.begin(), sites.end());
  }
  return uint64_t{1} << (known - steps_.begin());
}

std::vector<Site> Variables::SitesOf(uint64_t steps) const {
  std::vector<Site> sites;
  ForEachBit(steps, [&](int bit) { AddSites(sites, steps_[bit].sites); });
  return sites;
}

Alias Variables::ViewOf(const Alias& base, std::span<const Site> steps) {
  if (base.holders() == 0) return base;
  return {0, base.holders(), base.steps | StepBit(steps)};
}

Alias Variables::PassedOn(const Alias& base, Site step) {
  if (base.holders() == 0) return base;
  const uint64_t bit = StepBit({&step, 1});
  passing_steps_ |= bit;
  mark_(step, kPassing);
  return {base.same, base.view, base.steps | bit};
}

Alias Variables::TiedCopy(Site step) {
  mark_(step, kCopy);
  const uint64_t bit = StepBit({&step, 1});
  tied_steps_ |= bit;
  return {.steps = bit};
}

void Variables::MarkAll(std::vector<Site>& unmarked, uint16_t marks) {
  for (const Site site : unmarked) mark_(site, marks);
  unmarked.clear();
}

void Variables::Link(uint64_t steps) {
  ForEachBit(steps, [&](int bit) { MarkAll(steps_[bit].unlinked, kLinked); });
}

void Variables::Untie(const Alias& target) { Link(target.steps & tied_steps_); }

void Variables::Observe(Event& event, bool is_through_view, uint64_t steps) {
  is_through_view |= event.writes.is_through_view;
  MarkAll(event.unseen, kSeen);
  Link((event.steps | steps) & (is_through_view ? ~uint64_t{0} : passing_steps_));
  if (is_through_view) MarkAll(event.unlinked, kLinked);
}

void Variables::Write(const Writes& writes, const Alias& target, uint32_t rebound) {
  if (target.holders() == 0) return;
  ++write_count_;
  auto event = std::ranges::find_if(
      events_, [&](const Event& known) { return known.writes.sites == writes.sites; });
  if (event == events_.end()) {
    if (events_.size() < kBits) events_.emplace_back();
    event = events_.end() - 1;
  }
  if (event->writes.Add(writes)) {
    event->unseen.insert(event->unseen.end(), writes.sites.begin(), writes.sites.end());
    for (const std::vector<Site>* sites : {&writes.sites, &writes.views})
      event->unlinked.insert(event->unlinked.end(), sites->begin(), sites->end());
  }
  event->steps |= target.steps;
  if ((target.holders() & Alias::kHeap) != 0) Observe(*event, (target.view & Alias::kHeap) != 0, 0);

  const uint64_t bit = uint64_t{1} << (event - events_.begin());
  const uint64_t others = rebound == kNoSlot ? ~uint64_t{0} : ~bits_[rebound];
  ForEachSlot(target.same & others, [&](uint32_t slot) { state_.Change(slot).stale_same |= bit; });
  ForEachSlot(target.view & others, [&](uint32_t slot) { state_.Change(slot).stale_view |= bit; });
}

void Variables::Read(uint32_t slot) {
  const Variable& variable = state_[slot];
  ForEachBit(variable.stale_same | variable.stale_view, [&](int bit) {
    Observe(events_[bit], (variable.stale_view >> bit & 1) != 0, variable.alias.steps);
  });
}

bool Variables::MayBeCallers(const Alias& alias) const {
  return std::ranges::any_of(std::span(bits_).subspan(first_ghost_),
                             [&](uint64_t bit) { return (alias.holders() & bit) != 0; });
}

void Variables::ReadAgain(const Alias& alias, size_t writes_before) {
  if (write_count_ == writes_before) return;
  ForEachSlot(alias.holders(), [&](uint32_t slot) {
    if (slot >= first_ghost_) return;
    const Variable& variable = state_[slot];
    const bool is_view = (alias.same & bits_[slot]) == 0;
    ForEachBit(variable.stale_same | variable.stale_view, [&](int bit) {
      Observe(events_[bit], is_view || (variable.stale_view >> bit & 1) != 0, alias.steps);
    });
  });
}

void Variables::Leave(const Alias& result) {
  effects_.returns_heap |= {result.same & Alias::kHeap, result.view & Alias::kHeap, 0};
  bool returns_view = (result.view & Alias::kHeap) != 0;
  for (size_t argument = 0; first_ghost_ + argument < bits_.size(); ++argument) {
    const uint64_t bit = bits_[first_ghost_ + argument];
    const Variable& ghost = state_[first_ghost_ + argument];
    if ((result.same & bit) != 0) effects_.returns_same |= 1U << argument;
    if ((result.view & bit) != 0) effects_.returns_view |= 1U << argument;
    if ((ghost.alias.holders() & Alias::kHeap) != 0) effects_.keeps |= 1U << argument;
    returns_view |= (result.view & bit) != 0;
    left_[argument].stale |= ghost.stale_same | ghost.stale_view;
    left_[argument].stale_view |= ghost.stale_view;
  }
  if (returns_view) result_steps_ |= result.steps;
}

Effects Variables::Finish() {
  for (size_t argument = 0; argument < left_.size(); ++argument) {
    ForEachBit(left_[argument].stale, [&](int event) {
      effects_.writes.resize(argument + 1);
      effects_.writes[argument].Add(events_[event].writes);
      effects_.writes[argument].Add(
          {{}, SitesOf(events_[event].steps), (left_[argument].stale_view >> event & 1) != 0});
    });
  }
  effects_.result_views = SitesOf(result_steps_);
  return std::move(effects_);
}

}  // namespace sporeport::flow

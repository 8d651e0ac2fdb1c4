#include "frontend/rules/package.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frontend/rules/outline.h"
#include "frontend/rules/syntax.h"

namespace sporeport::rules {
namespace {

using python::FileId;
using python::Target;

Target FromOutline(const outline::Target& row) {
  return {.type = static_cast<Target::Type>(row.type),
          .file = row.place.file,
          .symbol = row.place.symbol,
          .path = Name(row.path.view())};
}

}  // namespace

struct Package::Slot {
  std::atomic<bool> is_loaded = false;
  std::mutex mutex;
  std::unique_ptr<python::File> file;
  std::vector<Target> targets;  // By symbol.
};

Package::Package() : slots_(std::make_unique<Slot[]>(RuleFileCount())) {}

Package::~Package() = default;

const Package::Slot& Package::Load(FileId id) const {
  Slot& slot = slots_[id];
  if (slot.is_loaded.load(std::memory_order_acquire)) return slot;
  const std::lock_guard lock(slot.mutex);
  if (slot.file != nullptr) return slot;

  slot.file = ParseRuleFile(id).value();  // The build has parsed it already.
  slot.targets.resize(slot.file->scopes.symbols().size());
  for (python::SymbolId symbol = 0; symbol < slot.targets.size(); ++symbol) {
    slot.targets[symbol] = {.type = Target::Type::kVariable, .file = id, .symbol = symbol};
  }
  for (const outline::Symbol& row : std::ranges::equal_range(
           outline::Symbols(), id, {}, [](const outline::Symbol& row) { return row.place.file; })) {
    slot.targets[row.place.symbol] = FromOutline(row.target);
  }
  slot.is_loaded.store(true, std::memory_order_release);
  return slot;
}

const python::File& Package::file(FileId id) const { return *Load(id).file; }

Target Package::Member(const Target& owner, Name name) const {
  if (owner.type == Target::Type::kExternal) {
    return {.type = Target::Type::kExternal, .path = Name(absl::StrCat(owner.path, ".", name))};
  }
  if (owner.type != Target::Type::kModule) return {};
  const auto found = std::ranges::equal_range(
      outline::Members(), std::pair(owner.path.text(), name.text()), {},
      [](const outline::Member& row) { return std::pair(row.module.view(), row.name.view()); });
  return found.empty() ? Target() : FromOutline(found.front().target);
}

Target Package::Resolve(FileId file, python::NodeId expression) const {
  const Slot& slot = Load(file);
  const python::Tree& tree = slot.file->tree;
  switch (tree.kind(expression)) {
    case python::Kind::kName:
      return slot.targets[slot.file->scopes.SymbolOf(expression)];
    case python::Kind::kAttribute:
      return Member(Resolve(file, tree.child(expression, 0)), tree[expression].name);
    default:
      return {};
  }
}

Target Package::ResolveGlobal(FileId file, Name name) const {
  const Slot& slot = Load(file);
  const python::SymbolId symbol = slot.file->scopes.Find(python::kModuleScope, name);
  if (symbol == python::kNoSymbol) return {.type = Target::Type::kBuiltin, .path = name};
  return slot.targets[symbol];
}

}  // namespace sporeport::rules

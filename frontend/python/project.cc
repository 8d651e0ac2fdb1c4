#include "frontend/python/project.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "frontend/python/file_graph.h"
#include "frontend/python/links.h"
#include "frontend/python/module_tree.h"
#include "frontend/python/parser.h"
#include "frontend/python/stars.h"

namespace sporeport::python {
namespace {

using Type = Target::Type;
using Files = std::span<const std::unique_ptr<File>>;

// How many unsettled symbols one symbol may lead through. Files are settled after those that they
// import, so only a cycle of imports comes near this.
constexpr int kMaxSteps = 500;

std::vector<std::vector<Link>> ReadAllLinks(const ModuleTree& modules, Files files) {
  std::vector<std::vector<Link>> links;
  for (FileId file = 0; file < files.size(); ++file) {
    links.push_back(ReadLinks(modules, file, files[file]->tree));
  }
  return links;
}

}  // namespace

// Follows every symbol to its end. Once constructed it has none left to settle, so no method
// writes.
class Project::Imports {
 public:
  Imports(std::string_view root_name, Files files, ProvidesName provides)
      : files_(files),
        modules_(root_name, files),
        links_(ReadAllLinks(modules_, files)),
        graph_(ImportGraph(modules_, links_)),
        stars_(modules_, files, links_, provides),
        slots_(files.size()) {
    for (FileId file = 0; file < files.size(); ++file) StartSlots(file);
    for (const FileId file : graph_.Order()) {
      for (SymbolId symbol = 0; symbol < slots_[file].size(); ++symbol) {
        steps_ = 0;
        if (slots_[file][symbol].state == State::kWaiting) Settle(file, symbol);
      }
    }
  }

  const FileGraph& graph() const { return graph_; }
  const Target& Settled(FileId file, SymbolId symbol) const { return slots_[file][symbol].target; }

  Target OfAlias(FileId file, NodeId alias) {
    const auto link = std::ranges::lower_bound(links_[file], alias, {}, &Link::alias);
    if (link == links_[file].end() || link->alias != alias) return {};
    return link->member.empty() ? link->module : Member(link->module, link->member);
  }

  Target Member(const Target& owner, Name name) {
    if (owner.type == Type::kExternal) return ExternalMember(owner.path, name);
    const ModuleId module = owner.type == Type::kModule ? modules_.ByPath(owner.path) : kNoModule;
    if (module == kNoModule) return {};

    const ModuleId submodule = modules_.Child(module, name);
    if (const FileId file = modules_[module].file; file != kNoFile) {
      const Target own = Follow(OwnGlobal(*files_[file], file, name));
      if (own.type != Type::kNothing) return own;
      // Stars pass on every module that their source imports. Loading a submodule of the same name
      // replaces such a one, so only a definition hides the submodule.
      const Target starred = FromStars(file, name);
      if (starred.type == Type::kVariable || submodule == kNoModule) return starred;
    }
    return submodule == kNoModule ? Target() : ModuleTarget(modules_[submodule]);
  }

  // What a name means in a file that does not bind it.
  Target Unbound(FileId file, Name name) {
    const std::optional<Stars::Provided> provided = stars_.Find(file, name);
    return provided ? Follow(provided->target) : Target{.type = Type::kBuiltin, .path = name};
  }

 private:
  enum class State : uint8_t { kWaiting, kActive, kSettled };

  struct Slot {
    Target target;  // The symbol itself, until a better answer is settled.
    State state;
  };

  void StartSlots(FileId file) {
    const Tree& tree = files_[file]->tree;
    const auto is_import = [&](NodeId node) { return tree.kind(node) == Kind::kAlias; };
    std::vector<Slot>& slots = slots_[file];
    slots.reserve(files_[file]->scopes.symbols().size());
    for (const Symbol& symbol : files_[file]->scopes.symbols()) {
      const bool comes_from_outside = std::ranges::all_of(symbol.bindings, is_import);
      slots.push_back({VariableTarget(file, static_cast<SymbolId>(slots.size())),
                       comes_from_outside ? State::kWaiting : State::kSettled});
    }
  }

  // The last star import that provides `name`, if it comes after the node `after`.
  Target FromStars(FileId file, Name name, NodeId after = kNoNode) {
    const std::optional<Stars::Provided> provided = stars_.Find(file, name);
    return provided && provided->star >= after ? Follow(provided->target) : Target();
  }

  // Gives kNothing for a symbol that leads back to one being followed. That is Python's view too:
  // in a cycle of imports, the name is not bound yet.
  Target Follow(const Target& target) {
    if (target.type != Type::kVariable) return target;
    const Slot& slot = slots_[target.file][target.symbol];
    if (slot.state == State::kSettled) return slot.target;
    if (slot.state == State::kWaiting && steps_ < kMaxSteps) {
      return Settle(target.file, target.symbol);
    }
    ++dead_ends_;
    return {};
  }

  Target Settle(FileId file, SymbolId symbol) {
    Slot& slot = slots_[file][symbol];
    const bool is_outermost = steps_++ == 0;
    const uint64_t dead_ends = dead_ends_;
    slot.state = State::kActive;
    const Target target = Compute(file, files_[file]->scopes.symbols()[symbol]);
    if (dead_ends_ != dead_ends && !is_outermost) {
      // This holds only on the way from the outermost symbol.
      slot.state = State::kWaiting;
      return target;
    }
    slot.state = State::kSettled;
    if (target.type != Type::kNothing) slot.target = target;
    return slot.target;
  }

  Target Compute(FileId file, const Symbol& symbol) {
    if (symbol.bindings.empty()) return Unbound(file, symbol.name);
    if (symbol.scope == kModuleScope) {
      const Target later = FromStars(file, symbol.name, symbol.bindings.back());
      if (later.type != Type::kNothing) return later;
    }
    const Target first = OfAlias(file, symbol.bindings.front());
    for (const NodeId alias : std::span(symbol.bindings).subspan(1)) {
      if (OfAlias(file, alias) != first) return {};
    }
    return first;
  }

  Files files_;
  ModuleTree modules_;
  std::vector<std::vector<Link>> links_;
  FileGraph graph_;
  Stars stars_;
  std::vector<std::vector<Slot>> slots_;  // By file and symbol.
  int steps_ = 0;
  uint64_t dead_ends_ = 0;
};

absl::StatusOr<std::unique_ptr<File>> File::Parse(Source source) {
  // The tree points into the text, so the source must be at its final address first.
  auto owned = std::make_unique<const Source>(std::move(source));
  absl::StatusOr<Tree> tree = python::Parse(*owned);
  if (!tree.ok()) return tree.status();
  Scopes scopes(*tree);
  return std::make_unique<File>(File{std::move(owned), *std::move(tree), std::move(scopes)});
}

Project::Project(std::string root_name, std::vector<std::unique_ptr<File>> files,
                 ProvidesName provides)
    : files_(std::move(files)), imports_(std::make_unique<Imports>(root_name, files_, provides)) {}

Project::~Project() = default;

const Target& Project::TargetOf(FileId file, SymbolId symbol) const {
  return imports_->Settled(file, symbol);
}

Target Project::TargetOfAlias(FileId file, NodeId alias) const {
  return imports_->OfAlias(file, alias);
}

Target Project::Member(const Target& owner, Name name) const {
  return imports_->Member(owner, name);
}

Target Project::Resolve(FileId file, NodeId expression) const {
  const Tree& tree = files_[file]->tree;
  switch (tree.kind(expression)) {
    case Kind::kName:
      return TargetOf(file, files_[file]->scopes.SymbolOf(expression));
    case Kind::kAttribute:
      return Member(Resolve(file, tree.child(expression, 0)), tree[expression].name);
    default:
      return {};
  }
}

Target Project::ResolveGlobal(FileId file, Name name) const {
  const SymbolId symbol = files_[file]->scopes.Find(kModuleScope, name);
  return symbol != kNoSymbol ? TargetOf(file, symbol) : imports_->Unbound(file, name);
}

std::vector<std::vector<FileId>> Project::Components() const {
  return imports_->graph().Components();
}

}  // namespace sporeport::python

#include "frontend/flow/solver.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::Target;
using python::Tree;

// A function's further contexts are joined into one.
constexpr uint32_t kMaxContexts = 3;
// A short one gets more: it is cheap, and often only passes on what it is given.
constexpr uint32_t kMaxContextsOfShort = 40;
constexpr uint32_t kShortText = 700;
// The step budget: a context is evaluated again this often, and is then marked kUnsettled.
constexpr uint32_t kMaxEvaluations = 64;
// A deeper call waits in the queue, which bounds the stack.
constexpr int kMaxCallDepth = 24;
// Without the cache, calls this deep are still answered from it: else the work is exponential.
constexpr int kMaxUncachedDepth = 4;

Function::Binding BindingOf(const Tree& tree, NodeId definition) {
  for (const NodeId decorator : tree.group(definition, 0)) {
    const std::string_view name = tree[decorator].name.text();
    if (name == "staticmethod") return Function::Binding::kPlain;
    if (name == "classmethod") return Function::Binding::kClassMethod;
    if (name.ends_with("property") || name == "setter") return Function::Binding::kProperty;
  }
  return Function::Binding::kMethod;
}

void AddReader(std::vector<uint32_t>& readers, AnalysisContext reader) {
  if (!reader.is_root() && (readers.empty() || readers.back() != reader.id()))
    readers.push_back(reader.id());
}

}  // namespace

Flow::Flow(const python::Project& project, std::span<const FileId> files, bool use_cache)
    : project_(project), files_(files.begin(), files.end()), index_(project, files) {
  for (const FileId file : files) {
    const size_t size = project.file(file).tree.size();
    facts_[file] = {std::vector<Value>(size), std::vector<uint16_t>(size)};
  }
  Solver solver(*this, use_cache);
  solver.Run();
  for (ClassId id = 0; id < index_.classes().size(); ++id) {
    if (!index_[id].has_unknown_base) continue;
    const Site site = index_[id].site;
    for (const NodeId base : project.file(site.file).tree.group(site.node, 2)) {
      for (const Value type : kinds_.alternatives(facts_[site.file].values[base])) {
        const Value instance = InstanceOf(solver, type);
        const bool is_own = kinds_.IsObject(instance, kInstance);
        if (is_own ? index_[static_cast<ClassId>(kinds_.payload(instance))].is_module
                   : kinds_.kind(instance) == ValueKind::kObject)
          index_.MakeModule(id);
      }
    }
  }
}

Solver::Solver(Flow& flow, bool use_cache)
    : flow_(flow),
      use_cache_(use_cache),
      marks_(flow.facts_),
      contexts_(flow.kinds_),
      functions_(1) {
  for (const FileId file : flow.files_) {
    AddFunctions(file);
    FindDataParameters(file);
  }
  for (const Function& function : functions_) flow.function_sites_.push_back(function.site);
}

Site Flow::SiteOf(Value closure) const {
  return function_sites_[static_cast<uint32_t>(FunctionOf(kinds_, closure))];
}

void Solver::AddFunctions(FileId id) {
  const python::File& file = project().file(id);
  // The function that each scope lies in. Top levels are left out: globals need no context.
  std::vector<FunctionId> around(file.scopes.scopes().size(), FunctionId::kNone);
  for (python::ScopeId scope = 0; scope < around.size(); ++scope) {
    const python::Scope& found = file.scopes.scopes()[scope];
    around[scope] = around[found.parent];
    if (file.tree.kind(found.node) == Kind::kClassDef) continue;
    const FunctionId added =
        contexts_.AddFunction(file.tree[found.node].name, around[found.parent]);
    if (scope != python::kModuleScope) around[scope] = added;
    Function& made = functions_.emplace_back();
    made.site = {id, found.node};
    made.scope = scope;
    const bool is_short =
        file.tree.text(found.node).size() < kShortText && file.tree[found.node].name != "__init__";
    made.max_contexts = is_short ? kMaxContextsOfShort : kMaxContexts;
    function_ids_[made.site.Packed()] = added;
    if (file.tree.kind(found.node) != Kind::kFunctionDef) continue;
    made.owner = index().ClassAt({id, file.scopes.scopes()[found.parent].node});
    if (made.owner != kNoClass) made.binding = BindingOf(file.tree, found.node);
  }
}

void Solver::Run() {
  for (const FileId file : flow_.files_) {
    const FunctionId top = FunctionAt({file, project().file(file).tree.root()});
    Evaluate(*contexts_.root().NewContext(top, {}));
  }

  // Constructors and the functions that call them go first, so that attributes are known when they
  // are read. What is private is called from outside only if nothing inside calls it.
  enum Turn : uint8_t { kConstructors, kMethods, kUncalled, kTurns };
  const auto turn_of = [&](FunctionId id) {
    const std::string_view name = contexts_.name(id).text();
    if (name == "__init__") return kConstructors;
    const bool is_local =
        contexts_.enclosing(id) != FunctionId::kNone && function(id).owner == kNoClass;
    return name.empty() || is_local || (name.starts_with('_') && !name.ends_with("__")) ? kUncalled
           : function(id).owner == kNoClass ? kConstructors
                                            : kMethods;
  };
  std::array<size_t, kTurns> done{};
  while (done[kUncalled] < defined_.size() || !queue_.empty()) {
    for (const Turn turn : {kConstructors, kMethods, kUncalled}) {
      for (const size_t end = turn == kConstructors ? defined_.size() : done[turn - 1];
           done[turn] < end; ++done[turn]) {
        const FunctionId id = FunctionOf(kinds(), defined_[done[turn]]);
        if (turn_of(id) == turn && (turn != kUncalled || function(id).contexts == 0))
          CallFromOutside(defined_[done[turn]]);
      }
      Drain();
      while (turn != kConstructors && FillEmptyCells()) Drain();
    }
  }
  ShowWritesOfLostFunctions();
  flow_.stats_.contexts = contexts_.size() - 1;
}

// A function that is handed around, and that no call is known to reach, is called where the
// analysis lost it: from a table too large to follow, say. That caller may read its arguments
// afterwards.
void Solver::ShowWritesOfLostFunctions() {
  absl::flat_hash_set<FunctionId> lost;
  for (const Value closure : handed_around_) {
    const FunctionId id = FunctionOf(kinds(), closure);
    if (!function(id).is_followed) lost.insert(id);
  }
  for (uint32_t context = 1; context < work_.size(); ++context) {
    if (!lost.contains(contexts_.context(context).function())) continue;
    for (const Writes& writes : work_[context].summary.effects.writes) {
      const uint16_t linked = writes.is_through_view ? kLinked : 0;
      for (const Site site : writes.sites) marks_.Mark(site, kSeen | linked);
      for (const Site site : writes.views) marks_.Mark(site, linked);
    }
  }
}

Member Solver::MemberOf(ClassId id, Name name, bool is_super) {
  const auto [entry, is_new] =
      members_.try_emplace(uint64_t{id} << 33 | uint64_t{is_super} << 32 | name.id());
  Member& member = entry->second;
  if (!is_new) return member;
  member.is_super = is_super;
  member.is_in_family = index().FamilyDefines(id, name);
  member.owner = index().FindInLineage(id, name, is_super ? 1 : 0);
  if (member.owner != kNoClass) member.symbol = index().SymbolIn(member.owner, name);
  member.keeper = index().KeeperOf(id, name);
  member.is_method_name = index().HasMethodNamed(name);
  const rules::Definition* base = index()[id].rule_base;
  member.is_inherited = base != nullptr && base->attributes.contains(name);
  return member;
}

void Solver::CallFromOutside(Value closure) {
  const Function& callee = function(FunctionOf(kinds(), closure));
  const Tree& tree = project().file(callee.site.file).tree;
  const bool is_forward =
      callee.owner != kNoClass && tree[callee.site.node].name.text().starts_with("forward");
  std::vector<Value> arguments;
  for (const NodeId parameter : ParametersOf(tree, callee.site.node)) {
    if (arguments.empty() && callee.binding != Function::Binding::kPlain &&
        tree[parameter].op != python::Op::kVarPositional) {
      const bool takes_class = callee.binding == Function::Binding::kClassMethod;
      arguments.push_back(
          kinds().Make(takes_class ? ValueKind::kClass : ValueKind::kObject, 0, callee.owner));
      continue;
    }
    const Value preset = facts(callee.site.file).values[tree.child(parameter, 1)];
    Value value = DeclaredValue(*this, {callee.site.file, tree.child(parameter, 0)});
    // The context of an autograd Function.
    const bool is_static = callee.owner != kNoClass && arguments.empty();
    if (value == Value::kNothing && is_static && is_forward && !index()[callee.owner].is_module &&
        index()[callee.owner].rule_base != nullptr)
      value = kinds().foreign;
    if (value == Value::kNothing && tree[parameter].name == "device") value = kinds().device;
    if (value == Value::kNothing) {
      value =
          (is_forward || data_parameters_.contains(Site{callee.site.file, parameter}.Packed())) &&
                  (preset == Value::kNothing || preset == kinds().none)
              ? kinds().data
              : kinds().outside;
    }
    if (kinds().SeemsTensor(value) &&
        integer_parameters_.contains(Site{callee.site.file, parameter}.Packed())) {
      value = kinds().Join(value, kinds().TensorsOf(kIntegers));
    }
    if (tree[parameter].op == python::Op::kVarPositional)
      value = kinds().Repeated(SequenceType::kTuple, value);
    if (tree[parameter].op == python::Op::kVarKeyword) value = kinds().DictOf(value);
    arguments.push_back(kinds().Join(value, preset));
  }
  Call(closure, arguments, contexts_.root());
}

Value Solver::Define(FunctionId id, AnalysisContext context) {
  // A method of a local class may be found where the context that made the class is not at hand.
  const std::optional<AnalysisContext> outer = context.Filter(contexts_.enclosing(id));
  if (!outer) return kinds().lost;
  const int64_t payload = static_cast<int64_t>(outer->id()) << 32 | static_cast<uint32_t>(id);
  const Value closure = kinds().Make(ValueKind::kClosure, 0, payload);
  if (is_defined_.insert(closure).second) defined_.push_back(closure);
  return closure;
}

Solver::Work& Solver::WorkOf(uint32_t context) {
  if (context >= work_.size()) work_.resize(context + 1);
  return work_[context];
}

const Summary& Solver::Call(Value closure, std::span<const Value> arguments,
                            AnalysisContext caller) {
  const FunctionId id = FunctionOf(kinds(), closure);
  const AnalysisContext outer =
      contexts_.context(static_cast<uint32_t>(kinds().payload(closure) >> 32));
  Function& callee = functions_[static_cast<uint32_t>(id)];
  callee.is_followed |= !caller.is_root();
  const bool is_widened = callee.contexts >= callee.max_contexts && !arguments.empty();
  const AnalysisContext context =
      *outer.NewContext(id, is_widened ? std::span<const Value>() : arguments);
  Work& work = WorkOf(context.id());
  if (!work.is_known) ++callee.contexts;
  if (is_widened) {
    work.widened.resize(arguments.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Value before = std::exchange(
          work.widened[i],
          kinds().Broadened(kinds().Join(work.widened[i], kinds().WithoutDTypes(arguments[i]))));
      if (before != work.widened[i] && work.is_known) Enqueue(context.id());
    }
  }

  const bool is_cached = work.is_known && (use_cache_ || call_depth_ >= kMaxUncachedDepth);
  work.is_known = true;
  if (is_cached || work.is_active) {
    ++flow_.stats_.hits;
  } else if (call_depth_ < kMaxCallDepth) {
    Evaluate(context);
  } else {
    Enqueue(context.id());
  }
  AddReader(work.readers, caller);
  return work.summary;
}

void Solver::Evaluate(AnalysisContext context) {
  ++flow_.stats_.misses;
  Work& work = WorkOf(context.id());
  work.is_active = true;

  ++call_depth_;
  Summary found =
      Evaluator(*this, context, work.widened.empty() ? context.arguments() : work.widened).Run();
  --call_depth_;
  work.is_active = false;

  const Value before = work.summary.result;
  work.summary.result = kinds().Broadened(kinds().Join(before, found.result));
  if (work.rank == 0) work.rank = ++last_rank_;
  if (marks_.Add(std::move(found.effects), work.summary.effects) || work.summary.result != before)
    Wake(work.readers);
}

void Solver::Enqueue(uint32_t context) {
  Work& work = WorkOf(context);
  if (work.evaluations >= kMaxEvaluations) {
    return marks_.Mark(function(contexts_.context(context).function()).site, kUnsettled);
  }
  if (!std::exchange(work.is_queued, true))
    queue_.emplace(work.rank > current_rank_ ? sweep_ : sweep_ + 1, work.rank, context);
}

void Solver::Wake(std::vector<uint32_t>& readers) {
  for (const uint32_t reader : readers) Enqueue(reader);
  readers.clear();
}

void Solver::Drain() {
  while (!queue_.empty()) {
    uint32_t context = 0;
    std::tie(sweep_, current_rank_, context) = queue_.top();
    queue_.pop();
    WorkOf(context).is_queued = false;
    ++WorkOf(context).evaluations;
    Evaluate(contexts_.context(context));
  }
}

bool Solver::FillEmptyCells() {
  for (Cell* cell : unfilled_) {
    if (cell->value != Value::kNothing) continue;
    cell->value = kinds().lost;
    Wake(cell->readers);
  }
  unfilled_.clear();
  return !queue_.empty();
}

Solver::Cell& Solver::CellAt(CellKey key) {
  Cell*& cell = cell_at_[key];
  if (cell == nullptr) cell = &cells_.emplace_back();
  return *cell;
}

Value Solver::Read(CellKey key, AnalysisContext reader, bool must_hold) {
  Cell& cell = CellAt(key);
  if (must_hold && cell.value == Value::kNothing && !std::exchange(cell.must_hold, true))
    unfilled_.push_back(&cell);
  AddReader(cell.readers, reader);
  return cell.value;
}

void Solver::Store(CellKey key, Value value) {
  Cell& cell = CellAt(key);
  const Value joined = kinds().Join(cell.value, value);
  if (joined == cell.value) return;
  cell.value = joined;
  Wake(cell.readers);
}

Value Solver::ValueOf(const Target& target, AnalysisContext reader) {
  switch (target.type) {
    case Target::Type::kVariable:
      return Read(CellKey::Static(target.file, target.symbol), reader);
    case Target::Type::kModule:
      return kinds().Make(ValueKind::kSymbol, kProjectModule,
                          static_cast<int64_t>(target.file) << 32 | target.path.id());
    case Target::Type::kExternal:
      return ValueOfExternal(target.path);
    case Target::Type::kBuiltin:
      return kinds().Symbol(target.path, kBuiltinName);
    case Target::Type::kNothing:
      break;
  }
  return kinds().lost;
}

Value Solver::MemberOfSymbol(Value symbol, Name name, AnalysisContext reader) {
  if (kinds().traits(symbol) == kBuiltinName) return kinds().lost;
  Target owner;
  owner.type =
      kinds().traits(symbol) == kProjectModule ? Target::Type::kModule : Target::Type::kExternal;
  owner.file = static_cast<FileId>(kinds().payload(symbol) >> 32);
  owner.path = kinds().name(symbol);
  return ValueOf(project().Member(owner, name), reader);
}

Value Solver::ValueOfExternal(Name path) {
  Value& known = externals_[path];
  if (known != Value::kNothing) return known;
  known = kinds().Symbol(path, kExternalName);
  std::string_view text = path.text();
  if (absl::ConsumePrefix(&text, "math.") || absl::ConsumePrefix(&text, "numpy.")) {
    if (text == "pi" || text == "e" || text == "inf" || text == "nan") known = kinds().real;
    if (text == "newaxis") known = kinds().none;
  } else if (const rules::Api* api = ApiOf(known); api != nullptr && api->callable() == nullptr) {
    const Value constant = api->constant == nullptr ? kinds().lost : ConstantValue(kinds(), *api);
    if (constant != kinds().lost) known = constant;
  }
  return known;
}

const rules::Api* Solver::ApiOf(Value symbol) {
  const auto [entry, is_new] = apis_.try_emplace(symbol, nullptr);
  if (is_new && kinds().traits(symbol) == kExternalName &&
      rules::IsTorchPath(kinds().name(symbol))) {
    entry->second = rules::Catalog::Get().Find(kinds().name(symbol));
  }
  return entry->second;
}

}  // namespace sporeport::flow

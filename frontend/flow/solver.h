#ifndef SPOREPORT_FRONTEND_FLOW_SOLVER_H_
#define SPOREPORT_FRONTEND_FLOW_SOLVER_H_

#include <cstdint>
#include <deque>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/context.h"
#include "frontend/flow/flow.h"
#include "frontend/flow/marks.h"

namespace sporeport::flow {

using analysis::AnalysisContext;
using analysis::FunctionId;

// A function, a lambda, or the top level of a file.
struct Function {
  enum class Binding : uint8_t { kPlain, kMethod, kClassMethod, kProperty };

  Site site;
  python::ScopeId scope = 0;
  ClassId owner = kNoClass;  // The class whose body defines it.
  Binding binding = Binding::kPlain;
  bool is_followed = false;  // Some call in the tree is known to reach it.
  uint32_t contexts = 0;
  uint32_t max_contexts = 0;
};

// What a call in one context gives.
struct Summary {
  Value result = Value::kNothing;
  Effects effects;
};

// What the index says of an attribute of one class.
struct Member {
  ClassId owner = kNoClass;  // The first class of the lineage whose body binds it,
  python::SymbolId symbol = python::kNoSymbol;  // and its symbol there.
  ClassId keeper = kNoClass;
  bool is_super = false;
  bool is_in_family = false;
  bool is_method_name = false;
  bool is_inherited = false;  // From the base in ms_compat.
};

// A place that is written and read from many functions, and holds the join of all that is written.
struct CellKey {
  enum class Type : uint8_t { kStatic, kCaptured, kField };

  // A global, or a variable of a class body.
  static CellKey Static(FileId file, python::SymbolId symbol) {
    return {Type::kStatic, file, symbol};
  }
  static CellKey Captured(AnalysisContext context, python::SymbolId symbol) {
    return {Type::kCaptured, context.id(), symbol};
  }
  // An attribute, by Index::KeeperOf; with kNoClass, of objects of unknown class.
  static CellKey Field(ClassId keeper, Name name) { return {Type::kField, keeper, name.id()}; }

  Type type;
  uint32_t owner;
  uint32_t item;

  friend bool operator==(const CellKey&, const CellKey&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const CellKey& key) {
    return H::combine(std::move(state), static_cast<uint64_t>(key.owner) << 32 | key.item,
                      key.type);
  }
};

// Brings the whole group of files to a fixed point. A function is evaluated once for each context,
// and again when a cell or a summary that it read has grown.
class Solver {
 public:
  Solver(Flow& flow, bool use_cache);
  void Run();

  const python::Project& project() const { return flow_.project_; }
  Kinds& kinds() { return flow_.kinds_; }
  const Index& index() const { return flow_.index_; }
  FileFacts& facts(FileId file) { return flow_.facts_.at(file); }
  Marks& marks() { return marks_; }
  analysis::ContextCache& contexts() { return contexts_; }
  // The results of operators on unions, which take a step for each pair of alternatives.
  using Arithmetic = absl::flat_hash_map<std::tuple<python::Op, Value, Value>, Value>;
  Arithmetic& arithmetic() { return arithmetic_; }

  FunctionId FunctionAt(Site site) const { return function_ids_.at(site.Packed()); }
  const Function& function(FunctionId id) const { return functions_[static_cast<uint32_t>(id)]; }

  // With `is_super`, the class itself is passed over.
  Member MemberOf(ClassId id, Name name, bool is_super = false);

  // The value of a function that is defined in `context`. Nested ones are analysed from here on.
  Value Define(FunctionId id, AnalysisContext context);
  // Notes that a closure is used as a value, and not called on the spot.
  void HandAround(Value closure) { handed_around_.insert(closure); }
  // Whether a file uses this name for a module of arrays that is chosen when the code runs.
  bool IsArrayModule(FileId file, Name name) const {
    return !array_modules_.empty() && array_modules_.contains({file, name});
  }
  // Calls a closure's function with one value for each parameter.
  const Summary& Call(Value closure, std::span<const Value> arguments, AnalysisContext caller);

  // A cell that must hold something gets "unknown" if nothing is ever written to it.
  Value Read(CellKey key, AnalysisContext reader, bool must_hold = true);
  void Store(CellKey key, Value value);

  // The value of an attribute of something that is known by name alone.
  Value MemberOfSymbol(Value symbol, Name name, AnalysisContext reader);
  Value ValueOf(const python::Target& target, AnalysisContext reader);
  const rules::Api* ApiOf(Value symbol);

 private:
  struct Cell {
    Value value = Value::kNothing;
    bool must_hold = false;
    std::vector<uint32_t> readers;
  };
  struct Work {
    Summary summary;
    std::vector<Value> widened;  // In a context that stands for many, the join of their arguments.
    std::vector<uint32_t> readers;
    uint32_t rank = 0;  // The order in which contexts first finished.
    uint32_t evaluations = 0;
    bool is_known = false;
    bool is_active = false;
    bool is_queued = false;
  };

  void AddFunctions(FileId file);
  void FindDataParameters(FileId file);
  Cell& CellAt(CellKey key);
  Work& WorkOf(uint32_t context);
  void Evaluate(AnalysisContext context);
  void Enqueue(uint32_t context);
  void Wake(std::vector<uint32_t>& readers);
  void Drain();
  bool FillEmptyCells();
  void ShowWritesOfLostFunctions();
  // Takes a function with the arguments that a caller outside the tree may pass.
  void CallFromOutside(Value closure);
  Value ValueOfExternal(Name path);

  Flow& flow_;
  bool use_cache_;
  Marks marks_;
  absl::flat_hash_map<uint64_t, Member> members_;
  analysis::ContextCache contexts_;
  std::vector<Function> functions_;
  absl::flat_hash_map<int64_t, FunctionId> function_ids_;
  std::vector<Value> defined_;  // Closures, in the order in which they were first made.
  absl::flat_hash_set<Value> is_defined_;
  absl::flat_hash_set<Value> handed_around_;
  absl::flat_hash_set<int64_t> data_parameters_;     // Those that are used as only a tensor is.
  absl::flat_hash_set<int64_t> integer_parameters_;  // Those that are used as integers are.
  absl::flat_hash_set<std::pair<FileId, Name>> array_modules_;
  std::deque<Work> work_;
  // Sweep, rank and context. A sweep takes callees before their callers, so that each is evaluated
  // once for all the changes below it.
  using Task = std::tuple<uint32_t, uint32_t, uint32_t>;
  std::priority_queue<Task, std::vector<Task>, std::greater<>> queue_;
  uint32_t sweep_ = 0;
  uint32_t current_rank_ = 0;
  uint32_t last_rank_ = 0;
  std::deque<Cell> cells_;
  absl::flat_hash_map<CellKey, Cell*> cell_at_;
  std::vector<Cell*> unfilled_;  // Those that must hold something, and were read while empty.
  Arithmetic arithmetic_;
  absl::flat_hash_map<Name, Value> externals_;
  absl::flat_hash_map<Value, const rules::Api*> apis_;
  int call_depth_ = 0;
};

// The parts of a closure's payload.
inline FunctionId FunctionOf(const Kinds& kinds, Value closure) {
  return FunctionId{static_cast<uint32_t>(kinds.payload(closure))};
}

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_SOLVER_H_

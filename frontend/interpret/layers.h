#ifndef SPOREPORT_FRONTEND_INTERPRET_LAYERS_H_
#define SPOREPORT_FRONTEND_INTERPRET_LAYERS_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/cache_stats.h"
#include "analysis/context.h"
#include "analysis/result.h"
#include "frontend/interpret/recorder.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {

using analysis::LayerCall;

// A value that is equal for two values if no code that only reads can tell them apart. Layers,
// tensors and containers count by what they hold, and the rest by identity. A layer and what is in
// it remember theirs until one of them is written.
analysis::Value StructureOf(State& state, Ref value);

// The calls of layers: their names, their table, and the context cache that answers repeats.
class Layers {
 public:
  explicit Layers(State& state) : state_(state), contexts_(state.values) {}

  // Names the layers and weights of a built model and, for the cache, keys them.
  void Index(Ref model, bool use_cache);
  Ref Call(Object* layer, const Args& args, absl::FunctionRef<Ref()> forward);
  void AddMultiplyAdds(analysis::Dim count);

  // Null outside all layers.
  Object* current() const {
    return active_.empty() ? nullptr : records_[active_.back().record].layer;
  }
  // The code that called it.
  const Evaluator* caller() const { return active_.empty() ? nullptr : active_.back().caller; }
  std::string CurrentPath() const;
  // The path of a layer or weight from the current layer. Empty if it is not inside that.
  Name RelativeName(const Object* member) const;
  // From the model. Empty if it is not part of that.
  std::string PathOf(const Object* member) const;

  void NoteBuilt(const Object* layer, Site site) { built_at_[layer] = site; }
  Site BuiltAt(const Object* layer) const;

  std::vector<LayerCall> Table();
  analysis::CacheStats stats() const { return {contexts_.size() - 1, hits_, misses_}; }
  void set_keeps_table(bool keeps) { keeps_table_ = keeps; }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // One call. Those that it made follow it, up to `end`.
  struct Record {
    Object* layer;
    Name name;  // From the caller.
    uint32_t end = 0;
    uint32_t context = 0;
    uint32_t original = kNone;  // For a hit, the call that was evaluated.
    analysis::Dim multiply_adds = 0;
    analysis::Value inputs = analysis::Value::kNothing;  // Tuples, if the table is kept.
    analysis::Value outputs = analysis::Value::kNothing;
  };
  struct Active {
    uint32_t record;
    const Evaluator* caller;
  };
  // What a call gave, by context. It holds while no watched object is written.
  struct Answer {
    uint32_t watch_epoch = 0;
    uint32_t record = 0;
    uint32_t first_serial = 0;
    ir::GraphId graph = ir::GraphId::kNone;
    bool may_raise = false;
    Ref result;   // A copy that the program never sees.
    Refs inputs;  // The tensors and their storages.
  };

  uint32_t ContextOf(Object* layer, const Args& args, const Refs& inputs);
  Ref Evaluate(uint32_t record, const Tensors& inputs, absl::FunctionRef<Ref()> forward,
               ir::GraphId& graph);
  analysis::Value ValuesIn(std::span<const Ref> values);
  void AddRows(uint32_t index, const std::string& caller, uint32_t depth, bool is_inside_hit,
               std::vector<LayerCall>& rows);
  analysis::Dim CountParameters(Object* layer);

  State& state_;
  analysis::ContextCache contexts_;
  absl::flat_hash_map<const Class*, analysis::FunctionId> functions_;
  std::vector<Answer> answers_;
  uint64_t hits_ = 0;
  uint64_t misses_ = 0;

  const Object* model_ = nullptr;
  absl::flat_hash_map<const Object*, const Object*> first_owner_;
  absl::flat_hash_map<std::pair<const Object*, const Object*>, Name> names_;  // Owner, member.
  absl::flat_hash_map<const Object*, Site> built_at_;

  bool keeps_table_ = false;
  std::vector<Record> records_;
  std::vector<Active> active_;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_LAYERS_H_

#include "frontend/interpret/layers.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "analysis/tensor_type.h"

namespace sporeport::interpret {
namespace {

using analysis::Value;
using Role = Framework::Member::Role;

std::string Dotted(std::string_view owner, std::string_view name) {
  return absl::StrCat(owner, owner.empty() || name.empty() ? "" : ".", name);
}

// The tensors, and the storages that they share with their views.
Refs WithStorages(const Tensors& tensors) {
  Refs objects(tensors.begin(), tensors.end());
  for (const Tensor* tensor : tensors) {
    for (const Ref item : tensor->items) {
      if (As(item, Layout::kInstance) != nullptr) objects.push_back(item);
    }
  }
  return objects;
}

// Copies the result of a call. Objects from `first_serial` on were made by the call.
class ResultCopier {
 public:
  ResultCopier(Machine& machine, uint32_t first_serial, const Refs& from, const Refs& to)
      : machine_(machine), first_serial_(first_serial) {
    for (size_t i = 0; i < from.size(); ++i) copies_.emplace_back(from[i].object(), to[i].object());
  }

  // False if the result holds what another call with the same key would not give.
  bool ok() const { return ok_; }

  Ref Copy(Ref value, bool is_storage = false) {
    Object* object = value.object();
    ok_ &= value.alternatives() == nullptr;
    if (object == nullptr || !ok_) return value;
    for (const auto& [original, copy] : copies_) {
      if (original == object) return copy;
    }
    const bool is_old = object->serial < first_serial_;
    if (is_old && object->layout != Layout::kTuple) {
      ok_ = object->layout == Layout::kInstance ? !object->type->is_layer && !is_storage
                                                : object->layout > Layout::kMethod;
      return value;
    }
    constexpr size_t kMaxObjects = 256;
    ok_ = object->layout <= Layout::kTensor && !object->type->is_layer &&
          copies_.size() < kMaxObjects;
    if (!ok_) return value;
    Object* copy = machine_.Clone(object);
    copies_.emplace_back(object, copy);
    CopyItems(copy);
    if (copy->dict != nullptr) CopyItems(copy->dict);
    return copy;
  }

 private:
  void CopyItems(Object* object) {
    const bool is_tensor = object->layout == Layout::kTensor;
    for (Ref& item : object->items) {
      // A tensor's tuple of elements never changes.
      if (!is_tensor || As(item, Layout::kTuple) == nullptr) item = Copy(item, is_tensor);
    }
  }

  Machine& machine_;
  uint32_t first_serial_;
  bool ok_ = true;
  absl::InlinedVector<std::pair<Object*, Object*>, 8> copies_;
};

}  // namespace

void Layers::Index(Ref model, bool use_cache) {
  state_.is_caching = use_cache;
  model_ = model.object();
  if (model_ == nullptr || !model_->type->is_layer) return;
  std::vector<Object*> work = {model.object()};
  while (!work.empty()) {
    Object* layer = work.back();
    work.pop_back();
    const size_t first = work.size();
    for (const Framework::Member& member : state_.framework->Members(layer)) {
      names_.try_emplace({layer, member.object}, member.name);
      if (member.object != model_ && first_owner_.try_emplace(member.object, layer).second &&
          member.role == Role::kLayer) {
        work.push_back(member.object);
      }
    }
    std::reverse(work.begin() + static_cast<ptrdiff_t>(first), work.end());
  }
  if (use_cache) StructureOf(state_, model);
}

Name Layers::RelativeName(const Object* member) const {
  std::string inner;
  while (true) {
    if (const auto direct = names_.find({current(), member}); direct != names_.end()) {
      return inner.empty() ? direct->second : Name(Dotted(direct->second.text(), inner));
    }
    const auto owner = first_owner_.find(member);
    if (owner == first_owner_.end()) return {};
    inner = Dotted(names_.at({owner->second, member}).text(), inner);
    member = owner->second;
  }
}

std::string Layers::PathOf(const Object* member) const {
  std::string path;
  for (auto owner = first_owner_.find(member); owner != first_owner_.end();
       owner = first_owner_.find(member)) {
    path = Dotted(names_.at({owner->second, member}).text(), path);
    member = owner->second;
  }
  return path;
}

std::string Layers::CurrentPath() const {
  std::string path;
  for (const Active& call : active_) path = Dotted(path, records_[call.record].name.text());
  return path;
}

Site Layers::BuiltAt(const Object* layer) const {
  const auto found = built_at_.find(layer);
  return found == built_at_.end() ? Site() : found->second;
}

void Layers::AddMultiplyAdds(analysis::Dim count) {
  if (active_.empty()) return;
  analysis::Dim& total = records_[active_.back().record].multiply_adds;
  total = total + count;
}

uint32_t Layers::ContextOf(Object* layer, const Args& args, const Refs& inputs) {
  analysis::FunctionId& function = functions_[layer->type];
  if (function == analysis::FunctionId::kNone) function = contexts_.AddFunction(layer->type->name);
  absl::InlinedVector<Value, 8> key = {StructureOf(state_, layer)};
  for (const Ref argument : args.positional) key.push_back(StructureOf(state_, argument));
  for (const auto& [name, value] : args.keywords) {
    key.push_back(state_.values.Symbol(name));
    key.push_back(StructureOf(state_, value));
  }
  // Code can ask whether two inputs are one tensor, and a result can be a view of either.
  for (size_t i = 1; i < inputs.size(); ++i) {
    key.push_back(state_.values.Int(std::ranges::find(inputs, inputs[i]) - inputs.begin()));
  }
  return contexts_.root().NewContext(function, key)->id();
}

Ref Layers::Call(Object* layer, const Args& args, absl::FunctionRef<Ref()> forward) {
  Machine& machine = *state_.machine;
  Recorder& recorder = *state_.recorder;
  // A constructor may call a layer to learn a size. That is no part of the model's graph.
  if (!recorder.is_recording()) return forward();
  Tensors inputs;
  for (const Ref argument : args.positional) CollectTensors(state_, argument, inputs);
  for (const Keyword& keyword : args.keywords) CollectTensors(state_, keyword.value, inputs);
  const auto input_nodes = recorder.NodesOf(inputs);

  const auto index = static_cast<uint32_t>(records_.size());
  Name name = RelativeName(layer);
  if (name.empty() && layer != model_) name = layer->type->name;
  records_.push_back({.layer = layer, .name = name});
  if (keeps_table_) records_[index].inputs = ValuesIn(args.positional);
  // Comparing all inputs with each other must stay cheap.
  constexpr size_t kMaxInputs = 256;
  const Refs given = WithStorages(inputs);
  const uint32_t context =
      state_.is_caching && given.size() <= kMaxInputs ? ContextOf(layer, args, given) : 0;
  records_[index].context = context;
  if (answers_.size() <= context) answers_.resize(2 * context + 1);

  Ref result;
  ir::GraphId graph = ir::GraphId::kNone;
  if (const Answer& answer = answers_[context]; answer.watch_epoch == state_.watch_epoch) {
    ++hits_;
    result = ResultCopier(machine, answer.first_serial, answer.inputs, given).Copy(answer.result);
    graph = answer.graph;
    if (answer.may_raise) state_.MayRaise();
    records_[index].original = answer.record;
    records_[index].multiply_adds = records_[answer.record].multiply_adds;
  } else {
    ++misses_;
    result = Evaluate(index, inputs, forward, graph);
  }
  records_[index].end = records_.size();
  if (keeps_table_) records_[index].outputs = ValuesIn({{result}});
  AddMultiplyAdds(records_[index].multiply_adds);
  Tensors outputs;
  CollectTensors(state_, result, outputs);
  recorder.CallGraph(graph, name, input_nodes, outputs);
  recorder.Reclaim(inputs, input_nodes);
  return result;
}

Ref Layers::Evaluate(uint32_t record, const Tensors& inputs, absl::FunctionRef<Ref()> forward,
                     ir::GraphId& graph) {
  Machine& machine = *state_.machine;
  const uint32_t first_serial = state_.next_serial;
  const uint32_t outer_serial = std::exchange(state_.call_serial, first_serial);
  const uint32_t outer_write = std::exchange(state_.path.oldest_write, UINT32_MAX);
  const uint32_t watch_epoch = state_.watch_epoch;
  const uint64_t error_count = state_.error_count;
  const uint64_t possible_raises = state_.possible_raises;
  const size_t condition_count = state_.conditions.recorded().size();

  active_.push_back({record, state_.running});
  state_.recorder->Open(records_[record].layer->type->name, inputs);
  const Ref result = forward();
  Tensors outputs;
  CollectTensors(state_, result, outputs);
  graph = state_.recorder->Close(outputs);
  active_.pop_back();

  const bool is_pure = state_.path.oldest_write >= first_serial;
  state_.path.oldest_write = std::min(state_.path.oldest_write, outer_write);
  state_.call_serial = outer_serial;
  // The conditions of an uncertain path are dropped later, and a hit would not bring them back.
  const bool keeps_conditions =
      state_.path.uncertain == 0 || (condition_count == 0 && state_.conditions.recorded().empty());
  const uint32_t context = records_[record].context;
  if (context == 0 || !is_pure || !keeps_conditions || machine.raising() ||
      error_count != state_.error_count) {
    return result;
  }
  const Refs given = WithStorages(inputs);
  ResultCopier copier(machine, first_serial, given, given);
  const Ref copy = copier.Copy(result);
  if (copier.ok()) {
    answers_[context] = {
        watch_epoch, record, first_serial, graph, possible_raises != state_.possible_raises,
        copy,        given};
  }
  return result;
}

Value Layers::ValuesIn(std::span<const Ref> values) {
  Tensors tensors;
  std::vector<Value> found;
  for (const Ref value : values) CollectTensors(state_, value, tensors, &found);
  return state_.values.Tuple(found);
}

analysis::Dim Layers::CountParameters(Object* layer) {
  analysis::Dim count = 0;
  absl::flat_hash_set<const Object*> seen = {layer};
  for (std::vector<Object*> work = {layer}; !work.empty();) {
    Object* owner = work.back();
    work.pop_back();
    for (const Framework::Member& member : state_.framework->Members(owner)) {
      if (!seen.insert(member.object).second) continue;
      if (member.role == Role::kLayer) work.push_back(member.object);
      if (const Tensor* weight = AsTensor(member.object);
          weight && member.role == Role::kParameter) {
        count = count + analysis::TensorType::Of(state_.values, weight->value()).element_count();
      }
    }
  }
  return count;
}

void Layers::AddRows(uint32_t index, const std::string& caller, uint32_t depth, bool is_inside_hit,
                     std::vector<LayerCall>& rows) {
  const Record& record = records_[index];
  const bool is_hit = record.original != kNone;
  const std::string path = Dotted(caller, record.name.text());
  const auto inputs = state_.values.parts(record.inputs);
  const auto outputs = state_.values.parts(record.outputs);
  rows.push_back({path,
                  record.layer->type->name,
                  depth,
                  {inputs.begin(), inputs.end()},
                  {outputs.begin(), outputs.end()},
                  CountParameters(record.layer),
                  record.multiply_adds,
                  record.context,
                  is_hit,
                  is_inside_hit});
  const uint32_t evaluated = is_hit ? record.original : index;
  // Hits inside hits can stand for more calls than any table should hold.
  constexpr size_t kMaxRows = 1 << 20;
  for (uint32_t inner = evaluated + 1; inner < records_[evaluated].end && rows.size() < kMaxRows;
       inner = records_[inner].end) {
    AddRows(inner, path, depth + 1, is_inside_hit || is_hit, rows);
  }
}

std::vector<LayerCall> Layers::Table() {
  std::vector<LayerCall> rows;
  for (uint32_t index = 0; keeps_table_ && index < records_.size(); index = records_[index].end) {
    AddRows(index, "", 0, false, rows);
  }
  return rows;
}

Ref Machine::CallLayer(Object* layer, const Args& args, absl::FunctionRef<Ref()> forward) {
  return raising_ ? Ref::Unknown() : state_->layers->Call(layer, args, forward);
}

void Machine::AddMultiplyAdds(analysis::Dim count) { state_->layers->AddMultiplyAdds(count); }

}  // namespace sporeport::interpret

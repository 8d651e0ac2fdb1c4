#include "frontend/interpret/recorder.h"

#include <algorithm>

#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/layers.h"

namespace sporeport::interpret {
namespace {

using analysis::Value;

constexpr int kMaxDepth = 8;
// A longer sequence is one opaque constant.
constexpr size_t kMaxItems = 1024;

ir::NodeId NodeIn(const Tensor* tensor) {
  return static_cast<ir::NodeId>(static_cast<uint64_t>(tensor->items[0].bits()) >> 32);
}

// Which node computes a tensor is no part of the program's state, so this is not a write.
void Place(Tensor* tensor, ir::NodeId node, Value value) {
  tensor->items[0] = Ref::FromBits(Ref::Tag::kInt,
                                   static_cast<int64_t>(node) << 32 | static_cast<uint32_t>(value));
}

void Collect(State& state, Ref value, Tensors& tensors, std::vector<Value>* outputs, int depth) {
  Object* object = value.object();
  if (Tensor* tensor = AsTensor(value)) {
    if (state.values.kind(tensor->value()) != analysis::ValueKind::kTensor) return;
    tensors.push_back(tensor);
    if (outputs != nullptr) outputs->push_back(tensor->value());
    return;
  }
  const bool is_container =
      object != nullptr && object->layout >= Layout::kTuple && object->layout <= Layout::kDict;
  const bool is_record =
      object != nullptr && object->layout == Layout::kInstance &&
      !state.machine->Lookup(object->type, PY_NAME("__dataclass_fields__")).is_absent();
  if (value.is_unknown() ||
      (is_container && (object->is_vague || depth == kMaxDepth || !state.machine->Spend()))) {
    if (outputs != nullptr) outputs->push_back(state.values.Unknown());
  } else if (is_container) {
    for (const Ref item : object->items) Collect(state, item, tensors, outputs, depth + 1);
  } else if (is_record) {
    Collect(state, object->dict, tensors, outputs, depth);
  }
}

}  // namespace

void CollectTensors(State& state, Ref value, Tensors& tensors, std::vector<Value>* outputs) {
  Collect(state, value, tensors, outputs, 0);
}

void Recorder::Open(Name name, std::span<Tensor* const> inputs) {
  OpenGraph& graph = open_.emplace_back(program_.AddGraph(name));
  for (const Tensor* input : inputs) {
    graph.outside.emplace_back(input, Typed(program_.AddParameter(graph.id, {}), input->value()));
  }
}

ir::GraphId Recorder::Close(std::span<Tensor* const> outputs) {
  const auto nodes = NodesOf(outputs);
  const ir::NodeId output =
      nodes.size() == 1
          ? nodes[0]
          : AddCall(program_.PrimitiveConstant(PY_NAME("MakeTuple")), nodes, ValueOf(outputs));
  const ir::GraphId id = open_.back().id;
  program_.graph(id).output = output;
  open_.pop_back();
  return id;
}

absl::InlinedVector<ir::NodeId, 4> Recorder::NodesOf(std::span<Tensor* const> tensors) {
  absl::InlinedVector<ir::NodeId, 4> nodes;
  for (Tensor* tensor : tensors) nodes.push_back(NodeOfTensor(tensor));
  return nodes;
}

void Recorder::CallGraph(ir::GraphId graph, Name name, std::span<const ir::NodeId> inputs,
                         std::span<Tensor* const> outputs) {
  const ir::ScopeId scope = program_.AddScope(ir::ScopeId::kRoot, name, program_.graph(graph).name);
  Distribute(AddCall(program_.GraphConstant(graph), inputs, ValueOf(outputs), scope), outputs);
}

void Recorder::Reclaim(std::span<Tensor* const> inputs, std::span<const ir::NodeId> nodes) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!IsLocal(inputs[i]) && program_.node(nodes[i]).kind == ir::NodeKind::kCall) {
      Place(inputs[i], nodes[i], inputs[i]->value());
    }
  }
}

void Recorder::CallOperator(Name op, std::span<const Ref> inputs,
                            std::span<Tensor* const> outputs) {
  if (!is_recording()) return;
  absl::InlinedVector<ir::NodeId, 8> arguments;
  for (const Ref input : inputs) {
    if (!input.is_absent()) arguments.push_back(NodeOf(input));
  }
  for (Tensor* output : outputs) Place(output, ir::NodeId::kNone, output->value());
  Distribute(AddCall(program_.PrimitiveConstant(op), arguments, ValueOf(outputs)), outputs);
}

void Recorder::Distribute(ir::NodeId call, std::span<Tensor* const> outputs) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    // An input or a weight that was only passed through keeps its own node.
    const auto& outside = open_.back().outside;
    if (IsLocal(outputs[i]) ||
        (outside.size() < kMaxItems && outputs[i]->serial < state_.call_serial &&
         std::ranges::count(
             outside, outputs[i], [](const auto& pair) { return pair.first; }) > 0)) {
      continue;
    }
    const Value value = outputs[i]->value();
    const ir::NodeId node =
        outputs.size() == 1 ? call
                            : AddCall(program_.PrimitiveConstant(PY_NAME("TupleGetItem")),
                                      {{call, NodeOf(Ref::Int(static_cast<int64_t>(i)))}}, value);
    Place(outputs[i], node, value);
  }
}

bool Recorder::IsLocal(const Tensor* tensor) const {
  return NodeIn(tensor) != ir::NodeId::kNone &&
         program_.node(NodeIn(tensor)).graph == open_.back().id;
}

ir::NodeId Recorder::NodeOfTensor(Tensor* tensor) {
  if (IsLocal(tensor)) return NodeIn(tensor);
  OpenGraph& graph = open_.back();
  state_.steps_left -= static_cast<int64_t>(graph.outside.size() / 16);
  for (const auto& [known, node] : graph.outside) {
    if (known == tensor) return node;
  }
  Name name = state_.layers->RelativeName(tensor);
  if (name.empty()) name = Name(state_.layers->PathOf(tensor));
  if (name.empty()) name = PY_NAME("constant");
  const ir::NodeId node = Typed(program_.AddWeight(graph.id, {.name = name}), tensor->value());
  graph.outside.emplace_back(tensor, node);
  return node;
}

ir::NodeId Recorder::NodeOf(Ref value, int depth) {
  if (Tensor* tensor = AsTensor(value)) return NodeOfTensor(tensor);
  const Object* sequence = AsSequence(value);
  if (sequence == nullptr || sequence->items.size() > kMaxItems || depth == kMaxDepth) {
    return Typed(program_.Constant(LiteralOf(value)), state_.machine->ToValue(value));
  }
  absl::InlinedVector<ir::NodeId, 8> nodes;
  absl::InlinedVector<ir::LiteralId, 8> literals;
  for (const Ref item : sequence->items) {
    const ir::Node& node = program_.node(nodes.emplace_back(NodeOf(item, depth + 1)));
    if (node.kind == ir::NodeKind::kConstant) literals.push_back(node.literal);
  }
  const Value type = state_.machine->ToValue(value);
  const bool is_list = sequence->layout == Layout::kList;
  if (literals.size() < nodes.size()) {
    return AddCall(program_.PrimitiveConstant(is_list ? PY_NAME("MakeList") : PY_NAME("MakeTuple")),
                   nodes, type);
  }
  const auto kind = is_list ? ir::LiteralKind::kList : ir::LiteralKind::kTuple;
  return Typed(program_.Constant(program_.literals().Collection(kind, literals)), type);
}

ir::LiteralId Recorder::LiteralOf(Ref value) {
  ir::LiteralTable& literals = program_.literals();
  value = Unbox(value);
  if (value.is_none()) return literals.None();
  if (value.is_bool()) return literals.Bool(value.integer() != 0);
  if (value.is_int()) return literals.Int(value.integer());
  if (value.is_float()) return literals.Float(value.number());
  if (value.is_str()) return literals.String(value.name());
  if (value.tag() == Ref::Tag::kSomeInt) {
    return literals.Opaque(Name(state_.machine->ToDim(value).ToString()));
  }
  if (value == state_.ellipsis) return literals.Opaque(PY_NAME("..."));
  if (const Object* slice = As(value, Layout::kSlice)) {
    std::string text;
    for (size_t i = 0; i < (slice->items[2].is_none() ? 2 : 3); ++i) {
      if (i > 0) text += ':';
      if (!slice->items[i].is_none()) text += state_.machine->ToDim(slice->items[i]).ToString();
    }
    return literals.Opaque(Name(text));
  }
  const Object* object = As(value, Layout::kInstance);
  if (object != nullptr && object->type->is_library && !object->type->is_layer) {
    // Dtypes and devices print themselves.
    const Ref text = state_.machine->Repr(value);
    if (text.is_str()) return literals.Opaque(text.name());
  }
  return literals.Opaque(value.is_object() ? value.object()->type->name : PY_NAME("?"));
}

ir::NodeId Recorder::AddCall(ir::NodeId callee, std::span<const ir::NodeId> arguments, Value value,
                             ir::ScopeId scope) {
  // A layer of the library has no place in the program, and its graph serves many callers.
  Site site;
  for (const Evaluator* frame = state_.running;
       frame != state_.layers->caller() && site.unit == nullptr; frame = frame->caller()) {
    if (!frame->unit().is_rule()) site = frame->site();
  }
  if (site.unit != located_.unit || site.node != located_.node) {
    located_ = site;
    location_ = {};
    if (site.unit != nullptr) {
      const python::File& file = *site.unit->file;
      location_ = {site.unit->path, file.source->PositionOf(file.tree[site.node].begin)};
    }
  }
  state_.steps_left -= State::kStepsPerObject / 2;
  return Typed(
      program_.AddCall(open_.back().id, callee, arguments, {.scope = scope, .location = location_}),
      value);
}

ir::NodeId Recorder::Typed(ir::NodeId node, Value value) {
  while (node_values_.size() <= ir::Index(node)) node_values_.push_back(Value::kNothing);
  node_values_[ir::Index(node)] = value;
  return node;
}

Value Recorder::ValueOf(std::span<Tensor* const> tensors) {
  if (tensors.size() == 1) return tensors[0]->value();
  absl::InlinedVector<Value, 8> items;
  for (const Tensor* tensor : tensors) items.push_back(tensor->value());
  return state_.values.Tuple(items);
}

Tensor* Machine::NewTensor(Class* type, Value value) {
  auto* tensor = state_->Allocate<Tensor>(type, Layout::kTensor);
  tensor->items.emplace_back();
  Place(tensor, ir::NodeId::kNone, value);
  return tensor;
}

Tensor* Machine::Emit(Class* type, Name op, std::span<const Ref> inputs, Value value) {
  Tensor* tensor = NewTensor(type, value);
  state_->recorder->CallOperator(op, inputs, {{tensor}});
  return tensor;
}

Refs Machine::EmitMany(Class* type, Name op, std::span<const Ref> inputs,
                       std::span<const Value> results) {
  Tensors tensors;
  for (const Value value : results) tensors.push_back(NewTensor(type, value));
  state_->recorder->CallOperator(op, inputs, tensors);
  return Refs(tensors.begin(), tensors.end());
}

void Machine::Overwrite(Tensor* target, const Tensor* source) {
  Write(target);
  target->items[0] = source->items[0];
}

}  // namespace sporeport::interpret

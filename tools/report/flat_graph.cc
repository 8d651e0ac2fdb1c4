#include "tools/report/flat_graph.h"

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sporeport::report {
namespace {

using Kind = FlatNode::Kind;

constexpr size_t kMaxNodes = 500'000;
constexpr size_t kMaxArmDepth = 200;

// What a node of the program stands for: a node of the flat graph, a constant, or a tuple of these.
struct Term {
  std::string text;
  std::optional<uint32_t> node;
  std::optional<std::vector<Term>> items;
};

void CollectNodes(const Term& term, std::vector<uint32_t>& nodes) {
  if (term.node) nodes.push_back(*term.node);
  if (!term.items) return;
  for (const Term& item : *term.items) CollectNodes(item, nodes);
}

std::string Dotted(std::string_view outer, std::string_view inner) {
  return absl::StrCat(outer, outer.empty() || inner.empty() ? "" : ".", inner);
}

class Flattener {
 public:
  explicit Flattener(const Result& result) : result_(result), program_(result.program) {
    for (const LayerCall& call : result.layers) calls_[call.path].push_back(&call);
  }

  FlatGraph Run() {
    graph_.layers.push_back({.call = ModelCall(result_)});
    const ir::GraphId entry = program_.entry();
    if (entry == ir::GraphId::kNone) return graph_;
    std::vector<Term> inputs;
    for (const ir::NodeId parameter : program_.graph(entry).parameters) {
      const Name name = program_.node(parameter).origin.name;
      inputs.push_back(
          Add({.kind = Kind::kInput,
               .name = name.empty() ? absl::StrCat("input ", inputs.size()) : absl::StrCat(name),
               .value = ValueOf(parameter)}));
    }
    std::vector<uint32_t> outputs;
    CollectNodes(Expand(entry, inputs, 0), outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Add({.kind = Kind::kOutput,
           .name = absl::StrCat("output ", i),
           .inputs = {outputs[i]},
           .arguments = {Mention(outputs[i])},
           .value = graph_.nodes[outputs[i]].value});
    }
    graph_.layers[0].value = absl::StrJoin(ValueTexts(result_, result_.outputs), ", ");
    return std::move(graph_);
  }

 private:
  struct Frame {
    ir::GraphId graph;
    uint32_t layer;
    absl::flat_hash_map<ir::NodeId, Term> terms;
  };

  std::string ValueOf(ir::NodeId node) const {
    const bool is_known = Index(node) < result_.node_values.size() &&
                          result_.node_values[Index(node)] != analysis::Value::kNothing;
    return is_known ? result_.values->ToString(result_.node_values[Index(node)]) : "?";
  }

  std::string PlaceOf(ir::NodeId node) const {
    const ir::Location& location = program_.node(node).origin.location;
    // A graph that was read from a file knows its layers, and no source.
    if (location.file.empty() && program_.CalledPrimitive(node) != nullptr) {
      return program_.ScopePath(program_.node(node).origin.scope);
    }
    return PlaceText(location.file.text(), location.position);
  }

  std::string Mention(uint32_t node) const {
    return graph_.nodes[node].kind == Kind::kWeight ? graph_.nodes[node].name
                                                    : absl::StrCat("%", node);
  }

  Term Add(FlatNode node) {
    const auto id = static_cast<uint32_t>(graph_.nodes.size());
    graph_.nodes.push_back(std::move(node));
    return {.text = Mention(id), .node = id};
  }

  Term TermOf(ir::NodeId id) {
    if (id == ir::NodeId::kNone) return {.text = "?"};
    const ir::Node& node = program_.node(id);
    if (node.kind == ir::NodeKind::kConstant)
      return {.text = program_.literals().ToString(node.literal)};
    const auto frame =
        std::ranges::find(frames_.rbegin(), frames_.rend(), node.graph, &Frame::graph);
    if (frame == frames_.rend()) return {.text = "?"};
    if (const auto known = frame->terms.find(id); known != frame->terms.end()) return known->second;
    if (node.kind != ir::NodeKind::kWeight) return {.text = "?"};
    // A layer that is called again uses the same weights.
    const std::string name = Dotted(graph_.layers[frame->layer].path, node.origin.name.text());
    const auto [weight, is_new] = weights_.try_emplace({name, ValueOf(id)});
    if (is_new) {
      weight->second =
          Add({.kind = Kind::kWeight, .name = name, .layer = frame->layer, .value = ValueOf(id)});
    }
    return weight->second;
  }

  Term Expand(ir::GraphId id, std::span<const Term> arguments, uint32_t layer) {
    const ir::FuncGraph& graph = program_.graph(id);
    Frame& frame = frames_.emplace_back(id, layer);
    for (size_t i = 0; i < std::min(arguments.size(), graph.parameters.size()); ++i) {
      frame.terms[graph.parameters[i]] = arguments[i];
    }
    for (const ir::NodeId call : graph.calls) {
      Term term = Call(call, layer);
      frame.terms[call] = std::move(term);
    }
    Term output = TermOf(graph.output);
    frames_.pop_back();
    return output;
  }

  // Expands the graphs that a call takes as values, as the arms of a branch are, once each. The
  // graph's output then stands for it.
  void ShowArms(ir::NodeId call, std::vector<Term>& arguments, uint32_t layer) {
    const ir::Primitive* primitive = program_.CalledPrimitive(call);
    const bool binds = primitive != nullptr && primitive->name == "Partial";
    for (size_t i = 0; i < arguments.size(); ++i) {
      const auto arm =
          program_.literals().AsGraph(program_.node(program_.arguments(call)[i]).literal);
      if (!arm) continue;
      if (frames_.size() >= kMaxArmDepth || !shown_arms_.insert(*arm).second) {
        arguments[i] = {.text = absl::StrCat(program_.graph(*arm).name)};
        continue;
      }
      const auto bound = std::span(arguments).subspan(binds ? i + 1 : arguments.size());
      arguments[i] = Expand(*arm, bound, Enter(call, *arm, layer, /*may_be_model=*/false));
    }
  }

  Term Call(ir::NodeId call, uint32_t layer) {
    std::vector<Term> arguments;
    for (const ir::NodeId argument : program_.arguments(call))
      arguments.push_back(TermOf(argument));
    ShowArms(call, arguments, layer);
    const ir::GraphId callee = program_.CalledGraph(call);
    if (callee != ir::GraphId::kNone && graph_.nodes.size() + graph_.layers.size() < kMaxNodes &&
        std::ranges::count(frames_, callee, &Frame::graph) == 0) {
      return Expand(callee, arguments, Enter(call, callee, layer));
    }
    const ir::Primitive* primitive = program_.CalledPrimitive(call);
    if (primitive != nullptr && IsPlumbing(program_, call)) {
      if (primitive->name != kTupleGetItem) return Pack(std::move(arguments));
      const auto place =
          program_.literals().AsInt(program_.node(program_.arguments(call).back()).literal);
      const auto& items = arguments.front().items;
      if (items && place && *place >= 0 && *place < std::ssize(*items)) return (*items)[*place];
    }

    FlatNode node{.layer = layer, .value = ValueOf(call), .location = PlaceOf(call)};
    const Term target = TermOf(program_.node(call).callee);
    node.name = callee != ir::GraphId::kNone ? program_.graph(callee).name.text() : target.text;
    CollectNodes(target, node.inputs);
    if (primitive != nullptr) {
      for (const ir::Attribute& attribute : primitive->attributes) {
        arguments.push_back({.text = absl::StrCat(attribute.name, "=",
                                                  program_.literals().ToString(attribute.value))});
      }
    }
    for (const Term& argument : arguments) {
      const size_t before = node.inputs.size();
      CollectNodes(argument, node.inputs);
      node.arguments.push_back(argument.text);
      if (node.inputs.size() == before) node.settings.push_back(argument.text);
    }
    return Add(std::move(node));
  }

  static Term Pack(std::vector<Term> items) {
    const auto append = [](std::string* text, const Term& item) { *text += item.text; };
    return {.text = absl::StrCat("[", absl::StrJoin(items, ", ", append), "]"),
            .items = std::move(items)};
  }

  // The layer for a call of a graph.
  uint32_t Enter(ir::NodeId call, ir::GraphId callee, uint32_t parent, bool may_be_model = true) {
    const std::string name = program_.ScopePath(program_.node(call).origin.scope);
    const std::string type(program_.graph(callee).name.text());
    if (may_be_model && frames_.size() == 1 && name.empty() && graph_.layers[0].type.empty()) {
      graph_.layers[0].type = type;
      return 0;
    }
    FlatLayer layer = {.parent = parent,
                       .depth = graph_.layers[parent].depth + 1,
                       .name = name,
                       .path = Dotted(graph_.layers[parent].path, name),
                       .type = type,
                       .value = ValueOf(call),
                       .location = PlaceOf(call)};
    if (std::deque<const LayerCall*>& calls = calls_[layer.path]; !name.empty() && !calls.empty()) {
      layer.call = calls.front();
      calls.pop_front();
    }
    graph_.layers.push_back(std::move(layer));
    return graph_.layers.size() - 1;
  }

  const Result& result_;
  const ir::Program& program_;
  FlatGraph graph_;
  std::deque<Frame> frames_;
  absl::flat_hash_set<ir::GraphId> shown_arms_;
  absl::flat_hash_map<std::pair<std::string, std::string>, Term> weights_;  // By name and value.
  absl::flat_hash_map<std::string, std::deque<const LayerCall*>> calls_;    // By path.
};

}  // namespace

FlatGraph Flatten(const Result& result) { return Flattener(result).Run(); }

std::string_view KindName(Kind kind) {
  constexpr std::string_view kNames[] = {"input", "weight", "call", "output"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace sporeport::report

#include "analysis/evaluate/specializer.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/evaluate/closures.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/primitives.h"
#include "core/mindir/scope_path.h"
#include "core/status_macros.h"

namespace sporeport::analysis {
namespace {

using ir::GraphId;
using ir::Index;
using ir::NodeId;
using Nodes = std::vector<NodeId>;

// By graph: the nodes of other graphs that it uses, or that the graphs it names do.
std::vector<Nodes> FindCaptures(const ir::Program& program) {
  std::vector<Nodes> captures(program.graph_limit());
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t id = 1; id < program.graph_limit(); ++id) {
      const ir::FuncGraph& graph = program.graph(GraphId{id});
      if (graph.enclosing == GraphId::kNone) continue;
      const auto capture = [&](NodeId used) {
        const GraphId owner = program.node(used).graph;
        if (owner == GraphId::kNone || owner == GraphId{id}) return;
        if (std::ranges::find(captures[id], used) != captures[id].end()) return;
        captures[id].push_back(used);
        changed = true;
      };
      const auto use = [&](NodeId used) {
        capture(used);
        const auto named = program.literals().AsGraph(program.node(used).literal);
        if (named && Index(*named) != id) std::ranges::for_each(captures[Index(*named)], capture);
      };
      for (const NodeId call : graph.calls) {
        use(program.node(call).callee);
        std::ranges::for_each(program.arguments(call), use);
      }
      use(graph.output);
    }
  }
  return captures;
}

// A closure of a graph becomes the tuple of the graph's captures and its bound arguments, and a
// choice the pair of its selector and the tuple of its alternatives.
class Cloner {
 public:
  Cloner(ir::Program& program, ValueTable& values, const Evaluation& evaluation)
      : program_(program),
        values_(values),
        evaluation_(evaluation),
        captures_(FindCaptures(program)),
        copies_(program.node_limit()) {}

  absl::Status Run() {
    if (evaluation_.instances.empty()) return absl::UnimplementedError("the entry is a closure");
    for (const Instance& instance : evaluation_.instances) {
      clones_.push_back(program_.AddGraph(program_.graph(instance.graph).name));
    }
    for (size_t i = 0; i < clones_.size(); ++i) {
      instance_ = &evaluation_.instances[i];
      clone_ = clones_[i];
      RETURN_IF_ERROR(CloneGraph());
    }
    program_.set_entry(clones_.front());
    return absl::OkStatus();
  }

 private:
  absl::Status CloneGraph() {
    const ir::FuncGraph& graph = program_.graph(instance_->graph);
    for (const Nodes& group : {captures_[Index(instance_->graph)], graph.parameters}) {
      for (const NodeId parameter : group) {
        const ir::Node node = program_.node(parameter);
        copies_[Index(parameter)] = program_.AddParameter(clone_, node.origin);
      }
    }
    for (const NodeId weight : graph.weights) {
      const ir::Node node = program_.node(weight);
      copies_[Index(weight)] = program_.AddWeight(clone_, node.origin, node.literal);
    }
    for (const NodeId call : graph.calls) {
      origin_ = program_.node(call).origin;
      const NodeId copy = CloneCall(call);
      if (copy == NodeId::kNone || is_broken_) {
        return absl::UnimplementedError(absl::StrCat(
            "cannot tell which graph is called by ", DescribeCall(program_, call),
            ": it depends on the data, or lies past the limit on nested calls or on steps"));
      }
      copies_[Index(call)] = copy;
    }
    program_.graph(clone_).output = Copy(graph.output);
    program_.graph(clone_).output_names = graph.output_names;
    return is_broken_ ? absl::UnimplementedError("a closure uses a value that is computed after it")
                      : absl::OkStatus();
  }

  NodeId Add(std::string_view primitive, const Nodes& arguments) {
    return program_.AddCall(clone_, program_.PrimitiveConstant(Name(primitive)), arguments,
                            origin_);
  }

  NodeId Item(NodeId tuple, int64_t index) {
    return Add("TupleGetItem", {tuple, program_.Constant(program_.literals().Int(index))});
  }

  NodeId Copy(NodeId id) {
    if (program_.node(id).kind != ir::NodeKind::kConstant) {
      const NodeId copy = copies_[Index(id)];
      const GraphId owner = program_.node(copy).graph;
      is_broken_ |= copy == NodeId::kNone || (owner != clone_ && owner != GraphId::kNone);
      return copy;
    }
    const std::optional<GraphId> graph = program_.literals().AsGraph(program_.node(id).literal);
    return graph ? Add("MakeTuple", Copy(captures_[Index(*graph)])) : id;
  }

  Nodes Copy(Nodes nodes) {
    for (NodeId& node : nodes) node = Copy(node);
    return nodes;
  }

  Value ValueOf(NodeId id) const {
    if (const auto found = instance_->values.find(id); found != instance_->values.end()) {
      return found->second;
    }
    const std::optional<GraphId> graph = program_.literals().AsGraph(program_.node(id).literal);
    return graph ? Closure(values_, *graph, 0) : evaluation_.value(id);
  }

  // The first `count` items of a closure's tuple, and then `trailing`.
  Nodes Unpack(NodeId closure, size_t count, std::span<const NodeId> trailing) {
    Nodes arguments;
    for (size_t i = 0; i < count; ++i) arguments.push_back(Item(closure, static_cast<int64_t>(i)));
    arguments.insert(arguments.end(), trailing.begin(), trailing.end());
    return arguments;
  }

  Nodes ArgumentsFor(uint32_t callee, NodeId closure, const Nodes& trailing) {
    const GraphId graph = evaluation_.instances[callee].graph;
    const size_t count = captures_[Index(graph)].size() + program_.graph(graph).parameters.size();
    return Unpack(closure, count - trailing.size(), trailing);
  }

  NodeId CloneCall(NodeId call) {
    const Nodes used(program_.arguments(call).begin(), program_.arguments(call).end());
    const Nodes arguments = Copy(used);
    if (const ir::Primitive* primitive = program_.CalledPrimitive(call)) {
      return ClonePrimitive(call, primitive->name, used, arguments);
    }
    const auto found = instance_->callees.find(call);
    if (found == instance_->callees.end()) return NodeId::kNone;
    const std::vector<uint32_t>& callees = found->second;
    const Value callee = ValueOf(program_.node(call).callee);
    const NodeId closure = Copy(program_.node(call).callee);
    if (values_.kind(callee) != ValueKind::kClosure) return NodeId::kNone;
    if (IsGraphClosure(values_, callee)) {
      return program_.AddCall(clone_, program_.GraphConstant(clones_[callees[0]]),
                              ArgumentsFor(callees[0], closure, arguments), origin_);
    }
    Nodes arms;
    for (const uint32_t arm : callees) {
      Nodes bound = ArgumentsFor(arm, Item(Item(closure, 1), std::ssize(arms)), arguments);
      bound.insert(bound.begin(), program_.GraphConstant(clones_[arm]));
      arms.push_back(Add("Partial", bound));
    }
    const NodeId selector = Item(closure, 0);
    const NodeId choice = KindOfClosure(values_, callee) == ClosureKind::kIf
                              ? Add("Switch", {selector, arms[0], arms[1]})
                              : Add("switch_layer", {selector, Add("MakeTuple", arms)});
    return program_.AddCall(clone_, choice, {}, origin_);
  }

  NodeId ClonePrimitive(NodeId call, Name name, const Nodes& used, const Nodes& arguments) {
    const Value value = ValueOf(call);
    if (name == "Partial") {
      if (!IsGraphClosure(values_, value)) return NodeId::kNone;
      const size_t count = captures_[Index(GraphOf(values_, value))].size() +
                           values_.parts(value).size() - (arguments.size() - 1);
      return Add("MakeTuple", Unpack(arguments[0], count, std::span(arguments).subspan(1)));
    }
    if ((name == "Switch" && used.size() == 3) || (name == "switch_layer" && used.size() == 2)) {
      const NodeId alternatives =
          name == "Switch" ? Add("MakeTuple", {arguments[1], arguments[2]}) : arguments[1];
      if (const std::optional<double> selector = KnownSelector(call, ValueOf(used[0]))) {
        const bool is_false = *selector == 0;
        return Item(alternatives, static_cast<int64_t>(name == "Switch" ? is_false : *selector));
      }
      if (values_.kind(value) == ValueKind::kClosure) {
        return IsGraphClosure(values_, value) ? NodeId::kNone
                                              : Add("MakeTuple", {arguments[0], alternatives});
      }
    }
    // A Depend stays, as it carries the order of effects.
    const auto literal = LiteralOfValue(program_.literals(), values_, value);
    if (literal && name != "Depend") return program_.Constant(*literal);
    return program_.AddCall(clone_, program_.node(call).callee, arguments, origin_);
  }

  // Reads it as the primitive's rule did.
  std::optional<double> KnownSelector(NodeId call, Value selector) {
    Conditions conditions;
    shapes::Check check(conditions);
    return PrimitiveCall(program_, call, {&selector, 1}, values_, check).Real(0);
  }

  ir::Program& program_;
  ValueTable& values_;
  const Evaluation& evaluation_;
  const std::vector<Nodes> captures_;
  std::vector<GraphId> clones_;  // By instance.
  Nodes copies_;                 // By node: its copy in the latest clone of its graph.
  const Instance* instance_ = nullptr;
  GraphId clone_ = GraphId::kNone;
  ir::Origin origin_;
  bool is_broken_ = false;
};

}  // namespace

absl::Status Specialize(ir::Program& program, ValueTable& values, const Evaluation& evaluation) {
  return Cloner(program, values, evaluation).Run();
}

std::string DescribeCall(const ir::Program& program, NodeId call) {
  const ir::Primitive* primitive = program.CalledPrimitive(call);
  const std::string path = mindir::ScopePathOf(program, program.node(call).origin);
  return absl::StrCat(primitive != nullptr ? primitive->name.text() : "the call",
                      path.empty() ? "" : " at ", path);
}

}  // namespace sporeport::analysis

// Inlines every call of a graph, and turns tail recursion into loops.
//
// A loop's graph is inlined three times: as the header, which ends at the branch that decides
// whether the loop goes on; as the body, which takes the arm that leads back; and after the loop,
// without the arms that always lead back. So what follows a loop is no part of it, and nested loops
// stay nested. A round that breaks out changes no variable but a flag, and the third copy repeats
// it.

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "backend/acl/passes/call_graph.h"
#include "backend/acl/passes/rewriter.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/control_flow.h"
#include "core/mindir/scope_path.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using ir::GraphId;
using ir::NodeId;

constexpr int kMaxDepth = 1000;
constexpr uint32_t kMaxNodes = 1 << 23;

// What to do at the branch that decides whether a loop goes on.
struct Steering {
  bool stops;  // Otherwise it goes on.
  bool is_done = false;
  bool has_break = false;
  NodeId condition = NodeId::kNone;  // Where it has stopped.
};

// A loop whose graph is being inlined.
struct OpenLoop {
  GraphId graph;
  bool is_leaving = false;
  Nodes variables = {};  // As the graph that is being added to knows them.
};

class Inliner {
 public:
  explicit Inliner(ir::Program& program) : program_(program), calls_(program) {}

  absl::Status Run() {
    const GraphId source = program_.entry();
    const ir::FuncGraph old = program_.graph(source);
    const Emitter entry = NewGraph(old.name, old.parameters);
    for (const NodeId weight : old.weights) {
      const ir::Node node = program_.node(weight);
      weights_[weight] = program_.AddWeight(entry.graph, node.origin, node.literal);
    }
    ASSIGN_OR_RETURN(const NodeId output,
                     InlineCall({source, ParametersOf(entry)}, entry, nullptr));
    program_.graph(entry.graph).output = output;
    program_.set_entry(entry.graph);
    return absl::OkStatus();
  }

 private:
  // With a parameter for each of the nodes, named after it.
  Emitter NewGraph(Name name, const Nodes& parameters) {
    const GraphId graph = program_.AddGraph(name);
    for (const NodeId like : parameters) {
      program_.AddParameter(graph, ir::Origin(program_.node(like).origin));
    }
    return {program_, graph};
  }

  Nodes ParametersOf(const Emitter& out) const { return program_.graph(out.graph).parameters; }

  NodeId Truth(bool truth) {
    const ir::TensorData tensor = {
        DType::kBool, {}, program_.Store({static_cast<char>(truth)}), {}};
    return program_.Constant(program_.literals().AddTensor(tensor));
  }

  // A path that goes round an open loop does not count.
  std::vector<GraphId> OpenGraphs() const {
    std::vector<GraphId> graphs;
    for (const OpenLoop& loop : loops_) graphs.push_back(loop.graph);
    return graphs;
  }
  bool Reaches(GraphId from, GraphId to) { return calls_.Reaches(from, to, OpenGraphs()); }

  // The place of the innermost loop whose header or body is being built.
  std::optional<size_t> Building() const {
    for (size_t i = loops_.size(); i-- > 0;) {
      if (!loops_[i].is_leaving) return i;
    }
    return std::nullopt;
  }
  bool LeadsBack(const Arm& arm) {
    return Building() && Reaches(arm.graph, loops_[*Building()].graph);
  }

  absl::Status Refuse(const Emitter& out, std::string_view what) const {
    return absl::UnimplementedError(
        absl::StrCat(what, ", at ", mindir::ScopePathOf(program_, out.origin)));
  }
  absl::Status RefuseRecursion(const Emitter& out) const {
    return Refuse(out, "a recursion that is no loop has no counterpart in a static graph");
  }

  // Whether a call among these nodes is of a random operator.
  bool DrawsAtRandom(uint32_t begin, uint32_t end) const {
    constexpr std::array<std::string_view, 7> kWords = {
        "Rand", "Normal", "Uniform", "Dropout", "Bernoulli", "Multinomial", "Poisson"};
    for (uint32_t id = begin; id < end; ++id) {
      const ir::Primitive* primitive = program_.CalledPrimitive(NodeId{id});
      const std::string_view name = primitive == nullptr ? "" : primitive->name.text();
      const auto names_it = [&](std::string_view word) {
        return name.find(word) != std::string_view::npos;
      };
      if (std::ranges::any_of(kWords, names_it) && !names_it("Normalize")) return true;
    }
    return false;
  }

  // In a loop's body, its recursive call stands for the tuple of the next values and the flag.
  NodeId AddNextValues(Nodes values, bool goes_on, const Emitter& out) {
    values.push_back(Truth(goes_on));
    const NodeId tuple = out.Call("MakeTuple", values);
    next_values_[tuple] = values;
    return tuple;
  }
  std::optional<NodeId> AsNextValues(NodeId node) const {
    while (Calls(program_, node, "Depend")) node = program_.arguments(node).front();
    return next_values_.contains(node) ? std::optional(node) : std::nullopt;
  }

  absl::StatusOr<NodeId> InlineCall(const Arm& call, const Emitter& out, Steering* steering) {
    if (std::ranges::find(loops_, call.graph, &OpenLoop::graph) != loops_.end()) {
      if (!Building() || loops_[*Building()].graph != call.graph) return RefuseRecursion(out);
      return AddNextValues(call.arguments, true, out);
    }
    return calls_.IsRecursive(call.graph, OpenGraphs()) ? BuildLoop(call, out)
                                                        : InlineBody(call, out, steering);
  }

  absl::StatusOr<NodeId> InlineBody(const Arm& call, const Emitter& out, Steering* steering) {
    if (depth_ >= kMaxDepth || program_.node_limit() > kMaxNodes) {
      return Refuse(out, "the model is too large once it is inlined");
    }
    ++depth_;
    absl::StatusOr<NodeId> result = CopyCalls(call, out, steering);
    --depth_;
    return result;
  }

  absl::StatusOr<NodeId> CopyCalls(const Arm& call, Emitter out, Steering* steering) {
    const ir::FuncGraph source = program_.graph(call.graph);
    absl::flat_hash_map<NodeId, NodeId> copies;
    copies.reserve(source.calls.size());
    for (const NodeId weight : source.weights) copies[weight] = weights_[weight];
    for (size_t i = 0; i < call.arguments.size(); ++i) {
      copies[source.parameters[i]] = call.arguments[i];
    }
    const auto copy_of = [&](NodeId node) {
      return program_.node(node).kind == ir::NodeKind::kConstant ? node : copies[node];
    };
    const auto copy_arguments = [&](NodeId node) {
      Nodes arguments = ArgumentsOf(program_, node);
      std::ranges::transform(arguments, arguments.begin(), copy_of);
      return arguments;
    };

    for (const NodeId node : source.calls) {
      const NodeId callee = program_.node(node).callee;
      out.origin = program_.node(node).origin;
      NodeId copy = NodeId::kNone;
      if (program_.CalledPrimitive(node) != nullptr) {
        if (IsControlPlumbing(program_, node)) continue;
        const Nodes arguments = copy_arguments(node);
        const std::optional<int64_t> index = ItemIndex(program_, node);
        copy = index ? out.Item(arguments[0], *index) : out.Call(callee, arguments);
      } else if (const GraphId graph = program_.CalledGraph(node); graph != GraphId::kNone) {
        ASSIGN_OR_RETURN(copy, InlineCall({graph, copy_arguments(node)}, out, steering));
      } else {
        ASSIGN_OR_RETURN(const bool is_case, IsCase(program_, node));
        std::vector<Arm> arms = ArmsOf(program_, node);
        for (Arm& arm : arms) std::ranges::transform(arm.arguments, arm.arguments.begin(), copy_of);
        const NodeId selector = copy_of(program_.arguments(callee).front());
        ASSIGN_OR_RETURN(copy, InlineChoice(is_case, selector, arms, out, steering));
      }
      if (steering != nullptr && steering->condition != NodeId::kNone) return steering->condition;
      copies[node] = copy;
    }
    return copy_of(source.output);
  }

  absl::StatusOr<NodeId> InlineChoice(bool is_case, NodeId selector, std::vector<Arm> arms,
                                      const Emitter& out, Steering* steering) {
    if (steering != nullptr && !steering->is_done &&
        std::ranges::any_of(arms, [&](const Arm& arm) { return LeadsBack(arm); })) {
      if (is_case || LeadsBack(arms[0]) == LeadsBack(arms[1])) return RefuseRecursion(out);
      const bool goes_on_if = LeadsBack(arms[0]);
      const Arm& body = arms[goes_on_if ? 0 : 1];
      steering->is_done = true;
      steering->has_break = calls_.CanAvoid(body.graph, loops_[*Building()].graph, OpenGraphs());
      if (!steering->stops) return InlineCall(body, out, nullptr);
      const bool is_plain = goes_on_if && !steering->has_break;
      return steering->condition = is_plain ? selector : IsEqualTo(selector, goes_on_if, out);
    }
    // After a loop, an arm that always leads back to it is never taken, so another can replace it.
    const auto is_possible = [&](const Arm& arm) {
      return std::ranges::all_of(loops_, [&](const OpenLoop& loop) {
        return !loop.is_leaving || calls_.CanAvoid(arm.graph, loop.graph, OpenGraphs());
      });
    };
    const auto first = std::ranges::find_if(arms, is_possible);
    if (first == arms.end()) return RefuseRecursion(out);
    const Arm& possible = *first;
    if (std::ranges::count_if(arms, is_possible) == 1 && arms.size() > 1) {
      return InlineCall(possible, out, steering);
    }
    std::ranges::replace_if(arms, std::not_fn(is_possible), possible);
    return BuildBranch({.is_case = is_case, .selector = selector, .arms = {}, .arguments = {}},
                       arms, out);
  }

  // A branch, since only that takes a scalar and a tensor alike.
  NodeId IsEqualTo(NodeId condition, bool truth, const Emitter& out) {
    Branch branch;
    branch.selector = condition;
    for (const bool result : {truth, !truth}) {
      const NodeId constant = Truth(result);
      program_.graph(branch.arms.emplace_back(program_.AddGraph(Name("truth")))).output = constant;
    }
    return AddBranch(program_, out.graph, branch, out.origin);
  }

  absl::StatusOr<NodeId> BuildBranch(Branch branch, const std::vector<Arm>& arms,
                                     const Emitter& out) {
    const bool ends_round = std::ranges::any_of(arms, [&](const Arm& a) { return LeadsBack(a); });
    const Nodes variables = ends_round ? loops_[*Building()].variables : Nodes();
    absl::flat_hash_map<NodeId, size_t> places;
    const auto pass = [&](NodeId node) {
      if (places.try_emplace(node, places.size()).second) branch.arguments.push_back(node);
    };
    for (const Arm& arm : arms) std::ranges::for_each(arm.arguments, pass);
    std::ranges::for_each(variables, pass);

    Nodes unchanged = variables;
    for (const Arm& arm : arms) {
      Emitter inner = NewGraph(Name(branch.is_case ? "case" : "arm"), branch.arguments);
      inner.origin = out.origin;
      const auto inside = [&](Nodes nodes) {
        for (NodeId& node : nodes) node = program_.graph(inner.graph).parameters[places[node]];
        return nodes;
      };
      const Nodes current = inside(variables);
      NodeId output = NodeId::kNone;
      if (ends_round) loops_[*Building()].variables = current;
      if (ends_round && !LeadsBack(arm)) {
        output = AddNextValues(current, false, inner);
      } else {
        ASSIGN_OR_RETURN(output, InlineCall({arm.graph, inside(arm.arguments)}, inner, nullptr));
      }
      program_.graph(branch.arms.emplace_back(inner.graph)).output = output;
      if (!ends_round) continue;
      const std::optional<NodeId> next = AsNextValues(output);
      if (!next) return RefuseRecursion(out);
      for (size_t i = 0; i < current.size(); ++i) {
        if (next_values_[*next][i] != current[i]) unchanged[i] = NodeId::kNone;
      }
    }
    const NodeId call = AddBranch(program_, out.graph, branch, out.origin);
    if (ends_round) {
      loops_[*Building()].variables = variables;
      next_values_[call] = unchanged;
    }
    return call;
  }

  absl::StatusOr<NodeId> BuildLoop(const Arm& call, const Emitter& out) {
    const Nodes variables = program_.graph(call.graph).parameters;
    const Emitter header = NewGraph(Name("loop_header"), variables);
    const Emitter body = NewGraph(Name("loop_body"), variables);
    const Nodes current = ParametersOf(body);
    Steering stop = {.stops = true};
    Steering go_on = {.stops = false};
    loops_.push_back({.graph = call.graph, .variables = current});
    const uint32_t header_start = program_.node_limit();
    RETURN_IF_ERROR(InlineBody({call.graph, ParametersOf(header)}, header, &stop).status());
    const uint32_t body_start = program_.node_limit();
    ASSIGN_OR_RETURN(const NodeId result, InlineBody({call.graph, current}, body, &go_on));
    const std::optional<NodeId> next = AsNextValues(result);
    if (!stop.is_done || !next) return RefuseRecursion(out);
    if (DrawsAtRandom(header_start, stop.has_break ? program_.node_limit() : body_start)) {
      return Refuse(out,
                    "part of this loop is computed twice, and would draw other random numbers");
    }

    Loop loop = {call.arguments, header.graph, stop.condition, body.graph, {}};
    for (int64_t i = 0; i < std::ssize(current); ++i) {
      loop.next.push_back(next_values_[*next][i] == current[i] ? current[i] : body.Item(*next, i));
    }
    if (stop.has_break) {
      const ir::Origin flag = {.name = Name(kBreakFlag), .location = {}};
      program_.AddParameter(body.graph, flag);
      loop.initial.push_back(Truth(true));
      loop.next.push_back(body.Item(*next, std::ssize(current)));
      loop.condition = header.Operator("LogicalAnd",
                                       {program_.AddParameter(header.graph, flag), loop.condition});
    }
    const NodeId last = AddLoop(program_, out.graph, loop, out.origin);
    Arm exit = call;
    for (int64_t i = 0; i < std::ssize(current); ++i) {
      if (loop.next[i] != current[i]) exit.arguments[i] = out.Item(last, i);
    }
    loops_.back().is_leaving = true;
    absl::StatusOr<NodeId> after = InlineBody(exit, out, nullptr);
    loops_.pop_back();
    return after;
  }

  ir::Program& program_;
  CallGraph calls_;
  absl::flat_hash_map<NodeId, NodeId> weights_;
  std::vector<OpenLoop> loops_;  // Outermost first.
  // For each tuple of next values, those items that are known to be nodes of its own graph.
  absl::flat_hash_map<NodeId, Nodes> next_values_;
  int depth_ = 0;
};

}  // namespace

absl::Status Inline(ir::Program& program) { return Inliner(program).Run(); }

}  // namespace sporeport::acl

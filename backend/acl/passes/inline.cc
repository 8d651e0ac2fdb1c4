// Inlines every call of a graph, and turns tail recursion into loops.
//
// A loop's graph is inlined three times, up to the branch that decides whether it goes on: as the
// header, which ends there; as the body, which takes the arm that leads back; and after the loop,
// taking the other arm. So what follows a loop is no part of it, and nested loops stay nested.

#include <algorithm>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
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

struct Arm {
  GraphId graph;
  Nodes arguments;
};

// What to do at the branch that decides whether a loop goes on.
struct Steering {
  enum class Way : uint8_t { kStop, kGoOn, kLeave };

  GraphId loop;
  Way way;
  bool is_done = false;
  NodeId condition = NodeId::kNone;  // For kStop.
};

class Inliner {
 public:
  explicit Inliner(ir::Program& program) : program_(program) {}

  absl::Status Run() {
    const GraphId source = program_.entry();
    const ir::FuncGraph old = program_.graph(source);
    const Emitter entry = NewGraph(old.name, old.parameters);
    for (const NodeId weight : old.weights) {
      const ir::Node node = program_.node(weight);
      weights_[weight] = program_.AddWeight(entry.graph, node.origin, node.literal);
    }
    ASSIGN_OR_RETURN(const NodeId output, InlineCall({source, ParametersOf(entry)}, entry, nullptr));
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

  const std::vector<GraphId>& CalleesOf(GraphId graph) {
    const auto [entry, is_new] = callees_.try_emplace(graph);
    if (!is_new) return entry->second;
    for (const NodeId call : program_.graph(graph).calls) {
      const NodeId named = Calls(program_, call, "Partial") ? program_.arguments(call).front()
                                                            : program_.node(call).callee;
      if (const auto callee = program_.literals().AsGraph(program_.node(named).literal)) {
        entry->second.push_back(*callee);
      }
    }
    return entry->second;
  }

  // Whether `from` leads to a call of `to` other than by going round a loop that is being built.
  bool Reaches(GraphId from, GraphId to) {
    absl::flat_hash_set<GraphId> seen(loops_.begin(), loops_.end());
    for (std::vector<GraphId> pending = {from}; !pending.empty();) {
      const GraphId graph = pending.back();
      pending.pop_back();
      if (graph == to) return true;
      if (!seen.insert(graph).second) continue;
      const std::vector<GraphId>& callees = CalleesOf(graph);
      pending.insert(pending.end(), callees.begin(), callees.end());
    }
    return false;
  }

  absl::Status Refuse(const Emitter& out, std::string_view what) const {
    return absl::UnimplementedError(absl::StrCat(what, ", at ", ScopePathOf(out)));
  }
  absl::Status RefuseRecursion(const Emitter& out) const {
    return Refuse(out,
                  "a recursion that is no loop, or a loop that is left in several places (by break "
                  "or return), has no counterpart in a static graph");
  }
  std::string ScopePathOf(const Emitter& out) const {
    return mindir::ScopePathOf(program_, out.origin);
  }

  // In a loop's body, its recursive call stands for the tuple of the next values.
  std::optional<NodeId> AsNextValues(NodeId node) const {
    while (Calls(program_, node, "Depend")) node = program_.arguments(node).front();
    return next_values_.contains(node) ? std::optional(node) : std::nullopt;
  }

  absl::StatusOr<NodeId> InlineCall(const Arm& call, const Emitter& out, Steering* steering) {
    if (std::ranges::find(loops_, call.graph) != loops_.end()) {
      if (call.graph != loops_.back()) return RefuseRecursion(out);
      return *next_values_.insert(out.Call("MakeTuple", call.arguments)).first;
    }
    const std::vector<GraphId> callees = CalleesOf(call.graph);
    const bool is_loop = (steering == nullptr || steering->is_done ||
                          !Reaches(call.graph, steering->loop)) &&
                         std::ranges::any_of(callees, [&](GraphId callee) {
                           return Reaches(callee, call.graph);
                         });
    return is_loop ? BuildLoop(call, out) : InlineBody(call, out, steering);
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
        const Nodes operands = ArgumentsOf(program_, callee);
        std::vector<Arm> arms;
        for (const NodeId partial :
             is_case ? ArgumentsOf(program_, operands[1]) : Nodes{operands[1], operands[2]}) {
          const Nodes bound = copy_arguments(partial);
          arms.push_back({*program_.literals().AsGraph(program_.node(bound[0]).literal),
                          {bound.begin() + 1, bound.end()}});
        }
        ASSIGN_OR_RETURN(copy, InlineChoice(is_case, copy_of(operands[0]), arms, out, steering));
      }
      if (steering != nullptr && steering->condition != NodeId::kNone) return steering->condition;
      copies[node] = copy;
    }
    return copy_of(source.output);
  }

  absl::StatusOr<NodeId> InlineChoice(bool is_case, NodeId selector, const std::vector<Arm>& arms,
                                      const Emitter& out, Steering* steering) {
    const auto leads_back = [&](const Arm& arm) { return Reaches(arm.graph, steering->loop); };
    if (steering == nullptr || steering->is_done || std::ranges::none_of(arms, leads_back)) {
      return BuildBranch(is_case, selector, arms, out);
    }
    if (is_case || std::ranges::all_of(arms, leads_back)) return RefuseRecursion(out);
    steering->is_done = true;
    const bool goes_on_if = leads_back(arms[0]);
    if (steering->way == Steering::Way::kStop) {
      return steering->condition = goes_on_if ? selector : Negate(selector, out);
    }
    const bool takes_first = goes_on_if == (steering->way == Steering::Way::kGoOn);
    return InlineCall(arms[takes_first ? 0 : 1], out, nullptr);
  }

  // A branch, since only that takes a scalar and a tensor alike.
  NodeId Negate(NodeId condition, const Emitter& out) {
    Branch branch;
    branch.selector = condition;
    for (const char truth : {'\0', '\1'}) {
      const ir::TensorData tensor = {DType::kBool, {}, program_.Store({truth}), {}};
      const NodeId constant = program_.Constant(program_.literals().AddTensor(tensor));
      program_.graph(branch.arms.emplace_back(program_.AddGraph(Name("not")))).output = constant;
    }
    return AddBranch(program_, out.graph, branch, out.origin);
  }

  absl::StatusOr<NodeId> BuildBranch(bool is_case, NodeId selector, const std::vector<Arm>& arms,
                                     const Emitter& out) {
    Branch branch = {.is_case = is_case, .selector = selector, .arms = {}, .arguments = {}};
    absl::flat_hash_map<NodeId, size_t> places;
    for (const Arm& arm : arms) {
      for (const NodeId argument : arm.arguments) {
        if (places.try_emplace(argument, places.size()).second) branch.arguments.push_back(argument);
      }
    }
    size_t arms_that_go_on = 0;
    for (Arm arm : arms) {
      Emitter inner = NewGraph(Name(is_case ? "case" : "arm"), branch.arguments);
      inner.origin = out.origin;
      for (NodeId& argument : arm.arguments) {
        argument = program_.graph(inner.graph).parameters[places[argument]];
      }
      ASSIGN_OR_RETURN(const NodeId output, InlineCall(arm, inner, nullptr));
      program_.graph(inner.graph).output = output;
      branch.arms.push_back(inner.graph);
      arms_that_go_on += AsNextValues(output) ? 1 : 0;
    }
    if (arms_that_go_on != 0 && arms_that_go_on != arms.size()) return RefuseRecursion(out);
    const NodeId call = AddBranch(program_, out.graph, branch, out.origin);
    if (arms_that_go_on != 0) next_values_.insert(call);
    return call;
  }

  absl::StatusOr<NodeId> BuildLoop(const Arm& call, const Emitter& out) {
    const Nodes variables = program_.graph(call.graph).parameters;
    const Emitter header = NewGraph(Name("loop_header"), variables);
    const Emitter body = NewGraph(Name("loop_body"), variables);
    const Nodes current = ParametersOf(body);
    Steering stop = {call.graph, Steering::Way::kStop};
    Steering go_on = {call.graph, Steering::Way::kGoOn};
    loops_.push_back(call.graph);
    RETURN_IF_ERROR(InlineBody({call.graph, ParametersOf(header)}, header, &stop).status());
    ASSIGN_OR_RETURN(const NodeId result, InlineBody({call.graph, current}, body, &go_on));
    loops_.pop_back();
    const std::optional<NodeId> next = AsNextValues(result);
    if (!stop.is_done || !next) return RefuseRecursion(out);

    Loop loop = {call.arguments, header.graph, stop.condition, body.graph, {}};
    for (int64_t i = 0; i < std::ssize(current); ++i) loop.next.push_back(body.Item(*next, i));
    const NodeId last = AddLoop(program_, out.graph, loop, out.origin);
    Arm exit = call;
    for (int64_t i = 0; i < std::ssize(current); ++i) {
      if (loop.next[i] != current[i]) exit.arguments[i] = out.Item(last, i);
    }
    Steering leave = {call.graph, Steering::Way::kLeave};
    return InlineBody(exit, out, &leave);
  }

  ir::Program& program_;
  absl::flat_hash_map<NodeId, NodeId> weights_;
  absl::flat_hash_map<GraphId, std::vector<GraphId>> callees_;
  std::vector<GraphId> loops_;  // Those being built, outermost first.
  absl::flat_hash_set<NodeId> next_values_;
  int depth_ = 0;
};

}  // namespace

absl::Status Inline(ir::Program& program) { return Inliner(program).Run(); }

}  // namespace sporeport::acl

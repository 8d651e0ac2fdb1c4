#include "backend/acl/queries/control_flow.h"

#include <algorithm>
#include <span>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using ir::GraphId;
using ir::NodeId;
using Nodes = std::vector<NodeId>;

Nodes ArgumentsOf(const ir::Program& program, NodeId call, size_t first = 0) {
  const std::span<const NodeId> arguments = program.arguments(call).subspan(first);
  return {arguments.begin(), arguments.end()};
}

// The graph that a constant or a Partial stands for.
GraphId GraphOf(const ir::Program& program, NodeId node) {
  if (Calls(program, node, "Partial") && !program.arguments(node).empty()) {
    node = program.arguments(node).front();
  }
  return program.literals().AsGraph(program.node(node).literal).value_or(GraphId::kNone);
}

bool IsTupleOfGraphs(const ir::Program& program, NodeId node) {
  return MakesSequence(program, node) && !program.arguments(node).empty() &&
         std::ranges::all_of(program.arguments(node),
                             [&](NodeId item) { return GraphOf(program, item) != GraphId::kNone; });
}

// Also accepts the output of a loop's header.
std::optional<Branch> ParseBranch(const ir::Program& program, NodeId call) {
  const NodeId choice = program.node(call).callee;
  const std::span<const NodeId> operands = program.arguments(choice);
  Branch branch;
  branch.is_case = Calls(program, choice, "switch_layer");
  const bool fits = branch.is_case ? operands.size() == 2 && IsTupleOfGraphs(program, operands[1])
                                   : operands.size() == 3 && Calls(program, choice, "Switch");
  if (!fits || !program.arguments(call).empty()) return std::nullopt;
  branch.selector = operands[0];
  for (const NodeId arm : branch.is_case ? program.arguments(operands[1]) : operands.subspan(1)) {
    if (branch.arms.emplace_back(GraphOf(program, arm)) == GraphId::kNone) return std::nullopt;
    const Nodes bound = Calls(program, arm, "Partial") ? ArgumentsOf(program, arm, 1) : Nodes();
    if (branch.arms.size() > 1 && bound != branch.arguments) return std::nullopt;
    branch.arguments = bound;
  }
  return branch;
}

// The choice between the body and the exit, if the graph is a loop's header.
std::optional<Branch> ParseHeader(const ir::Program& program, GraphId header) {
  if (header == GraphId::kNone) return std::nullopt;
  std::optional<Branch> branch = ParseBranch(program, program.graph(header).output);
  const bool is_header = branch && !branch->is_case &&
                         branch->arguments == program.graph(header).parameters &&
                         program.CalledGraph(program.graph(branch->arms[0]).output) == header;
  return is_header ? branch : std::nullopt;
}

bool IsLoopOutput(const ir::Program& program, NodeId call) {
  const GraphId graph = program.node(call).graph;
  if (program.graph(graph).output != call) return false;
  const std::optional<Branch> called = ParseHeader(program, program.CalledGraph(call));
  return (called && called->arms[0] == graph) || ParseHeader(program, graph);
}

absl::Status RequireCall(const ir::Program& program, NodeId node) {
  if (ir::Index(node) < program.node_limit() && program.node(node).kind == ir::NodeKind::kCall) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("node ", ir::Index(node), " is no call"));
}

}  // namespace

bool Calls(const ir::Program& program, NodeId node, std::string_view primitive) {
  const ir::Primitive* called = program.CalledPrimitive(node);
  return called != nullptr && called->name == primitive;
}

bool MakesSequence(const ir::Program& program, NodeId node) {
  const ir::Primitive* called = program.CalledPrimitive(node);
  if (called == nullptr) return false;
  const std::string_view name = called->name.text();
  return name == "MakeTuple" || name == "RealMakeTuple" || name == "make_list" ||
         name == "MakeList";
}

bool GetsItem(const ir::Program& program, NodeId node) {
  const ir::Primitive* called = program.CalledPrimitive(node);
  if (called == nullptr || program.arguments(node).size() != 2) return false;
  const std::string_view name = called->name.text();
  return name == "TupleGetItem" || name == "RealTupleGetItem" || name == "list_getitem" ||
         name == "ListGetItem";
}

absl::StatusOr<bool> IsCase(const ir::Program& program, NodeId call) {
  RETURN_IF_ERROR(RequireCall(program, call));
  return Calls(program, program.node(call).callee, "switch_layer");
}

absl::StatusOr<Name> CallTargetName(const ir::Program& program, NodeId call) {
  ASSIGN_OR_RETURN(const bool is_case, IsCase(program, call));
  if (is_case) return Name("Case");
  if (const ir::Primitive* primitive = program.CalledPrimitive(call)) return primitive->name;
  const NodeId callee = program.node(call).callee;
  if (Calls(program, callee, "Switch")) return Name("If");
  if (const GraphId graph = GraphOf(program, callee); graph != GraphId::kNone) {
    return program.graph(graph).name;
  }
  return absl::NotFoundError(
      absl::StrCat("the callee of node ", ir::Index(call), " is known only at run time"));
}

std::optional<Branch> AsBranch(const ir::Program& program, NodeId call) {
  std::optional<Branch> branch = ParseBranch(program, call);
  return branch && !IsLoopOutput(program, call) ? branch : std::nullopt;
}

std::optional<Loop> AsLoop(const ir::Program& program, NodeId call) {
  const GraphId header = program.CalledGraph(call);
  const std::optional<Branch> branch = ParseHeader(program, header);
  if (!branch || IsLoopOutput(program, call)) return std::nullopt;
  return Loop{.initial = ArgumentsOf(program, call),
              .header = header,
              .condition = branch->selector,
              .body = branch->arms[0],
              .next = ArgumentsOf(program, program.graph(branch->arms[0]).output)};
}

bool IsControlPlumbing(const ir::Program& program, NodeId call) {
  if (Calls(program, call, "Switch")) {
    const std::span<const NodeId> operands = program.arguments(call);
    return operands.size() == 3 && GraphOf(program, operands[1]) != GraphId::kNone;
  }
  return Calls(program, call, "Partial") || Calls(program, call, "switch_layer") ||
         IsTupleOfGraphs(program, call) || IsLoopOutput(program, call);
}

NodeId AddBranch(ir::Program& program, GraphId graph, const Branch& branch,
                 const ir::Origin& origin) {
  const auto add = [&](std::string_view primitive, const Nodes& arguments) {
    return program.AddCall(graph, program.PrimitiveConstant(Name(primitive)), arguments, origin);
  };
  Nodes arms;
  for (const GraphId arm : branch.arms) {
    Nodes bound = branch.arguments;
    bound.insert(bound.begin(), program.GraphConstant(arm));
    arms.push_back(branch.arguments.empty() ? bound.front() : add("Partial", bound));
  }
  const NodeId choice = branch.is_case
                            ? add("switch_layer", {branch.selector, add("MakeTuple", arms)})
                            : add("Switch", {branch.selector, arms[0], arms[1]});
  return program.AddCall(graph, choice, {}, origin);
}

NodeId AddLoop(ir::Program& program, GraphId graph, const Loop& loop, const ir::Origin& origin) {
  const Nodes variables = program.graph(loop.header).parameters;
  const GraphId exit = program.AddGraph(Name("loop_exit"));
  for (const NodeId variable : variables) {
    program.AddParameter(exit, ir::Origin(program.node(variable).origin));
  }
  const NodeId results = program.AddCall(exit, program.PrimitiveConstant(Name("MakeTuple")),
                                         program.graph(exit).parameters, origin);
  program.graph(exit).output = results;

  const NodeId header = program.GraphConstant(loop.header);
  const Branch choice = {
      .selector = loop.condition, .arms = {loop.body, exit}, .arguments = variables};
  program.graph(loop.header).output = AddBranch(program, loop.header, choice, origin);
  program.graph(loop.header).attributes = {
      {Name("is_while_header"), program.literals().Bool(true)}};
  program.graph(loop.body).output = program.AddCall(loop.body, header, loop.next, origin);
  return program.AddCall(graph, header, loop.initial, origin);
}

}  // namespace sporeport::acl

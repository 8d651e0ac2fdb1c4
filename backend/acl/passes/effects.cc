// Removes states, and makes in-place operators functional: each reader gets the value that the
// tensor has at its point in the chain of states. What that does not settle is refused.

#include <algorithm>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "analysis/evaluate/literals.h"
#include "backend/acl/passes/in_place.h"
#include "backend/acl/passes/memory.h"
#include "backend/acl/passes/rewriter.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/control_flow.h"
#include "core/mindir/scope_path.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using ir::GraphId;
using ir::NodeId;

// What all graphs share.
struct Findings {
  std::vector<DroppedEffect> dropped;
  std::vector<std::string> unknown_effects;
};

DroppedEffect Dropped(const ir::Program& program, DroppedEffect::Kind kind, NodeId call,
                      Name target = {}) {
  return {kind, CallTargetName(program, call).value_or(Name()), target,
          mindir::ScopePathOf(program, program.node(call).origin)};
}

// Rewrites one graph. Its parameters are taken to share no memory.
class GraphEffects {
 public:
  GraphEffects(ir::Program& program, GraphId graph, const InferredProgram& inferred,
               Findings& findings)
      : program_(program),
        inferred_(inferred),
        findings_(findings),
        parameters_(program.graph(graph).parameters),
        out_(program, graph),
        memory_(out_, inferred) {}

  absl::Status Run() {
    for (const NodeId call : out_.old_calls()) {
      out_.origin = program_.node(call).origin;
      int time = 0;
      for (const NodeId used : Operands(call)) time = std::max(time, TimeOf(used));
      times_[call] = time;
      RETURN_IF_ERROR(Rewrite(call));
    }
    return writes_.empty() ? absl::OkStatus() : CheckUnorderedReads();
  }

  // A state becomes None, which nothing uses.
  absl::StatusOr<NodeId> Read(NodeId node, int time = kEndOfTime) {
    return IsState(node) ? out_.None() : memory_.Read(node, time);
  }

  NodeId WriterOf(NodeId owner) const { return memory_.WriterOf(owner); }

 private:
  using Inner = std::unique_ptr<GraphEffects>;

  analysis::Value ValueOf(NodeId node) const { return inferred_.node_values[ir::Index(node)]; }
  bool IsState(NodeId node) const { return analysis::IsState(inferred_.values, ValueOf(node)); }
  bool IsConstant(NodeId node) const {
    return program_.node(memory_.ObjectOf(node)).kind == ir::NodeKind::kConstant;
  }
  int TimeOf(NodeId node) const {
    const auto found = times_.find(node);
    return found == times_.end() ? 0 : found->second;
  }

  Nodes Operands(NodeId call) const {
    std::optional<Branch> branch = AsBranch(program_, call);
    if (!branch) return ArgumentsOf(program_, call);
    branch->arguments.push_back(branch->selector);
    return branch->arguments;
  }

  absl::StatusOr<Nodes> ReadOperands(NodeId call) {
    Nodes operands = Operands(call);
    const bool is_ordered = std::ranges::any_of(operands, [&](NodeId n) { return IsState(n); });
    if (!is_ordered) unordered_readers_.push_back(call);
    for (NodeId& operand : operands) {
      ASSIGN_OR_RETURN(operand, Read(operand, TimeOf(call)));
    }
    return operands;
  }

  // Gives the call a time of its own. The writer is the call, or one in a graph that it runs.
  absl::Status Write(NodeId call, NodeId target, NodeId value, NodeId writer) {
    if (writes_.empty() || writes_.back() != call) writes_.push_back(call);
    times_[call] = static_cast<int>(writes_.size());
    if (IsConstant(target)) written_constants_[target] = writer;
    return memory_.Write(target, value, TimeOf(call), writer);
  }

  absl::Status Rewrite(NodeId call) {
    if (const std::optional<Branch> branch = AsBranch(program_, call)) {
      return RewriteBranch(call, *branch);
    }
    if (const std::optional<Loop> loop = AsLoop(program_, call)) return RewriteLoop(call, *loop);
    ASSIGN_OR_RETURN(const Name name, CallTargetName(program_, call));
    const Nodes used = ArgumentsOf(program_, call);
    if (IsState(call)) {
      out_.Replace(call, out_.None());
    } else if (name == "Print") {
      findings_.dropped.push_back(Dropped(program_, DroppedEffect::Kind::kPrint, call));
      out_.Replace(call, out_.None());
    } else if (name == "Depend" && !used.empty()) {
      memory_.Identify(call, used[0]);
      if (!memory_.IsDerived(call)) out_.Replace(call, out_.Map(memory_.ObjectOf(call)));
    } else if (name == "Load" && !used.empty()) {
      ASSIGN_OR_RETURN(const NodeId value, Read(used[0], TimeOf(call)));
      out_.Replace(call, value);
      memory_.MayShare(call, used[0]);
      if (const auto found = written_constants_.find(used[0]); found != written_constants_.end()) {
        return RefuseEffect(program_, found->second, "writes to a constant that is read again");
      }
    } else if (MakesSequence(program_, call) || (IsView(name) && !used.empty())) {
      memory_.AddView(call);
      // As a setting of a view, a tuple is read without asking the memory.
      if (const auto now = memory_.Read(call, TimeOf(call)); now.ok()) out_.Replace(call, *now);
    } else if (GetsItem(program_, call)) {
      return RewriteItem(call, used[0]);
    } else {
      return RewriteOperator(call, name, used);
    }
    return absl::OkStatus();
  }

  absl::Status RewriteItem(NodeId call, NodeId tuple) {
    const std::optional<int64_t> index = ItemIndex(program_, call);
    const NodeId object = memory_.ObjectOf(tuple);
    if (memory_.IsDerived(tuple)) {
      memory_.AddView(call);
      if (const auto now = memory_.Read(call, TimeOf(call)); now.ok()) out_.Replace(call, *now);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const Nodes operands, ReadOperands(call));
    out_.Replace(call, out_.Call(program_.node(call).callee, operands));
    if (index) {
      const auto [first, is_first] = items_.try_emplace({object, *index}, call);
      if (!is_first) {
        memory_.Identify(call, first->second);
        return absl::OkStatus();
      }
    }
    if (const auto found = returned_.find({object, index.value_or(-1)}); found != returned_.end()) {
      for (const NodeId argument : found->second) memory_.MayShare(call, argument);
    } else if (!index || program_.CalledPrimitive(object) == nullptr ||
               GetsItem(program_, object)) {
      memory_.MayShare(call, tuple);
    }
    return absl::OkStatus();
  }

  absl::Status RewriteOperator(NodeId call, Name name, const Nodes& used) {
    ASSIGN_OR_RETURN(Nodes operands, ReadOperands(call));
    const bool has_state = !used.empty() && IsState(used.back());
    if (!has_state && !IsInPlace(name)) {
      out_.Replace(call, out_.Call(program_.node(call).callee, operands));
      if (MayBeView(name) && !used.empty()) memory_.MayShare(call, used[0]);
      return absl::OkStatus();
    }
    if (has_state) operands.pop_back();
    if (IsInPlace(name)) return RewriteInPlace(call, name, used, operands);

    out_.Replace(call, out_.Call(WithoutEffect(program_, call), operands));
    const auto is = [&](size_t place, ir::LiteralId literal) {
      return place < used.size() && program_.node(used[place]).literal == literal;
    };
    if ((name == "BatchNorm" || name == "BatchNormExt") && used.size() > 5) {
      if (is(5, program_.literals().Bool(false))) return absl::OkStatus();
      // In training it updates the running mean and variance.
      for (const size_t place : {3, 4}) {
        RETURN_IF_ERROR(Write(call, used[place], NodeId::kNone, call));
      }
    } else if (name != "Embedding" || !is(3, program_.literals().None())) {
      findings_.unknown_effects.emplace_back(
          RefuseEffect(program_, call, "has an effect that cannot be removed").message());
    }
    return absl::OkStatus();
  }

  absl::Status RewriteInPlace(NodeId call, Name name, const Nodes& used, const Nodes& operands) {
    const absl::StatusOr<DType> dtype = OutputDType(inferred_, call);
    if (!dtype.ok() || operands.empty()) {
      return RefuseEffect(program_, call, "writes to a tensor whose dtype is not known");
    }
    if (memory_.NextWrite(used[0], TimeOf(call)) != kEndOfTime) {
      return RefuseEffect(program_, call, "is in no order with another write to its tensor");
    }
    const bool second_is_scalar =
        used.size() > 1 && ScalarDType(inferred_.values, ValueOf(used[1]));
    const NodeId value = ValueAfter(out_, name, operands, *dtype, second_is_scalar);
    out_.Replace(call, value);
    // Equal constants are one node, so the result goes on as a tensor of its own.
    if (!IsConstant(used[0])) memory_.Identify(call, used[0]);
    return Write(call, used[0], value, call);
  }

  absl::StatusOr<Inner> RewriteInner(GraphId graph) {
    auto inner = std::make_unique<GraphEffects>(program_, graph, inferred_, findings_);
    RETURN_IF_ERROR(inner->Run());
    return inner;
  }

  // The places of the parameters whose memory a node may show.
  std::vector<size_t> ParametersIn(NodeId node) const {
    const Nodes sharers = memory_.SharersOf(node);
    std::vector<size_t> places;
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (std::ranges::find(sharers, parameters_[i]) != sharers.end()) places.push_back(i);
    }
    return places;
  }

  // What an inner graph writes to must be none of its other arguments.
  absl::Status CheckUnshared(const Nodes& arguments, size_t written, NodeId writer) const {
    const Nodes sharers = memory_.SharersOf(arguments[written]);
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Nodes owners = memory_.OwnersOf(arguments[i]);
      if (i != written && std::ranges::find_first_of(owners, sharers) != owners.end()) {
        return RefuseEffect(program_, writer,
                            "writes to a tensor that a branch or a loop knows by two names");
      }
    }
    return absl::OkStatus();
  }

  // The arms also return the last values of the arguments that any of them writes to.
  absl::Status RewriteBranch(NodeId call, const Branch& old) {
    std::vector<Inner> arms;
    for (const GraphId arm : old.arms) {
      ASSIGN_OR_RETURN(arms.emplace_back(), RewriteInner(arm));
    }
    std::vector<std::pair<size_t, NodeId>> written;
    for (size_t i = 0; i < old.arguments.size(); ++i) {
      for (const Inner& arm : arms) {
        const NodeId writer = arm->WriterOf(arm->parameters_[i]);
        if (writer == NodeId::kNone) continue;
        RETURN_IF_ERROR(CheckUnshared(old.arguments, i, writer));
        written.emplace_back(i, writer);
        break;
      }
    }
    std::vector<size_t> returned;
    for (const Inner& arm : arms) {
      const NodeId output = program_.graph(arm->out_.graph).output;
      for (const size_t place : arm->ParametersIn(output)) returned.push_back(place);
      Nodes results;
      ASSIGN_OR_RETURN(results.emplace_back(), arm->Read(output));
      for (const auto& [place, writer] : written) {
        ASSIGN_OR_RETURN(results.emplace_back(), arm->Read(arm->parameters_[place]));
      }
      const NodeId all = written.empty() ? results[0] : arm->out_.Call("MakeTuple", results);
      program_.graph(arm->out_.graph).output = all;
    }

    Branch branch = old;
    ASSIGN_OR_RETURN(branch.arguments, ReadOperands(call));
    branch.selector = branch.arguments.back();
    branch.arguments.pop_back();
    const NodeId results = AddBranch(program_, out_.graph, branch, out_.origin);
    out_.Replace(call, written.empty() ? results : out_.Item(results, 0));
    for (int64_t item = 0; const auto& [place, writer] : written) {
      const NodeId value = out_.Item(results, ++item);
      RETURN_IF_ERROR(Write(call, old.arguments[place], value, writer));
    }
    for (const size_t place : returned) memory_.MayShare(call, old.arguments[place]);
    return absl::OkStatus();
  }

  // The header's own writes can be dropped, as the body and the code after the loop repeat them.
  absl::Status RewriteLoop(NodeId call, const Loop& old) {
    ASSIGN_OR_RETURN(const Inner header, RewriteInner(old.header));
    ASSIGN_OR_RETURN(const Inner body, RewriteInner(old.body));
    Loop loop = old;
    ASSIGN_OR_RETURN(loop.initial, ReadOperands(call));
    ASSIGN_OR_RETURN(loop.condition, header->Read(old.condition));
    for (NodeId& next : loop.next) {
      ASSIGN_OR_RETURN(next, body->Read(next));
    }
    const NodeId results = AddLoop(program_, out_.graph, loop, out_.origin);
    out_.Replace(call, results);

    for (int64_t i = 0; i < std::ssize(old.initial); ++i) {
      const NodeId variable = body->parameters_[i];
      const bool stays_one_object = body->memory_.ObjectOf(old.next[i]) == variable;
      if (const NodeId writer = body->WriterOf(variable); writer != NodeId::kNone) {
        if (program_.node(body->parameters_.back()).origin.name == kBreakFlag) {
          return RefuseEffect(program_, writer, "writes in place in a loop that has a break");
        }
        RETURN_IF_ERROR(CheckUnshared(old.initial, i, writer));
        RETURN_IF_ERROR(body->CheckUnshared(old.next, i, writer));
        const NodeId last = stays_one_object ? out_.Item(results, i) : NodeId::kNone;
        RETURN_IF_ERROR(Write(call, old.initial[i], last, writer));
        // A later round writes to what an earlier one passed on.
        for (const size_t place : body->ParametersIn(old.next[i])) {
          if (std::cmp_equal(place, i)) continue;
          return RefuseEffect(program_, writer, "writes to variables that a loop exchanges");
        }
      }
      if (stays_one_object && !IsConstant(old.initial[i])) items_[{call, i}] = old.initial[i];
      Nodes& sources = returned_[{call, i}];
      sources.push_back(old.initial[i]);
      for (const size_t place : body->ParametersIn(old.next[i])) {
        sources.push_back(old.initial[place]);
      }
    }
    return absl::OkStatus();
  }

  bool DependsOn(NodeId call, NodeId other) const {
    absl::flat_hash_set<NodeId> seen;
    for (Nodes pending = {call}; !pending.empty();) {
      const NodeId node = pending.back();
      pending.pop_back();
      if (node == other) return true;
      if (node < other || !seen.insert(node).second) continue;
      for (const NodeId used : Operands(node)) pending.push_back(used);
    }
    return false;
  }

  // A call without a state reads whenever it happens to run, so the next write must wait for it.
  absl::Status CheckUnorderedReads() const {
    for (const NodeId reader : unordered_readers_) {
      if (Calls(program_, reader, "Shape") || GetsItem(program_, reader)) continue;
      for (const NodeId used : Operands(reader)) {
        const int time = memory_.NextWrite(used, TimeOf(reader));
        if (time == kEndOfTime || DependsOn(writes_[time - 1], reader)) continue;
        return RefuseEffect(program_, writes_[time - 1],
                            "writes to a tensor that is read in no order with the write");
      }
    }
    return absl::OkStatus();
  }

  ir::Program& program_;
  const InferredProgram& inferred_;
  Findings& findings_;
  const Nodes parameters_;
  Rewriter out_;
  Memory memory_;
  absl::flat_hash_map<NodeId, int> times_;
  Nodes writes_;  // By time, from 1.
  Nodes unordered_readers_;
  absl::flat_hash_map<NodeId, NodeId> written_constants_;
  // By tuple and index: the node that is that item, and those that a loop's result may be.
  absl::flat_hash_map<std::pair<NodeId, int64_t>, NodeId> items_;
  absl::flat_hash_map<std::pair<NodeId, int64_t>, Nodes> returned_;
};

}  // namespace

absl::StatusOr<std::vector<DroppedEffect>> RemoveEffects(ir::Program& program,
                                                         const InferredProgram& inferred) {
  Findings findings;
  const GraphId entry = program.entry();
  GraphEffects effects(program, entry, inferred, findings);
  const absl::Status status = effects.Run();
  if (!findings.unknown_effects.empty()) {
    return absl::UnimplementedError(absl::StrJoin(findings.unknown_effects, "\n"));
  }
  RETURN_IF_ERROR(status);
  ASSIGN_OR_RETURN(const NodeId output, effects.Read(program.graph(entry).output));
  program.graph(entry).output = output;

  const auto report = [&](const Nodes& targets, DroppedEffect::Kind kind) {
    for (const NodeId target : targets) {
      const NodeId writer = effects.WriterOf(target);
      if (writer == NodeId::kNone) continue;
      findings.dropped.push_back(Dropped(program, kind, writer, program.node(target).origin.name));
    }
  };
  report(program.graph(entry).weights, DroppedEffect::Kind::kWeightUpdate);
  report(program.graph(entry).parameters, DroppedEffect::Kind::kInputUpdate);
  return std::move(findings.dropped);
}

}  // namespace sporeport::acl

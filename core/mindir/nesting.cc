#include "core/mindir/nesting.h"

#include <map>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

using ir::GraphId;
using ir::Index;
using ir::NodeId;

constexpr size_t kMaxNesting = 64;

struct Mention {
  GraphId graph;
  NodeId call;  // kNone if the mention is the graph's output.
};

class Nesting {
 public:
  explicit Nesting(ir::Program& program)
      : program_(program), mentions_(program.graph_limit()), captures_(program.graph_limit()) {}

  absl::Status Run() {
    for (uint32_t index = 1; index < program_.graph_limit(); ++index) {
      const GraphId graph{index};
      for (const NodeId call : program_.graph(graph).calls) {
        NoteUse({graph, call}, program_.node(call).callee);
        for (const NodeId argument : program_.arguments(call)) NoteUse({graph, call}, argument);
      }
      NoteUse({graph, NodeId::kNone}, program_.graph(graph).output);
    }
    RETURN_IF_ERROR(Propagate());
    if (!captures_[Index(program_.entry())].empty()) {
      return Error(program_.entry(), "is the entry, but needs a node of another graph");
    }
    // A graph captures from all that enclose it, as far as it matters, so the innermost of those
    // is the one that captures from each of the others.
    for (uint32_t index = 1; index < program_.graph_limit(); ++index) {
      GraphId innermost = GraphId::kNone;
      for (const auto& [owner, last] : captures_[index]) {
        if (innermost == GraphId::kNone || captures_[Index(owner)].contains(innermost)) {
          innermost = owner;
        }
      }
      program_.graph(GraphId{index}).enclosing = innermost;
    }
    return CheckDepths();
  }

 private:
  void NoteUse(Mention user, NodeId used) {
    const ir::Node& node = program_.node(used);
    if (node.kind != ir::NodeKind::kConstant) {
      if (node.graph != user.graph) pending_.emplace_back(user.graph, used);
    } else if (const auto graph = program_.literals().AsGraph(node.literal)) {
      mentions_[Index(*graph)].push_back(user);
    }
  }

  // A graph that mentions a closure captures what the closure does, except for its own nodes.
  absl::Status Propagate() {
    while (!pending_.empty()) {
      const auto [graph, node] = pending_.back();
      pending_.pop_back();
      const GraphId owner = program_.node(node).graph;
      NodeId& last = captures_[Index(graph)][owner];
      if (node <= last) continue;
      last = node;
      if (captures_[Index(graph)].size() > kMaxNesting) return TooDeep(graph);
      for (const Mention& mention : mentions_[Index(graph)]) {
        if (mention.graph != owner) {
          pending_.emplace_back(mention.graph, node);
        } else if (mention.call != NodeId::kNone && mention.call <= node) {
          return Error(graph, "is used before a node that it captures: there is a cycle");
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status CheckDepths() const {
    for (uint32_t index = 1; index < program_.graph_limit(); ++index) {
      size_t depth = 0;
      for (GraphId graph{index}; graph != GraphId::kNone; graph = program_.graph(graph).enclosing) {
        if (++depth > kMaxNesting) return TooDeep(GraphId{index});
      }
    }
    return absl::OkStatus();
  }

  absl::Status TooDeep(GraphId graph) const {
    return Error(graph, absl::StrCat("is in a cycle of closures, or nested more than ", kMaxNesting,
                                     " deep"));
  }
  absl::Status Error(GraphId graph, std::string_view problem) const {
    return absl::DataLossError(absl::StrCat("graph '", program_.graph(graph).name, "' ", problem));
  }

  ir::Program& program_;
  // These two are by graph. The second gives the last node that is captured from each owner.
  std::vector<std::vector<Mention>> mentions_;
  std::vector<std::map<GraphId, NodeId>> captures_;
  std::vector<std::pair<GraphId, NodeId>> pending_;
};

}  // namespace

absl::Status InferNesting(ir::Program& program) { return Nesting(program).Run(); }

}  // namespace sporeport::mindir

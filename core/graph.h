// The FuncGraph IR: function graphs of calls, parameters and constants, with closures.

#ifndef SPOREPORT_CORE_GRAPH_H_
#define SPOREPORT_CORE_GRAPH_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/literal.h"
#include "core/name.h"
#include "core/source.h"

namespace sporeport::ir {

// Ids are dense across a Program, so facts about nodes (inferred values) go in a side vector.
enum class NodeId : uint32_t { kNone = 0 };
enum class ScopeId : uint32_t { kRoot = 0 };

enum class NodeKind : uint8_t {
  kCall,
  kParameter,
  kWeight,    // Its name is its key. Its literal, if it has one, is its initial value
  kConstant,  // Belongs to no graph: any graph may use it
};

// No file means no location.
struct Location {
  Name file;
  Position position;
};

// One level of the layer tree: "conv1", of type "Conv2d". The scopes of a graph that is called
// from several places are relative to the scope of the call.
struct Scope {
  ScopeId parent = ScopeId::kRoot;
  Name name;
  Name type;
};

// Where a node comes from. All of it is optional.
struct Origin {
  Name name;
  ScopeId scope = ScopeId::kRoot;
  Location location;
};

struct Node {
  NodeKind kind = NodeKind::kConstant;
  GraphId graph = GraphId::kNone;
  // Of a call: a constant primitive, a constant graph or, in an indirect call, any other node.
  NodeId callee = NodeId::kNone;
  LiteralId literal = LiteralId::kAbsent;
  // Read these through Program::arguments.
  uint32_t first_argument = 0;
  uint32_t argument_count = 0;
  Origin origin;
};

// A node may use a node of an enclosing graph, which makes its own graph a closure.
struct FuncGraph {
  Name name;
  GraphId enclosing = GraphId::kNone;
  std::vector<NodeId> parameters;
  std::vector<NodeId> weights;
  // Each comes after the calls that it uses.
  std::vector<NodeId> calls;
  // Several results are a call that makes a tuple.
  NodeId output = NodeId::kNone;
  // One for each result once tuples are flattened, or none. They are not the names of nodes, since
  // one node can be several results.
  std::vector<Name> output_names;
  std::vector<Attribute> attributes;
  // Fields of a file that we do not interpret, to be written back.
  std::string_view opaque;
};

// Owns a set of graphs and all that they share. Adding invalidates references and spans, never ids.
class Program {
 public:
  Program();

  // The first graph becomes the entry.
  GraphId AddGraph(Name name, GraphId enclosing = GraphId::kNone);
  NodeId AddParameter(GraphId graph, const Origin& origin);
  NodeId AddWeight(GraphId graph, const Origin& origin, LiteralId initial = LiteralId::kAbsent);
  NodeId AddCall(GraphId graph, NodeId callee, std::span<const NodeId> arguments,
                 const Origin& origin = {});
  // One node for each literal. It keeps the first name that it is given.
  NodeId Constant(LiteralId literal, Name name = {});
  // The constants for a primitive without attributes and for a graph.
  NodeId PrimitiveConstant(Name name);
  NodeId GraphConstant(GraphId graph);
  // Equal triples give the same scope.
  ScopeId AddScope(ScopeId parent, Name name, Name type = {});

  const FuncGraph& graph(GraphId id) const { return graphs_[Index(id)]; }
  FuncGraph& graph(GraphId id) { return graphs_[Index(id)]; }
  const Node& node(NodeId id) const { return nodes_[Index(id)]; }
  Node& node(NodeId id) { return nodes_[Index(id)]; }
  std::span<const NodeId> arguments(NodeId call) const {
    return std::span(arguments_).subspan(node(call).first_argument, node(call).argument_count);
  }
  void SetArguments(NodeId call, std::span<const NodeId> arguments);
  const Scope& scope(ScopeId id) const { return scopes_[Index(id)]; }
  const LiteralTable& literals() const { return literals_; }
  LiteralTable& literals() { return literals_; }

  // One more than the highest id, since 0 is reserved: the size for a side vector.
  uint32_t graph_limit() const { return graphs_.size(); }
  uint32_t node_limit() const { return nodes_.size(); }
  uint32_t scope_limit() const { return scopes_.size(); }

  GraphId entry() const { return entry_; }
  void set_entry(GraphId graph) { entry_ = graph; }

  // The primitive that a node calls, or null; the graph that it calls directly, or none.
  const Primitive* CalledPrimitive(NodeId node) const;
  GraphId CalledGraph(NodeId node) const;
  // "layer2.0.conv1".
  std::string ScopePath(ScopeId scope, std::string_view separator = ".") const;

  // Fields of a file that we do not interpret, to be written back. NodeId::kNone is the file.
  std::string_view opaque(NodeId node) const;
  void SetOpaque(NodeId node, std::string_view bytes) { opaque_[node] = bytes; }
  // Every string_view in a program must outlive it. These two see to that: one keeps the owner of
  // some bytes, such as a mapped file, alive, and the other the bytes themselves.
  void Retain(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }
  std::string_view Store(std::string bytes);

  // Checks that each graph has an output, and that each call uses only constants, earlier nodes of
  // its own graph, and nodes of enclosing graphs.
  absl::Status Verify() const;

 private:
  NodeId AddNode(const Node& node);

  std::vector<FuncGraph> graphs_;
  std::vector<Node> nodes_;
  std::vector<NodeId> arguments_;
  std::vector<Scope> scopes_;
  LiteralTable literals_;
  GraphId entry_ = GraphId::kNone;
  std::vector<NodeId> constants_;  // By literal.
  absl::flat_hash_map<Name, NodeId> plain_primitives_;
  absl::flat_hash_map<std::tuple<ScopeId, Name, Name>, ScopeId> scope_ids_;
  absl::flat_hash_map<NodeId, std::string_view> opaque_;
  std::vector<std::shared_ptr<const void>> owners_;
};

}  // namespace sporeport::ir

#endif  // SPOREPORT_CORE_GRAPH_H_

// The contents of one graph's tensors over time.
//
// Writes are numbered in the order of the graph's calls, which respects the chain of states. The
// time of a node is the number of the latest write that it depends on. Everything here takes old
// nodes, those of a Rewriter, and gives new ones.

#ifndef SPOREPORT_BACKEND_ACL_PASSES_MEMORY_H_
#define SPOREPORT_BACKEND_ACL_PASSES_MEMORY_H_

#include <limits>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "backend/acl/passes/rewriter.h"
#include "backend/acl/queries/queries.h"

namespace sporeport::acl {

inline constexpr int kEndOfTime = std::numeric_limits<int>::max();

class Memory {
 public:
  Memory(Rewriter& out, const InferredProgram& inferred) : out_(out), inferred_(inferred) {}

  // The node gives the very object that `other` does.
  void Identify(ir::NodeId node, ir::NodeId other) { objects_[node] = ObjectOf(other); }
  // The call is a view of its first argument, or a tuple of its arguments. It is made when it is
  // read, of what they hold then.
  void AddView(ir::NodeId call) { views_.insert(call); }
  bool IsDerived(ir::NodeId node) const { return views_.contains(ObjectOf(node)); }
  // The two may or may not share memory, so a write to one leaves the other unreadable.
  void MayShare(ir::NodeId node, ir::NodeId other);

  ir::NodeId ObjectOf(ir::NodeId node) const;
  // The nodes that own the memory which a node shows. Constants are left out.
  Nodes OwnersOf(ir::NodeId node) const;
  // The same, with all that may share it.
  Nodes SharersOf(ir::NodeId node) const;
  // The call that first wrote to an owner, or none.
  ir::NodeId WriterOf(ir::NodeId owner) const;
  // The time of the first write after `time` to what a node shows, or kEndOfTime.
  int NextWrite(ir::NodeId node, int time) const;

  absl::StatusOr<ir::NodeId> Read(ir::NodeId node, int time);
  // With no value, the target becomes unreadable.
  absl::Status Write(ir::NodeId target, ir::NodeId value, int time, ir::NodeId writer);

 private:
  struct Version {
    int time;
    ir::NodeId value;
    ir::NodeId writer;
  };

  ir::NodeId Rebuild(ir::NodeId view, const Nodes& sources);
  ir::NodeId ViewOf(ir::NodeId view, ir::NodeId owner, ir::NodeId base);
  // The arguments of a view or a tuple whose memory it shows.
  Nodes SourcesOf(ir::NodeId view) const;

  Rewriter& out_;
  const InferredProgram& inferred_;
  absl::flat_hash_map<ir::NodeId, ir::NodeId> objects_;
  absl::flat_hash_set<ir::NodeId> views_;
  absl::flat_hash_map<ir::NodeId, Nodes> sharers_;
  absl::flat_hash_map<ir::NodeId, std::vector<Version>> versions_;
  absl::flat_hash_map<std::pair<ir::NodeId, Nodes>, ir::NodeId> rebuilt_;
};

// kUnimplemented: "InplaceAddExt at PATH", and then the reason.
absl::Status RefuseEffect(const ir::Program& program, ir::NodeId call, std::string_view reason);

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PASSES_MEMORY_H_

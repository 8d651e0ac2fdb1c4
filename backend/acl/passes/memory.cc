#include "backend/acl/passes/memory.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/specializer.h"
#include "backend/acl/passes/in_place.h"
#include "backend/acl/queries/control_flow.h"
#include "core/status_macros.h"

namespace sporeport::acl {

using ir::NodeId;

absl::Status RefuseEffect(const ir::Program& program, NodeId call, std::string_view reason) {
  return absl::UnimplementedError(absl::StrCat(analysis::DescribeCall(program, call), " ", reason));
}

NodeId Memory::ObjectOf(NodeId node) const {
  const auto found = objects_.find(node);
  return found == objects_.end() ? node : found->second;
}

Nodes Memory::SourcesOf(NodeId view) const {
  Nodes sources = ArgumentsOf(out_.program, view);
  if (!MakesSequence(out_.program, view)) sources.resize(1);
  return sources;
}

Nodes Memory::OwnersOf(NodeId node) const {
  Nodes owners;
  absl::flat_hash_set<NodeId> seen;
  for (Nodes pending = {node}; !pending.empty();) {
    const NodeId object = ObjectOf(pending.back());
    pending.pop_back();
    if (!seen.insert(object).second) continue;
    if (views_.contains(object)) {
      for (const NodeId source : SourcesOf(object)) pending.push_back(source);
    } else if (out_.program.node(object).kind != ir::NodeKind::kConstant) {
      owners.push_back(object);
    }
  }
  return owners;
}

void Memory::MayShare(NodeId node, NodeId other) {
  for (const NodeId owner : OwnersOf(other)) {
    sharers_[node].push_back(owner);
    // What was loaded stays as it was, whatever is written to its source.
    if (!Calls(out_.program, node, "Load")) sharers_[owner].push_back(node);
  }
}

Nodes Memory::SharersOf(NodeId node) const {
  Nodes all = OwnersOf(node);
  absl::flat_hash_set<NodeId> seen(all.begin(), all.end());
  for (size_t i = 0; i < all.size(); ++i) {
    const auto found = sharers_.find(all[i]);
    if (found == sharers_.end()) continue;
    for (const NodeId sharer : found->second) {
      if (seen.insert(sharer).second) all.push_back(sharer);
    }
  }
  return all;
}

NodeId Memory::WriterOf(NodeId owner) const {
  const auto found = versions_.find(owner);
  return found == versions_.end() ? NodeId::kNone : found->second.front().writer;
}

int Memory::NextWrite(NodeId node, int time) const {
  int next = kEndOfTime;
  for (const NodeId owner : OwnersOf(node)) {
    const auto found = versions_.find(owner);
    if (found == versions_.end()) continue;
    const auto later = std::ranges::upper_bound(found->second, time, {}, &Version::time);
    if (later != found->second.end()) next = std::min(next, later->time);
  }
  return next;
}

NodeId Memory::Rebuild(NodeId view, const Nodes& sources) {
  NodeId& made = rebuilt_[{view, sources}];
  if (made != NodeId::kNone) return made;
  Nodes arguments = sources;
  for (size_t i = sources.size(); i < out_.program.arguments(view).size(); ++i) {
    const NodeId setting = out_.program.arguments(view)[i];
    if (IsState(inferred_.values, inferred_.node_values[ir::Index(setting)])) continue;
    arguments.push_back(out_.Map(setting));
  }
  const Emitter out = {out_.program, out_.graph, out_.program.node(view).origin};
  return made = out.Call(WithoutEffect(out_.program, view), arguments);
}

NodeId Memory::ViewOf(NodeId view, NodeId owner, NodeId base) {
  if (view == owner) return base;
  return Rebuild(view, {ViewOf(ObjectOf(SourcesOf(view).front()), owner, base)});
}

absl::StatusOr<NodeId> Memory::Read(NodeId node, int time) {
  const NodeId object = ObjectOf(node);
  if (views_.contains(object)) {
    Nodes sources = SourcesOf(object);
    for (NodeId& source : sources) {
      ASSIGN_OR_RETURN(source, Read(source, time));
    }
    return Rebuild(object, sources);
  }
  const auto found = versions_.find(object);
  if (found == versions_.end()) return out_.Map(object);
  const auto later = std::ranges::upper_bound(found->second, time, {}, &Version::time);
  if (later == found->second.begin()) return out_.Map(object);
  if (later[-1].value != NodeId::kNone) return later[-1].value;
  return RefuseEffect(out_.program, later[-1].writer,
                      "writes to memory that another tensor may share, which is read afterwards");
}

absl::Status Memory::Write(NodeId target, NodeId value, int time, NodeId writer) {
  const NodeId object = ObjectOf(target);
  const Nodes owners = OwnersOf(object);
  if (views_.contains(object) && value != NodeId::kNone) {
    for (NodeId view = object; views_.contains(view); view = ObjectOf(SourcesOf(view).front())) {
      if (MakesSequence(out_.program, view) || Calls(out_.program, view, "BroadcastToView") ||
          owners.size() != 1) {
        return RefuseEffect(out_.program, writer, "writes to a view that cannot be undone");
      }
    }
    const absl::StatusOr<analysis::Shape> shape = OutputShape(inferred_, owners[0]);
    if (!shape.ok() || !analysis::Product(*shape).is_constant()) {
      return RefuseEffect(out_.program, writer, "writes to a view of a tensor of dynamic shape");
    }
    ASSIGN_OR_RETURN(const NodeId base, Read(owners[0], time));
    value = WriteThroughView(
        out_, base, *shape, [&](NodeId other) { return ViewOf(object, owners[0], other); }, value);
  }
  for (const NodeId sharer : SharersOf(object)) {
    versions_[sharer].push_back({time, sharer == owners[0] ? value : NodeId::kNone, writer});
  }
  return absl::OkStatus();
}

}  // namespace sporeport::acl

#ifndef SPOREPORT_FRONTEND_GRAPH_MODE_CHECKER_H_
#define SPOREPORT_FRONTEND_GRAPH_MODE_CHECKER_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/graph_mode/obstacle.h"
#include "frontend/graph_mode/reach.h"
#include "frontend/rewrite/conversion.h"

namespace sporeport::graph_mode {

// Finds the obstacles in the reached code of one file, given what the conversion made of it.
class Checker {
 public:
  // Tells whether the conversion replaces `functools.wraps` in a file.
  using ReplacesWraps = bool (*)(const python::Project& project, FileId file);

  Checker(const flow::Flow& flow, const Reach& reach, FileId file,
          std::span<const rewrite::Finding> findings, ReplacesWraps replaces_wraps);

  // In source order.
  std::vector<Obstacle> Run() &&;

 private:
  using Value = analysis::Value;

  // `needed` is how far the compiler must take the node for the obstacle to matter.
  void Report(NodeId node, Stage needed, ObstacleKind kind, std::string cause,
              std::string_view advice);
  Value ValueOf(NodeId node) const { return flow_.facts(file_).values[node]; }
  std::string_view ExternalName(NodeId node) const {
    return OutsideName(kinds_, ValueOf(node), flow::kExternalName);
  }
  // The node's text in quotes, on one short line.
  std::string Quote(NodeId node) const;
  // What the conversion reported where a node starts, or where its method is named.
  const rewrite::Finding* FindingAt(NodeId node) const;
  bool HoldsTensor(Value value) const;
  // Whether a call is given a tensor that the graph computes.
  bool IsGivenTensor(NodeId call) const;

  // syntax.cc
  void CheckSyntax(NodeId node);
  void CheckFunction(NodeId function);
  void CheckManager(NodeId manager);

  // calls.cc
  void CheckCall(NodeId call);
  void CheckBuiltin(NodeId call, std::string_view name);
  void CheckLibraryCall(NodeId call, std::string_view name);
  void CheckMethod(NodeId call);
  void CheckRule(NodeId call);
  bool MentionsVariable(NodeId node) const;

  // writes.cc
  void CheckStore(NodeId target);
  void CheckItemStore(NodeId target);
  void CheckSeenWrite(NodeId write);
  void CheckWritingCall(NodeId call);
  void CheckContainerChange(NodeId change, NodeId container);
  bool IsSeenByCaller(NodeId parameter) const;
  NodeId AliasReadAfter(NodeId variable, NodeId change) const;
  NodeId UnchangedParameter(NodeId variable) const;

  const flow::Flow& flow_;
  const flow::Kinds& kinds_;
  const Reach& reach_;
  const FileId file_;
  const Source& source_;
  const python::Tree& tree_;
  const python::Scopes& scopes_;
  const std::span<const rewrite::Finding> findings_;
  const ReplacesWraps replaces_wraps_;
  std::vector<Obstacle> obstacles_;
};

}  // namespace sporeport::graph_mode

#endif  // SPOREPORT_FRONTEND_GRAPH_MODE_CHECKER_H_

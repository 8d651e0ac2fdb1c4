#ifndef SPOREPORT_FRONTEND_GRAPH_MODE_REACH_H_
#define SPOREPORT_FRONTEND_GRAPH_MODE_REACH_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "frontend/flow/flow.h"

namespace sporeport::graph_mode {

using flow::Site;
using python::FileId;
using python::NodeId;

// How far the compiler surely takes a node. It parses all of a function but the branches that a
// module's settings rule out, and then evaluates only the branches that constants select.
// A dead branch is never evaluated, but it is parsed along with the code around it.
enum class Stage : uint8_t { kUnreached, kDead, kPerhaps, kParsed, kEvaluated };

// The code that the `forward` or a forward hook of some module can reach. Immutable.
class Reach {
 public:
  explicit Reach(const flow::Flow& flow);

  Stage StageOf(Site site) const { return stages_.at(site.file)[site.node]; }
  // The reached calls of a function.
  std::span<const Site> CallsOf(Site function) const;
  // The functions of the project that an expression names, or that calling its value runs.
  std::vector<Site> FunctionsAt(Site expression) const;

 private:
  void AddRoots(FileId file);
  void AddMethod(flow::ClassId id, Name name, std::vector<Site>& functions) const;
  void Enter(Site function, Stage stage);
  void Walk(FileId file, NodeId node, Stage stage);
  // These two give the stage of the code that follows.
  Stage WalkBlock(FileId file, std::span<const NodeId> statements, Stage stage);
  Stage WalkIf(FileId file, NodeId statement, Stage stage);
  // The stages of the branches that a test takes when it is true, and when it is false.
  std::pair<Stage, Stage> Branches(FileId file, NodeId test, Stage stage) const;

  const flow::Flow& flow_;
  absl::flat_hash_map<FileId, std::vector<Stage>> stages_;
  absl::flat_hash_map<int64_t, Stage> entered_;
  absl::flat_hash_map<int64_t, std::vector<Site>> calls_;
  std::vector<Site> pending_;
};

// Whether a test reads a setting of the module, so that the parser may drop one of its branches.
bool IsSettingTest(const python::Tree& tree, NodeId test);
// Whether a block always ends in `return`, `raise`, `break` or `continue`.
bool Leaves(const python::Tree& tree, std::span<const NodeId> block);
// The dotted name of a function or class from outside the project, or the empty text.
std::string_view OutsideName(const flow::Kinds& kinds, flow::Value value, flow::SymbolType type);

}  // namespace sporeport::graph_mode

#endif  // SPOREPORT_FRONTEND_GRAPH_MODE_REACH_H_

// A program with its calls of graphs expanded in place: what graph_dump shows.

#ifndef SPOREPORT_TOOLS_REPORT_FLAT_GRAPH_H_
#define SPOREPORT_TOOLS_REPORT_FLAT_GRAPH_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/report/facts.h"

namespace sporeport::report {

// One call of a layer. Its calls and the layers inside it are an unbroken run of the graph's.
struct FlatLayer {
  uint32_t parent = 0;
  uint32_t depth = 0;
  std::string name;  // Within its parent.
  std::string path;
  std::string type;
  std::string value;
  std::string location;
  const LayerCall* call = nullptr;  // If the result lists it.
};

struct FlatNode {
  enum class Kind : uint8_t { kInput, kWeight, kCall, kOutput };

  Kind kind = Kind::kCall;
  std::string name;  // Of a call, its operator.
  uint32_t layer = 0;
  std::vector<uint32_t> inputs;  // Earlier nodes.
  // As they would be written: "[%3, %4]", "conv1.weight", "1", "axis=1".
  std::vector<std::string> arguments;
  std::vector<std::string> settings;  // The arguments that hold no node.
  std::string value;
  std::string location;
};

struct FlatGraph {
  std::vector<FlatLayer> layers;  // The first is the model. Parents come first.
  std::vector<FlatNode> nodes;
};

// Tuples that are only packed and unpacked leave no nodes. A call stays a node if it is recursive,
// or if the graph has grown too large to be looked at.
FlatGraph Flatten(const Result& result);

std::string_view KindName(FlatNode::Kind kind);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_FLAT_GRAPH_H_

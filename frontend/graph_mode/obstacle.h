#ifndef SPOREPORT_FRONTEND_GRAPH_MODE_OBSTACLE_H_
#define SPOREPORT_FRONTEND_GRAPH_MODE_OBSTACLE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "core/source.h"

namespace sporeport::graph_mode {

// Users match on the names. docs/graph_mode.md describes each.
struct ObstacleKind {
  std::string_view name;
  bool is_silent = false;  // The graph compiles, and computes something else.
};

inline constexpr ObstacleKind kUnsupportedSyntax{"unsupported_syntax"};
inline constexpr ObstacleKind kContextManager{"context_manager"};
inline constexpr ObstacleKind kUnboundVariable{"unbound_variable"};
inline constexpr ObstacleKind kAttributeWrite{"attribute_write"};
inline constexpr ObstacleKind kHostValue{"host_value"};
inline constexpr ObstacleKind kPythonCall{"python_call"};
inline constexpr ObstacleKind kEagerOnly{"eager_only"};
inline constexpr ObstacleKind kFrozenValue{"frozen_value", true};
inline constexpr ObstacleKind kLostState{"lost_state", true};
inline constexpr ObstacleKind kSharedContainer{"shared_container", true};
inline constexpr ObstacleKind kSharedTensor{"shared_tensor", true};
inline constexpr ObstacleKind kSkippedWrapper{"skipped_wrapper", true};

// Something in the user's code that keeps a model from being the same as a graph.
struct Obstacle {
  ObstacleKind kind;
  Position position;  // In the original.
  uint32_t cell = 0;  // In a notebook, from 1.
  // The compiler comes here only for some of the model's settings or arguments.
  bool is_conditional = false;
  std::string cause;
  std::string_view advice;

  // A failure that may never happen is loud if it does, so it leaves a run clean.
  bool needs_work() const { return kind.is_silent || !is_conditional; }
  std::string_view effect() const {
    return kind.is_silent ? "differs" : (is_conditional ? "may_fail" : "fails");
  }
};

}  // namespace sporeport::graph_mode

#endif  // SPOREPORT_FRONTEND_GRAPH_MODE_OBSTACLE_H_

#ifndef SPOREPORT_FRONTEND_GRAPH_MODE_LANGUAGE_H_
#define SPOREPORT_FRONTEND_GRAPH_MODE_LANGUAGE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "frontend/python/project.h"
#include "frontend/rules/catalog.h"

// The part of Python that MindSpore's compiler takes.
namespace sporeport::graph_mode {

struct Refusal {
  std::string_view what;
  std::string_view advice;
};

// Why the parser refuses this node itself, if it does.
std::optional<Refusal> RefusalOf(const python::Tree& tree, python::NodeId node);

// The first read of each local variable that some path to the read has not bound.
std::vector<python::NodeId> UnboundReads(const python::File& file, python::NodeId function);

// Whether a function of ms_compat fails to compile whatever its arguments are.
bool IsEagerOnly(const rules::Definition& function);
// Whether the compiler can work with instances of a class of ms_compat.
bool IsGraphClass(const rules::Definition& type);

}  // namespace sporeport::graph_mode

#endif  // SPOREPORT_FRONTEND_GRAPH_MODE_LANGUAGE_H_

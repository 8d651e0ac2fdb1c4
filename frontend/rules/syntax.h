#ifndef SPOREPORT_FRONTEND_RULES_SYNTAX_H_
#define SPOREPORT_FRONTEND_RULES_SYNTAX_H_

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "frontend/python/project.h"

// Reading the files of ms_compat, the same way during the build and during a run.
namespace sporeport::rules {

uint32_t RuleFileCount();
absl::StatusOr<std::unique_ptr<python::File>> ParseRuleFile(python::FileId id);
absl::StatusOr<std::unique_ptr<python::Project>> ParseAllRuleFiles();

// Whether a statement defines a function or a class.
bool IsDefinition(const python::Tree& tree, python::NodeId statement);
// The `native(...)` decorator of a statement in a class, or kNoNode.
python::NodeId NativeMark(const python::Tree& tree, python::NodeId statement);

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_SYNTAX_H_

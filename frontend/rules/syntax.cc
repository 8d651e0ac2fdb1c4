#include "frontend/rules/syntax.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "core/status_macros.h"
#include "frontend/rules/embedded.h"

namespace sporeport::rules {
namespace {

using python::Kind;

const std::vector<EmbeddedFile>& RuleFiles() {
  static const auto* const kFiles = [] {
    auto* files = new std::vector<EmbeddedFile>();
    for (const EmbeddedFile& file : EmbeddedFiles()) {
      if (file.path.ends_with(".py")) files->push_back(file);
    }
    return files;
  }();
  return *kFiles;
}

}  // namespace

uint32_t RuleFileCount() { return RuleFiles().size(); }

absl::StatusOr<std::unique_ptr<python::File>> ParseRuleFile(python::FileId id) {
  const auto [path, text] = RuleFiles()[id];
  auto file = python::File::Parse(Source(std::string(path), std::string(text)));
  if (file.ok()) return file;
  return absl::InternalError(absl::StrCat(path, ": ", file.status().message()));
}

absl::StatusOr<std::unique_ptr<python::Project>> ParseAllRuleFiles() {
  std::vector<std::unique_ptr<python::File>> files;
  for (python::FileId id = 0; id < RuleFileCount(); ++id) {
    ASSIGN_OR_RETURN(std::unique_ptr<python::File> file, ParseRuleFile(id));
    files.push_back(std::move(file));
  }
  return std::make_unique<python::Project>("", std::move(files), [](Name, Name) { return false; });
}

bool IsDefinition(const python::Tree& tree, python::NodeId statement) {
  return tree.kind(statement) == Kind::kFunctionDef || tree.kind(statement) == Kind::kClassDef;
}

python::NodeId NativeMark(const python::Tree& tree, python::NodeId statement) {
  if (tree.kind(statement) != Kind::kFunctionDef) return python::kNoNode;
  const auto marks = tree.group(statement, 0);
  return !marks.empty() && tree.text(marks[0]).starts_with("native(") ? marks[0] : python::kNoNode;
}

}  // namespace sporeport::rules

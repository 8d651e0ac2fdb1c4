#ifndef SPOREPORT_FRONTEND_INTERPRET_IMPORTER_H_
#define SPOREPORT_FRONTEND_INTERPRET_IMPORTER_H_

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {

// Finds modules and runs each once: native ones, files under the roots, and ms_compat.
class Importer {
 public:
  explicit Importer(State& state) : state_(state) {}

  // Runs the file under analysis, as a module of its package if it is in one.
  absl::StatusOr<Module*> RunMain(const std::string& path, const std::vector<std::string>& roots);
  // A unit that holds one expression, and shares the module's globals.
  absl::StatusOr<Unit*> ParseExpression(Module* module, std::string label, std::string_view text);

  void AddNative(std::string_view name, ModuleFiller fill) { fillers_[Name(name)] = fill; }
  // These three give absent for what cannot be found.
  Ref Import(std::string_view name);
  Ref ImportFile(std::string_view name);
  // What a module does not hold yet: a submodule, or a name that it makes on demand.
  Ref FindLazily(Module* module, Name name);
  // The absolute name of a module, given with its leading dots.
  std::string Absolute(const Module& importer, std::string_view name) const;

  // A global of a file of ms_compat, which is defined on first use. Absent for a built-in.
  Ref RuleGlobal(python::FileId file, python::SymbolId symbol);

  Object* modules();
  uint32_t file_count() const { return file_count_; }

 private:
  Unit& AddUnit(const python::File& file, Module* module);
  Module* NewSourceModule(std::string_view name);
  // Seeks `folder/leaf` and runs it as `name`.
  Ref Load(const std::string& folder, std::string_view leaf, std::string_view name);
  void Run(Module* module, std::unique_ptr<python::File> file, bool is_main);
  Ref FromTarget(const python::Target& target);
  Unit& RuleUnit(python::FileId file);

  State& state_;
  std::vector<std::string> roots_;
  std::deque<Unit> units_;
  Object* modules_ = nullptr;
  absl::flat_hash_map<Name, ModuleFiller> fillers_;
  absl::flat_hash_map<Name, Ref> files_;  // Absent for those that were sought in vain.
  absl::flat_hash_map<python::FileId, Unit*> rule_units_;
  absl::flat_hash_map<const Module*, python::Target> rule_packages_;
  std::string main_name_;
  std::unique_ptr<python::File> main_file_;  // Until it runs.
  uint32_t file_count_ = 0;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_IMPORTER_H_

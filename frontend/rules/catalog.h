#ifndef SPOREPORT_FRONTEND_RULES_CATALOG_H_
#define SPOREPORT_FRONTEND_RULES_CATALOG_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/name.h"
#include "frontend/python/project.h"
#include "frontend/rules/package.h"

namespace sporeport::rules {

// A top-level function or class of ms_compat, or a method of such a class.
struct Definition {
  uint32_t index = 0;
  Name name;
  python::FileId file = 0;
  python::NodeId node = python::kNoNode;
  // A function's own; for a class, those of its `__init__`, without `self`.
  const python::Tree* signature_tree = nullptr;
  std::span<const python::NodeId> parameters;

  bool is_fact = false;  // One of the questions that the converter answers itself.
  bool is_class = false;
  bool is_layer = false;  // A class that derives from Cell.
  std::vector<const Definition*> bases;
  absl::flat_hash_map<Name, const Definition*> methods;  // Inherited ones too.
  absl::flat_hash_set<Name> attributes;                  // Its methods, and what they assign.
  const Definition* native = nullptr;                    // Builds MindSpore's own layer.
  absl::flat_hash_set<Name> keeps;                       // The attributes that the two share.
  absl::flat_hash_map<Name, Name> renames;               // Those that have another name there.
  absl::flat_hash_set<Name> passes;                      // The keywords that both take alike.
  Name native_class;         // Such as `nn.Dense`, if that stands for this layer alone.
  bool has_cells = false;    // MindSpore's layer holds Cells of its own.
  bool needs_batch = false;  // It takes only sequences of three axes.

  // The place of a parameter, or -1.
  int ParameterIndex(Name parameter) const;
  const Definition* Method(Name method) const;
  bool DerivesFrom(const Definition& base) const;
};

// The rules for one PyTorch name, by their mark.
struct Api {
  Name name;  // "torch.nn.Conv2d", "Tensor.view", "Module.train"
  const Definition* rule = nullptr;
  const Definition* update = nullptr;  // For `name_`, the rule of `name` if it has none itself.
  const Definition* constant = nullptr;
  const Definition* attribute = nullptr;
  const Definition* setter = nullptr;

  const Definition* callable() const { return rule != nullptr ? rule : update; }
  bool is_in_place() const { return rule == nullptr && update != nullptr; }
};

class Definitions;

// The rules of the embedded ms_compat package. A file is read when one of its definitions is first
// asked for. Threads may share it.
class Catalog {
 public:
  static const Catalog& Get();

  // By dotted path, under any of the paths by which PyTorch offers it. Null without a rule.
  const Api* Find(Name path) const;
  const Api* TensorMember(Name name) const;
  const Api* ModuleMember(Name name) const;
  // The path under which a module of PyTorch holds rules, or the empty name.
  Name Namespace(Name path) const;

  // The definition that an expression in ms_compat names, or null.
  const Definition* Resolve(python::FileId file, python::NodeId expression) const;
  // Whether a function's body names one of its parameters.
  bool Reads(const Definition& function, Name parameter) const;
  // Whether using a rule may make an instance of another class, or of a subclass of that.
  bool Builds(const Definition& rule, const Definition& layer) const;
  const Definition& definition(uint32_t index) const;
  const Package& project() const { return package_; }
  const python::Tree& tree(const Definition& definition) const {
    return package_.file(definition.file).tree;
  }
  const std::vector<const Definition*>& layers_with_native() const;

  std::span<const Name> api_names() const;
  // The rules for one of `api_names()`.
  const Api& Named(Name name) const;

 private:
  class Apis;

  Catalog();

  Package package_;
  std::unique_ptr<Definitions> definitions_;
  std::unique_ptr<Apis> apis_;
};

// Whether a dotted path lies in PyTorch, or in one of the libraries that ship with it.
bool IsTorchPath(Name path);

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_CATALOG_H_

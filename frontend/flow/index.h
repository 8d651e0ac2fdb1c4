#ifndef SPOREPORT_FRONTEND_FLOW_INDEX_H_
#define SPOREPORT_FRONTEND_FLOW_INDEX_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frontend/python/project.h"
#include "frontend/rules/catalog.h"

namespace sporeport::flow {

using python::FileId;
using python::NodeId;

// A node of some file.
struct Site {
  FileId file = 0;
  NodeId node = python::kNoNode;

  int64_t Packed() const { return static_cast<int64_t>(file) << 32 | node; }
  static Site Unpacked(int64_t bits) {
    return {static_cast<FileId>(bits >> 32), static_cast<NodeId>(bits)};
  }
  friend auto operator<=>(const Site&, const Site&) = default;
};

using ClassId = uint32_t;
inline constexpr ClassId kNoClass = UINT32_MAX;

struct Class {
  Site site;
  python::ScopeId scope = 0;
  std::vector<ClassId> lineage;  // Itself, then its bases in the project, in the order of lookup.
  std::vector<ClassId> subclasses;
  // Classes that inheritance connects share one family.
  ClassId family = kNoClass;
  const rules::Definition* rule_base = nullptr;  // Its nearest base in ms_compat.
  bool is_module = false;                        // It derives from Module,
  bool is_mixin = false;                         // or only a subclass of it does.
  bool has_unknown_base = false;
};

// The classes of a group of files, and the attribute names that they define.
class Index {
 public:
  Index(const python::Project& project, std::span<const FileId> files);

  const std::vector<Class>& classes() const { return classes_; }
  const Class& operator[](ClassId id) const { return classes_[id]; }
  // For a class whose base is only known from the values that flow there.
  void MakeModule(ClassId id);
  ClassId ClassAt(Site site) const;
  // The class in whose body a node lies, at any depth.
  ClassId ClassAround(Site site) const;

  // The first class of a lineage, past `skip` of them, whose body binds a name; or kNoClass.
  ClassId FindInLineage(ClassId id, Name name, size_t skip = 0) const;
  python::SymbolId SymbolIn(ClassId id, Name name) const;
  // Whether some class of the family binds the name, in its body or on `self`.
  bool FamilyDefines(ClassId id, Name name) const {
    return defined_.contains({classes_[id].family, name});
  }
  // The class under which an attribute of a class's instances is kept. In a small family all share
  // one; in a large one, as under a library's common base, only those that inherit the attribute.
  ClassId KeeperOf(ClassId id, Name name) const;
  bool SomeModuleDefines(Name name) const { return module_names_.contains(name); }
  bool SomePlainClassDefines(Name name) const { return plain_names_.contains(name); }
  // Whether some class has a method of this name.
  bool HasMethodNamed(Name name) const { return method_names_.contains(name); }
  const absl::flat_hash_set<Name>& module_names() const { return module_names_; }

 private:
  void Link(ClassId id, int depth);
  void AddBase(ClassId id, Site expression, int depth);
  ClassId FamilyOf(ClassId id);
  // `self` is what the method around the node calls its instance, or empty outside of methods.
  void CollectNames(ClassId id, NodeId node, Name self);

  const python::Project& project_;
  std::vector<Class> classes_;
  absl::flat_hash_map<int64_t, ClassId> by_site_;
  absl::flat_hash_set<std::pair<ClassId, Name>> defined_;
  absl::flat_hash_set<std::pair<ClassId, Name>> defined_by_class_;
  absl::flat_hash_set<std::pair<ClassId, Name>> bound_in_family_;  // In the body of some class.
  std::vector<uint32_t> family_sizes_;
  absl::flat_hash_set<Name> module_names_;
  absl::flat_hash_set<Name> plain_names_;
  absl::flat_hash_set<Name> method_names_;
};

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_INDEX_H_

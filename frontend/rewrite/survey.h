#ifndef SPOREPORT_FRONTEND_REWRITE_SURVEY_H_
#define SPOREPORT_FRONTEND_REWRITE_SURVEY_H_

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "frontend/flow/flow.h"
#include "frontend/rewrite/native_layers.h"

namespace sporeport::rewrite {

// The decisions that must be the same in all files of a group: which layers can be MindSpore's own,
// which classes need more than Cell, and which attributes change their names.
class Survey {
 public:
  explicit Survey(const flow::Flow& flow);

  // Whether the group names an attribute, imports a name, or spells "inf" or "nan".
  bool Reads(Name name) const { return read_.contains(name); }
  // Whether some `**kwargs` of the group may hold this key.
  bool MayPassOn(Name keyword) const { return loose_keywords_.contains(keyword); }
  // To be settled before the first file is rewritten.
  NativeLayers& layers() { return layers_; }
  const NativeLayers& layers() const { return layers_; }
  // Whether a class needs ms_compat.Module as its base.
  bool NeedsModule(flow::ClassId id) const;
  // Whether a subclass of Sequential can have MindSpore's container as its base.
  bool CanExtendNatively(flow::ClassId id, const rules::Definition& base) const;
  // Whether a class's instances must start in training mode.
  bool ReadsTraining(flow::ClassId id) const;
  // What a module's attribute is called on a Cell.
  Name OnCell(Name attribute) const;
  bool has_reserved_names() const { return has_reserved_names_; }
  bool has_complex_numbers() const { return has_complex_numbers_; }

 private:
  using Access = NativeLayers::Access;

  void VisitAttribute(python::FileId file, python::NodeId node);
  void VisitCall(python::FileId file, python::NodeId node);
  void VisitReference(python::FileId file, python::NodeId node);
  void NoteUse(analysis::Value receiver, Name attribute, Access access = Access::kProbe);
  void NoteAxes(const python::Tree& tree, python::NodeId node);
  void NoteHeldClasses(analysis::Value value);
  void NoteUseOfSubclass(analysis::Value receiver, Name attribute, Access access);
  // Whether the classes of a type test are named there, and not held in a variable.
  bool IsSpelledOut(python::FileId file, python::NodeId types) const;
  bool HoldsModule(analysis::Value value) const;

  const flow::Flow& flow_;
  const flow::Kinds& kinds_;
  absl::flat_hash_set<Name> read_;
  absl::flat_hash_set<Name> loose_keywords_;
  flow::Site site_;             // The node in hand.
  flow::Site with_three_axes_;  // The last function that, on every path, has met such a tensor.
  NativeLayers layers_;
  // By family; kNoClass stands for all.
  absl::flat_hash_set<std::pair<flow::ClassId, Name>> stores_;
  absl::flat_hash_set<std::pair<flow::ClassId, Name>> buffers_;
  absl::flat_hash_set<flow::ClassId> need_module_;
  absl::flat_hash_set<flow::ClassId> read_training_;
  absl::flat_hash_set<flow::ClassId> need_own_base_;
  bool overrides_train_ = false;
  bool has_reserved_names_ = false;
  bool has_complex_numbers_ = false;
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_SURVEY_H_

#ifndef SPOREPORT_FRONTEND_REWRITE_SURVEY_H_
#define SPOREPORT_FRONTEND_REWRITE_SURVEY_H_

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "frontend/flow/flow.h"

namespace sporeport::rewrite {

// The decisions that must be the same in all files of a group: which layers can be MindSpore's own,
// which classes need more than Cell, and which attributes change their names.
class Survey {
 public:
  explicit Survey(const flow::Flow& flow);

  // Whether the group names an attribute, imports a name, or spells "inf" or "nan".
  bool Reads(Name name) const { return read_.contains(name); }
  // Whether nothing in the group could tell MindSpore's own layer from this class.
  bool CanBeNative(const rules::Definition& layer) const { return native_.contains(&layer); }
  // Whether a class needs ms_compat.Module as its base.
  bool NeedsModule(flow::ClassId id) const;
  // Whether a class's instances must start in training mode.
  bool ReadsTraining(flow::ClassId id) const;
  // What a module's attribute is called on a Cell.
  Name OnCell(Name attribute) const;
  bool has_reserved_names() const { return has_reserved_names_; }

 private:
  // A class of ms_compat, or null for any.
  using LayerUse = std::pair<const rules::Definition*, Name>;

  void VisitAttribute(python::FileId file, python::NodeId node);
  void VisitCall(python::FileId file, python::NodeId node);
  void VisitReference(python::FileId file, python::NodeId node);
  void NoteUse(analysis::Value receiver, Name attribute, bool is_store);
  bool IsTorchName(analysis::Value value, std::string_view path) const;
  bool HoldsModule(analysis::Value value) const;
  bool IsUnobserved(const rules::Definition& layer) const;

  const flow::Flow& flow_;
  const flow::Kinds& kinds_;
  absl::flat_hash_set<Name> read_;
  absl::flat_hash_set<LayerUse> layer_reads_;
  absl::flat_hash_set<LayerUse> layer_stores_;
  absl::flat_hash_set<const rules::Definition*> classes_as_values_;
  absl::flat_hash_set<const rules::Definition*> native_;
  // By family; kNoClass stands for all.
  absl::flat_hash_set<std::pair<flow::ClassId, Name>> stores_;
  absl::flat_hash_set<std::pair<flow::ClassId, Name>> buffers_;
  absl::flat_hash_set<flow::ClassId> need_module_;
  absl::flat_hash_set<flow::ClassId> read_training_;
  bool overrides_train_ = false;
  bool has_reserved_names_ = false;
};

// Whether a node is, or lies in, an annotation.
bool IsInAnnotation(const python::Tree& tree, python::NodeId node);
bool IsDecorator(const python::Tree& tree, python::NodeId node);
bool IsCallee(const python::Tree& tree, python::NodeId node);

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_SURVEY_H_

#ifndef SPOREPORT_FRONTEND_REWRITE_NATIVE_LAYERS_H_
#define SPOREPORT_FRONTEND_REWRITE_NATIVE_LAYERS_H_

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "frontend/flow/flow.h"

namespace sporeport::rewrite {

// Which layers of a group can be MindSpore's own: those that nothing could tell from PyTorch's.
//
// A type test or a renamed attribute is rewritten too. That holds only if every instance of the
// class is MindSpore's, so such a class is native everywhere or nowhere.
class NativeLayers {
 public:
  using Layer = rules::Definition;
  // The keyword of each argument of a call, or the empty name.
  using Keywords = std::vector<Name>;
  enum class Access : uint8_t {
    kRead,   // `layer.name`, which can be renamed, and raises if there is none
    kProbe,  // `hasattr`, an operator, or anything else that cannot be renamed
    kStore,
  };

  explicit NativeLayers(const flow::Kinds& kinds) : kinds_(kinds) {}

  // An attribute whose name is computed, or a use that could tell any two classes apart.
  static Name AnyName();

  // What the group does, in any order.
  void NoteUse(flow::Site site, analysis::Value receiver, Name attribute, Access access);
  // A class or a function. `is_followed` says that the analysis sees where it goes from here.
  void NoteAsValue(const Layer& type, bool is_followed);
  // A test against a class that is held in a variable, or one of an exact type.
  void NoteOpenTypeTest(flow::Site site) { open_test_ = open_test_.value_or(site); }
  void NoteTypeTest(flow::Site site, const Layer& type);
  // Instances of the class in ms_compat may be made other than by calling its name.
  void NoteOtherMaker(const Layer& type) { made_otherwise_.insert(&type); }
  void NoteCall(flow::Site call, const rules::Definition& rule);
  void NoteCallOfValue(flow::Site call, const Layer& type) {
    value_calls_.emplace_back(&type, call);
  }
  // A call of a layer or a container. `has_batch` says that its input seems to have three axes.
  void NoteInput(flow::Site call, analysis::Value callee, bool has_batch);
  void NoteWalk(flow::Site site);
  // Decides. `builds_native` says whether a call of a layer's class has a MindSpore spelling.
  // `keywords` gives those of a call through a value, if a native callable that takes just such
  // arguments would do.
  void Settle(absl::FunctionRef<bool(flow::Site)> builds_native,
              absl::FunctionRef<std::optional<Keywords>(flow::Site, const Layer&)> keywords);

  bool CanBeNative(const Layer& layer) const {
    return layer.native != nullptr && !obstacles_.contains(&layer);
  }
  // The place that stops a layer from being MindSpore's own.
  std::optional<flow::Site> ObstacleOf(const Layer& layer) const;
  // Whether a type test names MindSpore's class.
  bool IsTestedNatively(const Layer& layer) const {
    return CanBeNative(layer) && pledges_.contains(&layer);
  }
  // The arguments of the native callable that stands for a rule as a value; null if none does.
  const Keywords* FactoryKeywords(const Layer& layer) const;
  // What an attribute that is read is called in the output.
  Name Renamed(analysis::Value receiver, Name attribute) const;

 private:
  // Null stands for any layer.
  void Observe(flow::Site site, const Layer* type, Name attribute, Access access);
  // The new name, if all that the receiver may be gives the attribute the same one.
  std::optional<Name> CommonRename(analysis::Value receiver, Name attribute) const;
  bool CanHaveFactory(const Layer& type) const {
    return (!type.is_class || CanBeNative(type)) && !made_otherwise_.contains(&type);
  }
  bool IsBuiltElsewhere(const Layer& layer) const;

  const flow::Kinds& kinds_;
  absl::flat_hash_map<const Layer*, flow::Site> obstacles_;
  // The classes that are native everywhere or nowhere, and why.
  absl::flat_hash_map<const Layer*, flow::Site> pledges_;
  // The receivers of renamed attributes. All the classes in one stand or fall together.
  std::vector<std::pair<analysis::Value, flow::Site>> renamed_;
  absl::flat_hash_set<std::tuple<analysis::Value, Name, Access>> noted_;
  absl::flat_hash_set<const Layer*> made_otherwise_;
  absl::flat_hash_set<const Layer*> batched_;
  absl::flat_hash_set<const Layer*> values_;
  absl::flat_hash_map<const Layer*, Keywords> factories_;
  std::vector<std::pair<const Layer*, flow::Site>> value_calls_;
  std::optional<flow::Site> open_test_;
  absl::flat_hash_set<const rules::Definition*> used_;
  std::vector<std::pair<const Layer*, flow::Site>> constructions_;
};

}  // namespace sporeport::rewrite

#endif  // SPOREPORT_FRONTEND_REWRITE_NATIVE_LAYERS_H_

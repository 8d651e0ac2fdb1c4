#include "frontend/flow/members.h"

#include "frontend/rules/tables.h"

namespace sporeport::flow {
namespace {

bool Covers(const rules::Api* api, bool is_call) {
  if (api == nullptr) return false;
  return is_call ? api->callable() != nullptr : api->attribute != nullptr || api->setter != nullptr;
}

}  // namespace

Meaning MeaningOf(const Kinds& kinds, const Index& index, Value receiver, Name name, bool is_call) {
  const rules::Api* tensor_api = rules::Catalog::Get().TensorMember(name);
  const rules::Api* module_api = rules::Catalog::Get().ModuleMember(name);
  const uint8_t owners = rules::OwnersOf(name);
  const bool tensors_have_it = tensor_api != nullptr || (owners & rules::kTorchTensor) != 0;
  const bool modules_have_it = module_api != nullptr || (owners & rules::kTorchModule) != 0;
  if (!tensors_have_it && !modules_have_it) return {.is_others = true};
  const bool is_common = (owners & rules::kOtherMethod) != 0;

  Meaning meaning;
  const auto settle = [&](bool& side, bool holds) { (holds ? side : meaning.is_others) = true; };
  bool is_lost = false;
  for (const Value one : kinds.alternatives(receiver)) {
    if (kinds.MayBe(one, kTensorKinds)) {
      settle(meaning.is_tensors, tensors_have_it);
    } else if (one == kinds.data &&
               (Covers(tensor_api, is_call) || (tensors_have_it && is_call && !is_common))) {
      meaning.is_tensors = true;
      meaning.is_others |= is_call && index.HasMethodNamed(name);
    } else if (kinds.kind(one) == ValueKind::kUnknown) {
      is_lost |= one != kinds.outside;
    } else if (kinds.IsObject(one, kInstance) || kinds.IsObject(one, kSuper)) {
      const auto id = static_cast<ClassId>(kinds.payload(one));
      const bool is_super = kinds.IsObject(one, kSuper);
      const Class& owner = index[id];
      const bool is_own = index.FindInLineage(id, name, is_super ? 1 : 0) != kNoClass ||
                          (owner.rule_base != nullptr && owner.rule_base->Method(name) != nullptr &&
                           module_api == nullptr);
      settle(meaning.is_modules, modules_have_it && !is_own && (owner.is_module || owner.is_mixin));
      meaning.is_others |= !is_super && is_call && index.FamilyDefines(id, name);
    } else if (const rules::Definition* layer = kinds.RuleClassOf(one)) {
      settle(meaning.is_modules, modules_have_it && layer->is_layer &&
                                     (layer->Method(name) == nullptr || module_api != nullptr));
    } else if (kinds.IsObject(one, kAnyModule)) {
      settle(meaning.is_modules, modules_have_it);
      meaning.is_others |= is_call && index.SomeModuleDefines(name);
    } else if (kinds.MayBe(one, kNumberKinds | KindsOf(ValueKind::kNone))) {
      // Calling a tensor's method on these fails in the original too.
      meaning.is_others |= receiver == one && one != kinds.none;
    } else {
      meaning.is_others |=
          is_common || !is_call || !kinds.MayBe(one, kContainerKinds) || receiver == one;
    }
  }

  const bool has_evidence = meaning.is_tensors || meaning.is_modules;
  const bool has_unknown = kinds.MayBe(receiver, KindsOf(ValueKind::kUnknown));
  if (has_evidence ? !is_lost : meaning.is_others && !has_unknown) return meaning;
  meaning.is_guessed = !has_evidence;
  meaning.is_tensors |=
      Covers(tensor_api, is_call) || (tensors_have_it && is_call && !is_common && !modules_have_it);
  meaning.is_modules |= Covers(module_api, is_call);
  // Other libraries have `eval`, `train` and `state_dict`, but hardly `unsqueeze`.
  const bool is_telling =
      is_call && !is_common && !index.HasMethodNamed(name) && meaning.is_tensors;
  meaning.is_others |= !is_telling;
  return meaning;
}

}  // namespace sporeport::flow

#include "frontend/rewrite/native_layers.h"

#include <algorithm>

#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::Value;
using analysis::ValueKind;
using flow::Site;

const std::vector<const rules::Definition*>& Candidates() {
  return rules::Catalog::Get().layers_with_native();
}

}  // namespace

Name NativeLayers::AnyName() {
  static const Name kName("<any>");
  return kName;
}

void NativeLayers::Observe(Site site, const Layer* type, Name attribute, Access access) {
  static const Name kGetItem("__getitem__");
  static const Name kSetAttr("__setattr__");
  for (const Layer* layer : Candidates()) {
    if (type != nullptr && !layer->DerivesFrom(*type)) continue;
    const bool has_it = layer->attributes.contains(attribute);
    const bool may_add_child =
        (attribute == kSetAttr || attribute == AnyName()) && layer->attributes.contains(kGetItem);
    const bool tells = access == Access::kStore ? type != nullptr || has_it || may_add_child
                                                : attribute == AnyName() ||
                                                      (has_it && !layer->keeps.contains(attribute));
    if (tells) obstacles_.try_emplace(layer, site);
  }
}

std::optional<Name> NativeLayers::CommonRename(Value receiver, Name attribute) const {
  std::optional<Name> common;
  for (const Value one : kinds_.alternatives(receiver)) {
    if (one == kinds_.none) continue;
    const Layer* layer = kinds_.RuleClassOf(one);
    if (layer == nullptr) return std::nullopt;
    const auto renamed = layer->renames.find(attribute);
    if (renamed == layer->renames.end() || common.value_or(renamed->second) != renamed->second)
      return std::nullopt;
    common = renamed->second;
  }
  return common;
}

void NativeLayers::NoteUse(Site site, Value receiver, Name attribute, Access access) {
  if (!noted_.emplace(receiver, attribute, access).second) return;
  if (access == Access::kRead && CommonRename(receiver, attribute)) {
    renamed_.emplace_back(receiver, site);
    for (const Value one : kinds_.alternatives(receiver)) {
      if (one != kinds_.none) pledges_.try_emplace(kinds_.RuleClassOf(one), site);
    }
    return;
  }
  const bool is_telling = attribute != AnyName() && !attribute.text().starts_with("__") &&
                          (rules::OwnersOf(attribute) & rules::kOtherMethod) == 0;
  for (const Value one : kinds_.alternatives(receiver)) {
    const Layer* layer = kinds_.RuleClassOf(one);
    if (layer != nullptr || kinds_.IsObject(one, flow::kAnyModule) ||
        (kinds_.kind(one) == ValueKind::kUnknown && is_telling))
      Observe(site, layer, attribute, access);
  }
}

void NativeLayers::NoteAsValue(const Layer& type, bool is_followed) {
  values_.insert(&type);
  if (!is_followed || (type.is_class && type.native == nullptr)) NoteOtherMaker(type);
}

void NativeLayers::NoteTypeTest(Site site, const Layer& type) {
  for (const Layer* layer : Candidates()) {
    if (layer == &type && !type.native_class.empty()) {
      pledges_.try_emplace(layer, site);
    } else if (layer->DerivesFrom(type)) {
      obstacles_.try_emplace(layer, site);
    }
  }
}

void NativeLayers::NoteCall(Site call, const rules::Definition& rule) {
  used_.insert(&rule);
  if (rule.native != nullptr) constructions_.emplace_back(&rule, call);
}

void NativeLayers::NoteInput(Site call, Value callee, bool has_batch) {
  const Layer* layer = kinds_.RuleClassOf(callee);
  if (layer != nullptr && layer->needs_batch) {
    if (has_batch) batched_.insert(layer);
    if (!has_batch) obstacles_.try_emplace(layer, call);
  } else if (kinds_.kind(callee) == ValueKind::kUnion || layer != nullptr ||
             kinds_.IsOnly(callee, flow::kContainerKinds)) {
    for (const Value part : kinds_.parts(callee)) NoteInput(call, part, has_batch);
  }
}

void NativeLayers::NoteWalk(Site site) {
  for (const Layer* layer : Candidates()) {
    if (layer->has_cells) obstacles_.try_emplace(layer, site);
  }
}

bool NativeLayers::IsBuiltElsewhere(const Layer& layer) const {
  const rules::Catalog& catalog = rules::Catalog::Get();
  return made_otherwise_.contains(&layer) ||
         std::ranges::any_of(made_otherwise_,
                             [&](const Layer* base) { return catalog.Builds(*base, layer); }) ||
         std::ranges::any_of(
             used_, [&](const rules::Definition* rule) { return catalog.Builds(*rule, layer); });
}

void NativeLayers::Settle(absl::FunctionRef<bool(Site)> builds_native,
                          absl::FunctionRef<std::optional<Keywords>(Site, const Layer&)> keywords) {
  for (const auto& calls : {constructions_, value_calls_}) {
    for (const auto& [type, call] : calls) {
      if (type->needs_batch && !batched_.contains(type)) obstacles_.try_emplace(type, call);
    }
  }
  for (const auto& [type, call] : value_calls_) {
    if (!CanHaveFactory(*type)) continue;
    const std::optional<Keywords> given = keywords(call, *type);
    if (!given || factories_.try_emplace(type, *given).first->second != *given)
      NoteOtherMaker(*type);
  }
  for (const Layer* type : values_) {
    if (!factories_.contains(type)) NoteOtherMaker(*type);
    if (open_test_) Observe(*open_test_, type, AnyName(), Access::kProbe);
  }
  for (const Layer* layer : Candidates()) {
    const auto pledge = pledges_.find(layer);
    if (pledge != pledges_.end() && CanBeNative(*layer) && IsBuiltElsewhere(*layer))
      obstacles_.emplace(*pledge);
  }
  for (const auto& [layer, call] : constructions_) {
    if (IsTestedNatively(*layer) && !builds_native(call)) obstacles_.emplace(layer, call);
  }
  for (size_t before = 0; std::exchange(before, obstacles_.size()) != obstacles_.size();) {
    for (const auto& [receiver, site] : renamed_) {
      const auto is_compat = [&](Value one) {
        return obstacles_.contains(kinds_.RuleClassOf(one));
      };
      if (std::ranges::none_of(kinds_.alternatives(receiver), is_compat)) continue;
      for (const Value one : kinds_.alternatives(receiver)) {
        if (one != kinds_.none) obstacles_.try_emplace(kinds_.RuleClassOf(one), site);
      }
    }
  }
}

std::optional<Site> NativeLayers::ObstacleOf(const Layer& layer) const {
  const auto found = obstacles_.find(&layer);
  return found == obstacles_.end() ? std::nullopt : std::optional(found->second);
}

const NativeLayers::Keywords* NativeLayers::FactoryKeywords(const Layer& layer) const {
  const auto found = factories_.find(&layer);
  return found != factories_.end() && CanHaveFactory(layer) ? &found->second : nullptr;
}

Name NativeLayers::Renamed(Value receiver, Name attribute) const {
  const std::optional<Name> renamed =
      renamed_.empty() ? std::nullopt : CommonRename(receiver, attribute);
  const auto is_compat = [&](Value one) { return obstacles_.contains(kinds_.RuleClassOf(one)); };
  return renamed && std::ranges::none_of(kinds_.alternatives(receiver), is_compat) ? *renamed
                                                                                   : attribute;
}

}  // namespace sporeport::rewrite

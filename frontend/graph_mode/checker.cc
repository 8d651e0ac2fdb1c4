#include "frontend/graph_mode/checker.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sporeport::graph_mode {
namespace {

using python::Kind;

constexpr size_t kMaxQuoted = 60;

auto Ordered(Position position) { return std::pair(position.line, position.column); }

}  // namespace

Checker::Checker(const flow::Flow& flow, const Reach& reach, FileId file,
                 std::span<const rewrite::Finding> findings, ReplacesWraps replaces_wraps)
    : flow_(flow),
      kinds_(flow.kinds()),
      reach_(reach),
      file_(file),
      source_(*flow.project().file(file).source),
      tree_(flow.project().file(file).tree),
      scopes_(flow.project().file(file).scopes),
      findings_(findings),
      replaces_wraps_(replaces_wraps) {}

std::vector<Obstacle> Checker::Run() && {
  for (NodeId node = 1; node < tree_.size(); ++node) {
    if (reach_.StageOf({file_, node}) == Stage::kUnreached) continue;
    CheckSyntax(node);
    if (tree_[node].Has(python::kStore)) CheckStore(node);
    if (tree_.kind(node) == Kind::kCall) CheckCall(node);
    if (tree_.kind(node) == Kind::kCall || tree_.kind(node) == Kind::kAugAssign)
      CheckSeenWrite(node);
  }
  const auto key = [](const Obstacle& obstacle) {
    return std::pair(Ordered(obstacle.position), obstacle.kind.name);
  };
  std::ranges::stable_sort(obstacles_, {}, key);
  const auto repeated = std::ranges::unique(obstacles_, {}, key);
  obstacles_.erase(repeated.begin(), repeated.end());
  return std::move(obstacles_);
}

void Checker::Report(NodeId node, Stage needed, ObstacleKind kind, std::string cause,
                     std::string_view advice) {
  NodeId live = node;
  while (reach_.StageOf({file_, live}) <= Stage::kDead) live = tree_.parent(live);
  if (reach_.StageOf({file_, node}) == Stage::kDead && needed == Stage::kEvaluated) return;
  obstacles_.push_back({.kind = kind,
                        .position = source_.PositionOf(tree_[node].begin),
                        .is_conditional = reach_.StageOf({file_, live}) < needed,
                        .cause = std::move(cause),
                        .advice = advice});
}

std::string Checker::Quote(NodeId node) const {
  const std::string_view text = tree_.text(node);
  size_t length = std::min({text.size(), text.find_first_of("\r\n"), kMaxQuoted});
  while (length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  return absl::StrCat("'", text.substr(0, length), length < text.size() ? "...'" : "'");
}

const rewrite::Finding* Checker::FindingAt(NodeId node) const {
  const NodeId access = tree_.kind(node) == Kind::kCall ? tree_.child(node, 0) : node;
  const bool is_member = tree_.kind(access) == Kind::kAttribute && ExternalName(access).empty();
  const auto place = Ordered(source_.PositionOf(
      is_member ? tree_[access].end - tree_[access].name.text().size() : tree_[node].begin));
  const auto place_of = [](const rewrite::Finding& finding) { return Ordered(finding.position); };
  const auto found = std::ranges::lower_bound(findings_, place, {}, place_of);
  return found != findings_.end() && place_of(*found) == place ? &*found : nullptr;
}

bool Checker::HoldsTensor(Value value) const {
  return std::ranges::any_of(kinds_.alternatives(value), [&](Value one) {
    return kinds_.SeemsTensor(one) ||
           (kinds_.MayBe(one, flow::kContainerKinds) &&
            std::ranges::any_of(kinds_.parts(one), [&](Value item) { return HoldsTensor(item); }));
  });
}

bool Checker::IsGivenTensor(NodeId call) const {
  return std::ranges::any_of(tree_.children(call).subspan(1), [&](NodeId argument) {
    if (tree_.kind(argument) == Kind::kKeyword || tree_.kind(argument) == Kind::kStarred)
      argument = tree_.child(argument, 0);
    const Value value = ValueOf(argument);
    const bool is_constant = tree_.kind(argument) == Kind::kAttribute &&
                             !kinds_.MayBe(value, analysis::KindsOf(flow::ValueKind::kReference));
    return !is_constant && HoldsTensor(value) && !kinds_.MayBe(value, flow::kNumberKinds);
  });
}

}  // namespace sporeport::graph_mode

#include "tools/verify/verdict.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status_macros.h"

namespace sporeport::verify {
namespace {

using CallsByPath = std::map<std::string_view, std::vector<const Call*>>;

CallsByPath ByPath(const Trace& trace) {
  CallsByPath calls;
  for (const Call& call : trace.calls) calls[call.path].push_back(&call);
  return calls;
}

Layer LayerOf(const Call& call) { return {call.path, call.class_name}; }

const Leaf* Find(std::span<const Leaf> leaves, std::string_view name) {
  const auto found = std::ranges::find(leaves, name, &Leaf::name);
  return found == leaves.end() ? nullptr : &*found;
}

absl::Status ProvesNothing(const auto&... why) {
  return absl::FailedPreconditionError(absl::StrCat("cannot compare: ", why...));
}

class Judgement {
 public:
  Judgement(const Trace& original, const Trace& port, const Criteria& criteria)
      : original_(original),
        port_(port),
        criteria_(criteria),
        expected_(ByPath(original)),
        found_(ByPath(port)) {}

  absl::StatusOr<Verdict> Decide() && {
    if (!original_.draws.empty() && original_.draws != port_.draws) {
      return ProvesNothing("the two draw random numbers in different ways. The original draws ",
                           absl::StrJoin(original_.draws, ", "), ", and the port ",
                           port_.draws.empty() ? "none of them" : absl::StrJoin(port_.draws, ", "));
    }
    const Call& model = original_.calls.back();
    ASSIGN_OR_RETURN(verdict_.outputs, MeasureOutputs(model, port_.calls.back()));
    verdict_.not_compared = original_.opaque;
    RETURN_IF_ERROR(CompareCalls());
    if (!verdict_.difference) RETURN_IF_ERROR(RequireSignal(model));
    if (!verdict_.difference && criteria_.train) RETURN_IF_ERROR(CompareBuffers());
    if (!verdict_.difference && criteria_.train) RETURN_IF_ERROR(CompareGradients());
    return std::move(verdict_);
  }

 private:
  absl::StatusOr<Gap> MeasureLeaf(const Leaf* expected, const Leaf* found, double floor = 0) const {
    return Measure(original_, expected, port_, found, {criteria_.tolerance, floor});
  }

  absl::StatusOr<std::vector<Gap>> MeasureOutputs(const Call& expected, const Call& found) const {
    std::vector<Gap> gaps;
    for (const Leaf& leaf : expected.outputs) {
      ASSIGN_OR_RETURN(gaps.emplace_back(), MeasureLeaf(&leaf, Find(found.outputs, leaf.name)));
    }
    for (const Leaf& leaf : found.outputs) {
      if (Find(expected.outputs, leaf.name) != nullptr) continue;
      ASSIGN_OR_RETURN(gaps.emplace_back(), MeasureLeaf(nullptr, &leaf));
    }
    return gaps;
  }

  absl::StatusOr<std::optional<bool>> InputsAgree(const Call& expected, const Call& found) const {
    if (expected.inputs.size() != found.inputs.size()) return std::nullopt;
    for (size_t i = 0; i < expected.inputs.size(); ++i) {
      ASSIGN_OR_RETURN(const Gap gap, MeasureLeaf(&expected.inputs[i], &found.inputs[i]));
      if (gap.differs()) return std::optional(false);
    }
    return std::optional(true);
  }

  // A result that is NaN or unstable says nothing about the port.
  enum class Health : uint8_t { kGood, kNan, kUnstable };

  absl::StatusOr<Health> HealthOf(const Call& call) const {
    for (const Leaf& leaf : call.outputs) {
      ASSIGN_OR_RETURN(const Extent extent, ExtentOf(original_, leaf));
      if (extent.has_nan) return Health::kNan;
      if (IsUnstable(leaf, extent)) return Health::kUnstable;
    }
    return Health::kGood;
  }

  absl::Status CompareCalls() {
    ASSIGN_OR_RETURN(const Health result, HealthOf(original_.calls.back()));
    std::map<std::string_view, int64_t> seen;
    std::optional<Layer> last_agreeing;
    for (const Call& call : original_.calls) {
      const int64_t number = ++seen[call.path];
      ASSIGN_OR_RETURN(const Health health, HealthOf(call));
      if (health == Health::kNan && result == health) {
        return ProvesNothing("the original gives NaN, first in ", ToString(LayerOf(call)),
                             ". Give --ranges or --weights that suit it");
      }
      if (health == Health::kUnstable && result != Health::kGood) {
        return ProvesNothing("the original does not repeat its own result, first in ",
                             ToString(LayerOf(call)),
                             ". It draws random numbers, or magnifies rounding: try a larger "
                             "batch, another --seed, or a part of the model");
      }
      if (!criteria_.layers && !call.path.empty()) continue;
      const std::vector<const Call*>& partners = found_[call.path];
      if (partners.size() != expected_[call.path].size()) {
        if (number == 1) {
          verdict_.not_compared.push_back(absl::StrCat(
              ToString(LayerOf(call)), ", whose calls number ", expected_[call.path].size(),
              " in the original and ", partners.size(), " in the port"));
        }
        continue;
      }
      if (health == Health::kUnstable) {
        verdict_.not_compared.push_back(
            absl::StrCat(ToString(LayerOf(call)), ", which does not repeat its own result"));
        continue;
      }
      const Call& partner = *partners[number - 1];
      ASSIGN_OR_RETURN(const std::vector<Gap> gaps, MeasureOutputs(call, partner));
      if (const auto gap = std::ranges::find_if(gaps, &Gap::differs); gap != gaps.end()) {
        Difference& difference = Differ(Difference::Kind::kOutput, call, *gap);
        difference.call = number;
        difference.caller = CallerOf(call);
        difference.last_agreeing = last_agreeing;
        ASSIGN_OR_RETURN(difference.input_agreed, InputsAgree(call, partner));
        break;
      }
      if (gaps.empty() || call.path.empty()) continue;
      ++verdict_.calls;
      last_agreeing = LayerOf(call);
    }
    return absl::OkStatus();
  }

  // The first call to return after it, of those that began before it.
  std::optional<Layer> CallerOf(const Call& call) const {
    for (const Call* later = &call; later <= &original_.calls.back(); ++later) {
      if (later->started < call.started) return LayerOf(*later);
    }
    return std::nullopt;
  }

  absl::Status RequireSignal(const Call& model) const {
    bool has_tensor = false;
    for (const Leaf& leaf : model.outputs) {
      if (leaf.dtype == "number" || leaf.count == 0) continue;
      has_tensor = true;
      ASSIGN_OR_RETURN(const Extent extent, ExtentOf(original_, leaf));
      if (extent.largest > 0) return absl::OkStatus();
    }
    return ProvesNothing(has_tensor ? "the original's result is all zero or infinite. Try other "
                                      "--ranges, --weights or --seed"
                                    : "the original returns no tensor with any elements");
  }

  absl::Status CompareBuffers() {
    for (const Leaf& leaf : original_.buffers) {
      const Leaf* found = Find(port_.buffers, leaf.name);
      // MindSpore's own batch norm does not count, and never needs the count.
      if (found == nullptr && leaf.name.ends_with("num_batches_tracked")) continue;
      ASSIGN_OR_RETURN(const Gap gap, MeasureLeaf(&leaf, found));
      if (gap.differs()) {
        Differ(Difference::Kind::kBuffer, OwnerOf(leaf.name), gap);
        break;
      }
      ++verdict_.buffers;
    }
    return absl::OkStatus();
  }

  absl::Status CompareGradients() {
    double largest = 0;
    std::vector<const Leaf*> leaves;
    for (const Leaf& leaf : original_.gradients) {
      ASSIGN_OR_RETURN(const Extent extent, ExtentOf(original_, leaf));
      if (extent.has_nan) return ProvesNothing("the original's gradient of ", leaf.name, " is NaN");
      if (!IsUnstable(leaf, extent)) largest = std::max(largest, extent.largest);
      leaves.push_back(&leaf);
    }
    if (largest == 0)
      return ProvesNothing("the original has no gradient that is stable and not zero");
    // In the order of the backward pass, since a wrong gradient spoils those after it.
    std::ranges::reverse(leaves);
    std::ranges::stable_sort(leaves, std::greater(),
                             [&](const Leaf* leaf) { return OwnerOf(leaf->name).started; });
    for (const Leaf* leaf : leaves) {
      // A gradient that is zero in theory, such as a bias's before a norm, is rounding error in
      // both frameworks. It only has to be negligible.
      const double negligible = criteria_.tolerance * largest;
      ASSIGN_OR_RETURN(const Extent extent, ExtentOf(original_, *leaf));
      const bool is_zero =
          extent.largest <= negligible && (extent.largest == 0 || IsUnstable(*leaf, extent));
      ASSIGN_OR_RETURN(const Gap gap, MeasureLeaf(leaf, Find(port_.gradients, leaf->name),
                                                  is_zero ? negligible : 0));
      if (gap.differs()) {
        Differ(Difference::Kind::kGradient, OwnerOf(leaf->name), gap);
        break;
      }
      if (!is_zero && gap.allowed > gap.scale / 2) {
        verdict_.not_compared.push_back(
            absl::StrCat("the gradient of ", leaf->name, ", which the original does not repeat"));
      } else {
        ++verdict_.gradients;
      }
    }
    return absl::OkStatus();
  }

  // The first call of the nearest layer around a weight that was called at all.
  const Call& OwnerOf(std::string_view key) const {
    for (size_t dot = key.rfind('.'); dot != std::string_view::npos; dot = key.rfind('.')) {
      key = key.substr(0, dot);
      if (const auto calls = expected_.find(key); calls != expected_.end())
        return *calls->second[0];
    }
    return original_.calls.back();
  }

  Difference& Differ(Difference::Kind kind, const Call& call, const Gap& gap) {
    Difference& difference = verdict_.difference.emplace(Difference());
    difference.kind = kind;
    difference.layer = LayerOf(call);
    difference.gap = gap;
    return difference;
  }

  const Trace& original_;
  const Trace& port_;
  const Criteria& criteria_;
  CallsByPath expected_;
  CallsByPath found_;
  Verdict verdict_;
};

}  // namespace

absl::StatusOr<Verdict> Judge(const Trace& original, const Trace& port, const Criteria& criteria) {
  return Judgement(original, port, criteria).Decide();
}

std::string ToString(const Layer& layer) {
  return absl::StrCat(layer.path.empty() ? "the model" : layer.path, " (", layer.class_name, ")");
}

}  // namespace sporeport::verify

#include "tools/verify/report.h"

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "tools/verify/job.h"

namespace sporeport::verify {
namespace {

using Kind = Difference::Kind;

constexpr size_t kMaxListed = 10;

std::string_view NameOf(Kind kind) {
  return kind == Kind::kOutput ? "output" : (kind == Kind::kBuffer ? "buffer" : "gradient");
}

std::string Describe(const Gap& gap) {
  if (gap.original_type != gap.port_type) {
    return absl::StrCat(gap.original_type.empty() ? "absent" : gap.original_type,
                        " in the original, ", gap.port_type.empty() ? "absent" : gap.port_type,
                        " in the port");
  }
  if (!gap.differs()) {
    return absl::StrFormat("%s, within %.2g on values up to %.3g", gap.port_type, gap.largest,
                           gap.scale);
  }
  if (std::isinf(gap.largest)) return absl::StrCat(gap.port_type, ", NaN or infinite on one side");
  return absl::StrFormat("%s, off by %.2g on values up to %.3g (%d of %d beyond the allowed %.2g)",
                         gap.port_type, gap.largest, gap.scale, gap.beyond, gap.count, gap.allowed);
}

std::string WhereToLook(const Difference& difference) {
  if (difference.kind == Kind::kBuffer) return "Every output agreed, so look at how it is updated.";
  if (difference.kind == Kind::kGradient) {
    return "Every output agreed, and so did the gradients of later layers.";
  }
  const std::string after =
      difference.last_agreeing
          ? absl::StrCat(" The last to agree was ", ToString(*difference.last_agreeing), ".")
          : "";
  if (!difference.input_agreed) return absl::StrCat("The two take unlike arguments.", after);
  if (*difference.input_agreed || !difference.caller) {
    return absl::StrCat("Its input agreed, so look at this layer's own code.", after);
  }
  return absl::StrCat("Its input already differed, so look at the code of ",
                      ToString(*difference.caller), " before this call.", after);
}

Json TextOrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ToJson(const Gap& gap) {
  const auto measured = [&](auto number) {
    return gap.original_type == gap.port_type ? Json(number) : Json();
  };
  return {{"name", gap.name},
          {"agrees", !gap.differs()},
          {"original", TextOrNull(gap.original_type)},
          {"port", TextOrNull(gap.port_type)},
          {"largest_difference", measured(gap.largest)},
          {"scale", measured(gap.scale)},
          {"allowed", measured(gap.allowed)},
          {"beyond", measured(gap.beyond)}};
}

Json ToJson(const std::optional<Layer>& layer) {
  return layer ? Json{{"path", layer->path}, {"class", layer->class_name}} : Json();
}

Json ToJson(const Difference& difference) {
  return {{"kind", NameOf(difference.kind)},
          {"path", difference.layer.path},
          {"class", difference.layer.class_name},
          {"call", difference.call},
          {"value", ToJson(difference.gap)},
          {"input_agreed", difference.input_agreed ? Json(*difference.input_agreed) : Json()},
          {"caller", ToJson(difference.caller)},
          {"last_agreeing", ToJson(difference.last_agreeing)}};
}

}  // namespace

std::string FormatText(const Verdict& verdict) {
  std::string text;
  if (const std::optional<Difference>& difference = verdict.difference) {
    absl::StrAppend(&text, "The port differs, first in ", ToString(difference->layer),
                    difference->call > 1 ? absl::StrCat(", call ", difference->call) : "", ".\n  ",
                    NameOf(difference->kind), difference->kind == Kind::kOutput ? "" : " of ",
                    difference->gap.name, ": ", Describe(difference->gap), "\n  ",
                    WhereToLook(*difference), "\n");
  } else {
    absl::StrAppend(&text,
                    "The port agrees with the original. Layer calls compared: ", verdict.calls);
    if (verdict.gradients > 0) {
      absl::StrAppend(&text, ", gradients: ", verdict.gradients, ", buffers: ", verdict.buffers);
    }
    text += ".\n";
  }
  const auto list = [&](std::string_view title, const auto& items, const auto& format) {
    if (!items.empty()) absl::StrAppend(&text, title, ":\n");
    for (size_t i = 0; i < items.size() && i < kMaxListed; ++i) {
      absl::StrAppend(&text, "  ", format(items[i]), "\n");
    }
    if (items.size() > kMaxListed) {
      absl::StrAppend(&text, "  and ", items.size() - kMaxListed, " more: see --format=json\n");
    }
  };
  list("The model's result", verdict.outputs,
       [](const Gap& gap) { return absl::StrCat("output", gap.name, ": ", Describe(gap)); });
  list("Not compared", verdict.not_compared, [](const std::string& line) { return line; });
  return text;
}

std::string FormatJson(const Verdict& verdict) {
  Json outputs = Json::array();
  for (const Gap& gap : verdict.outputs) outputs.push_back(ToJson(gap));
  const Json agreed = {
      {"calls", verdict.calls}, {"gradients", verdict.gradients}, {"buffers", verdict.buffers}};
  const Json json = {{"version", 1},
                     {"agrees", !verdict.difference},
                     {"difference", verdict.difference ? ToJson(*verdict.difference) : Json()},
                     {"outputs", outputs},
                     {"agreed", agreed},
                     {"not_compared", verdict.not_compared}};
  return ToText(json, 2) + "\n";
}

}  // namespace sporeport::verify

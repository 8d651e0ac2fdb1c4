#include "frontend/interpret/torch/binding.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frontend/interpret/machine.h"

namespace sporeport::interpret::torch {
namespace {

constexpr std::string_view kIgnoredKeywords[] = {
    "device",       "requires_grad", "inplace", "layout", "pin_memory", "memory_format",
    "non_blocking", "generator",     "seed",    "out",    "stable",     "_stacklevel"};

Ref ParseLiteral(std::string_view text) {
  if (int64_t number = 0; absl::SimpleAtoi(text, &number)) return Ref::Int(number);
  if (text == "None") return Ref::None();
  if (text == "True" || text == "False") return Ref::Bool(text == "True");
  return Ref::Str(text);
}

Ref Gather(Machine& machine, std::span<const Ref> rest) {
  if (rest.empty()) return {};
  const bool is_whole = rest.size() == 1 && (rest[0].is_unknown() || As(rest[0], Layout::kTuple) ||
                                             As(rest[0], Layout::kList));
  return is_whole ? rest[0] : Ref(machine.NewTuple(rest));
}

}  // namespace

Signature::Signature(std::string_view text) {
  for (std::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    Parameter& parameter = parameters_.emplace_back();
    parameter.is_variadic = absl::ConsumePrefix(&word, "*");
    if (const size_t equals = word.find('='); equals != std::string_view::npos) {
      parameter.default_value = ParseLiteral(word.substr(equals + 1));
      word = word.substr(0, equals);
    }
    parameter.name = word.substr(0, word.find('|'));
    for (const std::string_view name : absl::StrSplit(word, '|')) {
      parameter.spellings.emplace_back(name);
    }
  }
}

bool Signature::Bind(Machine& machine, const Args& args, Values& values) const {
  values.assign(parameters_.size(), Ref());
  for (size_t i = 0; i < args.size(); ++i) {
    if (i == parameters_.size()) return false;
    if (parameters_[i].is_variadic) {
      values[i] = Gather(machine, args.positional.subspan(i));
      break;
    }
    values[i] = args[i];
  }
  for (const Keyword& keyword : args.keywords) {
    const auto found = std::ranges::find_if(parameters_, [&](const Parameter& parameter) {
      return std::ranges::count(parameter.spellings, keyword.name) != 0;
    });
    if (found != parameters_.end()) {
      Ref& value = values[found - parameters_.begin()];
      if (value.is_given() && keyword.value.is_given()) return false;
      if (!value.is_given()) value = keyword.value;
    } else if (std::ranges::count(kIgnoredKeywords, keyword.name.text()) == 0) {
      return false;
    }
  }
  return true;
}

}  // namespace sporeport::interpret::torch

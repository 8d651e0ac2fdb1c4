// The making of layers: by a call of the class, or through the class as a value.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/rewrite/file_rewriter.h"

namespace sporeport::rewrite {

using python::kNoNode;

FileRewriter::Rewritten FileRewriter::RewriteLayerCall(NodeId call, const rules::Api& api,
                                                       std::span<const Actual> actuals) {
  const rules::Definition& type = *api.rule;
  const bool writes = HasMark(call, flow::kSeen);
  std::optional<Spelling> spelling = !writes && survey_.layers().CanBeNative(type)
                                         ? SpellInPlace(call, type, actuals)
                                         : std::nullopt;
  if (!spelling) spelling = Spell(call, type, actuals);
  RecordSpelling(call, api, type, *spelling);
  if (const std::optional<flow::Site> obstacle = survey_.layers().ObstacleOf(type)) {
    const python::File& file = flow_.project().file(obstacle->file);
    const Position place = file.source->PositionOf(file.tree[obstacle->node].begin);
    findings_.back().second.advice =
        absl::StrCat("MindSpore's own layer would behave differently at ", file.source->path(), ":",
                     place.line, ":", place.column, ".");
  }
  if (!writes) return spelling->code;
  findings_.back().second.advice = "Other code sees what this layer writes to its input.";
  return Code{absl::StrCat(Compat("writing"), "(", spelling->code->text, ")")};
}

std::optional<Code> FileRewriter::Factory(const rules::Definition& type,
                                          std::span<const NodeId> arguments) {
  if (arguments.size() > type.parameters.size()) return std::nullopt;
  Actuals actuals;
  std::vector<std::string_view> names;
  for (const NodeId argument : arguments) {
    names.push_back((*type.signature_tree)[type.parameters[names.size()]].name.text());
    actuals.push_back(
        {.node = argument, .code = Code{std::string(names.back())}, .is_repeatable = true});
  }
  const std::optional<Spelling> spelling = SpellInPlace(kNoNode, type, actuals);
  if (!spelling) return std::nullopt;
  const std::string& built = spelling->code->text;
  if (names.empty() && built.find('(') == built.size() - 2)
    return Code{built.substr(0, built.size() - 2)};
  return Code{
      absl::StrCat("lambda", names.empty() ? "" : " ", absl::StrJoin(names, ", "), ": ", built),
      Precedence::kLambda};
}

std::optional<size_t> FileRewriter::ArityOfFactory(NodeId call, const rules::Definition& type) {
  const std::span<const NodeId> arguments = tree_.children(call).subspan(1);
  const bool is_plain = std::ranges::none_of(ActualsOf(call, &type), [](const Actual& actual) {
    return !actual.keyword.empty() || actual.stars != 0 || actual.is_made_plain;
  });
  if (!is_plain || HasMark(call, flow::kSeen)) return std::nullopt;
  // What is known of the arguments here must not call for another spelling.
  const std::optional<Code> here = Factory(type, arguments);
  const std::optional<Code> anywhere = Factory(type, std::vector(arguments.size(), kNoNode));
  return here && anywhere && here->text == anywhere->text ? std::optional(arguments.size())
                                                          : std::nullopt;
}

std::optional<Code> FileRewriter::NativeClass(NodeId node, const rules::Definition& type) {
  if (!IsTestedType(tree_, node)) {
    const std::optional<size_t> arity = survey_.layers().FactoryArity(type);
    return arity ? Factory(type, std::vector(*arity, kNoNode)) : std::nullopt;
  }
  if (!survey_.layers().IsTestedNatively(type)) return std::nullopt;
  const std::string_view path = type.native_class.text();
  const size_t dot = path.find('.');
  return Code{
      absl::StrCat(names_.Use(absl::StrCat("mindspore.", path.substr(0, dot))), path.substr(dot))};
}

void FileRewriter::SettleLayers(const flow::Flow& flow, Survey& survey) {
  std::optional<FileRewriter> trial;
  const auto in_file = [&](flow::Site site) -> FileRewriter& {
    return trial && trial->file_ == site.file ? *trial : trial.emplace(flow, survey, site.file);
  };
  survey.layers().Settle(
      [&](flow::Site call) {
        FileRewriter& file = in_file(call);
        const std::optional<Reference> reference = file.ReferenceAt(file.tree_.child(call.node, 0));
        if (!reference || file.HasMark(call.node, flow::kSeen)) return false;
        const rules::Definition& type = *reference->api->rule;
        return file.SpellInPlace(call.node, type, file.ActualsOf(call.node, &type)).has_value();
      },
      [&](flow::Site call, const rules::Definition& type) {
        return in_file(call).ArityOfFactory(call.node, type);
      });
}

}  // namespace sporeport::rewrite

// The making of layers, and what stands for a class or a function as a value.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/syntax_facts.h"

namespace sporeport::rewrite {

using analysis::KindsOf;
using analysis::ValueKind;
using python::kNoNode;

FileRewriter::Rewritten FileRewriter::RewriteLayerCall(NodeId call, const rules::Api& api,
                                                       std::span<const Actual> actuals) {
  const rules::Definition& type = *api.rule;
  const bool writes = HasMark(call, flow::kSeen);
  std::optional<Spelling> spelling = !writes && survey_.layers().CanBeNative(type)
                                         ? SpellNatively(call, type, actuals)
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

std::optional<FileRewriter::Spelling> FileRewriter::SpellNatively(NodeId call,
                                                                  const rules::Definition& type,
                                                                  std::span<const Actual> actuals) {
  if (actuals.empty() || actuals.back().stars != 2) return SpellInPlace(call, type, actuals);
  const NodeId rest = actuals.back().node;
  Actuals spread(actuals.begin(), actuals.end() - 1);
  const auto holds_ints = [&](Value one) {
    return kinds_.kind(one) == ValueKind::kDict &&
           std::ranges::all_of(kinds_.parts(one), [&](Value item) {
             return item == Value::kNothing ||
                    kinds_.IsOnly(item, KindsOf(ValueKind::kInt, ValueKind::kUnknown));
           });
  };
  if (type.passes.empty() || tree_.kind(rest) != python::Kind::kName ||
      ValueOf(rest) == Value::kNothing ||
      !std::ranges::all_of(kinds_.alternatives(ValueOf(rest)), holds_ints) ||
      std::ranges::any_of(spread, &Actual::stars))
    return std::nullopt;
  for (const NodeId parameter : type.parameters.subspan(std::min<size_t>(
           std::ranges::count(spread, Name(), &Actual::keyword), type.parameters.size()))) {
    const Name name = (*type.signature_tree)[parameter].name;
    if (std::ranges::count(actuals, name, &Actual::keyword) != 0) continue;
    if (type.passes.contains(name)) {
      spread.push_back({.node = rest,
                        .keyword = name,
                        .code = Code{absl::StrCat("**", tree_.text(rest))},
                        .value = kinds_.integer,
                        .is_repeatable = true,
                        .is_passed_on = true});
    } else if (survey_.MayPassOn(name)) {
      return std::nullopt;
    }
  }
  return spread.size() < actuals.size() ? std::nullopt : SpellInPlace(call, type, spread);
}

std::optional<Code> FileRewriter::Factory(const rules::Definition& rule,
                                          const NativeLayers::Keywords& keywords,
                                          std::span<const Actual> arguments) {
  if (keywords.size() > rule.parameters.size()) return std::nullopt;
  Actuals actuals;
  std::vector<std::string_view> names;
  for (const Name keyword : keywords) {
    const size_t place = names.size();
    names.push_back(
        (keyword.empty() ? (*rule.signature_tree)[rule.parameters[place]].name : keyword).text());
    actuals.push_back({.node = arguments.empty() ? kNoNode : arguments[place].node,
                       .keyword = keyword,
                       .code = Code{std::string(names.back())},
                       .is_repeatable = true});
  }
  const std::optional<Spelling> spelling = SpellInPlace(kNoNode, rule, actuals);
  if (!spelling) return std::nullopt;
  const std::string& built = spelling->code->text;
  // A function with further parameters would give them MindSpore's meaning.
  const bool is_unary =
      rule.parameters.size() == (rule.ParameterIndex(Name("inplace")) < 0 ? 1 : 2);
  if ((rule.is_class ? names.empty() : is_unary && names.size() == 1) &&
      built == absl::StrCat(spelling->title, "(", absl::StrJoin(names, ""), ")"))
    return Code{spelling->title};
  // MindSpore compiles few lambdas.
  if (!rule.is_class) return std::nullopt;
  // By position, an argument could mean another parameter of PyTorch's.
  if (const size_t positional = std::ranges::count(keywords, Name()); positional < names.size())
    names.insert(names.begin() + positional, "*");
  return Code{
      absl::StrCat("lambda", names.empty() ? "" : " ", absl::StrJoin(names, ", "), ": ", built),
      Precedence::kLambda};
}

std::optional<NativeLayers::Keywords> FileRewriter::KeywordsOfFactory(
    NodeId call, const rules::Definition& rule) {
  const Actuals actuals = ActualsOf(call, &rule);
  NativeLayers::Keywords keywords;
  for (const Actual& actual : actuals) {
    if (actual.stars != 0 || actual.is_made_plain) return std::nullopt;
    keywords.push_back(actual.keyword);
  }
  if (HasMark(call, flow::kSeen)) return std::nullopt;
  // What is known of the arguments here must not call for another spelling.
  const std::optional<Code> here = Factory(rule, keywords, actuals);
  const std::optional<Code> anywhere = Factory(rule, keywords);
  return here && anywhere && here->text == anywhere->text ? std::optional(keywords) : std::nullopt;
}

std::optional<Code> FileRewriter::NativeValue(NodeId node, const rules::Definition& type) {
  if (!IsTestedType(tree_, node)) {
    const NativeLayers::Keywords* keywords = survey_.layers().FactoryKeywords(type);
    // A whole model is saved with the names of the rules that it holds.
    if (keywords == nullptr || (!type.is_class && survey_.Reads(Name("save")))) return std::nullopt;
    return Factory(type, *keywords);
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
        return file.SpellNatively(call.node, type, file.ActualsOf(call.node, &type)).has_value();
      },
      [&](flow::Site call, const rules::Definition& type) {
        return in_file(call).KeywordsOfFactory(call.node, type);
      });
}

}  // namespace sporeport::rewrite

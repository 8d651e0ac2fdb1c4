// Calls of PyTorch's functions, classes and methods.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/syntax.h"
#include "frontend/rewrite/file_rewriter.h"
#include "frontend/rewrite/printer.h"
#include "frontend/rewrite/purity.h"
#include "frontend/rewrite/specializer.h"
#include "frontend/rewrite/syntax_facts.h"
#include "frontend/rules/tables.h"

namespace sporeport::rewrite {
namespace {

using analysis::KindsOf;
using analysis::ValueKind;
using python::Kind;
using python::kNoNode;

}  // namespace

FileRewriter::Rewritten FileRewriter::RewriteCall(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  if (const std::optional<Reference> reference = ReferenceAt(callee))
    return RewriteFunctionCall(call, *reference);
  if (IsFormatCall(call)) return RewriteFormatCall(call);
  if (Rewritten code = RewritePythonCall(call)) return code;
  if (ValueOf(call) != Value::kNothing && kinds_.IsOnly(ValueOf(call), flow::kTensorKinds) &&
      kinds_.kind(ValueOf(callee)) == ValueKind::kSymbol &&
      kinds_.traits(ValueOf(callee)) == flow::kExternalName &&
      kinds_.name(ValueOf(callee)).text().starts_with("numpy.")) {
    Record(call, Finding::Outcome::kNative, tree_.text(callee), "Tensor",
           "For a tensor of MindSpore it gives an array.");
    return Code{absl::StrCat(names_.Use("mindspore.Tensor"), "(",
                             Splice(call).value_or(Code{std::string(tree_.text(call))}).text, ")")};
  }
  const Name name = tree_[callee].name;
  if (tree_.kind(callee) == Kind::kName && tree_.children(call).size() > 2 &&
      (name == "getattr" || name == "hasattr" || name == "setattr")) {
    return RewriteReflection(call);
  }
  if (tree_.kind(callee) == Kind::kAttribute) {
    const Value receiver = ValueOf(tree_.child(callee, 0));
    if (name == "copy" && IsListInModelCode(call)) {
      Record(call, Finding::Outcome::kNative, "list.copy", "list",
             "A graph cannot copy a list by its method.");
      return CallWith("list", kNoNode, {{{.node = tree_.child(callee, 0)}}});
    }
    if (name == "numel" && receiver == kinds_.shape) {
      Record(call, Finding::Outcome::kNative, "torch.Size.numel", "math.prod");
      return CallWith(names_.Use("math") + ".prod", kNoNode, {{{.node = tree_.child(callee, 0)}}});
    }
    const bool is_renamed = RenamedAttribute(receiver, name) != name;
    const flow::Meaning meaning = kinds_.kind(receiver) == ValueKind::kSymbol
                                      ? flow::Meaning()
                                      : flow::MeaningOf(kinds_, index_, receiver, name, true);
    if ((meaning.is_tensors || meaning.is_modules) &&
        (!is_renamed || (name == "train" && RenamedAttribute(receiver, name) == std::nullopt))) {
      return RewriteMethodCall(call, meaning);
    }
  }
  for (const Value type : kinds_.alternatives(ValueOf(callee))) {
    // A tensor type that is held in a variable.
    const bool is_tensor_type = kinds_.kind(type) == ValueKind::kSymbol &&
                                kinds_.traits(type) == flow::kExternalName &&
                                kinds_.name(type).text().ends_with("Tensor");
    const rules::Api* api = is_tensor_type ? catalog_.Find(kinds_.name(type)) : nullptr;
    if (api != nullptr && api->rule != nullptr)
      return CallWith(CodeOf(callee).AsReceiver(), call, ActualsOf(call, api->rule));
  }
  // A tensor type that is passed around, as in `self.Tensor(x.size())`.
  if (const NodeId only = tree_.children(call).back();
      tree_.children(call).size() == 2 && name.text().ends_with("Tensor") &&
      ValueOf(only) == kinds_.shape && tree_.kind(only) != Kind::kTuple) {
    return Splice(call,
                  {{tree_[only].begin, tree_[only].end,
                    absl::StrCat(Compat("Size"), "(", CodeOf(only).AsArgument(), ")")}},
                  only);
  }
  if (!HasMark(call, flow::kSeen)) return Splice(call);
  if (HasMark(call, flow::kLayerCall) && !HasMark(call, flow::kWrite)) {
    Record(call, Finding::Outcome::kCompat, "inplace", "ms_compat.seen",
           "Other code may see what this call writes to its input.");
    const std::string layer = absl::StrCat(Compat("seen"), "(", CodeOf(callee).AsArgument(), ")");
    return Splice(call, {{tree_[callee].begin, tree_[callee].end, layer}}, callee);
  }
  // It makes a layer whose write to its input is seen, or calls a function that is not in sight.
  if (HasMark(call, flow::kWrite)) {
    // As a value, an in-place function always writes.
    if (!HasMark(call, flow::kAskedWrite)) return Splice(call);
    if (flow::KeywordOf(tree_, call, "inplace") != kNoNode) {
      Record(call, Finding::Outcome::kCompat, "inplace", "ms_compat.as_asked",
             "Other code sees this write.");
      return CallWith(absl::StrCat(Compat("as_asked"), "(", CodeOf(callee).AsArgument(), ")"), call,
                      ActualsOf(call, nullptr));
    }
    return CallWith(Unconverted(call, "in-place call",
                                "Its write is seen elsewhere, but the function is passed as a "
                                "value. Call it by its name.")
                        .text,
                    call, ActualsOf(call, nullptr));
  }
  Record(call, Finding::Outcome::kCompat, "inplace", "ms_compat.writing",
         "Other code sees what this layer writes to its input.");
  return Code{absl::StrCat(Compat("writing"), "(",
                           Splice(call).value_or(Code{std::string(tree_.text(call))}).text, ")")};
}

FileRewriter::Actuals FileRewriter::ActualsOf(NodeId call, const rules::Definition* rule,
                                              NodeId receiver) {
  Actuals actuals;
  if (receiver != kNoNode) actuals.push_back({.node = receiver});
  // A tensor that is made from a NumPy scalar takes its dtype.
  const bool takes_numpy = rule == nullptr || rule->name == "tensor" || rule->name == "as_tensor" ||
                           rule->name == "from_numpy";
  for (const NodeId argument : tree_.children(call).subspan(1)) {
    const bool is_keyword = tree_.kind(argument) == Kind::kKeyword;
    const bool is_starred = tree_.kind(argument) == Kind::kStarred;
    // Whether a parameter needs a gradient is its own affair, and MindSpore takes no leaf for one.
    if (is_keyword && tree_[argument].name == "requires_grad" &&
        ValueOf(tree_.parent(call)) == kinds_.parameter &&
        tree_.kind(tree_.parent(call)) == Kind::kCall)
      continue;
    Actual& actual = actuals.emplace_back();
    actual.node = is_keyword || is_starred ? tree_.child(argument, 0) : argument;
    actual.keyword = is_keyword ? tree_[argument].name : Name();
    actual.stars = is_starred ? 1 : is_keyword && actual.keyword.empty() ? 2 : 0;
    actual.is_made_plain = !takes_numpy && kinds_.MayHoldNumpyScalar(ValueOf(actual.node));
  }

  // `Tensor(x.size())` makes a tensor of that shape, and `Tensor((2, 3))` one of those values.
  const bool tells_sizes_apart = rule != nullptr &&
                                 (rule->name == "new" || rule->name.text().ends_with("Tensor") ||
                                  rule->name.text().ends_with("_tensor")) &&
                                 !takes_numpy && rule->name != "new_tensor" &&
                                 rule->name != "is_a_tensor";
  if (Actual* only =
          tells_sizes_apart && tree_.children(call).size() == 2 ? &actuals.back() : nullptr;
      only != nullptr && only->stars == 0) {
    if (tree_.kind(only->node) == Kind::kTuple) {
      const std::string text = CodeOf(only->node).text;
      only->code = Code{absl::StrCat("[", text.substr(1, text.size() - 2), "]")};
    } else if (kinds_.Has(ValueOf(only->node), kinds_.shape)) {
      const std::string_view wrapper =
          ValueOf(only->node) == kinds_.shape ? "Size" : "size_if_tuple";
      only->code = Code{absl::StrCat(Compat(wrapper), "(", CodeOf(only->node).AsArgument(), ")")};
    }
  }
  return actuals;
}

bool FileRewriter::Fits(const rules::Definition& rule, std::span<const Actual> actuals) const {
  return Specializer(flow_, survey_, file_).Bind(rule, actuals) != Specializer::Fit::kWrong;
}

Code FileRewriter::Misfit(NodeId call, const rules::Api& api, std::span<const Actual> actuals) {
  const Code raising =
      Unconverted(call, api.name.text(),
                  "Its rule does not take these arguments. Check them, or write this "
                  "step with MindSpore's own API.");
  return CallWith(raising.text + (RunsAtImport(call) ? ".later" : ""), call, actuals);
}

Code FileRewriter::CallWith(std::string callee, NodeId call, std::span<const Actual> actuals) {
  absl::InlinedVector<PlacedArgument, 6> placed;
  for (const Actual& actual : actuals) {
    const std::string value = CodeOf(actual, actual.node)
                                  .At(actual.stars > 0 ? Precedence::kChoice : Precedence::kLambda);
    const bool is_bare = actual.keyword.empty() && actual.stars == 0;
    placed.push_back({absl::StrCat(std::string(actual.stars, '*'), actual.keyword,
                                   actual.keyword.empty() ? "" : "=", value),
                      is_bare ? actual.node : tree_.parent(actual.node)});
  }
  const bool takes_receiver = call != kNoNode && !actuals.empty() && actuals[0].node != kNoNode &&
                              tree_.parent(actuals[0].node) == tree_.child(call, 0);
  return {std::move(callee) + ArgumentList(tree_, call, placed, takes_receiver)};
}

bool FileRewriter::IsUnchangedBy(NodeId use, const rules::Definition& rule,
                                 std::span<const Actual> actuals) {
  Specializer specializer(flow_, survey_, file_);
  const Term* term =
      specializer.Bind(rule, actuals) == Specializer::Fit::kFits ? specializer.Run() : nullptr;
  const auto unused = [](const Term&) { return Code(); };
  return term != nullptr && Printer(tree_, use, names_, quote_, unused).IsUnchanged(*term);
}

std::optional<FileRewriter::Spelling> FileRewriter::SpellInPlace(NodeId use,
                                                                 const rules::Definition& rule,
                                                                 std::span<const Actual> actuals) {
  Specializer specializer(flow_, survey_, file_);
  if (specializer.Bind(rule, actuals) != Specializer::Fit::kFits) return std::nullopt;
  const Term* term = rule.is_class ? specializer.RunNative() : specializer.Run();
  if (term == nullptr) return std::nullopt;
  const auto user_code = [&](const Term& user) { return CodeOf(*user.actual, user.node); };
  Printer printer(tree_, use, names_, quote_, user_code);
  if (printer.IsUnchanged(*term)) return Spelling{Splice(use), "itself", true};
  const bool is_statement =
      tree_.kind(tree_.parent(use)) == Kind::kExprStatement || tree_[use].Has(python::kStore);
  if ((term->form == Term::Form::kAssignment && !is_statement) ||
      !CanStandFor(tree_, *term, actuals) || !printer.HasItsBuiltins(*term))
    return std::nullopt;
  Code code = printer.Print(*term);
  // A call of the rule has a place for every comment.
  if (std::ranges::count(code.text, '#') < std::ranges::count(tree_.text(use), '#'))
    return std::nullopt;
  return Spelling{std::move(code), Printer::Title(*term)};
}

FileRewriter::Spelling FileRewriter::Spell(NodeId use, const rules::Definition& rule,
                                           std::span<const Actual> actuals) {
  // MindSpore's casts give a new tensor object, where the rule gives back the one that is written
  // to.
  const bool must_pass_on = HasMark(use, flow::kPassing) && HasMark(use, flow::kLinked);
  if (std::optional<Spelling> spelling =
          rule.is_class || must_pass_on ? std::nullopt : SpellInPlace(use, rule, actuals))
    return *std::move(spelling);
  Actuals needed(actuals.begin(), actuals.end());
  // A tensor in a compiled graph has no device to ask for.
  const auto device = std::ranges::find(needed, Name("device"), &Actual::keyword);
  if (device != needed.end() && !rule.is_class && !catalog_.Reads(rule, device->keyword) &&
      PurityOf(tree_, device->node) != Purity::kEffectful)
    needed.erase(device);
  return {
      CallWith(Compat(rule.name.text()), tree_.kind(use) == Kind::kCall ? use : kNoNode, needed),
      ""};
}

FileRewriter::Rewritten FileRewriter::RewriteFunctionCall(NodeId call, const Reference& reference) {
  const NodeId callee = tree_.child(call, 0);
  const rules::Definition* rule = reference.api == nullptr ? nullptr : reference.api->callable();
  if (rule == nullptr) {
    const bool waits = reference.api == nullptr && RunsAtImport(call);
    const std::string raising =
        RewriteReference(callee, reference).AsReceiver() + (waits ? ".later" : "");
    Code code = *Splice(call, {{tree_[callee].begin, tree_[callee].end, raising}}, callee);
    if (waits && IsDecorator(tree_, call)) code.text += ".later";
    return code;
  }
  const rules::Api& api = *reference.api;
  Actuals actuals = ActualsOf(call, rule);
  const auto out = std::ranges::find(actuals, Name("out"), &Actual::keyword);
  const NodeId destination =
      out == actuals.end() || tree_.kind(out->node) == Kind::kNone ? kNoNode : out->node;
  if (out != actuals.end()) actuals.erase(out);
  if (!Fits(*rule, actuals)) return Misfit(call, api, actuals);
  if (destination != kNoNode) {
    RecordSpelling(call, api, *rule, {});
    return Code{absl::StrCat(Compat("into"), "(", Spell(call, *rule, actuals).code->AsArgument(),
                             ", out=", CodeOf(destination).AsArgument(), ")")};
  }
  if (rule->is_class) return RewriteLayerCall(call, api, actuals);
  if (api.is_in_place() || HasMark(call, flow::kWrite)) return RewriteWrite(call, api, actuals);
  const Spelling spelling = Spell(call, *rule, actuals);
  RecordSpelling(call, api, *rule, spelling);
  return spelling.code;
}

FileRewriter::Rewritten FileRewriter::RewriteSuperCall(NodeId call, const rules::Api& api) {
  const NodeId method = flow::FunctionAround(tree_, call);
  Actuals actuals = ActualsOf(call, api.rule, tree_.child(tree_.child(call, 0), 0));
  if (IsUnchangedBy(call, *api.rule, actuals) || method == kNoNode ||
      tree_.group(method, 2).empty())
    return Splice(call);
  // A rule is never virtual, but MindSpore's own method could come back to the override.
  actuals[0].code = Code{std::string(tree_[tree_.group(method, 2)[0]].name.text())};
  RecordSpelling(call, api, *api.rule, {});
  return CallWith(Compat(api.rule->name.text()), call, actuals);
}

void FileRewriter::NameAsDType(Actual& type) {
  const std::optional<Reference> reference = ReferenceAt(type.node);
  const std::string_view name = tree_[type.node].name.text();
  // A cast to integers has to stop the gradient, for which the rule must know the dtype.
  if (!reference || (name != "FloatTensor" && name != "DoubleTensor") ||
      absl::StrContains(reference->path.text(), "sparse"))
    return;
  const rules::Api* dtype =
      catalog_.Find(Name("torch." + absl::AsciiStrToLower(absl::StripSuffix(name, "Tensor"))));
  if (dtype == nullptr || dtype->constant == nullptr) return;
  type.code = RewriteReference(type.node, {dtype->name, dtype});
  type.value = kinds_.any_dtype;
  type.is_repeatable = true;
}

FileRewriter::Rewritten FileRewriter::RewriteMethodCall(NodeId call, const flow::Meaning& meaning) {
  const NodeId receiver = tree_.child(tree_.child(call, 0), 0);
  const Name name = tree_[tree_.child(call, 0)].name;
  const bool is_proved = kinds_.IsOnly(ValueOf(receiver), flow::kTensorKinds) ||
                         (meaning.is_modules && !meaning.is_tensors && !meaning.is_others);
  const bool is_common = (rules::OwnersOf(name) & rules::kOtherMethod) != 0;

  absl::InlinedVector<const rules::Api*, 2> apis;
  for (const rules::Api* api : {meaning.is_tensors ? catalog_.TensorMember(name) : nullptr,
                                meaning.is_modules ? catalog_.ModuleMember(name) : nullptr}) {
    if (api != nullptr && api->callable() != nullptr) apis.push_back(api);
  }
  if (apis.empty()) {
    if (meaning.is_others) return Splice(call);
    const std::string api = absl::StrCat(meaning.is_tensors ? "Tensor." : "Module.", name);
    if (meaning.is_modules && (rules::OwnersOf(name) & rules::kCell) != 0) return Splice(call);
    return CallWith(
        Unconverted(call, api, "There is no rule for it. Write this step with MindSpore's own API.")
            .text,
        call, ActualsOf(call, nullptr, receiver));
  }
  if (kinds_.IsObject(ValueOf(receiver), flow::kSuper)) return RewriteSuperCall(call, *apis[0]);

  Actuals actuals = ActualsOf(call, apis[0]->callable(), receiver);
  if (apis[0]->name == "Tensor.type" && actuals.size() == 2 && !meaning.is_others)
    NameAsDType(actuals[1]);
  const rules::Api& named = *apis[0];
  apis.erase(std::ranges::remove_if(
                 apis, [&](const rules::Api* api) { return !Fits(*api->callable(), actuals); })
                 .begin(),
             apis.end());
  if (apis.empty())
    return is_proved || (!meaning.is_guessed && !meaning.is_others && !is_common)
               ? Misfit(call, named, actuals)
               : Splice(call);
  const rules::Api& api = *apis[0];
  if (!is_proved && is_common && !api.is_in_place()) {
    // `text.split(",")`; and `items.sort()`, whose result a tensor's would have to be used.
    const bool takes_text =
        actuals.size() > 1 && kinds_.IsOnly(ValueOf(actuals[1].node), KindsOf(ValueKind::kString));
    if (takes_text || (meaning.is_tensors && !meaning.is_modules &&
                       tree_.kind(tree_.parent(call)) == Kind::kExprStatement))
      return Splice(call);
  }

  const auto is_unchanged = [&](const rules::Api* one) {
    return !one->is_in_place() && IsUnchangedBy(call, *one->rule, actuals);
  };
  // Only PyTorch calls an axis `dim`.
  const bool is_telling = flow::KeywordOf(tree_, call, "dim") != kNoNode ||
                          flow::KeywordOf(tree_, call, "keepdim") != kNoNode;
  const bool is_doubtful = meaning.is_others && !(is_telling && !index_.HasMethodNamed(name));
  if (is_doubtful || apis.size() > 1) {
    if (std::ranges::all_of(apis, is_unchanged)) return Splice(call);
    if (!is_doubtful && std::ranges::all_of(apis, [&](const rules::Api* one) {
          return GivesFirstArgument(*one->callable(), actuals);
        })) {
      Record(call, Finding::Outcome::kNative, api.name.text(), "its argument");
      return CodeOf(receiver);
    }
    actuals.insert(actuals.begin() + 1, {.code = Code{Quoted(name.text())}});
    records_gradients_ |= api.name == "Tensor.backward";
    Record(call, Finding::Outcome::kCompat, api.name.text(), "ms_compat.call_method",
           "What it is called on is only known when the code runs.");
    return CallWith(Compat("call_method"), call, actuals);
  }
  if (api.is_in_place()) return RewriteWrite(call, api, actuals);
  const Spelling spelling = Spell(call, *api.rule, actuals);
  RecordSpelling(call, api, *api.rule, spelling);
  return spelling.code;
}

bool FileRewriter::GivesFirstArgument(const rules::Definition& rule,
                                      std::span<const Actual> actuals) const {
  Specializer specializer(flow_, survey_, file_);
  const Term* term =
      specializer.Bind(rule, actuals) == Specializer::Fit::kFits ? specializer.Run() : nullptr;
  return term != nullptr && term->form == Term::Form::kUser && term->actual == actuals.data() &&
         CanStandFor(tree_, *term, actuals);
}

}  // namespace sporeport::rewrite

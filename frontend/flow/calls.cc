// Calls of the project's own functions, classes and methods.

#include <functional>

#include "absl/container/btree_map.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/evaluator.h"
#include "frontend/flow/members.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;
using python::Op;

// Containers of layers, partials and callable objects are followed this deep, and for this many
// further callees in all.
constexpr int kMaxIndirectDepth = 6;
constexpr int kMaxIndirectCalls = 256;
constexpr size_t kMaxConstructedClasses = 8;

}  // namespace

Arguments Arguments::WithFirst(const Operand& first) const {
  Arguments longer = *this;
  longer.positional.insert(longer.positional.begin(), first);
  return longer;
}

const Operand* Arguments::Keyword(std::string_view name) const {
  const auto found =
      std::ranges::find_if(keywords, [&](const auto& keyword) { return keyword.first == name; });
  return found == keywords.end() ? nullptr : &found->second;
}

Arguments Evaluator::EvalArguments(NodeId call) {
  Arguments arguments;
  const auto add_to_rest = [&](const Operand& element, Value items) {
    arguments.rest_items =
        arguments.rest ? kinds_.Concatenated(SequenceType::kTuple, arguments.rest_items, items)
                       : items;
    Merge(arguments.rest ? *arguments.rest : arguments.rest.emplace(), element);
  };
  Alias earlier;
  for (const NodeId node : tree_.children(call).subspan(1)) {
    const size_t writes = variables_.write_count();
    const Operand operand = Eval(node);
    variables_.ReadAgain(earlier, writes);
    earlier |= operand.alias;
    if (tree_.kind(node) == Kind::kKeyword && tree_[node].name.empty()) {
      arguments.keyword_rest = kinds_.Join(arguments.keyword_rest, DictValues(operand.value));
    } else if (tree_.kind(node) == Kind::kKeyword) {
      arguments.keywords.emplace_back(tree_[node].name, operand);
    } else if (tree_.kind(node) != Kind::kStarred) {
      arguments.rest
          ? add_to_rest(operand, kinds_.SequenceOf(SequenceType::kTuple, {&operand.value, 1}))
          : arguments.positional.push_back(operand);
    } else {
      const Value items = kinds_.AsSequence(SequenceType::kTuple, Contents(operand.value));
      if (!arguments.rest && items != Value::kNothing && !kinds_.sequence(items).is_open) {
        for (const Value item : kinds_.parts(items))
          arguments.positional.push_back({item, operand.alias});
        continue;
      }
      add_to_rest({kinds_.ElementOf(items), operand.alias}, items);
    }
  }
  return arguments;
}

Operand Evaluator::EvalCall(NodeId call) {
  const NodeId callee = tree_.child(call, 0);
  if (tree_.kind(callee) != Kind::kAttribute) {
    const Value value = Eval(callee).value;
    return Call(call, value, EvalArguments(call));
  }
  const Operand receiver = Eval(tree_.child(callee, 0));
  const size_t writes = variables_.write_count();
  const Arguments arguments = EvalArguments(call);
  variables_.ReadAgain(receiver.alias, writes);
  return receiver.value == Value::kNothing ? Operand() : CallMethod(call, receiver, arguments);
}

Operand Evaluator::CallMethod(NodeId call, const Operand& receiver, const Arguments& arguments) {
  const NodeId callee = tree_.child(call, 0);
  const Name name = tree_[callee].name;
  const Meaning meaning = kinds_.kind(receiver.value) == ValueKind::kSymbol
                              ? Meaning{.is_others = true}
                              : MeaningOf(kinds_, index_, receiver.value, name, true);
  Operand result;
  const rules::Api* tensor_api = meaning.is_tensors ? catalog_.TensorMember(name) : nullptr;
  const rules::Api* module_api = meaning.is_modules ? catalog_.ModuleMember(name) : nullptr;
  const bool is_doubtful = meaning.is_guessed && (meaning.is_others || meaning.is_modules);
  if (tensor_api != nullptr && tensor_api->callable() != nullptr) {
    const Value tensors = kinds_.Select(receiver.value, [&](Value one) {
      return kinds_.MayBe(one, kTensorKinds | KindsOf(ValueKind::kUnknown));
    });
    result = CallRule(call, *tensor_api,
                      arguments.WithFirst(
                          {tensors == Value::kNothing ? kinds_.outside : tensors, receiver.alias}),
                      true);
    if (is_doubtful) result.value = tensors == Value::kNothing ? kinds_.outside : tensors;
    if (!meaning.is_others && !meaning.is_modules) AssumeTensor(tree_.child(callee, 0));
  } else if (meaning.is_tensors) {
    result.value = kinds_.data;
  }
  if (module_api != nullptr && module_api->rule != nullptr &&
      !(is_doubtful && meaning.is_tensors)) {
    Merge(result, CallModuleRule(call, *module_api, arguments.WithFirst(receiver)));
  } else if (meaning.is_modules && !meaning.is_tensors && name != "forward") {
    Merge(result, {kinds_.lost});
  }
  if (!meaning.is_others && name != "forward") return result;

  Value attributes = Value::kNothing;

  for (const Value one : kinds_.alternatives(receiver.value)) {
    const bool is_done = kinds_.MayBe(one, kTensorKinds | KindsOf(ValueKind::kUnknown)) &&
                         (meaning.is_tensors || meaning.is_modules) && name != "forward";
    if (is_done || (one == kinds_.none && receiver.value != one)) continue;
    const bool has_class = kinds_.IsObject(one, kInstance) || kinds_.IsObject(one, kSuper);
    const auto id = static_cast<ClassId>(kinds_.payload(one));
    const bool is_own =
        has_class && solver_.MemberOf(id, name, kinds_.IsObject(one, kSuper)).owner != kNoClass;
    const rules::Definition* type = has_class ? index_[id].rule_base : kinds_.RuleClassOf(one);
    if (!is_own && name == "forward" && (type != nullptr || kinds_.IsObject(one, kAnyModule))) {
      Merge(result, has_class ? CallLayer(call, one, arguments) : CallOne(call, one, arguments));
    } else if (!is_own && name == "__init__" && has_class) {
      if (type != nullptr) WithContents(one, ContentsFor(*type, arguments));
      Merge(result, {kinds_.none});
    } else if (const auto builtin = is_own
                                        ? std::nullopt
                                        : CallBuiltinMethod(call, one, receiver.alias, arguments)) {
      Merge(result, *builtin);
    } else if (!is_own && type != nullptr && type->Method(name) != nullptr) {
      Merge(result, {ResultOf(kinds_, *type->Method(name))});
    } else if (kinds_.kind(one) == ValueKind::kClass && name == "apply" &&
               index_.FindInLineage(id, name) == kNoClass) {
      // An autograd Function, whose `forward` takes a context first.
      Merge(result,
            {Call(call, OwnAttribute(one, Name("forward")), arguments.WithFirst({kinds_.foreign}))
                 .value});
    } else {
      attributes = kinds_.Join(attributes, OwnAttribute(one, name));
    }
  }
  Merge(result, Call(call, kinds_.Followed(Record(callee, attributes)), arguments));
  return result;
}

Operand Evaluator::Call(NodeId call, Value callee, const Arguments& arguments) {
  if (indirect_depth_ == 0) indirect_calls_ = 0;
  indirect_calls_ += static_cast<int>(kinds_.alternatives(callee).size());
  if (indirect_depth_ >= kMaxIndirectDepth || indirect_calls_ > kMaxIndirectCalls)
    return CallUnknown(call, kinds_.lost, arguments);
  ++indirect_depth_;
  Operand result;
  // The constructors of a whole table of classes learn too little from one call.
  const bool is_table = kinds_.alternatives(callee).size() > kMaxConstructedClasses;
  for (const Value one : kinds_.alternatives(callee)) {
    const bool is_plain_class = kinds_.kind(one) == ValueKind::kClass && is_table;
    if (is_plain_class) {
      Merge(result, {kinds_.Make(ValueKind::kObject, kInstance, kinds_.payload(one))});
      continue;
    }
    const bool is_callable = !kinds_.MayBe(
        one, kNumberKinds | kContainerKinds | KindsOf(ValueKind::kNone, ValueKind::kString));
    if (is_callable) Merge(result, CallOne(call, one, arguments));
  }
  if (kinds_.IsOnly(
          callee, kNumberKinds | kContainerKinds | KindsOf(ValueKind::kNone, ValueKind::kString))) {
    result = CallUnknown(call, kinds_.outside, arguments);
  }
  --indirect_depth_;
  return result;
}

Operand Evaluator::CallOne(NodeId call, Value callee, const Arguments& arguments) {
  switch (kinds_.kind(callee)) {
    case ValueKind::kClosure:
      return CallClosure(callee, arguments);
    case ValueKind::kClass:
      return Construct(call, static_cast<ClassId>(kinds_.payload(callee)), arguments);
    case ValueKind::kSymbol: {
      if (kinds_.traits(callee) == kBuiltinName)
        return CallBuiltin(call, kinds_.name(callee).text(), arguments);
      const rules::Api* api = solver_.ApiOf(callee);
      if (api == nullptr || api->callable() == nullptr)
        return CallLibrary(call, kinds_.name(callee).text(), arguments);
      return CallRule(call, *api, arguments, false);
    }
    case ValueKind::kObject:
      break;
    default:
      return CallUnknown(call, callee, arguments);
  }
  if (kinds_.IsObject(callee, kPartial)) return CallPartial(call, callee, arguments);
  if (kinds_.IsObject(callee, kInstance)) {
    static const Name kCall("__call__");
    static const Name kForward("forward");
    const auto id = static_cast<ClassId>(kinds_.payload(callee));
    for (const Name name : {kCall, kForward}) {
      if (solver_.MemberOf(id, name).owner != kNoClass)
        return Call(call, OwnAttribute(callee, name), arguments);
    }
  }
  return CallLayer(call, callee, arguments);
}

Operand Evaluator::CallClosure(Value closure, const Arguments& arguments) {
  // A bound method takes its receiver before the positional arguments.
  const std::span<const Value> bound = kinds_.parts(closure);
  const size_t count = bound.size() + arguments.positional.size();
  const auto positional = [&](size_t place) {
    return place < bound.size() ? Operand{bound[place]}
                                : arguments.positional[place - bound.size()];
  };
  const Site site = solver_.function(FunctionOf(kinds_, closure)).site;
  const python::Tree& tree = solver_.project().file(site.file).tree;
  const std::span<const NodeId> parameters = ParametersOf(tree, site.node);

  absl::InlinedVector<Value, 8> values;
  absl::InlinedVector<Alias, 8> aliases;
  const FileFacts& facts = solver_.facts(site.file);
  size_t next = 0;
  for (const NodeId parameter : parameters) {
    const Op op = tree[parameter].op;
    Operand operand;
    if (op == Op::kVarPositional) {
      absl::InlinedVector<Value, 8> items;
      for (; next < count; ++next) {
        items.push_back(positional(next).value);
        operand.alias |= positional(next).alias;
      }
      operand.value = kinds_.SequenceOf(SequenceType::kTuple, items);
      if (arguments.rest) {
        operand.value =
            kinds_.Concatenated(SequenceType::kTuple, operand.value, arguments.rest_items);
        operand.alias |= arguments.rest->alias;
      }
    } else if (op == Op::kVarKeyword) {
      operand.value = arguments.keyword_rest;
      for (const auto& [name, extra] : arguments.keywords) {
        if (std::ranges::none_of(parameters,
                                 [&](NodeId other) { return tree[other].name == name; }))
          Merge(operand, extra);
      }
      operand.value = kinds_.DictOf(operand.value);
    } else if (op != Op::kKeywordOnly && next < count) {
      operand = positional(next++);
    } else if (const auto keyword = std::ranges::find(arguments.keywords, tree[parameter].name,
                                                      &std::pair<Name, Operand>::first);
               keyword != arguments.keywords.end()) {
      operand = keyword->second;
    } else {
      operand.value = facts.values[tree.child(parameter, 1)];
      if (arguments.rest && op != Op::kKeywordOnly) Merge(operand, *arguments.rest);
      // Which name has which of the values under `**` is not known.
      if (arguments.keyword_rest != Value::kNothing || operand.value == Value::kNothing) {
        Merge(operand, {kinds_.SeemsTensor(arguments.keyword_rest) ? kinds_.lost : kinds_.outside});
      }
    }
    // An argument has no value yet. The caller is evaluated again when it has.
    if (operand.value == Value::kNothing) return {};
    values.push_back(kinds_.Broadened(operand.value));
    aliases.push_back(operand.alias);
  }

  const Summary& summary = solver_.Call(closure, values, context_);
  const Effects& effects = summary.effects;
  Operand result{summary.result, {.same = effects.returns_heap.same}};
  Alias viewed{.same = effects.returns_heap.view};
  for (size_t i = 0; i < std::min(aliases.size(), Effects::kMaxArguments); ++i) {
    if (i < effects.writes.size() && !effects.writes[i].sites.empty()) {
      variables_.Write(effects.writes[i],
                       kinds_.MayBe(values[i], KindsOf(ValueKind::kReference))
                           ? Alias{Alias::kHeap, aliases[i].view, aliases[i].steps}
                           : aliases[i]);
    }
    if ((effects.keeps >> i & 1) != 0) variables_.Hold(Variables::kNoSlot, aliases[i]);
    if ((effects.returns_same >> i & 1) != 0) result.alias |= aliases[i];
    if ((effects.returns_view >> i & 1) != 0) viewed |= aliases[i];
  }
  result.alias |= variables_.ViewOf(viewed, effects.result_views);
  return result;
}

Value Evaluator::MakePartial(NodeId call, const Arguments& arguments) {
  // As in Python, a partial of a partial is one partial. `inner` has the parts of a kPartial.
  const auto extended = [&](std::span<const Value> inner) {
    absl::InlinedVector<Value, 4> bound(kinds_.parts(inner[1]).begin(),
                                        kinds_.parts(inner[1]).end());
    for (size_t i = 1; i < arguments.positional.size(); ++i)
      bound.push_back(arguments.positional[i].value);
    absl::btree_map<std::string_view, Value> keywords;
    for (size_t i = 2; i + 1 < inner.size(); i += 2)
      keywords[kinds_.name(inner[i]).text()] = inner[i + 1];
    for (const auto& [name, operand] : arguments.keywords) {
      if (name == "inplace" && tree_.kind(KeywordOf(tree_, call, "inplace")) == Kind::kFalse) {
        keywords.erase(name.text());
      } else {
        keywords[name.text()] = kinds_.Shallow(operand.value);
      }
    }
    absl::InlinedVector<Value, 8> parts = {inner[0],
                                           kinds_.SequenceOf(SequenceType::kTuple, bound)};
    // Partials that bind other keywords are other values, so that a join never mixes them.
    size_t signature = kinds_.parts(parts[1]).size();
    for (const auto& [name, value] : keywords) {
      parts.insert(parts.end(), {kinds_.Symbol(Name(name)), value});
      signature = signature * 31 + std::hash<std::string_view>()(name);
    }
    return kinds_.Make(ValueKind::kObject, kPartial, static_cast<int64_t>(signature), parts);
  };
  const Value callee = arguments.At(0).value;
  const auto is_partial = [&](Value one) { return kinds_.IsObject(one, kPartial); };
  const Value plain = kinds_.Select(callee, std::not_fn(is_partial));
  Value result = plain == Value::kNothing && callee != plain
                     ? Value::kNothing
                     : extended(std::array{kinds_.Shallow(plain), kinds_.Tuple({})});
  for (const Value one : kinds_.alternatives(callee)) {
    if (is_partial(one)) result = kinds_.Join(result, extended(kinds_.parts(one)));
  }
  return result;
}

Operand Evaluator::CallPartial(NodeId call, Value partial, const Arguments& arguments) {
  const std::span<const Value> parts = kinds_.parts(partial);
  Arguments all = arguments;
  for (size_t i = 0; const Value bound : kinds_.parts(parts[1]))
    all.positional.insert(all.positional.begin() + i++, {bound});
  for (size_t i = 2; i + 1 < parts.size(); i += 2) {
    if (kinds_.kind(parts[i]) == ValueKind::kSymbol)
      all.keywords.emplace_back(kinds_.name(parts[i]), Operand{parts[i + 1]});
  }
  return Call(call, parts[0], all);
}

Operand Evaluator::CallUnknown(NodeId call, Value callee, const Arguments& arguments) {
  // Only a layer is built with `inplace=`.
  const NodeId inplace =
      tree_.kind(call) == Kind::kCall ? KeywordOf(tree_, call, "inplace") : kNoNode;
  const bool has_data = std::ranges::any_of(arguments.positional, [&](const Operand& operand) {
    return kinds_.SeemsTensor(operand.value) || kinds_.SeemsTensor(kinds_.ElementOf(operand.value));
  });
  const bool is_by_name =
      tree_.kind(call) == Kind::kCall && tree_.kind(tree_.child(call, 0)) == Kind::kCall;
  const bool may_be_hidden = is_by_name && arguments.positional.empty() &&
                             kinds_.Has(arguments.keyword_rest, kinds_.boolean);
  if (!has_data && (inplace != kNoNode ? tree_.kind(inplace) != Kind::kFalse : may_be_hidden)) {
    const Value site = SiteValue(call);
    return {kinds_.Make(ValueKind::kObject, kAnyModule, 0, {&site, 1})};
  }
  if (has_data || callee == kinds_.data ||
      (arguments.rest && kinds_.SeemsTensor(arguments.rest->value)))
    return {kinds_.data};
  return {callee == kinds_.outside ? callee : kinds_.lost};
}

Operand Evaluator::Construct(NodeId call, ClassId id, const Arguments& arguments) {
  static const Name kInit("__init__");
  const Value instance = kinds_.Make(ValueKind::kObject, kInstance, id);
  if (const Member init = solver_.MemberOf(id, kInit); init.owner != kNoClass) {
    Call(call, ClassAttribute(id, kInit, instance, init), arguments);
  } else if (index_[id].rule_base != nullptr && index_[id].is_module) {
    WithContents(instance, ContentsFor(*index_[id].rule_base, arguments));
  } else {
    // A data class or a named tuple.
    for (const auto& [name, operand] : arguments.keywords) AssignAttribute(instance, name, operand);
    const std::vector<python::SymbolId>& fields =
        solver_.project().file(index_[id].site.file).scopes.scopes()[index_[id].scope].symbols;
    for (size_t i = 0; i < std::min(fields.size(), arguments.positional.size()); ++i) {
      AssignAttribute(instance,
                      solver_.project().file(index_[id].site.file).scopes.symbols()[fields[i]].name,
                      arguments.positional[i]);
    }
  }
  const rules::Definition* base = index_[id].rule_base;
  if (base == nullptr || base->ParameterIndex(Name("inplace")) < 0 ||
      index_.FindInLineage(id, Name("forward")) != kNoClass)
    return {instance};
  // Its own constructor may pass `inplace` on, or set it.
  const Value site = SiteValue(call);
  return {kinds_.Join(instance, kinds_.Make(ValueKind::kObject, kAnyModule, 0, {&site, 1}))};
}

}  // namespace sporeport::flow

// Calls of PyTorch's functions, methods and layers, by what their rules declare.

#include "frontend/flow/annotations.h"
#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::Kind;
using python::kNoNode;

constexpr Alias kOnHeap{.same = Alias::kHeap};

// The dtype that a method such as `x.long()` gives, or 0.
uint8_t CastOf(std::string_view api) {
  if (!api.starts_with("Tensor.")) return 0;
  const std::string_view name = api.substr(api.find('.') + 1);
  if (name == "float" || name == "half" || name == "bfloat16") return kFloats;
  if (name == "long" || name == "int" || name == "short" || name == "byte" || name == "char")
    return kIntegers;
  return name == "bool" ? kBools : name == "double" ? kDoubles : 0;
}

// `Tensor()`, `tensor([])` or `zeros(0)`, from which code grows a result.
bool MakesEmpty(const python::Tree& tree, NodeId call, std::string_view api) {
  const bool takes_sizes = api.ends_with("zeros") || api.ends_with("empty");
  if (tree.kind(call) != Kind::kCall ||
      !(takes_sizes || api.ends_with("ensor") || api.ends_with(".new")))
    return false;
  const std::span<const NodeId> arguments = tree.children(call).subspan(1);
  return arguments.empty() || tree.text(arguments[0]) == "[]" ||
         (api != "torch.tensor" && tree.text(arguments[0]) == "0") ||
         (takes_sizes && tree.text(arguments[0]).starts_with("(0"));
}

// Some APIs give a tuple for some arguments and one value for others. Keeps what these can give.
Value ForArguments(Kinds& kinds, Value result, std::string_view api, const Arguments& arguments) {
  const Value single =
      kinds.Select(result, [&](Value one) { return kinds.kind(one) != ValueKind::kSequence; });
  if (single == result || single == Value::kNothing || arguments.rest) return result;
  const Value tuple =
      kinds.Select(result, [&](Value one) { return kinds.kind(one) == ValueKind::kSequence; });
  const size_t count = arguments.positional.size() + arguments.keywords.size();
  if (api == "Tensor.size" || api == "Tensor.stride") return count > 1 ? single : tuple;
  if (api.ends_with(".where")) return count > 1 ? single : tuple;
  const bool has_axis =
      arguments.Keyword("dim") != nullptr || kinds.IsOnly(arguments.At(1).value, kNumberKinds);
  if (has_axis && (api.ends_with(".max") || api.ends_with(".min") || api.ends_with("median")))
    return tuple;
  return count == 1 || kinds.IsOnly(arguments.At(1).value, kTensorKinds) ? single : result;
}

CallDTypes DTypesAt(Kinds& kinds, const rules::Api& api, const Arguments& arguments) {
  CallDTypes dtypes{.mixed = 0};
  const auto classes_of = [&](Value value) -> uint8_t {
    const Value items =
        kinds.MayBe(value, KindsOf(ValueKind::kSequence)) ? kinds.ElementOf(value) : value;
    // An array is float64 or int64 unless someone has said otherwise.
    if (kinds.MayBe(items, KindsOf(ValueKind::kArray)) && ResultName(*api.callable()) == "AnyDtype")
      return kSomeDType | kDoubles | kIntegers;
    return kinds.SeemsTensor(items) ? kinds.DTypesOf(items) : 0;
  };
  for (const Operand& operand : arguments.positional) {
    // A mask or an index beside the data does not make the result one.
    if ((dtypes.mixed & (kSomeDType | kFloats)) == 0) {
      dtypes.mixed |= classes_of(operand.value);
    } else {
      dtypes.mixed |= classes_of(operand.value) & (kDoubles | kComplexes | kPerhapsEmpty);
    }
    if (kinds.MayBe(operand.value, KindsOf(ValueKind::kDtype)))
      dtypes.asked |= kinds.DTypesOf(operand.value);
  }
  if ((dtypes.mixed & (kSomeDType | kFloats)) != 0 && !kinds.SeemsTensor(arguments.At(0).value))
    dtypes.mixed &= ~kBools;
  if (api.name == "torch.where" && arguments.positional.size() == 3)
    dtypes.mixed = classes_of(arguments.At(1).value) | classes_of(arguments.At(2).value);
  if (dtypes.mixed == 0 && ResultName(*api.callable()) == "AnyDtype") {
    // From Python's numbers, as in `arange(n)` and `tensor([1, 2])`.
    Value numbers = arguments.At(api.name == "torch.full" ? 1 : 0).value;
    for (int depth = 0; depth < 3 && kinds.MayBe(numbers, KindsOf(ValueKind::kSequence)); ++depth)
      numbers = kinds.ElementOf(numbers);
    if (kinds.Has(numbers, kinds.integer) || api.name == "torch.arange") dtypes.mixed |= kIntegers;
    if (kinds.Has(numbers, kinds.boolean)) dtypes.mixed |= kBools;
  }
  dtypes.first = kinds.DTypesOf(arguments.At(0).value);
  if (const Operand* dtype = arguments.Keyword("dtype"))
    dtypes.asked |= kinds.DTypesOf(dtype->value);
  dtypes.asked |= CastOf(api.name.text());
  if (api.name == "Tensor.type_as" || api.name == "Tensor.type" ||
      (api.name == "Tensor.to" && dtypes.asked == 0)) {
    const Value model = arguments.At(1).value;
    const bool may_be_device =
        kinds.MayBe(model, KindsOf(ValueKind::kDevice, ValueKind::kString, ValueKind::kUnknown)) ||
        model == Value::kNothing;
    dtypes.asked |=
        kinds.DTypesOf(model) | (api.name == "Tensor.to" && may_be_device ? dtypes.first : 0);
    if (dtypes.asked == 0) dtypes.asked = kSomeDType | kIntegers;
  }
  dtypes.asked &= ~kPerhapsEmpty;
  return dtypes;
}

}  // namespace

Value Evaluator::SiteValue(NodeId node) {
  return kinds_.Make(ValueKind::kSymbol, kLayerSite, Site{file_, node}.Packed());
}

void Evaluator::AssumeTensor(NodeId node) {
  const uint32_t slot = SlotOf(node);
  if (slot == Variables::kNoSlot ||
      !kinds_.MayBe(variables_.value(slot), KindsOf(ValueKind::kUnknown)))
    return;
  const Value known = kinds_.Select(
      variables_.value(slot), [&](Value one) { return kinds_.kind(one) != ValueKind::kUnknown; });
  variables_.SetValue(slot, kinds_.Join(kinds_.tensor, known));
}

bool Evaluator::MayBeInPlace(NodeId call, const rules::Definition& definition,
                             const Arguments& arguments, int shift) {
  static const Name kInplace("inplace");
  const int place = definition.ParameterIndex(kInplace);
  if (place < 0 || tree_.kind(call) != Kind::kCall) return false;
  NodeId written = KeywordOf(tree_, call, "inplace");
  const std::span<const NodeId> given = tree_.children(call).subspan(1);
  if (const size_t at = place - shift;
      written == kNoNode && at < given.size() && tree_.kind(given[at]) != Kind::kKeyword)
    written = given[at];
  if (written != kNoNode) return tree_.kind(written) != Kind::kFalse;
  return arguments.Keyword("inplace") != nullptr || arguments.keyword_rest != Value::kNothing ||
         arguments.rest;
}

Operand Evaluator::CallRule(NodeId call, const rules::Api& api, const Arguments& arguments,
                            bool is_method) {
  const rules::Definition& definition = *api.callable();
  if (definition.is_class) return ConstructRule(call, definition, arguments);
  if (api.name.text().starts_with("Module.")) return CallModuleRule(call, api, arguments);
  Operand first = arguments.At(0);
  NodeId first_node = kNoNode;
  if (tree_.kind(call) == Kind::kCall) {
    first_node = is_method                         ? tree_.child(tree_.child(call, 0), 0)
                 : tree_.children(call).size() > 1 ? tree_.child(call, 1)
                                                   : kNoNode;
  }
  const python::Tree& home = *definition.signature_tree;
  if (arguments.positional.empty() && !definition.parameters.empty()) {
    const std::string_view name = home[definition.parameters[0]].name.text();
    if (const Operand* keyword = arguments.Keyword(name)) first = *keyword;
    first_node = tree_.kind(call) == Kind::kCall ? KeywordOf(tree_, call, name) : kNoNode;
  }

  if (api.is_in_place() || MayBeInPlace(call, definition, arguments, is_method ? 1 : 0)) {
    WriteInPlace(call, first_node, first, api.is_in_place());
    return {kinds_.IsOnly(first.value, kTensorKinds) || first.value == Value::kNothing
                ? first.value
                : kinds_.tensor,
            first.alias};
  }
  // These write to each tensor of a list, always for real.
  if (api.name.text().starts_with("torch._foreach_") && api.name.text().ends_with('_'))
    variables_.Write({{{file_, call}}, {}}, first.alias);
  const CallDTypes dtypes = DTypesAt(kinds_, api, arguments);
  Operand result{MakesEmpty(tree_, call, api.name.text())
                     ? kinds_.TensorsOf(kSomeDType | kPerhapsEmpty)
                     : ResultOf(kinds_, definition, dtypes)};
  if (kinds_.kind(result.value) == ValueKind::kUnion)
    result.value = ForArguments(kinds_, result.value, api.name.text(), arguments);
  if (!is_method && TakesTensorFirst(definition)) AssumeTensor(first_node);

  const bool wraps = result.value == kinds_.lost || result.value == kinds_.any_module;
  if (wraps && kinds_.MayBe(first.value,
                            KindsOf(ValueKind::kObject, ValueKind::kClosure, ValueKind::kClass))) {
    // `checkpoint(f, x)` calls its first argument; `weight_norm(layer)` and `jit.script(f)` return
    // it.
    if (!api.name.text().ends_with(".checkpoint")) return first;
    Arguments rest = arguments;
    rest.positional.erase(rest.positional.begin(),
                          rest.positional.begin() + std::min<size_t>(1, rest.positional.size()));
    return Call(call, first.value, rest);
  }
  if (result.value == kinds_.lost && kinds_.SeemsTensor(first.value)) result.value = kinds_.data;

  if (api.name == "Tensor.contiguous") {
    result.alias = variables_.PassedOn({first.alias.same, 0, first.alias.steps}, {file_, call});
    if (first.alias.view != 0) result.alias = {};
  } else if (result.value == kinds_.parameter || SharingOf(definition) == Sharing::kView) {
    result.alias = ViewAt(call, first.alias);
  } else if (SharingOf(definition) == Sharing::kSame) {
    result.alias = variables_.PassedOn(first.alias, {file_, call});
  }
  // A Parameter's kind has no dtype, and operators must know this one.
  if (result.value == kinds_.parameter && (dtypes.first & kComplexes) != 0)
    result.value = kinds_.Join(result.value, kinds_.TensorsOf(kComplexes));
  if (const Operand* out = arguments.Keyword("out"); out != nullptr && out->value != kinds_.none) {
    variables_.Write({{{file_, call}}, {}}, out->alias);
    result.alias = out->alias;
  }
  // A leaf of the gradient must stay the same object.
  if (arguments.Keyword("requires_grad") != nullptr && result.value != kinds_.parameter)
    result.alias |= kOnHeap;
  return result;
}

Operand Evaluator::CallModuleRule(NodeId call, const rules::Api& api, const Arguments& arguments) {
  const std::string_view name = api.name.text().substr(api.name.text().find('.') + 1);
  Value self = arguments.At(0).value;
  if (kinds_.IsObject(self, kSuper)) self = kinds_.parts(self)[0];
  const bool is_method =
      tree_.kind(call) == Kind::kCall && tree_.kind(tree_.child(call, 0)) == Kind::kAttribute;
  const bool adds_child = name == "add_module" || name == "register_module";
  if (is_method && (adds_child || name == "register_buffer" || name == "register_parameter")) {
    Operand added = arguments.At(2);
    for (const auto& [keyword, operand] : arguments.keywords) {
      if (keyword != "name" && keyword != "persistent") added = operand;
    }
    const auto field = tree_.children(call).size() > 1
                           ? python::StringValue(tree_, tree_.child(call, 1))
                           : std::nullopt;
    AssignAttribute(self, field ? Name(*field) : AnyField(), added);
    Value updated = Value::kNothing;
    for (const Value one : kinds_.alternatives(adds_child ? self : Value::kNothing)) {
      const Value contents = Contents(one);
      const bool is_ordered = kinds_.kind(contents) == ValueKind::kSequence;
      updated = kinds_.Join(
          updated,
          is_ordered ? WithContents(one, kinds_.Concatenated(SequenceType::kList, contents,
                                                             kinds_.SequenceOf(SequenceType::kList,
                                                                               {&added.value, 1})))
                     : one);
    }
    if (updated != Value::kNothing && updated != self)
      Update(tree_.child(tree_.child(call, 0), 0), updated, {});
    return {kinds_.none};
  }
  if (name == "apply")
    Call(call, arguments.At(1).value, Arguments().WithFirst({kinds_.any_module}));

  Value result = ResultOf(kinds_, *api.rule);
  if (result == kinds_.any_module && !name.starts_with("get_")) result = self;
  if (name == "children") result = kinds_.IterableOf(ChildrenOf(self));
  if (name == "named_children")
    result = kinds_.IterableOf(kinds_.PairOf(kinds_.string, ChildrenOf(self)));
  if (name == "children" && kinds_.kind(Contents(self)) == ValueKind::kSequence)
    result = kinds_.AsSequence(SequenceType::kIterable, Contents(self));
  return {result, kOnHeap};
}

Value Evaluator::ContentsFor(const rules::Definition& type, const Arguments& arguments) {
  const std::string_view name = type.name.text();
  Value first = arguments.At(0).value;
  if (first == Value::kNothing && !arguments.keywords.empty())
    first = arguments.keywords[0].second.value;
  const bool is_empty = first == Value::kNothing || first == kinds_.none;
  if (name == "ModuleDict" || name == "ParameterDict")
    return kinds_.DictOf(is_empty ? Value::kNothing : DictValues(first));
  if (name == "ModuleList" || name == "ParameterList") {
    return is_empty ? kinds_.SequenceOf(SequenceType::kList, {})
                    : kinds_.AsSequence(SequenceType::kList, Contents(first));
  }
  if (name != "Sequential") return Value::kNothing;
  if (kinds_.MayBe(first, KindsOf(ValueKind::kDict))) return kinds_.ListOf(DictValues(first));
  absl::InlinedVector<Value, 8> items;
  for (const Operand& operand : arguments.positional) items.push_back(operand.value);
  const Value listed = kinds_.SequenceOf(SequenceType::kList, items);
  if (!arguments.rest) return listed;
  return kinds_.Concatenated(SequenceType::kList, listed, arguments.rest_items);
}

Operand Evaluator::ConstructRule(NodeId call, const rules::Definition& type,
                                 const Arguments& arguments) {
  const std::string_view name = type.name.text();
  if (name == "Device" || name == "device") return {kinds_.device};
  if (name == "Size") return {kinds_.shape};
  if (name.ends_with("Tensor")) {
    if (MakesEmpty(tree_, call, name)) return {kinds_.TensorsOf(kSomeDType | kPerhapsEmpty)};
    const bool is_floating =
        name == "FloatTensor" || name == "HalfTensor" || name == "BFloat16Tensor";
    return {kinds_.TensorsOf(is_floating              ? kFloats
                             : name == "DoubleTensor" ? kDoubles
                             : name == "BoolTensor"   ? kBools
                                                      : kIntegers)};
  }
  const Value object = kinds_.Make(ValueKind::kObject, kRuleObject, type.index);
  if (const Value contents = ContentsFor(type, arguments); contents != Value::kNothing)
    return {WithContents(object, contents)};
  if (!MayBeInPlace(call, type, arguments, 0)) return {object};
  const Value site = SiteValue(call);
  return {kinds_.Make(ValueKind::kObject, kRuleObject, type.index, {&site, 1})};
}

Operand Evaluator::CallLayer(NodeId call, Value layer, const Arguments& arguments) {
  const bool has_class = kinds_.IsObject(layer, kInstance) || kinds_.IsObject(layer, kSuper);
  const rules::Definition* type =
      has_class ? index_[static_cast<ClassId>(kinds_.payload(layer))].rule_base
                : kinds_.RuleClassOf(layer);
  if (type != nullptr && type->name == "Sequential")
    return CallInOrder(call, Contents(layer), arguments);

  const Operand input = arguments.At(0);
  const bool is_in_place = !has_class && !kinds_.parts(layer).empty() &&
                           kinds_.kind(kinds_.parts(layer)[0]) == ValueKind::kSymbol;
  if (is_in_place) {
    mark_({file_, call}, kLayerCall);
    Writes writes{{Site::Unpacked(kinds_.payload(kinds_.parts(layer)[0])), {file_, call}}};
    std::ranges::sort(writes.sites);
    variables_.Write(writes, input.alias);
    return {kinds_.tensor, input.alias};
  }
  static const Name kConstruct("construct");
  const rules::Definition* construct = type == nullptr ? nullptr : type->Method(kConstruct);
  if (construct == nullptr)
    return layer == kinds_.any_module || has_class ? Operand{kinds_.data}
                                                   : CallUnknown(call, kinds_.lost, arguments);
  if (type->name == "Identity") return input;
  const uint8_t dtypes = kSomeDType | (kinds_.DTypesOf(input.value) & kPerhapsEmpty);
  const Value result = ResultOf(kinds_, *construct, {kinds_.DTypesOf(input.value), dtypes});
  const Sharing sharing = SharingOf(*construct);
  return {result == kinds_.lost ? kinds_.data : result, sharing == Sharing::kView
                                                            ? ViewAt(call, input.alias)
                                                        : sharing == Sharing::kSame ? input.alias
                                                                                    : Alias()};
}

Operand Evaluator::CallInOrder(NodeId call, Value layers, const Arguments& arguments) {
  if (kinds_.kind(layers) != ValueKind::kSequence) return {kinds_.data};
  const analysis::Sequence items = kinds_.sequence(layers);
  Operand passed = arguments.At(0);
  if (items.items.empty()) return {kinds_.Join(passed.value, kinds_.data), passed.alias};
  Operand result;
  for (size_t place = 0; place < items.items.size(); ++place) {
    if (items.items[place] != Value::kNothing)
      passed = Call(call, items.items[place], Arguments().WithFirst(passed));
    if (place + 1 >= items.min_length) Merge(result, passed);
  }
  return result;
}

}  // namespace sporeport::flow

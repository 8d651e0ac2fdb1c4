// Calls of Python's built-ins, of the standard library and of NumPy.

#include <ranges>

#include "absl/strings/strip.h"
#include "core/one_of.h"
#include "frontend/flow/evaluator.h"

namespace sporeport::flow {
namespace {

using python::kNoNode;

bool IsNumpyReduction(std::string_view name) {
  return IsOneOf(
      name, {"sum", "prod", "product", "mean", "std", "var", "max", "min", "amax", "amin", "argmax",
             "argmin", "median", "dot", "linalg.norm", "count_nonzero", "any", "all"});
}

// Whether an instance's class is so far below `base` that `super()` forgets it. Else each method
// of a long line of classes would be analysed for every class below.
bool IsFarBelow(const Kinds& kinds, const Index& index, Value instance, ClassId base) {
  constexpr size_t kMaxLevels = 6;
  if (!kinds.IsObject(instance, kInstance)) return false;
  const std::vector<ClassId>& lineage =
      index[static_cast<ClassId>(kinds.payload(instance))].lineage;
  // With mixins between them, the two may keep an attribute in different places.
  const auto is_plain = [&](size_t level) {
    return index[lineage[level]].lineage.size() + level == lineage.size();
  };
  return lineage.size() > kMaxLevels && lineage[kMaxLevels] == base &&
         std::ranges::all_of(std::views::iota(size_t{1}, kMaxLevels + 1), is_plain);
}

Alias AliasOfAll(const Arguments& arguments) {
  Alias alias = arguments.rest ? arguments.rest->alias : Alias();
  for (const Operand& operand : arguments.positional) alias |= operand.alias;
  for (const auto& [name, operand] : arguments.keywords) alias |= operand.alias;
  return alias;
}

}  // namespace

Value Evaluator::DictValues(Value source) {
  Value values = Value::kNothing;
  for (const Value one : kinds_.alternatives(Contents(source))) {
    if (kinds_.kind(one) == ValueKind::kDict) {
      values = kinds_.Join(values, kinds_.parts(one)[0]);
    } else if (one != kinds_.none) {
      const Value pairs = kinds_.AsSequence(SequenceType::kTuple, kinds_.ElementOf(one));
      if (pairs != Value::kNothing) values = kinds_.Join(values, kinds_.sequence(pairs).At(1));
    }
  }
  return values;
}

Operand Evaluator::CallBuiltin(NodeId call, std::string_view name, const Arguments& arguments) {
  const Operand first = arguments.At(0);
  Alias held = AliasOfAll(arguments);
  if ((name == "enumerate" || name == "zip") && !arguments.rest &&
      tree_.children(call).size() > arguments.positional.size()) {
    held = {};
    for (size_t i = 0; i < arguments.positional.size(); ++i)
      held |= AliasOfItems(tree_.child(call, i + 1), arguments.At(i));
  }
  const auto element = [&](size_t place) {
    return kinds_.ElementOf(Contents(arguments.At(place).value));
  };
  if (name == "super") {
    const ClassId owner = arguments.positional.empty() ? index_.ClassAround({file_, call})
                          : kinds_.kind(first.value) == ValueKind::kClass
                              ? static_cast<ClassId>(kinds_.payload(first.value))
                              : index_.ClassAround({file_, call});
    if (owner == kNoClass) return {kinds_.lost};
    const bool has_self = function_.owner != kNoClass && !arguments_.empty() &&
                          kinds_.kind(arguments_[0]) != ValueKind::kUnion &&
                          !IsFarBelow(kinds_, index_, arguments_[0], owner);
    const Value self = has_self ? arguments_[0] : kinds_.Make(ValueKind::kObject, kInstance, owner);
    return {kinds_.Make(ValueKind::kObject, kSuper, owner, {&self, 1})};
  }
  if (IsOneOf(name, {"len", "int", "ord", "hash", "id"})) return {kinds_.integer};
  if (IsOneOf(name, {"isinstance", "issubclass", "hasattr", "callable", "bool", "any", "all"}))
    return {kinds_.boolean};
  if (IsOneOf(name, {"str", "repr", "format", "chr", "input"})) return {kinds_.string};
  if (name == "float") return {kinds_.real};
  if (name == "range") return {kinds_.IterableOf(kinds_.integer)};
  if (name == "round") return {arguments.positional.size() == 1 ? kinds_.integer : first.value};
  if (name == "print") return {kinds_.none};
  if (name == "getattr" || name == "setattr") return CallDynamicAttribute(call, name, arguments);
  if (name == "list" || name == "tuple" || name == "iter") {
    const SequenceType type = name == "list"    ? SequenceType::kList
                              : name == "tuple" ? SequenceType::kTuple
                                                : SequenceType::kIterable;
    return {arguments.positional.empty() ? kinds_.SequenceOf(type, {})
                                         : kinds_.AsSequence(type, Contents(first.value)),
            held};
  }
  if (name == "sorted") return {kinds_.ListOf(element(0)), held};
  if (IsOneOf(name, {"reversed", "set", "frozenset"})) return {kinds_.IterableOf(element(0)), held};
  if (name == "filter") return {kinds_.IterableOf(element(1)), held};
  if (name == "next") return {kinds_.Join(element(0), arguments.At(1).value), held};
  if (name == "enumerate")
    return {kinds_.IterableOf(kinds_.PairOf(kinds_.integer, element(0))), held};
  if (name == "zip" || name == "map") {
    Arguments items;
    absl::InlinedVector<Value, 4> values;
    for (size_t place = name == "map" ? 1 : 0; place < arguments.positional.size(); ++place) {
      items.positional.push_back({values.emplace_back(element(place)), arguments.At(place).alias});
    }
    if (name == "map") {
      const Operand mapped = Call(kNoNode, first.value, items);
      return {kinds_.IterableOf(mapped.value), mapped.alias};
    }
    const Value row = arguments.rest
                          ? kinds_.Repeated(SequenceType::kTuple,
                                            kinds_.Shallow(kinds_.ElementOf(arguments.rest->value)))
                          : kinds_.SequenceOf(SequenceType::kTuple, values);
    return {kinds_.IterableOf(row), held};
  }
  if (name == "dict") {
    Value values = kinds_.Join(DictValues(first.value), arguments.keyword_rest);
    for (const auto& [keyword, operand] : arguments.keywords)
      values = kinds_.Join(values, operand.value);
    return {kinds_.DictOf(values), held};
  }
  if (name == "abs" || name == "pow")
    return {Arithmetic(python::Op::kMul, first.value,
                       name == "abs" ? kinds_.integer : arguments.At(1).value)};
  if (name == "sum")
    return {Arithmetic(
        python::Op::kAdd, arguments.positional.size() > 1 ? arguments.At(1).value : kinds_.integer,
        kinds_.Join(element(0), element(0) == Value::kNothing ? kinds_.integer : element(0)))};
  if (name == "min" || name == "max") {
    if (arguments.positional.size() == 1) return {element(0), held};
    Value values = Value::kNothing;
    for (const Operand& operand : arguments.positional) values = kinds_.Join(values, operand.value);
    return {arguments.rest ? kinds_.Join(values, arguments.rest->value) : values, held};
  }
  if (name == "divmod") return {kinds_.PairOf(first.value, first.value)};
  if (name == "type" && kinds_.IsObject(first.value, kInstance))
    return {kinds_.Make(ValueKind::kClass, 0, kinds_.payload(first.value))};
  if (name == "staticmethod") return first;
  return {name == "open" || name == "slice" || name == "object" || name.ends_with("Error")
              ? kinds_.foreign
              : kinds_.lost};
}

Operand Evaluator::CallDynamicAttribute(NodeId call, std::string_view name,
                                        const Arguments& arguments) {
  const Operand receiver = arguments.At(0);
  const auto literal = tree_.children(call).size() > 2
                           ? python::StringValue(tree_, tree_.child(call, 2))
                           : std::nullopt;
  if (name == "setattr") {
    AssignAttribute(receiver.value, literal ? Name(*literal) : AnyField(), arguments.At(2));
    return {kinds_.none};
  }
  Operand result = arguments.At(2);
  if (literal) {
    Merge(result, Attribute(call, receiver, Name(*literal)));
    return result;
  }
  for (const Value one : kinds_.alternatives(receiver.value)) {
    Value value = kinds_.kind(one) == ValueKind::kUnknown ? one : kinds_.lost;
    if (kinds_.IsObject(one, kInstance)) {
      const auto id = static_cast<ClassId>(kinds_.payload(one));
      value = kinds_.Join(kinds_.outside, kinds_.Join(FieldOf(id, AnyField(), false),
                                                      FieldOf(id, ChildrenField(), false)));
    }
    Merge(result, {value, {.same = Alias::kHeap}});
  }
  return result;
}

Value Evaluator::CallNumpy(std::string_view name, const Arguments& arguments) {
  if (IsOneOf(name, {"random.randint", "random.rand", "random.random", "random.uniform",
                     "random.normal", "random.choice"})) {
    return kinds_.Join(kinds_.array, kinds_.numpy_scalar);
  }
  if (IsNumpyReduction(name)) {
    const bool has_axis = arguments.positional.size() > 1 || arguments.Keyword("axis") != nullptr;
    return has_axis ? kinds_.Join(kinds_.array, kinds_.numpy_scalar) : kinds_.numpy_scalar;
  }
  const bool is_cast = name.starts_with("int") || name.starts_with("float");
  const bool is_arithmetic =
      name.starts_with("arc") ||
      IsOneOf(name, {"log",      "log2",   "log10",    "log1p",   "sqrt",  "exp",  "ceil", "floor",
                     "round",    "around", "rint",     "abs",     "power", "sin",  "cos",  "tan",
                     "tanh",     "square", "maximum",  "minimum", "clip",  "sign", "mod",  "divide",
                     "multiply", "add",    "subtract", "deg2rad", "gcd",   "lcm"});
  if (!is_arithmetic && !is_cast && !name.starts_with("log")) return kinds_.array;
  // NumPy lets a tensor wrap the result.
  if (const Value first = arguments.At(0).value;
      is_arithmetic && first != Value::kNothing && kinds_.IsOnly(first, kTensorKinds)) {
    const bool may_widen = (kinds_.DTypesOf(first) & (kIntegers | kDoubles)) != 0;
    return kinds_.TensorsOf(kSomeDType | (may_widen ? kDoubles : 0));
  }
  Value result = Value::kNothing;
  for (const Value one : kinds_.alternatives(arguments.At(0).value)) {
    const bool is_array =
        one == kinds_.array || kinds_.MayBe(one, kTensorKinds | KindsOf(ValueKind::kSequence));
    result = kinds_.Join(result, is_array ? kinds_.array : kinds_.numpy_scalar);
    if (one == kinds_.lost || one == kinds_.data) result = kinds_.Join(result, kinds_.array);
  }
  return result;
}

Operand Evaluator::CallLibrary(NodeId call, std::string_view path, const Arguments& arguments) {
  const Operand first = arguments.At(0);
  if (absl::ConsumePrefix(&path, "numpy.")) return {CallNumpy(path, arguments)};
  if (path.starts_with("scipy.") || path.starts_with("cv2.") || path.starts_with("skimage."))
    return {kinds_.Join(kinds_.array, kinds_.outside)};
  if (absl::ConsumePrefix(&path, "math.")) {
    if (path == "prod") return {kinds_.Join(kinds_.integer, kinds_.ElementOf(first.value))};
    return {IsOneOf(path, {"ceil", "floor", "gcd", "trunc", "factorial", "comb", "isqrt"})
                ? kinds_.integer
            : path.starts_with("is") ? kinds_.boolean
                                     : kinds_.real};
  }
  if (path == "copy.deepcopy" || path == "copy.copy") return {first.value};
  if (path == "typing.cast") return arguments.At(1);
  if (path == "collections.OrderedDict") return CallBuiltin(call, "dict", arguments);
  if (path == "collections.defaultdict")
    return {kinds_.DictOf(Call(kNoNode, first.value, {}).value)};
  if (path == "collections.deque") return CallBuiltin(call, "list", arguments);
  if (path == "itertools.repeat") return {kinds_.IterableOf(first.value), first.alias};
  if (path == "itertools.chain" || path == "itertools.islice" || path == "itertools.cycle" ||
      path.starts_with("tqdm")) {
    Value items = arguments.rest ? kinds_.ElementOf(arguments.rest->value)
                                 : kinds_.ElementOf(Contents(first.value));
    for (const Operand& operand : arguments.positional) {
      if (path == "itertools.chain")
        items = kinds_.Join(items, kinds_.ElementOf(Contents(operand.value)));
    }
    return {kinds_.IterableOf(items), AliasOfAll(arguments)};
  }
  if (path == "functools.partial" && !arguments.positional.empty())
    return {MakePartial(call, arguments)};
  if (path == "functools.reduce") {
    const Value item =
        kinds_.Join(kinds_.ElementOf(Contents(arguments.At(1).value)), arguments.At(2).value);
    const Operand step =
        Call(kNoNode, first.value, Arguments().WithFirst({item}).WithFirst({item}));
    // A walk along a dotted name ends at an attribute.
    const bool is_walk = (step.alias.same & Alias::kHeap) != 0;
    return {is_walk ? kinds_.Join(kinds_.lost, step.value) : kinds_.Join(item, step.value),
            step.alias};
  }
  if (path == "operator.attrgetter" && arguments.positional.size() == 1)
    return {kinds_.Symbol(Name("getattr"), kBuiltinName)};
  if (path.starts_with("random.") && !path.ends_with("choice") && !path.ends_with("sample")) {
    return {path == "random.randint" || path == "random.randrange" ? kinds_.integer : kinds_.real};
  }
  const std::string_view root = path.substr(0, path.find('.'));
  if (IsOneOf(root, {"os", "re", "sys", "time", "logging", "pathlib", "argparse", "json",
                     "datetime", "PIL", "io", "inspect", "warnings"})) {
    return {kinds_.foreign};
  }
  return CallUnknown(call, kinds_.lost, arguments);
}

std::optional<Operand> Evaluator::CallBuiltinMethod(NodeId call, Value one, const Alias& alias,
                                                    const Arguments& arguments) {
  const std::string_view name = tree_[tree_.child(call, 0)].name.text();
  const Value contents = Contents(one);
  if (kinds_.kind(contents) == ValueKind::kSequence)
    return CallListMethod(call, one, alias, arguments);
  if (kinds_.kind(contents) == ValueKind::kDict) return CallDictMethod(call, one, alias, arguments);
  if (one == kinds_.foreign) return Operand{name == "split" ? kinds_.ListOf(kinds_.string) : one};
  if (one == kinds_.string) {
    if (name.ends_with("split") || name.ends_with("partition") || name == "splitlines")
      return Operand{kinds_.ListOf(one)};
    if (name.ends_with("swith") || name.starts_with("is")) return Operand{kinds_.boolean};
    return Operand{name.ends_with("find") || name == "index" || name == "count" ? kinds_.integer
                                                                                : one};
  }
  if (kinds_.kind(one) == ValueKind::kArray) {
    if (name == "item") return Operand{kinds_.Join(kinds_.integer, kinds_.real)};
    if (name == "tolist") return Operand{kinds_.ListOf(kinds_.outside)};
    return Operand{IsNumpyReduction(name) ? CallNumpy(name, arguments.WithFirst({one})) : one};
  }
  if (kinds_.kind(one) != ValueKind::kUnknown) return std::nullopt;
  if (name == "append" || name == "extend")
    variables_.Hold(SlotOf(tree_.child(tree_.child(call, 0), 0)), AliasOfAll(arguments));
  if (name == "items") return Operand{kinds_.IterableOf(kinds_.PairOf(kinds_.outside, one)), alias};
  if (name == "values") return Operand{kinds_.IterableOf(one), alias};
  if (name == "get" || name == "pop" || name == "setdefault")
    return Operand{kinds_.Join(one, arguments.At(1).value), alias};
  if (name == "astype") return Operand{kinds_.array};
  return std::nullopt;
}

std::optional<Operand> Evaluator::CallListMethod(NodeId call, Value one, const Alias& alias,
                                                 const Arguments& arguments) {
  const NodeId receiver = tree_.child(tree_.child(call, 0), 0);
  const std::string_view name = tree_[tree_.child(call, 0)].name.text();
  const Value contents = Contents(one);
  const SequenceType type = kinds_.sequence(contents).type;
  const Operand added = arguments.At(name == "insert" ? 1 : 0);
  Value updated = kinds_.Repeated(type, kinds_.ElementOf(contents));
  Operand result{kinds_.kind(one) == ValueKind::kObject ? one : kinds_.none};
  if (name == "append" || name == "add") {
    updated = kinds_.Concatenated(type, contents, kinds_.SequenceOf(type, {&added.value, 1}));
  } else if (name == "extend") {
    updated = kinds_.Concatenated(type, contents, Contents(added.value));
  } else if (name == "insert") {
    updated = kinds_.Join(updated, kinds_.Repeated(type, kinds_.Shallow(added.value)));
  } else if (name == "pop") {
    result = {kinds_.parts(contents).empty() ? kinds_.outside : kinds_.ElementOf(contents), alias};
  } else if (name == "copy") {
    return Operand{one, alias};
  } else if (name == "index" || name == "count" || name == "numel") {
    return Operand{kinds_.integer};
  } else if (!IsOneOf(name, {"sort", "reverse", "remove", "clear"})) {
    return std::nullopt;
  }
  updated = WithContents(one, updated);
  const uint32_t slot = SlotOf(receiver);
  if (slot != Variables::kNoSlot) {
    updated = kinds_.Join(
        updated, kinds_.Select(variables_.value(slot), [&](Value other) { return other != one; }));
  }
  if (!kinds_.IsObject(one, kInstance) && !kinds_.IsObject(one, kSuper))
    Update(receiver, updated, added.alias);
  return result;
}

std::optional<Operand> Evaluator::CallDictMethod(NodeId call, Value one, const Alias& alias,
                                                 const Arguments& arguments) {
  const NodeId receiver = tree_.child(tree_.child(call, 0), 0);
  const std::string_view name = tree_[tree_.child(call, 0)].name.text();
  const Value held = kinds_.parts(Contents(one))[0];
  const Value item = held == Value::kNothing ? kinds_.outside : held;
  if (name == "items")
    return Operand{kinds_.IterableOf(kinds_.PairOf(kinds_.outside, item)), alias};
  if (name == "values") return Operand{kinds_.IterableOf(item), alias};
  if (name == "keys") return Operand{kinds_.IterableOf(kinds_.outside)};
  if (name == "copy") return Operand{one, alias};
  if (name == "get" || name == "pop")
    return Operand{kinds_.Join(item, arguments.positional.size() > 1 ? arguments.At(1).value
                                     : name == "get"                 ? kinds_.none
                                                                     : item),
                   alias};
  if (name != "update" && name != "setdefault") return std::nullopt;
  const Value added = name == "update" ? DictValues(CallBuiltin(call, "dict", arguments).value)
                                       : arguments.At(1).value;
  const uint32_t slot = SlotOf(receiver);
  const Value updated = WithContents(one, kinds_.DictOf(kinds_.Join(held, added)));
  Update(receiver,
         slot == Variables::kNoSlot ? updated : kinds_.Join(variables_.value(slot), updated),
         AliasOfAll(arguments));
  return Operand{name == "update" ? kinds_.none : kinds_.Join(held, added), alias};
}

}  // namespace sporeport::flow

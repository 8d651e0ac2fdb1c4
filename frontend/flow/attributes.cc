// The kinds of attributes.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/flow/annotations.h"
#include "frontend/flow/evaluator.h"
#include "frontend/flow/members.h"

namespace sporeport::flow {
namespace {

// A method is also looked up in this many subclasses, where it may be overridden.
constexpr size_t kMaxOverrides = 6;
// Among more classes than this, a store on an unknown object says little about any one of them.
constexpr size_t kManyClasses = 300;

bool IsWeightName(std::string_view name) {
  return name == "weight" || name == "bias" || name.starts_with("weight_") ||
         name.starts_with("bias_") || name.starts_with("in_proj_");
}

bool HasAttribute(std::string_view path, std::string_view attribute) {
  return absl::StrContains(absl::StrCat(path, "."), absl::StrCat(".", attribute, "."));
}

}  // namespace

Name ContentsField() {
  static const Name kName("<contents>");
  return kName;
}

Name ChildrenField() {
  static const Name kName("<children>");
  return kName;
}

Name AnyField() {
  static const Name kName("<any>");
  return kName;
}

Operand Evaluator::Attribute(NodeId node, const Operand& receiver, Name name) {
  if (receiver.value == Value::kNothing) return {};
  if (kinds_.kind(receiver.value) == ValueKind::kSymbol) {
    return {solver_.MemberOfSymbol(receiver.value, name, context_), {.same = Alias::kHeap}};
  }
  Operand result;
  Meaning meaning = MeaningOf(kinds_, index_, receiver.value, name, false);
  // On an unknown object, a name says little: but `shape` is a shape, and a weight's `data` a
  // tensor.
  const bool is_weight = tree_.kind(node) == python::Kind::kAttribute &&
                         IsWeightName(tree_[tree_.child(node, 0)].name.text());
  if (meaning.is_guessed && meaning.is_tensors &&
      (name == "shape" || name == "device" || is_weight)) {
    meaning = {.is_tensors = true};
  }
  const rules::Api* api = meaning.is_tensors   ? catalog_.TensorMember(name)
                          : meaning.is_modules ? catalog_.ModuleMember(name)
                                               : nullptr;
  if (api != nullptr && api->attribute != nullptr && !meaning.is_guessed) {
    const uint8_t dtypes = kinds_.DTypesOf(receiver.value);
    result.value = ResultOf(kinds_, *api->attribute, {dtypes, dtypes});
    if (name == "_modules") result.value = kinds_.DictOf(ChildrenOf(receiver.value));
    const Sharing sharing = name == "data" ? Sharing::kView : SharingOf(*api->attribute);
    result.alias =
        sharing == Sharing::kView ? ViewAt(node, receiver.alias) : Alias{.same = Alias::kHeap};
    if (!meaning.is_others) return result;
  }
  for (const Value one : kinds_.alternatives(receiver.value)) {
    if (one == kinds_.none && receiver.value != one) continue;
    // `f = f.func` would make a longer name in each round.
    const bool is_endless = kinds_.kind(one) == ValueKind::kSymbol &&
                            kinds_.traits(one) == kExternalName &&
                            HasAttribute(kinds_.name(one).text(), name.text());
    Merge(result, {is_endless ? kinds_.lost : OwnAttribute(one, name), {.same = Alias::kHeap}});
  }
  return result;
}

Value Evaluator::OwnAttribute(Value one, Name name) {
  const auto id = static_cast<ClassId>(kinds_.payload(one));
  switch (kinds_.kind(one)) {
    case ValueKind::kSymbol:
      return solver_.MemberOfSymbol(one, name, context_);
    case ValueKind::kClass: {
      const Member member = solver_.MemberOf(id, name);
      return kinds_.Join(ClassAttribute(id, name, one, member),
                         FieldOf(member, name, member.owner == kNoClass));
    }
    case ValueKind::kUnknown:
      return one;
    case ValueKind::kNone:
      return kinds_.outside;
    case ValueKind::kArray:
      return name == "shape"                    ? kinds_.shape
             : name == "size" || name == "ndim" ? kinds_.integer
             : name == "dtype"                  ? kinds_.foreign
                                                : one;
    case ValueKind::kSequence:
      // A field of a named tuple.
      if (name == "values" || name == "indices")
        return kinds_.Join(kinds_.sequence(one).At(name == "values" ? 0 : 1), kinds_.outside);
      return kinds_.Join(kinds_.ElementOf(one), kinds_.outside);
    case ValueKind::kDevice:
      return name == "type" ? kinds_.string : kinds_.outside;
    case ValueKind::kObject:
      break;
    default:
      return kinds_.lost;
  }

  if (kinds_.IsObject(one, kSuper)) {
    const Member member = solver_.MemberOf(id, name, true);
    return member.owner == kNoClass ? kinds_.lost
                                    : ClassAttribute(id, name, kinds_.parts(one)[0], member);
  }
  if (kinds_.IsObject(one, kPartial) && name == "func") return kinds_.parts(one)[0];
  if (kinds_.IsObject(one, kInstance)) {
    const Class& type = index_[id];
    const Member member = solver_.MemberOf(id, name);
    Value value =
        kinds_.Join(ClassAttribute(id, name, one, member),
                    FieldOf(member, name, !member.is_inherited && member.owner == kNoClass));
    if (!member.is_in_family) value = kinds_.Join(value, FieldOf(id, AnyField(), false));
    if (member.is_inherited)
      value = kinds_.Join(
          value,
          OwnAttribute(kinds_.Make(ValueKind::kObject, kRuleObject, type.rule_base->index), name));
    return value;
  }
  if (one == kinds_.foreign) return kinds_.outside;
  const rules::Definition* type = kinds_.RuleClassOf(one);
  if (const rules::Definition* property = type == nullptr ? nullptr : type->Method(name)) {
    return catalog_.tree(*property).group(property->node, 0).empty() ? kinds_.lost
                                                                     : ResultOf(kinds_, *property);
  }
  if (type != nullptr && !type->is_layer) return kinds_.lost;
  if (IsWeightName(name.text())) return kinds_.parameter;
  if (name.text().starts_with("running_")) return kinds_.tensor;
  // A child of a container, by its name.
  const Value contents = Contents(one);
  if (kinds_.kind(contents) == ValueKind::kDict)
    return kinds_.Join(kinds_.parts(contents)[0], kinds_.outside);
  if (kinds_.kind(contents) == ValueKind::kSequence)
    return kinds_.Join(kinds_.ElementOf(contents), kinds_.outside);
  return kinds_.outside;
}

Value Evaluator::ChildrenOf(Value module) {
  Value children = kinds_.any_module;
  for (const Value one : kinds_.alternatives(module)) {
    if (kinds_.IsObject(one, kInstance))
      children = kinds_.Join(
          children, FieldOf(static_cast<ClassId>(kinds_.payload(one)), ChildrenField(), false));
    const Value contents = Contents(one);
    if (contents != one) children = kinds_.Join(children, kinds_.JoinAll(kinds_.parts(contents)));
  }
  return children;
}

Value Evaluator::FieldOf(ClassId id, Name name, bool must_hold) {
  return FieldOf(solver_.MemberOf(id, name), name, must_hold);
}

Value Evaluator::FieldOf(const Member& member, Name name, bool must_hold) {
  const Value own = solver_.Read(CellKey::Field(member.keeper, name), context_, must_hold);
  const bool is_known =
      own != Value::kNothing || (member.owner != kNoClass && member.is_method_name);
  return (is_known && index_.classes().size() > kManyClasses) || name.text().starts_with('<')
             ? own
             : kinds_.Join(own, solver_.Read(CellKey::Field(kNoClass, name), context_, false));
}

Value Evaluator::ClassAttribute(ClassId id, Name name, Value instance, const Member& member) {
  if (!member.is_in_family) return Value::kNothing;
  const auto bound = [&](const Member& found, Value self) {
    // A name that is only annotated in the class has no value there.
    const Value value = solver_.Read(CellKey::Static(index_[found.owner].site.file, found.symbol),
                                     context_, found.is_method_name);
    if (value == Value::kNothing && !found.is_method_name) return FieldOf(found.owner, name, true);
    return BindMember(value, self, id);
  };
  Value value = member.owner == kNoClass ? Value::kNothing : bound(member, instance);
  // `self` may be of a subclass.
  const bool is_self =
      !member.is_super && id == function_.owner && kinds_.IsObject(instance, kInstance);
  if (!is_self || index_[id].subclasses.size() > kMaxOverrides) return value;
  for (const ClassId subclass : index_[id].subclasses) {
    const Value self = kinds_.Make(ValueKind::kObject, kInstance, subclass);
    const Member own = solver_.MemberOf(subclass, name);
    if (own.owner == subclass) value = kinds_.Join(value, bound(own, self));
  }
  return value;
}

Value Evaluator::BindMember(Value member, Value instance, ClassId id) {
  Value bound = Value::kNothing;
  for (Value one : kinds_.alternatives(member)) {
    if (kinds_.kind(one) == ValueKind::kClosure && kinds_.parts(one).empty()) {
      const Function::Binding binding = solver_.function(FunctionOf(kinds_, one)).binding;
      const bool is_on_class = kinds_.kind(instance) == ValueKind::kClass;
      const Value self = binding == Function::Binding::kClassMethod
                             ? kinds_.Make(ValueKind::kClass, 0, id)
                             : instance;
      if (binding == Function::Binding::kClassMethod ||
          (binding != Function::Binding::kPlain && !is_on_class)) {
        one = kinds_.Make(ValueKind::kClosure, 0, kinds_.payload(one), {&self, 1});
      }
      if (binding == Function::Binding::kProperty && !is_on_class) {
        const Site site = solver_.function(FunctionOf(kinds_, one)).site;
        const bool is_setter =
            ParametersOf(solver_.project().file(site.file).tree, site.node).size() > 1;
        one = is_setter ? Value::kNothing : CallClosure(one, {}).value;
      }
    }
    bound = kinds_.Join(bound, one);
  }
  return bound;
}

Value Evaluator::Contents(Value value) {
  if (!kinds_.MayBe(value, KindsOf(ValueKind::kObject))) return value;
  Value result = Value::kNothing;
  for (Value one : kinds_.alternatives(value)) {
    if (kinds_.IsObject(one, kSuper)) one = kinds_.parts(one)[0];
    if (kinds_.IsObject(one, kRuleObject) && !kinds_.parts(one).empty() &&
        kinds_.MayBe(kinds_.parts(one)[0], kContainerKinds)) {
      one = kinds_.parts(one)[0];
    } else if (kinds_.IsObject(one, kInstance)) {
      const auto id = static_cast<ClassId>(kinds_.payload(one));
      const Value empty = index_[id].rule_base == nullptr ? Value::kNothing
                                                          : ContentsFor(*index_[id].rule_base, {});
      const Value held = empty == Value::kNothing ? empty : FieldOf(id, ContentsField(), false);
      if (empty != Value::kNothing) one = held == Value::kNothing ? empty : held;
    }
    result = kinds_.Join(result, one);
  }
  return result;
}

Value Evaluator::WithContents(Value one, Value contents) {
  if (kinds_.IsObject(one, kSuper)) one = kinds_.parts(one)[0];
  if (contents == Value::kNothing || kinds_.kind(one) != ValueKind::kObject) return contents;
  if (kinds_.IsObject(one, kRuleObject)) {
    if (kinds_.Shallow(contents) != contents)
      contents = kinds_.kind(contents) == ValueKind::kDict ? kinds_.DictOf(kinds_.any_module)
                                                           : kinds_.ListOf(kinds_.any_module);
    return kinds_.Make(ValueKind::kObject, kRuleObject, kinds_.payload(one), {&contents, 1});
  }
  if (kinds_.IsObject(one, kInstance)) {
    const auto id = static_cast<ClassId>(kinds_.payload(one));
    solver_.Store(CellKey::Field(solver_.MemberOf(id, ContentsField()).keeper, ContentsField()),
                  contents);
  }
  return one;
}

}  // namespace sporeport::flow

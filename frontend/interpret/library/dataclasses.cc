// The module dataclasses.

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// The items of a Field. They are read for every field of every instance, so they are not in a dict.
enum Item : uint8_t {
  kName,
  kDefault,
  kFactory,
  kInit,
  kKeywordOnly,
  kCompare,
  kIsInitVar,
  kIsSet
};

constexpr int kMaxDepth = 100;

Name FieldsName() { return PY_NAME("__dataclass_fields__"); }
Ref Missing(Machine& m) { return Member(m, "dataclasses", PY_NAME("MISSING")); }
bool Is(const Object* field, Item item) { return field->items[item] == Ref::Bool(true); }

Object* NewField(Machine& m, const Args& args) {
  const Ref missing = Missing(m);
  const Ref fallback = args.Named("default").Or(missing);
  const Ref factory = args.Named("default_factory").Or(missing);
  const auto flag = [&](std::string_view name) {
    return Ref::Bool(FlagOr(m, args.Named(name), true).value_or(true));
  };
  const Refs items = {Ref::None(),
                      fallback,
                      factory == missing ? Ref::None() : factory,
                      flag("init"),
                      args.Named("kw_only").Or(Ref::None()),
                      flag("compare"),
                      Ref::Bool(false),
                      Ref::Bool(fallback != missing)};
  return m.New(MemberClass(m, "dataclasses", PY_NAME("Field")), items);
}

// Nothing unless the dict of fields is as it was made.
std::optional<std::vector<Object*>> FieldsIn(Ref table) {
  const Object* dict = As(table, Layout::kDict);
  if (dict == nullptr || dict->is_vague) return std::nullopt;
  std::vector<Object*> fields;
  fields.reserve(dict->entry_count());
  for (size_t i = 0; i < dict->entry_count(); ++i) {
    Object* field = dict->entry_value(i).object();
    if (!Slot(field, kIsSet).is_bool() || !Slot(field, kName).is_str()) return std::nullopt;
    fields.push_back(field);
  }
  return fields;
}

Ref TableOf(Machine& m, Ref value) {
  const Class* type =
      AsClass(value) != nullptr ? AsClass(value) : m.TypeOf(value.Or(Ref::Unknown()));
  return type == nullptr ? Ref::Unknown() : m.Lookup(type, FieldsName());
}

// Without the InitVars.
std::optional<std::vector<Object*>> FieldsOf(Machine& m, Ref value) {
  auto fields = FieldsIn(TableOf(m, value));
  if (fields) std::erase_if(*fields, [](const Object* field) { return Is(field, kIsInitVar); });
  return fields;
}

Ref ValueOf(Machine& m, Ref instance, const Object* field) {
  return m.GetAttr(instance, field->items[kName].name());
}

// Captures: the fields, and whether the class is frozen.
Ref Initialize(Machine& m, const Args& args) {
  const auto fields = FieldsIn(Slot(args.callee, 0));
  Object* self = args[0].object();
  if (!fields || self == nullptr) return m.CallUnknown(args);
  const bool is_frozen = Slot(args.callee, 1) == Ref::Bool(true);
  size_t next = 1;
  size_t keywords_used = 0;
  Refs passed_on = {self};
  for (const Object* field : *fields) {
    const Name name = field->items[kName].name();
    Ref value;
    if (Is(field, kInit)) {
      if (!Is(field, kKeywordOnly) && next < args.size()) {
        value = args[next++];
      } else if (const auto found = std::ranges::find(args.keywords, name, &Keyword::name);
                 found != args.keywords.end()) {
        value = found->value;
        ++keywords_used;
      }
    }
    if (value.is_absent() && Is(field, kIsSet)) value = field->items[kDefault];
    if (value.is_absent() && !field->items[kFactory].is_none()) {
      value = m.Call(field->items[kFactory], {});
    }
    if (value.is_absent() && Is(field, kInit)) {
      return m.Raise(m.types().type_error,
                     absl::StrCat(self->type->name, "() lacks the argument '", name, "'"));
    }
    if (value.is_absent()) continue;
    if (Is(field, kIsInitVar)) {
      passed_on.push_back(value);
    } else if (is_frozen) {
      m.SetAttrPlainly(self, name, value);
    } else {
      m.SetAttr(self, name, value);
    }
  }
  if (next < args.size() || keywords_used < args.keywords.size()) {
    return m.Raise(m.types().type_error,
                   absl::StrCat(self->type->name, "() got an argument that it does not take"));
  }
  const Ref hook = m.Lookup(self->type, PY_NAME("__post_init__"));
  if (!hook.is_absent()) m.Call(hook, Args{.positional = passed_on});
  return Ref::None();
}

Ref Equals(Machine& m, const Args& args) {
  const auto fields = FieldsOf(m, args[0]);
  if (!fields || args.size() != 2 || args[1].is_unknown()) return Ref::SomeBool();
  if (m.TypeOf(args[0]) != m.TypeOf(args[1])) return m.not_implemented();
  Truth same = Truth::kTrue;
  for (const Object* field : *fields) {
    if (same == Truth::kFalse || !Is(field, kCompare)) continue;
    same = And(same, m.Equal(ValueOf(m, args[0], field), ValueOf(m, args[1], field)));
  }
  return Ref::Bool(same);
}

// Whether an annotation's text is that marker, bare, qualified or with parameters.
bool IsMarked(Ref annotation, std::string_view marker) {
  if (!annotation.is_str()) return false;
  const std::string_view text = annotation.text();
  return text.substr(0, text.find_first_of("[")).ends_with(marker);
}

// Adds the fields that the class itself declares.
void DeclareFields(Machine& m, Class* type, std::span<const Keyword> annotations, bool keyword_only,
                   Object* table) {
  const Class* field_class = MemberClass(m, "dataclasses", PY_NAME("Field"));
  for (const auto& [name, annotation] : annotations) {
    keyword_only |= IsMarked(annotation, "KW_ONLY");
    if (IsMarked(annotation, "KW_ONLY") || IsMarked(annotation, "ClassVar")) continue;
    const Keyword given = {PY_NAME("default"), m.Lookup(type, name)};
    Object* field = given.value.object();
    if (field != nullptr && field->type == field_class && Slot(field, kIsSet).is_bool()) {
      field = m.Clone(field);
      m.DictPop(m.DictOf(type), Ref::Str(name));
      if (Is(field, kIsSet)) m.SetAttr(type, name, field->items[kDefault]);
    } else {
      field = NewField(m, {.keywords = {&given, 1}});
    }
    field->items[kName] = Ref::Str(name);
    field->items[kIsInitVar] = Ref::Bool(IsMarked(annotation, "InitVar"));
    if (field->items[kKeywordOnly].is_none()) field->items[kKeywordOnly] = Ref::Bool(keyword_only);
    m.DictSet(table, Ref::Str(name), field);
  }
}

Ref Decorate(Machine& m, Ref target, Ref settings) {
  Class* type = AsClass(target);
  const auto keywords = KeywordsOf(settings);
  if (type == nullptr || !keywords || type->has_unknown_base) return Ref::Unknown();
  const auto annotations = KeywordsOf(m.Field(type, PY_NAME("__annotations__")).Or(m.NewDict()));
  if (!annotations) return Ref::Unknown();
  const auto flag = [&](std::string_view name, bool fallback) {
    return FlagOr(m, Args{.keywords = *keywords}.Named(name), fallback).value_or(fallback);
  };
  Object* table = m.NewDict();
  for (size_t i = type->mro.size(); i > 1; --i) {
    const Ref inherited = m.Field(type->mro[i - 1], FieldsName());
    if (!inherited.is_absent()) m.DictUpdate(table, inherited);
  }
  DeclareFields(m, type, *annotations, flag("kw_only", false), table);
  m.SetAttr(type, FieldsName(), table);
  const auto offer = [&](std::string_view name, NativeFunction function) {
    if (!m.Field(type, Name(name)).is_absent()) return;
    m.SetAttr(type, Name(name),
              m.NewNative(name, function, {table, Ref::Bool(flag("frozen", false))}));
  };
  if (flag("init", true)) offer("__init__", Initialize);
  if (flag("eq", true)) offer("__eq__", Equals);
  if (flag("order", false)) {
    for (const std::string_view name : {"__lt__", "__le__", "__gt__", "__ge__"}) {
      offer(name, [](Machine&, const Args&) { return Ref::SomeBool(); });
    }
  }
  return type;
}

Ref Dataclass(Machine& m, const Args& args) {
  const Ref settings = DictOfKeywords(m, args.keywords);
  if (args[0].is_given()) return Decorate(m, args[0], settings);
  const NativeFunction decorate = [](Machine& m, const Args& args) {
    return Decorate(m, args[0], Slot(args.callee, 0));
  };
  return m.NewNative("dataclass", decorate, {settings});
}

Ref Replace(Machine& m, const Args& args) {
  const auto fields = FieldsOf(m, args[0]);
  if (!fields) return Ref::Unknown();
  std::vector<Keyword> keywords(args.keywords.begin(), args.keywords.end());
  for (const Object* field : *fields) {
    const Name name = field->items[kName].name();
    if (Is(field, kInit) && std::ranges::count(args.keywords, name, &Keyword::name) == 0) {
      keywords.push_back({name, ValueOf(m, args[0], field)});
    }
  }
  return m.Call(m.TypeOf(args[0]), Args{.keywords = keywords});
}

// Turns each dataclass within a value into a dict or a tuple, and copies the rest.
Ref Unfold(Machine& m, Ref value, bool as_dict, int depth) {
  if (value.is_unknown() || depth > kMaxDepth || !m.Spend()) return Ref::Unknown();
  Object* object = value.object();
  if (object == nullptr || object->layout == Layout::kClass) return value;
  if (const auto fields = FieldsOf(m, value)) {
    Object* result = as_dict ? m.NewDict() : m.NewTuple({});
    for (const Object* field : *fields) {
      const Ref item = Unfold(m, ValueOf(m, value, field), as_dict, depth + 1);
      if (as_dict) {
        m.DictSet(result, field->items[kName], item);
      } else {
        result->items.push_back(item);
      }
    }
    return result;
  }
  const size_t step = object->layout == Layout::kDict ? 2 : 1;
  if (step == 1 && AsSequence(value) == nullptr) {
    return m.Call(Member(m, "copy", PY_NAME("deepcopy")), {value});
  }
  Object* copy = m.Clone(object);
  for (size_t i = step - 1; i < copy->items.size(); i += step) {
    copy->items[i] = Unfold(m, copy->items[i], as_dict, depth + 1);
  }
  return copy;
}

template <bool kAsDict>
Ref Convert(Machine& m, const Args& args) {
  if (!args.keywords.empty() || !FieldsOf(m, args[0])) return Ref::Unknown();
  return Unfold(m, args[0], kAsDict, 0);
}

Ref Fields(Machine& m, const Args& args) {
  const auto fields = FieldsOf(m, args[0]);
  return fields ? m.NewTuple(Refs(fields->begin(), fields->end())) : Ref::Unknown();
}

Ref IsDataclass(Machine& m, const Args& args) {
  const Ref table = TableOf(m, args[0]);
  return table.is_unknown() ? Ref::SomeBool() : Ref::Bool(!table.is_absent());
}

template <Item kItem>
Ref ReadItem(Machine&, const Args& args) {
  return Slot(args[0].object(), kItem);
}

void FillDataclasses(Machine& m, Object* module) {
  Class* field = DefineClass(m, module, "Field");
  m.DefineProperty(field, "name", ReadItem<kName>);
  m.DefineProperty(field, "default", ReadItem<kDefault>);
  m.DefineProperty(field, "init", ReadItem<kInit>);
  m.Define(module, "MISSING", m.New(m.NewClass("_MISSING_TYPE")));
  m.Define(module,
           {{"asdict", Convert<true>},
            {"astuple", Convert<false>},
            {"dataclass", Dataclass},
            {"field", [](Machine& m, const Args& args) -> Ref { return NewField(m, args); }},
            {"fields", Fields},
            {"is_dataclass", IsDataclass},
            {"replace", Replace}});
}

}  // namespace

void AddDataclasses(Machine& m) { m.AddModule("dataclasses", FillDataclasses); }

}  // namespace sporeport::interpret::library

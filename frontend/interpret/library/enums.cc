// The module enum, without flags.

#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

// A class has a dict of its members by name, aliases included, and a list of them without.
Ref ByName(Machine& m, Ref type) { return m.GetAttr(type, PY_NAME("__members__")); }
Ref Distinct(Machine& m, Ref type) { return m.GetAttr(type, PY_NAME("_member_list_")); }

bool IsMember(Machine& m, const Keyword& entry) {
  const std::string_view name = entry.name.text();
  if (name.starts_with("__") || (name.starts_with('_') && name.ends_with('_'))) return false;
  const Object* object = entry.value.object();
  if (object == nullptr) return true;
  for (const Layout layout :
       {Layout::kFunction, Layout::kProperty, Layout::kStaticMethod, Layout::kClassMethod}) {
    if (object->layout == layout) return false;
  }
  return m.Lookup(object->type, PY_NAME("__get__")).is_absent();
}

// Absent if no member has that value.
Ref FindByValue(Machine& m, Ref type, Ref value) {
  const Object* members = AsSequence(Distinct(m, type));
  if (members == nullptr) return Ref::Unknown();
  for (const Ref member : Refs(members->items)) {
    const Truth same =
        member == value ? Truth::kTrue : m.Equal(m.GetAttr(member, PY_NAME("_value_")), value);
    if (same != Truth::kFalse) return same == Truth::kTrue ? member : Ref::Unknown();
  }
  return {};
}

Ref NewMember(Machine& m, Class* type, Name name, Ref value) {
  const Object* tuple = As(value, Layout::kTuple);
  const Refs arguments = tuple != nullptr ? tuple->items : Refs{value};
  const Args args = {.positional = arguments};
  Ref create = m.Lookup(type, PY_NAME("__new__"));
  if (const Object* wrapped = As(create, Layout::kStaticMethod)) create = wrapped->items[0];
  const bool is_plain =
      type->instance_layout == Layout::kInstance && As(create, Layout::kFunction) == nullptr;
  Object* member = is_plain ? m.New(type) : m.CallWithReceiver(create, type, args).object();
  if (member == nullptr) return Ref::Unknown();
  if (m.Field(member, PY_NAME("_value_")).is_absent()) {
    m.SetField(member, PY_NAME("_value_"),
               member->layout == Layout::kBoxed ? Unbox(member) : value);
  }
  m.SetField(member, PY_NAME("_name_"), Ref::Str(name));
  const Ref initialize = m.Lookup(type, PY_NAME("__init__"));
  if (As(initialize, Layout::kFunction) != nullptr) m.CallWithReceiver(initialize, member, args);
  m.SetField(member, PY_NAME("name"), Ref::Str(name));
  m.SetField(member, PY_NAME("value"), m.Field(member, PY_NAME("_value_")));
  return member;
}

Ref NextValue(Machine& m, Class* type, Name name, Ref last, int64_t count) {
  const Ref generate = m.FindAttr(type, PY_NAME("_generate_next_value_"));
  if (generate.is_absent())
    return last.is_int() ? m.Binary(Op::kAdd, last, Ref::Int(1)) : Ref::Unknown();
  return m.Call(generate,
                {Ref::Str(name), Ref::Int(1), Ref::Int(count), m.NewVague(m.types().list)});
}

Ref DeclareEnum(Machine& m, const Args& args) {
  const auto entries = KeywordsOf(args[3]);
  const Object* bases = AsSequence(args[2]);
  if (AsClass(args[0]) == nullptr || !args[1].is_str() || !entries || bases == nullptr) {
    return Ref::Unknown();
  }
  Class* type = AsClass(m.BuildClass(AsClass(args[0]), args[1].name(), bases->items,
                                     args[3].object(), args.keywords));
  if (type == nullptr) return Ref::Unknown();
  Object* by_name = m.NewDict();
  Object* distinct = m.NewList();
  m.SetAttr(type, PY_NAME("__members__"), by_name);
  m.SetAttr(type, PY_NAME("_member_list_"), distinct);
  const Class* automatic = MemberClass(m, "enum", PY_NAME("auto"));
  Ref last = Ref::Int(0);
  for (const Keyword& entry : *entries) {
    if (!IsMember(m, entry)) continue;
    Object* marker = entry.value.object();
    if (marker != nullptr && marker->type == automatic) {
      if (m.Field(marker, PY_NAME("value")).is_absent()) {
        m.SetField(marker, PY_NAME("value"),
                   NextValue(m, type, entry.name, last, std::ssize(distinct->items)));
      }
      last = m.Field(marker, PY_NAME("value"));
    } else {
      last = entry.value;
    }
    Ref member = FindByValue(m, type, last);
    if (!member.is_object()) {
      member = NewMember(m, type, entry.name, last);
      m.Append(distinct, member);
    }
    m.DictSet(by_name, Ref::Str(entry.name), member);
    m.SetAttr(type, entry.name, member);
  }
  return type;
}

Ref CallEnum(Machine& m, const Args& args) {
  if (args.size() != 2 || !args.keywords.empty()) return Ref::Unknown();
  if (const Ref member = FindByValue(m, args[0], args[1]); !member.is_absent()) return member;
  const Ref fallback = m.FindAttr(args[0], PY_NAME("_missing_"));
  const Ref member = fallback.is_absent() ? Ref::None() : m.Call(fallback, {args[1]});
  return member.is_none() ? m.Raise(m.types().value_error, "no member has that value") : member;
}

Ref Contains(Machine& m, const Args& args) {
  const Ref member = FindByValue(m, args[0], args[1].Or(Ref::Unknown()));
  return member.is_unknown() ? Ref::SomeBool() : Ref::Bool(!member.is_absent());
}

Ref MemberText(Machine& m, const Args& args) {
  const Object* member = args[0].object();
  const Ref name = member == nullptr ? Ref() : m.Field(member, PY_NAME("_name_"));
  return name.is_str() ? Ref::Str(absl::StrCat(member->type->name, ".", name.text()))
                       : Ref::SomeStr();
}

void FillEnum(Machine& m, Object* module) {
  const Types& types = m.types();
  Class* meta = DefineClass(m, module, "EnumMeta", {types.type});
  m.Define(module, "EnumType", meta);
  m.Define(
      meta,
      {{"__new__", DeclareEnum},
       {"__call__", CallEnum},
       {"__contains__", Contains},
       {"__bool__", [](Machine&, const Args&) { return Ref::Bool(true); }},
       {"__iter__", [](Machine& m, const Args& args) { return m.Iterate(Distinct(m, args[0])); }},
       {"__len__", [](Machine& m, const Args& args) { return m.Length(Distinct(m, args[0])); }},
       {"__getitem__", [](Machine& m, const Args& args) {
          return m.GetItem(ByName(m, args[0]), args[1].Or(Ref::Unknown()));
        }}});
  Class* base = DefineClass(m, module, "Enum");
  base->type = meta;
  m.Define(base,
           {{"__str__", MemberText}, {"__copy__", FirstArgument}, {"__deepcopy__", FirstArgument}});
  const auto define_mixed = [&](std::string_view name, Class* mixin) {
    Class* type = DefineClass(m, module, name, {mixin, base});
    type->type = meta;
    m.Define(type,
             {{"__str__", [](Machine& m, const Args& args) { return m.Str(Unbox(args[0])); }}});
    return type;
  };
  define_mixed("IntEnum", types.integer);
  m.Define(define_mixed("StrEnum", types.str),
           {{"_generate_next_value_", [](Machine& m, const Args& args) {
               return m.CallMethod(args[0], PY_NAME("lower"));
             }}});
  DefineClass(m, module, "auto");
  m.Define(module, {{"unique", FirstArgument}});
}

}  // namespace

void AddEnum(Machine& m) { m.AddModule("enum", FillEnum); }

}  // namespace sporeport::interpret::library

#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref CallOnReceiver(Machine& m, const Args& args) {
  const Class* owner = AsClass(Slot(args.callee, 0));
  Object* self = args[0].object();
  if (owner == nullptr || self == nullptr) return m.CallUnknown(args);
  const bool fits = owner->instance_layout == Layout::kInstance
                        ? self->type->DerivesFrom(owner)
                        : self->layout == owner->instance_layout;
  return fits ? RowOf<Method>(args).function(m, self, args.Drop(1)) : m.CallUnknown(args);
}

}  // namespace

void DefineMethods(Machine& m, Class* owner, std::span<const Method> methods) {
  for (const Method& method : methods) {
    m.Define(owner, method.name, m.NewNative(method.name, CallOnReceiver, {owner}, &method));
  }
}

void DefineClassMethod(Machine& m, Class* owner, std::string_view name, NativeFunction function) {
  const Ref native = m.NewNative(name, function);
  m.Define(owner, name, m.New(m.types().class_method, {&native, 1}));
}

void DefineAll(Machine& m, Object* owner, std::initializer_list<std::string_view> names,
               NativeFunction function) {
  for (const std::string_view name : names) m.Define(owner, name, m.NewNative(name, function));
}

Class* DefineClass(Machine& m, Object* module, std::string_view name,
                   std::initializer_list<Class*> bases) {
  Class* type = m.NewClass(name, bases);
  m.Define(module, name, type);
  return type;
}

void Reexport(Machine& m, Object* module, std::string_view from,
              std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) m.Define(module, name, Member(m, from, Name(name)));
}

Ref Member(Machine& m, std::string_view module, Name name) {
  const Object* owner = m.Import(module).object();
  return owner == nullptr ? Ref::Unknown() : m.Field(owner, name).Or(Ref::Unknown());
}

Class* MemberClass(Machine& m, std::string_view module, Name name) {
  Class* type = AsClass(Member(m, module, name));
  return type == nullptr ? m.types().object : type;
}

Object* NewInstance(Machine& m, Class* type, std::initializer_list<Keyword> fields) {
  Object* instance = m.New(type);
  for (const Keyword& field : fields) m.SetField(instance, field.name, field.value);
  return instance;
}

Ref Slot(const Object* object, size_t index) {
  const bool is_kept = object != nullptr && !object->is_vague && index < object->items.size();
  return is_kept ? object->items[index] : Ref::Unknown();
}

Ref NewEmpty(Machine& m, const Args& args) {
  Class* type = AsClass(args[0]);
  return type == nullptr ? Ref::Unknown() : m.New(type);
}

Ref Box(Machine& m, Ref type, Ref value) {
  Class* made = AsClass(type);
  if (made == nullptr || value.is_unknown()) return Ref::Unknown();
  const Types& types = m.types();
  if (made == types.integer || made == types.floating || made == types.str) return value;
  return m.New(made, {&value, 1});
}

Ref Ignore(Machine&, const Args&) { return Ref::None(); }
Ref FirstArgument(Machine&, const Args& args) { return args[0].Or(Ref::Unknown()); }
Ref IdleDecorator(Machine& m, const Args&) { return m.NewNative("decorate", FirstArgument); }

std::optional<int64_t> IntOr(Ref value, int64_t fallback) {
  if (!value.is_given()) return fallback;
  value = Unbox(value);
  return value.is_int() ? std::optional(value.integer()) : std::nullopt;
}

std::optional<bool> FlagOr(Machine& m, Ref value, bool fallback) {
  if (value.is_absent()) return fallback;
  const Truth truth = m.Test(value);
  return truth == Truth::kMaybe ? std::nullopt : std::optional(truth == Truth::kTrue);
}

Truth And(Truth a, Truth b) {
  if (a == Truth::kFalse || b == Truth::kFalse) return Truth::kFalse;
  return a == b ? a : Truth::kMaybe;
}

Truth Either(Truth a, Truth b) { return Not(And(Not(a), Not(b))); }

Truth Supports(Machine& m, const Class* type, Name method) {
  if (type == nullptr) return Truth::kMaybe;
  const Ref found = m.Lookup(type, method);
  if (found.is_absent() && type->has_unknown_base) return Truth::kMaybe;
  return TruthOf(found.is_given());
}

std::optional<std::vector<Keyword>> KeywordsOf(Ref dict) {
  const Object* entries = As(dict, Layout::kDict);
  if (entries == nullptr || entries->is_vague) return std::nullopt;
  std::vector<Keyword> keywords;
  keywords.reserve(entries->entry_count());
  for (size_t i = 0; i < entries->entry_count(); ++i) {
    if (!entries->key(i).is_str()) return std::nullopt;
    keywords.push_back({entries->key(i).name(), entries->entry_value(i)});
  }
  return keywords;
}

Object* DictOfKeywords(Machine& m, std::span<const Keyword> keywords) {
  Object* dict = m.NewDict();
  for (const Keyword& keyword : keywords) m.DictSet(dict, Ref::Str(keyword.name), keyword.value);
  return dict;
}

}  // namespace sporeport::interpret::library

// The built-in functions that look at objects, and those that reduce an iterable.

#include <algorithm>
#include <optional>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref GetAttribute(Machine& m, const Args& args) {
  const Ref name = Unbox(args[1]);
  if (!name.is_str()) return Ref::Unknown();
  return args.size() > 2 ? m.FindAttr(args[0], name.name()).Or(args[2])
                         : m.GetAttr(args[0], name.name());
}

Ref HasAttribute(Machine& m, const Args& args) {
  const Ref name = Unbox(args[1]);
  if (!name.is_str()) return Ref::SomeBool();
  const Ref found = m.FindAttr(args[0], name.name());
  if (!found.is_unknown()) return Ref::Bool(!found.is_absent());
  const Object* owner = args[0].object();
  const bool is_stored = owner != nullptr && owner->dict != nullptr && !owner->dict->is_vague &&
                         !m.Field(owner, name.name()).is_absent();
  return is_stored ? Ref::Bool(true) : Ref::SomeBool();
}

// `setattr`, or `delattr` if there is no value.
Ref ChangeAttribute(Machine& m, const Args& args) {
  const Ref name = Unbox(args[1]);
  if (!name.is_str()) return m.CallUnknown(args);
  if (args.size() > 2) {
    m.SetAttr(args[0], name.name(), args[2]);
  } else {
    m.DelAttr(args[0], name.name());
  }
  return Ref::None();
}

Ref IsCallable(Machine& m, const Args& args) {
  if (const Object* object = args[0].object()) {
    for (const Layout layout : {Layout::kFunction, Layout::kNative, Layout::kMethod, Layout::kClass,
                                Layout::kStaticMethod}) {
      if (object->layout == layout) return Ref::Bool(true);
    }
  }
  return Ref::Bool(Supports(m, m.TypeOf(args[0]), PY_NAME("__call__")));
}

Ref Variables(Machine& m, const Args& args) {
  return args.size() == 0 ? m.CurrentLocals() : m.GetAttr(args[0], PY_NAME("__dict__"));
}

// The names that a native class or module lacks would be missing, so the list stays open.
// A vague set in place of the list, since that can still say that a name is in it.
Ref Names(Machine& m, const Args& args) {
  Object* names = m.NewVague(m.types().set);
  const Object* members =
      args[0].is_object() ? As(m.FindAttr(args[0], PY_NAME("__dict__")), Layout::kDict) : nullptr;
  for (size_t i = 0; members != nullptr && i < members->entry_count(); ++i) {
    if (!members->entry_value(i).is_unknown()) m.DictSet(names, members->key(i));
  }
  return names;
}

Ref Evaluate(Machine& m, const Args& args) {
  if (args[0].is_str() && args.size() == 1) return m.Evaluate(args[0].text());
  return m.Lose("the expression that eval is given is not known");
}

Ref Execute(Machine& m, const Args&) {
  m.Escape(m.CurrentLocals());
  m.MakeVague(m.DictOf(m.CurrentModule()));
  m.Lose("exec is not followed");
  return Ref::None();
}

// Equal only for the same object, which is all that a program can rely on.
Ref Identity(Machine&, const Args& args) {
  return args[0].is_object() ? Ref::Int(args[0].bits()) : Ref::SomeInt();
}

// `any` stops at kTrue, and `all` at kFalse.
template <Truth kStop>
Ref Quantify(Machine& m, const Args& args) {
  const Ref iterator = m.Iterate(args[0]);
  Truth result = Not(kStop);
  for (Step step = m.Next(iterator); !step.is_done(); step = m.Next(iterator)) {
    if (step.is_vague() || !m.Spend()) return Ref::SomeBool();
    const Truth truth = m.Test(step.item);
    if (truth == kStop) return Ref::Bool(kStop);
    if (truth == Truth::kMaybe) result = truth;
  }
  return Ref::Bool(result);
}

template <Op kOp>
Ref Select(Machine& m, const Args& args) {
  const std::optional<Refs> items =
      args.size() == 1 ? m.Items(args[0]) : Refs(args.positional.begin(), args.positional.end());
  if (!items) return Ref::Unknown();
  if (items->empty()) {
    const Ref fallback = args.Named("default");
    return fallback.is_absent() ? m.Raise(m.types().value_error, "iterable argument is empty")
                                : fallback;
  }
  const Ref key = args.Named("key");
  Ref best = items->front();
  Ref best_key = key.is_given() ? m.Call(key, {best}) : Ref();
  for (const Ref item : std::span(*items).subspan(1)) {
    if (!key.is_given()) {
      best = Extreme(m, kOp, best, item);
      continue;
    }
    const Ref item_key = m.Call(key, {item});
    const Truth wins = m.Test(m.Compare(kOp, item_key, best_key));
    if (wins == Truth::kMaybe) return m.OneOf(*items);
    if (wins == Truth::kTrue) {
      best = item;
      best_key = item_key;
    }
  }
  return best;
}

Ref Next(Machine& m, const Args& args) {
  const Step step = m.Next(args[0]);
  if (step.is_item()) return step.item;
  if (step.is_vague() || m.raising()) return Ref::Unknown();
  return args.size() > 1 ? args[1] : m.Raise(m.types().stop_iteration, "");
}

Ref Format(Machine& m, const Args& args) {
  const Ref specification = args[1].Or(Ref::Str(Name()));
  return specification.is_str() ? m.Format(args[0], specification.text()) : Ref::SomeStr();
}

// The machine's operations take no absent operand.
template <size_t kCount, NativeFunction kFunction>
Ref Needs(Machine& m, const Args& args) {
  return args.size() < kCount ? Ref::Unknown() : kFunction(m, args);
}

template <Ref (Machine::*kOperation)(Ref)>
Ref Forward(Machine& m, const Args& args) {
  return args.size() == 1 ? (m.*kOperation)(args[0]) : Ref::Unknown();
}

template <Truth (Machine::*kQuestion)(Ref, Ref)>
Ref Ask(Machine& m, const Args& args) {
  return args.size() == 2 ? Ref::Bool((m.*kQuestion)(args[0], args[1])) : Ref::SomeBool();
}

Ref Sum(Machine& m, const Args& args) {
  return Fold(m, Op::kAdd, args.Get(1, "start").Or(Ref::Int(0)), args[0]);
}

}  // namespace

Ref Extreme(Machine& m, Op op, Ref a, Ref b) {
  if (a.is_any_int() && b.is_any_int() && (a.is_vague() || b.is_vague())) {
    return m.FromDim(op == Op::kGt ? Max(m.ToDim(a), m.ToDim(b)) : Min(m.ToDim(a), m.ToDim(b)));
  }
  const Truth wins = m.Test(m.Compare(op, b, a));
  if (wins == Truth::kMaybe) return m.Join(a, b);
  return wins == Truth::kTrue ? b : a;
}

Ref Fold(Machine& m, Op op, Ref start, Ref iterable) {
  const std::optional<Refs> items = m.Items(iterable);
  if (!items) return Ref::Unknown();
  for (const Ref item : *items) start = m.Binary(op, start, item);
  return start;
}

void DefineBuiltins(Machine& m) {
  m.Define(
      m.builtins(),
      {
          {"all", Needs<1, Quantify<Truth::kFalse>>},
          {"any", Needs<1, Quantify<Truth::kTrue>>},
          {"callable", Needs<1, IsCallable>},
          {"delattr", ChangeAttribute},
          {"dir", Names},
          {"eval", Evaluate},
          {"exec", Execute},
          {"format", Format},
          {"getattr", GetAttribute},
          {"globals", [](Machine& m, const Args&) -> Ref { return m.DictOf(m.CurrentModule()); }},
          {"hasattr", HasAttribute},
          {"hash", [](Machine&, const Args&) { return Ref::SomeInt(); }},
          {"id", Identity},
          {"input", [](Machine&, const Args&) { return Ref::SomeStr(); }},
          {"isinstance", Ask<&Machine::IsInstance>},
          {"issubclass", Ask<&Machine::IsSubclass>},
          {"iter", Forward<&Machine::Iterate>},
          {"len", Forward<&Machine::Length>},
          {"locals", Variables},
          {"max", Select<Op::kGt>},
          {"min", Select<Op::kLt>},
          {"next", Needs<1, Next>},
          {"print", Ignore},
          {"repr", Forward<&Machine::Repr>},
          {"setattr", ChangeAttribute},
          {"sum", Needs<1, Sum>},
          {"vars", Variables},
      });
  DefineAll(m, m.builtins(), {"exit", "quit"},
            [](Machine& m, const Args&) { return m.Raise(m.Call(m.Builtin("SystemExit"), {})); });
  // These change none of their arguments.
  DefineAll(m, m.builtins(),
            {"__import__", "aiter", "anext", "ascii", "bin", "breakpoint", "compile", "help", "hex",
             "oct", "open"},
            [](Machine&, const Args&) { return Ref::Unknown(); });
  for (const std::string_view name : {"bytearray", "complex", "memoryview"}) {
    m.Define(DefineClass(m, m.builtins(), name),
             {{"__new__", [](Machine&, const Args&) { return Ref::Unknown(); }}});
  }
}

}  // namespace sporeport::interpret::library

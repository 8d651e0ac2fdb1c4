// The module functools.

#include <algorithm>
#include <optional>
#include <vector>

#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

Ref InitPartial(Machine& m, Object* self, const Args& args) {
  m.SetField(self, PY_NAME("func"), args[0].Or(Ref::Unknown()));
  m.SetField(self, PY_NAME("args"), m.NewTuple(args.Drop(1).positional));
  m.SetField(self, PY_NAME("keywords"), DictOfKeywords(m, args.keywords));
  // A partial of a partial is flattened.
  Object* inner = args[0].object();
  if (inner == nullptr || inner->type != self->type || !self->type->is_library) return Ref::None();
  m.SetField(self, PY_NAME("func"), m.GetAttr(inner, PY_NAME("func")));
  for (const auto& [name, op] :
       {std::pair(PY_NAME("args"), Op::kAdd), {PY_NAME("keywords"), Op::kBitOr}}) {
    m.SetField(self, name, m.Binary(op, m.GetAttr(inner, name), m.Field(self, name)));
  }
  return Ref::None();
}

// Calls a partial's function with `leading`, its own arguments and then the rest of `args`.
Ref Complete(Machine& m, Object* partial, size_t leading, const Args& args) {
  const Object* bound = AsSequence(m.GetAttr(partial, PY_NAME("args")));
  std::optional<std::vector<Keyword>> keywords =
      KeywordsOf(m.GetAttr(partial, PY_NAME("keywords")));
  if (bound == nullptr || !keywords) return m.CallUnknown(args);
  Refs positional(args.positional.begin(), args.positional.end());
  positional.insert(positional.begin() + std::min(leading, positional.size()), bound->items.begin(),
                    bound->items.end());
  for (const Keyword& keyword : args.keywords) {
    const auto same = std::ranges::find(*keywords, keyword.name, &Keyword::name);
    if (same == keywords->end()) {
      keywords->push_back(keyword);
    } else {
      *same = keyword;
    }
  }
  return m.Call(m.GetAttr(partial, PY_NAME("func")), Args{positional, *keywords});
}

constexpr Method kPartialMethods[] = {
    {"__init__", InitPartial},
    {"__call__",
     [](Machine& m, Object* self, const Args& args) { return Complete(m, self, 0, args); }},
};

Ref PartialMethod(Machine& m, const Args& args) {
  const NativeFunction call = [](Machine& m, const Args& args) {
    Object* partial = Slot(args.callee, 0).object();
    return partial == nullptr ? m.CallUnknown(args) : Complete(m, partial, 1, args);
  };
  return m.NewNative("partialmethod", call,
                     {m.Call(Member(m, "functools", PY_NAME("partial")), args)});
}

Ref Reduce(Machine& m, const Args& args) {
  std::optional<Refs> items = m.Items(args[1].Or(Ref::Unknown()));
  if (!items) return m.CallUnknown(args);
  if (const Ref start = args.Get(2, "initial"); !start.is_absent()) {
    items->insert(items->begin(), start);
  }
  if (items->empty()) return m.Raise(m.types().type_error, "reduce() of an empty iterable");
  Ref result = items->front();
  for (const Ref item : std::span(*items).subspan(1)) result = m.Call(args[0], {result, item});
  return result;
}

Ref Wraps(Machine& m, const Args& args) {
  const NativeFunction decorate = [](Machine& m, const Args& args) {
    return Wrap(m, args[0].Or(Ref::Unknown()), Slot(args.callee, 0));
  };
  return m.NewNative("wraps", decorate, {args.Get(0, "wrapped").Or(Ref::Unknown())});
}

// Only a result whose identity matters is kept: a write would keep the calling layer out of the
// context cache. Captures: the function, the results.
Ref CallMemoized(Machine& m, const Args& args) {
  Object* results = As(Slot(args.callee, 1), Layout::kDict);
  if (results == nullptr) return m.CallUnknown(args);
  Refs parts(args.positional.begin(), args.positional.end());
  for (const Keyword& keyword : args.keywords) {
    parts.insert(parts.end(), {m.ellipsis(), Ref::Str(keyword.name), keyword.value});
  }
  const bool has_key = std::ranges::none_of(parts, &Ref::is_vague);
  if (has_key && !results->items.empty()) {
    if (const Ref kept = m.DictGet(results, m.NewTuple(parts)); kept.is_object()) return kept;
  }
  const Ref result = m.Call(Slot(args.callee, 0), args);
  const Object* made = result.object();
  if (has_key && made != nullptr && !m.raising() && made->layout != Layout::kTensor &&
      made->layout != Layout::kTuple && made->type != m.types().frozenset) {
    m.DictSet(results, m.NewTuple(parts), result);
  }
  return result;
}

Ref Memoize(Machine& m, const Args& args) {
  const Ref function = args[0].Or(Ref::Unknown());
  Native* wrapper = m.NewNative("cached", CallMemoized, {function, m.NewDict()});
  DefineAll(m, wrapper, {"cache_clear", "cache_info"}, Ignore);
  return Wrap(m, wrapper, function);
}

Ref MemoizeSome(Machine& m, const Args& args) {
  return args[0].is_object() ? Memoize(m, args) : m.NewNative("lru_cache", Memoize);
}

constexpr Method kCachedPropertyMethods[] = {
    {"__init__",
     [](Machine& m, Object* self, const Args& args) {
       m.SetField(self, PY_NAME("func"), args[0].Or(Ref::Unknown()));
       return Ref::None();
     }},
    {"__set_name__",
     [](Machine& m, Object* self, const Args& args) {
       m.SetField(self, PY_NAME("attrname"), args[1].Or(Ref::Unknown()));
       return Ref::None();
     }},
    {"__get__",
     [](Machine& m, Object* self, const Args& args) -> Ref {
       if (!args[0].is_given()) return self;
       const Ref value = m.Call(m.GetAttr(self, PY_NAME("func")), {args[0]});
       const Ref name = m.Field(self, PY_NAME("attrname"));
       if (name.is_str() && args[0].is_object() && !m.raising()) {
         m.SetField(args[0].object(), name.name(), value);
       }
       return value;
     }},
};

void FillFunctools(Machine& m, Object* module) {
  DefineMethods(m, DefineClass(m, module, "partial"), kPartialMethods);
  DefineMethods(m, DefineClass(m, module, "cached_property"), kCachedPropertyMethods);
  m.Define(module, {{"cache", Memoize},
                    {"lru_cache", MemoizeSome},
                    {"partialmethod", PartialMethod},
                    {"reduce", Reduce},
                    {"update_wrapper",
                     [](Machine& m, const Args& args) {
                       return Wrap(m, args.Get(0, "wrapper").Or(Ref::Unknown()),
                                   args.Get(1, "wrapped").Or(Ref::Unknown()));
                     }},
                    {"wraps", Wraps}});
}

}  // namespace

Ref Wrap(Machine& m, Ref wrapper, Ref wrapped) {
  Object* object = wrapper.object();
  if (object == nullptr) return wrapper;
  if (const Object* function = As(wrapped, Layout::kFunction); function && function->dict) {
    m.DictUpdate(m.DictOf(object), function->dict);
  }
  for (const Name name : {PY_NAME("__module__"), PY_NAME("__name__"), PY_NAME("__qualname__")}) {
    if (const Ref value = m.FindAttr(wrapped, name); !value.is_absent()) {
      m.SetAttrPlainly(object, name, value);
    }
  }
  m.SetField(object, PY_NAME("__wrapped__"), wrapped);
  return wrapper;
}

void AddFunctools(Machine& m) { m.AddModule("functools", FillFunctools); }

}  // namespace sporeport::interpret::library

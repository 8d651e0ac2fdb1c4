// The module copy.

#include "absl/container/flat_hash_map.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

constexpr int kMaxDepth = 400;

// Null for what a copy leaves as it is.
Object* Copyable(Ref value) {
  Object* object = value.object();
  if (object == nullptr) return nullptr;
  switch (object->layout) {
    case Layout::kInstance:
      // Those of the library that hold nothing are singletons: dtypes, `...`, sentinels.
      return object->type->is_library && object->dict == nullptr ? nullptr : object;
    case Layout::kTuple:
    case Layout::kList:
    case Layout::kDict:
    case Layout::kSet:
    case Layout::kTensor:
      return object;
    default:
      return nullptr;
  }
}

bool Has(Machine& m, const Object* object, Name method) {
  return m.Lookup(object->type, method).is_given();
}

Ref Copy(Machine& m, const Args& args) {
  Object* object = Copyable(args[0]);
  if (object == nullptr) return args[0].Or(Ref::Unknown());
  return Has(m, object, PY_NAME("__copy__")) ? m.CallMethod(object, PY_NAME("__copy__"))
                                             : m.Clone(object);
}

class DeepCopier {
 public:
  explicit DeepCopier(Machine& m) : m_(m) {}

  Ref Copy(Ref value, int depth) {
    if (const Object* choices = value.alternatives(); choices != nullptr && depth <= kMaxDepth) {
      Refs copies;
      for (const Ref choice : choices->items) copies.push_back(Copy(choice, depth + 1));
      return m_.OneOf(copies);
    }
    if (value.is_unknown() || depth > kMaxDepth) return Ref::Unknown();
    if (const Object* method = As(value, Layout::kMethod)) {
      return m_.NewMethod(method->items[0], Copy(method->items[1], depth + 1));
    }
    Object* object = Copyable(value);
    if (object == nullptr) return value;
    if (const auto done = copies_.find(object); done != copies_.end()) return done->second;
    if (!m_.Spend()) return Ref::Unknown();
    if (Has(m_, object, PY_NAME("__deepcopy__"))) {
      const Ref copy = m_.CallMethod(object, PY_NAME("__deepcopy__"), {m_.NewDict()});
      return copies_[object] = copy;
    }
    Object* copy = m_.Clone(object);
    copies_[object] = copy;
    CopyContents(copy, depth);
    if (copy->dict != nullptr) CopyContents(copy->dict, depth);
    return copy;
  }

 private:
  // Keys stay, since a dict's index depends on them.
  void CopyContents(Object* copy, int depth) {
    if (copy->layout == Layout::kTensor || copy->layout == Layout::kSet) return;
    const size_t step = copy->layout == Layout::kDict ? 2 : 1;
    for (size_t i = step - 1; i < copy->items.size(); i += step) {
      const Ref item = Copy(copy->items[i], depth + 1);
      copy->items[i] = item;
    }
  }

  Machine& m_;
  absl::flat_hash_map<const Object*, Ref> copies_;
};

void FillCopy(Machine& m, Object* module) {
  m.Define(module, {{"copy", Copy}, {"deepcopy", [](Machine& m, const Args& args) {
                                       return DeepCopier(m).Copy(args[0].Or(Ref::Unknown()), 0);
                                     }}});
}

}  // namespace

void AddCopy(Machine& m) { m.AddModule("copy", FillCopy); }

}  // namespace sporeport::interpret::library

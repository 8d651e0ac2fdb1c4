#ifndef SPOREPORT_FRONTEND_INTERPRET_OBJECT_H_
#define SPOREPORT_FRONTEND_INTERPRET_OBJECT_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/name.h"
#include "frontend/interpret/ref.h"

namespace sporeport::interpret {

class Machine;
struct Class;

using Refs = absl::InlinedVector<Ref, 2>;

// What an object's `items` hold. A subclass of a built-in type has its base's layout.
enum class Layout : uint8_t {
  kInstance,  // Whatever the natives of its class keep there.
  kTuple,
  kList,
  kDict,          // key, value, key, value... in order of insertion
  kSet,           // As kDict, with None for values.
  kBoxed,         // An instance of a subclass of int, float or str: the plain value.
  kRange,         // start, stop, step
  kSlice,         // start, stop, step
  kTensor,        // See Tensor. NumPy's arrays too.
  kIterator,      // See Iterator.
  kMethod,        // function, receiver
  kProperty,      // getter, setter, deleter; each may be None
  kStaticMethod,  // function
  kClassMethod,   // function
  kSuper,         // class, receiver
  kNative,        // See Native.
  kFunction,
  kGenerator,
  kClass,
  kModule,
  kFrame,
};

// A value on the heap. All that can change is in `items` and `is_vague`, so that the machine can
// undo, join and compare any object. Call `Machine::Write` before changing either, unless the
// object has just been made; `Append`, `DictSet` and the like call it themselves.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;

  // Of a dict or a set.
  size_t entry_count() const { return items.size() / 2; }
  Ref key(size_t entry) const { return items[2 * entry]; }
  Ref entry_value(size_t entry) const { return items[2 * entry + 1]; }

  Class* type = nullptr;
  Object* dict = nullptr;  // `__dict__`, which `Machine::DictOf` makes on demand.
  Refs items;
  Layout layout = Layout::kInstance;
  // A vague tuple or list has an unknown length and no `items`. A vague dict or set may have more
  // entries, and may lack those whose value is unknown. Other vague objects are in an unknown
  // state.
  bool is_vague = false;

  // The machine's own.
  uint32_t serial = 0;
  uint32_t saved_epoch = 0;
  uint32_t watch_epoch = 0;
  uint32_t key_epoch = 0;
  analysis::Value structure = analysis::Value::kNothing;
  std::unique_ptr<uint32_t[]> index;
};

// The object, if the value is one with that layout. Else null.
inline Object* As(Ref value, Layout layout) {
  Object* object = value.object();
  return object != nullptr && object->layout == layout ? object : nullptr;
}
// A tuple or a list of known length. Else null.
inline Object* AsSequence(Ref value) {
  Object* object = value.object();
  const bool fits = object != nullptr && !object->is_vague &&
                    (object->layout == Layout::kTuple || object->layout == Layout::kList);
  return fits ? object : nullptr;
}
// The plain value inside an instance of a subclass of int, float or str; else the value itself.
inline Ref Unbox(Ref value) {
  const Object* boxed = As(value, Layout::kBoxed);
  return boxed == nullptr ? value : boxed->items[0];
}

// Its `dict` holds what the class itself defines.
struct Class : Object {
  bool DerivesFrom(const Class* base) const;

  Name name;
  std::vector<Class*> bases;
  std::vector<Class*> mro;  // From itself to `object`.
  Layout instance_layout = Layout::kInstance;
  // Only a part of the real class is modelled, so that reading a missing attribute gives an unknown
  // in place of an error; `hasattr` is still false. True for native classes, and inherited.
  bool is_partial = false;
  // A base is unknown: any attribute may exist, and an instance may be of any class. Inherited.
  bool has_unknown_base = false;
  // Instances are layers: Modules or Cells. Inherited.
  bool is_layer = false;
  // Defined by ms_compat or natively, not by the program.
  bool is_library = false;
  // For natives to keep what they like. A new class copies its first base's that is not 0.
  int64_t data = 0;
};

inline Class* AsClass(Ref value) { return static_cast<Class*>(As(value, Layout::kClass)); }

// `items[0]` is the machine's, and holds the value and the graph's node. Further items belong to
// the framework (known contents, flags): the cache compares them, and a join keeps the equal ones.
struct Tensor : Object {
  // A kTensor or a kArray.
  analysis::Value value() const { return items[0].value(); }
};

inline Tensor* AsTensor(Ref value) { return static_cast<Tensor*>(As(value, Layout::kTensor)); }

struct Keyword {
  Name name;
  Ref value;
};

struct Native;

// The arguments of a call. A method's receiver comes first.
struct Args {
  size_t size() const { return positional.size(); }
  // Absent past the end.
  Ref operator[](size_t index) const { return index < size() ? positional[index] : Ref(); }
  // Absent if not given.
  Ref Named(std::string_view name) const {
    for (const Keyword& keyword : keywords) {
      if (keyword.name == name) return keyword.value;
    }
    return {};
  }
  Ref Get(size_t index, std::string_view name) const {
    return index < size() ? positional[index] : Named(name);
  }
  Args Drop(size_t count) const {
    return {positional.subspan(count < size() ? count : size()), keywords, callee};
  }

  std::span<const Ref> positional;
  std::span<const Keyword> keywords;
  Native* callee = nullptr;  // Set when a native is called.
};

// Returning an absent value means None.
using NativeFunction = Ref (*)(Machine& machine, const Args& args);

// A function in C++. Like a Python function, it binds its receiver when found on a class. Its
// `items` are what it has captured.
struct Native : Object {
  Name name;
  NativeFunction function = nullptr;
  const void* data = nullptr;  // For one C++ function that serves many rows of a table.
};

// One advance of an iterator.
struct Step {
  enum class Type : uint8_t {
    kItem,
    kDone,   // Also if an exception was raised.
    kVague,  // Any number of further items, each covered by `item`. Do not ask again.
  };

  static Step Item(Ref item) { return {Type::kItem, item}; }
  static Step Done() { return {Type::kDone, {}}; }
  static Step Vague(Ref item = Ref::Unknown()) { return {Type::kVague, item}; }
  bool is_item() const { return type == Type::kItem; }
  bool is_done() const { return type == Type::kDone; }
  bool is_vague() const { return type == Type::kVague; }

  Type type;
  Ref item;
};

// `state` is the iterator's `items`, ready to be changed.
using NextFunction = Step (*)(Machine& machine, Refs& state);

struct Iterator : Object {
  NextFunction next = nullptr;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_OBJECT_H_

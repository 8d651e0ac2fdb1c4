#ifndef SPOREPORT_FRONTEND_INTERPRET_MACHINE_H_
#define SPOREPORT_FRONTEND_INTERPRET_MACHINE_H_

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/conditions.h"
#include "analysis/dimension.h"
#include "analysis/value.h"
#include "core/name.h"
#include "frontend/interpret/object.h"
#include "frontend/interpret/ref.h"
#include "frontend/python/ast.h"

namespace sporeport::analysis::shapes {
struct ShapeError;
}
namespace sporeport::rules {
struct Definition;
}

namespace sporeport::interpret {

class Framework;
struct State;

// The classes that the machine needs itself. All are in `builtins` under their Python names, as are
// the other built-in exceptions (`Machine::Builtin`).
struct Types {
  Class *object, *type, *none, *boolean, *integer, *floating, *str, *bytes, *ellipsis;
  Class *tuple, *list, *dict, *set, *frozenset, *range, *slice;
  Class *function, *native, *method, *module, *iterator, *generator;
  Class *property, *static_method, *class_method, *super;
  Class *base_exception, *exception, *assertion_error, *attribute_error, *import_error;
  Class *index_error, *key_error, *name_error, *not_implemented_error, *runtime_error;
  Class *stop_iteration, *type_error, *value_error, *zero_division_error;
};

// A row of a table of native functions.
struct NativeEntry {
  std::string_view name;
  NativeFunction function;
};

// Fills a native module when it is first imported.
using ModuleFiller = void (*)(Machine& machine, Object* module);

// Runs Python on what is known. This is all that a native function needs.
//
// An exception is sticky: while `raising()`, calls, attribute reads and operators do nothing and
// give an unknown, iterators are done, and what a native returns is ignored. So a native need only
// check `raising()` before a write or in a loop that would not end.
//
// Every operation takes unknown operands. A native that cannot answer returns an unknown; it never
// guesses, and raises only what the real function would certainly raise.
//
// The machine defines the operators, comparisons, `len`, iteration and subscripts of Python's own
// types, with their special methods (`dict.__getitem__`); `object`, `type`, `super`, `property`,
// `staticmethod`, `classmethod`, `slice`, `range`, the exceptions, and the methods of generators.
// The library gives the other types their `__new__` (which takes the class first, and may return
// anything), `__init__` and methods.
class Machine {
 public:
  explicit Machine(std::unique_ptr<State> state);
  ~Machine();

  const Types& types() const { return types_; }
  analysis::ValueTable& values() { return *values_; }
  Framework& framework();
  State& state() { return *state_; }

  // ---- Making values.

  // An empty object with the layout of the class's instances.
  Object* New(Class* type);
  Object* New(Class* type, std::span<const Ref> items);
  Object* NewTuple(std::span<const Ref> items) { return New(types_.tuple, items); }
  Object* NewTuple(std::initializer_list<Ref> items) { return New(types_.tuple, items); }
  Object* NewList(std::span<const Ref> items = {}) { return New(types_.list, items); }
  Object* NewDict() { return New(types_.dict); }
  Object* NewSet() { return New(types_.set); }
  // A tuple, list, dict or set with unknown contents.
  Object* NewVague(Class* type);
  Object* NewIterator(NextFunction next, std::initializer_list<Ref> state);
  Native* NewNative(std::string_view name, NativeFunction function,
                    std::initializer_list<Ref> captured = {}, const void* data = nullptr);
  Object* NewMethod(Ref function, Ref receiver);
  Object* NewProperty(Ref getter, Ref setter = Ref::None());
  // A native class; `object` is its base if none is given. Its metaclass is its bases'; assign
  // `type` to change that. Runs no hook.
  Class* NewClass(std::string_view name, std::initializer_list<Class*> bases = {});
  // As `type.__new__(metaclass, name, bases, members, **keywords)`: `__set_name__` and
  // `__init_subclass__` run. A class statement calls its metaclass with the same arguments. There,
  // `__annotations__` maps each name to the source text of its annotation.
  Ref BuildClass(Class* metaclass, Name name, std::span<const Ref> bases, Object* members,
                 std::span<const Keyword> keywords = {});
  // A module that nothing imports. A `__getattr__(name)` in it answers for missing names; without
  // one they are unknown.
  Object* NewModule(std::string_view name);
  // A string that may be long: beyond a budget it is an unknown string.
  Ref NewStr(std::string_view text);
  // A dimension as a Python integer, and back. What is not an integer gives an unknown dimension.
  Ref FromDim(analysis::Dim dimension);
  analysis::Dim ToDim(Ref value);
  // A scalar, sequence or unknown of the table as a Python value; `NewInput` makes its tensors.
  Ref FromValue(analysis::Value value);
  // What the table can say of a value.
  analysis::Value ToValue(Ref value);
  // An unknown that is one of these values, or the one that they all are.
  Ref OneOf(std::span<const Ref> choices);
  // A value that covers both.
  Ref Join(Ref a, Ref b);

  // ---- Defining the library.

  // Sets an attribute of a class, module or instance directly.
  void Define(Object* owner, std::string_view name, Ref value);
  void Define(Object* owner, std::initializer_list<NativeEntry> functions);
  void DefineProperty(Class* owner, std::string_view name, NativeFunction getter,
                      NativeFunction setter = nullptr);
  // By dotted name. A native module hides a file of that name. `import a.b` of a module that was
  // not added reads the attribute `b` of `a`.
  void AddModule(std::string_view name, ModuleFiller fill);
  // An unknown if it cannot be found.
  Ref Import(std::string_view name);
  // As Import, but passes over native modules: for torchvision's own source. Absent if not found.
  Ref ImportFile(std::string_view name);
  Object* builtins();
  Ref Builtin(std::string_view name);
  // `sys.modules`.
  Object* modules();
  // A function or class of ms_compat, after `Framework::DefineRule`.
  Ref Rule(const rules::Definition& definition);
  // The module, and a dict of the variables, of the Python code that is running.
  Object* CurrentModule();
  Object* CurrentLocals();
  // The value of an expression in the current module's scope, as `eval` gives it.
  Ref Evaluate(std::string_view expression);

  // ---- Calls and attributes.

  Ref Call(Ref callee, const Args& args);
  Ref Call(Ref callee, std::initializer_list<Ref> arguments) {
    return Call(callee, Args{.positional = arguments});
  }
  Ref CallWithReceiver(Ref callee, Ref receiver, const Args& args);
  Ref CallMethod(Ref receiver, Name name, std::initializer_list<Ref> arguments = {});
  // What a call of something unknown does: it may change its arguments, and raise.
  Ref CallUnknown(const Args& args);
  // Null for an unknown.
  Class* TypeOf(Ref value) const;
  // Through the MRO, without descriptors. Absent if there is none.
  Ref Lookup(const Class* type, Name name) const;
  Object* DictOf(Object* object);
  Ref GetAttr(Ref owner, Name name);
  // Absent in place of an AttributeError. An unknown may stand for a missing attribute.
  Ref FindAttr(Ref owner, Name name);
  void SetAttr(Ref owner, Name name, Ref value);
  void DelAttr(Ref owner, Name name);
  // `object.__setattr__`: descriptors count, and the class's own `__setattr__` does not.
  void SetAttrPlainly(Object* owner, Name name, Ref value);
  // The entry in the object's own `__dict__`, or absent.
  Ref Field(const Object* owner, Name name) const;
  void SetField(Object* owner, Name name, Ref value);
  // `classes` is a class or a tuple of them. A metaclass's `__instancecheck__` or
  // `__subclasscheck__` counts, as does a tuple that `int | str` gives.
  Truth IsInstance(Ref value, Ref classes);
  Truth IsSubclass(Ref type, Ref classes);

  // Of a Python function; nothing for other values.
  struct Parameter {
    Name name;
    python::Op kind;
    Ref default_value;  // Absent if it has none.
  };
  std::optional<std::vector<Parameter>> Signature(Ref function);

  // ---- Operators.

  Truth Test(Ref value);
  Ref Unary(python::Op op, Ref operand);
  Ref Binary(python::Op op, Ref left, Ref right);
  Ref InPlace(python::Op op, Ref left, Ref right);
  // Any kComparison operator: `is` and `in` too.
  Ref Compare(python::Op op, Ref left, Ref right);
  // As containers compare: identity, then `==`.
  Truth Equal(Ref a, Ref b);
  Ref Length(Ref value);
  Ref GetItem(Ref container, Ref index);
  void SetItem(Ref container, Ref index, Ref value);
  void DelItem(Ref container, Ref index);
  // `__index__`: an integer, known or not. Raises TypeError for a value that has none.
  Ref Index(Ref value);
  // A number rounded to an integer. It keeps a symbolic quotient: `math.ceil(H / 2)`.
  enum class Rounding : uint8_t { kDown, kUp, kTowardZero };
  Ref Round(Ref number, Rounding rounding);
  // Strings, known or not.
  Ref Str(Ref value);
  Ref Repr(Ref value);
  Ref Format(Ref value, std::string_view specification);
  Ref ellipsis();
  Ref not_implemented();

  // ---- Containers.

  Ref Iterate(Ref iterable);
  Step Next(Ref iterator);
  // All items. Nothing if their number is unknown, or an exception was raised.
  std::optional<Refs> Items(Ref iterable);
  // A tuple or list (`type` may be a subclass) of the items; vague if their number is unknown.
  Object* Collect(Class* type, Ref iterable);
  void Append(Object* list, Ref item);
  void Extend(Object* list, Ref iterable);
  // These three take sets too, and run no special method. DictGet gives absent for a key that is
  // certainly missing, and DictPop likewise. An unknown key makes the dict vague.
  Ref DictGet(Object* dict, Ref key);
  void DictSet(Object* dict, Ref key, Ref value = Ref::None());
  Ref DictPop(Object* dict, Ref key);
  // As `dict.update`, from a mapping or pairs.
  void DictUpdate(Object* dict, Ref source);
  // Announces a change to `items` or `is_vague`.
  void Write(Object* object);
  // A shallow copy of an instance, container or tensor, with a `__dict__` of its own.
  Object* Clone(Object* object);
  // Forgets the contents of one container.
  void MakeVague(Object* object);
  // Forgets all that code which was given this value could have changed.
  void Escape(Ref value);

  // ---- Errors and lack of knowledge. Those that return a value return an unknown.

  bool raising() const { return raising_; }
  Ref Raise(Class* type, std::string_view message);
  Ref Raise(Ref exception);
  // Ends the exception that is being raised if it is of this class, and returns it. Else absent.
  Ref Catch(Class* type);
  // A shape error: a RuntimeError for Python. Where it is certain and nothing can catch it, it is
  // reported at once and the program goes on, with whatever the native returns. `operation` starts
  // the message: "conv2d". An error of kind kIndex or kAxis is an IndexError.
  Ref Fail(std::string_view operation, const analysis::shapes::ShapeError& error);
  // Notes that knowledge is lost at the current line: "the size of nonzero depends on data".
  Ref Lose(std::string_view reason);
  // Runs both ways of a condition that is not known, and joins their results and their writes.
  Ref Either(absl::FunctionRef<Ref()> one, absl::FunctionRef<Ref()> other);
  // Runs `body` an unknown number of times, perhaps never.
  void Repeat(absl::FunctionRef<void()> body);
  // Counts work against the step budget. False, and raising, once that is spent.
  bool Spend(int64_t steps = 1);

  // ---- Tensors, layers and the graph.

  // A tensor that no operator computes: a weight, or a constant. It gets a node where it is used.
  Tensor* NewTensor(Class* type, analysis::Value value);
  // The result of an operator: one node, whose inputs are `inputs` (tensors, and other values as
  // constants). Absent inputs are left out.
  Tensor* Emit(Class* type, Name op, std::span<const Ref> inputs, analysis::Value value);
  // For an operator with several results: one node, and a tensor for each.
  Refs EmitMany(Class* type, Name op, std::span<const Ref> inputs,
                std::span<const analysis::Value> results);
  // An in-place write: `target` takes the value and the node of `source`.
  void Overwrite(Tensor* target, const Tensor* source);
  // Adds to the current layer's count.
  void AddMultiplyAdds(analysis::Dim count);
  // For a shapes::Check. What is recorded on an uncertain path is dropped.
  analysis::Conditions& conditions();
  // `assert condition`, for a native: it records a symbolic comparison. False if it is false.
  bool Assume(Ref condition);
  // Calls `forward` on behalf of a layer, through the context cache. It makes the layer's row in
  // the table and its sub-graph. `forward` must depend only on the layer and on `args`.
  Ref CallLayer(Object* layer, const Args& args, absl::FunctionRef<Ref()> forward);

 private:
  friend struct State;

  std::unique_ptr<State> state_;
  analysis::ValueTable* values_;
  Types types_{};
  bool raising_ = false;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_MACHINE_H_

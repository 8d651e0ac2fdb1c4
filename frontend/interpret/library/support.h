// What the library's native functions share.

#ifndef SPOREPORT_FRONTEND_INTERPRET_LIBRARY_SUPPORT_H_
#define SPOREPORT_FRONTEND_INTERPRET_LIBRARY_SUPPORT_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/interpret/machine.h"

namespace sporeport::interpret::library {

using python::Op;

// A method whose receiver is known to have the layout of its class. `args` lacks the receiver.
struct Method {
  std::string_view name;
  Ref (*function)(Machine& m, Object* self, const Args& args);
};
// The table must outlive the machine.
void DefineMethods(Machine& m, Class* owner, std::span<const Method> methods);
void DefineClassMethod(Machine& m, Class* owner, std::string_view name, NativeFunction function);
// One function under several names.
void DefineAll(Machine& m, Object* owner, std::initializer_list<std::string_view> names,
               NativeFunction function);
Class* DefineClass(Machine& m, Object* module, std::string_view name,
                   std::initializer_list<Class*> bases = {});
// Gives `module` these members of the module `from`.
void Reexport(Machine& m, Object* module, std::string_view from,
              std::initializer_list<std::string_view> names);

// Serves each row of a static table, which has a `name`, by one function that calls RowOf.
template <typename Row, size_t kCount>
void DefineRows(Machine& m, Object* owner, const Row (&rows)[kCount], NativeFunction function) {
  for (const Row& row : rows) m.Define(owner, row.name, m.NewNative(row.name, function, {}, &row));
}
template <typename Row>
const Row& RowOf(const Args& args) {
  return *static_cast<const Row*>(args.callee->data);
}

// A member of a native module.
Ref Member(Machine& m, std::string_view module, Name name);
// A class of a native module. If the program has replaced it, `object`.
Class* MemberClass(Machine& m, std::string_view module, Name name);
Object* NewInstance(Machine& m, Class* type, std::initializer_list<Keyword> fields = {});
// An item of an object or of a native's captures. Unknown if it has been forgotten.
Ref Slot(const Object* object, size_t index);
// An empty instance of the class that a `__new__` was given.
Ref NewEmpty(Machine& m, const Args& args);
// What `int.__new__(type, ...)` and its like give for a plain value.
Ref Box(Machine& m, Ref type, Ref value);

Ref Ignore(Machine& m, const Args& args);
Ref FirstArgument(Machine& m, const Args& args);
// A decorator that changes nothing, whatever its settings.
Ref IdleDecorator(Machine& m, const Args& args);

// `fallback` if the argument is absent or None, and nothing if it is not a known integer.
std::optional<int64_t> IntOr(Ref value, int64_t fallback);
std::optional<bool> FlagOr(Machine& m, Ref value, bool fallback);
Truth And(Truth a, Truth b);
Truth Either(Truth a, Truth b);
// Whether a class, or one of its bases, gives a special method that is not None.
Truth Supports(Machine& m, const Class* type, Name method);
// Nothing unless all of the dict's keys are known strings.
std::optional<std::vector<Keyword>> KeywordsOf(Ref dict);
Object* DictOfKeywords(Machine& m, std::span<const Keyword> keywords);

}  // namespace sporeport::interpret::library

#endif  // SPOREPORT_FRONTEND_INTERPRET_LIBRARY_SUPPORT_H_

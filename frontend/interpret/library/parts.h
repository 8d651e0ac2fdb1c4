// The parts of the library. Each `Define` adds to `builtins` or to its types at once; each `Add`
// registers modules, which are filled when they are first imported.

#ifndef SPOREPORT_FRONTEND_INTERPRET_LIBRARY_PARTS_H_
#define SPOREPORT_FRONTEND_INTERPRET_LIBRARY_PARTS_H_

#include <span>

#include "frontend/interpret/machine.h"

namespace sporeport::interpret::library {

void DefineBuiltins(Machine& m);
void DefineIterators(Machine& m);
void DefineNumbers(Machine& m);
void DefineStrings(Machine& m);
void DefineFormatting(Machine& m);
void DefineSequences(Machine& m);
void DefineDicts(Machine& m);
void DefineSets(Machine& m);

void AddAbstractClasses(Machine& m);
void AddCollections(Machine& m);
void AddContextlib(Machine& m);
void AddCopy(Machine& m);
void AddDataclasses(Machine& m);
void AddEinops(Machine& m);
void AddEnum(Machine& m);
void AddFunctools(Machine& m);
void AddInspection(Machine& m);
void AddItertools(Machine& m);
void AddMath(Machine& m);
void AddNumpy(Machine& m);
void AddOperator(Machine& m);
void AddPatterns(Machine& m);
void AddSystem(Machine& m);
void AddTyping(Machine& m);

// What one part takes from another.

// `defaults` belong to the last fields.
Class* NewNamedTuple(Machine& m, Name name, std::span<const Ref> fields,
                     std::span<const Ref> defaults);
// As `functools.update_wrapper`.
Ref Wrap(Machine& m, Ref wrapper, Ref wrapped);
Ref Absolute(Machine& m, Ref number);
// The larger of two values for Op::kGt, and the smaller for Op::kLt.
Ref Extreme(Machine& m, python::Op op, Ref a, Ref b);
// `start op item op item...`
Ref Fold(Machine& m, python::Op op, Ref start, Ref iterable);
// The method `clear` of dict and of set.
Ref ClearEntries(Machine& m, Object* self, const Args& args);
// Sorts a list in place.
void Sort(Machine& m, Object* list, Ref key, Ref reverse);

}  // namespace sporeport::interpret::library

#endif  // SPOREPORT_FRONTEND_INTERPRET_LIBRARY_PARTS_H_

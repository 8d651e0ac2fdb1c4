#include "frontend/interpret/library/library.h"

#include "frontend/interpret/library/parts.h"

namespace sporeport::interpret::library {

void InstallLibrary(Machine& m) {
  for (const auto install :
       {DefineBuiltins,  DefineIterators, DefineNumbers,  DefineStrings,      DefineFormatting,
        DefineSequences, DefineDicts,     DefineSets,     AddAbstractClasses, AddCollections,
        AddContextlib,   AddCopy,         AddDataclasses, AddEinops,          AddEnum,
        AddNumpy,        AddFunctools,    AddInspection,  AddItertools,       AddMath,
        AddOperator,     AddPatterns,     AddSystem,      AddTyping}) {
    install(m);
  }
}

}  // namespace sporeport::interpret::library

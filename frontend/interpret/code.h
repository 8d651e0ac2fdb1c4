// Python code as the machine holds it: files, and the objects that refer to their syntax.

#ifndef SPOREPORT_FRONTEND_INTERPRET_CODE_H_
#define SPOREPORT_FRONTEND_INTERPRET_CODE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/interpret/object.h"
#include "frontend/python/project.h"

namespace sporeport::interpret {

struct Frame;

// Its `dict` holds the globals.
struct Module : Object {
  Name name;
  bool is_native = false;
  std::optional<python::FileId> rule_file;  // For a file of ms_compat.
  std::string folder;                       // For a package, where its modules are.
  // Star imports of modules that cannot list their names.
  std::vector<Ref> star_sources;
};

inline Module* AsModule(Ref value) { return static_cast<Module*>(As(value, Layout::kModule)); }

// One parsed file.
struct Unit {
  enum class Storage : uint8_t { kUndecided, kSlot, kDict };

  bool is_rule() const { return module->rule_file.has_value(); }

  const python::File* file = nullptr;
  std::unique_ptr<python::File> owned;
  Name path;
  Module* module = nullptr;
  Frame* frame = nullptr;
  std::vector<Storage> storage;      // By symbol.
  std::vector<uint32_t> literal_of;  // By node: an index into `literals`, or 0.
  std::vector<Ref> literals = {Ref()};
};

// The variables of one run of a scope. Its `items` are the slots.
struct Frame : Object {
  python::ScopeId scope = python::kModuleScope;
  Frame* parent = nullptr;   // Of the scope around it.
  Object* names = nullptr;   // The dict of a module or a class body.
  Class* defines = nullptr;  // For a class body that has ended, the class.
  bool is_captured = false;
};

// Its `items` are the defaults, by parameter.
struct Function : Object {
  Unit* unit = nullptr;
  python::NodeId node = python::kNoNode;
  python::ScopeId scope = python::kModuleScope;
  Frame* closure = nullptr;
  std::span<const python::NodeId> parameters;
  uint32_t positional_count = 0;
  uint32_t running = 0;
};

inline Function* AsFunction(Ref value) {
  return static_cast<Function*>(As(value, Layout::kFunction));
}

// A call of a generator function, or a generator expression. Its `items` say where it stopped; a
// new one has None there, and a finished one has nothing.
struct Generator : Object {
  Unit* unit = nullptr;
  Function* function = nullptr;  // For an expression, the one around it, if any.
  Frame* frame = nullptr;
  python::NodeId expression = python::kNoNode;
  bool is_running = false;
};

// A place in running code.
struct Site {
  const Unit* unit = nullptr;
  const Function* function = nullptr;
  python::NodeId node = python::kNoNode;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_CODE_H_

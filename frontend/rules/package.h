#ifndef SPOREPORT_FRONTEND_RULES_PACKAGE_H_
#define SPOREPORT_FRONTEND_RULES_PACKAGE_H_

#include <memory>

#include "core/name.h"
#include "frontend/python/project.h"

namespace sporeport::rules {

// The embedded ms_compat package. It answers as a python::Project of its files would, but parses
// each file only when that is first needed. Threads may share it.
class Package {
 public:
  Package();
  ~Package();

  const python::File& file(python::FileId id) const;

  python::Target Member(const python::Target& owner, Name name) const;
  python::Target Resolve(python::FileId file, python::NodeId expression) const;
  // A name that the file never uses counts as a built-in.
  python::Target ResolveGlobal(python::FileId file, Name name) const;

 private:
  struct Slot;

  const Slot& Load(python::FileId id) const;

  std::unique_ptr<Slot[]> slots_;
};

}  // namespace sporeport::rules

#endif  // SPOREPORT_FRONTEND_RULES_PACKAGE_H_

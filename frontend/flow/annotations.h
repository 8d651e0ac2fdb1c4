#ifndef SPOREPORT_FRONTEND_FLOW_ANNOTATIONS_H_
#define SPOREPORT_FRONTEND_FLOW_ANNOTATIONS_H_

#include "frontend/flow/solver.h"

// The values that annotations stand for, in the project and in the rules.
namespace sporeport::flow {

// What a parameter with this annotation holds; nothing if that does not say.
Value DeclaredValue(Solver& solver, Site annotation);
// What `isinstance` proves when it is given this class; nothing if that is not known.
Value InstanceOf(Solver& solver, Value type);

// The value of a name that has a `@constant` rule.
Value ConstantValue(Kinds& kinds, const rules::Api& api);

// What a rule's return annotation says of its result's storage.
enum class Sharing : uint8_t { kFresh, kSame, kView };
Sharing SharingOf(const rules::Definition& function);
// The name at the top of a rule's return annotation: "Mask", "tuple".
std::string_view ResultName(const rules::Definition& function);

bool TakesTensorFirst(const rules::Definition& function);

// The dtypes at a call, as DTypeClass bits.
struct CallDTypes {
  uint8_t first = kSomeDType;  // Of the first argument.
  uint8_t mixed = kSomeDType;  // What arithmetic on all arguments gives.
  uint8_t asked = 0;           // Of a `dtype` argument.
};
Value ResultOf(Kinds& kinds, const rules::Definition& function, CallDTypes dtypes = {});

}  // namespace sporeport::flow

#endif  // SPOREPORT_FRONTEND_FLOW_ANNOTATIONS_H_

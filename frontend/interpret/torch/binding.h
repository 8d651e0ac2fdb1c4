// The tables that bind the frameworks' names to shape functions.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_BINDING_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_BINDING_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "frontend/interpret/object.h"

namespace sporeport::interpret::torch {

class Call;

// Where a name is bound, as bits.
enum Scope : uint8_t {
  kRule = 1,    // A function of ms_compat, and so every PyTorch name that it is the rule for.
  kOps = 2,     // A function of `mindspore.ops`.
  kMethod = 4,  // A method of a tensor in MindSpore source.
  kMindSpore = kOps | kMethod,
  kFunctions = kRule | kOps,
  kAll = kRule | kOps | kMethod,
};

struct Binding {
  uint8_t scopes;
  // Separated by spaces. A name is also that of the graph's operator, unless another follows it
  // after a colon. A rule `x_method` or `functional_x` without a row takes that of `x`.
  // `Class.construct` is the body of a layer of ms_compat, and reads its attributes as parameters.
  std::string_view names;
  // Separated by spaces, in order: `dim|axis=-1` has a second spelling and a default, and `*sizes`
  // takes the remaining positional arguments, or one sequence.
  std::string_view parameters;
  Ref (*function)(Call& call);
  int variant = 0;
};
using Bindings = std::span<const Binding>;

// One table for each file. A new binding is a row in one of them.
Bindings CompatBindings();
Bindings CreationBindings();
Bindings ElementwiseBindings();
Bindings ImageBindings();
Bindings IndexingBindings();
Bindings JoiningBindings();
Bindings LayoutBindings();
Bindings MemberBindings();
Bindings NetworkBindings();
Bindings ProductBindings();
Bindings RecurrentBindings();
Bindings ReductionBindings();
Bindings TensorBindings();
Bindings WriteBindings();

// Binding::parameters, parsed.
class Signature {
 public:
  struct Parameter {
    absl::InlinedVector<Name, 2> spellings;
    std::string_view name;  // The first of them.
    Ref default_value;
    bool is_variadic = false;
  };
  using Values = absl::InlinedVector<Ref, 12>;

  explicit Signature(std::string_view text);

  // One value for each parameter, absent if none was given. False if the arguments do not fit.
  // Keywords that have no effect on shapes, such as `device`, are passed over.
  bool Bind(Machine& machine, const Args& args, Values& values) const;
  std::span<const Parameter> parameters() const { return parameters_; }

 private:
  std::vector<Parameter> parameters_;
};

// A binding under one of its names.
struct Operation {
  const Binding& binding;
  Name op;
  Scope scope;
  Signature signature;
};

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_BINDING_H_

#ifndef SPOREPORT_FRONTEND_INTERPRET_FRAMEWORK_H_
#define SPOREPORT_FRONTEND_INTERPRET_FRAMEWORK_H_

#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "analysis/value.h"
#include "core/name.h"
#include "frontend/interpret/object.h"
#include "frontend/interpret/ref.h"

namespace sporeport::interpret {

// What the machine asks of the code that models PyTorch and MindSpore. That code adds the modules
// `torch` and `mindspore`; its tensors and layers are ordinary classes with native methods, special
// methods included. A layer's `__call__` goes through `Machine::CallLayer`.
class Framework {
 public:
  struct Member {
    enum class Role : uint8_t { kLayer, kParameter, kBuffer };

    Name name;
    Role role;
    Object* object;
  };

  virtual ~Framework() = default;

  // The value of a global of ms_compat, asked once, when it is first used. `file` is relative to
  // the package: "modules/module.py". `interpret` runs the definition, without its marks; a native
  // may take its place, or wrap or amend it.
  virtual Ref DefineRule(std::string_view file, Name name, absl::FunctionRef<Ref()> interpret) = 0;
  // A tensor for an input of the model.
  virtual Tensor* NewInput(analysis::Value tensor) = 0;
  // Puts a built model in training or evaluation mode.
  virtual void SetMode(Ref model, bool training) = 0;
  // A layer's own children and weights, in order. Runs no Python.
  virtual std::vector<Member> Members(Object* layer) = 0;
};

}  // namespace sporeport::interpret

#endif  // SPOREPORT_FRONTEND_INTERPRET_FRAMEWORK_H_

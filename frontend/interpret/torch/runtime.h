// What the parts of the frameworks share in one run.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_RUNTIME_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_RUNTIME_H_

#include <array>
#include <deque>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/dtype.h"
#include "frontend/interpret/framework.h"
#include "frontend/interpret/machine.h"
#include "frontend/interpret/torch/binding.h"

namespace sporeport::rules {
struct Api;
}

namespace sporeport::interpret::torch {

// One class serves both frameworks.
struct Classes {
  Class* tensor;
  Class* parameter;
  Class* size;
  Class* dtype;
  Class* picked;   // The pair of `values` and `indices`.
  Class* storage;  // See tensors.h.
  Class* cell;
  Class* module;
  Class* table;  // A layer's children, parameters or buffers.
  Class* space;  // A module of a framework.
};

class Runtime final : public Framework {
 public:
  explicit Runtime(Machine& machine);
  static Runtime& Of(Machine& machine) { return static_cast<Runtime&>(machine.framework()); }

  Ref DefineRule(std::string_view file, Name name, absl::FunctionRef<Ref()> interpret) override;
  Tensor* NewInput(analysis::Value tensor) override;
  void SetMode(Ref model, bool training) override;
  std::vector<Member> Members(Object* layer) override;

  const Classes& classes() const { return classes_; }
  Object* dtype(DType dtype) const { return dtypes_[static_cast<int>(dtype)]; }

  // Null if no table has the name.
  Native* Bound(Scope scope, std::string_view name);
  const Operation& NewOperation(const Binding& binding, std::string_view op, Scope scope);
  // What a call of a PyTorch name runs. Absent if it is not called.
  Ref Callable(const rules::Api& api);
  // The value that `make` gave when this key was first asked for. Keeping such values off the heap
  // keeps their first use from counting as a write.
  Ref Once(Name key, absl::FunctionRef<Ref()> make);

  // A program is written for PyTorch once it imports it.
  bool uses_pytorch() const { return uses_pytorch_; }
  void UsePyTorch();
  // Whether the running code means MindSpore's tensor methods, as ms_compat always does.
  bool InMindSpore();

  // After a change of the default dtype, or under mixed precision, no result is surely float32.
  bool doubts_floats() const { return doubts_floats_; }
  void DoubtFloats() { doubts_floats_ = true; }

 private:
  struct Row {
    const Binding* binding;
    std::string_view op;
    Native* native = nullptr;
  };

  Machine& machine_;
  Classes classes_{};
  std::array<Object*, static_cast<int>(DType::kComplex128) + 1> dtypes_{};
  absl::flat_hash_map<std::pair<Scope, std::string_view>, Row> rows_;
  std::deque<Operation> operations_;
  absl::flat_hash_map<const rules::Api*, Ref> callables_;
  absl::flat_hash_map<Name, Ref> made_;
  bool uses_pytorch_ = false;
  bool doubts_floats_ = false;
};

inline const Classes& ClassesOf(Machine& machine) { return Runtime::Of(machine).classes(); }

// The parts, each in the file of its subject.
void DefineTensorClasses(Machine& machine, Runtime& runtime);
void DefineCellClasses(Machine& machine, const Classes& classes);
void DefinePyTorchMethods(Machine& machine, Class* module);
void AddNamespaces(Machine& machine, Class* space);
// A module of a framework, by its dotted path.
Ref Namespace(Machine& machine, Name path);
// A class of `mindspore.nn` or of `mindspore.ops`. Absent if it is not modelled.
Ref MindSporeLayer(Machine& machine, std::string_view name);
Ref MindSporePrimitive(Machine& machine, std::string_view name);
// What a rule makes of a member of a tensor or a layer.
Ref ReadMember(Machine& machine, Ref owner, const rules::Api& api);
// A decorator that changes nothing, such as `mindspore.jit`.
Ref TransparentDecorator(Machine& machine, std::string_view name);
// A native class or function in the place of a global of ms_compat. Absent for most.
Ref ReplaceRule(Machine& machine, Name name);
// Gives native methods to the containers of ms_compat.
void AmendContainer(Machine& machine, Class* type);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_RUNTIME_H_

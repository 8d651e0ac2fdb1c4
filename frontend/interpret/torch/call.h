// One call of a bound operation: its arguments by name, and its result.

#ifndef SPOREPORT_FRONTEND_INTERPRET_TORCH_CALL_H_
#define SPOREPORT_FRONTEND_INTERPRET_TORCH_CALL_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "analysis/shapes/check.h"
#include "frontend/interpret/machine.h"
#include "frontend/interpret/torch/binding.h"
#include "frontend/interpret/torch/tensors.h"

namespace sporeport::interpret::torch {

namespace shapes = analysis::shapes;
using shapes::ErrorKind;
using AxisList = absl::InlinedVector<int64_t, 6>;

// An operand that may be left out, as the pointer that shape functions take.
struct OptionalType {
  operator const TensorType*() const { return type ? &*type : nullptr; }  // NOLINT
  std::optional<TensorType> type;
};

// A reader that cannot know a setting gives up: it returns a stand-in, and the call then reports no
// error and has a result of unknown rank. So a binding is written as if all were known.
class Call {
 public:
  Call(Machine& machine, const Operation& operation, const Args& args, Signature::Values values);

  // Absent if it was not given, or the binding has no such parameter.
  Ref operator[](std::string_view name) const;
  std::span<const Signature::Parameter> parameters() const {
    return operation_.signature.parameters();
  }
  // Gives up if the argument may or may not be None.
  bool Has(std::string_view name);
  TensorType Type(std::string_view name = "input") const { return TypeOf(machine, (*this)[name]); }
  Array Data(std::string_view name = "input") const { return ReadData(machine, (*this)[name]); }
  OptionalType Optional(std::string_view name) const;
  std::vector<TensorType> Types(std::string_view name);
  Refs Items(std::string_view name);
  // These two may be unknown.
  Dim Size(std::string_view name, Dim fallback = {}) const;
  std::optional<DType> DTypeOr(std::optional<DType> fallback) const;
  // One size or several. Empty if there are none.
  Shape Sizes(std::string_view name);
  int64_t Int(std::string_view name, int64_t fallback = 0);
  AxisList Axes(std::string_view name);
  bool Flag(std::string_view name);
  std::string_view Text(std::string_view name);
  // The `rank` argument, or else the digit in a name such as "conv2d".
  int64_t SpatialRank();

  void GiveUp() { gave_up_ = true; }
  bool gave_up() const { return gave_up_; }
  bool is_mindspore() const { return operation_.scope != kRule; }
  bool is_method() const { return operation_.scope == kMethod; }
  std::string_view op() const { return op_.text(); }
  void set_op(std::string_view op) { op_ = Name(op); }
  template <typename Variant = int>
  Variant variant() const {
    return static_cast<Variant>(operation_.binding.variant);
  }

  // Each of these ends the call: it reports the error, if any, and adds the graph's node.
  Ref Result(const TensorType& type, const Contents& contents = {});
  // A result that shares the storage of "input".
  Ref View(const TensorType& type, const Contents& contents = {});
  // A tuple, or an instance of `kind`.
  Ref Results(std::span<const TensorType> types, Class* kind = nullptr);
  // Reports the error of a call that gives no tensor. False if there was one, or it gave up.
  bool Finish();

  Machine& machine;
  const Args& args;
  shapes::Check check;

 private:
  analysis::Value ResultValue(TensorType type) const;
  Refs Inputs() const;

  const Operation& operation_;
  Signature::Values values_;
  Name op_;
  size_t condition_count_;
  bool gave_up_ = false;
  bool doubts_dtype_ = false;
};

// Parameters that `args` leaves out are taken from the attributes of `settings`, if there is one.
Ref Run(Machine& machine, const Operation& operation, const Args& args, Object* settings = nullptr);
// A method whose `data` is an Operation, and whose receiver holds the settings.
Ref RunWithSettings(Machine& machine, const Args& args);
// Runs a binding by name.
Ref Run(Machine& machine, Scope scope, std::string_view name, std::initializer_list<Ref> arguments);

// The functions of bindings whose result is "input" itself, None, or a tensor of the same type.
Ref Identity(Call& call);
Ref Nothing(Call& call);
Ref SameType(Call& call);

}  // namespace sporeport::interpret::torch

#endif  // SPOREPORT_FRONTEND_INTERPRET_TORCH_CALL_H_

#include "frontend/interpret/torch/call.h"

#include <algorithm>

#include "frontend/interpret/torch/cells.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

// The elements of a sequence, or of a tensor of rank 1. A number is its own only element.
std::optional<Refs> ElementsOf(Machine& machine, Ref value) {
  if (value.is_unknown()) return std::nullopt;
  value = Unbox(value);
  if (!value.is_object()) return Refs{value};
  if (const Object* sequence = AsSequence(value)) return sequence->items;
  if (AsTensor(value) == nullptr) {
    const Layout layout = value.object()->layout;
    if (layout == Layout::kInstance || layout == Layout::kClass) return std::nullopt;
    return machine.Items(value);
  }
  const Array array = ReadData(machine, value);
  const Contents contents = array.contents ? array.contents : Filled(array.type, Ref::SomeInt());
  if (!contents) return std::nullopt;
  return Refs(contents->begin(), contents->end());
}

}  // namespace

Call::Call(Machine& machine, const Operation& operation, const Args& args, Signature::Values values)
    : machine(machine),
      args(args),
      check(machine.conditions()),
      operation_(operation),
      values_(std::move(values)),
      op_(operation.op),
      condition_count_(machine.conditions().recorded().size()) {}

Ref Call::operator[](std::string_view name) const {
  for (size_t i = 0; i < values_.size(); ++i) {
    if (parameters()[i].name == name) return values_[i].Or(parameters()[i].default_value);
  }
  return {};
}

bool Call::Has(std::string_view name) {
  const Ref value = (*this)[name];
  if (value.is_unknown()) GiveUp();
  return value.is_given();
}

OptionalType Call::Optional(std::string_view name) const {
  const Ref value = (*this)[name];
  if (!value.is_given()) return {};
  return {TypeOf(machine, value)};
}

Refs Call::Items(std::string_view name) {
  const Ref value = (*this)[name];
  if (!value.is_given()) return {};
  std::optional<Refs> items = value.is_object() ? machine.Items(value) : std::nullopt;
  if (items) return *items;
  GiveUp();
  return {};
}

std::vector<TensorType> Call::Types(std::string_view name) {
  std::vector<TensorType> types;
  for (const Ref item : Items(name)) types.push_back(TypeOf(machine, item));
  return types;
}

Dim Call::Size(std::string_view name, Dim fallback) const {
  const Ref value = (*this)[name];
  return value.is_given() ? machine.ToDim(ScalarOf(machine, value)) : fallback;
}

std::optional<DType> Call::DTypeOr(std::optional<DType> fallback) const {
  const Ref value = (*this)["dtype"];
  return value.is_given() ? ReadDType(machine, value) : fallback;
}

Shape Call::Sizes(std::string_view name) {
  const Ref value = (*this)[name];
  Shape sizes;
  if (!value.is_given()) return sizes;
  const std::optional<Refs> elements = ElementsOf(machine, value);
  if (!elements) {
    GiveUp();
    return sizes;
  }
  for (const Ref element : *elements) sizes.push_back(machine.ToDim(ScalarOf(machine, element)));
  return sizes;
}

int64_t Call::Int(std::string_view name, int64_t fallback) {
  const std::optional<int64_t> number = Size(name, fallback).constant();
  if (!number) GiveUp();
  return number.value_or(fallback);
}

AxisList Call::Axes(std::string_view name) {
  AxisList axes;
  for (const Dim axis : Sizes(name)) {
    if (!axis.is_constant()) GiveUp();
    axes.push_back(axis.constant().value_or(0));
  }
  return axes;
}

bool Call::Flag(std::string_view name) {
  const Ref value = (*this)[name];
  const Truth truth = value.is_absent() ? Truth::kFalse : machine.Test(value);
  if (truth == Truth::kMaybe) GiveUp();
  return truth == Truth::kTrue;
}

std::string_view Call::Text(std::string_view name) {
  const Ref value = Unbox((*this)[name]);
  if (value.is_str()) return value.text();
  if (value.is_given()) GiveUp();
  return {};
}

int64_t Call::SpatialRank() {
  const size_t digit = op().find_first_of("123");
  if (digit != std::string_view::npos) return op()[digit] - '0';
  const int64_t rank = std::clamp<int64_t>(Int("rank", 2), 1, 3);
  set_op(absl::StrCat(op(), rank, "d"));
  return rank;
}

bool Call::Finish() {
  if (gave_up_) {
    machine.conditions().Truncate(condition_count_);
    machine.Lose(absl::StrCat("an argument of ", op_, " is not known"));
    return false;
  }
  if (check.ok()) return true;
  // The shape functions refuse the dtypes that PyTorch does, and MindSpore takes more.
  doubts_dtype_ = is_mindspore() && check.error()->kind == ErrorKind::kDType;
  if (!doubts_dtype_) machine.Fail(op(), *check.error());
  return false;
}

analysis::Value Call::ResultValue(TensorType type) const {
  if (gave_up_) type = TensorType(check.ok() ? type.dtype : std::nullopt);
  if (doubts_dtype_ || (type.dtype == DType::kFloat32 && Runtime::Of(machine).doubts_floats())) {
    type.dtype.reset();
  }
  return type.ToValue(machine.values());
}

Refs Call::Inputs() const {
  Refs inputs;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (parameters()[i].name == "rank") continue;
    const Object* sequence = AsSequence(values_[i]);
    if (sequence != nullptr && std::ranges::any_of(sequence->items, AsTensor)) {
      inputs.insert(inputs.end(), sequence->items.begin(), sequence->items.end());
    } else if (AsLayer(values_[i]) == nullptr) {
      inputs.push_back(values_[i]);
    }
  }
  return inputs;
}

Ref Call::Result(const TensorType& type, const Contents& contents) {
  const bool is_sound = Finish();
  Tensor* result = machine.Emit(ClassesOf(machine).tensor, op_, Inputs(), ResultValue(type));
  if (is_sound && contents) Track(machine, result, contents);
  return result;
}

Ref Call::View(const TensorType& type, const Contents& contents) {
  const Ref view = Result(type);
  TrackView(machine, AsTensor(view), (*this)["input"], gave_up_ ? Contents() : contents);
  return view;
}

Ref Call::Results(std::span<const TensorType> types, Class* kind) {
  Finish();
  std::vector<analysis::Value> values;
  for (const TensorType& type : types) values.push_back(ResultValue(type));
  return machine.New(kind != nullptr ? kind : machine.types().tuple,
                     machine.EmitMany(ClassesOf(machine).tensor, op_, Inputs(), values));
}

Ref Run(Machine& machine, const Operation& operation, const Args& args, Object* settings) {
  Signature::Values values;
  if (!operation.signature.Bind(machine, args, values)) {
    return machine.Lose(absl::StrCat("this form of ", operation.op, " is not modelled"));
  }
  for (size_t i = 1; settings != nullptr && i < values.size(); ++i) {
    for (const Name name : operation.signature.parameters()[i].spellings) {
      if (values[i].is_absent()) values[i] = OwnAttribute(machine, settings, name);
    }
  }
  Call call(machine, operation, args, std::move(values));
  const Ref result = operation.binding.function(call);
  Tensor* out = AsFrameworkTensor(machine, args.Named("out"));
  if (out == nullptr || AsTensor(result) == nullptr || machine.raising()) return result;
  return Run(machine, kRule, "write", {out, Run(machine, kRule, "new_storage", {result})});
}

Ref RunWithSettings(Machine& machine, const Args& args) {
  if (!args[0].is_object()) return Ref::Unknown();
  return Run(machine, *static_cast<const Operation*>(args.callee->data), args.Drop(1),
             args[0].object());
}

Ref Run(Machine& machine, Scope scope, std::string_view name,
        std::initializer_list<Ref> arguments) {
  return machine.Call(Runtime::Of(machine).Bound(scope, name), arguments);
}

Ref Identity(Call& call) { return call["input"].Or(Ref::Unknown()); }
Ref Nothing(Call& /*call*/) { return Ref::None(); }
Ref SameType(Call& call) { return call.Result(call.Type()); }

}  // namespace sporeport::interpret::torch

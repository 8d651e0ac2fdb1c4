// What a tensor can be asked, its copies and its casts.

#include "frontend/interpret/torch/call.h"
#include "frontend/interpret/torch/runtime.h"

namespace sporeport::interpret::torch {
namespace {

Ref Size(Call& call) {
  const TensorType type = call.Type();
  if (!call["dim"].is_given()) return ShapeValue(call.machine, type);
  const std::optional<int64_t> given = call.Size("dim").constant();
  if (!given) return Ref::SomeInt();
  if (type.ranked && type.rank() == 0) {
    call.check.Fail(ErrorKind::kAxis, {{"input", type}}, "a tensor of rank 0 has no axis ", *given);
  }
  const std::optional<int64_t> axis = call.check.Axis(type, *given);
  return call.Finish() && axis ? call.machine.FromDim(type[*axis]) : Ref::SomeInt();
}

Ref Rank(Call& call) { return call.Type().ranked ? Ref::Int(call.Type().rank()) : Ref::SomeInt(); }
Ref Count(Call& call) { return call.machine.FromDim(call.Type().element_count()); }

Ref ElementSize(Call& call) {
  constexpr int kBytes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 8, 16};
  const std::optional<DType> dtype = call.Type().dtype;
  return dtype ? Ref::Int(kBytes[static_cast<int>(*dtype)]) : Ref::SomeInt();
}

template <bool (*kTest)(DType)>
Ref HasDType(Call& call) {
  const std::optional<DType> dtype = call.Type().dtype;
  return dtype ? Ref::Bool(kTest(*dtype)) : Ref::SomeBool();
}

// Strides and storage are not tracked.
Ref SomeBool(Call& /*call*/) { return Ref::SomeBool(); }
Ref SomeInt(Call& /*call*/) { return Ref::SomeInt(); }

Ref Stride(Call& call) {
  if (call["dim"].is_given()) return Ref::SomeInt();
  TensorType type = call.Type();
  type.shape.assign(type.shape.size(), Dim());
  return ShapeValue(call.machine, type);
}

Ref Item(Call& call) {
  const TensorType type = call.Type();
  if (!call.check.Equal(type.element_count(), 1)) {
    call.check.Fail(ErrorKind::kElementCount, {{"input", type}}, "a tensor of ",
                    type.element_count(), " elements is not one number");
  }
  call.Finish();
  if (AsTensor(call["input"]) == nullptr) return Ref::Unknown();
  return ScalarOf(call.machine, call["input"]);
}

Ref Nest(Machine& machine, std::span<const int64_t> sizes, std::span<const Ref> elements) {
  if (sizes.empty()) return elements[0];
  Object* list = machine.NewList();
  for (int64_t i = 0; i < sizes[0] && machine.Spend(); ++i) {
    const size_t each = elements.size() / sizes[0];
    list->items.push_back(Nest(machine, sizes.subspan(1), elements.subspan(i * each, each)));
  }
  return list;
}

Ref ToList(Call& call) {
  const Array array = call.Data();
  const auto sizes = library::SmallShape(array.type);
  if (!sizes)
    return array.type.ranked ? Ref(call.machine.NewVague(call.machine.types().list))
                             : Ref::Unknown();
  return Nest(call.machine, *sizes,
              array.contents ? *array.contents : *Filled(array.type, SomeNumber(array.type.dtype)));
}

Ref ToNumPy(Call& call) { return library::NewArray(call.machine, call.Data()); }
Ref Clone(Call& call) { return call.Result(call.Type(), ContentsOf(call["input"])); }

Ref Detach(Call& call) {
  if (AsTensor(call["input"]) == nullptr) return Identity(call);
  return call.View(call.Type(), ContentsOf(call["input"]));
}

Ref CastTo(Call& call, std::optional<DType> dtype) {
  if (dtype && dtype == call.Type().dtype && !call.Flag("copy")) return call["input"];
  return call.Result(call.Type().WithDType(dtype), ContentsOf(call["input"]));
}

Ref Cast(Call& call) { return CastTo(call, call.variant<DType>()); }
Ref CastLike(Call& call) { return CastTo(call, call.Type("other").dtype); }

Ref To(Call& call) {
  Machine& machine = call.machine;
  const Ref target = call["target"];
  if (call["dtype"].is_given() && !call["dtype"].is_bool()) return CastTo(call, call.DTypeOr({}));
  if (AsTensor(target) != nullptr) return CastTo(call, call.Type("target").dtype);
  const bool is_device = !target.is_given() || Unbox(target).is_any_str() || target.is_any_int();
  if (is_device) return call.Flag("copy") ? Clone(call) : Identity(call);
  return CastTo(call, ReadDType(machine, target));
}

Ref Type(Call& call) {
  if (call["dtype"].is_given()) return CastTo(call, call.DTypeOr({}));
  const std::optional<DType> dtype = call.Type().dtype;
  const std::string_view name = dtype ? TensorClassName(*dtype) : "";
  return name.empty() ? Ref::SomeStr() : Ref::Str(absl::StrCat("torch.", name));
}

constexpr int Of(DType dtype) { return static_cast<int>(dtype); }

constexpr Binding kBindings[] = {
    {kRule, "size shape_of:size", "input dim", Size},
    {kOps, "shape:size", "input", Size},
    {kRule | kMethod, "dim ndimension:dim", "input", Rank},
    {kOps, "rank", "input", Rank},
    {kAll, "numel nelement:numel", "input", Count},
    {kOps, "size:numel", "input", Count},
    {kRule, "element_size", "input", ElementSize},
    {kAll, "is_floating_point is_floating", "input", HasDType<IsFloating>},
    {kAll, "has_complex_dtype is_complex", "input", HasDType<IsComplex>},
    {kRule | kMethod, "is_contiguous", "input memory_format", SomeBool},
    {kRule, "data_ptr", "input", SomeInt},
    {kRule | kMethod, "stride", "input dim", Stride},
    {kRule | kMethod, "item", "input", Item},
    {kRule | kMethod, "tolist", "input", ToList},
    {kRule | kMethod, "to_numpy asnumpy numpy", "input *rest force", ToNumPy},
    {kRule, "clone copy_of:clone snapshot:clone", "input", Clone},
    {kMindSpore, "clone copy:clone deepcopy:clone", "input init", Clone},
    {kRule, "detach data_of:detach", "input", Detach},
    {kRule, "variable:detach", "input|data requires_grad volatile", Detach},
    {kMindSpore, "stop_gradient:detach detach value:detach", "input|value", Detach},
    {kRule | kMethod, "contiguous unmoved resolved init_data", "input *rest", Identity},
    {kOps, "identity depend", "input other", Identity},

    {kRule | kMethod, "to:cast", "input target dtype non_blocking copy", To},
    {kRule, "to_type:cast", "input dtype non_blocking", Type},
    {kMindSpore, "astype:cast cast type:cast", "input dtype copy", Type},
    {kRule | kMethod, "type_as:cast", "input other|tensor", CastLike},
    {kRule | kMethod, "to_float:cast float:cast", "input", Cast, Of(DType::kFloat32)},
    {kRule | kMethod, "to_double:cast double:cast", "input", Cast, Of(DType::kFloat64)},
    {kRule | kMethod, "to_half:cast half:cast", "input", Cast, Of(DType::kFloat16)},
    {kRule | kMethod, "to_bfloat16:cast bfloat16:cast", "input", Cast, Of(DType::kBfloat16)},
    {kRule | kMethod, "to_long:cast long:cast", "input", Cast, Of(DType::kInt64)},
    {kRule | kMethod, "to_int:cast int:cast", "input", Cast, Of(DType::kInt32)},
    {kRule | kMethod, "to_short:cast short:cast", "input", Cast, Of(DType::kInt16)},
    {kRule | kMethod, "to_byte:cast byte:cast", "input", Cast, Of(DType::kUint8)},
    {kRule | kMethod, "to_bool:cast bool:cast", "input", Cast, Of(DType::kBool)},
};

}  // namespace

Bindings TensorBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

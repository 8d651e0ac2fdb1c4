#include "analysis/tensor_type.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sporeport::analysis {

std::string ShapeToString(Dims shape) { return absl::StrCat("[", absl::StrJoin(shape, ","), "]"); }

TensorType TensorType::Of(ValueTable& values, Value value) {
  const ValueKind kind = values.kind(value);
  if (kind == ValueKind::kReference) return Of(values, values.parts(value)[0]);
  if (kind != ValueKind::kTensor && kind != ValueKind::kArray) return {};
  TensorType type(values.dtype(value));
  type.ranked = (values.traits(value) & kRanked) != 0;
  for (const Value size : values.parts(value)) type.shape.push_back(Dim::Of(values, size));
  return type;
}

Value TensorType::ToValue(ValueTable& values, ValueKind kind) const {
  std::vector<Value> sizes;
  for (const Dim size : shape) sizes.push_back(size.ToValue(values));
  const Value tensor = ranked ? values.Tensor(dtype, sizes) : values.Tensor(dtype);
  if (kind == ValueKind::kTensor) return tensor;
  return values.Make(kind, values.traits(tensor), values.payload(tensor), values.parts(tensor));
}

bool TensorType::is_complete() const {
  return dtype && ranked && std::ranges::all_of(shape, &Dim::is_known);
}

TensorType TensorType::WithDType(std::optional<DType> other) const {
  TensorType type = *this;
  type.dtype = other;
  return type;
}

std::string TensorType::ToString() const {
  return absl::StrCat(dtype ? DTypeName(*dtype) : "?", ranked ? ShapeToString(shape) : "[...]");
}

TensorType Join(const TensorType& a, const TensorType& b) {
  TensorType joined(a.dtype == b.dtype ? a.dtype : std::nullopt);
  joined.ranked = a.ranked && b.ranked && a.rank() == b.rank();
  for (int64_t i = 0; joined.ranked && i < a.rank(); ++i) joined.shape.push_back(Join(a[i], b[i]));
  return joined;
}

}  // namespace sporeport::analysis

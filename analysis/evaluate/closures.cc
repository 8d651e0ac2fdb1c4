#include "analysis/evaluate/closures.h"

#include <vector>

#include "analysis/tensor_type.h"

namespace sporeport::analysis {

Value Generalize(ValueTable& values, Value a, Value b) {
  if (a == b || b == Value::kNothing) return a;
  if (a == Value::kNothing) return b;
  constexpr KindSet kTensors = KindsOf(ValueKind::kTensor, ValueKind::kReference);
  const ValueKind kind = values.kind(a);
  if (values.IsOnly(a, kTensors) && values.IsOnly(b, kTensors)) {
    const Value tensor = Join(TensorType::Of(values, a), TensorType::Of(values, b)).ToValue(values);
    return kind == ValueKind::kReference && values.kind(b) == kind ? values.Reference(tensor)
                                                                   : tensor;
  }
  if (values.kind(b) != kind) return values.Unknown();
  if (values.IsOnly(a, KindsOf(ValueKind::kBool, ValueKind::kInt, ValueKind::kFloat))) {
    return values.Make(kind);
  }
  if (kind != ValueKind::kSequence && kind != ValueKind::kClosure) return values.Unknown();

  const std::span<const Value> left = values.parts(a);
  const std::span<const Value> right = values.parts(b);
  if (values.traits(a) == values.traits(b) && values.payload(a) == values.payload(b) &&
      left.size() == right.size()) {
    std::vector<Value> parts(left.size());
    for (size_t i = 0; i < left.size(); ++i) parts[i] = Generalize(values, left[i], right[i]);
    return values.Make(kind, values.traits(a), values.payload(a), parts);
  }
  if (kind == ValueKind::kClosure) return values.Unknown();
  Value item = Value::kNothing;
  for (const Value part : left) item = Generalize(values, item, part);
  for (const Value part : right) item = Generalize(values, item, part);
  return item == Value::kNothing ? a : values.Repeated(values.sequence(a).type, item);
}

}  // namespace sporeport::analysis

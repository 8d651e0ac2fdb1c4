#include "backend/acl/prepare/inputs.h"

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/tensor_type.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

using analysis::Dim;
using analysis::TensorType;
using analysis::Value;
using analysis::ValueKind;
using analysis::ValueTable;
using Replacement = absl::FunctionRef<Value(const std::string&, Value)>;

Value MapLeaves(ValueTable& values, const std::string& name, Value value, Replacement replace) {
  if (values.kind(value) == ValueKind::kNone) return value;
  if (values.kind(value) != ValueKind::kSequence) return replace(name, value);
  analysis::Sequence sequence = values.sequence(value);
  std::vector<Value> items;
  for (const Value item : sequence.items) {
    items.push_back(MapLeaves(values, absl::StrCat(name, "_", items.size()), item, replace));
  }
  sequence.items = items;
  return values.MakeSequence(sequence);
}

std::vector<Value> MapInputs(const ir::Program& program, ValueTable& values, Replacement replace) {
  const std::vector<ir::NodeId>& parameters = program.graph(program.entry()).parameters;
  std::vector<Value> inputs = analysis::DeclaredInputs(program, values);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string name(program.node(parameters[i]).origin.name.text());
    inputs[i] = MapLeaves(values, name, inputs[i], replace);
  }
  return inputs;
}

}  // namespace

absl::StatusOr<std::vector<Value>> InputValues(const ir::Program& program, ValueTable& values,
                                               AtcOptions& options) {
  const auto is_tensor = [&](Value value) {
    return values.IsOnly(value, analysis::KindsOf(ValueKind::kTensor, ValueKind::kReference));
  };
  std::vector<ModelInput> declared;
  MapInputs(program, values, [&](const std::string& name, Value value) {
    ModelInput& input = declared.emplace_back(ModelInput{.name = name});
    const TensorType type = TensorType::Of(values, value);
    if (is_tensor(value) && !type.ranked) input.shape = {-2};
    for (const Dim dim : type.shape) input.shape.push_back(dim.constant().value_or(-1));
    return value;
  });
  RETURN_IF_ERROR(BindInputs(declared, options));

  auto bound = options.inputs.begin();
  return MapInputs(program, values, [&](const std::string& name, Value value) {
    const InputShape& input = *bound++;
    if (!is_tensor(value)) return value;
    analysis::Shape shape;
    for (const Extent extent : input.extents) {
      const Name symbol(absl::StrCat(name, "_", shape.size()));
      shape.push_back(extent.is_fixed() ? Dim(extent.min) : Dim::Symbol(values, symbol));
    }
    return TensorType(values.dtype(value), shape).ToValue(values);
  });
}

}  // namespace sporeport::acl

// Operands from literals and from inferred values.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_OPERANDS_H_
#define SPOREPORT_BACKEND_ACL_ONNX_OPERANDS_H_

#include <optional>
#include <string_view>

#include "analysis/value.h"
#include "backend/acl/onnx/builder.h"
#include "backend/acl/onnx/rule.h"
#include "core/literal.h"

namespace sporeport::acl::onnx {

// A tensor is called `name`, if that is free.
Operand FromLiteral(Builder& builder, const ir::LiteralTable& literals, ir::LiteralId literal,
                    std::string_view name = {});

// Of a tensor, a number, or the first item of a sequence.
std::optional<DType> LeadingDType(analysis::ValueTable& values, analysis::Value value);

// Declares a tensor for each part of `value`, and adds them to `declared`.
Operand Placeholder(Builder& builder, analysis::ValueTable& values, analysis::Value value,
                    Wires& declared);

// Adds the tensors of `operand` to `tensors`, in the dtypes and the order of `Placeholder`.
void Flatten(Builder& builder, analysis::ValueTable& values, analysis::Value value,
             const Operand& operand, Wires& tensors);

// Gives the tensors of a result their inferred dtypes and shapes.
void Conform(analysis::ValueTable& values, analysis::Value value, Operand& result);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_OPERANDS_H_

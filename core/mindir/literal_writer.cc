#include "core/mindir/literal_writer.h"

#include <algorithm>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "core/mindir/codes.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

using ir::LiteralId;
using ir::LiteralKind;
using schema::Attribute;

absl::Status WriteTensorType(const ir::TensorData& tensor, schema::Tensor& out) {
  RETURN_IF_ERROR(Restore(tensor.opaque, out));
  out.set_dtype(FileCode(tensor.dtype));
  out.mutable_dims()->Assign(tensor.shape.begin(), tensor.shape.end());
  return absl::OkStatus();
}

// Of a sequence, a state or None, whether it is a value or a type.
Attribute::Kind KindOf(const ir::LiteralTable& literals, LiteralId id) {
  if (const auto state = literals.AsMonad(id)) {
    return *state == ir::Monad::kMemory ? Attribute::MEMORY_STATE : Attribute::IO_STATE;
  }
  if (literals.kind(id) == LiteralKind::kNone) return Attribute::NONE;
  return literals.kind(id) == LiteralKind::kTuple ? Attribute::TUPLE : Attribute::LIST;
}

void WriteScalar(const ir::LiteralTable& literals, LiteralId id, bool is_item, Attribute& out) {
  if (const auto text = literals.AsString(id)) {
    out.set_kind(Attribute::STRING);
    is_item ? out.add_strings(text->text()) : out.set_s(text->text());
  } else if (const auto real = literals.AsFloat(id)) {
    const bool is_double = literals.dtype(id) == DType::kFloat64;
    out.set_kind(FileCode(is_double ? DType::kFloat64 : DType::kFloat32));
    if (is_double) {
      is_item ? out.add_doubles(*real) : out.set_d(*real);
    } else {
      is_item ? out.add_floats(static_cast<float>(*real)) : out.set_f(static_cast<float>(*real));
    }
  } else {
    const int64_t number = literals.AsInt(id).value_or(literals.AsBool(id) == true ? 1 : 0);
    out.set_kind(FileCode(*literals.dtype(id)));
    is_item ? out.add_ints(number) : out.set_i(number);
  }
}

absl::Status WriteValue(const ir::LiteralTable& literals, LiteralId id, bool is_item,
                        Attribute& out) {
  switch (literals.kind(id)) {
    case LiteralKind::kBool:
    case LiteralKind::kInt:
    case LiteralKind::kFloat:
    case LiteralKind::kString:
      WriteScalar(literals, id, is_item, out);
      return absl::OkStatus();
    case LiteralKind::kDtype:
    case LiteralKind::kTensor: {
      out.set_kind(Attribute::TENSORS);
      schema::Tensor& tensor = *out.add_tensors();
      tensor.set_name("value0");
      tensor.set_dtype(FileCode(*literals.dtype(id)));
      const ir::TensorData* const data = literals.AsTensor(id);
      return data == nullptr ? absl::OkStatus() : WriteTensor(*data, tensor);
    }
    case LiteralKind::kTuple:
    case LiteralKind::kList: {
      const std::span<const LiteralId> items = *literals.AsItems(id);
      for (const LiteralId item : items) {
        RETURN_IF_ERROR(WriteValue(literals, item, /*is_item=*/true, *out.add_items()));
      }
      [[fallthrough]];
    }
    case LiteralKind::kNone:
    case LiteralKind::kMonad:
      out.set_kind(KindOf(literals, id));
      return absl::OkStatus();
    case LiteralKind::kOpaque:
      if (!literals.AsOpaque(id)->empty()) return Restore(*literals.AsOpaque(id), out);
      [[fallthrough]];
    default:
      return absl::InvalidArgumentError(
          absl::StrCat("the value ", literals.ToString(id), " cannot be written as MindIR"));
  }
}

}  // namespace

absl::Status Restore(std::string_view opaque, google::protobuf::MessageLite& message) {
  if (opaque.empty() || message.MergeFromString(opaque)) return absl::OkStatus();
  return absl::InvalidArgumentError("the program has opaque fields that are not MindIR's");
}

absl::Status WriteAttribute(const ir::LiteralTable& literals, const ir::Attribute& attribute,
                            Attribute& out) {
  RETURN_IF_ERROR(Restore(attribute.opaque, out));
  RETURN_IF_ERROR(WriteValue(literals, attribute.value, /*is_item=*/false, out));
  out.set_name(attribute.name.text());
  return absl::OkStatus();
}

absl::Status WriteTensor(const ir::TensorData& tensor, schema::Tensor& out) {
  if (ByteSize(tensor.dtype, tensor.shape) != std::ssize(tensor.bytes)) {
    return absl::InvalidArgumentError("a tensor's data does not fit its shape");
  }
  out.set_raw_data(absl::MakeCordFromExternal(tensor.bytes, [] {}));
  return WriteTensorType(tensor, out);
}

bool IsCompleteType(const ir::LiteralTable& literals, LiteralId type) {
  switch (literals.kind(type)) {
    case LiteralKind::kTuple:
    case LiteralKind::kList:
      return std::ranges::all_of(*literals.AsItems(type),
                                 [&](LiteralId item) { return IsCompleteType(literals, item); });
    case LiteralKind::kTensor:
    case LiteralKind::kDtype:
    case LiteralKind::kNone:
    case LiteralKind::kMonad:
      return true;
    default:
      return false;
  }
}

absl::Status WriteType(const ir::LiteralTable& literals, LiteralId type, Attribute& out) {
  if (const ir::TensorData* const tensor = literals.AsTensor(type)) {
    out.set_kind(Attribute::TENSORS);
    return WriteTensorType(*tensor, *out.add_tensors());
  }
  if (const auto dtype = literals.dtype(type)) {
    out.set_kind(Attribute::SCALAR);
    return WriteTensorType({.dtype = *dtype, .shape = {0}}, *out.add_tensors());
  }
  out.set_kind(KindOf(literals, type));
  if (const auto items = literals.AsItems(type)) {
    out.mutable_sequence_info()->set_has_unknown_length(false);
    for (const LiteralId item : *items)
      RETURN_IF_ERROR(WriteType(literals, item, *out.add_items()));
  }
  return absl::OkStatus();
}

absl::Status WritePortType(const ir::LiteralTable& literals, LiteralId type, schema::Port& out) {
  out.clear_tensors();
  out.clear_other_type();
  const ir::TensorData* const tensor = literals.AsTensor(type);
  return tensor != nullptr ? WriteTensorType(*tensor, *out.add_tensors())
                           : WriteType(literals, type, *out.mutable_other_type());
}

}  // namespace sporeport::mindir

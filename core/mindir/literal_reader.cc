#include "core/mindir/literal_reader.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/mindir/codes.h"
#include "core/status_macros.h"

namespace sporeport::mindir {
namespace {

using ir::LiteralId;
using ir::LiteralKind;
using schema::Attribute;
using Result = absl::StatusOr<LiteralId>;

// Later code walks literals by recursion.
constexpr int kMaxDepth = 32;

absl::Status CheckDepth(int depth) {
  if (depth <= kMaxDepth) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("sequences nest more than ", kMaxDepth, " deep"));
}

LiteralKind SequenceKind(const Attribute& sequence) {
  return sequence.kind() == Attribute::TUPLE ? LiteralKind::kTuple : LiteralKind::kList;
}

// Takes one item off the legacy notation "Tuple[value1,List[value2,],],".
Result ParseStructure(ir::LiteralTable& literals, std::string_view& text, int depth,
                      absl::FunctionRef<Result(std::string_view)> read_leaf) {
  RETURN_IF_ERROR(CheckDepth(depth));
  const bool is_tuple = absl::ConsumePrefix(&text, "Tuple[");
  if (!is_tuple && !absl::ConsumePrefix(&text, "List[")) {
    const std::string_view leaf = text.substr(0, text.find(','));
    text.remove_prefix(std::min(leaf.size() + 1, text.size()));
    return read_leaf(leaf);
  }
  std::vector<LiteralId> items;
  while (!absl::ConsumePrefix(&text, "]")) {
    if (text.empty()) return absl::DataLossError("a sequence in an attribute is not closed");
    ASSIGN_OR_RETURN(items.emplace_back(), ParseStructure(literals, text, depth + 1, read_leaf));
  }
  absl::ConsumePrefix(&text, ",");
  return literals.Collection(is_tuple ? LiteralKind::kTuple : LiteralKind::kList, items);
}

// The one value of a singular field, or one of a repeated field.
template <typename T, typename Repeated>
std::optional<T> Pick(bool has_single, T single, const Repeated& repeated, int index) {
  if (index < repeated.size()) return repeated[index];
  return has_single && index == 0 ? std::optional(single) : std::nullopt;
}

int PluralCount(const Attribute& value) {
  return value.ints_size() + value.floats_size() + value.doubles_size() + value.strings_size();
}

}  // namespace

std::string_view LiteralReader::Keep(std::string_view bytes) {
  if (bytes.empty()) return {};
  if (const auto found = kept_.find(bytes); found != kept_.end()) return *found;
  return *kept_.insert(program_.Store(std::string(bytes))).first;
}

Result LiteralReader::ReadTensor(const schema::Tensor& tensor) {
  const std::optional<DType> dtype = DTypeOfFileCode(tensor.dtype());
  if (!dtype) {
    return absl::UnimplementedError(absl::StrCat("dtype code ", tensor.dtype(), " is unknown"));
  }
  if (tensor.compression() != 0) {
    return absl::UnimplementedError("the tensor is compressed; export it without compression");
  }
  ir::TensorData data{.dtype = *dtype,
                      .shape = {tensor.dims().begin(), tensor.dims().end()},
                      .opaque = Keep(tensor.unknown_fields())};
  if (tensor.has_external_data()) {
    const auto& place = tensor.external_data();
    ASSIGN_OR_RETURN(data.bytes,
                     storage_.LoadData(place.location(), place.offset(), place.length()));
  } else {
    // Protobuf copies short fields, and such a copy would end with the message.
    const std::optional<std::string_view> flat = tensor.raw_data().TryFlat();
    data.bytes =
        flat && storage_.IsInModel(*flat) ? *flat : program_.Store(std::string(tensor.raw_data()));
  }
  if (ByteSize(*dtype, data.shape) != std::ssize(data.bytes)) {
    return absl::DataLossError(absl::StrCat("a tensor ", DTypeName(*dtype), "[",
                                            absl::StrJoin(data.shape, ","), "] has ",
                                            data.bytes.size(), " bytes of data"));
  }
  return literals_.AddTensor(std::move(data));
}

Result LiteralReader::ReadTensorOrDtype(const Attribute& value) {
  if (value.tensors_size() != 1) return LiteralId::kAbsent;
  const schema::Tensor& tensor = value.tensors(0);
  const std::optional<DType> dtype = DTypeOfFileCode(tensor.dtype());
  if (!dtype) return LiteralId::kAbsent;
  if (tensor.has_raw_data() || tensor.has_external_data() || tensor.dims_size() > 0) {
    return ReadTensor(tensor);
  }
  return tensor.unknown_fields().empty() ? literals_.Dtype(*dtype) : LiteralId::kAbsent;
}

LiteralId LiteralReader::ReadScalar(const Attribute& value, int index) {
  const std::optional<DType> dtype = DTypeOfFileCode(value.kind());
  if (value.kind() == Attribute::STRING) {
    const auto text = Pick<std::string_view>(value.has_s(), value.s(), value.strings(), index);
    if (text) return literals_.String(Name(*text));
  } else if (dtype == DType::kFloat32) {
    const auto number = Pick(value.has_f(), value.f(), value.floats(), index);
    if (number) return literals_.Float(*number, *dtype);
  } else if (dtype == DType::kFloat64) {
    const auto number = Pick(value.has_d(), value.d(), value.doubles(), index);
    if (number) return literals_.Float(*number, *dtype);
  } else if (const auto number = Pick(value.has_i(), value.i(), value.ints(), index)) {
    if (dtype == DType::kBool) return literals_.Bool(*number != 0);
    if (dtype && IsInteger(*dtype)) return literals_.Int(*number, *dtype);
  }
  return LiteralId::kAbsent;
}

// What is both a value and its own type.
LiteralId LiteralReader::ReadMarker(int kind) {
  if (kind == Attribute::MEMORY_STATE) return literals_.State(ir::Monad::kMemory);
  if (kind == Attribute::IO_STATE) return literals_.State(ir::Monad::kIo);
  return kind == Attribute::NONE ? literals_.None() : LiteralId::kAbsent;
}

Result LiteralReader::ReadLegacyValue(const Attribute& value) {
  std::string_view text = value.structure();
  if (text == "none") return ReadMarker(Attribute::NONE);
  if (text == "Monad:UMonad") return ReadMarker(Attribute::MEMORY_STATE);
  if (text == "Monad:IOMonad") return ReadMarker(Attribute::IO_STATE);
  if (text.starts_with("tensor:") || text.starts_with("type:")) return ReadTensorOrDtype(value);
  if (!absl::ConsumePrefix(&text, "scalar:")) return LiteralId::kAbsent;
  // The file gives one kind for all the items, so a sequence of several kinds cannot be read.
  int count = 0;
  bool is_complete = true;
  ASSIGN_OR_RETURN(const LiteralId result, ParseStructure(literals_, text, 0, [&](auto) {
                     const LiteralId item = ReadScalar(value, count++);
                     is_complete &= item != LiteralId::kAbsent;
                     return item;
                   }));
  return is_complete && text.empty() && count >= PluralCount(value) ? result : LiteralId::kAbsent;
}

Result LiteralReader::ReadKnownValue(const Attribute& value, int depth) {
  if (!value.structure().empty()) return ReadLegacyValue(value);
  if (value.kind() == Attribute::TENSORS) return ReadTensorOrDtype(value);
  if (value.kind() == Attribute::TUPLE || value.kind() == Attribute::LIST) {
    if (value.sequence_info().has_unknown_length()) return LiteralId::kAbsent;
    std::vector<LiteralId> items;
    for (const Attribute& item : value.items()) {
      ASSIGN_OR_RETURN(items.emplace_back(), ReadValue(item, depth + 1));
    }
    return literals_.Collection(SequenceKind(value), items);
  }
  if (const LiteralId marker = ReadMarker(value.kind()); marker != LiteralId::kAbsent)
    return marker;
  return PluralCount(value) > 1 ? LiteralId::kAbsent : ReadScalar(value, 0);
}

Result LiteralReader::ReadValue(const Attribute& value, int depth) {
  RETURN_IF_ERROR(CheckDepth(depth));
  // An item has no other place for its unknown fields.
  if (depth == 0 || value.unknown_fields().empty()) {
    ASSIGN_OR_RETURN(const LiteralId known, ReadKnownValue(value, depth));
    if (known != LiteralId::kAbsent) return known;
  }
  if (value.ByteSizeLong() == 0) return absl::DataLossError("an attribute is empty");
  return literals_.Opaque(Name(absl::StrCat("<value of kind ", value.kind(), ">")),
                          Keep(value.SerializeAsString()));
}

absl::StatusOr<ir::Attribute> LiteralReader::ReadAttribute(const Attribute& attribute) {
  ASSIGN_OR_RETURN(const LiteralId value, ReadValue(attribute, 0));
  const bool is_whole = literals_.kind(value) == LiteralKind::kOpaque;
  return ir::Attribute{Name(attribute.name()), value,
                       is_whole ? std::string_view() : Keep(attribute.unknown_fields())};
}

Result LiteralReader::ReadTensorType(const schema::Tensor& tensor) {
  const std::optional<DType> dtype = DTypeOfFileCode(tensor.dtype());
  if (!dtype) return LiteralId::kAbsent;
  LiteralId& type = tensor_types_[tensor.SerializeAsString()];
  if (type != LiteralId::kAbsent) return type;
  std::vector<int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  if (shape != std::vector<int64_t>{-2} &&
      std::ranges::any_of(shape, [](int64_t extent) { return extent < -1; })) {
    return absl::DataLossError(absl::StrCat("[", absl::StrJoin(shape, ","), "] is not a shape"));
  }
  // The key marks the type of a reference, and MindSpore needs to see it again.
  schema::Tensor rest;
  if (tensor.has_ref_key()) rest.set_ref_key(tensor.ref_key());
  *rest.mutable_unknown_fields() = tensor.unknown_fields();
  return type = literals_.AddTensor({.dtype = *dtype,
                                     .shape = std::move(shape),
                                     .opaque = Keep(rest.SerializeAsString())});
}

Result LiteralReader::ReadLegacyType(const Attribute& type) {
  std::string_view text = absl::StripPrefix(type.structure(), "shape:");
  int count = 0;
  return ParseStructure(literals_, text, 0, [&](std::string_view leaf) -> Result {
    if (leaf == "UMonadType") return ReadMarker(Attribute::MEMORY_STATE);
    if (leaf == "IOMonadType") return ReadMarker(Attribute::IO_STATE);
    if (!leaf.starts_with("shape") || count >= type.tensors_size()) return LiteralId::kAbsent;
    return ReadTensorType(type.tensors(count++));
  });
}

Result LiteralReader::ReadType(const Attribute& type, int depth) {
  RETURN_IF_ERROR(CheckDepth(depth));
  if (!type.structure().empty()) return ReadLegacyType(type);
  if (type.tensors_size() == 1 && type.kind() == Attribute::TENSORS) {
    return ReadTensorType(type.tensors(0));
  }
  if (type.tensors_size() == 1 && type.kind() == Attribute::SCALAR) {
    const std::optional<DType> dtype = DTypeOfFileCode(type.tensors(0).dtype());
    return dtype ? literals_.Dtype(*dtype) : LiteralId::kAbsent;
  }
  if (type.kind() != Attribute::TUPLE && type.kind() != Attribute::LIST) {
    return ReadMarker(type.kind());
  }
  if (type.sequence_info().has_unknown_length()) return LiteralId::kAbsent;
  std::vector<LiteralId> items;
  for (const Attribute& item : type.items()) {
    ASSIGN_OR_RETURN(items.emplace_back(), ReadType(item, depth + 1));
  }
  return literals_.Collection(SequenceKind(type), items);
}

}  // namespace sporeport::mindir

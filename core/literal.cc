#include "core/literal.h"

#include <array>
#include <bit>
#include <charconv>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace sporeport::ir {
namespace {

// The shortest text that reads back as the same number of that width.
std::string FloatToString(double value, DType dtype) {
  std::array<char, 32> buffer;
  char* const limit = buffer.data() + buffer.size();
  char* const end = dtype == DType::kFloat64
                        ? std::to_chars(buffer.data(), limit, value).ptr
                        : std::to_chars(buffer.data(), limit, static_cast<float>(value)).ptr;
  std::string text(buffer.data(), end);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace

LiteralId Primitive::Find(Name attribute) const {
  for (const Attribute& candidate : attributes) {
    if (candidate.name == attribute) return candidate.value;
  }
  return LiteralId::kAbsent;
}

LiteralTable::LiteralTable() { Intern(LiteralKind::kAbsent, 0); }

LiteralId LiteralTable::Intern(LiteralKind kind, int64_t payload, DType dtype) {
  const auto [found, is_new] = ids_.try_emplace({kind, payload, dtype}, LiteralId{limit()});
  if (is_new) entries_.push_back({payload, kind, dtype});
  return found->second;
}

LiteralId LiteralTable::Int(int64_t value, DType dtype) {
  return Intern(LiteralKind::kInt, value, dtype);
}

LiteralId LiteralTable::Float(double value, DType dtype) {
  return Intern(LiteralKind::kFloat, std::bit_cast<int64_t>(value), dtype);
}

LiteralId LiteralTable::Collection(LiteralKind kind, std::span<const LiteralId> items) {
  const auto [found, is_new] =
      collection_ids_.try_emplace(std::vector(items.begin(), items.end()), collections_.size());
  if (is_new) collections_.push_back(found->first);
  return Intern(kind, found->second);
}

LiteralId LiteralTable::AddTensor(TensorData tensor) {
  tensors_.push_back(std::move(tensor));
  return Intern(LiteralKind::kTensor, std::ssize(tensors_) - 1, tensors_.back().dtype);
}

LiteralId LiteralTable::AddPrimitive(Primitive primitive) {
  primitives_.push_back(std::move(primitive));
  return Intern(LiteralKind::kPrimitive, std::ssize(primitives_) - 1);
}

LiteralId LiteralTable::Opaque(Name text, std::string_view bytes) {
  opaque_.push_back({text, bytes});
  return Intern(LiteralKind::kOpaque, std::ssize(opaque_) - 1);
}

std::optional<int64_t> LiteralTable::Payload(LiteralId id, LiteralKind expected) const {
  if (kind(id) != expected) return std::nullopt;
  return entries_[Index(id)].payload;
}

std::optional<bool> LiteralTable::AsBool(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kBool)) return *payload != 0;
  return std::nullopt;
}

std::optional<int64_t> LiteralTable::AsInt(LiteralId id) const {
  return Payload(id, LiteralKind::kInt);
}

std::optional<double> LiteralTable::AsFloat(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kFloat)) return std::bit_cast<double>(*payload);
  return std::nullopt;
}

std::optional<Name> LiteralTable::AsString(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kString)) return Name::FromId(*payload);
  return std::nullopt;
}

std::optional<Monad> LiteralTable::AsMonad(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kMonad)) return static_cast<Monad>(*payload);
  return std::nullopt;
}

std::optional<GraphId> LiteralTable::AsGraph(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kGraph)) return static_cast<GraphId>(*payload);
  return std::nullopt;
}

std::optional<std::span<const LiteralId>> LiteralTable::AsItems(LiteralId id) const {
  if (kind(id) < LiteralKind::kTuple || kind(id) > LiteralKind::kDict) return std::nullopt;
  return collections_[entries_[Index(id)].payload];
}

std::optional<std::string_view> LiteralTable::AsOpaque(LiteralId id) const {
  if (const auto payload = Payload(id, LiteralKind::kOpaque)) return opaque_[*payload].bytes;
  return std::nullopt;
}

const TensorData* LiteralTable::AsTensor(LiteralId id) const {
  const auto payload = Payload(id, LiteralKind::kTensor);
  return payload ? &tensors_[*payload] : nullptr;
}

const Primitive* LiteralTable::AsPrimitive(LiteralId id) const {
  const auto payload = Payload(id, LiteralKind::kPrimitive);
  return payload ? &primitives_[*payload] : nullptr;
}

std::optional<DType> LiteralTable::dtype(LiteralId id) const {
  switch (kind(id)) {
    case LiteralKind::kBool:
    case LiteralKind::kInt:
    case LiteralKind::kFloat:
    case LiteralKind::kDtype:
    case LiteralKind::kTensor:
      return entries_[Index(id)].dtype;
    default:
      return std::nullopt;
  }
}

std::string LiteralTable::ToString(LiteralId id) const {
  const Entry& entry = entries_[Index(id)];
  const auto items = [&] {
    std::string text;
    size_t place = 0;
    for (const LiteralId item : collections_[entry.payload]) {
      const bool is_value = entry.kind == LiteralKind::kDict && place % 2 == 1;
      absl::StrAppend(&text, place == 0 ? "" : is_value ? ": " : ", ", ToString(item));
      ++place;
    }
    return text;
  };
  switch (entry.kind) {
    case LiteralKind::kAbsent:
      return "?";
    case LiteralKind::kNone:
      return "None";
    case LiteralKind::kBool:
      return entry.payload != 0 ? "True" : "False";
    case LiteralKind::kInt:
      return entry.dtype == DType::kUint64 ? absl::StrCat(static_cast<uint64_t>(entry.payload))
                                           : absl::StrCat(entry.payload);
    case LiteralKind::kFloat:
      return FloatToString(*AsFloat(id), entry.dtype);
    case LiteralKind::kString:
      return absl::StrCat("'", absl::Utf8SafeCEscape(AsString(id)->text()), "'");
    case LiteralKind::kDtype:
      return std::string(DTypeName(entry.dtype));
    case LiteralKind::kTuple:
      return absl::StrCat("(", items(), AsItems(id)->size() == 1 ? ",)" : ")");
    case LiteralKind::kList:
      return absl::StrCat("[", items(), "]");
    case LiteralKind::kDict:
      return absl::StrCat("{", items(), "}");
    case LiteralKind::kMonad:
      return AsMonad(id) == Monad::kMemory ? "U" : "IO";
    case LiteralKind::kTensor:
      return absl::StrCat(DTypeName(entry.dtype), "[", absl::StrJoin(AsTensor(id)->shape, ","),
                          "]");
    case LiteralKind::kGraph:
      return absl::StrCat("@", entry.payload);
    case LiteralKind::kPrimitive:
      return std::string(AsPrimitive(id)->name.text());
    case LiteralKind::kOpaque:
      return std::string(opaque_[entry.payload].text.text());
  }
  return "";
}

}  // namespace sporeport::ir

// What the constants and attributes of the FuncGraph IR can hold.

#ifndef SPOREPORT_CORE_LITERAL_H_
#define SPOREPORT_CORE_LITERAL_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/dtype.h"
#include "core/name.h"

namespace sporeport::ir {

enum class GraphId : uint32_t { kNone = 0 };
enum class LiteralId : uint32_t { kAbsent = 0 };

template <typename Id>
constexpr uint32_t Index(Id id) {
  return static_cast<uint32_t>(id);
}

enum class LiteralKind : uint8_t {
  kAbsent,
  kNone,
  kBool,
  kInt,
  kFloat,
  kString,
  kDtype,
  kTuple,
  kList,
  kDict,  // Its items are a key, its value, the next key...
  kMonad,
  kTensor,
  kGraph,
  kPrimitive,
  kOpaque,  // Something that only its maker understands: a text to print, and bytes to write back
};

// The states that order effects.
enum class Monad : uint8_t { kMemory, kIo };

struct Attribute {
  Name name;
  LiteralId value = LiteralId::kAbsent;
  // Here and below: fields of a file that we do not interpret, to be written back.
  std::string_view opaque;
};

struct TensorData {
  DType dtype = DType::kFloat32;
  std::vector<int64_t> shape;
  // Little-endian, row-major, perhaps unaligned. Empty if only the type is known.
  std::string_view bytes;
  std::string_view opaque;
};

struct Primitive {
  Name name;
  std::vector<Attribute> attributes;
  Name instance_name;
  // MindIR's second calling convention: settings are trailing arguments, not attributes.
  bool is_function = false;
  std::string_view opaque;

  LiteralId Find(Name attribute) const;
};

// Interns literals, so equal ids are equal literals. Tensors, primitives and opaque bytes are not
// compared: each that is added is a new literal. A reader gives nothing for another kind.
class LiteralTable {
 public:
  LiteralTable();

  LiteralId None() { return Intern(LiteralKind::kNone, 0); }
  LiteralId Bool(bool value) { return Intern(LiteralKind::kBool, value ? 1 : 0); }
  // A number keeps the width that it has in a file.
  LiteralId Int(int64_t value, DType dtype = DType::kInt64);
  LiteralId Float(double value, DType dtype = DType::kFloat64);
  LiteralId String(Name text) { return Intern(LiteralKind::kString, text.id()); }
  LiteralId Dtype(DType dtype) { return Intern(LiteralKind::kDtype, 0, dtype); }
  // `kind` is kTuple, kList or kDict.
  LiteralId Collection(LiteralKind kind, std::span<const LiteralId> items);
  LiteralId State(Monad monad) { return Intern(LiteralKind::kMonad, Index(monad)); }
  LiteralId Graph(GraphId graph) { return Intern(LiteralKind::kGraph, Index(graph)); }
  LiteralId AddTensor(TensorData tensor);
  LiteralId AddPrimitive(Primitive primitive);
  LiteralId Opaque(Name text, std::string_view bytes = {});

  LiteralKind kind(LiteralId id) const { return entries_[Index(id)].kind; }
  std::optional<bool> AsBool(LiteralId id) const;
  std::optional<int64_t> AsInt(LiteralId id) const;
  std::optional<double> AsFloat(LiteralId id) const;
  std::optional<Name> AsString(LiteralId id) const;
  std::optional<Monad> AsMonad(LiteralId id) const;
  std::optional<GraphId> AsGraph(LiteralId id) const;
  std::optional<std::span<const LiteralId>> AsItems(LiteralId id) const;
  std::optional<std::string_view> AsOpaque(LiteralId id) const;
  const TensorData* AsTensor(LiteralId id) const;
  const Primitive* AsPrimitive(LiteralId id) const;
  // Of a dtype, a number or a tensor.
  std::optional<DType> dtype(LiteralId id) const;

  // As Python writes it. A tensor is its type, a primitive its name, and a graph "@" and its id.
  std::string ToString(LiteralId id) const;
  uint32_t limit() const { return entries_.size(); }

 private:
  struct Entry {
    int64_t payload;  // The value, or an index into the vector for its kind.
    LiteralKind kind;
    DType dtype;
  };
  struct OpaqueData {
    Name text;
    std::string_view bytes;
  };

  LiteralId Intern(LiteralKind kind, int64_t payload, DType dtype = DType::kBool);
  std::optional<int64_t> Payload(LiteralId id, LiteralKind expected) const;

  std::vector<Entry> entries_;
  std::vector<std::vector<LiteralId>> collections_;
  std::vector<TensorData> tensors_;
  std::vector<Primitive> primitives_;
  std::vector<OpaqueData> opaque_;
  absl::flat_hash_map<std::tuple<LiteralKind, int64_t, DType>, LiteralId> ids_;
  absl::flat_hash_map<std::vector<LiteralId>, uint32_t> collection_ids_;
};

}  // namespace sporeport::ir

#endif  // SPOREPORT_CORE_LITERAL_H_

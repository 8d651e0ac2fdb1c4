// What the rule for one MindIR operator sees, and the tables of rules.

#ifndef SPOREPORT_BACKEND_ACL_ONNX_RULE_H_
#define SPOREPORT_BACKEND_ACL_ONNX_RULE_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "backend/acl/onnx/builder.h"
#include "backend/acl/onnx/ops.h"

namespace sporeport::acl::onnx {

// An argument, an attribute or a result. A reader refuses the call if it is something else.
class Operand {
 public:
  enum Kind : uint8_t {
    kNone,
    kBool,
    kInt,
    kFloat,
    kString,
    kTensor,  // Also a number that is computed at run time, which has rank 0
    kItems,
    kComplex,  // Its items are the real and the imaginary part
    kRefused,  // The text says why it has no ONNX form. It is an error only if it is used
  };

  Operand() = default;
  Operand(Wire wire) : builder_(wire.builder), kind_(kTensor), wire_(wire) {}  // NOLINT
  Operand(Builder& builder, Kind kind, int64_t integer = 0, double real = 0)
      : builder_(&builder), kind_(kind), integer_(integer), real_(real) {}
  Operand(Builder& builder, Kind kind, std::string_view text)
      : builder_(&builder), kind_(kind), text_(text) {}
  Operand(Builder& builder, std::vector<Operand> items)
      : builder_(&builder), kind_(kItems), items_(std::move(items)) {}
  Operand(Wire real, Wire imaginary)
      : builder_(real.builder), kind_(kComplex), items_{real, imaginary} {}

  Kind kind() const { return kind_; }
  bool given() const { return kind_ != kNone; }
  // Whether it is complex, or has such an item.
  bool HasComplex() const;
  std::string_view text() const { return text_; }
  std::span<const Operand> items() const { return items_; }
  std::span<Operand> items() { return items_; }

  // A constant, or a constant tensor with one element.
  int64_t Int() const;
  double Float() const;
  bool Bool() const { return Int() != 0; }
  // A tensor, or a number as one. A float is float32.
  Wire Tensor() const;
  Wire As(DType dtype) const;
  // A left-out input for None.
  Wire Optional(DType dtype) const { return given() ? As(dtype) : Wire(); }
  // One or more.
  Wires Tensors(DType dtype) const;
  Size AsSize() const;
  // Of a sequence, a vector or one integer.
  Sizes AsSizes() const;
  Ints AsInts() const;
  // The last `count` integers, or one for all.
  Ints Spatial(int64_t count) const;

 private:
  void Expected(std::string_view what) const;
  std::optional<Ints> ConstantInts() const;

  Builder* builder_ = nullptr;
  Kind kind_ = kNone;
  int64_t integer_ = 0;
  double real_ = 0;
  Wire wire_;
  std::string_view text_;
  std::vector<Operand> items_;
};

struct Call {
  // None if there is no such argument or attribute.
  const Operand& operator[](size_t index) const;
  const Operand& attribute(std::string_view name) const;
  // The first argument: as it is, and in the dtype of the result.
  Wire input() const { return (*this)[0].Tensor(); }
  Wire x() const { return arg(0); }
  Wire arg(size_t index) const { return (*this)[index].As(dtype); }

  Operand Tuple(std::vector<Operand> items) const { return {builder, std::move(items)}; }
  Operand Number(Size size) const;
  // A result that cannot be lowered. `reason` is a literal.
  Operand Refused(std::string_view reason) const { return {builder, Operand::kRefused, reason}; }
  // Refuses a data format, as a number or a name, that has the channels last.
  void RequireChannelsFirst(const Operand& format) const;

  Builder& builder;
  std::string_view name;
  std::vector<const Operand*> arguments;
  std::span<const std::pair<std::string_view, Operand>> attributes;
  // Of the first result. Results are cast to their inferred dtypes afterwards.
  DType dtype;
  Operand none;
};

struct Rule {
  std::string_view operators;  // Separated by spaces.
  Operand (*lower)(const Call& op);
};

std::span<const Rule> ActivationRules();
std::span<const Rule> ComplexRules();
std::span<const Rule> ConvolutionRules();
std::span<const Rule> CreationRules();
std::span<const Rule> ElementwiseRules();
std::span<const Rule> FourierRules();
std::span<const Rule> GridRules();
std::span<const Rule> IndexingRules();
std::span<const Rule> LayoutRules();
std::span<const Rule> MatrixRules();
std::span<const Rule> NormalizationRules();
std::span<const Rule> PoolingRules();
std::span<const Rule> ProductRules();
std::span<const Rule> ReductionRules();
std::span<const Rule> ResizingRules();
std::span<const Rule> ScanRules();
std::span<const Rule> SequenceRules();
std::span<const Rule> SpecialRules();

// A call is complex if an argument or its result is.
enum class Numbers : bool { kReal, kComplex };

// Null for an operator that has none.
const Rule* FindRule(std::string_view name, Numbers numbers);

}  // namespace sporeport::acl::onnx

#endif  // SPOREPORT_BACKEND_ACL_ONNX_RULE_H_

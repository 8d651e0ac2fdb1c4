#include "backend/acl/onnx/rule.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sporeport::acl::onnx {
namespace {

template <typename T, typename Result>
std::vector<Result> Decode(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return {values.begin(), values.end()};
}

using Table = std::map<std::string_view, const Rule*>;

const Table* NewTable(std::initializer_list<std::span<const Rule> (*)()> families) {
  auto* table = new Table;
  for (const auto family : families) {
    for (const Rule& rule : family()) {
      for (const std::string_view each : absl::StrSplit(rule.operators, ' ')) {
        table->emplace(each, &rule);
      }
    }
  }
  return table;
}

}  // namespace

bool Operand::HasComplex() const {
  return kind_ == kComplex || (kind_ == kTensor && IsComplex(wire_.dtype())) ||
         std::ranges::any_of(items_, &Operand::HasComplex);
}

void Operand::Expected(std::string_view what) const {
  builder_->Refuse(kind_ == kRefused ? text_ : absl::StrCat("an argument must be ", what));
}

std::optional<Ints> Operand::ConstantInts() const {
  if (kind_ == kInt || kind_ == kBool) return Ints{integer_};
  if (kind_ != kTensor) return std::nullopt;
  const onnx::Tensor& tensor = builder_->tensor(wire_);
  if (!tensor.bytes) return std::nullopt;
  if (tensor.dtype == DType::kInt64) return Decode<int64_t, int64_t>(*tensor.bytes);
  if (tensor.dtype == DType::kInt32) return Decode<int32_t, int64_t>(*tensor.bytes);
  return std::nullopt;
}

int64_t Operand::Int() const {
  const std::optional<Ints> values = kind_ == kItems ? AsInts() : ConstantInts();
  if (values && values->size() == 1) return values->front();
  Expected("a constant integer");
  return 1;
}

double Operand::Float() const {
  if (kind_ == kFloat) return real_;
  if (kind_ == kTensor && wire_.dtype() == DType::kFloat32) {
    const auto values = Decode<float, double>(builder_->tensor(wire_).bytes.value_or(""));
    if (values.size() == 1) return values[0];
    Expected("a constant number");
  }
  return static_cast<double>(Int());
}

Wire Operand::Tensor() const {
  if (kind_ == kTensor) return wire_;
  return As(kind_ == kBool ? DType::kBool : kind_ == kInt ? DType::kInt64 : DType::kFloat32);
}

Wire Operand::As(DType dtype) const {
  if (kind_ == kTensor) return Cast(wire_, dtype);
  if (kind_ == kInt || kind_ == kBool) return builder_->Integer(integer_, dtype);
  if (kind_ == kFloat) return builder_->Real(real_, dtype);
  Expected("a tensor or a number");
  return builder_->Declare(dtype);
}

Wires Operand::Tensors(DType dtype) const {
  Wires tensors;
  for (const Operand& item : items_) tensors.push_back(item.As(dtype));
  if (!tensors.empty()) return tensors;
  Expected("a sequence of tensors, of a known length");
  return {builder_->Declare(dtype)};
}

Size Operand::AsSize() const {
  if (kind_ != kTensor || ConstantInts()) return Int();
  const Wire size = As(DType::kInt64);
  return Size(size.shape() == Ints{} ? size : Reshape(size, {}));
}

Sizes Operand::AsSizes() const {
  if (const std::optional<Ints> values = ConstantInts()) return ToSizes(*values);
  Sizes sizes;
  if (kind_ == kItems) {
    for (const Operand& item : items_) sizes.push_back(item.AsSize());
  } else if (kind_ == kTensor && wire_.rank() == 1) {
    const std::optional<int64_t> count = SizeOf(wire_, 0).constant();
    if (!count) Expected("of a known length");
    const Wire all = As(DType::kInt64);
    for (int64_t i = 0; i < count; ++i) sizes.emplace_back(Gather(all, builder_->Integer(i), 0));
  } else {
    sizes.push_back(AsSize());
  }
  return sizes;
}

Ints Operand::AsInts() const {
  const std::optional<Ints> values = ToInts(AsSizes());
  if (!values) Expected("a sequence of constant integers");
  return values.value_or(Ints{});
}

Ints Operand::Spatial(int64_t count) const {
  const Ints values = AsInts();
  if (std::ssize(values) >= count) return {values.end() - count, values.end()};
  if (values.size() != 1) Expected("one integer, or one for each axis");
  Ints repeated(count, values.empty() ? 1 : values[0]);
  return repeated;
}

const Operand& Call::operator[](size_t index) const {
  return index < arguments.size() ? *arguments[index] : none;
}

const Operand& Call::attribute(std::string_view name) const {
  for (const auto& [key, value] : attributes) {
    if (key == name) return value;
  }
  return none;
}

Operand Call::Number(Size size) const {
  return size.wire ? Operand(size.wire) : Operand(builder, Operand::kInt, size.value);
}

void Call::RequireChannelsFirst(const Operand& format) const {
  constexpr int64_t kNchw = 0;
  constexpr int64_t kNcdhw = 14;
  if (!format.given()) return;
  builder.Require(format.kind() == Operand::kString
                      ? format.text() == "NCHW" || format.text() == "NCDHW"
                      : format.Int() == kNchw || format.Int() == kNcdhw,
                  "its data format is not NCHW");
}

const Rule* FindRule(std::string_view name, Numbers numbers) {
  static const Table* const kReal = NewTable(
      {ActivationRules, ConvolutionRules, CreationRules, ElementwiseRules, FourierRules, GridRules,
       IndexingRules, LayoutRules, MatrixRules, NormalizationRules, PoolingRules, ProductRules,
       ReductionRules, ResizingRules, ScanRules, SequenceRules, SpecialRules});
  static const Table* const kComplex = NewTable({ComplexRules, FourierRules});
  const Table& table = numbers == Numbers::kReal ? *kReal : *kComplex;
  const auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

}  // namespace sporeport::acl::onnx

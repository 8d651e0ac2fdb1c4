// Tuples, shapes and the numbers in them. A sequence of numbers of unknown length is a vector.

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Operand MakeTuple(const Call& op) {
  std::vector<Operand> items;
  items.reserve(op.arguments.size());
  for (const Operand* argument : op.arguments) items.push_back(*argument);
  return op.Tuple(std::move(items));
}

Wire AsVector(const Call& op) {
  return op[0].kind() == Operand::kItems ? Stack(op[0].Tensors(op.dtype), 0) : op.x();
}

Operand GetItem(const Call& op) {
  const Size index = op[1].AsSize();
  if (index.wire || op[0].kind() != Operand::kItems) {
    return Gather(AsVector(op), index.ToWire(op.builder), 0);
  }
  const int64_t count = std::ssize(op[0].items());
  const int64_t place = index.value < 0 ? index.value + count : index.value;
  if (place < 0 || place >= count) return op.Refused("an index is out of its tuple's range");
  return op[0].items()[place];
}

Operand NumbersOf(const Call& op, const Sizes& sizes) {
  std::vector<Operand> items;
  for (const Size& size : sizes) items.push_back(op.Number(size));
  return op.Tuple(std::move(items));
}

Operand Join(const Call& op) {
  op.builder.Require(op[0].kind() == Operand::kItems && op[1].kind() == Operand::kItems,
                     "the length of a sequence is not known");
  std::vector<Operand> items(op[0].items().begin(), op[0].items().end());
  items.insert(items.end(), op[1].items().begin(), op[1].items().end());
  return op.Tuple(std::move(items));
}

Operand MakeRange(const Call& op) {
  if (!op[1].given()) return Range(op.builder, op[0].AsSize());
  const Wire step = op[2].given() ? op[2].As(DType::kInt64) : op.builder.Integer(1);
  return Op("Range", {op[0].As(DType::kInt64), op[1].As(DType::kInt64), step});
}

constexpr Rule kRules[] = {
    {"MakeTuple MakeList make_list RealMakeTuple", MakeTuple},
    {"TupleGetItem RealTupleGetItem ListGetItem list_getitem", GetItem},
    {"ListToTuple TupleToList", [](const Call& op) -> Operand { return op[0]; }},
    {"SequenceAdd", Join},
    {"sequence_len",
     [](const Call& op) -> Operand {
       return op.Number(op[0].kind() == Operand::kItems ? Size(std::ssize(op[0].items()))
                                                        : SizeOf(op.input(), 0));
     }},
    {"make_range", MakeRange},
    {"Shape", [](const Call& op) -> Operand { return NumbersOf(op, SizesOf(op.input())); }},
    {"shape_mul", [](const Call& op) -> Operand { return op.Number(Product(op[0].AsSizes())); }},
    {"TensorToTuple TensorToList",
     [](const Call& op) -> Operand {
       op.builder.Require(IsInteger(op.dtype), "its items are not integers");
       return NumbersOf(op, op[0].AsSizes());
     }},
    {"TensorShape DynamicShape",
     [](const Call& op) -> Operand { return Op(DType::kInt64, "Shape", {op.input()}); }},
    {"Size", [](const Call& op) -> Operand { return Op(DType::kInt64, "Size", {op.input()}); }},
    {"TupleToTensor ListToTensor", [](const Call& op) -> Operand { return AsVector(op); }},
    {"ScalarToTensor", [](const Call& op) -> Operand { return op.x(); }},
    {"TensorToScalar ScalarBool Cond",
     [](const Call& op) -> Operand { return op.x().rank() == 0 ? op.x() : Reshape(op.x(), {}); }},
};

}  // namespace

std::span<const Rule> SequenceRules() { return kRules; }

}  // namespace sporeport::acl::onnx

// Matrix products, and the layers that are made of them.

#include <utility>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Wire MatMul(Wire a, Wire b) { return Op("MatMul", {a, b}); }

Wire Multiply(Wire a, Wire b, bool transpose_a, bool transpose_b, Wire bias = {}) {
  if (a.rank() == 2 && b.rank() == 2 && IsFloating(a.dtype())) {
    return Op("Gemm", {a, b, bias},
              {Attribute::Int("transA", transpose_a ? 1 : 0),
               Attribute::Int("transB", transpose_b ? 1 : 0)});
  }
  if (transpose_a) a = SwapAxes(a, -1, -2);
  if (transpose_b) b = SwapAxes(b, -1, -2);
  return bias ? MatMul(a, b) + bias : MatMul(a, b);
}

// With a factor of zero, the first operand is not read: a NaN in it does not spread.
Operand AddProduct(const Call& op) {
  const Wire product = MatMul(op.arg(1), op.arg(2)) * op.arg(4);
  return op[3].Float() == 0 ? product : op.x() * op.arg(3) + product;
}

// The CPU's operator. Its one weight holds the input's matrix, the state's, and a summed bias.
Operand Lstm(const Call& op) {
  op.builder.Require(op.attribute("num_layers").Int() == 1 && !op.attribute("bidirectional").Bool(),
                     "it has several layers or directions in one operator");
  const Operand& projection = op.attribute("proj_size");
  op.builder.Require(!projection.given() || projection.Int() == 0, "it has a projection");
  const int64_t hidden = op.attribute("hidden_size").Int();
  const Wire all = Reshape(op.arg(3), {-1});
  Size start = 0;
  const auto next = [&](Size columns) {
    const Size end = start + columns * hidden * 4;
    const Wire gates = Reshape(Slice(all, 0, std::exchange(start, end), end), {4, -1});
    // From input, forget, cell, output to input, output, forget, cell.
    return Gather(gates, op.builder.List(Ints{0, 3, 1, 2}), 0);
  };
  const Sizes matrix = {1, Size(hidden) * 4, -1};
  const Wire weight = Reshape(next(op.attribute("input_size").Int()), matrix);
  const Wire recurrence = Reshape(next(hidden), matrix);
  Wire bias;
  if (op.attribute("has_bias").Bool()) bias = Pad(Reshape(next(1), {1, -1}), {0, 0, 0, matrix[1]});
  const Wires results = {op.builder.Declare(op.dtype), op.builder.Declare(op.dtype),
                         op.builder.Declare(op.dtype)};
  op.builder.AddNode("LSTM", Wires{op.x(), weight, recurrence, bias, {}, op.arg(1), op.arg(2)},
                     results, {Attribute::Int("hidden_size", hidden)});
  const Operand scratch = op.Refused("the workspace of LSTM is used");
  return op.Tuple({Squeeze(results[0], {1}), results[1], results[2], scratch, scratch});
}

constexpr Rule kRules[] = {
    {"MatMul BatchMatMul",
     [](const Call& op) -> Operand {
       return Multiply(op.x(), op.arg(1), op[2].Bool(), op[3].Bool());
     }},
    {"MatMulExt BatchMatMulExt Mm Mv Dot",
     [](const Call& op) -> Operand { return MatMul(op.x(), op.arg(1)); }},
    {"Dense",
     [](const Call& op) -> Operand {
       return Multiply(op.x(), op.arg(1), false, op.arg(1).rank() > 1, op[2].Optional(op.dtype));
     }},
    {"Addmm Addmv Baddbmm", AddProduct},
    {"Outer Ger", [](const Call& op) -> Operand { return Unsqueeze(op.x(), {1}) * op.arg(1); }},
    {"BiasAdd",
     [](const Call& op) -> Operand {
       op.RequireChannelsFirst(op[2]);
       return op.x() + PerChannel(op.arg(1), op.x().rank());
     }},
    {"LSTM", Lstm},
};

}  // namespace

std::span<const Rule> ProductRules() { return kRules; }

}  // namespace sporeport::acl::onnx

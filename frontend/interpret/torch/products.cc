// Matrix products, and linear algebra.

#include "analysis/shapes/products.h"

#include "analysis/shapes/layout.h"
#include "frontend/interpret/torch/call.h"

namespace sporeport::interpret::torch {
namespace {

// Each element of the result sums over the last axis of `left`.
Ref Product(Call& call, const TensorType& left, const TensorType& result) {
  call.machine.AddMultiplyAdds(left.rank() > 0 ? result.element_count() * left[-1] : Dim());
  return call.Result(result);
}

Ref MatMul(Call& call) {
  TensorType a = call.Type();
  TensorType b = call.Type("other");
  if (call.Flag("transpose_a")) a = shapes::SwapAxes(call.check, a, -1, -2);
  if (call.Flag("transpose_b")) b = shapes::SwapAxes(call.check, b, -1, -2);
  return Product(call, a, shapes::MatMul(call.check, a, b));
}

// The variant's two digits are the operands' ranks.
Ref FixedMatMul(Call& call) {
  const TensorType a = call.Type();
  return Product(call, a,
                 shapes::FixedMatMul(call.check, a, call.Type("other"), call.variant() / 10,
                                     call.variant() % 10));
}

Ref AddMatMul(Call& call) {
  // The old forms put numbers before the matrices.
  const bool is_old = call.args.size() > 3;
  const TensorType a =
      is_old ? TypeOf(call.machine, call.args[call.args.size() - 2]) : call.Type("a");
  const TensorType b =
      is_old ? TypeOf(call.machine, call.args[call.args.size() - 1]) : call.Type("b");
  const TensorType term = AsTensor(call["input"]) ? call.Type()
                          : is_old                ? call.Type("a")
                                                  : TensorType();
  return Product(
      call, a, shapes::AddMatMul(call.check, term, a, b, call.variant() / 10, call.variant() % 10));
}

Ref Linear(Call& call) {
  const TensorType input = call.Type();
  const Ref result = Product(
      call, input, shapes::Linear(call.check, input, call.Type("weight"), call.Optional("bias")));
  const Ref activation = call["activation"];
  if (!activation.is_given()) return result;
  return activation.is_str() ? Run(call.machine, kOps, "relu", {result})
                             : call.machine.Call(activation, {result});
}

Ref Bilinear(Call& call) {
  return call.Result(shapes::Bilinear(call.check, call.Type("input1"), call.Type("input2"),
                                      call.Type("weight"), call.Optional("bias")));
}

Ref Outer(Call& call) {
  return call.Result(shapes::Outer(call.check, call.Type(), call.Type("other")));
}

Ref Distances(Call& call) {
  return call.Result(shapes::PairwiseDistances(call.check, call.Type("x1"), call.Type("x2")));
}

Ref DistancesOfRows(Call& call) {
  const TensorType input = call.Type();
  const Dim rows = call.check.Rank({"input", input}, 2) ? input[0] : Dim();
  return call.Result({input.dtype, {FloorDiv(rows * (rows - 1), 2)}});
}

// In this form each tensor is followed by its axes as numbers, and the result's may come last.
Ref EinsumOfLists(Call& call) {
  Machine& machine = call.machine;
  std::string equation;
  std::vector<TensorType> operands;
  for (size_t i = 0; i < call.args.size(); i += 2) {
    const bool is_result = i + 1 == call.args.size();
    if (!is_result) operands.push_back(TypeOf(machine, call.args[i]));
    equation += is_result ? "->" : i == 0 ? "" : ",";
    const Object* axes = AsSequence(call.args[is_result ? i : i + 1]);
    for (const Ref axis : axes != nullptr ? axes->items : Refs{Ref::Unknown()}) {
      if (axis == machine.ellipsis()) {
        equation += "...";
      } else if (axis.is_int() && axis.integer() >= 0 && axis.integer() < 52) {
        equation += static_cast<char>(axis.integer() + (axis.integer() < 26 ? 'A' : 'a' - 26));
      } else {
        call.GiveUp();
      }
    }
  }
  return call.Result(call.gave_up() ? TensorType()
                                    : shapes::Einsum(call.check, equation, operands));
}

Ref Einsum(Call& call) {
  if (AsTensor(call["equation"]) != nullptr) return EinsumOfLists(call);
  const std::string_view equation = call.Text("equation");
  const std::vector<TensorType> operands = call.Types("operands");
  return call.Result(call.gave_up() ? TensorType()
                                    : shapes::Einsum(call.check, equation, operands));
}

// False unless the input is known to be a batch of matrices.
bool IsMatrix(Call& call, const TensorType& input, bool is_square) {
  if (!call.check.Rank({"input", input}, 2, analysis::kMaxRank)) return false;
  if (is_square && !call.check.Equal(input[-1], input[-2])) {
    call.check.Fail(ErrorKind::kSizeMismatch, {{"input", input}}, "the matrices must be square");
  }
  return true;
}

// The type of one value for each matrix, with these sizes.
TensorType PerMatrix(const TensorType& input, std::initializer_list<Dim> sizes) {
  if (input.rank() < 2) return TensorType(input.dtype);
  Shape shape(input.shape.begin(), input.shape.end() - 2);
  shape.insert(shape.end(), sizes);
  return {input.dtype, shape};
}

Ref SquareFunction(Call& call) {
  IsMatrix(call, call.Type(), true);
  return SameType(call);
}

Ref Determinant(Call& call) {
  IsMatrix(call, call.Type(), true);
  const TensorType type = PerMatrix(call.Type(), {});
  return call.op() == "slogdet" ? call.Results({{type, type}}) : call.Result(type);
}

Ref PseudoInverse(Call& call) {
  IsMatrix(call, call.Type(), false);
  return call.Result(shapes::SwapAxes(call.check, call.Type(), -1, -2));
}

Ref Decompose(Call& call) {
  const TensorType input = call.Type();
  const bool is_known = IsMatrix(call, input, false);
  const Dim rows = is_known ? input[-2] : Dim();
  const Dim columns = is_known ? input[-1] : Dim();
  const Dim least = Min(rows, columns);
  if (call.op() == "qr") {
    const Dim inner = call.Text("mode") == "complete" ? rows : least;
    return call.Results({{PerMatrix(input, {rows, inner}), PerMatrix(input, {inner, columns})}});
  }
  if (!call.Flag("compute_uv")) return call.Result(PerMatrix(input, {least}));
  const bool is_full = call.Flag("full_matrices");
  return call.Results({{PerMatrix(input, {least}), PerMatrix(input, {rows, is_full ? rows : least}),
                        PerMatrix(input, {columns, is_full ? columns : least})}});
}

constexpr std::string_view kFactors = "input|input_x other|mat2|vec|tensor";
constexpr std::string_view kTermAndFactors =
    "input a|mat1|batch1|mat b|mat2|batch2|vec *rest beta alpha";

constexpr Binding kBindings[] = {
    {kAll, "matmul matrix_product:matmul", "input other transpose_a transpose_b", MatMul},
    {kMindSpore, "bmm", kFactors, MatMul},
    {kRule, "dot vdot", kFactors, FixedMatMul, 11},
    {kAll, "mv", kFactors, FixedMatMul, 21},
    {kAll, "mm sparse_mm:mm", kFactors, FixedMatMul, 22},
    {kRule, "bmm", kFactors, FixedMatMul, 33},
    {kAll, "addmv", kTermAndFactors, AddMatMul, 21},
    {kAll, "addmm", kTermAndFactors, AddMatMul, 22},
    {kAll, "baddbmm", kTermAndFactors, AddMatMul, 33},
    {kFunctions, "linear dense:linear", "input weight bias activation", Linear},
    {kRule, "bilinear", "input1 input2 weight bias", Bilinear},
    {kAll, "outer", "input other|vec2", Outer},
    {kFunctions, "cdist", "x1 x2 p compute_mode", Distances},
    {kFunctions, "pdist", "input p", DistancesOfRows},
    {kFunctions, "einsum", "equation *operands", Einsum},
    {kAll, "inverse cholesky cholesky_inverse matrix_power matrix_exp", "input|A upper|n",
     SquareFunction},
    {kAll, "det logdet", "input|A", Determinant},
    {kOps, "slogdet", "input", Determinant},
    {kRule, "pinv pinverse", "input|A rcond hermitian atol rtol", PseudoInverse},
    {kOps, "qr", "input mode", Decompose},
    {kOps, "svd", "input full_matrices compute_uv=True", Decompose},
};

}  // namespace

Bindings ProductBindings() { return kBindings; }

}  // namespace sporeport::interpret::torch

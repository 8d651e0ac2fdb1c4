// Activation functions, and the losses that are built on them.

#include <cmath>
#include <numbers>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Wire Sigmoid(Wire x) { return Map("Sigmoid", x); }
Wire Softplus(Wire x) { return Map("Softplus", x); }
Wire Elu(Wire x, double alpha) { return Map("Elu", x, {Attribute::Float("alpha", alpha)}); }
Wire HardSigmoid(Wire x) {
  return Map("HardSigmoid", x, {Attribute::Float("alpha", 1.0 / 6), Attribute::Float("beta", 0.5)});
}

Wire Gelu(Wire x, bool approximate) {
  if (!approximate) return x * (Map("Erf", x / std::numbers::sqrt2) + 1) * 0.5;
  const Wire inner = (x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi);
  return x * (Map("Tanh", inner) + 1) * 0.5;
}

// Before opset 13, these two normalize over all axes from the given one on.
Wire Softmax(std::string_view type, const Call& op) {
  const Wire x = op.x();
  if (x.rank() == 0) return type == "Softmax" ? Map("Exp", x - x) : x - x;
  const int64_t axis = x.Axis(op[1].Int());
  const int64_t last = x.rank() - 1;
  if (op.builder.opset() >= 13 || axis == last) return Map(type, x, {Attribute::Int("axis", axis)});
  const Wire swapped = Op(type, {SwapAxes(x, axis, last)}, {Attribute::Int("axis", last)});
  Ints order = Sequence(0, x.rank());
  std::swap(order[axis], order[last]);
  return Transpose(swapped, order);
}

Operand Glu(const Call& op) {
  const int64_t axis = op[1].Int();
  const Size half = SizeOf(op.x(), axis) / 2;
  return Slice(op.x(), axis, 0, half) * Sigmoid(Slice(op.x(), axis, half, kEnd));
}

// `mode` is MindSpore's number for the reduction, or its name.
Wire ReduceLoss(const Call& op, Wire loss, const Operand& mode) {
  constexpr std::string_view kModes[] = {"sum", "mean", "none"};
  const std::string_view name = mode.kind() == Operand::kString
                                    ? mode.text()
                                    : kModes[static_cast<uint64_t>(mode.Int()) % std::size(kModes)];
  if (name == "none") return loss;
  return Reduce(name == "sum" ? "ReduceSum" : "ReduceMean", loss, Sequence(0, op.x().rank()),
                false);
}

Operand LogitsLoss(const Call& op) {
  const Wire x = op.x();
  const Wire target = op.arg(1);
  const Wire positive = op[3].given() ? target * op.arg(3) : target;
  const Wire loss = positive * Softplus(Map("Neg", x)) + (1 - target) * Softplus(x);
  return ReduceLoss(op, op[2].given() ? loss * op.arg(2) : loss, op[4]);
}

Operand SmoothL1Loss(const Call& op) {
  const Wire gap = Map("Abs", op.x() - op.arg(1));
  const double beta = op[2].Float();
  return ReduceLoss(op, Where(gap < beta, gap * gap * 0.5 / beta, gap - beta / 2), op[3]);
}

constexpr Rule kRules[] = {
    {"ReLU",
     [](const Call& op) -> Operand {
       return IsFloating(op.dtype) ? Map("Relu", op.x()) : Max(op.x(), 0);
     }},
    {"ReLU6",
     [](const Call& op) -> Operand {
       return Op("Clip", {op.x(), op.builder.Real(0, op.dtype), op.builder.Real(6, op.dtype)});
     }},
    {"LeakyReLUExt",
     [](const Call& op) -> Operand {
       return Map("LeakyRelu", op.x(), {Attribute::Float("alpha", op[1].Float())});
     }},
    {"PReLU",
     [](const Call& op) -> Operand {
       const int64_t rank = op.x().rank();
       return Op("PRelu",
                 {op.x(), rank == 0 ? Reshape(op.arg(1), {}) : PerChannel(op.arg(1), rank)});
     }},
    {"Elu EluExt", [](const Call& op) -> Operand { return Elu(op.x(), op[1].Float()); }},
    {"CeLU",
     [](const Call& op) -> Operand { return Elu(op.x() / op[1].Float(), 1) * op[1].Float(); }},
    {"SeLU SeLUExt", [](const Call& op) -> Operand { return Map("Selu", op.x()); }},
    {"GeLU", [](const Call& op) -> Operand { return Gelu(op.x(), true); }},
    {"GeluExt", [](const Call& op) -> Operand { return Gelu(op.x(), op[1].Bool()); }},
    {"FastGeLU", [](const Call& op) -> Operand { return op.x() * Sigmoid(op.x() * 1.702); }},
    {"SiLU", [](const Call& op) -> Operand { return op.x() * Sigmoid(op.x()); }},
    {"Mish MishExt",
     [](const Call& op) -> Operand { return op.x() * Map("Tanh", Softplus(op.x())); }},
    {"HSigmoid", [](const Call& op) -> Operand { return HardSigmoid(op.x()); }},
    {"HSwish", [](const Call& op) -> Operand { return op.x() * HardSigmoid(op.x()); }},
    {"Softplus", [](const Call& op) -> Operand { return Softplus(op.x()); }},
    {"SoftplusExt",
     [](const Call& op) -> Operand {
       const Wire scaled = op.x() * op.arg(1);
       return Where(scaled > op.arg(2), op.x(), Softplus(scaled) / op.arg(1));
     }},
    {"Threshold",
     [](const Call& op) -> Operand { return Where(op.x() <= op.arg(1), op.arg(2), op.x()); }},
    {"HShrink",
     [](const Call& op) -> Operand { return Where(Map("Abs", op.x()) <= op.arg(1), 0, op.x()); }},
    {"SoftShrink",
     [](const Call& op) -> Operand {
       return op.x() - Min(Max(op.x(), -op[1].Float()), op[1].Float());
     }},
    {"Softmax", [](const Call& op) -> Operand { return Softmax("Softmax", op); }},
    {"LogSoftmax LogSoftmaxExt",
     [](const Call& op) -> Operand { return Softmax("LogSoftmax", op); }},
    {"GLU", Glu},
    {"BCEWithLogitsLoss", LogitsLoss},
    {"SmoothL1Loss", SmoothL1Loss},
    {"BinaryCrossEntropy",
     [](const Call& op) -> Operand {
       const auto log = [](Wire p) { return Max(Map("Log", p), -100); };
       const Wire loss = (op.arg(1) - 1) * log(1 - op.x()) - op.arg(1) * log(op.x());
       return ReduceLoss(op, op[2].given() ? loss * op.arg(2) : loss, op[3]);
     }},
    {"Dropout",
     [](const Call& op) -> Operand {
       op.builder.Require(op[1].Float() == 1, "it is random: export after set_train(False)");
       return op.Tuple({op.x(), op.Refused("the mask of Dropout is used")});
     }},
};

}  // namespace

std::span<const Rule> ActivationRules() { return kRules; }

}  // namespace sporeport::acl::onnx

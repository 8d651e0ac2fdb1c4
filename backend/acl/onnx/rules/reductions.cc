// Reductions, scans and sorting.

#include <algorithm>
#include <cmath>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

// None and an empty tuple stand for all axes.
Ints Axes(Wire x, const Operand& given) {
  Ints axes = given.given() ? given.AsInts() : Ints{};
  if (axes.empty() || x.rank() == 0) return Sequence(0, x.rank());
  for (int64_t& axis : axes) axis = x.Axis(axis);
  return axes;
}

bool Flag(const Operand& operand) { return operand.given() && operand.Bool(); }

// The usual arguments: a tensor, the axes, and whether to keep them.
Wire Usual(std::string_view type, const Call& op) {
  return Reduce(type, op.x(), Axes(op.x(), op[1]), Flag(op[2]));
}

Wire Any(const Call& op, Wire x) {
  const Wire counts = Cast(x, DType::kInt32);
  return Reduce("ReduceSum", counts, Axes(op.input(), op[1]), Flag(op[2])) > 0;
}

Wire Position(std::string_view type, Wire x, int64_t axis, bool keep) {
  if (x.rank() == 0) return x.builder->Integer(0);
  return Op(DType::kInt64, type, {x.dtype() == DType::kBool ? Cast(x, DType::kInt32) : x},
            {Attribute::Int("axis", axis), Attribute::Int("keepdims", keep ? 1 : 0)});
}

Operand PositionAlongOrFlat(std::string_view type, const Call& op) {
  const Wire x = op.input();
  if (op[1].given()) return Position(type, x, op[1].Int(), Flag(op[2]));
  const Wire flat = Reshape(x, {-1});
  op.builder.tensor(flat).shape = Ints{-1};
  return Unsqueeze(Position(type, flat, 0, false), Sequence(0, Flag(op[2]) ? x.rank() : 0));
}

Operand Extremum(const Call& op, bool largest, bool value_first) {
  const Wire x = op.input();
  const Wire value = Reduce(largest ? "ReduceMax" : "ReduceMin", x, Axes(x, op[1]), Flag(op[2]));
  const Wire position = Position(largest ? "ArgMax" : "ArgMin", x, op[1].Int(), Flag(op[2]));
  return value_first ? op.Tuple({value, position}) : op.Tuple({position, value});
}

struct Moments {
  Wire variance;
  Wire mean;
};

// The arguments are a tensor, the axes, the correction to the count, and whether to keep the axes.
Moments MomentsOf(const Call& op) {
  const Wire x = op.x();
  const Ints axes = Axes(x, op[1]);
  Size count = 1;
  for (const int64_t axis : axes) count = count * SizeOf(x, axis);
  const Wire mean = Reduce("ReduceMean", x, axes, true);
  const Wire gap = x - mean;
  const Wire divisor = Cast(AtLeast(count - op[2].Int(), 0).ToWire(op.builder), op.dtype);
  return {Reduce("ReduceSum", gap * gap, axes, Flag(op[3])) / divisor,
          Flag(op[3]) ? mean : Squeeze(mean, axes)};
}

Wire Norm(Wire x, double p, const Ints& axes, bool keep) {
  const Wire size = Map("Abs", x);
  if (std::isinf(p)) return Reduce(p > 0 ? "ReduceMax" : "ReduceMin", size, axes, keep);
  if (p == 0) return Reduce("ReduceSum", Cast(~Equal(x, 0), x.dtype()), axes, keep);
  if (p == 1) return Reduce("ReduceSum", size, axes, keep);
  if (p == 2) return Map("Sqrt", Reduce("ReduceSum", x * x, axes, keep));
  const auto power = [&](Wire base, double exponent) {
    return Op("Pow", {base, x.builder->Real(exponent, x.dtype())});
  };
  return power(Reduce("ReduceSum", power(size, p), axes, keep), 1 / p);
}

// The values and their positions. Of equal values, the earlier comes first.
Operand Top(const Call& op, Size count, int64_t axis, bool largest) {
  const Wires results = {op.builder.Declare(op.input().dtype()), op.builder.Declare(DType::kInt64)};
  op.builder.AddNode("TopK", Wires{op.input(), Pack(op.builder, {count})}, results,
                     {Attribute::Int("axis", axis), Attribute::Int("largest", largest ? 1 : 0)});
  return op.Tuple({results[0], results[1]});
}

Operand Sort(const Call& op, const Operand& axis, const Operand& descending) {
  return Top(op, SizeOf(op.input(), axis.Int()), axis.Int(), descending.Bool());
}

constexpr Rule kRules[] = {
    {"ReduceSum",
     [](const Call& op) -> Operand {
       const bool skips = Flag(op[3]) && op[1].given() && op[1].AsInts().empty();
       return skips ? op.x() : Usual("ReduceSum", op);
     }},
    {"SumExt", [](const Call& op) -> Operand { return Usual("ReduceSum", op); }},
    {"ReduceMean MeanExt", [](const Call& op) -> Operand { return Usual("ReduceMean", op); }},
    {"ReduceMax Max", [](const Call& op) -> Operand { return Usual("ReduceMax", op); }},
    {"ReduceMin Min", [](const Call& op) -> Operand { return Usual("ReduceMin", op); }},
    {"ReduceProd ProdExt", [](const Call& op) -> Operand { return Usual("ReduceProd", op); }},
    {"LogSumExp", [](const Call& op) -> Operand { return Usual("ReduceLogSumExp", op); }},
    {"ReduceAny Any AnyExt", [](const Call& op) -> Operand { return Any(op, op.x()); }},
    {"ReduceAll", [](const Call& op) -> Operand { return ~Any(op, ~op.x()); }},
    {"Argmax",
     [](const Call& op) -> Operand { return Position("ArgMax", op.input(), op[1].Int(), false); }},
    {"Argmin",
     [](const Call& op) -> Operand { return Position("ArgMin", op.input(), op[1].Int(), false); }},
    {"ArgMaxExt", [](const Call& op) -> Operand { return PositionAlongOrFlat("ArgMax", op); }},
    {"ArgMinExt", [](const Call& op) -> Operand { return PositionAlongOrFlat("ArgMin", op); }},
    {"ArgMaxWithValue", [](const Call& op) -> Operand { return Extremum(op, true, false); }},
    {"ArgMinWithValue", [](const Call& op) -> Operand { return Extremum(op, false, false); }},
    {"MaxDim", [](const Call& op) -> Operand { return Extremum(op, true, true); }},
    {"MinDim", [](const Call& op) -> Operand { return Extremum(op, false, true); }},
    {"Var", [](const Call& op) -> Operand { return MomentsOf(op).variance; }},
    {"Std", [](const Call& op) -> Operand { return Map("Sqrt", MomentsOf(op).variance); }},
    {"VarMean",
     [](const Call& op) -> Operand {
       const Moments moments = MomentsOf(op);
       return op.Tuple({moments.variance, moments.mean});
     }},
    {"ReduceStd StdMean",
     [](const Call& op) -> Operand {
       const Moments moments = MomentsOf(op);
       return op.Tuple({Map("Sqrt", moments.variance), moments.mean});
     }},
    {"LpNorm",
     [](const Call& op) -> Operand {
       const Wire norm = Norm(op.x(), op.attribute("p").Float(), Axes(op.x(), op.attribute("axis")),
                              op.attribute("keep_dims").Bool());
       return Max(norm, op.attribute("epsilon").Float());
     }},
    {"Norm LinalgVectorNorm",
     [](const Call& op) -> Operand {
       return Norm(op.x(), op[1].Float(), Axes(op.x(), op[2]), Flag(op[3]));
     }},
    {"Cdist",
     [](const Call& op) -> Operand {
       return Norm(Unsqueeze(op.x(), {-2}) - Unsqueeze(op.arg(1), {-3}), op[2].Float(), {-1},
                   false);
     }},
    {"TopK", [](const Call& op) -> Operand { return Top(op, op[1].AsSize(), -1, true); }},
    {"TopkExt",
     [](const Call& op) -> Operand { return Top(op, op[1].AsSize(), op[2].Int(), op[3].Bool()); }},
    {"Sort",
     [](const Call& op) -> Operand {
       return Sort(op, op.attribute("axis"), op.attribute("descending"));
     }},
    {"ArgSort", [](const Call& op) -> Operand { return Sort(op, op[1], op[2]).items()[1]; }},
    {"SortExt", [](const Call& op) -> Operand { return Sort(op, op[1], op[2]); }},
};

}  // namespace

std::span<const Rule> ReductionRules() { return kRules; }

}  // namespace sporeport::acl::onnx

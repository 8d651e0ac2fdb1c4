// Running sums, products and extremes, and searches in sorted rows.

#include <functional>

#include "backend/acl/onnx/rule.h"

namespace sporeport::acl::onnx {
namespace {

Operand CumulativeSum(const Call& op, bool exclusive, bool reverse) {
  if (op.x().rank() == 0 && !exclusive) return op.x();
  return Op(
      "CumSum", {op.x(), op.builder.Integer(op[1].Int())},
      {Attribute::Int("exclusive", exclusive ? 1 : 0), Attribute::Int("reverse", reverse ? 1 : 0)});
}

// Each round doubles the stretch that an element covers. The tensors of `state` go together.
Wires Scan(const Call& op, Wires state, int64_t axis,
           const std::function<Wires(const Wires& earlier, const Wires& later)>& combine) {
  const std::optional<int64_t> size = SizeOf(op.input(), axis).constant();
  op.builder.Require(size.has_value(), "the length of its axis is not fixed");
  for (int64_t reach = 1; reach < size && reach < kEnd / 2; reach *= 2) {
    Wires earlier;
    Wires later;
    for (const Wire each : state) {
      earlier.push_back(Slice(each, axis, 0, -reach));
      later.push_back(Slice(each, axis, reach, kEnd));
    }
    const Wires joined = combine(earlier, later);
    for (size_t i = 0; i < state.size(); ++i) {
      state[i] = Concat({Slice(state[i], axis, 0, reach), joined[i]}, axis);
    }
  }
  return state;
}

Operand CumulativeProduct(const Call& op) {
  const int64_t axis = op.x().Axis(op[1].Int());
  const auto turned = [&](Wire x) { return op[3].Bool() ? Slice(x, axis, -1, -kEnd, -1) : x; };
  Wire x = turned(op.x());
  if (op[2].Bool()) {
    const Wire ones = ExpandAs(op.builder.Real(1, op.dtype), Slice(x, axis, 0, 1));
    x = Concat({ones, Slice(x, axis, 0, -1)}, axis);
  }
  return turned(
      Scan(op, {x}, axis, [](const Wires& a, const Wires& b) { return Wires{a[0] * b[0]}; })[0]);
}

// Of equal values the later wins, and NaN wins over numbers.
Operand RunningExtreme(const Call& op, bool largest) {
  const Wire x = op.x();
  const int64_t axis = x.Axis(op[1].Int());
  const Wire places = Unsqueeze(Range(op.builder, SizeOf(x, axis)), Sequence(1, x.rank() - axis));
  const Wires best = Scan(op, {x, ExpandAs(places, x)}, axis, [&](const Wires& a, const Wires& b) {
    const Wire is_later = (largest ? b[0] >= a[0] : b[0] <= a[0]) | IsNan(b[0]);
    return Wires{Where(is_later, b[0], a[0]), Where(is_later, b[1], a[1])};
  });
  return op.Tuple({best[0], best[1]});
}

// A value's place is the number of edges before it.
Operand SearchSorted(const Call& op) {
  op.builder.Require(!op[2].given(), "it has a sorter");
  const Wire edges = op.input().rank() > 1 ? Unsqueeze(op.input(), {-2}) : op.input();
  const Wire values = Unsqueeze(op[1].As(edges.dtype()), {-1});
  const Wire is_after = op[4].Bool() ? edges > values : edges >= values;
  return Reduce("ReduceSum", Cast(~is_after, DType::kInt32), {op[1].Tensor().rank()}, false);
}

constexpr Rule kRules[] = {
    {"CumSum",
     [](const Call& op) -> Operand { return CumulativeSum(op, op[2].Bool(), op[3].Bool()); }},
    {"CumsumExt", [](const Call& op) -> Operand { return CumulativeSum(op, false, false); }},
    {"CumProd", CumulativeProduct},
    {"Cummax", [](const Call& op) -> Operand { return RunningExtreme(op, true); }},
    {"Cummin CumminExt", [](const Call& op) -> Operand { return RunningExtreme(op, false); }},
    {"SearchSorted", SearchSorted},
};

}  // namespace

std::span<const Rule> ScanRules() { return kRules; }

}  // namespace sporeport::acl::onnx

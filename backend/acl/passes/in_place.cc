#include "backend/acl/passes/in_place.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "core/mindir/codes.h"

namespace sporeport::acl {
namespace {

using ir::NodeId;

enum class Second : uint8_t {
  kAsItIs,
  kTensor,  // The operator needs a tensor of the target's dtype
};

struct Counterpart {
  std::string_view in_place;
  std::string_view pure;  // None for those that fill the target with their second argument.
  Second second = Second::kAsItIs;
};

constexpr Counterpart kCounterparts[] = {
    {"Assign", "", Second::kTensor},
    {"AssignAdd", "Add", Second::kTensor},
    {"AssignSub", "Sub", Second::kTensor},
    {"InplaceAddExt", "AddExt", Second::kTensor},
    {"InplaceAddsExt", "AddExt", Second::kTensor},
    {"InplaceClampScalar", "ClampScalar"},
    {"InplaceClampTensor", "ClampTensor"},
    {"InplaceCopy", "", Second::kTensor},
    {"InplaceDiv", "Div", Second::kTensor},
    {"InplaceDivMod", "DivMod", Second::kTensor},
    {"InplaceDivMods", "DivMod", Second::kTensor},
    {"InplaceDivs", "Divs"},
    {"InplaceExp", "Exp"},
    {"InplaceFillScalar", "", Second::kTensor},
    {"InplaceFillTensor", "", Second::kTensor},
    {"InplaceFloor", "Floor"},
    {"InplaceFloorDivide", "FloorDiv", Second::kTensor},
    {"InplaceFloorDivides", "FloorDiv", Second::kTensor},
    {"InplaceLog", "Log"},
    {"InplaceMaskedFillScalar", "MaskedFillScalar"},
    {"InplaceMaskedFillTensor", "MaskedFill"},
    {"InplaceMul", "Mul", Second::kTensor},
    {"InplaceMuls", "Muls"},
    {"InplaceReLU", "ReLU"},
    {"InplaceRemainderTensorScalar", "FloorMod", Second::kTensor},
    {"InplaceRemainderTensorTensor", "FloorMod", Second::kTensor},
    {"InplaceSiLU", "SiLU"},
    {"InplaceSigmoid", "Sigmoid"},
    {"InplaceSubExt", "SubExt", Second::kTensor},
    {"InplaceSubScalar", "SubExt", Second::kTensor},
    {"InplaceTanh", "Tanh"},
    {"InplaceZero", "", Second::kTensor},
    {"ScatterNdUpdate", "TensorScatterUpdate"},
};

const Counterpart* FindCounterpart(Name primitive) {
  const auto* found = std::ranges::find(kCounterparts, primitive.text(), &Counterpart::in_place);
  return found == std::end(kCounterparts) ? nullptr : found;
}

NodeId Ints(const Emitter& out, std::initializer_list<int64_t> numbers) {
  Nodes items;
  for (const int64_t number : numbers) items.push_back(out.Int(number));
  return out.Call("MakeTuple", items);
}

}  // namespace

bool IsView(Name primitive) { return primitive.text().ends_with("View"); }

bool MayBeView(Name primitive) {
  constexpr std::string_view kNames[] = {"Detach",     "TExt",    "ViewAs",      "Contiguous",
                                         "ExpandDims", "Flatten", "FlattenExt",  "Load",
                                         "Reshape",    "Squeeze", "StopGradient"};
  return std::ranges::find(kNames, primitive.text()) != std::end(kNames);
}

bool IsInPlace(Name primitive) { return FindCounterpart(primitive) != nullptr; }

NodeId ValueAfter(const Emitter& out, Name primitive, Nodes arguments, DType dtype,
                  bool second_is_scalar) {
  const Counterpart& counterpart = *FindCounterpart(primitive);
  const NodeId code = out.Int(mindir::OperandCode(dtype));
  if (counterpart.second == Second::kTensor) {
    const bool fills_with_zero = arguments.size() == 1;
    if (fills_with_zero) arguments.push_back(out.Int(0));
    arguments[1] = out.Operator(second_is_scalar || fills_with_zero ? "ScalarToTensor" : "Cast",
                                {arguments[1], code});
  }
  if (counterpart.pure.empty()) {
    return out.Operator("BroadcastTo", {arguments[1], out.Operator("Shape", {arguments[0]})});
  }
  return out.Operator("Cast", {out.Operator(counterpart.pure, arguments), code});
}

// The same view of the elements' positions tells where each element of the value belongs.
NodeId WriteThroughView(const Emitter& out, NodeId base, const analysis::Shape& shape,
                        absl::FunctionRef<NodeId(NodeId)> make_view, NodeId value) {
  const NodeId count = out.Int(*analysis::Product(shape).constant());
  const NodeId sizes = out.Operator("Shape", {base});
  const NodeId flat = Ints(out, {-1});
  const NodeId positions = out.Operator("Range", {out.Int(0), count, out.Int(1), count});
  const NodeId viewed = make_view(out.Operator("Reshape", {positions, sizes}));
  const NodeId written =
      out.Call("TensorScatterUpdate", {out.Operator("Reshape", {base, flat}),
                                       out.Operator("Reshape", {viewed, Ints(out, {-1, 1})}),
                                       out.Operator("Reshape", {value, flat})});
  return out.Operator("Reshape", {written, sizes});
}

NodeId WithoutEffect(ir::Program& program, NodeId call) {
  ir::Primitive primitive = *program.CalledPrimitive(call);
  const size_t removed = std::erase_if(primitive.attributes, [](const ir::Attribute& attribute) {
    return attribute.name == "side_effect_mem";
  });
  return removed == 0 ? program.node(call).callee
                      : program.Constant(program.literals().AddPrimitive(std::move(primitive)));
}

}  // namespace sporeport::acl

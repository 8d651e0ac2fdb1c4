// Replaces what is known by constants, and removes the calls that change nothing.

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/evaluate/literals.h"
#include "backend/acl/passes/rewriter.h"
#include "backend/acl/passes/steps.h"
#include "backend/acl/queries/control_flow.h"
#include "core/one_of.h"

namespace sporeport::acl {
namespace {

using analysis::TensorType;
using ir::GraphId;
using ir::NodeId;
using Numbers = std::vector<double>;

// Larger tensors are left to the compiler, since folding them would grow the file.
constexpr int64_t kMaxElements = 4096;
// Doubles hold every integer below this.
constexpr double kMaxExact = 0x1p53;

bool Reshapes(Name name) {
  return IsOneOf(name.text(), {"Reshape", "View", "ExpandDims", "ExpandDimsView", "Squeeze",
                               "Flatten", "FlattenExt"});
}

struct Binary {
  std::string_view name;
  double (*compute)(double, double);
};

// In doubles, each of these rounds to the result that float32 gives.
constexpr Binary kBinaries[] = {
    {"Add", [](double a, double b) { return a + b; }},
    {"Sub", [](double a, double b) { return a - b; }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Muls", [](double a, double b) { return a * b; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Divs", [](double a, double b) { return a / b; }},
    {"Equal", [](double a, double b) { return a == b ? 1.0 : 0.0; }},
    {"Less", [](double a, double b) { return a < b ? 1.0 : 0.0; }},
    {"Greater", [](double a, double b) { return a > b ? 1.0 : 0.0; }},
};

template <typename Element>
void Append(double number, std::string& bytes) {
  const auto element = static_cast<Element>(number);
  bytes.append(reinterpret_cast<const char*>(&element), sizeof element);
}

// Nothing for another dtype, or a number that does not fit.
std::optional<std::string> Encode(const Numbers& numbers, DType dtype) {
  std::string bytes;
  for (const double number : numbers) {
    if (dtype == DType::kBool) {
      Append<bool>(number, bytes);
    } else if (dtype == DType::kFloat32) {
      Append<float>(number, bytes);
    } else if (dtype == DType::kInt32 && std::abs(number) < 0x1p31) {
      Append<int32_t>(number, bytes);
    } else if (dtype == DType::kInt64 && std::abs(number) < kMaxExact) {
      Append<int64_t>(number, bytes);
    } else {
      return std::nullopt;
    }
  }
  return bytes;
}

class Folder {
 public:
  Folder(ir::Program& program, const InferredProgram& inferred)
      : program_(program), inferred_(inferred) {}

  bool Run() {
    const GraphId entry = program_.entry();
    const NodeId output = FoldGraph(entry, {}, {program_.graph(entry).output})[0];
    program_.graph(entry).output = output;
    return has_news_;
  }

 private:
  analysis::Value ValueOf(NodeId node) const { return inferred_.node_values[ir::Index(node)]; }
  TensorType TypeOf(NodeId node) const { return TensorType::Of(inferred_.values, ValueOf(node)); }
  bool IsConstant(NodeId node) const { return program_.node(node).kind == ir::NodeKind::kConstant; }

  // `arguments` has one for each parameter that has no other, and kNone for the rest.
  Nodes FoldGraph(GraphId graph, const Nodes& arguments, const Nodes& results) {
    Rewriter out(program_, graph);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i] == NodeId::kNone || !IsConstant(arguments[i])) continue;
      out.Replace(program_.graph(graph).parameters[i], arguments[i]);
      has_news_ |= program_.literals().AsTensor(program_.node(arguments[i]).literal) != nullptr;
    }
    for (const NodeId call : out.old_calls()) {
      out.origin = program_.node(call).origin;
      out.Replace(call, FoldCall(call, out));
    }
    return out.Map(results);
  }

  NodeId FoldCall(NodeId call, const Rewriter& out) {
    if (const auto literal = LiteralOfValue(program_.literals(), inferred_.values, ValueOf(call))) {
      return program_.Constant(*literal);
    }
    if (std::optional<Branch> branch = AsBranch(program_, call)) {
      branch->selector = out.Map(branch->selector);
      branch->arguments = out.Map(branch->arguments);
      for (const GraphId arm : branch->arms) {
        const NodeId output = FoldGraph(arm, branch->arguments, {program_.graph(arm).output})[0];
        program_.graph(arm).output = output;
      }
      return AddBranch(program_, out.graph, *branch, out.origin);
    }
    if (std::optional<Loop> loop = AsLoop(program_, call)) {
      loop->initial = out.Map(loop->initial);
      Nodes invariant = loop->initial;
      for (size_t i = 0; i < invariant.size(); ++i) {
        if (loop->next[i] != program_.graph(loop->body).parameters[i]) invariant[i] = NodeId::kNone;
      }
      loop->condition = FoldGraph(loop->header, invariant, {loop->condition})[0];
      loop->next = FoldGraph(loop->body, invariant, loop->next);
      return AddLoop(program_, out.graph, *loop, out.origin);
    }

    const Name name = program_.CalledPrimitive(call)->name;
    const Nodes arguments = out.Map(ArgumentsOf(program_, call));
    if (GetsItem(program_, call)) {
      const auto index = program_.literals().AsInt(program_.node(arguments[1]).literal);
      if (index) return out.Item(arguments[0], *index);
    }
    if (!arguments.empty()) {
      if (ChangesNothing(call, name)) return arguments[0];
      if (const std::optional<NodeId> constant = FoldTensor(call, name, arguments)) {
        has_news_ = true;
        return *constant;
      }
    }
    return out.Call(program_.node(call).callee, arguments);
  }

  bool ChangesNothing(NodeId call, Name name) const {
    if (IsOneOf(name.text(), {"Identity", "identity", "mutable", "StopGradient", "Contiguous",
                              "Clone", "TensorMove"})) {
      return true;
    }
    if (name != "Cast" && name != "BroadcastTo" && !Reshapes(name)) return false;
    const TensorType result = TypeOf(call);
    const TensorType input = TypeOf(program_.arguments(call)[0]);
    if (name == "Cast") return result.dtype && result.dtype == input.dtype;
    // The evaluator takes a symbolic size not to be stretched, though it may turn out to be 1.
    if (name == "BroadcastTo" && !input.element_count().is_constant()) return false;
    return result.is_complete() && result == input;
  }

  // The elements of a constant tensor, number or sequence of them, or of a tuple of such constants.
  std::optional<Numbers> NumbersOf(NodeId node) const {
    Numbers numbers;
    const Nodes parts = MakesSequence(program_, node) ? ArgumentsOf(program_, node) : Nodes{node};
    for (const NodeId part : parts) {
      if (!IsConstant(part)) return std::nullopt;
      const ir::LiteralId literal = *ConstantValue(program_, part);
      if (const auto integers = DataAsInt64(program_, part); integers.ok()) {
        for (const int64_t integer : *integers) {
          if (std::abs(numbers.emplace_back(integer)) >= kMaxExact) return std::nullopt;
        }
      } else if (const auto reals = DataAsFloat(program_, part);
                 reals.ok() && program_.literals().dtype(literal) != DType::kFloat64) {
        numbers.insert(numbers.end(), reals->begin(), reals->end());
      } else {
        return std::nullopt;
      }
    }
    return numbers;
  }

  std::optional<Numbers> Compute(NodeId call, Name name, const Nodes& arguments,
                                 size_t count) const {
    if (IsOneOf(name.text(), {"TensorShape", "DynamicShape"})) {
      Numbers sizes;
      for (const analysis::Dim size : TypeOf(program_.arguments(call)[0]).shape) {
        if (!size.is_constant()) return std::nullopt;
        sizes.push_back(static_cast<double>(*size.constant()));
      }
      return sizes;
    }
    if (Reshapes(name) ||
        IsOneOf(name.text(), {"Cast", "ScalarToTensor", "TupleToTensor", "ListToTensor"}) ||
        (IsOneOf(name.text(), {"Concat", "Stack"}) && TypeOf(call).rank() == 1)) {
      return NumbersOf(arguments[0]);
    }
    const auto* binary = std::ranges::find(kBinaries, name.text(), &Binary::name);
    if (binary == std::end(kBinaries) || arguments.size() != 2 || !IsConstant(arguments[0])) {
      return std::nullopt;
    }
    // Operands of two dtypes would be rounded before the operation.
    const auto other = TypeOf(program_.arguments(call)[1]).dtype;
    if (other && other != TypeOf(program_.arguments(call)[0]).dtype) return std::nullopt;
    const std::optional<Numbers> a = NumbersOf(arguments[0]);
    const std::optional<Numbers> b = NumbersOf(arguments[1]);
    const auto fits = [&](const auto& n) { return n && (n->size() == 1 || n->size() == count); };
    if (!fits(a) || !fits(b)) return std::nullopt;
    Numbers result(count);
    for (size_t i = 0; i < count; ++i) {
      result[i] = binary->compute((*a)[i % a->size()], (*b)[i % b->size()]);
    }
    return result;
  }

  std::optional<NodeId> FoldTensor(NodeId call, Name name, const Nodes& arguments) {
    const TensorType type = TypeOf(call);
    const int64_t count = type.element_count().constant().value_or(0);
    if (!type.dtype || count < 1 || count > kMaxElements) return std::nullopt;
    const std::optional<Numbers> numbers = Compute(call, name, arguments, count);
    if (!numbers || std::ssize(*numbers) != count) return std::nullopt;
    std::optional<std::string> bytes = Encode(*numbers, *type.dtype);
    if (!bytes) return std::nullopt;
    ir::TensorData tensor = {*type.dtype, {}, program_.Store(*std::move(bytes)), {}};
    for (const analysis::Dim size : type.shape) tensor.shape.push_back(size.constant().value_or(0));
    return program_.Constant(program_.literals().AddTensor(std::move(tensor)));
  }

  ir::Program& program_;
  const InferredProgram& inferred_;
  bool has_news_ = false;
};

}  // namespace

bool FoldConstants(ir::Program& program, const InferredProgram& inferred) {
  return Folder(program, inferred).Run();
}

}  // namespace sporeport::acl

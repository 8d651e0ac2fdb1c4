// The table from MindIR's primitives to the rules that give their results.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_PRIMITIVES_H_
#define SPOREPORT_ANALYSIS_EVALUATE_PRIMITIVES_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "analysis/shapes/check.h"
#include "analysis/tensor_type.h"
#include "analysis/value.h"
#include "core/graph.h"

namespace sporeport::analysis {

// Where an operand is: a place among the arguments, or the name of an attribute.
struct Operand {
  Operand(int place) : place(place) {}                      // NOLINT: reads as the place.
  Operand(const char* attribute) : attribute(attribute) {}  // NOLINT: reads as the name.

  int place = 0;
  const char* attribute = nullptr;
};

// One call of a primitive, as its rule sees it. A reader whose operand is not known well enough
// gives a harmless stand-in and gives up: then the rule's result and errors are thrown away.
class PrimitiveCall {
 public:
  PrimitiveCall(const ir::Program& program, ir::NodeId node, std::span<const Value> arguments,
                ValueTable& values, shapes::Check& check)
      : values(values), check(check), program_(program), node_(node), arguments_(arguments) {}

  // An operand that is not there is None.
  Value operator[](Operand operand) const;
  bool Has(Operand operand) const { return values.kind((*this)[operand]) != ValueKind::kNone; }
  std::span<const Value> arguments() const { return arguments_; }

  // These never give up. A scalar is a tensor of rank 0.
  TensorType Tensor(Operand operand) const;
  // An int, or a constant tensor of one.
  Dim Size(Operand operand) const;
  // A number, or a constant tensor of one.
  std::optional<double> Real(Operand operand) const;

  // Gives up on an unknown rank.
  TensorType Ranked(Operand operand);
  std::vector<TensorType> Tensors(Operand operand);
  std::span<const Value> Items(Operand operand);
  // An int, a nested sequence of them, or a tensor of integers, flattened. None is empty.
  Shape Sizes(Operand operand);
  std::vector<int64_t> Ints(Operand operand);
  int64_t Int(Operand operand);
  int64_t IntOr(Operand operand, int64_t absent) { return Has(operand) ? Int(operand) : absent; }
  // Absent is false.
  bool Flag(Operand operand) { return IntOr(operand, 0) != 0; }
  // Whether the operand is that string, in any case, or that code.
  bool IsMode(Operand operand, std::string_view name, int64_t code) const;
  std::optional<DType> DTypeOr(Operand operand, std::optional<DType> absent);

  Value Result(const TensorType& type) const { return type.ToValue(values); }
  Value Results(std::initializer_list<TensorType> types) const;
  Value Results(const std::optional<std::vector<TensorType>>& types);
  Value GiveUp();
  bool has_given_up() const { return has_given_up_; }

  ValueTable& values;
  shapes::Check& check;

 private:
  const ir::TensorData* ConstantTensor(Operand operand) const;
  void AppendSizes(Value value, Shape& sizes);

  const ir::Program& program_;
  ir::NodeId node_;
  std::span<const Value> arguments_;
  bool has_given_up_ = false;
};

using Rule = Value (*)(PrimitiveCall&);
struct RuleEntry {
  std::string_view names;  // Between spaces.
  Rule rule;
};

// Of the complex numbers whose parts can hold `dtype`.
std::optional<DType> AsComplex(std::optional<DType> dtype);

// Each family's file has its part of the table.
std::span<const RuleEntry> ElementwiseRules();
std::span<const RuleEntry> FourierRules();
std::span<const RuleEntry> LayerRules();
std::span<const RuleEntry> LayoutRules();
std::span<const RuleEntry> ReductionRules();
std::span<const RuleEntry> StructureRules();

// Null for a primitive that is not in the table.
Rule FindRule(Name primitive);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_PRIMITIVES_H_

// The values of functions, and the join that the evaluator uses.

#ifndef SPOREPORT_ANALYSIS_EVALUATE_CLOSURES_H_
#define SPOREPORT_ANALYSIS_EVALUATE_CLOSURES_H_

#include <cstdint>
#include <span>

#include "analysis/value.h"
#include "core/literal.h"

namespace sporeport::analysis {

// A graph, the context of the graph that encloses it, and its leading arguments as parts.
inline Value Closure(ValueTable& values, ir::GraphId graph, uint32_t context) {
  return values.Make(ValueKind::kClosure, 0, int64_t{context} << 32 | ir::Index(graph));
}
inline ir::GraphId GraphOf(const ValueTable& values, Value closure) {
  return ir::GraphId{static_cast<uint32_t>(values.payload(closure))};
}
inline uint32_t ContextOf(const ValueTable& values, Value closure) {
  return values.payload(closure) >> 32;
}

// The traits of a closure. The parts of the last two are the closures of which one is chosen at run
// time, by Switch or by switch_layer.
enum class ClosureKind : uint8_t { kGraph, kIf, kCase };
inline Value Choice(ValueTable& values, ClosureKind kind, std::span<const Value> alternatives) {
  return values.Make(ValueKind::kClosure, static_cast<uint8_t>(kind), 0, alternatives);
}
inline ClosureKind KindOfClosure(const ValueTable& values, Value closure) {
  return ClosureKind{values.traits(closure)};
}
inline bool IsGraphClosure(const ValueTable& values, Value value) {
  return values.kind(value) == ValueKind::kClosure &&
         KindOfClosure(values, value) == ClosureKind::kGraph;
}

// What is true of both. Unlike ValueTable::Join it makes no unions, as a node has one type.
Value Generalize(ValueTable& values, Value a, Value b);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_EVALUATE_CLOSURES_H_

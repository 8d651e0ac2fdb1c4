// A baseline for the context cache in the classic design: values and contexts behind shared
// pointers, deep equality, a hash that ignores the arguments, and a map of children that each
// lookup copies. It answers as analysis::AnalysisContext does, and only the benchmarks use it.

#ifndef SPOREPORT_BENCHMARKS_CLASSIC_CONTEXT_H_
#define SPOREPORT_BENCHMARKS_CLASSIC_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "analysis/value.h"

namespace sporeport::benchmarks::classic {

struct Value;
using ValuePtr = std::shared_ptr<const Value>;
using Arguments = std::vector<ValuePtr>;

struct Value {
  analysis::ValueKind kind;
  uint8_t traits;
  int64_t payload;
  Arguments parts;
};

// A new tree each time, as an evaluator without interning makes them.
ValuePtr Copy(const analysis::ValueTable& values, analysis::Value value);

struct Function {
  const Function* enclosing = nullptr;
};

class Context;
using ContextPtr = std::shared_ptr<Context>;

// A context owns its children, so the root must outlive the rest.
class Context {
 public:
  Context() = default;
  Context(Context* parent, const Function* function, Arguments arguments);

  ContextPtr NewContext(const Function* function, const Arguments& arguments);
  ContextPtr SpecializeKey();
  // Adds a child that is known to be new. Looking up 100,000 would take minutes.
  ContextPtr AddChild(const Function* function, const Arguments& arguments);

 private:
  // By the hash of the arguments, which is their number.
  using Children = std::unordered_map<size_t, std::vector<std::pair<Arguments, ContextPtr>>>;

  Context* parent_ = nullptr;
  const Function* function_ = nullptr;
  Arguments arguments_;
  // The context of each function on the way to the root.
  std::unordered_map<const Function*, Context*> chain_ = {{nullptr, this}};
  std::unordered_map<const Function*, Children> children_;
};

}  // namespace sporeport::benchmarks::classic

#endif  // SPOREPORT_BENCHMARKS_CLASSIC_CONTEXT_H_

// The context cache alone, in both designs.

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/layout.h"
#include "analysis/shapes/normalization.h"
#include "analysis/shapes/products.h"
#include "analysis/shapes/sequences.h"
#include "benchmarks/designs.h"
#include "benchmarks/measure.h"

namespace sporeport::benchmarks {
namespace {

using analysis::CacheStats;
using analysis::Shape;
using analysis::TensorType;
using analysis::Value;
using analysis::ValueTable;
namespace shapes = analysis::shapes;

Value Floats(ValueTable& values, Shape shape) {
  return TensorType(DType::kFloat32, std::move(shape)).ToValue(values);
}

// One lookup that hits, in random order among a context's children. Memory is that of the children.
template <typename Design>
void Lookup(benchmark::State& state) {
  ValueTable values;
  std::vector<typename Design::Arguments> calls;
  for (int64_t i = 0; i < state.range(); ++i) {
    calls.push_back(Design::Import(values, {{Floats(values, {8, i, 64}), values.Int(1)}}));
  }
  Design design(values);
  const auto function = design.AddFunction();
  ReportHitsAndMemory(state, [&] {
    for (const auto& arguments : calls) design.Preload(function, arguments);
    return CacheStats();
  });
  state.counters.erase("hit_percent");

  std::ranges::shuffle(calls, std::mt19937(1));
  size_t next = 0;
  for (auto _ : state) {
    benchmark::DoNotOptimize(Design::Lookup(design.root(), function, calls[next]));
    if (++next == calls.size()) next = 0;
  }
}
BENCHMARK(Lookup<Classic>)->RangeMultiplier(10)->Range(10, 100'000);
BENCHMARK(Lookup<Ours>)->RangeMultiplier(10)->Range(10, 100'000);

// Goes twice down a nest of closures, each of which also calls a helper of the outermost.
template <typename Design>
void Closures(benchmark::State& state) {
  ValueTable values;
  const auto arguments = Design::Import(values, {{Floats(values, {8, 16, 64})}});
  Measure(state, [&] {
    Design design(values);
    std::vector nest = {design.AddFunction()};
    while (std::ssize(nest) < state.range()) nest.push_back(design.AddFunction(nest.back()));
    const auto helper = design.AddFunction(nest[0]);
    Visits<Design> visits;
    for (int pass = 0; pass < 2; ++pass) {
      auto context = design.root();
      for (const auto function : nest) {
        context = Design::Lookup(context, function, arguments);
        visits.IsHit(context);
        visits.IsHit(Design::Lookup(context, helper, arguments));
      }
    }
    return visits.stats();
  });
}
BENCHMARK(Closures<Classic>)->RangeMultiplier(10)->Range(10, 1000)->Unit(benchmark::kMicrosecond);
BENCHMARK(Closures<Ours>)->RangeMultiplier(10)->Range(10, 1000)->Unit(benchmark::kMicrosecond);

// The arguments of each of a stack of transformer blocks, as in MindIR: an input, and then weights
// that differ from another block's only in their keys.
std::vector<std::vector<Value>> StackCalls(ValueTable& values, int64_t count) {
  std::vector<std::vector<Value>> calls;
  for (int64_t block = 0; block < count; ++block) {
    std::vector<Value>& call = calls.emplace_back(1, Floats(values, {8, 16, 64}));
    for (const Shape& shape : {Shape{64}, Shape{64, 64}, Shape{256, 64}, Shape{64, 256}}) {
      call.push_back(
          values.Reference(Floats(values, shape), Name(absl::StrCat(block, ".", call.size()))));
    }
  }
  return calls;
}

Value EvaluateBlock(ValueTable& values, std::span<const Value> arguments) {
  analysis::Conditions conditions;
  shapes::Check check(conditions);
  const auto argument = [&](int index) { return TensorType::Of(values, arguments[index]); };
  const auto normalize = [&, scale = argument(1)](const TensorType& x) {
    return shapes::LayerNorm(check, x, scale.shape, &scale, nullptr);
  };
  const auto linear = [&](const TensorType& x, int weight) {
    return shapes::Linear(check, x, argument(weight), nullptr);
  };
  const auto add = [&](const TensorType& a, const TensorType& b) {
    const shapes::Element terms[] = {a, b};
    return shapes::Elementwise(check, shapes::ElementwiseKind::kPromote, terms);
  };
  TensorType x = argument(0);
  const TensorType heads = shapes::SwapAxes(
      check, shapes::Unflatten(check, linear(normalize(x), 2), -1, Shape{4, -1}), 1, 2);
  const TensorType mixed = shapes::DotProductAttention(check, heads, heads, heads, nullptr, false);
  x = add(x, shapes::Flatten(check, shapes::SwapAxes(check, mixed, 1, 2), 2, 3));
  return add(x, linear(linear(normalize(x), 3), 4)).ToValue(values);
}

void GraphStackUncached(benchmark::State& state) {
  ValueTable values;
  const auto calls = StackCalls(values, state.range());
  Measure(state, [&] {
    for (const auto& call : calls) benchmark::DoNotOptimize(EvaluateBlock(values, call));
    return CacheStats{0, 0, calls.size()};
  });
}

// Each block has a context of its own, and all share a specialize key. The table of values outlives
// a run, so in ours only the first, which gives the memory, adds the tuples of arguments to it.
template <typename Design>
void GraphStack(benchmark::State& state) {
  ValueTable prepared;
  std::vector<typename Design::Arguments> imported;
  const auto calls = StackCalls(prepared, state.range());
  for (const auto& call : calls) imported.push_back(Design::Import(prepared, call));
  Measure(state, [&] {
    Design design(prepared);
    const auto block = design.AddFunction();
    Visits<Design> visits;
    for (size_t i = 0; i < calls.size(); ++i) {
      if (!visits.IsHit(Design::SpecializeKey(Design::Lookup(design.root(), block, imported[i])))) {
        benchmark::DoNotOptimize(EvaluateBlock(prepared, calls[i]));
      }
    }
    return visits.stats();
  });
}

void StackSizes(benchmark::Benchmark* benchmark) {
  benchmark->RangeMultiplier(10)->Range(10, 10'000)->Unit(benchmark::kMicrosecond);
}
BENCHMARK(GraphStackUncached)->Apply(StackSizes);
BENCHMARK(GraphStack<Classic>)->Apply(StackSizes);
BENCHMARK(GraphStack<Ours>)->Apply(StackSizes);

}  // namespace
}  // namespace sporeport::benchmarks

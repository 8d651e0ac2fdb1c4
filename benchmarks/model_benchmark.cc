// The context cache inside the interpreter. Run it with `bazel run`, which provides testdata/.
//
// "Forward" is the call of the model, with the cache off and on. Keying the layers comes before it,
// and is reported beside it with the other phases. The interpreter cannot use the classic design,
// so "Replay" makes the lookups of a real run in both designs, and times nothing else.

#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "analysis/tensor_type.h"
#include "benchmarks/designs.h"
#include "benchmarks/measure.h"
#include "frontend/interpret/interpret.h"
#include "gflags/gflags.h"

DEFINE_string(timm, "",
              "The folder of the timm package. Without it, only the stacks are measured.");
DEFINE_string(models, "resnet50,resnet152,convnext_base,vit_large_patch16_224,efficientnet_b0",
              "Networks of timm's that take 224 by 224 images, between commas.");

namespace sporeport::benchmarks {
namespace {

using interpret::Request;
using interpret::Result;

// A run that did not get to the end would look fast, so it is an error.
std::optional<Result> Run(benchmark::State& state, const Request& request) {
  absl::StatusOr<Result> result = interpret::Interpret(request);
  if (!result.ok()) {
    state.SkipWithError(std::string(result.status().message()));
  } else if (result->outputs.size() != 1 ||
             !analysis::TensorType::Of(*result->values, result->outputs[0]).is_complete()) {
    state.SkipWithError("the model's output is not known");
  } else {
    return *std::move(result);
  }
  return std::nullopt;
}

void Forward(benchmark::State& state, Request request, bool use_cache) {
  request.use_cache = use_cache;
  // A process's first run also reads the rules, which would count against whichever came first.
  if (!Run(state, request)) return;
  ReportHitsAndMemory(state, [&] {
    const std::optional<Result> result = Run(state, request);
    return result ? result->cache : analysis::CacheStats();
  });
  const auto add = [&](const char* counter, double seconds) {
    state.counters[counter].flags = benchmark::Counter::kAvgIterations;
    state.counters[counter].value += seconds * 1e3;
  };
  for (auto _ : state) {
    const std::optional<Result> result = Run(state, request);
    if (!result) break;
    state.SetIterationTime(result->seconds.forward);
    add("load_ms", result->seconds.load);
    add("build_ms", result->seconds.build);
    add("index_ms", result->seconds.index);
  }
}

template <typename Design>
void Replay(benchmark::State& state, Request request) {
  request.wants_layers = true;
  const std::optional<Result> result = Run(state, request);
  if (!result) return;
  analysis::ValueTable& values = *result->values;
  std::vector<std::pair<uint32_t, typename Design::Arguments>> calls;
  std::map<uint32_t, uint32_t> functions;  // By the name of the layer's class.
  for (const analysis::LayerCall& call : result->layers) {
    if (call.is_inside_hit || call.context == 0) continue;
    // A number stands for the layer's structure, which spares the classic design its deepest part.
    std::vector<analysis::Value> arguments = call.inputs;
    arguments.push_back(values.Int(call.context));
    calls.emplace_back(functions.try_emplace(call.type.id(), functions.size()).first->second,
                       Design::Import(values, arguments));
  }
  Measure(state, [&] {
    Design design(values);
    std::vector<typename Design::Function> ids(functions.size());
    for (auto& id : ids) id = design.AddFunction();
    Visits<Design> visits;
    for (const auto& [function, arguments] : calls) {
      visits.IsHit(Design::Lookup(design.root(), ids[function], arguments));
    }
    return visits.stats();
  });
}

void Register(const std::string& name, const Request& request) {
  // Most of a run is not timed, so the library's own choice of a count would take very long.
  constexpr int kRuns = 5;
  for (const bool use_cache : {false, true}) {
    benchmark::RegisterBenchmark(absl::StrCat("Forward<", use_cache ? "Ours" : "Off", ">/", name),
                                 Forward, request, use_cache)
        ->UseManualTime()
        ->Iterations(kRuns)
        ->Unit(benchmark::kMillisecond);
  }
  for (const auto& [design, replay] :
       {std::pair("Classic", &Replay<Classic>), std::pair("Ours", &Replay<Ours>)}) {
    benchmark::RegisterBenchmark(absl::StrCat("Replay<", design, ">/", name), replay, request)
        ->Iterations(20 * kRuns)
        ->Unit(benchmark::kMicrosecond);
  }
}

void RegisterAll() {
  Request request;
  request.max_steps *= 100;
  request.path = "benchmarks/testdata/stack.py";
  request.inputs = "float32[8,16,64]";
  for (const int count : {10, 100, 1000, 10'000}) {
    request.model = absl::StrCat("build(", count, ")");
    Register(absl::StrCat("stack/", count), request);
  }
  if (FLAGS_timm.empty()) return;

  const char* const start = std::getenv("BUILD_WORKING_DIRECTORY");
  request.roots = {std::filesystem::path(start != nullptr ? start : ".") / FLAGS_timm / ".."};
  request.path = "benchmarks/testdata/timm_model.py";
  request.inputs = "float32[1,3,224,224]";
  for (const std::string_view name : absl::StrSplit(FLAGS_models, ',')) {
    request.model = absl::StrCat("build('", name, "')");
    Register(std::string(name), request);
  }
}

}  // namespace
}  // namespace sporeport::benchmarks

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  gflags::ParseCommandLineFlags(&argc, &argv, true);
  sporeport::benchmarks::RegisterAll();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

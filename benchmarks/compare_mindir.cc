// Infers MindIR files from their inputs alone, compares each tensor with the type that MindSpore
// stored for it, and times the inference. Exits with 1 if any differs.
// Usage: compare_mindir FILE...

#include <algorithm>
#include <chrono>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "analysis/evaluate/evaluator.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/specializer.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"

namespace sporeport::benchmarks {
namespace {

using analysis::TensorType;
using analysis::Value;
using analysis::ValueKind;

constexpr int kRuns = 5;

struct Tally {
  int tensors = 0;
  int different = 0;
  int sharper = 0;  // We know a size that MindSpore left dynamic.
};

// Says whether they agree. An expression over symbols is MindSpore's -1.
bool Compare(analysis::ValueTable& values, Value stored, Value inferred, Tally& tally) {
  if (values.kind(stored) == ValueKind::kSequence) {
    const std::span<const Value> items = values.parts(stored);
    const bool fits = values.kind(inferred) == ValueKind::kSequence &&
                      values.parts(inferred).size() == items.size();
    bool agrees = true;
    for (size_t i = 0; i < items.size(); ++i) {
      agrees &=
          Compare(values, items[i], fits ? values.parts(inferred)[i] : Value::kNothing, tally);
    }
    return agrees;
  }
  if (values.kind(stored) != ValueKind::kTensor) return true;
  const TensorType theirs = TensorType::Of(values, stored);
  TensorType ours = TensorType::Of(values, inferred);
  for (analysis::Dim& size : ours.shape) size = size.is_constant() ? size : analysis::Dim();
  const bool agrees = Join(ours, theirs) == theirs;
  ++tally.tensors;
  tally.different += agrees ? 0 : 1;
  tally.sharper += agrees && ours != theirs ? 1 : 0;
  return agrees;
}

double BestMilliseconds(const ir::Program& program) {
  auto best = std::chrono::steady_clock::duration::max();
  for (int run = 0; run < kRuns; ++run) {
    const auto start = std::chrono::steady_clock::now();
    analysis::ValueTable values;
    analysis::Evaluate(program, values, analysis::DeclaredInputs(program, values)).IgnoreError();
    best = std::min(best, std::chrono::steady_clock::now() - start);
  }
  return std::chrono::duration<double, std::milli>(best).count();
}

absl::Status CompareFile(const std::string& path, Tally& total) {
  ASSIGN_OR_RETURN(const mindir::Model model, mindir::Read(path));
  const ir::Program& program = model.program;
  analysis::ValueTable values;
  ASSIGN_OR_RETURN(const analysis::Evaluation evaluation,
                   analysis::Evaluate(program, values, analysis::DeclaredInputs(program, values)));
  const Tally before = total;
  for (uint32_t id = 1; id < model.stored_types.size(); ++id) {
    const Value stored = ValueOfType(program.literals(), values, model.stored_types[id]);
    const Value inferred = evaluation.node_values[id];
    if (!Compare(values, stored, inferred, total) && total.different - before.different < 10) {
      std::cout << "  " << analysis::DescribeCall(program, ir::NodeId{id}) << ": "
                << values.ToString(inferred) << ", not " << values.ToString(stored) << '\n';
    }
  }
  for (const analysis::NodeError& each : evaluation.errors) {
    std::cout << "  " << analysis::DescribeCall(program, each.node) << ": " << each.error.message
              << '\n';
    ++total.different;
  }
  std::cout << absl::StrFormat("%6d tensors %4d differ %4d sharper %8.3f ms  %s\n",
                               total.tensors - before.tensors, total.different - before.different,
                               total.sharper - before.sharper, BestMilliseconds(program), path);
  return absl::OkStatus();
}

}  // namespace
}  // namespace sporeport::benchmarks

int main(int argc, char** argv) {
  sporeport::benchmarks::Tally total;
  bool all_read = true;
  for (const char* path : std::span(argv + 1, argv + argc)) {
    const absl::Status status = sporeport::benchmarks::CompareFile(path, total);
    if (!status.ok()) std::cerr << path << ": " << status.message() << '\n';
    all_read &= status.ok();
  }
  std::cout << absl::StrFormat("%6d tensors %4d differ %4d sharper in all\n", total.tensors,
                               total.different, total.sharper);
  return !all_read ? 2 : total.different == 0 ? 0 : 1;
}

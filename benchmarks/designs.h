// The two designs of the context cache behind one interface, so that each workload is written once.

#ifndef SPOREPORT_BENCHMARKS_DESIGNS_H_
#define SPOREPORT_BENCHMARKS_DESIGNS_H_

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analysis/cache_stats.h"
#include "analysis/context.h"
#include "benchmarks/classic_context.h"

namespace sporeport::benchmarks {

class Ours {
 public:
  using Arguments = std::vector<analysis::Value>;
  using Function = analysis::FunctionId;
  using Context = analysis::AnalysisContext;

  explicit Ours(analysis::ValueTable& values) : cache_(values) {}

  static Arguments Import(const analysis::ValueTable&, std::span<const analysis::Value> arguments) {
    return {arguments.begin(), arguments.end()};
  }
  Function AddFunction(Function enclosing = {}) { return cache_.AddFunction(Name(), enclosing); }
  Context root() { return cache_.root(); }
  static Context Lookup(Context from, Function function, const Arguments& arguments) {
    return *from.NewContext(function, arguments);
  }
  void Preload(Function function, const Arguments& arguments) {
    Lookup(root(), function, arguments);
  }
  static Context SpecializeKey(Context context) { return context.SpecializeKey(); }

 private:
  analysis::ContextCache cache_;
};

class Classic {
 public:
  using Arguments = classic::Arguments;
  using Function = const classic::Function*;
  using Context = classic::ContextPtr;

  explicit Classic(analysis::ValueTable&) {}

  static Arguments Import(const analysis::ValueTable& values,
                          std::span<const analysis::Value> arguments) {
    Arguments copies;
    for (const analysis::Value each : arguments) copies.push_back(classic::Copy(values, each));
    return copies;
  }
  Function AddFunction(Function enclosing = {}) { return &functions_.emplace_back(enclosing); }
  Context root() { return root_; }
  static Context Lookup(const Context& from, Function function, const Arguments& arguments) {
    return from->NewContext(function, arguments);
  }
  void Preload(Function function, const Arguments& arguments) {
    root_->AddChild(function, arguments);
  }
  static Context SpecializeKey(const Context& context) { return context->SpecializeKey(); }

 private:
  std::deque<classic::Function> functions_;
  Context root_ = std::make_shared<classic::Context>();
};

// Tells the first visit to a context from the later ones.
template <typename Design>
class Visits {
 public:
  bool IsHit(const Design::Context& context) {
    const bool is_hit = !seen_.insert(context).second;
    ++(is_hit ? stats_.hits : stats_.misses);
    stats_.contexts = seen_.size();
    return is_hit;
  }
  const analysis::CacheStats& stats() const { return stats_; }

 private:
  absl::flat_hash_set<typename Design::Context> seen_;
  analysis::CacheStats stats_;
};

}  // namespace sporeport::benchmarks

#endif  // SPOREPORT_BENCHMARKS_DESIGNS_H_

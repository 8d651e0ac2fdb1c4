#ifndef SPOREPORT_ANALYSIS_CONTEXT_H_
#define SPOREPORT_ANALYSIS_CONTEXT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/value.h"
#include "core/name.h"

namespace sporeport::analysis {

// A function that a ContextCache knows. The default is none: the function of the root context.
enum class FunctionId : uint32_t { kNone = 0 };

class ContextCache;

// One way in which a function is called: the context of the function that lexically encloses it,
// the function, and its arguments. A handle: equal triples give the same one.
class AnalysisContext {
 public:
  // The context for a call of `function` made here, or of a closure that was made here. Its parent
  // is this chain's context of the enclosing function; there is none if the chain lacks that.
  std::optional<AnalysisContext> NewContext(FunctionId function,
                                            std::span<const Value> arguments) const;
  // The nearest context of `function` on the way to the root. FunctionId::kNone finds the root.
  std::optional<AnalysisContext> Filter(FunctionId function) const;
  // The context that stands for all that differ from this one only in which weights they use.
  AnalysisContext SpecializeKey() const;

  // Dense, from 0 for the root, so that results can be kept in a vector.
  uint32_t id() const { return id_; }
  bool is_root() const { return id_ == 0; }
  std::optional<AnalysisContext> parent() const;
  FunctionId function() const;
  std::span<const Value> arguments() const;
  // The chain from the root: "outer(int) > inner(float32[2,3])".
  std::string ToString() const;

  friend bool operator==(AnalysisContext a, AnalysisContext b) = default;
  template <typename H>
  friend H AbslHashValue(H state, AnalysisContext context) {
    return H::combine(std::move(state), context.id_);
  }

 private:
  friend class ContextCache;
  AnalysisContext(ContextCache* cache, uint32_t id) : cache_(cache), id_(id) {}

  ContextCache* cache_;
  uint32_t id_;
};

// Owns the contexts of one analysis. A lookup hashes three integers, however many children a
// context has.
class ContextCache {
 public:
  explicit ContextCache(ValueTable& values);
  ContextCache(const ContextCache&) = delete;
  ContextCache& operator=(const ContextCache&) = delete;

  // Ids are dense, from 1.
  FunctionId AddFunction(Name name, FunctionId enclosing = FunctionId::kNone);
  Name name(FunctionId function) const { return functions_[static_cast<uint32_t>(function)].name; }
  FunctionId enclosing(FunctionId function) const {
    return functions_[static_cast<uint32_t>(function)].enclosing;
  }

  AnalysisContext root() { return context(0); }
  AnalysisContext context(uint32_t id) { return {this, id}; }
  size_t size() const { return contexts_.size(); }

 private:
  friend class AnalysisContext;

  struct Function {
    Name name;
    FunctionId enclosing;
  };
  struct Key {
    uint32_t parent;
    FunctionId function;
    Value arguments;  // A tuple.

    friend bool operator==(const Key&, const Key&) = default;
    template <typename H>
    friend H AbslHashValue(H state, const Key& key) {
      return H::combine(std::move(state), key.parent, key.function, key.arguments);
    }
  };

  AnalysisContext Intern(const Key& key);

  ValueTable& values_;
  std::vector<Function> functions_;
  std::vector<Key> contexts_;
  absl::flat_hash_map<Key, uint32_t> ids_;
};

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_CONTEXT_H_

#include "analysis/context.h"

#include "absl/strings/str_cat.h"

namespace sporeport::analysis {

ContextCache::ContextCache(ValueTable& values)
    : values_(values),
      functions_{{Name(), FunctionId::kNone}},
      contexts_{{0, FunctionId::kNone, values.Tuple({})}} {}

FunctionId ContextCache::AddFunction(Name name, FunctionId enclosing) {
  functions_.push_back({name, enclosing});
  return FunctionId{static_cast<uint32_t>(functions_.size() - 1)};
}

AnalysisContext ContextCache::Intern(const Key& key) {
  const auto [entry, is_new] = ids_.try_emplace(key, contexts_.size());
  if (is_new) contexts_.push_back(key);
  return context(entry->second);
}

std::optional<AnalysisContext> AnalysisContext::NewContext(FunctionId function,
                                                           std::span<const Value> arguments) const {
  const std::optional<AnalysisContext> outer = Filter(cache_->enclosing(function));
  if (!outer) return std::nullopt;
  return cache_->Intern({outer->id_, function, cache_->values_.Tuple(arguments)});
}

std::optional<AnalysisContext> AnalysisContext::Filter(FunctionId function) const {
  if (function == FunctionId::kNone) return cache_->root();
  for (uint32_t id = id_; id != 0; id = cache_->contexts_[id].parent) {
    if (cache_->contexts_[id].function == function) return cache_->context(id);
  }
  return std::nullopt;
}

AnalysisContext AnalysisContext::SpecializeKey() const {
  if (is_root()) return *this;
  const ContextCache::Key key = cache_->contexts_[id_];
  return cache_->Intern(
      {parent()->SpecializeKey().id_, key.function, cache_->values_.WithoutKeys(key.arguments)});
}

std::optional<AnalysisContext> AnalysisContext::parent() const {
  if (is_root()) return std::nullopt;
  return cache_->context(cache_->contexts_[id_].parent);
}

FunctionId AnalysisContext::function() const { return cache_->contexts_[id_].function; }

std::span<const Value> AnalysisContext::arguments() const {
  return cache_->values_.parts(cache_->contexts_[id_].arguments);
}

std::string AnalysisContext::ToString() const {
  if (is_root()) return "<root>";
  return absl::StrCat(parent()->is_root() ? "" : parent()->ToString() + " > ",
                      cache_->name(function()),
                      cache_->values_.ToString(cache_->contexts_[id_].arguments));
}

}  // namespace sporeport::analysis

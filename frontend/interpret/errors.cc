// Exceptions, and the diagnostics and losses that a run leaves.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analysis/shapes/check.h"
#include "frontend/interpret/evaluator.h"
#include "frontend/interpret/layers.h"
#include "frontend/interpret/state.h"

namespace sporeport::interpret {
namespace {

constexpr size_t kMaxLosses = 200;

SourceSpan SpanAt(Site site) {
  if (site.unit == nullptr) return {};
  const python::Node& node = site.unit->file->tree[site.node];
  return SpanOf(*site.unit->file->source, node.begin, node.end);
}

// "Block.forward".
std::string FunctionAt(Site site) {
  if (site.function == nullptr) return "<module>";
  const python::Tree& tree = site.unit->file->tree;
  const python::NodeId node = site.function->node;
  if (tree.kind(node) == python::Kind::kLambda) return "<lambda>";
  const python::NodeId owner = tree.parent(tree.parent(node));
  if (tree.kind(owner) != python::Kind::kClassDef) return std::string(tree[node].name.text());
  return absl::StrCat(tree[owner].name, ".", tree[node].name);
}

Pending PendingHere(State& state, Ref exception) {
  Pending pending{.exception = exception, .code = kExceptionCode};
  for (const Evaluator* frame = state.running; frame != nullptr; frame = frame->caller()) {
    if (!frame->unit().is_rule()) pending.trace.push_back(frame->site());
  }
  state.steps_left -= static_cast<int64_t>(pending.trace.size());
  pending.layer = state.layers->current();
  pending.layer_path = state.layers->CurrentPath();
  pending.is_gap = state.running != nullptr && state.running->unit().is_rule();
  return pending;
}

std::string MessageOf(Machine& machine, const Pending& error) {
  const Object* exception = error.exception.object();
  if (exception == nullptr) return "an exception is raised";
  const Ref text = machine.Str(error.exception);
  if (machine.raising() && !machine.state().is_halted) machine.state().TakePending();
  const bool has_text = text.is_str() && !text.text().empty();
  if (error.code != kExceptionCode && has_text) return std::string(text.text());
  return absl::StrCat(exception->type->name, has_text ? ": " : " is raised",
                      has_text ? text.text() : "");
}

}  // namespace

void State::Throw(Pending thrown) {
  if (raising()) return;
  pending = std::move(thrown);
  machine->raising_ = true;
}

Pending State::TakePending() {
  machine->raising_ = is_halted;
  return std::exchange(pending, {});
}

void State::Halt(std::string_view reason) {
  if (is_halted) return;
  machine->raising_ = false;
  notes_losses = true;
  losses.push_back({std::string(reason), SpanAt(CurrentSite()), layers->CurrentPath()});
  pending = {};
  is_halted = machine->raising_ = true;
}

Site State::CurrentSite() const {
  for (const Evaluator* frame = running; frame != nullptr; frame = frame->caller()) {
    if (!frame->unit().is_rule()) return frame->site();
  }
  return layers->BuiltAt(layers->current());
}

void State::ReportPending() {
  if (!raising() || is_halted) return;
  const Pending error = TakePending();
  if (!error.is_gap && !error.is_doubtful) return Report(error);
  losses.push_back({absl::StrCat("this use is not modelled (", MessageOf(*machine, error), ")"),
                    SpanAt(error.trace.empty() ? Site() : error.trace[0]), error.layer_path});
}

void State::Report(const Pending& error) {
  ++error_count;
  const Site built_at = layers->BuiltAt(error.layer);
  const Site site = error.trace.empty() ? built_at : error.trace[0];
  Diagnostic diagnostic{.code = error.code,
                        .message = MessageOf(*machine, error),
                        .span = SpanAt(site),
                        .function = FunctionAt(site),
                        .operands = error.operands,
                        .layer_path = error.layer_path};
  const bool is_repeat = std::ranges::any_of(diagnostics, [&](const Diagnostic& earlier) {
    return earlier.span.begin.line == diagnostic.span.begin.line &&
           earlier.span.begin.column == diagnostic.span.begin.column &&
           earlier.span.path == diagnostic.span.path && earlier.message == diagnostic.message;
  });
  steps_left -= static_cast<int64_t>(diagnostics.size());
  if (is_repeat) return;
  if (error.layer != nullptr) diagnostic.layer_class = error.layer->type->name.text();
  if (built_at.unit != nullptr) diagnostic.layer_built_at = SpanAt(built_at);
  for (size_t i = 1; i < error.trace.size(); ++i) {
    diagnostic.calls.push_back({FunctionAt(error.trace[i]), SpanAt(error.trace[i])});
  }
  diagnostics.push_back(std::move(diagnostic));
}

Ref Machine::Raise(Class* type, std::string_view message) {
  if (raising_) return Ref::Unknown();
  Object* exception = New(type);
  SetField(exception, PY_NAME("args"),
           message.empty() ? NewTuple({}) : NewTuple({NewStr(message)}));
  return Raise(exception);
}

Ref Machine::Raise(Ref exception) {
  if (AsClass(exception) != nullptr) exception = Call(exception, {});
  if (!raising_) state_->Throw(PendingHere(*state_, exception));
  return Ref::Unknown();
}

Ref Machine::Catch(Class* type) {
  const Object* exception = state_->pending.exception.object();
  if (!raising_ || exception == nullptr || !exception->type->DerivesFrom(type)) return {};
  return state_->TakePending().exception;
}

Ref Machine::Fail(std::string_view operation, const analysis::shapes::ShapeError& error) {
  using analysis::shapes::ErrorKind;
  if (raising_) return Ref::Unknown();
  const bool is_index = error.kind == ErrorKind::kIndex || error.kind == ErrorKind::kAxis;
  Raise(is_index ? types_.index_error : types_.runtime_error,
        absl::StrCat(operation, operation.empty() ? "" : ": ", error.message));
  Pending& pending = state_->pending;
  pending.code = analysis::shapes::ErrorCode(error.kind);
  pending.is_gap = false;
  for (const auto& [role, type] : error.operands)
    pending.operands.push_back({role, type.ToString()});
  if (state_->path.uncertain == 0 && state_->path.catchers == 0) state_->ReportPending();
  return Ref::Unknown();
}

Ref Machine::Lose(std::string_view reason) {
  State& state = *state_;
  if (!state.notes_losses || raising_ || state.losses.size() >= kMaxLosses) return state.MayRaise();
  const Site site = state.CurrentSite();
  if (std::ranges::none_of(state.loss_sites, [&](Site earlier) {
        return earlier.unit == site.unit && earlier.node == site.node;
      })) {
    state.loss_sites.push_back(site);
    state.losses.push_back({std::string(reason), SpanAt(site), state.layers->CurrentPath()});
  }
  return state.MayRaise();
}

bool Machine::Spend(int64_t steps) {
  if ((state_->steps_left -= steps) < 0) state_->Halt("the step budget is spent");
  if (state_->IsStackFull()) state_->Halt("the code or its data nests too deeply");
  return !state_->is_halted;
}

}  // namespace sporeport::interpret

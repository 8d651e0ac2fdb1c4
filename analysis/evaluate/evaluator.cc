#include "analysis/evaluate/evaluator.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "analysis/context.h"
#include "analysis/evaluate/closures.h"
#include "analysis/evaluate/literals.h"
#include "analysis/evaluate/primitives.h"

namespace sporeport::analysis {
namespace {

using ir::GraphId;
using ir::Index;
using ir::NodeId;

// How often a graph may be active at once before its arguments are widened.
constexpr int kMaxUnrolling = 32;
// Bounds on the native stack, on the nesting of values, and on the rounds towards a fixed point.
constexpr size_t kMaxCallDepth = 1000;
constexpr int kMaxValueDepth = 32;
constexpr int kMaxRounds = 16;
constexpr size_t kNoFrame = std::numeric_limits<size_t>::max();

// What is known of one context.
struct Summary {
  Instance instance;
  std::vector<NodeError> errors;
  std::vector<NodeId> unknown_calls;
  Value result = Value::kNothing;
  // Not while it rests on the provisional result of a call that has not returned.
  bool is_final = false;
  // The context that stands for this one, because a recursive call had more general arguments.
  std::optional<uint32_t> widened;
};

struct Frame {
  AnalysisContext context;
  int open_choices;  // How many run-time choices the calls around it had made.
  bool is_reentered = false;
  size_t rests_on = kNoFrame;  // The outermost frame whose provisional result it has used.
};

class Evaluator {
 public:
  Evaluator(const ir::Program& program, ValueTable& values, const EvaluateOptions& options)
      : program_(program),
        values_(values),
        options_(options),
        contexts_(values),
        literal_values_(program.literals().limit()) {
    // A function has the number of its graph.
    for (uint32_t id = 1; id < program.graph_limit(); ++id) {
      const ir::FuncGraph& graph = program.graph(GraphId{id});
      contexts_.AddFunction(graph.name, FunctionId{Index(graph.enclosing)});
    }
  }

  Evaluation Run(std::span<const Value> inputs) {
    const Outcome outcome = CallGraph(Closure(values_, program_.entry(), 0), inputs);
    evaluation_.result = outcome.result;
    evaluation_.node_values.resize(program_.node_limit());
    if (outcome.context) Collect(*outcome.context);
    for (uint32_t id = 1; id < program_.node_limit(); ++id) {
      const ir::Node& node = program_.node(NodeId{id});
      if (node.kind == ir::NodeKind::kConstant) {
        evaluation_.node_values[id] = literal_values_[Index(node.literal)];
      }
    }
    evaluation_.cache.contexts = contexts_.size() - 1;
    return std::move(evaluation_);
  }

 private:
  struct Outcome {
    Value result;
    std::optional<uint32_t> context = std::nullopt;
  };

  Summary& summary(uint32_t context) {
    if (context >= summaries_.size()) summaries_.resize(context + 1);
    return summaries_[context];
  }

  Value ConstantValue(ir::LiteralId literal, AnalysisContext context) {
    if (const std::optional<GraphId> graph = program_.literals().AsGraph(literal)) {
      const auto outer = context.Filter(FunctionId{Index(program_.graph(*graph).enclosing)});
      return outer ? Closure(values_, *graph, outer->id()) : values_.Unknown();
    }
    Value& value = literal_values_[Index(literal)];
    if (value == Value::kNothing) value = ValueOfLiteral(program_.literals(), values_, literal);
    return value;
  }

  Value ValueOf(NodeId id, AnalysisContext context) {
    const ir::Node& node = program_.node(id);
    if (node.kind == ir::NodeKind::kConstant) return ConstantValue(node.literal, context);
    const std::optional<AnalysisContext> owner = context.Filter(FunctionId{Index(node.graph)});
    if (!owner) return values_.Unknown();
    const auto& known = summary(owner->id()).instance.values;
    const auto found = known.find(id);
    return found == known.end() ? values_.Unknown() : found->second;
  }

  Value CallPrimitive(NodeId node, Name name, std::span<const Value> arguments, Summary& summary) {
    const Rule rule = FindRule(name);
    if (rule == nullptr) {
      summary.unknown_calls.push_back(node);
      return values_.Unknown();
    }
    const size_t condition_count = evaluation_.conditions.recorded().size();
    shapes::Check check(evaluation_.conditions);
    PrimitiveCall call(program_, node, arguments, values_, check);
    const Value result = rule(call);
    if (call.has_given_up() || values_.depth(result) > kMaxValueDepth) {
      evaluation_.conditions.Truncate(condition_count);
      return values_.Unknown();
    }
    if (check.error()) summary.errors.push_back({node, *check.error()});
    return result;
  }

  Value CallValue(NodeId node, Value callee, std::span<const Value> arguments, Summary& summary) {
    if (callee == Value::kNothing) return callee;
    if (values_.kind(callee) != ValueKind::kClosure) {
      summary.unknown_calls.push_back(node);
      return values_.Unknown();
    }
    const int is_choice = IsGraphClosure(values_, callee) ? 0 : 1;
    const auto alternatives = is_choice != 0 ? values_.parts(callee) : std::span(&callee, 1);
    const size_t condition_count = evaluation_.conditions.recorded().size();
    Value result = Value::kNothing;
    std::vector<uint32_t> callees;
    open_choices_ += is_choice;
    for (const Value alternative : alternatives) {
      const Outcome outcome = CallGraph(alternative, arguments);
      result = Generalize(values_, result, outcome.result);
      if (outcome.context) callees.push_back(*outcome.context);
    }
    open_choices_ -= is_choice;
    // What an arm requires need not hold if it is not taken.
    if (is_choice != 0) evaluation_.conditions.Truncate(condition_count);
    if (callees.size() == alternatives.size()) {
      summary.instance.callees[node] = std::move(callees);
    } else {
      summary.unknown_calls.push_back(node);
    }
    return result;
  }

  Outcome CallGraph(Value closure, std::span<const Value> trailing) {
    const GraphId graph = GraphOf(values_, closure);
    std::vector<Value> arguments(values_.parts(closure).begin(), values_.parts(closure).end());
    arguments.insert(arguments.end(), trailing.begin(), trailing.end());
    const auto context = contexts_.context(ContextOf(values_, closure))
                             .NewContext(FunctionId{Index(graph)}, arguments);
    if (!context || arguments.size() != program_.graph(graph).parameters.size() ||
        frames_.size() >= kMaxCallDepth || evaluation_.steps > options_.max_steps) {
      return {values_.Unknown()};
    }
    const AnalysisContext key = context->SpecializeKey();
    const size_t earlier = FrameToReenter(key);
    return earlier == kNoFrame ? Enter(key) : Reenter(earlier, key);
  }

  // The active call that a recursive one must be merged with, if it is not to be unrolled.
  size_t FrameToReenter(AnalysisContext context) const {
    int count = 0;
    size_t outermost = kNoFrame;
    for (size_t i = frames_.size(); i-- > 0;) {
      const Frame& frame = frames_[i];
      if (frame.context.function() != context.function() ||
          frame.context.parent() != context.parent()) {
        continue;
      }
      if (frame.context == context || frame.open_choices < open_choices_) return i;
      outermost = i;
      ++count;
    }
    return count >= kMaxUnrolling ? outermost : kNoFrame;
  }

  Outcome Reenter(size_t place, AnalysisContext context) {
    Frame& frame = frames_[place];
    frame.is_reentered = true;
    frames_.back().rests_on = std::min(frames_.back().rests_on, place);
    Summary& active = summary(frame.context.id());
    const auto known = contexts_.context(active.widened.value_or(frame.context.id())).arguments();
    std::vector<Value> joined(known.size());
    for (size_t i = 0; i < known.size(); ++i) {
      joined[i] = Generalize(values_, known[i], context.arguments()[i]);
    }
    const AnalysisContext general = *context.parent()->NewContext(context.function(), joined);
    if (general != frame.context) active.widened = general.id();
    return {active.result, frame.context.id()};
  }

  Outcome Enter(AnalysisContext context) {
    while (true) {
      Summary& known = summary(context.id());
      if (known.widened) {
        context = contexts_.context(*known.widened);
      } else if (known.is_final && options_.use_cache) {
        ++evaluation_.cache.hits;
        return {known.result, context.id()};
      } else {
        ++evaluation_.cache.misses;
        FindFixedPoint(context, known);
        if (!known.widened) return {known.result, context.id()};
      }
    }
  }

  void FindFixedPoint(AnalysisContext context, Summary& summary) {
    const size_t place = frames_.size();
    frames_.push_back({context, open_choices_});
    summary.result = Value::kNothing;
    for (int round = 1;; ++round) {
      const Value output = EvaluateBody(context, summary);
      const Value result =
          round < kMaxRounds ? Generalize(values_, summary.result, output) : values_.Unknown();
      const bool is_stable = !frames_.back().is_reentered || result == summary.result;
      summary.result = result;
      if (is_stable || summary.widened) break;
    }
    const size_t rests_on = frames_.back().rests_on;
    frames_.pop_back();
    summary.is_final = rests_on >= place;
    if (!summary.is_final) frames_.back().rests_on = std::min(frames_.back().rests_on, rests_on);
  }

  Value EvaluateBody(AnalysisContext context, Summary& summary) {
    const GraphId id{static_cast<uint32_t>(context.function())};
    const ir::FuncGraph& graph = program_.graph(id);
    summary.instance = {.graph = id, .values = {}, .callees = {}};
    summary.errors.clear();
    summary.unknown_calls.clear();
    auto& known = summary.instance.values;
    known.reserve(graph.parameters.size() + graph.weights.size() + graph.calls.size());
    for (size_t i = 0; i < graph.parameters.size(); ++i) {
      known[graph.parameters[i]] = context.arguments()[i];
    }
    for (const NodeId weight : graph.weights) {
      const ir::Node& node = program_.node(weight);
      known[weight] = values_.Reference(ValueOfType(program_.literals(), values_, node.literal),
                                        node.origin.name);
    }
    evaluation_.steps += std::ssize(graph.calls) + 1;

    std::vector<Value> arguments;
    for (const NodeId call : graph.calls) {
      arguments.clear();
      for (const NodeId used : program_.arguments(call)) {
        arguments.push_back(ValueOf(used, context));
      }
      Value result = Value::kNothing;
      // Nothing is the result of a recursive call that has not returned yet.
      if (std::ranges::find(arguments, Value::kNothing) == arguments.end()) {
        const ir::Primitive* primitive = program_.CalledPrimitive(call);
        result =
            primitive != nullptr
                ? CallPrimitive(call, primitive->name, arguments, summary)
                : CallValue(call, ValueOf(program_.node(call).callee, context), arguments, summary);
      }
      known[call] = result;
    }
    return ValueOf(graph.output, context);
  }

  // Moves out the summaries that the entry's reaches. Others were steps towards a fixed point.
  void Collect(uint32_t entry) {
    std::vector<uint32_t> order = {entry};
    absl::flat_hash_map<uint32_t, uint32_t> places = {{entry, 0}};
    absl::flat_hash_set<NodeId> listed;
    for (size_t i = 0; i < order.size(); ++i) {
      Summary& known = summary(order[i]);
      Instance& instance = evaluation_.instances.emplace_back(std::move(known.instance));
      for (const auto& [node, value] : instance.values) {
        Value& all = evaluation_.node_values[Index(node)];
        all = Generalize(values_, all, value);
      }
      for (NodeError& error : known.errors) {
        if (listed.insert(error.node).second) evaluation_.errors.push_back(std::move(error));
      }
      for (const NodeId call : known.unknown_calls) {
        if (listed.insert(call).second) evaluation_.unknown_calls.push_back(call);
      }
      if (instance.callees.empty()) continue;
      for (const NodeId call : program_.graph(instance.graph).calls) {
        const auto found = instance.callees.find(call);
        if (found == instance.callees.end()) continue;
        for (uint32_t& callee : found->second) {
          while (summary(callee).widened) callee = *summary(callee).widened;
          const auto [place, is_new] = places.try_emplace(callee, order.size());
          if (is_new) order.push_back(callee);
          callee = place->second;
        }
      }
    }
  }

  const ir::Program& program_;
  ValueTable& values_;
  const EvaluateOptions& options_;
  ContextCache contexts_;
  std::vector<Value> literal_values_;
  std::deque<Summary> summaries_;  // By context. Growing moves none.
  std::vector<Frame> frames_;
  int open_choices_ = 0;
  Evaluation evaluation_;
};

}  // namespace

absl::StatusOr<Evaluation> Evaluate(const ir::Program& program, ValueTable& values,
                                    std::span<const Value> inputs, const EvaluateOptions& options) {
  const size_t count = program.graph(program.entry()).parameters.size();
  if (inputs.size() != count) {
    return absl::InvalidArgumentError(
        absl::StrCat("the model takes ", count, " inputs, but ", inputs.size(), " were given"));
  }
  return Evaluator(program, values, options).Run(inputs);
}

std::vector<Value> DeclaredInputs(const ir::Program& program, ValueTable& values) {
  std::vector<Value> inputs;
  for (const NodeId parameter : program.graph(program.entry()).parameters) {
    const ir::Node& node = program.node(parameter);
    inputs.push_back(ValueOfType(program.literals(), values, node.literal, node.origin.name));
  }
  return inputs;
}

}  // namespace sporeport::analysis

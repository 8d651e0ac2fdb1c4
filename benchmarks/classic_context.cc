#include "benchmarks/classic_context.h"

#include <algorithm>

namespace sporeport::benchmarks::classic {
namespace {

bool DeepEqual(const Arguments& a, const Arguments& b) {
  return std::ranges::equal(a, b, [](const ValuePtr& x, const ValuePtr& y) {
    return x == y || (x->kind == y->kind && x->traits == y->traits && x->payload == y->payload &&
                      DeepEqual(x->parts, y->parts));
  });
}

Arguments WithoutKeys(const Arguments& arguments) {
  Arguments broadened;
  for (const ValuePtr& value : arguments) {
    const bool is_reference = value->kind == analysis::ValueKind::kReference;
    broadened.push_back(std::make_shared<Value>(
        value->kind, value->traits, is_reference ? 0 : value->payload, WithoutKeys(value->parts)));
  }
  return broadened;
}

}  // namespace

ValuePtr Copy(const analysis::ValueTable& values, analysis::Value value) {
  Arguments parts;
  for (const analysis::Value part : values.parts(value)) parts.push_back(Copy(values, part));
  return std::make_shared<Value>(values.kind(value), values.traits(value), values.payload(value),
                                 std::move(parts));
}

Context::Context(Context* parent, const Function* function, Arguments arguments)
    : parent_(parent),
      function_(function),
      arguments_(std::move(arguments)),
      chain_(parent->chain_) {
  chain_[function] = this;
}

ContextPtr Context::NewContext(const Function* function, const Arguments& arguments) {
  Context& parent = *chain_.at(function->enclosing);
  Children children = parent.children_[function];
  for (const auto& [known, child] : children[arguments.size()]) {
    if (DeepEqual(known, arguments)) return child;
  }
  return parent.AddChild(function, arguments);
}

ContextPtr Context::SpecializeKey() {
  Context* parent = parent_->parent_ == nullptr ? parent_ : parent_->SpecializeKey().get();
  return parent->NewContext(function_, WithoutKeys(arguments_));
}

ContextPtr Context::AddChild(const Function* function, const Arguments& arguments) {
  return children_[function][arguments.size()]
      .emplace_back(arguments, std::make_shared<Context>(this, function, arguments))
      .second;
}

}  // namespace sporeport::benchmarks::classic

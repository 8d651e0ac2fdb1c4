#include "frontend/interpret/torch/folding.h"

#include <algorithm>
#include <cmath>

namespace sporeport::interpret::torch {
namespace {

namespace shapes = analysis::shapes;

Ref FoldIntegers(Machine& machine, std::string_view op, Dim a, Dim b) {
  if (op == "add") return machine.FromDim(a + b);
  if (op == "sub") return machine.FromDim(a - b);
  if (op == "mul") return machine.FromDim(a * b);
  if (op == "floor_divide") return machine.FromDim(FloorDiv(a, b));
  if (op == "remainder") return machine.FromDim(Mod(a, b));
  if (op == "maximum") return machine.FromDim(Max(a, b));
  if (op == "minimum") return machine.FromDim(Min(a, b));
  return {};
}

Ref FoldNumbers(std::string_view op, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return Ref::Unknown();
  if (op == "add") return Ref::Float(a + b);
  if (op == "sub") return Ref::Float(a - b);
  if (op == "mul") return Ref::Float(a * b);
  if (op == "div" || op == "true_divide") return Ref::Float(a / b);
  if (op == "floor_divide") return Ref::Float(std::floor(a / b));
  if (op == "truncating_divide") return Ref::Float(std::trunc(a / b));
  if (op == "pow") return Ref::Float(std::pow(a, b));
  if (op == "maximum") return Ref::Float(std::max(a, b));
  if (op == "minimum") return Ref::Float(std::min(a, b));
  if (op == "eq" || op == "ne") return Ref::Bool((a == b) == (op == "eq"));
  if (op == "lt" || op == "ge") return Ref::Bool((a < b) == (op == "lt"));
  if (op == "gt" || op == "le") return Ref::Bool((a > b) == (op == "gt"));
  if (op == "logical_and") return Ref::Bool(a != 0 && b != 0);
  if (op == "logical_or") return Ref::Bool(a != 0 || b != 0);
  return {};
}

Ref FoldPair(Machine& machine, std::string_view op, Ref a, Ref b) {
  if (a.is_any_int() && b.is_any_int()) {
    const Ref result = FoldIntegers(machine, op, machine.ToDim(a), machine.ToDim(b));
    if (!result.is_absent()) return result;
  }
  if (a.is_bool() && b.is_bool() && op.starts_with("bitwise_")) {
    op = op == "bitwise_and" ? "logical_and" : op == "bitwise_or" ? "logical_or" : op;
  }
  return a.is_number() && b.is_number() ? FoldNumbers(op, a.number(), b.number()) : Ref::Unknown();
}

Ref FoldOne(std::string_view op, Ref element) {
  if (!element.is_number()) return Ref::Unknown();
  const double a = element.number();
  if (op == "neg") return Ref::Float(-a);
  if (op == "abs") return Ref::Float(std::abs(a));
  if (op == "floor") return Ref::Float(std::floor(a));
  if (op == "ceil") return Ref::Float(std::ceil(a));
  if (op == "round") return Ref::Float(std::nearbyint(a));
  if (op == "trunc") return Ref::Float(std::trunc(a));
  if (op == "sqrt") return Ref::Float(std::sqrt(a));
  if (op == "log") return Ref::Float(std::log(a));
  if (op == "square") return Ref::Float(a * a);
  if (op == "logical_not" || (op == "bitwise_not" && element.is_bool())) return Ref::Bool(a == 0);
  return {};
}

// A float32 operation first rounds both operands.
void Narrow(std::vector<Ref>& elements) {
  for (Ref& element : elements) {
    if (element.is_number()) element = Ref::Float(static_cast<float>(element.number()));
  }
}

}  // namespace

Contents FoldElementwise(Machine& machine, std::string_view op, std::span<const Array> operands,
                         const TensorType& result) {
  if (operands.empty() || operands.size() > 2 || !library::SmallShape(result)) return std::nullopt;
  Contents left = library::Stretch(operands.front(), result);
  Contents right = library::Stretch(operands.back(), result);
  if (!left || !right) return std::nullopt;
  const auto has = [&](DType dtype) {
    return result.dtype == dtype || operands.front().type.dtype == dtype ||
           operands.back().type.dtype == dtype;
  };
  if (has(DType::kFloat32) && !has(DType::kFloat64)) {
    Narrow(*left);
    Narrow(*right);
  }
  for (size_t i = 0; i < left->size(); ++i) {
    Ref& element = (*left)[i];
    element =
        operands.size() == 1 ? FoldOne(op, element) : FoldPair(machine, op, element, (*right)[i]);
    if (element.is_absent()) return std::nullopt;
  }
  return left;
}

Contents FoldReduction(Machine& machine, std::string_view op, const Array& input, bool is_running) {
  constexpr std::pair<std::string_view, std::string_view> kSteps[] = {
      {"sum", "add"},        {"cumsum", "add"},     {"prod", "mul"},     {"cumprod", "mul"},
      {"max", "maximum"},    {"min", "minimum"},    {"amax", "maximum"}, {"amin", "minimum"},
      {"any", "logical_or"}, {"all", "logical_and"}};
  const auto* step = std::ranges::find(kSteps, op, [](const auto& row) { return row.first; });
  if (step == std::end(kSteps) || !input.contents || input.contents->empty()) return std::nullopt;
  std::vector<Ref> partial = *input.contents;
  // A sum of fractions depends on the order of its terms.
  const auto is_fraction = [](Ref x) {
    return x.is_float() && x.number() != std::floor(x.number());
  };
  if ((step->second == "add" || step->second == "mul") &&
      std::ranges::any_of(partial, is_fraction)) {
    return std::nullopt;
  }
  for (size_t i = 1; i < partial.size(); ++i) {
    partial[i] = FoldPair(machine, step->second, partial[i - 1], partial[i]);
  }
  return is_running ? partial : std::vector<Ref>{partial.back()};
}

Contents FoldConcat(std::span<const Array> parts, int64_t axis, const TensorType& result) {
  const auto sizes = library::SmallShape(result);
  if (!sizes ||
      !std::ranges::all_of(parts, [](const Array& a) { return a.contents.has_value(); })) {
    return std::nullopt;
  }
  if (axis < 0) axis += result.rank();
  size_t rows = 1;
  for (int64_t i = 0; i < axis && i < result.rank(); ++i) rows *= (*sizes)[i];
  std::vector<Ref> elements;
  for (size_t row = 0; row < rows && row < library::kMaxKnownElements; ++row) {
    for (const Array& part : parts) {
      const auto piece =
          std::span(*part.contents)
              .subspan(row * (part.contents->size() / rows), part.contents->size() / rows);
      elements.insert(elements.end(), piece.begin(), piece.end());
    }
  }
  return elements;
}

Contents FoldPermute(const Array& input, std::span<const int64_t> order) {
  const auto sizes = input.contents ? library::SmallShape(input.type) : std::nullopt;
  if (!sizes || order.size() != sizes->size()) return std::nullopt;
  const std::vector<int64_t> strides = library::StridesOf(*sizes);
  std::vector<int64_t> new_sizes;
  std::vector<int64_t> new_strides;
  for (int64_t axis : order) {
    if (axis < 0) axis += input.type.rank();
    if (axis < 0 || axis >= input.type.rank()) return std::nullopt;
    new_sizes.push_back((*sizes)[axis]);
    new_strides.push_back(strides[axis]);
  }
  return Pick(input.contents, library::Walk(new_sizes, new_strides));
}

Places PlacesOf(const TensorType& type, std::span<const shapes::IndexItem> items) {
  const auto sizes = library::SmallShape(type);
  if (!sizes) return std::nullopt;
  std::vector<int64_t> counts = *sizes;
  std::vector<int64_t> strides = library::StridesOf(*sizes);
  const int64_t used = std::ranges::count_if(items, [](const shapes::IndexItem& item) {
    return std::holds_alternative<Dim>(item) || std::holds_alternative<shapes::Slice>(item);
  });
  int64_t start = 0;
  int64_t axis = 0;
  for (const shapes::IndexItem& item : items) {
    if (std::holds_alternative<shapes::TensorIndex>(item)) return std::nullopt;
    if (std::holds_alternative<shapes::NewAxis>(item)) continue;
    if (std::holds_alternative<shapes::Ellipsis>(item)) {
      axis += type.rank() - used;
      continue;
    }
    if (axis < 0 || axis >= type.rank()) return std::nullopt;
    const int64_t size = counts[axis];
    const auto* slice = std::get_if<shapes::Slice>(&item);
    const auto first = (slice ? slice->start.value_or(0) : std::get<Dim>(item)).constant();
    const auto step = slice ? slice->step.constant() : 1;
    if (!first || !step || *step <= 0) return std::nullopt;
    const auto count = slice ? shapes::SliceLength(size, *slice).constant() : 1;
    if (!count) return std::nullopt;
    start += std::clamp<int64_t>(*first < 0 ? *first + size : *first, 0, size) * strides[axis];
    strides[axis] *= std::min(*step, size);
    counts[axis++] = *count;
  }
  return library::Walk(counts, strides, start);
}

Contents Pick(const Contents& contents, const Places& places) {
  if (!contents || !places) return std::nullopt;
  std::vector<Ref> picked;
  for (const int64_t place : *places) {
    if (place < 0 || place >= std::ssize(*contents)) return std::nullopt;
    picked.push_back((*contents)[place]);
  }
  return picked;
}

}  // namespace sporeport::interpret::torch

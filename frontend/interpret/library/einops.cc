// The package einops. Each call is one node of the graph.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/joining.h"
#include "analysis/shapes/products.h"
#include "frontend/interpret/library/numpy.h"
#include "frontend/interpret/library/parts.h"
#include "frontend/interpret/library/support.h"

namespace sporeport::interpret::library {
namespace {

using shapes::Check;
using shapes::ErrorKind;

constexpr std::string_view kRest = "...";

// One dimension of a tensor: the product of named axes and numbers.
struct Group {
  std::vector<std::string> axes;
  bool is_bare = false;  // It has no parentheses.

  bool is_rest() const { return is_bare && axes[0] == kRest; }
};
using Side = std::vector<Group>;

std::optional<Side> ParseSide(std::string_view text) {
  Side side;
  bool is_open = false;
  const std::string spaced = absl::StrReplaceAll(text, {{"(", " ( "}, {")", " ) "}});
  for (const std::string_view word : absl::StrSplit(spaced, ' ', absl::SkipEmpty())) {
    if (word == "(" || word == ")") {
      if (is_open == (word == "(")) return std::nullopt;
      is_open = !is_open;
      if (is_open) side.emplace_back();
      continue;
    }
    const auto is_letter = [](char c) {
      return absl::ascii_isalnum(c) || c == '_' || (c & 0x80) != 0;
    };
    if (word != kRest && !std::ranges::all_of(word, is_letter)) return std::nullopt;
    if (!is_open) side.push_back({.is_bare = true});
    side.back().axes.emplace_back(word);
  }
  return is_open ? std::nullopt : std::optional(side);
}

// The sizes of a pattern's axes, from its left side and the lengths that were given.
class Lengths {
 public:
  Lengths(Machine& m, std::span<const Keyword> given) {
    for (const auto& [name, value] : given) sizes_[name.text()] = m.ToDim(Unbox(value));
  }

  // False if the rank is unknown or wrong.
  bool Match(Check& check, const Side& side, const TensorType& input) {
    const bool has_rest = std::ranges::any_of(side, &Group::is_rest);
    const int64_t named = std::ssize(side) - (has_rest ? 1 : 0);
    if (!check.Rank({"input", input}, named, has_rest ? analysis::kMaxRank : named)) return false;
    auto size = input.shape.begin();
    for (const Group& group : side) {
      if (size == input.shape.end() && !group.is_rest()) return false;
      if (group.is_rest()) rest_.assign(size, size + (input.rank() - named));
      if (!group.is_rest()) Solve(check, group, *size, input);
      size += group.is_rest() ? rest_.size() : 1;
    }
    return true;
  }

  Shape Build(const Side& side) const {
    Shape shape;
    for (const Group& group : side) {
      if (group.is_rest()) {
        shape.insert(shape.end(), rest_.begin(), rest_.end());
        continue;
      }
      Dim size = 1;
      for (const std::string& axis : group.axes) size = size * Find(axis).value_or(Dim());
      shape.push_back(size);
    }
    return shape;
  }

  std::optional<Dim> Find(std::string_view axis) const {
    if (axis == kRest) return Product(rest_);
    if (int64_t number = 0; absl::SimpleAtoi(axis, &number)) return number;
    const auto found = sizes_.find(axis);
    return found == sizes_.end() || axis == "_" ? std::nullopt : std::optional(found->second);
  }

 private:
  void Solve(Check& check, const Group& group, Dim size, const TensorType& input) {
    Dim known = 1;
    std::vector<std::string> open;
    for (const std::string& axis : group.axes) {
      const std::optional<Dim> length = Find(axis);
      known = known * length.value_or(1);
      if (!length) open.push_back(axis);
    }
    const std::string text =
        absl::StrCat("the axis (", absl::StrJoin(group.axes, " "), ") has size ");
    bool fits = true;
    if (open.empty() && !check.Equal(size, known)) {
      check.Fail(ErrorKind::kSizeMismatch, {{"input", input}}, text, size, ", not ", known);
    } else if (open.size() == 1 && !check.Divisible(size, known)) {
      check.Fail(ErrorKind::kDivisibility, {{"input", input}}, text, size,
                 ", which is no multiple of ", known);
      fits = false;
    }
    for (const std::string& axis : open)
      sizes_[axis] = open.size() == 1 && fits ? FloorDiv(size, known) : Dim();
  }

  absl::flat_hash_map<std::string, Dim> sizes_;
  Shape rest_;
};

// The operands, if all are tensors or arrays.
std::optional<std::vector<TensorType>> TypesOf(Machine& m, std::span<const Ref> operands) {
  std::vector<TensorType> types;
  for (const Ref operand : operands) {
    if (AsTensor(operand) == nullptr) return std::nullopt;
    types.push_back(TensorType::Of(m.values(), AsTensor(operand)->value()));
  }
  return types.empty() ? std::nullopt : std::optional(types);
}

Ref Finish(Machine& m, const Check& check, Name op, Refs inputs, Ref pattern,
           const TensorType& type) {
  if (const std::optional<shapes::ShapeError>& error = check.error()) m.Fail(op.text(), *error);
  if (AsArray(m, inputs[0]) != nullptr) return NewArray(m, {.type = type});
  inputs.push_back(pattern);
  return m.Emit(inputs[0].object()->type, op, inputs, type.ToValue(m.values()));
}

std::optional<DType> ReducedDType(std::optional<DType> dtype, Ref reduction) {
  if (reduction.is_absent()) return dtype;
  if (!reduction.is_str()) return std::nullopt;
  if (reduction.text() == "any" || reduction.text() == "all") return DType::kBool;
  return reduction.text() == "sum" || reduction.text() == "prod" ? shapes::Accumulated(dtype)
                                                                 : dtype;
}

// `rearrange`, `repeat` and `reduce`, which differ in nothing that a valid pattern shows.
Ref Transform(Machine& m, const Args& args) {
  const Ref input = args.Get(0, "tensor");
  const Ref pattern = args.Get(1, "pattern");
  const Object* several = AsSequence(input);
  const Refs inputs = several != nullptr ? several->items : Refs{input};
  const auto types = TypesOf(m, inputs);
  if (!types) return Ref::Unknown();
  const std::vector<std::string_view> halves =
      absl::StrSplit(pattern.is_str() ? pattern.text() : "", "->");
  const std::optional<Side> left = ParseSide(halves.front());
  const std::optional<Side> right = ParseSide(halves.back());
  if (halves.size() != 2 || !left || !right) return m.Lose("the einops pattern is not understood");

  Check check(m.conditions());
  const TensorType type = several != nullptr ? shapes::Stack(check, *types, 0) : types->front();
  const std::optional<DType> dtype = ReducedDType(type.dtype, args.Get(2, "reduction"));
  Lengths lengths(m, args.keywords);
  const bool is_ranked =
      lengths.Match(check, *left, type) || std::ranges::none_of(*right, &Group::is_rest);
  TensorType result = is_ranked ? TensorType(dtype, lengths.Build(*right)) : TensorType(dtype);
  if (!type.ranked || !check.ok()) std::ranges::fill(result.shape, Dim());
  return Finish(m, check, args.callee->name, inputs, pattern, result);
}

Ref Einsum(Machine& m, const Args& args) {
  const Ref pattern = args[args.size() - 1];
  if (!pattern.is_str()) return Ref::Unknown();
  const Refs inputs(args.positional.begin(), args.positional.end() - 1);
  const auto types = TypesOf(m, inputs);
  if (!types) return Ref::Unknown();
  std::vector<std::string_view> names;
  std::string equation;
  const std::string spaced = absl::StrReplaceAll(pattern.text(), {{",", " , "}, {"->", " -> "}});
  for (const std::string_view word : absl::StrSplit(spaced, ' ', absl::SkipEmpty())) {
    if (word == "," || word == "->" || word == kRest) {
      equation += word;
      continue;
    }
    if (std::ranges::count(names, word) == 0) names.push_back(word);
    equation += static_cast<char>('a' + (std::ranges::find(names, word) - names.begin()));
  }
  if (names.size() > 26 || AsArray(m, inputs[0]) != nullptr) return Ref::Unknown();
  Check check(m.conditions());
  const TensorType type = shapes::Einsum(check, equation, *types);
  return Finish(m, check, args.callee->name, inputs, pattern, type);
}

Ref ParseShape(Machine& m, const Args& args) {
  const auto types = TypesOf(m, Refs{args[0]});
  const std::optional<Side> side = args[1].is_str() ? ParseSide(args[1].text()) : std::nullopt;
  Check check(m.conditions());
  Lengths lengths(m, {});
  if (!types || !side || !lengths.Match(check, *side, types->front())) return Ref::Unknown();
  Object* sizes = m.NewDict();
  for (const Group& group : *side) {
    if (!group.is_bare || !absl::ascii_isalpha(group.axes[0][0])) continue;
    m.DictSet(sizes, Ref::Str(group.axes[0]),
              m.FromDim(lengths.Find(group.axes[0]).value_or(Dim())));
  }
  return sizes;
}

// Captures: the base class.
Ref InitLayer(Machine& m, const Args& args) {
  if (!args[0].is_object()) return Ref::Unknown();
  m.Call(m.GetAttr(Slot(args.callee, 0), PY_NAME("__init__")), {args[0]});
  m.SetAttr(args[0], PY_NAME("pattern"), args.Get(1, "pattern").Or(Ref::Unknown()));
  m.SetAttr(args[0], PY_NAME("reduction"), args.Get(2, "reduction").Or(Ref::None()));
  m.SetAttr(args[0], PY_NAME("axes_lengths"), DictOfKeywords(m, args.keywords));
  return Ref::None();
}

// Captures: the function.
Ref RunLayer(Machine& m, const Args& args) {
  const auto lengths = KeywordsOf(m.GetAttr(args[0], PY_NAME("axes_lengths")));
  if (!lengths) return Ref::Unknown();
  Refs arguments = {args.Get(1, "input").Or(Ref::Unknown()),
                    m.GetAttr(args[0], PY_NAME("pattern"))};
  const Ref reduction = m.GetAttr(args[0], PY_NAME("reduction"));
  if (reduction.is_given()) arguments.push_back(reduction);
  return m.Call(Slot(args.callee, 0), Args{arguments, *lengths});
}

void FillLayers(Machine& m, Object* module) {
  const Ref base = m.GetAttr(m.Import("torch.nn"), PY_NAME("Module"));
  if (AsClass(base) == nullptr) return;
  for (const auto& [name, function] : {std::pair("Rearrange", "rearrange"), {"Reduce", "reduce"}}) {
    Object* members = m.NewDict();
    m.DictSet(members, Ref::Str("__init__"), m.NewNative("__init__", InitLayer, {base}));
    m.DictSet(members, Ref::Str("forward"),
              m.NewNative("forward", RunLayer, {Member(m, "einops", Name(function))}));
    m.Define(module, name, m.BuildClass(base.object()->type, Name(name), {&base, 1}, members));
  }
}

// A function that runs as its rule.
Ref RunRule(Machine& m, const Args& args) {
  const Name rule(absl::StrCat("einops_", args.callee->name));
  return m.Call(m.GetAttr(m.Import("ms_compat"), rule), args);
}

void FillEinops(Machine& m, Object* module) {
  DefineAll(m, module, {"rearrange", "reduce", "repeat"}, Transform);
  DefineAll(m, module, {"asnumpy", "pack", "unpack"}, RunRule);
  m.Define(module, {{"einsum", Einsum}, {"parse_shape", ParseShape}});
}

}  // namespace

void AddEinops(Machine& m) {
  m.AddModule("einops", FillEinops);
  m.AddModule("einops.einops", FillEinops);
  m.AddModule("einops.packing", FillEinops);
  m.AddModule("einops.layers", [](Machine&, Object*) {});
  m.AddModule("einops.layers.torch", FillLayers);
}

}  // namespace sporeport::interpret::library

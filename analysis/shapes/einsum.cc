#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analysis/shapes/elementwise.h"
#include "analysis/shapes/products.h"

namespace sporeport::analysis::shapes {
namespace {

// Stands for "..." once the equation is read, so that each subscript is one character.
constexpr char kEllipsis = '\1';

class Contraction {
 public:
  Contraction(Check& check, Tensors operands) : check_(check), operands_(operands) {}

  bool ReadOperand(size_t index, std::string_view term) {
    const TensorType& operand = operands_[index];
    const bool has_ellipsis = term.find(kEllipsis) != term.npos;
    const int64_t named = std::ssize(term) - (has_ellipsis ? 1 : 0);
    const std::string role = Role(index);
    if (!check_.Rank({role, operand}, named, has_ellipsis ? kMaxRank : named)) {
      if (operand.ranked) return false;
      if (has_ellipsis) batch_ = TensorType();
    }
    int64_t axis = 0;
    for (const char letter : term) {
      if (letter != kEllipsis) {
        if (!ReadLetter(index, letter, operand.ranked ? operand[axis++] : Dim())) return false;
      } else if (operand.ranked) {
        const auto first = operand.shape.begin() + axis;
        const TensorType part(operand.dtype, Shape(first, first + operand.rank() - named));
        batch_ = BroadcastLeading(check_, {"earlier '...'", batch_}, {"'...'", part}, 0, 0);
        axis += part.rank();
      }
    }
    return true;
  }

  // The result of an equation without an arrow.
  std::string ImplicitResult() const {
    std::string term(1, kEllipsis);
    for (const auto& [letter, use] : letters_) {
      if (use.count == 1) term += letter;
    }
    return term;
  }

  TensorType Result(std::string_view term) {
    Shape shape;
    for (const char letter : term) {
      if (letter == kEllipsis) {
        if (!batch_.ranked) return {};
        shape.insert(shape.end(), batch_.shape.begin(), batch_.shape.end());
      } else if (!letters_.contains(letter) || std::ranges::count(term, letter) > 1) {
        return check_.Fail(ErrorKind::kArgument, {}, "the result's subscript '",
                           std::string(1, letter), "' is repeated, or is in no operand");
      } else {
        shape.push_back(letters_[letter].size);
      }
    }
    return {std::nullopt, std::move(shape)};
  }

 private:
  struct Use {
    Dim size = 1;
    int count = 0;
    size_t source = 0;  // The operand that gave the size.
    size_t last = 0;    // The last operand that has the letter, and its size there.
    Dim last_size;
  };

  static std::string Role(size_t index) { return absl::StrCat("operand ", index); }

  bool ReadLetter(size_t index, char letter, Dim size) {
    Use& use = letters_[letter];
    // Sizes broadcast between operands, but not along a diagonal of one.
    const bool is_diagonal = use.count > 0 && use.last == index;
    const std::optional<Dim> common = BroadcastSize(check_, use.size, size);
    if (!common || (is_diagonal && !check_.Equal(use.last_size, size))) {
      check_.Fail(ErrorKind::kContraction,
                  {{Role(use.source), operands_[use.source]}, {Role(index), operands_[index]}},
                  "subscript '", std::string(1, letter), "' has the sizes ",
                  common ? use.last_size : use.size, " and ", size);
      return false;
    }
    use = {*common, use.count + 1, use.size == 1 ? index : use.source, index, size};
    return true;
  }

  Check& check_;
  Tensors operands_;
  std::map<char, Use> letters_;
  TensorType batch_ = {std::nullopt, {}};
};

bool IsTerm(std::string_view term) {
  return std::ranges::count(term, kEllipsis) <= 1 &&
         std::ranges::all_of(term, [](char c) { return c == kEllipsis || absl::ascii_isalpha(c); });
}

}  // namespace

TensorType Einsum(Check& check, std::string_view equation, Tensors operands) {
  const std::string text = absl::StrReplaceAll(equation, {{" ", ""}, {"...", {&kEllipsis, 1}}});
  const std::vector<std::string_view> sides = absl::StrSplit(text, absl::MaxSplits("->", 1));
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  if (!std::ranges::all_of(terms, IsTerm) || (sides.size() == 2 && !IsTerm(sides[1]))) {
    return check.Fail(ErrorKind::kArgument, {}, "'", equation,
                      "' is not an equation of letters, with at most one '...' in each term");
  }
  if (terms.size() != operands.size()) {
    return check.Fail(ErrorKind::kArgument, {}, "'", equation, "' is for ", terms.size(),
                      " operands, but there are ", operands.size());
  }
  Contraction contraction(check, operands);
  for (size_t i = 0; i < terms.size(); ++i) {
    if (!contraction.ReadOperand(i, terms[i])) return {};
  }
  TensorType result =
      contraction.Result(sides.size() == 2 ? std::string(sides[1]) : contraction.ImplicitResult());
  // Whether mixed dtypes raise, and whether integers widen, depends on the kernels that are chosen.
  const std::optional<DType> dtype = PromoteAll(operands);
  const bool is_uniform =
      std::ranges::all_of(operands, [&](const TensorType& each) { return each.dtype == dtype; });
  const bool is_certain = dtype == Accumulated(dtype) && (is_uniform || dtype != DType::kInt64);
  return result.WithDType(is_certain ? dtype : std::nullopt);
}

}  // namespace sporeport::analysis::shapes

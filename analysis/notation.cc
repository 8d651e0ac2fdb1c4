#include "analysis/notation.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "analysis/tensor_type.h"
#include "core/status_macros.h"

namespace sporeport::analysis {
namespace {

constexpr int kMaxNesting = 64;

class Reader {
 public:
  Reader(ValueTable& values, std::string_view text) : values_(values), text_(text), rest_(text) {}

  absl::StatusOr<std::vector<Input>> ReadInputs() {
    std::vector<Input> inputs;
    while (!AtEnd()) {
      const std::string_view start = rest_;
      Name keyword(Word());
      if (keyword.empty() || !Take("=")) {
        keyword = Name();
        rest_ = start;
      }
      for (const Input& earlier : inputs) {
        if (earlier.keyword.empty()) continue;
        if (keyword.empty()) return Error(start, "an input without a name follows a named one");
        if (keyword == earlier.keyword) return Error(start, "'", keyword, "' is given twice");
      }
      ASSIGN_OR_RETURN(const Value value, ReadValue(0));
      inputs.push_back({keyword, value});
      if (!AtEnd() && !Take(";")) return Error(rest_, "expected ';' between inputs");
    }
    return inputs;
  }

  absl::StatusOr<Value> ReadWhole() {
    ASSIGN_OR_RETURN(const Value value, ReadValue(0));
    if (!AtEnd()) return Error(rest_, "expected nothing more");
    return value;
  }

 private:
  // `place` is the text from the error on.
  template <typename... Pieces>
  absl::Status Error(std::string_view place, const Pieces&... pieces) const {
    const size_t column = text_.size() - absl::StripLeadingAsciiWhitespace(place).size() + 1;
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read '", text_, "' at character ", column, ": ", pieces...));
  }

  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }
  bool Take(std::string_view token) { return !AtEnd() && absl::ConsumePrefix(&rest_, token); }
  template <typename Predicate>
  std::string_view TakeWhile(Predicate accepts) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, accepts));
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view Word() {
    if (AtEnd() || absl::ascii_isdigit(rest_[0])) return {};
    return TakeWhile([](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  }

  absl::StatusOr<Value> ReadValue(int depth) {
    if (depth > kMaxNesting) return Error(rest_, "values are nested too deeply");
    if (Take("?")) return Take("[") ? ReadTensor(std::nullopt) : values_.Unknown();
    if (Take("[")) return ReadSequence(SequenceType::kList, "]", depth);
    if (Take("(")) return ReadSequence(SequenceType::kTuple, ")", depth);
    const std::string_view start = rest_;
    if (Take("'") || Take("\"")) {
      const std::string_view text = TakeWhile([&](char c) { return c != start[0]; });
      if (!Take(start.substr(0, 1))) return Error(start, "the string does not end");
      return values_.String(Name(text));
    }
    const std::string_view word = Word();
    if (word.empty()) return ReadNumber();
    if (word == "None") return values_.Make(ValueKind::kNone);
    if (word == "True" || word == "False") return values_.Bool(word == "True");
    const std::optional<DType> dtype = ParseDType(word);
    if (!dtype) {
      return Error(start, "'", word, "' is not a dtype such as float32, int64 or bool");
    }
    if (!Take("[")) return Error(rest_, "expected '[' and a shape, as in ", word, "[2,3]");
    return ReadTensor(dtype);
  }

  absl::StatusOr<Value> ReadNumber() {
    const std::string_view start = rest_;
    const std::string_view text = TakeWhile(
        [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '+'; });
    if (text.empty()) return Error(start, "expected a value such as float32[2,3]");
    if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) return values_.Int(integer);
    if (text.find_first_not_of("+-0123456789") == text.npos && absl::ascii_isdigit(text.back())) {
      return Error(start, "'", text, "' is not an integer of 64 bits");
    }
    if (double real = 0; absl::SimpleAtod(text, &real)) return values_.Float(real);
    return Error(start, "'", text, "' is not a number");
  }

  absl::StatusOr<Value> ReadSequence(SequenceType type, std::string_view close, int depth) {
    std::vector<Value> items;
    while (!Take(close)) {
      ASSIGN_OR_RETURN(items.emplace_back(), ReadValue(depth + 1));
      if (Take(",")) continue;
      if (!Take(close)) return Error(rest_, "expected ',' or '", close, "'");
      if (type == SequenceType::kTuple && items.size() == 1) return items[0];
      break;
    }
    return values_.MakeSequence({type, false, static_cast<uint32_t>(items.size()), items});
  }

  // After the opening bracket.
  absl::StatusOr<Value> ReadTensor(std::optional<DType> dtype) {
    if (Take("...")) {
      if (!Take("]")) return Error(rest_, "expected ']': '...' stands for the whole shape");
      return values_.Tensor(dtype);
    }
    Shape shape;
    Dim elements = 1;
    while (!Take("]")) {
      if (!shape.empty() && !Take(",")) return Error(rest_, "expected ',' or ']'");
      const std::string_view start = rest_;
      if (std::ssize(shape) == kMaxRank) {
        return Error(start, "a tensor has at most ", kMaxRank, " dimensions");
      }
      Dim& size = shape.emplace_back();
      if (Take("?")) continue;
      ASSIGN_OR_RETURN(size, ReadSum(0));
      if (!size.is_known()) return Error(start, "the size is too large, or divides by zero");
      if (Less(size, 0) == true) {
        return Error(start, "a size cannot be negative; write '?' for an unknown one");
      }
      if (size.constant() > 0) elements = elements * size;
      if (!elements.is_known()) return Error(start, "the number of elements overflows 64 bits");
    }
    return TensorType(dtype, shape).ToValue(values_);
  }

  absl::StatusOr<Dim> ReadSum(int depth) {
    ASSIGN_OR_RETURN(Dim sum, ReadProduct(depth));
    for (bool adds = false; (adds = Take("+")) || Take("-");) {
      ASSIGN_OR_RETURN(const Dim term, ReadProduct(depth));
      sum = adds ? sum + term : sum - term;
    }
    return sum;
  }

  absl::StatusOr<Dim> ReadProduct(int depth) {
    ASSIGN_OR_RETURN(Dim product, ReadFactor(depth));
    for (bool times = false, divides = false;
         (times = Take("*")) || (divides = Take("//")) || Take("%");) {
      ASSIGN_OR_RETURN(const Dim factor, ReadFactor(depth));
      product = times     ? product * factor
                : divides ? FloorDiv(product, factor)
                          : Mod(product, factor);
    }
    return product;
  }

  absl::StatusOr<Dim> ReadFactor(int depth) {
    if (depth > kMaxNesting) return Error(rest_, "the size is nested too deeply");
    if (Take("-")) {
      ASSIGN_OR_RETURN(const Dim operand, ReadFactor(depth + 1));
      return -operand;
    }
    if (Take("(")) return ReadSumBefore(")", depth);
    const std::string_view word = Word();
    if ((word == "min" || word == "max") && Take("(")) {
      ASSIGN_OR_RETURN(const Dim a, ReadSumBefore(",", depth));
      ASSIGN_OR_RETURN(const Dim b, ReadSumBefore(")", depth));
      return word == "min" ? Min(a, b) : Max(a, b);
    }
    if (!word.empty()) return Dim::Symbol(values_, Name(word));
    const std::string_view digits = TakeWhile(absl::ascii_isdigit);
    if (digits.empty()) return Error(rest_, "expected a size: a number, a symbol or '?'");
    int64_t number = 0;
    return absl::SimpleAtoi(digits, &number) ? Dim(number) : Dim();
  }

  absl::StatusOr<Dim> ReadSumBefore(std::string_view token, int depth) {
    ASSIGN_OR_RETURN(const Dim sum, ReadSum(depth + 1));
    if (!Take(token)) return Error(rest_, "expected '", token, "'");
    return sum;
  }

  ValueTable& values_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

absl::StatusOr<Value> ParseValue(ValueTable& values, std::string_view text) {
  return Reader(values, text).ReadWhole();
}

absl::StatusOr<std::vector<Input>> ParseInputs(ValueTable& values, std::string_view text) {
  return Reader(values, text).ReadInputs();
}

}  // namespace sporeport::analysis

// Reads the command lines' notation for inputs. ValueTable::ToString writes it.

#ifndef SPOREPORT_ANALYSIS_NOTATION_H_
#define SPOREPORT_ANALYSIS_NOTATION_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analysis/value.h"
#include "core/name.h"

namespace sporeport::analysis {

// One of: a tensor ("float32[N,3,2*H,?]", "float32[]", "float32[...]", "?[2]"); "?"; an int, a
// float, a quoted string, True, False or None; a list "[a, b]" or a tuple "(a, b)" of these.
// A dimension is "?" or an expression of numbers, symbols, + - * // %, min, max and parentheses.
absl::StatusOr<Value> ParseValue(ValueTable& values, std::string_view text);

struct Input {
  Name keyword;  // Empty for a positional input.
  Value value = Value::kNothing;
};

// Values between semicolons. Those of the form "name=value" come last. An empty text has none.
absl::StatusOr<std::vector<Input>> ParseInputs(ValueTable& values, std::string_view text);

}  // namespace sporeport::analysis

#endif  // SPOREPORT_ANALYSIS_NOTATION_H_

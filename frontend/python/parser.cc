#include "frontend/python/parser.h"

#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "frontend/python/grammar.h"

namespace sporeport::python {

absl::StatusOr<Tree> Parse(const Source& source) {
  std::variant<Tree, SyntaxError> result = Grammar::Run(source);
  if (const auto* error = std::get_if<SyntaxError>(&result)) {
    const Position position = source.PositionOf(error->offset);
    return absl::InvalidArgumentError(
        absl::StrCat("line ", position.line, ":", position.column, ": ", error->cause));
  }
  return std::get<Tree>(std::move(result));
}

}  // namespace sporeport::python

#ifndef SPOREPORT_CORE_DIAGNOSTIC_H_
#define SPOREPORT_CORE_DIAGNOSTIC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/source.h"

namespace sporeport {

// A stretch of source, with the text to show. An empty path means no place.
struct SourceSpan {
  std::string path;
  Position begin;
  Position end;      // Just past it, perhaps on a later line.
  std::string line;  // The line of `begin`, without its end.
};

// The span of the bytes from `begin` up to `end`.
SourceSpan SpanOf(const Source& source, uint32_t begin, uint32_t end);

// A definite error in the program under analysis.
struct Diagnostic {
  struct Operand {
    std::string role;   // "input", "weight".
    std::string value;  // "float32[2,3]".
  };
  struct Call {
    std::string function;  // The one that makes the call: "Block.forward".
    SourceSpan span;
  };

  // Stable: that of a shape function's error, or one of those below.
  std::string_view code;
  std::string message;
  SourceSpan span;
  std::string function;  // Around `span`.
  std::vector<Operand> operands;
  // The innermost layer that was running, if any. The model itself has an empty path.
  std::string layer_path;
  std::string layer_class;
  std::optional<SourceSpan> layer_built_at;
  // The calls that led to `function`, innermost first.
  std::vector<Call> calls;
};

inline constexpr std::string_view kAssertionCode = "assertion";  // An assertion fails.
inline constexpr std::string_view kUnpackCode = "unpack";        // Too many or too few values.
inline constexpr std::string_view kExceptionCode = "exception";  // Any other that is not caught.

// A place where the analysis stopped knowing something. It is never an error.
struct Loss {
  std::string reason;
  SourceSpan span;
  std::string layer_path;
};

}  // namespace sporeport

#endif  // SPOREPORT_CORE_DIAGNOSTIC_H_

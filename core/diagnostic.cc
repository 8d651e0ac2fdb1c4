#include "core/diagnostic.h"

namespace sporeport {

SourceSpan SpanOf(const Source& source, uint32_t begin, uint32_t end) {
  const std::string_view rest = source.text().substr(source.LineStart(begin));
  return {source.path(), source.PositionOf(begin), source.PositionOf(end),
          std::string(rest.substr(0, rest.find_first_of("\r\n")))};
}

}  // namespace sporeport

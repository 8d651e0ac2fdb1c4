// The fixed words of the format, which the reader and the writer share.

#ifndef SPOREPORT_CORE_MINDIR_SPELLING_H_
#define SPOREPORT_CORE_MINDIR_SPELLING_H_

#include <string_view>

namespace sporeport::mindir {

inline constexpr std::string_view kConstantOpType = "Constant";
inline constexpr std::string_view kReferencePrefix = "REF::";
inline constexpr std::string_view kTypeAttribute = "shape";
// MindIR has no names for outputs, so we keep them as attributes of the graph, numbered from 0.
inline constexpr std::string_view kOutputNamePrefix = "output_name_";

}  // namespace sporeport::mindir

#endif  // SPOREPORT_CORE_MINDIR_SPELLING_H_

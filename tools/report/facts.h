// What the formats all say about a result.

#ifndef SPOREPORT_TOOLS_REPORT_FACTS_H_
#define SPOREPORT_TOOLS_REPORT_FACTS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/dimension.h"
#include "analysis/result.h"
#include "analysis/value.h"
#include "core/diagnostic.h"

namespace sporeport::report {

using analysis::LayerCall;
using analysis::Result;

inline constexpr std::string_view kTupleGetItem = "TupleGetItem";
// Whether a call only packs or unpacks a tuple or a list.
bool IsPlumbing(const ir::Program& program, ir::NodeId call);

// How many of the tensors that the model computes or returns have an unknown part. An expression
// over symbols is known.
uint64_t CountUnknowns(const Result& result);
// The diagnostics, and one more if no sizes meet the conditions.
std::vector<Diagnostic> ErrorsOf(const Result& result);
// The call of the model. Null if that is no layer, or the layers were not asked for.
const LayerCall* ModelCall(const Result& result);

std::vector<std::string> ValueTexts(const Result& result, std::span<const analysis::Value> values);
std::vector<std::string> ConditionTexts(const Result& result);
// "model.py:12:9", with columns from 1 as editors take them. Empty without a path.
std::string PlaceText(std::string_view path, Position position);
inline std::string PlaceText(const SourceSpan& span) { return PlaceText(span.path, span.begin); }
// "1,234,567", or an expression.
std::string CountText(analysis::Dim count);
// "1 error", "2 errors".
std::string Counted(uint64_t count, std::string_view noun);
// With U+FFFD for each control character and each byte that is not UTF-8, so that a program's text
// cannot steer a terminal. A tab or a line end becomes a space.
std::string Printable(std::string_view text);
// The columns that a printable text takes in a terminal.
size_t DisplayWidth(std::string_view text);

}  // namespace sporeport::report

#endif  // SPOREPORT_TOOLS_REPORT_FACTS_H_

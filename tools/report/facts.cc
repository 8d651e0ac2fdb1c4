#include "tools/report/facts.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "analysis/tensor_type.h"

namespace sporeport::report {
namespace {

using analysis::Value;
using analysis::ValueKind;

bool IsUnknown(analysis::ValueTable& values, Value value) {
  switch (values.kind(value)) {
    case ValueKind::kTensor:
    case ValueKind::kReference:
      return !analysis::TensorType::Of(values, value).is_complete();
    case ValueKind::kUnknown:
    case ValueKind::kUnion:
      return true;
    default:
      return false;
  }
}

// A graph counts for each call of it, so that sharing graphs changes nothing.
uint64_t CountIn(const Result& result, ir::GraphId graph,
                 std::vector<std::optional<uint64_t>>& counts) {
  if (const std::optional<uint64_t> known = counts[Index(graph)]) return *known;
  counts[Index(graph)] = 0;  // For a recursive call.
  uint64_t count = 0;
  for (const ir::NodeId call : result.program.graph(graph).calls) {
    if (const ir::GraphId callee = result.program.CalledGraph(call); callee != ir::GraphId::kNone) {
      count += CountIn(result, callee, counts);
    } else if (Index(call) < result.node_values.size() && !IsPlumbing(result.program, call)) {
      count += static_cast<uint64_t>(IsUnknown(*result.values, result.node_values[Index(call)]));
    }
  }
  counts[Index(graph)] = count;
  return count;
}

struct Character {
  char32_t code;  // 0 for a byte that starts none.
  size_t size;
};

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const size_t size = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return {0, 1};
  char32_t code = lead & (0x7F >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return {0, 1};
    code = code << 6 | (byte & 0x3F);
  }
  const bool is_overlong = code < (size == 4 ? 0x10000U : 0x800U) && size > 2;
  const bool is_valid = !is_overlong && (code < 0xD800 || code > 0xDFFF) && code <= 0x10FFFF;
  return is_valid ? Character{code, size} : Character{0, 1};
}

bool IsWithin(char32_t code, std::initializer_list<std::pair<char32_t, char32_t>> ranges) {
  return std::ranges::any_of(
      ranges, [&](auto range) { return code >= range.first && code <= range.second; });
}

}  // namespace

bool IsPlumbing(const ir::Program& program, ir::NodeId call) {
  const ir::Primitive* primitive = program.CalledPrimitive(call);
  return primitive != nullptr && (primitive->name == "MakeTuple" || primitive->name == "MakeList" ||
                                  primitive->name == kTupleGetItem);
}

uint64_t CountUnknowns(const Result& result) {
  std::vector<std::optional<uint64_t>> counts(result.program.graph_limit());
  const ir::GraphId entry = result.program.entry();
  const uint64_t computed = entry == ir::GraphId::kNone ? 0 : CountIn(result, entry, counts);
  // An output is mostly among those computed.
  return std::max<uint64_t>(computed, std::ranges::count_if(result.outputs, [&](Value output) {
                              return IsUnknown(*result.values, output);
                            }));
}

std::vector<Diagnostic> ErrorsOf(const Result& result) {
  std::vector<Diagnostic> errors = result.diagnostics;
  if (!result.conditions.satisfiable) {
    errors.push_back({.code = "conditions", .message = "no sizes meet all of the conditions"});
  }
  return errors;
}

const LayerCall* ModelCall(const Result& result) {
  const bool has_one_root = std::ranges::count(result.layers, 0, &LayerCall::depth) == 1;
  return has_one_root ? &result.layers.front() : nullptr;
}

std::vector<std::string> ValueTexts(const Result& result, std::span<const Value> values) {
  std::vector<std::string> texts;
  for (const Value value : values) texts.push_back(result.values->ToString(value));
  return texts;
}

std::vector<std::string> ConditionTexts(const Result& result) {
  std::vector<std::string> texts;
  for (const analysis::Condition& condition : result.conditions.conditions) {
    texts.push_back(condition.ToString());
  }
  return texts;
}

std::string PlaceText(std::string_view path, Position position) {
  return path.empty() ? "" : absl::StrCat(path, ":", position.line, ":", position.column + 1);
}

std::string CountText(analysis::Dim count) {
  std::string text = count.ToString();
  if (count.constant() > 0) {
    for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  }
  return text;
}

std::string Counted(uint64_t count, std::string_view noun) {
  return absl::StrCat(CountText(static_cast<int64_t>(count)), " ", noun, count == 1 ? "" : "s");
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const auto [code, size] = FirstCharacter(text);
    if (code == '\t' || code == '\n' || code == '\r') {
      printable += ' ';
    } else if (IsWithin(code, {{0, 0x1F}, {0x7F, 0x9F}, {0x202A, 0x202E}, {0x2066, 0x2069}})) {
      printable += "\uFFFD";
    } else {
      printable += text.substr(0, size);
    }
    text.remove_prefix(size);
  }
  return printable;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const auto [code, size] = FirstCharacter(text);
    const bool is_wide = IsWithin(code, {{0x1100, 0x115F},
                                         {0x2E80, 0xA4CF},
                                         {0xAC00, 0xD7A3},
                                         {0xF900, 0xFAFF},
                                         {0xFE30, 0xFE6F},
                                         {0xFF00, 0xFF60},
                                         {0xFFE0, 0xFFE6},
                                         {0x1F300, 0x1FAFF},
                                         {0x20000, 0x3FFFD}});
    if (!IsWithin(code, {{0x300, 0x36F}, {0x200B, 0x200F}, {0xFE00, 0xFE0F}}))
      width += is_wide ? 2 : 1;
    text.remove_prefix(size);
  }
  return width;
}

}  // namespace sporeport::report

// Values as text, in the notation of the command lines.

#include <bit>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/polynomial.h"
#include "analysis/value.h"

namespace sporeport::analysis {

std::string ValueTable::ToString(Value value) const {
  const auto joined_parts = [&](std::string_view separator) {
    return absl::StrJoin(parts(value), separator, [&](std::string* out, Value part) {
      const bool is_unknown_size = kind(part) == ValueKind::kInt && traits(part) == 0 &&
                                   MayBe(value, KindsOf(ValueKind::kTensor, ValueKind::kArray));
      absl::StrAppend(out, is_unknown_size ? "?" : ToString(part));
    });
  };
  const bool is_constant = traits(value) == kConstant;
  switch (kind(value)) {
    case ValueKind::kNothing:
      return "nothing";
    case ValueKind::kUnknown:
      return "?";
    case ValueKind::kNone:
      return "None";
    case ValueKind::kBool:
      return !is_constant ? "bool" : payload(value) != 0 ? "True" : "False";
    case ValueKind::kInt:
      if (traits(value) == kSymbolic) return Polynomial::Of(*this, value).ToString();
      return is_constant ? absl::StrCat(payload(value)) : "int";
    case ValueKind::kFloat:
      return is_constant ? absl::StrCat(std::bit_cast<double>(payload(value))) : "float";
    case ValueKind::kString:
      return is_constant ? absl::StrCat("'", absl::Utf8SafeCEscape(name(value).text()), "'")
                         : "str";
    case ValueKind::kDtype:
      return std::string(is_constant ? DTypeName(*dtype(value)) : "dtype");
    case ValueKind::kDevice:
      return "device";
    case ValueKind::kTensor:
    case ValueKind::kArray:
      return absl::StrCat(kind(value) == ValueKind::kArray ? "array " : "",
                          dtype(value) ? DTypeName(*dtype(value)) : "?", "[",
                          (traits(value) & kRanked) != 0 ? joined_parts(",") : "...", "]");
    case ValueKind::kReference:
      return absl::StrCat("ref", name(value).empty() ? "" : " ", name(value), "(", joined_parts(""),
                          ")");
    case ValueKind::kSequence: {
      const bool is_tuple = sequence(value).type == SequenceType::kTuple;
      return absl::StrCat(is_tuple ? "(" : "[", joined_parts(", "),
                          sequence(value).is_open ? "..." : "", is_tuple ? ")" : "]");
    }
    case ValueKind::kDict:
      return absl::StrCat("{", joined_parts(", "), "}");
    case ValueKind::kObject:
      return absl::StrCat("object#", payload(value), "(", joined_parts(", "), ")");
    case ValueKind::kClass:
      return absl::StrCat("class#", payload(value));
    case ValueKind::kClosure:
      return absl::StrCat("closure#", static_cast<uint32_t>(payload(value)), "(",
                          joined_parts(", "), ")");
    case ValueKind::kSymbol:
      return std::string(name(value).text());
    case ValueKind::kUnion:
      return joined_parts(" | ");
  }
  return "";
}

}  // namespace sporeport::analysis

// The pre-flight report: what is known to go wrong on the way to Ascend, before anything is built.

#ifndef SPOREPORT_BACKEND_ACL_PREFLIGHT_REPORT_H_
#define SPOREPORT_BACKEND_ACL_PREFLIGHT_REPORT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace sporeport::acl {

// checks.h finds all but the first four, which are the failures of other steps.
enum class FindingCode : uint8_t {
  kUnknownOperator,  // It has no lowering to ONNX
  kShapeError,       // The model does not fit its inputs
  kUnknownInput,     // BindInputs gave kNotFound
  kLiteConfig,       // LiteConfig failed
  kTrainingMode,
  kCpuLstm,
  kWeightUpdate,
  kInputUpdate,
  kPrint,
  kRemovedCheck,
  kRandomNumbers,
  kUnknownChip,
  kDynamicShape,
  kProfileShapeError,
  kProfileNotFixed,
  kZeroDimension,
  kConvolutionLimit,
  kIntegerOperand,
  kReducedPrecision,
  kFloat16Overflow,
  kOpsetImports,
  kOpsetVersion,
  kNoParser,
};

// A rule that is broken is a blocker. A limit that is only documented, or reported, is a warning.
enum class Severity : uint8_t { kBlocker, kWarning };

// What all findings with one code share.
struct FindingKind {
  FindingCode code;
  std::string_view name;  // Stable: "training-mode".
  Severity severity;
  std::string_view remedy;
  std::string_view source;
};
// In the order of FindingCode.
std::span<const FindingKind> FindingKinds();

struct Finding {
  const FindingKind* kind;
  std::string cause;
  // Paths of calls, or names of weights or inputs. Empty if it is about the whole model.
  std::vector<std::string> nodes;
};

class PreflightReport {
 public:
  // `node` may be empty. Findings with the same code and cause become one, with several nodes.
  void Add(FindingCode code, std::string_view node, std::string_view cause);

  std::span<const Finding> findings() const { return findings_; }
  bool has_blockers() const;

  // Blockers come first. Both end in a line end.
  std::string ToText() const;
  std::string ToJson() const;

 private:
  std::vector<const Finding*> WithSeverity(Severity severity) const;
  std::string Verdict() const;

  std::vector<Finding> findings_;
  absl::flat_hash_map<std::pair<FindingCode, std::string>, size_t> places_;
};

}  // namespace sporeport::acl

#endif  // SPOREPORT_BACKEND_ACL_PREFLIGHT_REPORT_H_

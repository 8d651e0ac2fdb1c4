// The remedy and the source of each kind of finding.

#include <array>

#include "backend/acl/preflight/report.h"

namespace sporeport::acl {
namespace {

using enum FindingCode;
using enum Severity;

constexpr std::string_view kOwnAnalysis = "Sporeport's analysis of the model";
constexpr std::string_view kAtcManual = "CANN 9.2 ATC manual";

constexpr auto kKinds = std::to_array<FindingKind>({
    {kUnknownOperator, "unknown-operator", kBlocker,
     "Express it with other operators and export again, or give the MindIR file to converter_lite.",
     "Sporeport's table of lowerings to ONNX"},
    {kShapeError, "shape-error", kBlocker,
     "Correct --input_shape, or export the model again with these dimensions left dynamic.",
     kOwnAnalysis},
    {kUnknownInput, "unknown-input", kBlocker, "Use the model's own input names in --input_shape.",
     "mindocr's FAQ"},
    {kLiteConfig, "lite-config", kWarning,
     "Use the atc command, or choose shapes and a precision mode that converter_lite takes.",
     "MindSpore Lite 2.7's source"},
    {kTrainingMode, "training-mode", kBlocker,
     "Call set_train(False) on the model, and export it again.", kOwnAnalysis},
    {kCpuLstm, "cpu-lstm", kWarning,
     "Use the ONNX file with ATC, or export the model on an Ascend machine for converter_lite.",
     "mindocr's FAQ"},
    {kWeightUpdate, "weight-update", kWarning,
     "If later runs need the new value, make it an input and an output of the model.",
     kOwnAnalysis},
    {kInputUpdate, "input-update", kWarning, "If the caller needs the new value, return it.",
     kOwnAnalysis},
    {kPrint, "print", kWarning, "Return the values that you need to see.", kOwnAnalysis},
    {kRemovedCheck, "removed-check", kWarning,
     "Check the inputs before you call the model, or return the condition.", kOwnAnalysis},
    {kRandomNumbers, "random-numbers", kWarning,
     "For results that repeat, make the noise an input of the model.", kOwnAnalysis},
    {kUnknownChip, "unknown-chip", kWarning,
     "Check the spelling against the chip name that `npu-smi info` shows.", kAtcManual},
    {kDynamicShape, "dynamic-shape", kBlocker,
     "Fix the sizes with --input_shape, or list them with --dynamic_batch_size, "
     "--dynamic_image_size or --dynamic_dims. Avoid operators whose result's size depends on data.",
     "CANN 9.2 ATC manual; error EZ3002 in mindspore-lab/mindocr issue 690"},
    {kProfileShapeError, "profile-shape-error", kBlocker,
     "Leave that profile out, or make the model compute its sizes from the input's shape.",
     "error EZ3002 in mindspore-lab/mindocr issue 690"},
    {kProfileNotFixed, "profile-not-fixed", kBlocker,
     "Give the result a fixed size (a mask in place of a selection), or do without profiles.",
     kAtcManual},
    {kZeroDimension, "zero-dimension", kWarning,
     "Remove the empty tensor from the model, or choose input shapes that avoid it.", kAtcManual},
    {kConvolutionLimit, "convolution-limit", kWarning,
     "Split the convolution into smaller ones, or pad in a step of its own.",
     "CANN 9.2 manual, the limits of ONNX's Conv"},
    {kIntegerOperand, "integer-operand", kWarning,
     "If ATC fails here or the operator is slow, cast its operands to int32 or to a float type.",
     "error EZ3002 on the Ascend forum; PaddleCustomDevice issue 184"},
    {kReducedPrecision, "reduced-precision", kWarning,
     "Compare the results on the device with MindSpore's, or use --precision_mode_v2=origin.",
     "Ascend/pytorch issue 125"},
    {kFloat16Overflow, "float16-overflow", kWarning,
     "Use --precision_mode_v2=origin, or bring the values within 65,504.",
     "Ascend/pytorch issue 125"},
    {kOpsetImports, "opset-imports", kBlocker, "Use operators of ai.onnx only.",
     "error E16005 in the Ascend case library"},
    {kOpsetVersion, "opset-version", kBlocker,
     "Choose an --opset from 11 to 18 that has all the model's operators.", kAtcManual},
    {kNoParser, "no-parser", kWarning,
     "Try `atc --mode=3`. If it gives E19010, use other operators, or converter_lite.",
     "error E19010 in open-mmlab/mmagic issues 1056 and 1068; Ascend/pytorch's ONNX Operator List"},
});

constexpr bool IsInOrder() {
  for (size_t i = 0; i < kKinds.size(); ++i) {
    if (static_cast<size_t>(kKinds[i].code) != i) return false;
  }
  return kKinds.back().code == kNoParser;
}
static_assert(IsInOrder());

}  // namespace

std::span<const FindingKind> FindingKinds() { return kKinds; }

}  // namespace sporeport::acl

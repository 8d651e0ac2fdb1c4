#include "backend/acl/prepare/prepare.h"

#include <csignal>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backend/acl/onnx/lower.h"
#include "backend/acl/onnx/writer.h"
#include "backend/acl/options/commands.h"
#include "backend/acl/passes/passes.h"
#include "backend/acl/preflight/checks.h"
#include "backend/acl/preflight/report.h"
#include "backend/acl/prepare/inputs.h"
#include "backend/acl/prepare/output_folder.h"
#include "core/mindir/mindir.h"
#include "core/status_macros.h"

namespace sporeport::acl {
namespace {

// The command names its files relative to the script, so the folder can be moved.
std::string Script(std::string_view command) {
  return absl::StrCat("#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit\n", command, " \"$@\"\n");
}

// Holds back an interrupt for as long as it lives.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t stops;
    sigemptyset(&stops);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, signal);
    sigprocmask(SIG_BLOCK, &stops, &before_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  ~Uninterrupted() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

class Pipeline {
 public:
  Pipeline(const PrepareOptions& options, AtcOptions atc)
      : options_(options), atc_(std::move(atc)), folder_(options.output, options.input) {}

  absl::StatusOr<Prepared> Run() {
    RETURN_IF_ERROR(folder_.Check());
    ASSIGN_OR_RETURN(mindir::Model model, mindir::Read(options_.input, options_.key));
    ASSIGN_OR_RETURN(std::optional<NormalForm> form, Clean(std::move(model.program)));
    std::optional<onnx::Model> lowered;
    if (form) {
      CheckNormalForm(*form, values_, atc_, report_);
      RETURN_IF_ERROR(CheckProfiles(*form, values_, atc_, report_));
      ASSIGN_OR_RETURN(lowered, LowerToOnnx(*form));
    }

    // A graph must not be left beside the weights or the command of an earlier run.
    const Uninterrupted writing;
    RETURN_IF_ERROR(folder_.Create());
    const bool is_secret = !mindir::CheckPlaintextAllowed(model, options_.allow_plaintext).ok();
    if (lowered && !is_secret) RETURN_IF_ERROR(WriteForAtc(*lowered));
    if (form) {
      model.program = std::move(form->program);
      RETURN_IF_ERROR(WriteForLite(model, form->types));
    }
    const std::string text = options_.json ? report_.ToJson() : report_.ToText();
    RETURN_IF_ERROR(
        folder_.Write(options_.json ? OutputFolder::kJsonReport : OutputFolder::kTextReport, text));
    RETURN_IF_ERROR(folder_.RemoveStale());
    return Prepared{text, report_.has_blockers(), folder_.written(), lowered && is_secret};
  }

 private:
  // Nothing if a finding stands in the way.
  absl::StatusOr<std::optional<NormalForm>> Clean(ir::Program program) {
    CheckExport(program, report_);
    absl::StatusOr<std::vector<analysis::Value>> inputs = InputValues(program, values_, atc_);
    if (absl::IsNotFound(inputs.status()))
      return Blocked(FindingCode::kUnknownInput, inputs.status());
    RETURN_IF_ERROR(inputs.status());
    CheckOptions(atc_, report_);
    absl::StatusOr<NormalForm> form =
        Normalize(std::move(program), values_, {*std::move(inputs), options_.output_names});
    if (absl::IsFailedPrecondition(form.status()))
      return Blocked(FindingCode::kShapeError, form.status());
    if (absl::IsUnimplemented(form.status()))
      return Blocked(FindingCode::kUnknownOperator, form.status());
    return form;
  }

  std::nullopt_t Blocked(FindingCode code, const absl::Status& cause) {
    report_.Add(code, "", cause.message());
    return std::nullopt;
  }

  absl::StatusOr<std::optional<onnx::Model>> LowerToOnnx(const NormalForm& form) {
    onnx::Lowered lowered =
        onnx::Lower({form.program, values_, form.evaluation.node_values}, options_.opset);
    for (const onnx::Refusal& refusal : lowered.refusals) {
      report_.Add(FindingCode::kUnknownOperator, refusal.place, refusal.reason);
    }
    if (lowered.model) RETURN_IF_ERROR(CheckLowered(*lowered.model));
    return std::move(lowered.model);
  }

  absl::Status CheckLowered(const onnx::Model& model) {
    OnnxOutline outline{.imports = {{"", model.opset}}};
    for (const onnx::Graph& graph : model.graphs) {
      for (const onnx::Node& node : graph.nodes) outline.nodes.push_back({node.name, node.type});
    }
    CheckOnnx(outline, report_);
    std::vector<std::string> nodes;
    std::vector<std::string> outputs;
    for (const onnx::Node& node : model.graphs[0].nodes) nodes.push_back(node.name);
    for (const onnx::TensorId id : model.graphs[0].outputs)
      outputs.push_back(model.tensors[id].name);
    return CheckOutNodes(atc_, nodes, outputs);
  }

  absl::Status WriteForAtc(const onnx::Model& model) {
    const onnx::Encoding encoding =
        onnx::Encode(model, folder_.NameOf(OutputFolder::kOnnxData), options_.external_above);
    if (!encoding.data.empty())
      RETURN_IF_ERROR(folder_.Write(OutputFolder::kOnnxData, encoding.data));
    RETURN_IF_ERROR(folder_.Write(OutputFolder::kOnnx, encoding.model));
    return folder_.Write(
        OutputFolder::kAtcScript,
        Script(AtcCommand(atc_, folder_.NameOf(OutputFolder::kOnnx), folder_.stem())));
  }

  absl::Status WriteForLite(const mindir::Model& model, std::span<const ir::LiteralId> types) {
    RETURN_IF_ERROR(mindir::Write(model, folder_.PathOf(OutputFolder::kMindir),
                                  {.types = types,
                                   .key = options_.key,
                                   .allow_plaintext = options_.allow_plaintext,
                                   .split_above = options_.external_above}));
    folder_.Record(OutputFolder::kMindir);
    const absl::StatusOr<std::string> config = LiteConfig(atc_);
    if (!config.ok()) {
      report_.Add(FindingCode::kLiteConfig, "", config.status().message());
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(folder_.Write(OutputFolder::kLiteConfig, *config));
    return folder_.Write(
        OutputFolder::kLiteScript,
        Script(LiteCommand(atc_, folder_.NameOf(OutputFolder::kMindir),
                           folder_.NameOf(OutputFolder::kLiteConfig), folder_.stem() + "_ascend")));
  }

  const PrepareOptions& options_;
  AtcOptions atc_;
  OutputFolder folder_;
  analysis::ValueTable values_;
  PreflightReport report_;
};

}  // namespace

absl::StatusOr<Prepared> Prepare(const PrepareOptions& options) {
  if (options.opset < onnx::kMinOpset || options.opset > onnx::kMaxOpset) {
    return absl::InvalidArgumentError(absl::StrCat("--opset must be from ", onnx::kMinOpset, " to ",
                                                   onnx::kMaxOpset, ", which ATC reads"));
  }
  ASSIGN_OR_RETURN(AtcOptions atc, ParseAtcFlags(options.atc));
  return Pipeline(options, std::move(atc)).Run();
}

}  // namespace sporeport::acl
